/** The editor of one transcript: it ties the text, the sound and the saving together. */
import { find, messageOf, setText } from "../dom.js";
import { Aligner } from "../model/aligner.js";
import { Draft } from "../model/draft.js";
import { Saver } from "../model/saver.js";
import {
  blankSegment,
  doubtsOf,
  isBlank,
  isDoubtful,
  join,
  placeAt,
  placesOf,
  split,
  textOf,
  withText,
  withTimes,
  wordsOf,
} from "../model/segment.js";
import { Sound } from "../model/sound.js";
import { clamp } from "../model/timing.js";
import { bindCommands } from "./commands.js";
import { Exporter } from "./export.js";
import { LEAD_SECONDS, Player } from "./player.js";
import { Rows } from "./rows.js";
import { Search } from "./search.js";
import { Speakers } from "./speakers.js";
import { Waveform } from "./waveform.js";

/** @typedef {import("../model/segment.js").Segment} Segment */

/** What is played before and after a word, without which it is hard to judge. */
const BEFORE_SECONDS = 0.7;
const AFTER_SECONDS = 0.5;

const LEAST_SEGMENT_SECONDS = 0.1;
const NEW_SEGMENT_SECONDS = 3;

/** A pause in typing that begins a new step to undo. */
const STEP_MILLISECONDS = 1500;

/** After typing or scrolling, the page stays put for so long before it follows the sound again. */
const HOLD_MILLISECONDS = 4000;

const MESSAGE_MILLISECONDS = 6000;

export class Editor {
  draft = new Draft();
  #closer = new AbortController();
  /** @type {{base: Segment, latest: Segment, time: number} | undefined} */
  #typing;
  /** @type {import("../model/draft.js").Caret | undefined} as it was before the last input */
  #caretBefore;
  /** Whether the cursor has been left alone since the sound began to play. */
  #isListening = false;
  #heldUntil = 0;
  #lastIndex = 0;
  #messageTimer = 0;
  #hasWaveform = false;
  #root;
  #setup;
  #store;
  #waveform;

