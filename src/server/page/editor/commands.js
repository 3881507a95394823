/** What the editor can be told to do. This one table gives the keys, the buttons and the help. */
import { find, make } from "../dom.js";

/**
 * @typedef {import("./editor.js").Editor} Editor
 *
 * @typedef {object} Command
 * @property {string} id as in a button's data-command
 * @property {string} label
 * @property {string[]} keys the first is the one that is shown
 * @property {(editor: Editor, key: string) => unknown} run false leaves the key to the browser
 * @property {boolean} [inText] the key means this only in the transcript
 * @property {string} [shown] in place of the first key
 */

const STEP_SECONDS = 3;
const DIGITS = [..."123456789"].map((digit) => `Ctrl+${digit}`);

/** @type {Record<string, Command[]>} */
const GROUPS = {
  Listen: [
    {
      id: "play",
      label: "Play or pause",
      keys: ["Escape"],
      shown: "Esc",
      run: (it) => it.togglePlaying(),
    },
    {
      id: "hear",
      label: "Play from the cursor",
      keys: ["Ctrl+K"],
      run: (it) => it.playFromCursor(),
    },
    { id: "back", label: "Back 3 seconds", keys: ["Ctrl+J"], run: (it) => it.skip(-STEP_SECONDS) },
    {
      id: "forward",
      label: "Forward 3 seconds",
      keys: ["Ctrl+L"],
      run: (it) => it.skip(STEP_SECONDS),
    },
    { id: "slower", label: "Slower", keys: ["Ctrl+,"], run: (it) => it.player.changeSpeed(-1) },
    { id: "faster", label: "Faster", keys: ["Ctrl+."], run: (it) => it.player.changeSpeed(1) },
    {
      id: "decode",
      label: "Play the sound as asr hears it",
      keys: [],
      run: (it) => it.player.decode(),
    },
  ],
  Move: [
    {
      id: "doubt",
      label: "Next doubtful word",
      keys: ["Tab"],
      inText: true,
      run: (it) => it.goToDoubt(1),
    },
    {
      id: "last-doubt",
      label: "Previous doubtful word",
      keys: ["Shift+Tab"],
      inText: true,
      run: (it) => it.goToDoubt(-1),
    },
    {
      id: "down",
      label: "Next segment",
      keys: ["Ctrl+ArrowDown"],
      shown: "Ctrl+↓",
      inText: true,
      run: (it) => it.goToSegment(it.index + 1),
    },
    {
      id: "up",
      label: "Previous segment",
      keys: ["Ctrl+ArrowUp"],
      shown: "Ctrl+↑",
      inText: true,
      run: (it) => it.goToSegment(it.index - 1),
    },
    {
      id: "first",
      label: "First segment",
      keys: ["Ctrl+Home"],
      inText: true,
      run: (it) => it.goToSegment(0),
    },
    {
      id: "last",
      label: "Last segment",
      keys: ["Ctrl+End"],
      inText: true,
      run: (it) => it.goToSegment(it.draft.segments.length - 1),
    },
    {
      id: "find",
      label: "Find and replace",
      keys: ["Ctrl+F", "Ctrl+H"],
      run: (it) => it.search.open(),
    },
    {
      id: "leave",
      label: "Between the text and the buttons",
      keys: ["F6"],
      run: (it) => it.toggleFocus(),
    },
  ],
  Correct: [
    {
      id: "accept",
      label: "This word is right; go on",
      keys: ["Ctrl+Enter"],
      inText: true,
      run: (it) => it.accept(),
    },
    {
      id: "split",
      label: "Split at the cursor",
      keys: ["Enter"],
      inText: true,
      run: (it) => it.split(),
    },
    {
      id: "join",
      label: "Join to the segment before",
      keys: ["Backspace"],
      shown: "Backspace at its start",
      inText: true,
      run: (it, key) => it.join(-1, !key),
    },
    {
      id: "join-next",
      label: "Join to the segment after",
      keys: ["Delete"],
      shown: "Delete at its end",
      inText: true,
      run: (it, key) => it.join(1, !key),
    },
    {
      id: "insert",
      label: "New segment at the playhead",
      keys: ["Ctrl+I"],
      run: (it) => it.insert(),
    },
    {
      id: "begin",
      label: "Begin the segment at the playhead",
      keys: ["Ctrl+B"],
      run: (it) => it.moveEdge("start", it.player.time),
    },
    {
      id: "end",
      label: "End the segment at the playhead",
      keys: ["Ctrl+E"],
      run: (it) => it.moveEdge("end", it.player.time),
    },
    { id: "undo", label: "Undo", keys: ["Ctrl+Z"], run: (it, key) => it.travel(false, !key) },
    {
      id: "redo",
      label: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      run: (it, key) => it.travel(true, !key),
    },
  ],
  "Speakers and files": [
    {
      id: "number",
      label: "Give the segment to speaker 1 to 9",
      keys: DIGITS,
      shown: "Ctrl+1 … 9",
      run: (it, key) =>
        key ? it.speakers.assignNumber(DIGITS.indexOf(key) + 1) : it.speakers.choose(),
    },
    {
      id: "speaker",
      label: "Choose the segment's speaker",
      keys: ["Ctrl+P"],
      run: (it) => it.speakers.choose(),
    },
    {
      id: "rename",
      label: "Rename its speaker everywhere",
      keys: ["F2"],
      run: (it) => it.speakers.startRenaming(),
    },
    { id: "export", label: "Export", keys: ["Ctrl+S"], run: (it) => it.exporter.open() },
    { id: "help", label: "All commands", keys: ["F1"], run: (it) => it.showHelp() },
  ],
};

