// Building elements. Strings always become text nodes, so nothing a user wrote is ever markup.

const COLOURS = 8;
const TYPING_PAUSE = 120;

export const byId = (id) => document.getElementById(id);
export const labelOf = (entry) => entry.title || entry.item;
export const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)}%`);

/** Attributes that start with "on" are listeners, and those with "--" are CSS variables. */
export function element(tag, attributes = {}, ...children) {
  const node = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const button = (content, attributes) =>
  element("button", { type: "button", ...attributes }, content);

export const heading = (text) => element("h2", {}, text);

export const card = (title, ...content) => element("div", { class: "card" }, heading(title), ...content);

export const field = (label, control) => element("label", {}, label, control);

export const textBox = (attributes) => element("input", { maxlength: 500, autocomplete: "off", ...attributes });

export const searchBox = (label) => textBox({ type: "search", "aria-label": label, placeholder: label });

export const nameBox = () => textBox({ required: "", maxlength: 100, pattern: ".*\\S.*" });

export function toggle(label, checked, onchange) {
  const input = element("input", { type: "checkbox", role: "switch", onchange: () => onchange(input.checked) });
  return element("label", { class: "switch" }, Object.assign(input, { checked }), label);
}

/** Names as a sentence lists them. */
export const listed = (names, type = "conjunction") => new Intl.ListFormat("en-GB", { type }).format(names);

export const quiet = (text) => element("p", { class: "quiet" }, text);

export const colour = (seat) => ({ "--person": `var(--person-${seat % COLOURS})` });

/** `options` are pairs of a value and its label. */
export function select(options, value, attributes) {
  const choices = options.map(([key, label]) => element("option", { value: key }, label));
  return Object.assign(element("select", attributes, choices), { value });
}

/** One bar per row of {name, size, figure, from}, in the members' order. Sizes run from 0 to 1. */
export function bars(rows, kind = "") {
  const bar = ({ name, size, figure, from = 0 }, seat) =>
    element("li", colour(seat),
      element("span", {}, name),
      element("span", { class: "track", "--size": size, "--from": from }),
      element("span", { class: "figure" }, figure));
  return element("ul", { class: `bars ${kind}` }, rows.map(bar));
}

export function satisfactionBars({ members, satisfaction }) {
  const row = (name) => ({ name, size: satisfaction[name] ?? 0, figure: percent(satisfaction[name]) });
  return bars(members.map(row));
}

/** Replace a node's children. Keyboard focus stays at the same place, or goes to `fallback`. */
export function fill(node, children, fallback = node) {
  const controls = () => [...node.querySelectorAll("button, select, input")];
  const place = controls().indexOf(document.activeElement);
  node.replaceChildren(...children.filter(Boolean));
  if (place >= 0) (controls()[place] ?? fallback).focus({ preventScroll: true });
}

export function onTyping(input, search) {
  let timer;
  // Enter in a search box must not submit the form around it.
  input.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE);
  });
}

/** A task that loads and then shows. A later run aborts an earlier one, and drops its answer. */
export function newest(load, show, fail = complain) {
  let latest;
  return async () => {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    try {
      const loaded = await load(signal);
      if (!signal.aborted) show(loaded);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  };
}

export function complain(error) {
  byId("problem").textContent = error.message;
  byId("problem").scrollIntoView({ block: "nearest" });
}

let newsTimer;
export function announce(text) {
  byId("news").textContent = text;
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => byId("news").replaceChildren(), 5000);
}
