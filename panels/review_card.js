// One picture of the Review panel, with its caption and the moments before and after.
const { React, __mui__: mui } = window;
const { COLOURS, Centred, Note, Row, clock, h } = await window.mwdLoad("kit.js");
const { mediaUrl } = await window.mwdLoad("requests.js");
const { Picture } = await window.mwdLoad("picture.js");

/**
 * @import {Heat} from "./picture.js"
 * @import {Card} from "./review_queue.js"
 * @typedef {keyof NonNullable<Card["neighbours"]> | null} Side
 * @typedef {Card & {sample: string, path: string, size: number[]}} PictureCard
 */

/** @type {Partial<Record<Payload.Mark["scope"], string>>} */
const SCOPES = {
  sighting: "Your answer covers this whole sighting",
  video: "Your answer covers this whole video",
};

/**
 * @param {Card | undefined} card
 * @returns {card is PictureCard}
 */
export const hasPicture = (card) => Boolean(card?.path);

/** @param {{card: Card}} props */
function Score({ card: { probability, threshold = 1, stale } }) {
  if (probability == null) return null;
  const level = stale ? "Older model" : probability >= threshold ? "Sighted" : "Low score";
  return h(mui.Chip, { size: "small", "data-cy": "mwd-score", label: `${level}: ${probability.toFixed(2)}` });
}

/** @param {{verdict: Payload.Verdict}} props */
function VerdictChip({ verdict }) {
  const sx = { bgcolor: COLOURS[verdict], color: "#fff" };
  return h(mui.Chip, { size: "small", label: verdict, "data-cy": "mwd-verdict", sx });
}

/** @param {{card: Card}} props */
function Caption({ card }) {
  const when = card.span ? card.span.map(clock).join(" to ") : card.seconds != null && clock(card.seconds);
  const scope = card.scope && SCOPES[card.scope];
  return h(
    Row,
    null,
    h(mui.Typography, { variant: "body2", noWrap: true, "data-cy": "mwd-name" }, card.name),
    when && h(Note, null, when),
    h(Score, { card }),
    card.verdict && h(VerdictChip, { verdict: card.verdict }),
    card.origin === "negative" &&
      h(Note, null, "A blurred copy: empty accepts it, and any other answer removes it"),
    scope && h(Note, null, scope),
    card.alike && h(Note, null, "The box shows what is like your example"),
  );
}

/** @param {{card: PictureCard, flicked: Side, onFlick: (side: Side) => void}} props */
function Neighbours({ card, flicked, onFlick }) {
  /** @type {(side: Side, label: string) => React.ReactNode} */
  const tile = (side, label) => {
    const path = side ? card.neighbours?.[side] : card.path;
    const sx = {
      height: 72,
      aspectRatio: "16 / 9",
      bgcolor: "action.hover",
      opacity: side === flicked ? 1 : 0.7,
    };
    return h(
      mui.ButtonBase,
      { key: label, disabled: !path, onClick: () => onFlick(side), sx },
      path &&
        h("img", {
          src: mediaUrl(path),
          alt: label,
          title: label,
          "data-cy": `mwd-${side ?? "now"}`,
          style: { width: "100%", height: "100%", objectFit: "contain" },
        }),
    );
  };
  const tiles = [tile("before", "Just before"), tile(null, "This frame"), tile("after", "Just after")];
  return h(
    Row,
    { justifyContent: "center", flexWrap: "nowrap", height: 72 },
    card.origin === "frame" && tiles,
  );
}

/** @param {{card: Card, heat: Heat, flicked: Side, onFlick: (side: Side) => void}} props */
export function CardView({ card, heat, flicked, onFlick }) {
  const caption = h(Caption, { card });
  if (!hasPicture(card))
    return h(Centred, null, caption, h(Note, null, `${card.problem} Press S to skip it.`));
  const neighbour = flicked && card.neighbours?.[flicked];
  return h(
    React.Fragment,
    null,
    caption,
    h(Picture, {
      path: neighbour ?? card.path,
      size: card.size,
      heatmap: neighbour ? undefined : card.heatmap,
      heat,
      alike: neighbour ? undefined : card.alike,
    }),
    h(Neighbours, { card, flicked, onFlick }),
  );
}
