// The form that opens a room, on the service's page and after a room's result.

import { inWords } from "../conditions.js";
import { element } from "../dom.js";
import { remember, secret } from "./memory.js";
import { sheet } from "../sheet.js";

/** `open(body, retryKey)` makes the call. With `catalogue`, the settings of a room over it, the options may be left empty. */
export function openingSheet({ heading, title = "", options = [], catalogue, extra, open }) {
  const name = element("input", { maxlength: 100, placeholder: "Dinner tonight", value: title });
  const list = element("textarea", { rows: 6, placeholder: "Pizza\nSushi\nThai" }, options.join("\n"));
  list.required = !catalogue;
  const conditions = (catalogue?.where ?? []).map(inWords).join("; ");
  const retries = {};
  sheet({
    title: heading,
    content: () => [
      element("label", {}, "What are you choosing?", name),
      element("label", {}, "Options, one on each line", list),
      catalogue && element("p", { class: "quiet" }, `Leave it empty to choose from the catalogue${conditions && ` (${conditions})`}.`),
      extra,
    ],
    action: "Open it",
    async submit() {
      const typed = list.value.split("\n").map((line) => line.trim()).filter(Boolean);
      const body = { title: name.value.trim(), ...(typed.length && { options: typed }) };
      const room = await open(body, (retries[JSON.stringify(body)] ??= secret()));
      remember(`room/${room.id}`, { host: room.host_key });
      // Not `join_url`: the keys are remembered for the address that this browser is using.
      location.assign(new URL(`../../room/${room.id}`, import.meta.url));
    },
  });
}
