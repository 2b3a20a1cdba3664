// One species in one deployment: its frames, and the points on them that nobody has confirmed yet.
const { clamp, plural } = await window.mwdLoad("kit.js");
const { mediaUrl, messageOf } = await window.mwdLoad("requests.js");
const { startingAt } = await window.mwdLoad("count_rows.js");

const STEPS_AHEAD = 4;

/**
 * @import {Call, Place} from "./count_rows.js"
 * @typedef {Payload.CountFrame & {image?: HTMLImageElement}} Frame
 */

/**
 * @typedef {object} Draft
 * @property {number[][]} points
 * @property {string} typed A number that stands in place of the points.
 * @property {"proposed" | "kept" | "edited" | "confirmed"} source `kept` ones came along with a step.
 */

/** @param {Draft} draft */
export const numberOf = ({ points, typed }) => (typed ? Number(typed) : points.length);

/**
 * Holding the decoded image is what makes it appear at once.
 * @param {Frame} frame
 */
async function preload(frame) {
  if (!frame.path) return;
  frame.image = Object.assign(new Image(), { src: mediaUrl(frame.path) });
  await frame.image.decode().catch(() => {});
}

export class Case {
  /** @type {Payload.CountCase | undefined} */
  facts;
  /** @type {string | undefined} */
  problem;
  /** @type {Map<number, Frame>} */
  frames = new Map();
  /** @type {Map<number, Draft>} */
  drafts = new Map();
  /** @type {Set<number>} The positions that have been on screen, full size. */
  seen = new Set();
  /** @type {number[]} */
  listed = [];
  position = -1;
  /** @type {{position: number, by: number} | undefined} Where a step leads whose frame has not come yet. */
  wanted;
  /** How often it has gone to another moment, and not by a step. */
  jumps = 0;
  isFetching = false;
  wasAnswered = false;
  /** The species for which `facts.unseen` was last asked. */
  #askedUnseen = "";

  /**
   * @param {Call} call
   * @param {Place} place
   * @param {() => void} redraw
   */
  constructor(call, place, redraw) {
    this.call = call;
    this.place = place;
    this.redraw = redraw;
    this.loaded = this.#load().finally(redraw);
  }

  async #load() {
    try {
      const facts = await this.call("case", this.place);
      await Promise.all(facts.frames.slice(0, 1).map(preload));
      for (const frame of facts.frames) this.frames.set(frame.position, frame);
      this.listed = facts.frames.map((frame) => frame.position);
      this.position = this.listed[0] ?? -1;
      this.facts = facts;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }

  get frame() {
    return this.frames.get(this.position);
  }

  /**
   * Where nothing says that the species is there, a proposal would lie on some other animal.
   * @param {Frame} frame
   * @returns {Draft}
   */
  draftOf({ position, confirmed, points, proposed, is_sighted }) {
    const typed = confirmed && !points.length ? String(confirmed) : "";
    if (confirmed != null) return this.drafts.get(position) ?? { points, typed, source: "confirmed" };
    return this.drafts.get(position) ?? { points: is_sighted ? proposed : [], typed: "", source: "proposed" };
  }

  /** @param {(draft: Draft, frame: Frame) => Partial<Draft>} change */
  edit(change) {
    const { frame } = this;
    if (!frame?.path || this.wanted) return;
    const draft = this.draftOf(frame);
    this.drafts.set(frame.position, { ...draft, source: "edited", ...change(draft, frame) });
    this.list(frame.position);
    this.redraw();
  }

  /** @param {number} position */
  list(position) {
    if (!this.listed.includes(position)) this.listed.push(position);
  }

  /** @param {number} position */
  show(position, isAStep = false) {
    this.jumps += Number(!isAStep);
    this.position = position;
    this.wanted = undefined;
    this.redraw();
  }

  /** @param {number} by */
  turn(by) {
    const index = this.listed.indexOf(this.position);
    const next = this.listed.at(index < 0 ? 0 : (index + by) % this.listed.length);
    if (next !== undefined) this.show(next);
  }

  /** @param {number} by */
  step(by) {
    this.goTo((this.wanted?.position ?? this.position) + by, by);
  }

