// The passes of a scoring run that is under way, and what it has found since the grid was drawn.
const { React, __mui__: mui } = window;
const { Button, Note, Row, h, plural } = await window.mwdLoad("kit.js");

/** @type {Record<string, string>} */
const TITLES = {
  scan: "Scan, a frame a second",
  "closer look": "Closer look",
  rest: "The rest of the frames",
};
const SIGNS_OF_USE = ["pointerdown", "wheel", "keydown"];

/** @param {number} seconds */
function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 1) return "under a minute";
  return minutes < 90 ? `about ${plural(minutes, "minute")}` : `about ${(minutes / 60).toFixed(1)} hours`;
}

/** @param {{pass: Payload.PassRow, isCurrent: boolean}} props */
function Pass({ pass, isCurrent }) {
  const isDone = pass.done >= pass.total;
  const time = pass.seconds_left == null ? null : duration(pass.seconds_left);
  const waiting = time ? `will take ${time}` : "waiting";
  const state = isDone ? "done" : isCurrent ? (time ? `${time} left` : "starting") : waiting;
  return h(
    "div",
    { "data-cy": "mwd-pass" },
    h(Row, { justifyContent: "space-between" }, h(Note, null, TITLES[pass.name]), h(Note, null, state)),
    h(mui.LinearProgress, { variant: "determinate", value: isDone ? 100 : (100 * pass.done) / pass.total }),
  );
}

/** @param {{passes: Payload.PassRow[]}} props */
export function Passes({ passes }) {
  const current = passes.find((pass) => pass.done < pass.total);
  const rows = passes.map((pass) => h(Pass, { key: pass.name, pass, isCurrent: pass === current }));
  return h(mui.Stack, { spacing: 0.75 }, rows);
}

/**
 * Reloading loses a person's place in the grid, so once the page is in use, new results wait behind a button.
 * @param {{results: string, reloads: unknown, onReload: () => void}} props
 */
export function NewResults({ results, reloads, onReload }) {
  const [shown, setShown] = React.useState(results);
  const isInUse = React.useRef(false);
  React.useEffect(() => {
    const note = () => {
      isInUse.current = true;
    };
    for (const sign of SIGNS_OF_USE) window.addEventListener(sign, note, true);
    return () => {
      for (const sign of SIGNS_OF_USE) window.removeEventListener(sign, note, true);
    };
  }, []);
  React.useEffect(() => setShown(results), [reloads]);
  React.useEffect(() => {
    if (results !== shown && !isInUse.current) onReload();
  }, [results]);
  const button = { label: "Show the new results", "data-cy": "mwd-new-results", onClick: onReload };
  return results !== shown && isInUse.current ? h(Row, null, h(Button, button)) : null;
}
