/** The server's streaming API. */

/**
 * @typedef {{word: string, start: number, end: number, probability: number}} Word
 * @typedef {{delta: string, start: number, end: number, duration: number, words: Word[]}} Delta
 * @typedef {{text: string, language: string, duration: number, srt: string, vtt: string}} Done
 * @typedef {{language: string, translate: boolean, key: string}} Settings
 */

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
 * @param {string} key
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
async function request(path, key, init) {
  // A header cannot carry other characters, and no key has them.
  if (/[^ -~]/.test(key)) {
    throw new ApiError({ message: "the API key is wrong", code: "invalid_api_key" });
  }
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...init, headers });
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const body = await response.json().catch(() => ({}));
  throw new ApiError(body.error ?? { message: `the server answered ${response.status}` });
}

/**
 * @param {ReadableStream<Uint8Array>} body
 * @returns {AsyncGenerator<any>}
 */
async function* readEvents(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    }
  }
}

/** @returns {Promise<boolean>} */
export async function needsKey() {
  try {
    await (await request("v1/models", "", {})).json();
    return false;
  } catch (error) {
    return error.code === "invalid_api_key";
  }
}

/**
 * @param {File} file
 * @param {Settings} settings
 * @param {AbortSignal} signal
 * @param {{opened: () => void, heard: (delta: Delta) => void}} listener
 * @returns {Promise<Done>}
 */
export async function transcribe(file, settings, signal, listener) {
  const body = new FormData();
  body.append("language", settings.language);
  body.append("stream", "true");
  body.append("response_format", "verbose_json");
  body.append("timestamp_granularities[]", "word");
  body.append("include[]", "srt");
  body.append("include[]", "vtt");
  body.append("file", file);
  const path = `v1/audio/${settings.translate ? "translations" : "transcriptions"}`;
  const response = await request(path, settings.key, { method: "POST", body, signal });
  listener.opened();
  for await (const event of readEvents(response.body)) {
    signal.throwIfAborted();
    if (event.error) throw new ApiError(event.error);
    if (event.type === "transcript.text.done") return event;
    listener.heard(event);
  }
  throw new ApiError({ message: "the answer broke off" });
}
