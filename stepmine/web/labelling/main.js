// The page on which one video is labelled.

import { address } from "../app/address.js";
import { button, element, fill, find, findAll, targetOf, tell } from "../dom.js";
import { Player } from "../player/player.js";
import { sameName } from "../steps/changes.js";
import { StepEditor } from "../steps/editor.js";
import { hueOf } from "../steps/timeline.js";
import { clock } from "../time.js";
import { IDLE, IGNORE } from "./labels.js";
import { KEYS, Marker } from "./marker.js";
import { Saver } from "./saver.js";

/** @import { Given } from "./marker.js" */

const SKIP_S = 2;

/** @type {Given} */
const given = JSON.parse(find("#given").textContent);
const player = new Player(find("#player"), address("api/labels/play", { name: given.name }), {
  at: Number(location.hash.slice(1)) || 0,
});
const saver = new Saver(address("api/labels", { name: given.name }));
saver.addEventListener("change", () => tell("#trouble", saver.trouble || saver.refusal));
while (!saver.isLoaded) await new Promise((go) => saver.addEventListener("change", go, { once: true }));
const canPlay = await player.ready;
const marker = new Marker(player, saver, given);
const editor = new StepEditor(marker, { listsAll: false });
/** @type {HTMLInputElement[]} */
const [newStep, person] = [find("#new-step"), find("#person")];
/** @type {Map<string, string>} */
const drawn = new Map();

/** @type {Record<string, () => void>} */
const LOOKING = {
  " ": () => player.toggle(),
  ",": () => player.step(-1),
  ".": () => player.step(1),
  ArrowLeft: () => player.move(player.time - SKIP_S),
  ArrowRight: () => player.move(player.time + SKIP_S),
  ArrowUp: () => player.shift(1),
  ArrowDown: () => player.shift(-1),
  "+": () => editor.timeline.zoom(0.5),
  "-": () => editor.timeline.zoom(2),
  Escape: () => {
    marker.lift();
    marker.select(null);
  },
};
/** @type {Record<string, () => void>} */
const CHANGING = {
  0: () => marker.press(IDLE),
  x: () => marker.press(IGNORE),
  n: () => newStep.focus(),
  z: () => marker.undo(),
  "[": () => marker.moveEdge("start_s"),
  "]": () => marker.moveEdge("end_s"),
  Enter: () => marker.accept(),
  Delete: () => marker.rename(IDLE),
  Backspace: () => marker.rename(IDLE),
};

if (canPlay) start();

