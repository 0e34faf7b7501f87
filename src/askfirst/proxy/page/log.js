// Draws a live chat: the messages, the attempts between them, and the slots of the latest attempt.

import { textOf } from "./dialogue.js";
import { byId, el } from "./dom.js";
import { locate } from "./evidence.js";
import { parseExactly } from "./exact.js";
import { findingGroups } from "./findings.js";
import { callBlock, messageItem } from "./messages.js";
import { decisionLabel, kind } from "./verdict.js";

const OUTCOMES = {
  proceed: "Call let through",
  ask: "Call withheld",
  retry: "Hidden retry",
  decline: "Call dropped",
};

/** `unanswered` are the messages on their way to the model. */
export function drawChat(dialogue, isShadow, unanswered = []) {
  const latest = dialogue.attempts.at(-1)?.decision;
  const transcript = latest?.transcript ?? [];
  const spans = locate(latest?.findings ?? [], transcript);
  const system = transcript[0]?.role === "system" ? transcript[0] : null;
  const readAs = (index) => transcript.find(({ position }) => position === index + (system ? 1 : 0));
  const items = [...dialogue.messages, ...unanswered].flatMap((message, index) => {
    const attempts = dialogue.attempts.filter(({ before }) => before === index);
    const read = index < dialogue.attempts.at(-1)?.before ? readAs(index) : null;
    const text = read?.text ?? textOf(message);
    // Calls are drawn with their attempt, where there is one.
    const calls = attempts.length ? [] : (message.tool_calls ?? []).map(readCall);
    const isDrawn = !text && attempts.length > 0 && message.tool_calls;
    return [
      ...attempts.map((attempt) => attemptItem(attempt, isShadow)),
      ...(isDrawn ? [] : [messageItem({ role: message.role, text, calls }, spans.get(read), "Unchecked call")]),
    ];
  });
  if (spans.has(system)) items.unshift(messageItem(system, spans.get(system)));
  byId("log").replaceChildren(...items);
  byId("opening").hidden = items.length > 0;
  byId("slots").replaceChildren(slots(latest, dialogue));
}

function readCall({ function: { name, arguments: text } }) {
  try {
    const given = Object.entries(parseExactly(text) ?? {});
    return { name, pairs: given.map(([key, value]) => [key, JSON.stringify(value)]) };
  } catch {
    return { name, pairs: [], fault: `The arguments are not valid JSON: ${text}` };
  }
}

function attemptItem({ decision, gaveUp }, isShadow) {
  const label = isShadow ? "Let through in shadow mode" : gaveUp ? "No retries left" : OUTCOMES[decision.action];
  const remark = decision.feedback ?? decision.reason ?? (isShadow ? (decision.question ?? decision.refusal) : null);
  return el(
    "li",
    { class: "message attempt", "data-action": kind(decision) },
    el("span", { class: "speaker" }, decisionLabel(decision)),
    el(
      "div",
      { class: "said" },
      (decision.transcript.at(-1)?.calls ?? []).map((call) => callBlock(call, label)),
      remark && el("p", { class: "feedback" }, remark),
    ),
  );
}

function slots(decision, dialogue) {
  if (!decision) return el("p", { class: "empty" }, "When the model proposes a call, its arguments appear here.");
  const states = decision.findings.filter(({ path }) => path).map(({ state }) => state);
  const filled = states.filter((state) => state === "filled").length;
  const progress = el(
    "p",
    { class: "progress" },
    el("span", { class: "meter", "aria-hidden": "true" }, states.map((state) => el("i", { "data-state": state }))),
    `${filled} of ${states.length} filled`,
  );
  const groups = findingGroups(decision.findings, (finding) => dialogue.earlierStates(finding));
  return el("div", {}, states.length > 0 && progress, groups);
}
