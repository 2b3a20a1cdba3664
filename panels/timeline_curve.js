// A video's probability curve, with its sightings and verdicts. One unit across is one step of the player.
const { React } = window;
const { ACCENT, COLOURS, COVER, HEAT, h, pointOf } = await window.mwdLoad("kit.js");

/** @typedef {Payload.VideoTimeline & {video: string, steps: number[]}} Curve */

const MOST_POINTS = 2000;
const LINE = { vectorEffect: "non-scaling-stroke", fill: "none" };
const DASHED = { ...LINE, stroke: "currentColor", strokeDasharray: "4 4", opacity: 0.6 };

/**
 * The player steps by the average rate. This is its first step at which the frame at `seconds` is on screen.
 * @type {(seconds: number, rate: number) => number}
 */
export const stepAt = (seconds, rate) => Math.ceil(seconds * rate - 0.05) + 1;

/**
 * A long video keeps each stretch's highest score, so that no short sighting vanishes from the curve.
 * @param {Curve} curve
 */
function curvePoints({ steps, probabilities }) {
  const stride = Math.ceil(steps.length / MOST_POINTS);
  const points = [];
  for (let start = 0; start < steps.length; start += stride) {
    points.push(`${steps[start]},${1 - Math.max(...probabilities.slice(start, start + stride))}`);
  }
  return points.join(" ");
}

/** @param {{across: number[], down: number[], colour: string} & App.Props<"path">} props */
const Band = ({ across: [first, last], down: [top, bottom], colour, ...rest }) =>
  h("path", {
    d: `M${first} ${top}H${last}V${bottom}H${first}Z`,
    ...LINE,
    fill: colour,
    stroke: colour,
    ...rest,
  });

/** @param {{mark: Payload.Mark, rate: number}} props */
const VerdictMark = ({ mark: { start, end, label, scope }, rate }) =>
  h(Band, {
    across: [stepAt(start, rate), stepAt(end, rate)],
    down: scope === "frame" ? [1.02, 1.13] : [1.15, 1.2],
    colour: COLOURS[label],
    strokeWidth: scope === "frame" ? 5 : 1,
    "data-cy": "mwd-mark",
  });

const Drawing = React.memo((/** @type {{curve: Curve}} */ { curve }) => {
  const { sightings, verdicts, threshold, rate } = curve;
  return h(
    "g",
    null,
    sightings.map(({ support }, key) =>
      h(Band, { key, across: support, down: [0, 1], colour: ACCENT, opacity: 0.2 }),
    ),
    threshold != null &&
      h("line", { x1: 1, x2: curve.last_frame, y1: 1 - threshold, y2: 1 - threshold, ...DASHED }),
    h("polyline", { points: curvePoints(curve), stroke: HEAT, strokeWidth: 2, ...LINE }),
    verdicts.map((mark, key) => h(VerdictMark, { key, mark, rate })),
  );
});

/** @param {{curve: Curve, frame: number | null, onSeek: (share: number) => void}} props */
export function CurveChart({ curve, frame, onSeek }) {
  const span = Math.max(1, curve.last_frame - 1);
  /** @param {React.PointerEvent} event */
  const seek = (event) => onSeek(pointOf(event)[0]);
  return h(
    "svg",
    {
      viewBox: `1 -0.03 ${span} 1.25`,
      preserveAspectRatio: "none",
      "data-cy": "mwd-curve",
      style: { ...COVER, cursor: "pointer", overflow: "visible" },
      onPointerDown: seek,
      onPointerMove: (event) => event.buttons && seek(event),
    },
    h(Drawing, { curve }),
    frame && h("line", { x1: frame, x2: frame, y2: 1.2, stroke: "currentColor", ...LINE }),
  );
}
