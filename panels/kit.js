// What our components share: calling Python, keys, heatmaps and a few small parts.
const { React, recoil, __fos__: state, __fou__: http, __foo__: operators, __mui__: mui } = window;

export const PLUGIN = "@fiftyone-mwd/mwd";
export const h = React.createElement;
export const HEAT = "rgb(255, 0, 140)";
export const ACCENT = "#ff6d04";
export const ERROR = "#c62828"; // the light theme has no error colour of its own
export const COLOURS = { present: "#2e9e5b", empty: "#4a86d8", unusable: "#b8860b" };
export const VERDICT_KEYS = { p: "present", e: "empty", u: "unusable" };

export const serverUrl = (path) => http.getFetchOrigin() + http.getFetchPathPrefix() + path;
export const mediaUrl = (path) => serverUrl(`/media?filepath=${encodeURIComponent(path)}`);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

/** Gives `call(method, arguments, {withView})`, which runs a panel's Python method and resolves to its value. */
export function useCall(panel) {
  const datasetName = recoil.useRecoilValue(state.datasetName);
  const currentView = recoil.useRecoilCallback(({ snapshot }) => async () => ({
    view: await snapshot.getPromise(state.view),
    filters: await snapshot.getPromise(state.filters),
    extended: await snapshot.getPromise(state.extendedStages),
    selected: [...(await snapshot.getPromise(state.selectedSamples)).keys()],
  }), []);
  return React.useCallback(async (method, parameters = {}, { withView = false } = {}) => {
    const response = await fetch(serverUrl("/operators/execute"), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({
        operator_uri: `${PLUGIN}/${panel}`,
        dataset_name: datasetName,
        params: { __method__: method, panel_id: panel, arguments: parameters },
        ...(withView ? await currentView() : {}),
      }),
    }).catch(() => Promise.reject(new Error("The App's server does not answer.")));
    const { result, executor, error_message: fault } = await response.json().catch(() => ({}));
    if (!result || result.problem) throw new Error(result?.problem ?? fault ?? `The server answered ${response.status}.`);
    for (const asked of executor?.requests ?? []) {
      if (!asked.operator_uri.endsWith("show_panel_output")) operators.executeOperator(asked.operator_uri, asked.params);
    }
    return result.value;
  }, [datasetName, panel]);
}

/** Runs `ask` now, and again after each pause, while the page is in sight. */
export function usePolling(ask, pauseMilliseconds, dependencies) {
  React.useEffect(() => {
    let watching = true;
    (async () => {
      while (watching) {
        if (!document.hidden) await ask().catch(() => {});
        await new Promise((resolve) => setTimeout(resolve, pauseMilliseconds));
      }
    })();
    return () => void (watching = false);
  }, dependencies);
}

/** Gives `[save, count]`. Saves run one after another, and the page warns if it is closed before they end. */
export function useSaving() {
  const last = React.useRef(Promise.resolve());
  const [count, setCount] = React.useState(0);
  React.useEffect(() => {
    if (!count) return undefined;
    const warn = (event) => event.preventDefault();
    window.addEventListener("beforeunload", warn);
    return () => window.removeEventListener("beforeunload", warn);
  }, [count > 0]);
  const save = React.useCallback((work) => {
    setCount((now) => now + 1);
    const done = last.current.then(work).finally(() => setCount((now) => now - 1));
    last.current = done.catch(() => {});
    return done;
  }, []);
  return [save, count];
}

/** Runs the action for a key, and keeps that key from the App's own shortcuts. */
export function handleKey(event, actions) {
  const typing = event.target.matches?.("textarea, input:not([type=range]):not([type=checkbox]), [role=option]");
  const undoing = (event.ctrlKey || event.metaKey) && event.key === "z";
  const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (typing || !action || (!undoing && (event.ctrlKey || event.metaKey || event.altKey))) return;
  event.preventDefault();
  event.stopPropagation();
  // A key held down would give verdicts on pictures that nobody saw.
  if (!event.repeat || event.key.startsWith("Arrow")) action(event);
}

/** A whole panel, which takes the keys while the pointer or the focus is in it. */
export function KeyArea({ name, actions, large, children }) {
  const area = React.useRef();
  const takeFocus = () => area.current?.contains(document.activeElement) || area.current?.focus({ preventScroll: true });
  React.useEffect(() => void takeFocus(), []);
  const onClick = (event) => event.target.closest?.("button") && area.current?.focus({ preventScroll: true });
  const sx = { position: "absolute", inset: 0, p: 1, outline: "none", overflow: "auto", color: "text.primary" };
  if (large) Object.assign(sx, { position: "fixed", zIndex: 1200, bgcolor: "background.paper" });
  return h(
    mui.Stack,
    { ref: area, tabIndex: 0, "data-cy": name, spacing: 1, sx, onClick, onMouseEnter: () => document.activeElement.matches("input, textarea") || takeFocus(), onKeyDown: (event) => handleKey(event, actions) },
    children,
  );
}

