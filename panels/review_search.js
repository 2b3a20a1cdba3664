// Search by example: drawing a box round the thing to find, and showing where a result is like it.
const { React } = window;
const kit = await window.mwdLoad("kit.js");
const { ACCENT, Button, COVER, KeyArea, Note, Problem, Row, h, pointOf } = kit;
const { messageOf } = await window.mwdLoad("requests.js");
const { Outline, Picture } = await window.mwdLoad("picture.js");

const SMALLEST_SIDE = 0.008;
const ADVICE = "Drag a box round anything, and let go to find the moments that look like it.";

/** Tells an open Review panel that another has made a new search. */
export const SEARCHED = "mwd-searched";

/** @type {(from: number[], to: number[]) => number[]} */
const boxBetween = ([x1, y1], [x2, y2]) => [
  Math.min(x1, x2),
  Math.min(y1, y2),
  Math.abs(x2 - x1),
  Math.abs(y2 - y1),
];

/** @param {{disabled: boolean, onDrawn: (box: number[]) => void}} props */
function BoxDrawing({ disabled, onDrawn }) {
  const start = React.useRef(/** @type {number[] | null} */ (null));
  const [box, setBox] = React.useState(/** @type {number[] | null} */ (null));
  /** @param {React.PointerEvent} event */
  const onPointerDown = (event) => {
    if (disabled || event.button) return;
    start.current = pointOf(event);
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  /** @param {React.PointerEvent} event */
  const onPointerUp = (event) => {
    if (!start.current) return;
    const drawn = boxBetween(start.current, pointOf(event));
    start.current = null;
    if (Math.min(drawn[2], drawn[3]) > SMALLEST_SIDE) onDrawn(drawn);
    else setBox(null);
  };
  return h(
    "div",
    {
      style: { ...COVER, cursor: disabled ? "progress" : "crosshair", touchAction: "none" },
      "data-cy": "mwd-box-drawing",
      onPointerDown,
      onPointerMove: (event) => start.current && setBox(boxBetween(start.current, pointOf(event))),
      onPointerUp,
    },
    box && h(Outline, { box, colour: ACCENT }),
  );
}

/**
 * @param {object} props
 * @param {import("./review_card.js").PictureCard} props.card
 * @param {Payload.Call<"mwd_review" | "mwd_timeline">} props.call
 * @param {import("./history.js").History} props.history
 * @param {boolean} props.large
 * @param {() => void} props.onFound The results are stored as the queue "search".
 * @param {() => void} props.onClose
 */
export function SearchEditor({ card, call, history, large, onFound, onClose }) {
  const [searching, setSearching] = React.useState(false);
  const [problem, setProblem] = React.useState(/** @type {string | null} */ (null));
  /** @param {number[] | null} region */
  const search = (region) => {
    if (searching) return;
    setSearching(true);
    setProblem(null);
    // After the answers that are on their way, as each stores its place in the last search's queue.
    history
      .save(() => call("search", { example: { sample: card.sample }, region }))
      .then(onFound, (error) => setProblem(messageOf(error)))
      .finally(() => setSearching(false));
  };
  // Results that came after Back would swap the picture under the curator's keys.
  const close = () => searching || onClose();
  const actions = { Enter: () => search(null), Escape: close, f: close };
  return h(
    KeyArea,
    { name: "mwd-search", actions, large },
    h(Note, { textAlign: "center", "data-cy": "mwd-search-status" }, searching ? "Searching…" : ADVICE),
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    h(Picture, { path: card.path, size: card.size }, h(BoxDrawing, { disabled: searching, onDrawn: search })),
    h(
      Row,
      { justifyContent: "center" },
      h(Button, {
        label: "Search without a box",
        hotkey: "Enter",
        disabled: searching,
        onClick: actions.Enter,
      }),
      h(Button, { label: "Back", hotkey: "Esc", disabled: searching, onClick: close }),
    ),
  );
}
