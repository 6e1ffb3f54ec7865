// Numbers, times and addresses as text.

export const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const moment = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const datasetNames = (jobOrResult) => Object.keys(jobOrResult.dataset_versions);

export function size(bytes) {
  const [unit, scale] = bytes < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${count(Math.ceil((10 * bytes) / scale) / 10)} ${unit}`;
}

/** When a slot of the grid begins. */
export function clock(grid, slot) {
  const minutes = grid.start_minute + slot * grid.slot_minutes;
  return [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, "0")).join(":");
}

/** A template tag that escapes what is put into an address: url`/v1/datasets/${name}`. */
export const url = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));
