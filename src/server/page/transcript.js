/** The words on the page, and their link with the player. */

const DOUBTFUL_BELOW = 0.5;

/** A word's start is only good to a few hundredths of a second. */
const LEAD_SECONDS = 0.05;

/**
 * @param {number} seconds
 * @returns {string} such as "2:05" or "1:02:05"
 */
export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (/** @type {number} */ count) => String(count).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}

/** The words are one stop for the Tab key, and the arrow keys move among them. */
export class Transcript {
  /** @type {{element: HTMLElement, start: number, end: number}[]} */
  #words = [];
  #chosen = 0;
  /** @type {HTMLElement | undefined} */
  #playing;
  #frame = 0;
  #root;
  #player;

  /**
   * @param {HTMLElement} root
   * @param {HTMLAudioElement} player
   */
  constructor(root, player) {
    this.#root = root;
    this.#player = player;
    root.addEventListener("click", (event) => this.#click(event));
    root.addEventListener("keydown", (event) => this.#press(event));
    player.addEventListener("play", () => this.#follow());
    player.addEventListener("seeked", () => this.#follow());
  }

  clear() {
    this.#words = [];
    this.#chosen = 0;
    this.#root.replaceChildren();
  }

  /** @param {import("./api.js").Delta} delta */
  add({ delta, start, words }) {
    const row = document.createElement("div");
    const line = row.appendChild(document.createElement("p"));
    row.dataset.time = clock(start);
    line.dir = "auto";
    // The text says what lies between the words, which in some scripts is nothing.
    let rest = delta.trim();
    for (const word of words) {
      const at = rest.indexOf(word.word);
      if (at < 0) continue;
      line.append(rest.slice(0, at), this.#addWord(word));
      rest = rest.slice(at + word.word.length);
    }
    line.append(rest);
    this.#root.append(row);
  }

  /**
   * @param {import("./api.js").Word} word
   * @returns {HTMLElement}
   */
  #addWord({ word, start, end, probability }) {
    // Not a button, whose text could not be selected.
    const element = document.createElement("span");
    element.setAttribute("role", "button");
    element.className = "word";
    element.textContent = word;
    element.tabIndex = this.#words.length ? -1 : 0;
    element.dataset.index = String(this.#words.length);
    if (probability < DOUBTFUL_BELOW) {
      element.classList.add("doubtful");
      element.title = `Doubtful: ${Math.floor(100 * probability)}% sure`;
    }
    this.#words.push({ element, start, end });
    return element;
  }

  /** @param {number} index */
  #choose(index) {
    const word = this.#words[index];
    if (!word) return;
    this.#words[this.#chosen].element.tabIndex = -1;
    this.#chosen = index;
    word.element.tabIndex = 0;
    word.element.focus();
  }

  #playChosen() {
    this.#player.currentTime = Math.max(0, this.#words[this.#chosen].start - LEAD_SECONDS);
    // The player's own error event reports a format that it cannot play.
    this.#player.play().catch(() => {});
  }

  /**
   * @param {number} step 1 or -1
   * @returns {number} the first word of the next or the previous segment, if there is one
   */
  #neighbour(step) {
    const sibling = step > 0 ? "nextElementSibling" : "previousElementSibling";
    let row = this.#words[this.#chosen].element.closest("div")[sibling];
    while (row && !row.querySelector(".word")) row = row[sibling];
    return row ? Number(row.querySelector(".word").dataset.index) : this.#chosen;
  }

  /** @param {MouseEvent} event */
  #click({ target }) {
    if (!target.matches(".word")) return;
    this.#choose(Number(target.dataset.index));
    this.#playChosen();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const right = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
    const action = {
      ArrowRight: () => this.#choose(this.#chosen + right),
      ArrowLeft: () => this.#choose(this.#chosen - right),
      ArrowDown: () => this.#choose(this.#neighbour(1)),
      ArrowUp: () => this.#choose(this.#neighbour(-1)),
      Home: () => this.#choose(0),
      End: () => this.#choose(this.#words.length - 1),
      Enter: () => this.#playChosen(),
      " ": () => (this.#player.paused ? this.#playChosen() : this.#player.pause()),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Marks the word that is being said, on every frame, since timeupdate would skip short ones. */
  #follow() {
    const time = this.#player.currentTime + LEAD_SECONDS + 0.005; // the player rounds it
    const element = this.#words.find((word) => word.start <= time && time < word.end)?.element;
    if (element !== this.#playing) {
      this.#playing?.classList.remove("playing");
      element?.classList.add("playing");
      this.#playing = element;
    }
    cancelAnimationFrame(this.#frame);
    if (!this.#player.paused) this.#frame = requestAnimationFrame(() => this.#follow());
  }
}
