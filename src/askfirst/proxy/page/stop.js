// Draws one stop: the decision, the words that matter, the call and the evidence.

import { byId, counted, el, figure } from "./dom.js";
import { locate } from "./evidence.js";
import { findingGroups } from "./findings.js";
import { callBlock, messageItem } from "./messages.js";
import { verdictBanner } from "./verdict.js";

const LAST_MESSAGES = 3;

export function drawStop(stop) {
  const { transcript, today } = stop;
  // Where only today's settings stop the call, it is their reasons that are to be judged.
  const { findings: all } = stop.action === "proceed" && today ? today : stop;
  const findings = all.toSorted((a, b) => (a.action === "proceed") - (b.action === "proceed"));
  byId("stop-verdict").replaceChildren(verdictBanner(stop));
  const last = transcript.at(-1);
  const history = [...transcript.slice(0, -1), ...(last.text ? [{ ...last, calls: [] }] : [])];
  byId("stop-messages").replaceChildren(...messages(history, locate(findings, history)));
  byId("stop-calls").replaceChildren(...last.calls.map((call) => callBlock(call, "Proposed call")));
  byId("stop-findings").replaceChildren(findingGroups(findings));
  byId("stop-place").textContent = place(stop);
  byId("stop").hidden = false;
  for (const text of byId("stop-messages").querySelectorAll(".text:has(mark)")) {
    text.scrollTop = text.querySelector("mark").offsetTop - text.clientHeight / 2;
  }
  const [conversation, evidence] = byId("stop").querySelectorAll(".panel");
  const lastWords = [...conversation.querySelectorAll("[data-role=user]")].at(-1);
  conversation.scrollTop = (lastWords?.offsetTop ?? 0) - conversation.clientHeight / 2;
  evidence.scrollTop = 0;
}

/** The user's first and last words, the evidence and the last few turns. Each stretch between them is folded. */
function messages(transcript, spans) {
  const said = transcript.filter(({ role }) => role === "user");
  const recent = transcript.slice(-LAST_MESSAGES).filter(({ role }) => role !== "system");
  const kept = new Set([said[0], said.at(-1), ...recent, ...spans.keys()]);
  const item = (message) => messageItem(message, spans.get(message), "Earlier call");
  const stretches = [];
  for (const message of transcript) {
    if (kept.has(message)) stretches.push(message);
    else if (Array.isArray(stretches.at(-1))) stretches.at(-1).push(message);
    else stretches.push([message]);
  }
  return stretches.map((each) => (Array.isArray(each) ? fold(each, item) : item(each)));
}

function fold(hidden, item) {
  const isPrompt = hidden.every(({ role }) => role === "system");
  if (hidden.length === 1 && !isPrompt) return item(hidden[0]);
  const what = isPrompt ? "the system prompt" : counted(hidden.length, "more message");
  const row = el("li", { class: "fold" }, el("button", { type: "button" }, `Show ${what}`));
  row.addEventListener("click", () => row.replaceWith(...hidden.map(item)));
  return row;
}

function place({ line, id, time, is_logged: isLogged }) {
  const when = Date.parse(time) && new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const source = isLogged ? "as logged" : "judged for this review";
  return [`Line ${figure(line)}`, id, when, source].filter(Boolean).join(" · ");
}
