// The Deployments panel: a row for each deployment, whose cells can be edited.
const { React, recoil, __fos__: state, __foo__: operators, __mui__: mui } = window;
const { Button, KeyArea, Note, Problem, Row, Waiting, h, plural } = await window.mwdLoad("kit.js");
const { PLUGIN, messageOf, useCall } = await window.mwdLoad("requests.js");
const { StatusLine, UndoButton, useHistory } = await window.mwdLoad("history.js");
const { SheetTable, isProposed } = await window.mwdLoad("deployments_table.js");

const ROWS_A_PAGE = 50;

/** @type {(row: Payload.SheetRow, words: string) => boolean} */
const matches = ({ facts: { name, site, location, date } }, words) =>
  [name, site, location, date].join(" ").toLowerCase().includes(words.trim().toLowerCase());

export default function Deployments() {
  const call = useCall("mwd_deployments");
  const history = useHistory(call);
  const prompt = operators.usePromptOperatorInput();
  const [table, setTable] = React.useState(/** @type {Payload.SheetTable | null} */ (null));
  const [problem, setProblem] = React.useState(/** @type {string | null} */ (null));
  const [stored, setStored] = React.useState("");
  const [words, setWords] = React.useState("");
  const [page, setPage] = React.useState(1);
  /** @param {string} prefix */
  const fail = (prefix) => (/** @type {unknown} */ error) => setProblem(prefix + messageOf(error));
  const load = async () => setTable(await call("table"));
  React.useEffect(() => void load().catch(fail("")), [call, recoil.useRecoilValue(state.refresher)]);

  /** @type {import("./deployments_table.js").OnEdit} */
  const edit = (rows, cells, confirm = false) =>
    history
      .save(async () => {
        const request = call("edit", { rows: rows.map((row) => row.key), cells, confirm });
        const change = await history.track(request, ({ changed }) => changed);
        await load();
        setProblem(null);
        setStored(change.words);
      })
      .catch((error) => {
        setStored("");
        fail("Not stored. ")(error);
      });
  const undo = () =>
    history
      .save(async () => {
        const undone = await history.undo();
        await load();
        setStored(undone.words);
      })
      .catch(fail("Not undone. "));

  if (!table) return h(Waiting, { problem });
  const found = table.rows.filter((row) => matches(row, words));
  const proposed = found.filter((row) => isProposed(row.facts));
  const pages = Math.max(1, Math.ceil(found.length / ROWS_A_PAGE));
  const first = (Math.min(page, pages) - 1) * ROWS_A_PAGE;
  const toolBar = h(
    Row,
    null,
    h(mui.TextField, {
      size: "small",
      placeholder: "Find a name, site or date",
      value: words,
      onChange: (event) => setWords(event.target.value),
      "data-cy": "mwd-find",
    }),
    h(Note, null, plural(found.length, "deployment")),
    h(Button, { label: "Import a sheet", onClick: () => prompt(`${PLUGIN}/import_deployments`) }),
    proposed.length > 1 &&
      h(Button, { label: `Confirm ${proposed.length} proposals`, onClick: () => edit(proposed, {}, true) }),
    h(UndoButton, { history, onClick: undo }),
    pages > 1 &&
      h(mui.Pagination, { count: pages, page: Math.min(page, pages), onChange: (_, next) => setPage(next) }),
  );
  return h(
    KeyArea,
    { name: "mwd-deployments", actions: { z: undo }, large: false },
    toolBar,
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    h(SheetTable, { rows: found.slice(first, first + ROWS_A_PAGE), all: found, onEdit: edit }),
    table.notes.map((note) => h(Note, { key: note }, note)),
    h(StatusLine, { history, text: history.saving ? "Saving…" : stored }),
  );
}
