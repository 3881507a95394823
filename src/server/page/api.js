/** The server's routes. */

/**
 * @typedef {{word: string, start: number, end: number, probability: number}} HeardWord
 * @typedef {{start: number, end: number, duration: number, speaker?: string}} DeltaFacts
 * @typedef {DeltaFacts & {delta: string, words: HeardWord[]}} Delta
 * @typedef {{text: string, language: string, duration: number, warning?: string}} Done
 * @typedef {{language: string, translate: boolean, speakers: string}} Settings
 * @typedef {{name: string, extension: string, has_cues: boolean, options: LayoutOption[]}} Format
 * @typedef {{name: string, preset: string | null, help: string, argument: string | null}} LayoutOption
 * @typedef {{id: string, recording: string, file: string, needs_decoding: boolean}} Editing
 * @typedef {{formats: Format[], editing?: Editing}} Setup
 */

/** The most that a browser sends for a page that is closing is 64 KiB. */
const MOST_LAST_CHARACTERS = 16000;

/** The server's API key, if it needs one. It is never stored. */
export const access = { key: "" };

/** A refusal, in the server's own words. */
export class ApiError extends Error {
  /** @param {{message: string, code?: string}} error */
  constructor({ message, code }) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
async function request(path, init = {}) {
  // A header cannot carry other characters, and no key has them.
  if (/[^ -~]/.test(access.key)) {
    throw new ApiError({ message: "the API key is wrong", code: "invalid_api_key" });
  }
  const headers = access.key ? { Authorization: `Bearer ${access.key}` } : undefined;
  const response = await fetch(path, { ...init, headers }).catch((error) => {
    init.signal?.throwIfAborted();
    const message = init.body instanceof FormData ? "the file could not be read, or " : "";
    throw error instanceof TypeError
      ? new ApiError({ message: `${message}asr does not answer`, code: "unreachable" })
      : error;
  });
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const body = await response.json().catch(() => ({}));
  throw new ApiError(body.error ?? { message: `the server answered ${response.status}` });
}

/**
 * @param {Record<string, string | File>} fields
 * @returns {FormData}
 */
function formOf(fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

/**
 * @param {ReadableStream<Uint8Array>} body
 * @returns {AsyncGenerator<any>}
 */
async function* readEvents(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    }
  }
}

/** @returns {Promise<Setup>} */
export const fetchSetup = async () => (await request("editor/setup")).json();

/** @returns {Promise<boolean>} */
export async function needsKey() {
  try {
    await (await request("v1/models")).json();
    return false;
  } catch (error) {
    return error instanceof ApiError && error.code === "invalid_api_key";
  }
}

/**
 * @param {File} file
 * @param {Settings} settings
 * @param {AbortSignal} signal
 * @param {{opened: () => void, heard: (delta: Delta) => void}} listener
 * @returns {Promise<Done>}
 */
export async function transcribe(file, { language, speakers, translate }, signal, listener) {
  const body = formOf({
    language,
    speakers,
    stream: "true",
    response_format: "verbose_json",
    "timestamp_granularities[]": "word",
    file,
  });
  const path = `v1/audio/${translate ? "translations" : "transcriptions"}`;
  const response = await request(path, { method: "POST", body, signal });
  listener.opened();
  for await (const event of response.body ? readEvents(response.body) : []) {
    signal.throwIfAborted();
    if (event.error) throw new ApiError(event.error);
    if (event.type === "transcript.text.done") return event;
    if (event.type === "transcript.text.delta") listener.heard(event);
  }
  throw new ApiError({ message: "the answer broke off" });
}

/**
 * @param {Delta} delta
 * @returns {import("./model/timing.js").Word[]}
 */
export function wordsOfDelta({ delta, words }) {
  // The text says what lies between the words, which in some scripts is nothing.
  let at = 0;
  return words.map(({ word, start, end, probability }) => {
    const found = delta.indexOf(word, at);
    const isSpaced = found !== at;
    if (found >= 0) at = found + word.length;
    return { text: isSpaced ? ` ${word}` : word, start, end, probability };
  });
}

/**
 * @param {File} file
 * @param {string} language
 * @param {AbortSignal} signal
 */
export async function hearWords(file, language, signal) {
  /** @type {Delta[]} */
  const deltas = [];
  const settings = { language, translate: false, speakers: "" };
  await transcribe(file, settings, signal, { opened() {}, heard: (it) => deltas.push(it) });
  return deltas.flatMap(wordsOfDelta);
}

/**
 * @param {string} route
 * @param {File | undefined} file
 * @param {AbortSignal} signal
 */
export function fetchSound(route, file, signal) {
  return request(`editor/${route}`, { method: "POST", body: file && formOf({ file }), signal });
}

/** @param {object} wish as src/server/routes/editor.c reads it */
export async function fetchExport(wish) {
  return (await request("editor/export", { method: "POST", body: JSON.stringify(wish) })).blob();
}

/**
 * @param {Editing} editing
 * @returns {import("./model/saver.js").Store} the file that `asr edit` saves in
 */
export function fileStore({ id, file }) {
  return {
    id,
    place: `in ${file}`,
    load: async (known) => (await request(`editor/transcript?id=${id}&known=${known}`)).json(),
    async save(change) {
      const body = JSON.stringify(change);
      const keepalive = body.length < MOST_LAST_CHARACTERS;
      return (await request(`editor/change?id=${id}`, { method: "POST", body, keepalive })).json();
    },
  };
}
