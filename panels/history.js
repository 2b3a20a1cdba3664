// Changes and their undoing, in the order of the keys. The history itself is the server's.
const { React, recoil, __fos__: state } = window;
const { Button, Note, h } = await window.mwdLoad("kit.js");
const { usePolling, useSaving } = await window.mwdLoad("requests.js");

const POLL_MILLISECONDS = 4000;

/** @typedef {ReturnType<typeof useHistory>} History */

/** @param {Payload.Change} change */
export const changedSomething = ({ samples }) => samples.length > 0;

/** @param {Payload.Call<keyof Payload.Panels>} call */
export function useHistory(call) {
  const { save, inTurn, saving } = useSaving();
  const [last, setLast] = React.useState(/** @type {string | null} */ (null));
  const [version, markChanged] = React.useReducer((count) => count + 1, 0);
  // Whether each change tried here was stored. A Z meant for one that was not must spare the one before.
  const attempts = React.useRef(/** @type {boolean[]} */ ([]));
  const latestQuestion = React.useRef(0);

  const askForLast = async () => {
    const question = ++latestQuestion.current;
    const action = await call("last_action");
    if (question === latestQuestion.current) setLast(action);
  };
  usePolling(askForLast, POLL_MILLISECONDS, [call, version, recoil.useRecoilValue(state.refresher)]);

  /**
   * Every request that makes an action passes through here, during its turn in `save`.
   * @template T
   * @param {Promise<T>} request
   * @param {(value: T) => boolean} isAction
   */
  const track = async (request, isAction) => {
    let stored = false;
    try {
      const value = await request;
      stored = isAction(value);
      return value;
    } finally {
      attempts.current.push(stored);
      markChanged();
    }
  };

  /** During its turn in `save`. Resolves to words for the user, and the images that changed. */
  const undo = async () => {
    const wasStored = attempts.current.at(-1) ?? true;
    const action = wasStored ? await call("undo") : null;
    attempts.current.pop();
    markChanged();
    if (action) return { words: `Undone: ${action.summary}`, samples: action.samples };
    return { words: wasStored ? "Nothing to undo" : "Nothing undone, as that was not stored", samples: [] };
  };

  return { save, inTurn, saving, track, undo, last };
}

/** @param {{history: History, onClick: () => void}} props */
export const UndoButton = ({ history: { last, saving }, onClick }) =>
  h(Button, {
    label: "Undo",
    hotkey: "Z",
    title: last ? `Undo: ${last}` : undefined,
    disabled: !last && !saving,
    "data-cy": "mwd-undo",
    onClick,
  });

/**
 * What was just stored or undone; or, until then, what Z would take back.
 * @param {{history: History, text: string}} props
 */
export const StatusLine = ({ history: { last }, text }) =>
  h(
    Note,
    { noWrap: true, textAlign: "center", height: 20, flex: "none", maxWidth: "100%" },
    h("span", { "data-cy": "mwd-stored" }, text),
    !text && last && h("span", { "data-cy": "mwd-undoable" }, `Z would undo: ${last}`),
  );
