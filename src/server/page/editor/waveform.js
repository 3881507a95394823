/** Draws the sound around the playhead. A click seeks, and the current segment's edges can be dragged. */
import { isDoubtful, placesOf } from "../model/segment.js";
import { clamp, LEVEL_SECONDS } from "../model/timing.js";

/**
 * @typedef {import("../model/segment.js").Segment} Segment
 *
 * @typedef {object} WaveHost
 * @property {import("../model/draft.js").Draft} draft
 * @property {import("../model/sound.js").Sound} sound
 * @property {import("./player.js").Player} player
 * @property {Segment | undefined} current
 * @property {(time: number) => void} goToTime
 * @property {(edge: "start" | "end", time: number) => void} moveEdge
 */

const PIXELS_PER_SECOND = 2 / LEVEL_SECONDS;
const GRIP_PIXELS = 8;
const LABEL_PIXELS = 15;

/** A quiet stretch is enlarged only so far, or hiss would look like speech. */
const LEAST_FULL_LEVEL = 60;

export class Waveform {
  #left = 0;
  #lastTime = -1;
  #frame = 0;
  /** @type {{edge: "start" | "end", time: number} | undefined} */
  #drag;
  #canvas;
  #host;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WaveHost} host
   */
  constructor(canvas, host) {
    this.#canvas = canvas;
    this.#host = host;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("mousedown", (event) => event.preventDefault()); // the text keeps the focus
    canvas.addEventListener("pointerdown", (event) => {
      const edge = this.#edgeAt(event);
      if (!edge) return host.goToTime(this.#timeAt(event));
      this.#drag = { edge, time: host.current?.[edge] ?? 0 };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      canvas.classList.toggle("on-edge", Boolean(this.#drag ?? this.#edgeAt(event)));
      if (!this.#drag) return;
      this.#drag.time = this.#timeAt(event);
      this.redraw();
    });
    canvas.addEventListener("lostpointercapture", () => {
      const drag = this.#drag;
      this.#drag = undefined;
      if (drag && drag.time !== host.current?.[drag.edge]) host.moveEdge(drag.edge, drag.time);
      this.redraw();
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#left = clamp(
        this.#left + (event.deltaX + event.deltaY) / PIXELS_PER_SECOND,
        0,
        host.player.duration,
      );
      this.redraw();
    });
  }

  /** @param {PointerEvent} event */
  #timeAt(event) {
    return Math.max(0, this.#left + event.offsetX / PIXELS_PER_SECOND);
  }

  /** @param {PointerEvent} event */
  #edgeAt(event) {
    const { current } = this.#host;
    const edges = /** @type {const} */ (["end", "start"]);
    const reach = GRIP_PIXELS / PIXELS_PER_SECOND;
    return edges.find((edge) => current && Math.abs(current[edge] - this.#timeAt(event)) < reach);
  }

  redraw() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const canvas = this.#canvas;
    const { clientWidth: width, clientHeight: height } = canvas;
    const context = canvas.getContext("2d");
    if (!context || !width) return;
    const [pixelWidth, pixelHeight] = [width, height].map((it) =>
      Math.round(it * devicePixelRatio),
    );
    if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
      Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);

    // It turns a page, where scrolling would make the words hard to read.
    const { draft, sound, player, current } = this.#host;
    const [seconds, { time }] = [width / PIXELS_PER_SECOND, player];
    const isOutside = time < this.#left || time > this.#left + 0.92 * seconds;
    if (time !== this.#lastTime && isOutside && !this.#drag)
      this.#left = Math.max(0, time - 0.15 * seconds);
    this.#lastTime = time;

    const style = getComputedStyle(canvas);
    const use = (/** @type {string} */ colour) => {
      context.fillStyle = style.getPropertyValue(`--${colour}`);
    };
    const xOf = (/** @type {number} */ at) => Math.round((at - this.#left) * PIXELS_PER_SECOND);
    const shade = (/** @type {import("../model/timing.js").Span} */ { start, end }) =>
      context.fillRect(xOf(start), 0, xOf(end) - xOf(start) - 1, height);
    const shown = draft.segments.filter(
      (it) => it.end > this.#left && it.start < this.#left + seconds,
    );
    const chosen =
      current && this.#drag ? { ...current, [this.#drag.edge]: this.#drag.time } : current;
    for (const segment of shown) {
      use(segment === current ? "chosen" : "panel");
      shade(segment === current && chosen ? chosen : segment);
    }
    const places = shown.flatMap(placesOf);
    use("doubt");
    for (const { word } of places) if (isDoubtful(word)) shade(word);

    const first = Math.floor(this.#left / LEVEL_SECONDS);
    const levels = sound.levels.subarray(first, first + Math.ceil(seconds / LEVEL_SECONDS) + 1);
    const [full, room] = [Math.max(LEAST_FULL_LEVEL, ...levels), height - LABEL_PIXELS - 4];
    use("wave");
    levels.forEach((level, index) => {
      const size = Math.max(1, room * (level / full) ** 1.5);
      context.fillRect(xOf((first + index) * LEVEL_SECONDS), 2 + (room - size) / 2, 1.5, size);
    });

    use("faint");
    context.font = `11px ${style.fontFamily}`;
    let reached = Number.NEGATIVE_INFINITY;
    for (const { word } of places) {
      const [text, x] = [word.text.trim(), xOf(word.start) + 1];
      if (x < reached) continue;
      context.fillText(text, x, height - 4);
      reached = x + context.measureText(text).width + 2;
    }
    use("accent");
    for (const edge of chosen ? [chosen.start, chosen.end] : [])
      context.fillRect(xOf(edge) - 1, 0, 2, height);
    use("danger");
    context.fillRect(xOf(time) - 1, 0, 2, height);
  }
}
