/**
 * The transcript on the page, a row for each segment. There is one text field, which lies over the
 * current row's words: thousands of fields would be slow, and each a stop for the Tab key.
 */
import { clock, find, make } from "../dom.js";
import { isDoubtful, labelOf, placeAt, placesOf, textOf } from "../model/segment.js";

/**
 * @typedef {import("../model/segment.js").Segment} Segment
 * @typedef {import("../model/draft.js").Caret} Caret
 *
 * @typedef {object} Row
 * @property {HTMLElement} element
 * @property {HTMLElement} time
 * @property {HTMLElement} speaker
 * @property {HTMLElement} line
 * @property {Segment} [segment] that it shows
 * @property {boolean} [isMarked] its words have elements, which they get only near the screen
 */

/** Segments that the browser lays out, or passes over, together. */
const GROUP_SIZE = 32;

export class Rows {
  /** @type {Map<number | undefined, Row>} */
  #rows = new Map();
  /** @type {WeakMap<Element, Row>} */
  #byElement = new WeakMap();
  /** @type {Row | undefined} */
  #current;
  /** @type {Element | undefined} */
  #playing;
  /** @type {(segment: Segment) => [number, number][]} */
  #findIn = () => [];
  /** @type {Set<Row>} */
  #near = new Set();
  #observer;
  #root;
  #bar;
  #colourOf;

