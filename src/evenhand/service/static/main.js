// Start the page, and keep the open view in step with the form.

import { get, one, orNull, post } from "./api.js";
import { balance } from "./balance.js";
import { comparison } from "./compare.js";
import { button, byId, card, complain, fill, newest } from "./dom.js";
import { options } from "./options.js";
import { openPerson, ownThings } from "./person.js";
import { picks } from "./picks.js";
import { mountStart } from "./room/start.js";
import { startSetup } from "./setup.js";
import { changed, everyone, onChange, roomSettings, service, state } from "./state.js";
import { welcome } from "./welcome.js";
import { showWishes } from "./wishes.js";

function setBusy(busy) {
  state.busy = busy;
  byId("views").setAttribute("aria-busy", busy);
  byId("busy").hidden = !busy;
}

function startViews(views, scrollToFirst) {
  const names = Object.keys(views);
  let open = names[0];

  function reveal(id) {
    setBusy(false);
    for (const part of [...names, "empty", "alone", "retry"]) byId(part).hidden = part !== id;
  }

  const refresh = newest(
    async (signal) => {
      byId("problem").replaceChildren();
      setBusy(true);
      return everyone().length || views[open].needsCompany === false ? [await views[open].load(signal)] : [];
    },
    (loaded) => {
      if (loaded.length) views[open].show(loaded[0]);
      reveal(loaded.length ? open : "empty");
      if (scrollToFirst && byId("views").getBoundingClientRect().top > innerHeight / 2) byId("views").parentNode.scrollIntoView();
      scrollToFirst = false;
    },
    (error) => {
      if (error.field !== "detail") {
        reveal("retry");
        return complain(error);
      }
      fill(byId("raters"), state.members.map((name) => button(`Rate as ${name}`, { onclick: () => openPerson(name) })));
      return reveal("alone");
    },
  );

  function mark() {
    for (const name of names) {
      byId(`${name}-tab`).setAttribute("aria-selected", name === open);
      byId(`${name}-tab`).tabIndex = name === open ? 0 : -1;
    }
  }

  function turnTo(name) {
    open = name;
    mark();
    byId(`${name}-tab`).focus();
    refresh();
  }

  names.forEach((name, place) => {
    byId(`${name}-tab`).addEventListener("click", () => turnTo(name));
    byId(`${name}-tab`).addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step) turnTo(names.at((place + step) % names.length));
    });
  });
  mark();
  onChange(refresh);
  byId("retry").addEventListener("click", refresh);
}

function startSwitch(id, setting) {
  byId(id).checked = state[setting];
  byId(id).addEventListener("change", ({ target }) => {
    state[setting] = target.checked;
    changed();
  });
}

/** The last visit's company, without anyone who has been erased or whom this model lacks. */
async function recallCompany() {
  const isKnown = (member) => get(one("users", member)).catch(orNull);
  const known = await Promise.all(state.members.map(isKnown));
  state.members = state.members.filter((_, seat) => known[seat]);
}

/** A personal key reaches that person's own things, and rooms. */
async function startAlone(name) {
  service.attributes = (await get("attributes")).attributes;
  const erased = () => {
    sessionStorage.removeItem("token");
    location.reload();
  };
  fill(byId("own"), [card(`What does ${name} like?`, ...ownThings(name, complain, erased).nodes)]);
}

async function start() {
  Object.assign(service, await get("me"));
  mountStart(byId("rooms"), post, roomSettings);
  if (service.user) return startAlone(service.user);
  const [model, { contexts }, strategies] = await Promise.all([get("model"), get("contexts"), get("strategies"), recallCompany()]);
  if (model.generated) byId("about").textContent = "This data's people and titles are generated, not real.";
  const isEmpty = !model.items || !model.people;
  if (isEmpty) await welcome(model);
  await showWishes();
  startSetup(contexts, strategies);
  startViews({ picks, compare: comparison(strategies), balance, options }, isEmpty);
  startSwitch("details", "details");
  startSwitch("keep-seen", "keepSeen");
  byId("repeats").hidden = model.keeps_seen && !isEmpty;
  byId("together").hidden = false;
  changed();
}

start().catch(complain);
