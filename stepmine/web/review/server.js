// Under the app: sends each statement at once, and follows the verdicts, also those of other people's reviews.

import { ask, noAnswer, reach, refusalOf } from "../ask.js";
import { find, findAll } from "../dom.js";
import { dataOf } from "../report/data.js";
import { takeSelections } from "../report/filter.js";
import { replaceData, showList } from "../report/list.js";
import { forget, keep, loadPending, pending, unsavedEntries } from "./pending.js";
import { currentLine, isInView } from "./queue.js";
import { reviewer, reviews, showReviews } from "./state.js";

const POLL_MS = 2000;
const CONFLICT = 409;
/** The parts of the page that the server draws, and that a review can change. */
const FIGURES = "#summary, #controls small, #process, #time, #trend";

/** `trouble` keeps statements from being saved, `conflict` refused one, and `delay` holds the verdicts back. */
export const server = { trouble: "", conflict: "", delay: "", savedAt: 0 };
let [address, tag, timer, isBusy, isWanted] = ["", "", 0, false, false];

/** @param {string} given */
export function startServer(given) {
  address = given;
  reviews.addEventListener("said", () => {
    server.conflict = "";
    exchange();
  });
  document.addEventListener("visibilitychange", () => document.hidden || exchange());
  exchange();
}

/** One exchange runs at a time, so that an older answer never follows a newer one. */
async function exchange() {
  clearTimeout(timer);
  isWanted = isBusy;
  if (isBusy) return;
  isBusy = true;
  try {
    if (reviewer.mayChange) await send();
    await follow();
  } catch (error) {
    server.trouble = refusalOf(error).message;
  } finally {
    isBusy = false;
    if (isWanted || !document.hidden || unsavedEntries().length)
      timer = setTimeout(exchange, isWanted ? 0 : POLL_MS);
  }
  showReviews();
}

async function send() {
  for (const entry of unsavedEntries()) {
    try {
      await ask(address, { entries: [entry] });
      if (pending.items.has(entry.id)) keep(entry, true);
      Object.assign(server, { trouble: "", savedAt: Date.now() });
    } catch (error) {
      if (refusalOf(error).status !== CONFLICT) throw error;
      server.conflict = refusalOf(error).message;
      forget(entry.id);
    }
    showReviews();
  }
}

async function follow() {
  const saved = [...pending.items.values()].filter((kept) => kept.saved);
  const state = await ask(`${address}&${new URLSearchParams({ tag })}`);
  Object.assign(server, { trouble: "", delay: state.delay ?? "" });
  // These verdicts hold all that was saved before they were asked for.
  if (state.tag) for (const { entry } of saved) forget(entry.id);
  if (state.data) {
    tag = state.tag;
    replaceData(state.data, loadPending);
  }
  showReviews();
  if (state.is_behind && reviewer.mayChange) await ask(address, { entries: [] });
  if (state.published && state.published !== find("#save-bar").dataset.version) await showFigures();
}

/** Take over the figures of the page as it is stored now, without moving the reader. */
async function showFigures() {
  const text = await (await reach(location.pathname)).text().catch(noAnswer);
  const page = new DOMParser().parseFromString(text, "text/html");
  const anchor = findAll("section").find(isInView) ?? find("#cases");
  const held = anchor.id === "cases" ? (currentLine() ?? anchor) : anchor;
  const { top } = held.getBoundingClientRect();
  const fresh = findAll(FIGURES, page);
  for (const [number, part] of findAll(FIGURES).entries()) part.replaceChildren(...fresh[number].childNodes);
  find("#save-bar").dataset.version = find("#save-bar", page).dataset.version;
  takeSelections(dataOf(page));
  showList();
  scrollBy({ top: held.getBoundingClientRect().top - top, behavior: "instant" });
}
