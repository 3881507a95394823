/** The recording, and what the server makes of it for the page. */
import { fetchSound } from "../api.js";
import { LEVEL_SECONDS } from "./timing.js";

const SAMPLE_RATE = 16000;
const SAMPLE_BYTES = 2;

/**
 * @param {Blob} samples
 * @returns {File}
 */
function asWave(samples) {
  const pair = (/** @type {number} */ low, /** @type {number} */ high) => low | (high << 16);
  const [pcm, channels, rate] = [1, 1, SAMPLE_RATE];
  const format = [16, pair(pcm, channels), rate, rate * SAMPLE_BYTES, pair(SAMPLE_BYTES, 16)];
  const numbers = (/** @type {number[]} */ list) => new Uint32Array(list);
  const parts = ["RIFF", numbers([36 + samples.size]), "WAVEfmt ", numbers(format)];
  return new File([...parts, "data", numbers([samples.size]), samples], "sound.wav", {
    type: "audio/wav",
  });
}

export class Sound {
  /** As in src/edit/sound.h. They grow while the server decodes. */
  levels = new Uint8Array();
  /** @type {Promise<Blob> | undefined} */
  #samples;
  #file;
  #closed;

  /**
   * @param {File | undefined} file to send to the server; `asr edit` has its own
   * @param {AbortSignal} closed
   */
  constructor(file, closed) {
    this.#file = file;
    this.#closed = closed;
    this.url = file ? URL.createObjectURL(file) : "editor/recording";
    closed.addEventListener("abort", () => URL.revokeObjectURL(this.url));
  }

  /** As far as the levels have come. */
  get seconds() {
    return this.levels.length * LEVEL_SECONDS;
  }

  /** @param {() => void} grown */
  async loadLevels(grown) {
    const reader = (await fetchSound("levels", this.#file, this.#closed)).body?.getReader();
    let room = new Uint8Array();
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      const size = this.levels.length + piece.value.length;
      if (size > room.length) {
        room = new Uint8Array(2 * size);
        room.set(this.levels);
      }
      room.set(piece.value, this.levels.length);
      this.levels = room.subarray(0, size);
      grown();
    }
  }

  /** All of it, as the model hears it. */
  async whole() {
    this.#samples ??= fetchSound("samples", this.#file, this.#closed).then((it) => it.blob());
    try {
      return asWave(await this.#samples);
    } catch (error) {
      this.#samples = undefined;
      throw error;
    }
  }

  /** @param {import("./timing.js").Span} span */
  async part({ start, end }) {
    // A file would have to be sent again for each part, so its samples are fetched once.
    if (!this.#file && !this.#samples) {
      const response = await fetchSound(
        `samples?start=${start}&end=${end}`,
        undefined,
        this.#closed,
      );
      return asWave(await response.blob());
    }
    await this.whole();
    const [from, to] = [start, end].map((time) => Math.round(time * SAMPLE_RATE) * SAMPLE_BYTES);
    return asWave((await this.#samples)?.slice(from, to) ?? new Blob());
  }

  /**
   * In MP3 and raw AAC a browser only guesses where a time lies: Chromium was 55 s off in three
   * hours. An "Info" tag says that the bit rate is constant, which makes its guess right.
   */
  async seeksBadly() {
    /** @param {number} from */
    const read = async (from) => {
      const to = from + 256;
      const headers = { Range: `bytes=${from}-${to - 1}` };
      const piece =
        this.#file?.slice(from, to) ?? (await (await fetch(this.url, { headers })).blob());
      return String.fromCharCode(...new Uint8Array(await piece.slice(0, 256).arrayBuffer()));
    };
    let head = await read(0);
    if (head.startsWith("ID3")) {
      const size = [...head.slice(6, 10)].reduce(
        (sum, digit) => sum * 128 + digit.charCodeAt(0),
        0,
      );
      head = await read(10 + size);
    }
    return head.startsWith("\xff") && !head.includes("Info");
  }
}
