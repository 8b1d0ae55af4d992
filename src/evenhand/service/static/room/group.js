// Who is here and who has finished, the invitation, one's own answers, and the host's controls.

import { button, byId, element, fill } from "../dom.js";
import { showCard, undo } from "./asking.js";
import { asHost, call, mine, note } from "./calls.js";
import { confirmSheet, sheet } from "../sheet.js";
import { GRADES, act, avatar, counted, reveal, setText, speak, state } from "./view.js";

const AVATARS_SHOWN = 5;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const QUIET_ZONE = 4;
const WORDS = { skip: "Skipped", veto: "Vetoed", ...Object.fromEntries(GRADES.map((g) => [g.value, g.label])) };

let link;
let listed = { options: [] };

/** Load what the room was opened with, and what was added. The host keeps it for the next room. */
export async function loadOptions() {
  listed = await (mine().host ? asHost : call)("GET", "/options");
  const { catalogue, settings } = listed;
  const options = catalogue ? [] : listed.options.map(({ title, attributes }) => [title, attributes]);
  if (mine().host) note({ options, catalogue, settings });
}

export async function loadLink() {
  link = await call("GET", "/link");
  byId("qr").replaceChildren(qrCode(link.qr, "A QR code of the room's link"));
  setText("link", link.url);
  reveal({ "local-only": LOOPBACK.test(new URL(link.url).hostname) });
}

function qrCode(rows, label) {
  const squares = rows.flatMap((row, y) => [...row].map((bit, x) => (bit === "1" ? `M${x} ${y}h1v1h-1z` : "")));
  const side = rows.length + 2 * QUIET_ZONE;
  const viewBox = `${-QUIET_ZONE} ${-QUIET_ZONE} ${side} ${side}`;
  return element("svg", { viewBox, role: "img", "aria-label": label, "shape-rendering": "crispEdges" },
    element("path", { d: squares.join("") }));
}

export function drawAvatars() {
  const { members } = state.room;
  const more = members.length - AVATARS_SHOWN;
  const finished = members.filter((member) => member.done).length;
  byId("see-group").replaceChildren(...members.slice(0, AVATARS_SHOWN).map(avatar), more > 0 ? `+${more}` : "");
  byId("see-group").setAttribute("aria-label", `See the group: ${finished} of ${members.length} finished`);
}

function memberRow(member) {
  const isMe = member.seat === state.me?.seat;
  const notes = [isMe && "you", member.person && "signed in"].filter(Boolean).join(", ");
  const remove = () => confirmSheet(`Remove ${member.name}?`, "Their answers are deleted and no longer count.", "Remove",
    () => asHost("DELETE", `/members/${member.seat}`));
  return element("li", {}, avatar(member),
    element("span", { class: "what" }, element("bdi", {}, member.name), notes && element("span", { class: "quiet" }, ` (${notes})`)),
    element("span", { class: member.done ? "state done" : "state quiet" }, member.done ? "Finished" : `${member.answered} answered`),
    mine().host && button("×", { class: "remove", "aria-label": `Remove ${member.name}`, onclick: remove }));
}

function answerRows() {
  const answers = new Map((state.me?.answers ?? []).map((answer) => [answer.item, answer]));
  const cards = new Map([...listed.options.map((option) => [option.item, option]), ...answers]);
  return [...cards.values()].map((card) => {
    const word = WORDS[card.value] ?? "Answer";
    const look = card.value && { "data-value": "", ...(card.value > 0 && { "--tint": `var(--grade-${card.value})` }) };
    return element("li", {}, element("bdi", { class: "what" }, card.title),
      state.me && button(word, { ...look, "aria-label": `${word}: ${card.title}`, onclick: () => showCard(card) }));
  });
}

function headline() {
  const { members, settled } = state.room;
  const waiting = members.filter((member) => !member.done).length;
  const next = mine().host ? "Show the pick when everyone is here." : "The pick appears here when the host shows it.";
  if (members.length === 0) return ["Invite your friends", "They scan the code, and need no account."];
  if (members.length === 1) return ["Waiting for friends", "They scan the code, and need no account."];
  if (settled) return ["It has settled", `More answers are unlikely to change it. ${next}`];
  if (waiting === 0) return ["Everyone has finished", next];
  const still = `${counted(waiting, "person is", "people are")} still answering.`;
  return [state.me && !state.card ? "That's all from you" : "Answers are coming in", still];
}

const isReady = ({ members, settled }) => members.length > 1 && (settled || members.every((member) => member.done));

export function drawGroup(arriving) {
  const { room, me, card } = state;
  const [heading, hint] = headline();
  if (!arriving && heading !== byId("group-heading").textContent) speak(heading);
  setText("group-heading", heading);
  setText("group-hint", hint);
  fill(byId("members"), room.members.map(memberRow), byId("group-heading"));
  const rows = answerRows();
  fill(byId("answers"), rows);
  setText("review-heading", me ? "Your private answers" : `The options (${rows.length})`);
  setText("resume", me ? "Back to my questions" : "Join in");
  if (arriving) byId("invite").open = !me || room.members.length < 2;
  byId("close").classList.toggle("primary", isReady(room));
  byId("resume").classList.toggle("primary", !(mine().host && isReady(room)));
  reveal({
    review: rows.length > 0,
    resume: card || !me,
    close: mine().host && room.members.some((member) => member.answered > 0),
    leave: me,
    "undo-last": me?.answers.length && !card,
    "hand-over": mine().host,
  });
}

function close() {
  const waiting = state.room.members.filter((member) => !member.done).length;
  const warning = isReady(state.room) || !waiting ? "" : `${counted(waiting, "person has", "people have")} not finished. `;
  confirmSheet("Show everyone the pick?", `${warning}After this nobody can join or answer.`, "Show it", async () => {
    state.room = await asHost("POST", "/close");
    state.draw();
  });
}

async function share() {
  if (navigator.share) return navigator.share({ url: link.url }).catch(() => {});
  // The clipboard's own API is missing on plain HTTP.
  getSelection().selectAllChildren(byId("link"));
  if (document.execCommand("copy")) setText("share", "Copied");
}

async function handOver() {
  const { qr } = await asHost("GET", "/link?host=true");
  const warning = "Whoever scans this can show the pick and remove people, so keep it to yourself.";
  sheet({
    title: "Host from a phone",
    content: () => [element("div", { class: "qr" }, qrCode(qr, "A QR code of the host's link")), element("p", {}, warning)],
  });
}

export function setUpGroup({ join, left }) {
  const want = (screen) => () => {
    state.wanted = screen;
    state.draw();
  };
  byId("see-group").onclick = want("group");
  byId("resume").onclick = () => (state.me ? want(null)() : join());
  byId("close").onclick = byId("close-early").onclick = close;
  byId("undo-last").onclick = undo;
  byId("share").onclick = share;
  if (navigator.share) setText("share", "Share the link");
  byId("hand-over").onclick = act(handOver);
  byId("leave").onclick = () => confirmSheet("Leave the room?", "Your answers are deleted and no longer count.", "Leave",
    () => call("DELETE", `/members/${state.me.seat}`).catch(() => {}).then(left));
}
