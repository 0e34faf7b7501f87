// Every request that the page makes. The key lives in this module and is never stored.

import { messageOf } from "./failure.js";

const RETRY_MS = 400;

let key = "";

export function setKey(value) {
  key = value.trim();
}

export const hasKey = () => key !== "";

/** What the server can do. */
export async function about() {
  const parts = await Promise.all(["/healthz", "/review"].map(async (path) => (await request(path)).json()));
  return Object.assign(...parts);
}

/** Waits where the worker that answers has not yet read that far in the log. */
export async function review(name, body = {}) {
  for (;;) {
    try {
      return await (await request(`/review/${name}`, { method: "POST", body: JSON.stringify(body) })).json();
    } catch (error) {
      if (error.cause !== 503) throw error;
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

export const asset = async (name) => (await request(`/page/${name}`)).json();

/** One explained decision for each record in the text. */
export async function check(text) {
  const lines = await (await request("/v1/check", { method: "POST", body: text })).text();
  return lines.trim().split("\n").map((line) => JSON.parse(line));
}

export async function models() {
  const { data } = await (await request("/v1/models")).json();
  return data.map((model) => model.id);
}

/** The model's message as a client gets it, the decision on each attempt, and the action that the proxy took. */
export async function complete(body, signal) {
  const response = await request("/v1/chat/completions", { method: "POST", body: JSON.stringify(body), signal });
  const reply = await response.clone().json().catch(() => null);
  const message = reply?.choices?.[0]?.message;
  if (!message) throw new Error(`The upstream's reply is not a chat completion. ${messageOf(await response.text())}`);
  return { message, attempts: reply.askfirst ?? [], action: response.headers.get("x-askfirst-action") };
}

async function request(path, options = {}) {
  const headers = options.body === undefined ? {} : { "content-type": "application/json", "x-askfirst-explain": "1" };
  if (key && /^\/(v1|review)\//.test(path)) {
    if (/[^ -~]/.test(key)) throw new Error("The key may hold only ASCII characters.");
    headers.authorization = `Bearer ${key}`;
  }
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server did not answer. Is askfirst still running?");
  });
  if (response.ok) return response;
  const message = messageOf(await response.text().catch(() => ""));
  throw new Error(message || `The server answered with status ${response.status}.`, { cause: response.status });
}
