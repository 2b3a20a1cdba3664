// The Review panel.
const { React, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { Button, COLOURS, Centred, Help, KeyArea, NAMING, Note, Problem, Row, VerdictButtons, Waiting } = kit;
const { h, someOf, toggled, verdictActions } = kit;
const { useCall } = await window.mwdLoad("requests.js");
const { HeatmapControls, useHeat, useNamingHeat } = await window.mwdLoad("picture.js");
const { StatusLine, UndoButton } = await window.mwdLoad("history.js");
const { mayGoOn, needsStrip, upcoming, useReviewQueue } = await window.mwdLoad("review_queue.js");
const controls = await window.mwdLoad("review_controls.js");
const { HELP, OUTDATED, QUEUES, QueueControls, QueueEnd, SPECIES_HELP, SurveyButton } = controls;
const { Caption, CardView, hasPicture, pathAt, sideAfter } = await window.mwdLoad("review_card.js");
const { ContactSheet, TILES, groupAt, groupBefore, isUnanswered } = await window.mwdLoad("review_sheet.js");
const { BlurEditor } = await window.mwdLoad("review_blur.js");
const { SEARCHED, SearchEditor } = await window.mwdLoad("review_search.js");
const { namesReply, speciesReply, verdictReply } = await window.mwdLoad("review_replies.js");
const { SpeciesPalette, useChoosing } = await window.mwdLoad("review_species.js");
const speciesCard = await window.mwdLoad("review_species_card.js");
const { Coverage, SpeciesChips, heatmapOf, proposedFor, saidInWords, speciesWith } = speciesCard;
const { useTypingKeys } = await window.mwdLoad("review_typing.js");
const { SpeciesList } = await window.mwdLoad("species_list.js");

/**
 * @import {Side} from "./review_card.js"
 * @import {Card, Queue} from "./review_queue.js"
 * @import {Reply} from "./review_replies.js"
 * @typedef {"one" | "sheet" | "blur" | "search" | "list" | "help"} Mode
 */

export default function Review() {
  const call = useCall("mwd_review");
  const [mode, setMode] = React.useState(/** @type {Mode} */ ("one"));
  const [usualHeat, namingHeat] = [useHeat(), useNamingHeat()];
  const [heatChosen, setHeatChosen] = React.useState(
    /** @type {{queue: Queue | null, of?: string} | null} */ (null),
  );
  const [enlarged, setEnlarged] = React.useState(false);
  const [flick, setFlick] = React.useState(/** @type {{card?: Card, side: Side}} */ ({ side: null }));
  const [clicked, setClicked] = React.useState(
    /** @type {{at?: number, indices: number[]}} */ ({ indices: [] }),
  );
  const [rulesOut, setRulesOut] = React.useState(true);
  const [openedUp, setOpenedUp] = React.useState(/** @type {Payload.Entry[]} */ ([]));
  /** @param {Queue} queue */
  const pageOf = (queue) => {
    const group = groupAt(queue).filter((index) => !openedUp.includes(queue.entries[index]));
    if (group.length > 1 && group[0] === queue.position) return { indices: group, isGroup: true };
    return { indices: upcoming(queue, mode === "sheet" ? TILES : 1), isGroup: false };
  };
  const review = useReviewQueue(call, (queue) => pageOf(queue).indices.length);
  const { queue, listed, history } = review;
  const [heat, setHeat] = queue?.kind === "unnamed" ? namingHeat : usualHeat;
  // Beside the grid, an audit would not be blind.
  const large = enlarged || (queue?.kind === "audit" && queue.position < queue.entries.length);
  const cards = queue?.cards ?? [];
  const card = queue?.cards[queue.position];
  const { indices: page, isGroup } = queue ? pageOf(queue) : { indices: [], isGroup: false };
  const isSheet = mode === "sheet" || isGroup;
  const isSingle = mode === "one" && !isGroup;
  const [asked] = speciesWith(listed, [queue?.species]);
  const heatOf = heatChosen && heatChosen.queue === queue ? heatChosen.of : asked?.key;
  /** @param {number} index */
  const isOpen = (index) => isUnanswered(cards[index], queue);
  const shown = page.filter((index) => hasPicture(cards[index]));
  const flipped = clicked.at === queue?.position ? clicked.indices : [];
  // On a contact sheet, a picture that has an answer gets another only if it is clicked.
  const chosen = isSheet ? shown.filter((index) => isOpen(index) !== flipped.includes(index)) : shown;
  const canAnswer = chosen.length > 0 && page.every((index) => cards[index]) && mode !== "help";
  const canBlur = hasPicture(card) && card.origin !== "negative" && queue?.kind !== "audit" && isSingle;
  const canSearch = hasPicture(card) && queue?.kind !== "audit" && isSingle;
  const canWithdraw =
    isSingle && Boolean(asked ? !isOpen(page[0]) : card?.verdict || saidInWords(card?.said, listed));
  const hasStrip = Boolean(queue && card && isSingle && needsStrip(queue, card));
  const watched = hasStrip && Boolean(card?.strip?.length);
  const flicked = flick.card === card ? flick.side : null;
  /** @param {Side} side */
  const flickTo = (side) =>
    setFlick({ card, side: card && side !== flicked && pathAt(card, side) ? side : null });
  /** @param {Mode} other */
  const toggle = (other) => () => setMode(mode === other ? "one" : other);
  const undo = () => {
    setClicked({ indices: [] });
    review.undo();
  };
  /** @type {typeof review.open} */
  const open = (kind, anew, species) => {
    setClicked({ indices: [] });
    review.open(kind, anew, species);
  };
  /** @param {Payload.QueueKind} kind */
  const showQueue = (kind) => {
    setMode("one");
    open(kind);
  };
  const [showFound, showUnnamed] = [() => showQueue("search"), () => showQueue("unnamed")];
  React.useEffect(() => {
    window.addEventListener(SEARCHED, showFound);
    window.addEventListener(NAMING, showUnnamed);
    return () => {
      window.removeEventListener(SEARCHED, showFound);
      window.removeEventListener(NAMING, showUnnamed);
    };
  });

  /**
   * Only what is on screen can be answered, so a key that outruns the picture does nothing.
   * @param {Reply} reply
   */
  const answer = (reply) => {
    if (!canAnswer || page[0] !== queue?.position || review.isUndoing()) return false;
    const someLeft = !reply.words || shown.some((index) => isOpen(index) && !chosen.includes(index));
    let next = page[0] + (someLeft ? 0 : page.length);
    // Of a sheet that is gone through one by one, only what was left out needs showing.
    while (!someLeft && openedUp.includes(queue.entries[next]) && !isOpen(next)) next += 1;
    review.answer(chosen, reply, next, () => setClicked(clicked));
    setClicked({ indices: [] });
    return true;
  };
  /** @param {Payload.Verdict | null} verdict */
  const giveVerdict = (verdict) => {
    if (!queue?.species) answer(verdictReply(verdict));
    else if (asked && verdict !== "unusable")
      answer(speciesReply(asked, verdict && verdict === "present", watched));
  };
  const canName = canAnswer && chosen.every((index) => cards[index]?.origin !== "negative");
  const choosing = useChoosing({
    listed,
    subject: card,
    named: (isSingle && card?.said?.present) || [],
    store: (choices) =>
      canName && answer(namesReply(choices, rulesOut || !choices.length ? listed : [], watched)),
  });
  // What was left out of a sheet is unlike the rest, so a second Enter must not give it their name.
  const isFresh = !queue?.species && shown.every(isOpen);
  const proposals = new Set(isFresh ? chosen.map((index) => JSON.stringify(proposedFor(cards[index]))) : []);
  const accepted =
    choosing.ticked ?? speciesWith(listed, proposals.size === 1 ? proposedFor(cards[chosen[0]]) : []);
  const accept = () => accepted.length && choosing.finish(accepted);
  const skip = () => review.step(page.length);
  const leave = () => {
    if (choosing.ticked) choosing.toggleSeveral();
    else if (mode === "one") setEnlarged(false);
    else setMode("one");
  };
  const openUp = () => {
    setMode("one");
    setOpenedUp([...openedUp, ...page.flatMap((index) => queue?.entries[index] ?? [])]);
    const firstOpen = page.findIndex(isOpen);
    if (firstOpen > 0) review.step(firstOpen);
  };
  const actions = {
    ...verdictActions(giveVerdict),
    ...(listed.length ? { ...choosing.actions, Enter: accept } : {}),
    s: skip,
    ArrowRight: skip,
    ArrowLeft: () => queue && review.step(-(groupBefore(queue, openedUp) || (mode === "sheet" ? TILES : 1))),
    z: undo,
    x: () => canWithdraw && giveVerdict(null),
    h: () => setHeat({ ...heat, shown: !heat.shown }),
    ",": () => card && flickTo(sideAfter(card, flicked, -1)),
    ".": () => card && flickTo(sideAfter(card, flicked, 1)),
    b: () => canBlur && !review.isUndoing() && setMode("blur"),
    f: () => canSearch && !review.isUndoing() && setMode("search"),
    c: isGroup ? openUp : toggle("sheet"),
    w: () => setEnlarged(!enlarged),
    Escape: leave,
    "?": toggle("help"),
  };
  const onTypingKey = useTypingKeys(actions, listed, choosing.startTyping);

  if (mode === "list") {
    const onClose = () => {
      setMode("one");
      open(queue?.species ? undefined : queue?.kind);
    };
    return h(SpeciesList, { onClose });
  }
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

  const body = () => {
    if (mode === "help")
      return h(Help, {
        keys: listed.length ? { ...SPECIES_HELP, ...HELP } : HELP,
        padding: listed.length ? 1 : 5,
      });
    if (!queue || mayGoOn(queue)) return h(Waiting, {});
    if (!queue.entries.length)
      return h(Centred, null, !review.problem && h(Note, null, QUEUES[queue.kind][1]), h(SurveyButton));
    if (!page.length) return h(QueueEnd, { kind: queue.kind, onDrawMore: () => open(queue.kind, true) });
    if (isSheet)
      return h(ContactSheet, {
        page,
        queue,
        chosen,
        look: { heat, heatOf, listed },
        wide: large,
        onToggle: (index) => setClicked({ at: queue.position, indices: toggled(flipped, index) }),
      });
    if (!card) return h(Waiting, {});
    return h(CardView, { card, heatmap: heatmapOf(card, heatOf), heat, hasStrip, flicked, onFlick: flickTo });
  };
  const hasSpecies = listed.length > 0 && mode !== "help";
  /** @param {Card} card */
  const chipsOf = (card) =>
    h(SpeciesChips, { card, listed, heatOf, onHeatOf: (of) => setHeatChosen({ queue, of }) });
  const toolBar = h(
    Row,
    null,
    h(QueueControls, { queue, listed, onOpen: open }),
    h(Button, {
      label: isGroup ? "One by one" : "Contact sheet",
      hotkey: "C",
      filled: mode === "sheet",
      onClick: actions.c,
    }),
    h(Button, {
      label: "Whole window",
      hotkey: "W",
      filled: large,
      disabled: large && !enlarged,
      onClick: actions.w,
    }),
    queue?.kind !== "audit" && h(HeatmapControls, { heat, onChange: setHeat }),
  );
  const suffix = isSheet ? ` × ${chosen.length}` : "";
  /** @type {(label: string, hotkey: string, verdict: Payload.Verdict) => React.ReactNode} */
  const yesOrNo = (label, hotkey, verdict) =>
    h(Button, {
      key: hotkey,
      label: label + suffix,
      hotkey,
      colour: COLOURS[verdict],
      disabled: !canAnswer,
      onClick: () => giveVerdict(verdict),
    });
  const answerBar = h(
    Row,
    { justifyContent: "center" },
    listed.length > 0 &&
      (!asked || accepted.length > 0) &&
      h(Button, {
        label: `${choosing.ticked ? "Store" : "Accept"} ${someOf(accepted, 3, ({ name }) => name)}${accepted.length ? suffix : ""}`,
        hotkey: "Enter",
        filled: accepted.length > 0,
        disabled: !canName || !accepted.length,
        style: { minWidth: 170 }, // or the other buttons would move under the pointer
        "data-cy": "mwd-accept-names",
        onClick: accept,
      }),
    asked
      ? [yesOrNo(`Yes, ${asked.name}`, "P", "present"), yesOrNo(`No ${asked.name}`, "E", "empty")]
      : h(VerdictButtons, { onAnswer: giveVerdict, disabled: !canAnswer, suffix }),
    h(Button, { label: "Skip", hotkey: "S", disabled: !page.length, onClick: skip }),
    h(UndoButton, { history, onClick: undo }),
    h(Button, { label: "Withdraw", hotkey: "X", disabled: !canWithdraw, onClick: actions.x }),
    h(Button, { label: "Blur", hotkey: "B", disabled: !canBlur, onClick: actions.b }),
    h(Button, { label: "Find alike", hotkey: "F", disabled: !canSearch, onClick: actions.f }),
    h(Button, { label: "Help", hotkey: "?", onClick: actions["?"] }),
  );
  return h(
    KeyArea,
    { name: "mwd-review", actions, large, onKey: hasSpecies ? onTypingKey : undefined },
    toolBar,
    queue?.outdated && h(Note, { "data-cy": "mwd-outdated" }, OUTDATED),
    queue?.remark && h(Note, { "data-cy": "mwd-remark" }, queue.remark),
    h(Problem, { text: review.problem, onClose: () => review.setProblem(null) }),
    isSingle && card && h(Caption, { card, species: hasSpecies && chipsOf(card) }),
    hasSpecies &&
      shown.length > 0 &&
      h(Coverage, { card: isSheet ? undefined : card, asked, hasStrip, rulesOut }),
    h(
      Row,
      { flex: 1, minHeight: 0, flexWrap: "nowrap", alignItems: "stretch" },
      h(
        mui.Stack,
        { flex: 1, minWidth: 0, spacing: 1, overflow: mode === "help" ? "auto" : "visible" },
        body(),
      ),
      hasSpecies &&
        h(SpeciesPalette, { choosing, rulesOut, onRulesOut: setRulesOut, onEdit: toggle("list") }),
    ),
    answerBar,
    h(StatusLine, { history, text: history.saving ? "Saving…" : review.stored }),
  );
}
