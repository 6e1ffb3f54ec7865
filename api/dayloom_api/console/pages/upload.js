// Uploading files, to a new dataset or to one that exists. A failure leaves the form as it was, to try again.

import { deleteIfEmpty, everything, get, post, upload } from "../api.js";
import { actions, fill, h, link } from "../dom.js";
import { url } from "../format.js";
import { filePicker } from "../parts/file_picker.js";
import { checkbox, field, form, submitButton } from "../parts/forms.js";
import { showProgress, watchJob } from "../parts/progress.js";
import { datasetFields, layoutFields, newDataset, showFieldsFor, withLayout } from "../parts/upload_fields.js";
import { can } from "../session.js";

export async function uploadPage({ signal }, name) {
  const [presets, existing] = await Promise.all([everything("/v1/layouts"), name && get(url`/v1/datasets/${name}`)]);
  const picker = filePicker();
  const status = h("div");
  let made;

  /** A retry uses the dataset that the last try made, unless what was asked about it has changed. */
  async function create(values) {
    const asked = JSON.stringify(newDataset(values));
    if (made?.asked === asked) return made.dataset;
    if (made && can("admin")) await deleteIfEmpty(made.dataset.name);
    made = null;
    made = { asked, dataset: await post("/v1/datasets", newDataset(values)) };
    // A reload then adds files to this dataset.
    if (!signal.aborted) history.replaceState(null, "", url`#/datasets/${values.name}/upload`);
    return made.dataset;
  }

  async function send(values) {
    const batch = withLayout(new FormData(), values);
    for (const file of await picker.chosen()) batch.append("files", file);
    const dataset = existing ?? (await create(values));
    try {
      await watchJob(status, await transfer(dataset, batch, values.replace, status), signal);
      if (!signal.aborted) location.replace(url`#/datasets/${dataset.name}`);
    } finally {
      fill(status);
    }
  }

  const replace = field(
    "Replace earlier records",
    checkbox("replace"),
    "For corrections (mode=replace): these records replace the earlier ones of the same person and day, rather than joining them.",
  );
  const submit = actions(submitButton(existing ? "Upload" : "Create and upload"));
  const content = form(
    send,
    !existing && datasetFields(),
    picker.element,
    layoutFields(presets),
    existing && replace,
    submit,
    status,
  );
  const showFields = () => showFieldsFor(content, existing?.kind ?? content.elements.kind.value);
  content.addEventListener("change", showFields);
  showFields();

  const trail = [link("#/datasets", "Datasets"), existing && link(url`#/datasets/${name}`, name)];
  return { title: existing ? "Add files" : "New dataset", trail, content };
}

/** Goes on if the reader moves to another page, and asks before the tab is closed. */
async function transfer(dataset, batch, replace, status) {
  const stop = new AbortController();
  const move = showProgress(status, () => stop.abort());
  const ask = (event) => event.preventDefault();
  move("Uploading", 0);
  addEventListener("beforeunload", ask);
  try {
    const path = url`/v1/datasets/${dataset.name}/batches?mode=${replace ? "replace" : "merge"}`;
    return await upload(path, batch, (done) => move("Uploading", done), stop.signal);
  } finally {
    removeEventListener("beforeunload", ask);
  }
}
