// A report, fetched with the key and shown where it can run nothing and reach nothing.

import { request } from "../api.js";
import { actions, fill, h, hint } from "../dom.js";
import { save } from "./downloads.js";
import { actionButton } from "./forms.js";
import { problemView } from "./problem.js";

/** Fills in by itself, so that the rest of the page need not wait for the charts. */
export function reportView(ownerPath, filename, signal) {
  const holder = h("div", {}, h("p", { class: "empty", role: "status" }, "Drawing the report…"));
  request(`${ownerPath}/report`, { signal })
    .then((response) => response.blob())
    .then((report) => {
      const download = actionButton("Download report", () => save(report, filename));
      fill(holder, actions(download, hint("One file that opens in any browser, with no network.")), frame(report));
    })
    .catch((error) => fill(holder, problemView(error)));
  return holder;
}

// The sandboxed frame goes inside frame.html, which lends the report a policy that allows its inline styles.
function frame(report) {
  const onload = ({ target: { contentWindow: inner } }) => {
    const src = inner.URL.createObjectURL(report);
    inner.document.body.append(h("iframe", { title: "Report", sandbox: "allow-downloads", src }));
  };
  return h("iframe", { class: "report", title: "Report", src: "console/frame.html", onload });
}
