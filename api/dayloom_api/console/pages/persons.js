// The persons of an imputation, to choose a week from.

import { page } from "../api.js";
import { h, link } from "../dom.js";
import { url } from "../format.js";
import { RESULTS } from "../kinds.js";
import { field, form, input, submitButton } from "../parts/forms.js";
import { growingTable } from "../parts/tables.js";

const DAYS_A_PAGE = 350;

export async function personsPage(_visit, id) {
  const weekOf = (person) => url`#/results/${id}/persons/${person}`;
  const more = personPager(url`/v1/imputations/${id}/days`);
  const columns = [
    ["Person", ([first]) => link(weekOf(first.person_id), first.person_id)],
    [
      "Days",
      (days) =>
        h(
          "span",
          { class: "marks", "aria-hidden": "true" },
          days.map(({ source }) => h("span", { class: source })),
        ),
    ],
    ["Observed", (days) => days.filter(({ source }) => source === "observed").length, "number"],
    ["Imputed", (days) => days.filter(({ source }) => source === "imputed").length, "number"],
  ];
  const open = ({ person }) => location.assign(weekOf(person.trim()));
  const find = form(
    open,
    h("div", { class: "search" }, field("Person id", input("person", { required: true })), submitButton("Show week")),
  );
  const trail = [link("#/results", "Results"), link(url`#/results/${id}`, RESULTS.imputation.name)];
  const summary = "This is personal data. Each look is recorded in the audit log.";
  return { title: "Persons", trail, summary, content: [find, growingTable(columns, await more(), more)] };
}

/** Pages of days as pages of persons. A page may end within a person, who is then held back for the next. */
function personPager(path) {
  let held = [];
  return async (cursor) => {
    const { items, next_cursor } = await page(path, DAYS_A_PAGE, cursor);
    const persons = [...Map.groupBy([...held, ...items], (day) => day.person_id).values()];
    held = next_cursor ? persons.pop() : [];
    return { items: persons, next_cursor };
  };
}
