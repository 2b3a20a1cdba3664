// The time that counts: two handles to drag on a video's curve, and its deployment's chapters side by side.
const { React, __foo__: operators, __mui__: mui } = window;
const { ACCENT, Button, COVER, Note, Row, clamp, clock, h, plural } = await window.mwdLoad("kit.js");
const { PROPOSAL, isProposed, lengthOf } = await window.mwdLoad("deployments_table.js");

/**
 * @typedef {"start" | "end"} Edge
 * @typedef {Payload.DeploymentTimeline} Deployment
 * @typedef {(edge: Edge, share: number) => Promise<unknown>} OnMove
 */

const KEPT = "#2e9e5b";
const LEFT_OUT = "repeating-linear-gradient(135deg, #8886 0 5px, #8882 5px 10px)";
const SMALLEST_DRAG_PIXELS = 3;
const HINTS = { start: "Drag to where the camera has settled (I)", end: "Drag to where it is hauled (O)" };

/** @type {(span: {start: number, end: number}, seconds: number) => number} */
const shareOf = ({ start, end }, seconds) => (seconds - start) / (end - start || 1);
/** @type {(deployment: Deployment, share: number) => number} */
export const secondsAt = ({ open }, share) => open.start + share * (open.end - open.start);
/** @type {(from: number, to: number) => React.CSSProperties} */
const across = (from, to) => ({
  ...COVER,
  left: `${100 * clamp(from, 0, 1)}%`,
  width: `${100 * (clamp(to, 0, 1) - clamp(from, 0, 1))}%`,
});

/** @param {{from: number, to: number, label?: string, colour?: string}} props */
function LeftOut({ from, to, label, colour }) {
  if (clamp(to, 0, 1) - clamp(from, 0, 1) < 1e-3) return null;
  const style = {
    ...across(from, to),
    background: LEFT_OUT,
    color: colour,
    overflow: "hidden",
    fontSize: 12,
  };
  const words = h("div", { style: { textAlign: "center", whiteSpace: "nowrap" } }, label);
  return h("div", { style: { ...style, pointerEvents: "none" }, "data-cy": label && "mwd-left-out" }, words);
}

/** @param {Payload.DeploymentRow["start_by"]} decider */
const looksOf = (decider) =>
  decider === "proposal" ? { label: "On deck? Proposed", colour: PROPOSAL } : { label: "Not counted" };

/**
 * One whose edge lies in another chapter waits at the side, from where it can be dragged into this one.
 * @param {{edge: Edge, share: number, proposed: boolean, onDrag: (share: number | null) => void,
 *   onDrop: (share: number) => void}} props
 */
function Handle({ edge, share, proposed, onDrag, onDrop }) {
  const grabbedAt = React.useRef(/** @type {number | null} */ (null));
  /** @param {React.PointerEvent} event */
  const shareAt = ({ clientX, currentTarget }) => {
    const { left, width } = (currentTarget.parentElement ?? currentTarget).getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  };
  /** @param {React.PointerEvent} event */
  const hasMoved = ({ clientX }) =>
    grabbedAt.current !== null && Math.abs(clientX - grabbedAt.current) >= SMALLEST_DRAG_PIXELS;
  const colour = proposed ? PROPOSAL : KEPT;
  const line = {
    position: "absolute",
    inset: "0 7px",
    borderLeft: `2px ${proposed ? "dashed" : "solid"} ${colour}`,
  };
  const grip = { position: "absolute", inset: "calc(50% - 12px) 3px", borderRadius: 3, background: colour };
  const place = { ...COVER, left: `calc(${100 * clamp(share, 0, 1)}% - 8px)`, width: 16 };
  return h(
    "div",
    {
      title: HINTS[edge],
      "data-cy": `mwd-${edge}-handle`,
      style: {
        ...place,
        cursor: "ew-resize",
        touchAction: "none",
        opacity: share < 0 || share > 1 ? 0.35 : 1,
      },
      onPointerDown: (event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        grabbedAt.current = event.clientX;
      },
      onPointerMove: (event) => hasMoved(event) && onDrag(shareAt(event)),
      onPointerUp: (event) => (hasMoved(event) ? onDrop(shareAt(event)) : onDrag(null)),
      onPointerCancel: () => onDrag(null),
      onLostPointerCapture: () => {
        grabbedAt.current = null;
      },
    },
    h(mui.Box, { sx: line }),
    h(mui.Box, { sx: grip }),
  );
}

