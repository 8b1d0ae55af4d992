// "Start a room" on the service's page.

import { button, element } from "../dom.js";
import { everything } from "./memory.js";
import { openingSheet } from "./opening.js";

const EARLIER_SHOWN = 3;

/** Links to the last room of each series that this browser hosted, from which the next can be opened. */
function earlierRooms() {
  const hosted = everything().filter(([, room]) => room.host && room.series && !room.next);
  const link = ([path, { title }], place) => [place > 0 && ", ", element("a", { href: path }, title || "a room")];
  return hosted.length > 0 && element("p", { class: "quiet earlier" },
    "The same friends again? Turns carry over if you go on from ", hosted.slice(0, EARLIER_SHOWN).flatMap(link), ".");
}

/** `settings()` gives the page's wishes, vetoes and occasion, which hold for a room over the catalogue. */
export function mountStart(parent, post, settings) {
  const start = () => openingSheet({
    heading: "Start a room",
    catalogue: settings(),
    extra: earlierRooms(),
    open: (body, retry) =>
      post("rooms", body.options ? body : { ...body, ...settings() }, { "Idempotency-Key": retry }),
  });
  parent.append(button("Start a room", { class: "primary", onclick: start }));
}
