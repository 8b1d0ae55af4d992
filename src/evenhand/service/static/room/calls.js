// Calls on one room. Each is safe to repeat, so a call that gets no reply is simply sent again.

import { byId } from "../dom.js";
import { recall, remember } from "./memory.js";

const REPLY_MS = 15_000;
const LONGEST_PAUSE_MS = 4000;
// The service sends something every 15 seconds. A longer silence is a connection that has died.
const SILENCE_MS = 40_000;
const UNAVAILABLE = [502, 503, 504];

export const roomId = location.pathname.split("/").pop();
export const mine = () => recall(`room/${roomId}`);
export const note = (changes) => remember(`room/${roomId}`, changes);

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const showOffline = (offline) => { byId("offline").textContent = offline ? "No connection. Trying again…" : ""; };

function send(method, path, { body, key = mine().key ?? mine().host, retry, signal }) {
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(retry && { "Idempotency-Key": retry }),
    ...(body && { "Content-Type": "application/json" }),
  };
  return fetch(`../v1/rooms/${roomId}${path}`, { method, headers, signal, body: JSON.stringify(body) });
}

export async function call(method, path, options = {}) {
  for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
    const reply = await send(method, path, { ...options, signal: AbortSignal.timeout(REPLY_MS) })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => null);
    const lost = reply === null || UNAVAILABLE.includes(reply.status);
    showOffline(lost);
    if (!lost) return read(reply);
    await pause(wait);
  }
}

function read({ status, text }) {
  if (status < 300) return JSON.parse(text);
  const message = text.startsWith("{") ? JSON.parse(text).detail : `The service answered with status ${status}.`;
  throw Object.assign(new Error(message), { status });
}

export const asHost = (method, path, options) => call(method, path, { ...options, key: mine().host });

let listening;

export const stopListening = () => listening?.abort();

/** Give `show` the room now and after each change, until `stopListening` or a refusal, which is thrown. */
export async function listen(show) {
  stopListening();
  const { signal } = (listening = new AbortController());
  while (!signal.aborted) {
    await stream(show, signal).catch(() => {});
    if (signal.aborted) return;
    // Asking plainly says why the stream ended, and keeps the page alive where streams are refused.
    const room = await call("GET", "");
    if (!signal.aborted) show(room);
    await pause(1500);
  }
}

// EventSource cannot send a header, and a key in the address would end up in proxies' logs.
async function stream(show, signal) {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  signal.addEventListener("abort", hangUp, { signal: connection.signal });
  let silence = setTimeout(hangUp, SILENCE_MS);
  try {
    const response = await send("GET", "/events", { signal: connection.signal });
    if (!response.ok) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      clearTimeout(silence);
      silence = setTimeout(hangUp, SILENCE_MS);
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      const newest = lines.findLast((line) => line.startsWith("data: "));
      if (newest) show(JSON.parse(newest.slice("data: ".length)));
    }
  } finally {
    clearTimeout(silence);
    hangUp();
  }
}
