// Answering for one picture: its candidates, and the other photos of its proposed group.
const { React, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { Button, COLOURS, Centred, Note, Row, h, plural, toggled, useRemembered } = kit;
const { Pair } = await window.mwdLoad("identify_pair.js");
const { NameField, Tile, isConnected, titleOf } = await window.mwdLoad("identify_parts.js");

/**
 * @import {Identify} from "./identify_state.js"
 * @typedef {Payload.CandidateCard} Candidate
 * @typedef {{sample?: string, picked?: string, leftOut?: string[], asking?: "new" | "known"}} Choices
 */

const DECISIONS = {
  match: { label: "Likely match", bgcolor: COLOURS.present },
  unsure: { label: "Unsure", bgcolor: COLOURS.unusable },
  new: { label: "Likely new", bgcolor: COLOURS.empty },
};
/** @type {App.Props<typeof Row>} */
const STRIP = { flexWrap: "nowrap", flex: "none", overflow: "auto", justifyContent: "safe center" };
const RATIO_MEANING = "The second-best individual against the best. Lower is surer.";
const NOT_CONNECTED = "This picture is not there now. Connect its drive, or press S to skip it.";

/** @param {{card: Payload.QueryCard}} props */
function Decision({ card: { decision, ratio } }) {
  const { label, bgcolor } = decision ? DECISIONS[decision] : {};
  return h(
    React.Fragment,
    null,
    label && h(mui.Chip, { size: "small", label, sx: { bgcolor, color: "#fff" }, "data-cy": "mwd-decision" }),
    ratio != null && h(Note, { title: RATIO_MEANING }, `ratio ${ratio.toFixed(2)}`),
  );
}

const Matching = () =>
  h(
    Row,
    { "data-cy": "mwd-matching" },
    h(mui.CircularProgress, { size: 14 }),
    h(Note, null, "Matching against today's names…"),
  );

/** @param {{card: Payload.QueryCard, waiting: string[], matching: boolean}} props */
const QueryCaption = ({ card, waiting, matching }) =>
  h(
    Row,
    null,
    h(Note, { "data-cy": "mwd-position" }, `${waiting.indexOf(card.sample) + 1} of ${waiting.length}`),
    h(mui.Typography, { variant: "body2", "data-cy": "mwd-query" }, titleOf(card)),
    card.day && h(Note, null, card.day),
    matching ? h(Matching) : h(Decision, { card }),
  );

/** @param {{candidate: Candidate}} props */
const CandidateCaption = ({ candidate }) =>
  h(
    Row,
    null,
    h(mui.Typography, { variant: "body2", fontWeight: "bold", "data-cy": "mwd-compared" }, candidate.name),
    h(Note, null, titleOf(candidate)),
    candidate.day && h(Note, null, candidate.day),
    candidate.part &&
      candidate.part !== "animal" &&
      h(Note, { "data-cy": "mwd-part" }, `by its ${candidate.part}`),
  );

/** @param {{candidates: Candidate[], compared?: Candidate, onPick: (one: Candidate) => void}} props */
function Candidates({ candidates, compared, onPick }) {
  const tiles = candidates.map((one, index) =>
    h(Tile, {
      key: one.name,
      path: one.path,
      title: one.name,
      note: one.ruled_out ? "Not the same" : `${index + 1} · score ${one.score.toFixed(2)}`,
      chosen: one === compared,
      faded: one.ruled_out,
      "data-cy": "mwd-candidate",
      onClick: () => onPick(one),
    }),
  );
  return tiles.length > 0 && h(Row, STRIP, tiles);
}

/** @param {{companions: Payload.PhotoCard[], leftOut: string[], onToggle: (sample: string) => void}} props */
function Companions({ companions, leftOut, onToggle }) {
  if (!companions.length) return null;
  const tiles = companions.map((one) =>
    h(Tile, {
      key: one.sample,
      path: one.path,
      note: one.day ?? titleOf(one),
      chosen: !leftOut.includes(one.sample),
      faded: leftOut.includes(one.sample),
      "data-cy": "mwd-companion",
      onClick: () => onToggle(one.sample),
    }),
  );
  const words = "These seem to show the same animal, and get the same name. Click any that does not.";
  return h(React.Fragment, null, h(Note, { textAlign: "center" }, words), h(Row, STRIP, tiles));
}

/**
 * Gives the keys and the body of the Match tab.
 * @param {Identify} identify
 * @param {(photo: import("./identify_parts.js").Photo) => void} onLocate
 * @returns {{actions: import("./kit.js").Actions, body?: React.ReactElement}}
 */
export function useMatchTab(identify, onLocate) {
  const { call, card, summary } = identify;
  const [view, setView] = useRemembered("identify-view", { evidence: true, zoomed: true });
  const [choices, setChoices] = React.useState(/** @type {Choices} */ ({}));
  if (!card || !summary) return { actions: {} };

  // A choice lasts for the picture that it was made on, and a candidate's until it is ruled out.
  const { sample, candidates, companions } = card;
  const { picked, leftOut = [], asking } = choices.sample === sample ? choices : {};
  /** @param {Choices} change */
  const choose = (change) => setChoices((now) => ({ ...(now.sample === sample && now), sample, ...change }));
  const candidate = candidates.find((one) => one.name === picked) ?? candidates.find((one) => !one.ruled_out);
  const samples = [sample, ...companions.map((one) => one.sample).filter((one) => !leftOut.includes(one))];
  const what = samples.length > 1 ? plural(samples.length, "photo") : titleOf(card);
  /** @type {(name: string, isNew: boolean) => Promise<boolean>} */
  const confirm = (name, isNew) =>
    identify.change(`${what} as ${name}`, () => call("confirm", { samples, name, new: isNew }));
  /** @param {Candidate} other */
  const ruleOut = async ({ name }) => {
    await identify.change(`${titleOf(card)} is not ${name}`, () =>
      call("rule_out", { samples: [sample], name }),
    );
    choose({ picked: undefined });
  };
  /** @param {Candidate | undefined} one */
  const pick = (one) => one && choose({ picked: one.name });
  const place = candidate ? candidates.indexOf(candidate) : -1;
  const stopAsking = () => choose({ asking: undefined });
  /** @param {() => unknown} action */
  const whenReady = (action) => () => identify.canAnswer() && action();
  const actions = {
    y: whenReady(() => candidate?.path && confirm(candidate.name, false)),
    x: whenReady(() => candidate && !candidate.ruled_out && ruleOut(candidate)),
    n: whenReady(() => choose({ asking: "new" })),
    o: whenReady(() => summary.names.length && choose({ asking: "known" })),
    r: () => isConnected(card) && onLocate(card),
    m: whenReady(() => summary.names.length && identify.matchAgain()),
    e: () => setView({ ...view, evidence: !view.evidence }),
    f: () => setView({ ...view, zoomed: !view.zoomed }),
    s: () => identify.step(1),
    ArrowRight: () => identify.step(1),
    ArrowLeft: () => identify.step(-1),
    ArrowDown: () => pick(candidates[place + 1]),
    ArrowUp: () => pick(candidates[place - 1]),
    ...Object.fromEntries(candidates.slice(0, 9).map((one, index) => [index + 1, () => pick(one)])),
  };

  const ready = identify.canAnswer();
  const times = samples.length > 1 ? ` × ${samples.length}` : "";
  const nameField = h(NameField, {
    key: asking,
    ...(asking === "new"
      ? { label: "Name the new individual", initial: summary.free_name }
      : { label: "Which individual?", names: summary.names }),
    confirm: `Store${times}`,
    onName: (name) => confirm(name, asking === "new"),
    onClose: stopAsking,
  });
  const answerBar = h(
    Row,
    { justifyContent: "center" },
    h(Button, {
      label: `Same${times}`,
      hotkey: "Y",
      colour: COLOURS.present,
      disabled: !ready || !candidate?.path,
      onClick: actions.y,
      "data-cy": "mwd-same",
    }),
    h(Button, {
      label: "Not same",
      hotkey: "X",
      colour: COLOURS.unusable,
      disabled: !ready || !candidate || candidate.ruled_out,
      onClick: actions.x,
    }),
    h(Button, {
      label: `New individual${times}`,
      hotkey: "N",
      colour: COLOURS.empty,
      disabled: !ready,
      onClick: actions.n,
      "data-cy": "mwd-new",
    }),
    h(Button, {
      label: "Another name",
      hotkey: "O",
      disabled: !ready || !summary.names.length,
      onClick: actions.o,
    }),
    h(Button, { label: "Skip", hotkey: "S", disabled: summary.waiting.length < 2, onClick: actions.s }),
    h(Button, { label: "Correct region", hotkey: "R", disabled: !card.path, onClick: actions.r }),
    h(Button, { label: "Evidence", hotkey: "E", "aria-pressed": view.evidence, onClick: actions.e }),
  );
  const captions = h(
    Row,
    { justifyContent: "space-between" },
    h(QueryCaption, { card, waiting: summary.waiting, matching: card.stale || identify.matching === sample }),
    candidate && h(CandidateCaption, { candidate }),
  );
  const body = h(
    React.Fragment,
    null,
    captions,
    card.path ? h(Pair, { query: card, candidate, ...view }) : h(Centred, null, h(Note, null, NOT_CONNECTED)),
    h(Candidates, { candidates, compared: candidate, onPick: pick }),
    h(Companions, { companions, leftOut, onToggle: (one) => choose({ leftOut: toggled(leftOut, one) }) }),
    asking ? nameField : answerBar,
  );
  return { actions: asking ? { Escape: stopAsking } : actions, body };
}