  /**
   * @param {import("../api.js").Setup} setup
   * @param {import("../model/saver.js").Store} store
   * @param {string} name of the recording
   * @param {File} [file] the recording, unless the server has it
   */
  constructor(setup, store, name, file) {
    const template = find(document, "#editor-template", HTMLTemplateElement);
    const root = find(document.importNode(template.content, true), "#editor", HTMLElement);
    const closed = this.#closer.signal;
    const say = (/** @type {string} */ message) => this.say(message);
    this.#root = root;
    this.#setup = setup;
    this.#store = store;
    this.name = name;
    this.sound = new Sound(file, closed);
    this.player = new Player(root, this.sound, say, closed);
    this.speakers = new Speakers(root, this);
    this.rows = new Rows(root, (label) => this.speakers.colourOf(label));
    this.search = new Search(root, this);
    this.exporter = new Exporter(root, this, setup);
    this.saver = new Saver(this.draft, store, (state) => this.#showSaving(state), closed);
    this.aligner = new Aligner(this.draft, this.sound, say, closed);
    this.#waveform = new Waveform(find(root, "#waveform", HTMLCanvasElement), this);
    this.draft.listeners.push(() => this.#show());
    this.player.listeners.push(() => this.#followSound());
    bindCommands(root, this, closed);
    this.#bindText();
    this.#element("name").textContent = name;
    root.addEventListener("click", () => this.loadWaveform(), { once: true });
    template.before(root);
    const bar = this.#element("bar");
    new ResizeObserver(() =>
      root.style.setProperty("--bar-height", `${bar.offsetHeight}px`),
    ).observe(bar);
  }

  /** @param {string} id */
  #element(id) {
    return find(this.#root, `#${id}`, HTMLElement);
  }

  get #bookmark() {
    return `asr place ${this.#store.id}`;
  }

  async open() {
    await this.saver.sync();
    const { segments, summary } = this.draft;
    const isFree = (/** @type {import("../model/timing.js").Span} */ { start, end }) =>
      !segments.some((it) => Math.min(it.end, end) - Math.max(it.start, start) > (end - start) / 2);
    const gaps = (summary.left_out ?? [])
      .filter(isFree)
      .map((it) => ({ ...blankSegment(it), isGap: true }));
    this.draft.apply({ remove: [], add: gaps });
    const time = Number(this.#withStorage(() => localStorage.getItem(this.#bookmark)));
    if (time) this.goToTime(time, false);
  }

  /** Not on opening, since for `asr serve` it sends the file once more. */
  async loadWaveform() {
    if (this.#hasWaveform) return;
    this.#hasWaveform = true;
    this.player.prepare(this.#setup.editing?.needs_decoding ?? false);
    await this.sound
      .loadLevels(() => this.#waveform.redraw())
      .catch((error) => {
        this.#hasWaveform = false;
        this.say(`There is no waveform: ${messageOf(error)}`);
      });
  }

  close() {
    this.#root.remove();
    this.#closer.abort();
    return this.saver.sync();
  }

  /**
   * @template T
   * @param {() => T} use of the browser's storage, which may be forbidden or full
   */
  #withStorage(use) {
    try {
      return use();
    } catch {
      return undefined;
    }
  }

  // ---- What is shown ----

  /** @param {string} message */
  say(message) {
    const element = this.#element("message");
    element.textContent = message;
    clearTimeout(this.#messageTimer);
    if (message.endsWith("…")) return;
    this.#messageTimer = window.setTimeout(() => element.replaceChildren(), MESSAGE_MILLISECONDS);
  }

  showHelp() {
    find(this.#root, "#help", HTMLDialogElement).showModal();
  }

  /** @param {import("../model/saver.js").SaveState} state */
  #showSaving({ isSaved, fault, clashed }) {
    const remedy = this.#setup.editing
      ? "Your changes are kept in this browser, and are saved as soon as they can be."
      : "Export your work before you close this page.";
    const unsaved = fault ? "Not saved" : "Saving…";
    setText(this.#element("saving"), isSaved ? `Saved ${this.#store.place}` : unsaved);
    setText(this.#element("fault"), fault && `Cannot save: ${fault}. ${remedy}`);
    if (clashed) this.say("This segment was also changed elsewhere, so both versions are kept.");
  }

  #show() {
    const { segments, done, undone } = this.draft;
    const hadFocus = document.activeElement === this.rows.field;
    this.speakers.show();
    this.rows.show(segments);
    const neighbour = segments[Math.min(this.#lastIndex, segments.length - 1)];
    if (!this.rows.caret && neighbour?.row)
      this.rows.select({ row: neighbour.row, from: 0, to: 0 }, hadFocus);
    const doubts = segments.reduce((count, segment) => count + doubtsOf(segment), 0);
    setText(this.#element("doubts"), `${doubts} doubtful`);
    this.#element("doubt").classList.toggle("has-doubts", doubts > 0);
    this.#element("undo").ariaDisabled = String(!done.length);
    this.#element("redo").ariaDisabled = String(!undone.length);
    this.#element("empty").hidden = segments.length > 0 || !this.#setup.editing;
    this.#followSound();
  }

  /**
   * @param {number} time
   * @returns {Segment | undefined} the last that has begun, unless an earlier one has the word
   */
  #segmentAt(time) {
    const begun = this.draft.segments
      .filter((it) => it.start <= time)
      .slice(-3)
      .reverse();
    return begun.find((it) => time < it.end) ?? begun[0];
  }

  #followSound() {
    const time = this.player.time + LEAD_SECONDS + 0.005; // the player rounds it
    const segment = this.#segmentAt(time);
    const index = segment
      ? placesOf(segment).findIndex(({ word }) => word.start <= time && time < word.end)
      : -1;
    this.rows.markPlaying(
      segment,
      index,
      this.player.isPlaying && performance.now() > this.#heldUntil,
    );
    setText(this.#element("caption"), segment && time < segment.end ? textOf(segment) : "");
    this.#waveform.redraw();
  }

  // ---- The cursor ----

  /** The segment that has the cursor. */
  get current() {
    return this.draft.at(this.rows.caret?.row);
  }

  get index() {
    const row = this.rows.caret?.row;
    return this.draft.segments.findIndex((segment) => segment.row === row);
  }

  /** The word at the cursor, or else its segment. */
  get #spoken() {
    const { current } = this;
    return current && (placeAt(current, this.rows.field.selectionStart)?.word ?? current);
  }

  focus() {
    this.rows.field.focus({ preventScroll: true });
    this.rows.revealCaret();
  }

  toggleFocus() {
    if (document.activeElement === this.rows.field) this.#element("play").focus();
    else this.focus();
  }

  /**
   * @param {Segment} segment
   * @param {number} from
   * @param {number} to
   * @param {boolean} takesFocus
   */
  select(segment, from, to = from, takesFocus = true) {
    const left = this.current;
    this.rows.select({ row: segment.row ?? 0, from, to }, takesFocus);
    if (left && left.row !== segment.row && isBlank(left) && !left.isGap)
      this.draft.apply({ remove: [left], add: [] });
    this.#lastIndex = Math.max(0, this.index);
    this.#isListening = false;
    this.#hold();
    this.rows.revealCaret();
    this.#waveform.redraw();
    this.#withStorage(() => localStorage.setItem(this.#bookmark, String(this.#spoken?.start ?? 0)));
  }

  #hold() {
    this.#heldUntil = performance.now() + HOLD_MILLISECONDS;
  }

  /** Brings a paused player to the cursor. */
  cue() {
    const spoken = this.#spoken;
    if (!spoken || this.player.isPlaying) return;
    this.player.pause();
    this.player.seek(spoken.start - LEAD_SECONDS);
  }

  /**
   * @param {number} index
   * @param {boolean} [atEnd]
   */
  goToSegment(index, atEnd = false) {
    const segment = this.draft.segments[index];
    if (!segment) return;
    this.select(segment, atEnd ? textOf(segment).length : 0);
    this.cue();
  }

  /**
   * @param {number} time
   * @param {boolean} takesFocus
   */
  #selectAt(time, takesFocus) {
    const segment = this.#segmentAt(time + LEAD_SECONDS) ?? this.draft.segments[0];
    if (!segment) return;
    const places = placesOf(segment);
    const place = places.find(({ word }) => word.end > time + LEAD_SECONDS);
    this.select(segment, place?.from ?? textOf(segment).length, undefined, takesFocus);
  }

  /**
   * @param {number} time
   * @param {boolean} [keepsFocus]
   */
  goToTime(time, keepsFocus = document.activeElement === this.rows.field) {
    this.player.seek(time);
    this.#selectAt(time, keepsFocus);
  }

  /**
   * @param {number} direction 1 or -1
   * @returns {boolean} whether there was one
   */
  goToDoubt(direction) {
    const { segments } = this.draft;
    const { index: own, rows } = this;
    const { from = 0, to = 0 } = rows.caret ?? {};
    for (let index = Math.max(own, 0); segments[index]; index += direction) {
      const segment = segments[index];
      if (segment.isGap && isBlank(segment) && index !== own) {
        this.select(segment, 0);
        this.player.hear(segment);
        return true;
      }
      const isBeyond = (/** @type {import("../model/segment.js").Place} */ it) =>
        index !== own || (direction > 0 ? it.from >= to : it.to <= from);
      const places = doubtsOf(segment)
        ? placesOf(segment).filter((it) => isDoubtful(it.word) && isBeyond(it))
        : [];
      const place = places[direction > 0 ? 0 : places.length - 1];
      if (!place) continue;
      // Without its punctuation, so that typing over it leaves that.
      const [, before, word] =
        /^(\p{P}*)(.*?)\p{P}*$/su.exec(textOf(segment).slice(place.from, place.to)) ?? [];
      const first = place.from + (word ? before.length : 0);
      this.select(segment, first, word ? first + word.length : place.to);
      this.player.hear({
        start: place.word.start - BEFORE_SECONDS,
        end: place.word.end + AFTER_SECONDS,
      });
      return true;
    }
    this.say(`There is no doubtful word ${direction > 0 ? "after" : "before"} the cursor.`);
    return false;
  }

  // ---- Playing ----

  togglePlaying() {
    this.player.toggle();
    // Whoever stops while only listening has heard something to correct.
    const isInText = document.activeElement === this.rows.field;
    if (!this.player.isPlaying && this.#isListening) this.#selectAt(this.player.time, isInText);
    this.#isListening = this.player.isPlaying;
    this.#heldUntil = 0;
  }

  playFromCursor() {
    this.player.playFrom(this.#spoken?.start ?? 0);
    this.#isListening = true;
  }

  /** @param {number} seconds */
  skip(seconds) {
    this.player.seek(this.player.time + seconds);
    this.#heldUntil = 0;
  }

  // ---- Changes ----

  /**
   * @param {Segment[]} remove
   * @param {Segment[]} add
   */
  change(remove, add) {
    const before = this.rows.caret;
    this.draft.edit({ remove, add, before, after: before });
  }

  #bindText() {
    const { field } = this.rows;
    const options = { signal: this.#closer.signal, passive: true };
    for (const type of ["wheel", "touchmove"])
      document.addEventListener(type, () => this.#hold(), options);
    this.#element("position").addEventListener("change", () => this.goToTime(this.player.time));
    this.#element("transcript").addEventListener("click", (event) => this.#click(event));
    field.addEventListener("beforeinput", (event) => {
      this.#caretBefore = this.rows.caret;
      // The keys of a keyboard on the screen, and the browser's own menu, arrive only here.
      const action = {
        historyUndo: () => this.travel(false, true),
        historyRedo: () => this.travel(true, true),
        deleteContentBackward: () => this.join(-1, false),
      }[event.inputType];
      if (action && action() !== false) event.preventDefault();
    });
    field.addEventListener("input", () => this.#type());
    field.addEventListener("keydown", (event) => this.#crossEdge(event));
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const caret = this.rows.caretOf(event);
    const segment = this.draft.at(caret?.row);
    if (!caret || !segment) return;
    const button = event.target instanceof HTMLButtonElement ? event.target.className : "";
    // A first touch only plays, where the focus would bring up a keyboard.
    const isTouch = event instanceof PointerEvent && event.pointerType === "touch";
    this.select(segment, caret.from, caret.to, !isTouch);
    const [first, last] = [caret.from, caret.to].map(
      (offset) => placeAt(segment, offset)?.word ?? segment,
    );
    if (button === "speaker") this.speakers.choose();
    else if (button === "time") this.player.hear(segment);
    else this.player.hear({ start: first.start, end: last.end + AFTER_SECONDS });
  }

  /**
   * An arrow key at the edge of a segment goes on into the next.
   * @param {KeyboardEvent} event
   */
  #crossEdge(event) {
    const { field } = this.rows;
    const right = getComputedStyle(field).direction === "rtl" ? -1 : 1;
    const step = { ArrowRight: right, ArrowLeft: -right, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing) return;
    this.#isListening = false;
    this.#hold();
    if (event.shiftKey || event.ctrlKey || event.altKey || event.metaKey) return;
    const isVertical = event.key === "ArrowDown" || event.key === "ArrowUp";
    if (isVertical ? !this.rows.isOnOuterLine(step) : !this.#isAtEdge(step)) return;
    if (!this.draft.segments[this.index + step]) return;
    event.preventDefault();
    this.goToSegment(this.index + step, step < 0 && !isVertical);
  }

  /** @param {number} side -1 for the start, 1 for the end */
  #isAtEdge(side) {
    const { selectionStart, selectionEnd, value } = this.rows.field;
    return side < 0 ? selectionEnd === 0 : selectionStart === value.length;
  }

  #type() {
    const { current, rows } = this;
    if (!current) return;
    // From the words as they were before this typing, so that one that is typed again has its time.
    const typing = this.#typing?.latest === current ? this.#typing : undefined;
    const base = typing?.base ?? current;
    const latest = withText(base, rows.field.value, this.sound.levels);
    const goesOn = typing && performance.now() - typing.time < STEP_MILLISECONDS;
    this.#typing = { base, latest, time: performance.now() };
    this.#isListening = false;
    this.#hold();
    const isLastStep = this.draft.done[this.draft.done.length - 1]?.add[0] === current;
    this.draft.edit(
      { remove: [current], add: [latest], before: this.#caretBefore, after: rows.caret },
      goesOn && isLastStep,
    );
    rows.revealCaret();
  }

  accept() {
    const { current, rows } = this;
    const { from = 0, to = 0 } = rows.caret ?? {};
    if (!current) return;
    const [places, own] = [placesOf(current), placeAt(current, from)];
    const isChosen = places.map(
      (it) => isDoubtful(it.word) && (it === own || (it.from < to && it.to > from)),
    );
    if (isChosen.includes(true)) {
      const words = wordsOf(current, this.sound.levels).map((word, index) =>
        isChosen[index] ? { ...word, probability: 1 } : word,
      );
      this.change([current], [{ ...current, words }]);
    }
    this.goToDoubt(1);
  }

  split() {
    const { current } = this;
    const parts = current && split(current, this.rows.field.selectionStart, this.sound.levels);
    if (!parts) return this.say("Put the cursor between two words to split a segment.");
    this.change([current], parts);
    this.select(parts[1], 0);
  }

  /**
   * @param {number} side -1 for the segment before, 1 for the one after
   * @param {boolean} anywhere otherwise only with the cursor at that edge
   * @returns {boolean} whether it did
   */
  join(side, anywhere) {
    const first = this.index + Math.min(side, 0);
    const [head, tail] = [this.draft.segments[first], this.draft.segments[first + 1]];
    if (!head || !tail || !(anywhere || this.#isAtEdge(side))) return false;
    // A blank one just goes, and does not stretch its neighbour over its time.
    if (isBlank(head) || isBlank(tail)) {
      this.change([isBlank(tail) ? tail : head], []);
      this.select(isBlank(tail) ? head : tail, isBlank(tail) ? textOf(head).length : 0);
      return true;
    }
    const joined = join(head, tail, this.sound.levels);
    this.change([head, tail], [joined]);
    this.select(joined, placesOf(joined)[placesOf(head).length]?.from ?? 0);
    return true;
  }

  insert() {
    const { time, duration } = this.player;
    const next = this.draft.segments.find(
      (segment) => segment.start > time + 5 * LEAST_SEGMENT_SECONDS,
    );
    const end = Math.min(
      next?.start ?? (duration || Number.POSITIVE_INFINITY),
      time + NEW_SEGMENT_SECONDS,
    );
    const segment = blankSegment(
      { start: time, end: Math.max(end, time + LEAST_SEGMENT_SECONDS) },
      this.current,
    );
    this.draft.apply({ remove: [], add: [segment] });
    this.select(segment, 0);
  }

  /**
   * @param {"start" | "end"} edge
   * @param {number} time
   */
  moveEdge(edge, time) {
    const { current } = this;
    if (!current) return;
    const moved = clamp(time, 0, this.player.duration || time);
    const [start, end] = edge === "start" ? [moved, current.end] : [current.start, moved];
    if (end - start < LEAST_SEGMENT_SECONDS)
      return this.say("A segment must begin before it ends.");
    this.change([current], [withTimes(current, start, end)]);
  }

  /**
   * @param {boolean} forwards
   * @param {boolean} anywhere otherwise another field with the focus has its own history
   * @returns {boolean} whether this was for the transcript
   */
  travel(forwards, anywhere) {
    if (!anywhere && document.activeElement instanceof HTMLInputElement) return false;
    if (!(forwards ? this.draft.undone : this.draft.done).length) return true;
    const step = this.draft.travel(forwards);
    const segment = this.draft.at(step?.after?.row) ?? step?.add[0];
    if (!step) this.say("That step was passed over, since its segment has been changed elsewhere.");
    if (segment)
      this.select(
        segment,
        step?.after?.from ?? 0,
        step?.after?.to,
        document.activeElement === this.rows.field,
      );
    return true;
  }
}
