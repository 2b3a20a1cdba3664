// Small parts of the Identify panel.
const { React, __mui__: mui } = window;
const { ACCENT, Button, Note, Row, clock, h, mediaUrl } = await window.mwdLoad("kit.js");

export const titleOf = (photo) => photo.file + (photo.seconds == null ? "" : ` at ${clock(photo.seconds)}`);

export function Tile({ path, title, note, chosen, faded, width = 120, ...rest }) {
  const picture = { width: "100%", aspectRatio: "4 / 3", objectFit: "contain", display: "grid", placeItems: "center" };
  const sx = { width, flex: "none", display: "block", p: 0.5, borderRadius: 1, border: 2, borderColor: chosen ? ACCENT : "transparent", bgcolor: "action.hover", opacity: faded ? 0.45 : 1 };
  return h(
    mui.ButtonBase,
    { sx, "aria-pressed": Boolean(chosen), ...rest },
    path ? h("img", { src: mediaUrl(path), alt: "", loading: "lazy", draggable: false, style: picture }) : h(Note, { component: "span", style: picture }, "Not connected"),
    title && h(mui.Typography, { component: "span", display: "block", variant: "body2", color: "text.primary", noWrap: true, title }, title),
    note && h(Note, { component: "span", display: "block", variant: "caption", noWrap: true, title: note }, note),
  );
}

/** Asks for a name; with `names`, for one of those. `onName` resolves to whether it was stored. */
export function NameField({ label, initial = "", names, confirm, onName, onClose }) {
  const [name, setName] = React.useState(initial);
  const [sending, setSending] = React.useState(false);
  const field = React.useRef();
  const list = React.useId();
  const onSubmit = async (event) => {
    event.preventDefault();
    if (sending || !name.trim()) return;
    setSending(true);
    field.current.focus(); // or, if the name is refused, the next letters would be the panel's keys
    if (await onName(name)) onClose();
    else setSending(false);
  };
  const onKeyDown = (event) => {
    event.stopPropagation();
    if (event.key === "Escape") onClose();
  };
  // The panel takes the focus after a click on one of its buttons, so this must come later.
  React.useEffect(() => {
    const input = field.current;
    const panel = input.closest("[tabindex]");
    const take = () => {
      input.focus();
      input.select();
    };
    take();
    const timer = setTimeout(() => document.activeElement === input || take());
    return () => {
      clearTimeout(timer);
      panel.focus({ preventScroll: true });
    };
  }, []);
  return h(
    Row,
    { component: "form", justifyContent: "center", onSubmit, onKeyDown },
    h(Note, null, label),
    h(mui.TextField, { inputRef: field, size: "small", value: name, autoComplete: "off", onChange: ({ target }) => setName(target.value), inputProps: { list, "aria-label": label, "data-cy": "mwd-name-field", style: { padding: "4px 8px" } } }),
    h("datalist", { id: list }, names?.map((value) => h("option", { key: value, value }))),
    h(Button, { label: confirm, hotkey: "Enter", filled: true, type: "submit", disabled: sending || !name.trim() }),
    h(Button, { label: "Cancel", hotkey: "Esc", onClick: onClose }),
  );
}
