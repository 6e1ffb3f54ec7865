import { page, pause } from "../api.js";
import { empty, fill, h, link } from "../dom.js";
import { datasetNames, moment, percent, url } from "../format.js";
import { JOBS } from "../kinds.js";
import { stageOf } from "../parts/progress.js";
import { growingTable } from "../parts/tables.js";
import { isUnfinished } from "../watching.js";

const STATUSES = {
  accepted: "Queued",
  running: "Running",
  successful: "Done",
  failed: "Failed",
  dismissed: "Cancelled",
};
const more = (cursor) => page("/v1/jobs", 50, cursor);

export async function jobsPage({ signal }) {
  const first = await more();
  const cells = new Map();
  const columns = [
    ["Job", (job) => link(url`#/jobs/${job.id}`, JOBS[job.kind].name)],
    ["Dataset", (job) => datasetNames(job).join(", ")],
    ["Status", (job) => cells.set(job.id, h("span", {}, status(job))).get(job.id)],
    ["Sent", (job) => moment(job.created_at), "minor"],
  ];
  const content = first.items.length
    ? growingTable(columns, first, more)
    : empty("There are no jobs yet. Start one from a dataset’s page.", link("#/datasets", "Go to datasets"));
  keepFresh(first.items, cells, signal);
  return { title: "Jobs", content };
}

function status(job) {
  const badge = h("span", { class: `badge ${job.status}` }, STATUSES[job.status]);
  return [badge, job.status === "running" && ` ${stageOf(job)}, ${percent(job.progress)}`];
}

// Only the statuses are redrawn, so the keyboard's focus stays where it is.
async function keepFresh(jobs, cells, signal) {
  while (jobs.some(isUnfinished)) {
    await pause(2);
    if (signal.aborted) return;
    jobs = (await more().catch(() => ({ items: jobs }))).items;
    for (const job of jobs.filter(({ id }) => cells.has(id))) fill(cells.get(job.id), status(job));
  }
}
