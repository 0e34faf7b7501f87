// The Check view: an example or a pasted conversation, and the decision on it.

import * as api from "./api.js";
import { announce, byId, counted, el, onSubmit, submitOnEnter } from "./dom.js";
import { locate } from "./evidence.js";
import { findingGroups } from "./findings.js";
import { linkWithin } from "./links.js";
import { messageItem } from "./messages.js";
import { actionLabel, kind, summary, verdictBanner } from "./verdict.js";

const source = byId("source");
let decisions = [];
let latest = 0;
let exampleText = "";

export function startCheck(examples, needsKey) {
  const buttons = examples.map(exampleButton);
  byId("examples").replaceChildren(...buttons);
  byId("access").hidden = !needsKey;
  onSubmit(byId("access"), () => run());
  onSubmit(byId("check-form"), () => run());
  submitOnEnter(byId("check-form"), (event) => event.ctrlKey || event.metaKey);
  source.addEventListener("input", () => press(null));
  byId("record").addEventListener("change", ({ target }) => show(decisions[target.selectedIndex]));
  linkWithin(byId("result"));
  const first = load(examples[0], buttons[0]);
  if (!needsKey) run(first);
}

function exampleButton(example) {
  const button = el("button", { type: "button" }, el("span", {}, example.title), " ", actionLabel(example.action));
  button.addEventListener("click", () => run(load(example, button)));
  return button;
}

/** The example's text. It goes into the editor only if that holds nothing of the person's own. */
function load(example, button) {
  const text = JSON.stringify(example.conversation, null, 2);
  if (!source.value.trim() || source.value === exampleText) source.value = exampleText = text;
  press(button);
  return text;
}

function press(chosen) {
  for (const button of byId("examples").children) button.setAttribute("aria-pressed", button === chosen);
}

async function run(text = source.value) {
  const ticket = ++latest;
  byId("check-error").textContent = "";
  byId("result").setAttribute("aria-busy", true);
  try {
    if (!text.trim()) throw new Error("Paste a conversation first.");
    const answer = await api.check(text);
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
  const faults = answer.filter(({ fault }) => fault);
  decisions = answer.filter(({ fault }) => !fault);
  const more = faults.length > 1 ? ` (and ${counted(faults.length - 1, "more bad record")})` : "";
  if (faults.length) fail(faults[0].fault + more);
  if (!decisions.length) return;
  const outcome = (decision) => kind(decision).replace("unchecked", "not checked");
  const options = decisions.map((decision) => el("option", {}, `${inPageTerms(decision.id)}: ${outcome(decision)}`));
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
