// Starts the report's page.

import { element, find } from "../dom.js";
import { loadPending } from "../review/pending.js";
import { startQueue } from "../review/queue.js";
import { startSaveBar } from "../review/save-bar.js";
import { startServer } from "../review/server.js";
import { APP } from "../review/state.js";
import { report } from "./data.js";
import { takeSelections } from "./filter.js";
import { startList } from "./list.js";
import { startPrinting } from "./print.js";

takeSelections(report);
loadPending();
startQueue();
startSaveBar();
startList();
startPrinting();
if (APP) {
  startServer(APP.address);
  find("nav .home").replaceWith(element("a.home", { href: APP.nights }, "‹ Nights"));
}
