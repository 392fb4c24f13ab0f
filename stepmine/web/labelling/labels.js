// A video's labels and the edits to them, as `stepmine/serve/labelling/edits.py` has them. The page applies
// an edit itself, since a step has to grow with the playhead.

import { SLIVER_S, sameName, sameStep } from "../steps/changes.js";

/** @import { Step } from "../steps/changes.js" */
/** @typedef {Step & {cells?: Record<string, string>}} Span */
/** @typedef {[number, number]} Stretch */
/** @typedef {{spans: Span[], unlabelled: Stretch[], person: string}} Labels */
/**
 * @typedef {{
 *   remove?: Span[], add?: Span[], seen?: Stretch[], unseen?: Stretch[], person?: string,
 * }} Edit
 */

export const IGNORE = "ignore";
export const IDLE = "";

/** @type {(a: Span, b: Span) => boolean} */
export const sameSpan = (a, b) =>
  a.start_s === b.start_s && a.end_s === b.end_s && sameName(a.activity, b.activity);

/** @type {(spans: Span[], others: Span[]) => Span[]} */
const less = (spans, others) => spans.filter((span) => !others.some((other) => sameSpan(span, other)));

/**
 * The parts of some stretches that lie between two times.
 * @type {(stretches: Stretch[], from: number, to: number) => Stretch[]}
 */
export const within = (stretches, from, to) =>
  stretches.flatMap(([a, b]) =>
    Math.max(a, from) < Math.min(b, to) ? [[Math.max(a, from), Math.min(b, to)]] : [],
  );

/** @type {(stretches: Stretch[], holes: Stretch[]) => Stretch[]} */
export function without(stretches, holes) {
  let left = stretches;
  for (const [from, to] of holes) left = [...within(left, -Infinity, from), ...within(left, to, Infinity)];
  /** @type {Stretch[]} */
  const joined = [];
  for (const [from, to] of left.toSorted((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(to, last[1]);
    else joined.push([from, to]);
  }
  return joined;
}

/** @type {(labels: Labels, edit: Edit) => Labels} */
export function applied(labels, { remove = [], add = [], seen = [], unseen = [], person }) {
  return {
    spans: [...less(labels.spans, [...remove, ...add]), ...add].sort((a, b) => a.start_s - b.start_s),
    unlabelled: without([...without(labels.unlabelled, seen), ...unseen], []),
    person: person ?? labels.person,
  };
}

/**
 * The edit after which a stretch shows one step, or is idle. It drops slivers of the steps that it covers.
 * @type {(labels: Labels, activity: string, from: number, to: number) => Edit}
 */
export function marking(labels, activity, from, to) {
  const remove = labels.spans.filter((span) => span.start_s < to && span.end_s > from);
  const same = remove.filter((span) => sameName(span.activity, activity));
  // Marking a step again must not leave its old end behind as a repeat.
  const end_s = Math.max(to, ...same.map((span) => span.end_s));
  const rests = remove
    .flatMap((span) => [
      { ...span, end_s: from },
      { ...span, start_s: end_s },
    ])
    .filter((span) => span.end_s - span.start_s >= SLIVER_S);
  const cells = same.find((span) => span.start_s >= from)?.cells;
  const add = activity === IDLE ? rests : [...rests, { activity, start_s: from, end_s, cells }];
  return { remove, add, seen: within(labels.unlabelled, from, to) };
}

/**
 * The edit after which the labels have these spans.
 * @type {(labels: Labels, spans: Span[]) => Edit}
 */
export function becoming(labels, spans) {
  const add = less(spans, labels.spans);
  const seen = add.flatMap((span) => within(labels.unlabelled, span.start_s, span.end_s));
  return { remove: less(labels.spans, spans), add, seen };
}

/**
 * The one edit that takes some back.
 * @type {(edits: Edit[]) => Edit}
 */
export function undoing(edits) {
  /** @type {Span[][]} */
  let [remove, add] = [[], []];
  for (const { remove: removed = [], add: added = [] } of edits) {
    add = [...add, ...less(removed, remove)];
    remove = [...less(remove, removed), ...added];
  }
  return { remove, add, unseen: edits.flatMap((edit) => edit.seen ?? []) };
}

/**
 * Whether an edit changes at least a spelling.
 * @param {Edit} edit
 */
export const changesAnything = (edit) =>
  !isEmpty(edit) || Boolean(edit.add?.some((span) => !edit.remove?.some((other) => sameStep(span, other))));

/** @param {Edit} edit */
export const isEmpty = ({ remove = [], add = [], seen = [], unseen = [] }) =>
  !seen.length && !unseen.length && !less(remove, add).length && !less(add, remove).length;
