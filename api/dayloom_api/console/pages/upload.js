// Uploading files, to a new dataset or to one that exists. A failure leaves the form as it was, to try again.

import { everything, get, post, upload } from "../api.js";
import { actions, fill, h, link } from "../dom.js";
import { url } from "../format.js";
import { filePicker } from "../parts/file_picker.js";
import { checkbox, field, form, submitButton } from "../parts/forms.js";
import { showProgress, watchJob } from "../parts/progress.js";
import { datasetFields, layoutFields, newDataset, showFieldsFor, withLayout } from "../parts/upload_fields.js";

export async function uploadPage({ signal }, name) {
  const [presets, existing] = await Promise.all([everything("/v1/layouts"), name && get(url`/v1/datasets/${name}`)]);
  const picker = filePicker();
  const status = h("div");
  const creation = !existing && datasetFields();
  let dataset = existing;

  async function send(values) {
    const batch = withLayout(new FormData(), values);
    for (const file of await picker.chosen()) batch.append("files", file);
    if (!dataset) {
      dataset = await post("/v1/datasets", newDataset(values));
      // From here on, trying again or reloading adds to this dataset.
      creation.disabled = true;
      if (!signal.aborted) history.replaceState(null, "", url`#/datasets/${dataset.name}/upload`);
    }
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
    "For corrections: these records replace the earlier ones of the same person and day, rather than joining them.",
  );
  const submit = actions(submitButton(existing ? "Upload" : "Create and upload"));
  const content = form(send, creation, picker.element, layoutFields(presets), existing && replace, submit, status);
  const showFields = () => showFieldsFor(content, dataset?.kind ?? content.elements.kind.value);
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
