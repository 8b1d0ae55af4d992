// One person's own things: their ratings, standing limits, key and data.

import { get, one, post, put, record, remove } from "./api.js";
import { conditionEditor } from "./conditions.js";
import { announce, button, element, field, fill, nameBox, quiet, toggle } from "./dom.js";
import { importControl } from "./import.js";
import { rater } from "./rater.js";
import { sheet } from "./sheet.js";
import { changed, join, leave, service } from "./state.js";
import { showWishes } from "./wishes.js";

const part = (title, ...content) =>
  element("details", { class: "part" }, element("summary", {}, title), element("div", {}, ...content));

function ratings(name, fail) {
  const { kind, grades } = service;
  const [given, rates] = [new Map(), kind === "rating"];
  const rate = (item, value = null) => record("feedback", { member: name, ratings: { [item]: value } });
  // Amounts add up, so there a second grade would not replace the first.
  const list = rater({ grades: rates ? grades : grades.slice(-1), given, fail, rate, once: !rates });
  // Others may be looking, so what someone said before stays hidden until they ask for it.
  async function showEarlier(on) {
    const earlier = on ? (await get(`${one("users", name)}/ratings`)).ratings : [];
    given.clear();
    for (const { item, value } of earlier) given.set(item, value);
    list.refresh();
  }
  return { ...list, nodes: [rates && toggle("Show my earlier ratings", false, (on) => showEarlier(on).catch(fail)), list.node] };
}

function limits(name, fail, save) {
  const editor = element("div");
  const node = part("Limits", quiet("They hold whenever you are in the group. An option that does not say is left out too."), editor);
  async function load() {
    const { limits: conditions } = await get(one("users", name));
    const onchange = (limits) => save(() => put(one("users", name), { limits }));
    fill(editor, [
      conditionEditor({ attributes: service.attributes, conditions, onchange, operator: "!=" }),
      !service.attributes.length && quiet("No option has any facts yet, so there is nothing to limit."),
    ]);
  }
  node.addEventListener("toggle", () => node.open && load().catch(fail));
  return node;
}

function ownData(name, fail, erased) {
  const path = one("users", name);
  const shown = element("div", { role: "status" });
  async function download() {
    const file = new Blob([JSON.stringify(await get(`${path}/export`), null, 2)], { type: "application/json" });
    element("a", { href: URL.createObjectURL(file), download: "evenhand-export.json" }).click();
  }
  async function makeKey() {
    const { key } = await post(`${path}/keys`);
    fill(shown, [quiet(`With this key, ${name} reaches their own things and nobody else's. It is shown only once.`), element("code", {}, key)]);
  }
  async function erase() {
    if (!confirm(`Erase ${name}, with all their ratings and their part in every choice? It cannot be undone.`)) return;
    await remove(path);
    announce(`Erased: ${name}.`);
    erased();
  }
  const action = (label, act) => button(label, { onclick: () => act().catch(fail) });
  const givesKeys = sessionStorage.getItem("token") && !service.user;
  return part("Your data",
    element("p", { class: "actions" }, action("Download it", download), givesKeys && action("Make a personal key", makeKey), action("Erase it", erase)),
    shown);
}

/** The `nodes` of a person's panel, and `settled`, which waits for their last tap to be saved. */
export function ownThings(name, fail, erased) {
  let saving = Promise.resolve();
  const save = (write) => (saving = saving.then(write).catch(fail));
  const rated = ratings(name, fail);
  const nodes = [
    element("div", {},
      limits(name, fail, save),
      part("Bring your history", importControl(name, () => (service.user ? rated.refresh() : showWishes().then(rated.refresh, fail)))),
      ownData(name, fail, erased)),
    ...rated.nodes,
  ];
  return { nodes, settled: () => Promise.all([saving, rated.settled()]) };
}

export function openPerson(name, onclose = changed) {
  let own;
  const erased = () => {
    leave(name);
    document.querySelector("dialog.sheet").close();
  };
  sheet({
    title: `What does ${name} like?`,
    content: (fail) => (own = ownThings(name, fail, erased)).nodes,
    onclose: () => own.settled().then(onclose),
  });
}

/** Make a person, unless they exist, and add them to the company. */
export async function signUp(name) {
  const { user } = await put(one("users", name), {});
  join(user);
  return user;
}

export function addPerson(typed = "") {
  const box = Object.assign(nameBox(), { value: typed });
  let added;
  sheet({
    title: "Add a person",
    content: () => [quiet("Their ratings are kept, and so is whose turn it is."), field("Name", box)],
    action: "Add",
    submit: async () => (added = await signUp(box.value.trim())),
    onclose() {
      if (!added) return;
      changed();
      openPerson(added);
    },
  });
}
