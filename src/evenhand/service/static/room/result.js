// The pick, the runners-up, and what follows: recording the choice and opening the next room.

import { button, byId, element, fill } from "../dom.js";
import { asHost, call, mine, roomId } from "./calls.js";
import { forget, remember } from "./memory.js";
import { openingSheet } from "./opening.js";
import { confirmSheet } from "../sheet.js";
import { act, moves, optionCard, personColour, reveal, setText, state } from "./view.js";

const CONFETTI = 36;
const NOTHING = {
  title: "Nothing suits everyone",
  attributes: {},
  reason: "Every option was ruled out. Open the next room with a few more.",
};

const record = (item) => act(async () => { state.room = await asHost("PUT", "/choice", { body: { item } }); });

function celebrate() {
  for (let piece = 0; piece < CONFETTI; piece += 1) {
    const scrap = element("i", { class: "confetti", ...personColour(piece) });
    const [x, y] = [Math.random() * 90 - 45, Math.random() * 25];
    document.body.append(scrap);
    const flight = [
      { translate: "0 0", easing: "ease-out" },
      { translate: `${x * 0.7}vw ${-y}vh`, opacity: 1, offset: 0.3, easing: "ease-in" },
      { translate: `${x}vw ${50 - y}vh`, rotate: `${x * 20}deg`, opacity: 0 },
    ];
    scrap.animate(flight, 1200 + Math.random() * 600).onfinish = () => scrap.remove();
  }
}

export function drawResult(arriving, live) {
  const { result, chosen, next, catalogue } = state.room;
  const [pick, ...others] = result.items;
  const { host } = mine();
  if (arriving) {
    const card = pick ?? NOTHING;
    byId("pick").replaceChildren(optionCard(card, { id: "pick-title", eyebrow: pick && "The pick", text: card.reason }));
    if (live && pick && moves()) celebrate();
    // Whether there is anything to keep depends on the answers given since the page loaded.
    if (live && catalogue && state.me) act(async () => { state.me = await call("GET", "/answers"); })();
  }
  const runnerUp = ({ item, title, reason }) => element("li", {},
    element("div", { class: "what" }, element("bdi", {}, title), element("p", { class: "quiet" }, reason)),
    host && chosen === null && button("This one", { "aria-label": `This one: we went with ${title}`, onclick: record(item) }));
  fill(byId("runners-up"), others.map(runnerUp), byId("pick-title"));

  const taken = result.items.find(({ item }) => item === chosen);
  const news = [
    taken && `You went with ${taken.title}. Whoever gave way counts for more in your next room.`,
    state.me?.kept && "Your answers are in your history.",
    next && "The next room is open.",
  ];
  setText("recorded", news.filter(Boolean).join(" "));
  byId("went").onclick = pick && record(pick.item);
  if (next) byId("follow").href = next;
  byId("result").querySelector(".open-next").hidden = !host || next;
  reveal({
    others: others.length > 0,
    went: host && pick && !taken,
    unrecord: host && taken,
    follow: next,
    keep: catalogue && state.me?.can_keep && !state.me.kept,
    delete: host,
  });
  if (document.activeElement.closest("[hidden]")) byId("pick-title").focus();
}

/** The settings are sent again, since the service forgets them when the room expires. */
function nextRoom({ title, options: typed }) {
  const { options = [], catalogue, settings } = mine();
  if (!typed) return { ...settings, title };
  const before = new Map(options);
  const described = typed.map((option) => [option, before.get(option) ?? {}]);
  const hasFacts = !catalogue && described.some(([, attributes]) => Object.keys(attributes).length);
  return hasFacts ? { ...settings, title, options: Object.fromEntries(described) } : { questions: settings?.questions, title, options: typed };
}

function openNext() {
  const { title, options = [], catalogue, settings } = mine();
  openingSheet({
    heading: "The next room",
    title,
    options: options.map(([option]) => option),
    catalogue: catalogue && settings,
    async open(body) {
      const room = await asHost("POST", "/next", { body: nextRoom(body) });
      remember(`room/${roomId}`, { next: room.id });
      return room;
    },
  });
}

export function setUpResult(deleted) {
  for (const control of document.querySelectorAll(".open-next")) control.onclick = openNext;
  byId("unrecord").onclick = act(async () => { state.room = await asHost("DELETE", "/choice"); });
  byId("keep").onclick = () => confirmSheet("Add them to your history?",
    "They become your ratings, which improve your picks. Whoever runs this service can see ratings.", "Add them",
    async () => {
      await call("POST", "/history");
      state.me.kept = true;
      state.draw();
    });
  byId("delete").onclick = () => confirmSheet("Delete this room?",
    "The pick and everyone's answers are deleted, and it no longer counts toward turns.", "Delete",
    async () => {
      await asHost("DELETE", "").catch((error) => { if (error.status !== 404) throw error; });
      forget(`room/${roomId}`);
      deleted();
    });
}
