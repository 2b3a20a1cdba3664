// The Survey panel's charts. A click on any bar filters the grid.
const { React, __mui__: mui } = window;
const { ACCENT, Button, COLOURS, Note, Row, h, percent, plural, sum } = await window.mwdLoad("kit.js");

const BINS_PER_BAR = 2;

export function BarChart({ name, counts, colours, onPick }) {
  const bar = (key) => h(
    mui.ButtonBase,
    {
      key,
      "data-cy": `mwd-${name}-${key}`,
      title: "Show these in the grid",
      onClick: () => onPick(key),
      sx: { flex: `${counts[key]} 0 0`, minWidth: "max-content", px: 1, height: 26, bgcolor: colours[key], color: "#fff", font: "inherit", fontSize: 13 },
    },
    `${counts[key].toLocaleString()} ${key}`,
  );
  return h(mui.Stack, { direction: "row", spacing: "2px", sx: { borderRadius: 1, overflow: "hidden" } }, Object.keys(colours).filter((key) => counts[key]).map(bar));
}

function Histogram({ footage, animals, threshold, onPick }) {
  const firsts = footage.map((_, bin) => bin).filter((bin) => bin % BINS_PER_BAR === 0);
  const inBar = (counts, first) => sum(counts.slice(first, first + BINS_PER_BAR));
  // Most footage is empty, so on a linear scale every other bar would vanish.
  const tallest = Math.log1p(Math.max(1, ...firsts.map((first) => Math.max(inBar(footage, first), inBar(animals, first)))));
  const column = (count, x, width, fill) => {
    const height = (100 * Math.log1p(count)) / tallest;
    return h("rect", { x, width, y: 100 - height, height, fill });
  };
  const bar = (first) => h(
    "g",
    { key: first, "data-cy": `mwd-bin-${first}`, style: { cursor: "pointer" }, onClick: () => onPick([first, first + BINS_PER_BAR - 1]) },
    h("title", null, `${first / 100} to ${(first + BINS_PER_BAR) / 100}: ${plural(inBar(footage, first), "picture")}, ${inBar(animals, first)} marked present`),
    h("rect", { x: first, width: BINS_PER_BAR, height: 100, fill: "transparent" }),
    column(inBar(footage, first), first + 0.1, BINS_PER_BAR - 0.2, first + BINS_PER_BAR / 2 >= 100 * threshold ? ACCENT : "#8a8a8a"),
    column(inBar(animals, first), first + 0.6, BINS_PER_BAR - 1.2, COLOURS.present),
  );
  const x = 100 * threshold;
  return h(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", style: { width: "100%", height: 110, display: "block" } },
    firsts.map(bar),
    h("line", { x1: x, x2: x, y2: 100, stroke: "currentColor", vectorEffect: "non-scaling-stroke", pointerEvents: "none" }),
  );
}

export function ThresholdChart({ survey: { footage, animals, kept, stale, model }, onPick, onApply }) {
  const [threshold, setThreshold] = React.useState(model.threshold);
  const isOnAnEdge = Math.round(100 * threshold) / 100 === threshold;
  const counted = threshold === model.threshold && kept != null;
  const below = counted ? sum(footage) - kept : sum(footage.slice(0, Math.round(100 * threshold)));
  const removed = sum(footage)
    ? `${counted || isOnAnEdge ? "" : "about "}${percent(below / sum(footage))} of the footage ${stale ? "that it has scored " : ""}falls below it.`
    : "Score the videos again to see how much falls below it.";
  const missed = animals.filter((probability) => probability < threshold).length;
  const lost = animals.length
    ? `So ${missed === 1 ? "does" : "do"} ${missed} of the ${plural(animals.length, "animal")} that you reviewed and that had no part in training it (green).`
    : "Review some pictures to see how many animals that would lose.";
  const inBin = (bin) => animals.filter((probability) => Math.min(99, Math.floor(Math.round(1e6 * probability) / 1e4)) === bin).length;
  return h(
    "div",
    null,
    h(Histogram, { footage, animals: footage.map((_, bin) => inBin(bin)), threshold, onPick }),
    h(mui.Slider, {
      size: "small", min: 0, max: 1, step: 0.01, value: threshold, track: false, "aria-label": "Threshold", sx: { color: ACCENT },
      onChange: (_, value) => setThreshold(Math.min(0.99, Math.max(0.01, value))),
    }),
    h(
      Row,
      { flexWrap: "nowrap", justifyContent: "space-between" },
      h(Note, { "data-cy": "mwd-trade-off" }, `Threshold ${threshold}: ${removed} ${lost}`),
      h(Button, { label: "Apply", "data-cy": "mwd-apply", disabled: threshold === model.threshold, onClick: () => onApply(threshold) }),
    ),
  );
}
