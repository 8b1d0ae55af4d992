// The dialog that keeps the present company under a name, and removes groups.

import { get, one, orNull, put, remove } from "./api.js";
import { announce, button, element, field, fill, listed, nameBox, newest, quiet } from "./dom.js";
import { sheet } from "./sheet.js";
import { changed, state } from "./state.js";

const SHOWN = 8;

function existing(box, fail) {
  const list = element("ul", { class: "found" });
  async function drop(group) {
    if (!confirm(`Remove the group ${group}? Its people stay.`)) return;
    await remove(one("groups", group)).catch(orNull);
    refresh();
  }
  const row = ({ group, members }) =>
    element("li", {}, element("div", { class: "item" }, element("div", {}, element("strong", {}, group), quiet(listed(members)))),
      button("Remove", { "aria-label": `Remove ${group}`, onclick: () => drop(group).catch(fail) }));
  const refresh = newest(
    (signal) => get("groups", { q: box.value, limit: SHOWN }, signal),
    ({ groups }) => fill(list, groups.map(row), box),
    fail,
  );
  box.addEventListener("input", refresh);
  refresh();
  return list;
}

export function saveGroup() {
  const box = nameBox();
  async function submit() {
    const name = box.value.trim();
    const old = await get(one("groups", name)).catch(orNull);
    if (old && !confirm(`${name} is now ${listed(old.members)}. Replace them?`)) return false;
    await put(one("groups", name), { members: state.members });
    return announce(`Saved: ${name}.`);
  }
  sheet({
    title: "Save as a group",
    content: (fail) => [quiet(`Next time, one tap adds ${listed(state.members)}.`), field("Name", box), existing(box, fail)],
    action: "Save",
    submit,
    onclose: changed,
  });
}
