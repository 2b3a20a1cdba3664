// The Survey panel's charts. A click on any bar filters the grid.
const { React, __mui__: mui } = window;
const { ACCENT, Button, COLOURS, Note, Row, clamp, h, percent, plural, sum } = await window.mwdLoad("kit.js");

const BINS_PER_BAR = 2;
const BAR = { minWidth: "max-content", px: 1, height: 26, color: "#fff", font: "inherit", fontSize: 13 };

/**
 * @param {object} props
 * @param {"files" | "verdicts" | "outcomes"} props.chart
 * @param {Record<string, number>} props.counts
 * @param {Record<string, string>} props.colours
 * @param {import("./survey.js").OnPick} props.onPick
 */
export function BarChart({ chart, counts, colours, onPick }) {
  /** @param {string} value */
  const bar = (value) =>
    h(
      mui.ButtonBase,
      {
        key: value,
        "data-cy": `mwd-${chart}-${value}`,
        title: "Show these in the grid",
        onClick: () => onPick({ chart, value }),
        sx: { ...BAR, flex: `${counts[value]} 0 0`, bgcolor: colours[value] },
      },
      `${counts[value].toLocaleString()} ${value}`,
    );
  const bars = Object.keys(colours)
    .filter((value) => counts[value])
    .map(bar);
  return h(
    mui.Stack,
    { direction: "row", spacing: "2px", sx: { borderRadius: 1, overflow: "hidden" } },
    bars,
  );
}

/** @typedef {(bins: number[]) => void} OnPickBins */

/** @param {{footage: number[], animals: number[], threshold: number, onPick: OnPickBins}} props */
function Histogram({ footage, animals, threshold, onPick }) {
  const firsts = footage.map((_, bin) => bin).filter((bin) => bin % BINS_PER_BAR === 0);
  /** @type {(counts: number[], first: number) => number} */
  const inBar = (counts, first) => sum(counts.slice(first, first + BINS_PER_BAR));
  // Most footage is empty, so on a linear scale every other bar would vanish.
  const tallest = Math.log1p(
    Math.max(1, ...firsts.map((first) => Math.max(inBar(footage, first), inBar(animals, first)))),
  );
  /** @type {(count: number, x: number, width: number, fill: string) => React.ReactNode} */
  const column = (count, x, width, fill) => {
    const height = (100 * Math.log1p(count)) / tallest;
    return h("rect", { x, width, y: 100 - height, height, fill });
  };
  /** @param {number} first */
  const bar = (first) => {
    const [pictures, present, end] = [inBar(footage, first), inBar(animals, first), first + BINS_PER_BAR];
    const isAbove = first + BINS_PER_BAR / 2 >= 100 * threshold;
    return h(
      "g",
      {
        key: first,
        "data-cy": `mwd-bin-${first}`,
        style: { cursor: "pointer" },
        onClick: () => onPick([first, end - 1]),
      },
      h(
        "title",
        null,
        `${first / 100} to ${end / 100}: ${plural(pictures, "picture")}, ${present} marked present`,
      ),
      h("rect", { x: first, width: BINS_PER_BAR, height: 100, fill: "transparent" }),
      column(pictures, first + 0.1, BINS_PER_BAR - 0.2, isAbove ? ACCENT : "#8a8a8a"),
      column(present, first + 0.6, BINS_PER_BAR - 1.2, COLOURS.present),
    );
  };
  const x = 100 * threshold;
  return h(
    "svg",
    {
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      style: { width: "100%", height: 110, display: "block" },
    },
    firsts.map(bar),
    h("line", {
      x1: x,
      x2: x,
      y2: 100,
      stroke: "currentColor",
      vectorEffect: "non-scaling-stroke",
      pointerEvents: "none",
    }),
  );
}

/** @type {(overview: Payload.ScoredOverview, threshold: number) => string} */
function footageRemoved({ footage, kept, stale, model }, threshold) {
  if (!sum(footage)) return "Score the videos again to see how much falls below it.";
  const isOnAnEdge = Math.round(100 * threshold) / 100 === threshold;
  const counted = threshold === model.threshold && kept != null;
  const below = counted ? sum(footage) - kept : sum(footage.slice(0, Math.round(100 * threshold)));
  const share = `${counted || isOnAnEdge ? "" : "about "}${percent(below / sum(footage))}`;
  return `${share} of the footage ${stale ? "that it has scored " : ""}falls below it.`;
}

/** @type {(animals: number[], threshold: number) => string} */
function animalsLost(animals, threshold) {
  if (!animals.length) return "Review some pictures to see how many animals that would lose.";
  const missed = animals.filter((probability) => probability < threshold).length;
  const some = `${missed === 1 ? "does" : "do"} ${missed} of the ${plural(animals.length, "animal")}`;
  return `So ${some} that you reviewed and that had no part in training it (green).`;
}

/** @param {number} probability */
const binOf = (probability) => Math.min(99, Math.floor(Math.round(1e6 * probability) / 1e4));

/**
 * @param {object} props
 * @param {Payload.ScoredOverview} props.overview
 * @param {OnPickBins} props.onPick
 * @param {(threshold: number) => void} props.onApply
 */
export function ThresholdChart({ overview, onPick, onApply }) {
  const { footage, animals, model } = overview;
  const [threshold, setThreshold] = React.useState(model.threshold);
  const tradeOff = `${footageRemoved(overview, threshold)} ${animalsLost(animals, threshold)}`;
  const animalsByBin = footage.map((_, bin) => animals.filter((one) => binOf(one) === bin).length);
  return h(
    "div",
    null,
    h(Histogram, { footage, animals: animalsByBin, threshold, onPick }),
    h(mui.Slider, {
      size: "small",
      min: 0,
      max: 1,
      step: 0.01,
      value: threshold,
      track: false,
      "aria-label": "Threshold",
      sx: { color: ACCENT },
      onChange: (_, value) => setThreshold(clamp(Number(value), 0.01, 0.99)),
    }),
    h(
      Row,
      { flexWrap: "nowrap", justifyContent: "space-between" },
      h(Note, { "data-cy": "mwd-trade-off" }, `Threshold ${threshold}: ${tradeOff}`),
      h(Button, {
        label: "Apply",
        "data-cy": "mwd-apply",
        disabled: threshold === model.threshold,
        onClick: () => onApply(threshold),
      }),
    ),
  );
}
