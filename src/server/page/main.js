/** Ties the page's controls together. Whatever comes from a file or the server is set as text. */
import { ApiError, needsKey, transcribe } from "./api.js";
import { startRecording } from "./recorder.js";
import { Transcript, clock } from "./transcript.js";

/** @type {Record<string, any>} the elements, by their ids */
const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((it) => [it.id, it]));
const transcript = new Transcript(page.transcript, page.player);

/** @type {{file: File, isRecorded: boolean} | undefined} */
let source;
/** @type {AbortController | undefined} */
let running;
/** @type {import("./recorder.js").Recording | undefined} */
let recording;

/**
 * @param {string} label
 * @param {string} extension
 * @param {BlobPart} content
 */
function offerDownload(label, extension, content) {
  const link = document.createElement("a");
  link.textContent = label;
  link.download = `${source.file.name.replace(/\.[^.]*$/, "")}.${extension}`;
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  page.downloads.append(link);
}

/** @param {boolean} busy */
function showBusy(busy) {
  const stopHadFocus = document.activeElement === page.stop;
  page.progress.removeAttribute("value");
  page.progress.hidden = page.stop.hidden = !busy;
  if (stopHadFocus && !busy) page.again.focus();
}

function showStart() {
  transcript.clear();
  for (const link of page.downloads.children) URL.revokeObjectURL(link.href);
  page.downloads.replaceChildren();
  const { file, isRecorded } = source;
  if (isRecorded) offerDownload("Save audio", file.name.split(".").pop(), file);
  page.name.textContent = file.name;
  page.status.textContent = "Sending…";
  page.problem.textContent = "";
  page.again.hidden = page.result.hidden = false;
  page.help.hidden = true;
  showBusy(true);
}

/** @param {import("./api.js").Delta} delta */
function showDelta(delta) {
  transcript.add(delta);
  page.help.hidden = false;
  page.progress.value = delta.duration ? delta.end / delta.duration : 0;
}

/** @param {import("./api.js").Done} done */
function showDone({ text, language, duration, srt, vtt }) {
  if (!text) {
    page.status.textContent = "No speech was heard.";
    return;
  }
  const name = language[0].toUpperCase() + language.slice(1);
  page.status.textContent = `Done: ${clock(duration)}, in ${name}.`;
  offerDownload("Save SRT", "srt", srt);
  offerDownload("Save VTT", "vtt", vtt);
  offerDownload("Save text", "txt", `${text}\n`);
}

/** @param {Error} error */
function showFailure(error) {
  if (error.name === "AbortError") {
    page.status.textContent = "Stopped.";
    return;
  }
  page.status.textContent = "Could not finish.";
  if (error.code === "invalid_api_key") {
    page.problem.textContent = "Enter this server's API key, then press Enter.";
    page["key-label"].hidden = false;
    page.key.focus();
  } else {
    page.problem.textContent =
      error instanceof ApiError
        ? error.message
        : "The file could not be read, or the connection to the server was lost.";
  }
}

async function run() {
  running?.abort();
  const own = (running = new AbortController());
  const settings = {
    language: page.language.value.trim(),
    translate: page.translate.checked,
    key: page.key.value.trim(),
  };
  showStart();
  try {
    const opened = () => (page.status.textContent = "Transcribing…");
    showDone(await transcribe(source.file, settings, own.signal, { opened, heard: showDelta }));
  } catch (error) {
    if (running === own) showFailure(error);
  }
  if (running === own) showBusy(false);
}

/**
 * @param {File | undefined} file
 * @param {boolean} [isRecorded]
 */
function take(file, isRecorded = false) {
  if (!file) return;
  source = { file, isRecorded };
  URL.revokeObjectURL(page.player.src);
  page.player.src = URL.createObjectURL(file);
  page.player.hidden = false;
  run();
}

async function record() {
  // The browser may be asking for permission, and a second press must not start a second one.
  recording = { stop() {} };
  try {
    recording = await startRecording();
    page.player.pause();
    page.problem.textContent = "";
    page.status.textContent = "Recording…";
    page.record.textContent = "Stop recording";
    page.record.classList.add("recording");
    take(await recording.file, true);
  } catch (error) {
    page.problem.textContent = `Cannot record: ${error.message}`;
  }
  recording = undefined;
  page.record.textContent = "Record";
  page.record.classList.remove("recording");
}

page.choose.addEventListener("click", () => page.file.click());
page.record.addEventListener("click", () => (recording ? recording.stop() : record()));
page.stop.addEventListener("click", () => running.abort());

page.file.addEventListener("change", () => {
  take(page.file.files[0]);
  page.file.value = ""; // so that choosing the same file again is a change
});

page.settings.addEventListener("submit", (event) => {
  event.preventDefault();
  if (source) run();
});

page.player.addEventListener("error", () => (page.player.hidden = true));
page.transcript.addEventListener("click", () => {
  if (page.player.error) page.problem.textContent = "This browser cannot play this file.";
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});

document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));

document.addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (files.length > 1) page.problem.textContent = "Drop one file at a time.";
  else take(files[0]);
});

if (await needsKey()) page["key-label"].hidden = false;