function start() {
  editor.toolbar.prepend(find("#hint"), find("#stop"), find("#undo"));
  find("#track").prepend(editor.element);
  addEventListener("keydown", onKey);
  // After a click Space must still play, and not press that button again.
  addEventListener("click", (event) => event.detail && targetOf(event).closest("button")?.blur());
  find("#player").addEventListener("change", (event) => targetOf(event).blur());
  newStep.onfocus = () => player.pause();
  find("#naming").onsubmit = (event) => {
    event.preventDefault();
    const name = newStep.value.normalize("NFC").trim().replace(/\s+/g, " ");
    if (name) marker.press(name);
    newStep.value = "";
    newStep.blur();
  };
  person.onchange = () => {
    saver.save({ person: person.value.trim() });
    person.blur();
  };
  find("#stop").onclick = LOOKING.Escape;
  find("#undo").onclick = CHANGING.z;
  find("#accept").onclick = CHANGING.Enter;
  find("#accept-all").onclick = () => marker.acceptAll();
  find("#rest-idle").onclick = () => marker.finish(IDLE);
  find("#rest-ignore").onclick = () => marker.finish(IGNORE);
  marker.addEventListener("change", show);
  editor.addEventListener("draft", show);
  player.addEventListener("time", show);
  for (const part of findAll("[data-needs-video]")) part.hidden = false;
  show();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = targetOf(event);
  const isTyping = target.matches("input:not([type=range]), .editor select");
  const isPressing = target.matches("button, a, summary") && ["Enter", " "].includes(event.key);
  const isShortcut =
    (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph") && event.key !== "z";
  if (isTyping && event.key === "Escape") target.blur();
  if (isTyping || isPressing || isShortcut || (event.altKey && event.key.startsWith("Arrow"))) return;
  const step = marker.names[KEYS.indexOf(event.key)];
  const change = given.mayChange && (CHANGING[event.key] ?? (step && (() => marker.press(step))));
  if (event.key in LOOKING || change) event.preventDefault();
  if (event.key in LOOKING) LOOKING[event.key]();
  else if (change && !event.repeat) change();
}

/**
 * Replace an element's children only if what they show has changed, so that a click is not lost.
 * @type {(selector: string, shown: unknown, children: () => Node[]) => void}
 */
function refill(selector, shown, children) {
  const state = JSON.stringify(shown);
  if (drawn.get(selector) !== state) fill(find(selector), children());
  drawn.set(selector, state);
}

/** @type {(activity: string, words: string) => HTMLElement} */
function stepButton(activity, words) {
  const count = marker.steps.filter((span) => sameName(span.activity, activity)).length;
  const key = element("kbd", {}, activity === IDLE ? "0" : marker.keyOf(activity) || " ");
  const ariaPressed = String(marker.pen?.activity === activity);
  const node = button("", () => marker.press(activity), { ariaPressed });
  fill(node, key, element("span", {}, words), element("small", {}, count > 0 && String(count)));
  node.style.setProperty("--hue", hueOf(marker.names, activity));
  return node;
}

/** @param {Marker["suspects"][number]} suspect */
function suspectLine({ label, seen, start_s, span }) {
  const look = () => {
    player.pause();
    player.seek(Math.max(start_s, span?.start_s ?? 0));
    marker.select(span);
  };
  const time = button(clock(start_s, 1), look, { className: "link" });
  const words = ` ${label ? `“${label}”` : "Idle"} looks like “${seen}”.`;
  return element("li", {}, element("span.pill.unsure", {}, "Suspect"), " ", time, words);
}

function hint() {
  const { pen, selected } = marker;
  if (!given.mayChange) return "You may look, but changing labels needs the right to edit the DAG.";
  if (pen) {
    const what = pen.activity ? `“${pen.activity}”` : "idle time";
    return `Marking ${what}. Press the next step's key when it starts, or Esc to stop.`;
  }
  if (selected && "confidence" in selected)
    return "Enter accepts this suggestion. A step's key accepts it as that step, and 0 as idle.";
  if (selected)
    return "Drag an edge, or move it to the playhead with [ or ]. With the playhead in it, a key renames it.";
  if (!marker.names.length)
    return "Play the video with Space. When the first step starts, press N and name it.";
  if (!marker.labels.unlabelled.length) return "Click a step to correct it.";
  return "Play with Space, and press a step's key when it starts. Press 0 when nothing is done.";
}

function savedWords() {
  if (saver.refusal) return "Not saved";
  if (editor.element.querySelector(".draft") || (saver.trouble && !saver.isSaved)) return "Not saved yet";
  return saver.isSaved ? "Saved" : "Saving…";
}

function show() {
  const { labels, names, pen, suspects } = marker;
  editor.draw();
  const used = [labels.spans.map((span) => span.activity), pen?.activity];
  refill("#keys", [names, used], () => names.filter(Boolean).map((name) => stepButton(name, name)));
  refill("#other-keys", used, () => [stepButton(IDLE, "Idle"), stepButton(IGNORE, "Ignore")]);
  refill("#suspects", suspects, () => suspects.map(suspectLine));
  const open = marker.suggestions.length;
  const left = labels.unlabelled.reduce((sum, [from, to]) => sum + to - from, 0);
  const isBegun = labels.spans.length > 0 || left < player.duration - 0.5;
  find("#suggestions").hidden = !open;
  find("#open").textContent = `${open} suggested ${open === 1 ? "step" : "steps"}`;
  find("#rest").hidden = !left || !isBegun || open > 0;
  find("#left").textContent = `${left < 60 ? `${left.toFixed(1)} s` : clock(left)} not labelled`;
  find("#finished").hidden = left > 0;
  find("#stop").toggleAttribute("disabled", !pen);
  find("#undo").toggleAttribute("disabled", !marker.canUndo);
  find("#hint").textContent = hint();
  find("#saved").textContent = savedWords();
  if (document.activeElement !== person) person.value = labels.person;
}
