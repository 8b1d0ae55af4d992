// What the people in front of the page have said so far.

export const state = {
  members: JSON.parse(localStorage.getItem("members") ?? "[]"),
  guests: new Map(),
  context: new Map(),
  vetoes: new Map(),
  strategy: undefined,
  keepSeen: false,
  details: false,
};

export const everyone = () => [...state.members, ...state.guests.keys()];

export const gathering = () => ({
  members: state.members,
  guests: Object.fromEntries(state.guests),
  context: Object.fromEntries(state.context),
  veto: [...state.vetoes.keys()],
  seen: state.keepSeen ? "keep" : null,
});

export const question = () => ({
  ...gathering(),
  strategy: state.strategy,
  detail: state.details ? "full" : "basic",
});

export function changed() {
  localStorage.setItem("members", JSON.stringify(state.members));
  document.dispatchEvent(new Event("changed"));
}

export const onChange = (listener) => document.addEventListener("changed", listener);
