// Statements that the report does not hold yet. The browser keeps each under a key of its own, so that tabs
// never overwrite each other and a rebuilt report finds them.

import { report } from "../report/data.js";

/** @import { Case, FindingKey } from "../report/data.js" */
/** @import { Change, Step } from "../steps/changes.js" */
/**
 * What a person meant, as `stepmine/reviews/statements.py` reads it. Python makes the entries.
 * @typedef {Partial<Change> & {
 *   kind: string, finding?: FindingKey, finding_id?: string, before?: Step[], spot_check?: boolean,
 *   retracts?: {id: string, video?: string, sha256?: string},
 * }} Meaning
 * @typedef {Meaning & {
 *   id: string, at: string, by: string, seen: string[],
 *   case: Pick<Case, "parts" | "station" | "window"> & {is_cut: boolean},
 * }} Statement
 */
/**
 * An entry that a page of an earlier release made. It is saved as it is, and shown once a report holds it.
 * @typedef {{id: string, at: string, by: string, sha256: string}} ReadyEntry
 * @typedef {{entry: Statement | ReadyEntry, saved: boolean}} Kept
 */

const PREFIXES = { entry: "stepmine-entry-1-", statement: "stepmine-statement-1-" };
const KEEP_SAVED_MS = 30 * 86400e3;

/** `isKept` is false once the browser has refused to store something. */
export const pending = { items: /** @type {Map<string, Kept>} */ (new Map()), isKept: true };

/**
 * The statements by the hash of their case's first video, as the queue asks for those of every case.
 * @type {Map<string, Statement[]> | null}
 */
let byVideo = null;

/**
 * Browsers refuse storage when it is switched off or full, or the page is sandboxed.
 * @template Result
 * @param {(storage: Storage) => Result} use
 */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    pending.isKept = false;
  }
}

/** Take up what any tab has kept about this report's videos, and forget what the report now holds. */
export function loadPending() {
  const hashes = new Set(report.cases.flatMap((item) => item.parts.map(({ sha256 }) => sha256)));
  const held = new Set(report.cases.flatMap((item) => item.entry_ids ?? []));
  withStorage((storage) => {
    const keys = Object.keys(storage).filter((key) => Object.values(PREFIXES).some((p) => key.startsWith(p)));
    if (pending.isKept) pending.items.clear();
    byVideo = null;
    for (const key of keys) {
      /** @type {Kept} */
      const { entry, saved } = JSON.parse(storage[key]);
      const videos = "case" in entry ? entry.case.parts : [entry];
      if (saved && Date.now() - Date.parse(entry.at) > KEEP_SAVED_MS) forget(entry.id);
      else if (videos.some(({ sha256 }) => hashes.has(sha256))) pending.items.set(entry.id, { entry, saved });
    }
  });
  for (const id of pending.items.keys()) if (held.has(id)) forget(id);
}

/** @param {Kept["entry"]} entry */
export function keep(entry, saved = false) {
  const key = PREFIXES["case" in entry ? "statement" : "entry"] + entry.id;
  pending.items.set(entry.id, { entry, saved });
  byVideo = null;
  withStorage((storage) => storage.setItem(key, JSON.stringify({ entry, saved })));
}

/** @param {string} id */
export function forget(id) {
  pending.items.delete(id);
  byVideo = null;
  for (const prefix of Object.values(PREFIXES)) withStorage((storage) => storage.removeItem(prefix + id));
}

/** All that is pending, the earliest first. */
export const pendingEntries = () =>
  [...pending.items.values()].map(({ entry }) => entry).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));

/** @param {string} sha256 */
export function statementsAbout(sha256) {
  if (!byVideo) {
    byVideo = new Map();
    for (const entry of pendingEntries().filter((one) => "case" in one)) {
      const [{ sha256: first }] = entry.case.parts;
      byVideo.set(first, [...(byVideo.get(first) ?? []), entry]);
    }
  }
  return byVideo.get(sha256) ?? [];
}

export const unsavedEntries = () => pendingEntries().filter(({ id }) => !pending.items.get(id)?.saved);
