// The contact sheet: a page of pictures that one key answers.
const { React, __mui__: mui } = window;
const { COLOURS, COVER, Note, h } = await window.mwdLoad("kit.js");
const { Picture } = await window.mwdLoad("picture.js");
const { hasPicture } = await window.mwdLoad("review_card.js");

/**
 * @import {Heat} from "./picture.js"
 * @import {Card} from "./review_queue.js"
 */

export const TILES = 12;
const VEIL = { ...COVER, display: "grid", placeItems: "center", color: "#fff", background: "#000b" };
/** @type {React.CSSProperties} */
const CORNER = { position: "absolute", left: 0, bottom: 0, padding: "0 4px", fontSize: 12, color: "#fff" };

/** @param {{card: Card}} props */
function Badge({ card: { scope, probability, verdict } }) {
  const text = [scope !== "frame" && `whole ${scope}`, probability?.toFixed(2), verdict]
    .filter(Boolean)
    .join(", ");
  return text && h("span", { style: { ...CORNER, background: verdict ? COLOURS[verdict] : "#000a" } }, text);
}

/** @param {{card?: Card, chosen: boolean, heat: Heat, onClick: () => void}} props */
function Tile({ card, chosen, heat, onClick }) {
  if (!card) return h(mui.Skeleton, { variant: "rectangular", height: "100%" });
  if (!hasPicture(card)) return h(Note, { p: 1 }, `${card.name} ${card.problem}`);
  const whyNot = card.verdict ? `Stays ${card.verdict}` : card.pending ? "Saving…" : "Left out";
  const style = { display: "flex", cursor: "pointer", minHeight: 0 };
  return h(
    "div",
    { role: "checkbox", "aria-checked": chosen, title: card.name, "data-cy": "mwd-tile", onClick, style },
    h(
      Picture,
      { path: card.path, size: card.size, heatmap: card.heatmap, heat, alike: card.alike },
      h(Badge, { card }),
      !chosen && h("div", { style: VEIL }, whyNot),
    ),
  );
}

/**
 * @param {object} props
 * @param {number[]} props.page
 * @param {(Card | undefined)[]} props.cards
 * @param {number[]} props.chosen
 * @param {Heat} props.heat
 * @param {boolean} props.wide
 * @param {(index: number) => void} props.onToggle
 */
export function ContactSheet({ page, cards, chosen, heat, wide, onToggle }) {
  const columns = wide ? 4 : 3;
  const gridTemplate = `repeat(${TILES / columns}, 1fr) / repeat(${columns}, 1fr)`;
  const tiles = page.map((index) =>
    h(Tile, {
      key: index,
      card: cards[index],
      chosen: chosen.includes(index),
      heat,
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
