/** Gives times to the words of a text that was typed over words that have them. */

/**
 * @typedef {object} Word
 * @property {string} text with the space before it
 * @property {number} start
 * @property {number} end
 * @property {number | null} probability
 * @property {boolean} [typed] by a person
 * @property {boolean} [estimated] its times are a guess that listening could better
 *
 * @typedef {{start: number, end: number}} Span
 */

/** The recording's loudness comes as one byte for each of these. */
export const LEVEL_SECONDS = 0.02;

/** Fast speech takes about this long for each letter. */
const LEAST_LETTER_SECONDS = 0.04;

/** Of the loudest level nearby, which is about 18 dB below it. */
const QUIET_SHARE = 0.35;

/** Beyond this many pairs, two lists count as having nothing in common. */
const MOST_PAIRS = 16e6;

const SCRIPTS = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"];
export const UNSPACED = `[${SCRIPTS.map((name) => `\\p{sc=${name}}`).join("")}ー]`;
const ATOM = new RegExp(`^(?:${UNSPACED}[^\\p{L}\\p{N}]*|(?:(?!${UNSPACED}).)+)`, "us");
const BOUNDARY = new RegExp(`^(?:$|${UNSPACED}|[-.,'’][\\p{L}\\p{N}])`, "u");
const ENDS_UNSPACED = new RegExp(`${UNSPACED}\\P{L}*$`, "u");

/** @param {number} seconds */
export const toMillisecond = (seconds) => Math.round(seconds * 1000) / 1000;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** @param {string} text */
const lettersOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]/gu, "");

/** @param {{text: string}} word */
const spellingOf = ({ text }) => lettersOf(text) || text.trim();

/**
 * Cuts a text into words, which keep the space before them. Where there are no spaces to go by, it
 * is cut as the known words were, and otherwise at each character.
 * @param {string} text
 * @param {Word[]} known
 * @returns {string[]}
 */
