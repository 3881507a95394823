/** The part of the page that `asr serve` adds: choosing or making a recording, and transcribing it. */
import { ApiError, access, needsKey, transcribe, wordsOfDelta } from "./api.js";
import { clock, find, make, messageOf } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { blankSegment, wordsOf } from "./model/segment.js";
import { startRecording } from "./recorder.js";
import { deleteEntry, describeEntry, findRecording, listEntries, shelfStore } from "./shelf.js";

const element = (/** @type {string} */ id) => find(document, `#${id}`, HTMLElement);
const input = (/** @type {string} */ id) => find(document, `#${id}`, HTMLInputElement);
const [status, problem, stop, again] = ["status", "problem", "stop", "again"].map(element);
const progress = find(document, "#progress", HTMLProgressElement);
const saveAudio = find(document, "#save-audio", HTMLAnchorElement);

/** @type {import("./api.js").Setup} */
let setup;
/** @type {File | undefined} */
let source;
/** @type {Editor | undefined} */
let editor;
/** @type {AbortController | undefined} */
let running;
/** @type {{stop: () => void} | undefined} */
let recording;

/** @param {boolean} busy */
function showBusy(busy) {
  const stopHadFocus = document.activeElement === stop;
  progress.removeAttribute("value");
  progress.hidden = stop.hidden = !busy;
  if (stopHadFocus && !busy) again.focus();
}

