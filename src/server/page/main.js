/** Starts the page: as the editor of one transcript for `asr edit`, and with uploads for `asr serve`. */
import { fetchSetup, fileStore } from "./api.js";
import { find, messageOf } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { offerUploads } from "./upload.js";

try {
  const setup = await fetchSetup();
  const { editing } = setup;
  if (editing) {
    document.title = `${editing.recording}: asr`;
    const editor = new Editor(setup, fileStore(editing), editing.recording);
    await editor.open();
    editor.loadWaveform();
    editor.focus();
  } else {
    await offerUploads(setup);
  }
} catch (error) {
  find(document, "#problem", HTMLElement).textContent =
    `The page cannot start: ${messageOf(error)}`;
}
