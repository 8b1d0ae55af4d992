// What an empty service shows: three steps to a first pick.

import { button, byId, card, element, field, fill, listed, nameBox, quiet } from "./dom.js";
import { addTitles, titlesBox } from "./options.js";
import { openPerson, signUp } from "./person.js";
import { changed, state } from "./state.js";

const problem = element("p", { role: "alert" });

function step(number, title, ...content) {
  problem.replaceChildren();
  fill(byId("welcome"), [card(title, ...content, problem), quiet(`Step ${number} of 3`)]);
  byId("welcome").querySelector("textarea, input, button").focus();
}

function form(submit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit().then(() => problem.replaceChildren(), (error) => (problem.textContent = error.message));
  };
  return element("form", { onsubmit }, ...content);
}

const askForOptions = () => new Promise((next) => {
  const box = titlesBox();
  step(1, "What are you choosing between?",
    quiet("Films, restaurants, weekends away: anything. You can add more later."),
    form(() => addTitles(box.value).then(next),
      field("Options, one on each line", box), element("button", { class: "primary" }, "Next")));
});

const askForPeople = () => new Promise((next) => {
  const [box, here] = [nameBox(), element("p", { role: "status" })];
  async function add() {
    await signUp(box.value.trim());
    box.value = "";
    draw();
    box.focus();
  }
  // A name that was typed but not added is meant too.
  const onward = button("Next", {
    class: "primary",
    onclick: () => (box.value.trim() ? add() : Promise.resolve())
      .then(() => (state.members.length > 1 ? next() : Promise.reject(new Error("Add at least two people."))))
      .catch((error) => (problem.textContent = error.message)),
  });
  const draw = () => (here.textContent = state.members.length ? `So far: ${listed(state.members)}.` : "");
  draw();
  step(2, "Who is choosing?",
    form(add, field("Name", box), here, element("p", { class: "actions" }, element("button", {}, "Add"), onward)));
});

const askForRatings = () => new Promise((next) => {
  const turn = (name) => {
    const opener = button(`Rate as ${name}`, { onclick: () => openPerson(name, () => opener.classList.add("wanted")) });
    return opener;
  };
  step(3, "Pass it round",
    quiet("Each of you rates a few options. The pick is the one that is fairest to all."),
    element("p", { class: "actions" }, state.members.map(turn)),
    button("Show our pick", { class: "primary", onclick: next }));
});

export async function welcome({ items }) {
  byId("welcome").hidden = false;
  if (!items) await askForOptions();
  await askForPeople();
  // These ratings say how keen someone is, not that they have had it already.
  state.keepSeen = true;
  changed();
  await askForRatings();
  byId("welcome").hidden = true;
}
