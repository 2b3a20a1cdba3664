// Going between a survey's videos and its images. The App closes every panel when its dataset changes.
const { __foo__: operators } = window;

const STEP_MILLISECONDS = 100;
const MOST_STEPS = 300;

const pause = () => new Promise((resolve) => setTimeout(resolve, STEP_MILLISECONDS));
const find = (name) => document.querySelector(`[data-cy=${name}]`);

/** This outlives the panel that calls it. */
export async function showDataset(dataset, spaces, view) {
  await operators.executeOperator("open_dataset", { dataset });
  const isOpen = () => find("selector-dataset")?.value === dataset && find("entry-counts") && !find("mwd-survey");
  for (let step = 0; step < MOST_STEPS && !isOpen(); step++) await pause();
  await operators.executeOperator("set_spaces", { spaces });
  if (!view) return;
  for (let step = 0; step < MOST_STEPS && !find("mwd-survey"); step++) await pause();
  await operators.executeOperator("set_view", { view });
}
