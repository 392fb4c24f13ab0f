// Plays a recording from pictures that the server decodes, so any codec plays in any browser.

import { ask, refusalOf } from "../ask.js";
import { element, fill } from "../dom.js";
import { clock } from "../time.js";
import { EVERY_FRAME, Reel } from "./reel.js";

/** @import { Picture } from "./reel.js" */

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8, 16];
const PICTURES_A_SECOND = 30;
/** How many pictures to ask for at a time. Each request decodes from the key frame before it. */
const WHILE_PAUSED = 20;
const WHILE_PLAYING = 300;

/** Sends "time" as the playhead moves, "jump" before a seek, and "state" when it starts or stops. */
export class Player extends EventTarget {
  time = 0;
  duration = 0;
  playing = false;
  #canvas = element("canvas", { role: "img", ariaLabel: "The video", onclick: () => this.toggle() });
  #status = element("p", { role: "status", hidden: true });
  #playButton = element("button.play", { type: "button", onclick: () => this.toggle() }, "Play");
  #slider = element("input", { type: "range", min: 0, step: "any", value: 0, ariaLabel: "Time" });
  #clock = element("span.clock");
  #speeds = element(
    "select",
    { ariaLabel: "Speed" },
    SPEEDS.map((speed) => new Option(`${speed}×`, `${speed}`)),
  );
  #speed = 1;
  #period = 1 / 25;
  /** @type {Reel | null} */
  #reel = null;
  /** @type {Picture | null} */
  #shown = null;
  #painting = false;
  #ticking = 0;
  #isClosed = false;

  /**
   * @param {HTMLElement} box The element to fill.
   * @param {string} source
   */
  constructor(box, source, { at = 0 } = {}) {
    super();
    this.element = box;
    this.source = new URL(source, location.href);
    this.time = at;
    this.speed = 1;
    this.#slider.oninput = () => this.seek(this.#slider.valueAsNumber);
    this.#speeds.onchange = () => this.shift(this.#speeds.selectedIndex - SPEEDS.indexOf(this.#speed));
    /** @type {(text: string, title: string, by: number) => HTMLElement} */
    const frame = (text, title, by) =>
      element("button", { type: "button", title, ariaLabel: title, onclick: () => this.step(by) }, text);
    const frames = [frame("‹", "One frame back", -1), frame("›", "One frame on", 1)];
    box.classList.add("player");
    fill(
      box,
      element("div.screen", {}, this.#canvas, this.#status),
      element("div.transport", {}, this.#playButton, frames, this.#slider, this.#clock, this.#speeds),
    );
    /** False if the video cannot be shown; the player then says why. */
    this.ready = this.#open();
  }

  get speed() {
    return this.#speed;
  }

  set speed(speed) {
    this.#speed = speed;
    this.#speeds.value = String(speed);
  }

  /** @param {number} by How many speeds to go up, or down if it is negative. */
  shift(by) {
    this.speed = SPEEDS[SPEEDS.indexOf(this.#speed) + by] ?? this.#speed;
  }

  /** @param {number} time */
  seek(time) {
    this.dispatchEvent(new Event("jump"));
    this.move(time);
  }

  /**
   * As `seek`, for a short way that counts as watched.
   * @param {number} time
   */
  move(time) {
    this.time = Math.max(0, Math.min(time, this.duration || time));
    this.#update();
  }

  play() {
    if (this.playing || !this.duration || this.#isClosed) return;
    if (this.time >= this.duration) this.seek(0);
    this.#setPlaying(true);
    let before = performance.now();
    const tick = () => {
      const now = performance.now();
      const time = Math.min(this.duration, this.time + (Math.min(now - before, 200) / 1000) * this.#speed);
      before = now;
      // The clock waits for pictures, so that a key is never pressed at a time that nobody saw.
      if (this.#reel && this.#reel.indexAt(this.time) >= 0) {
        const reached = this.#reel.indexAt(time) >= 0 ? time : (this.#reel.pictures.at(-1)?.time ?? 0);
        this.time = Math.max(this.time, reached);
      }
      this.#ticking = requestAnimationFrame(tick);
      this.#update();
      if (this.time >= this.duration) this.pause();
    };
    tick();
  }

  pause() {
    if (!this.playing) return;
    cancelAnimationFrame(this.#ticking);
    this.#setPlaying(false);
    this.#update();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** @param {number} by One frame on (1) or back (-1). */
  step(by) {
    this.pause();
    const index = this.#reel?.fps === EVERY_FRAME ? this.#reel.indexAt(this.time) : -1;
    const [here, there] = index < 0 ? [] : [index, index + by].map((at) => this.#reel?.pictures[at]);
    const atEnd = here && !there && by > 0 && this.#reel?.end !== null;
    const time = atEnd ? this.duration : (there?.time ?? (here?.time ?? this.time) + by * this.#period);
    // Going back past the reel's start fetches the frames before too, which were decoded anyway.
    if (here && !there && by < 0 && time >= 0)
      this.#load(Math.max(0, time - (WHILE_PAUSED - 4) * this.#period));
    this.move(time);
  }

  close() {
    this.pause();
    this.#isClosed = true;
    this.#reel?.close();
    fill(this.element);
    delete this.element.dataset.shown;
  }

  async #open() {
    const address = new URL(this.source);
    address.searchParams.set("at", String(this.time));
    try {
      ({ duration_s: this.duration, period_s: this.#period } = await ask(address));
    } catch (error) {
      this.#say(refusalOf(error).message);
      this.element.classList.add("refused");
      return false;
    }
    this.move(this.time);
    return true;
  }

  /** @param {boolean} playing */
  #setPlaying(playing) {
    this.playing = playing;
    this.#playButton.textContent = playing ? "Pause" : "Play";
    this.dispatchEvent(new Event("state"));
  }

  /** @param {string} sentence */
  #say(sentence) {
    Object.assign(this.#status, { textContent: sentence, hidden: !sentence });
  }

  #fps() {
    const fps = PICTURES_A_SECOND / this.#speed;
    return this.playing && fps * this.#period < 0.9 ? fps : EVERY_FRAME;
  }

  /** @param {number} from */
  #load(from) {
    this.#reel?.close();
    this.#reel = new Reel(this.source, from, this.#fps(), () => this.#update());
    this.#extend();
  }

  async #extend() {
    const reel = this.#reel;
    if (!reel || reel.fetching || reel.end !== null) return;
    try {
      await reel.extend(this.playing ? WHILE_PLAYING : WHILE_PAUSED);
      if (reel === this.#reel) this.#update();
    } catch (error) {
      if (reel !== this.#reel) return;
      this.#say(refusalOf(error).message);
      cancelAnimationFrame(this.#ticking);
      this.#reel = null;
      if (this.playing) this.#setPlaying(false);
    }
  }

  /** Bring the picture, the controls and the reel in line with the time. */
  #update() {
    if (!this.duration || this.#isClosed) return;
    const reel = this.#reel;
    if (reel?.end) [this.time, this.duration] = [Math.min(this.time, reel.end), reel.end];
    const index = reel?.indexAt(this.time) ?? -1;
    const last = reel?.pictures.at(-1);
    const isComing =
      reel && last && this.time >= reel.from && this.time < last.time + WHILE_PAUSED * this.#period;
    if (reel && index >= 0) this.#paint(reel.pictures[index]);
    else if (reel && last && !isComing && !reel.isUsed) this.#paint(last); // follows a playhead that is being dragged
    if (reel && last) reel.isUsed = true;
    // A seek waits for the first picture of the one before, so that dragging starts one decoder at a time.
    if (!reel || (last && (reel.fps !== this.#fps() || (index < 0 && !isComing)))) {
      this.#load(this.time);
    } else if (last && (index < 0 || reel.pictures.length - index < (this.playing ? WHILE_PLAYING / 3 : 4))) {
      this.#extend();
    }
    if (index >= 0) reel?.trim(index);
    this.element.classList.toggle("waiting", index < 0);
    Object.assign(this.#slider, { max: this.duration, value: this.time });
    this.#clock.textContent = `${clock(this.time, this.playing ? 1 : 2)} / ${clock(this.duration)}`;
    this.dispatchEvent(new Event("time"));
  }

  /** @param {Picture} picture */
  async #paint(picture) {
    this.#shown = picture;
    if (this.#painting || this.element.dataset.shown === String(picture.time)) return;
    this.#painting = true;
    try {
      const bitmap = await createImageBitmap(picture.jpeg);
      if (this.#isClosed) return;
      const canvas = this.#canvas;
      if (canvas.width !== bitmap.width || canvas.height !== bitmap.height)
        Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
      canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
      bitmap.close();
      this.element.dataset.shown = String(picture.time);
      this.#say("");
    } finally {
      this.#painting = false;
    }
    if (this.#shown !== picture) this.#paint(this.#shown);
  }
}
