// Asks the server what it can do, and starts the views.

import * as api from "./api.js";
import { startChat, suggestModels } from "./chat.js";
import { startCheck } from "./check.js";
import { byId } from "./dom.js";
import { startTabs } from "./tabs.js";

/** Each view has a field for the key, and they hold the same one. */
function shareKey() {
  const fields = document.querySelectorAll("[data-key]");
  for (const field of fields) {
    field.addEventListener("input", () => {
      api.setKey(field.value);
      for (const other of fields) if (other !== field) other.value = field.value;
    });
  }
}

try {
  const [server, examples, tools] = await Promise.all([
    api.health(),
    api.asset("examples.json"),
    api.asset("tools.json"),
  ]);
  byId("mode").textContent = !server.upstream ? "No upstream" : server.shadow ? "Shadow mode" : "Upstream set";
  byId("mode").classList.toggle("on", server.upstream);
  shareKey();
  startCheck(examples, server.access_key);
  startChat(tools, server);
  startTabs((view) => view === "chat" && server.upstream && suggestModels());
} catch (error) {
  byId("page-error").textContent = error.message;
}
