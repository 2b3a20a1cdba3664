// The Count panel's state: the case on screen, those fetched ahead, and answers on their way to disk.
const { React } = window;
const { messageOf } = await window.mwdLoad("requests.js");
const { changedSomething, useHistory } = await window.mwdLoad("history.js");
const { idOf, useRows } = await window.mwdLoad("count_rows.js");
const { Case, numberOf } = await window.mwdLoad("count_case.js");

const CASES_AHEAD = 3;

/**
 * @import {Call, Place} from "./count_rows.js"
 * @typedef {InstanceType<typeof Case>} OpenCase
 * @typedef {ReturnType<typeof useCounting>} Counting
 */

/**
 * @typedef {object} Held
 * @property {OpenCase} [shown] None while the table is.
 * @property {Place} [left] The last one that was.
 * @property {boolean} isSeeking The next case opens as soon as the table has come to one.
 * @property {Map<string, OpenCase>} ahead
 * @property {Set<string>} saving Cells that the table still shows as waiting.
 * @property {Set<string>} skipped
 * @property {{change: Payload.Change, goBack: () => void}[]} answers
 * @property {Payload.Absence} [question]
 * @property {number} busy Requests that may put something else on screen. No key answers meanwhile.
 * @property {string} stored
 * @property {string} hint
 * @property {string | null} problem
 */

