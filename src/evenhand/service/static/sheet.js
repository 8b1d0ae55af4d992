// A dialog whose content scrolls while its title and buttons stay in view.

import { button, element } from "./dom.js";

/**
 * Open one. `content(fail)` gives its nodes. With `submit`, it has Cancel and a button labelled
 * `action`, and closes when `submit` succeeds; without, that button only closes it.
 */
export function sheet({ title, content, action = "Done", submit, onclose }) {
  const problem = element("p", { role: "alert" });
  const fail = (error) => (problem.textContent = error.message);
  const primary = element("button", { class: "primary" }, action);
  async function onsubmit(event) {
    event.preventDefault();
    primary.disabled = true;
    try {
      if ((await submit?.()) !== false) dialog.close();
    } catch (error) {
      fail(error);
    }
    primary.disabled = false;
  }
  const dialog = element("dialog", { class: "sheet", "aria-label": title },
    element("form", { onsubmit },
      element("h2", {}, title),
      element("div", { class: "scrolling" }, content(fail)),
      problem,
      element("p", { class: "actions" }, submit && button("Cancel", { onclick: () => dialog.close() }), primary)));
  dialog.addEventListener("close", () => {
    dialog.remove();
    onclose?.();
  });
  document.body.append(dialog);
  dialog.showModal();
}

export const confirmSheet = (title, text, action, submit) =>
  sheet({ title, content: () => [element("p", {}, text)], action, submit });
