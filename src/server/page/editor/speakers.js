/** Who speaks: the list in which they are renamed, and the dialog that gives a segment to one. */
import { clock, find, make, setText } from "../dom.js";
import { cleaned, isBlank, labelOf } from "../model/segment.js";

/** As many as style.css has. */
const COLOURS = 8;

/** @param {string} typed */
const nameOf = (typed) => cleaned(typed).replace(/\s+/g, " ").trim();

export class Speakers {
  /** @type {string[]} by their numbers, which a name keeps while the page is open */
  #names = [];
  #shown = "";
  #root;
  #dialog;
  #editor;

  /**
   * @param {HTMLElement} root
   * @param {import("./editor.js").Editor} editor
   */
  constructor(root, editor) {
    this.#root = root;
    this.#editor = editor;
    this.#dialog = find(root, "#choose-speaker", HTMLDialogElement);
    find(this.#dialog, "form", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      const name = nameOf(find(this.#dialog, "#new-speaker", HTMLInputElement).value);
      if (name) this.#pick(name);
    });
  }

  /** @param {string} label */
  colourOf(label) {
    if (!label) return "";
    if (!this.#names.includes(label)) this.#names.push(label);
    return String(this.#names.indexOf(label) % COLOURS);
  }

  /** @returns {Map<string, number>} the seconds of each */
  #tally() {
    const seconds = new Map();
    for (const segment of this.#editor.draft.segments) {
      const label = labelOf(segment);
      if (label && !isBlank(segment))
        seconds.set(label, (seconds.get(label) ?? 0) + segment.end - segment.start);
    }
    return seconds;
  }

  /**
   * "Speaker 2" gets 2 if it can. A name that is gone leaves its number to the next new one, as in a
   * renaming.
   * @param {string} name
   * @param {Map<string, number>} present
   */
  #giveNumber(name, present) {
    if (this.#names.includes(name)) return;
    const isFree = (/** @type {number} */ index) => !present.has(this.#names[index]);
    const own = Number(/\D([1-9])$/.exec(name)?.[1]) - 1;
    const gone = this.#names.findIndex((it) => it && !present.has(it));
    let index = own >= 0 && isFree(own) ? own : Math.max(gone, 0);
    while (!isFree(index)) index++;
    this.#names[index] = name;
  }

  show() {
    const seconds = this.#tally();
    for (const name of seconds.keys()) this.#giveNumber(name, seconds);
    const names = this.#names.filter((name) => seconds.has(name));
    const list = find(this.#root, "#speaker-list", HTMLElement);
    this.#root.classList.toggle("has-speakers", names.length > 0);
    if (this.#shown !== names.join("\n"))
      list.replaceChildren(...names.map((name) => this.#makeItem(name)));
    this.#shown = names.join("\n");
    list.querySelectorAll(".hint").forEach((total, index) => {
      setText(total, clock(seconds.get(names[index]) ?? 0));
    });
  }

  /** @param {string} name */
  #makeItem(name) {
    const number = this.#names.indexOf(name) + 1;
    const field = make("input", {
      value: name,
      dir: "auto",
      maxLength: 100,
      ariaLabel: `Name of speaker ${number}`,
    });
    const rename = () => {
      const typed = nameOf(field.value);
      field.value = name;
      if (typed && typed !== name) this.#rename(name, typed);
    };
    field.addEventListener("blur", rename);
    field.addEventListener("keydown", (event) => {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.key === "Escape") field.value = name;
      this.#editor.focus();
    });
    const item = make(
      "li",
      {},
      make("kbd", {}, String(number)),
      field,
      make("span", { className: "hint" }),
    );
    item.dataset.colour = this.colourOf(name);
    return item;
  }

  /**
   * Giving someone another's name makes them one.
   * @param {string} name
   * @param {string} speaker
   */
  #rename(name, speaker) {
    const own = this.#editor.draft.segments.filter((segment) => labelOf(segment) === name);
    // Later, since a field must not be removed while it is losing the focus.
    setTimeout(() =>
      this.#editor.change(
        own,
        own.map((segment) => ({ ...segment, speaker })),
      ),
    );
  }

  /** Puts the cursor in the name of the current segment's speaker. */
  startRenaming() {
    const { current } = this.#editor;
    const fields = [...this.#root.querySelectorAll("input")].filter((it) =>
      it.closest("#speaker-list"),
    );
    const field = fields.find((it) => current && it.value === labelOf(current));
    if (!field) return this.choose();
    field.focus();
    field.select();
  }

  /** @param {string | null} speaker */
  #assign(speaker) {
    const { current } = this.#editor;
    if (!current || current.speaker === speaker) return;
    this.#editor.change([current], [{ ...current, speaker }]);
    this.#editor.say(speaker ? `Now said by ${speaker}.` : "Now said by nobody in particular.");
  }

  /** @param {number} number from 1; one that nobody has yet makes a new speaker */
  assignNumber(number) {
    this.#assign(this.#names[number - 1] ?? `Speaker ${number}`);
  }

  /** @param {string | null} speaker */
  #pick(speaker) {
    this.#dialog.close();
    this.#assign(speaker);
  }

  choose() {
    if (!this.#editor.current) return;
    const seconds = this.#tally();
    const names = [
      ...this.#names.filter((name) => seconds.has(name)),
      ...(seconds.size ? [null] : []),
    ];
    const buttons = names.map((name) => {
      const button = make("button", { type: "button", dir: "auto" }, name ?? "Nobody");
      button.dataset.colour = this.colourOf(name ?? "");
      button.addEventListener("click", () => this.#pick(name));
      return button;
    });
    find(this.#dialog, "#known-speakers", HTMLElement).replaceChildren(...buttons);
    const field = find(this.#dialog, "#new-speaker", HTMLInputElement);
    field.value = "";
    this.#dialog.showModal();
    (buttons[0] ?? field).focus();
  }
}
