// A case: one line in the list, which opens to its findings, its steps and its review.

import { button, element, fill, keepingFocus } from "../dom.js";
import { decisionButtons } from "../review/decision.js";
import { reviewMark } from "../review/log.js";
import { editStep, stepsPanel } from "../review/panel.js";
import { clock } from "../time.js";
import { addressState, caseLink } from "./address.js";
import { showTime } from "./alignment.js";
import { besideTable } from "./beside.js";
import { clipOf } from "./clip.js";
import { cycleTime, report, typicalOf, unitOf } from "./data.js";
import { isWanted } from "./filter.js";
import { likelihood, numberMark, percent, predicate, sentence, subject, verdictTag } from "./words.js";

/** @import { Case, Sequence } from "./data.js" */
/** @typedef {ReturnType<typeof caseLine>} Line */

/**
 * The finding that the list was filtered by, or else the first.
 * @param {Case} item
 */
function headline(item) {
  const state = addressState();
  const shown = item.deviations.find((finding) => isWanted(finding, state)) ?? item.deviations[0];
  if (!shown) return item.verdict === "conforms" ? "" : item.reason;
  const others = item.deviations.length - 1;
  return `${sentence(item.verdict, shown)}${others ? ` (and ${others} more)` : ""}`;
}

/**
 * A line of the list. `show` opens or closes it, and `redraw` follows a change to its case.
 * @param {Case} item
 * @param {() => void} toggleOpen
 * @param {() => void} toggleBeside
 */
export function caseLine(item, toggleOpen, toggleBeside) {
  const summary = element("summary");
  const line = element("details", {}, summary);
  let isBeside = false;

  /** @type {(open: boolean, beside: boolean) => void} */
  function show(open, beside) {
    if (open === line.open && beside === isBeside) return;
    [line.open, isBeside] = [open, beside];
    drawBody();
  }

  function drawBody() {
    keepingFocus(line, () => {
      summary.nextSibling?.remove();
      if (line.open) line.append(caseBody(item, isBeside ? typicalOf(item) : undefined, toggleBeside));
    });
  }

  function redraw() {
    const seconds = cycleTime(item);
    const title = "From the first step to the end of the last";
    const serial = unitOf(item).find(([name]) => /serial/i.test(name))?.[1];
    line.className = `case ${item.verdict}`;
    fill(
      summary,
      verdictTag(item.verdict),
      element("span.who", {}, element("span.name", {}, item.id), serial && element("small", {}, serial)),
      element("span.what", {}, headline(item), reviewMark(item)),
      element("span.number", { title }, seconds !== null && clock(seconds)),
    );
    drawBody();
  }

  summary.onclick = (event) => {
    event.preventDefault();
    toggleOpen();
  };
  redraw();
  return Object.assign(line, { item, show, redraw });
}

/** @type {(item: Case, typical: Sequence | undefined, toggleBeside: () => void) => HTMLElement} */
function caseBody(item, typical, toggleBeside) {
  const sequence = typical ? besideTable(item, typical) : stepsPanel(item);
  /** @type {typeof editStep} */
  const edit = (...what) => {
    if (typical) toggleBeside();
    editStep(...what);
  };
  const findings = item.deviations.map((finding, number) =>
    element(
      "li.finding",
      {},
      findingWords(item, number),
      clipOf(item, finding, typical, (time) => showTime(sequence, time)),
      decisionButtons(item, finding, edit),
    ),
  );
  const words = typical ? "Show this case alone" : "Compare with a typical case";
  if (typicalOf(item)) sequence.append(button(words, toggleBeside, { className: "compare link" }));
  return element(
    "div.body",
    {},
    caseNotes(item),
    element("div.evidence", {}, findings.length > 0 && element("ol.findings", {}, findings), sequence),
    caseFacts(item, element("a", { href: caseLink(item.id) }, "Link to this case")),
  );
}

/**
 * What to read before the evidence.
 * @param {Case} item
 */
export function caseNotes(item) {
  const { unit_match: match, unit_candidates: candidates } = item.unit ?? {};
  const notes = [
    item.verdict !== "deviates" && item.reason,
    match === "unclear" && `It is unclear which unit this was${candidates ? `: one of ${candidates}` : ""}.`,
    match === "none" && "No unit matches this case.",
    item.revision && `It is judged by revision ${item.revision} of the reference.`,
  ].filter(Boolean);
  const unit = unitOf(item).map(([name, text]) => element("span", {}, `${name}: `, element("b", {}, text)));
  const uncovered = (item.not_covered ?? []).map((name) => {
    const [, rate] = report.catch_rates.find(([other]) => other === name) ?? [];
    return rate === undefined ? name : `${name} (a skip is caught ${Math.round(100 * rate)}% of the time)`;
  });
  const caveat = [element("b", {}, "The verdict does not cover "), `${uncovered.join(", ")}.`];
  return [
    unit.length > 0 && element("p.facts.unit", {}, unit),
    notes.length > 0 && element("p.reason", {}, notes.join(" ")),
    uncovered.length > 0 && element("p.note.uncovered", {}, caveat),
  ];
}

/** @type {(item: Case, link?: HTMLElement) => HTMLElement} */
export function caseFacts(item, link) {
  const facts = [
    item.files
      ? `Videos: ${item.files.map(([name]) => name).join(", ")}`
      : item.video && `Video: ${item.video}`,
    item.files && `Times count from the start of ${item.video}`,
    item.station && `Station: ${item.station}`,
    item.started && `Started ${item.started}`,
    report.filmed &&
      item.p_deviates !== undefined &&
      report.backed.order &&
      `Chance that it deviates: ${percent(item.p_deviates, item.corrected)}`,
    item.fitness !== undefined && `Alignment fitness: ${item.fitness.toFixed(2)}`,
  ];
  return element(
    "p.facts",
    {},
    link,
    facts.map((fact) => fact && element("span", {}, fact)),
  );
}

/** @type {(item: Case, number: number) => HTMLElement[]} */
export function findingWords(item, number) {
  const finding = item.deviations[number];
  const facts = [
    finding.at_s !== null && `at ${clock(finding.at_s)}`,
    finding.detail,
    report.filmed && likelihood(finding),
  ];
  const words = element(
    "span",
    {},
    element("b", {}, subject(finding)),
    ` ${predicate(item.verdict, finding)}`,
  );
  return [
    element("h3", {}, numberMark(number + 1), words),
    element("p.note", {}, facts.filter(Boolean).join(" · ")),
  ];
}
