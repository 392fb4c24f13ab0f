// The step editor: the timeline, and a row of fields for each step. What is typed counts once it is applied.

import { button, element, fill, find, keepingFocus, table, targetOf } from "../dom.js";
import { clock, parseTime } from "../time.js";
import { removing, replacing, sameStep, slotsBetween } from "./changes.js";
import { hueOf, Timeline } from "./timeline.js";

/** @import { Edge, Step } from "./changes.js" */
/** @import { Track } from "./timeline.js" */

/** Sends "draft" when a row gets or loses an edit that is not applied yet. */
export class StepEditor extends EventTarget {
  /** A page may put its own controls in front of the zoom buttons. */
  toolbar = element("div.toolbar");
  /** @type {Row[]} */
  #rows = [];
  #table = table("table", ["Step", "Start", "End", "Change"], []);
  #body = find("tbody", this.#table);
  #listsAll;

  /**
   * @param {Track} track
   * @param {{listsAll: boolean}} options Whether each step has a row, or only the selected one.
   */
  constructor(track, { listsAll }) {
    super();
    this.track = track;
    this.#listsAll = listsAll;
    this.timeline = new Timeline(track);
    /** @type {(text: string, ariaLabel: string, by: number) => HTMLElement} */
    const zoom = (text, ariaLabel, by) =>
      element("button", { type: "button", ariaLabel, onclick: () => this.timeline.zoom(by) }, text);
    this.toolbar.append(zoom("−", "Zoom out", 2), zoom("+", "Zoom in", 0.5));
    this.element = element("div.editor", {}, this.toolbar, this.timeline.element, this.#table);
  }

  /** Show the track as it is now. The rows of unchanged steps stay, with whatever is typed in them. */
  draw() {
    const { steps, selected, mayChange } = this.track;
    const isSelected = (/** @type {Step} */ step) => selected !== null && sameStep(step, selected);
    const listed = mayChange ? steps.filter((step) => this.#listsAll || isSelected(step)) : [];
    this.timeline.draw();
    keepingFocus(this.#table, () => {
      const unused = new Set(this.#rows.filter((row) => !row.isNew));
      const rows = listed.map((step) => {
        const row = [...unused].find((one) => sameStep(one.step, step)) ?? new Row(this, step, false);
        unused.delete(row);
        return row;
      });
      for (const row of unused) row.element.remove();
      rows.forEach((row, at) => {
        if (row.element.parentNode) return;
        if (at) rows[at - 1].element.after(row.element);
        else this.#body.prepend(row.element);
      });
      this.#rows = [...rows, ...this.#rows.filter((row) => row.isNew && row.element.parentNode)];
      const first = this.#listsAll ? 1 : steps.indexOf(listed[0]) + 1;
      for (const row of this.#rows) row.show(first + row.element.sectionRowIndex, isSelected(row.step));
    });
    this.#table.hidden = !this.#rows.length;
  }

  /**
   * Open a row for a new step after the given one, or else at the start.
   * @param {Row} [previous]
   */
  add(previous) {
    const { steps, limits } = this.track;
    const position = steps.findIndex((step) => previous && sameStep(step, previous.step));
    const [slot] = slotsBetween(steps[position], steps[position + 1], limits);
    const row = new Row(this, { activity: "", ...slot }, true);
    if (previous) previous.element.after(row.element);
    else this.#body.prepend(row.element);
    this.#rows.push(row);
    this.drafted();
    row.focus();
  }

  /** @param {Step | null | undefined} step */
  focus(step) {
    this.#rows.find((row) => step && sameStep(row.step, step))?.focus();
  }

  drafted() {
    this.draw();
    this.dispatchEvent(new Event("draft"));
  }
}

/** The fields of one step. */
class Row {
  element = element("tr");
  /** @type {HTMLSelectElement | HTMLInputElement} */
  #name = element("select");
  #times = { start_s: element("input.time"), end_s: element("input.time") };
  #problem = element("p.problem", { role: "alert" });
  #add = button("+", () => this.#editor.add(this));
  #remove = button("Remove", () => this.#removeStep());
  #editor;

  /**
   * @param {StepEditor} editor
   * @param {Step} step
   * @param {boolean} isNew Whether the track does not have the step yet.
   */
  constructor(editor, step, isNew) {
    this.#editor = editor;
    this.step = step;
    this.isNew = isNew;
    this.#reset();
    this.element.oninput = () => {
      this.element.classList.toggle("draft", isNew || !sameStep(this.#typed(), step));
      editor.drafted();
    };
    this.element.addEventListener("focusin", (event) => {
      const { track } = editor;
      if (isNew || !targetOf(event).matches("input, select")) return;
      if (track.selected && sameStep(track.selected, step)) return;
      track.select(step);
      track.seek(step.start_s);
    });
    this.element.onkeydown = (event) => {
      const isDone = event.key === "Enter" && targetOf(event).matches("input, select") && !event.isComposing;
      if (!(isDone || event.key === "Escape") || !this.element.matches(".draft")) return;
      event.preventDefault();
      event.stopPropagation();
      if (isDone) this.#apply();
      else this.#cancel();
    };
  }

  /**
   * @param {number} number
   * @param {boolean} isSelected
   */
  show(number, isSelected) {
    this.#name.ariaLabel = `Name of step ${number}`;
    this.#times.start_s.ariaLabel = `start of step ${number}`;
    this.#times.end_s.ariaLabel = `end of step ${number}`;
    this.#add.ariaLabel = this.#add.title = `Add a step after step ${number}`;
    this.#remove.ariaLabel = `Remove step ${number}`;
    this.element.style.setProperty("--hue", hueOf(this.#editor.track.names, this.step.activity));
    this.element.classList.toggle("selected", isSelected);
  }

  focus() {
    this.#name.focus();
  }

  #reset() {
    const { activity } = this.step;
    const names = [...new Set([...this.#editor.track.names, activity])].filter(Boolean);
    const another = new Option("Another name…", "");
    const unchosen = this.isNew && element("option", { value: "", disabled: true }, "Choose the step");
    const list = element(
      "select",
      {},
      unchosen,
      names.map((name) => new Option(name, name)),
      another,
    );
    list.value = activity;
    list.onchange = () => {
      if (!another.selected) return;
      const typed = element("input", { value: activity, maxLength: 200, ariaLabel: list.ariaLabel });
      list.replaceWith(typed);
      this.#name = typed;
      typed.focus();
      typed.select();
    };
    this.#name = list;
    for (const edge of /** @type {Edge[]} */ (["start_s", "end_s"])) {
      const field = this.#times[edge];
      field.value = field.defaultValue = clock(this.step[edge], 2);
      field.onfocus = () => field.select();
    }
    this.#problem.textContent = "";
    this.element.classList.toggle("draft", this.isNew);
    const apply = button("Apply", () => this.#apply(), { className: "apply" });
    const actions = [
      element("span.settled", {}, this.#add, this.#remove),
      element(
        "span.drafting",
        {},
        apply,
        button("Cancel", () => this.#cancel()),
      ),
    ];
    const cells = [[list, this.#problem], this.#times.start_s, this.#times.end_s, actions];
    fill(
      this.element,
      cells.map((content) => element("td", {}, content)),
    );
  }

  /** A time that was not touched keeps all its decimals. */
  #typed() {
    /** @param {Edge} edge */
    const time = (edge) => {
      const { value, defaultValue } = this.#times[edge];
      return value === defaultValue ? this.step[edge] : parseTime(value);
    };
    const activity = this.#name.value.normalize("NFC").trim().replace(/\s+/g, " ");
    const isRenamed = this.#name.value !== this.step.activity;
    return { ...this.step, ...(isRenamed && { activity }), start_s: time("start_s"), end_s: time("end_s") };
  }

  #apply() {
    const { track } = this.#editor;
    try {
      const change = replacing(track.steps, this.isNew ? null : this.step, this.#typed(), track.limits);
      this.#discard();
      track.commit(change);
      this.#editor.drafted();
      this.#editor.focus(change.made);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#problem.textContent = `Not recorded. ${error.message}`;
    }
  }

  #cancel() {
    const beside = this.element.previousElementSibling ?? this.element.nextElementSibling;
    this.#discard();
    this.#editor.drafted();
    if (this.isNew) beside?.querySelector("select")?.focus();
    else this.focus();
  }

  #discard() {
    if (this.isNew) this.element.remove();
    else this.#reset();
  }

  #removeStep() {
    const { track } = this.#editor;
    const beside = this.element.nextElementSibling ?? this.element.previousElementSibling;
    track.commit(removing(track.steps, this.step));
    beside?.querySelector("select")?.focus();
  }
}
