import { deleteIfEmpty, get, page, post } from "../api.js";
import { actions, empty, figures, h, hint, link, notice, section } from "../dom.js";
import { count, datasetNames, url } from "../format.js";
import { JOBS } from "../kinds.js";
import { downloadList } from "../parts/downloads.js";
import { actionButton } from "../parts/forms.js";
import { qualityView } from "../parts/quality.js";
import { reportView } from "../parts/report.js";
import { allResults, resultTable } from "../parts/result_list.js";
import { can, lacking } from "../session.js";
import { imputeAfter, isUnfinished } from "../watching.js";

const tablesOf = ({ kind }) => [
  ["/days", kind === "diary" ? "Usable days" : "Daily features", true],
  ["/persons", "Persons", true],
];

export async function datasetPage(_visit, name) {
  const path = url`/v1/datasets/${name}`;
  const [dataset, everyResult, jobs] = await Promise.all([get(path), allResults(), page("/v1/jobs", 100)]);
  const isOwn = (jobOrResult) => datasetNames(jobOrResult).includes(name);
  const underWay = jobs.items.filter(isUnfinished).filter(isOwn).map(jobNotice);
  const heading = { title: name, trail: link("#/datasets", "Datasets"), summary: summary(dataset) };
  const addFiles = (look) => can("submit") && link(url`#/datasets/${name}/upload`, "Add files", look);
  if (!dataset.version) {
    const remove = can("admin") && actionButton("Delete dataset", () => deleteDataset(name));
    const nothing = empty(
      "No files have been read into this dataset yet.",
      actions(addFiles("button primary"), remove),
    );
    return { ...heading, content: [underWay, nothing] };
  }
  const { observed, missing, rejected } = dataset.quality;
  const results = everyResult.filter(isOwn);
  const content = [
    underWay,
    figures({
      Persons: count(dataset.person_count),
      "Usable days": count(observed),
      "Missing days": count(missing),
      "Rejected days": count(rejected),
    }),
    actions(addFiles("button"), link(url`#/datasets/${name}/report`, "Open the dataset’s report", "button")),
    section(
      "Analyse",
      can("submit") ? [dataset.kind === "diary" && completeWeeks(name), jobMenu(dataset)] : notice(lacking("submit")),
    ),
    results.length > 0 && section("Results", resultTable(results)),
    section("Quality", qualityView(dataset)),
    section("Contents", contents(dataset), downloadList(name, path, tablesOf(dataset))),
  ];
  return { ...heading, content };
}

export function datasetReportPage({ signal }, name) {
  const trail = [link("#/datasets", "Datasets"), link(url`#/datasets/${name}`, name)];
  return {
    title: "Dataset report",
    trail,
    content: reportView(url`/v1/datasets/${name}`, `${name}-report.html`, signal),
  };
}

const jobNotice = (job) => notice("Under way: ", link(url`#/jobs/${job.id}`, JOBS[job.kind].name));

function summary({ kind, version, settings }) {
  const parts = [
    kind === "diary" ? "Travel diaries" : "Sensor days",
    settings.time_zone,
    version && `version ${version}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

async function deleteDataset(name) {
  await deleteIfEmpty(name);
  location.replace("#/datasets");
}

function completeWeeks(dataset) {
  async function start() {
    const fit = await post("/v1/jobs", { kind: "fit", dataset });
    imputeAfter(fit);
    location.hash = url`#/jobs/${fit.id}`;
  }
  const about = hint("Fits a model, then fills in every missing and rejected day. You get a report and a CSV.");
  return h("div", { class: "card" }, actions(actionButton("Complete the weeks", start, { class: "primary" }), about));
}

function jobMenu({ name, kind }) {
  const offered = Object.entries(JOBS).filter(
    ([, job]) => job.purpose && (!job.diary || kind === "diary") && can(job.scope ?? "submit"),
  );
  const item = ([jobKind, job]) =>
    h("li", {}, link(url`#/datasets/${name}/start/${jobKind}`, job.name), hint(job.purpose));
  return h("ul", { class: "menu" }, offered.map(item));
}

function contents({ row_counts, attributes, features }) {
  const rows = Object.entries(row_counts).map(([table, number]) => `${table} ${count(number)}`);
  const lists = Object.entries({ Rows: rows, Attributes: attributes, Features: features }).filter(
    ([, items]) => items.length,
  );
  return h(
    "dl",
    { class: "facts" },
    lists.map(([label, items]) => [h("dt", {}, label), h("dd", {}, items.join(" · "))]),
  );
}
