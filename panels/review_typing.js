// Typing a species' name: which species the letters find, and keeping those letters from the panel's own keys.
const { React } = window;
const { handleKey, isInAField, isShortcut, keyName } = await window.mwdLoad("kit.js");

const NEXT_LETTER_MILLISECONDS = 600;

/** @param {string} text */
export const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
/** @param {string} text */
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * The best first: the whole name, its start, the starts of its words, its initials, and last any part of it.
 * @type {(listed: Payload.SpeciesChoice[], text: string) => Payload.SpeciesChoice[]}
 */
export function speciesMatching(listed, text) {
  const [typed, parts] = [folded(text), wordsOf(text)];
  /** @param {string} name */
  const rankOf = (name) => {
    const [whole, words] = [folded(name), wordsOf(name)];
    const rank = [
      whole === typed,
      whole.startsWith(typed),
      parts.length > 0 && parts.every((part) => words.some((word) => word.startsWith(part))),
      words.map((word) => word[0]).join("") === typed,
      typed.length > 2 && whole.includes(typed),
    ].indexOf(true);
    return rank < 0 ? Infinity : rank;
  };
  return listed
    .map((one) => ({ one, rank: Math.min(rankOf(one.name), rankOf(one.scientific ?? "") + 1.5) }))
    .filter(({ rank }) => rank < Infinity)
    .sort((a, b) => a.rank - b.rank)
    .map(({ one }) => one);
}

/**
 * A name may be typed without opening the box first. A letter that is no key of the panel opens it. One that is a key,
 * and also begins a word of some listed name, waits a moment: the E of "eel" must not call the picture empty.
 * @param {import("./kit.js").Actions} actions
 * @param {Payload.SpeciesChoice[]} listed
 * @param {(letters: string) => void} startTyping
 */
export function useTypingKeys(actions, listed, startTyping) {
  const held = React.useRef(
    /** @type {{letter: string, name: string, act: () => void, timer: number} | null} */ (null),
  );
  /** @param {string} letters */
  const beginAName = (letters) =>
    listed.some(({ name, scientific }) =>
      [...wordsOf(name), folded(scientific ?? "")].some((word) => word.startsWith(folded(letters))),
    );

  /** @param {React.KeyboardEvent} event */
  return (event) => {
    const name = keyName(event, actions);
    const isOnAControl =
      event.target instanceof Element && event.target.matches("button, [role], [type=checkbox]");
    const isForTheControl = isInAField(event) || (isOnAControl && (name === "Enter" || name === " "));
    if (isForTheControl || ["Shift", "Control", "Alt", "AltGraph", "Meta"].includes(name)) return;
    const [first, action] = [held.current, actions[name]];
    const isLetter = /^\p{L}$/u.test(event.key) && !isShortcut(event);
    if (!first && !(isLetter && (!action || beginAName(event.key)))) return handleKey(event, actions);
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (!first && !action) return startTyping(event.key);
    if (!first) {
      const act = () => {
        held.current = null;
        action?.(event);
      };
      held.current = {
        letter: event.key,
        name,
        act,
        timer: window.setTimeout(act, NEXT_LETTER_MILLISECONDS),
      };
      return;
    }
    clearTimeout(first.timer);
    held.current = null;
    const letters = first.letter + (isLetter ? event.key : "");
    if (name === "Enter" || (isLetter && (!action || beginAName(letters)))) return startTyping(letters);
    const isTakenBack = ["Escape", "Backspace"].includes(name) || (name === "z" && first.name !== "z");
    if (isTakenBack) return;
    // Any other second key came before the next picture did, so it must not answer that.
    first.act();
    if (name === "z") action?.(event);
  };
}
