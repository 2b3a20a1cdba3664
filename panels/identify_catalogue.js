// The catalogue: every individual, and one individual's photos, to rename, merge or split.
const { React, __mui__: mui } = window;
const { Button, Centred, Note, Problem, Row, h, plural } = await window.mwdLoad("kit.js");
const { NameField, Tile, titleOf } = await window.mwdLoad("identify_parts.js");

const GRID = { flex: 1, minHeight: 0, overflow: "auto", alignItems: "flex-start", alignContent: "flex-start" };

/** The answer to a request, asked again after each change. */
function useFetched(call, method, parameters, version) {
  const [fetched, setFetched] = React.useState({});
  React.useEffect(() => {
    let wanted = true;
    call(method, parameters).then((value) => wanted && setFetched({ value }), (error) => wanted && setFetched({ problem: error.message }));
    return () => void (wanted = false);
  }, [call, version]);
  return fetched;
}

const Waiting = ({ problem }) => h(Centred, null, problem ? h(Problem, { text: problem }) : h(mui.CircularProgress));

function Individuals({ call, identify, onOpen }) {
  const { value: individuals, problem } = useFetched(call, "catalogue", {}, identify.version);
  const [search, setSearch] = React.useState("");
  if (!individuals) return h(Waiting, { problem });
  const tile = ({ name, photos, days, path }) => {
    const years = [...new Set([days[0], days.at(-1)].map((day) => day?.slice(0, 4)))].join("–");
    return h(Tile, { key: name, path, width: 160, title: name, note: plural(photos, "photo") + (years && `, ${years}`), "data-cy": "mwd-individual", onClick: () => onOpen(name) });
  };
  const field = { size: "small", placeholder: "Find a name", value: search, inputProps: { style: { padding: "4px 8px" } } };
  return h(
    React.Fragment,
    null,
    h(Row, null, h(mui.TextField, { ...field, onChange: ({ target }) => setSearch(target.value), onKeyDown: (event) => event.stopPropagation() }), h(Note, null, plural(individuals.length, "individual"))),
    h(Row, GRID, individuals.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase())).map(tile)),
  );
}

function Individual({ call, identify, name, onOpen, onLocate }) {
  const { value: photos, problem } = useFetched(call, "individual", { name }, identify.version);
  const [clicked, setClicked] = React.useState([]);
  const [asking, setAsking] = React.useState(null);
  if (!photos) return h(Waiting, { problem });
  const chosen = photos.filter((photo) => clicked.includes(photo.sample));
  const samples = chosen.map((photo) => photo.sample);
  const some = plural(samples.length, "photo");
  const following = (other) => (stored) => {
    if (stored) onOpen(other.trim());
    return stored;
  };
  const questions = {
    rename: { label: "New name", initial: name, confirm: "Rename", onName: (other) => identify.change("rename", { name, new_name: other }, `${name} renamed to ${other}`).then(following(other)) },
    merge: {
      label: `${name} is the same animal as`,
      names: identify.standing.names.filter((other) => other !== name),
      confirm: "Merge",
      onName: (into) => identify.change("merge", { name, into }, `${name} merged into ${into}`).then(following(into)),
    },
    split: { label: `New name for ${some}`, initial: identify.standing.free_name, confirm: "Split", onName: (other) => identify.change("split", { samples, new_name: other }, `${some} of ${name} split off as ${other}`) },
  };
  const tile = (photo) => h(Tile, {
    key: photo.sample,
    path: photo.path,
    width: 200,
    title: photo.day ?? "No date",
    note: titleOf(photo),
    chosen: chosen.includes(photo),
    "data-cy": "mwd-photo",
    onClick: () => setClicked(chosen.includes(photo) ? samples.filter((other) => other !== photo.sample) : [...samples, photo.sample]),
  });
  const days = new Set(photos.map((photo) => photo.day).filter(Boolean)).size;
  return h(
    React.Fragment,
    null,
    h(
      Row,
      null,
      h(Button, { label: "All individuals", onClick: () => onOpen(null) }),
      h(mui.Typography, { variant: "h6", "data-cy": "mwd-individual-name" }, name),
      h(Note, null, `${plural(photos.length, "photo")} on ${plural(days, "day")}. Click photos to choose them.`),
    ),
    h(Row, GRID, photos.map(tile)),
    asking
      ? h(NameField, { key: asking, ...questions[asking], onClose: () => setAsking(null) })
      : h(
        Row,
        { justifyContent: "center" },
        h(Button, { label: "Rename", onClick: () => setAsking("rename") }),
        h(Button, { label: "Merge into…", disabled: identify.standing.names.length < 2, onClick: () => setAsking("merge") }),
        h(Button, { label: "Split off", disabled: !chosen.length || chosen.length === photos.length, onClick: () => setAsking("split") }),
        h(Button, { label: "Take the name away", disabled: !chosen.length || identify.pending > 0, onClick: () => identify.change("unname", { samples }, `${some} no longer ${name}`) }),
        h(Button, { label: "Correct region", disabled: chosen.length !== 1 || !chosen[0].path, onClick: () => onLocate(chosen[0]) }),
      ),
  );
}

export function Catalogue({ opened, ...shared }) {
  return shared.identify.standing.names.includes(opened) ? h(Individual, { key: opened, name: opened, ...shared }) : h(Individuals, shared);
}
