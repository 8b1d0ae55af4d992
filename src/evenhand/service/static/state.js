// What the people in front of the page have said so far, and what the service has told it.

// The company is kept for the next visit, and tonight's settings until the tab closes.
const stored = (storage, name) => JSON.parse(storage.getItem(location.pathname + name));
const store = (storage, name, value) => storage.setItem(location.pathname + name, JSON.stringify(value));
const tonight = stored(sessionStorage, "tonight") ?? {};

export const state = {
  members: stored(localStorage, "members") ?? [],
  keepSeen: stored(localStorage, "keepSeen") ?? false,
  context: new Map(tonight.context),
  vetoes: new Map(tonight.vetoes),
  where: tonight.where ?? [],
  atMost: new Map(tonight.atMost),
  budget: new Map(tonight.budget),
  variety: tonight.variety ?? 0,
  strategy: tonight.strategy,
  /** By name, each guest's `ratings`, and the items that they `dislike` where no rating can say so. */
  guests: new Map(),
  details: false,
  /** Whether the view on show answers an earlier question. */
  busy: false,
};

/** The replies of /v1/me and /v1/attributes. */
export const service = { user: null, kind: undefined, grades: [], attributes: [] };

export const everyone = () => [...state.members, ...state.guests.keys()];

export const gathering = () => ({
  members: state.members,
  guests: Object.fromEntries([...state.guests].map(([name, { ratings }]) => [name, ratings])),
  context: Object.fromEntries(state.context),
  veto: [...state.vetoes.keys(), ...[...state.guests.values()].flatMap(({ dislikes }) => dislikes)],
  where: state.where,
  seen: state.keepSeen ? "keep" : null,
});

export const question = () => ({
  ...gathering(),
  strategy: state.strategy,
  at_most: Object.fromEntries(state.atMost),
  budget: Object.fromEntries(state.budget),
  variety: state.variety,
  detail: state.details ? "full" : "shared",
});

/** A room has members of its own, and one way to decide. */
export function roomSettings() {
  const { members, guests, strategy, detail, ...settings } = question();
  return settings;
}

export function join(...names) {
  for (const name of names) state.guests.delete(name);
  state.members = [...new Set([...state.members, ...names])];
}

export function leave(name) {
  state.members = state.members.filter((member) => member !== name);
  state.guests.delete(name);
}

export function changed() {
  const { members, keepSeen, context, vetoes, where, atMost, budget, variety, strategy } = state;
  store(localStorage, "members", members);
  store(localStorage, "keepSeen", keepSeen);
  store(sessionStorage, "tonight", {
    context: [...context], vetoes: [...vetoes], atMost: [...atMost], budget: [...budget], where, variety, strategy,
  });
  document.dispatchEvent(new Event("changed"));
}

export const onChange = (listener) => document.addEventListener("changed", listener);
