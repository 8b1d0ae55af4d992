// The same question under several strategies, side by side.

import { plain, post } from "./api.js";
import { byId, element, fill, labelOf, quiet, satisfactionBars, select } from "./dom.js";
import { changed, question } from "./state.js";

const withoutSource = (summary) => summary.replace(/ \([^()]*\d[^()]*\)/g, "");

export function comparison({ strategies, compare, default: onSlider }) {
  const compared = [...compare];
  const options = strategies.map(({ name }) => [name, name]);

  function column(answer, place, answers) {
    const onchange = ({ target }) => {
      compared[place] = target.value;
      changed();
    };
    const isAlone = (pick) =>
      answers.every((other) => other === answer || other.items.every(({ item }) => item !== pick.item));
    const line = (pick) => element("li", { class: isAlone(pick) ? "alone" : "" }, labelOf(pick));
    return element("div", { class: "column card" },
      select(options, compared[place], { onchange, "aria-label": `Strategy ${place + 1}` }),
      quiet(withoutSource(strategies.find(({ name }) => name === compared[place]).summary)),
      element("div", {}, element("ol", {}, answer.items.map(line)), answer.notices.map(plain).map(quiet)),
      element("div", {}, answer.satisfaction && satisfactionBars(answer)));
  }

  // A strategy that this data cannot serve says so in its own column.
  const ask = (strategy, signal) =>
    post("recommendations", { ...question(), ...(strategy !== onSlider && { strategy }) }, {}, signal)
      .catch((error) => (error.status === 422 && error.field !== "detail" ? { items: [], notices: [error.message] } : Promise.reject(error)));

  return {
    load: (signal) => Promise.all(compared.map((strategy) => ask(strategy, signal))),
    show(answers) {
      const served = answers.some(({ satisfaction }) => satisfaction)
        ? "Bars show how each list serves each of you."
        : "Turn Details on to see how each list serves each of you.";
      const key = quiet(`Items in bold are on one list only. ${served}`);
      fill(byId("compare"), [...answers.map(column), key]);
    },
  };
}
