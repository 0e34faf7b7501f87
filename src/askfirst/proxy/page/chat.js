// The Chat view: takes the person's messages and tool results, and sends them through the proxy.

import * as api from "./api.js";
import { Dialogue, textOf } from "./dialogue.js";
import { announce, byId, el, onSubmit, submitOnEnter } from "./dom.js";
import { parseExactly } from "./exact.js";
import { linkWithin } from "./links.js";
import { drawChat } from "./log.js";

let dialogue = new Dialogue();
let inFlight = null;
let isShadow = false;

export function startChat(tools, { upstream, shadow }) {
  byId(upstream ? "live" : "no-upstream").hidden = false;
  isShadow = shadow;
  const today = new Date().toLocaleDateString("en-GB", { dateStyle: "full" });
  byId("system").value = `You are a booking assistant. Today is ${today}.`;
  byId("tools").value = JSON.stringify(tools, null, 2);
  onSubmit(byId("composer"), sendMessage);
  onSubmit(byId("results"), sendResults);
  for (const id of ["composer", "results"]) submitOnEnter(byId(id), (event) => !event.shiftKey);
  byId("restart").addEventListener("click", restart);
  byId("live").querySelector("[data-key]").addEventListener("change", suggestModels);
  linkWithin(byId("live"));
  drawChat(dialogue, isShadow);
}

/** An upstream need not list its models; the name can still be typed. */
export async function suggestModels() {
  if (byId("models").children.length) return;
  const names = await api.models().catch(() => []);
  byId("models").replaceChildren(...names.map((value) => el("option", { value })));
  if (names.length === 1) byId("model").value ||= names[0];
}

async function sendMessage() {
  const box = byId("message");
  const content = box.value.trim();
  if (!content || inFlight) return;
  box.value = "";
  const asked = dialogue;
  const isAnswered = await send([{ role: "user", content }]);
  if (!isAnswered && asked === dialogue) box.value = [content, box.value].filter(Boolean).join("\n");
}

function sendResults() {
  if (inFlight) return;
  const boxes = byId("result-fields").querySelectorAll("textarea");
  send(dialogue.pending.map(({ id }, index) => ({ role: "tool", tool_call_id: id, content: boxes[index].value })));
}

/** Whether the model answered. If not, the dialogue is as it was, so that the turn can be sent again. */
async function send(messages) {
  const { signal } = (inFlight = new AbortController());
  byId("chat-error").textContent = "";
  try {
    const body = requestBody([...dialogue.messages, ...messages]);
    draw(messages);
    announce("Waiting for the model.");
    const reply = await api.complete(body, signal);
    if (signal.aborted) return false;
    dialogue.add(messages, reply);
    announce(describe(reply));
  } catch (error) {
    if (signal.aborted) return false;
    byId("chat-error").textContent = error.message;
    settle();
    return false;
  }
  settle();
  offerNextTurn();
  return true;
}

function requestBody(messages) {
  const model = byId("model").value.trim();
  if (!model) throw fault("model", "Give the name of a model first.");
  const tools = readTools();
  const prompt = byId("system").value.trim();
  const system = prompt ? [{ role: "system", content: prompt }] : [];
  return { model, messages: [...system, ...messages], ...(tools.length ? { tools } : {}) };
}

function readTools() {
  let tools;
  try {
    tools = parseExactly(byId("tools").value.trim() || "[]");
  } catch (error) {
    throw fault("tools", `The tools are not valid JSON: ${error.message}`);
  }
  if (!Array.isArray(tools)) throw fault("tools", "The tools must be a JSON array.");
  return tools;
}

/** Moves to the field that needs mending. */
function fault(id, message) {
  byId(id).closest("details")?.setAttribute("open", "");
  byId(id).focus();
  return new Error(message);
}

function describe({ message, attempts }) {
  const decisions = attempts.map(({ action, checked }) => (checked ? action : "not checked")).join(", then ");
  const calls = (message.tool_calls ?? []).map((call) => `${call.function.name} awaits its result.`);
  return [decisions && `Decision: ${decisions}.`, textOf(message), ...calls].filter(Boolean).join(" ");
}

function draw(unanswered = []) {
  drawChat(dialogue, isShadow, unanswered);
  byId("waiting").hidden = !unanswered.length;
}

function settle() {
  inFlight = null;
  draw();
}

function offerNextTurn() {
  const hadFocus = document.activeElement.closest(".composer, #restart") !== null;
  const field = (call) =>
    el("label", {}, `Result of ${call.function.name}`, el("textarea", { class: "code", rows: 2, spellcheck: "false" }));
  byId("result-fields").replaceChildren(...dialogue.pending.map(field));
  const [shown, other] = dialogue.pending.length ? ["results", "composer"] : ["composer", "results"];
  byId(shown).hidden = false;
  byId(other).hidden = true;
  if (!hadFocus) return;
  byId(shown).querySelector("textarea").focus();
  byId(shown).scrollIntoView({ block: "nearest" });
}

function restart() {
  inFlight?.abort();
  dialogue = new Dialogue();
  byId("chat-error").textContent = "";
  settle();
  offerNextTurn();
  announce("New chat.");
}
