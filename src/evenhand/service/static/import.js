// A person uploads their own export, and is told what came of it.

import { send } from "./api.js";
import { button, element } from "./dom.js";

const MOST_BYTES = 8 * 2 ** 20;

const counted = (number, noun) => `${number.toLocaleString("en-GB")} ${noun}${number === 1 ? "" : "s"}`;
const quiet = (text) => element("p", { class: "quiet" }, text);

function stacked(node) {
  Object.assign(node.style, { display: "grid", gap: ".5rem" });
  return node;
}

function titles(count, what, lines) {
  const more = count > lines.length ? [`and ${count - lines.length} more`] : [];
  return count > 0 && element("details", {},
    element("summary", {}, `${counted(count, "title")} ${what}`),
    element("ul", { class: "quiet" }, [...lines, ...more].map((line) => element("li", {}, line))));
}

function outcome({ rated, seen_as_liked: unrated, seen, wishes, new_entries, added_items }) {
  if (!(rated + seen + wishes)) return "Nothing in it is among the options here.";
  const found = [rated && `${rated} ${unrated ? "seen, and taken as liked" : "rated"}`, seen && `${seen} seen`, wishes && `${wishes} wished for`];
  const news = added_items ? ` Added ${counted(added_items, "option")}.` : new_entries ? "" : " All were known already.";
  return `Found ${found.filter(Boolean).join(", ")}.${news}`;
}

export function importControl(user, onDone) {
  const picker = element("input", { type: "file", accept: ".zip,.csv,.tsv,.txt,.json", onchange: pick });
  const profile = element("input", { maxlength: 100, autocomplete: "off", onkeydown: confirmProfile });
  const asking = stacked(element("div", { hidden: "" },
    element("label", {}, "Your profile", profile),
    element("p", {}, button("Read this profile", { onclick: () => upload() }))));
  const [problem, result] = ["alert", "status"].map((role) => element("div", { role }));
  let file;

  function pick() {
    [file] = picker.files;
    // Cleared, so that choosing the same file again is a change too.
    picker.value = profile.value = "";
    asking.hidden = true;
    if (file) upload();
  }

  function confirmProfile(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    upload();
  }

  function show(reply) {
    const doubts = reply.doubtful.map(({ title, candidates }) => `${title}: ${candidates.join(" or ")}?`);
    const addable = reply.can_add_items && reply.unmatched_count > 0;
    result.replaceChildren(...[
      element("p", {}, outcome(reply)),
      titles(reply.doubtful_count, "left out as doubtful", doubts),
      titles(reply.unmatched_count, "not among the options", reply.unmatched),
      addable && button(`Add ${reply.unmatched_count === 1 ? "it" : "them"} to the options`, { onclick: () => upload(true) }),
    ].filter(Boolean));
  }

  async function upload(addItems = false) {
    problem.replaceChildren();
    result.replaceChildren(quiet(`Reading ${file.name}…`));
    picker.disabled = true;
    try {
      if (file.size > MOST_BYTES) throw new Error("That is over 8 MB. Unpack it, and choose the ratings or the viewing history.");
      const own = profile.value.trim() && { profile: profile.value.trim() };
      const query = new URLSearchParams({ name: file.name, add_items: addItems, ...own });
      const headers = { "Content-Type": "application/octet-stream" };
      show(await send(`users/${encodeURIComponent(user)}/imports?${query}`, { method: "POST", body: file, headers }));
      asking.hidden = true;
      onDone();
    } catch (error) {
      result.replaceChildren();
      asking.hidden = error.field !== "profile";
      problem.textContent = asking.hidden ? error.message : error.message.replace(/ with "profile"\.$/, ".");
    } finally {
      picker.disabled = false;
      (asking.hidden ? picker : profile).focus();
    }
  }

  return stacked(element("div", {},
    quiet("From Letterboxd, IMDb, Trakt, Netflix, Goodreads, BoardGameGeek or Jellyfin. The file itself is not kept."),
    element("label", {}, "Your export, up to 8 MB", picker),
    problem, asking, stacked(result)));
}
