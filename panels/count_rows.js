// The Count panel's table, which fills in a few deployments at a time, and which of its cells comes next.
const { React, recoil, __fos__: state } = window;
const { messageOf, usePolling } = await window.mwdLoad("requests.js");

const POLL_MILLISECONDS = 5000;

/**
 * @typedef {Payload.Call<"mwd_count">} Call
 * @typedef {{deployment: string, species: string}} Place
 * @typedef {ReturnType<typeof useRows>} Rows
 */

/**
 * @typedef {object} Held
 * @property {Payload.CountOutline} [outline]
 * @property {Map<string, Map<string, Payload.CountCell>>} rows
 * @property {Promise<unknown>} last Requests go one after another, so that an old row never replaces a newer one.
 * @property {number} version
 * @property {string} [key]
 * @property {number} newCounts
 * @property {string | null} problem
 */

/** @param {Place} place */
export const idOf = ({ deployment, species }) => JSON.stringify([deployment, species]);

/** @type {<T>(items: T[], index: number) => T[]} */
export const startingAt = (items, index) => [...items.slice(index), ...items.slice(0, index)];

/** @param {Call} call */
export function useRows(call) {
  const [, redraw] = React.useReducer((count) => count + 1, 0);
  /** @type {Held} */
  const held = React.useMemo(
    () => ({ rows: new Map(), last: Promise.resolve(), version: 0, newCounts: 0, problem: null }),
    [call],
  );

  /**
   * Resolves to how many of these the server got to.
   * @param {string[]} deployments
   */
  const fetchRows = (deployments) => {
    const done = held.last.then(async () => {
      const rows = await call("rows", { deployments });
      for (const { deployment, cells } of rows) held.rows.set(deployment, new Map(Object.entries(cells)));
      redraw();
      return rows.length;
    });
    held.last = done.catch(() => {});
    return done;
  };
  const askForNewCounts = async () => {
    held.newCounts = await call("new_counts").catch(() => 0);
    redraw();
  };
  /** @param {unknown} error */
  const fail = (error) => {
    held.problem = messageOf(error);
    redraw();
  };

  const reload = async () => {
    const version = ++held.version;
    try {
      const outline = await call("outline");
      if (version !== held.version) return;
      Object.assign(held, { outline, problem: null });
      redraw();
      let missing = outline.deployments;
      while (missing.length && version === held.version) missing = missing.slice(await fetchRows(missing));
      await askForNewCounts();
    } catch (error) {
      fail(error);
    }
  };
  const follow = async () => {
    const [earlier, key] = [held.key, await call("table_key")];
    held.key = key;
    if (held.problem || (earlier && key !== earlier)) reload();
  };
  React.useEffect(() => {
    reload();
    return () => {
      held.version += 1;
    };
  }, [call, recoil.useRecoilValue(state.refresher)]);
  usePolling(follow, POLL_MILLISECONDS, [call]);

  /** @param {string} deployment */
  const refresh = (deployment) => fetchRows([deployment]).then(() => void askForNewCounts(), fail);
  /** @param {Place} place */
  const cellAt = ({ deployment, species }) => held.rows.get(deployment)?.get(species);
  const isComplete = () => Boolean(held.outline?.deployments.every((name) => held.rows.has(name)));

  /**
   * Species that came are counted first, and then the others are ruled out. Each begins in the deployment of `after`.
   * @param {Place} [after]
   */
  const waiting = (after) => {
    const { deployments = [], species = [] } = held.outline ?? {};
    const keys = species.map(({ key }) => key);
    const inTurn = startingAt(keys, keys.indexOf(after?.species ?? "") + 1);
    const places = startingAt(deployments, Math.max(0, deployments.indexOf(after?.deployment ?? ""))).flatMap(
      (deployment) =>
        (deployment === after?.deployment ? inTurn : keys).map((key) => ({ deployment, species: key })),
    );
    /** @param {Payload.CountCell["waits"]} task */
    const withTask = (task) => places.filter((place) => cellAt(place)?.waits === task);
    return { toCount: withTask("count"), toRuleOut: withTask("rule out") };
  };

  return { ...held, reload, refresh, cellAt, isComplete, waiting };
}
