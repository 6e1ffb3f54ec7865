// What is asked about a new dataset, and about how its files are to be read.

import { h } from "../dom.js";
import { WEEKDAYS } from "../format.js";
import { field, input, select } from "./forms.js";

const OWN_LAYOUT = "(file)";
const LAYOUT_OPTIONS = ["first_weekday", "time_zone", "date_order", "decimal_mark"];

/** Marks a field as one for diaries, for sensor data or for a layout file. */
const only = (when, element) => h("fieldset", { "data-when": when }, element);

export function showFieldsFor(form, kind) {
  const wanted = [kind, form.elements.preset.value];
  for (const group of form.querySelectorAll("[data-when]")) {
    group.disabled = group.hidden = !wanted.includes(group.dataset.when);
  }
}

const zones = (name, placeholder) => input(name, { list: "zones", placeholder });

export function datasetFields() {
  const name = input("name", { required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*" });
  const absent = [
    ["unknown", "Was not reported, and is to be filled in"],
    ["home", "Was spent at home"],
  ];
  return [
    field("Name", name, "Letters, digits, dots and dashes, with no spaces, such as survey-2024."),
    field(
      "Kind of data",
      select("kind", [
        ["diary", "Travel diaries"],
        ["sensor", "Sensor data: steps, sleep, screen use"],
      ]),
    ),
    only("diary", field("A day with no records", select("absent_days", absent))),
    only(
      "sensor",
      field(
        "Time zone",
        zones("zone", "Read times as they are written"),
        "Where the persons live, such as America/Chicago. It is needed if times are in UTC.",
      ),
    ),
    only(
      "sensor",
      field(
        "Fewest days",
        input("min_days", { type: "number", min: 2, max: 1000, placeholder: "Default" }),
        "A person with fewer usable days than this (min_days) is left out.",
      ),
    ),
  ];
}

export function newDataset({ name, kind, absent_days, zone, min_days }) {
  return { name, kind, settings: { absent_days, time_zone: zone, min_days: min_days && Number(min_days) } };
}

export function layoutFields(presets) {
  const choices = [
    ["", "Dayloom’s own columns"],
    ...presets.map(({ name }) => [name, name]),
    [OWN_LAYOUT, "A layout file of my own…"],
  ];
  const preset = select("preset", choices);
  const general = "A layout says what a survey’s columns and codes mean.";
  const about = h("span", {}, general);
  preset.addEventListener("change", () => {
    about.textContent = presets.find(({ name }) => name === preset.value)?.description ?? general;
  });
  const weekdays = [["", "Take it from the files"], ...WEEKDAYS.map((day) => [day, day])];
  const automatic = ["", "Work it out from the files"];
  return [
    // Suggestions only: a browser may know a zone by an older name than the server does.
    h(
      "datalist",
      { id: "zones" },
      Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
    ),
    field("Layout", preset, about),
    only(OWN_LAYOUT, field("Layout file", input("layout_file", { type: "file", accept: ".json", required: true }))),
    only(
      "diary",
      field(
        "Weekday of day 1",
        select("first_weekday", weekdays),
        "Choose it if the files have no dates or weekdays, as with daysim.",
      ),
    ),
    h(
      "details",
      {},
      h("summary", {}, "Dates, numbers and times"),
      field(
        "Order of dates",
        select("date_order", [automatic, ["dmy", "Day first: 31/12/2024"], ["mdy", "Month first: 12/31/2024"]]),
      ),
      field("Decimal mark", select("decimal_mark", [automatic, [".", "Point: 1.5"], [",", "Comma: 1,5"]])),
      only(
        "diary",
        field(
          "Time zone of the diaries",
          zones("time_zone", "Times are local already"),
          "Only for times that are in UTC.",
        ),
      ),
    ),
  ];
}

/** Adds the layout and its options to a batch's form. */
export function withLayout(batch, values) {
  const layout = values.layout_file ?? values.preset;
  if (layout) batch.append("layout", layout);
  for (const option of LAYOUT_OPTIONS.filter((name) => name in values)) batch.append(option, values[option]);
  return batch;
}
