// Steps on a time axis. A click selects a step or moves the playhead, and a step's edges can be dragged.

import { element, fill, targetOf } from "../dom.js";
import { clock } from "../time.js";
import { moving, sameStep } from "./changes.js";

/** @import { Change, Edge, Limits, Step } from "./changes.js" */
/**
 * Something that is drawn beside the steps. Unlabelled time lies behind them, and the other kinds below.
 * @typedef {{kind: "unlabelled" | "suggestion" | "suspect", step: Step}} Extra
 */
/**
 * The steps that the timeline and the editor work on: a video's labels, or a case under review.
 * @typedef {object} Track
 * @property {Step[]} steps
 * @property {string[]} names The known step names. A name's position gives its colour.
 * @property {Limits} limits
 * @property {boolean} mayChange
 * @property {Step | null} selected
 * @property {number | null} time The playhead, if a video is open.
 * @property {(step: Step | null) => void} select
 * @property {(time: number) => void} seek
 * @property {(change: Change) => void} commit
 * @property {Extra[]} [extras]
 * @property {(name: string) => string} [keyOf] What stands for a name in a block that is too narrow for it.
 */

const FIRST_WIDTH_S = 90;
/** A pointer that moves less than this on a handle has only clicked it. */
const SLIP_PX = 4;
const TICKS_S = [0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];

/**
 * A name that is not known, such as `ignore`, has no hue and is drawn grey.
 * @type {(names: string[], name: string) => string}
 */
export const hueOf = (names, name) =>
  names.includes(name) ? `${(250 + names.indexOf(name) * 137.5) % 360}` : "";

/**
 * The style that lays a stretch on an axis which shows `width` seconds from `from`.
 * @type {(start: number, end: number, from: number, width: number) => string}
 */
export const placed = (start, end, from, width) =>
  `left:${(100 * (start - from)) / width}%;width:${(100 * (end - start)) / width}%`;

