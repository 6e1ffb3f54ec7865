import { get } from "../api.js";
import { actions, figures, h, link, section } from "../dom.js";
import { count, datasetNames, moment, url } from "../format.js";
import { JOBS, RESULTS } from "../kinds.js";
import { downloadList, saveTable } from "../parts/downloads.js";
import { actionButton } from "../parts/forms.js";
import { reportView } from "../parts/report.js";
import { table } from "../parts/tables.js";
import { can } from "../session.js";

// What stands above the report, for the kinds that have more to offer.
const OPENINGS = { imputation: imputationOpening, model: modelOpening, erasure: erasureOpening };

export async function resultPage({ signal }, idOrAlias) {
  const { id, kind } = await get(url`/v1/results/${idOrAlias}`);
  const path = url`/v1/${kind}s/${id}`;
  const result = await get(path);
  const owner = datasetNames(result).join("-");
  const tables = (RESULTS[kind].tables ?? []).filter(([under]) => under !== "/draws" || result.draws);
  const content = [
    OPENINGS[kind]?.(result, path),
    tables.length > 0 &&
      h("details", { class: "card" }, h("summary", {}, "Tables to download"), downloadList(owner, path, tables)),
    section("Report", reportView(path, `${owner}-${kind}-report.html`, signal)),
  ];
  const read = Object.entries(result.dataset_versions).map(([name, version]) => `${name}, version ${version}`);
  const trail = [link("#/results", "Results"), datasetNames(result).map((name) => link(url`#/datasets/${name}`, name))];
  return { title: RESULTS[kind].name, trail, summary: [...read, moment(result.created_at), id].join(" · "), content };
}

function imputationOpening(result, path) {
  const download = () => saveTable(datasetNames(result)[0], `${path}/days`, RESULTS.imputation.name, "csv");
  const personal = can("read-persons") && [
    actionButton("Download completed weeks (CSV)", download, { class: "primary" }),
    link(url`#/results/${result.id}/persons`, "Look at one person’s week", "button"),
  ];
  return [
    figures({
      Persons: count(result.person_count),
      "Observed days": count(result.observed_day_count),
      "Imputed days": count(result.imputed_day_count),
    }),
    actions(personal, link(url`#/results/${result.model_id}`, "Open the model", "button")),
  ];
}

function modelOpening(model) {
  const kinds = [...(model.grid ? ["impute"] : []), "signature", "compare"];
  const start = (kind) =>
    link(url`#/datasets/${datasetNames(model)[0]}/start/${kind}?model=${model.id}`, JOBS[kind].name, "button");
  return can("submit") && actions(kinds.map(start));
}

function erasureOpening({ person_counts, not_found, replacements }) {
  const erased = Object.values(person_counts).reduce((sum, number) => sum + number, 0);
  const columns = [
    ["Withdrawn", ({ id }) => id],
    ["Replaced by", ({ successor, reason }) => (successor ? link(url`#/results/${successor}`, successor) : reason)],
  ];
  return [
    figures({ "Persons erased": count(erased), "Ids not found": count(not_found) }),
    replacements.length > 0 && section("Results that drew on them", table(columns, replacements)),
  ];
}