/**
 * Lies over the curve. The player follows a handle, so that one sees where it is put.
 * @param {{deployment: Deployment, onMove: OnMove, onSeek: (share: number) => void}} props
 */
export function CountedTime({ deployment: { facts, open, soak_end: soakEnd }, onMove, onSeek }) {
  const [dragged, setDragged] = React.useState(/** @type {{edge: Edge, share: number} | null} */ (null));
  const shares = { start: shareOf(open, facts.start_seconds), end: shareOf(open, facts.end_seconds) };
  const deciders = { start: facts.start_by, end: facts.end_by };
  if (dragged) [shares[dragged.edge], deciders[dragged.edge]] = [dragged.share, "person"];
  /** @param {Edge} edge */
  const handle = (edge) =>
    h(Handle, {
      edge,
      share: shares[edge],
      proposed: deciders[edge] === "proposal",
      onDrag: (share) => {
        setDragged(share === null ? null : { edge, share });
        if (share !== null) onSeek(share);
      },
      onDrop: (share) => onMove(edge, share).finally(() => setDragged(null)),
    });
  return h(
    React.Fragment,
    null,
    h(LeftOut, { from: 0, to: shares.start, ...looksOf(deciders.start) }),
    soakEnd != null &&
      h(LeftOut, { from: shareOf(open, soakEnd), to: shares.end, label: "After the soak time" }),
    h(LeftOut, { from: shares.end, to: 1, ...looksOf(deciders.end) }),
    (shares.end > 0 || dragged?.edge === "start") && handle("start"),
    (shares.start < 1 || dragged?.edge === "end") && handle("end"),
  );
}

/** @param {{deployment: Deployment}} props */
function Chapters({ deployment: { chapters, open, facts, soak_end: soakEnd } }) {
  const whole = { start: chapters[0].start, end: Math.max(...chapters.map(({ end }) => end)) };
  /** @param {Payload.ChapterBar} chapter */
  const bar = ({ video, name, start, end }) =>
    h(
      mui.ButtonBase,
      {
        key: video,
        title: `Open ${name}`,
        "data-cy": "mwd-chapter",
        style: across(shareOf(whole, start), shareOf(whole, end)),
        sx: {
          border: 1,
          borderColor: video === open.video ? ACCENT : "divider",
          overflow: "hidden",
          fontSize: 11,
        },
        onClick: () => operators.executeOperator("open_sample", { id: video }),
      },
      name,
    );
  return h(
    "div",
    { style: { position: "relative", flex: 1, minWidth: 120, height: 22 } },
    h(LeftOut, { from: 0, to: shareOf(whole, facts.start_seconds) }),
    h(LeftOut, { from: shareOf(whole, Math.min(facts.end_seconds, soakEnd ?? Infinity)), to: 1 }),
    chapters.map(bar),
  );
}

/**
 * A video that stands alone and counts in full needs none.
 * @param {{deployment: Deployment, onConfirm: () => void, onReject: (edges: Record<string, string>) => void}} props
 */
export function DeploymentBar({ deployment, onConfirm, onReject }) {
  const { facts, chapters, soak_end: soakEnd } = deployment;
  if (chapters.length < 2 && !facts.start_by && !facts.end_by && soakEnd == null) return null;
  const reject = () =>
    onReject({
      ...(facts.start_by === "proposal" && { start: "" }),
      ...(facts.end_by === "proposal" && { end: "" }),
    });
  const until = Math.min(facts.end_seconds, soakEnd ?? Infinity);
  const span = `from ${clock(facts.start_seconds)} to ${clock(until)}`;
  return h(
    Row,
    { flex: "none" },
    h(
      Note,
      { "data-cy": "mwd-counted" },
      `${facts.name}: ${lengthOf(facts.effort_seconds)} of effort, ${span}`,
    ),
    isProposed(facts) && h(Button, { label: "Confirm", hotkey: "C", colour: PROPOSAL, onClick: onConfirm }),
    isProposed(facts) && h(Button, { label: "Reject", onClick: reject }),
    facts.uncounted_animals > 0 &&
      h(
        Note,
        { color: ACCENT, "data-cy": "mwd-uncounted" },
        `This leaves out ${plural(facts.uncounted_animals, "verdict")} with an animal.`,
      ),
    chapters.length > 1 && h(Chapters, { deployment }),
  );
}
