// The three kinds of answer that the Review panel stores: a verdict, names, and yes or no for one species.

/**
 * @typedef {{entries: Payload.Entry[], kind: Payload.QueueKind, position: number}} Place
 * @typedef {object} Reply
 * @property {Payload.Verdict | null} [verdict] What its cards then show, if that changes.
 * @property {string | null} words None for a withdrawal.
 * @property {(call: Payload.Call<"mwd_review">, place: Place) => Promise<Payload.Change | Payload.Named>} send
 * @typedef {{name: string, key?: string}} Choice A species that is not listed yet has no key.
 */

/** @type {(verdict: Payload.Verdict | null) => Reply} */
export const verdictReply = (verdict) => ({
  verdict,
  words: verdict,
  send: (call, place) => call("answer", { ...place, verdict }),
});

/** @type {(choices: Choice[], asked: Payload.SpeciesChoice[], watched: boolean) => Reply} */
export const namesReply = (choices, asked, watched) => ({
  verdict: "present",
  words: choices.map(({ name }) => name).join(" and ") || "an animal, but none of these",
  send: (call, place) =>
    call("name_species", {
      ...place,
      present: choices.flatMap(({ key }) => key ?? []),
      new_names: choices.flatMap(({ key, name }) => (key ? [] : name)),
      asked: asked.map(({ key }) => key),
      watched,
    }),
});

/** @type {(species: Payload.SpeciesChoice, isPresent: boolean | null, watched: boolean) => Reply} */
export const speciesReply = ({ key, name }, isPresent, watched) => ({
  verdict: isPresent ? "present" : undefined,
  words: isPresent === null ? null : isPresent ? name : `no ${name}`,
  send: (call, place) =>
    call("answer_on_species", { ...place, species: key, is_present: isPresent, watched }),
});
