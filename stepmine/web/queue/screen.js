// Plays a look: its clip or, where it has none, that stretch of the video itself.

import { root } from "../app/address.js";
import { element, fill } from "../dom.js";
import { Player } from "../player/player.js";
import { queue, report } from "./playlist.js";

/** @import { Clip } from "../report/data.js" */
/** @import { Look } from "./playlist.js" */

const MARGIN_S = 4;
const REWIND_S = 3;

/** Sends "time" as it plays. */
export class Screen extends EventTarget {
  /** On the case's clock. */
  time = 0;
  /** Whether the stretch has played to its end. */
  hasEnded = false;
  /** @type {Player | HTMLVideoElement | null} */
  #playing = null;
  #box;

  /** @param {HTMLElement} box */
  constructor(box) {
    super();
    this.#box = box;
  }

  /** @param {Look} [look] */
  show(look) {
    if (this.#playing instanceof Player) this.#playing.close();
    [this.#playing, this.hasEnded] = [null, false];
    if (!look?.item.recording) fill(this.#box, look && element("p.card.note", {}, "This log has no video."));
    else if (look.finding?.clip) this.#playClip(look, look.finding.clip);
    else this.#playVideo(look);
  }

  /** @param {boolean} [playing] By default, the opposite of now. */
  toggle(playing) {
    const shown = this.#playing;
    if (playing ?? (shown instanceof Player ? !shown.playing : shown?.paused)) shown?.play();
    else shown?.pause();
  }

  rewind() {
    const shown = this.#playing;
    if (shown instanceof Player) shown.move(shown.time - REWIND_S);
    else if (shown) shown.currentTime -= REWIND_S;
  }

  /** @type {(look: Look, clip: Clip) => void} */
  #playClip(look, { address, start_s, speed }) {
    const src = `${root}/${look.item.folder}/${address}`;
    const properties = { muted: true, autoplay: true, loop: true, controls: true, playsInline: true };
    const video = element("video", { ...properties, src, ariaLabel: `Clip of ${look.item.id}` });
    video.ontimeupdate = () => this.#playing === video && this.#reach(start_s + speed * video.currentTime);
    // The video's player says why, if no picture may be shown at all.
    video.onerror = () => this.#playing === video && this.#playVideo(look);
    fill(this.#box, video);
    this.#playing = video;
  }

  /** @param {Look} look */
  async #playVideo({ item, finding }) {
    const [start, end] = item.place.window ?? [0, Infinity];
    const at = finding?.at_s ?? null;
    const from = at === null ? start : Math.max(start, at - MARGIN_S);
    const to = at === null ? end : Math.min(end, (finding?.until_s ?? at) + MARGIN_S);
    const query = new URLSearchParams({ station: item.station, recording: item.recording ?? "" });
    const player = new Player(element("div"), `${root}/api/play/${report}?${query}`, { at: from });
    player.speed = finding ? 1 : queue.spot_check_speed;
    player.addEventListener("time", () => {
      const isOver = player.time >= Math.min(to, player.duration);
      this.hasEnded ||= isOver;
      this.#reach(player.time);
      if (!isOver || !player.playing) return;
      if (finding) player.seek(from);
      else player.pause();
    });
    // Playing on from the end would show the next case.
    player.addEventListener("state", () => player.playing && player.time >= to && player.seek(from));
    fill(this.#box, player.element);
    this.#playing = player;
    if (await player.ready) player.play();
  }

  /** @param {number} time */
  #reach(time) {
    this.time = time;
    this.dispatchEvent(new Event("time"));
  }
}
