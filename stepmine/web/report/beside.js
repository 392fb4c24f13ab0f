// A case beside a typical conforming one, step by step.

import { element, table } from "../dom.js";
import { clock } from "../time.js";
import { alignmentRows } from "./alignment.js";
import { cycleTime, stepsOf } from "./data.js";
import { numberMark } from "./words.js";

/** @import { Step } from "../steps/changes.js" */
/** @import { Row } from "./alignment.js" */
/** @import { Case, Sequence } from "./data.js" */

/**
 * The pairs of a longest common subsequence by name, with null where one side has no partner.
 * @param {Row[]} ours
 * @param {Step[]} theirs
 */
function pairUp(ours, theirs) {
  /** @type {(a: number, b: number) => boolean} */
  const same = (a, b) => ours[a].expected === theirs[b].activity;
  const longest = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  for (let a = ours.length - 1; a >= 0; a--)
    for (let b = theirs.length - 1; b >= 0; b--)
      longest[a][b] = same(a, b) ? longest[a + 1][b + 1] + 1 : Math.max(longest[a + 1][b], longest[a][b + 1]);
  /** @type {[Row | null, Step | null][]} */
  const pairs = [];
  for (let a = 0, b = 0; a < ours.length || b < theirs.length; ) {
    if (ours[a] && theirs[b] && same(a, b)) pairs.push([ours[a++], theirs[b++]]);
    else if (!theirs[b] || (ours[a] && longest[a + 1][b] >= longest[a][b + 1])) pairs.push([ours[a++], null]);
    else pairs.push([null, theirs[b++]]);
  }
  return pairs;
}

/** @param {Step | null | undefined} step */
const lengthOf = (step) => (step ? step.end_s - step.start_s : 0);

/** @type {(item: Case, typical: Sequence) => HTMLElement} */
export function besideTable(item, typical) {
  const rows = alignmentRows(item).filter((row) => row.step || row.marks.length);
  const pairs = pairUp(rows, stepsOf(typical));
  const longest = pairs.reduce((most, [row, step]) => Math.max(most, lengthOf(row?.step), lengthOf(step)), 0);

  /** @type {(step: Step | null | undefined, side: string) => HTMLElement} */
  function cell(step, side) {
    if (!step) return element(`td.${side}`, {}, element("em", {}, "not here"));
    if (!longest) return element(`td.${side}`, {}, "done");
    const seconds = lengthOf(step);
    const bar = element("span", {}, element("i", { style: `width:${(100 * seconds) / longest}%` }));
    const words = element("span", {}, seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));
    return element(`td.${side}`, {}, element("div", {}, words, bar));
  }

  const lines = pairs.map(([row, step]) => {
    const name = row?.step?.activity ?? row?.expected ?? step?.activity;
    const heading = element("th", { scope: "row" }, name, row?.marks.map(numberMark));
    return element(
      `tr.${row?.marks.length ? "marked" : ""}`,
      {},
      heading,
      cell(row?.step, "ours"),
      cell(step, "theirs"),
    );
  });
  const [ours, theirs] = [item, typical]
    .map(cycleTime)
    .map((seconds) => (seconds ? ` (${clock(seconds)})` : ""));
  const note = `${typical.id} conforms. Of those that went most like this one, it took the median time.`;
  return element(
    "div.sequence",
    {},
    element("header", {}, element("h4", {}, "Beside a typical case")),
    table("table.beside", ["Step", `This case${ours}`, `${typical.id}${theirs}`], lines),
    element("p.note", {}, note),
  );
}
