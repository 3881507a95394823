/** A segment as a value, which is never changed, and the segments that editing makes from it. */
import { clamp, fitWords, toMillisecond, UNSPACED } from "./timing.js";

/**
 * @typedef {import("./timing.js").Word} Word
 *
 * @typedef {object} Segment as in src/edit/draft.h
 * @property {number} start
 * @property {number} end
 * @property {string} text
 * @property {string | null} speaker
 * @property {number} channel
 * @property {string | null} language
 * @property {number} rank
 * @property {Word[]} words empty if it has no word times
 * @property {number} [row] which of the page's rows shows it; its later versions have the same
 * @property {boolean} [isGap] it stands for speech that the model left out
 *
 * @typedef {{word: Word, from: number, to: number}} Place a word in the text that is shown
 */

const DOUBTFUL_BELOW = 0.5;
const NO_LEVELS = new Uint8Array();
const BEGINS_UNSPACED = new RegExp(`^\\P{L}*${UNSPACED}`, "u");

/** @param {string} text */
const withoutSpaces = (text) => text.replace(/[ \t-\r]/g, "");

/** @param {Segment} segment */
export const isBlank = (segment) => !/[^ \n]/.test(segment.text);

/** @param {Word} word */
export const isDoubtful = (word) => word.probability !== null && word.probability < DOUBTFUL_BELOW;

/** @param {Segment} segment */
export const labelOf = ({ speaker, channel }) => speaker ?? (channel ? `Channel ${channel}` : "");

/**
 * @template T
 * @param {(segment: Segment) => T} compute
 * @returns {(segment: Segment) => T}
 */
function remembered(compute) {
  /** @type {WeakMap<Segment, T>} */
  const results = new WeakMap();
  return (segment) => {
    const result = results.get(segment) ?? compute(segment);
    results.set(segment, result);
    return result;
  };
}

/** What a segment is known by, here and to the server. */
export const keyOf = remembered(({ start, end, channel, speaker, text }) =>
  [toMillisecond(start), toMillisecond(end), channel, speaker ?? "", text]
    .map((it) => withoutSpaces(String(it)))
    .join(" "),
);

/**
 * Spaces take the place of what no format can hold, so that the length stays the same.
 * @param {string} text
 */
export const cleaned = (text) => text.replace(/(?!\n)[\p{Cc}\p{Cs}\u2028\u2029]/gu, " ");

/** Without the space that joins it to the segment before. */
export const textOf = remembered((segment) => cleaned(segment.text).replace(/^ /, ""));

/** @param {string} text */
const spaced = (text) => (BEGINS_UNSPACED.test(text) ? text : ` ${text}`);

/**
 * @param {string} text
 * @param {Word[]} words
 * @returns {Place[] | undefined} if they spell it
 */
function locate(text, words) {
  const places = [];
  let at = 0;
  const skipSpaces = () => {
    while (text[at] === " " || text[at] === "\n") at++;
  };
  for (const word of words) {
    skipSpaces();
    const from = at;
    for (const character of withoutSpaces(cleaned(word.text))) {
      skipSpaces();
      if (!text.startsWith(character, at)) return undefined;
      at += character.length;
    }
    if (at > from) places.push({ word, from, to: at });
  }
  skipSpaces();
  return at === text.length ? places : undefined;
}

/** Its words, with estimated times where it has none. */
export const placesOf = remembered((segment) => {
  const text = textOf(segment);
  return (
    locate(text, segment.words) ??
    locate(text, fitWords(text, segment.words, segment, NO_LEVELS, false)) ??
    []
  );
});

export const doubtsOf = remembered((segment) => segment.words.filter(isDoubtful).length);

/**
 * The same, each with the space that stands before it in the text.
 * @param {Segment} segment
 * @param {Uint8Array} levels
 * @returns {Word[]}
 */
export function wordsOf(segment, levels) {
  const text = textOf(segment);
  if (!segment.words.length) return fitWords(spaced(text), [], segment, levels, false);
  return placesOf(segment).map(({ word, from, to }, index, places) => ({
    ...word,
    text: index ? text.slice(places[index - 1].to, to) : spaced(text.slice(from, to)),
  }));
}

/**
 * The word that an offset is in, or else the next, or else the last.
 * @param {Segment} segment
 * @param {number} offset
 * @returns {Place | undefined}
 */
export function placeAt(segment, offset) {
  const places = placesOf(segment);
  const touches = (/** @type {Place} */ it, /** @type {number} */ index) =>
    offset < it.to || (offset === it.to && places[index + 1]?.from !== offset);
  return places.find(touches) ?? places[places.length - 1];
}

/**
 * @param {Segment} segment
 * @param {string} shown
 * @param {Uint8Array} levels
 * @returns {Segment}
 */
export function withText(segment, shown, levels) {
  // One that is typed first must not be taken for the joining space.
  const text = shown.startsWith(" ") ? ` ${cleaned(shown)}` : spaced(cleaned(shown));
  return {
    ...segment,
    text,
    words: fitWords(text, wordsOf(segment, levels), segment, levels, true),
  };
}

/**
 * The words keep their times as far as those lie inside.
 * @param {Segment} segment
 * @param {number} start
 * @param {number} end
 * @returns {Segment}
 */
export function withTimes(segment, start, end) {
  const inside = (/** @type {number} */ time) => toMillisecond(clamp(time, start, end));
  const words = segment.words.map((it) => ({
    ...it,
    start: inside(it.start),
    end: inside(it.end),
  }));
  return { ...segment, start: toMillisecond(start), end: toMillisecond(end), words };
}

/**
 * @param {Segment} segment
 * @param {number} offset
 * @param {Uint8Array} levels
 * @returns {[Segment, Segment] | undefined} unless one of them would be blank
 */
export function split(segment, offset, levels) {
  const text = textOf(segment);
  const [head, tail] = [text.slice(0, offset).trim(), text.slice(offset).trim()];
  if (!head || !tail) return undefined;
  const whole = `${spaced(head)} ${tail}`;
  const words = fitWords(whole, wordsOf(segment, levels), segment, levels, false);
  const count = placesOf({ ...segment, text: whole, words }).filter(
    (it) => it.to <= head.length,
  ).length;
  const [first, second] = [words.slice(0, count), words.slice(count)];
  if (!first.length || !second.length) return undefined;
  second[0].text = spaced(second[0].text.trim());
  const end = clamp(first[count - 1].end, segment.start, segment.end);
  const start = clamp(second[0].start, end, segment.end);
  return [
    { ...segment, end, text: spaced(head), words: first },
    { ...segment, start, text: spaced(tail), words: second, row: undefined },
  ];
}

/**
 * @param {Segment} first whose speaker it has
 * @param {Segment} second
 * @param {Uint8Array} levels
 * @returns {Segment}
 */
export function join(first, second, levels) {
  const words = [...wordsOf(first, levels), ...wordsOf(second, levels)];
  // Where the two overlap, the words must still be in order.
  let reached = 0;
  for (const word of words) {
    word.start = Math.max(word.start, reached);
    reached = word.end = Math.max(word.end, word.start);
  }
  const text = words.map((word) => word.text).join("");
  return { ...first, end: Math.max(first.end, second.end), text, words };
}

/**
 * @param {import("./timing.js").Span} span
 * @param {Segment} [like]
 * @returns {Segment}
 */
export function blankSegment({ start, end }, like) {
  const { speaker = null, channel = 0, language = null, rank = 0 } = like ?? {};
  return {
    start: toMillisecond(start),
    end: toMillisecond(end),
    text: "",
    speaker,
    channel,
    language,
    rank,
    words: [],
  };
}
