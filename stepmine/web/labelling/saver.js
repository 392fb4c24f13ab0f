// Sends each edit as it happens, keeps it until the server has it, and fetches other people's.

import { ask, refusalOf } from "../ask.js";
import { applied } from "./labels.js";

/** @import { Edit, Labels } from "./labels.js" */

const AGAIN_MS = 2000;
const REFUSED = [400, 403, 409, 422];

/** The addresses of the videos that have edits waiting in this tab. */
export const waitingSources = () => Object.keys(sessionStorage).filter((key) => key.includes("/api/labels?"));

/** Sends "change", and "refused" when an edit is given up. */
export class Saver extends EventTarget {
  /**
   * The saved labels with the waiting edits on top.
   * @type {Labels}
   */
  labels = { spans: [], unlabelled: [], person: "" };
  /** Why edits are waiting. */
  trouble = "";
  /** Why the last edit was given up. */
  refusal = "";
  /** @type {Labels | null} */
  #saved = null;
  /** @type {Edit[]} */
  #waiting;
  #source;
  #isBusy = false;
  #timer = 0;

  /** @param {string} source */
  constructor(source) {
    super();
    this.#source = source;
    this.#waiting = JSON.parse(sessionStorage.getItem(source) ?? "[]");
    addEventListener("beforeunload", (event) => this.isSaved || event.preventDefault());
    this.#work();
  }

  get isLoaded() {
    return this.#saved !== null;
  }

  get isSaved() {
    return !this.#waiting.length;
  }

  /** @param {Edit} edit */
  save(edit) {
    this.refusal = "";
    this.#waiting.push(edit);
    this.#changed();
    this.#work();
  }

  async #work() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    clearTimeout(this.#timer);
    try {
      if (this.#saved && !this.isSaved) await this.#sendFirst();
      else if (!this.#saved || !document.hidden) this.#saved = await ask(this.#source);
      this.trouble = "";
    } catch (error) {
      const kept = this.isSaved ? "" : " Your changes are kept in this tab until they can be saved.";
      this.trouble = refusalOf(error).message + kept;
    }
    this.#isBusy = false;
    this.#changed();
    this.#timer = setTimeout(() => this.#work(), this.isSaved || this.trouble ? AGAIN_MS : 0);
  }

  async #sendFirst() {
    try {
      this.#saved = await ask(this.#source, this.#waiting[0]);
    } catch (error) {
      if (!REFUSED.includes(refusalOf(error).status)) throw error;
      // If the labels cannot be read either, the edit is not at fault, and goes on waiting.
      this.#saved = await ask(this.#source);
      this.refusal = refusalOf(error).message;
      this.dispatchEvent(new Event("refused"));
    }
    this.#waiting.shift();
  }

  #changed() {
    if (this.isSaved) sessionStorage.removeItem(this.#source);
    else sessionStorage.setItem(this.#source, JSON.stringify(this.#waiting));
    if (this.#saved) this.labels = this.#waiting.reduce(applied, this.#saved);
    this.dispatchEvent(new Event("change"));
  }
}
