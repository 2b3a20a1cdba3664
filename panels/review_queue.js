// The Review panel's state: a queue, the cards fetched ahead of the curator, and verdicts on their way to disk.
const { React, recoil, __fos__: state } = window;
const { clamp, mediaUrl, usePolling, useSaving } = await window.mwdLoad("kit.js");

const CARDS_PER_REQUEST = 4;
const CARDS_BEFORE_NEIGHBOURS = 9;
const PICTURES_KEPT = 40;
const POLL_MILLISECONDS = 4000;

/** Holding the decoded images is what makes the next one appear at once. */
const decoded = new Map();
async function preload(path) {
  if (!path || decoded.has(path)) return;
  const image = Object.assign(new Image(), { src: mediaUrl(path) });
  decoded.set(path, image);
  if (decoded.size > PICTURES_KEPT) decoded.delete(decoded.keys().next().value);
  await image.decode().catch(() => {});
}

export function useReviewQueue(call, cardsAhead) {
  const [, redraw] = React.useReducer((count) => count + 1, 0);
  const [problem, setProblem] = React.useState(null);
  const [save, saving] = useSaving();
  // Keys can come faster than React renders, so the queue lives outside its state.
  const held = React.useRef(null);
  const queue = held.current;

  const open = (kind, anew) => {
    held.current = null;
    setProblem(null);
    redraw();
    save(() => call("queue", { kind, redraw: anew }, { withView: true })).then(
      (opened) => (held.current = { ...opened, cards: [], done: [], fetching: false, asking: false }),
      (error) => {
        held.current = { kind: kind ?? "view", entries: [], cards: [], done: [], position: 0 };
        setProblem(error.message);
      },
    ).finally(redraw);
  };
  React.useEffect(() => open(), [call]);
  const { view, filters, selectedSamples } = state;
  const inGrid = JSON.stringify([recoil.useRecoilValue(view), recoil.useRecoilValue(filters), [...recoil.useRecoilValue(selectedSamples).keys()]]);
  React.useEffect(() => void (held.current?.kind === "view" && open("view")), [inGrid]);

  // A new round or threshold relabels the cards that we hold. It never swaps the picture under the curator's finger.
  const followScorer = async () => {
    const asking = held.current;
    if (!asking?.scorer || asking.kind === "audit") return;
    const [earlier, now] = [asking.scorer, await call("scorer")];
    if (now.model === earlier.model && now.threshold === earlier.threshold) return;
    asking.cards.forEach((card) => Object.assign(card, { threshold: now.threshold, stale: card.stale || card.model !== now.model }));
    Object.assign(asking, { scorer: now, outdated: asking.kind !== "view" });
    redraw();
  };
  usePolling(followScorer, POLL_MILLISECONDS, [call]);

  const upcoming = (count) => Array.from({ length: count }, (_, step) => queue.position + step).filter((index) => index < queue.entries.length);

  React.useEffect(() => {
    if (!queue || queue.fetching) return;
    const missing = upcoming(cardsAhead).filter((index) => !queue.cards[index]);
    const indices = missing.slice(0, missing[0] === queue.position && !queue.cards.length ? 1 : CARDS_PER_REQUEST);
    if (!indices.length) return;
    queue.fetching = true;
    call("cards", { entries: indices.map((index) => queue.entries[index]), kind: queue.kind })
      .catch((error) => indices.map(() => ({ name: "", problem: error.message })))
      .then(async (cards) => {
        await Promise.all(cards.map((card) => preload(card.path)));
        indices.forEach((index, at) => (queue.cards[index] = cards[at]));
        queue.fetching = false;
        redraw();
      });
  });

  React.useEffect(() => {
    // Neighbours wait for the next cards, which would otherwise share the decoder's time with them.
    const free = queue && !queue.asking && upcoming(CARDS_BEFORE_NEIGHBOURS).every((index) => queue.cards[index]);
    const card = free && upcoming(2).map((index) => queue.cards[index]).find((one) => one?.origin === "frame" && !one.neighbours);
    if (!card) return;
    queue.asking = true;
    call("neighbours", { sample: card.sample }).catch(() => ({})).then((neighbours) => {
      Object.values(neighbours).forEach(preload);
      Object.assign(card, { neighbours });
      queue.asking = false;
      redraw();
    });
  });

  const show = (position) => {
    queue.position = clamp(position, 0, queue.entries.length);
    redraw();
  };
  const move = (position) => {
    show(position);
    save(() => call("move", { kind: queue.kind, position: queue.position })).catch(() => {});
  };

  /** Moves on at once, but a card shows its verdict only when the server has stored it. */
  const answer = (indices, verdict, next, onFailed) => {
    const step = { indices, position: queue.position, before: [] };
    const entries = indices.map((index) => queue.entries[index]);
    const cards = indices.map((index) => queue.cards[index]);
    cards.forEach((card) => (card.pending = (card.pending ?? 0) + 1));
    queue.done.push(step);
    show(next);
    const position = queue.position;
    save(async () => {
      const { action, samples } = await call("answer", { entries, verdict, kind: queue.kind, position })
        .finally(() => cards.forEach((card) => (card.pending -= 1)));
      Object.assign(step, { action, before: cards.map((card) => card.verdict) });
      cards.forEach((card) => (card.verdict = verdict));
      queue.lastStored = { verdict, cards };
      const unscored = (_, at) => verdict && queue.kind !== "audit" && cards[at].origin === "frame" && cards[at].probability == null;
      samples.filter(unscored).forEach((sample) => call("score", { sample }).catch(() => {}));
    }).catch((error) => {
      setProblem(`Not stored: ${verdict ?? "the withdrawal"} for ${queue.cards[indices[0]].name}. ${error.message} Answer it again.`);
      queue.done = queue.done.filter((other) => other !== step);
      onFailed();
      show(Math.min(queue.position, step.position));
    });
  };

  const undo = () => {
    const step = queue.done.pop();
    if (!step) return;
    move(step.position);
    save(async () => {
      if (!step.action) return;
      await call("undo", { action: step.action });
      step.indices.forEach((index, at) => (queue.cards[index].verdict = step.before[at]));
      queue.lastStored = null;
    }).catch((error) => setProblem(`Not undone. ${error.message}`));
  };

  return { queue, open, move, answer, undo, upcoming, saving, redraw, problem, setProblem };
}
