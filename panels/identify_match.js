// Answering for one picture: its candidates, and the other photos of its proposed group.
const { React, __mui__: mui } = window;
const { Button, COLOURS, Centred, Note, Row, h, plural, useRemembered } = await window.mwdLoad("kit.js");
const { Pair } = await window.mwdLoad("identify_pair.js");
const { NameField, Tile, titleOf } = await window.mwdLoad("identify_parts.js");

const DECISIONS = {
  match: ["Likely match", COLOURS.present],
  unsure: ["Unsure", COLOURS.unusable],
  new: ["Likely new", COLOURS.empty],
};
const STRIP = { flexWrap: "nowrap", flex: "none", overflow: "auto", justifyContent: "safe center" };

function Caption({ card, candidate, identify }) {
  const [label, bgcolor] = DECISIONS[card.decision] ?? [];
  const { waiting } = identify.standing;
  const matching = card.stale || identify.matching === card.sample;
  return h(
    Row,
    { justifyContent: "space-between" },
    h(
      Row,
      null,
      h(Note, { "data-cy": "mwd-position" }, `${waiting.indexOf(card.sample) + 1} of ${waiting.length}`),
      h(mui.Typography, { variant: "body2", "data-cy": "mwd-query" }, titleOf(card)),
      card.day && h(Note, null, card.day),
      label && !matching && h(mui.Chip, { size: "small", label, sx: { bgcolor, color: "#fff" }, "data-cy": "mwd-decision" }),
      card.ratio != null && !matching && h(Note, { title: "The second-best individual against the best. Lower is surer." }, `ratio ${card.ratio.toFixed(2)}`),
      matching && h(Row, { "data-cy": "mwd-matching" }, h(mui.CircularProgress, { size: 14 }), h(Note, null, "Matching against today's names…")),
    ),
    candidate && h(Row, null, h(mui.Typography, { variant: "body2", fontWeight: "bold", "data-cy": "mwd-compared" }, candidate.name), h(Note, null, titleOf(candidate)), candidate.day && h(Note, null, candidate.day)),
  );
}

/** Gives the keys and the body of the Match tab. */
export function useMatchTab(identify, onLocate) {
  const { card, standing } = identify;
  const [view, setView] = useRemembered("identify-view", { evidence: true, zoomed: true });
  const [choices, setChoices] = React.useState({});
  if (!card) return { actions: {} };

  // A choice lasts for the picture that it was made on, and a candidate's until it is ruled out.
  const { picked, leftOut = [], asking } = choices.sample === card.sample ? choices : {};
  const choose = (change) => setChoices((now) => ({ ...(now.sample === card.sample && now), sample: card.sample, ...change }));
  const candidate = card.candidates.find((one) => one.name === picked) ?? card.candidates.find((one) => !one.ruled_out);
  const samples = [card.sample, ...card.companions.map((one) => one.sample).filter((sample) => !leftOut.includes(sample))];
  const what = samples.length > 1 ? plural(samples.length, "photo") : titleOf(card);
  const confirm = (name, isNew) => identify.change("confirm", { samples, name, new: isNew }, `${what} as ${name}`);
  const ruleOut = () => identify.change("rule_out", { samples: [card.sample], name: candidate.name }, `${titleOf(card)} is not ${candidate.name}`).then(() => choose({ picked: null }));
  const pick = (one) => one && choose({ picked: one.name });
  const pickNext = (by) => () => pick(card.candidates[card.candidates.indexOf(candidate) + by]);
  const ready = identify.canAnswer();
  const whenReady = (action) => () => identify.canAnswer() && action();
  const actions = {
    y: whenReady(() => candidate?.path && confirm(candidate.name, false)),
    x: whenReady(() => candidate && !candidate.ruled_out && ruleOut()),
    n: whenReady(() => choose({ asking: "new" })),
    o: whenReady(() => standing.names.length && choose({ asking: "known" })),
    r: () => card.path && onLocate(card),
    m: whenReady(() => standing.names.length && identify.matchAgain()),
    e: () => setView({ ...view, evidence: !view.evidence }),
    f: () => setView({ ...view, zoomed: !view.zoomed }),
    s: () => identify.step(1),
    ArrowRight: () => identify.step(1),
    ArrowLeft: () => identify.step(-1),
    ArrowDown: pickNext(1),
    ArrowUp: pickNext(-1),
    ...Object.fromEntries(card.candidates.slice(0, 9).map((one, index) => [index + 1, () => pick(one)])),
  };

  const candidateTile = (one, index) => h(Tile, {
    key: one.name,
    path: one.path,
    title: one.name,
    note: one.ruled_out ? "Not the same" : `${index + 1} · score ${one.score.toFixed(2)}`,
    chosen: one === candidate,
    faded: one.ruled_out,
    "data-cy": "mwd-candidate",
    onClick: () => pick(one),
  });
  const companionTile = ({ sample, path, ...one }) => {
    const out = leftOut.includes(sample);
    const onClick = () => choose({ leftOut: out ? leftOut.filter((other) => other !== sample) : [...leftOut, sample] });
    return h(Tile, { key: sample, path, note: one.day ?? titleOf(one), chosen: !out, faded: out, "data-cy": "mwd-companion", onClick });
  };
  const times = samples.length > 1 ? ` × ${samples.length}` : "";
  const question = asking === "new" ? { label: "Name the new individual", initial: standing.free_name } : { label: "Which individual?", names: standing.names };
  const answers = asking
    ? h(NameField, { key: asking, ...question, confirm: `Store${times}`, onName: (name) => confirm(name, asking === "new"), onClose: () => choose({ asking: null }) })
    : h(
      Row,
      { justifyContent: "center" },
      h(Button, { label: `Same${times}`, hotkey: "Y", colour: COLOURS.present, disabled: !ready || !candidate?.path, onClick: actions.y, "data-cy": "mwd-same" }),
      h(Button, { label: "Not same", hotkey: "X", colour: COLOURS.unusable, disabled: !ready || !candidate || candidate.ruled_out, onClick: actions.x }),
      h(Button, { label: `New individual${times}`, hotkey: "N", colour: COLOURS.empty, disabled: !ready, onClick: actions.n, "data-cy": "mwd-new" }),
      h(Button, { label: "Another name", hotkey: "O", disabled: !ready || !standing.names.length, onClick: actions.o }),
      h(Button, { label: "Skip", hotkey: "S", disabled: standing.waiting.length < 2, onClick: actions.s }),
      h(Button, { label: "Correct region", hotkey: "R", disabled: !card.path, onClick: actions.r }),
      h(Button, { label: "Evidence", hotkey: "E", "aria-pressed": view.evidence, onClick: actions.e }),
    );
  const body = h(
    React.Fragment,
    null,
    h(Caption, { card, candidate, identify }),
    card.path ? h(Pair, { query: card, candidate, ...view }) : h(Centred, null, h(Note, null, "This picture is not there now. Connect its drive, or press S to skip it.")),
    card.candidates.length > 0 && h(Row, STRIP, card.candidates.map(candidateTile)),
    card.companions.length > 0 && h(Note, { textAlign: "center" }, "These seem to show the same animal, and get the same name. Click any that does not."),
    card.companions.length > 0 && h(Row, STRIP, card.companions.map(companionTile)),
    answers,
  );
  return { actions: asking ? { Escape: () => choose({ asking: null }) } : actions, body };
}
