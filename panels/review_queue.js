// The Review panel's state: a queue, the cards fetched ahead of the curator, and verdicts on their way to disk.
const { React, recoil, __fos__: state } = window;
const { clamp, plural } = await window.mwdLoad("kit.js");
const { mediaUrl, messageOf, usePolling } = await window.mwdLoad("requests.js");
const { changedSomething, useHistory } = await window.mwdLoad("history.js");

const CARDS_AHEAD = 12;
const CARDS_PER_REQUEST = 4;
const CARDS_BEFORE_NEIGHBOURS = 9;
const STRIPS_AHEAD = 3;
const PICTURES_KEPT = 80;
const POLL_MILLISECONDS = 4000;

/**
 * @typedef {Payload.Call<"mwd_review">} Call
 * @typedef {Partial<Record<"before" | "after", string>>} Neighbours
 * @typedef {{pending?: number, wasAnsweredHere?: boolean, neighbours?: Neighbours, strip?: Payload.StripFrame[]}} Added
 * @typedef {Payload.Card & Added} Card
 * @typedef {ReturnType<typeof useReviewQueue>} ReviewQueue
 */

/**
 * @typedef {object} Held
 * @property {(Card | undefined)[]} cards
 * @property {boolean} [outdated] The model or its threshold has changed since the queue was drawn.
 * @property {object | null} [cardRequest] The request for cards whose answer is awaited.
 * @property {boolean} [fetchingNeighbours]
 * @property {boolean} [isExtending]
 * @property {boolean} [isComplete] The server has no more to name.
 * @typedef {Payload.Queue & Held} Queue
 */

/**
 * Holding the decoded images is what makes the next one appear at once.
 * @type {Map<string, HTMLImageElement>}
 */
const decoded = new Map();

/** @param {string | null | undefined} path */
async function preload(path) {
  if (!path || decoded.has(path)) return;
  const image = Object.assign(new Image(), { src: mediaUrl(path) });
  decoded.set(path, image);
  const [oldest] = decoded.keys();
  if (decoded.size > PICTURES_KEPT) decoded.delete(oldest);
  await image.decode().catch(() => decoded.delete(path));
}

/**
 * Whether an answer on species covers a stretch of video, which the person must then be shown.
 * @type {(queue: Queue, card: Card) => boolean}
 */
export const needsStrip = (queue, { span, names_cover: cover }) =>
  Boolean(span && span[0] < span[1] && (cover === "sighting" || queue.species));

/** @type {(queue: Queue, count: number) => number[]} */
export const upcoming = ({ position, entries }, count) =>
  Array.from({ length: count }, (_, step) => position + step).filter((index) => index < entries.length);

/** @param {Queue} queue */
export const mayGoOn = ({ kind, entries, position, isComplete }) =>
  kind === "unnamed" && entries.length > 0 && position >= entries.length && !isComplete;

/** @type {(call: Call, queue: Queue, indices: number[]) => Promise<Card[]>} */
async function fetchCards(call, { entries, kind }, indices) {
  /** @type {Card[]} */
  const cards = await call("cards", { entries: indices.map((index) => entries[index]), kind }).catch(
    (error) => indices.map(() => ({ name: "", problem: messageOf(error) })),
  );
  await Promise.all(cards.map((card) => preload(card.path)));
  return cards;
}

/** @type {(call: Call, queue: Queue, count: number) => Promise<boolean>} */
async function fetchCardsAhead(call, queue, count) {
  const missing = upcoming(queue, count).filter((index) => !queue.cards[index]);
  if (queue.cardRequest || !missing.length) return false;
  const indices = missing.slice(0, queue.cards.length ? CARDS_PER_REQUEST : 1);
  queue.cardRequest = indices;
  const cards = await fetchCards(call, queue, indices);
  if (queue.cardRequest !== indices) return false;
  for (const [at, index] of indices.entries()) queue.cards[index] = cards[at];
  queue.cardRequest = null;
  return true;
}

/**
 * A strip counts only if all its frames can be shown. The first comes alone, as the curator is waiting for it.
 * @type {(call: Call, queue: Queue) => Promise<boolean>}
 */
async function fetchStrips(call, queue) {
  const lacking = upcoming(queue, STRIPS_AHEAD).filter((index) => {
    const card = queue.cards[index];
    return card?.path && !card.strip && needsStrip(queue, card);
  });
  if (queue.fetchingNeighbours || !lacking.length) return false;
  const indices = lacking[0] === queue.position ? [queue.position] : lacking;
  const cards = indices.flatMap((index) => queue.cards[index] ?? []);
  queue.fetchingNeighbours = true;
  const strips = await call("strips", { entries: indices.map((index) => queue.entries[index]) }).catch(
    () => [],
  );
  await Promise.all(strips.flat().map(({ path }) => preload(path)));
  for (const [at, card] of cards.entries())
    card.strip = strips[at]?.every(({ path }) => decoded.has(path)) ? strips[at] : [];
  queue.fetchingNeighbours = false;
  return true;
}

