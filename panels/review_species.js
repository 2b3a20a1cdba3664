// The list beside the picture from which species are chosen: by number key, by typed letters, or by a click.
const { React, __mui__: mui } = window;
const { ACCENT, Button, COLOURS, Note, Row, clamp, focusArea, h } = await window.mwdLoad("kit.js");
const { folded, speciesMatching } = await window.mwdLoad("review_typing.js");

/**
 * @import {Choice} from "./review_replies.js"
 * @typedef {ReturnType<typeof useChoosing>} Choosing
 */

export const NUMBER_KEYS = 9;
const LINE = {
  justifyContent: "start",
  gap: 1,
  px: 0.5,
  py: "2px",
  flex: "none",
  font: "inherit",
  fontSize: 13,
  borderRadius: 1,
};

/** @type {(one: Choice, other: Choice) => boolean} */
const isSame = (one, other) => (one.key ?? folded(one.name)) === (other.key ?? folded(other.name));

/**
 * @param {object} options
 * @param {Payload.SpeciesChoice[]} options.listed
 * @param {unknown} options.subject What is on screen. Ticks do not carry over to the next.
 * @param {string[]} options.named The species that it has already.
 * @param {(choices: Choice[]) => boolean} options.store False if nothing can be answered now.
 */
export function useChoosing({ listed, subject, named, store }) {
  const box = React.useRef(/** @type {HTMLInputElement | null} */ (null));
  const [typed, setTyped] = React.useState({ text: "", at: /** @type {number | null} */ (null) });
  const [several, setSeveral] = React.useState(/** @type {{of: unknown, ticked: Choice[]} | null} */ (null));
  const ticked = several && several.of === subject ? several.ticked : null;
  const already = listed.filter(({ key }) => named.includes(key));

  /** @param {string} text */
  const type = (text) => setTyped({ text, at: null });
  const leaveBox = () => {
    type("");
    focusArea(box.current);
  };
  /** @param {Choice[]} choices */
  const finish = (choices) => {
    if (!store(choices)) return;
    setSeveral(null);
    leaveBox();
  };
  /** @param {Choice} choice */
  const tick = (choice) => {
    const before = ticked ?? already;
    const others = before.filter((one) => !isSame(one, choice));
    setSeveral({ of: subject, ticked: others.length < before.length ? others : [...others, choice] });
  };
  /** @param {Choice} choice */
  const choose = (choice) => (ticked ? tick(choice) : finish([choice]));
  /** @param {string} letters */
  const startTyping = (letters) => {
    type(letters);
    box.current?.focus();
  };
  const toggleSeveral = () => setSeveral(ticked ? null : { of: subject, ticked: already });
  const byNumber = listed.slice(0, NUMBER_KEYS).flatMap((one, index) => [
    [`${index + 1}`, () => choose(one)],
    [`Shift+${index + 1}`, () => tick(one)],
  ]);
  /** @type {import("./kit.js").Actions} */
  const actions = {
    ...Object.fromEntries(byNumber),
    0: () => ticked?.length || finish([]),
    "+": toggleSeveral,
    " ": () => startTyping(""),
    "/": () => startTyping(""),
  };
  return {
    listed,
    box,
    typed,
    setTyped,
    type,
    leaveBox,
    ticked,
    tick,
    choose,
    finish,
    startTyping,
    toggleSeveral,
    actions,
  };
}

/**
 * What the letters find, and last the offer to list them as a new species. That is never marked unasked, or a
 * slip in spelling would list it.
 * @param {Choosing} choosing
 */
function linesOf({ listed, typed: { text, at }, ticked }) {
  const name = text.trim();
  if (!name)
    return { lines: /** @type {Choice[]} */ ([...listed, ...(ticked ?? []).filter(({ key }) => !key)]), at };
  const found = speciesMatching(listed, name);
  const isListed = found.some((one) => folded(one.name) === folded(name));
  return { lines: isListed ? found : [...found, { name }], at: at ?? (found.length ? 0 : null) };
}

