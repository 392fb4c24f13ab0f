// Loads a study's clips, and plays two cycles side by side and in step.
import { element, find, findAll } from "../dom.js";

/** @type {Map<HTMLVideoElement, Promise<boolean>>} */
const loading = new Map();

/**
 * The app cuts a clip when it is asked for, so it is fetched once and whole.
 * @param {HTMLVideoElement} video
 */
export function load(video) {
  if (!loading.has(video)) loading.set(video, fetched(video));
  return loading.get(video);
}

/** @param {HTMLVideoElement} video */
async function fetched(video) {
  const address = video.dataset.src ?? "";
  const response = address.startsWith("/") ? await fetch(address).catch(() => null) : undefined;
  if (response === undefined || response?.ok)
    video.src = response ? URL.createObjectURL(await response.blob()) : address;
  const isShown =
    Boolean(video.src) &&
    (await new Promise((tell) =>
      Object.assign(video, { onloadeddata: () => tell(true), onerror: () => tell(false) }),
    ));
  if (!isShown) video.replaceWith(element("p.note", {}, "This clip is no longer there."));
  return isShown;
}

/** @param {HTMLElement} pair */
export function startPair(pair) {
  const videos = /** @type {HTMLVideoElement[]} */ (findAll("video", pair));
  const [control, status] = [find("button", pair), find("[role=status]", pair)];
  /** @type {[name: string, fast: number, slow: number][]} */
  const steps = JSON.parse(pair.dataset.steps ?? "");
  let [next, ticking] = [0, 0];

  /** Where the next step starts in a clip, or else where the clip ends. @param {number} side */
  function stop(side) {
    const { start, speed } = videos[side].dataset;
    const at =
      next < steps.length ? (Number(steps[next][side + 1]) - Number(start)) / Number(speed) : Infinity;
    return Math.min(at, videos[side].duration - 0.05);
  }

  function tick() {
    const isBehind = videos.map((video, side) => video.currentTime < stop(side));
    for (const [side, video] of videos.entries()) {
      if (!isBehind[side]) video.pause();
      else if (video.paused) video.play().catch(() => null); // a pause may come before it has started
    }
    if (!isBehind.includes(true)) {
      if (next === steps.length) return pause();
      status.textContent = steps[next++][0];
    }
    ticking = requestAnimationFrame(tick);
  }

  function pause() {
    cancelAnimationFrame(ticking);
    for (const video of videos) video.pause();
    [ticking, control.textContent] = [0, "Play both"];
  }

  control.onclick = async () => {
    if (ticking) return pause();
    control.textContent = "Pause";
    if ((await Promise.all(videos.map(load))).includes(false)) return control.remove();
    if (next === steps.length && videos.every((video, side) => video.currentTime >= stop(side))) {
      next = 0;
      for (const video of videos) video.currentTime = 0;
    }
    if (!ticking) tick();
  };
}
