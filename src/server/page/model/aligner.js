/** Has the model listen again where new words have only estimated times. */
import { ApiError, hearWords } from "../api.js";
import { messageOf, sleep } from "../dom.js";
import { alignWords } from "./timing.js";

/** @typedef {import("./segment.js").Segment} Segment */

/** So that it does not listen after every letter. */
const PATIENCE_MILLISECONDS = 1200;

/**
 * Around a segment, since Whisper times a bare phrase badly. Of 0.3, 2 and 6, this brought base
 * nearest to Parakeet's times on 24 phrases of an interview.
 */
const MARGIN_SECONDS = 2;

/** Around the new words, in a segment that is longer than that. */
const CONTEXT_SECONDS = 10;

/** @param {Segment} segment */
const hasEstimates = (segment) => segment.words.some((word) => word.estimated);

export class Aligner {
  #timer = 0;
  #isRunning = false;
  #hasWarned = false;
  #takesLanguage = true;
  /** @type {WeakSet<Segment>} */
  #tried = new WeakSet();
  #draft;
  #sound;
  #warn;
  #closed;

  /**
   * @param {import("./draft.js").Draft} draft
   * @param {import("./sound.js").Sound} sound
   * @param {(message: string) => void} warn
   * @param {AbortSignal} closed
   */
  constructor(draft, sound, warn, closed) {
    this.#draft = draft;
    this.#sound = sound;
    this.#warn = warn;
    this.#closed = closed;
    draft.listeners.push((change) => {
      if (!change?.add.some(hasEstimates)) return;
      clearTimeout(this.#timer);
      this.#timer = window.setTimeout(() => this.#run(), PATIENCE_MILLISECONDS);
    });
  }

  async #run() {
    // A translation's words are not the ones that are spoken.
    if (this.#isRunning || this.#draft.summary.task === "translate") return;
    this.#isRunning = true;
    while (!this.#closed.aborted) {
      const segment = this.#draft.segments.find((it) => !this.#tried.has(it) && hasEstimates(it));
      if (!segment) break;
      await this.#align(segment).catch((error) => this.#recover(error, segment));
    }
    this.#isRunning = false;
  }

  /**
   * @param {unknown} error
   * @param {Segment} segment
   */
  async #recover(error, segment) {
    const code = error instanceof ApiError ? error.code : "";
    if (code === "queue_full" || code === "unreachable") {
      await sleep(500);
    } else if (code === "invalid_request" && this.#takesLanguage) {
      this.#takesLanguage = false;
    } else {
      this.#tried.add(segment);
      if (!this.#hasWarned) this.#warn(`The times of new words are estimates: ${messageOf(error)}`);
      this.#hasWarned = true;
    }
  }

  /** @param {Segment} segment */
  async #align(segment) {
    const estimates = segment.words.filter((word) => word.estimated);
    const start = Math.max(0, segment.start - MARGIN_SECONDS, estimates[0].start - CONTEXT_SECONDS);
    const end = Math.min(
      segment.end + MARGIN_SECONDS,
      estimates[estimates.length - 1].end + CONTEXT_SECONDS,
    );
    const language = this.#takesLanguage ? (segment.language ?? this.#draft.summary.language) : "";
    const words = await hearWords(
      await this.#sound.part({ start, end }),
      language ?? "",
      this.#closed,
    );
    if (!this.#draft.segments.includes(segment)) return;
    const heard = words
      .map((it) => ({ ...it, start: start + it.start, end: start + it.end }))
      .filter((it) => it.end > segment.start && it.start < segment.end);
    const aligned = {
      ...segment,
      words: alignWords(segment.words, heard, segment, this.#sound.levels),
    };
    this.#draft.apply({ remove: [segment], add: [aligned] });
  }
}
