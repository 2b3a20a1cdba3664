// The types of fiftyone_mwd/payloads.py, and of `call`, as `Payload.Name` in every module.
import type { Mark, Panels, Queue } from "./generated/panels";

export * from "./generated/panels";
export as namespace Payload;

export type Verdict = Mark["label"];
export type QueueKind = Queue["kind"];

type Part<Request, Key extends string> = Request extends Record<Key, infer Value> ? Value : never;
/** TypeScript would let any object pass for an empty one. */
type Exact<Arguments> = keyof Arguments extends never ? Record<string, never> : Arguments;
type Rest<Arguments> =
  Partial<Arguments> extends Arguments
    ? [parameters?: Exact<Arguments>, options?: { withView: boolean }]
    : [parameters: Arguments, options?: { withView: boolean }];

/** Runs one of the `@request` methods of a panel. Of several panels, those that they all have. */
export type Call<Name extends keyof Panels> = <Method extends keyof Panels[Name]>(
  method: Method,
  ...rest: Rest<Part<Panels[Name][Method], "arguments">>
) => Promise<Part<Panels[Name][Method], "value">>;
