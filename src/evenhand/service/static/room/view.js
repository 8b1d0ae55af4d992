// What the screens share: the page's state, and the parts that more than one of them draws.

import { byId, element } from "../dom.js";

const FACTS_SHOWN = 6;
const LONGEST_FACT = 60;
const LONG_TITLE = 28;
const COLOURS = 8;

export const state = {
  /** The room as everyone sees it. */
  room: null,
  /** This member's `seat`, `answers`, `vetoes_left` and so on. It stays null for a host who has not joined. */
  me: null,
  /** The card to answer, if there is one. */
  card: null,
  /** The screen that was asked for, where there is a choice. */
  wanted: null,
  /** Set by main.js: draw the state, and deal with a failed call. */
  draw: null,
  fail: null,
};

export const GRADES = [
  { value: 1, label: "No", mouth: "M8 16.800q4-4.600 8 0" },
  { value: 2, label: "Rather not", mouth: "M8.500 16q3.500-2 7 0" },
  { value: 3, label: "Fine", mouth: "M8.500 15.300h7" },
  { value: 4, label: "Keen", mouth: "M8 14.300q4 3.600 8 0" },
  { value: 5, label: "Love it", mouth: "M7.300 13.500h9.400a4.700 4.700 0 0 1-9.400 0z" },
];

export const moves = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
export const personColour = (seat) => ({ "--person": `var(--person-${seat % COLOURS})` });
export const speak = (text) => setText("spoken", text);

/** Unchanged text is left alone, so that a screen reader does not say it again. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** `visible` maps elements' ids to whether each is shown. */
export function reveal(visible) {
  for (const [id, shown] of Object.entries(visible)) byId(id).hidden = !shown;
}

/** A listener that clears the last error, ignores a second tap while it runs, and then redraws. */
export function act(work) {
  let running = false;
  return async (event) => {
    event?.preventDefault();
    if (running) return;
    running = true;
    setText("problem", "");
    await work(event).then(state.draw, state.fail);
    running = false;
  };
}

export const avatar = ({ name, seat, done }) =>
  element("span", { class: done ? "avatar done" : "avatar", "aria-hidden": true, ...personColour(seat) },
    [...name][0].toUpperCase());

/** An option without a picture gets a colour of its own, the same on every phone. */
const hue = (text) => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * 47) % 360, 0);

function facts({ url, image, ...attributes }) {
  const fact = ([name, value]) => {
    const text = [value].flat().join(", ");
    return element("li", {}, element("span", { class: "quiet" }, `${name.replaceAll("_", " ")} `),
      text.length > LONGEST_FACT ? `${text.slice(0, LONGEST_FACT)}…` : text);
  };
  const shown = Object.entries(attributes).slice(0, FACTS_SHOWN).map(fact);
  if (/^https?:\/\//i.test(url)) {
    shown.push(element("li", {}, element("a", { href: url, target: "_blank", rel: "noreferrer" }, "Read more")));
  }
  return shown.length > 0 && element("ul", { class: "facts" }, shown);
}

/** The title lies on the colour, or below the picture. A picture that fails to load makes way for it. */
export function optionCard({ title, attributes, image }, { id, eyebrow, text }) {
  const heading = [
    eyebrow && element("p", { class: "eyebrow" }, eyebrow),
    element("h2", { id, tabindex: -1, dir: "auto", class: title.length > LONG_TITLE ? "long" : "" }, title),
  ].filter(Boolean);
  const onerror = () => art.replaceChildren(...heading);
  const art = element("div", { class: "art" }, image ? element("img", { src: image, alt: "", onerror }) : heading);
  return element("article", { class: "option", "--hue": hue(title) }, art,
    element("div", { class: "about" }, image && heading, text && element("p", {}, text), facts(attributes)));
}
