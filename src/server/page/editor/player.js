/** Plays the recording, and shows where it is. */
import { clock, find, messageOf, setText } from "../dom.js";
import { clamp } from "../model/timing.js";

/** A word's start is only good to a few hundredths of a second. */
export const LEAD_SECONDS = 0.05;

export class Player {
  /** @type {(() => void)[]} called on every frame while it plays, and after a seek */
  listeners = [];
  /** @type {import("../model/timing.js").Span | undefined} played once, and then returned to */
  #excerpt;
  #isDecoded = false;
  #frame = 0;
  #media;
  #speed;
  #position;
  #time;
  #button;
  #sound;
  #say;
  #closed;

  /**
   * @param {HTMLElement} root
   * @param {import("../model/sound.js").Sound} sound
   * @param {(message: string) => void} say
   * @param {AbortSignal} closed
   */
  constructor(root, sound, say, closed) {
    this.#sound = sound;
    this.#say = say;
    this.#closed = closed;
    const media = find(root, "#player", HTMLVideoElement);
    this.#media = media;
    this.#speed = find(root, "#speed", HTMLSelectElement);
    this.#position = find(root, "#position", HTMLInputElement);
    this.#time = find(root, "#time", HTMLElement);
    this.#button = find(root, "#play", HTMLElement);
    for (const type of ["play", "pause", "seeking", "durationchange"]) {
      media.addEventListener(type, () => this.#follow());
    }
    // Frames stop in a hidden tab.
    media.addEventListener("timeupdate", () => document.hidden && this.#follow());
    media.addEventListener("loadedmetadata", () => {
      find(root, "#screen", HTMLElement).hidden = !media.videoWidth;
    });
    media.addEventListener("click", () => this.toggle());
    this.#speed.addEventListener("change", () => this.changeSpeed(0));
    this.#position.addEventListener("input", () => this.seek(this.#position.valueAsNumber));
    closed.addEventListener("abort", () => {
      URL.revokeObjectURL(media.src);
      media.removeAttribute("src");
      media.load();
    });
    media.src = sound.url;
  }

  get time() {
    return this.#media.currentTime;
  }

  /** A browser's own recording does not say how long it is. */
  get duration() {
    const { duration } = this.#media;
    return Number.isFinite(duration) ? duration : Math.max(this.time, this.#sound.seconds);
  }

  /** Not counting an excerpt. */
  get isPlaying() {
    return !this.#media.paused && !this.#excerpt;
  }

  /**
   * Goes over to the sound that the server decodes, if the browser cannot play the file well.
   * @param {boolean} isNeeded
   */
  async prepare(isNeeded) {
    const media = this.#media;
    const recover = () => {
      const isLost = media.error?.code === MediaError.MEDIA_ERR_NETWORK;
      if (!isLost) this.decode();
    };
    media.addEventListener("error", recover, { signal: this.#closed });
    if (media.error) recover();
    else if (isNeeded || (await this.#sound.seeksBadly().catch(() => false))) await this.decode();
  }

  async decode() {
    if (this.#isDecoded) return;
    this.#isDecoded = true;
    this.#say("Decoding the sound…");
    try {
      const url = URL.createObjectURL(await this.#sound.whole());
      const { currentTime, paused } = this.#media;
      Object.assign(this.#media, { src: url, currentTime });
      if (!paused) this.#start();
      this.#say("");
    } catch (error) {
      this.#isDecoded = false;
      this.#say(`The sound cannot be decoded: ${messageOf(error)}`);
    }
  }

  #start() {
    const { error, currentTime } = this.#media;
    // The file may be back, if `asr edit` was started again.
    if (error) Object.assign(this.#media, { src: this.#media.src, currentTime });
    // Its error event reports a format that it cannot play.
    this.#media.play().catch(() => {});
  }

  /** @param {number} time */
  seek(time) {
    this.#excerpt = undefined;
    this.#media.currentTime = Math.max(0, time);
    this.#follow();
  }

  /** @param {number} time */
  playFrom(time) {
    this.seek(time - LEAD_SECONDS);
    this.#start();
  }

  /**
   * Plays only this, unless it is playing anyway.
   * @param {import("../model/timing.js").Span} span
   */
  hear(span) {
    const { isPlaying } = this;
    this.playFrom(span.start);
    if (!isPlaying) this.#excerpt = { start: this.time, end: span.end };
  }

  pause() {
    this.#excerpt = undefined;
    this.#media.pause();
  }

  toggle() {
    const { isPlaying } = this;
    this.#excerpt = undefined;
    if (isPlaying) this.#media.pause();
    else this.#start();
    this.#follow();
  }

  /** @param {number} steps along the list of speeds */
  changeSpeed(steps) {
    const speed = this.#speed;
    speed.selectedIndex = clamp(speed.selectedIndex + steps, 0, speed.length - 1);
    this.#media.playbackRate = this.#media.defaultPlaybackRate = Number(speed.value);
  }

  /** On every frame, since timeupdate would skip short words. */
  #follow() {
    const excerpt = this.#excerpt;
    if (excerpt && (this.time >= excerpt.end || this.#media.ended)) {
      this.pause();
      this.#media.currentTime = excerpt.start;
    }
    const [now, length] = [clock(this.time), clock(this.duration)];
    if (this.#time.textContent !== `${now} / ${length}`) {
      setText(this.#time, `${now} / ${length}`);
      Object.assign(this.#position, {
        max: this.duration,
        value: this.time,
        ariaValueText: `${now} of ${length}`,
      });
    }
    this.#button.classList.toggle("is-playing", this.isPlaying);
    for (const listener of this.listeners) listener();
    cancelAnimationFrame(this.#frame);
    if (!this.#media.paused) this.#frame = requestAnimationFrame(() => this.#follow());
  }
}
