// The Yamazumi chart, and the form that tries a step at another station.
import { button, element, fill, find, findAll } from "../dom.js";
import { Line } from "./line.js";

/** @import { Step } from "./line.js" */

/** @param {number} seconds */
const time = (seconds) => `${seconds.toFixed(1)} s`;
/** @param {number} seconds */
const hourly = (seconds) => (3600 / seconds).toFixed(seconds > 120 ? 1 : 0);

/** @param {{takt: number | null, stations: ConstructorParameters<typeof Line>[0]}} given */
export function startBalance({ takt, stations }) {
  const line = new Line(stations);
  const measured = line.pace();
  const [which, where] = /** @type {HTMLSelectElement[]} */ (findAll("#moving select"));

  /** @type {(step: Step, to: number) => void} */
  function move(step, to) {
    step.at = to;
    show();
  }

  function show() {
    const [means, pace, best] = [line.means(), line.pace(), line.bestMove()];
    const [most, moved] = [Math.max(...means), line.steps.filter((step) => step.at !== step.from)];
    drawChart(line, means, takt);
    const efficiency = Math.round((100 * means.reduce((sum, mean) => sum + mean)) / means.length / most);
    const sentences = [
      moved.length &&
        `With ${moved.map((step) => `“${step.name}” at ${line.names[step.at]}`).join(" and ")}:`,
      moved.length &&
        `the bottleneck is ${line.names[means.indexOf(most)]}, and the efficiency ${efficiency}%.`,
      means.length > 1
        ? `The line can make ${hourly(pace)} units an hour without buffers, and ${hourly(most)} with ample ones.`
        : `That is ${hourly(most)} units an hour.`,
      moved.length && `As measured, it makes ${hourly(measured)} without buffers.`,
      takt &&
        means.length > 1 &&
        `Some station is over the takt in ${Math.round(100 * line.late(takt))}% of the cycles.`,
    ];
    find("#output").textContent = sentences.filter(Boolean).join(" ");
    fill(
      find("#best"),
      best
        ? [
            `Moving “${best.step.name}” to ${line.names[best.to]} would give ${hourly(best.pace)} units an hour, if the order of the work allows it. `,
            button(
              "Try that",
              () => {
                move(best.step, best.to);
                which.focus();
              },
              { className: "link" },
            ),
          ]
        : "No single move from the bottleneck gives more.",
    );
  }

  fill(
    which,
    line.steps.map((step) => new Option(`${step.name} (${line.names[step.from]})`)),
  );
  fill(
    where,
    line.names.map((name) => new Option(name)),
  );
  find("#moving").onsubmit = (event) => {
    event.preventDefault();
    move(line.steps[which.selectedIndex], where.selectedIndex);
  };
  find("#moving").onreset = () => {
    for (const step of line.steps) step.at = step.from;
    show();
  };
  for (const choice of /** @type {HTMLSelectElement[]} */ (findAll("select[data-step]"))) {
    const { station, step: number } = choice.dataset;
    const step = line.steps.filter(({ from }) => from === Number(station))[Number(number)];
    const key = `stepmine-worth ${JSON.stringify([line.names[step.from], step.name, step.value])}`;
    step.value = choice.value = localStorage.getItem(key) ?? step.value;
    choice.onchange = () => {
      step.value = choice.value;
      localStorage.setItem(key, step.value);
      show();
    };
  }
  show();
}

/** @type {(line: Line, means: number[], takt: number | null) => void} */
function drawChart(line, means, takt) {
  const top = 1.08 * Math.max(...means, takt ?? 0);
  /** @type {(seconds: number, kind: string, words: string) => HTMLElement} */
  const block = (seconds, kind, words) =>
    element(
      `span.${kind}`,
      { style: `height:${(100 * seconds) / top}%`, title: `${words}: ${time(seconds)}` },
      seconds > top / 18 && words,
    );
  const columns = line.names.map((name, station) => {
    const own = line.steps
      .filter(({ at }) => at === station)
      .toSorted((a, b) => Number(a.from !== a.at) - Number(b.from !== b.at));
    const blocks = own.flatMap((step) => [
      step.wait > 0 && block(step.wait, "waste", "Wait"),
      block(step.mean, `${step.value}.${step.from === step.at ? "" : "moved"}`, step.name),
    ]);
    const limit =
      takt && element("i.takt", { style: `bottom:${(100 * takt) / top}%` }, !station && `Takt ${time(takt)}`);
    return element(
      "div",
      {},
      element("div.stack", {}, blocks, limit),
      element("b", {}, name),
      element("small", {}, time(means[station])),
    );
  });
  fill(find("#yamazumi"), columns);
}
