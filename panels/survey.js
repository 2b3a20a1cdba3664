// The Survey panel.
const { React, recoil, __fos__: state, __foo__: operators, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { Button, COLOURS, NAMING, Note, Problem, Row, WHOLE_PANEL, Waiting, h, openPanel, plural, sum } = kit;
const { PLUGIN, messageOf, useCall } = await window.mwdLoad("requests.js");
const { BarChart, ThresholdChart } = await window.mwdLoad("survey_charts.js");
const { Rounds } = await window.mwdLoad("survey_rounds.js");
const { showDataset } = await window.mwdLoad("datasets.js");
const { Jobs, useJobs } = await window.mwdLoad("survey_jobs.js");
const { NewResults, Passes } = await window.mwdLoad("survey_passes.js");
const { NamedSpecies, speciesAdvice } = await window.mwdLoad("survey_species.js");
const { SpeciesList } = await window.mwdLoad("species_list.js");

/**
 * @typedef {Payload.SurveyPanel["summary"]["value"]} Summary
 * @typedef {(bar: Payload.SurveyPanel["filter_grid"]["arguments"]) => void} OnPick
 */

const FILE_COLOURS = {
  done: "#2e9e5b",
  scanned: "#4a86d8",
  partial: "#b8860b",
  failed: "#d84a4a",
  waiting: "#808080",
};
const OUTCOME_COLOURS = { TP: "#2e9e5b", TN: "#4a86d8", FP: "#b8860b", FN: "#d84a4a" };
const FEWEST_OF_A_CLASS = 5;
const FEWEST_TO_MAP = 10;
const REFRESH_MILLISECONDS = 8000;

/** @type {(summary: Summary) => [nextStep: string, why: string]} */
function advice(summary) {
  if (!sum(Object.values(summary.files)))
    return ["add", "There is no footage here yet. Add a folder of videos and stills."];
  if ("model" in summary && summary.passes.length)
    return [
      summary.species ? "name" : "review",
      "Scoring is under way. You can review and train on what it has found so far.",
    ];
  if (!("model" in summary) || summary.files.waiting) return ["score", "Some files have no score yet."];
  const { verdicts, rounds, stale, species } = summary;
  if (species) {
    const [step, why] = speciesAdvice(species);
    const isLate = ["count", "maxn"].includes(step) && (stale || summary.scanned);
    return isLate
      ? [
          "score",
          "Some files are only scanned, or hold an older model's scores. Score them before you count.",
        ]
      : [step, why];
  }
  if (Math.min(verdicts.present ?? 0, verdicts.empty ?? 0) < FEWEST_OF_A_CLASS) {
    const needed = `${FEWEST_OF_A_CLASS} present and ${FEWEST_OF_A_CLASS} empty`;
    return ["review", `Review some pictures. Training needs at least ${needed}; a few dozen do better.`];
  }
  if (!rounds.length) return ["train", "There are enough verdicts to train a model for your animal."];
  if (!stale && summary.scanned)
    return ["score", "Once the errors are rare, score the rest of the frames of the scanned videos."];
  if (!stale) return ["review", "Review the sightings, then identify individuals or export."];
  const older = `${plural(stale, "file")} still hold an older model's scores`;
  return ["review", `Review and train again until the errors are rare. Then score again: ${older}.`];
}

/** @param {React.PropsWithChildren<{title: string, link?: React.ReactNode}>} props */
function Section({ title, link, children }) {
  const heading = h(
    Row,
    { justifyContent: "space-between" },
    h(mui.Typography, { fontWeight: "bold" }, title),
    link,
  );
  return h(mui.Stack, { spacing: 0.75 }, heading, children);
}

/** @param {{label: string} & App.Props<typeof mui.ButtonBase>} props */
function Link({ label, ...rest }) {
  const sx = {
    ml: 0.5,
    font: "inherit",
    fontSize: 14,
    color: "text.secondary",
    textDecoration: "underline",
    verticalAlign: "baseline",
  };
  return h(mui.ButtonBase, { sx, ...rest }, label);
}

/** @param {{name: string, overview: Payload.Overview | null, onShow: (dataset: string) => void}} props */
function Heading({ name, overview, onShow }) {
  const open = recoil.useRecoilValue(state.datasetName);
  const [kind, other] = Object.entries(overview?.datasets ?? {}).find(([, one]) => one !== open) ?? [];
  return h(
    Row,
    { justifyContent: "space-between" },
    h(mui.Typography, { variant: "h6" }, name, overview?.target && `: ${overview.target}`),
    other && h(Button, { label: `Show the ${kind}s`, onClick: () => onShow(other) }),
  );
}

/** @returns {(name: string, params?: object) => () => void} */
function useForm() {
  /** @type {(uri: string, params?: object) => void} */
  const prompt = operators.usePromptOperatorInput();
  return (name, params) => () => prompt(`${PLUGIN}/${name}`, params);
}

/** @param {{next: string, hasSpecies: boolean, onName: () => void}} props */
function Steps({ next, hasSpecies, onName }) {
  const form = useForm();
  const ofSpecies = {
    suggest: { label: "Suggest species", onClick: form("suggest_species") },
    name: { label: "Name", onClick: onName },
    train: { label: "Train", onClick: form("train_model") },
    count: { label: "Count", onClick: () => openPanel("mwd_count") },
    maxn: { label: "Export MaxN", onClick: form("export_results", { format: "maxn" }) },
  };
  const steps = {
    add: { label: "Add a folder", onClick: form("add_folder") },
    score: { label: "Score", onClick: form("score_footage") },
    labels: { label: "Import labels", onClick: form("import_labels") },
    review: { label: "Review", onClick: () => openPanel("mwd_review") },
    train: ofSpecies.train,
    compare: { label: "Compare", onClick: form("evaluate_model") },
    identify: { label: "Identify", onClick: () => openPanel("mwd_identify") },
    audit: { label: "Audit", onClick: form("draw_audit") },
    sheet: { label: "Deployments", onClick: () => openPanel("mwd_deployments") },
    export: { label: "Export", onClick: form("export_results") },
    backup: { label: "Back up", onClick: form("back_up_survey") },
  };
  /** @param {[string, {label: string, onClick: () => void}]} step */
  const button = ([key, step]) =>
    h(Button, { key, ...step, filled: key === next, "data-cy": `mwd-step-${key}` });
  const others = Object.entries(steps).filter(([key]) => !(hasSpecies && key in ofSpecies));
  return h(
    React.Fragment,
    null,
    hasSpecies && h(Row, { pb: 1 }, Object.entries(ofSpecies).map(button)),
    h(Row, null, others.map(button)),
  );
}

/** @param {{count: number, onCollect: () => void}} props */
const WaitingTags = ({ count, onCollect }) =>
  h(
    Row,
    { "data-cy": "mwd-tags" },
    h(Note, null, `${plural(count, "tag")} ${count === 1 ? "is" : "are"} waiting to be stored as verdicts.`),
    h(Button, { label: "Collect tags", "data-cy": "mwd-collect-tags", onClick: onCollect }),
  );

/** @param {{tag: Payload.TagQuestion, onSettle: (confirm: boolean) => void}} props */
const UnconfirmedTag = ({ tag, onSettle }) =>
  h(
    mui.Alert,
    { severity: "warning", variant: "outlined", sx: { color: "text.primary" } },
    `The tag ${tag.text}: did you mean all of them?`,
    h(
      Row,
      { mt: 1 },
      h(Button, { label: "Yes, all", onClick: () => onSettle(true) }),
      h(Button, { label: "No, discard it", onClick: () => onSettle(false) }),
    ),
  );

/** @param {{overview: Payload.ScoredOverview, onPick: OnPick}} props */
function Scores({ overview, onPick }) {
  const { model, stale, scanned, doubt } = overview;
  const form = useForm();
  const [sightings, stills] = [
    plural(overview.sightings, "sighting"),
    plural(overview.positive_stills, "still"),
  ];
  const evidence = doubt
    ? `Its low scores are not called empty: ${doubt}.`
    : "It finds enough of the animals for its low scores to be called empty.";
  return h(
    Section,
    { title: `Scores by ${model.name}` },
    h(
      Note,
      { "data-cy": "mwd-findings" },
      `${sightings} in the videos, and ${stills} at or above ${model.threshold}.`,
      stale > 0 && ` Another model's scores, in ${plural(stale, "file")}, are not counted.`,
      scanned > 0 && ` Only scanned so far, and so never called empty: ${plural(scanned, "video")}.`,
      overview.sightings + overview.positive_stills >= FEWEST_TO_MAP &&
        h(Link, { label: "Map them", "data-cy": "mwd-map", onClick: form("map_sightings") }),
    ),
    h(ThresholdChart, {
      key: `${model.name}/${model.threshold}`,
      overview,
      onPick: (value) => onPick({ chart: "probability", value }),
      onApply: (threshold) => operators.executeOperator(`${PLUGIN}/apply_threshold`, { threshold }),
    }),
    h(Note, { "data-cy": "mwd-evidence" }, evidence),
  );
}

/** @param {{overview: Payload.Overview, onPick: OnPick}} props */
function Verdicts({ overview: { verdicts, outcomes, disputed, negatives }, onPick }) {
  const charts = [
    h(BarChart, { key: "verdicts", chart: "verdicts", counts: verdicts, colours: COLOURS, onPick }),
    h(BarChart, { key: "outcomes", chart: "outcomes", counts: outcomes, colours: OUTCOME_COLOURS, onPick }),
  ];
  const showDisputed = h(Button, {
    label: `People disagree on ${plural(disputed, "picture")}`,
    "data-cy": "mwd-disputed",
    onClick: () => onPick({ chart: "disputed", value: null }),
  });
  return h(
    Section,
    { title: "Verdicts" },
    Object.keys(verdicts).length ? charts : h(Note, null, "None yet. Press Review."),
    disputed > 0 && h(Row, null, showDisputed),
    negatives > 0 && h(Note, null, `And ${plural(negatives, "blurred negative")}.`),
  );
}

/**
 * Changes whenever scoring has given the grid something new.
 * @param {Payload.ScoredOverview} overview
 */
const resultsOf = ({ files, sightings, positive_stills, scanned, stale }) =>
  JSON.stringify([files.waiting, sightings, positive_stills, scanned, stale]);

export default function Survey() {
  const call = useCall("mwd_survey");
  const datasetName = recoil.useRecoilValue(state.datasetName);
  const changes = recoil.useRecoilValue(state.refresher);
  const spaces = recoil.useRecoilValue(state.sessionSpaces);
  const [summary, setSummary] = React.useState(/** @type {Summary | null} */ (null));
  const [problem, setProblem] = React.useState(/** @type {string | null} */ (null));
  const [isListing, setIsListing] = React.useState(false);
  /** @param {Promise<unknown>} promise */
  const attempt = (promise) => promise.catch((error) => setProblem(messageOf(error)));
  const refresh = () => attempt(call("summary").then(setSummary));
  const reload = () => operators.executeOperator("reload_dataset", {}).then(refresh);
  const jobs = useJobs(call, reload);
  React.useEffect(() => {
    refresh();
    const poll = () => document.hidden || call("summary").then(setSummary, () => {});
    const timer = setInterval(poll, REFRESH_MILLISECONDS);
    return () => clearInterval(timer);
  }, [call, changes]);

  if (!summary) return h(Waiting, { problem });
  if (isListing) {
    const onClose = () => {
      setIsListing(false);
      reload();
    };
    return h(SpeciesList, { onClose });
  }
  const overview = "rounds" in summary ? summary : null;
  const scored = "model" in summary ? summary : null;
  const [next, why] = advice(summary);
  /** @param {Payload.GridView} found */
  const showInGrid = async ({ dataset, view, remark }) => {
    if (dataset === datasetName) await operators.executeOperator("set_view", { view });
    else await showDataset(dataset, spaces, view);
    if (remark) operators.executeOperator("notify", { message: remark });
  };
  /** @type {OnPick} */
  const onPick = (bar) => attempt(call("filter_grid", bar).then(showInGrid));
  const onCollect = () => attempt(call("collect_tags").then(reload));
  const onName = async () => {
    await attempt(call("choose_queue", { kind: "unnamed" }));
    window.dispatchEvent(new Event(NAMING));
    openPanel("mwd_review");
  };
  const species = scored?.species;
  const listLink = h(Link, {
    label: species ? "Edit the list" : "List species",
    "data-cy": "mwd-list-species",
    onClick: () => setIsListing(true),
  });
  const questions = overview?.unconfirmed.map((tag) =>
    h(UnconfirmedTag, {
      key: tag.key,
      tag,
      onSettle: (confirm) => attempt(call("settle_tag", { key: tag.key, confirm }).then(refresh)),
    }),
  );
  const jobList = h(Jobs, {
    list: jobs.list,
    workers: jobs.workers,
    onAct: (action, job) => attempt(jobs.act(action, job)),
  });
  const files = h(BarChart, { chart: "files", counts: summary.files, colours: FILE_COLOURS, onPick });
  return h(
    mui.Stack,
    { spacing: 2, "data-cy": "mwd-survey", sx: { ...WHOLE_PANEL, p: 2 } },
    h(Heading, { name: summary.name, overview, onShow: (dataset) => showDataset(dataset, spaces) }),
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    h(
      Section,
      { title: "Next", link: !species && next !== "add" && listLink },
      h(Note, { "data-cy": "mwd-advice" }, why),
      h(Steps, { next, hasSpecies: Boolean(species), onName }),
    ),
    scored?.passes[0] && h(Section, { title: "Scoring" }, h(Passes, { passes: scored.passes })),
    scored && h(NewResults, { results: resultsOf(scored), reloads: changes, onReload: reload }),
    overview && overview.tags > 0 && h(WaitingTags, { count: overview.tags, onCollect }),
    questions,
    (jobs.list.length > 0 || !jobs.workers) && h(Section, { title: "Jobs" }, jobList),
    species &&
      h(Section, { title: "Species", link: listLink }, h(NamedSpecies, { progress: species, onPick })),
    next !== "add" && h(Section, { title: "Files" }, files),
    scored && h(Scores, { overview: scored, onPick }),
    scored && h(Verdicts, { overview: scored, onPick }),
    overview?.rounds[0] && h(Section, { title: "Rounds" }, h(Rounds, { rounds: overview.rounds })),
    overview?.audit && h(Section, { title: "Audit" }, h(Note, null, overview.audit)),
  );
}