const COMMANDS = Object.values(GROUPS).flat();

/** @param {Command} command */
const keyOf = ({ shown, keys }) => shown ?? keys[0] ?? "";

/**
 * Such as "Ctrl+Shift+Z". Keyboards that lack Latin letters or unshifted digits go by position.
 * @param {KeyboardEvent} event
 */
function nameOf({ key, code, ctrlKey, metaKey, shiftKey, altKey }) {
  const [, letter, digit] = /^(?:Key(.)|Digit(.))$/.exec(code) ?? [];
  const character = digit ?? (/^[ -~]$/.test(key) ? key.toUpperCase() : letter);
  return [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift", character ?? key]
    .filter(Boolean)
    .join("+");
}

/**
 * @param {HTMLElement} root
 * @param {Editor} editor
 */
function fillHelp(root, editor) {
  const dialog = find(root, "#help", HTMLDialogElement);
  const sections = Object.entries(GROUPS).map(([title, commands]) => {
    const buttons = commands.map((command) => {
      const key = keyOf(command);
      const button = make("button", { type: "button" }, command.label, key && make("kbd", {}, key));
      button.addEventListener("click", () => {
        dialog.close();
        if (command.id !== "help") command.run(editor, "");
      });
      return button;
    });
    return make("section", {}, make("h3", {}, title), ...buttons);
  });
  find(dialog, "#commands", HTMLElement).append(...sections);
}

/**
 * @param {HTMLElement} root
 * @param {Editor} editor
 * @param {AbortSignal} closed
 */
export function bindCommands(root, editor, closed) {
  fillHelp(root, editor);
  for (const command of COMMANDS) {
    for (const button of root.querySelectorAll(`[data-command=${command.id}]`)) {
      button.setAttribute("title", `${command.label} (${keyOf(command)})`);
      if (!button.textContent?.trim()) button.ariaLabel = command.label;
      button.addEventListener("mousedown", (event) => event.preventDefault()); // the text keeps the focus
      button.addEventListener("click", () => command.run(editor, ""));
    }
  }
  for (const button of root.querySelectorAll("dialog .close")) {
    button.addEventListener("click", () => button.closest("dialog")?.close());
  }
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    if (event.isComposing || !event.key || document.querySelector("dialog[open]")) return;
    const key = nameOf(event);
    const command = COMMANDS.find(({ keys }) => keys.includes(key));
    if (!command || (command.inText && event.target !== editor.rows.field)) return;
    if (command.run(editor, key) !== false) event.preventDefault();
  };
  document.addEventListener("keydown", press, { signal: closed });
}
