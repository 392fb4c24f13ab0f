// The right half of an open case: its whole video, its steps, and what people said.

import { button, element, fill, findAll, targetOf } from "../dom.js";
import { Player } from "../player/player.js";
import { alignment, alignmentRows, showTime } from "../report/alignment.js";
import { report } from "../report/data.js";
import { StepEditor } from "../steps/editor.js";
import { reviewLog } from "./log.js";
import {
  APP,
  currentSteps,
  isWatched,
  live,
  mayEdit,
  mayReview,
  pendingOf,
  say,
  showReviews,
  takeBack,
  watchings,
} from "./state.js";
import { CaseTrack } from "./track.js";

/** @import { Case } from "../report/data.js" */
/** @import { EditStep } from "./decision.js" */

/** The video opens this long before the case's first finding. */
const LEAD_IN_S = 5;

// A case is drawn anew whenever its verdict changes. Its editor and its video outlive that.
/** @type {WeakMap<Case, StepEditor>} */
const editors = new WeakMap();
/** @type {{item: Case, player: Player} | null} */
let screening = null;

/** @param {Case} item */
const playerOf = (item) => (screening?.item === item ? screening.player : undefined);

/**
 * The first field of an edit that is typed but not applied.
 * @param {ParentNode} [within]
 */
export const unfinishedEdit = (within) => findAll(".editor .draft :is(select, input)", within).at(0);

/** @param {Case} item */
function openEditor(item) {
  const editor = new StepEditor(new CaseTrack(item, () => playerOf(item)), { listsAll: true });
  editor.toolbar.prepend(element("p.note", {}, "When you move an end, the step beside it gives way."));
  const add = button("Add a step at the start", () => editor.add());
  editor.element.append(
    live(element("p.actions", {}, add), () => add.toggleAttribute("hidden", !mayEdit(item))),
  );
  editor.addEventListener("draft", showReviews);
  editors.set(item, editor);
  return editor;
}

/** @type {EditStep} */
export function editStep(item, step) {
  const editor = editors.get(item) ?? openEditor(item);
  showReviews();
  editor.focus(step);
}

/** @param {Case} item */
export function stepsPanel(item) {
  const [screen, steps] = [element("div.whole-video"), element("div.steps")];
  const toggle = button("", () => (editors.delete(item) ? showReviews() : editStep(item, null)));
  const watch = APP && report.filmed && button("", () => toggleVideo(item), { className: "watch" });
  const waiting = element("p.note", {}, "The steps can be corrected again once the report has followed.");
  const panel = element(
    "div.sequence",
    {},
    reviewLog(item, "decisions", editStep),
    element("header", {}, element("h3", {}, "Steps"), element("span.actions", {}, watch, toggle)),
    screen,
    steps,
    waiting,
    watchedBox(item),
    reviewLog(item, "edits", editStep),
  );
  const aligned = alignment(item);
  steps.onclick = (event) => {
    const row = targetOf(event).closest(".timeline tbody tr");
    if (!(row instanceof HTMLTableRowElement)) return;
    const step = alignmentRows(item)
      .slice(row.sectionRowIndex)
      .find((later) => later.step)?.step;
    if (step) playerOf(item)?.seek(step.start_s);
  };
  if (!APP && !editors.has(item) && pendingOf(item, "steps").length) openEditor(item);
  return live(panel, () => {
    const [editor, player] = [editors.get(item), playerOf(item)];
    if (steps.firstChild !== (editor?.element ?? [aligned].flat()[0]))
      fill(steps, editor?.element ?? aligned);
    if (screen.firstChild !== (player?.element ?? null)) fill(screen, player?.element);
    editor?.draw();
    toggle.textContent = editor ? "Back to the timeline" : "Correct the steps";
    toggle.hidden = !editor && !mayEdit(item);
    waiting.hidden = mayEdit(item) || !(item.editable && mayReview(item));
    if (watch) watch.textContent = player ? "Close the video" : "Whole video";
  });
}

/** @param {Case} item */
function toggleVideo(item) {
  const wasOpen = screening?.item === item;
  screening?.player.close();
  screening = null;
  if (!wasOpen) {
    const at = Math.max(item.window?.[0] ?? 0, (item.deviations[0]?.at_s ?? 0) - LEAD_IN_S);
    const source = `${APP?.play}&${new URLSearchParams({ recording: item.recording })}`;
    const player = new Player(element("div"), source, { at });
    player.addEventListener("time", () => {
      const [panel, editor] = [player.element.closest(".sequence"), editors.get(item)];
      if (!panel?.isConnected) return player.pause();
      showTime(panel, player.time);
      editor?.timeline.draw();
    });
    screening = { item, player };
  }
  showReviews();
}

/** @param {Case} item */
function watchedBox(item) {
  const box = element("input", { type: "checkbox" });
  const why = element("span");
  const label = element(
    "label.whole",
    {},
    box,
    element("span", {}, element("b", {}, "Fully reviewed. "), why),
  );
  box.onchange = () => {
    const unfinished = unfinishedEdit(editors.get(item)?.element ?? label);
    if (!box.checked) for (const entry of watchings(item)) takeBack(item, entry);
    else if (unfinished) unfinished.focus();
    else say(item, { kind: "watched", steps: currentSteps(item), spot_check: item.spot_check });
    showReviews();
  };
  const differs = alignmentRows(item).some((row) => !row.step || row.expected === null);
  return live(label, () => {
    label.hidden = !(report.filmed && mayEdit(item));
    box.checked = isWatched(item);
    box.disabled = box.checked && !watchings(item).length;
    const slips = differs && !box.checked && !pendingOf(item, "steps").length;
    why.textContent = [
      item.spot_check && "This case was drawn at random, to measure what the check misses.",
      "I have watched all of it, and every step listed is right. Training will learn from it.",
      slips && "Each difference from the reference then counts as a deviation.",
    ]
      .filter(Boolean)
      .join(" ");
  });
}
