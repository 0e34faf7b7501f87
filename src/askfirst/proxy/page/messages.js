// Draws the messages of a conversation, with the evidence marked.

import { el } from "./dom.js";
import { segments } from "./evidence.js";
import { hue } from "./links.js";

const SPEAKERS = { system: "System", user: "User", assistant: "Assistant", tool: "Tool result" };

export function messageItem({ role, text, calls }, spans = [], callLabel = "Call") {
  const isEmpty = !text && !calls.length;
  return el(
    "li",
    { class: "message", "data-role": role },
    el("span", { class: "speaker" }, SPEAKERS[role]),
    el(
      "div",
      { class: "said" },
      text ? el("p", { class: "text", dir: "auto" }, segments(text, spans).map(piece)) : null,
      isEmpty && el("p", { class: "hint" }, "No text"),
      calls.map((call) => callBlock(call, callLabel)),
    ),
  );
}

function piece({ text, covering, ending }) {
  if (!covering.length) return text;
  const numbers = (spans) => [...new Set(spans.map(({ number }) => number))].join(" ");
  const narrowest = covering.reduce((best, span) => (span.end - span.start < best.end - best.start ? span : best));
  const attributes = {
    class: hue(narrowest.number),
    "data-links": numbers(covering),
    "data-badge": numbers(ending) || null,
    "data-evidence": covering.map(({ id }) => id).join(" "),
  };
  return el("mark", attributes, text);
}

/** Each pair is a name, and a value as JSON text. */
export function callBlock({ name, pairs: given, fault }, label) {
  const pairs = given.map(([key, value], index, all) => {
    const ending = index < all.length - 1 ? "," : ")";
    return [
      index > 0 && " ",
      el("span", { class: "pair" }, el("span", { class: "key" }, `${key}=`), value, ending),
    ];
  });
  return el(
    "div",
    { class: "call" },
    el("span", { class: "tag" }, label),
    el("code", {}, el("b", {}, name), "(", pairs.length ? pairs : ")"),
    fault && el("p", { class: "hint" }, fault),
  );
}
