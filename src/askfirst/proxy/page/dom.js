// Builds elements. Strings always become text nodes, so data is never read as markup.

export const byId = (id) => document.getElementById(id);

/** Attributes and children that are null, undefined or false are left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(isPresent)) node.append(child);
  return node;
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

export const figure = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export function announce(text) {
  byId("announcer").replaceChildren(el("span", {}, text));
}

export function onSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler();
  });
}

/** Enter in a text area submits the form, where `wanted` agrees. */
export function submitOnEnter(form, wanted) {
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea") || !wanted(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });
}
