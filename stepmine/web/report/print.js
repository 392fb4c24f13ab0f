// On paper the list is whole and open: each flagged case with its findings, stills, steps and reviews.

import { element, fill, find } from "../dom.js";
import { reviewLog } from "../review/log.js";
import { alignment } from "./alignment.js";
import { caseFacts, caseNotes, findingWords } from "./case.js";
import { report, whereIn } from "./data.js";
import { list, shownLines } from "./list.js";
import { counted, verdictTag } from "./words.js";

/** @import { Case, Clip } from "./data.js" */

/** @type {Map<string, HTMLImageElement>} */
const stills = new Map();

export function startPrinting() {
  // Printing does not wait for pictures, so they are fetched beforehand.
  addEventListener("load", () => {
    for (const item of report.cases) for (const { clip } of item.deviations) if (clip) stillOf(item, clip);
  });
  addEventListener("beforeprint", () => showPrinted(true));
  addEventListener("afterprint", () => showPrinted(false));
  matchMedia("print").onchange = ({ matches }) => showPrinted(matches);
}

/** @type {(item: Case, clip: Clip) => HTMLImageElement} */
function stillOf(item, { still: src, still_s: time }) {
  const key = `${src} ${item.id}`;
  const picture =
    stills.get(key) ?? element("img", { fetchPriority: "low", alt: whereIn(item, time, 1), src });
  stills.set(key, picture);
  return picture;
}

/** @type {(item: Case, number: number) => HTMLElement | null} */
function still(item, number) {
  const { clip } = item.deviations[number];
  const first = item.deviations.findIndex((other) => other.clip?.still === clip?.still);
  if (!clip || first < number) return null;
  const picture = stillOf(item, clip);
  if (picture.complete && !picture.naturalWidth) return element("p.no-clip", {}, "The picture is gone.");
  return element("figure.clip", {}, picture, element("figcaption", {}, picture.alt));
}

/** @param {Case} item */
function printedCase(item) {
  const findings = item.deviations.map((_, number) =>
    element("li.finding", {}, findingWords(item, number), still(item, number)),
  );
  const sequence = item.steps.length > 0 && element("div.sequence", {}, alignment(item));
  return element(
    `article.printed.${item.verdict}`,
    {},
    element("header", {}, verdictTag(item.verdict), element("h3", {}, item.id), caseFacts(item)),
    caseNotes(item),
    element("div.evidence", {}, findings.length > 0 && element("ol.findings", {}, findings), sequence),
    reviewLog(item, "decisions"),
    reviewLog(item, "edits"),
  );
}

/** @param {boolean} printing */
function showPrinted(printing) {
  const printed = find("#printed");
  if (!printing) return fill(printed);
  if (printed.hasChildNodes()) return;
  const open = new Set(shownLines().map((line) => line.open && line.item));
  const cases = list.matching.filter((item) => item.verdict !== "conforms" || open.has(item));
  const rest = list.matching.length - cases.length;
  for (const item of cases) printed.append(printedCase(item));
  if (rest) printed.append(element("p.note", {}, `Not printed: ${counted(rest, "conforming case")}.`));
}
