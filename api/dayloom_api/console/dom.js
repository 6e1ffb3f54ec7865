// Building elements. A string child always becomes a text node, never markup.

/** `attributes` may hold listeners, as `onclick`. Attributes and children that are null or false are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

export const link = (href, text, look) => h("a", { href, class: look }, text);
export const hint = (...text) => h("p", { class: "hint" }, text);
export const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);
export const actions = (...controls) => h("div", { class: "actions" }, controls);
export const empty = (text, ...more) => h("div", { class: "empty" }, h("p", {}, text), more);
export const notice = (...content) => h("div", { class: "notice" }, content);

/** Headline numbers, from an object of label and value. */
export function figures(values) {
  const pairs = Object.entries(values).map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));
  return h("dl", { class: "figures" }, pairs);
}
