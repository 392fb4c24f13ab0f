// The words and small marks for findings and verdicts.

import { element } from "../dom.js";
import { report } from "./data.js";

/** @import { FindingKey, Verdict } from "./data.js" */

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * A probability in percent. A recogniser is never wholly sure; only a reviewer gives 100%.
 * @type {(share: number, isReviewed?: boolean) => string}
 */
export const percent = (share, isReviewed) => `${Math.min(isReviewed ? 100 : 99, Math.round(share * 100))}%`;

/**
 * How likely a finding is to be real: in percent once reviews back that, and until then in words.
 * @param {{kind: string, confidence: number}} finding
 */
export function likelihood({ kind, confidence }) {
  if (confidence === 1) return "100% likely";
  if (!report.backed[kind.startsWith("too_") ? "timing" : "order"]) {
    return confidence >= 0.5 ? "strong evidence" : "weak evidence";
  }
  return confidence < 0.01 ? "under 1% likely" : `${percent(confidence)} likely`;
}

/** @param {FindingKey} finding */
export const subject = (finding) => finding.activity || report.whole_case;

/** @type {(verdict: Verdict, finding: FindingKey) => string} */
export const predicate = (verdict, finding) => report.kinds[finding.kind][verdict === "deviates" ? 0 : 1];

/** @type {(verdict: Verdict, finding: FindingKey) => string} */
export const sentence = (verdict, finding) => `${subject(finding)} ${predicate(verdict, finding)}`;

/** @param {Verdict} verdict */
export const verdictTag = (verdict) => element(`span.tag.${verdict}`, {}, report.verdicts[verdict]);

/** @param {number} number */
export const numberMark = (number) =>
  element("span.mark", { role: "img", ariaLabel: `finding ${number}` }, String(number));
