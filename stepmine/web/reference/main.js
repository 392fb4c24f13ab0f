// The reference's page. The form and the text follow each other, and both are drawn as they change.
import { address } from "../app/address.js";
import { ask, refusalOf } from "../ask.js";
import { button, element, fill, find, tell } from "../dom.js";
import { hideEffect, showEffect } from "./effect.js";
import { Form } from "./form.js";

/**
 * @import { Outline } from "./form.js"
 * @typedef {{
 *   text: string, outline: Outline | null, saving: string, picture?: string, lines: string[], fault?: string,
 *   questions: {new: string, candidates: string[]}[],
 * }} Edited
 */

const QUIET_MS = 400;
const editor = /** @type {HTMLTextAreaElement | null} */ (document.querySelector("#text"));
const form = editor && new Form(() => changed("form"));
let [saved, saving, timer, turn] = [editor?.value ?? "", "", 0, 0];
/** @type {"form" | "text" | null} Which of the two has a change that the other lacks. */
let ahead = null;

/** @param {() => Promise<unknown>} work */
const trying = (work) => work().catch((error) => tell("#fault", refusalOf(error).message));

/** @param {Edited} shown */
function draw({ picture, lines, fault, questions }) {
  if (picture) find("#drawing").setAttribute("src", picture);
  find("#drawn").hidden &&= !picture;
  find("#drawn").classList.toggle("outdated", !picture);
  fill(
    find("#lines"),
    lines.map((line) => element("li", {}, line)),
  );
  fill(find("#questions"), questions.map(question));
  tell("#fault", fault ?? "");
}

/** @param {Edited["questions"][number]} asked */
function question({ new: name, candidates }) {
  const choice = element(
    "select",
    { ariaLabel: `The former name of ${name}` },
    candidates.map((old) => new Option(old)),
  );
  async function rename() {
    await ask(address("api/steps/rename"), { old: choice.value, new: name });
    saved = (await ask(address("api/reference/drawing"))).text;
    await follow();
  }
  const words = `The model does not know “${name}”, so no case could be checked. Is that a new name for`;
  return element(
    "div.notice.alarm.line",
    {},
    element("p", {}, words),
    choice,
    button("Yes, rename it", () => trying(rename)),
  );
}

function showState() {
  if (!editor) return;
  const [isSaved, count] = [editor.value === saved && ahead !== "form", editor.value.split("\n").length];
  find("#draft").classList.toggle("primary", !editor.value);
  find("#save").toggleAttribute("disabled", isSaved);
  find("#saved").textContent = isSaved ? saved && "Saved" : "Not saved";
  find("#numbers").textContent = Array.from({ length: count }, (_, line) => line + 1).join("\n");
  editor.rows = Math.max(count + 1, 6);
}

/** @param {"form" | "text"} where */
function changed(where) {
  [ahead, turn] = [where, turn + 1];
  // The other side waits until it has followed, so that neither can overwrite a change.
  find(where === "form" ? "#typed" : "#form").inert = true;
  hideEffect();
  showState();
  clearTimeout(timer);
  timer = setTimeout(() => trying(follow), QUIET_MS);
}

/** Bring the form, the text and the picture in line. Gives false if something has changed meanwhile. */
async function follow(instruction = "") {
  clearTimeout(timer);
  const [own, outline] = [++turn, ahead === "form" || instruction ? form?.outline : null];
  /** @type {Edited} */
  const shown = await ask(
    address("api/reference/drawing"),
    editor ? { text: editor.value, outline, instruction } : undefined,
  );
  if (own !== turn) return false;
  if (editor && outline) editor.value = shown.text;
  if (!outline || instruction) form?.show(shown.outline);
  [ahead, saving] = [null, shown.saving];
  if (editor) find("#form").inert = find("#typed").inert = false;
  draw(editor?.value === "" ? { ...shown, fault: "" } : shown);
  showState();
  return !shown.fault;
}

/** @param {HTMLTextAreaElement} editor */
function startEditing(editor) {
  const instruction = /** @type {HTMLTextAreaElement} */ (find("#instruction"));

  /** @param {string} text */
  async function save(text) {
    ({ text: saved } = await ask(address("api/reference"), { text, before: saved }));
    if (editor.value === text) editor.value = saved;
    hideEffect();
    showState();
  }

  async function offerToSave() {
    if (!(await follow())) return;
    const text = editor.value;
    find("#saved").textContent = "Trying it on the last nights";
    const effect = await ask(address("api/reference/effect"), { text }).catch(
      (error) => refusalOf(error).message,
    );
    showState();
    if (text !== editor.value || ahead) return;
    if (effect.reports?.length === 0) await save(text);
    else showEffect(effect, saving, () => trying(() => save(text)));
  }

  async function draft() {
    const { text } = await ask(address("api/reference/draft"));
    if (editor.value !== saved && !confirm("Replace the text, which is not saved, with a new draft?")) return;
    editor.value = text;
    changed("text");
  }

  async function add() {
    const [lines, before] = [instruction.value, editor.value];
    await follow(lines);
    if (editor.value !== before && instruction.value === lines) instruction.value = "";
  }

  editor.oninput = () => changed("text");
  find("#draft").onclick = () => trying(draft);
  find("#add").onclick = (event) => event.detail < 2 && trying(add);
  find("#save").onclick = () => trying(offerToSave);
  addEventListener("beforeunload", (event) => (editor.value !== saved || ahead) && event.preventDefault());
  showState();
}

// A reference that another tool made is only drawn.
if (editor) startEditing(editor);
trying(async () => {
  const shown = await ask(address("api/reference/drawing"));
  if (turn) return;
  form?.show(shown.outline);
  draw(shown);
});
