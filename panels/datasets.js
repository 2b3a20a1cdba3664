// Going between a survey's videos and its images, and out of the viewer. The App closes every panel when its dataset changes.
const { __foo__: operators } = window;
const { openPanel } = await window.mwdLoad("kit.js");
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
 * While the viewer is open, the App would try to open the panel in there.
 * @param {string} panel
 */
export async function leaveViewerFor(panel) {
  await operators.executeOperator("close_sample", {});
  await waitUntil(() => !find("modal"));
  await pause(STEP_MILLISECONDS);
  await openPanel(panel);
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
