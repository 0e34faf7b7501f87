// Finds the characters that evidence points at. Offsets count code points, not JavaScript's UTF-16 units.

const MASK = /•+/;

/** A map from each cited message to its spans. A span's `number` is that of its finding, counted from 1. */
export function locate(findings, messages) {
  const spans = new Map();
  findings.forEach((finding, index) => {
    for (const evidence of finding.evidence) {
      const message = cited(evidence, messages);
      if (!message) continue;
      const span = { start: evidence.start, end: evidence.end, number: index + 1, id: evidenceId(evidence) };
      spans.set(message, [...(spans.get(message) ?? []), span]);
    }
  });
  return spans;
}

export const evidenceId = ({ message, role, start, end }) => `${message}:${role}:${start}:${end}`;

/** Several tool results can share a position, so the quote decides among them. */
function cited(evidence, messages) {
  const candidates = messages.filter(({ position, role }) => position === evidence.message && role === evidence.role);
  if (candidates.length < 2) return candidates[0];
  return candidates.findLast(({ text }) => holdsQuote(text, evidence));
}

/** The quote may be clipped, and may have secrets masked. */
function holdsQuote(text, { start, end, text: quote }) {
  const characters = Array.from(text);
  const passage = characters.slice(start, end).join("");
  const [first, ...others] = quote.replace(/•+$/, "").split(MASK);
  return end <= characters.length && passage.startsWith(first) && others.every((part) => passage.includes(part));
}

/** Cuts the text wherever a span starts or ends, since spans may overlap. */
export function segments(text, spans) {
  const characters = Array.from(text);
  const edges = new Set([0, characters.length, ...spans.flatMap(({ start, end }) => [start, end])]);
  const cuts = [...edges].filter((edge) => edge <= characters.length).sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => ({
    text: characters.slice(cuts[index], end).join(""),
    covering: spans.filter((span) => span.start <= cuts[index] && end <= span.end),
    ending: spans.filter((span) => span.start < end && span.end === end),
  }));
}
