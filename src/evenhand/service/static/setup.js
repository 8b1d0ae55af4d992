// The form: who is here, the occasion, the slider and the vetoes.

import { get } from "./api.js";
import { button, byId, colour, element, fill, newest, onTyping, select } from "./dom.js";
import { saveGroup } from "./groups.js";
import { addGuest } from "./guest.js";
import { addPerson, openPerson } from "./person.js";
import { changed, everyone, join, leave, onChange, state } from "./state.js";

const SUGGESTED = { groups: 2, people: 5 };
const NAMED = 4;

function control(content, name, act) {
  const onclick = () => {
    act();
    changed();
  };
  return button(content, { "aria-label": name, onclick });
}

const chip = (...parts) => element("li", {}, control(...parts));

function showCompany() {
  const person = (name, seat) => {
    const label = [element("span", { class: "avatar" }, [...name][0]), name];
    const who = state.guests.has(name)
      ? element("span", { class: "who" }, label, element("span", { class: "quiet" }, "guest"))
      : button(label, { class: "who", "aria-label": `${name}: ratings and limits`, onclick: () => openPerson(name) });
    return element("li", colour(seat), who, control("×", `Remove ${name}`, () => leave(name)));
  };
  fill(byId("company"), everyone().map(person), byId("find-people"));
  byId("company-hint").hidden = !state.members.length;
  byId("save-group").hidden = state.members.length < 2;
}

function showVetoes() {
  const veto = ([item, label]) => chip(label, `Allow ${label} again`, () => state.vetoes.delete(item));
  fill(byId("vetoes"), [...state.vetoes].map(veto), byId("fairness"));
  byId("ruled-out").hidden = !state.vetoes.size;
}

const brief = (names) => names.slice(0, NAMED).join(", ") + (names.length > NAMED ? "…" : "");

function add(names) {
  join(...names);
  byId("find-people").value = "";
}

/** The people and groups that match the search box, each with a label and the names it adds. */
async function findOffers(signal) {
  const q = byId("find-people").value;
  const limit = Math.min(100, SUGGESTED.people + state.members.length);
  const [{ groups }, { people, more }] = await Promise.all([
    get("groups", { q, limit: SUGGESTED.groups }, signal),
    get("people", { q, limit }, signal),
  ]);
  // A household is shown whole. Out of a crowd, the first few names only help to get started.
  if (more && !q && everyone().length > 1) return [];
  const absent = people.filter((name) => !everyone().includes(name)).slice(0, SUGGESTED.people);
  return [
    ...absent.map((name) => ({ label: name, names: [name] })),
    ...groups.filter(({ members }) => members.some((name) => !everyone().includes(name))).map(({ group, members }) => ({ label: `${group}: ${brief(members)}`, names: members })),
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
  const earlier = state.context;
  state.context = new Map();
  const field = ({ name, values, labels }) => {
    if (values.includes(earlier.get(name))) state.context.set(name, earlier.get(name));
    const onchange = ({ target }) => {
      state.context.set(name, target.value);
      changed();
    };
    const options = [["", "any"], ...values.map((value, place) => [value, labels[place]])];
    return element("label", { class: "quiet" }, name, select(options, state.context.get(name) ?? "", { onchange, "aria-label": name }));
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
  const placeOf = (strategy) => slider.findIndex((step) => step.strategy === strategy);
  input.value = placeOf(placeOf(state.strategy) < 0 ? usual : state.strategy);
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
  byId("add-person").addEventListener("click", () => {
    addPerson(byId("find-people").value.trim());
    byId("find-people").value = "";
  });
  byId("add-guest").addEventListener("click", addGuest);
  byId("save-group").addEventListener("click", saveGroup);
  for (const show of [showCompany, showVetoes, suggest]) onChange(show);
}
