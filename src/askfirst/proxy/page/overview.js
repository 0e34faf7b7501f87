// Draws what surrounds the open stop: the totals, the progress, the filters and the list.

import { byId, counted, el, figure } from "./dom.js";
import { actionLabel, actionName } from "./verdict.js";

const SIGNS = { right: "✓", wrong: "✕" };
const EVERY = { action: "All actions", rule: "All rules", tool: "All tools" };

export const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export function drawOverview({ overview, filters }) {
  const { log, tally, counts, faults } = overview;
  const { right = 0, wrong = 0 } = counts.overall;
  const stops = total(counts.overall);
  byId("log-name").textContent = log.split(/[\\/]/).at(-1);
  byId("tally").replaceChildren(...totals(tally, stops - tally.stopped));
  byId("marked").textContent = `${figure(right + wrong)} of ${figure(stops)} marked`;
  [right, wrong].forEach((count, at) => (byId("bar").children[at].style.width = `${(100 * count) / (stops || 1)}%`));
  byId("tune").disabled = !wrong;
  byId("tune").title = wrong ? "" : "Mark a stop as wrong first";
  drawProgress(overview);
  byId("faults").hidden = !tally.unreadable;
  byId("faults").firstElementChild.textContent = `${counted(tally.unreadable, "record")} could not be read`;
  byId("faults").lastElementChild.replaceChildren(...faults.map((fault) => el("li", {}, fault)));
  for (const button of byId("marks").children) {
    button.setAttribute("aria-pressed", button.value === (filters.mark ?? ""));
    button.lastElementChild.textContent = figure(button.value ? (counts.mark[button.value] ?? 0) : total(counts.mark));
  }
  for (const name of Object.keys(EVERY)) drawChoices(name, counts[name], filters[name]);
}

function totals({ calls, stopped, unchecked, to_judge: toJudge, judged }, onlyToday) {
  const share = calls && judged === toJudge ? ` (${((100 * stopped) / calls).toFixed(1)}%)` : "";
  const item = (count, words) => el("span", {}, el("b", {}, figure(count)), ` ${words}`);
  return [
    item(calls, calls === 1 ? "call" : "calls"),
    item(stopped, `stopped${share}`),
    onlyToday > 0 && item(onlyToday, "stopped only today"),
    unchecked > 0 && item(unchecked, "not checked"),
  ].filter(Boolean);
}

function drawProgress({ stage, tally, is_outdated: isOutdated }) {
  byId("working").hidden = stage === "done";
  byId("outdated").hidden = stage !== "done" || !isOutdated;
  const [words, bar] = byId("working").children;
  if (stage === "reading") {
    words.textContent = `Reading the log: ${counted(tally.calls, "call")} so far.`;
    bar.removeAttribute("value");
  } else {
    words.textContent = `Judging with today's settings: ${figure(tally.judged)} of ${counted(tally.to_judge, "call")}.`;
    bar.value = tally.judged / (tally.to_judge || 1);
  }
}

function drawChoices(name, counts, chosen) {
  const select = byId(`by-${name}`);
  select.classList.toggle("set", Boolean(chosen));
  if (select.matches(":focus") && select.dataset.busy) return; // redrawing would close its menu
  const label = (value) => (name === "action" ? actionName(value) : value);
  const entries = Object.entries(chosen ? { [chosen]: 0, ...counts } : counts).sort((a, b) => b[1] - a[1]);
  const options = entries.map(([value, count]) => el("option", { value }, `${label(value)} (${figure(count)})`));
  select.replaceChildren(el("option", { value: "" }, EVERY[name]), ...options);
  select.value = chosen ?? "";
}

const drawn = new WeakMap();

/** Rows keep their elements, so that the focus and the scroll position stay. */
export function drawRows({ rows, current, hasMore }) {
  const list = byId("rows");
  if (list.firstElementChild !== drawn.get(rows[0])) list.replaceChildren();
  rows.forEach((row, index) => {
    if (!drawn.has(row)) drawn.set(row, list.appendChild(rowItem(row, index)));
    const button = drawn.get(row).firstElementChild;
    if (button.ariaCurrent !== String(row === current)) {
      button.ariaCurrent = row === current;
      button.tabIndex = row === current ? 0 : -1;
      if (row === current) reveal(button, byId("queue"));
    }
    if (button.dataset.mark === (row.mark ?? "open")) return;
    button.dataset.mark = row.mark ?? "open";
    button.firstElementChild.textContent = SIGNS[row.mark] ?? "○";
    button.firstElementChild.ariaLabel = row.mark ?? "to review";
  });
  byId("queue").hidden = !rows.length;
  byId("more").hidden = !hasMore;
}

function rowItem({ action, tools, rules, paths, line }, index) {
  const cause = [paths.join(", "), rules.join(", ")].filter(Boolean).join(" · ");
  return el(
    "li",
    {},
    el(
      "button",
      { type: "button", class: "row", value: index },
      el("span", { class: "dot", role: "img" }),
      el("code", {}, tools.join(", ")),
      actionLabel(action),
      el("span", { class: "cause" }, cause),
      el("span", { class: "place" }, `line ${figure(line)}`),
    ),
  );
}

/** Scrolls the box alone, and not the page. */
function reveal(node, box) {
  const [inner, outer] = [node, box].map((each) => each.getBoundingClientRect());
  const margin = inner.height;
  box.scrollTop += Math.min(0, inner.top - margin - outer.top) || Math.max(0, inner.bottom + margin - outer.bottom);
}
