// Proposes settings from the wrong stops, shows what they would change, and writes them.

import * as api from "./api.js";
import { byId, counted, el, figure } from "./dom.js";

const GROUPS = {
  wrong: ["Wrong stops", "gain"],
  right: ["Right stops", "loss"],
  open: ["Stops still to review", null],
  twins: ["Good calls with one value invented", "loss"],
};

const UNHELPED = "the call is broken or your own settings demand the stop";

let proposed = [];
let previewed = null;
let latest = 0;

export function startTuning(onWritten) {
  byId("tune").addEventListener("click", () => attempt(propose));
  byId("changes").addEventListener("change", () => attempt(preview));
  byId("write").addEventListener("click", () => attempt(() => write().then(onWritten)));
  byId("close-tuning").addEventListener("click", () => byId("tuning").close());
}

async function attempt(work) {
  byId("tuning-error").textContent = "";
  try {
    await work();
  } catch (error) {
    say("");
    byId("tuning-error").textContent = error.message.replace(/^askfirst: /, "");
  }
}

const say = (...words) => byId("tuning-status").replaceChildren(...words);

async function propose() {
  const ticket = ++latest;
  byId("changes").replaceChildren();
  byId("tuning-rest").textContent = "";
  byId("preview").hidden = byId("write").hidden = true;
  say("Replaying the marked stops…");
  byId("tuning").showModal();
  const { changes, gone, beyond } = await api.review("proposals");
  if (ticket !== latest) return;
  proposed = changes;
  byId("changes").replaceChildren(...changes.map(choice));
  byId("tuning-rest").textContent = [
    gone && `Today's settings already let ${counted(gone, "wrong stop")} through.`,
    beyond && `No setting is proposed for ${counted(beyond, "wrong stop")}, where ${UNHELPED}.`,
  ].filter(Boolean).join(" ");
  await preview();
}

/** One that would lose a right stop is left for the person to tick. */
function choice({ tool, parameter, rule, wrong, right }) {
  const what = [parameter ? "Let the model choose " : "Switch off the rule ", el("code", {}, parameter || rule)];
  const cost = right > 0 && [", but ", el("span", { class: "loss" }, `loses ${counted(right, "right stop")}`)];
  return el(
    "li",
    {},
    el(
      "label",
      {},
      el("input", { type: "checkbox", checked: right ? null : "" }),
      el("span", {}, what, " for ", el("code", {}, tool)),
      el("span", { class: "hint" }, `For ${counted(wrong, "wrong stop")}`, cost),
    ),
  );
}

async function preview() {
  const ticket = ++latest;
  const boxes = byId("changes").querySelectorAll("input");
  const ticked = proposed.filter((_, at) => boxes[at].checked);
  const changes = ticked.map(({ tool, parameter, rule }) => ({ tool, parameter, rule }));
  byId("write").disabled = true;
  if (!changes.length) {
    byId("preview").hidden = true;
    return say(proposed.length ? "Tick a setting to see what it would change." : "There is nothing to propose.");
  }
  byId("preview").setAttribute("aria-busy", true);
  say("Replaying the log with these settings…");
  const { effects, diff, file, seal } = await api.review("preview", { changes });
  if (ticket !== latest) return;
  previewed = { changes, seal };
  const groups = Object.keys(GROUPS).filter((name) => effects[name].all);
  byId("effects").replaceChildren(...groups.map((name) => effect(name, effects[name])));
  byId("diff-title").textContent = file ?? "To add to askfirst.toml";
  byId("diff").replaceChildren(...diff.map(diffLine));
  byId("preview").setAttribute("aria-busy", false);
  byId("preview").hidden = byId("write").disabled = false;
  byId("write").hidden = !file;
  say(file ? "Nothing is written yet." : "The proxy never changes its settings. Add these lines, and restart it.");
}

function effect(name, { all, tried, before, after }) {
  const [label, tone] = GROUPS[name];
  return el(
    "tr",
    { "data-group": name },
    el("th", { scope: "row" }, label),
    el("td", {}, tried < all ? `${figure(tried)} of ${figure(all)}` : figure(all)),
    el("td", {}, figure(before)),
    el("td", { class: after < before ? tone : null }, figure(after)),
  );
}

function diffLine(line) {
  return el({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, line[0] === "@" ? "⋯" : line.slice(1));
}

async function write() {
  byId("write").disabled = true;
  const { file, was_calibrated: wasCalibrated } = await api.review("write", previewed).catch(async (error) => {
    await preview(); // the file may have changed
    throw error;
  });
  for (const box of byId("changes").querySelectorAll("input")) box.disabled = true;
  byId("write").hidden = true;
  byId("close-tuning").focus();
  say(`Written to ${file}. Restart your proxy or agent to use it.`, wasCalibrated ? " Then calibrate again." : "");
}
