// The reference's page: its text is drawn as it is typed, and saved when asked.

import { ask, refusalOf } from "../ask.js";
import { element, fill, find, tell } from "../dom.js";
import { address } from "./address.js";

const QUIET_MS = 600;
let [timer, latest] = [0, 0];

/**
 * Show what the app draws. Tells whether it answered without a refusal.
 * @type {(path: string, body?: object) => Promise<boolean>}
 */
async function draw(path, body) {
  const turn = ++latest;
  try {
    /** @type {{picture?: string, lines: string[], fault?: string}} */
    const { picture, lines, fault } = await ask(address(path), body);
    if (turn === latest) {
      if (picture) find("#drawing").setAttribute("src", picture);
      find("#drawn").hidden &&= !picture;
      find("#drawn").classList.toggle("outdated", !picture);
      fill(
        find("#lines"),
        lines.map((line) => element("li", {}, line)),
      );
      tell("#fault", fault ?? "");
    }
    return true;
  } catch (error) {
    tell("#fault", refusalOf(error).message);
    return false;
  }
}

/** @param {HTMLTextAreaElement} editor */
function startEditing(editor) {
  let saved = editor.value;

  function showSaved() {
    find("#draft").classList.toggle("primary", !editor.value);
    find("#save").toggleAttribute("disabled", editor.value === saved);
    find("#saved").textContent = editor.value !== saved ? "Not saved" : saved && "Saved";
  }

  function changed() {
    showSaved();
    clearTimeout(timer);
    timer = setTimeout(() => draw("api/reference/drawing", { text: editor.value }), QUIET_MS);
  }

  editor.oninput = changed;
  find("#draft").onclick = async () => {
    try {
      const { text } = await ask(address("api/reference/draft"));
      if (editor.value !== saved && !confirm("Replace the text, which is not saved, with a new draft?"))
        return;
      editor.value = text;
      changed();
    } catch (error) {
      tell("#fault", refusalOf(error).message);
    }
  };
  find("#save").onclick = async () => {
    const text = editor.value;
    clearTimeout(timer);
    if (await draw("api/reference", { text, before: saved })) saved = text;
    showSaved();
  };
  addEventListener("beforeunload", (event) => editor.value !== saved && event.preventDefault());
  showSaved();
}

// A reference that another tool made is only drawn.
const editor = document.querySelector("textarea");
if (editor) startEditing(editor);
draw("api/reference/drawing");
