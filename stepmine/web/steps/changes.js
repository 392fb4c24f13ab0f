// What the step editor can do to a list of steps. Steps that a change leaves alone keep their identity.

import { clock, rounded } from "../time.js";

/** @typedef {{activity: string, start_s: number, end_s: number}} Step */
/** @typedef {"start_s" | "end_s"} Edge */
/** @typedef {{from: number, to: number, mayOverlap?: boolean}} Limits */
/**
 * The step `old` became `made`, and all steps are now `steps`. An added step has no `old`.
 * @typedef {{old: Step | null, made: Step | null, steps: Step[]}} Change
 */

/** No step is dragged shorter than this. */
export const SLIVER_S = 0.1;
/** A new step gets this much of a gap, and takes at most the second figure from a neighbour if there is none. */
const [NEW_STEP_S, BORROWED_S] = [2, 0.5];

/** @type {(a: string, b: string) => boolean} */
export const sameName = (a, b) => a === b || (a.length > 1 && a.toLowerCase() === b.toLowerCase());

/** @type {(a: Step, b: Step) => boolean} */
export const sameStep = (a, b) => a.start_s === b.start_s && a.end_s === b.end_s && a.activity === b.activity;

/**
 * The change that puts `made` in the place of `old`. Neighbours give way. Throws a RangeError that says why not.
 * @param {Step[]} steps
 * @param {Step | null} old
 * @param {Step} made
 * @param {Limits} limits
 * @returns {Change}
 */
export function replacing(steps, old, made, { from, to, mayOverlap }) {
  const [first, last] = [Math.min(from, old?.start_s ?? from), Math.max(to, old?.end_s ?? to)];
  if (!made.activity) throw new RangeError("Give the step a name.");
  if (Number.isNaN(made.start_s + made.end_s))
    throw new RangeError("Write a time as 1:05.5, or in seconds as 65.5.");
  // The end as it is shown may be rounded up.
  if (made.start_s < first || made.end_s > last + 0.05)
    throw new RangeError(`The steps must lie between ${clock(from, 1)} and ${clock(to, 1)}.`);
  const step = { ...made, end_s: Math.min(made.end_s, last) };
  if (step.end_s <= step.start_s) throw new RangeError("A step must end after it starts.");
  const isRetimed = step.start_s !== old?.start_s || step.end_s !== old.end_s;
  const others = removing(steps, old).steps;
  const rest = isRetimed && !mayOverlap ? others.map((other) => givingWay(other, step)) : others;
  return { old, made: step, steps: [...rest, step].sort((a, b) => a.start_s - b.start_s) };
}

/** @type {(other: Step, step: Step) => Step} */
function givingWay(other, step) {
  if (other.end_s <= step.start_s || step.end_s <= other.start_s) return other;
  const [before, after] = [step.start_s - other.start_s, other.end_s - step.end_s];
  if (Math.max(before, after) <= 0 || Math.min(before, after) > BORROWED_S)
    throw new RangeError(`That would cover “${other.activity}”, or lie inside it. Change that step first.`);
  return before > after ? { ...other, end_s: step.start_s } : { ...other, start_s: step.end_s };
}

/** @type {(steps: Step[], old: Step | null) => Change} */
export function removing(steps, old) {
  const position = steps.findIndex((step) => old && sameStep(step, old));
  return { old, made: null, steps: steps.filter((_, at) => at !== position) };
}

/**
 * The change that moves one edge of a step, and the edge of a neighbour which touches it or is in the way.
 * @param {Step[]} steps
 * @param {Step} old
 * @param {Edge} edge
 * @param {number} time
 * @param {Limits} limits
 * @returns {Change & {made: Step}}
 */
export function moving(steps, old, edge, time, { from, to, mayOverlap }) {
  const [other, sign] =
    edge === "start_s" ? /** @type {const} */ (["end_s", -1]) : /** @type {const} */ (["start_s", 1]);
  const rest = removing(steps, old).steps;
  const beyond = mayOverlap ? [] : rest.filter((step) => sign * (step[other] - old[other]) > 0);
  const next = beyond.sort((a, b) => sign * (a[other] - b[other])).at(0);
  const outer = next ? next[edge] - sign * SLIVER_S : sign > 0 ? to : from;
  const ends = [old[other] + sign * SLIVER_S, outer];
  const at = rounded(Math.min(Math.max(time, Math.min(...ends)), Math.max(...ends)));
  const follows = next && (next[other] === old[edge] || sign * (at - next[other]) > 0);
  const made = { ...old, [edge]: at };
  const moved = rest.map((step) => (follows && step === next ? { ...step, [other]: at } : step));
  return { old, made, steps: [...moved, made].sort((a, b) => a.start_s - b.start_s) };
}

/**
 * Times for new steps between two others: in their gap, or in time taken from them.
 * @param {Step | undefined} before
 * @param {Step | undefined} after
 * @param {Limits} limits
 */
export function slotsBetween(before, after, { from, to }, count = 1) {
  /** @param {Step | undefined} step */
  const spare = (step) => (step ? Math.min(BORROWED_S, (step.end_s - step.start_s) / 3) : 0);
  let end = after?.start_s ?? to;
  let start = Math.min(before?.end_s ?? (after ? from : Math.max(0, from)), end);
  if (end - start < count * BORROWED_S) [start, end] = [start - spare(before), end + spare(after)];
  else if (after && !before) start = Math.max(start, end - count * NEW_STEP_S);
  else end = Math.min(end, start + count * NEW_STEP_S);
  /** @param {number} number */
  const edge = (number) =>
    number === count ? end : number ? rounded(start + (number * (end - start)) / count) : start;
  return Array.from({ length: count }, (_, number) => ({ start_s: edge(number), end_s: edge(number + 1) }));
}
