// Draws a region on the camera's picture, by mouse, by touch or by typing its edges.
import { ask, reach, refusalOf } from "../ask.js";
import { find, findAll, tell } from "../dom.js";
import { address } from "./address.js";

const EDGES = ["left", "top", "right", "bottom"];
/** In percent. A drag that ends this near the picture's edge reaches it. */
const SNAP = 2;
const [still, box] = [find("#still"), find("#new")];
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (find(`#region [name=${name}]`));
const edges = () => EDGES.map((edge) => field(edge).valueAsNumber);

/** @param {unknown} error */
const complain = (error) => tell("#fault", refusalOf(error).message);
/** @param {object} drawn */
const save = (drawn) => ask(address("api/regions"), drawn).then(() => location.reload(), complain);

function showBox() {
  const [left, top, right, bottom] = edges();
  box.hidden = !(left < right && top < bottom);
  box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
}

/** @param {PointerEvent} event */
function pointOf(event) {
  const { left, top, width, height } = still.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height]
    .map((share) => Math.round(1000 * share) / 10)
    .map((percent) => (percent < SNAP ? 0 : percent > 100 - SNAP ? 100 : percent));
}

still.onpointerdown = (start) => {
  const [x, y] = pointOf(start);
  still.setPointerCapture(start.pointerId);
  still.onpointermove = (event) => {
    const [toX, toY] = pointOf(event);
    const drawn = [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];
    for (const [number, edge] of EDGES.entries()) field(edge).valueAsNumber = drawn[number];
    showBox();
  };
};
still.onlostpointercapture = () => {
  still.onpointermove = null;
  field("name").focus({ preventScroll: true });
};
find("#region").oninput = showBox;
find("#region").onsubmit = (event) => {
  event.preventDefault();
  if (box.hidden) return tell("#fault", "The region has no area. Drag over the picture first.");
  const region = Object.fromEntries(
    edges().map((percent, at) => [EDGES[at], Math.round(10 * percent) / 1000]),
  );
  save({ kind: field("kind").value, name: field("name").value, region });
};
for (const remove of findAll("#regions button")) {
  const { kind, name } = remove.dataset;
  remove.onclick = () =>
    (kind !== "blank" || confirm(`Show “${name}” in new pictures?`)) && save({ kind, name, region: null });
}

reach(address("api/regions/play/still", { at: "0" })).then(async (response) => {
  find("img", still).setAttribute("src", URL.createObjectURL(await response.blob()));
  still.hidden = false;
}, complain);
