// The signed-in key. It lives in sessionStorage, so it goes when the tab closes.

const ITEM = "dayloom.session";
const ABILITIES = {
  admin: "erase persons",
  submit: "upload files or start jobs",
  "read-persons": "see individual persons or their days",
  "read-aggregates": "read results",
};

/** {secret, name, scopes}, or null. */
export const session = () => JSON.parse(sessionStorage.getItem(ITEM));
export const begin = (secret, { name, scopes }) =>
  sessionStorage.setItem(ITEM, JSON.stringify({ secret, name, scopes }));
export const end = () => sessionStorage.clear();

/** Only decides what is offered. The gateway checks every request itself. */
export const can = (scope) => session()?.scopes.includes(scope) ?? false;
export const lacking = (scope) => `Your key cannot ${ABILITIES[scope]}. Ask an admin for one with the scope ${scope}.`;
