// A query beside a candidate, with their regions and corresponding points.
const { HEAT, h, mediaUrl } = await window.mwdLoad("kit.js");

const WHOLE = [0, 0, 1, 1];
const HEIGHT = 1000;
const GAP = 20;
const MARGIN = 0.12;
const MOST_LINES = 24;
export const REGION_COLOUR = "rgb(255, 220, 0)";

function around([x, y, width, height]) {
  const [left, top] = [Math.max(0, x - MARGIN * width), Math.max(0, y - MARGIN * height)];
  return [left, top, Math.min(1, x + (1 + MARGIN) * width) - left, Math.min(1, y + (1 + MARGIN) * height) - top];
}

/** Lays a photo out from `left`. `at` takes a point in 0..1 of the photo to the drawing. */
function layOut(photo, left, zoomed) {
  const shown = zoomed && photo.region ? around(photo.region) : WHOLE;
  const width = (HEIGHT * shown[2] * photo.size[0]) / (shown[3] * photo.size[1]);
  const at = (x, y) => [left + ((x - shown[0]) / shown[2]) * width, ((y - shown[1]) / shown[3]) * HEIGHT];
  return { photo, left, width, shown, at };
}

function Photo({ photo, left, width, shown, at, marked }) {
  const [x, y, across, down] = photo.region ?? WHOLE;
  const [from, to] = [at(x, y), at(x + across, y + down)];
  const [wide, high] = photo.size;
  const viewBox = [shown[0] * wide, shown[1] * high, shown[2] * wide, shown[3] * high].join(" ");
  return h(
    "g",
    null,
    h("svg", { x: left, width, height: HEIGHT, viewBox }, photo.path && h("image", { key: photo.path, href: mediaUrl(photo.path), width: wide, height: high, preserveAspectRatio: "none" })),
    marked && photo.region && h("rect", { x: from[0], y: from[1], width: to[0] - from[0], height: to[1] - from[1], fill: "none", stroke: REGION_COLOUR, strokeWidth: 1.5, vectorEffect: "non-scaling-stroke" }),
  );
}

export function Pair({ query, candidate, evidence, zoomed }) {
  const mine = layOut(query, 0, zoomed);
  const theirs = candidate && layOut(candidate, mine.width + GAP, zoomed);
  const count = evidence && candidate ? Math.min(MOST_LINES, candidate.points.length / 2) : 0;
  const link = (_, index) => {
    const [x1, y1] = mine.at(...candidate.query_points.slice(2 * index));
    const [x2, y2] = theirs.at(...candidate.points.slice(2 * index));
    const thin = { vectorEffect: "non-scaling-stroke" };
    return h(
      "g",
      { key: index, stroke: HEAT, fill: "none", "data-cy": "mwd-evidence" },
      h("line", { x1, y1, x2, y2, opacity: 0.55, ...thin }),
      h("circle", { cx: x1, cy: y1, r: 10, strokeWidth: 1.5, ...thin }),
      h("circle", { cx: x2, cy: y2, r: 10, strokeWidth: 1.5, ...thin }),
    );
  };
  const viewBox = `0 0 ${theirs ? theirs.left + theirs.width : mine.width} ${HEIGHT}`;
  return h(
    "div",
    { style: { flex: 1, minHeight: 160, position: "relative" } },
    h(
      "svg",
      { viewBox, "data-cy": "mwd-pair", style: { position: "absolute", width: "100%", height: "100%" } },
      h(Photo, { ...mine, marked: evidence }),
      theirs && h(Photo, { ...theirs, marked: evidence }),
      Array.from({ length: count }, link),
    ),
  );
}
