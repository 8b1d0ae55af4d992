// One card at a time.

import { button, byId, element } from "../dom.js";
import { call, mine, note } from "./calls.js";
import { confirmSheet, sheet } from "../sheet.js";
import { GRADES, act, counted, moves, optionCard, reveal, setText, speak, state } from "./view.js";

// The second tap of a double tap must not answer the next card.
const DEAF_MS = 350;
const FACE = "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20M9 8.800v1.400M15 8.800v1.400";

let drawn = null;
let leaving = 0;
let busy = false;
let turn = 0;

/** Load this member's answers and question. An answer that a reload cut short is sent first. */
export async function loadMember() {
  if (mine().unsent) await deliver(mine().unsent).catch(() => {});
  state.me = await call("GET", "/answers");
  await loadQuestion();
}

/** What the others say can raise a new question for someone who had finished. */
export function askAgainIfDue() {
  const due = state.room.members.some(({ seat, done }) => seat === state.me?.seat && !done);
  if (due && !state.card) loadQuestion().then(state.draw, state.fail);
}

async function loadQuestion() {
  const asked = ++turn;
  const question = await call("GET", "/question");
  if (asked === turn) take(question);
}

function take(question) {
  turn += 1;
  state.card = question.item === null ? null : question;
  Object.assign(state.me, { left: question.left, vetoes_left: question.vetoes_left });
}

/** Show an option out of turn, to answer it or to change the answer. */
export function showCard(card) {
  turn += 1;
  Object.assign(state, { card, wanted: null });
  state.draw();
}

async function deliver(body) {
  note({ unsent: body });
  try {
    return await call("POST", "/answers", { body });
  } finally {
    note({ unsent: undefined });
  }
}

function setBusy(value) {
  busy = value;
  for (const control of byId("asking").querySelectorAll(".dock button")) control.setAttribute("aria-disabled", value);
}

/** Run one change of an answer. `direction` is where the card flies: -1 left, 1 right, 0 up. */
function change(direction, work) {
  if (busy) return;
  setBusy(true);
  leaving = direction;
  act(work)().then(() => setTimeout(() => setBusy(false), DEAF_MS));
}

const without = (item) => state.me.answers.filter((answer) => answer.item !== item);
const givenTo = (card) => state.me.answers.find((answer) => answer.item === card.item)?.value;

function answer(value, card = state.card) {
  change(Math.sign(value === "veto" ? -1 : value - 3) || 0, async () => {
    markGiven(value);
    const next = await deliver({ item: card.item, value });
    state.me.answers = [...without(card.item), { ...card, value }];
    take(next);
    askAgainIfDue();
  });
}

export function undo() {
  const last = state.me.answers.at(-1);
  if (!last) return;
  change(0, async () => {
    take(await call("DELETE", `/answers?${new URLSearchParams({ item: last.item })}`));
    state.me.answers = without(last.item);
    state.wanted = null;
  });
}

function veto() {
  const { card, me } = state;
  if (busy || !me.vetoes_left) return;
  const text = `It will not be picked, and nobody is told who ruled it out. You have ${counted(me.vetoes_left, "veto", "vetoes")}.`;
  confirmSheet(`Veto ${card.title}?`, text, "Veto it", () => answer("veto", card));
}

function addOption() {
  const title = element("input", { maxlength: 100, required: "", autocomplete: "off", enterkeyhint: "done" });
  sheet({
    title: "Add an option",
    content: () => [element("label", {}, "What else could it be?", title)],
    action: "Add it",
    async submit() {
      const card = await call("POST", "/options", { body: { title: title.value } });
      if (state.me) showCard(card);
      else speak(`Added ${card.title}.`);
    },
  });
}

function markGiven(value) {
  GRADES.forEach((grade, place) => byId("grades").children[place].classList.toggle("given", grade.value === value));
}

function deal(card) {
  const deck = byId("deck");
  const old = deck.querySelector("article:not([inert])");
  const fresh = optionCard(card, { id: "card-title" });
  const hadFocus = old?.contains(document.activeElement);
  deck.prepend(fresh);
  if (hadFocus) fresh.querySelector("h2").focus();
  if (!old) return;
  speak(`${byId("count").textContent}: ${card.title}`);
  if (!moves()) return old.remove();
  old.inert = true;
  old.querySelector("h2").removeAttribute("id");
  const away = { translate: leaving ? `${leaving * 110}% 0` : "0 -25%", rotate: `${leaving * 12}deg`, opacity: 0 };
  const timing = { duration: 280, easing: "ease-in-out" };
  old.style.zIndex = 1;
  old.animate([{}, away], timing).onfinish = () => old.remove();
  fresh.animate([{ scale: 0.94 }, {}], timing);
}

export function drawAsking(arriving) {
  const { card, me, room } = state;
  const given = givenTo(card);
  const done = me.answers.length;
  const most = done + Math.max(me.left, 1);
  setText("count", given ? "Change your answer" : `${done + 1} of at most ${most}`);
  byId("steps").style.setProperty("--share", done / most);
  if (arriving) byId("deck").replaceChildren();
  if (arriving || drawn !== card.item) deal(card);
  if (arriving || drawn !== card.item || !mine().unsent) markGiven(given);
  drawn = card.item;
  byId("undo").disabled = done === 0;
  byId("veto").disabled = me.vetoes_left === 0;
  // A button that has just been disabled would take the keyboard's focus with it.
  if (document.activeElement.disabled) byId("card-title").focus();
  reveal({ "settled-banner": mine().host && room.settled });
}

export function setUpAsking() {
  const grade = ({ value, label, mouth }) => button(
    [element("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, element("path", { d: FACE + mouth })), label],
    {
      class: "grade", "--tint": `var(--grade-${value})`, "aria-label": `${label}, ${value} of 5`,
      "aria-keyshortcuts": value, onclick: () => answer(value),
    });
  byId("grades").append(...GRADES.map(grade));
  byId("skip").onclick = () => answer("skip");
  byId("veto").onclick = veto;
  byId("undo").onclick = undo;
  for (const control of document.querySelectorAll(".add-option")) control.onclick = addOption;
  document.addEventListener("keydown", (event) => {
    const elsewhere = byId("asking").hidden || document.querySelector("dialog[open]");
    if (elsewhere || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const controls = [...byId("asking").querySelectorAll("[aria-keyshortcuts]")];
    controls.find((control) => control.getAttribute("aria-keyshortcuts") === event.key.toUpperCase())?.click();
  });
}
