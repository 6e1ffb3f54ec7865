// Waiting for jobs, and starting the imputation that is to follow a fit.

import { Problem, get, pause, post } from "./api.js";
import { datasetNames, url } from "./format.js";

const PLANNED = "dayloom.impute-after.";
const imputations = new Map();

export const isUnfinished = (job) => ["accepted", "running"].includes(job.status);

/** The job once it has ended. A job outlives a restart of the gateway, so the wait does too. */
export async function ended(job, { signal, onChange } = {}) {
  while (isUnfinished(job)) {
    try {
      job = await get(url`/v1/jobs/${job.id}`, { headers: { Prefer: "wait=1" }, signal });
      onChange?.(job);
    } catch (error) {
      if (!(error instanceof Problem) || error.status < 500) throw error;
      onChange?.({ ...job, status: "running", stage: "waiting for Dayloom to answer" });
      await pause(2);
    }
  }
  return job;
}

/** The plan is stored, so it holds on any page of this tab and after a reload. */
export function imputeAfter(fit) {
  sessionStorage.setItem(PLANNED + fit.id, JSON.stringify(fit));
  const started = impute(fit);
  imputations.set(fit.id, started);
  // A failure stays in the map, for the fit's page to show.
  started.then(() => imputations.delete(fit.id)).catch(() => {});
}

async function impute(fit) {
  const { status, result } = await ended(fit);
  const spec = { kind: "impute", dataset: datasetNames(fit)[0], model: result?.id };
  // With this key, a reload or a copy of the tab cannot start it twice.
  const job = status === "successful" ? await post("/v1/jobs", spec, `impute-after-${fit.id}`) : null;
  sessionStorage.removeItem(PLANNED + fit.id);
  return job;
}

/** A promise of the job that will follow this one, if one is planned. */
export const sequelOf = (job) => imputations.get(job.id);

export function resumePlans() {
  const items = Object.entries(sessionStorage).filter(([item]) => item.startsWith(PLANNED));
  for (const [, fit] of items) imputeAfter(JSON.parse(fit));
}
