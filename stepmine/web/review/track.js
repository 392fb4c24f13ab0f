// A case's steps as the step editor works on them, and the edits that a dismissal suggests.

import { alignmentRows } from "../report/alignment.js";
import { report } from "../report/data.js";
import { removing, replacing, sameStep, slotsBetween } from "../steps/changes.js";
import { currentSteps, mayEdit, pendingOf, say, showReviews } from "./state.js";

/** @import { Player } from "../player/player.js" */
/** @import { Case, Finding } from "../report/data.js" */
/** @import { Change, Step } from "../steps/changes.js" */
/** @import { Track } from "../steps/timeline.js" */

/** @param {Case} item */
function limitsOf(item) {
  const [from, to] = item.window ?? [-Infinity, Infinity];
  return { from, to, mayOverlap: !report.filmed };
}

/**
 * @param {Case} item
 * @param {Change} change
 * @param {Finding} [mended] The finding that suggested the edit.
 */
export function sayChange(item, change, mended) {
  if (change.old && change.made && sameStep(change.old, change.made)) return;
  say(item, { kind: "steps", before: currentSteps(item), ...change, finding_id: mended?.id });
}

/** @implements {Track} */
export class CaseTrack {
  /** @type {Step | null} */
  selected = null;
  /** @type {number | null} */
  #clickedAt = null;
  #item;
  #playerOf;

  /**
   * @param {Case} item
   * @param {() => Player | undefined} playerOf Gives the player, while the case's video is open.
   */
  constructor(item, playerOf) {
    this.#item = item;
    this.#playerOf = playerOf;
  }

  get steps() {
    return currentSteps(this.#item);
  }

  get time() {
    return this.#playerOf()?.time ?? this.#clickedAt;
  }

  get names() {
    return [...new Set([...report.names, ...this.steps.map((step) => step.activity)])];
  }

  get limits() {
    return limitsOf(this.#item);
  }

  get mayChange() {
    return mayEdit(this.#item);
  }

  /** @param {Step | null} step */
  select(step) {
    this.selected = step;
    showReviews();
  }

  /** @param {number} time */
  seek(time) {
    this.#clickedAt = time;
    this.#playerOf()?.seek(time);
    showReviews();
  }

  /** @param {Change} change */
  commit(change) {
    this.selected = change.made;
    sayChange(this.#item, change);
  }
}

/**
 * The edit that would make the steps agree with a dismissal, while it is still to make.
 * @type {(item: Case, finding: Finding) => {text: string, change: Change} | null}
 */
export function mending(item, finding) {
  if (!mayEdit(item) || pendingOf(item, "steps").some(({ finding_id }) => finding_id === finding.id))
    return null;
  const [rows, steps] = [alignmentRows(item, [finding]), currentSteps(item)];
  const at = rows.findIndex((row) => row.marks.length);
  if (at < 0) return null;
  const { step, expected } = rows[at];
  const needless = expected === null && steps.find((other) => step && sameStep(other, step));
  if (needless && ["extra", "repeated"].includes(finding.kind))
    return { text: "It did not happen: remove the step", change: removing(steps, needless) };
  if (step || finding.kind !== "missing") return null;
  // Steps that were skipped together share their gap in the order of the reference.
  const first = rows.findLastIndex((row, number) => number < at && row.step) + 1;
  const after = rows.find((row, number) => number > at && row.step);
  const count = (after ? rows.indexOf(after) : rows.length) - first;
  const slots = slotsBetween(
    rows[first - 1]?.step ?? undefined,
    after?.step ?? undefined,
    limitsOf(item),
    count,
  );
  try {
    const made = { activity: finding.activity, ...slots[at - first] };
    return { text: "It was done: add the step", change: replacing(steps, null, made, limitsOf(item)) };
  } catch (error) {
    if (error instanceof RangeError) return null; // another edit has taken its place
    throw error;
  }
}
