// Starts training, suggesting and checking, and shows how far they are. In Airflow, the DAGs train and check.

import { ask, refusalOf } from "../ask.js";
import { element, fill, find, findAll, tell } from "../dom.js";
import { address, airflow, root, station } from "./address.js";

/**
 * `link` leads to the job's run in Airflow.
 * @typedef {{
 *   kind: string, state: string, message: string, warnings?: string[], link?: string, hasTrained?: boolean,
 *   bar?: {doing: string, done: number, total: number},
 * }} Job
 */

/** @type {Record<string, string>} */
const WORDS = {
  suggest: "Making suggestions",
  train: "Training",
  check: "Checking",
  cycles: "Finding cycles",
};
/** @type {Record<string, string>} */
const DAGS = { train: "train_model", check: "nightly_conformance" };
const EVERY_MS = 1000;
/** @param {string} kind */
const runsOf = (kind) => `${airflow}/api/v2/dags/${DAGS[kind]}/dagRuns`;

/** The kind of the work that was last seen running. */
let running = "";
let timer = 0;
/** @type {number | null | undefined} */
let suggestedAt;

/** @returns {Promise<Job | null>} */
async function ownJob() {
  const { status, bar, suggested_at_s } = await ask(address("api/job"));
  if (suggestedAt !== undefined && suggestedAt !== suggested_at_s) location.reload();
  suggestedAt = suggested_at_s;
  return status && { ...status, bar };
}

/**
 * A DAG's run that is under way, or that was a moment ago.
 * @type {(kind: string) => Promise<Job | null>}
 */
async function dagJob(kind) {
  const [run] = (await ask(`${runsOf(kind)}?order_by=-run_after&limit=1`)).dag_runs;
  const state = { success: "done", failed: "failed" }[String(run?.state)] ?? "running";
  if (!run || (state !== "running" && running !== kind)) return null;
  const id = encodeURIComponent(run.dag_run_id);
  /** @type {{state: string, task_id: string}[]} */
  const tasks = (await ask(`${runsOf(kind)}/${id}/taskInstances?limit=100`)).task_instances;
  /** @param {string[]} states */
  const named = (...states) =>
    tasks.filter((task) => states.includes(task.state)).map((task) => task.task_id);
  const bar = {
    doing: named("running")[0] ?? "Waiting for Airflow",
    done: named("success", "skipped").length,
    total: tasks.length,
  };
  const message = `The task ${named("failed")[0] ?? ""} failed. Its log in Airflow says why.`;
  const hasTrained = named("success").length > 0;
  return { kind, state, message, bar, hasTrained, link: `${airflow}/dags/${DAGS[kind]}/runs/${id}` };
}

async function currentJob() {
  for (const kind of airflow === undefined ? [] : Object.keys(DAGS)) {
    const job = await dagJob(kind).catch((error) => (error.status === 403 ? null : Promise.reject(error)));
    if (job) return job;
  }
  return ownJob();
}

async function follow() {
  clearTimeout(timer);
  try {
    const job = await currentJob();
    const isRunning = job?.state === "running";
    // A model that may not replace the current one is still the best for suggestions.
    if (running === "train" && job?.link && job.hasTrained && !isRunning) {
      await ask(address("api/job"), { kind: "suggest" }).catch(() => null);
      return location.reload();
    }
    if (running === "check" && job?.link && !isRunning) return location.assign(`${root}/nights`);
    if (running === "cycles" && job?.state === "done") return location.assign(address("cycles"));
    if (running && job?.state === "done") return location.reload();
    running = isRunning ? job.kind : "";
    show(job);
  } catch (error) {
    tell("#job-fault", refusalOf(error).message);
  }
  if (running) timer = setTimeout(follow, airflow === undefined ? EVERY_MS : 3 * EVERY_MS);
}

/** @param {Job | null} job */
function show(job) {
  const isRunning = job?.state === "running";
  find("#job").hidden = !isRunning;
  tell("#job-fault", job?.state === "failed" ? `${WORDS[job.kind]} failed. ${job.message}` : "");
  find("#job-warnings").hidden = !job?.warnings?.length;
  fill(
    find("#job-warnings ul"),
    job?.warnings?.map((line) => element("li", {}, line)),
  );
  for (const button of findAll("[data-job]"))
    button.toggleAttribute("disabled", isRunning || "off" in button.dataset);
  if (!isRunning) return;
  const { doing = "Starting", done = 0, total = 0 } = job.bar ?? {};
  find("#job-name").textContent = WORDS[job.kind];
  find("#job-doing").textContent = total ? `${doing}, ${done} of ${total}` : doing;
  if (total) Object.assign(find("#job-bar"), { max: total, value: done });
  else find("#job-bar").removeAttribute("value");
  Object.assign(find("#job-link"), { hidden: !job.link, href: job.link ?? "" });
  find("#job-stop").hidden = Boolean(job.link);
}

/** @param {string} kind */
async function start(kind, about = "") {
  try {
    if (airflow !== undefined && kind in DAGS)
      await ask(runsOf(kind), {
        logical_date: null,
        conf: station && kind === "train" ? { stations: [station] } : {},
      });
    else await ask(address("api/job"), { kind, about });
    running = kind;
    await follow();
  } catch (error) {
    tell("#job-fault", refusalOf(error).message);
  }
}

for (const button of findAll("[data-job]"))
  button.onclick = () =>
    start(
      String(button.dataset.job),
      button.dataset.about ??
        /** @type {HTMLInputElement | null} */ (document.querySelector("#about"))?.value,
    );
find("#job-stop").onclick = () =>
  ask(address("api/job/stop"), {}).catch((error) => tell("#job-fault", refusalOf(error).message));
follow();
