// Going between a survey's videos and its images. The App closes every panel when its dataset changes.
const { __foo__: operators } = window;
const { pause } = await window.mwdLoad("requests.js");

const STEP_MILLISECONDS = 100;
const MOST_STEPS = 300;

/** @type {(name: string) => HTMLInputElement | null} */
const find = (name) => document.querySelector(`[data-cy=${name}]`);

/** @param {() => unknown} isSo */
async function waitUntil(isSo) {
  for (let step = 0; step < MOST_STEPS && !isSo(); step++) await pause(STEP_MILLISECONDS);
}

/**
 * This outlives the panel that calls it.
 * @type {(dataset: string, spaces: App.Space, view?: object[]) => Promise<void>}
 */
export async function showDataset(dataset, spaces, view) {
  await operators.executeOperator("open_dataset", { dataset });
  const isOpen = () =>
    find("selector-dataset")?.value === dataset && find("entry-counts") && !find("mwd-survey");
  await waitUntil(isOpen);
  await operators.executeOperator("set_spaces", { spaces });
  if (!view) return;
  await waitUntil(() => find("mwd-survey"));
  await operators.executeOperator("set_view", { view });
}
