// A query beside a candidate, with their regions and corresponding points.
const { HEAT, h } = await window.mwdLoad("kit.js");
const { mediaUrl } = await window.mwdLoad("requests.js");

/** @typedef {ReturnType<typeof layOut>} Layout */

const WHOLE = [0, 0, 1, 1];
const HEIGHT = 1000;
const GAP = 20;
const MARGIN = 0.12;
const MOST_LINES = 24;
const THIN = { fill: "none", strokeWidth: 1.5, vectorEffect: "non-scaling-stroke" };
export const REGION_COLOUR = "rgb(255, 220, 0)";

/** @param {number[]} region */
function around([x, y, width, height]) {
  const [left, top] = [Math.max(0, x - MARGIN * width), Math.max(0, y - MARGIN * height)];
  return [
    left,
    top,
    Math.min(1, x + (1 + MARGIN) * width) - left,
    Math.min(1, y + (1 + MARGIN) * height) - top,
  ];
}

/**
 * Lays a photo out from `left`. `at` takes a point in 0..1 of the photo to the drawing.
 * @param {Payload.PhotoCard} photo
 * @param {number} left
 * @param {boolean} zoomed
 */
function layOut(photo, left, zoomed) {
  const shown = zoomed && photo.region ? around(photo.region) : WHOLE;
  const width = (HEIGHT * shown[2] * photo.size[0]) / (shown[3] * photo.size[1]);
  /** @param {number[]} point */
  const at = ([x, y]) => [left + ((x - shown[0]) / shown[2]) * width, ((y - shown[1]) / shown[3]) * HEIGHT];
  return { photo, left, width, shown, at };
}

/** @param {Layout & {marked: boolean}} props */
function Photo({ photo, left, width, shown, at, marked }) {
  const [x, y, across, down] = photo.region ?? WHOLE;
  const [from, to] = [at([x, y]), at([x + across, y + down])];
  const [wide, high] = photo.size;
  const viewBox = [shown[0] * wide, shown[1] * high, shown[2] * wide, shown[3] * high].join(" ");
  return h(
    "g",
    null,
    h(
      "svg",
      { x: left, width, height: HEIGHT, viewBox },
      photo.path &&
        h("image", {
          key: photo.path,
          href: mediaUrl(photo.path),
          width: wide,
          height: high,
          preserveAspectRatio: "none",
        }),
    ),
    marked &&
      photo.region &&
      h("rect", {
        x: from[0],
        y: from[1],
        width: to[0] - from[0],
        height: to[1] - from[1],
        stroke: REGION_COLOUR,
        ...THIN,
      }),
  );
}

/** @param {{from: number[], to: number[]}} props */
const Link = ({ from: [x1, y1], to: [x2, y2] }) =>
  h(
    "g",
    { stroke: HEAT, "data-cy": "mwd-evidence" },
    h("line", { x1, y1, x2, y2, opacity: 0.55, ...THIN, strokeWidth: 1 }),
    h("circle", { cx: x1, cy: y1, r: 10, ...THIN }),
    h("circle", { cx: x2, cy: y2, r: 10, ...THIN }),
  );

/** @param {{candidate: Payload.CandidateCard, mine: Layout, theirs: Layout}} props */
const Links = ({ candidate: { query_points, points }, mine, theirs }) =>
  Array.from({ length: Math.min(MOST_LINES, points.length / 2) }, (_, key) =>
    h(Link, { key, from: mine.at(query_points.slice(2 * key)), to: theirs.at(points.slice(2 * key)) }),
  );

/**
 * @param {object} props
 * @param {Payload.PhotoCard} props.query
 * @param {Payload.CandidateCard} [props.candidate]
 * @param {boolean} props.evidence
 * @param {boolean} props.zoomed
 */
export function Pair({ query, candidate, evidence, zoomed }) {
  const mine = layOut({ ...query, region: candidate?.query_region ?? query.region }, 0, zoomed);
  const theirs = candidate && layOut(candidate, mine.width + GAP, zoomed);
  const viewBox = `0 0 ${theirs ? theirs.left + theirs.width : mine.width} ${HEIGHT}`;
  const drawing = h(
    "svg",
    { viewBox, "data-cy": "mwd-pair", style: { position: "absolute", width: "100%", height: "100%" } },
    h(Photo, { ...mine, marked: evidence }),
    theirs && h(Photo, { ...theirs, marked: evidence }),
    evidence && theirs && h(Links, { candidate, mine, theirs }),
  );
  return h("div", { style: { flex: 1, minHeight: 160, position: "relative" } }, drawing);
}
