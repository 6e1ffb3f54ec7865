// One person's days, observed and imputed.

import { get } from "../api.js";
import { h, hint, link } from "../dom.js";
import { url } from "../format.js";
import { RESULTS } from "../kinds.js";
import { dayView, legend, timeAxis } from "../parts/strips.js";

export async function weekPage(_visit, id, personId) {
  const [{ grid }, { days }] = await Promise.all([
    get(url`/v1/imputations/${id}`),
    get(url`/v1/imputations/${id}/persons/${personId}`),
  ]);
  const palette = await get(url`/console/palette.json?activities=${grid.activities}`);
  const imputed = days.filter((day) => day.source === "imputed").length;
  const content = [
    legend(palette),
    timeAxis(grid),
    h(
      "ol",
      { class: "week" },
      days.map((day) => dayView(day, grid, palette)),
    ),
    imputed > 0 &&
      hint(
        "An imputed day is hatched. It is the model’s likeliest day, and not something the person reported. ",
        "“Sure” is the chance that the model gives to the activity shown, averaged over the day.",
      ),
  ];
  const trail = [
    link("#/results", "Results"),
    link(url`#/results/${id}`, RESULTS.imputation.name),
    link(url`#/results/${id}/persons`, "Persons"),
  ];
  const summary = `Person ${personId} · ${days.length - imputed} observed, ${imputed} imputed`;
  return { title: "One person’s week", trail, summary, content };
}
