// The dialog in which a guest gives a name and rates a few items.

import { get, post } from "./api.js";
import { button, byId, element, fill, labelOf, newest, onTyping } from "./dom.js";
import { changed, everyone, state } from "./state.js";

const OFFERED = 6;

export function startGuests(grades) {
  const ratings = new Map();
  const fail = (error) => (byId("guest-problem").textContent = error.message);

  function row(entry) {
    const mark = () =>
      grades.forEach(({ value }, place) =>
        buttons[place].setAttribute("aria-pressed", ratings.get(entry.item) === value));
    const toggle = (value) => {
      if (ratings.get(entry.item) === value) ratings.delete(entry.item);
      else ratings.set(entry.item, value);
      mark();
    };
    const buttons = grades.map(({ label, value }) => button(label, { onclick: () => toggle(value) }));
    mark();
    return element("div", { class: "rating", role: "group", "aria-label": labelOf(entry) },
      element("span", {}, labelOf(entry)), element("span", { class: "actions" }, buttons));
  }

  const search = newest(
    () => get("items", { q: byId("find-rated").value, limit: OFFERED }),
    ({ items }) => fill(byId("to-rate"), items.map(row)),
    fail,
  );

  async function join() {
    const name = byId("guest-name").value.trim();
    if (everyone().includes(name)) throw new Error(`${name} is already here. Use another name.`);
    const rated = Object.fromEntries(ratings);
    // The service knows whether the name is free, and it is better to hear so in this dialog.
    await post("recommendations", { members: [], guests: { [name]: rated }, k: 1 });
    state.guests.set(name, rated);
    byId("guest").close();
    changed();
  }

  onTyping(byId("find-rated"), search);
  byId("find-rated").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  byId("guest-cancel").addEventListener("click", () => byId("guest").close());
  byId("guest-form").addEventListener("submit", (event) => {
    event.preventDefault();
    join().catch(fail);
  });
  byId("add-guest").addEventListener("click", async () => {
    ratings.clear();
    byId("guest-form").reset();
    byId("guest-problem").replaceChildren();
    await search();
    byId("guest").showModal();
  });
}
