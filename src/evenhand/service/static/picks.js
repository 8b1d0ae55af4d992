// The list: why, why not, veto, and recording the choice.

import { get, post, record } from "./api.js";
import {
  announce, bars, button, byId, complain, element, fill, labelOf, newest, onTyping,
  percent, quiet, satisfactionBars,
} from "./dom.js";
import { changed, gathering, question, state } from "./state.js";

// A second tap this soon belongs to the first, even if another item has moved under the finger.
const DOUBLE_TAP = 700;
const KEY = "Bars show how much each of you likes a pick, against the most liked one here. ~ is an estimate, ? is unknown.";
let recording = false;

async function choose(entry) {
  if (recording) return;
  recording = true;
  try {
    await record("choices", { ...gathering(), item: entry.item });
    announce(`Recorded: ${labelOf(entry)}. Enjoy!`);
    byId("find-other").value = "";
    changed();
    setTimeout(() => (recording = false), DOUBLE_TAP);
  } catch (error) {
    complain(error);
    recording = false;
  }
}

const chooser = (entry) =>
  button("We chose this", {
    class: "choose",
    "aria-label": `We chose this: ${labelOf(entry)}`,
    onclick: () => choose(entry),
  });

/** A button, and the box that it fills with the service's explanations. */
function explainer(words, entry) {
  const box = element("div", { class: "why", "aria-live": "polite" });
  const isOpen = () => opener.getAttribute("aria-expanded") === "true";
  const say = (sentences) => fill(box, isOpen() ? sentences.map((text) => element("p", {}, text)) : []);
  const explain = newest(
    () => post("explanations", { ...question(), item: entry.item }),
    ({ explanations }) => say(explanations.map(({ text }) => text)),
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

function utilityBars(pick, members, longest) {
  const figure = (name) =>
    pick.unknown.includes(name) ? "?" : (pick.estimated.includes(name) ? "~" : "") + percent(pick.utilities[name]);
  return bars(members.map((name) => ({ name, size: pick.utilities[name] / longest, figure: figure(name) })));
}

function card(pick, members, longest) {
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
    element("div", {}, element("h3", {}, labelOf(pick)), element("p", { class: "reason" }, pick.reason)),
    pick.utilities && utilityBars(pick, members, longest),
    element("div", { class: "actions" }, chooser(pick), why, veto),
    box);
}

let listed = new Set();

const searchOthers = newest(
  async () => {
    const q = byId("find-other").value;
    return q ? (await get("items", { q, limit: 5 })).items : null;
  },
  (items) => {
    const row = (entry) => {
      const [why, box] = explainer(listed.has(entry.item) ? "Why?" : "Why not?", entry);
      const actions = element("span", { class: "actions" }, chooser(entry), why);
      return element("li", {}, element("strong", {}, labelOf(entry)), actions, box);
    };
    const nothing = items && element("li", { class: "quiet" }, "Nothing has that title.");
    fill(byId("others"), items?.length ? items.map(row) : [nothing], byId("find-other"));
  },
);
onTyping(byId("find-other"), searchOthers);

export const picks = {
  load: () => post("recommendations", question()),
  show(answer) {
    const { items, members, satisfaction } = answer;
    // Shares of viewing time are all small, so bars are drawn against the largest one shown.
    const longest = items.reduce((most, pick) => Math.max(most, ...Object.values(pick.utilities ?? {})), 0) || 1;
    listed = new Set(items.map((pick) => pick.item));
    fill(byId("list"), items.map((pick) => card(pick, members, longest)), byId("picks"));
    fill(byId("served"), [
      satisfaction && element("div", { class: "card" },
        element("h2", {}, "How this list serves each of you"),
        satisfactionBars(answer),
        quiet("100% is the list that you would pick alone.")),
    ]);
    fill(byId("notices"), [satisfaction && items.length && quiet(KEY), ...answer.notices.map(quiet)]);
    searchOthers();
  },
};