  /**
   * @param {HTMLElement} root
   * @param {(label: string) => string} colourOf
   */
  constructor(root, colourOf) {
    this.#root = find(root, "#transcript", HTMLElement);
    this.#bar = find(root, "#bar", HTMLElement);
    this.#colourOf = colourOf;
    this.field = find(root, "#field", HTMLTextAreaElement);
    this.field.remove();
    this.#observer = new IntersectionObserver((entries) => this.#noticeGroups(entries), {
      rootMargin: "100% 0px",
    });
  }

  /** @returns {Caret | undefined} */
  get caret() {
    const row = this.#current?.segment?.row;
    return row ? { row, from: this.field.selectionStart, to: this.field.selectionEnd } : undefined;
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #noticeGroups(entries) {
    for (const { target, isIntersecting } of entries) {
      target.classList.toggle("near", isIntersecting);
      for (const element of target.children) {
        const row = this.#byElement.get(element);
        if (!row) continue;
        this.#near[isIntersecting ? "add" : "delete"](row);
        if (isIntersecting && !row.isMarked) this.#drawWords(row);
      }
    }
  }

  /** @returns {Row} */
  #makeRow() {
    const time = make("button", { type: "button", className: "time", tabIndex: -1 });
    const speaker = make("button", {
      type: "button",
      className: "speaker",
      tabIndex: -1,
      dir: "auto",
    });
    const line = make("p", { dir: "auto" });
    const element = make(
      "div",
      { className: "segment" },
      time,
      speaker,
      make("div", { className: "text" }, line),
    );
    const row = { element, time, speaker, line };
    this.#byElement.set(element, row);
    return row;
  }

  /** @param {Row} row */
  #drawWords(row) {
    const { segment, line } = row;
    if (!segment) return;
    const [text, found] = [textOf(segment), this.#findIn(segment)];
    let at = 0;
    const parts = placesOf(segment).flatMap(({ word, from, to }) => {
      const element = make("span", { className: "word" }, text.slice(from, to));
      element.classList.toggle("typed", word.typed === true);
      element.classList.toggle(
        "found",
        found.some(([first, end]) => first < to && end > from),
      );
      if (isDoubtful(word)) {
        element.classList.add("doubtful");
        element.title = `Doubtful: ${Math.floor(100 * (word.probability ?? 0))}% sure`;
      }
      const gap = text.slice(at, from);
      at = to;
      return gap ? [gap, element] : [element];
    });
    line.replaceChildren(...parts, text.slice(at));
    row.isMarked = true;
  }

  /**
   * @param {Row} row
   * @param {Segment} segment
   */
  #draw(row, segment) {
    const label = labelOf(segment);
    Object.assign(row, { segment, isMarked: false });
    row.time.textContent = clock(segment.start);
    row.speaker.textContent = label;
    row.speaker.ariaLabel = `${label || "No speaker"}: change`;
    row.element.dataset.colour = this.#colourOf(label);
    row.element.classList.toggle("gap", segment.isGap === true && !segment.text);
    if (row === this.#current || this.#near.has(row)) this.#drawWords(row);
    else row.line.textContent = textOf(segment);
    if (row === this.#current) this.#fillField();
  }

  #fillField() {
    const { field } = this;
    const segment = this.#current?.segment;
    if (!segment) return;
    field.ariaLabel = `${labelOf(segment) || "Segment"} at ${clock(segment.start)}`;
    field.lang = segment.language ?? "";
    if (field.value === textOf(segment)) return;
    const { selectionStart, selectionEnd } = field;
    field.value = textOf(segment);
    field.setSelectionRange(selectionStart, selectionEnd);
  }

  /**
   * @param {Row} row
   * @param {Row | undefined} before
   */
  #insert(row, before) {
    let group = before ? before.element.parentElement : this.#root.firstElementChild;
    const isFull =
      group && group.childElementCount >= GROUP_SIZE && before?.element === group.lastElementChild;
    if (!group || isFull) {
      const added = make("div", { className: "group" }, row.element);
      if (group) group.after(added);
      else this.#root.append(added);
      this.#observer.observe(added);
      group = added;
    } else if (before) {
      before.element.after(row.element);
    } else {
      group.prepend(row.element);
    }
    if (group.classList.contains("near")) this.#near.add(row);
  }

  /** @param {Segment[]} segments */
  show(segments) {
    const hadFocus = document.activeElement === this.field;
    const wanted = new Set(segments.map((segment) => segment.row));
    for (const [id, row] of this.#rows) {
      if (wanted.has(id)) continue;
      if (row === this.#current) this.#current = undefined;
      this.#rows.delete(id);
      this.#near.delete(row);
      row.element.remove();
    }
    const standing = [...this.#root.children].flatMap((group) => [...group.children]);
    /** @type {Set<Element>} */
    const placed = new Set();
    /** @type {Row | undefined} */
    let before;
    let next = 0;
    for (const segment of segments) {
      const row = this.#rows.get(segment.row) ?? this.#makeRow();
      this.#rows.set(segment.row, row);
      while (placed.has(standing[next])) next++;
      if (standing[next] !== row.element) this.#insert(row, before);
      placed.add(row.element);
      if (row.segment !== segment) this.#draw(row, segment);
      const goesOn = before?.segment !== undefined && labelOf(before.segment) === labelOf(segment);
      row.element.classList.toggle("goes-on", goesOn);
      before = row;
    }
    if (hadFocus && this.#current) this.field.focus({ preventScroll: true });
  }

  /**
   * @param {Caret} caret
   * @param {boolean} takesFocus
   */
  select({ row: id, from, to }, takesFocus) {
    const row = this.#rows.get(id);
    if (!row) return;
    if (row !== this.#current) {
      this.#current?.element.classList.remove("current");
      this.#current?.line.removeAttribute("aria-hidden");
      this.#current = row;
      row.element.classList.add("current");
      row.line.ariaHidden = "true";
      row.line.after(this.field);
      if (!row.isMarked) this.#drawWords(row);
      this.#fillField();
    }
    this.field.setSelectionRange(from, to);
    if (takesFocus) this.field.focus({ preventScroll: true });
  }

  /** The element of the word at the cursor, or of its line if that is blank. */
  get #caretWord() {
    const { segment, line } = this.#current ?? {};
    const place = segment && placeAt(segment, this.field.selectionStart);
    return (place && line?.children[placesOf(segment).indexOf(place)]) ?? line;
  }

  /** @param {number} side -1 for the first line of the current segment, 1 for its last */
  isOnOuterLine(side) {
    const [word, line] = [this.#caretWord, this.#current?.line].map((it) =>
      it?.getBoundingClientRect(),
    );
    const room = word && line ? (side < 0 ? word.top - line.top : line.bottom - word.bottom) : 0;
    return room < Number.parseFloat(getComputedStyle(this.field).lineHeight) / 2;
  }

  /** Scrolls only if the cursor is out of sight. */
  revealCaret() {
    const word = this.#caretWord;
    if (word) this.#reveal(word);
  }

  /** @param {Element} element */
  #reveal(element) {
    const top = Math.max(0, this.#bar.getBoundingClientRect().bottom);
    const bottom = visualViewport?.height ?? innerHeight;
    const box = element.getBoundingClientRect();
    if (box.top >= top && box.bottom <= bottom - 2 * box.height) return;
    const group = element.closest(".group");
    // Its neighbours' true heights would otherwise move it once they are known.
    for (const it of [group?.previousElementSibling, group, group?.nextElementSibling])
      it?.classList.add("near");
    const barHeight = this.#bar.offsetHeight;
    scrollBy(0, element.getBoundingClientRect().top - barHeight - (bottom - barHeight) / 3);
  }

  /**
   * @param {Segment | undefined} segment
   * @param {number} index of its word
   * @param {boolean} follows whether to keep it in sight
   */
  markPlaying(segment, index, follows) {
    const row = segment && this.#rows.get(segment.row);
    if (row && !row.isMarked) this.#drawWords(row);
    const element = row?.line.children[index];
    if (element === this.#playing) return;
    this.#playing?.classList.remove("playing");
    this.#playing = element;
    element?.classList.add("playing");
    if (element && follows) this.#reveal(element);
  }

  /** @param {(segment: Segment) => [number, number][]} findIn */
  markFound(findIn) {
    this.#findIn = findIn;
    for (const row of this.#rows.values()) {
      if (row === this.#current || this.#near.has(row)) this.#drawWords(row);
      else row.isMarked = false;
    }
  }

  /**
   * What a click was on. A selection that spans several rows is for copying, and is left alone.
   * @param {MouseEvent} event
   * @returns {Caret | undefined}
   */
  caretOf({ target }) {
    if (target === this.field) return this.caret;
    const element = target instanceof Element ? target.closest(".segment") : null;
    const { segment, line } = (element && this.#byElement.get(element)) || {};
    if (!segment?.row || !line) return undefined;
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
    if (
      !range ||
      !line.contains(range.commonAncestorContainer) ||
      target instanceof HTMLButtonElement
    ) {
      if (range && !range.collapsed && !(target instanceof HTMLButtonElement)) return undefined;
      const from =
        placesOf(segment)[[...line.children].indexOf(/** @type {Element} */ (target))]?.from ?? 0;
      return { row: segment.row, from, to: from };
    }
    const before = new Range();
    before.setStart(line, 0);
    before.setEnd(range.startContainer, range.startOffset);
    const from = before.toString().length;
    return { row: segment.row, from, to: from + range.toString().length };
  }
}