/**
 * Neighbours wait for the next cards, which would otherwise share the decoder's time with them.
 * @type {(call: Call, queue: Queue) => Promise<boolean>}
 */
async function fetchNeighbours(call, queue) {
  const cards = upcoming(queue, CARDS_BEFORE_NEIGHBOURS).map((index) => queue.cards[index]);
  const card = cards
    .slice(0, 2)
    .find((one) => one?.origin === "frame" && !one.neighbours && !needsStrip(queue, one));
  if (queue.fetchingNeighbours || !cards.every(Boolean) || !card?.sample) return false;
  queue.fetchingNeighbours = true;
  card.neighbours = await call("neighbours", { sample: card.sample }).catch(() => ({}));
  Object.values(card.neighbours).forEach(preload);
  queue.fetchingNeighbours = false;
  return true;
}

/**
 * A new round or threshold relabels the cards that we hold. It never swaps the picture on screen.
 * @type {(call: Call, queue: Queue | null) => Promise<boolean>}
 */
async function followModel(call, queue) {
  if (!queue?.entries.length || queue.kind === "audit") return false;
  const now = await call("scorer");
  if (now.model === queue.scorer.model && now.threshold === queue.scorer.threshold) return false;
  for (const card of queue.cards.filter((one) => one !== undefined)) {
    card.threshold = now.threshold ?? undefined;
    card.stale ||= card.model !== now.model;
  }
  queue.scorer = now;
  queue.outdated = queue.kind !== "view" && queue.kind !== "search";
  return true;
}

/** Changes whenever the grid's view, filters, lasso or selection does. */
function useGridKey() {
  const selected = [...recoil.useRecoilValue(state.selectedSamples).keys()];
  const narrowing = [recoil.useRecoilValue(state.filters), recoil.useRecoilValue(state.extendedStages)];
  return JSON.stringify([recoil.useRecoilValue(state.view), narrowing, selected]);
}

/**
 * @param {Call} call
 * @param {(queue: Queue) => number} pageSizeOf How many cards are on screen at once.
 */
