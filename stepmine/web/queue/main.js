// The queue's player: one look after the other, with one key for each decision.

import { root } from "../app/address.js";
import { refusalOf } from "../ask.js";
import { button, element, fill, find, findAll, targetOf, tell } from "../dom.js";
import { clock } from "../time.js";
import { faultForm, markStep, question, stepList } from "./about.js";
import {
  allLooks,
  decide,
  decisionOn,
  isOpen,
  keyOf,
  looksOf,
  offerFor,
  queue,
  refresh,
  undo,
} from "./playlist.js";
import { Screen } from "./screen.js";

/** @import { FindingKey } from "../report/data.js" */
/** @import { Look } from "./playlist.js" */

const mayChange = "mayChange" in find("#queue-head").dataset;
const screen = new Screen(find("#screen"));
/** @type {Look | undefined} The look on the screen; none at the end of the queue. */
let current;
/** @type {number | null} The recurring alarm of the latest decision. */
let lastGroup = null;
let isBusy = false;

/** @param {Look[]} looks */
const placeAmong = (looks) => (current ? looks.map(keyOf).indexOf(keyOf(current)) : looks.length);

/** @param {Look | undefined} look */
function open(look) {
  current = look;
  screen.show(look);
  if (look) fill(find("#about"), question(look), element("div", { id: "choice" }), stepList(look.item));
  showChoice();
  showProgress();
}

function openNext() {
  const looks = allLooks();
  open(looks.slice(placeAmong(looks) + 1).find(isOpen));
}

function openPrevious() {
  const looks = allLooks();
  open(looks[Math.max(0, placeAmong(looks) - 1)]);
}

function showChoice() {
  if (!current) return;
  const words = current.finding ? ["Confirm", "Dismiss"] : ["Fault", "No fault"];
  const choices = ["confirm", "dismiss"].map((kind, number) => {
    const ariaPressed = String(current && decisionOn(current) === kind);
    const choice = button(words[number], () => choose(kind), { value: kind, ariaPressed });
    choice.append(" ", element("kbd", { ariaHidden: "true" }, kind[0].toUpperCase()));
    return choice;
  });
  const done = decisionOn(current) === "inspected" && element("p.note", {}, "This case has been checked.");
  fill(find("#choice"), element("p.decide", {}, choices), done);
  enableChoices();
}

/**
 * Only someone who has seen all of a case can say that it has no fault.
 * @param {string} kind
 */
function mayChoose(kind) {
  if (!mayChange || !current) return false;
  return Boolean(current.finding) || (!decisionOn(current) && (kind === "confirm" || screen.hasEnded));
}

function enableChoices() {
  for (const choice of /** @type {HTMLButtonElement[]} */ (findAll("#choice button[value]")))
    choice.disabled = !mayChoose(choice.value);
}

/** While a look is on the screen, only the offer for its own recurring alarm or for the one before. */
function offers() {
  const numbers = current ? new Set([lastGroup, current.item.recurring]) : queue.recurring.keys();
  const groups = [...numbers].flatMap((number) => queue.recurring[number ?? -1] ?? []);
  return mayChange ? groups.flatMap((group) => offerFor(group) ?? []) : [];
}

function showProgress() {
  const left = queue.items.filter((item) => looksOf(item).some(isOpen));
  const [done, seconds] = [
    queue.items.length - left.length,
    left.reduce((sum, item) => sum + item.seconds, 0),
  ];
  Object.assign(find("progress"), { max: queue.items.length || 1, value: done });
  find("#count").textContent =
    `${done} of ${queue.items.length} reviewed${left.length ? `, ${clock(seconds)} left` : ""}`;
  tell("#delay", queue.delay);
  fill(find("#offers"), offers().map(offerLine));
  [find("#look").hidden, find("#end").hidden] = [!current, Boolean(current)];
  const skipped = `You skipped ${left.length} of the ${queue.items.length} cases`;
  fill(
    find("#end"),
    element("h2", {}, left.length ? skipped : "The queue is done"),
    element("p", {}, queue.length),
    element("p", { id: "faults-left" }, queue.faults_left),
    element(
      "p.line",
      {},
      left.length > 0 && button("Go back to them", () => open(allLooks().find(isOpen))),
      element("a.button", { href: `${root}/months#escapes` }, "What escapes"),
    ),
  );
}

