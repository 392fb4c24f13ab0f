// A finding's clip, alone or beside the same step of the typical case.

import { reach, refusalOf } from "../ask.js";
import { button, element } from "../dom.js";
import { APP } from "../review/state.js";
import { stepsOf, whereIn } from "./data.js";

/** @import { Case, Clip, Finding, Sequence } from "./data.js" */

/** @type {(item: Sequence, clip: Clip, label: string, onTime?: (time: number) => void) => HTMLElement} */
function clipFigure(item, { address, still, start_s: start, speed }, label, onTime) {
  const properties = { src: address, poster: still, controls: true, muted: true, playsInline: true };
  const video = element("video", { ...properties, preload: "metadata", ariaLabel: `Clip of ${item.id}` });
  const pace = speed > 1 ? `, ${speed} times as fast` : "";
  const caption = element("figcaption", {}, `From ${whereIn(item, start)}${pace}`);
  const figure = element("figure.clip", {}, label && element("p.whose", {}, label), video, caption);
  video.ontimeupdate = video.onseeking = () => {
    const time = start + speed * video.currentTime;
    const step = stepsOf(item).find(({ start_s, end_s }) => start_s <= time && time < end_s);
    caption.textContent = `${whereIn(item, time, 1)} · seen as: ${step?.activity ?? "no step"}`;
    onTime?.(time);
  };
  video.onerror = async () => figure.replaceWith(element("p.no-clip", {}, await whyUnplayable(video)));
  return figure;
}

/** @param {HTMLVideoElement} video */
async function whyUnplayable(video) {
  if (!video.canPlayType('video/mp4; codecs="avc1.64001e"')) return "This browser cannot play H.264 clips.";
  // The app says why it withholds a clip.
  const refusal = APP && (await reach(video.src).then(() => null, refusalOf));
  if (refusal && refusal.status !== 404) return refusal.message;
  return "The clip is gone: old clips are removed, and a copy of this page needs its clips folder.";
}

/**
 * @param {Case} item
 * @param {Finding} finding
 * @param {Sequence | undefined} typical The case to show beside it, if any.
 * @param {(time: number) => void} onTime
 */
export function clipOf(item, finding, typical, onTime) {
  const { clip, typical_clip: other } = finding;
  if (!clip) return finding.no_clip && element("p.no-clip", {}, finding.no_clip);
  if (typical && other) {
    const ours = clipFigure(item, clip, "This case", onTime);
    const pair = element("div.pair", {}, ours, clipFigure(typical, other, `Typical: ${typical.id}`));
    const play = () => {
      for (const video of pair.querySelectorAll("video")) Object.assign(video, { currentTime: 0 }).play();
    };
    return [pair, button("Play both", play, { className: "link" })];
  }
  const first = item.deviations.findIndex((one) => one.clip?.address === clip.address);
  if (item.deviations[first] !== finding)
    return element("p.note", {}, `See the clip of finding ${first + 1}.`);
  return clipFigure(item, clip, "", onTime);
}
