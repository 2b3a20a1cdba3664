// The frame that is being counted: its points, and zooming in on it.
const { React } = window;
const { COLOURS, COVER, clamp, h, pointOf } = await window.mwdLoad("kit.js");
const { Picture } = await window.mwdLoad("picture.js");

const PROPOSED = "#ffe600";
const MOST_ZOOM = 16;
const REACH_PIXELS = 11;
const DRAG_PIXELS = 5;

/**
 * @import {Draft, Frame} from "./count_case.js"
 * @typedef {{scale: number, x: number, y: number}} Zoom `x` and `y` shift the picture, in 0..1 of the stage.
 * @typedef {{start: number[], index: number, zoom: Zoom, hasMoved: boolean}} Press
 */

/** @type {Zoom} */
export const WHOLE = { scale: 1, x: 0, y: 0 };

/** @type {(zoom: Zoom) => Zoom} */
const inBounds = ({ scale, x, y }) => ({ scale, x: clamp(x, 1 - scale, 0), y: clamp(y, 1 - scale, 0) });

/**
 * What lies at `fixed`, in 0..1 of the stage, stays there.
 * @type {(zoom: Zoom, factor: number, fixed?: number[]) => Zoom}
 */
export function zoomed({ scale, x, y }, factor, [atX, atY] = [0.5, 0.5]) {
  const next = clamp(scale * factor, 1, MOST_ZOOM);
  return inBounds({ scale: next, x: atX - ((atX - x) * next) / scale, y: atY - ((atY - y) * next) / scale });
}

/** @param {{draft: Draft, pixels: number}} props */
export function Points({ draft: { points, typed, source }, pixels }) {
  const colour = source === "confirmed" ? COLOURS.present : PROPOSED;
  // A ring hides little of a small animal, and its dark edges show on sand and in open water alike.
  const edge = `0 0 0 ${pixels / 14}px #000`;
  const ring = { width: pixels, height: pixels, borderRadius: "50%", transform: "translate(-50%, -50%)" };
  const boxShadow = `${edge}, inset 0 0 0 ${pixels / 6}px ${colour}, inset 0 0 0 ${pixels / 4.2}px #000`;
  return (typed ? [] : points).map(([x, y], index) =>
    h("div", {
      key: index,
      "data-cy": "mwd-point",
      style: { position: "absolute", left: `${100 * x}%`, top: `${100 * y}%`, ...ring, boxShadow },
    }),
  );
}

/**
 * A click adds a point or removes one. A drag moves a point, or else the picture.
 * @typedef {object} StageProps
 * @property {Frame & {path: string}} frame
 * @property {Draft} draft
 * @property {boolean} hidden
 * @property {Zoom} zoom
 * @property {(zoom: Zoom) => void} onZoom
 * @property {(change: (points: number[][]) => number[][]) => void} onPoints
 * @param {React.PropsWithChildren<StageProps>} props
 */
export function Stage({ frame, draft, hidden, zoom, onZoom, onPoints, children }) {
  const stage = React.useRef(/** @type {HTMLDivElement | null} */ (null));
  const press = React.useRef(/** @type {Press | null} */ (null));
  React.useEffect(() => {
    const element = stage.current;
    /** @param {WheelEvent} event */
    const turn = (event) => {
      event.preventDefault(); // which React's own listener may not
      const { left, top, width, height } = /** @type {HTMLDivElement} */ (element).getBoundingClientRect();
      const fixed = [(event.clientX - left) / width, (event.clientY - top) / height];
      onZoom(zoomed(zoom, Math.exp(-clamp(event.deltaY, -100, 100) / 250), fixed));
    };
    element?.addEventListener("wheel", turn, { passive: false });
    return () => element?.removeEventListener("wheel", turn);
  });

  /** @param {React.PointerEvent} event */
  const onPointerDown = (event) => {
    if (event.button || hidden) return;
    const [[x, y], { width, height }] = [pointOf(event), event.currentTarget.getBoundingClientRect()];
    const apart = (draft.typed ? [] : draft.points).map((at) =>
      Math.hypot((at[0] - x) * width, (at[1] - y) * height),
    );
    const index = apart.indexOf(Math.min(REACH_PIXELS, ...apart));
    press.current = { start: [event.clientX, event.clientY], index, zoom, hasMoved: false };
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  /** @param {React.PointerEvent} event */
  const onPointerMove = (event) => {
    if (!press.current || !stage.current) return;
    const { start, index, zoom: from } = press.current;
    const [right, down, at] = [event.clientX - start[0], event.clientY - start[1], pointOf(event)];
    // With nothing to move, a slip of the hand is still a click.
    press.current.hasMoved ||= Math.hypot(right, down) > DRAG_PIXELS && (index >= 0 || from.scale > 1);
    if (!press.current.hasMoved) return;
    const { clientWidth, clientHeight } = stage.current;
    if (index >= 0) onPoints((points) => points.map((one, own) => (own === index ? at : one)));
    else onZoom(inBounds({ ...from, x: from.x + right / clientWidth, y: from.y + down / clientHeight }));
  };
  /** @param {React.PointerEvent} event */
  const onPointerUp = (event) => {
    const [ended, at] = [press.current, pointOf(event)];
    press.current = null;
    if (!ended || ended.hasMoved) return;
    onPoints((points) =>
      ended.index < 0 ? [...points, at] : points.filter((_, own) => own !== ended.index),
    );
  };

  const overlay = h(
    "div",
    {
      "data-cy": "mwd-points",
      style: { ...COVER, cursor: "crosshair", touchAction: "none", userSelect: "none" },
      onPointerDown,
      onPointerMove,
      onPointerUp,
      onPointerCancel: () => {
        press.current = null;
      },
    },
    !hidden && h(Points, { draft, pixels: 18 / zoom.scale }),
  );
  const transform = `translate(${100 * zoom.x}%, ${100 * zoom.y}%) scale(${zoom.scale})`;
  return h(
    "div",
    { ref: stage, style: { position: "relative", flex: 1, minWidth: 0, overflow: "hidden" } },
    h(
      "div",
      { style: { ...COVER, display: "flex", transform, transformOrigin: "0 0" } },
      h(Picture, { path: frame.path, size: frame.size }, overlay),
    ),
    children,
  );
}
