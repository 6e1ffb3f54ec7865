import { Problem, get } from "../api.js";
import { actions, h, hint, notice } from "../dom.js";
import { field, form, input, submitButton } from "../parts/forms.js";
import { begin } from "../session.js";

export function signInPage(onSignedIn, message) {
  async function signIn({ key }) {
    const secret = key.trim();
    const found = await get("/v1/keys/current", { headers: { Authorization: `Bearer ${secret}` } });
    if (!found.scopes.some((scope) => ["submit", "read-aggregates"].includes(scope))) {
      const detail =
        "It can only read metrics. Ask an admin for one with the scope submit, read-aggregates or read-persons.";
      throw new Problem({ title: "This key cannot use the console", detail });
    }
    begin(secret, found);
    onSignedIn();
  }

  // A header can carry nothing else, and fetch would fail as if the server were down.
  const pattern = "\\s*[ -~]+\\s*";
  const key = input("key", { type: "password", required: true, pattern, "data-first": true });
  const code = (text) => h("code", {}, text);
  const content = h(
    "div",
    { class: "card narrow" },
    message && notice(message),
    form(
      signIn,
      field("API key", key, "It is kept in this tab only, until you sign out or close it."),
      actions(submitButton("Sign in")),
    ),
    h("h2", {}, "Where is my key?"),
    hint(
      "If you started Dayloom with ",
      code("dayloom serve"),
      ", it is in the file ",
      code("admin.key"),
      " in Dayloom’s data folder. The command prints the path as it starts: on Linux, ",
      code("~/.local/share/dayloom/admin.key"),
      ". If ",
      code("DAYLOOM_API_KEY"),
      " was set, that is the key.",
    ),
    hint("If someone else runs Dayloom, ask them for one."),
  );
  return { title: "Sign in", content };
}
