// Shows what a change would do to the last verdicts, and asks whether to save it.
import { button, element, fill, find } from "../dom.js";

/**
 * @typedef {{before: string | null, after: string, cases: number, examples: string[]}} VerdictChange
 * @typedef {{reports: string[], cases: number, changes: VerdictChange[]}} Effect
 */

/** @type {Record<string, string>} */
const VERDICTS = {
  deviates: "deviate",
  unsure: "need a look",
  unchecked: "not be checked",
  conforms: "conform",
};

/** @type {(effect: Effect | string, saving: string, save: () => unknown) => void} */
export function showEffect(effect, saving, save) {
  const panel = find("#effect");
  fill(
    panel,
    typeof effect === "string"
      ? element("p", {}, `The last nights could not be tried. ${effect}`)
      : changes(effect),
    element("p", {}, saving),
    element(
      "div.line",
      {},
      button("Save the change", save, { className: "primary" }),
      button("Go on editing", hideEffect),
    ),
  );
  panel.hidden = false;
  panel.focus();
}

export function hideEffect() {
  find("#effect").hidden = true;
}

/** @param {Effect} effect */
function changes({ reports, cases, changes }) {
  const tried = `the ${cases} cases of ${reports.join(", ")}`;
  if (!changes.length)
    return element("p", {}, `Had it been in force, ${tried} would have kept their verdicts.`);
  const lines = changes.map(({ before, after, cases, examples }) =>
    element(
      "li",
      {},
      element("b", {}, `${cases} would ${VERDICTS[after]}`),
      before ? `, and no longer ${VERDICTS[before]}.` : ", and are no case today.",
      examples.map((example) => element("p.note", {}, example)),
    ),
  );
  return [element("p", {}, `Had it been in force, of ${tried}:`), element("ul", {}, lines)];
}
