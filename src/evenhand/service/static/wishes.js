// Tonight's conditions, and the rules for the list as a whole.

import { get } from "./api.js";
import { conditionEditor, numberBox, parsed } from "./conditions.js";
import { byId, element, fill, toggle } from "./dom.js";
import { changed, onChange, service, state } from "./state.js";

const VARIETY = 0.5;

function setRule(rules, name, value) {
  if (value === undefined) rules.delete(name);
  else rules.set(name, value);
  changed();
}

function listRule({ name, values, low }) {
  if (values) return toggle("At most one of each", state.atMost.has(name), (on) => setRule(state.atMost, name, on ? 1 : undefined));
  const total = numberBox("Budget for the whole list", state.budget.get(name), { min: 0 }, (value) => setRule(state.budget, name, value));
  return low >= 0 && name !== "year" && element("div", { class: "fields quiet" }, total);
}

// On a phone they start folded, so that the list is near. The count shows that some are set.
byId("wishes").open = matchMedia("(min-width: 54rem)").matches;
onChange(() => {
  const count = state.where.length + state.atMost.size + state.budget.size + (state.variety > 0);
  byId("wished").textContent = count ? `${count} set` : "";
});

/** Read the catalogue's attributes anew. Wishes about one that has gone are dropped. */
export async function showWishes() {
  const { attributes } = await get("attributes");
  service.attributes = attributes;
  const exists = (wanted) => attributes.some(({ name }) => name === wanted);
  state.where = state.where.filter((condition) => exists(parsed(condition).name));
  for (const rules of [state.atMost, state.budget]) for (const name of rules.keys()) if (!exists(name)) rules.delete(name);
  if (!attributes.length) state.variety = 0;
  const onchange = (conditions) => {
    state.where = conditions;
    changed();
  };
  const mix = toggle("Make the list varied", state.variety > 0, (on) => {
    state.variety = on ? VARIETY : 0;
    changed();
  });
  fill(byId("conditions"), [conditionEditor({ attributes, conditions: state.where, onchange, extra: listRule }), mix]);
  byId("wishes").hidden = !attributes.length;
}
