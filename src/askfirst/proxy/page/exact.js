// JSON in which a long number keeps all its digits when it is written again.

export function parseExactly(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && context?.source ? JSON.rawJSON(context.source) : value,
  );
}
