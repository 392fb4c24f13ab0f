// The offer to bring back labels that another program has removed from the label file.

import { ask, refusalOf } from "../ask.js";
import { findAll, tell } from "../dom.js";
import { address } from "./address.js";

for (const button of findAll("[data-restore]"))
  button.onclick = () =>
    ask(address("api/labels/lost"), { restore: button.dataset.restore === "true" }).then(
      () => location.reload(),
      (error) => tell("#lost-fault", refusalOf(error).message),
    );
