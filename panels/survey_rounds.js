// The Survey panel's table of training rounds.
const { React, __mui__: mui } = window;
const { Note, h, percent, plural } = await window.mwdLoad("kit.js");

const HEADINGS = ["Round", "Present", "Empty", "Blurred", "Recall", "Precision", "AUC"];

/** @param {{cells: React.ReactNode[]}} props */
function TableRow({ cells }) {
  const sx = { px: 0.5, borderColor: "divider" };
  return h(
    mui.TableRow,
    null,
    cells.map((cell, key) => h(mui.TableCell, { key, sx }, cell)),
  );
}

/** @param {{rounds: Payload.RoundRow[]}} props */
export function Rounds({ rounds }) {
  const { validation_size: size, validation_set: latestSet } = rounds[rounds.length - 1];
  const rows = rounds.map((round) => {
    const cells = [
      `${round.number} (${round.recipe})${round.validation_set === latestSet ? "" : " *"}`,
      round.present,
      round.empty,
      round.negatives,
      percent(round.recall) + (round.validation_is_independent ? "" : " †"),
      percent(round.precision),
      round.auc?.toFixed(3),
    ];
    return h(TableRow, { key: round.number, cells });
  });
  return h(
    React.Fragment,
    null,
    h(
      mui.Table,
      { size: "small", "data-cy": "mwd-rounds" },
      h(mui.TableHead, null, h(TableRow, { cells: HEADINGS })),
      h(mui.TableBody, null, rows),
    ),
    h(
      Note,
      null,
      `Measured on the same ${plural(size, "picture")}, which no round trains on.`,
      rounds.some((round) => !round.validation_is_independent) &&
        " † They also chose its threshold, or are an included survey's, which may flatter it.",
      rounds[0].validation_set !== latestSet && " * On another set.",
    ),
  );
}
