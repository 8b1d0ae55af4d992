// Recording a choice. The list stays as it is until someone says "Done", so a second tap hits nothing new.

import { orNull, record, remove } from "./api.js";
import { announce, button, byId, complain, element, fill, labelOf } from "./dom.js";
import { changed, gathering, onChange, state } from "./state.js";

let held = false;

function hold(on) {
  held = on;
  byId("picks").classList.toggle("held", on);
}
onChange(() => hold(false));

/** Let the list move on, if it was being held on a choice. */
export const release = () => held && changed();

/** The button that records this item, and the box under it that says what happened. */
export function chooser(entry) {
  const box = element("div", { class: "outcome", role: "status" });
  const say = (text, ...buttons) => fill(box, [element("p", {}, text), element("p", { class: "actions" }, buttons)]);

  async function undo({ id }) {
    await remove(`choices/${id}`).catch(orNull);
    announce(`Taken back: ${labelOf(entry)}.`);
    changed();
  }

  async function choose(repeat) {
    hold(true);
    fill(box, [element("p", {}, "Recording…")], opener);
    try {
      const choice = await record("choices", { ...gathering(), item: entry.item, repeat });
      // The same width, so that no other button moves under the finger.
      opener.style.width = `${opener.offsetWidth}px`;
      opener.textContent = "✓ Chosen";
      say(`Recorded: ${labelOf(entry)}. Enjoy!`,
        button("Done", { class: "primary", onclick: changed }),
        button("Undo", { onclick: () => undo(choice).catch(complain) }));
    } catch (error) {
      if (error.field === "repeat") {
        say(`${labelOf(entry)} was recorded for the same people a few minutes ago. Is this a second time?`,
          button("No, that was it", { class: "primary", onclick: changed }),
          button("Yes, record it again", { onclick: () => choose(true) }));
      } else {
        hold(false);
        fill(box, [element("p", { role: "alert" }, error.message)]);
      }
    }
  }

  const opener = button("We chose this", {
    class: "choose",
    "aria-label": `We chose this: ${labelOf(entry)}`,
    onclick: () => held || state.busy || choose(false),
  });
  return [opener, box];
}
