// The dialog in which a guest gives a name and rates a few items.

import { post } from "./api.js";
import { field, nameBox, quiet } from "./dom.js";
import { rater } from "./rater.js";
import { sheet } from "./sheet.js";
import { changed, everyone, service, state } from "./state.js";

// Minutes and counts have no way to say "no". There, a dislike is a veto while the guest is here.
const DISLIKE = { label: "Not for me", value: "dislike" };

export function addGuest() {
  const { kind, grades } = service;
  const [box, given] = [nameBox(), new Map()];

  async function submit() {
    const name = box.value.trim();
    if (everyone().includes(name)) throw new Error(`${name} is already here. Use another name.`);
    const dislikes = [...given.keys()].filter((item) => given.get(item) === DISLIKE.value);
    const ratings = Object.fromEntries([...given].filter(([item]) => !dislikes.includes(item)));
    // The service knows whether the name is free, and it is better to hear so in this dialog.
    await post("recommendations", { members: [], guests: { [name]: ratings }, k: 1 });
    state.guests.set(name, { ratings, dislikes });
    changed();
  }

  sheet({
    title: "Add a guest",
    content: (fail) => [
      quiet("A few ratings are enough. Nothing about a guest is kept."),
      field("Name", box),
      rater({ grades: kind === "rating" ? grades : [DISLIKE, ...grades], given, fail }).node,
    ],
    action: "Join the group",
    submit,
  });
}
