// Joining: as a guest with a name, or as oneself with a personal key.

import { conditionEditor, parsed } from "../conditions.js";
import { byId } from "../dom.js";
import { call, mine, note } from "./calls.js";
import { recall, remember, secret } from "./memory.js";
import { act, counted, reveal, setText } from "./view.js";

let invitation;
let withKey = false;
let limits = [];

/** The service's own page keeps its key under this name, until the tab closes. */
export const signedInKey = () => sessionStorage.getItem("token");

export function invite(given) {
  invitation = given;
  const before = recall(`series/${invitation.series}`);
  byId("name").value ||= before.name ?? "";
  withKey = Boolean(invitation.person || before.person);
  const { attributes } = invitation;
  const setLimits = (conditions) => {
    limits = conditions;
    setText("limits-heading", limits.length ? `You have ${counted(limits.length, "limit")}` : "Anything you can't have?");
  };
  setLimits((before.limits ?? []).filter((limit) => attributes.some(({ name }) => name === parsed(limit).name)));
  byId("limit-editor").replaceChildren(conditionEditor({ attributes, conditions: limits, onchange: setLimits, operator: "!=" }));
  reveal({ limits: attributes.length > 0 });
}

export function drawJoin() {
  const known = withKey && invitation.person;
  const here = invitation.members;
  setText("crowd", here ? `${counted(here, "person is", "people are")} here.` : "You are the first.");
  reveal({ "name-field": !withKey, "key-field": withKey && !known, "no-limits": withKey && !invitation.catalogue });
  byId("name").disabled = withKey;
  byId("personal-key").disabled = !withKey || Boolean(known);
  setText("join-button", known ? `Join as ${known}` : "Join");
  setText("switch-identity", withKey ? "Join as a guest instead" : "I have a personal key");
}

export function setUpJoin(entered) {
  byId("switch-identity").onclick = () => {
    withKey = !withKey;
    drawJoin();
    byId(withKey ? "personal-key" : "name").focus();
  };
  byId("join-form").onsubmit = act(async () => {
    const series = `series/${invitation.series}`;
    if (withKey) {
      const personal = invitation.person ? signedInKey() : byId("personal-key").value.trim();
      note({ key: (await call("POST", "/members", { body: { limits }, key: personal })).key });
      remember(series, { person: true, limits });
    } else {
      note({ joining: { series, name: byId("name").value, limits, retry: secret() } });
      await joinAsGuest();
    }
    await entered();
  });
}

/** The attempt is remembered until it is answered, so that a reload half-way through finds the same seat. */
export async function joinAsGuest() {
  const { series, name, limits, retry } = mine().joining;
  try {
    const { key } = await call("POST", "/members", { body: { name, limits }, key: recall(series).key ?? null, retry });
    note({ key });
    remember(series, { person: false, key, name, limits });
  } finally {
    note({ joining: undefined });
  }
}
