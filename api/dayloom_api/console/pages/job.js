// A job's progress. Once it has succeeded, this page gives way to what it made.

import { get } from "../api.js";
import { actions, fill, h, hint, link } from "../dom.js";
import { datasetNames, moment, url } from "../format.js";
import { JOBS } from "../kinds.js";
import { problemView } from "../parts/problem.js";
import { watchJob } from "../parts/progress.js";
import { can, lacking } from "../session.js";
import { sequelOf } from "../watching.js";

export async function jobPage({ signal }, id) {
  const job = await get(url`/v1/jobs/${id}`);
  const [status, note] = [h("div"), h("div")];
  const sequel = sequelOf(job);
  const then = sequel
    ? "Next, the missing days will be filled in, as long as this tab stays open."
    : "The job goes on if you leave this page.";
  fill(note, hint(then));

  async function follow() {
    const { result } = await watchJob(status, job, signal).finally(() => fill(note));
    const next = await sequel;
    if (signal.aborted) return;
    if (next) location.replace(url`#/jobs/${next.id}`);
    else if (job.kind === "batch") location.replace(url`#/datasets/${datasetNames(job)[0]}`);
    else if (can("read-aggregates")) location.replace(url`#/results/${result.id}`);
    else
      fill(
        status,
        h(
          "div",
          { class: "notice", role: "status" },
          `Done: the result is ${result.id}. ${lacking("read-aggregates")}`,
        ),
      );
  }

  follow().catch((error) => {
    const back = datasetNames(job).map((name) => link(url`#/datasets/${name}`, `Back to ${name}`, "button"));
    fill(status, problemView(error), actions(back));
  });
  const summary = [...datasetNames(job), moment(job.created_at), job.id].join(" · ");
  return { title: JOBS[job.kind].name, trail: link("#/jobs", "Jobs"), summary, content: [status, note] };
}
