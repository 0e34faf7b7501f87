// Every request that the page makes. The key lives in this module and is never stored.

let key = "";

export function setKey(value) {
  key = value.trim();
}

export const health = async () => (await request("/healthz")).json();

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
  const reply = await response.json().catch(() => null);
  const message = reply?.choices?.[0]?.message;
  if (!message) throw new Error(reply?.error?.message ?? "The upstream's reply is not a chat completion.");
  return { message, attempts: reply.askfirst ?? [], action: response.headers.get("x-askfirst-action") };
}

async function request(path, options = {}) {
  const headers = options.body === undefined ? {} : { "content-type": "application/json", "x-askfirst-explain": "1" };
  if (key && path.startsWith("/v1/")) {
    if (/[^ -~]/.test(key)) throw new Error("The key may hold only ASCII characters.");
    headers.authorization = `Bearer ${key}`;
  }
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server did not answer. Is askfirst serve still running?");
  });
  if (response.ok) return response;
  const error = (await response.json().catch(() => null))?.error;
  const message = error?.message ?? error;
  throw new Error(typeof message === "string" ? message : `The server answered with status ${response.status}.`);
}
