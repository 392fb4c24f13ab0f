// What every page of the app does.

import { element, find, findAll } from "../dom.js";
import { Saver, waitingSources } from "../labelling/saver.js";
import { rememberName } from "../name.js";
import { address } from "./address.js";

// The token is in a cookie by now, and must not travel with a copied address.
const here = new URL(location.href);
if (here.searchParams.has("token")) {
  here.searchParams.delete("token");
  history.replaceState(null, "", here);
}

for (const field of /** @type {HTMLInputElement[]} */ (findAll("#author")))
  field.onchange = () => rememberName(field.value);

// Labels that still waited when their video's page was left are saved from here. That page saves its own.
const own = address("api/labels", { name: here.searchParams.get("name") ?? "" });
for (const source of waitingSources().filter((waiting) => waiting !== own)) {
  const [saver, name] = [new Saver(source), new URL(source, here).searchParams.get("name")];
  const notice = element("p.notice.alarm", { role: "alert", hidden: true });
  find("main").prepend(notice);
  saver.addEventListener("change", () => {
    const why = saver.refusal || (saver.isSaved ? "" : saver.trouble);
    Object.assign(notice, { hidden: !why, textContent: `Some labels of “${name}” are not saved. ${why}` });
  });
}
