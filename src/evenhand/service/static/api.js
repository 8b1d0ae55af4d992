// Calls on the service. When it asks for a token, they wait for the person to give one.

import { byId } from "./dom.js";

let unlocking = null;

function askForToken() {
  unlocking ??= new Promise((resolve) => {
    if (sessionStorage.getItem("token")) byId("unlock-hint").textContent = "That token was not right.";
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

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("Evenhand did not answer. Check that it is running, and try again.");
  });
  if (response.status === 401) {
    if (token === sessionStorage.getItem("token")) await askForToken();
    return call(path, options);
  }
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  const message = refusal.detail ?? `The service answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body, headers = {}) =>
  call(path, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...headers },
  });

export const remove = (path) => call(path, { method: "DELETE" });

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
