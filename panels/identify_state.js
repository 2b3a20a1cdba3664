// The Identify panel's state. Nothing is shown as changed until the server has stored it and sent it back.
const { React } = window;
const { useSaving } = await window.mwdLoad("kit.js");

/** Of the pictures that wait now: `wanted`, or else the first that came after it. */
function nextAmong(waiting, earlier, wanted) {
  const remaining = new Set(waiting);
  return [wanted, ...earlier.slice(earlier.indexOf(wanted) + 1)].find((sample) => remaining.has(sample)) ?? waiting[0];
}

export function useIdentify(call) {
  const [, redraw] = React.useReducer((count) => count + 1, 0);
  const [save] = useSaving();
  // Keys can come faster than React renders, so this lives outside its state.
  const held = React.useMemo(() => ({ standing: null, sample: null, card: null, done: [], pending: 0, version: 0, matching: null }), [call]);
  const set = (change) => {
    Object.assign(held, change);
    redraw();
  };
  const fail = (prefix) => (error) => {
    set({ problem: prefix + error.message });
    return false;
  };
  const inTurn = (work) => {
    set({ pending: held.pending + 1 });
    return save(work).finally(() => set({ pending: held.pending - 1 }));
  };

  /** One at a time. It does not hold up moving on, as it may take seconds. */
  const matchAgain = async () => {
    const { sample, version } = held;
    if (held.matching || !sample) return;
    set({ matching: sample });
    const card = await call("match_again", { sample }).catch(fail("Not matched again. "));
    set({ matching: null });
    if (held.sample === sample && held.version === version) set({ card: { ...(card || held.card), stale: false } });
    else if (held.sample === sample) refresh();
    else if (held.card?.stale) matchAgain();
  };

  const load = async (wanted) => {
    const standing = await call("standing");
    const sample = nextAmong(standing.waiting, held.standing?.waiting ?? [], wanted);
    const card = sample && (await call("card", { sample }));
    set({ standing, sample, card, version: held.version + 1 });
    if (card?.stale) matchAgain();
  };
  const refresh = () => inTurn(() => load(held.sample)).catch(fail(""));

  const step = (by) => inTurn(() => {
    const { waiting } = held.standing;
    return load(waiting.at((waiting.indexOf(held.sample) + by) % waiting.length));
  }).catch(fail(""));

  /** Resolves to whether it was stored. */
  const change = (method, parameters, words) => inTurn(async () => {
    set({ problem: null, stored: "Saving…" });
    const action = await call(method, parameters).catch(fail("Not stored. "));
    if (action) held.done.push({ action, words, sample: held.sample });
    await load(held.sample).catch(action ? fail("") : () => {});
    set({ stored: action ? `Stored: ${words}` : "" });
    return Boolean(action);
  });

  const undo = () => inTurn(async () => {
    const last = held.done.at(-1);
    if (!last) return;
    await call("undo", { action: last.action });
    held.done.pop();
    await load(last.sample).catch(fail(""));
    set({ stored: `Undone: ${last.words}` });
  }).catch(fail("Not undone. "));

  // The candidates are about to change, so no answer may be given on them.
  const canAnswer = () => Boolean(held.card?.path) && !held.pending && !held.card.stale && held.matching !== held.sample;
  return { ...held, refresh, step, change, undo, matchAgain, canAnswer, dismissProblem: () => set({ problem: null }) };
}