async function showShelf() {
  const entries = await listEntries().catch(() => []);
  element("shelf").hidden = !entries.length;
  element("entries").replaceChildren(
    ...entries.map(({ id, name, saved }) => {
      const remove = make("button", { type: "button", ariaLabel: `Delete ${name}` }, "Delete");
      remove.addEventListener("click", async () => {
        if (!confirm(`Delete ${name} and its corrections from this browser?`)) return;
        if (location.hash === `#${id}`) await closeEditor();
        await deleteEntry(id);
        showShelf();
      });
      const date = new Date(saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      const link = make("a", { href: `#${id}`, dir: "auto" }, name);
      return make("li", {}, link, make("span", { className: "hint" }, date), remove);
    }),
  );
}

async function closeEditor() {
  const closing = editor;
  running?.abort();
  running = editor = undefined;
  showBusy(false);
  status.textContent = problem.textContent = "";
  await closing?.close();
}

/** Opens the transcript that the address names, as after a reload. */
async function reopen() {
  const id = location.hash.slice(1);
  const entry = (await listEntries().catch(() => [])).find((it) => it.id === id);
  if (!entry) return;
  source = await findRecording(id);
  closeEditor();
  again.hidden = !source;
  if (!source)
    problem.textContent = "This browser had no room for the recording, so it cannot be played.";
  if (!entry.summary.duration) status.textContent = "This transcript was not finished.";
  const own = new Editor(setup, shelfStore(id), entry.name, source ?? new File([], entry.name));
  editor = own;
  await own.open();
  own.loadWaveform();
}

/** @param {unknown} error */
function showFailure(error) {
  if (error instanceof DOMException && error.name === "AbortError") {
    status.textContent = "Stopped.";
    return;
  }
  status.textContent = "Could not finish.";
  if (error instanceof ApiError && error.code === "invalid_api_key") {
    problem.textContent = "Enter this server's API key, then press Enter.";
    element("key-label").hidden = false;
    input("key").focus();
  } else {
    problem.textContent =
      error instanceof ApiError ? error.message : "The connection to the server was lost.";
  }
}

/**
 * @param {Editor} target
 * @param {import("./api.js").Delta} delta
 */
function addDelta({ draft }, delta) {
  const text = draft.segments.length ? delta.delta : ` ${delta.delta}`;
  const segment = {
    ...blankSegment(delta),
    text,
    speaker: delta.speaker ?? null,
    rank: draft.segments.length,
  };
  const words = wordsOf({ ...segment, words: wordsOfDelta(delta) }, new Uint8Array());
  draft.summary.duration = delta.duration;
  draft.apply({ remove: [], add: [{ ...segment, words }] });
  progress.value = delta.duration ? delta.end / delta.duration : 0;
}

/** @param {File} file */
async function run(file) {
  closeEditor();
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  history.replaceState(null, "", `#${id}`);
  const [own, target] = [
    new AbortController(),
    new Editor(setup, shelfStore(id, file), file.name, file),
  ];
  [running, editor, source] = [own, target, file];
  const settings = {
    language: input("language").value.trim(),
    translate: input("translate").checked,
    speakers: find(document, "#speakers", HTMLSelectElement).value,
  };
  const task = settings.translate ? "translate" : "transcribe";
  target.draft.summary.task = task;
  status.textContent = "Sending…";
  again.hidden = false;
  showBusy(true);
  try {
    await target.open();
    const done = await transcribe(file, settings, own.signal, {
      opened() {
        status.textContent = "Transcribing…";
      },
      heard: (delta) => addDelta(target, delta),
    });
    const { text, language, duration, warning } = done;
    if (running === own) problem.textContent = warning ?? "";
    Object.assign(target.draft.summary, { language, duration });
    if (text) target.loadWaveform();
    await target.saver.sync();
    await describeEntry(id, { language, duration, task }).catch(() => {});
    await showShelf();
    const name = language[0].toUpperCase() + language.slice(1);
    if (running === own)
      status.textContent = text ? `Done: ${clock(duration)}, in ${name}.` : "No speech was heard.";
  } catch (error) {
    if (running !== own) return;
    if (!target.draft.segments.length) target.close();
    showFailure(error);
    showShelf();
  }
  if (running === own) showBusy(false);
}

/**
 * @param {File | undefined} file
 * @param {boolean} [isRecorded]
 */
function take(file, isRecorded = false) {
  if (!file) return;
  URL.revokeObjectURL(saveAudio.href);
  saveAudio.hidden = !isRecorded;
  if (isRecorded) {
    saveAudio.download = file.name;
    saveAudio.href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  }
  run(file);
}

async function record() {
  const button = element("record");
  // The browser may be asking for permission, and a second press must not start a second one.
  recording = { stop() {} };
  try {
    const started = await startRecording();
    recording = started;
    editor?.player.pause();
    problem.textContent = "";
    status.textContent = "Recording…";
    button.textContent = "Stop recording";
    button.classList.add("recording");
    take(await started.file, true);
  } catch (error) {
    problem.textContent = `Cannot record: ${messageOf(error)}`;
  }
  recording = undefined;
  button.textContent = "Record";
  button.classList.remove("recording");
}

function takeDroppedFiles() {
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    const files = event.dataTransfer?.files;
    if (!files?.length) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    if (files.length > 1) problem.textContent = "Drop one file at a time.";
    else take(files[0]);
  });
}

/** @param {import("./api.js").Setup} given */
export async function offerUploads(given) {
  setup = given;
  element("uploads").hidden = false;
  const file = input("file");
  element("choose").addEventListener("click", () => file.click());
  element("record").addEventListener("click", () => (recording ? recording.stop() : record()));
  stop.addEventListener("click", () => running?.abort());
  file.addEventListener("change", () => {
    take(file.files?.[0]);
    file.value = ""; // so that choosing the same file again is a change
  });
  input("key").addEventListener("input", () => {
    access.key = input("key").value.trim();
  });
  input("key").addEventListener("change", () => editor?.loadWaveform());
  element("settings").addEventListener("submit", (event) => {
    event.preventDefault();
    // A key that is entered for a kept transcript must not start it afresh.
    const isOnlyKey = document.activeElement === input("key") && editor?.draft.segments.length;
    if (source && !isOnlyKey) run(source);
  });
  takeDroppedFiles();
  window.addEventListener("hashchange", reopen);
  await Promise.all([showShelf(), reopen()]);
  if (await needsKey()) element("key-label").hidden = false;
}
