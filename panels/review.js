// The Review panel.
const { React, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { Button, Centred, Help, KeyArea, Note, Problem, Row, VerdictButtons, Waiting } = kit;
const { h, openPanel, toggled, verdictActions } = kit;
const { useCall } = await window.mwdLoad("requests.js");
const { HeatmapControls, useHeat } = await window.mwdLoad("picture.js");
const { StatusLine, UndoButton } = await window.mwdLoad("history.js");
const { upcoming, useReviewQueue } = await window.mwdLoad("review_queue.js");
const { CardView, hasPicture } = await window.mwdLoad("review_card.js");
const { ContactSheet, TILES } = await window.mwdLoad("review_sheet.js");
const { BlurEditor } = await window.mwdLoad("review_blur.js");
const { SEARCHED, SearchEditor } = await window.mwdLoad("review_search.js");

/**
 * @import {Side} from "./review_card.js"
 * @import {Card, Queue, ReviewQueue} from "./review_queue.js"
 * @typedef {"one" | "sheet" | "blur" | "search" | "help"} Mode
 */

/** @type {Record<Payload.QueueKind, [label: string, whenEmpty: string]>} */
const QUEUES = {
  instructive: ["Most instructive", "Everything that was scored has an answer. Train, or add footage."],
  sightings: [
    "Sightings",
    "No sighting is waiting. Try Likely misses, or lower the threshold in the Survey panel.",
  ],
  misses: ["Likely misses", "No picture below the threshold is waiting."],
  view: ["The current view", "The grid shows nothing that can be reviewed. Widen its view, or add a folder."],
  detections: [
    "Imported detections",
    "None is waiting. The operator Import detections brings in another detector's boxes.",
  ],
  audit: ["Audit (blind)", "No audit is waiting. Draw one with Audit in the Survey panel."],
  search: [
    "Look-alikes",
    "None is waiting. Press F on a picture or a video, and draw a box round what to find.",
  ],
};
const HELP = {
  P: "present: the animal is there",
  E: "empty: it is not",
  U: "unusable: an animal, but too little of it",
  "S or →": "skip",
  "←": "go back",
  Z: "undo the last thing that you did",
  X: "withdraw this picture's verdict",
  H: "heatmap on or off",
  ", and .": "flick to the frame just before or after",
  B: "blur the animal out, to make a negative",
  F: "find the moments that look like a part of this picture",
  C: "contact sheet: one key answers a page",
  W: "use the whole window",
  "?": "this help",
};
const OUTDATED = "The model or its threshold has changed. Draw anew to follow it.";

const SurveyButton = () =>
  h(Button, { label: "Open the Survey panel", onClick: () => openPanel("mwd_survey") });

/** @param {{onDrawMore: () => void}} props */
const QueueEnd = ({ onDrawMore }) =>
  h(
    Centred,
    { "data-cy": "mwd-queue-end" },
    h(Note, null, "That was the last of this queue. Train on your answers, or draw more."),
    h(Row, null, h(Button, { label: "Draw more", filled: true, onClick: onDrawMore }), h(SurveyButton)),
  );

/** @param {{queue: Queue | null, onOpen: ReviewQueue["open"]}} props */
function QueueControls({ queue, onOpen }) {
  const length = queue?.entries.length ?? 0;
  const position = Math.min((queue?.position ?? 0) + 1, length);
  return h(
    React.Fragment,
    null,
    h(
      mui.Select,
      {
        size: "small",
        value: queue?.kind ?? "",
        "data-cy": "mwd-queue",
        sx: { minWidth: 170, height: 32 },
        onChange: ({ target }) =>
          onOpen(/** @type {Payload.QueueKind} */ (target.value), target.value === "view"),
      },
      Object.entries(QUEUES).map(([value, [label]]) => h(mui.MenuItem, { key: value, value }, label)),
    ),
    length > 0 && h(Note, { "data-cy": "mwd-position" }, `${position} of ${length}`),
    h(Button, {
      label: "Draw anew",
      disabled: !queue,
      filled: queue?.outdated,
      onClick: () => onOpen(queue?.kind, true),
    }),
  );
}

export default function Review() {
  const call = useCall("mwd_review");
  const [mode, setMode] = React.useState(/** @type {Mode} */ ("one"));
  const [heat, setHeat] = useHeat();
  const [enlarged, setEnlarged] = React.useState(false);
  const [flick, setFlick] = React.useState(/** @type {{card?: Card, side: Side}} */ ({ side: null }));
  const [clicked, setClicked] = React.useState(/** @type {number[]} */ ([]));
  const review = useReviewQueue(call, mode === "sheet" ? 2 * TILES : 12);
  const { queue, history } = review;
  // Beside the grid, an audit would not be blind.
  const large = enlarged || (queue?.kind === "audit" && queue.position < queue.entries.length);
  const cards = queue?.cards ?? [];
  const card = queue?.cards[queue.position];
  const pageSize = mode === "sheet" ? TILES : 1;
  const page = queue ? upcoming(queue, pageSize) : [];
  /** @param {number} index */
  const isOpen = (index) => !cards[index]?.verdict && !cards[index]?.pending;
  const shown = page.filter((index) => hasPicture(cards[index]));
  // On a contact sheet, a picture that has an answer gets another only if it is clicked.
  const chosen =
    mode === "sheet" ? shown.filter((index) => isOpen(index) !== clicked.includes(index)) : shown;
  const canAnswer = chosen.length > 0 && page.every((index) => cards[index]) && mode !== "help";
  const canBlur = hasPicture(card) && card.origin !== "negative" && queue?.kind !== "audit" && mode === "one";
  const canSearch = hasPicture(card) && queue?.kind !== "audit" && mode === "one";
  const canWithdraw = mode === "one" && Boolean(card?.verdict);
  const flicked = flick.card === card ? flick.side : null;
  /** @param {Side} side */
  const flickTo = (side) =>
    setFlick({ card, side: side && side !== flicked && card?.neighbours?.[side] ? side : null });
  /** @param {Mode} other */
  const toggle = (other) => () => setMode(mode === other ? "one" : other);
  const undo = () => {
    setClicked([]);
    review.undo();
  };
  /** @type {typeof review.open} */
  const open = (kind, anew) => {
    setClicked([]);
    review.open(kind, anew);
  };
  const showFound = () => {
    setMode("one");
    open("search");
  };
  React.useEffect(() => {
    window.addEventListener(SEARCHED, showFound);
    return () => window.removeEventListener(SEARCHED, showFound);
  });

  if (mode === "search" && hasPicture(card))
    return h(SearchEditor, { card, call, history, large, onFound: showFound, onClose: toggle("search") });
  if (mode === "blur" && hasPicture(card)) {
    /** @param {number[][][]} regions */
    const onAccepted = (regions) => {
      card.regions = regions;
      if (card.scope === "frame") card.verdict = "present";
      review.setStored(`Stored: a blurred negative of ${card.name}`);
    };
    return h(BlurEditor, { card, call, history, large, onAccepted, onUndo: undo, onClose: toggle("blur") });
  }

  /**
   * Only what is on screen can be answered, so a key that outruns the picture does nothing.
   * @param {Payload.Verdict | null} verdict
   */
  const answer = (verdict) => {
    if (!canAnswer || page[0] !== queue?.position) return;
    const someLeft = !verdict || shown.some((index) => isOpen(index) && !chosen.includes(index));
    review.answer(chosen, verdict, page[0] + (someLeft ? 0 : page.length), () => setClicked(clicked));
    setClicked([]);
  };
  const actions = {
    ...verdictActions(answer),
    s: () => review.step(pageSize),
    ArrowRight: () => review.step(pageSize),
    ArrowLeft: () => review.step(-pageSize),
    z: undo,
    x: () => canWithdraw && answer(null),
    h: () => setHeat({ ...heat, shown: !heat.shown }),
    ",": () => flickTo("before"),
    ".": () => flickTo("after"),
    b: () => canBlur && !review.isUndoing() && setMode("blur"),
    f: () => canSearch && !review.isUndoing() && setMode("search"),
    c: toggle("sheet"),
    w: () => setEnlarged(!enlarged),
    Escape: () => (mode === "one" ? setEnlarged(false) : setMode("one")),
    "?": toggle("help"),
  };

  const body = () => {
    if (mode === "help") return h(Help, { keys: HELP, padding: 5 });
    if (!queue) return h(Waiting, {});
    if (!queue.entries.length)
      return h(Centred, null, !review.problem && h(Note, null, QUEUES[queue.kind][1]), h(SurveyButton));
    if (!page.length) return h(QueueEnd, { onDrawMore: () => open(queue.kind, true) });
    if (mode === "sheet")
      return h(ContactSheet, {
        page,
        cards,
        chosen,
        heat,
        wide: large,
        onToggle: (index) => setClicked(toggled(clicked, index)),
      });
    return card ? h(CardView, { card, heat, flicked, onFlick: flickTo }) : h(Waiting, {});
  };
  const toolBar = h(
    Row,
    null,
    h(QueueControls, { queue, onOpen: open }),
    h(Button, { label: "Contact sheet", hotkey: "C", filled: mode === "sheet", onClick: actions.c }),
    h(Button, {
      label: "Whole window",
      hotkey: "W",
      filled: large,
      disabled: large && !enlarged,
      onClick: actions.w,
    }),
    queue?.kind !== "audit" && h(HeatmapControls, { heat, onChange: setHeat }),
  );
  const answerBar = h(
    Row,
    { justifyContent: "center" },
    h(VerdictButtons, {
      onAnswer: answer,
      disabled: !canAnswer,
      suffix: mode === "sheet" ? ` × ${chosen.length}` : "",
    }),
    h(Button, { label: "Skip", hotkey: "S", disabled: !page.length, onClick: actions.s }),
    h(UndoButton, { history, onClick: undo }),
    h(Button, { label: "Withdraw", hotkey: "X", disabled: !canWithdraw, onClick: actions.x }),
    h(Button, { label: "Blur", hotkey: "B", disabled: !canBlur, onClick: actions.b }),
    h(Button, { label: "Find alike", hotkey: "F", disabled: !canSearch, onClick: actions.f }),
    h(Button, { label: "Help", hotkey: "?", onClick: actions["?"] }),
  );
  return h(
    KeyArea,
    { name: "mwd-review", actions, large },
    toolBar,
    queue?.outdated && h(Note, { "data-cy": "mwd-outdated" }, OUTDATED),
    queue?.remark && h(Note, { "data-cy": "mwd-remark" }, queue.remark),
    h(Problem, { text: review.problem, onClose: () => review.setProblem(null) }),
    body(),
    answerBar,
    h(StatusLine, { history, text: history.saving ? "Saving…" : review.stored }),
  );
}
