// What the keys do to the labels. A step that is begun grows with the playhead, as if under a pen.

import { moving, removing, replacing, sameName } from "../steps/changes.js";
import { rounded } from "../time.js";
import {
  applied,
  becoming,
  changesAnything,
  IDLE,
  IGNORE,
  isEmpty,
  marking,
  sameSpan,
  undoing,
  within,
  without,
} from "./labels.js";

/** @import { Player } from "../player/player.js" */
/** @import { Change, Edge, Step } from "../steps/changes.js" */
/** @import { Extra, Track } from "../steps/timeline.js" */
/** @import { Edit, Labels, Stretch } from "./labels.js" */
/** @import { Saver } from "./saver.js" */
/** @typedef {Step & {confidence: number}} Suggestion */
/** @typedef {{start_s: number, end_s: number, label: string, seen: string}} Suspect */
/**
 * What the page is given. The position of a step gives its key.
 * @typedef {{name: string, steps: string[], suggested: Suggestion[], suspects: Suspect[], mayChange: boolean}} Given
 */
/**
 * The step that is being marked. It is saved up to `written`.
 * @typedef {{activity: string, from: number, to: number, written: number, edits: Edit[]}} Pen
 */

const SAVE_EVERY_MS = 2000;
/** Accepting a step also accepts the pauses beside it as idle, if they are no longer than this. */
const PAUSE_S = 2;
const LETTERS = "qwertyuiopasdfghjklcvbm";
export const KEYS = [..."123456789", ...LETTERS, ...LETTERS.toUpperCase()];

/**
 * Sends "change".
 * @implements {Track}
 */
export class Marker extends EventTarget {
  /** @type {Pen | null} */
  pen = null;
  /**
   * The span or the suggestion that was clicked.
   * @type {Step | null}
   */
  selected = null;
  /** @type {{edits: Edit[], at?: number, before?: Pen | null}[]} */
  #done = [];
  #savedAt = 0;
  #player;
  #saver;
  #given;

