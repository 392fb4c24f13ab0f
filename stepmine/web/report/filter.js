// Which cases an address asks for, and in which order.

import { cycleTime, report, unitOf } from "./data.js";
import { sentence } from "./words.js";

/** @import { Case, Finding, Report } from "./data.js" */

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** @type {(cases: Case[], key: (item: Case) => number | null | undefined) => Case[]} */
const sortedBy = (cases, key) =>
  cases
    .map((item) => ({ item, rank: key(item) ?? Infinity }))
    .sort((a, b) => a.rank - b.rank || 0)
    .map(({ item }) => item);

/** @type {Map<string | null, (cases: Case[]) => Case[]>} */
export const ORDERS = new Map([
  ["name", (cases) => cases.sort((a, b) => byName(a.id, b.id))],
  ["fitness", (cases) => sortedBy(cases, (item) => item.fitness)],
  ["longest", (cases) => sortedBy(cases, (item) => -(cycleTime(item) ?? -Infinity))],
  ["shortest", (cases) => sortedBy(cases, cycleTime)],
]);

/**
 * The graph's counts come with their cases, so that a link always opens as many as it says.
 * @type {Map<string | null, {about: string, ids: Set<string>}>}
 */
const selections = new Map();

/** @param {Report} data The data of the page whose graph is shown. */
export function takeSelections(data) {
  for (const [key, [about, positions]] of Object.entries(data.selections))
    selections.set(key, { about, ids: new Set(positions.map((position) => data.cases[position].id)) });
}

/**
 * Kept by a case's list of findings, which is a new one whenever the case has changed.
 * @type {WeakMap<Finding[], string>}
 */
const searchTexts = new WeakMap();

/**
 * What names a case: its own name, and its unit's serial number and other columns.
 * @param {Case} item
 */
const namesOf = (item) =>
  [item.id, ...unitOf(item).map(([, text]) => text)].map((name) => name.toLowerCase());

/** @param {Case} item */
function searchText(item) {
  const known = searchTexts.get(item.deviations);
  if (known) return known;
  const findings = item.deviations.map((finding) => sentence(item.verdict, finding));
  const texts = [...namesOf(item), item.unit?.unit_candidates, item.station, item.reason, ...findings];
  const text = texts.join("\n").toLowerCase();
  searchTexts.set(item.deviations, text);
  return text;
}

/**
 * Whether the address asks for such a finding. One that names no kind and no step asks for any.
 * @type {(finding: Finding, state: URLSearchParams) => boolean}
 */
export const isWanted = ({ kind, activity }, state) =>
  kind === (state.get("kind") ?? kind) && activity === (state.get("step") ?? activity);

/** @param {URLSearchParams} state */
export function matchingCases(state) {
  const search = (state.get("search") ?? "").trim().toLowerCase();
  const words = search.split(/\s+/).filter(Boolean);
  const selected = state.has("graph") && (selections.get(state.get("graph"))?.ids ?? new Set());
  const [verdict, variant] = [state.get("verdict"), state.get("variant")];
  const byFinding = state.has("kind") || state.has("step");
  const matching = report.cases.filter(
    (item) =>
      (!verdict || item.verdict === verdict) &&
      (!byFinding || item.deviations.some((finding) => isWanted(finding, state))) &&
      (!variant || (String(item.variant) === variant && item.verdict !== "unchecked")) &&
      (!selected || selected.has(item.id)) &&
      words.every((word) => searchText(item).includes(word)),
  );
  const ordered = ORDERS.get(state.get("order"))?.(matching) ?? matching;
  return search ? sortedBy(ordered, (item) => (namesOf(item).includes(search) ? 0 : 1)) : ordered;
}

/**
 * What the address asks for, to follow "3 cases".
 * @param {URLSearchParams} state
 */
export function filterWords(state) {
  const [kind, step] = [state.get("kind"), state.get("step")];
  const words = kind && (Object.hasOwn(report.kinds, kind) ? report.kinds[kind][0] : `was “${kind}”`);
  const who = step === null ? "a step" : step || report.whole_case.toLowerCase();
  const sure = state.get("verdict") === "deviates";
  const finding = words
    ? `where ${who} ${words}${sure ? "" : ", surely or perhaps"}`
    : `with a finding on ${who}`;
  const clauses = [
    selections.get(state.get("graph"))?.about ?? ((kind || step !== null) && finding),
    state.get("variant") && "with that order of steps",
    state.get("search") && `with “${state.get("search")}”`,
  ];
  return clauses.filter(Boolean).join(", ") || "found";
}
