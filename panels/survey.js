// The Survey panel.
const { React, recoil, __fos__: state, __foo__: operators, __mui__: mui } = window;
const { Button, COLOURS, Centred, Note, PLUGIN, Problem, Row, h, openPanel, percent, plural, sum, useCall } = await window.mwdLoad("kit.js");
const { BarChart, ThresholdChart } = await window.mwdLoad("survey_charts.js");
const { showDataset } = await window.mwdLoad("datasets.js");
const { Jobs, useJobs } = await window.mwdLoad("survey_jobs.js");

const FILE_COLOURS = { done: "#2e9e5b", partial: "#b8860b", failed: "#d84a4a", waiting: "#808080" };
const OUTCOME_COLOURS = { TP: "#2e9e5b", TN: "#4a86d8", FP: "#b8860b", FN: "#d84a4a" };
const FEWEST_OF_A_CLASS = 5;
const REFRESH_MILLISECONDS = 8000;

/** The step to take next, and why. */
function advice({ files, model, verdicts = {}, rounds = [], stale }) {
  if (!sum(Object.values(files))) return ["add", "There is no footage here yet. Add a folder of videos and stills."];
  if (!model || files.waiting) return ["score", "Some files have no score yet."];
  if (Math.min(verdicts.present ?? 0, verdicts.empty ?? 0) < FEWEST_OF_A_CLASS) {
    return ["review", `Review some pictures. Training needs at least ${FEWEST_OF_A_CLASS} present and ${FEWEST_OF_A_CLASS} empty; a few dozen do better.`];
  }
  if (!rounds.length) return ["train", "There are enough verdicts to train a model for your animal."];
  if (stale) return ["review", `Review and train again until the errors are rare. Then score again: ${plural(stale, "file")} still hold an older model's scores.`];
  return ["review", "Review the sightings, then identify individuals or export."];
}

function Section({ title, children }) {
  return h(mui.Stack, { spacing: 0.75 }, h(mui.Typography, { fontWeight: "bold" }, title), children);
}

function Steps({ next }) {
  const prompt = operators.usePromptOperatorInput();
  const form = (name) => () => prompt(`${PLUGIN}/${name}`);
  const steps = {
    add: ["Add a folder", form("add_folder")],
    score: ["Score", form("score_footage")],
    labels: ["Import labels", form("import_labels")],
    review: ["Review", () => openPanel("mwd_review")],
    train: ["Train", form("train_model")],
    compare: ["Compare", form("evaluate_model")],
    identify: ["Identify", () => openPanel("mwd_identify")],
    audit: ["Audit", form("draw_audit")],
    sheet: ["Deployments", form("import_deployments")],
    export: ["Export", form("export_results")],
    backup: ["Back up", form("back_up_survey")],
  };
  return h(Row, null, Object.entries(steps).map(([key, [label, onClick]]) => h(Button, { key, label, onClick, filled: key === next, "data-cy": `mwd-step-${key}` })));
}

function Rounds({ rounds }) {
  const latestSet = rounds.at(-1).validation_set;
  const columns = {
    Round: (round) => `${round.number} (${round.recipe})${round.validation_set === latestSet ? "" : " *"}`,
    Present: (round) => round.present,
    Empty: (round) => round.empty,
    Blurred: (round) => round.negatives,
    Recall: (round) => percent(round.validation.recall) + (round.validation_is_independent ? "" : " †"),
    Precision: (round) => percent(round.validation.precision),
    AUC: (round) => round.validation.auc?.toFixed(3),
  };
  const cells = (textOf) => Object.keys(columns).map((key) => h(mui.TableCell, { key, sx: { px: 0.5, borderColor: "divider" } }, textOf(key)));
  const counts = rounds.at(-1).validation;
  const size = counts.true_positives + counts.false_positives + counts.false_negatives + counts.true_negatives;
  return h(
    React.Fragment,
    null,
    h(
      mui.Table,
      { size: "small", "data-cy": "mwd-rounds" },
      h(mui.TableHead, null, h(mui.TableRow, null, cells((key) => key))),
      h(mui.TableBody, null, rounds.map((round) => h(mui.TableRow, { key: round.number }, cells((key) => columns[key](round))))),
    ),
    h(Note, null, `Measured on the same ${plural(size, "picture")}, which no round trains on.`, rounds.some((round) => !round.validation_is_independent) && " † They also chose its threshold, which flatters it.", rounds[0].validation_set !== latestSet && " * On another set."),
  );
}

function UnconfirmedTag({ tag, onSettle }) {
  return h(
    mui.Alert,
    { severity: "warning", variant: "outlined", sx: { color: "text.primary" } },
    `The tag ${tag.text}: did you mean all of them?`,
    h(Row, { mt: 1 }, h(Button, { label: "Yes, all", onClick: () => onSettle(true) }), h(Button, { label: "No, discard it", onClick: () => onSettle(false) })),
  );
}

