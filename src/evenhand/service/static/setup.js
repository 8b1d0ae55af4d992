// The form: who is here, the occasion, the slider and the vetoes.

import { get } from "./api.js";
import { button, byId, colour, element, fill, newest, onTyping, select } from "./dom.js";
import { changed, everyone, onChange, state } from "./state.js";

const SUGGESTED = { groups: 2, people: 5 };
const NAMED = 4;

function chip(content, name, act, attributes = {}) {
  const onclick = () => {
    act();
    changed();
  };
  return element("li", attributes, button(content, { "aria-label": name, onclick }));
}

function showCompany() {
  const person = (name, seat) => {
    const guest = state.guests.has(name) && element("span", { class: "quiet" }, "guest");
    const leave = () => {
      state.members = state.members.filter((member) => member !== name);
      state.guests.delete(name);
    };
    const avatar = element("span", { class: "avatar" }, [...name][0]);
    return chip([avatar, name, guest], `Remove ${name}`, leave, colour(seat));
  };
  fill(byId("company"), everyone().map(person), byId("find-people"));
}

function showVetoes() {
  const veto = ([item, label]) => chip(label, `Allow ${label} again`, () => state.vetoes.delete(item));
  fill(byId("vetoes"), [...state.vetoes].map(veto), byId("fairness"));
  byId("ruled-out").hidden = !state.vetoes.size;
}

const brief = (names) => names.slice(0, NAMED).join(", ") + (names.length > NAMED ? "…" : "");

function add(names) {
  state.members = [...new Set([...state.members, ...names])];
  byId("find-people").value = "";
}

/** The people and groups that match the search box, each with a label and the names it adds. */
async function findOffers() {
  const q = byId("find-people").value;
  const limit = Math.min(100, SUGGESTED.people + state.members.length);
  const [{ groups }, { people, more }] = await Promise.all([
    get("groups", { q, limit: SUGGESTED.groups }),
    get("people", { q, limit }),
  ]);
  // A household is shown whole. Out of a crowd, the first few names only help to get started.
  if (more && !q && everyone().length > 1) return [];
  const absent = people.filter((name) => !everyone().includes(name)).slice(0, SUGGESTED.people);
  return [
    ...absent.map((name) => ({ label: name, names: [name] })),
    ...groups.map(({ group, members }) => ({ label: `${group}: ${brief(members)}`, names: members })),
  ];
}

const suggest = newest(findOffers, (offers) => {
  const chips = offers.map(({ label, names }) => chip(label, `Add ${label}`, () => add(names)));
  const nobody = byId("find-people").value && element("li", { class: "quiet" }, "Nobody else has that name.");
  fill(byId("suggestions"), chips.length ? chips : [nobody], byId("find-people"));
});

// The suggestions on show may be those of an earlier letter, so Enter searches for itself.
const addFirstMatch = newest(findOffers, ([first]) => {
  const typed = byId("find-people").value.trim().toLowerCase();
  if (everyone().some((name) => name.toLowerCase() === typed)) add([]);
  else if (first) add(first.names);
  changed();
});

function showContexts(contexts) {
  const field = ({ name, values }) => {
    const onchange = ({ target }) => {
      state.context.set(name, target.value);
      changed();
    };
    const options = [["", "any"], ...values.map((value) => [value, value])];
    return element("label", { class: "quiet" }, name, select(options, "", { onchange, "aria-label": name }));
  };
  fill(byId("contexts"), contexts.map(field));
  byId("occasion").hidden = !contexts.length;
}

function showSlider({ slider, default: usual }) {
  const input = byId("fairness");
  const read = () => {
    state.strategy = slider[input.value].strategy;
    input.setAttribute("aria-valuetext", slider[input.value].label);
  };
  input.max = slider.length - 1;
  input.value = slider.findIndex((step) => step.strategy === usual);
  input.addEventListener("input", () => {
    read();
    changed();
  });
  read();
}

export function startSetup(contexts, strategies) {
  showContexts(contexts);
  showSlider(strategies);
  onTyping(byId("find-people"), suggest);
  byId("find-people").addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.value) addFirstMatch();
  });
  for (const show of [showCompany, showVetoes, suggest]) onChange(show);
}
