// The Options view: browse the catalogue, and add, change and remove its items.

import { one, orNull, post, put, remove } from "./api.js";
import { announce, button, byId, complain, element, field, fill, heading, labelOf, quiet, textBox } from "./dom.js";
import { finder, lookUp, summary } from "./items.js";
import { sheet } from "./sheet.js";
import { changed, state } from "./state.js";
import { showWishes } from "./wishes.js";

const SHOWN = 12;
const LOOKED_UP_AT_ONCE = 10;

const catalogueChanged = () => showWishes().then(changed, complain);

export const titlesBox = () =>
  element("textarea", { rows: 5, required: "", placeholder: "Pizza\nSushi\nThai" });

/** Add an item for each line. Titles that the catalogue has are left as they are. Gives the number added. */
export async function addTitles(text) {
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const titles = new Map();
  for (const title of lines) if (!titles.has(title.toLowerCase())) titles.set(title.toLowerCase(), title);
  if (!titles.size) throw new Error("Write at least one option.");
  for (let start = 0; start < lines.length; start += LOOKED_UP_AT_ONCE) {
    for (const entry of await lookUp(lines.slice(start, start + LOOKED_UP_AT_ONCE))) {
      for (const name of [entry.item, labelOf(entry)]) titles.delete(name.toLowerCase());
    }
  }
  if (titles.size) await post("items", { items: [...titles.values()].map((title) => ({ item: title, title })) });
  return titles.size;
}

function addOptions() {
  const box = titlesBox();
  async function submit() {
    const added = await addTitles(box.value);
    announce(added ? `Added ${added} ${added > 1 ? "options" : "option"}.` : "Those were all here already.");
    found.box.value = box.value.trim().includes("\n") ? "" : box.value.trim();
    catalogueChanged();
  }
  const hint = quiet("Afterwards, Edit gives one a picture, a link and facts to filter by.");
  sheet({ title: "Add options", content: () => [field("One on each line", box), hint], action: "Add", submit });
}

function factRow([name, value]) {
  const written = [value].flat().join(", ");
  const boxes = [
    textBox({ value: name, "aria-label": "Fact", placeholder: "cuisine" }),
    textBox({ value: written, maxlength: 2000, "aria-label": "Value", placeholder: "Thai, Vegan" }),
  ];
  function read() {
    const [typedName, text] = boxes.map((box) => box.value.trim());
    // An untouched value is kept as it is, since it may hold a comma of its own.
    if (text === written) return [typedName, value];
    const parts = text.split(",").map((part) => part.trim()).filter(Boolean);
    return [typedName, parts.length > 1 ? parts : /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text];
  }
  return { node: element("div", { class: "fields" }, boxes), read };
}

function edit(entry) {
  const { image = "", url = "", ...others } = entry.attributes;
  const title = textBox({ value: labelOf(entry), required: "", maxlength: 1000 });
  const [picture, link] = [image, url].map((value) => textBox({ type: "url", value, maxlength: 2000, placeholder: "https://" }));
  const rows = [...Object.entries(others), ["", ""]].map(factRow);
  const more = button("Another fact", {
    class: "link",
    onclick: () => more.before(rows[rows.push(factRow(["", ""])) - 1].node),
  });
  async function submit() {
    const facts = [...rows.map(({ read }) => read()), ["image", picture.value], ["url", link.value]];
    const stated = facts.filter(([, value]) => value !== "");
    if (stated.some(([name]) => !name)) throw new Error("Give each fact a name, such as cuisine or price.");
    const saved = await put(one("items", entry.item), { title: title.value.trim(), attributes: Object.fromEntries(stated) });
    announce(picture.value && !saved.image ? "Saved. Its picture shows once this service allows that host." : "Saved.");
    catalogueChanged();
  }
  sheet({
    title: `Edit ${labelOf(entry)}`,
    content: () => [
      field("Title", title), field("Link", link), field("Picture", picture),
      quiet("Facts to filter by. Commas part several values."), ...rows.map(({ node }) => node), more,
    ],
    action: "Save",
    submit,
  });
}

async function drop(entry) {
  if (!confirm(`Remove ${labelOf(entry)} for everyone?`)) return;
  await remove(one("items", entry.item)).catch(orNull);
  state.vetoes.delete(entry.item);
  announce(`Removed: ${labelOf(entry)}.`);
  await catalogueChanged();
}

const row = (entry) =>
  element("li", {}, summary(entry), element("span", { class: "actions" },
    button("Edit", { "aria-label": `Edit ${labelOf(entry)}`, onclick: () => edit(entry) }),
    button("Remove", { "aria-label": `Remove ${labelOf(entry)}`, onclick: () => drop(entry).catch(complain) })));

const found = finder({ label: "Find an option", row, step: SHOWN, browse: true });

fill(byId("options"), [
  element("div", { class: "ends" }, heading("Everything to choose from"), button("Add options", { class: "link", onclick: addOptions })),
  found.node,
]);

export const options = { needsCompany: false, load: found.refresh, show() {} };
