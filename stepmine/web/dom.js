// Finds and builds elements. Users' text enters a page as text nodes, never as markup.

/** @typedef {Node | string | false | 0 | null | undefined} Child */
/** @typedef {Child | (Child | Child[])[]} Children */
/**
 * @template {string} Selector
 * @typedef {Selector extends `${infer Tag extends keyof HTMLElementTagNameMap}.${string}`
 *   ? HTMLElementTagNameMap[Tag]
 *   : Selector extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Selector] : HTMLElement} Built
 */

/**
 * The first match, which the page is known to have.
 * @template {Element} [Kind=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function find(selector, within = document) {
  const found = within.querySelector(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return /** @type {Kind} */ (found);
}

/**
 * @template {Element} [Kind=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export const findAll = (selector, within = document) =>
  /** @type {Kind[]} */ ([...within.querySelectorAll(selector)]);

/** @param {Event} event */
export const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

/**
 * An element, such as `element("p.note", { title }, "text")`.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {object} [properties]
 * @param {Children[]} children
 */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes.filter(Boolean));
  fill(node, ...children);
  return /** @type {Built<Selector>} */ (node);
}

/**
 * Replace a node's children. Those that are false, null or empty are left out.
 * @param {ParentNode} node
 * @param {Children[]} children
 */
export function fill(node, ...children) {
  node.replaceChildren(.../** @type {(Node | string)[]} */ (children.flat(2).filter(Boolean)));
}

/**
 * A button that acts once on a double click, since the first click may put another button under the pointer.
 * @param {string} text
 * @param {() => unknown} act
 * @param {object} [properties]
 */
export function button(text, act, properties = {}) {
  const node = element("button", { type: "button", ...properties }, text);
  node.onclick = (event) => {
    if (event.detail < 2) act();
  };
  return node;
}

/**
 * @param {string} selector
 * @param {Child[]} headings
 * @param {Node[]} rows
 */
export function table(selector, headings, rows) {
  const cells = headings.map((heading) => element("th", { scope: "col" }, heading));
  return element(selector, {}, element("thead", {}, element("tr", {}, cells)), element("tbody", {}, rows));
}

/**
 * Show a sentence in a notice, or hide the notice if the sentence is empty.
 * @param {string} selector
 * @param {string} sentence
 */
export function tell(selector, sentence) {
  Object.assign(find(selector), { textContent: sentence, hidden: !sentence });
}

/**
 * Redraw a part of the page, and give the keyboard back to the control that had it or to its successor.
 * @param {HTMLElement} part
 * @param {() => void} redraw
 */
export function keepingFocus(part, redraw) {
  const controls = () => findAll("a, button, input, select, video", part);
  const before = controls();
  const focused = before.find((control) => control === document.activeElement);
  const field = focused instanceof HTMLInputElement ? focused : undefined;
  const [start, end] = [field?.selectionStart ?? null, field?.selectionEnd ?? null];
  redraw();
  if (!focused || focused === document.activeElement) return;
  /** @param {HTMLElement} control */
  const nameOf = (control) => control.ariaLabel ?? (control.className || control.textContent);
  /** @param {HTMLElement[]} some */
  const alike = (some) => some.filter((control) => nameOf(control) === nameOf(focused));
  const isSameSet = alike(before).length === alike(controls()).length;
  const successor = isSameSet ? alike(controls())[alike(before).indexOf(focused)] : undefined;
  const heading = part.closest("details")?.querySelector("summary");
  (focused.isConnected ? focused : (successor ?? heading))?.focus({ preventScroll: true });
  // A field may select all its text when it gets the keyboard, and the next key would then replace that.
  if (start !== null) field?.setSelectionRange(start, end);
}
