// The queue as `stepmine/serve/queue/playlist.py` gives it, and the decisions that this page has made on it.

import { root } from "../app/address.js";
import { ask } from "../ask.js";
import { find } from "../dom.js";
import { newId } from "../review/id.js";

/** @import { Clip, FindingKey, Verdict } from "../report/data.js" */
/**
 * @typedef {FindingKey & {
 *   id: string, until_s: number | null, words: string, detail: string, clip?: Clip,
 *   decision: string, unseen: boolean, is_reported: boolean,
 * }} Finding
 * @typedef {{
 *   station: string, id: string, place: {window: [number, number] | null}, findings: Finding[],
 *   is_settled: boolean,
 * }} Case
 * @typedef {Case & {
 *   folder: string, recording: string | null, verdict: Verdict, seconds: number, started: string | null,
 *   is_critical: boolean, recurring: number | null, is_spot_check: boolean, is_inspected: boolean,
 *   steps: [string, number, number][], names: string[],
 * }} Item
 * @typedef {{words: string, may_confirm: boolean, cases: Case[]}} Recurring
 * @typedef {{
 *   length: string, items: Item[], recurring: Recurring[], faults_left: string, delay: string,
 *   looks_to_settle: number, spot_check_speed: number,
 *   kinds: Record<string, string>, verdicts: Record<Verdict, string>,
 * }} Playlist
 */
/**
 * One thing to decide: a finding or, without one, the whole case of a spot check.
 * @template {Case} [Of=Item]
 * @typedef {{item: Of, finding?: Finding}} Look
 */
/** @typedef {{station: string, keys: string[], statements: object[]}} Action */

export const { report = "" } = find("#queue-head").dataset;
export const queue = /** @type {Playlist} */ (/** @type {unknown} */ ({ items: [], recurring: [] }));

/**
 * What this page has saved, by the look's key. It holds until the server's list is known to have it.
 * @type {Map<string, {decision: string, unseen: boolean}>}
 */
const saved = new Map();
/** @type {Action[]} */
const actions = [];
let changes = 0;

/** @param {Look<Case>} look */
export const keyOf = ({ item, finding }) => JSON.stringify([item.station, item.id, finding?.id]);

/** An answer that was asked for before the latest decision is passed over. */
export async function refresh() {
  const asked = changes;
  const answer = await ask(`${root}/api/queue/${report}`);
  if (asked !== changes) return;
  Object.assign(queue, answer);
  if (!queue.delay) saved.clear();
}

/**
 * A fault that a spot check reports gets a second look, right after it.
 * @type {(item: Item) => Look[]}
 */
export const looksOf = (item) => [
  ...item.findings.filter((finding) => !finding.is_reported).map((finding) => ({ item, finding })),
  ...(item.is_spot_check ? [{ item }] : []),
  ...item.findings.filter((finding) => finding.is_reported).map((finding) => ({ item, finding })),
];

export const allLooks = () => queue.items.flatMap(looksOf);

/**
 * "confirm", "dismiss", "inspected" or nothing.
 * @param {Look<Case | Item>} look
 */
export function decisionOn(look) {
  const isInspected = "is_inspected" in look.item && look.item.is_inspected;
  return saved.get(keyOf(look))?.decision ?? look.finding?.decision ?? (isInspected ? "inspected" : "");
}

/** @param {Look} look */
export function isOpen(look) {
  const { item, finding } = look;
  // Someone may have settled the case on its report's page, by correcting its steps.
  const isSettledOtherwise =
    item.is_settled && !finding?.is_reported && !item.findings.some((f) => f.decision);
  return !decisionOn(look) && !(finding && isSettledOtherwise);
}

/**
 * The decision that the rest of a recurring alarm may be given, once enough looks agree and none differs.
 * @param {Recurring} group
 */
export function offerFor(group) {
  /** @param {Case} item */
  const looksAt = (item) => item.findings.map((finding) => ({ item, finding }));
  /** @param {Look<Case>} look */
  const wasWatched = (look) => decisionOn(look) && !(saved.get(keyOf(look)) ?? look.finding)?.unseen;
  const watched = group.cases.filter((item) => item.findings.length && looksAt(item).every(wasWatched));
  const [decision, ...others] = new Set(group.cases.flatMap(looksAt).filter(wasWatched).map(decisionOn));
  const rest = group.cases.filter((item) => !item.is_settled && !looksAt(item).some(decisionOn));
  const isAgreed = watched.length >= queue.looks_to_settle && !others.length;
  if (!isAgreed || !rest.length || (decision === "confirm" && !group.may_confirm)) return null;
  return { group, decision, watched: watched.length, rest: rest.length, looks: rest.flatMap(looksAt) };
}

/** @type {(station: string, statements: object[]) => Promise<void>} */
async function send(station, statements) {
  await ask(`${root}/api/reviews/${report}?${new URLSearchParams({ station })}`, { entries: statements });
  changes += 1;
}

/**
 * Save one decision on some looks of one station.
 * @param {Look<Case>[]} looks
 * @param {string} kind
 * @param {{unseen?: boolean, spot_check?: boolean, finding?: FindingKey}} [more]
 */
export async function decide(looks, kind, more = {}) {
  const statements = looks.map(({ item, finding }) => ({
    id: newId(),
    kind,
    case: item.place,
    finding,
    ...more,
  }));
  const [{ station }, keys] = [looks[0].item, looks.map(keyOf)];
  await send(station, statements);
  for (const key of keys) saved.set(key, { decision: kind, unseen: Boolean(more.unseen) });
  actions.push({ station, keys, statements });
}

/** Take back this page's last decision, and give the key of the first look that it was about. */
export async function undo() {
  const last = actions.at(-1);
  if (!last) return;
  await send(
    last.station,
    last.statements.map((one) => ({ ...one, id: newId(), kind: "retract", retracts: one })),
  );
  actions.pop();
  for (const key of last.keys) saved.delete(key);
  await refresh();
  return last.keys[0];
}
