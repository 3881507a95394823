/** Find and replace. */
import { counted, find, setText } from "../dom.js";
import { textOf, withText } from "../model/segment.js";

/**
 * @typedef {import("../model/segment.js").Segment} Segment
 * @typedef {{segment: Segment, index: number, from: number, to: number}} Match
 */

export class Search {
  /** @type {RegExp | undefined} */
  #pattern;
  #form;
  #wanted;
  #editor;

  /**
   * @param {HTMLElement} root
   * @param {import("./editor.js").Editor} editor
   */
  constructor(root, editor) {
    this.#editor = editor;
    this.#form = find(root, "#search", HTMLFormElement);
    this.#wanted = this.#input("wanted");
    this.#form.addEventListener("input", ({ target }) => {
      if (target === this.#input("replacement")) return;
      this.#compile();
      this.step(0);
    });
    this.#form.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") this.close();
      else if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
      else if (event.ctrlKey || event.metaKey) this.#replaceAll();
      else if (event.target === this.#input("replacement")) this.#replace();
      else this.step(event.shiftKey ? -1 : 1);
      event.preventDefault();
      event.stopPropagation();
    });
    const actions = {
      "find-previous": () => this.step(-1),
      "find-next": () => this.step(1),
      replace: () => this.#replace(),
      "replace-all": () => this.#replaceAll(),
      "close-search": () => this.close(),
    };
    for (const [id, action] of Object.entries(actions))
      find(root, `#${id}`, HTMLElement).addEventListener("click", action);
  }

  /** @param {string} id */
  #input(id) {
    return find(this.#form, `#${id}`, HTMLInputElement);
  }

  open() {
    const { field } = this.#editor.rows;
    const selected = field.value.slice(field.selectionStart, field.selectionEnd).trim();
    if (selected && this.#form.hidden) this.#wanted.value = selected;
    this.#form.hidden = false;
    this.#wanted.focus();
    this.#wanted.select();
    this.#compile();
    this.step(0);
  }

  close() {
    this.#form.hidden = true;
    this.#compile();
    this.#editor.focus();
  }

  #compile() {
    const escaped = this.#wanted.value
      .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
      .replace(/ /g, "\\s+");
    const letter = "[\\p{L}\\p{M}\\p{N}]";
    const source = this.#input("whole-words").checked
      ? `(?<!${letter})${escaped}(?!${letter})`
      : escaped;
    const flags = this.#input("match-case").checked ? "gu" : "giu";
    this.#pattern = escaped && !this.#form.hidden ? new RegExp(source, flags) : undefined;
    this.#editor.rows.markFound((segment) => this.#findIn(segment));
  }

  /**
   * @param {Segment} segment
   * @returns {[number, number][]}
   */
  #findIn(segment) {
    if (!this.#pattern) return [];
    return [...textOf(segment).matchAll(this.#pattern)].map(({ index = 0, 0: text }) => [
      index,
      index + text.length,
    ]);
  }

  /** @returns {Match[]} */
  #matches() {
    return this.#editor.draft.segments.flatMap((segment, index) =>
      this.#findIn(segment).map(([from, to]) => ({ segment, index, from, to })),
    );
  }

  /** @param {number} direction 1 or -1; 0 stays on a match that is at the cursor */
  step(direction) {
    const editor = this.#editor;
    const [matches, { index }, from] = [this.#matches(), editor, editor.rows.caret?.from ?? 0];
    const least = from + (direction > 0 ? 1 : 0);
    const after = matches.findIndex(
      (it) => it.index > index || (it.index === index && it.from >= least),
    );
    const place = (Math.max(after, 0) + (direction < 0 ? matches.length - 1 : 0)) % matches.length;
    const match = matches[place];
    const count = match ? `${place + 1} of ${matches.length}` : "None";
    setText(find(this.#form, "#found", HTMLElement), this.#pattern ? count : "");
    if (!match) return;
    editor.select(match.segment, match.from, match.to, false);
    editor.cue();
  }

  #replace() {
    const editor = this.#editor;
    const [segment, { from = 0, to = 0 } = {}] = [editor.current, editor.rows.caret];
    if (segment && this.#findIn(segment).some(([first, end]) => first === from && end === to)) {
      const [text, replacement] = [textOf(segment), this.#input("replacement").value];
      const replaced = withText(
        segment,
        text.slice(0, from) + replacement + text.slice(to),
        editor.sound.levels,
      );
      editor.change([segment], [replaced]);
      editor.select(replaced, from + replacement.length, from + replacement.length, false);
    }
    this.step(0);
  }

  #replaceAll() {
    const [editor, pattern, matches] = [this.#editor, this.#pattern, this.#matches()];
    if (!pattern || !matches.length) return;
    const segments = [...new Set(matches.map((it) => it.segment))];
    const replacement = () => this.#input("replacement").value; // a function, or $ would be special
    const replace = (/** @type {Segment} */ it) =>
      withText(it, textOf(it).replace(pattern, replacement), editor.sound.levels);
    editor.change(segments, segments.map(replace));
    editor.say(`Made ${counted(matches.length, "replacement")}.`);
    this.step(0);
  }
}
