// The Review view: goes through a log's stops, and takes a verdict on each.

import * as api from "./api.js";
import { announce, byId, counted, el, onSubmit } from "./dom.js";
import { linkWithin } from "./links.js";
import { drawOverview, drawRows, total } from "./overview.js";
import { Queue } from "./queue.js";
import { drawStop } from "./stop.js";
import { startTuning } from "./tuning.js";
import { summary } from "./verdict.js";

const POLL_MS = 700;
const SMALL_LOG = 2000;

let queue = new Queue({ mark: "open" });
let shown = null;
let undoable = [];
let steps = Promise.resolve();
let poll = null;

const KEYS = {
  r: () => judge("right"),
  w: () => judge("wrong"),
  u: undo,
  j: () => go(queue.at + 1),
  k: () => go(queue.at - 1),
};

/** Returns what to call when the view is shown. */
export function startReview(server) {
  if (!server.has_log || !server.access_key) {
    byId("no-review").hidden = false;
    return () => {};
  }
  byId("key-hint").hidden = !server.is_local;
  onSubmit(byId("review-access"), () => step(enter));
  on("judging", "click", ({ target }) => KEYS[target.closest("[data-shortcut]")?.dataset.shortcut]?.());
  on("rows", "click", ({ target }) => target.closest(".row") && go(Number(target.closest(".row").value)));
  on("marks", "click", ({ target }) => target.closest("button") && filter("mark", target.closest("button").value));
  on("more", "click", () => renew(true));
  on("reread", "click", reread);
  for (const name of ["action", "rule", "tool"]) watchFilter(name);
  document.addEventListener("keydown", onKey);
  linkWithin(byId("stop"));
  startTuning(() => step(reopen));
  return () => (api.hasKey() ? queue.overview || step(enter) : (byId("review-access").hidden = false));
}

const on = (id, type, work) => byId(id).addEventListener(type, (event) => step(() => work(event)));

/** One after another, so that a quick second key applies to the next stop, and none is lost. */
function step(work) {
  const line = () => byId(byId("stop").hidden ? "review-error" : "judging-error");
  steps = steps.then(work).then(
    () => (byId("review-error").textContent = byId("judging-error").textContent = ""),
    (error) => (line().textContent = error.message.replace(/^askfirst: /, "")),
  );
}

function onKey(event) {
  const isTyping = event.target.matches("input, textarea, select") || document.querySelector("dialog[open]");
  const work = KEYS[event.key?.toLowerCase()];
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (!work || isTyping || isChord || byId("reviewing").closest("[hidden]")) return;
  if (!event.repeat || "jk".includes(event.key)) step(work);
}

function watchFilter(name) {
  const select = byId(`by-${name}`);
  select.addEventListener("focus", () => (select.dataset.busy = "1"));
  select.addEventListener("change", () => {
    const { value } = select;
    delete select.dataset.busy;
    // Picked from its menu, it hands the keys back. Arrow keys on the closed list must be able to go on.
    if (!select.dataset.arrowed) select.blur();
    delete select.dataset.arrowed;
    step(() => filter(name, value));
  });
  select.addEventListener("keydown", ({ key }) => key.startsWith("Arrow") && (select.dataset.arrowed = "1"));
}

async function enter() {
  byId("review-access").hidden = false;
  await queue.refresh();
  byId("review-access").hidden = true;
  byId("reviewing").hidden = false;
  const { is_outdated: isOutdated, tally } = queue.overview;
  await (isOutdated && tally.calls < SMALL_LOG ? reread() : draw());
}

async function reread() {
  await api.review("reread");
  await restart(queue.filters);
}

const filter = (name, value) => restart({ ...queue.filters, [name]: value || null });

async function restart(filters) {
  const fresh = new Queue(filters);
  await fresh.refresh();
  [queue, undoable] = [fresh, []];
  await draw();
}

async function renew(wantsMore) {
  await queue.refresh(wantsMore);
  await draw();
}

async function reopen() {
  queue.forget();
  shown = null;
  await draw();
}

async function judge(mark) {
  const row = queue.current;
  if (!row || row !== shown) return;
  const before = { at: queue.at, mark: row.mark };
  await queue.mark(row, mark);
  undoable.push(before);
  // Among the stops to review, those that have been marked meanwhile are passed over.
  do queue.at += 1;
  while (queue.filters.mark === "open" && queue.current?.mark);
  await renew();
}

async function undo() {
  if (!undoable.length) return;
  const { at, mark } = undoable.at(-1);
  await queue.mark(queue.rows[at], mark);
  undoable.pop();
  queue.at = at;
  await renew();
}

async function go(at) {
  queue.at = Math.max(0, Math.min(at, queue.rows.length));
  await (queue.hasMore ? renew() : draw());
}

async function draw() {
  const row = queue.current;
  drawOverview(queue);
  drawRows(queue);
  for (const button of byId("judging").querySelectorAll("[data-mark]")) {
    button.setAttribute("aria-pressed", button.dataset.mark === row?.mark);
    button.disabled = !row;
  }
  byId("judging").hidden = !queue.rows.length;
  byId("undo").disabled = !undoable.length;
  clearTimeout(poll);
  if (queue.overview.stage !== "done") poll = setTimeout(keepUp, POLL_MS);
  byId("end").hidden = Boolean(row);
  if (!row) drawEnd();
  else if (row !== shown) await show(row);
}

/** Unlike a person's step, it leaves an error on the page. */
function keepUp() {
  steps = steps.then(() => renew()).catch((error) => (byId("review-error").textContent = error.message));
}

async function show(row) {
  shown = null;
  byId("stop").setAttribute("aria-busy", true);
  const stop = await queue.open();
  drawStop(stop);
  shown = row;
  byId("stop").setAttribute("aria-busy", false);
  if (byId("stop").getBoundingClientRect().top < 0) byId("stop").scrollIntoView({ behavior: "instant" });
  announce(`${row.tools.join(", ")}. ${summary(stop)}`);
}

function drawEnd() {
  [shown, byId("stop").hidden] = [null, true];
  const [title, ...words] = ending(queue.overview);
  byId("end").replaceChildren(el("h3", {}, title), el("p", {}, words));
}

function ending({ stage, counts, tally, log }) {
  const { open = 0, wrong = 0 } = counts.overall;
  if (stage !== "done") return ["Looking for stops…", "They appear here as they are found."];
  if (!total(counts.overall)) return ["No call was stopped", `The log holds ${counted(tally.calls, "call")}.`];
  if (open) {
    const title = queue.rows.length ? "That was the last in this list" : "No stop fits these filters";
    return [title, `The log has ${counted(open, "stop")} still to review.`];
  }
  const first = wrong ? "Propose settings for the wrong ones, then set" : "Now set";
  return ["Every stop is marked", `${first} the threshold with `, el("code", {}, `askfirst calibrate ${log}`), "."];
}
