// What the FiftyOne App puts on `window`. It publishes no types, so these cover just what we use.
import type * as Mui from "@mui/material";
import type * as Recoil from "recoil";
import type { Modules } from "./generated/modules";

type DataAttributes = { [name: `data-${string}`]: string | number | undefined };

declare global {
  namespace App {
    /** What `h` takes for an element or a component. As in JSX, `data-` attributes are always allowed. */
    type Props<Type extends React.ElementType> = React.ComponentProps<Type> &
      React.Attributes &
      DataAttributes &
      (Type extends string ? unknown : { component?: React.ElementType });

    /** Props may be left out only if none is required. */
    type CreateElement = <Type extends React.ElementType>(
      type: Type,
      ...rest: NoInfer<
        Partial<Props<Type>> extends Props<Type>
          ? [props?: Props<Type> | null, ...children: React.ReactNode[]]
          : [props: Props<Type>, ...children: React.ReactNode[]]
      >
    ) => React.ReactElement;

    interface Sample {
      _id: string;
      _media_type: string;
      /** The video, if this is one of its frames or clips. */
      _sample_id?: string;
      frame_number?: number;
      mwd_shown?: string;
      mwd_thumbnail?: string;
    }

    interface Looker {
      state: {
        loaded: boolean;
        duration?: number;
        frameNumber: number;
        transformedMediaBBox?: number[];
        windowBBox: number[];
      };
      lookerElement: { element: HTMLElement };
      pause(): void;
      seekToFrame?(frame: number): void;
    }

    interface Space {
      id: string;
      type: string;
      children: Space[];
      activeChild?: string;
      layout?: "horizontal" | "vertical";
      sizes?: number[];
    }
  }

  interface Window {
    mwdLoad<File extends keyof Modules>(file: File): Promise<Modules[File]>;
    React: typeof import("react");
    ReactDOM: typeof import("react-dom");
    recoil: typeof Recoil;
    __mui__: typeof Mui;
    __fos__: {
      activeField(field: { modal: boolean; path: string }): Recoil.RecoilState<boolean>;
      datasetName: Recoil.RecoilValue<string>;
      extendedStages: Recoil.RecoilValue<object>;
      filters: Recoil.RecoilValue<object>;
      mediaType: Recoil.RecoilValue<string>;
      modalLooker: Recoil.RecoilValue<App.Looker | null>;
      modalSample: Recoil.RecoilValue<{ sample: App.Sample }>;
      refresher: Recoil.RecoilValue<number>;
      selectedMediaField(modal: boolean): Recoil.RecoilState<string>;
      selectedSamples: Recoil.RecoilValue<Map<string, unknown>>;
      sessionSpaces: Recoil.RecoilValue<App.Space>;
      view: Recoil.RecoilValue<object[]>;
    };
    __fosp__: {
      useSpaces(id: string): { spaces: { toJSON(): App.Space }; updateSpaces(root: App.Space): void };
    };
    __fou__: { getFetchOrigin(): string; getFetchPathPrefix(): string };
    __foo__: {
      executeOperator(uri: string, params: object): Promise<void>;
      usePromptOperatorInput(): (uri: string) => void;
      registerOperator(operator: new () => object, plugin: string): void;
      Operator: new () => object;
      OperatorConfig: new (options: { name: string; label: string; unlisted: boolean }) => object;
      types: {
        Placement: new (place: string, view: object) => object;
        Places: { SAMPLES_VIEWER_ACTIONS: string };
        ComponentView: new (component: string) => object;
      };
    };
    __fop__: {
      PluginComponentType: { Component: number };
      registerComponent(registration: {
        name: string;
        label: string;
        component: React.ComponentType;
        type: number;
        activator(): boolean;
      }): void;
    };
  }
}
