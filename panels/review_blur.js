// The blur editor: regions over a picture, a live preview, and the negative that they make.
const { React, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { ACCENT, Button, COVER, KeyArea, Note, Problem, Row, clamp, h, plural, pointOf } = kit;
const { messageOf } = await window.mwdLoad("requests.js");
const { Picture } = await window.mwdLoad("picture.js");

/**
 * @typedef {Payload.Call<"mwd_review" | "mwd_timeline">} Call
 * @typedef {number[]} Point
 * @typedef {Point[]} Region
 * @typedef {"box" | "outline"} Tool
 * @typedef {{regions: Region[], stage: "saving" | "stored" | "scored", probability?: number | null}} Outcome
 */

const SMALLEST_SIDE = 0.008;
const PREVIEW_DELAY_MILLISECONDS = 120;

/** @type {(points: Region, axis: number) => number[]} */
const extent = (points, axis) => [
  Math.min(...points.map((point) => point[axis])),
  Math.max(...points.map((point) => point[axis])),
];
/** @param {Region} points */
const isLargeEnough = (points) =>
  points.length >= 3 &&
  [0, 1].every((axis) => extent(points, axis)[1] - extent(points, axis)[0] > SMALLEST_SIDE);
/** @type {(from: Point, to: Point) => Region} */
const box = ([left, top], [right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @type {(points: Region, from: Point, to: Point) => Region} */
function shifted(points, from, to) {
  const shift = [0, 1].map((axis) =>
    clamp(to[axis] - from[axis], -extent(points, axis)[0], 1 - extent(points, axis)[1]),
  );
  return points.map(([x, y]) => [x + shift[0], y + shift[1]]);
}

/**
 * @param {object} props
 * @param {Region[]} props.regions
 * @param {number} props.selected
 * @param {Tool} props.tool
 * @param {(regions: Region[]) => void} props.onChange
 * @param {(index: number) => void} props.onSelect
 */
function Regions({ regions, selected, tool, onChange, onSelect }) {
  /** @type {React.MutableRefObject<{index: number, from: Point, moving?: Region, trail: Point[]} | null>} */
  const drag = React.useRef(null);
  /** @param {React.PointerEvent} event */
  const onPointerDown = (event) => {
    const grabbed = event.shiftKey ? undefined : /** @type {SVGElement} */ (event.target).dataset.region;
    const index = grabbed === undefined ? regions.length : Number(grabbed);
    drag.current = { index, from: pointOf(event), moving: regions[index], trail: [pointOf(event)] };
    event.currentTarget.setPointerCapture(event.pointerId);
    onSelect(index);
  };
  /** @param {React.PointerEvent} event */
  const onPointerMove = (event) => {
    if (!drag.current) return;
    const { index, from, moving, trail } = drag.current;
    const to = pointOf(event);
    trail.push(to);
    const drawn = tool === "box" ? box(from, to) : [...trail];
    onChange(Object.assign([...regions], { [index]: moving ? shifted(moving, from, to) : drawn }));
  };
  const onPointerUp = () => {
    drag.current = null;
    if (!regions.every(isLargeEnough)) onChange(regions.filter(isLargeEnough));
  };
  const outlines = regions.map((points, index) =>
    h("polygon", {
      key: index,
      points: points.join(" "),
      "data-region": index,
      fill: "transparent",
      stroke: index === selected ? ACCENT : "#fff",
      strokeWidth: 2,
      vectorEffect: "non-scaling-stroke",
      style: { cursor: "move" },
    }),
  );
  const style = { ...COVER, cursor: "crosshair", touchAction: "none" };
  return h(
    "svg",
    {
      viewBox: "0 0 1 1",
      preserveAspectRatio: "none",
      style,
      "data-cy": "mwd-regions",
      onPointerDown,
      onPointerMove,
      onPointerUp,
    },
    outlines,
  );
}

/**
 * The blurred picture for exactly these regions, or the one before while it is being made.
 * @param {Call} call
 * @param {string} sample
 * @param {Region[]} regions
 * @param {(error: unknown) => void} onError
 */
function usePreview(call, sample, regions, onError) {
  const [preview, setPreview] = React.useState(/** @type {{src: string, regions: Region[]} | null} */ (null));
  React.useEffect(() => {
    let wanted = true;
    const timer = setTimeout(() => {
      if (!regions.length) setPreview(null);
      else if (regions.every(isLargeEnough)) {
        call("blur_preview", { sample, regions }).then(
          (src) => wanted && setPreview({ src, regions }),
          onError,
        );
      }
    }, PREVIEW_DELAY_MILLISECONDS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [regions]);
  return preview;
}

/** @param {Region[]} regions */
function advice(regions) {
  if (!regions.length) return "Drag around each animal.";
  const rule = "Accept only if no animal, and no part of one, is left.";
  return `${plural(regions.length, "region")}. ${rule} Drag to move; with Shift, to draw on top.`;
}

/** @type {(outcome: Outcome, card: Payload.Card) => string} */
function outcomeText({ stage, probability }, card) {
  if (stage !== "scored") return { saving: "Saving…", stored: "The negative is stored. Scoring it…" }[stage];
  if (probability == null) return "The negative is stored.";
  const before = card.probability == null ? "" : ` (the original: ${card.probability.toFixed(2)})`;
  const warning =
    probability >= (card.threshold ?? 1)
      ? " That is still a sighting: make sure that no animal is left."
      : "";
  return `The negative is stored. The model gives it ${probability.toFixed(2)}${before}.${warning}`;
}

/**
 * @param {object} props
 * @param {import("./review_card.js").PictureCard} props.card
 * @param {Call} props.call
 * @param {import("./history.js").History} props.history
 * @param {boolean} props.large
 * @param {(regions: Region[]) => void} props.onAccepted
 * @param {() => void} props.onUndo
 * @param {() => void} props.onClose
 */
export function BlurEditor({ card, call, history, large, onAccepted, onUndo, onClose }) {
  const [regions, setRegions] = React.useState(card.regions ?? []);
  const [selected, setSelected] = React.useState(0);
  const [tool, setTool] = React.useState(/** @type {Tool} */ ("box"));
  const [original, setOriginal] = React.useState(false);
  const [outcome, setOutcome] = React.useState(/** @type {Outcome | null} */ (null));
  const [problem, setProblem] = React.useState(/** @type {string | null} */ (null));
  /** @param {unknown} error */
  const fail = (error) => setProblem(messageOf(error));
  const preview = usePreview(call, card.sample, regions, fail);
  const accepted = outcome?.regions === regions;
  // Keys can come faster than React renders. Until the negative is stored, nothing may close the editor.
  const saving = React.useRef(false);
  const close = () => saving.current || onClose();
  // Accepting says that no animal is left, so the curator must have seen this very copy.
  const canAccept = preview?.regions === regions && !original && !accepted;

  const accept = async () => {
    if (saving.current) return;
    saving.current = true;
    setProblem(null);
    setOutcome({ regions, stage: "saving" });
    try {
      const store = () => history.track(call("blur_accept", { sample: card.sample, regions }), Boolean);
      const negative = await history.save(store).finally(() => {
        saving.current = false;
      });
      onAccepted(regions);
      setOutcome({ regions, stage: "stored" });
      const probability = (await call("score", { sample: negative }).catch(fail)) ?? null;
      setOutcome({ regions, stage: "scored", probability });
    } catch (error) {
      setOutcome(null);
      fail(error);
    }
  };
  // While drawing, Z would be taken to mean the last region, and must not cost an earlier answer.
  const undo = () => {
    if (!accepted || saving.current) return;
    onClose();
    onUndo();
  };
  const remove = () => {
    setRegions(regions.filter((_, index) => index !== selected));
    setSelected(0);
  };
  const actions = {
    Enter: () => (accepted ? close() : canAccept && accept()),
    Escape: close,
    b: close,
    z: undo,
    Delete: remove,
    Backspace: remove,
    r: () => setTool("box"),
    f: () => setTool("outline"),
    o: () => setOriginal(!original),
  };
  const tools = h(
    Row,
    null,
    h(Button, { label: "Box", hotkey: "R", filled: tool === "box", onClick: actions.r }),
    h(Button, { label: "Free outline", hotkey: "F", filled: tool === "outline", onClick: actions.f }),
    h(Button, { label: "Delete region", hotkey: "Del", disabled: !regions[selected], onClick: remove }),
    h(Button, { label: "Original", hotkey: "O", filled: original, onClick: actions.o }),
  );
  const picture = h(
    Picture,
    { path: card.path, size: card.size },
    preview && !original && h("img", { src: preview.src, style: COVER, alt: "", "data-cy": "mwd-preview" }),
    h(Regions, { regions, selected, tool, onChange: setRegions, onSelect: setSelected }),
  );
  const status = h(
    mui.Typography,
    { variant: "body2", textAlign: "center", minHeight: 40, "data-cy": "mwd-blur-status" },
    accepted ? outcomeText(outcome, card) : h(Note, { component: "span" }, advice(regions)),
  );
  const done = accepted && outcome.stage !== "saving";
  const buttons = h(
    Row,
    { justifyContent: "center" },
    h(Button, {
      label: done ? "Done" : "Accept",
      hotkey: "Enter",
      filled: true,
      disabled: !canAccept && !accepted,
      onClick: actions.Enter,
      "data-cy": "mwd-accept",
    }),
    done && h(Button, { label: "Undo", hotkey: "Z", onClick: undo }),
    h(Button, { label: "Back", hotkey: "Esc", onClick: close }),
  );
  return h(
    KeyArea,
    { name: "mwd-blur", actions, large },
    tools,
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    picture,
    status,
    buttons,
  );
}
