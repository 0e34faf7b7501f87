// The state of one live chat: what is sent to the model, and what the proxy did on the way.

export class Dialogue {
  /** As the API takes them, without the system prompt. */
  messages = [];
  /** Each has a `decision`, the index of the message that it comes `before`, and whether the model `gaveUp`. */
  attempts = [];

  /** The calls that went through and await their results. */
  get pending() {
    return this.messages.at(-1)?.tool_calls ?? [];
  }

  add(sent, { message, attempts, action }) {
    this.messages.push(...sent);
    for (const decision of attempts) {
      const gaveUp = decision === attempts.at(-1) && decision.action === "retry" && action === "decline";
      this.attempts.push({ decision, before: this.messages.length, gaveUp });
    }
    // A call goes back whole, since some providers sign it.
    this.messages.push(message.tool_calls?.length ? message : { role: "assistant", content: textOf(message) });
  }

  /** The states that a slot went through since the last call proceeded, without the present one. */
  earlierStates({ call, tool, path }) {
    const past = this.attempts.slice(0, -1).map(({ decision }) => decision);
    return past
      .slice(past.findLastIndex(({ action }) => action === "proceed") + 1)
      .flatMap(({ findings }) => findings.find((f) => f.call === call && f.tool === tool && f.path === path) ?? [])
      .map(({ state }) => state);
  }
}

export function textOf({ content, refusal }) {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? refusal ?? "");
}
