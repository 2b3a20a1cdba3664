// The contact sheet: a page of pictures that one key answers.
const { React, __mui__: mui } = window;
const { COLOURS, COVER, Note, Picture, h, mediaUrl } = await window.mwdLoad("kit.js");

export const TILES = 12;

function Tile({ card, chosen, heat, onClick }) {
  if (!card) return h(mui.Skeleton, { variant: "rectangular", height: "100%" });
  if (!card.path) return h(Note, { p: 1 }, `${card.name} ${card.problem}`);
  const badge = [card.scope !== "frame" && `whole ${card.scope}`, card.probability?.toFixed(2), card.verdict].filter(Boolean).join(", ");
  const corner = { position: "absolute", left: 0, bottom: 0, padding: "0 4px", fontSize: 12, color: "#fff", background: COLOURS[card.verdict] ?? "#000a" };
  const veil = { ...COVER, display: "grid", placeItems: "center", color: "#fff", background: "#000b" };
  return h(
    "div",
    { role: "checkbox", "aria-checked": chosen, title: card.name, "data-cy": "mwd-tile", onClick, style: { display: "flex", cursor: "pointer", minHeight: 0 } },
    h(
      Picture,
      { src: mediaUrl(card.path), size: card.size, heatmap: heat.shown && card.heatmap, opacity: heat.opacity },
      badge && h("span", { style: corner }, badge),
      !chosen && h("div", { style: veil }, card.verdict ? `Stays ${card.verdict}` : card.pending ? "Saving…" : "Left out"),
    ),
  );
}

export function ContactSheet({ page, cards, chosen, heat, wide, onToggle }) {
  const columns = wide ? 4 : 3;
  const tile = (index) => h(Tile, { key: index, card: cards[index], chosen: chosen.includes(index), heat, onClick: () => onToggle(index) });
  return h(
    React.Fragment,
    null,
    h(Note, null, "Click the pictures that differ, to leave them out. One key answers the rest, and the next key those."),
    h("div", { style: { flex: 1, minHeight: 0, display: "grid", gridTemplate: `repeat(${TILES / columns}, 1fr) / repeat(${columns}, 1fr)`, gap: 4 } }, page.map(tile)),
  );
}
