// The table of deployments. A cell is stored when it is left, and Enter goes on to the one below.
const { React, recoil, __fos__: state, __foo__: operators, __mui__: mui } = window;
const { ACCENT, Button, Row, clock, h, plural } = await window.mwdLoad("kit.js");

/**
 * @typedef {(rows: Payload.SheetRow[], cells: Record<string, string>, confirm?: boolean) => Promise<void>} OnEdit
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title
 * @property {number} letters
 * @property {(facts: Payload.DeploymentRow) => string | number | null} text
 * @property {string} [example]
 */

export const PROPOSAL = "#d9a21b";

/** @param {Payload.DeploymentRow} facts */
export const isProposed = ({ start_by, end_by }) => start_by === "proposal" || end_by === "proposal";
/** @param {number} seconds */
export const lengthOf = (seconds) =>
  seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`;

/** @type {Column[]} */
const COLUMNS = [
  { name: "name", title: "Deployment", letters: 16, text: (facts) => facts.name },
  {
    name: "start",
    title: "Start",
    letters: 7,
    text: (facts) => (facts.videos ? clock(facts.start_seconds) : ""),
  },
  { name: "end", title: "End", letters: 7, text: (facts) => (facts.videos ? clock(facts.end_seconds) : "") },
  {
    name: "soak_time",
    title: "Soak (min)",
    letters: 6,
    text: (facts) => facts.soak_seconds && Number((facts.soak_seconds / 60).toFixed(3)),
    example: "60",
  },
  {
    name: "date",
    title: "Date and time",
    letters: 18,
    text: (facts) => facts.date?.slice(0, 19).replace("T", " ") ?? null,
    example: "2024-07-14 08:30",
  },
  { name: "site", title: "Site", letters: 13, text: (facts) => facts.site },
  {
    name: "position",
    title: "Latitude, longitude",
    letters: 20,
    text: ({ latitude, longitude }) => (latitude == null ? null : `${latitude}, ${longitude}`),
    example: "-14.66, 145.46",
  },
  { name: "depth", title: "Depth (m)", letters: 6, text: (facts) => facts.depth_m },
  { name: "bait", title: "Bait", letters: 9, text: (facts) => facts.bait },
  { name: "time_zone", title: "Time zone", letters: 15, text: (facts) => facts.time_zone, example: "UTC+10" },
  { name: "location", title: "Location", letters: 12, text: (facts) => facts.location },
  { name: "status", title: "Status", letters: 8, text: (facts) => facts.status },
  { name: "observer", title: "Observer", letters: 12, text: (facts) => facts.observer },
];
const OF_ONE_DEPLOYMENT = ["name", "start", "end"];
const TABLE = {
  borderCollapse: "separate",
  borderSpacing: 0,
  fontSize: 13,
  whiteSpace: "nowrap",
  "& td, & th": { borderBottom: 1, borderColor: "divider", bgcolor: "background.paper", px: 0.5, py: 0.25 },
  "& th": { position: "sticky", top: 0, zIndex: 1, textAlign: "left", px: 1 },
  "& tr > :first-of-type": { position: "sticky", left: 0 },
  "& th:first-of-type": { zIndex: 2 },
  "& input": {
    font: "inherit",
    color: "inherit",
    bgcolor: "transparent",
    border: 0,
    p: 0.5,
    minWidth: "100%",
  },
  "& input:hover": { bgcolor: "action.hover" },
  "& input:focus": { outline: `1px solid ${ACCENT}` },
};

/** @param {HTMLInputElement} input */
function goDown(input) {
  const below = input.closest("tr")?.nextElementSibling?.querySelector(`input[name=${input.name}]`);
  const next = below ?? input.closest("[tabindex]");
  if (next instanceof HTMLElement) next.focus();
}

/**
 * @param {{column: Column, value: string, label: string, hint?: string, proposed?: boolean,
 *   onStore: (text: string) => Promise<void>}} props
 */
function Cell({ column, value, label, hint, proposed, onStore }) {
  const [draft, setDraft] = React.useState(/** @type {string | null} */ (null));
  const store = async () => {
    if (draft !== null && draft !== value) await onStore(draft);
    setDraft((now) => (now === draft ? null : now));
  };
  const input = h("input", {
    name: column.name,
    value: draft ?? value,
    placeholder: hint,
    title: proposed ? "Proposed, and not yet confirmed" : column.example && `Such as ${column.example}`,
    "aria-label": `${column.title} of ${label}`,
    autoComplete: "off",
    style: { width: `${column.letters + 1}ch`, ...(proposed && { color: PROPOSAL, fontStyle: "italic" }) },
    onChange: (event) => setDraft(event.target.value),
    onFocus: (event) => event.target.select(),
    onBlur: store,
    onKeyDown: (event) => {
      if (event.key === "Enter") goDown(event.currentTarget);
      if (event.key === "Escape") setDraft(null);
    },
  });
  return h("td", null, input);
}

/** @param {{row: Payload.SheetRow, onEdit: OnEdit}} props */
function Effort({ row, onEdit }) {
  const { videos, stills, effort_seconds: effort, uncounted_animals: uncounted } = row.facts;
  const showsVideos = recoil.useRecoilValue(state.mediaType) === "video";
  const files = [videos && plural(videos, "video"), stills && plural(stills, "still")].filter(Boolean);
  const open = () => operators.executeOperator("open_sample", { id: row.video });
  return h(
    "td",
    null,
    h(
      Row,
      { flexWrap: "nowrap", px: 0.5 },
      h("span", { "data-cy": "mwd-effort" }, videos ? `${lengthOf(effort)} in ` : "", files.join(" and ")),
      row.video && showsVideos && h(Button, { label: "Open", onClick: open }),
      isProposed(row.facts) &&
        h(Button, { label: "Confirm", colour: PROPOSAL, onClick: () => onEdit([row], {}, true) }),
      uncounted > 0 && h("span", { style: { color: ACCENT } }, `${plural(uncounted, "animal")} left out`),
    ),
  );
}

/** @param {{rows: Payload.SheetRow[], all: Payload.SheetRow[], onEdit: OnEdit}} props */
export function SheetTable({ rows, all, onEdit }) {
  /** @type {(cells: React.ReactNode[], effort: React.ReactNode) => React.ReactNode[]} */
  const withEffort = ([name, ...rest], effort) => [name, effort, ...rest];
  /** @param {Payload.SheetRow} row */
  const line = (row) => {
    const { facts } = row;
    const proposed = { start: facts.start_by === "proposal", end: facts.end_by === "proposal" };
    const cells = COLUMNS.map((column) =>
      h(Cell, {
        column,
        value: String(column.text(facts) ?? ""),
        label: facts.name,
        proposed: (column.name === "start" || column.name === "end") && proposed[column.name],
        onStore: (text) => onEdit([row], { [column.name]: text }),
      }),
    );
    return h("tr", { key: row.key, "data-cy": "mwd-row" }, ...withEffort(cells, h(Effort, { row, onEdit })));
  };
  const forAll = COLUMNS.map((column) =>
    OF_ONE_DEPLOYMENT.includes(column.name)
      ? h("td", null, column.name === "name" && h("em", { style: { padding: 4 } }, `All ${all.length}`))
      : h(Cell, {
          column,
          value: "",
          label: "all",
          hint: "Set all",
          onStore: (text) => onEdit(all, { [column.name]: text }),
        }),
  );
  const titles = withEffort(
    COLUMNS.map(({ title }) => h("th", null, title)),
    h("th", null, "Effort"),
  );
  const body = h(
    "tbody",
    null,
    all.length > 1 && h("tr", null, ...withEffort(forAll, h("td"))),
    rows.map(line),
  );
  return h(
    mui.Box,
    { sx: { flex: "0 1 auto", minHeight: 120, overflow: "auto" } },
    h(mui.Box, { component: "table", sx: TABLE }, h("thead", null, h("tr", null, ...titles)), body),
  );
}