/** @type {(offer: ReturnType<typeof offers>[number], number: number) => HTMLElement} */
function offerLine(offer, number) {
  const [did, act] = offer.decision === "confirm" ? ["confirmed", "Confirm"] : ["dismissed", "Dismiss"];
  const others = offer.rest === 1 ? "one" : offer.rest.toLocaleString("en");
  const choice = button(`${act} the other ${others} unseen`, () => settle(offer));
  if (!number) choice.append(" ", element("kbd", { ariaHidden: "true" }, "A"));
  const where = offer.group.cases[0].station;
  const words = `${where && `${where}: `}${offer.group.words}. All ${offer.watched} that were watched are ${did}.`;
  return element("div.notice.line", {}, element("p", {}, words), choice);
}

/**
 * Keys wait while something is saved, so that none decides on a clip that has not appeared yet.
 * @param {() => Promise<void>} work
 */
async function saving(work) {
  if (isBusy || !mayChange) return;
  isBusy = true;
  try {
    await work();
    tell("#trouble", "");
  } catch (error) {
    return tell("#trouble", `Not saved. ${refusalOf(error).message} Try again.`);
  } finally {
    isBusy = false;
  }
  // Other people's decisions come with this. Should it fail, the next one brings them.
  await refresh().catch(refusalOf);
  showProgress();
}

/** @param {string} kind */
function choose(kind) {
  const look = current;
  if (!look || !mayChoose(kind) || isBusy) return;
  if (!look.finding && kind === "confirm") {
    screen.toggle(false);
    const form = faultForm(look.item, screen.time, (fault) => inspect(look, fault), showChoice);
    fill(find("#choice"), form);
    return find("select", form).focus();
  }
  if (!look.finding) return inspect(look);
  saving(async () => {
    await decide([look], kind);
    lastGroup = look.item.recurring;
    openNext();
  });
}

/** @type {(look: Look, finding?: FindingKey) => void} */
function inspect(look, finding) {
  saving(async () => {
    await decide([look], "inspected", { spot_check: true, finding });
    lastGroup = null;
    if (finding) await refresh().catch(refusalOf);
    openNext();
  });
}

/** @param {ReturnType<typeof offers>[number] | undefined} offer */
function settle(offer) {
  if (!offer) return;
  saving(async () => {
    await decide(offer.looks, offer.decision, { unseen: true });
    if (current && !isOpen(current)) openNext();
    else showProgress();
  });
}

const takeBack = () =>
  saving(async () => {
    const key = await undo();
    open(allLooks().find((look) => keyOf(look) === key) ?? current);
  });

/** @type {Record<string, () => unknown>} */
const KEYS = {
  c: () => choose("confirm"),
  d: () => choose("dismiss"),
  a: () => settle(offers()[0]),
  j: openNext,
  k: openPrevious,
  u: takeBack,
  " ": () => screen.toggle(),
  arrowleft: () => screen.rewind(),
};

document.addEventListener("keydown", (event) => {
  const [key, target] = [event.key.toLowerCase(), targetOf(event)];
  const isTaken =
    target.closest("form, #author") ||
    (!/^[a-z]$/.test(key) && target.closest("button, input, select, video"));
  if (isTaken || isBusy || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !KEYS[key])
    return;
  event.preventDefault();
  KEYS[key]();
});
screen.addEventListener("time", () => {
  if (current) markStep(current.item, screen.time);
  enableChoices();
});

try {
  await refresh();
  open(allLooks().find(isOpen));
} catch (error) {
  tell("#count", "");
  tell("#trouble", refusalOf(error).message);
}
