// The list of cases as the address describes it, a page at a time.

import { element, fill, find, findAll, targetOf } from "../dom.js";
import { address, addressState, addressWith, caseLink, go } from "./address.js";
import { caseLine } from "./case.js";
import { casesById, report } from "./data.js";
import { filterWords, matchingCases, ORDERS } from "./filter.js";
import { counted } from "./words.js";

/** @import { Line } from "./case.js" */
/** @import { Case, Report } from "./data.js" */

const PAGE = 15;
/** @type {HTMLFormElement} */
const controls = find("#controls");
/** @type {{matching: Case[], from: number, filter: string | null}} */
export const list = { matching: [], from: 0, filter: null };
/** @type {() => Line[]} */
export const shownLines = () => findAll("#case-list > *");

export function startList() {
  address.addEventListener("change", showList);
  addEventListener("popstate", followAddress);
  document.addEventListener("click", (event) => {
    if (targetOf(event).closest("a")?.href !== location.href || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    jump();
  });
  controls.oninput = onControlsChanged;
  controls.onsubmit = (event) => event.preventDefault();
  find("#previous").onclick = () => turnPage(-1);
  find("#next").onclick = () => turnPage(1);
  followAddress();
}

/** On Back and reload the browser puts the reader where they were. Only a new address needs a jump. */
function followAddress() {
  showList();
  if (history.state) return;
  history.replaceState("seen", "");
  jump();
  // On opening, the browser looks for its own target after this script has run.
  // Without an address there is none, though the app's first answer may name the open case by then.
  if (location.hash && document.readyState !== "complete") addEventListener("load", jump);
}

/** Bring what the address names into view, and the keyboard with it. */
export function jump() {
  const state = addressState();
  const [section, named] = [state.get("section"), state.getAll("case").at(-1)];
  const line = shownLines().find(({ item }) => item.id === named);
  const target =
    section === null ? (line ?? (state.size && find("#cases"))) : document.getElementById(section);
  if (!target) return;
  target.scrollIntoView();
  findAll("h1, h2, summary", target)[0]?.focus({ preventScroll: true });
}

export function showList() {
  const [state, filter] = [addressState(), addressState()];
  for (const name of ["section", "page", "case", "beside"]) filter.delete(name);
  const refiltered = list.filter !== String(filter);
  if (refiltered) {
    Object.assign(list, { matching: matchingCases(state), filter: String(filter) });
    showControls(state);
  }
  const named = state.getAll("case").filter(Boolean);
  const position = list.matching.findIndex((item) => item.id === named.at(-1));
  const asked = (Number.parseInt(state.get("page") ?? "", 10) - 1) * PAGE || 0;
  const first = Math.max(0, position >= 0 ? position : Math.min(asked, list.matching.length - 1));
  list.from = first - (first % PAGE);

  const old = new Map(refiltered ? [] : shownLines().map((line) => [line.item, line]));
  const lines = list.matching.slice(list.from, list.from + PAGE).map(
    (item) =>
      old.get(item) ??
      caseLine(
        item,
        () => toggleCase(item),
        () => toggleBeside(item),
      ),
  );
  if (lines.length !== old.size || refiltered || lines.some((line) => !line.isConnected))
    fill(find("#case-list"), lines);
  lines.forEach((line, number) => {
    // Until the reader opens or closes a case, the first one shows its findings.
    const open = state.has("case")
      ? named.includes(line.item.id)
      : !number && line.item.deviations.length > 0;
    line.show(open, state.getAll("beside").includes(line.item.id));
  });
  showCounts(state, named);
  // A section's link keeps the list as it is.
  for (const link of findAll("a[data-section]"))
    link.setAttribute("href", addressWith({ section: link.dataset.section ?? [] }));
}

/** @param {URLSearchParams} state */
function showControls(state) {
  const { search, order, verdict } = controls;
  if (search.value !== (state.get("search") ?? "")) search.value = state.get("search") ?? "";
  order.value = ORDERS.has(state.get("order")) ? state.get("order") : "";
  for (const choice of verdict) choice.checked = choice.value === (state.get("verdict") ?? "");
}

/** @type {(state: URLSearchParams, named: string[]) => void} */
function showCounts(state, named) {
  const count = list.matching.length;
  const unlisted = named.filter((id) => !list.matching.some((item) => item.id === id));
  const search = state.get("search")?.trim().toLowerCase();
  const isUnmatched = search && report.unmatched.some((unit) => unit.some((t) => t.toLowerCase() === search));
  fill(
    find("#matching"),
    unlisted.map((id) =>
      casesById.has(id)
        ? ["The case ", element("a", { href: caseLink(id) }, id), " does not fit this filter. "]
        : `This page has no case “${id}”. `,
    ),
    isUnmatched && `“${state.get("search")}” is among the units that no case matches, below. `,
    count < report.cases.length && [
      `${count ? counted(count, "case") : "No case"} ${filterWords(state)}. `,
      element("a", { href: "#cases" }, "Show all"),
    ],
  );
  const to = Math.min(list.from + PAGE, count);
  find("#pages").hidden = count <= PAGE;
  find("#page").textContent = `${list.from + 1} to ${to} of ${count.toLocaleString("en")}`;
  find("#previous").toggleAttribute("disabled", list.from === 0);
  find("#next").toggleAttribute("disabled", to === count);
}

/** @param {number} from */
const pageParameter = (from) => (from ? String(from / PAGE + 1) : []);
const openIds = () => shownLines().flatMap((line) => (line.open ? [line.item.id] : []));

/** @param {Case} item */
function toggleCase({ id }) {
  const others = openIds().filter((other) => other !== id);
  const ids = openIds().includes(id) ? others : [...others, id];
  const beside = addressState()
    .getAll("beside")
    .filter((other) => ids.includes(other));
  go({ page: ids.length ? [] : pageParameter(list.from), case: ids.length ? ids : "", beside });
}

/** @param {Case} item */
function toggleBeside({ id }) {
  const ids = new Set(addressState().getAll("beside"));
  if (!ids.delete(id)) ids.add(id);
  go({ case: openIds(), beside: [...ids] });
}

/** @param {number} by */
function turnPage(by) {
  go({ page: pageParameter(list.from + by * PAGE), case: [], beside: [] });
  find("#cases").scrollIntoView();
  find("#case-list summary").focus({ preventScroll: true });
}

/** @param {Event} event */
function onControlsChanged(event) {
  const chosen = [...new FormData(controls)].map(([name, value]) => [name, value || []]);
  const stillTyping = event.target === controls.search && addressState().has("search");
  go({ ...Object.fromEntries(chosen), page: [], case: [], beside: [] }, stillTyping);
}

/**
 * Take a newer version of the data. Rows stay where they are, and only those that changed are redrawn.
 * @param {Report} data
 * @param {() => void} beforeDrawing Called once the data is in place.
 */
export function replaceData(data, beforeDrawing) {
  /** @param {Case} item */
  const content = ({ variant = -1, typical = -1, ...rest }) =>
    JSON.stringify([rest, report.variants[variant], report.typical[typical], report.names]);
  const shown = new Map(shownLines().map((line) => [line, content(line.item)]));
  const old = new Map(casesById);
  Object.assign(report, data);
  casesById.clear();
  report.cases = data.cases.map((item) => {
    // A case keeps its object, which its row and its listeners hold.
    const kept = old.get(item.id) ?? item;
    for (const key of Object.keys(kept)) if (!(key in item)) Reflect.deleteProperty(kept, key);
    casesById.set(item.id, Object.assign(kept, item));
    return kept;
  });
  list.matching = list.matching.filter(({ id }) => casesById.has(id));
  if (!list.filter) list.matching.push(...report.cases.filter(({ id }) => !old.has(id)));
  beforeDrawing();
  for (const [line, before] of shown)
    if (casesById.has(line.item.id) && content(line.item) !== before) line.redraw();
  const ids = openIds().filter((id) => casesById.has(id));
  if (addressState().has("case") || !ids.length) showList();
  else go({ case: ids, section: addressState().getAll("section") }, true);
}
