// Calls to the public API. Paths are taken from the console's own address, so a proxy may add a prefix.

import { url } from "./format.js";
import { session } from "./session.js";

const RETRIES = 3;
const UNREACHABLE = {
  title: "No answer",
  detail: "Dayloom cannot be reached. Check that it is running, then try again.",
};

/** An RFC 9457 problem, from the gateway or from the console itself. */
export class Problem extends Error {
  constructor({ title, detail, status, errors = [], successor }) {
    super(detail);
    Object.assign(this, { title, detail, status, errors, successor });
  }
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
export const uniqueKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const authorization = () => `Bearer ${session()?.secret}`;

/** The response, if it is a success. Tries again when the gateway asks for a pause. */
export async function request(path, { headers, ...options } = {}) {
  for (let attempt = 0; ; attempt++) {
    const sent = fetch(`.${path}`, { ...options, headers: { Authorization: authorization(), ...headers } });
    const response = await sent.catch((error) => {
      throw options.signal?.aborted ? error : new Problem(UNREACHABLE);
    });
    if (response.ok) return response;
    const wait = Number(response.headers.get("Retry-After"));
    if (!wait || attempt === RETRIES) throw refusal(response.status, await response.json().catch(() => null));
    await pause(wait);
  }
}

function refusal(status, body) {
  if (status === 401 && session()) dispatchEvent(new Event("keyrefused"));
  // A proxy's refusal is no problem document.
  return new Problem(body?.detail ? body : { title: "Refused", detail: `The server answered ${status}.`, status });
}

export const get = async (path, options) => (await request(path, options)).json();

export async function post(path, body, idempotencyKey = uniqueKey()) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": idempotencyKey };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Posts a form. Unlike fetch, XMLHttpRequest tells how much has been sent. */
export function upload(path, form, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const call = new XMLHttpRequest();
    call.open("POST", `.${path}`);
    call.setRequestHeader("Authorization", authorization());
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    call.onload = () => (call.status === 202 ? resolve(call.response) : reject(refusal(call.status, call.response)));
    call.onerror = () => reject(new Problem(UNREACHABLE));
    call.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => call.abort());
    call.send(form);
  });
}

/** Looks first, since files may have arrived after the page was drawn. */
export async function deleteIfEmpty(dataset) {
  const path = url`/v1/datasets/${dataset}`;
  if (!(await get(path)).version) await request(path, { method: "DELETE" });
}

/** One page of a list. `cursor` is the `next_cursor` of the page before. */
export const page = (path, limit, cursor) => get(path + url`?limit=${limit}&cursor=${cursor ?? ""}`);

export async function everything(path) {
  const items = [];
  let cursor;
  do {
    const found = await page(path, 1000, cursor);
    items.push(...found.items);
    cursor = found.next_cursor;
  } while (cursor);
  return items;
}
