// Choosing several files, by dropping them or by browsing.

import { Problem } from "../api.js";
import { fill, h } from "../dom.js";
import { size } from "../format.js";
import { field } from "./forms.js";

const isSame = (one, other) => ["name", "size", "lastModified"].every((part) => one[part] === other[part]);
const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );

/** {element, chosen()}. `chosen` throws unless there are files and all can be read. */
export function filePicker() {
  let files = [];
  const list = h("ul", { class: "files", "aria-label": "Chosen files" });
  const browse = h("input", { type: "file", multiple: true });
  const zone = field(
    "Drop files here, or browse",
    browse,
    "CSV, Excel, Parquet or JSON, plain or zipped. Add all of a survey’s tables at once.",
  );
  zone.classList.add("drop-zone");

  function keep(kept) {
    files = kept;
    fill(list, files.map(item));
  }

  function item(file) {
    const onclick = () => {
      keep(files.filter((other) => other !== file));
      browse.focus();
    };
    const remove = h("button", { type: "button", "aria-label": `Remove ${file.name}`, onclick }, "Remove");
    return h("li", {}, h("span", {}, file.name), h("span", { class: "hint" }, size(file.size)), remove);
  }

  const add = (added) => keep([...files, ...[...added].filter((file) => !files.some((other) => isSame(file, other)))]);

  browse.addEventListener("change", () => {
    add(browse.files);
    browse.value = "";
  });
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    add(event.dataTransfer.files);
  });

  async function chosen() {
    if (!files.length) throw new Problem({ title: "No files", detail: "Add at least one file." });
    // A browser will not read a file that was edited after it was chosen, as one is to put a fault right.
    const readable = await Promise.all(files.map(isReadable));
    const lost = files.filter((_, index) => !readable[index]);
    if (!lost.length) return files;
    keep(files.filter((file) => !lost.includes(file)));
    const message = "It has changed since it was added, or is a folder, and is now off the list. Add the file again.";
    throw new Problem({ title: "Cannot be read", errors: lost.map((file) => ({ file: file.name, message })) });
  }

  return { element: [zone, list], chosen };
}
