// Draws each argument with its state and its evidence, grouped by call.

import { el } from "./dom.js";
import { evidenceId } from "./evidence.js";
import { hue } from "./links.js";

const SOURCES = { system: "system prompt", user: "user", assistant: "assistant", tool: "tool result" };

/** `earlier` gives the states that a finding's slot had before this one. */
export function findingGroups(findings, earlier = () => []) {
  if (!findings.length) return el("p", { class: "empty" }, "There are no arguments to show.");
  const groups = new Map();
  findings.forEach((finding, index) => {
    if (!groups.has(finding.call)) groups.set(finding.call, { tool: finding.tool, cards: [] });
    groups.get(finding.call).cards.push(card(finding, index + 1, earlier(finding)));
  });
  const group = ({ tool, cards }) => [tool ? el("h4", {}, tool) : null, el("ul", { class: "findings" }, cards)];
  return el("div", {}, [...groups.values()].map(group));
}

function card(finding, number, earlier) {
  const { path, label, value, state, detail, evidence, choices, action, rule } = finding;
  const trail = [...earlier, state].filter((step, index, steps) => step !== steps[index - 1]);
  const attributes = { class: `finding ${hue(number)}`, "data-links": number, "data-path": path, "data-state": state };
  return el(
    "li",
    attributes,
    el("span", { class: "number" }, String(number)),
    el(
      "p",
      { class: "slot" },
      path ? el("code", { class: "key", title: label }, path) : el("b", {}, "The call as a whole"),
      path ? [" ", value === null ? el("i", {}, "left out") : el("code", { class: "value" }, value)] : null,
    ),
    el("span", { class: "state", "data-state": state }, state),
    el(
      "div",
      { class: "why" },
      el("span", { class: "detail" }, detail),
      action !== "proceed" && el("code", { class: "rule", title: "The rule" }, rule),
      evidence.map(quote),
      choices.length > 0 && el("p", { class: "line" }, `Choices: ${choices.join(", ")}`),
      trail.length > 1 && el("p", { class: "line trail" }, trail.join(" → ")),
    ),
  );
}

function quote(evidence) {
  const name = `${evidence.text}, from the ${SOURCES[evidence.role]}: show in the conversation`;
  const attributes = { type: "button", class: "quote", "data-quotes": evidenceId(evidence), "aria-label": name };
  return el("button", attributes, el("q", {}, evidence.text));
}
