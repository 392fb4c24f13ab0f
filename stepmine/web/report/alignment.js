// The table of a case's steps, each beside what the reference expected there.

import { element, table } from "../dom.js";
import { placed } from "../steps/timeline.js";
import { clock } from "../time.js";
import { cycleTime, report, stepsOf } from "./data.js";
import { numberMark, percent } from "./words.js";

/** @import { Step } from "../steps/changes.js" */
/** @import { Case, Finding } from "./data.js" */
/**
 * `position` is that of the step in its case, and `marks` has the numbers of the findings that the row shows.
 * @typedef {{
 *   position: number | null, step: (Step & {confidence: number | null}) | null,
 *   expected: string | null | undefined, marks: number[],
 * }} Row
 */

const MOST_LINES = 10;

/**
 * One row for each column of the alignment, and one for each stretch of unknown work.
 * @param {Case} item
 * @param {Finding[]} findings
 */
export function alignmentRows(item, findings = item.deviations) {
  const steps = stepsOf(item);
  const moves = report.variants[item.variant ?? -1] ?? item.steps.map(([name]) => [name, -1]);
  let next = 0;
  /** @type {Row[]} */
  const rows = moves.map(([seen, expected]) => ({
    position: seen === null ? null : next,
    step: seen === null ? null : steps[next++],
    expected: expected === null ? null : report.names[expected],
    marks: [],
  }));
  // A step that was not seen lies between the steps around it.
  const spans = new Map();
  let gap = [0, Infinity];
  for (const row of rows) {
    spans.set(row, row.step ? [row.step.start_s, row.step.end_s] : gap);
    if (row.step) [gap[1], gap] = [row.step.start_s, [row.step.end_s, Infinity]];
  }
  findings.forEach(({ activity, kind, step, at_s: time }, number) => {
    /** @param {Row} row */
    const distance = (row) =>
      time === null ? 0 : Math.max(Math.min(...spans.get(row)) - time, time - Math.max(...spans.get(row)), 0);
    /** @param {(row: Row) => boolean} fits */
    const nearest = (fits) =>
      rows
        .filter(fits)
        .sort((a, b) => distance(a) - distance(b))
        .at(0);
    const skipped = nearest((row) => !row.step && row.expected === activity && !row.marks.length);
    const named = nearest((row) => row.step?.activity === activity);
    const seen = step === null ? named : rows.find((row) => row.position === step);
    const concerned = { missing: [skipped ?? seen], out_of_order: [seen, skipped], unknown: [] }[kind];
    for (const row of concerned ?? [seen]) row?.marks.push(number + 1);
  });
  findings.forEach(({ kind, at_s: start, until_s: end }, number) => {
    if (kind !== "unknown" || start === null) return;
    const place = rows.findLastIndex((row) => row.step && row.step.start_s < start) + 1;
    const step = { activity: "Unknown work", start_s: start, end_s: end ?? start, confidence: null };
    rows.splice(place, 0, { position: null, step, expected: null, marks: [number + 1] });
  });
  return rows;
}

/**
 * Move the playhead of the alignment that lies within an element, if there is one.
 * @param {Element} within
 * @param {number} time
 */
export function showTime(within, time) {
  const picture = within.querySelector(".timeline");
  if (!(picture instanceof HTMLElement)) return;
  const share = (time - Number(picture.dataset.from)) / Number(picture.dataset.width);
  picture.style.setProperty("--playhead", `${100 * Math.min(share, 1)}%`);
}

/** @param {Case} item */
export function alignment(item) {
  const rows = alignmentRows(item);
  if (!item.steps.length) return element("p.note", {}, "No step was seen in this case.");
  const moments = item.deviations.map((finding) => finding.at_s).filter((time) => time !== null);
  const seconds = cycleTime(item);
  const from = Math.min(item.steps[0][1], ...moments);
  const ends = item.deviations.map((finding) => finding.until_s ?? 0);
  const to = Math.max(item.steps[0][1] + (seconds ?? 0), ...ends, ...moments);
  const width = to - from || 1;
  const scored = rows.some((row) => typeof row.step?.confidence === "number");
  const aligned = item.variant !== undefined;

  /** @param {Step | null} step */
  function track(step) {
    const lines = moments
      .slice(0, MOST_LINES)
      .map((at) => element("i.moment", { style: placed(at, at, from, width) }));
    const bar =
      step &&
      element("i.bar", {
        style: placed(step.start_s, step.end_s, from, width),
        title: `${clock(step.start_s, 1)} to ${clock(step.end_s, 1)}`,
      });
    return element("div", {}, lines, bar, element("i.playhead"));
  }

  /** @param {Row} row */
  function line({ position, step, expected, marks }) {
    const differs = aligned && (!step || !expected);
    // A phone has no room for the column of expected steps, so what differs is said in this one.
    const seen = step
      ? [step.activity, differs && element("span.on-phone", {}, ": ", element("em", {}, "not expected"))]
      : [element("span.on-phone", {}, `${expected}: `), element("em", {}, "not seen here")];
    const confidence = step?.confidence ?? null;
    const isVouchedFor = item.vouched?.includes(position ?? -1);
    const wanted = expected ?? element("em", {}, "not expected here");
    return element(
      `tr.${marks.length ? "marked" : ""}.${differs ? "differs" : ""}.${(confidence ?? 1) < 0.6 ? "weak" : ""}`,
      {},
      aligned && element(`td.expected.${differs ? "" : "same"}`, {}, wanted),
      element("td.seen", {}, seen, marks.map(numberMark)),
      seconds !== null && element("td.track", {}, track(step)),
      scored && element("td.number", {}, confidence !== null && percent(confidence, isVouchedFor)),
    );
  }

  const axis = element("div.axis", {}, element("span", {}, clock(from)), element("span", {}, clock(to)));
  const headings = [aligned && "Expected", "Seen", seconds !== null && axis, scored && "Confidence"];
  const picture = table(
    `table.timeline.${aligned ? "aligned" : ""}`,
    headings.filter(Boolean),
    rows.map(line),
  );
  Object.assign(picture.dataset, { from, width });
  const slips =
    aligned &&
    item.verdict !== "unchecked" &&
    rows.some((row) => !(row.step && row.expected) && !row.marks.length);
  const note = "A difference without a number is not held against the case: the recogniser probably slipped.";
  return [picture, slips && report.filmed && element("p.note", {}, note)];
}
