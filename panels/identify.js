// The Identify panel.
const { React, recoil, __fos__: state, __foo__: operators, __mui__: mui } = window;
const { Button, Centred, KeyArea, Note, PLUGIN, Problem, Row, h, openPanel, useCall } = await window.mwdLoad("kit.js");
const { Jobs, useJobs } = await window.mwdLoad("survey_jobs.js");
const { useIdentify } = await window.mwdLoad("identify_state.js");
const { useMatchTab } = await window.mwdLoad("identify_match.js");
const { Catalogue } = await window.mwdLoad("identify_catalogue.js");
const { LocateEditor } = await window.mwdLoad("identify_locate.js");

const HELP = {
  Y: "same: the picture shows this candidate",
  X: "not same: go on to the next candidate",
  N: "a new individual",
  O: "a known individual that is not among the candidates",
  "1 to 5, ↑ ↓": "compare with another candidate",
  "S or →": "skip",
  "←": "go back",
  Z: "undo",
  R: "correct the animal's region and direction",
  M: "match this picture again",
  E: "evidence on or off",
  F: "the full photos, or the animals",
  C: "the catalogue",
  W: "use the whole window",
  "?": "this help",
};

function Help() {
  const line = ([key, meaning]) => h("tr", { key }, h("td", { align: "right" }, h("kbd", null, key)), h("td", { align: "left" }, meaning));
  return h(Centred, { "data-cy": "mwd-help" }, h("table", { cellPadding: 3 }, h("tbody", null, Object.entries(HELP).map(line))));
}

/** What to do when nothing waits: the words, then the steps, the likeliest first. */
function advice({ pictures, names, matched }, tab) {
  if (!pictures) return ["There are no stills or sightings here yet. Add and score footage in the Survey panel, or import a catalogue.", "survey", "import"];
  if (!names.length && matched && tab === "catalogue") return ["No individual has a name yet. Name the proposed groups under Match, or import a catalogue.", "import"];
  if (!names.length) return ["No individual has a name yet. Run matching to have groups of look-alikes proposed, or import your catalogue first.", "match", "import"];
  if (!matched) return ["Run matching, to compare the unnamed stills and sightings with the catalogue.", "match"];
  return ["Every matched picture has its answer. Export the capture history, or add footage and run matching again.", "export", "match"];
}

export default function Identify() {
  const call = useCall("mwd_identify");
  const callSurvey = useCall("mwd_survey");
  const prompt = operators.usePromptOperatorInput();
  const changes = recoil.useRecoilValue(state.refresher);
  const identify = useIdentify(call);
  const [tab, setTab] = React.useState("match");
  const [opened, setOpened] = React.useState(null);
  const [locating, setLocating] = React.useState(null);
  const [large, setLarge] = React.useState(false);
  const matchTab = useMatchTab(identify, setLocating);
  const jobs = useJobs(callSurvey, () => operators.executeOperator("reload_dataset", {}).then(identify.refresh));
  React.useEffect(() => void identify.refresh(), [call, changes]);

  if (locating) return h(LocateEditor, { photo: locating, identify, large, onClose: () => setLocating(null) });
  const { standing } = identify;
  const toggle = (other) => () => setTab(tab === other ? "match" : other);
  const form = (name) => () => {
    setLarge(false);
    prompt(`${PLUGIN}/${name}`);
  };
  const steps = {
    survey: { label: "Open the Survey panel", onClick: () => openPanel("mwd_survey") },
    match: { label: "Run matching", onClick: form("match_individuals") },
    import: { label: "Import names", onClick: form("import_names") },
    export: { label: "Capture history", onClick: form("export_capture_history") },
  };
  const actions = {
    z: identify.undo,
    c: toggle("catalogue"),
    w: () => setLarge(!large),
    "?": toggle("help"),
    Escape: () => (tab === "catalogue" && opened ? setOpened(null) : tab === "match" ? setLarge(false) : setTab("match")),
    ...(tab === "match" && matchTab.actions),
  };

  const body = () => {
    if (tab === "help") return h(Help);
    if (!standing) return h(Centred, null, !identify.problem && h(mui.CircularProgress));
    if (tab === "catalogue" && standing.names.length) return h(Catalogue, { call, identify, opened, onOpen: setOpened, onLocate: setLocating });
    if (tab === "match" && matchTab.body) return matchTab.body;
    const [words, ...next] = advice(standing, tab);
    return h(Centred, { "data-cy": "mwd-advice" }, h(Note, null, words), h(Row, null, next.map((key, index) => h(Button, { key, ...steps[key], filled: index === 0 }))));
  };
  const latest = jobs.list.filter((job, index) => ["queued", "running"].includes(job.state) || (index === 0 && (!identify.card || (job.isNew && (job.state !== "done" || job.label.startsWith("Import"))))));
  const onAct = (action, job) => callSurvey(action, { job }).then(jobs.refresh, (error) => operators.executeOperator("notify", { message: error.message, variant: "error" }));

  return h(
    KeyArea,
    { name: "mwd-identify", actions, large },
    h(
      Row,
      { justifyContent: "space-between" },
      h(
        Row,
        null,
        h(Button, { label: `Match (${standing?.waiting.length ?? 0})`, filled: tab === "match", onClick: () => setTab("match") }),
        h(Button, { label: `Catalogue (${standing?.names.length ?? 0})`, hotkey: "C", filled: tab === "catalogue", onClick: () => setTab("catalogue") }),
        h(Button, { label: "Undo", hotkey: "Z", disabled: !identify.done.length, onClick: actions.z }),
      ),
      h(
        Row,
        null,
        tab === "catalogue" ? ["import", "export"].map((key) => h(Button, { key, ...steps[key] })) : h(Button, { ...steps.match, "data-cy": "mwd-run-matching" }),
        h(Button, { label: "Whole window", hotkey: "W", filled: large, onClick: actions.w }),
        h(Button, { label: "Help", hotkey: "?", filled: tab === "help", onClick: actions["?"] }),
      ),
    ),
    h(Problem, { text: identify.problem, onClose: identify.dismissProblem }),
    latest.length > 0 && h(Jobs, { jobs: { list: latest, workers: true }, onAct }),
    body(),
    h(Note, { "data-cy": "mwd-stored", noWrap: true, textAlign: "center", height: 20, flex: "none" }, identify.stored),
  );
}
