// A searchable list of items, each with a row of grades to tap.

import { button, element, labelOf, quiet } from "./dom.js";
import { finder, summary } from "./items.js";

const OFFERED = 12;

/**
 * `given` maps an item to its value. `rate(item, value)` is told of each tap, with undefined when a
 * grade is tapped again to take it back, and `given` follows once it succeeds. With `once`, a tap is final.
 */
export function rater({ grades, given, fail, rate = () => {}, once = false }) {
  // One at a time, so that quick taps are recorded in the order in which they were made.
  let queue = Promise.resolve();

  function row(entry) {
    const other = quiet("");
    function mark() {
      const now = given.get(entry.item);
      grades.forEach(({ value }, place) => buttons[place].setAttribute("aria-pressed", now === value));
      other.textContent = now === undefined || grades.some(({ value }) => value === now) ? "" : `So far: ${now}`;
    }
    async function tap(value) {
      const again = given.get(entry.item) === value;
      if (again && once) return;
      await rate(entry.item, again ? undefined : value);
      if (again) given.delete(entry.item);
      else given.set(entry.item, value);
      mark();
    }
    const buttons = grades.map(({ label, value }) =>
      button(label, { onclick: () => (queue = queue.then(() => tap(value)).catch(fail)) }));
    mark();
    return element("li", {}, element("div", { class: "rating", role: "group", "aria-label": labelOf(entry) },
      summary(entry), element("div", { class: "grades" }, buttons), other));
  }

  const found = finder({ label: "Find something to rate", row, step: OFFERED, browse: true, fail });
  found.refresh();
  return { ...found, settled: () => queue };
}
