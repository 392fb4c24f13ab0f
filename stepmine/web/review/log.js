// What was said about a case, by whom and when.

import { button, element, fill, keepingFocus } from "../dom.js";
import { report } from "../report/data.js";
import { sentence } from "../report/words.js";
import { clock } from "../time.js";
import { mendButton } from "./decision.js";
import {
  APP,
  isOpen,
  isRepeated,
  live,
  mayReview,
  retractionOf,
  standing,
  statementsOn,
  takeBack,
} from "./state.js";

/** @import { Case, Entry } from "../report/data.js" */
/** @import { EditStep } from "./decision.js" */
/** @import { Statement } from "./pending.js" */

/** @param {Entry | Statement} entry */
function entryWords(entry) {
  const { kind, finding } = entry;
  const fault = finding && sentence("deviates", finding);
  if (kind === "inspected") return `Watched it whole, and saw ${fault ? `a fault: ${fault}` : "no fault"}`;
  const how = "unseen" in entry && entry.unseen ? " unseen, with a recurring alarm" : "";
  if (fault) return `${kind === "confirm" ? "Confirmed" : "Dismissed"}${how}: ${fault}`;
  const isPending = "case" in entry;
  const [from, to] = entry.kind === "watched" && isPending ? (entry.case.window ?? []) : [];
  const { start_s = from ?? 0, end_s = to ?? 0 } = (isPending ? (entry.made ?? entry.old) : entry) ?? {};
  const stretch = `${clock(start_s, 1)} to ${clock(end_s, 1)}`;
  if (kind === "watched") return `Watched ${stretch}, and every step is right`;
  const names = isPending ? entry.made?.activity : entry.steps?.map(({ activity }) => activity).join(", ");
  return `From ${stretch}: ${names || "no step"}`;
}

/** @param {Entry | Statement} entry */
function authorWords({ by, at }) {
  // A corrections file's decisions have no time.
  const when =
    Date.parse(at) > 0 && new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return [by, when].filter(Boolean).join(", ");
}

/** @type {(item: Case, entry: Entry | Statement, edit?: EditStep) => HTMLElement} */
function line(item, entry, edit) {
  const { state = "holds", taken_back_by: retractor } = "case" in entry ? {} : entry;
  const retraction = retractionOf(item, entry.id);
  const isTakenBack = state === "taken_back" || Boolean(retraction);
  const by = retraction?.by ?? retractor;
  const fate = isTakenBack
    ? `taken back${by ? ` by ${by}` : ""}${retraction && !APP ? ", from the next check" : ""}`
    : state === "overruled" && "overruled by a later one";
  const words = entryWords(entry);
  const undo = isRepeated(item, entry)
    ? element("span.note", {}, "To take it back, first take back the later ones that repeat it.")
    : button("Take back", () => takeBack(item, entry), {
        className: "link",
        ariaLabel: `Take back: ${words}`,
      });
  const dismissed = item.dismissed?.find((finding) => finding.decided_by?.at(-1) === entry.id);
  return element(
    `li.${fate ? "void" : ""}`,
    {},
    element("span.words", {}, words),
    element("span.note", {}, [authorWords(entry), fate].filter(Boolean).join(" · ")),
    edit && !isTakenBack && mayReview(item) && undo,
    edit && !fate && dismissed && mendButton(item, dismissed, edit),
  );
}

/**
 * The edits are listed apart from the decisions, below the editor, so that they never move its fields.
 * @param {Case} item
 * @param {"decisions" | "edits"} part
 * @param {EditStep} [edit] Without it the list has no buttons, as on paper.
 */
export function reviewLog(item, part, edit) {
  const ofEdits = part === "edits";
  const log = element("ul.said", { ariaLabel: ofEdits ? "Edits of this case" : "Decisions on this case" });
  let shown = "";
  return live(log, () => {
    const entries = [...(item.entries ?? []), ...statementsOn(item)];
    if (shown === JSON.stringify(entries)) return;
    shown = JSON.stringify(entries);
    const { machine_verdict: machine = item.verdict, replaced_by: file } = item;
    const note = ofEdits
      ? file && `The steps come from ${file}`
      : machine !== item.verdict && `Before review: ${report.verdicts[machine]}`;
    const listed = entries.filter(({ kind, finding }) => kind !== "retract" && !finding === ofEdits);
    const lines = listed.map((entry) => line(item, entry, edit));
    keepingFocus(log, () => fill(log, note && element("li.note", {}, note), lines));
  });
}

/**
 * The tag in a case's line.
 * @param {Case} item
 */
export function reviewMark(item) {
  const mark = element("span.reviewed");
  return live(mark, () => {
    const entries = standing(item);
    const names = [...new Set(entries.map(({ by }) => by).filter(Boolean))].join(", ");
    const state = isOpen(item) ? "Partly reviewed" : "Reviewed";
    const isTouched = entries.length > 0 || Boolean(item.replaced_by);
    mark.textContent = isTouched ? `${state}${names && ` by ${names}`}` : item.spot_check ? "Spot check" : "";
    mark.hidden = !mark.textContent;
  });
}
