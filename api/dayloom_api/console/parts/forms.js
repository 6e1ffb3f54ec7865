// Labelled controls, and forms and buttons that show their own failures.

import { fill, h } from "../dom.js";
import { problemView } from "./problem.js";

let fieldCount = 0;

export function field(label, control, help) {
  control.id = `field-${++fieldCount}`;
  const note = help && h("p", { class: "hint", id: `${control.id}-help` }, help);
  if (note) control.setAttribute("aria-describedby", note.id);
  const caption = h("label", { for: control.id }, label);
  if (control.type === "checkbox") return h("div", { class: "field tick" }, control, caption, note);
  return h("div", { class: "field" }, caption, control, note);
}

export const input = (name, attributes) => h("input", { name, type: "text", autocomplete: "off", ...attributes });
export const checkbox = (name, attributes) => input(name, { type: "checkbox", ...attributes });

/** `choices` are [value, text] pairs. */
export function select(name, choices, chosen) {
  return h(
    "select",
    { name },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

export const submitButton = (text, look = "primary") => h("button", { type: "submit", class: look }, text);

/** A form whose `submit` gets the values that are filled in, by name. */
export function form(submit, ...content) {
  const failure = h("div");
  const element = h("form", {}, content, failure);
  const run = oneAtATime(element, failure, () => {
    const values = [...new FormData(element)].filter(([, value]) => value !== "" && value.name !== "");
    return submit(Object.fromEntries(values));
  });
  element.addEventListener("submit", run);
  return element;
}

export function actionButton(text, act, attributes) {
  const failure = h("div", { class: "failure" });
  const button = h("button", { type: "button", ...attributes }, text);
  button.addEventListener("click", oneAtATime(button, failure, act));
  return [button, failure];
}

// Marked busy rather than disabled, which would take the keyboard's focus away.
function oneAtATime(control, failure, act) {
  return async (event) => {
    event.preventDefault();
    if (control.classList.contains("busy")) return;
    control.classList.add("busy");
    fill(failure);
    try {
      await act();
    } catch (error) {
      if (error.name !== "AbortError") fill(failure, problemView(error)).scrollIntoView({ block: "nearest" });
    } finally {
      control.classList.remove("busy");
    }
  };
}
