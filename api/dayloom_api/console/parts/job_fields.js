// The main options of each kind of job. An option left blank takes the service's default.

import { Problem } from "../api.js";
import { h, hint } from "../dom.js";
import { checkbox, field, input, select } from "./forms.js";

const number = (name, min, max) => input(name, { type: "number", min, max, placeholder: "Default" });
const pieces = (text, separator) =>
  text
    ?.split(separator)
    .map((piece) => piece.trim())
    .filter(Boolean);
const numeric = (text) => (text === undefined ? undefined : Number(text));
const dayTypes = (dataset) =>
  field(
    "Number of day types",
    number("day_types", 2, dataset.kind === "diary" ? 100 : 50),
    "More types are finer, and each rests on fewer days.",
  );
const withDayTypes = (values) => ({ day_types: numeric(values.day_types) });

/** For each kind: whether it takes a model, its fields, and the job's options from their values. */
export const JOB_FIELDS = {
  fit: {
    fields: (dataset, others) => [
      dayTypes(dataset),
      featureTicks(dataset),
      others.length > 0 &&
        field(
          "Fit together with",
          select("other", [["", "No other dataset"], ...others]),
          "One model for two surveys lets you compare them.",
        ),
    ],
    options: (values, dataset) => ({
      ...withDayTypes(values),
      ...tickedFeatures(values, dataset),
      ...both(dataset, values.other),
    }),
  },
  impute: {
    model: true,
    fields: () => [
      field(
        "Method",
        select("imputer", [
          ["", "The model’s own"],
          ["contextual", "Contextual"],
          ["lagrangian", "Lagrangian (the diary paper’s)"],
        ]),
      ),
      field(
        "Sampled weeks",
        number("draws", 0, 100),
        "Besides its likeliest form, draw each missing day this many times. Simulations need these.",
      ),
    ],
    options: (values) => ({ imputer: values.imputer, draws: numeric(values.draws) }),
  },
  select: {
    fields: () =>
      field(
        "Numbers to try",
        input("numbers", { pattern: "[0-9, ]*", placeholder: "Default" }),
        "Separated by commas, such as 8, 12, 16, 20.",
      ),
    options: (values) => ({ day_types: pieces(values.numbers, /[, ]/)?.map(Number) }),
  },
  evaluate: {
    fields: (dataset) => [
      dayTypes(dataset),
      field(
        "Folds",
        number("folds", 2, 10),
        "Households are split into this many parts, and each is hidden in turn. Fewer is quicker.",
      ),
    ],
    options: (values) => ({ ...withDayTypes(values), folds: numeric(values.folds) }),
  },
  signature: {
    model: true,
    fields: () =>
      field(
        "Window in days",
        number("window_days", 2, 3660),
        "A person’s first so many days are compared with the next so many. By default, the longest that most persons can fill twice.",
      ),
    options: (values) => ({ window_days: numeric(values.window_days) }),
  },
  compare: {
    model: true,
    fields: (dataset, others) => [
      field("Compare with", select("other", [...others, ["", "Another group in this dataset"]])),
      field(
        "First group",
        input("first", { placeholder: "Everyone" }),
        "Conditions separated by semicolons, such as weekend:no; gender:woman.",
      ),
      field("Second group", input("second", { placeholder: "Everyone" }), "Such as weekend:yes. Numbers take ranges, as in age>=18."),
      field(
        "Break down by",
        select("by", [["", "Nothing"], ...[...dataset.attributes, "weekday", "weekend"].map((name) => [name, name])]),
      ),
      field(
        "Bands",
        input("edges", { pattern: "[0-9.\\-, ]*" }),
        "To break down by a number, where each band begins, such as 18, 35, 65.",
      ),
    ],
    options: comparison,
  },
  erase: {
    fields: () => [
      field("Person ids", h("textarea", { name: "ids", rows: 5, required: true }), "One on each line."),
      field("I understand that this cannot be undone", checkbox("sure", { required: true })),
    ],
    options: (values) => ({ person_ids: pieces(values.ids, "\n") }),
  },
};

const both = (dataset, other) => (other ? { dataset: undefined, datasets: [dataset.name, other] } : {});

function featureTicks({ features }) {
  const ticks = features.map((name, index) => field(name, checkbox(`feature-${index}`, { checked: true })));
  const help = hint("A day is used only if it has all of these, so leaving one out can bring days back.");
  return ticks.length > 0 && h("fieldset", { class: "ticks" }, h("legend", {}, "Features"), help, ticks);
}

function tickedFeatures(values, { features }) {
  const ticked = features.filter((_, index) => values[`feature-${index}`]);
  return ticked.length < features.length ? { features: ticked } : {};
}

function comparison({ other, first, second, by, edges }, dataset) {
  if (!other && first === second) {
    throw new Problem({
      title: "Nothing to compare",
      detail: "Choose another dataset, or describe two different groups.",
    });
  }
  return {
    ...both(dataset, other),
    first_filter: pieces(first, ";"),
    second_filter: pieces(second, ";"),
    by: by && [by],
    bands: by && edges && [`${by}:${pieces(edges, /[, ]/)}`],
  };
}
