// Saving files. A plain link cannot send the key, so each file is fetched first.

import { request } from "../api.js";
import { actions, h, hint } from "../dom.js";
import { can, lacking } from "../session.js";
import { actionButton } from "./forms.js";

const FORMATS = { csv: "CSV", parquet: "Parquet" };

export function save(blob, filename) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: filename }).click();
  // The browser takes the data some time after the click.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function saveTable(owner, path, name, format) {
  const response = await request(`${path}?format=${format}`);
  save(await response.blob(), `${owner}-${name.toLowerCase().replaceAll(" ", "-")}.${format}`);
}

/** `tables` are [path under `base`, name, whether personal]. `owner` begins each file's name. */
export function downloadList(owner, base, tables) {
  const open = tables.filter(([, , personal]) => !personal || can("read-persons"));
  const items = open.map(([path, name]) => {
    const buttons = Object.entries(FORMATS).map(([format, text]) =>
      actionButton(text, () => saveTable(owner, base + path, name, format), { "aria-label": `${name} as ${text}` }),
    );
    return h("li", {}, actions(h("span", {}, name), buttons));
  });
  return [h("ul", { class: "downloads" }, items), open.length < tables.length && hint(lacking("read-persons"))];
}
