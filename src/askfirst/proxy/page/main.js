// Asks the server what it can do, and starts the views.

import * as api from "./api.js";
import { startChat, suggestModels } from "./chat.js";
import { startCheck } from "./check.js";
import { byId } from "./dom.js";
import { startReview } from "./review.js";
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

/** `askfirst review` has the one view, and puts its key in the address. */
function startLocal(server) {
  byId("tabs").hidden = byId("check").hidden = true;
  byId("review").hidden = false;
  const show = startReview(server);
  const enter = () => {
    api.setKey(new URLSearchParams(location.hash.slice(1)).get("key") ?? "");
    show();
  };
  addEventListener("hashchange", enter);
  enter();
}

async function startProxy(server) {
  const [examples, tools] = await Promise.all([api.asset("examples.json"), api.asset("tools.json")]);
  byId("mode").textContent = !server.upstream ? "No upstream" : server.shadow ? "Shadow mode" : "Upstream set";
  byId("mode").classList.toggle("on", server.upstream);
  startCheck(examples, server.access_key);
  startChat(tools, server);
  const onShow = { chat: () => server.upstream && suggestModels(), review: startReview(server) };
  startTabs((view) => onShow[view]?.());
}

try {
  shareKey();
  const server = await api.about();
  await (server.is_local ? startLocal : startProxy)(server);
} catch (error) {
  byId("page-error").textContent = error.message;
}
