// The Check view: an example or a pasted conversation, and the decision on it.

import * as api from "./api.js";
import { announce, byId, el, onSubmit, submitOnEnter } from "./dom.js";
import { locate } from "./evidence.js";
import { findingGroups } from "./findings.js";
import { linkWithin } from "./links.js";
import { messageItem } from "./messages.js";
import { actionLabel, summary, verdictBanner } from "./verdict.js";

const source = byId("source");
let decisions = [];
let latest = 0;

export function startCheck(examples, needsKey) {
  const buttons = examples.map(exampleButton);
  byId("examples").replaceChildren(...buttons);
  byId("access").hidden = !needsKey;
  onSubmit(byId("access"), run);
  onSubmit(byId("check-form"), run);
  submitOnEnter(byId("check-form"), (event) => event.ctrlKey || event.metaKey);
  source.addEventListener("input", () => press(null));
  byId("record").addEventListener("change", ({ target }) => show(decisions[target.selectedIndex]));
  linkWithin(byId("result"));
  load(examples[0], buttons[0]);
  if (!needsKey) run();
}

function exampleButton(example) {
  const button = el("button", { type: "button" }, el("span", {}, example.title), " ", actionLabel(example.action));
  button.addEventListener("click", () => {
    load(example, button);
    run();
  });
  return button;
}

function load(example, button) {
  source.value = JSON.stringify(example.conversation, null, 2);
  press(button);
}

function press(chosen) {
  for (const button of byId("examples").children) button.setAttribute("aria-pressed", button === chosen);
}

async function run() {
  const ticket = ++latest;
  byId("check-error").textContent = "";
  byId("result").setAttribute("aria-busy", true);
  try {
    if (!source.value.trim()) throw new Error("Paste a conversation first.");
    const answer = await api.check(source.value);
    if (ticket === latest) list(answer);
  } catch (error) {
    if (ticket === latest) fail(error.message);
  }
  if (ticket === latest) byId("result").setAttribute("aria-busy", false);
}

function fail(message) {
  byId("result").hidden = true;
  byId("check-error").textContent = inPageTerms(message);
}

/** The server names a place in the request as `body:LINE`. */
const inPageTerms = (text) => text.replace(/^askfirst: (body: )?/, "").replace(/^body:(\d+)/, "Line $1");

function list(answer) {
  decisions = answer;
  const options = decisions.map(({ id, action }) => el("option", {}, `${inPageTerms(String(id))}: ${action}`));
  byId("record").replaceChildren(...options);
  byId("records").hidden = decisions.length < 2;
  show(decisions[0]);
}

function show(decision) {
  const { findings, transcript } = decision;
  const spans = locate(findings, transcript);
  const item = (message) =>
    messageItem(message, spans.get(message), message === transcript.at(-1) ? "Proposed call" : "Earlier call");
  byId("check-verdict").replaceChildren(verdictBanner(decision));
  byId("transcript").replaceChildren(...transcript.map(item));
  byId("findings").replaceChildren(findingGroups(findings));
  byId("result").hidden = false;
  announce(summary(decision));
}
