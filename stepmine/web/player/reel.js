// The pictures around the playhead, fetched as the server decodes them.

import { noAnswer, Refusal, reach } from "../ask.js";

/** @typedef {{time: number, jpeg: Blob}} Picture */

export const EVERY_FRAME = 1000;
/** Labels are rounded to hundredths; the server allows for the same. */
const ROUNDING_S = 0.006;
const KEPT_BEHIND = 120;

/** Consecutive pictures from one time on, at most `fps` to a second of video. */
export class Reel {
  /** @type {Picture[]} */
  pictures = [];
  /**
   * The recording's length, once the reel has reached its end.
   * @type {number | null}
   */
  end = null;
  fetching = false;
  /** Whether the player has looked at its pictures yet. */
  isUsed = false;
  #abort = new AbortController();

  /**
   * @param {URL} source
   * @param {number} from
   * @param {number} fps
   * @param {() => void} onChange
   */
  constructor(source, from, fps, onChange) {
    this.source = source;
    this.from = from;
    this.fps = fps;
    this.onChange = onChange;
  }

  /**
   * The position of the picture on show at a time, or -1 if that is not known yet.
   * @param {number} time
   */
  indexAt(time) {
    const last = this.pictures.at(-1);
    if (time < this.from - ROUNDING_S || !last) return -1;
    const index = Math.max(
      0,
      this.pictures.findLastIndex((picture) => picture.time <= time + ROUNDING_S),
    );
    const known = this.end !== null || time <= Math.max(this.from, last.time) + ROUNDING_S;
    return known ? index : -1;
  }

  /**
   * Forget what lies far behind a position, so that hours of playing take no more memory.
   * @param {number} index
   */
  trim(index) {
    if (index < 2 * KEPT_BEHIND) return;
    this.pictures.splice(0, KEPT_BEHIND);
    this.from = this.pictures[0].time;
  }

  /** @param {number} count */
  async extend(count) {
    if (this.fetching || this.end !== null) return;
    this.fetching = true;
    const address = new URL(this.source);
    address.pathname += "/pictures";
    // The last picture comes again, and is dropped.
    const at = this.pictures.at(-1)?.time ?? this.from;
    for (const [key, value] of Object.entries({ at, fps: this.fps, count }))
      address.searchParams.set(key, String(value));
    const before = this.pictures.at(-1);
    try {
      const { body } = await reach(address, { signal: this.#abort.signal });
      if (body) await this.#read(body.getReader());
      if (this.end === null && this.pictures.at(-1) === before)
        throw new Refusal("The video cannot be read from here on.", 200);
    } catch (error) {
      if (!this.#abort.signal.aborted) throw error;
    } finally {
      this.fetching = false;
    }
  }

  close() {
    this.#abort.abort();
  }

  /** @param {ReadableStreamDefaultReader<Uint8Array>} reader */
  async #read(reader) {
    let bytes = new Uint8Array();
    for (;;) {
      const chunk = await reader.read().catch(noAnswer);
      if (chunk.done) return;
      const joined = new Uint8Array(bytes.length + chunk.value.length);
      joined.set(bytes);
      joined.set(chunk.value, bytes.length);
      for (bytes = joined; bytes.length >= 12; ) {
        const head = new DataView(bytes.buffer, bytes.byteOffset);
        const [time, stop] = [head.getFloat64(0), 12 + head.getUint32(8)];
        if (bytes.length < stop) break;
        if (stop === 12) this.end = time;
        else if (time > (this.pictures.at(-1)?.time ?? -1))
          this.pictures.push({ time, jpeg: new Blob([bytes.subarray(12, stop)]) });
        bytes = bytes.subarray(stop);
      }
      this.onChange();
    }
  }
}
