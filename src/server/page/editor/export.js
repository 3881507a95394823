/** The dialog that saves the transcript in any of the server's formats. */
import { fetchExport } from "../api.js";
import { find, make, messageOf } from "../dom.js";
import { isBlank } from "../model/segment.js";

/** @type {Record<string, string>} a format that is not here goes by its name alone */
const DESCRIPTIONS = {
  txt: "plain text",
  md: "Markdown",
  docx: "Word document",
  json: "everything, for asr",
  srt: "subtitles",
  vtt: "web subtitles",
  ass: "styled subtitles",
  tsv: "spreadsheet",
  ctm: "timed words",
  textgrid: "Praat",
  rttm: "who spoke when",
  phrases: "corrected names",
};

const PHRASES = { name: "phrases", extension: "phrases.txt", has_cues: false, options: [] };

/** @param {import("../api.js").LayoutOption} option */
function makeOption({ name, preset, help, argument }) {
  const kind = argument
    ? { placeholder: preset ?? "", size: 5, inputMode: "decimal" }
    : { type: "checkbox", value: "true" };
  const text = make(
    "span",
    {},
    make("b", {}, name),
    " ",
    make("span", { className: "hint" }, help),
  );
  return make("label", {}, make("input", { name, ...kind }), text);
}

export class Exporter {
  #dialog;
  #form;
  #formats;
  #editor;
  #setup;

  /**
   * @param {HTMLElement} root
   * @param {import("./editor.js").Editor} editor
   * @param {import("../api.js").Setup} setup
   */
  constructor(root, editor, setup) {
    this.#editor = editor;
    this.#setup = setup;
    this.#formats = [...setup.formats, PHRASES];
    this.#dialog = find(root, "#export", HTMLDialogElement);
    this.#form = find(this.#dialog, "form", HTMLFormElement);
    const choices = this.#formats.map(({ name }) => {
      const radio = make("input", { type: "radio", name: "format", value: name, required: true });
      return make(
        "label",
        {},
        radio,
        make("b", {}, name),
        make("span", { className: "hint" }, DESCRIPTIONS[name] ?? ""),
      );
    });
    find(this.#form, "#formats", HTMLElement).append(...choices);
    const options = this.#formats.flatMap((format) => format.options);
    const byName = new Map(options.map((option) => [option.name, option]));
    find(this.#form, "#layout", HTMLElement).append(...[...byName.values()].map(makeOption));
    this.#form.addEventListener("input", ({ target }) => {
      // A rule for lines or times asks for new cues, as with `asr convert`.
      const isRule = target instanceof HTMLInputElement && target.type === "text";
      if (isRule && this.#format?.has_cues)
        find(this.#form, "#keeps-cues", HTMLInputElement).checked = false;
      this.#showChoices();
    });
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save().catch((error) => this.#complain(`Not exported: ${messageOf(error)}`));
    });
  }

  get #format() {
    const name = new FormData(this.#form).get("format");
    return this.#formats.find((format) => format.name === name);
  }

  /** @param {string} message */
  #complain(message) {
    find(this.#form, ".problem", HTMLElement).textContent = message;
  }

  #showChoices() {
    find(this.#form, "#cue-choice", HTMLElement).hidden = !this.#format?.has_cues;
    const names = this.#format?.options.map((option) => option.name) ?? [];
    const layout = find(this.#form, "#layout", HTMLElement);
    layout.hidden = !names.length;
    for (const label of layout.querySelectorAll("label"))
      label.hidden = !names.includes(find(label, "input", HTMLInputElement).name);
  }

  open() {
    if (!this.#format) {
      const isSubtitles = this.#editor.draft.summary.is_subtitles === true;
      find(this.#form, `[value=${isSubtitles ? "srt" : "txt"}]`, HTMLInputElement).checked = true;
      find(this.#form, "#keeps-cues", HTMLInputElement).checked = isSubtitles;
    }
    this.#showChoices();
    this.#complain("");
    this.#dialog.showModal();
    find(this.#form, "[name=format]:checked", HTMLElement).focus();
  }

  async #save() {
    const [format, { draft, saver, name }] = [this.#format, this.#editor];
    if (!format) return;
    const values = new FormData(this.#form);
    const given = format.options.filter((option) => values.get(option.name));
    // The file has more than the page does, but the page must do if the file cannot be saved.
    const isInFile = (await saver.sync()) && this.#setup.editing;
    const add = draft.segments.filter((segment) => !isBlank(segment));
    const content = await fetchExport({
      format: format.name,
      keeps_cues: format.has_cues && values.has("keeps-cues"),
      layout: Object.fromEntries(given.map((option) => [option.name, values.get(option.name)])),
      transcript: isInFile ? undefined : { ...draft.summary, file: name, remove: [], add },
    });
    if (!content.size) return this.#complain("There is nothing to export in this format.");
    const href = URL.createObjectURL(content);
    make("a", { href, download: `${name.replace(/\.[^.]*$/, "")}.${format.extension}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
    this.#dialog.close();
  }
}
