// The report's data, as `stepmine/report/cases/page_data.py` writes it.

import { find } from "../dom.js";
import { clock } from "../time.js";

/** @import { Step } from "../steps/changes.js" */
/** @typedef {"deviates" | "unsure" | "unchecked" | "conforms"} Verdict */
/** @typedef {{address: string, still: string, start_s: number, still_s: number, speed: number}} Clip */
/** @typedef {{kind: string, activity: string, at_s: number | null}} FindingKey */
/**
 * `decided_by` has the ids of the entries in force that decide on it, the earliest first.
 * @typedef {FindingKey & {
 *   id: string, state: "open" | "confirmed" | "dismissed", decided_by?: string[],
 *   until_s: number | null, confidence: number, step: number | null, detail: string,
 *   clip?: Clip, typical_clip?: Clip, no_clip?: string,
 * }} Finding
 */
/**
 * An entry of a review, on the case's clock. `repeated_by` has the later entries that say the same.
 * @typedef {{
 *   id: string, at: string, by: string, kind: string, video?: string, sha256?: string,
 *   finding?: FindingKey, start_s?: number, end_s?: number, steps?: Step[],
 *   state: "holds" | "overruled" | "taken_back", taken_back_by?: string, repeated_by?: string[],
 * }} Entry
 */
/**
 * Each step is the number of its name, its start, its end and its confidence. A log may have no times.
 * @typedef {{
 *   id: string, steps: [number, number, number, number | null][], files?: [string, number][] | null,
 * }} Sequence
 */
/**
 * `deviations` are the findings that are not dismissed. `vouched` has the positions of steps that a person gave.
 * @typedef {Sequence & {
 *   verdict: Verdict, machine_verdict?: Verdict, reason: string, p_deviates?: number, fitness?: number,
 *   deviations: Finding[], dismissed?: Finding[], variant?: number, revision?: string,
 *   typical?: number, not_covered?: string[],
 *   recording: string, video?: string, station?: string, started?: string, unit?: Record<string, string>,
 *   parts: {video: string, sha256: string, offset_s: number}[], window?: [number, number],
 *   rank?: number, editable: boolean, spot_check?: boolean, corrected?: boolean, reviewed?: boolean, replaced_by?: string,
 *   entries?: Entry[], entry_ids?: string[], vouched?: number[],
 * }} Case
 */
/**
 * @typedef {{
 *   cases: Case[], typical: Sequence[], names: string[], filmed: boolean, split: boolean,
 *   variants: Record<number, [number | null, number | null][]>, selections: Record<string, [string, number[]]>,
 *   unmatched: string[][], catch_rates: [string, number][], backed: {order: boolean, timing: boolean},
 *   verdicts: Record<Verdict, string>, kinds: Record<string, [string, string]>, whole_case: string,
 * }} Report
 */

/** @type {(page: Document) => Report} */
export const dataOf = (page) => JSON.parse(find("#data", page).textContent);

export const report = dataOf(document);
export const casesById = new Map(report.cases.map((item) => [item.id, item]));

/** @type {(item: Sequence) => (Step & {confidence: number | null})[]} */
export const stepsOf = (item) =>
  item.steps.map(([name, start_s, end_s, confidence]) => ({
    activity: report.names[name],
    start_s,
    end_s,
    confidence,
  }));

/** @type {(item: Case) => Sequence | undefined} */
export const typicalOf = (item) => report.typical[item.typical ?? -1];

/**
 * The seconds from a case's first step to the end of its last; null without times.
 * @param {Sequence} item
 */
export function cycleTime(item) {
  if (typeof item.steps[0]?.[1] !== "number") return null;
  return item.steps.reduce((last, step) => Math.max(last, step[2]), 0) - item.steps[0][1];
}

/**
 * A case's unit as pairs of column and text, without the columns on how it was matched.
 * @param {Case} item
 */
export const unitOf = (item) =>
  Object.entries(item.unit ?? {}).filter(([name]) => !["unit_match", "unit_candidates"].includes(name));

/**
 * Where to find a time of a case: "1:05 in the video" or, among a recorder's files, in which of them.
 * @param {Sequence} item
 * @param {number} seconds
 */
export function whereIn(item, seconds, decimals = 0) {
  const [name, offset] = item.files?.findLast(([, from]) => from <= seconds) ??
    item.files?.[0] ?? ["the video", 0];
  return `${clock(seconds - offset, decimals)} in ${name}`;
}