export function useReviewQueue(call, pageSizeOf) {
  const [, redraw] = React.useReducer((count) => count + 1, 0);
  const [problem, setProblem] = React.useState(/** @type {string | null} */ (null));
  const [stored, setStored] = React.useState("");
  const [listed, setListed] = React.useState(/** @type {Payload.SpeciesChoice[]} */ ([]));
  const history = useHistory(call);
  // Keys can come faster than React renders, so these live outside its state.
  const held = React.useRef(/** @type {Queue | null} */ (null));
  const latestOpening = React.useRef(0);
  const undosUnderWay = React.useRef(0);
  const isUndoing = () => undosUnderWay.current > 0;
  const queue = held.current;

  /** During its turn in `save`, or it could bring back the list from before a change. */
  const readList = () => call("species").then(setListed, () => {});

  /** @type {(kind?: Payload.QueueKind, anew?: boolean, species?: string) => void} */
  const open = (kind, anew, species) => {
    held.current = null;
    setProblem(null);
    setStored("");
    const turn = ++latestOpening.current;
    history.save(async () => {
      const list = readList();
      const opened = await call("queue", { kind, redraw: anew, species }, { withView: true }).catch(
        (error) => {
          if (turn === latestOpening.current) setProblem(messageOf(error));
          return { kind: kind ?? "view", entries: [], position: 0, scorer: { model: null, threshold: null } };
        },
      );
      await list;
      // A queue that is about to be replaced would take keys that are meant for the next.
      if (turn === latestOpening.current) held.current = { ...opened, cards: [] };
      redraw();
    });
  };
  React.useEffect(() => open(), [call]);
  React.useEffect(() => {
    if (held.current?.kind === "view") open("view");
  }, [useGridKey()]);

  /** @param {boolean} changed */
  const redrawIf = (changed) => changed && redraw();
  usePolling(() => followModel(call, held.current).then(redrawIf), POLL_MILLISECONDS, [call]);
  usePolling(() => history.inTurn(readList), POLL_MILLISECONDS, [call]);

  /**
   * After the answers that are on their way, since they decide what is left.
   * @param {Queue} queue
   */
  const extend = (queue) => {
    queue.isExtending = true;
    history.inTurn(async () => {
      const more = await call("more_to_name", { entries: queue.entries }).catch((error) => {
        setProblem(messageOf(error));
        return [];
      });
      queue.entries.push(...more);
      Object.assign(queue, { isExtending: false, isComplete: !more.length });
      redraw();
    });
  };
  React.useEffect(() => {
    if (!queue) return;
    const pageSize = pageSizeOf(queue);
    fetchCardsAhead(call, queue, pageSize > 1 ? pageSize + CARDS_AHEAD : CARDS_AHEAD).then(redrawIf);
    if (pageSize === 1) fetchStrips(call, queue).then(redrawIf);
    if (mayGoOn(queue) && !queue.isExtending) extend(queue);
    fetchNeighbours(call, queue).then(redrawIf);
  });

  /** @type {(queue: Queue, position: number) => void} */
  const show = (queue, position) => {
    queue.position = clamp(position, 0, queue.entries.length);
    redraw();
  };
  /** @param {Queue} queue */
  const storePosition = ({ kind, position }) => call("move", { kind, position }).catch(() => {});

  /** @param {number} by */
  const step = (by) => {
    if (!queue) return;
    show(queue, queue.position + by);
    history.save(() => storePosition(queue));
  };

  /**
   * Moves on at once, but a card shows its answer only when the server has stored it.
   * @type {(indices: number[], reply: import("./review_replies.js").Reply, next: number, onFailed: () => void) => void}
   */
  const answer = (indices, reply, next, onFailed) => {
    // An undo is about to show another picture, and this key may be meant for either.
    if (!queue || isUndoing()) return;
    const entries = indices.map((index) => queue.entries[index]);
    const cards = indices.flatMap((index) => queue.cards[index] ?? []);
    const from = queue.position;
    for (const card of cards) card.pending = (card.pending ?? 0) + 1;
    queue.isComplete = false;
    show(queue, next);
    const { kind, position } = queue;
    history.save(async () => {
      try {
        const change = await history.track(reply.send(call, { entries, kind, position }), changedSomething);
        for (const [at, card] of cards.entries()) {
          if (reply.verdict !== undefined) card.verdict = reply.verdict;
          card.wasAnsweredHere = Boolean(reply.words);
          if ("said" in change) card.said = change.said[at];
          else if (card.said && !reply.verdict) card.said = { present: [], absent: [] };
          else if (card.said && reply.verdict === "empty") card.said = { ...card.said, present: [] };
        }
        if ("listed" in change) setListed(change.listed);
        const what = cards.length === 1 ? cards[0].name : plural(cards.length, "picture");
        setStored(`Stored: ${what} ${reply.words ? `as ${reply.words}` : "has no verdict now"}`);
        const unscored = change.samples.filter(
          (_, at) => cards[at]?.origin === "frame" && cards[at].probability == null,
        );
        if (reply.verdict && kind !== "audit")
          for (const sample of unscored) call("score", { sample }).catch(() => {});
      } catch (error) {
        const what = `${reply.words ?? "the withdrawal"} for ${cards[0].name}`;
        setProblem(`Not stored: ${what}. ${messageOf(error)} Answer it again.`);
        onFailed();
        show(queue, Math.min(queue.position, from));
      } finally {
        for (const card of cards) card.pending = (card.pending ?? 1) - 1;
      }
    });
  };

  /**
   * Fetches anew the cards that an undo changed, and goes back to the first.
   * @type {(queue: Queue, samples: string[]) => Promise<void>}
   */
  const revisit = async (queue, samples) => {
    const indices = await call("entries_about", { entries: queue.entries, samples });
    if (!indices.length) return;
    const cards = await fetchCards(call, queue, indices.slice(0, CARDS_PER_REQUEST));
    for (const [at, index] of indices.entries()) queue.cards[index] = cards.at(at);
    queue.cardRequest = null; // its cards may be from before the undo
    show(queue, indices[0]);
    await storePosition(queue);
  };

  const undo = async () => {
    undosUnderWay.current += 1;
    await history
      .save(async () => {
        const { words, samples } = await history.undo();
        setStored(words);
        await readList();
        if (!held.current || !samples.length) return;
        await revisit(held.current, samples).catch((error) => setProblem(messageOf(error)));
      })
      .catch((error) => setProblem(`Not undone. ${messageOf(error)}`));
    undosUnderWay.current -= 1;
  };

  return {
    queue,
    listed,
    history,
    open,
    step,
    answer,
    undo,
    isUndoing,
    stored,
    setStored,
    problem,
    setProblem,
  };
}
