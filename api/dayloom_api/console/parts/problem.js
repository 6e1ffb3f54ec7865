// What went wrong, with every fault and where it is.

import { h, link } from "../dom.js";
import { url } from "../format.js";
import { table } from "./tables.js";

const PLACES = { file: "File", table: "Table", row: "Row", column: "Column" };

export function problemView(error) {
  const { title = "Something went wrong", detail = error.message, errors = [], successor } = error;
  const places = Object.entries(PLACES).filter(([place]) => errors.some((fault) => fault[place]));
  const columns = places.map(([place, label]) => [label, (fault) => fault[place]]);
  // With faults, the detail only repeats the first.
  const body = errors.length
    ? table([...columns, ["What to put right", (fault) => fault.message]], errors)
    : h("p", {}, detail);
  const onward = successor && link(url`#/results/${successor}`, "Open the result that replaced it");
  return h("div", { class: "problem", role: "alert" }, h("strong", {}, title), body, onward);
}
