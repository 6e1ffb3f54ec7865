// The shell: shows the page that the address names, or the sign-in form.

import { actions, fill, h, hint, link } from "./dom.js";
import { signInPage } from "./pages/sign_in.js";
import { problemView } from "./parts/problem.js";
import { pageAt } from "./routes.js";
import { end, session } from "./session.js";
import { resumePlans } from "./watching.js";

const main = document.querySelector("main");
let visit = new AbortController();

async function show(signInMessage) {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  showMasthead();
  fill(main, h("p", { class: "loading", role: "status" }, "Loading…"));
  const page = session() ? await pageAt(location.hash, signal).catch(errorPage) : signInPage(show, signInMessage);
  if (!signal.aborted) showPage(page);
}

function showPage({ title, trail, summary, content }) {
  const heading = h("h1", { tabindex: -1 }, title);
  const crumbs = trail && h("nav", { class: "trail", "aria-label": "Breadcrumb" }, trail);
  fill(main, crumbs, heading, summary && hint(summary), content);
  document.title = `${title} · Dayloom`;
  // A screen reader then announces the new page, and Tab goes on from its top.
  (main.querySelector("[data-first]") ?? heading).focus({ preventScroll: true });
}

function showMasthead() {
  const current = session();
  for (const part of document.querySelectorAll("#sections, #account")) part.hidden = !current;
  fill(document.querySelector("#key-name"), current && `Key: ${current.name}`);
  for (const tab of document.querySelectorAll("#sections a")) {
    tab.ariaCurrent = tab.hash && (location.hash || "#/datasets").startsWith(tab.hash) ? "page" : null;
  }
}

function errorPage(error) {
  const again = h("button", { type: "button", onclick: () => show() }, "Try again");
  const content = [problemView(error), actions(link("#/datasets", "Go to datasets", "button"), again)];
  return { title: "This page cannot be shown", content };
}

addEventListener("hashchange", () => show());
addEventListener("keyrefused", () => {
  end();
  show("The key is no longer accepted. It may have been revoked.");
});
document.querySelector("#sign-out").addEventListener("click", () => {
  end();
  show();
  // A fresh load also drops whatever the key had fetched or was waiting for.
  location.replace(location.pathname);
});
// A file dropped beside the drop zone would otherwise be opened in place of the console.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

resumePlans();
show();