  /**
   * @param {Player} player
   * @param {Saver} saver
   * @param {Given} given
   */
  constructor(player, saver, given) {
    super();
    this.#player = player;
    this.#saver = saver;
    this.#given = given;
    this.names = given.steps;
    this.mayChange = given.mayChange;
    player.addEventListener("time", () => this.#follow());
    player.addEventListener("jump", () => this.lift());
    player.addEventListener("state", () => (player.playing ? this.select(null) : this.#write()));
    document.addEventListener("visibilitychange", () => player.pause());
    addEventListener("beforeunload", () => this.#write(), { capture: true });
    saver.addEventListener("change", () => this.#takeLabels());
    saver.addEventListener("refused", () => {
      [this.pen, this.selected, this.#done] = [null, null, []];
      player.pause();
    });
    this.#takeLabels();
  }

  /** @returns {Labels} */
  get labels() {
    const [pen, saved] = [this.pen, this.#saver.labels];
    return pen && pen.to > pen.written ? applied(saved, this.#stroke(pen)) : saved;
  }

  get steps() {
    return this.labels.spans;
  }

  get time() {
    return this.#player.time;
  }

  get limits() {
    return { from: 0, to: this.#player.duration };
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  /** The suggestions that lie mostly where nobody has labelled, cut to fit there. */
  get suggestions() {
    const { unlabelled } = this.labels;
    return this.#given.suggested.flatMap((step) =>
      within(unlabelled, rounded(step.start_s), rounded(step.end_s))
        .filter(([from, to]) => to - from > (step.end_s - step.start_s) / 2)
        .map(([start_s, end_s]) => ({ ...step, start_s, end_s })),
    );
  }

  /** The labels that training doubted, while they are as they were. Each comes with its span, unless it is idle. */
  get suspects() {
    const { spans } = this.labels;
    return this.#given.suspects.flatMap((suspect) => {
      const middle = (suspect.start_s + suspect.end_s) / 2;
      const span = spans.find((one) => one.start_s <= middle && middle < one.end_s) ?? null;
      return sameName(span?.activity ?? IDLE, suspect.label) ? [{ ...suspect, span }] : [];
    });
  }

  /** @returns {Extra[]} */
  get extras() {
    /** @type {(kind: Extra["kind"], steps: Step[]) => Extra[]} */
    const drawn = (kind, steps) => steps.map((step) => ({ kind, step }));
    const gaps = this.labels.unlabelled.map(([start_s, end_s]) => ({
      activity: "Not labelled",
      start_s,
      end_s,
    }));
    const doubts = this.suspects.map(({ seen, start_s, end_s }) => ({
      activity: `${seen}?`,
      start_s,
      end_s,
    }));
    return [
      ...drawn("unlabelled", gaps),
      ...drawn("suggestion", this.suggestions),
      ...drawn("suspect", doubts),
    ];
  }

  /** @param {string} name */
  keyOf(name) {
    return name === IGNORE ? "x" : (KEYS[this.names.findIndex((known) => sameName(known, name))] ?? "");
  }

  /**
   * The activity that a typed name means. A new name joins the known ones.
   * @param {string} name
   */
  named(name) {
    if (name === IDLE || sameName(name, "idle")) return IDLE;
    const known = [IGNORE, ...this.names].find((other) => sameName(other, name));
    // A new step takes the first free key, as it does on the server.
    if (!known) this.names[this.names.includes("") ? this.names.indexOf("") : this.names.length] = name;
    return known ?? name;
  }

  /**
   * A step's key names the selected step while the playhead is in it, and else begins that step there.
   * @param {string} activity
   */
  press(activity) {
    const [selected, from] = [this.selected, rounded(this.time)];
    if (selected && selected.start_s <= from && from < selected.end_s) return this.rename(activity);
    // After a late key one steps back, and the new step takes over what the old one had past there.
    const to = Math.max(from, this.pen?.to ?? 0);
    const before = this.pen;
    this.lift();
    this.selected = null;
    this.pen = { activity: this.named(activity), from, to, written: from, edits: [] };
    this.#done.push({ edits: this.pen.edits, at: from, before });
    this.#write();
  }

  /** @param {string} activity The selected step's new name. Idle removes it. */
  rename(activity) {
    const { selected, steps, limits } = this;
    if (!selected) return;
    if ("confidence" in selected) return this.accept(activity);
    const renamed = { ...selected, activity };
    this.commit(activity === IDLE ? removing(steps, selected) : replacing(steps, selected, renamed, limits));
    this.select(null);
  }

  lift() {
    this.#write();
    this.pen = null;
    this.#changed();
  }

  /** @param {Step | null} step */
  select(step) {
    if (step) this.#player.pause();
    if (step) this.lift();
    this.selected = step;
    this.#changed();
  }

  /** @param {number} time */
  seek(time) {
    this.#player.seek(time);
  }

  /** @param {Change} change */
  commit({ old, made, steps }) {
    if (old && made && old.activity !== made.activity && sameName(old.activity, made.activity)) {
      // Names that differ only in their capitals are one step, so the server respells it in all videos.
      this.names = this.names.map((name) => (sameName(name, made.activity) ? made.activity : name));
      this.#make({ remove: [old], add: [{ ...old, activity: made.activity }] });
    }
    const named = made && { ...made, activity: this.named(made.activity) };
    const kept = named?.activity === IDLE ? null : named;
    this.#make(
      becoming(
        this.labels,
        steps.flatMap((step) => (step === made ? (kept ?? []) : step)),
      ),
    );
    this.select(kept);
  }

  undo() {
    this.lift();
    const last = this.#done.pop();
    if (!last) return;
    const edit = undoing(last.edits);
    if (changesAnything(edit)) this.#saver.save(edit);
    if (last.at !== undefined) {
      this.#player.pause();
      this.seek(last.at);
      this.pen = last.before ?? null;
    }
    this.select(null);
  }

  /** @param {Edge} edge The edge of the selected span that goes to the playhead. */
  moveEdge(edge) {
    if (this.selected && !("confidence" in this.selected))
      this.commit(moving(this.steps, this.selected, edge, this.time, this.limits));
  }

  /**
   * Accept the suggestion that is selected, or else the one at the playhead or next after it.
   * @param {string} [activity] The name to give it, in place of the suggested one.
   */
  accept(activity) {
    this.lift();
    const open = this.suggestions;
    const chosen = open.find((one) => this.selected && sameSpan(one, this.selected));
    const step = chosen ?? open.find((one) => one.end_s > this.time) ?? open[0];
    if (!step) return;
    const span = { activity: activity ?? step.activity, start_s: step.start_s, end_s: step.end_s };
    this.#make({ add: activity === IDLE ? [] : [span], seen: [this.#withPauses(open, open.indexOf(step))] });
    const next = this.#player.playing ? null : open[open.indexOf(step) + 1];
    if (next) this.seek(next.start_s);
    this.select(next ?? null);
  }

  /** Longer gaps stay unlabelled, since the model may have missed a step there. */
  acceptAll() {
    this.lift();
    const open = this.suggestions;
    const add = open.map(({ activity, start_s, end_s }) => ({ activity, start_s, end_s }));
    const { unlabelled } = this.labels;
    const seen = without(
      unlabelled,
      without(
        unlabelled,
        open.map((_, at) => this.#withPauses(open, at)),
      ),
    );
    this.#make({ add, seen });
    this.select(null);
  }

  /** @param {string} activity What all unlabelled time becomes: idle, or `ignore`. */
  finish(activity) {
    this.lift();
    const seen = this.labels.unlabelled;
    this.#make({
      add: activity === IGNORE ? seen.map(([start_s, end_s]) => ({ activity, start_s, end_s })) : [],
      seen,
    });
  }

  /** @type {(open: Suggestion[], at: number) => Stretch} */
  #withPauses(open, at) {
    const { start_s, end_s } = open[at];
    const [from, to] = this.labels.unlabelled.find(([, until]) => until >= end_s) ?? [start_s, end_s];
    const before = Math.min(start_s, Math.max(from, open[at - 1]?.end_s ?? from));
    const after = Math.max(end_s, Math.min(to, open[at + 1]?.start_s ?? to));
    return [start_s - before <= PAUSE_S ? before : start_s, after - end_s <= PAUSE_S ? after : end_s];
  }

  /** @param {Edit} edit An edit that can be undone. */
  #make(edit) {
    this.lift();
    if (!changesAnything(edit)) return;
    this.#done.push({ edits: [edit] });
    this.#saver.save(edit);
  }

  #takeLabels() {
    const { pen } = this;
    const saved = this.#saver.labels;
    // Someone else has labelled what this pen wrote. Writing on would erase their labels.
    const isOverwritten =
      pen && pen.written > pen.from && !isEmpty(marking(saved, pen.activity, pen.from, pen.written));
    if (isOverwritten) [this.pen, this.#done] = [null, []];
    for (const { activity } of [...saved.spans, ...this.#given.suggested]) this.named(activity);
    this.#changed();
  }

  #follow() {
    if (!this.pen) return;
    this.pen.to = Math.max(this.pen.to, rounded(this.time));
    if (!this.#player.playing || performance.now() - this.#savedAt > SAVE_EVERY_MS) this.#write();
  }

  /** @type {(pen: Pen) => Edit} */
  #stroke({ activity, from, to }) {
    const saved = this.#saver.labels;
    const edit = marking(saved, activity, from, to);
    // A video may end a little sooner than its header says.
    return to >= rounded(this.limits.to) ? { ...edit, seen: within(saved.unlabelled, from, Infinity) } : edit;
  }

  #write() {
    const { pen } = this;
    if (!pen) return;
    this.#savedAt = performance.now();
    const edit = pen.to > pen.written ? this.#stroke(pen) : {};
    pen.written = pen.to;
    if (!isEmpty(edit)) {
      pen.edits.push(edit);
      this.#saver.save(edit);
    }
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