/** @param {{choosing: Choosing}} props */
function NameBox({ choosing }) {
  const { box, typed, ticked } = choosing;
  const { lines, at } = linesOf(choosing);
  const marked = at === null ? null : lines[at];
  /** @param {number} by */
  const move = (by) => choosing.setTyped({ ...typed, at: clamp((at ?? -1) + by, 0, lines.length - 1) });
  /** @param {Choice} choice */
  const isTicked = (choice) => ticked?.some((one) => isSame(one, choice));
  const enter = () => {
    if (marked) choosing.finish([...(ticked ?? []), ...(isTicked(marked) ? [] : [marked])]);
    else if (typed.text.trim()) move(1);
    else if (ticked?.length) choosing.finish(ticked);
  };
  const andAnother = () => {
    if (!marked) return move(1);
    if (!isTicked(marked)) choosing.tick(marked);
    choosing.type("");
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    Enter: enter,
    "+": andAnother,
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Escape: choosing.leaveBox,
  };
  return h(mui.InputBase, {
    inputRef: box,
    value: typed.text,
    placeholder: "Type a name (Space)",
    inputProps: {
      "aria-label": "Type a species' name",
      "data-cy": "mwd-type-name",
      spellCheck: false,
      maxLength: 200,
    },
    sx: {
      px: 1,
      fontSize: 13,
      border: 1,
      borderRadius: 1,
      borderColor: "divider",
      "&.Mui-focused": { borderColor: ACCENT },
    },
    onChange: ({ target }) => choosing.type(target.value),
    onKeyDown: (event) => {
      event.stopPropagation();
      const act = keys[event.key];
      if (!act || event.nativeEvent.isComposing) return;
      event.preventDefault();
      if (!event.repeat || event.key.startsWith("Arrow")) act();
    },
  });
}

/** @param {{hotkey?: string, text: string, isTicked?: boolean, isMarked?: boolean} & App.Props<typeof mui.ButtonBase>} props */
function Line({ hotkey, text, isTicked, isMarked, ...rest }) {
  const line = React.useRef(/** @type {HTMLButtonElement | null} */ (null));
  React.useEffect(() => {
    if (isMarked) line.current?.scrollIntoView({ block: "nearest" });
  }, [isMarked]);
  const paint = isTicked
    ? { bgcolor: COLOURS.present, color: "#fff" }
    : { "&:hover": { bgcolor: "action.hover" } };
  const sx = { ...LINE, ...paint, boxShadow: isMarked ? `inset 0 0 0 2px ${ACCENT}` : "none" };
  return h(
    mui.ButtonBase,
    { ref: line, sx, title: text, tabIndex: -1, "aria-pressed": Boolean(isTicked), ...rest },
    h("kbd", { style: { width: 10, flex: "none", opacity: 0.75, fontSize: 11 } }, hotkey),
    h(mui.Typography, { noWrap: true, fontSize: "inherit" }, text),
  );
}

/** @param {{choosing: Choosing, rulesOut: boolean, onRulesOut: (rulesOut: boolean) => void, onEdit: () => void}} props */
export function SpeciesPalette({ choosing, rulesOut, onRulesOut, onEdit }) {
  const { listed, ticked, typed } = choosing;
  const { lines, at } = linesOf(choosing);
  /** @type {(choice: Choice, index: number) => React.ReactNode} */
  const line = (choice, index) => {
    const place = listed.findIndex(({ key }) => key === choice.key);
    return h(Line, {
      key: choice.key ?? `new ${choice.name}`,
      hotkey: place >= 0 && place < NUMBER_KEYS && !typed.text ? `${place + 1}` : "",
      text: choice.key ? choice.name : `New species: ${choice.name}`,
      isTicked: ticked?.some((one) => isSame(one, choice)),
      isMarked: index === at,
      "data-cy": "mwd-species-choice",
      onClick: ({ shiftKey }) => {
        (shiftKey ? choosing.tick : choosing.choose)(choice);
        choosing.type("");
      },
    });
  };
  const none = () => choosing.finish([]);
  return h(
    mui.Stack,
    { spacing: 0.5, width: "clamp(150px, 24%, 260px)", flex: "none", minHeight: 0, "data-cy": "mwd-palette" },
    h(NameBox, { choosing }),
    h(mui.Stack, { flex: "0 1 auto", minHeight: 0, overflow: "auto" }, lines.map(line)),
    h(
      mui.Stack,
      { flex: "1 0 auto", borderTop: 1, borderColor: "divider" },
      h(Line, {
        hotkey: "0",
        text: "None of these",
        title: "An animal, but none of these",
        disabled: Boolean(ticked?.length),
        onClick: none,
      }),
      h(Line, {
        hotkey: "+",
        text: "Several species",
        isTicked: Boolean(ticked),
        onClick: choosing.toggleSeveral,
      }),
    ),
    h(
      Row,
      {
        flexWrap: "nowrap",
        spacing: 0.25,
        component: "label",
        title: "Untick this if you name only some of what you see",
      },
      h(mui.Checkbox, {
        size: "small",
        checked: rulesOut,
        style: { color: ACCENT, padding: 0 },
        onChange: () => onRulesOut(!rulesOut),
      }),
      h(Note, { noWrap: true, fontSize: 13 }, "Others are absent"),
    ),
    h(Button, { label: "Edit the list", "data-cy": "mwd-edit-species", onClick: onEdit }),
  );
}
