// What this browser remembers: its keys to each room, and who it was in each series of rooms.

const PREFIX = "evenhand:";
const KEPT_MS = 180 * 24 * 3600 * 1000;
// Where storage is blocked, a room still works until the page is reloaded.
const storage = (() => { try { return localStorage ?? {}; } catch { return {}; } })();

export const recall = (name) => JSON.parse(storage[PREFIX + name] ?? "{}");

export function remember(name, changes) {
  storage[PREFIX + name] = JSON.stringify({ ...recall(name), ...changes, saved: Date.now() });
}

export const forget = (name) => delete storage[PREFIX + name];

/** Pairs of a name and what is remembered under it, newest first. */
export const everything = () =>
  Object.keys(storage)
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => [name.slice(PREFIX.length), JSON.parse(storage[name])])
    .sort(([, a], [, b]) => b.saved - a.saved);

// randomUUID is missing on plain HTTP, which is what a home network has.
export const secret = () => crypto.getRandomValues(new Uint32Array(5)).join("-");

for (const [name, { saved }] of everything()) if (saved < Date.now() - KEPT_MS) forget(name);
