// Ways to another frame: the proposed ones, and the whole deployment as a curve.
const { __mui__: mui } = window;
const { ACCENT, COLOURS, COVER, HEAT, h, pointOf } = await window.mwdLoad("kit.js");
const { mediaUrl } = await window.mwdLoad("requests.js");
const { numberOf } = await window.mwdLoad("count_case.js");

/**
 * @import {Draft} from "./count_case.js"
 * @import {OpenCase} from "./count_state.js"
 */

/** @param {{draft: Draft, size: number} & App.Props<"span">} props */
export function Tally({ draft, size, ...rest }) {
  const isConfirmed = draft.source === "confirmed";
  const background = isConfirmed ? COLOURS.present : "#000b";
  const box = { top: 2, left: 2, padding: "0 0.35em", borderRadius: 4, color: "#fff", background };
  return h(
    "span",
    { style: { position: "absolute", ...box, fontSize: size, pointerEvents: "none" }, ...rest },
    `${numberOf(draft)}${isConfirmed ? " ✓" : ""}`,
  );
}

/** @param {{shown: OpenCase}} props */
export function Proposals({ shown }) {
  const frames = shown.listed.flatMap((position) => shown.frames.get(position) ?? []);
  const tiles = frames.map((frame) => {
    const draft = shown.draftOf(frame);
    const outline = frame.position === shown.position ? `3px solid ${ACCENT}` : "none";
    const sx = { flex: "0 1 auto", minHeight: 40, aspectRatio: "16 / 9", bgcolor: "action.hover", outline };
    const style = { ...COVER, objectFit: /** @type {const} */ ("contain") };
    return h(
      mui.ButtonBase,
      { key: frame.position, sx, "data-cy": "mwd-proposal", onClick: () => shown.show(frame.position) },
      frame.path && h("img", { src: mediaUrl(frame.path), alt: frame.name, style, draggable: false }),
      (numberOf(draft) > 0 || draft.source === "confirmed") && h(Tally, { draft, size: 13 }),
    );
  });
  return h(
    mui.Stack,
    { spacing: 0.75, sx: { width: "min(170px, 18%)", p: "3px", overflowY: "auto" } },
    tiles,
  );
}

/** @param {{shown: OpenCase, facts: Payload.CountCase}} props */
export function Crowding({ shown, facts: { curve, length } }) {
  const parts = curve.length;
  /** @type {(position: number, fill: string, top: number) => React.ReactNode} */
  const mark = (position, fill, top) => {
    const x = ((position + 0.5) / length) * parts;
    const line = { stroke: fill, strokeWidth: 3, vectorEffect: "non-scaling-stroke" };
    return h("line", { key: `${position} ${top}`, x1: x, x2: x, y1: top, y2: 1, ...line });
  };
  return h(
    mui.Box,
    { sx: { height: 26, flex: "none", bgcolor: "action.hover" } },
    h(
      "svg",
      {
        viewBox: `0 0 ${parts} 1`,
        preserveAspectRatio: "none",
        style: { width: "100%", height: "100%", cursor: "pointer", display: "block" },
        "data-cy": "mwd-crowding",
        onPointerDown: (event) =>
          shown.goTo(curve[Math.min(Math.floor(pointOf(event)[0] * parts), parts - 1)][1]),
      },
      h("title", null, "How crowded the counted time seems. Click to go there."),
      h("path", { fill: HEAT, opacity: 0.5, d: curve.map(([high], x) => `M${x} 1v${-high}h1V1z`).join("") }),
      shown.listed.map((position) => mark(position, "#808080", 0.6)),
      mark(shown.wanted?.position ?? shown.position, ACCENT, 0),
    ),
  );
}
