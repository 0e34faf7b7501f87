// Finds the message in an error's body. Each upstream, and each gateway before it, has a shape of its own.

const KEYS = ["error", "errors", "message", "Message", "detail", "msg", "error_description", "errorMessage", "title"];
const LONGEST = 500;

export function messageOf(body) {
  let message;
  try {
    message = within(JSON.parse(body)) || body;
  } catch {
    const isPage = /^\s*<(!doctype|html)/i.test(body);
    message = isPage ? (/<title>([^<]*)/i.exec(body)?.[1] ?? "") : body;
  }
  return message.trim().slice(0, LONGEST);
}

function within(data) {
  if (typeof data === "string") return data;
  const parts = Array.isArray(data) ? data : KEYS.map((key) => data?.[key] ?? "");
  return [...new Set(parts.map(within).filter(Boolean))].join(": ");
}