export default function Survey() {
  const call = useCall("mwd_survey");
  const datasetName = recoil.useRecoilValue(state.datasetName);
  const changes = recoil.useRecoilValue(state.refresher);
  const spaces = recoil.useRecoilValue(state.sessionSpaces);
  const [survey, setSurvey] = React.useState(null);
  const [problem, setProblem] = React.useState(null);
  const attempt = (promise) => promise.catch((error) => setProblem(error.message));
  const refresh = () => attempt(call("standing").then(setSurvey));
  const jobs = useJobs(call, () => operators.executeOperator("reload_dataset", {}).then(refresh));
  React.useEffect(() => {
    refresh();
    const timer = setInterval(() => document.hidden || call("standing").then(setSurvey, () => {}), REFRESH_MILLISECONDS);
    return () => clearInterval(timer);
  }, [call, changes]);

  if (!survey) return h(Centred, null, problem ? h(Problem, { text: problem }) : h(mui.CircularProgress));
  const [next, why] = advice(survey);
  const filter = (chart) => (value) => attempt(call("filter_grid", { chart, value }).then(async ({ dataset, view, remark }) => {
    await (dataset === datasetName ? operators.executeOperator("set_view", { view }) : showDataset(dataset, spaces, view));
    if (remark) operators.executeOperator("notify", { message: remark });
  }));
  const [otherKind, otherName] = Object.entries(survey.datasets ?? {}).find(([, name]) => name !== datasetName) ?? [];
  const bars = (chart, colours) => h(BarChart, { name: chart, counts: survey[chart] ?? {}, colours, onPick: filter(chart) });
  return h(
    mui.Stack,
    { spacing: 2, "data-cy": "mwd-survey", sx: { position: "absolute", inset: 0, p: 2, overflow: "auto", color: "text.primary" } },
    h(
      Row,
      { justifyContent: "space-between" },
      h(mui.Typography, { variant: "h6" }, survey.name, survey.target && `: ${survey.target}`),
      otherName && h(Button, { label: `Show the ${otherKind}s`, onClick: () => showDataset(otherName, spaces) }),
    ),
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    h(Section, { title: "Next" }, h(Note, null, why), h(Steps, { next })),
    (survey.unconfirmed ?? []).map((tag) =>
      h(UnconfirmedTag, { key: tag.key, tag, onSettle: (confirm) => attempt(call("settle_tag", { key: tag.key, confirm }).then(refresh)) })),
    (jobs.list.length > 0 || !jobs.workers) && h(Section, { title: "Jobs" }, h(Jobs, { jobs, onAct: (action, job) => attempt(call(action, { job }).then(jobs.refresh)) })),
    next !== "add" && h(Section, { title: "Files" }, bars("files", FILE_COLOURS)),
    survey.model && h(
      Section,
      { title: `Scores by ${survey.model.name}` },
      h(Note, { "data-cy": "mwd-findings" }, `${plural(survey.sightings, "sighting")} in the videos, and ${plural(survey.positive_stills, "still")} at or above ${survey.model.threshold}.`, survey.stale > 0 && ` Another model's scores, in ${plural(survey.stale, "file")}, are not counted.`),
      h(ThresholdChart, {
        key: `${survey.model.name}/${survey.model.threshold}`,
        survey,
        onPick: filter("probability"),
        onApply: (threshold) => operators.executeOperator(`${PLUGIN}/apply_threshold`, { threshold }),
      }),
      h(Note, { "data-cy": "mwd-evidence" }, survey.doubt ? `Its low scores are not called empty: ${survey.doubt}.` : "It finds enough of the animals for its low scores to be called empty."),
    ),
    survey.model && h(
      Section,
      { title: "Verdicts" },
      Object.keys(survey.verdicts).length ? [bars("verdicts", COLOURS), bars("outcomes", OUTCOME_COLOURS)].map((chart, key) => h("div", { key }, chart)) : h(Note, null, "None yet. Press Review."),
      survey.disputed > 0 && h(Row, null, h(Button, { label: `People disagree on ${plural(survey.disputed, "picture")}`, "data-cy": "mwd-disputed", onClick: () => filter("disputed")(null) })),
      survey.negatives > 0 && h(Note, null, `And ${plural(survey.negatives, "blurred negative")}.`),
    ),
    survey.rounds?.length > 0 && h(Section, { title: "Rounds" }, h(Rounds, { rounds: survey.rounds })),
    survey.audit && h(Section, { title: "Audit" }, h(Note, null, survey.audit)),
  );
}
