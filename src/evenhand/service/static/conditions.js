// Conditions, such as "genres!=Horror|Crime", as chips and ranges made from the catalogue's attributes.

import { button, element, field, fill, listed, searchBox } from "./dom.js";

const CHIPS = 18;
const WORDS = { "=": "", "!=": "not ", ">=": "at least ", "<=": "at most ", ">": "over ", "<": "under " };

export function parsed(condition) {
  const [, name, operator, value] = condition.match(/^(.*?)\s*(!=|>=|<=|=|<|>)\s*(.*)$/s);
  return { name, operator, values: value.split("|") };
}

export function inWords(condition) {
  const { name, operator, values } = parsed(condition);
  return `${name}: ${WORDS[operator]}${listed(values, "disjunction")}`;
}

export function numberBox(label, value, attributes, onchange) {
  const read = () => input.reportValidity() && onchange(input.value === "" ? undefined : input.valueAsNumber);
  const input = element("input", { type: "number", step: "any", onchange: read, ...attributes });
  return field(label, Object.assign(input, { value: value ?? "" }));
}

/**
 * An editor of the list `conditions`, which calls `onchange` with each new list. `operator` is what
 * a tap on a chip means at first, and `extra(attribute)` adds controls to an attribute's panel.
 */
export function conditionEditor({ attributes, conditions, onchange, operator = "=", extra = () => null }) {
  const chosen = element("ul", { class: "chips removable" });
  const node = element("div", { class: "conditions", tabindex: -1 });
  const isAbout = (name, sign) => (condition) => parsed(condition).name === name && parsed(condition).operator === sign;
  const valuesOf = (name, sign) => conditions.filter(isAbout(name, sign)).flatMap((condition) => parsed(condition).values);

  function set(name, sign, values) {
    const others = conditions.filter((condition) => !isAbout(name, sign)(condition));
    conditions = values.length ? [...others, name + sign + values.join("|")] : others;
  }

  function commit() {
    draw();
    onchange(conditions);
  }

  function chips({ name, values }) {
    let sign = operator;
    const [modes, list] = [element("div", { class: "modes" }), element("div", { class: "chips" })];
    const box = values.length > CHIPS && searchBox(`Find in ${name}`);
    const has = (where, value) => valuesOf(name, where).includes(value);
    const mode = ([value, label]) => button(label, {
      "aria-pressed": sign === value,
      onclick: () => {
        sign = value;
        redraw();
      },
    });
    const chip = (value) => button(value, {
      "aria-pressed": has(sign, value),
      class: has("=", value) ? "wanted" : has("!=", value) ? "unwanted" : "",
      onclick: () => {
        const added = has(sign, value) ? [] : [value];
        for (const each of ["=", "!="]) {
          set(name, each, [...valuesOf(name, each).filter((other) => other !== value), ...(each === sign ? added : [])]);
        }
        commit();
      },
    });
    function redraw() {
      const typed = box ? box.value.trim().toLowerCase() : "";
      fill(modes, [["=", "Any of these"], ["!=", "None of these"]].map(mode));
      fill(list, values.filter((value) => value.toLowerCase().includes(typed)).slice(0, CHIPS).map(chip));
    }
    if (box) box.addEventListener("input", redraw);
    return { nodes: [modes, box, list], redraw };
  }

  function range({ name, low, high }) {
    const end = ([sign, label, placeholder]) =>
      numberBox(label, undefined, { placeholder, "aria-label": `${label}: ${name}` }, (value) => {
        set(name, sign, value === undefined ? [] : [value]);
        commit();
      });
    const ends = [[">=", "At least", low], ["<=", "At most", high]];
    const labels = ends.map(end);
    const redraw = () => ends.forEach(([sign], place) => (labels[place].control.value = valuesOf(name, sign)[0] ?? ""));
    return { nodes: [element("div", { class: "fields quiet" }, labels)], redraw };
  }

  const panels = attributes.map((attribute) => (attribute.values ? chips : range)(attribute));

  function draw() {
    const chip = (condition) => element("li", {}, button(inWords(condition), {
      "aria-label": `Drop ${inWords(condition)}`,
      onclick: () => {
        conditions = conditions.filter((other) => other !== condition);
        commit();
      },
    }));
    fill(chosen, conditions.map(chip), node);
    for (const { redraw } of panels) redraw();
  }

  draw();
  const panel = (attribute, place) =>
    element("details", {}, element("summary", {}, attribute.name),
      element("div", { role: "group", "aria-label": attribute.name }, panels[place].nodes, extra(attribute)));
  // The chosen ones come last, so that a tap does not move the chips under the finger.
  node.append(...attributes.map(panel), chosen);
  return node;
}
