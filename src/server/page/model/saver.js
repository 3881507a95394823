/**
 * Saves every change, and brings in those of other tabs. Until a change is saved it is also kept in
 * the browser, where the next tab on this transcript finds it if this one is gone.
 */
import { messageOf } from "../dom.js";
import { isBlank, keyOf } from "./segment.js";

/**
 * @typedef {import("./draft.js").Change} Change
 * @typedef {import("./segment.js").Segment} Segment
 * @typedef {{version: string, segments?: Segment[]} & Partial<import("./draft.js").Summary>} Loaded
 *
 * @typedef {object} Store
 * @property {string} id
 * @property {string} place where it saves, such as "in talk.json"
 * @property {(known: string) => Promise<Loaded>} load only the version, if that is known
 * @property {(change: Change) => Promise<{version: string, previous: string, clashed: boolean}>} save
 *
 * @typedef {{isSaved: boolean, fault: string, clashed: boolean}} SaveState
 */

/** Between saves while someone types, and between looks at the store otherwise. */
const BUSY_MILLISECONDS = 250;
const IDLE_MILLISECONDS = 1000;

export class Saver {
  /** @type {Map<string, Segment>} every version that the store may have of what was replaced */
  #remove = new Map();
  /** @type {Map<string, Segment>} */
  #add = new Map();
  /** @type {Set<string>} */
  #known = new Set();
  #version = "";
  #fault = "";
  #timer = 0;
  #isResting = false;
  #turn = Promise.resolve();
  #prefix;
  #entry;
  #draft;
  #store;
  #report;
  #closed;

  /**
   * @param {import("./draft.js").Draft} draft
   * @param {Store} store
   * @param {(state: SaveState) => void} report
   * @param {AbortSignal} closed
   */
  constructor(draft, store, report, closed) {
    this.#draft = draft;
    this.#store = store;
    this.#report = report;
    this.#closed = closed;
    this.#prefix = `asr unsaved ${store.id} `;
    this.#entry = this.#prefix + crypto.getRandomValues(new Uint32Array(2)).join("-");
    this.#known.add(this.#entry);
    navigator.locks?.request(
      this.#entry,
      () => new Promise((free) => closed.addEventListener("abort", free)),
    );
    draft.listeners.push((change) => change && this.#note(change));
    const options = { signal: closed };
    document.addEventListener("visibilitychange", () => this.sync(), options);
    window.addEventListener("focus", () => this.sync(), options);
    window.addEventListener(
      "pagehide",
      () => this.#isPending && store.save(this.#pending).catch(() => {}),
      options,
    );
    window.addEventListener(
      "beforeunload",
      (event) => this.#fault && this.#isPending && event.preventDefault(),
      options,
    );
  }

  get #isPending() {
    return this.#remove.size + this.#add.size > 0;
  }

  /** @returns {Change} */
  get #pending() {
    return { remove: [...this.#remove.values()], add: [...this.#add.values()] };
  }

  /** @param {Change} change */
  #note({ remove, add }) {
    for (const segment of remove.filter((it) => !isBlank(it))) {
      this.#add.delete(keyOf(segment));
      this.#remove.set(keyOf(segment), { ...segment, words: [] });
    }
    for (const segment of add.filter((it) => !isBlank(it))) this.#add.set(keyOf(segment), segment);
    if (!this.#isPending) return;
    this.#keep();
    this.#report({ isSaved: false, fault: this.#fault, clashed: false });
    if (this.#isResting && !this.#fault) this.sync();
  }

  #keep() {
    try {
      if (this.#isPending) localStorage.setItem(this.#entry, JSON.stringify(this.#pending));
      else localStorage.removeItem(this.#entry);
    } catch {
      // The browser's storage is full or forbidden. The change is still on its way to the store.
    }
  }

  /** @param {string} entry of a tab that is gone */
  #take(entry) {
    /** @type {Change | null} */
    const change = JSON.parse(localStorage.getItem(entry) ?? "null");
    if (!change) return;
    const add = change.add.map((segment) => ({ ...segment, row: undefined }));
    this.#draft.apply({ remove: change.remove, add });
    localStorage.removeItem(entry);
  }

  /**
   * A tab holds its entry's lock for as long as it lives.
   * @param {boolean} isFirst where there are no locks, a new tab takes it that the others are gone
   */
  async #inherit(isFirst) {
    for (const entry of Object.keys(localStorage)) {
      if (!entry.startsWith(this.#prefix) || this.#known.has(entry)) continue;
      this.#known.add(entry);
      if (!navigator.locks && isFirst) this.#take(entry);
      navigator.locks
        ?.request(entry, { signal: this.#closed }, () => this.#take(entry))
        .catch(() => {});
    }
  }

  /** @returns {Promise<boolean>} whether it clashed with a change made elsewhere */
  async #push() {
    const sent = this.#pending;
    const { version, previous, clashed } = await this.#store.save(sent);
    const isAlone = previous === this.#version;
    this.#version = isAlone ? version : "";
    for (const it of sent.remove)
      if (this.#remove.get(keyOf(it)) === it) this.#remove.delete(keyOf(it));
    for (const it of sent.add) if (this.#add.get(keyOf(it)) === it) this.#add.delete(keyOf(it));
    this.#keep();
    return clashed && !isAlone;
  }

  async #pull() {
    const { version, segments, ...summary } = await this.#store.load(this.#version);
    if (!segments || this.#isPending) return;
    this.#version = version;
    Object.assign(this.#draft.summary, summary);
    this.#draft.adopt(segments);
  }

  async #exchange() {
    clearTimeout(this.#timer);
    this.#isResting = false;
    const [isFirst, wasBusy] = [!this.#timer, this.#isPending];
    let clashed = false;
    try {
      if (wasBusy) clashed = await this.#push();
      if (!this.#isPending) await this.#pull();
      this.#fault = "";
      await this.#inherit(isFirst).catch(() => {});
    } catch (error) {
      this.#fault = messageOf(error);
    }
    if (this.#closed.aborted) return;
    this.#report({ isSaved: !this.#isPending, fault: this.#fault, clashed });
    const isBusy = (wasBusy || this.#isPending) && !this.#fault;
    this.#isResting = !isBusy;
    this.#timer = window.setTimeout(
      () => this.sync(),
      isBusy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS,
    );
  }

  /** @returns {Promise<boolean>} whether the store then has everything */
  async sync() {
    this.#isResting = false;
    this.#turn = this.#turn.then(() => this.#exchange());
    await this.#turn;
    return !this.#isPending && !this.#fault;
  }
}
