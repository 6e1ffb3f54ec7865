// Tables. A column is [its heading, a function from a row to its cell, and optionally a class].

import { fill, h } from "../dom.js";
import { actionButton } from "./forms.js";

export function table(columns, rows) {
  const headings = columns.map(([heading, , look]) => h("th", { scope: "col", class: look }, heading));
  const body = h(
    "tbody",
    {},
    rows.map((row) => tableRow(columns, row)),
  );
  return h("div", { class: "table" }, h("table", {}, h("thead", {}, h("tr", {}, headings)), body));
}

function tableRow(columns, row) {
  return h(
    "tr",
    {},
    columns.map(([, cell, look]) => h("td", { class: look }, cell(row))),
  );
}

/** A table that grows on request. `more(cursor)` gives {items, next_cursor}, as `first` is. */
export function growingTable(columns, first, more) {
  const grown = table(columns, first.items);
  const footer = h("div", { class: "actions" });
  let cursor = first.next_cursor;
  const button = actionButton("Show more", async () => {
    const { items, next_cursor } = await more(cursor);
    const rows = items.map((row) => tableRow(columns, row));
    grown.querySelector("tbody").append(...rows);
    rows[0]?.querySelector("a")?.focus();
    cursor = next_cursor;
    if (!cursor) fill(footer);
  });
  return [grown, fill(footer, cursor ? button : null)];
}
