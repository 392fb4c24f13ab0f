// The list of steps: renames them, and plays each one's examples in turn.
import { ask, refusalOf } from "../ask.js";
import { button, element, fill, find, findAll, tell } from "../dom.js";
import { KEYS } from "../labelling/marker.js";
import { Player } from "../player/player.js";
import { sameName } from "../steps/changes.js";
import { address } from "./address.js";

/** @typedef {{name: string, key: number, examples: [video: string, start: number, end: number][]}} Step */

/** @type {Step[]} */
const steps = JSON.parse(find("#given").textContent ?? "");
const mayChange = "mayChange" in find("#steps").dataset;
/** @type {Player | undefined} */
let player;

/** @type {(path: string, body: object) => Promise<void>} */
const change = (path, body) =>
  ask(address(path), body).then(
    () => location.reload(),
    (error) => tell("#fault", refusalOf(error).message),
  );

/** @type {(step: Step, number: number) => Promise<void>} */
async function play(step, number) {
  const [name, start, end] = step.examples[number];
  const [isLast, speed] = [number === step.examples.length - 1, player?.speed ?? 1];
  player?.close();
  const own = new Player(find("#player"), address("api/labels/play", { name }), { at: start });
  player = Object.assign(own, { speed });
  find("#examples").hidden = false;
  find("#playing").textContent = `${step.name}: ${number + 1} of ${step.examples.length}, in ${name}`;
  Object.assign(find("#back"), { disabled: !number, onclick: () => play(step, number - 1) });
  Object.assign(find("#on"), { disabled: isLast, onclick: () => play(step, number + 1) });
  find("#mend").setAttribute("href", `${address("label/video", { name })}#${start}`);
  own.addEventListener("time", () => {
    if (!own.playing || own.time < Math.min(end, own.duration)) return;
    if (isLast) own.pause();
    else play(step, number + 1);
  });
  if (await own.ready) own.play();
}

/** @param {Step} step */
function line(step) {
  const byLength = step.examples.toSorted((a, b) => a[2] - a[1] - (b[2] - b[1]));
  const [name, start, end] = byLength[byLength.length >> 1] ?? [];
  const src = name && address("api/labels/play/still", { name, at: String((start + end) / 2) });
  const field = element("input", {
    value: step.name,
    ariaLabel: `The name of ${step.name}`,
    required: true,
    maxLength: 200,
    disabled: !mayChange,
  });
  field.setAttribute("list", "names");
  const rename = element("button", { hidden: true }, "Rename");
  field.oninput = () => {
    const merges = steps.some((other) => other !== step && sameName(other.name, field.value));
    Object.assign(rename, { hidden: field.value === step.name, textContent: merges ? "Merge" : "Rename" });
  };
  const form = element("form.line", {}, element("kbd", {}, KEYS[step.key] ?? " "), field, rename);
  form.onsubmit = (event) => {
    event.preventDefault();
    change("api/steps/rename", { old: step.name, new: field.value });
  };
  const watch = () => {
    play(step, 0);
    find("#playing").focus();
  };
  const count = step.examples.length;
  return element(
    "li",
    {},
    src ? element("img", { src, alt: "", loading: "lazy" }) : element("span"),
    form,
    count
      ? button(count > 1 ? `Play its ${count} examples` : "Play its example", watch, { className: "link" })
      : element("small", {}, "No example yet"),
  );
}

fill(find("#steps"), steps.map(line));
for (const undo of findAll("#undo"))
  undo.onclick = () => change("api/steps/undo", { number: Number(undo.dataset.number) });