  /** @param {number} position */
  goTo(position, by = 0) {
    if (!this.facts?.length) return;
    const reachable = clamp(position, 0, this.facts.length - 1);
    this.wanted = { position: reachable, by };
    this.#arrive();
    this.#fetchAround(reachable, by);
  }

  #arrive() {
    const [from, to] = [this.frame, this.frames.get(this.wanted?.position ?? -1)];
    if (!to) return this.redraw();
    if (from && this.wanted?.by) this.#keepPoints(from, to);
    return this.show(to.position, Boolean(this.wanted?.by));
  }

  /**
   * A person's points come along for up to a second.
   * @param {Frame} from
   * @param {Frame} to
   */
  #keepPoints(from, to) {
    const [draft, apart] = [this.draftOf(from), Math.abs(to.position - from.position)];
    const isNear = from.seconds != null && to.seconds != null && apart <= from.per_second;
    if (!isNear || to.confirmed != null || this.drafts.get(to.position)?.source === "edited") return;
    if (draft.source !== "proposed" && draft.points.length && !draft.typed)
      this.drafts.set(to.position, { ...draft, source: "kept" });
  }

  /**
   * A frame that is waited for comes alone. The next few steps are then fetched together.
   * @param {number} position
   * @param {number} by
   */
  async #fetchAround(position, by) {
    const steps = this.frames.has(position)
      ? Array.from({ length: STEPS_AHEAD }, (_, step) => step + 1)
      : [0];
    const ahead = steps.map((step) => position + step * by);
    const positions = ahead.filter(
      (one) => one >= 0 && one < (this.facts?.length ?? 0) && !this.frames.has(one),
    );
    if (this.isFetching || !positions.some((one) => ahead.indexOf(one) < STEPS_AHEAD / 2)) return;
    this.isFetching = true;
    try {
      const frames = await this.call("frames", { ...this.place, positions });
      await frames.map(preload)[0];
      for (const frame of frames) this.frames.set(frame.position, frame);
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.isFetching = false;
    const { wanted } = this;
    const hasFailed = wanted && positions.includes(wanted.position) && !this.frames.has(wanted.position);
    if (wanted && !hasFailed) this.goTo(wanted.position, wanted.by);
    else this.show(this.position, true);
  }

  /** @param {number} number */
  unconfirmedAbove(number) {
    const most = Math.max(number, ...[...this.frames.values()].map((frame) => frame.confirmed ?? 0));
    const higher = [...this.drafts].filter(([, one]) => one.source === "edited" && numberOf(one) > most);
    return higher.sort(([, one], [, other]) => numberOf(other) - numberOf(one))[0]?.[0];
  }

  /** The next proposed frame that has no answer. */
  nextOpen() {
    const inTurn = startingAt(this.listed, this.listed.indexOf(this.position) + 1);
    return inTurn.find((position) => this.frames.get(position)?.confirmed == null);
  }

  /**
   * What it covers to rule out just these. It is fetched anew if they have changed since this case came.
   * @param {string[]} species
   */
  absenceOf(species) {
    const { facts, place } = this;
    if (!facts?.length || !species.includes(place.species)) return undefined;
    if (String(facts.unseen?.species) === String(species)) return facts.unseen ?? undefined;
    if (this.#askedUnseen === String(species)) return undefined;
    this.#askedUnseen = String(species);
    const asked = this.call("absence", { deployment: place.deployment, species });
    asked.then((unseen) => Object.assign(facts, { unseen })).then(this.redraw, () => {});
    return undefined;
  }

  /**
   * Why to ask before saying that there is none.
   * @param {Payload.Absence} absence
   */
  warningsOf({ warnings, brief_sightings: brief }) {
    const seen = [...this.seen];
    const { length } = brief.filter(([first, last]) => !seen.some((at) => first <= at && at <= last));
    const unseen = `That dismisses ${plural(length, "short sighting")} that you have not opened.`;
    const blind = this.frame?.path || seen.length ? [] : ["No frame of it can be shown."];
    return [...warnings, ...(length ? [unseen] : []), ...blind];
  }
}
