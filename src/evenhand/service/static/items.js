// Showing an item, and searching the catalogue.

import { get } from "./api.js";
import { button, element, fill, labelOf, newest, onTyping, searchBox } from "./dom.js";

const FACTS = 4;
const LONGEST_FACT = 60;
const PAGE = 100;

export function poster({ image }) {
  const attributes = { class: "poster", alt: "", loading: "lazy", referrerpolicy: "no-referrer" };
  return image && element("img", { ...attributes, src: image, onerror: ({ target }) => target.remove() });
}

export const titleOf = (entry) =>
  entry.url ? element("a", { href: entry.url, target: "_blank", rel: "noreferrer" }, labelOf(entry)) : labelOf(entry);

export function facts({ attributes = {} }) {
  // A bare number says nothing, but a year or a genre does.
  const fact = ([name, value]) => (typeof value === "number" && name !== "year" ? `${name} ` : "") + [value].flat().join(", ");
  const shown = Object.entries(attributes).filter(([name]) => !["image", "url"].includes(name)).map(fact)
    .filter((text) => text && text.length <= LONGEST_FACT);
  return shown.length > 0 && element("p", { class: "facts quiet" }, shown.slice(0, FACTS).join(" · "));
}

export const summary = (entry) =>
  element("div", { class: "item" }, poster(entry), element("div", {}, element("strong", {}, titleOf(entry)), facts(entry)));

/** The catalogue's entries for these ids or titles. Those that it lacks are left out. */
export const lookUp = async (names, signal) =>
  names.length ? (await get("items", names.map((name) => ["item", name]), signal)).items : [];

/**
 * A search box over a list of `row(entry)`, which grows by `step` on request. Unless `browse` is
 * set, it lists nothing until something is typed. Gives its node, its box, and `refresh`.
 */
export function finder({ label, row, step, browse, fail }) {
  const box = searchBox(label);
  const list = element("ul", { class: "found" });
  let wanted = step;

  async function load(signal) {
    const found = { items: [], more: Boolean(box.value || browse) };
    while (found.more && found.items.length < wanted) {
      const limit = Math.min(PAGE, wanted - found.items.length);
      const { items, more } = await get("items", { q: box.value, offset: found.items.length, limit }, signal);
      Object.assign(found, { items: [...found.items, ...items], more });
    }
    return found;
  }

  function show({ items, more }) {
    const onclick = () => {
      wanted += step;
      refresh();
    };
    const nothing = box.value ? "Nothing has that title." : browse && "There are no options yet.";
    fill(list, [
      ...items.map(row),
      !items.length && nothing && element("li", { class: "quiet" }, nothing),
      more && element("li", {}, button("Show more", { onclick })),
    ], box);
  }

  const refresh = newest(load, show, fail);
  onTyping(box, () => {
    wanted = step;
    refresh();
  });
  return { node: element("div", {}, box, list), box, refresh };
}
