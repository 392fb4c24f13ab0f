// Confirming or dismissing a finding.

import { button, element, fill } from "../dom.js";
import { decisionOn, live, mayReview, reviewer, say } from "./state.js";
import { mending, sayChange } from "./track.js";

/** @import { Case, Finding } from "../report/data.js" */
/** @import { Step } from "../steps/changes.js" */
/** @typedef {(item: Case, step: Step | null) => void} EditStep Opens a case's step editor at a step. */

/**
 * Saying again what one has said changes nothing.
 * @type {(item: Case, finding: Finding, kind: string) => void}
 */
export function decide(item, finding, kind) {
  const last = decisionOn(item, finding);
  if (last?.kind === kind && ("case" in last || last.by === reviewer.name)) return;
  const { id, activity, at_s, until_s } = finding;
  const key = { kind: finding.kind, activity, at_s, until_s };
  say(item, { kind, finding: key, finding_id: id });
}

/** @type {(item: Case, finding: Finding, edit: EditStep) => HTMLElement | null} */
export function mendButton(item, finding, edit) {
  const offer = mending(item, finding);
  const mend = () => {
    const change = mending(item, finding)?.change;
    if (change) sayChange(item, change, finding);
    edit(item, change?.made ?? null);
  };
  return offer && button(offer.text, mend, { className: "link" });
}

/** @type {(item: Case, finding: Finding, edit: EditStep) => HTMLElement} */
export function decisionButtons(item, finding, edit) {
  const choices = [
    ["confirm", "Confirm", "It happened as the report says (C)"],
    ["dismiss", "Dismiss", "The report is wrong about this (D)"],
  ].map(([value, text, title]) => button(text, () => decide(item, finding, value), { value, title }));
  const offer = element("span");
  const actions = element("p.actions.decision", {}, choices, offer);
  return live(actions, () => {
    const chosen = decisionOn(item, finding)?.kind;
    const mend = chosen === "dismiss" ? mendButton(item, finding, edit) : null;
    actions.hidden = !mayReview(item);
    for (const choice of choices) choice.ariaPressed = String(choice.value === chosen);
    if (offer.textContent !== (mend?.textContent ?? "")) fill(offer, mend);
  });
}
