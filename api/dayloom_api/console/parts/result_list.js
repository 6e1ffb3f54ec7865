// Results of every kind in one table, newest first.

import { everything } from "../api.js";
import { link } from "../dom.js";
import { datasetNames, moment, url } from "../format.js";
import { RESULTS } from "../kinds.js";
import { growingTable } from "./tables.js";

const SHOWN = 25;
const COLUMNS = [
  ["Result", (result) => link(url`#/results/${result.id}`, RESULTS[result.kind].name)],
  ["Dataset", (result) => datasetNames(result).join(", ")],
  ["Made", (result) => moment(result.created_at)],
  ["Id", (result) => result.id, "id minor"],
];

export async function allResults() {
  const lists = await Promise.all(Object.keys(RESULTS).map((kind) => everything(`/v1/${kind}s`)));
  return lists.flat().sort((one, other) => new Date(other.created_at) - new Date(one.created_at));
}

export function resultTable(results) {
  const from = (start) => ({
    items: results.slice(start, start + SHOWN),
    next_cursor: start + SHOWN < results.length ? start + SHOWN : null,
  });
  return growingTable(COLUMNS, from(0), from);
}
