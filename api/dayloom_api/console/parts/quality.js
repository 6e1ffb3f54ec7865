// A dataset's quality report.

import { h, hint } from "../dom.js";
import { count } from "../format.js";
import { table } from "./tables.js";

export function qualityView({ quality, notes }) {
  const groups = [
    ["Rejected days", quality.rejections],
    ["Repairs and assumptions", quality.repairs],
    ["Left out of the latest upload", notes],
  ].filter(([, findings]) => findings.length);
  if (!groups.length) return hint("Nothing was rejected, repaired or left out.");
  return groups.map(([title, findings]) => [
    h("h3", {}, title),
    table(
      [
        ["Count", (finding) => count(finding.count), "number"],
        ["What happened", explanation],
      ],
      findings,
    ),
  ]);
}

function explanation({ description, examples }) {
  if (!examples.length) return description;
  const columns = Object.keys(examples[0]).map((name) => [name, (row) => String(row[name] ?? "")]);
  return h("details", {}, h("summary", {}, description), hint("For example:"), table(columns, examples));
}
