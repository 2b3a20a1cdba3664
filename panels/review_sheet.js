// The contact sheet: a page of pictures that one key answers.
const { React, __mui__: mui } = window;
const { COLOURS, COVER, Note, h } = await window.mwdLoad("kit.js");
const { Crop, Picture } = await window.mwdLoad("picture.js");
const { hasPicture } = await window.mwdLoad("review_card.js");
const { heatmapOf, proposedFor, saidInWords, speciesWith } = await window.mwdLoad("review_species_card.js");

/**
 * @import {Heat} from "./picture.js"
 * @import {Card, Queue} from "./review_queue.js"
 * @typedef {{heat: Heat, heatOf?: string, listed: Payload.SpeciesChoice[]}} Look
 */

export const TILES = 12;
const LARGEST_CROP = 0.5; // of the picture; a larger one would only repeat it
const PAIR = { gap: 1, padding: 2, borderRadius: 4, background: "#8884" };
const VEIL = { ...COVER, display: "grid", placeItems: "center", color: "#fff", background: "#000b" };
/** @type {React.CSSProperties} */
const CORNER = { position: "absolute", left: 0, bottom: 0, padding: "0 4px", fontSize: 12, color: "#fff" };

/**
 * Whether the queue's own question is still open for this card.
 * @type {(card: Card | undefined, queue: Queue | null) => boolean}
 */
export function isUnanswered(card, queue) {
  const said = [...(card?.said?.present ?? []), ...(card?.said?.absent ?? [])];
  if (card?.pending) return false;
  if (queue?.species) return !said.includes(queue.species);
  if (queue?.kind !== "unnamed" || card?.verdict !== "present") return !card?.verdict;
  return !card.said?.present.length && !card.wasAnsweredHere;
}

/**
 * A page of the look-alikes that begin at the queue's position.
 * @param {Queue} queue
 */
export function groupAt({ entries, position }) {
  const group = entries[position]?.group;
  const page = entries.slice(position, position + TILES);
  const end = page.findIndex((entry) => !group || entry.group !== group);
  return page.slice(0, end < 0 ? TILES : end).map((_, step) => position + step);
}

/**
 * How far back the last page of look-alikes began, if the queue has just left one.
 * @type {(queue: Queue, openedUp: Payload.Entry[]) => number}
 */
export function groupBefore({ entries, position }, openedUp) {
  const last = entries[position - 1];
  if (!last?.group || openedUp.includes(last)) return 0;
  const first = entries.slice(0, position).findLastIndex((one) => one.group !== last.group) + 1;
  return (position - first) % TILES || TILES;
}

/** @param {{card: Card, listed: Payload.SpeciesChoice[]}} props */
function Badge({ card, listed }) {
  const { scope, probability, verdict } = card;
  const guess = speciesWith(listed, proposedFor(card)).map(({ name }) => `${name}?`);
  const text = [scope !== "frame" && `whole ${scope}`, guess.join(" ") || probability?.toFixed(2), verdict]
    .filter(Boolean)
    .join(", ");
  return text && h("span", { style: { ...CORNER, background: verdict ? COLOURS[verdict] : "#000a" } }, text);
}

/**
 * A crop comes with its whole picture, since a name rules the other species out of all of that.
 * @param {{card?: Card, chosen: boolean, isOpen: boolean, onClick: () => void} & Look} props
 */
function Tile({ card, chosen, isOpen, heat, heatOf, listed, onClick }) {
  if (!card) return h(mui.Skeleton, { variant: "rectangular", height: "100%" });
  if (!hasPicture(card)) return h(Note, { p: 1 }, `${card.name} ${card.problem}`);
  const answered = saidInWords(card.said, listed) || card.verdict;
  const whyNot = answered && !isOpen ? `Stays ${answered}` : card.pending ? "Saving…" : "Left out";
  const { path, size, crop } = card;
  /** @type {React.CSSProperties} */
  const style = { display: "flex", cursor: "pointer", minHeight: 0, position: "relative", ...(crop && PAIR) };
  return h(
    "div",
    { role: "checkbox", "aria-checked": chosen, title: card.name, "data-cy": "mwd-tile", onClick, style },
    crop && crop[2] * crop[3] < LARGEST_CROP && h(Crop, { path, size, box: crop }),
    h(
      Picture,
      crop
        ? { path, size, alike: crop }
        : { path, size, heatmap: heatmapOf(card, heatOf), heat, alike: card.alike ?? card.unlike },
      !crop && h(Badge, { card, listed }),
      !chosen && !crop && h("div", { style: VEIL }, whyNot),
    ),
    !chosen && crop && h("div", { style: VEIL }, whyNot),
  );
}

/**
 * @param {object} props
 * @param {number[]} props.page
 * @param {Queue} props.queue
 * @param {number[]} props.chosen
 * @param {Look} props.look
 * @param {boolean} props.wide
 * @param {(index: number) => void} props.onToggle
 */
export function ContactSheet({ page, queue, chosen, look, wide, onToggle }) {
  const { cards } = queue;
  const hasCrops = Boolean(cards[page[0]]?.crop);
  const columns = hasCrops ? (page.length > 8 || (wide && page.length > 4) ? 3 : 2) : wide ? 4 : 3;
  const rows = Math.ceil((hasCrops ? page.length : TILES) / columns);
  const gridTemplate = `repeat(${rows}, 1fr) / repeat(${columns}, 1fr)`;
  const tiles = page.map((index) =>
    h(Tile, {
      key: index,
      card: cards[index],
      chosen: chosen.includes(index),
      isOpen: isUnanswered(cards[index], queue),
      ...look,
      onClick: () => onToggle(index),
    }),
  );
  return h(
    React.Fragment,
    null,
    h(
      Note,
      null,
      "Click the pictures that differ, to leave them out. One key answers the rest, and the next key those.",
    ),
    h("div", { style: { flex: 1, minHeight: 0, display: "grid", gridTemplate, gap: 4 } }, tiles),
  );
}
