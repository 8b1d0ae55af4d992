// Which screen shows, and keeping it up to date.

import { byId } from "../dom.js";
import { askAgainIfDue, drawAsking, loadMember, setUpAsking } from "./asking.js";
import { call, listen, mine, note, stopListening } from "./calls.js";
import { drawAvatars, drawGroup, loadLink, loadOptions, setUpGroup } from "./group.js";
import { drawJoin, invite, joinAsGuest, setUpJoin, signedInKey } from "./join.js";
import { drawResult, setUpResult } from "./result.js";
import { act, reveal, setText, state } from "./view.js";

const ENDINGS = {
  expired: ["This room is gone", "It has expired or was deleted, and its answers with it."],
  late: ["This room has closed", "The pick was made before you joined. Ask someone who was there."],
  out: ["You are no longer in this room", "Your answers were deleted."],
};
const SCREENS = { join: drawJoin, asking: drawAsking, group: drawGroup, result: drawResult, gone: drawGone };

let showing = null;
let ending = null;

function screen() {
  if (ending) return "gone";
  if (state.room?.state === "closed") return "result";
  if (state.wanted) return state.wanted;
  if (!state.room) return null;
  return state.card ? "asking" : "group";
}

function drawGone() {
  const [heading, hint] = ENDINGS[ending];
  setText("gone-heading", heading);
  setText("gone-hint", hint);
  reveal({ reopen: ending === "expired" && mine().host, rejoin: ending === "out" });
}

state.draw = () => {
  const [before, now] = [showing, screen()];
  if (!now) return;
  showing = now;
  reveal(Object.fromEntries(Object.keys(SCREENS).map((name) => [name, name === now])));
  reveal({ "see-group": now === "asking" });
  if (now === "asking") drawAvatars();
  SCREENS[now](now !== before, before !== null);
  if (now === before) return;
  // A question about a room that has moved on can no longer be answered.
  if (now === "result" || now === "gone") document.querySelector("dialog[open]")?.close();
  setText("problem", "");
  setText("spoken", "");
  scrollTo(0, 0);
  byId(now).querySelector("h2").focus({ preventScroll: true });
};

state.fail = (error) => {
  if (error.status === 404) return end("expired");
  if (error.status === 401 && mine().key) return unseated();
  state.draw();
  // An answer that came just too late needs no complaint: the pick is on the screen.
  if (showing !== "result" || error.status !== 409) setText("problem", error.message);
};

function end(reason) {
  stopListening();
  ending = reason;
  state.draw();
}

function unseated() {
  note({ key: undefined, unsent: undefined });
  Object.assign(state, { me: null, card: null, wanted: null });
  return mine().host ? enter().catch(state.fail) : end("out");
}

function showTitle(title) {
  setText("title", title || "Evenhand");
  document.title = title ? `${title} · Evenhand` : "Evenhand";
}

function update(room) {
  const before = state.room;
  // A slow reply may arrive after a newer event.
  if (before?.state === "closed" && room.state === "open") return;
  state.room = room;
  state.draw();
  if (room.state === "closed") return;
  if (before && before.options !== room.options) loadOptions().then(state.draw, state.fail);
  askAgainIfDue();
}

const follow = () => listen(update).catch(state.fail);

async function enter() {
  stopListening();
  const [room] = await Promise.all([call("GET", ""), loadOptions(), loadLink(), mine().key && loadMember()]);
  note({ title: room.title, series: room.series });
  showTitle(room.title);
  Object.assign(state, { room, wanted: null });
  follow();
}

async function join() {
  const invitation = await call("GET", "/invitation", { key: signedInKey() });
  showTitle(invitation.title);
  invite(invitation);
  ending = invitation.state === "closed" ? "late" : null;
  state.wanted = "join";
}

/** The host's key comes after the #, which is never sent. It must not stay in an address that gets shared. */
async function takeHostKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("host");
  if (!key) return;
  // A wrong key must not replace the right one. An expired room cannot tell, and its key opens the next.
  const refusal = await call("GET", "/link?host=true", { key }).then(() => null, (error) => error);
  if (!refusal || (refusal.status === 404 && !mine().host)) note({ host: key });
  history.replaceState(null, "", location.pathname);
}

const start = act(async () => {
  await takeHostKey();
  if (mine().joining) await joinAsGuest().catch(() => {});
  await (mine().key || mine().host ? enter() : join());
});

setUpJoin(enter);
setUpAsking();
setUpGroup({ join: act(join), left: unseated });
setUpResult(() => end("expired"));
byId("rejoin").onclick = act(join);
addEventListener("hashchange", start);
// A locked phone drops its connection without saying so, and a browser allows only six to a site.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) stopListening();
  else if (state.room && !ending) follow();
});
start();
