// Calling a panel's Python methods: once, again and again, or one after another.
const { React, recoil, __fos__: state, __fou__: http, __foo__: operators } = window;

export const PLUGIN = "@fiftyone-mwd/mwd";

/** @param {string} path */
export const serverUrl = (path) => http.getFetchOrigin() + http.getFetchPathPrefix() + path;
/** @param {string} path */
export const mediaUrl = (path) => serverUrl(`/media?filepath=${encodeURIComponent(path)}`);
/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(path: string, body: object) => Promise<Response>} */
export const post = (path, body) =>
  fetch(serverUrl(path), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The App's server does not answer.")));

/**
 * @typedef {object} Reply
 * @property {{value?: unknown, problem?: string}} [result]
 * @property {{requests: {operator_uri: string, params: object}[]}} [executor]
 * @property {string} [error_message]
 */

/** @param {Response} response */
async function valueIn(response) {
  /** @type {Reply} */
  const { result, executor, error_message: fault } = await response.json().catch(() => ({}));
  if (!result || result.problem) {
    throw new Error(result?.problem ?? fault ?? `The server answered ${response.status}.`);
  }
  for (const { operator_uri: uri, params } of executor?.requests ?? []) {
    if (!uri.endsWith("show_panel_output")) operators.executeOperator(uri, params);
  }
  return result.value;
}

/**
 * Gives `call(method, arguments, {withView})`, which runs a panel's Python method and resolves to its value.
 * @template {keyof Payload.Panels} Name
 * @param {Name} panel
 */
export function useCall(panel) {
  const datasetName = recoil.useRecoilValue(state.datasetName);
  const currentView = recoil.useRecoilCallback(
    ({ snapshot }) =>
      async () => ({
        view: await snapshot.getPromise(state.view),
        filters: await snapshot.getPromise(state.filters),
        extended: await snapshot.getPromise(state.extendedStages),
        selected: [...(await snapshot.getPromise(state.selectedSamples)).keys()],
      }),
    [],
  );
  /** @type {(method: PropertyKey, parameters?: unknown, options?: {withView: boolean}) => Promise<unknown>} */
  const call = async (method, parameters = {}, options = { withView: false }) => {
    const response = await post("/operators/execute", {
      operator_uri: `${PLUGIN}/${panel}`,
      dataset_name: datasetName,
      params: { __method__: method, panel_id: panel, arguments: parameters },
      ...(options.withView ? await currentView() : {}),
    });
    return valueIn(response);
  };
  return /** @type {Payload.Call<Name>} */ (React.useCallback(call, [datasetName, panel]));
}

/**
 * Runs `ask` now, and again after each pause, while the page is in sight.
 * @param {() => Promise<unknown>} ask
 * @param {number} pauseMilliseconds
 * @param {React.DependencyList} dependencies
 */
export function usePolling(ask, pauseMilliseconds, dependencies) {
  React.useEffect(() => {
    let watching = true;
    (async () => {
      while (watching) {
        if (!document.hidden) await ask().catch(() => {});
        await pause(pauseMilliseconds);
      }
    })();
    return () => {
      watching = false;
    };
  }, dependencies);
}

/** Saves run one after another, and the page warns if it is closed before they end. `inTurn` reads between them. */
export function useSaving() {
  const last = React.useRef(/** @type {Promise<unknown>} */ (Promise.resolve()));
  const [count, setCount] = React.useState(0);
  const saving = count > 0;
  React.useEffect(() => {
    if (!saving) return undefined;
    /** @param {Event} event */
    const warn = (event) => event.preventDefault();
    window.addEventListener("beforeunload", warn);
    return () => window.removeEventListener("beforeunload", warn);
  }, [saving]);
  /** @type {<T>(work: () => Promise<T>) => Promise<T>} */
  const inTurn = (work) => {
    const done = last.current.then(work);
    last.current = done.catch(() => {});
    return done;
  };
  /** @type {typeof inTurn} */
  const save = (work) => {
    setCount((now) => now + 1);
    return inTurn(() => work().finally(() => setCount((now) => now - 1)));
  };
  return { save, inTurn, saving };
}