export class Timeline {
  #canvas = element("canvas", { width: 1000, height: 1 });
  #window = element("i");
  #overview = element("div.overview", {}, this.#canvas, this.#window);
  #ticks = element("div.ticks");
  #steps = element("div.lane.given");
  #hints = element("div.lane.hints");
  #playhead = element("b");
  #lanes = element("div.lanes", {}, this.#ticks, this.#steps, this.#hints, this.#playhead);
  element = element("div", {}, this.#overview, this.#lanes);
  /** @type {WeakMap<Element, Step>} */
  #stepOfBlock = new WeakMap();
  /** @type {{step: Step | null, edge: Edge | null, x: number, change?: Change & {made: Step}} | null} */
  #drag = null;
  #from = 0;
  #width = FIRST_WIDTH_S;
  #drawn = "";
  #track;

  /** @param {Track} track */
  constructor(track) {
    this.#track = track;
    this.#lanes.onpointerdown = (event) => this.#grab(event);
    this.#lanes.onpointermove = (event) => this.#pull(event);
    this.#lanes.onpointerup = this.#lanes.onpointercancel = (event) => this.#release(event);
    this.#overview.onclick = (event) => {
      const [from, to] = this.#extent();
      track.seek(from + shareOf(event, this.#overview) * (to - from));
    };
    new ResizeObserver(() => this.draw()).observe(this.#lanes);
  }

  /** @param {number} by The factor by which the time on show grows. */
  zoom(by) {
    const middle = this.#track.time ?? this.#from + this.#width / 2;
    this.#width = Math.max(2, this.#width * by);
    this.#from = middle - this.#width / 2;
    this.draw();
  }

  draw() {
    const { time, selected, extras = [] } = this.#track;
    const steps = this.#drag?.change?.steps ?? this.#track.steps;
    const [from, to] = this.#extent();
    this.#width = Math.min(this.#width, to - from);
    const share = time === null ? 0 : (time - this.#from) / this.#width;
    if (time !== null && !this.#drag && (share < 0 || share > 0.95)) this.#from = time - this.#width / 5;
    this.#from = Math.max(from, Math.min(this.#from, to - this.#width));
    this.#playhead.hidden = time === null || time < this.#from || time > this.#from + this.#width;
    this.#playhead.style.cssText = placed(time ?? 0, time ?? 0, this.#from, this.#width);

    const state = JSON.stringify([steps, extras, selected, this.#from, this.#width, this.#lanes.clientWidth]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const gaps = extras.filter(({ kind }) => kind === "unlabelled");
    const hints = extras.filter(({ kind }) => kind !== "unlabelled");
    const inLane = [...gaps, ...steps.map((step) => ({ kind: "span", step }))];
    fill(
      this.#steps,
      inLane.map(({ kind, step }) => this.#block(kind, step)),
    );
    fill(
      this.#hints,
      hints.map(({ kind, step }) => this.#block(kind, step)),
    );
    this.#hints.hidden = !hints.length;
    this.#drawTicks();
    this.#drawOverview(inLane, from, to);
  }

  /** A log's case has no limits, so its steps say what there is to show. */
  #extent() {
    const { limits, steps } = this.#track;
    if (Number.isFinite(limits.to - limits.from)) return [limits.from, limits.to];
    const from = steps[0]?.start_s ?? 0;
    return [from, steps.reduce((last, step) => Math.max(last, step.end_s), from + 1)];
  }

  /**
   * @param {string} kind
   * @param {Step} step
   */
  #block(kind, step) {
    const [start, end] = [Math.max(step.start_s, this.#from), Math.min(step.end_s, this.#from + this.#width)];
    if (end <= start) return null;
    const { names, selected, mayChange } = this.#track;
    const title = `${step.activity}, ${clock(step.start_s, 2)} to ${clock(step.end_s, 2)}`;
    const style = placed(start, end, this.#from, this.#width);
    const block = element(`div.${kind}`, { title, style }, element("span", {}, step.activity));
    if (kind === "suspect") block.dataset.key = "?";
    if (kind === "unlabelled" || kind === "suspect") return block;
    block.dataset.key = this.#track.keyOf?.(step.activity) ?? [...step.activity][0];
    block.style.setProperty("--hue", hueOf(names, step.activity));
    block.classList.toggle("grey", !names.includes(step.activity));
    block.classList.toggle("selected", selected !== null && sameStep(step, selected));
    this.#stepOfBlock.set(block, step);
    if (kind === "span" && mayChange && start === step.start_s) block.append(element("i.start_s"));
    if (kind === "span" && mayChange && end === step.end_s) block.append(element("i.end_s"));
    return block;
  }

  #drawTicks() {
    const most = Math.max(2, this.#lanes.clientWidth / 80);
    const every = TICKS_S.find((step) => this.#width / step <= most) ?? this.#width;
    const last = this.#from + this.#width * (1 - 0.5 / most);
    fill(this.#ticks);
    for (let at = Math.ceil(this.#from / every) * every; at < last; at += every) {
      const style = placed(at, at, this.#from, this.#width);
      this.#ticks.append(element("span", { style }, clock(at, every < 1 ? 1 : 0)));
    }
  }

  /**
   * @param {{kind: string, step: Step}[]} blocks
   * @param {number} from
   * @param {number} to
   */
  #drawOverview(blocks, from, to) {
    this.#overview.hidden = this.#width >= to - from;
    this.#window.style.cssText = placed(this.#from, this.#from + this.#width, from, to - from);
    const context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    const [scale, { names }] = [this.#canvas.width / (to - from), this.#track];
    context.clearRect(0, 0, this.#canvas.width, 1);
    for (const { kind, step } of blocks) {
      const hue = hueOf(names, step.activity);
      context.fillStyle = kind === "unlabelled" ? "#8883" : hue ? `oklch(0.7 0.11 ${hue})` : "#8888";
      context.fillRect((step.start_s - from) * scale, 0, Math.max(1, (step.end_s - step.start_s) * scale), 1);
    }
  }

  /** @param {PointerEvent} event */
  #grab(event) {
    if (event.button) return;
    const target = targetOf(event);
    const step = this.#stepOfBlock.get(target.closest("div") ?? target) ?? null;
    const edge = target.matches("i") ? /** @type {Edge} */ (target.className) : null;
    this.#drag = { step, edge, x: event.clientX };
    this.#lanes.setPointerCapture(event.pointerId);
    this.#track.select(step);
    if (step && edge) this.#track.seek(step[edge]);
    else this.#pull(event);
  }

  /** @param {PointerEvent} event */
  #pull(event) {
    if (!this.#drag) return;
    const { step, edge, x, change } = this.#drag;
    if (!step || !edge) return this.#track.seek(this.#from + shareOf(event, this.#lanes) * this.#width);
    if (!change && Math.abs(event.clientX - x) < SLIP_PX) return;
    const time = step[edge] + ((event.clientX - x) / this.#lanes.clientWidth) * this.#width;
    this.#drag.change = moving(this.#track.steps, step, edge, time, this.#track.limits);
    this.#track.seek(this.#drag.change.made[edge]);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const change = event.type === "pointerup" && this.#drag?.change;
    this.#drag = null;
    if (change) this.#track.commit(change);
    this.draw();
  }
}

/** @type {(event: MouseEvent, within: Element) => number} */
function shareOf(event, within) {
  const { left, width } = within.getBoundingClientRect();
  return Math.max(0, Math.min(1, (event.clientX - left) / width));
}
