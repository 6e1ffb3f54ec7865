// The kinds of job and result, in a planner's words.

export const JOBS = {
  batch: { name: "Read uploaded files" },
  fit: { name: "Fit a model", purpose: "Learn the types of day in the data." },
  impute: {
    name: "Fill in missing days",
    purpose: "Complete every week with a model that is already fitted.",
    diary: true,
  },
  select: { name: "Choose the number of day types", purpose: "Try several numbers and get a recommendation." },
  evaluate: { name: "Check accuracy", purpose: "Hide reported days and see how well they are filled in.", diary: true },
  signature: { name: "Measure routines", purpose: "Find each person’s mix of day types, and whether it lasts." },
  compare: { name: "Compare", purpose: "See what differs between two datasets, or two groups in one." },
  erase: { name: "Erase persons", purpose: "Remove persons for good, and redo whatever drew on them.", scope: "admin" },
};

// A table is [its path under the result, its name, whether it holds personal data].
export const RESULTS = {
  imputation: {
    name: "Completed weeks",
    tables: [
      ["/days", "Completed weeks", true],
      ["/draws", "Sampled weeks", true],
      ["/time-use", "Time use"],
      ["/families", "Activity families"],
      ["/summary", "Survey summary"],
    ],
  },
  model: { name: "Model" },
  selection: { name: "Number of day types" },
  evaluation: { name: "Accuracy" },
  signature: {
    name: "Routines",
    tables: [
      ["/persons", "Routines by person", true],
      ["/days", "Day types by day", true],
    ],
  },
  comparison: { name: "Comparison", tables: [["", "Changes"]] },
  erasure: { name: "Erasure" },
};