/** @param {Call} call */
export function useCounting(call) {
  const [, redraw] = React.useReducer((count) => count + 1, 0);
  const [history, table] = [useHistory(call), useRows(call)];
  /**
   * Keys can come faster than React renders, so this lives outside its state.
   * @type {Held}
   */
  const held = React.useMemo(() => {
    const lists = { ahead: new Map(), saving: new Set(), skipped: new Set(), answers: [] };
    return { ...lists, isSeeking: true, busy: 0, stored: "", hint: "", problem: null };
  }, [call]);
  /** @param {Partial<Held>} change */
  const set = (change) => {
    Object.assign(held, change);
    redraw();
  };

  /** @param {OpenCase | undefined} shown */
  const show = (shown) =>
    set({ shown, left: shown?.place ?? held.left, isSeeking: false, question: undefined, hint: "" });
  /** @param {Place} place */
  const open = (place) => {
    show(held.ahead.get(idOf(place)) ?? new Case(call, place, redraw));
    held.ahead.delete(idOf(place));
  };
  const upcoming = () => {
    const { toCount, toRuleOut } = table.waiting(held.left);
    const passed = new Set([...held.saving, ...held.skipped, held.shown && idOf(held.shown.place)]);
    return [...toCount, ...(table.isComplete() ? toRuleOut : [])].filter((one) => !passed.has(idOf(one)));
  };
  const goOn = () => {
    const [next] = upcoming();
    if (next) return open(next);
    show(undefined);
    return set({ isSeeking: !table.isComplete() });
  };
  /** One at a time, and only once the case on screen has come. One key rules out all of a deployment's unseen. */
  const fetchAhead = () => {
    const likely = upcoming().filter(
      (place, at, all) =>
        table.cellAt(place)?.waits === "count" || place.deployment !== all[at - 1]?.deployment,
    );
    const next = new Map(likely.slice(0, CASES_AHEAD).map((place) => [idOf(place), place]));
    for (const id of held.ahead.keys()) if (!next.has(id)) held.ahead.delete(id);
    const isLoading = [held.shown, ...held.ahead.values()].some((one) => one && !one.facts && !one.problem);
    const missing = [...next].find(([id]) => !held.ahead.has(id));
    if (missing && !isLoading) held.ahead.set(missing[0], new Case(call, missing[1], redraw));
  };
  React.useEffect(() => held.ahead.clear(), [table.version]);
  React.useEffect(() => {
    if (held.isSeeking && (upcoming().length || table.isComplete())) goOn();
    if (held.shown?.frame?.path) held.shown.seen.add(held.shown.position);
    fetchAhead();
  });
  // Another panel or tab may have named or counted something.
  const lastAction = React.useRef(/** @type {string | null} */ (null));
  React.useEffect(() => {
    const isOurs = history.saving || held.answers.some(({ change }) => change.summary === history.last);
    if (lastAction.current && !isOurs) table.reload();
    lastAction.current = history.last;
  }, [history.last]);

  /**
   * The panel has moved on already. `goBack` returns to the question, if this fails or is undone.
   * @type {(shown: OpenCase, species: string[], request: () => Promise<Payload.Change>, goBack: () => void) => Promise<void>}
   */
  const store = async (shown, species, request, goBack) => {
    const { deployment } = shown.place;
    const ids = species.map((one) => idOf({ deployment, species: one }));
    for (const id of ids) held.saving.add(id);
    shown.wasAnswered = true;
    try {
      await history.save(async () => {
        const change = await history.track(request(), changedSomething);
        held.answers.push({ change, goBack });
        set({ stored: `Stored: ${change.summary}` });
      });
      await table.refresh(deployment);
    } catch (error) {
      goBack();
      set({ problem: `Not stored. ${messageOf(error)} Answer it again.`, stored: "" });
    }
    for (const id of ids) held.saving.delete(id);
    redraw();
  };
  /** @type {<T>(work: Promise<T>) => Promise<T>} */
  const whileBusy = (work) => {
    set({ busy: held.busy + 1 });
    return work.finally(() => set({ busy: held.busy - 1 }));
  };

  /** Only a frame that has been on screen can be answered, so a key that outruns the picture does nothing. */
  const answerable = () => {
    const { shown, busy, question } = held;
    return shown?.seen.has(shown.position) && !shown.wanted && !busy && !question ? shown : undefined;
  };

  /** @type {(shown: OpenCase, count: number | number[][]) => Promise<void>} */
  const storeFrame = async (shown, count) => {
    const { frame, place } = shown;
    if (!frame) return;
    const { position, confirmed, points, file, seconds } = frame;
    const draft = shown.drafts.get(position);
    const goBack = () => {
      Object.assign(frame, { confirmed, points });
      if (draft) shown.drafts.set(position, draft);
      shown.show(position);
      show(shown);
    };
    frame.points = Array.isArray(count) ? count : [];
    frame.confirmed = Array.isArray(count) ? count.length : count;
    shown.drafts.delete(position);
    shown.list(position);
    const request = () => call("confirm", { species: place.species, file, seconds, count });
    await store(shown, [place.species], request, goBack);
  };

  /** @type {(shown: OpenCase, saved: Promise<void>) => Promise<void>} */
  const nextFrame = async (shown, saved) => {
    const position = shown.nextOpen();
    set({ hint: "" });
    if (position !== undefined) return shown.show(position);
    await whileBusy(saved);
    if (held.shown !== shown || shown.nextOpen() !== undefined) return undefined;
    return table.cellAt(shown.place)?.waits ? open(shown.place) : goOn();
  };

  const noneInFrame = () => {
    const shown = answerable();
    if (shown) nextFrame(shown, storeFrame(shown, 0));
  };

  /** @param {boolean} staying */
  const confirm = (staying) => {
    const shown = answerable();
    if (!shown?.frame) return undefined;
    const draft = shown.draftOf(shown.frame);
    const number = numberOf(draft);
    if (!number && draft.typed) return noneInFrame();
    if (!number)
      return set({ hint: "Click each animal, or type their number. Press E if this frame has none." });
    const isNew = draft.source !== "confirmed";
    const saved = isNew ? storeFrame(shown, draft.typed ? number : draft.points) : Promise.resolve();
    const higher = shown.unconfirmedAbove(number);
    if (higher === undefined) return staying ? nextFrame(shown, saved) : goOn();
    shown.show(higher);
    return set({
      hint: "You marked more in this frame, and have not confirmed it. Enter confirms it, and S skips it.",
    });
  };

  /** The species of the deployment on screen that wait to be ruled out. */
  const unseen = () => {
    const deployment = held.shown?.place.deployment ?? "";
    const places = table.outline?.species.map(({ key }) => ({ deployment, species: key })) ?? [];
    const open = places.filter(
      (one) => table.cellAt(one)?.waits === "rule out" && !held.saving.has(idOf(one)),
    );
    return open.map((one) => one.species);
  };
  /** The question that stands under an unseen species unasked, until somebody marks one. */
  const offer = () => {
    const isMarked = [...(held.shown?.drafts.values() ?? [])].some(numberOf);
    return isMarked ? undefined : held.shown?.absenceOf(unseen());
  };

  /** @param {Payload.Absence | undefined} absence */
  const storeAbsence = (absence) => {
    const { shown, busy } = held;
    if (!shown || !absence || busy || (shown.frame?.path && !shown.seen.size)) return;
    const { species, takes_back } = absence;
    const request = () =>
      call("rule_out", { deployment: shown.place.deployment, species, overwrite: takes_back > 0 });
    store(shown, species, request, () => show(shown));
    if (species.includes(shown.place.species)) goOn();
    else set({ question: undefined });
  };

  /** Asks first if that would hide anything. */
  const noneInDeployment = async () => {
    const { shown, busy, question } = held;
    if (!shown?.facts?.length || busy || question) return;
    const ask = () => call("absence", { deployment: shown.place.deployment, species: [shown.place.species] });
    const absence = shown.wasAnswered
      ? await whileBusy(history.save(ask)).catch((error) => set({ problem: messageOf(error) }))
      : shown.facts.absence;
    if (!absence || held.shown !== shown) return;
    if (shown.warningsOf(absence).length) set({ question: absence });
    else storeAbsence(absence);
  };
  const sayYes = () => storeAbsence(held.question ?? offer());

  const undo = () => {
    const takeBack = async () => {
      const { words, samples } = await history.undo();
      const last = held.answers.at(-1);
      set({ stored: words });
      if (!last?.change.samples.some((sample) => samples.includes(sample))) return void table.reload();
      held.answers.pop();
      last.goBack();
      return void (held.left && table.refresh(held.left.deployment));
    };
    whileBusy(history.save(takeBack)).catch((error) => set({ problem: `Not undone. ${messageOf(error)}` }));
  };

  const skip = () => {
    if (held.shown) held.skipped.add(idOf(held.shown.place));
    goOn();
  };
  const start = () => {
    held.skipped.clear();
    goOn();
  };
  const answers = { confirm, noneInFrame, noneInDeployment, sayYes, undo };
  return { held, history, table, set, show, open, start, skip, offer, answerable, ...answers };
}
