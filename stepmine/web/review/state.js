// What a person says about a case, and what the page shows until Python has worked out the result.

import { findAll } from "../dom.js";
import { report, stepsOf } from "../report/data.js";
import { newId } from "./id.js";
import { forget, keep, pending, statementsAbout } from "./pending.js";

/** @import { Case, Entry, Finding, Verdict } from "../report/data.js" */
/** @import { Step } from "../steps/changes.js" */
/** @import { Meaning, Statement } from "./pending.js" */

const hook = findAll('meta[name="stepmine-review"]').at(0);
/** Where the app takes this report's reviews plays its videos and lists all reports. A page on disk has no app. */
export const APP = hook && {
  address: hook.getAttribute("content") ?? "",
  play: hook.dataset.play,
  nights: hook.dataset.nights,
};
export const reviewer = {
  name: hook?.dataset.name ?? "",
  mayChange: !hook || "mayChange" in hook.dataset,
  isSignedIn: Boolean(hook && "signedIn" in hook.dataset),
};
/** Sends "said" when the person has said something or taken it back. */
export const reviews = new EventTarget();

/** @type {WeakMap<Element, () => void>} */
const refreshers = new WeakMap();

/**
 * Call `refresh` now, and again whenever a review changes while the node is on the page.
 * @template {Element} Shown
 * @param {Shown} node
 * @param {() => void} refresh
 */
export function live(node, refresh) {
  node.classList.add("live");
  refreshers.set(node, refresh);
  refresh();
  return node;
}

export function showReviews() {
  for (const node of findAll(".live")) refreshers.get(node)?.();
}

/** @param {Case} item */
export const mayReview = (item) => item.parts.length > 0 && reviewer.mayChange;

/**
 * The pending statements that were made on this very case, the earliest first.
 * @param {Case} item
 */
export function statementsOn(item) {
  /** @param {Pick<Case, "parts" | "station" | "window">} one */
  const key = ({ parts, station, window }) =>
    JSON.stringify([parts.map(({ sha256 }) => sha256), station, window]);
  return statementsAbout(item.parts[0]?.sha256).filter((statement) => key(statement.case) === key(item));
}

/**
 * The pending statement that takes back an entry or another statement, if there is one.
 * @type {(item: Case, id: string) => Statement | undefined}
 */
export const retractionOf = (item, id) => statementsOn(item).find(({ retracts }) => retracts?.id === id);

/** @type {(item: Case, ...kinds: string[]) => Statement[]} */
export const pendingOf = (item, ...kinds) =>
  statementsOn(item).filter(({ id, kind }) => kinds.includes(kind) && !retractionOf(item, id));

/**
 * The report's entries and then the pending statements, without those that are taken back.
 * @type {(item: Case) => (Entry | Statement)[]}
 */
export const standing = (item) => [
  ...(item.entries ?? []).filter(({ id, state }) => state !== "taken_back" && !retractionOf(item, id)),
  ...pendingOf(item, "confirm", "dismiss", "steps", "watched"),
];

/**
 * The confirmation or dismissal that gives a finding its state, or will once it is checked.
 * @type {(item: Case, finding: Finding) => Entry | Statement | undefined}
 */
export function decisionOn(item, { id, state, decided_by: deciders = [] }) {
  const held = state === "open" ? [] : standing(item).filter((entry) => deciders.includes(entry.id));
  return pendingOf(item, "confirm", "dismiss").findLast(({ finding_id }) => finding_id === id) ?? held.at(-1);
}

/**
 * The steps as the person left them, or else as the report has them.
 * @type {(item: Case) => Step[]}
 */
export const currentSteps = (item) =>
  pendingOf(item, "steps").at(-1)?.steps ?? stepsOf(item).map(({ confidence, ...step }) => step);

/**
 * Once an entry with steps is taken back, only Python knows the steps, so nothing may be built on them yet.
 * @param {Case} item
 */
export const mayEdit = (item) =>
  item.editable &&
  mayReview(item) &&
  !item.entries?.some(({ id, kind }) => kind === "steps" && retractionOf(item, id));

/**
 * Whether a later entry or statement repeats an edit, so that taking back the edit alone would change nothing.
 * @type {(item: Case, edit: Entry | Statement) => boolean}
 */
export function isRepeated(item, edit) {
  const all = standing(item);
  const later = all.slice(all.indexOf(edit) + 1);
  const repeats = "case" in edit ? [] : (edit.repeated_by ?? []);
  return edit.kind === "steps" && later.some((one) => ("case" in one ? one.steps : repeats.includes(one.id)));
}

/** @param {Case} item */
export const watchings = (item) => standing(item).filter(({ kind }) => kind === "watched");

/**
 * A corrections file that says so counts too.
 * @param {Case} item
 */
export function isWatched(item) {
  const isTakenBack = item.entries?.some(({ id, kind }) => kind === "watched" && retractionOf(item, id));
  return pendingOf(item, "watched").length > 0 || Boolean(item.reviewed && !isTakenBack);
}

/** @param {Verdict | undefined} verdict */
const isFlagged = (verdict) => verdict === "deviates" || verdict === "unsure";

/** @param {Case} item */
export const isQueued = (item) => item.parts.length > 0 && item.rank !== undefined;

/**
 * Whether a case has something left for a person to decide.
 * @param {Case} item
 */
export function isOpen(item) {
  if (!item.parts.length || isWatched(item)) return false;
  if (item.spot_check && !standing(item).some(({ kind }) => kind === "inspected")) return true;
  if (!isFlagged(item.verdict) || pendingOf(item, "steps").length) return false;
  return !item.deviations.length || item.deviations.some((finding) => !decisionOn(item, finding));
}

/** @type {(item: Case, meaning: Meaning) => void} */
export function say(item, meaning) {
  const { parts, station, window, entries = [], entry_ids: held = [] } = item;
  const since = statementsOn(item);
  // Clocks differ, so a statement is dated after all that its author can see.
  const at = Math.max(Date.now(), ...[...entries, ...since].map((one) => Date.parse(one.at) + 1));
  keep({
    id: newId(),
    at: new Date(at).toISOString(),
    by: reviewer.name,
    case: { parts, station, window, is_cut: report.split },
    seen: [...held, ...since.map((one) => one.id)],
    ...meaning,
  });
  said();
}

/** @type {(item: Case, entry: Entry | Statement) => void} */
export function takeBack(item, entry) {
  if (APP || pending.items.get(entry.id)?.saved !== false) {
    const retracts = "case" in entry ? entry : { id: entry.id, video: entry.video, sha256: entry.sha256 };
    return say(item, { kind: "retract", retracts });
  }
  // It never left this browser, so it needs no retraction.
  forget(entry.id);
  said();
}

export function said() {
  reviews.dispatchEvent(new Event("said"));
  showReviews();
}
