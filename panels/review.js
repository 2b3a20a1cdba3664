// The Review panel.
const { React, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { Button, COLOURS, Centred, HeatmapControls, KeyArea, Note, Picture, Problem, Row, VERDICT_KEYS } = kit;
const { clock, h, mediaUrl, openPanel, plural, useCall, useRemembered, verdictButtons } = kit;
const { useReviewQueue } = await window.mwdLoad("review_queue.js");
const { ContactSheet, TILES } = await window.mwdLoad("review_sheet.js");
const { BlurEditor } = await window.mwdLoad("review_blur.js");

const QUEUES = {
  instructive: ["Most instructive", "Everything that was scored has an answer. Train, or add footage."],
  sightings: ["Sightings", "No sighting is waiting. Try Likely misses, or lower the threshold in the Survey panel."],
  misses: ["Likely misses", "No picture below the threshold is waiting."],
  view: ["The current view", "The grid shows nothing that can be reviewed. Widen its view, or add a folder."],
  detections: ["Imported detections", "None is waiting. The operator Import detections brings in another detector's boxes."],
  audit: ["Audit (blind)", "No audit is waiting. Draw one with Audit in the Survey panel."],
};
const HELP = {
  P: "present: the animal is there",
  E: "empty: it is not",
  U: "unusable: an animal, but too little of it",
  "S or →": "skip",
  "←": "go back",
  Z: "undo",
  X: "withdraw this picture's verdict",
  H: "heatmap on or off",
  ", and .": "flick to the frame just before or after",
  B: "blur the animal out, to make a negative",
  C: "contact sheet: one key answers a page",
  W: "use the whole window",
  "?": "this help",
};

function Caption({ card }) {
  const when = card.span ? `${clock(card.span[0])} to ${clock(card.span[1])}` : card.seconds != null && clock(card.seconds);
  const scope = { sighting: "Your answer covers this whole sighting", video: "Your answer covers this whole video" }[card.scope];
  const level = card.probability >= card.threshold ? "Sighted" : "Low score";
  return h(
    Row,
    null,
    h(mui.Typography, { variant: "body2", noWrap: true, "data-cy": "mwd-name" }, card.name),
    when && h(Note, null, when),
    card.probability != null && h(mui.Chip, { size: "small", "data-cy": "mwd-score", label: `${card.stale ? "Older model" : level}: ${card.probability.toFixed(2)}` }),
    card.verdict && h(mui.Chip, { size: "small", label: card.verdict, "data-cy": "mwd-verdict", sx: { bgcolor: COLOURS[card.verdict], color: "#fff" } }),
    card.origin === "negative" && h(Note, null, "A blurred copy: empty accepts it, and any other answer removes it"),
    scope && h(Note, null, scope),
  );
}

function Neighbours({ card, flicked, onFlick }) {
  const tile = (side, path, label) => h(
    mui.ButtonBase,
    { key: label, disabled: !path, onClick: () => onFlick(side), sx: { height: 72, aspectRatio: "16 / 9", bgcolor: "action.hover", opacity: side === flicked ? 1 : 0.7 } },
    path && h("img", { src: mediaUrl(path), alt: label, title: label, "data-cy": `mwd-${side ?? "now"}`, style: { width: "100%", height: "100%", objectFit: "contain" } }),
  );
  const tiles = [tile("before", card.neighbours?.before, "Just before"), tile(null, card.path, "This frame"), tile("after", card.neighbours?.after, "Just after")];
  return h(Row, { justifyContent: "center", flexWrap: "nowrap", height: 72 }, card.origin === "frame" && tiles);
}

function Help() {
  const line = ([key, meaning]) => h("tr", { key }, h("td", { align: "right" }, h("kbd", null, key)), h("td", { align: "left" }, meaning));
  return h(Centred, { "data-cy": "mwd-help" }, h("table", { cellPadding: 5 }, h("tbody", null, Object.entries(HELP).map(line))));
}

function storedText({ queue, saving }) {
  if (saving) return "Saving…";
  const { verdict, cards } = queue?.lastStored ?? {};
  const what = cards?.length === 1 ? cards[0].name : plural(cards?.length ?? 0, "picture");
  return !cards ? "" : verdict ? `Stored: ${what} as ${verdict}` : `Stored: ${what} has no verdict now`;
}

export default function Review() {
  const call = useCall("mwd_review");
  const [mode, setMode] = React.useState("one");
  const [heat, setHeat] = useRemembered("heatmap", { shown: true, opacity: 0.5 });
  const [enlarged, setLarge] = React.useState(false);
  const [flick, setFlick] = React.useState({});
  const [clicked, setClicked] = React.useState([]);
  const review = useReviewQueue(call, mode === "sheet" ? 2 * TILES : 12);
  const { queue } = review;
  // Beside the grid, an audit would not be blind.
  const large = enlarged || (queue?.kind === "audit" && queue.position < queue.entries.length);
  const card = queue?.cards[queue.position];
  const page = queue ? review.upcoming(mode === "sheet" ? TILES : 1) : [];
  const ready = page.length > 0 && page.every((index) => queue.cards[index]) && mode !== "help";
  const isOpen = (index) => !queue.cards[index].verdict && !queue.cards[index].pending;
  const shown = page.filter((index) => queue.cards[index]?.path);
  // On a contact sheet, a picture that has an answer gets another only if it is clicked.
  const chosen = mode === "sheet" ? shown.filter((index) => isOpen(index) !== clicked.includes(index)) : shown;
  const flicked = card && flick.card === card ? flick.side : null;
  const flickTo = (side) => setFlick({ card, side: side === flicked || !card?.neighbours?.[side] ? null : side });
  const toggle = (other) => () => setMode(mode === other ? "one" : other);
  const canBlur = Boolean(card?.path) && card.origin !== "negative" && queue.kind !== "audit" && mode === "one";

  if (mode === "blur" && card) {
    const onAccepted = (regions) => Object.assign(card, { regions }, card.scope === "frame" && { verdict: "present" });
    return h(BlurEditor, { card, call, large, onAccepted, onClose: toggle("blur") });
  }

  const step = (direction) => () => queue && review.move(queue.position + direction * (mode === "sheet" ? TILES : 1));
  // Only what is on screen can be answered, so a key that outruns the picture does nothing.
  const answer = (verdict) => {
    if (!ready || !chosen.length || page[0] !== queue.position) return;
    const someLeft = !verdict || shown.some((index) => isOpen(index) && !chosen.includes(index));
    review.answer(chosen, verdict, someLeft ? queue.position : page.at(-1) + 1, () => setClicked(clicked));
    setClicked([]);
  };
  const canWithdraw = mode === "one" && Boolean(card?.verdict);
  const actions = {
    ...Object.fromEntries(Object.entries(VERDICT_KEYS).map(([key, verdict]) => [key, () => answer(verdict)])),
    s: step(1),
    ArrowRight: step(1),
    ArrowLeft: step(-1),
    z: () => queue && review.undo(),
    x: () => canWithdraw && answer(null),
    h: () => setHeat({ ...heat, shown: !heat.shown }),
    ",": () => flickTo("before"),
    ".": () => flickTo("after"),
    b: () => canBlur && setMode("blur"),
    c: toggle("sheet"),
    w: () => setLarge(!enlarged),
    Escape: () => (mode === "one" ? setLarge(false) : setMode("one")),
    "?": toggle("help"),
  };
  const open = (kind, anew) => {
    setClicked([]);
    review.open(kind, anew);
  };

  const body = () => {
    if (mode === "help") return h(Help);
    if (queue && !queue.entries.length) return h(Centred, null, !review.problem && h(Note, null, QUEUES[queue.kind][1]), h(Button, { label: "Open the Survey panel", onClick: () => openPanel("mwd_survey") }));
    if (queue && !page.length) {
      return h(
        Centred,
        { "data-cy": "mwd-queue-end" },
        h(Note, null, "That was the last of this queue. Train on your answers, or draw more."),
        h(Row, null, h(Button, { label: "Draw more", filled: true, onClick: () => open(queue.kind, true) }), h(Button, { label: "Open the Survey panel", onClick: () => openPanel("mwd_survey") })),
      );
    }
    if (mode === "sheet" && queue) {
      const onToggle = (index) => setClicked(clicked.includes(index) ? clicked.filter((other) => other !== index) : [...clicked, index]);
      return h(ContactSheet, { page, cards: queue.cards, chosen, heat, wide: large, onToggle });
    }
    if (!card) return h(Centred, null, h(mui.CircularProgress));
    if (!card.path) return h(Centred, null, h(Caption, { card }), h(Note, null, `${card.problem} Press S to skip it.`));
    const src = mediaUrl(flicked ? card.neighbours[flicked] : card.path);
    return [
      h(Caption, { key: "caption", card }),
      h(Picture, { key: "picture", src, size: card.size, heatmap: heat.shown && !flicked && card.heatmap, opacity: heat.opacity }),
      h(Neighbours, { key: "neighbours", card, flicked, onFlick: flickTo }),
    ];
  };

  return h(
    KeyArea,
    { name: "mwd-review", actions, large },
    h(
      Row,
      null,
      h(
        mui.Select,
        { size: "small", value: queue?.kind ?? "", "data-cy": "mwd-queue", sx: { minWidth: 170, height: 32 }, onChange: ({ target }) => open(target.value, target.value === "view") },
        Object.entries(QUEUES).map(([value, [label]]) => h(mui.MenuItem, { key: value, value }, label)),
      ),
      queue?.entries.length > 0 && h(Note, { "data-cy": "mwd-position" }, `${Math.min(queue.position + 1, queue.entries.length)} of ${queue.entries.length}`),
      h(Button, { label: "Draw anew", disabled: !queue, filled: queue?.outdated, onClick: () => open(queue.kind, true) }),
      h(Button, { label: "Contact sheet", hotkey: "C", filled: mode === "sheet", onClick: toggle("sheet") }),
      h(Button, { label: "Whole window", hotkey: "W", filled: large, disabled: large && !enlarged, onClick: actions.w }),
      queue?.kind !== "audit" && h(HeatmapControls, { ...heat, onChange: setHeat }),
    ),
    queue?.outdated && h(Note, { "data-cy": "mwd-outdated" }, "The model or its threshold has changed. Draw anew to follow it."),
    h(Problem, { text: review.problem, onClose: () => review.setProblem(null) }),
    body(),
    h(
      Row,
      { justifyContent: "center" },
      verdictButtons(answer, !ready || !chosen.length, mode === "sheet" ? ` × ${chosen.length}` : ""),
      h(Button, { label: "Skip", hotkey: "S", disabled: !page.length, onClick: actions.s }),
      h(Button, { label: "Undo", hotkey: "Z", disabled: !queue?.done.length, onClick: actions.z }),
      h(Button, { label: "Withdraw", hotkey: "X", disabled: !canWithdraw, onClick: actions.x }),
      h(Button, { label: "Blur", hotkey: "B", disabled: !canBlur, onClick: actions.b }),
      h(Button, { label: "Help", hotkey: "?", onClick: actions["?"] }),
    ),
    h(Note, { "data-cy": "mwd-stored", noWrap: true, textAlign: "center", height: 20, flex: "none" }, storedText(review)),
  );
}
