import { page } from "../api.js";
import { actions, empty, link, notice } from "../dom.js";
import { moment, url } from "../format.js";
import { growingTable } from "../parts/tables.js";
import { can, lacking } from "../session.js";

const COLUMNS = [
  ["Name", ({ name }) => link(url`#/datasets/${name}`, name)],
  ["Holds", ({ kind }) => (kind === "diary" ? "Travel diaries" : "Sensor days")],
  ["Version", ({ version }) => version || "Empty"],
  ["Created", ({ created_at }) => moment(created_at), "minor"],
];

export async function datasetsPage() {
  const more = (cursor) => page("/v1/datasets", 50, cursor);
  const first = await more();
  const create = can("submit")
    ? actions(link("#/datasets/_new", "New dataset", "button primary"))
    : notice(lacking("submit"));
  const content = first.items.length
    ? [create, growingTable(COLUMNS, first, more)]
    : empty("There are no datasets yet. A dataset holds one survey’s diaries or one study’s sensor records.", create);
  return { title: "Datasets", content };
}
