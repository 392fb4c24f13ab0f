// What stands beside the screen: the question, the case, and its steps.

import { root } from "../app/address.js";
import { button, element, findAll } from "../dom.js";
import { queue } from "./playlist.js";

/** @import { FindingKey } from "../report/data.js" */
/** @import { Item, Look } from "./playlist.js" */

/** @param {Look} look */
export function question({ item, finding }) {
  const group = queue.recurring[item.recurring ?? -1];
  const marks = [
    item.is_critical && finding && element("span.pill.deviates", {}, "Critical step"),
    finding && !finding.is_reported && element(`span.pill.${item.verdict}`, {}, queue.verdicts[item.verdict]),
    finding?.is_reported && element("span.pill", {}, "Second look"),
    !finding && element("span.pill", {}, "Spot check"),
    group && element("span.pill", {}, `Recurring, in ${group.cases.length.toLocaleString("en")} cases`),
  ];
  const detail = finding?.detail && element("small", {}, ` (${finding.detail})`);
  const href = `${root}/${item.folder}/report.html#${new URLSearchParams({ case: item.id })}`;
  return [
    element("p.pills", {}, marks),
    element("h2", {}, finding?.words ?? "Was the whole procedure followed?", detail),
    !finding && element("p.note", {}, "This case was drawn at random. Watch it to its end."),
    element(
      "p",
      { id: "which" },
      item.station && element("b", {}, `${item.station} · `),
      element("a", { href, target: "_blank", title: "Open the case in its report" }, item.id),
      item.started && element("small", {}, ` · ${item.started}`),
    ),
  ];
}

/** @param {Item} item */
export const stepList = (item) => [
  element("p.note", {}, "The steps that were recognised"),
  element(
    "ol",
    { tabIndex: 0, ariaLabel: "The steps that were recognised" },
    item.steps.map(([name]) => element("li", {}, name)),
  ),
];

/** @type {(item: Item, time: number) => number} */
const stepAt = (item, time) => item.steps.findIndex(([, from, to]) => from <= time && time < to);

/** @type {(item: Item, time: number) => void} */
export function markStep(item, time) {
  const current = stepAt(item, time);
  for (const [number, row] of findAll("#about li").entries()) row.ariaCurrent = String(number === current);
}

/**
 * Asks which fault a spot check has found. The step on the screen is offered first.
 * @type {(item: Item, time: number, save: (fault: FindingKey) => void, cancel: () => void) => HTMLElement}
 */
export function faultForm(item, time, save, cancel) {
  const kinds = Object.entries(queue.kinds).map(([kind, words]) => new Option(words, kind));
  const [kind, step] = [kinds, item.names.map((name) => new Option(name))].map((all) =>
    element("select", {}, all),
  );
  step.value = item.steps[stepAt(item, time)]?.[0] ?? item.names[0];
  const form = element(
    "form",
    {},
    element("label", {}, "Step", step),
    element("label", {}, "What went wrong", kind),
    element("p.decide", {}, element("button.primary", {}, "Report"), button("Cancel", cancel)),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    // The fault is looked at again where the video was stopped, if that is in this step.
    const isThere = item.steps[stepAt(item, time)]?.[0] === step.value;
    const [, from, to] = item.steps.find(([name]) => name === step.value) ?? [];
    const at_s = isThere || from === undefined || to === undefined ? time : (from + to) / 2;
    save({
      kind: kind.value,
      activity: kind.value === "unknown" ? "" : step.value,
      at_s: Math.round(at_s * 10) / 10,
    });
  };
  form.onkeydown = (event) => {
    if (event.key === "Escape") cancel();
  };
  return form;
}
