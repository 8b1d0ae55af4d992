// Calls on the service. When it asks for a token, they wait for the person to give one.

import { byId } from "./dom.js";

const PATIENCE = 60_000;
let unlocking = null;

function askForToken() {
  unlocking ??= new Promise((resolve) => {
    if (sessionStorage.getItem("token")) byId("unlock-hint").textContent = "That was not right.";
    byId("unlock").showModal();
    byId("unlock").onclose = () => unlocking && byId("unlock").showModal();
    byId("unlock-form").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", byId("token").value.trim());
      unlocking = null;
      event.target.reset();
      byId("unlock").close();
      resolve();
    };
  });
  return unlocking;
}

async function fetched(path, { signal, ...options }) {
  const hung = new AbortController();
  const timer = setTimeout(() => hung.abort(), PATIENCE);
  try {
    const either = AbortSignal.any([hung.signal, signal].filter(Boolean));
    const response = await fetch(`v1/${path}`, { ...options, signal: either });
    // A proxy's error page is not JSON.
    return [response, await (response.ok ? response.json() : response.json().catch(() => ({})))];
  } catch {
    throw new Error("Evenhand did not answer. Check that it is running, and try again.");
  } finally {
    clearTimeout(timer);
  }
}

/** Gives the reply, or throws an Error with the service's message, `status` and `field`. */
export async function send(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const [{ ok, status }, reply] = await fetched(path, { ...options, headers });
  if (ok) return reply;
  if (status === 401) {
    if (token === sessionStorage.getItem("token")) await askForToken();
    return send(path, options);
  }
  const message = plain(reply.detail ?? `The service answered with status ${status}.`);
  throw Object.assign(new Error(message), { status, field: reply.field });
}

const withBody = (method) => (path, body, headers = {}, signal = undefined) =>
  send(path, { method, signal, body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } });

export const get = (path, query = {}, signal = undefined) => send(`${path}?${new URLSearchParams(query)}`, { signal });
export const post = withBody("POST");
export const put = withBody("PUT");
export const remove = (path) => send(path, { method: "DELETE" });

/** The path of one user, item or group. */
export const one = (kind, id) => `${kind}/${encodeURIComponent(id)}`;

/** For `.catch`: something that does not exist is null, and not an error. */
export function orNull(error) {
  if (error.status !== 404) throw error;
  return null;
}

const CONTROLS = { '"seen": "keep"': "“Keep what we have seen”", '"detail": "full"': "Details on" };

/** The service's words, with the page's controls in place of a request's fields. */
export const plain = (text) =>
  Object.entries(CONTROLS).reduce((said, [name, control]) => said.replaceAll(name, control), text);

const unacknowledged = new Map();

/** A write that keeps its idempotency key until it succeeds, so that trying again is safe. */
export async function record(path, body) {
  const request = JSON.stringify([path, body]);
  const key = unacknowledged.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unacknowledged.set(request, key);
  const answer = await post(path, body, { "Idempotency-Key": key });
  unacknowledged.delete(request);
  return answer;
}
