// The form that starts a job on a dataset.

import { Problem, everything, get, post } from "../api.js";
import { actions, empty, link } from "../dom.js";
import { datasetNames, moment, url } from "../format.js";
import { JOBS } from "../kinds.js";
import { field, form, select, submitButton } from "../parts/forms.js";
import { JOB_FIELDS } from "../parts/job_fields.js";

export async function startPage({ query }, name, kind) {
  if (!Object.hasOwn(JOB_FIELDS, kind))
    throw new Problem({ title: "Not found", detail: "There is no such kind of job." });
  const { model: needsModel, fields, options } = JOB_FIELDS[kind];
  const [dataset, datasets, models] = await Promise.all([
    get(url`/v1/datasets/${name}`),
    everything("/v1/datasets"),
    needsModel ? everything("/v1/models") : [],
  ]);
  const alike = datasets.filter((other) => other.kind === dataset.kind && other.version).map((other) => other.name);
  const suited = models.filter((model) => alike.includes(datasetNames(model)[0]));
  const trail = [link("#/datasets", "Datasets"), link(url`#/datasets/${name}`, name)];
  const page = { title: JOBS[kind].name, trail, summary: JOBS[kind].purpose };
  if (needsModel && !suited.length) {
    const fit = actions(link(url`#/datasets/${name}/start/fit`, JOBS.fit.name, "button primary"));
    return { ...page, content: empty("This needs a model, and none has been fitted to this kind of data.", fit) };
  }

  async function start(values) {
    const job = await post("/v1/jobs", { kind, dataset: name, model: values.model, ...options(values, dataset) });
    location.hash = url`#/jobs/${job.id}`;
  }

  const others = alike.filter((other) => other !== name).map((other) => [other, other]);
  const submit = kind === "erase" ? submitButton("Erase", "danger") : submitButton("Start");
  const model = needsModel && modelField(suited, name, query.get("model"));
  return { ...page, content: form(start, model, fields(dataset, others), actions(submit)) };
}

function modelField(models, dataset, asked) {
  const newestOwn = models.find((model) => datasetNames(model).includes(dataset));
  const told = (model) => `${datasetNames(model).join(" + ")} · ${moment(model.created_at)} · ${model.id}`;
  return field(
    "Model",
    select(
      "model",
      models.map((model) => [model.id, told(model)]),
      asked ?? newestOwn?.id,
    ),
  );
}
