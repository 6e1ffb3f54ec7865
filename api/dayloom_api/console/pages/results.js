import { empty, link, notice } from "../dom.js";
import { allResults, resultTable } from "../parts/result_list.js";
import { can, lacking } from "../session.js";

export async function resultsPage() {
  const results = await allResults();
  const list = results.length
    ? resultTable(results)
    : empty("There are no results yet. Start a job from a dataset’s page.", link("#/datasets", "Go to datasets"));
  return { title: "Results", content: [!can("read-aggregates") && notice(lacking("read-aggregates")), list] };
}
