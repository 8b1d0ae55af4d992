// Who has been giving way, how that came about, and members' own word on recent choices.

import { get, orNull, record, remove } from "./api.js";
import {
  announce, bars, button, byId, card, colour, complain, element, fill, labelOf, listed, percent, quiet, select,
} from "./dom.js";
import { changed, state } from "./state.js";

// From about this balance up, a pick's reason says that someone counts more.
const EVEN = 0.005;
const SLIGHT = 0.1;
const RECENT = 5;
const OLDER = 20;
const MOST_ASKED = 12;
const VERDICTS = [["1", "Loved it"], ["0.5", "It was fine"], ["0", "Not for me"]];

const day = (time) => new Date(time).toLocaleDateString(undefined, { day: "numeric", month: "short" });
const reach = (points) => points.reduce((most, { balance }) => Math.max(most, Math.abs(balance)), 0.5);

function standing(balance) {
  if (Math.abs(balance) < EVEN) return "even";
  if (Math.abs(balance) < SLIGHT) return balance > 0 ? "a little behind" : "a little ahead";
  return balance > 0 ? "giving way" : "getting their way";
}

function scales(members) {
  const widest = reach(members);
  const row = ({ member, balance }) => {
    const size = Math.abs(balance) / widest / 2;
    return { name: member, size, from: balance > 0 ? 0.5 : 0.5 - size, figure: standing(balance) };
  };
  return bars(members.map(row), "scales");
}

function chart(members) {
  const points = members.flatMap(({ history }) => history).sort((a, b) => a.choice - b.choice);
  const steps = [...new Set(points.map(({ choice }) => choice))];
  const widest = reach(points);
  const line = ({ history, choices }, seat) => {
    const after = new Map(history.map(({ choice, balance }) => [choice, balance]));
    const at = (step, balance) => `${(100 * step) / steps.length} ${50 - (46 * balance) / widest}`;
    // A history that was cut short starts where it is known; a whole one starts even.
    let balance = choices > history.length ? undefined : 0;
    const path = balance === undefined ? [] : [at(0, 0)];
    steps.forEach((choice, step) => {
      balance = after.get(choice) ?? balance;
      if (balance !== undefined) path.push(at(step + 1, balance));
    });
    return [
      element("path", { d: `M${path.join("L")}`, ...colour(seat) }),
      element("path", { d: `M${path.at(-1)}h0`, class: "now", ...colour(seat) }),
    ];
  };
  const frame = { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img" };
  return element("figure", { class: "chart" },
    quiet("↑ giving way"),
    element("svg", { ...frame, "aria-label": `Each person's balance over ${steps.length} choices` },
      element("path", { d: "M0 50H100", class: "even" }), members.flatMap(line)),
    element("p", { class: "ends quiet" },
      element("span", {}, "↓ getting their way"),
      element("span", {}, `${steps.length} ${steps.length > 1 ? "choices" : "choice"} since ${day(points[0].time)}`)),
    element("ul", { class: "legend" }, members.map(({ member }, seat) => element("li", colour(seat), member))));
}

function ownWord(choice, member) {
  const onchange = ({ target }) =>
    record("feedback", { member, choice: choice.id, satisfaction: Number(target.value) })
      .catch(orNull).then(changed, complain);
  const share = choice.satisfaction[member];
  const said = choice.reported.includes(member);
  // Showing the verdict itself lets the arrow keys move on from it.
  const verdict = said && VERDICTS.some(([value]) => value === String(share)) ? String(share) : "";
  const name = `How was ${labelOf(choice)} for ${member}?`;
  const figure = `${said ? "Said" : "Guessed"} ${percent(share)}`;
  const menu = select([["", figure], ...VERDICTS], verdict, { onchange, "aria-label": name });
  menu.options[0].disabled = true;
  return element("label", { class: "quiet" }, element("span", {}, member), menu);
}

async function undo(choice) {
  if (!confirm(`Take back ${labelOf(choice)}? It will no longer count for anyone.`)) return;
  // Another device may have undone it already, which leaves the same result.
  await remove(`choices/${choice.id}`).catch(orNull);
  announce(`Taken back: ${labelOf(choice)}.`);
  changed();
}

function evening(choice) {
  const present = state.members.filter((member) => choice.members.includes(member));
  return element("li", { class: "evening" },
    element("div", {},
      element("strong", {}, labelOf(choice)), quiet(`${day(choice.time)} · ${choice.members.join(", ")}`)),
    button("Undo", { "aria-label": `Undo ${labelOf(choice)}`, onclick: () => undo(choice).catch(complain) }),
    state.details && element("div", { class: "fields" }, present.map((member) => ownWord(choice, member))));
}

let wanted = RECENT;

/** One more of a member's newest choices than are wanted, to tell whether there are older ones. */
async function choicesOf(member, signal) {
  const found = await get("choices", { member }, signal);
  while (found.next && found.choices.length <= wanted) {
    const { choices, next } = await get("choices", { member, before: found.next }, signal);
    Object.assign(found, { choices: [...found.choices, ...choices], next });
  }
  return found.choices;
}

function showOlder() {
  wanted += OLDER;
  changed();
}

// After one choice, each person's balance is how they liked it. So without Details there are no figures.
const turnAlone = (turn) =>
  card("Whose turn is it?",
    element("p", { class: "turn" }, turn.length ? listed(turn) : "Nobody's: you are even"),
    quiet("Whoever has been giving way counts for more. Turn Details on to see by how much."));

const figures = (members) => [
  card("Whose turn is it?", quiet("Whoever has been giving way counts for more. Old debts fade."), scales(members)),
  card("Over time", chart(members)),
];

export const balance = {
  async load(signal) {
    if (!state.members.length) return [{}];
    const asked = state.members.map((member) => ["member", member]);
    const pages = state.members.slice(0, MOST_ASKED).map((member) => choicesOf(member, signal));
    return Promise.all([get(state.details ? "balance" : "turn", asked, signal), ...pages]);
  },
  show([{ members, turn }, ...pages]) {
    const choices = [...new Map(pages.flat().map((choice) => [choice.id, choice])).values()].sort((a, b) => b.id - a.id);
    if (!choices.length) {
      const hint = quiet("Press “We chose this” on a pick, and the balance starts. Guests have none.");
      return fill(byId("balance"), [card("All even so far", hint)]);
    }
    return fill(byId("balance"), [
      ...(members ? figures(members) : [turnAlone(turn)]),
      card("Lately", element("ul", {}, choices.slice(0, wanted).map(evening)),
        choices.length > wanted && button("Show older", { onclick: showOlder }),
        !members && quiet("Turn Details on to say how each one really was.")),
    ]);
  },
};
