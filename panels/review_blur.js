// The blur editor: regions over a picture, a live preview, and the negative that they make.
const { React, __mui__: mui } = window;
const { ACCENT, Button, COVER, KeyArea, Note, Picture, Problem, Row, clamp, h, mediaUrl, plural } = await window.mwdLoad("kit.js");

const SMALLEST_SIDE = 0.008;
const PREVIEW_DELAY_MILLISECONDS = 120;

const extent = (points, axis) => [Math.min(...points.map((point) => point[axis])), Math.max(...points.map((point) => point[axis]))];
const isLargeEnough = (points) => points.length >= 3 && [0, 1].every((axis) => extent(points, axis)[1] - extent(points, axis)[0] > SMALLEST_SIDE);
const box = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

function shifted(points, from, to) {
  const shift = [0, 1].map((axis) => clamp(to[axis] - from[axis], -extent(points, axis)[0], 1 - extent(points, axis)[1]));
  return points.map(([x, y]) => [x + shift[0], y + shift[1]]);
}

function Regions({ regions, selected, tool, onChange, onSelect }) {
  const drag = React.useRef(null);
  const pointOf = ({ clientX, clientY, currentTarget }) => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  };
  const onPointerDown = (event) => {
    const grabbed = event.shiftKey ? undefined : event.target.dataset.region;
    const index = grabbed === undefined ? regions.length : Number(grabbed);
    drag.current = { index, from: pointOf(event), moving: regions[index], trail: [pointOf(event)] };
    event.currentTarget.setPointerCapture(event.pointerId);
    onSelect(index);
  };
  const onPointerMove = (event) => {
    if (!drag.current) return;
    const { index, from, moving, trail } = drag.current;
    const to = pointOf(event);
    trail.push(to);
    onChange(Object.assign([...regions], { [index]: moving ? shifted(moving, from, to) : tool === "box" ? box(from, to) : [...trail] }));
  };
  const onPointerUp = () => {
    drag.current = null;
    if (!regions.every(isLargeEnough)) onChange(regions.filter(isLargeEnough));
  };
  const outline = (points, index) => h("polygon", {
    key: index,
    points: points.join(" "),
    "data-region": index,
    fill: "transparent",
    stroke: index === selected ? ACCENT : "#fff",
    strokeWidth: 2,
    vectorEffect: "non-scaling-stroke",
    style: { cursor: "move" },
  });
  const style = { ...COVER, cursor: "crosshair", touchAction: "none" };
  return h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", style, "data-cy": "mwd-regions", onPointerDown, onPointerMove, onPointerUp }, regions.map(outline));
}

/** The blurred picture for exactly these regions, or the one before while it is being made. */
function usePreview(call, sample, regions, onError) {
  const [preview, setPreview] = React.useState(null);
  React.useEffect(() => {
    let wanted = true;
    const timer = setTimeout(() => {
      if (!regions.length) setPreview(null);
      else if (regions.every(isLargeEnough)) call("blur_preview", { sample, regions }).then((src) => wanted && setPreview({ src, regions }), onError);
    }, PREVIEW_DELAY_MILLISECONDS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [regions]);
  return preview;
}

function outcomeText({ stage, probability }, card) {
  if (stage !== "scored") return { saving: "Saving…", stored: "The negative is stored. Scoring it…" }[stage];
  if (probability == null) return "The negative is stored.";
  const before = card.probability == null ? "" : ` (the original: ${card.probability.toFixed(2)})`;
  const warning = probability >= card.threshold ? " That is still a sighting: make sure that no animal is left." : "";
  return `The negative is stored. The model gives it ${probability.toFixed(2)}${before}.${warning}`;
}

export function BlurEditor({ card, call, large, onAccepted, onClose }) {
  const [regions, setRegions] = React.useState(card.regions ?? []);
  const [selected, setSelected] = React.useState(0);
  const [tool, setTool] = React.useState("box");
  const [original, setOriginal] = React.useState(false);
  const [outcome, setOutcome] = React.useState(null);
  const [problem, setProblem] = React.useState(null);
  const fail = (error) => setProblem(error.message);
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
      const negative = await call("blur_accept", { sample: card.sample, regions }).finally(() => (saving.current = false));
      onAccepted(regions);
      setOutcome({ regions, stage: "stored" });
      const probability = await call("score", { sample: negative }).catch(fail);
      setOutcome({ regions, stage: "scored", probability });
    } catch (error) {
      setOutcome(null);
      fail(error);
    }
  };
  const remove = () => {
    setRegions(regions.filter((_, index) => index !== selected));
    setSelected(0);
  };
  const actions = {
    Enter: () => (accepted ? close() : canAccept && accept()),
    Escape: close,
    b: close,
    Delete: remove,
    Backspace: remove,
    r: () => setTool("box"),
    f: () => setTool("outline"),
    o: () => setOriginal(!original),
  };
  const advice = regions.length
    ? `${plural(regions.length, "region")}. Accept only if no animal, and no part of one, is left. Drag to move; with Shift, to draw on top.`
    : "Drag around each animal.";
  return h(
    KeyArea,
    { name: "mwd-blur", actions, large },
    h(
      Row,
      null,
      h(Button, { label: "Box", hotkey: "R", filled: tool === "box", onClick: actions.r }),
      h(Button, { label: "Free outline", hotkey: "F", filled: tool === "outline", onClick: actions.f }),
      h(Button, { label: "Delete region", hotkey: "Del", disabled: !regions[selected], onClick: remove }),
      h(Button, { label: "Original", hotkey: "O", filled: original, onClick: actions.o }),
    ),
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    h(
      Picture,
      { src: mediaUrl(card.path), size: card.size },
      preview && !original && h("img", { src: preview.src, style: COVER, alt: "", "data-cy": "mwd-preview" }),
      h(Regions, { regions, selected, tool, onChange: setRegions, onSelect: setSelected }),
    ),
    h(mui.Typography, { variant: "body2", textAlign: "center", minHeight: 40, "data-cy": "mwd-blur-status" }, accepted ? outcomeText(outcome, card) : h(Note, { component: "span" }, advice)),
    h(
      Row,
      { justifyContent: "center" },
      h(Button, { label: accepted && outcome.stage !== "saving" ? "Done" : "Accept", hotkey: "Enter", filled: true, disabled: !canAccept && !accepted, onClick: actions.Enter, "data-cy": "mwd-accept" }),
      h(Button, { label: "Back", hotkey: "Esc", onClick: close }),
    ),
  );
}
