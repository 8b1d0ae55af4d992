// The list: why, why not, veto, and recording the choice.

import { plain, post } from "./api.js";
import { chooser, release } from "./choosing.js";
import { inWords } from "./conditions.js";
import {
  announce, bars, button, byId, card, element, fill, labelOf, newest, percent, quiet, satisfactionBars,
} from "./dom.js";
import { facts, finder, lookUp, poster, summary, titleOf } from "./items.js";
import { changed, question, state } from "./state.js";

const OTHERS = 5;
const KEY = "Bars show how much each of you likes a pick, against the best that they could get. ~ is an estimate, ? is unknown.";

const worded = (text) =>
  state.where.reduce((said, condition) => said.replaceAll(condition, () => inWords(condition)), plain(text));

/** A button, and the box that it fills with the service's explanations. */
function explainer(words, entry) {
  const box = element("div", { class: "why", "aria-live": "polite" });
  const isOpen = () => opener.getAttribute("aria-expanded") === "true";
  const say = (sentences) => fill(box, isOpen() ? sentences.map((text) => element("p", {}, text)) : []);
  const explain = newest(
    (signal) => post("explanations", { ...question(), item: entry.item }, {}, signal),
    ({ explanations }) => {
      const given = explanations.filter(({ withheld }) => !withheld);
      say((given.length ? given : explanations).map(({ text }) => worded(text)));
    },
    (error) => say([error.message]),
  );
  const opener = button(words, {
    "aria-label": `${words} ${labelOf(entry)}`,
    "aria-expanded": false,
    onclick: () => {
      opener.setAttribute("aria-expanded", !isOpen());
      say(["Working it out…"]);
      if (isOpen()) explain();
    },
  });
  return [opener, box];
}

function utilityBars(pick, members, ideal) {
  const size = (name) => pick.utilities[name] / ideal[name];
  const figure = (name) =>
    pick.unknown.includes(name) ? "?" : (pick.estimated.includes(name) ? "~" : "") + percent(size(name));
  return bars(members.map((name) => ({ name, size: size(name), figure: figure(name) })));
}

function pickCard(pick, members, ideal) {
  const [choose, outcome] = chooser(pick);
  const [why, box] = explainer("Why?", pick);
  const veto = button("Veto", {
    "aria-label": `Veto ${labelOf(pick)}`,
    onclick: () => {
      state.vetoes.set(pick.item, labelOf(pick));
      announce(`Vetoed: ${labelOf(pick)}.`);
      changed();
    },
  });
  return element("li", { class: "pick card" },
    element("div", { class: "item" }, poster(pick),
      element("div", {}, element("h3", {}, titleOf(pick)), facts(pick), element("p", { class: "reason" }, pick.reason))),
    pick.utilities && utilityBars(pick, members, ideal),
    element("div", { class: "actions" }, choose, why, veto),
    outcome, box);
}

let listed = new Set();

function otherRow(entry) {
  const [choose, outcome] = chooser(entry);
  const [why, box] = explainer(listed.has(entry.item) ? "Why?" : "Why not?", entry);
  return element("li", {}, summary(entry), element("span", { class: "actions" }, choose, why), outcome, box);
}

const others = finder({ label: "Search by title", row: otherRow, step: OTHERS });
others.box.addEventListener("input", release);
byId("others").append(others.node);

export const picks = {
  async load(signal) {
    const answer = await post("recommendations", question(), {}, signal);
    const ids = answer.items.map(({ item }) => item);
    listed = new Set(ids);
    const [entries] = await Promise.all([lookUp(ids, signal), others.refresh()]);
    const described = (pick) => ({ ...entries.find(({ item }) => item === pick.item), ...pick });
    return { ...answer, items: answer.items.map(described) };
  },
  show(answer) {
    const { items, members, satisfaction, ideal } = answer;
    fill(byId("list"), items.map((pick) => pickCard(pick, members, ideal)), byId("picks"));
    fill(byId("served"), [
      satisfaction && items.length && card("How this list serves each of you",
        satisfactionBars(answer), quiet("100% is the list that you would pick alone.")),
    ]);
    fill(byId("notices"), [satisfaction && items.length && quiet(KEY), ...answer.notices.map(worded).map(quiet)]);
    // A refit may have chosen a scorer that leaves out what was seen.
    if (answer.notices.some((notice) => notice.includes(" seen "))) byId("repeats").hidden = false;
  },
};
