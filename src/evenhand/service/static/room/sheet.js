// A dialog with one action. It stays open, with the error, until the action succeeds.

import { button, element } from "../dom.js";

export function sheet({ title, content = [], action, run }) {
  const problem = element("p", { role: "alert" });
  const submit = action && element("button", { class: "primary" }, action);
  const cancel = button(action ? "Cancel" : "Done", { onclick: () => dialog.close() });
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      await run();
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    submit.disabled = false;
  }
  const dialog = element("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    element("form", { onsubmit },
      element("h2", {}, title), content, problem, element("div", { class: "actions" }, cancel, submit)));
  document.body.append(dialog);
  dialog.showModal();
}

export const confirmSheet = (title, text, action, run) =>
  sheet({ title, content: [element("p", {}, text)], action, run });
