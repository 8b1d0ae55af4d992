// Start the page, and keep the open view in step with the form.

import { get } from "./api.js";
import { balance } from "./balance.js";
import { comparison } from "./compare.js";
import { byId, complain, newest } from "./dom.js";
import { startGuests } from "./guest.js";
import { picks } from "./picks.js";
import { startSetup } from "./setup.js";
import { changed, everyone, onChange, state } from "./state.js";

function startViews(views) {
  const names = Object.keys(views);
  let open = names[0];

  function reveal(id) {
    for (const part of [...names, "empty"]) byId(part).hidden = part !== id;
  }

  const refresh = newest(
    async () => everyone().length && views[open].load(),
    (loaded) => {
      byId("problem").replaceChildren();
      if (loaded) views[open].show(loaded);
      reveal(loaded ? open : "empty");
    },
    (error) => {
      // What was on show answered another question.
      reveal(null);
      complain(error);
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
}

function startSwitch(id, setting) {
  byId(id).checked = false;
  byId(id).addEventListener("change", ({ target }) => {
    state[setting] = target.checked;
    changed();
  });
}

/** The last visit's company, without anyone who has been erased or whom this model lacks. */
async function recallCompany() {
  const isKnown = (member) => get("balance", { member }).then(() => true, ({ status }) => status !== 422);
  const known = await Promise.all(state.members.map(isKnown));
  state.members = state.members.filter((_, seat) => known[seat]);
}

async function start() {
  const [model, { contexts }, strategies] = await Promise.all([get("model"), get("contexts"), get("strategies")]);
  const invented = model.generated ? " Its people and titles are generated, not real." : "";
  byId("about").textContent = `Recommending from ${model.name}.${invented}`;
  await recallCompany();
  startSetup(contexts, strategies);
  startGuests(model.grades);
  startViews({ picks, compare: comparison(strategies), balance });
  startSwitch("details", "details");
  startSwitch("keep-seen", "keepSeen");
  byId("repeats").hidden = model.keeps_seen;
  changed();
}

start().catch(complain);
