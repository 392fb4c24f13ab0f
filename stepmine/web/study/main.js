// Starts a time study's page, on disk or in the app.
import { findAll } from "../dom.js";
import { startBalance } from "./balance.js";
import { load, startPair } from "./clips.js";

for (const given of findAll("#line")) startBalance(JSON.parse(given.textContent ?? ""));
findAll(".pair").forEach(startPair);

const inView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(target);
    load(/** @type {HTMLVideoElement} */ (target));
  }
});
for (const video of findAll("video")) inView.observe(video);

for (const print of findAll(".instruction button"))
  print.onclick = async () => {
    const sheet = /** @type {HTMLElement} */ (print.closest(".instruction"));
    const pictures = /** @type {HTMLImageElement[]} */ (findAll("img", sheet));
    await Promise.allSettled(
      pictures.map((picture) => Object.assign(picture, { loading: "eager" }).decode()),
    );
    sheet.classList.add("alone");
    addEventListener("afterprint", () => sheet.classList.remove("alone"), { once: true });
    window.print();
  };
addEventListener("beforeprint", () => {
  for (const picture of findAll("img")) picture.setAttribute("loading", "eager");
});
// A picture that has expired or was erased leaves no gap.
for (const picture of findAll("img")) picture.onerror = () => picture.remove();
