// Which page each address shows. A page takes {query, signal} and the address's parts, and gives
// {title, trail, summary, content}. `signal` aborts when the reader leaves.

import { Problem } from "./api.js";
import { datasetPage, datasetReportPage } from "./pages/dataset.js";
import { datasetsPage } from "./pages/datasets.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { personsPage } from "./pages/persons.js";
import { resultPage } from "./pages/result.js";
import { resultsPage } from "./pages/results.js";
import { startPage } from "./pages/start.js";
import { uploadPage } from "./pages/upload.js";
import { weekPage } from "./pages/week.js";
import { can, lacking } from "./session.js";

// The address, the page, and any scope that it needs.
const ROUTES = [
  ["", datasetsPage],
  ["datasets", datasetsPage],
  // No dataset's name begins with an underscore.
  ["datasets/_new", uploadPage, "submit"],
  ["datasets/*", datasetPage],
  ["datasets/*/upload", uploadPage, "submit"],
  ["datasets/*/report", datasetReportPage],
  ["datasets/*/start/*", startPage, "submit"],
  ["jobs", jobsPage],
  ["jobs/*", jobPage],
  ["results", resultsPage],
  ["results/*", resultPage, "read-aggregates"],
  ["results/*/persons", personsPage, "read-persons"],
  ["results/*/persons/*", weekPage, "read-persons"],
];

export async function pageAt(hash, signal) {
  const [path, search] = hash.replace(/^#\/?/, "").split("?");
  for (const [pattern, page, scope] of ROUTES) {
    const match = path.match(`^${pattern.replaceAll("*", "([^/]+)")}$`);
    if (!match) continue;
    if (scope && !can(scope)) throw new Problem({ title: "Not open to this key", detail: lacking(scope) });
    return page({ query: new URLSearchParams(search), signal }, ...match.slice(1).map(decodeURIComponent));
  }
  throw new Problem({ title: "Not found", detail: "The console has no page at this address." });
}
