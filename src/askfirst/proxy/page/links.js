// Ties an argument to its evidence: both carry one number and one colour, and light up together.

const HUES = 6;

export const hue = (number) => `hue-${(number - 1) % HUES}`;

export function linkWithin(root) {
  let hovered = null;
  let focused = null;
  const linked = (node) => node?.closest?.("[data-links]") ?? null;
  const light = (source) => {
    const numbers = source?.dataset.links.split(" ") ?? [];
    for (const node of root.querySelectorAll("[data-links]")) {
      node.classList.toggle("lit", node.dataset.links.split(" ").some((number) => numbers.includes(number)));
    }
  };
  root.addEventListener("pointerover", ({ target }) => light((hovered = linked(target)) ?? focused));
  root.addEventListener("pointerleave", () => light((hovered = null) ?? focused));
  root.addEventListener("focusin", ({ target }) => light((focused = linked(target)) ?? hovered));
  root.addEventListener("focusout", () => light((focused = null) ?? hovered));
  root.addEventListener("click", ({ target }) => {
    const id = target.closest("[data-quotes]")?.dataset.quotes;
    if (!id) return;
    root.querySelector(`mark[data-evidence~="${CSS.escape(id)}"]`)?.scrollIntoView({ block: "center" });
  });
}
