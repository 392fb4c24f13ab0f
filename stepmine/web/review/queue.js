// The queue as a report's page has it, and the keys that go through it. The app also has a player for it.

import { button, element, find, findAll, targetOf } from "../dom.js";
import { addressState, addressWith } from "../report/address.js";
import { report } from "../report/data.js";
import { jump, list, shownLines } from "../report/list.js";
import { counted } from "../report/words.js";
import { decide } from "./decision.js";
import {
  decisionOn,
  isOpen,
  isQueued,
  isRepeated,
  live,
  mayReview,
  reviewer,
  standing,
  takeBack,
} from "./state.js";

/** @import { Case } from "../report/data.js" */

/** The open case that has the keyboard, or else the last open one. */
export function currentLine() {
  const open = shownLines().filter((line) => line.open);
  return open.find((line) => line.contains(document.activeElement)) ?? open.at(-1);
}

/** @param {Element} node */
export function isInView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {Case | undefined} item */
function openCase(item) {
  if (!item) return;
  location.hash = addressWith({ case: item.id, page: [], section: [], beside: [] });
  if (currentLine()?.item === item) jump();
}

/** @param {Case[]} cases */
const queueAmong = (cases) => cases.filter(isQueued).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));

/** The listed cases of the queue by rank, and then the other flagged ones. */
const inTurn = () => [
  ...queueAmong(list.matching),
  ...list.matching.filter((item) => !isQueued(item) && (item.deviations.length || item.dismissed)),
];

/**
 * Where the reader is. The case that the page opens by itself has not been chosen yet.
 * @param {Case[]} cases
 */
function placeAmong(cases) {
  const line = currentLine();
  return line && addressState().has("case") ? cases.indexOf(line.item) : -1;
}

function openNext() {
  const cases = inTurn();
  openCase(cases.slice(placeAmong(cases) + 1).find(isOpen) ?? cases.find(isOpen));
}

function openPrevious() {
  const cases = inTurn();
  openCase(cases[placeAmong(cases) - 1]);
}

/**
 * A key decides only what the reader has in view.
 * @param {string} kind
 */
function decideNext(kind) {
  const line = currentLine();
  if (!line || !mayReview(line.item)) return;
  const { item } = line;
  const nodes = findAll(".finding", line);
  const waiting = () => item.deviations.findIndex((finding) => !decisionOn(item, finding));
  if (waiting() >= 0 && isInView(nodes[waiting()])) decide(item, item.deviations[waiting()], kind);
  nodes[waiting()]?.scrollIntoView({ block: "nearest" });
}

function takeBackMine() {
  const item = currentLine()?.item;
  if (!item || !mayReview(item)) return;
  const mine = standing(item).findLast((entry) => "case" in entry || entry.by === reviewer.name);
  if (mine && !isRepeated(item, mine)) takeBack(item, mine);
}

const KEYS = [
  { key: "j", words: "next", act: openNext },
  { key: "k", words: "back", act: openPrevious },
  { key: "c", words: "confirm", act: () => decideNext("confirm") },
  { key: "d", words: "dismiss", act: () => decideNext("dismiss") },
  { key: "u", words: "undo", act: takeBackMine },
];

export function startQueue() {
  const [count, bar] = [element("span", { role: "status" }), element("progress", { ariaLabel: "Reviewed" })];
  const next = button("", () => openCase(inTurn().find(isOpen) ?? queueAmong(report.cases).find(isOpen)));
  const keys = KEYS.map(({ key, words }) =>
    element("span", {}, element("kbd", {}, key.toUpperCase()), words),
  );
  const line = element("div", { id: "queue" }, next, bar, count, element("span.keys", {}, keys));
  find("#controls").before(line);
  live(line, () => {
    const queue = report.cases.filter(isQueued);
    const left = queue.filter(isOpen);
    const spots = left.filter((item) => item.spot_check).length;
    const rest = left.length
      ? `${left.length} left${spots ? `, with ${counted(spots, "spot check")}` : ""}.`
      : "";
    count.textContent = `${queue.length - left.length} of ${queue.length} reviewed. ${rest}`.trim();
    Object.assign(bar, { max: queue.length || 1, value: queue.length - left.length });
    line.hidden = !queue.length;
    next.textContent = left.length < queue.length ? "Continue the review" : "Start the review";
    next.disabled = !left.length;
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = targetOf(event).matches(
      "select, input:not([type=checkbox], [type=radio], [type=range])",
    );
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    KEYS.find(({ key }) => key === event.key.toLowerCase())?.act();
  });
}
