/** The transcript that is being corrected, and its history. */
import { isBlank, keyOf } from "./segment.js";

/**
 * @typedef {import("./segment.js").Segment} Segment
 * @typedef {{remove: Segment[], add: Segment[]}} Change
 * @typedef {{row: number, from: number, to: number}} Caret
 * @typedef {Change & {before?: Caret, after?: Caret}} Step
 *
 * @typedef {object} Summary
 * @property {number} duration
 * @property {string | null} language
 * @property {string | null} task
 * @property {boolean} [is_subtitles]
 * @property {import("./timing.js").Span[]} [left_out]
 */

const MOST_STEPS = 1000;

/**
 * Segments are removed by what they are, and not by their place, as on the server.
 * @param {Segment[]} segments
 * @param {Change} change
 * @returns {Segment[]}
 */
export function changed(segments, { remove, add }) {
  const gone = new Set([...remove, ...add].map(keyOf));
  return inOrder([...segments.filter((it) => !gone.has(keyOf(it))), ...add]);
}

/** @param {Segment[]} segments */
const inOrder = (segments) => segments.sort((a, b) => a.start - b.start || a.rank - b.rank);

/** @param {Segment} segment */
const contentOf = ({ rank, speaker, text, words }) =>
  [
    rank,
    speaker,
    text.trim(),
    ...words.map((it) => `${it.start} ${it.end} ${it.probability}`),
  ].join();

export class Draft {
  /** @type {Segment[]} in order of their starts; blank ones are only shown, and never saved */
  segments = [];
  /** @type {Summary} */
  summary = { duration: 0, language: null, task: null };
  /** @type {Step[]} */
  done = [];
  /** @type {Step[]} */
  undone = [];
  /** @type {((change?: Change) => void)[]} they get no change for what was saved elsewhere */
  listeners = [];
  #lastRow = 0;

  /** @param {number | undefined} row */
  at(row) {
    return this.segments.find((segment) => segment.row === row);
  }

  /**
   * Makes a change that cannot be undone.
   * @param {Change} change
   */
  apply(change) {
    for (const segment of change.add) segment.row ??= ++this.#lastRow;
    this.segments = changed(this.segments, change);
    for (const listener of this.listeners) listener(change);
  }

  /**
   * @param {Step} step
   * @param {boolean} [goesOn] it is undone together with the step before, whose segment it replaces
   */
  edit(step, goesOn = false) {
    const last = this.done[this.done.length - 1];
    if (goesOn && last) Object.assign(last, { add: step.add, after: step.after });
    else this.done.push(step);
    this.done.splice(0, this.done.length - MOST_STEPS);
    this.undone = [];
    this.apply(step);
  }

  /**
   * @param {boolean} forwards
   * @returns {Step | undefined} what was done; nothing if its segments were changed elsewhere
   */
  travel(forwards) {
    const step = (forwards ? this.undone : this.done).pop();
    if (!step) return undefined;
    const move = forwards ? step : { remove: step.add, add: step.remove, after: step.before };
    const present = new Map(this.segments.map((segment) => [keyOf(segment), segment]));
    if (!move.remove.every((it) => isBlank(it) || present.has(keyOf(it)))) return undefined;
    (forwards ? this.done : this.undone).push(step);
    this.apply(move);
    return move;
  }

  /**
   * Takes over what is saved. Segments that are unchanged stay the same objects.
   * @param {Segment[]} saved
   */
  adopt(saved) {
    const byKey = new Map(this.segments.map((segment) => [keyOf(segment), segment]));
    const savedKeys = new Set(saved.map(keyOf));
    const replaced = this.segments.filter((it) => !savedKeys.has(keyOf(it)));
    const freeRows = new Map(replaced.filter((it) => !isBlank(it)).map((it) => [it.start, it.row]));
    const segments = saved.map((segment) => {
      const own = byKey.get(keyOf(segment));
      byKey.delete(keyOf(segment));
      if (own && contentOf(own) === contentOf(segment)) return own;
      const row = own?.row ?? freeRows.get(segment.start) ?? ++this.#lastRow;
      if (!own) freeRows.delete(segment.start);
      return { ...segment, row };
    });
    this.segments = inOrder([...segments, ...replaced.filter(isBlank)]);
    for (const listener of this.listeners) listener();
  }
}