export function heatmapsOf({ rows, columns, bytes }) {
  const values = Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0));
  const size = rows * columns;
  return Array.from({ length: values.length / size }, (_, index) => ({ rows, columns, values: values.subarray(index * size, (index + 1) * size) }));
}

/** Paints at the map's own size, and leaves the smoothing to the browser. `share` blends towards `next`. */
export function paintHeatmap(canvas, { rows, columns, values }, next = null, share = 0) {
  const pixels = new ImageData(columns, rows);
  values.forEach((value, index) => pixels.data.set([255, 0, 140, value + share * ((next?.values[index] ?? value) - value)], 4 * index));
  if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

export const COVER = { position: "absolute", inset: 0, width: "100%", height: "100%" };

/** As large a box of the picture's shape as fits, with the picture, its heatmap and any children on top. */
export function Picture({ src, size, heatmap, opacity, children }) {
  const canvas = React.useRef();
  React.useLayoutEffect(() => void (heatmap && paintHeatmap(canvas.current, heatmapsOf(heatmap)[0])), [heatmap]);
  const shape = size[0] / size[1];
  return h(
    "div",
    { style: { flex: 1, minHeight: 0, minWidth: 0, containerType: "size", display: "grid", placeItems: "center" } },
    h(
      "div",
      { style: { position: "relative", width: `min(100cqw, ${100 * shape}cqh)`, aspectRatio: String(shape) } },
      h("img", { key: src, src, style: COVER, draggable: false, decoding: "sync", alt: "", "data-cy": "mwd-picture" }),
      heatmap && h("canvas", { ref: canvas, style: { ...COVER, opacity, pointerEvents: "none" }, "data-cy": "mwd-heatmap" }),
      children,
    ),
  );
}

export function Button({ label, hotkey, colour, filled, ...rest }) {
  const tone = colour ?? (filled ? ACCENT : "text.primary");
  const look = filled ? { bgcolor: tone, color: "#fff", "&:hover": { bgcolor: tone, filter: "brightness(1.1)" } } : { color: tone, borderColor: colour ?? "divider" };
  return h(
    mui.Button,
    { size: "small", variant: filled ? "contained" : "outlined", disableElevation: true, sx: { textTransform: "none", whiteSpace: "nowrap", ...look }, ...rest },
    label,
    hotkey && h("kbd", { style: { marginLeft: 8, opacity: 0.75, fontSize: 11 } }, hotkey),
  );
}

export const verdictButtons = (answer, disabled, suffix = "") =>
  Object.entries(VERDICT_KEYS).map(([key, verdict]) =>
    h(Button, { key, label: capital(verdict) + suffix, hotkey: key.toUpperCase(), colour: COLOURS[verdict], disabled, onClick: () => answer(verdict) }));

export const Row = ({ children, ...rest }) =>
  h(mui.Stack, { direction: "row", spacing: 1, alignItems: "center", flexWrap: "wrap", useFlexGap: true, ...rest }, children);

export const Note = ({ children, ...rest }) => h(mui.Typography, { variant: "body2", color: "text.secondary", ...rest }, children);

export const Centred = ({ children, ...rest }) =>
  h(mui.Stack, { flex: 1, spacing: 2, p: 2, alignItems: "center", justifyContent: "center", textAlign: "center", ...rest }, children);

export const Problem = ({ text, onClose }) =>
  text ? h(mui.Alert, { severity: "error", variant: "filled", onClose, sx: { color: "#fff", bgcolor: ERROR, flex: "none" }, "data-cy": "mwd-problem" }, text) : null;

export function HeatmapControls({ shown, opacity, onChange }) {
  const colour = { color: HEAT };
  return h(
    Row,
    { flexWrap: "nowrap", pr: 1 },
    h(mui.Checkbox, { size: "small", checked: shown, style: { ...colour, padding: 2 }, inputProps: { "aria-label": "Heatmap" }, onChange: () => onChange({ shown: !shown, opacity }) }),
    h(Note, null, "Heatmap"),
    h(mui.Slider, {
      size: "small", min: 0.1, max: 1, step: 0.05, value: opacity, "aria-label": "Heatmap opacity", sx: { ...colour, width: 70 },
      onChange: (_, value) => onChange({ shown: true, opacity: value }),
    }),
  );
}

/** State that this browser keeps between visits. */
export function useRemembered(name, initial) {
  const [value, setValue] = React.useState(() => JSON.parse(localStorage.getItem(`mwd-${name}`)) ?? initial);
  return [value, (next) => {
    localStorage.setItem(`mwd-${name}`, JSON.stringify(next));
    setValue(next);
  }];
}

export const openPanel = (name) => operators.executeOperator("open_panel", { name, isActive: true });
