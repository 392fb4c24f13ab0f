// The reference's steps as rows of a form. The server turns them into text and back.
import { button, element, fill, find, findAll, keepingFocus } from "../dom.js";

/**
 * A `block` is the text of an item that the form can only move or remove.
 * @typedef {{
 *   name: string, optional: boolean, times: string, lasts: string, critical: boolean, with_previous: boolean,
 *   block: string,
 * }} Row
 * @typedef {{name: string, revision: string, valid_from: string, rows: Row[]}} Outline
 */

export class Form {
  /** @type {Outline | null} */
  outline = null;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    for (const [field, key] of headings())
      field.oninput = () => this.outline && this.#set(this.outline, { [key]: field.value });
  }

  /** @param {Outline | null} outline Null hides the form, for a text that it cannot show. */
  show(outline) {
    this.outline = outline;
    find("#form").hidden = !outline;
    for (const [field, key] of headings()) field.value = outline?.[key] ?? "";
    this.#draw();
  }

  #draw() {
    const [list, rows] = [find("#rows"), this.outline?.rows ?? []];
    keepingFocus(list, () =>
      fill(
        list,
        rows.map((row) => this.#line(row, rows)),
      ),
    );
  }

  /** @type {(target: object, values: object) => void} */
  #set(target, values) {
    Object.assign(target, values);
    this.onChange();
  }

  /** @type {(row: Row, rows: Row[]) => HTMLElement} */
  #line(row, rows) {
    const [at, called] = [rows.indexOf(row), row.name || "this block"];
    /** @param {number} [to] Without it, the row is removed. */
    const move = (to) => {
      rows.splice(at, 1);
      if (rows[at] && !row.with_previous) rows[at].with_previous = false;
      if (to !== undefined) rows.splice(to, 0, Object.assign(row, { with_previous: false }));
      this.onChange();
      this.#draw();
    };
    /** @type {(key: "name" | "times" | "lasts", ariaLabel: string, placeholder: string) => HTMLElement} */
    const field = (key, ariaLabel, placeholder) => {
      const input = element("input", { className: key, value: row[key], ariaLabel, placeholder });
      input.oninput = () => this.#set(row, { [key]: input.value });
      return input;
    };
    /** @type {(key: "optional" | "critical" | "with_previous", words: string) => HTMLElement} */
    const box = (key, words) => {
      const input = element("input", { type: "checkbox", checked: row[key] });
      input.onchange = () => {
        // A step is critical wherever it stands.
        for (const one of key === "critical" ? rows.filter(({ name }) => name === row.name) : [row])
          this.#set(one, { [key]: input.checked });
        this.#draw();
      };
      return element("label", {}, input, words);
    };
    return element(
      row.with_previous ? "li.joined" : "li",
      {},
      row.block ? element("pre", {}, row.block) : field("name", `Step ${at + 1}`, "The step's name"),
      button("↑", () => move(at - 1), { ariaLabel: `Move ${called} up`, disabled: at === 0 }),
      button("↓", () => move(at + 1), { ariaLabel: `Move ${called} down`, disabled: at === rows.length - 1 }),
      button("×", () => move(), { ariaLabel: `Remove ${called}` }),
      !row.block &&
        element(
          "div.line",
          {},
          box("optional", "Optional"),
          box("critical", "Critical"),
          at > 0 && !rows[at - 1].block && box("with_previous", "In any order with the step above"),
          element("label", {}, "Times", field("times", "Times", "1")),
          element("label", {}, "Lasts", field("lasts", "Lasts", "3s-8s")),
        ),
    );
  }
}

/** @returns {[HTMLInputElement, "name" | "revision" | "valid_from"][]} */
function headings() {
  const fields = /** @type {HTMLInputElement[]} */ (findAll("#headings input"));
  return fields.map((field) => [field, /** @type {"name"} */ (field.name)]);
}
