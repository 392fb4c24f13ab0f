// The bar that says whether the review is saved, and the file that a page on disk saves.

import { element, find } from "../dom.js";
import { rememberName } from "../name.js";
import { counted } from "../report/words.js";
import { unfinishedEdit } from "./panel.js";
import { keep, loadPending, pending, pendingEntries, unsavedEntries, withStorage } from "./pending.js";
import { server } from "./server.js";
import { APP, live, reviewer, said, showReviews } from "./state.js";

const NAME_KEY = "stepmine-reviewer";
const SHOWN_MS = 4000;

/** The file also has what was saved before and no check has taken up, in case that file went astray. */
function saveFile() {
  const unfinished = unfinishedEdit();
  if (unfinished) return unfinished.focus();
  const entries = pendingEntries().map((entry) => ({ ...entry, by: entry.by || reviewer.name }));
  const stamp = new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15);
  const file = new Blob([JSON.stringify({ format: 2, entries }, null, 1)], { type: "application/json" });
  element("a", { href: URL.createObjectURL(file), download: `review-${stamp}.json` }).click();
  for (const entry of entries) keep(entry, true);
  showReviews();
}

/** @param {number} unsaved */
function saveWords(unsaved) {
  if (server.conflict) return server.conflict;
  if (server.trouble && unsaved)
    return `Not saved yet. ${server.trouble} This browser keeps your review and tries again.`;
  if (unfinishedEdit()) return "One of your edits is not recorded yet. Apply it, or cancel it.";
  if (!APP) return unsaved ? `${counted(unsaved, "change")} not saved yet.` : "Your review is saved.";
  return server.trouble || (unsaved ? "Saving…" : `Saved. ${server.delay}`.trim());
}

function showSaveBar() {
  const [unsaved, isUnfinished] = [unsavedEntries().length, Boolean(unfinishedEdit())];
  const isJustSaved = server.savedAt && (server.delay || Date.now() - server.savedAt < SHOWN_MS);
  const isNews = APP ? unsaved || server.trouble || server.conflict || isJustSaved : pending.items.size;
  find("#save-bar").hidden = !(isNews || isUnfinished);
  find("#save-count").textContent = saveWords(unsaved);
  find("#save-next").hidden = Boolean(APP || unsaved || isUnfinished);
  find("#save").hidden = Boolean(APP);
  find("#save").textContent = unsaved || isUnfinished ? "Save the review" : "Save again";
}

/** Airflow knows who it is. Elsewhere people type their name once. */
function reviewerField() {
  const field = element("input", {
    id: "reviewer",
    value: reviewer.name,
    maxLength: 60,
    autocomplete: "name",
  });
  field.oninput = () => {
    reviewer.name = field.value.trim();
    if (APP) rememberName(reviewer.name);
    else withStorage((storage) => storage.setItem(NAME_KEY, reviewer.name));
  };
  return element("label.reviewer", { hidden: reviewer.isSignedIn }, "Your name", field);
}

export function startSaveBar() {
  if (!APP) reviewer.name = withStorage((storage) => storage.getItem(NAME_KEY)) ?? "";
  if (APP) find("#queue").append(reviewerField());
  else find("#save").before(reviewerField());
  live(find("#save-bar"), showSaveBar);
  find("#save").onclick = saveFile;
  addEventListener("storage", () => {
    loadPending();
    said();
  });
  addEventListener("beforeunload", (event) => {
    if (unsavedEntries().length && !pending.isKept) event.preventDefault();
  });
}
