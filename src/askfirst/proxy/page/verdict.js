// Draws a decision: the action, and what is said because of it.

import { el } from "./dom.js";

const ACTIONS = {
  proceed: { name: "Proceed", sign: "✓", meaning: "Nothing stands in the way" },
  ask: { name: "Ask", sign: "?", meaning: "The call is held, and the user is asked" },
  retry: { name: "Retry", sign: "↻", meaning: "The call goes back to the model, unseen by the user" },
  decline: { name: "Decline", sign: "✕", meaning: "The call is dropped, and the user is told" },
};
const UNCHECKED = { name: "Not checked", sign: "–" };

const ONLY_TODAY = { name: "Only today" };

export const kind = (decision) => (decision.checked ? decision.action : "unchecked");

function words(decision) {
  if (!decision.checked) return { ...UNCHECKED, meaning: `The action is ${decision.action}`, said: decision.reason };
  const said = decision.question ?? decision.feedback ?? decision.refusal ?? "The reply goes through unchanged.";
  return { ...ACTIONS[decision.action], said };
}

export function summary(decision) {
  const { name, said } = words(decision);
  return `${name}. ${said}`;
}

export const actionName = (action) => (ACTIONS[action] ?? (action === "today" ? ONLY_TODAY : UNCHECKED)).name;

export function actionLabel(action) {
  return el("span", { class: "action", "data-action": action }, actionName(action));
}

export const decisionLabel = (decision) => actionLabel(kind(decision));

export function verdictBanner(decision) {
  const { name, sign, meaning, said } = words(decision);
  return el(
    "div",
    { class: "verdict", "data-action": kind(decision) },
    el("span", { class: "sign", "aria-hidden": "true" }, sign),
    el(
      "div",
      {},
      el("div", { class: "headline" }, el("h3", {}, name), el("span", {}, meaning)),
      el("p", { class: decision.feedback ? "feedback" : "spoken" }, said),
      decision.notes.map((note) => el("p", { class: "hint" }, `Note: ${note}.`)),
    ),
    decision.checked && el("p", { class: "risk" }, "Risk ", el("b", {}, decision.risk.toFixed(2))),
    decision.today && todayNote(decision),
  );
}

function todayNote({ today, findings }) {
  const why = findings.some(({ rule }) => rule === "second_look") && " The replay takes no second look.";
  const lead = el("b", {}, "Today's decision differs: ");
  return el("p", { class: "today" }, lead, decisionLabel(today), ". ", words(today).said, why);
}
