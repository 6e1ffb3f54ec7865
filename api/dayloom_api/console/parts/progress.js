// A progress bar with a way to cancel.

import { Problem, post } from "../api.js";
import { actions, fill, h } from "../dom.js";
import { capitalised, percent, url } from "../format.js";
import { can } from "../session.js";
import { ended } from "../watching.js";
import { actionButton } from "./forms.js";

/** Puts a bar in `holder`, and gives the function that moves it. */
export function showProgress(holder, cancel) {
  const [stage, share] = [h("span", { role: "status" }), h("span")];
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const stop = can("submit") && actions(actionButton("Cancel", cancel));
  fill(holder, h("div", { class: "card progress" }, h("p", {}, stage, share), bar, stop));
  holder.scrollIntoView({ block: "nearest" });
  return (text, done) => {
    // Setting the same text again would have a screen reader repeat it.
    if (stage.textContent !== text) stage.textContent = text;
    share.textContent = percent(done);
    bar.value = done;
  };
}

export const stageOf = (job) => (job.status === "accepted" ? "Waiting for a worker" : capitalised(job.stage));

/** Shows a job in `holder` until it ends. Gives it if it succeeded, and throws its problem if not. */
export async function watchJob(holder, job, signal) {
  const move = showProgress(holder, () => post(url`/v1/jobs/${job.id}/cancel`));
  const onChange = (now) => move(stageOf(now), now.progress);
  onChange(job);
  const last = await ended(job, { signal, onChange });
  if (last.status === "successful") return last;
  const cancelled = { title: "Cancelled", detail: "The job was cancelled. Nothing that it did was kept." };
  throw new Problem(last.status === "failed" ? last.error : cancelled);
}