function cutIntoWords(text, known) {
  const isJoined = (/** @type {number} */ index) =>
    index > 0 && /^\S/.test(known[index]?.text ?? "");
  const pieces = known
    .filter((_, index) => isJoined(index) || isJoined(index + 1))
    .map((word) => word.text.trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const words = [];
  for (let [, space, rest] of text.matchAll(/([ \n]*)([^ \n]+)/g)) {
    while (rest) {
      const piece = pieces.find(
        (it) =>
          rest.startsWith(it) && (ENDS_UNSPACED.test(it) || BOUNDARY.test(rest.slice(it.length))),
      );
      const word = piece ?? ATOM.exec(rest)?.[0] ?? rest;
      words.push(space + word);
      [space, rest] = ["", rest.slice(word.length)];
    }
  }
  return words;
}

/**
 * A longest common subsequence.
 * @param {string[]} ours
 * @param {string[]} theirs
 * @returns {number[]} for each of ours, its place in theirs or -1
 */
function match(ours, theirs) {
  const places = ours.map(() => -1);
  let [first, end, theirEnd] = [0, ours.length, theirs.length];
  for (; first < end && first < theirEnd && ours[first] === theirs[first]; first++)
    places[first] = first;
  while (first < end && first < theirEnd && ours[end - 1] === theirs[theirEnd - 1])
    places[--end] = --theirEnd;
  const [rows, columns] = [end - first, theirEnd - first];
  if (rows * columns > MOST_PAIRS) return places;
  const width = columns + 1;
  const lengths = new Uint16Array((rows + 1) * width);
  for (let row = rows - 1; row >= 0; row--) {
    for (let column = columns - 1, at = row * width + column; column >= 0; column--, at--) {
      const isSame = ours[first + row] === theirs[first + column];
      lengths[at] = isSame
        ? lengths[at + width + 1] + 1
        : Math.max(lengths[at + width], lengths[at + 1]);
    }
  }
  for (let row = 0, column = 0; row < rows && column < columns; ) {
    const at = row * width + column;
    if (ours[first + row] === theirs[first + column]) places[first + row++] = first + column++;
    else if (lengths[at + width] >= lengths[at + 1]) row++;
    else column++;
  }
  return places;
}

/**
 * @param {boolean[]} flags
 * @returns {[number, number][]} where each run of true ones begins and ends
 */
function runsOf(flags) {
  /** @type {[number, number][]} */
  const runs = [];
  flags.forEach((flag, index) => {
    if (flag && flags[index - 1]) runs[runs.length - 1][1]++;
    else if (flag) runs.push([index, index + 1]);
  });
  return runs;
}

/**
 * Shares a span out by the words' letters, and passes quickly over what is quiet.
 * @param {Word[]} words
 * @param {Span} span
 * @param {Uint8Array} levels
 */
function spread(words, { start, end }, levels) {
  const heard = levels.subarray(Math.floor(start / LEVEL_SECONDS), Math.ceil(end / LEVEL_SECONDS));
  const quiet = QUIET_SHARE * heard.reduce((most, level) => Math.max(most, level), 0);
  const isKnown = end <= levels.length * LEVEL_SECONDS && heard.length > 0;
  const steps = isKnown ? Array.from(heard, (level) => (level > quiet ? 1 : 0.02)) : [1];
  const weights = words.map((word) => lettersOf(word.text).length + 1);
  const sum = (/** @type {number[]} */ list) => list.reduce((total, item) => total + item, 0);
  const pace = sum(steps) / sum(weights);
  const timeOf = (/** @type {number} */ place) =>
    toMillisecond(start + (place / steps.length) * Math.max(0, end - start));
  let [step, passed, wanted, reached] = [0, 0, 0, 0];
  words.forEach((word, index) => {
    wanted += pace * weights[index];
    while (step + 1 < steps.length && passed + steps[step] < wanted) passed += steps[step++];
    let [from, to] = [reached, step + Math.min(1, (wanted - passed) / steps[step])];
    reached = to;
    while (from + 2 < to && steps[Math.floor(from)] < 1) from++;
    while (from + 2 < to && steps[Math.ceil(to) - 1] < 1) to--;
    Object.assign(word, { start: timeOf(from), end: timeOf(to), estimated: true });
  });
}

/**
 * Times words by the letters that they share with the heard ones, such as "Kowalczyk" with "coal
 * chick". Those that share too few get what lies between.
 * @param {Word[]} words
 * @param {Word[]} heard
 * @param {Span} span
 * @param {Uint8Array} levels
 */
function placeByLetters(words, heard, span, levels) {
  const letters = heard.flatMap(({ text, start, end }) =>
    [...lettersOf(text)].map((letter, index, all) => ({
      letter,
      start: start + ((end - start) * index) / all.length,
      end: start + ((end - start) * (index + 1)) / all.length,
    })),
  );
  const spellings = words.map((word) => [...lettersOf(word.text)]);
  const places = match(
    spellings.flat(),
    letters.map((it) => it.letter),
  );
  const isLoose = words.map((word, index) => {
    const own = places.splice(0, spellings[index].length).filter((place) => place >= 0);
    if (own.length < 2 || 3 * own.length < 2 * spellings[index].length) return true;
    word.start = toMillisecond(index ? letters[own[0]].start : span.start);
    word.end = toMillisecond(
      index + 1 < words.length ? letters[own[own.length - 1]].end : span.end,
    );
    return false;
  });
  for (const [first, end] of runsOf(isLoose)) {
    const room = { start: words[first - 1]?.end ?? span.start, end: words[end]?.start ?? span.end };
    if (room.end - room.start < leastSeconds(words.slice(first, end)))
      return spread(words, span, levels);
    spread(words.slice(first, end), room, levels);
  }
}

/** @param {Word[]} words */
const leastSeconds = (words) =>
  LEAST_LETTER_SECONDS * lettersOf(words.map((it) => it.text).join("")).length;

/**
 * Times a run of new words, which stand where `replaced` stood.
 * @param {Word[]} words all of the segment's
 * @param {[number, number]} run
 * @param {Word[]} replaced
 * @param {Span} bounds
 * @param {Uint8Array} levels
 */
function placeRun(words, [first, end], replaced, bounds, levels) {
  const run = words.slice(first, end);
  if (run.length === replaced.length) {
    run.forEach((word, index) => {
      const { start, end, estimated } = replaced[index];
      Object.assign(word, { start, end, estimated });
    });
    return;
  }
  if (replaced.length) {
    const span = { start: replaced[0].start, end: replaced[replaced.length - 1].end };
    if (run.length === 1) {
      Object.assign(run[0], span);
      return;
    }
    if (span.end - span.start >= leastSeconds(run)) {
      placeByLetters(run, replaced, span, levels);
      return;
    }
  }
  const [before, after] = [words[first - 1], words[end]];
  const room = {
    start: before?.end ?? Math.min(bounds.start, after?.start ?? bounds.start),
    end: after?.start ?? Math.max(bounds.end, before?.end ?? bounds.end),
  };
  // A word that the model missed is often inside its neighbours' times, which must then give way.
  const lacking =
    Math.max(0, leastSeconds(run) - (room.end - room.start)) / (before && after ? 2 : 1);
  if (before)
    room.start = before.end = toMillisecond(
      before.end - Math.min(lacking, (before.end - before.start) / 3),
    );
  if (after)
    room.end = after.start = toMillisecond(
      after.start + Math.min(lacking, (after.end - after.start) / 3),
    );
  spread(run, room, levels);
}

/**
 * The words of `text`. Those that are among the known ones keep their times.
 * @param {string} text
 * @param {Word[]} known
 * @param {Span} bounds of the segment
 * @param {Uint8Array} levels of the recording, as far as they are known
 * @param {boolean} isTyped
 * @returns {Word[]}
 */
export function fitWords(text, known, bounds, levels, isTyped) {
  const texts = cutIntoWords(text, known);
  const places = match(
    texts.map((it) => spellingOf({ text: it })),
    known.map(spellingOf),
  );
  /** @type {Word[]} */
  const words = texts.map((own, index) => {
    const old = known[places[index]];
    if (old) {
      const isSame = !isTyped || old.text.trim() === own.trim();
      return { ...old, text: own, probability: isSame ? old.probability : 1 };
    }
    return { text: own, start: 0, end: 0, probability: isTyped ? 1 : null, typed: isTyped };
  });
  for (const [first, end] of runsOf(places.map((place) => place < 0))) {
    const replaced = known.slice(first ? places[first - 1] + 1 : 0, places[end] ?? known.length);
    placeRun(words, [first, end], replaced, bounds, levels);
  }
  return words;
}

/**
 * Gives the estimated words the times at which they were heard on listening again. A neighbour
 * gives up what they need of its time, but keeps a third.
 * @param {Word[]} words
 * @param {Word[]} heard
 * @param {Span} bounds
 * @param {Uint8Array} levels
 * @returns {Word[]}
 */
export function alignWords(words, heard, bounds, levels) {
  const text = words.map((word) => word.text).join("");
  const found = fitWords(text, heard, bounds, levels, false);
  const places = match(words.map(spellingOf), found.map(spellingOf));
  const aligned = words.map((word) => ({ ...word, estimated: false }));
  for (const [first, end] of runsOf(words.map((word) => word.estimated === true))) {
    const own = places.slice(first, end).map((place) => found[place]);
    if (own.some((word) => !word) || own.every((word) => word.estimated)) continue;
    const [before, after] = [aligned[first - 1], aligned[end]];
    const least = before ? (2 * before.start + before.end) / 3 : bounds.start;
    const most = after ? (after.start + 2 * after.end) / 3 : bounds.end;
    const times = own.map((word) => ({
      start: toMillisecond(clamp(word.start, least, most)),
      end: toMillisecond(clamp(word.end, least, most)),
    }));
    if (times.some((it, index) => it.end <= it.start && own[index].end > own[index].start))
      continue;
    for (const [index, span] of times.entries()) Object.assign(aligned[first + index], span);
    if (before) before.end = Math.min(before.end, aligned[first].start);
    if (after) after.start = Math.max(after.start, aligned[end - 1].end);
  }
  return aligned;
}
