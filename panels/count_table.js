// The table of deployments by species.
const { React, __mui__: mui } = window;
const { ACCENT, COLOURS, Note, Row, h } = await window.mwdLoad("kit.js");

/** @import {Place, Rows} from "./count_rows.js" */

const LOOKS = {
  "& .person": { bgcolor: `${COLOURS.present}40`, fontWeight: "bold" },
  "& .model": { fontStyle: "italic" },
  "& .waits": { bgcolor: `${ACCENT}40` },
};
const STUCK = { position: "sticky", bgcolor: "background.paper", fontWeight: "normal", px: 1, py: 0.5 };
const TABLE = {
  ...LOOKS,
  "& table": { borderCollapse: "separate", borderSpacing: "2px", fontSize: 14 },
  "& thead th": { ...STUCK, top: 0, zIndex: 1 },
  "& tbody th": { ...STUCK, left: 0, textAlign: "left", whiteSpace: "nowrap" },
  "& td": { p: 0, minWidth: 64, textAlign: "center" },
  "& td button": { all: "unset", display: "block", width: "100%", py: 0.5, cursor: "pointer" },
  "& td button:hover, & td button:focus-visible": { outline: `2px solid ${ACCENT}` },
};

/** @param {Payload.CountCell | undefined} cell */
export function cellText(cell) {
  if (!cell) return "…";
  const { number, decided_by: by, unchecked } = cell;
  if (number == null) return by === "not counted" ? "seen" : "?";
  return by === "person" ? `${number} ✓${unchecked ? ` ▲${unchecked}` : ""}` : String(number);
}

/** @param {Payload.CountCell} cell */
export function cellSentence({ number, decided_by: by, doubt, unchecked }) {
  if (by === "not counted") return "It came, and nobody has counted it yet.";
  if (by === "not ruled out") return `Not ruled out: ${doubt}.`;
  const more = unchecked ? ` The model sees ${unchecked} in a frame that nobody has counted.` : "";
  return `MaxN is ${number}, by ${by === "person" ? "a person" : "the model"}.${more}`;
}

/**
 * Plain elements, and drawn again only when its row changes, as a season has thousands of cells.
 * @typedef {object} RowProps
 * @property {string} deployment
 * @property {Map<string, Payload.CountCell> | undefined} cells
 * @property {Payload.CountColumn[]} columns
 * @property {(place: Place) => void} onOpen
 */
const TableRow = React.memo(
  /** @param {RowProps} props */
  ({ deployment, cells, columns, onOpen }) => {
    const own = columns.map(({ key }) => {
      const cell = cells?.get(key);
      const onClick = () => onOpen({ deployment, species: key });
      return h(
        "td",
        { key, className: cell && `${cell.decided_by} ${cell.waits ? "waits" : ""}`, "data-cy": "mwd-cell" },
        h("button", { type: "button", title: cell && cellSentence(cell), onClick }, cellText(cell)),
      );
    });
    return h("tr", null, h("th", { scope: "row" }, deployment), own);
  },
  (old, now) => old.cells === now.cells && old.columns === now.columns,
);

const LEGEND = [
  ["person", "3 ✓", "by a person"],
  ["model", "3", "by the model"],
  ["", "▲5", "the model sees more"],
  ["waits", "seen", "not counted"],
  ["waits", "?", "not ruled out"],
];

/** @param {{table: Rows, outline: Payload.CountOutline, onOpen: (place: Place) => void}} props */
export function CountTable({ table, outline: { deployments, species }, onOpen }) {
  const headings = species.map(({ key, name }) => h("th", { key, scope: "col" }, name));
  const rows = deployments.map((deployment) =>
    h(TableRow, { key: deployment, deployment, cells: table.rows.get(deployment), columns: species, onOpen }),
  );
  const legend = LEGEND.map(([className, sign, meaning]) =>
    h(Note, { key: meaning }, h("span", { className, style: { padding: "0 6px" } }, sign), ` ${meaning}`),
  );
  return h(
    React.Fragment,
    null,
    h(
      mui.Box,
      { sx: { ...TABLE, flex: 1, minHeight: 0, overflow: "auto" }, "data-cy": "mwd-maxn" },
      h("table", null, h("thead", null, h("tr", null, h("th"), headings)), h("tbody", null, rows)),
    ),
    h(Row, { sx: LOOKS, columnGap: 2 }, legend, h(Note, null, "Orange cells wait for you.")),
  );
}
