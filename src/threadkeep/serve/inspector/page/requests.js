// A thread's chart, and the controls that choose a request and an alternative to it.

import { get } from "./api.js";
import { chart } from "./chart.js";
import { comparison } from "./comparison.js";
import { button, counted, el, number, quiet, show } from "./dom.js";

const stat = (value, label) => el("div", {}, el("strong", {}, value), el("span", {}, label));
const key = (name, label) => el("span", { class: `key ${name}` }, label);

export async function requests(where, { strategies }) {
  const data = await get("chart", where);
  const { sent, full, compactions, saved, prices } = data;
  const highest = sent.reduce((a, b) => Math.max(a, b));
  const request = el("input", { type: "range", min: 0, max: sent.length - 1, value: sent.length - 1, input: moved });
  const budget = el("input", { type: "range", min: 500, max: Math.max(4000, 2 * highest, data.budget), step: 100, value: data.budget || highest, input: tried });
  const strategy = el("select", { change: moved },
    el("option", { value: "" }, "as it was sent"), strategies.map((name) => el("option", {}, name)));
  const [position, tokens, result] = [el("b"), el("b"), el("div")];
  const figure = chart(data, go);
  let timer;

  function go(to) {
    if (to === undefined) return;
    request.value = to;
    moved();
  }

  function tried() {
    strategy.value ||= strategies[0];
    moved();
  }

  function moved() {
    position.textContent = `${number(+request.value + 1)} of ${number(sent.length)}`;
    tokens.textContent = strategy.value ? number(+budget.value) : "move to try";
    figure.select(+request.value);
    const fields = { ...where, request: request.value, strategy: strategy.value, budget: budget.value };
    clearTimeout(timer);
    timer = setTimeout(() => show(result, () => comparison(fields)), strategy.value ? 300 : 80);
  }

  moved();
  const percent = Math.round(Math.abs(saved) * 100);
  return [
    el("div", { class: "stats" },
      stat(number(full.at(-1)), "tokens of history"),
      stat(number(highest), "most ever sent"),
      stat(number(compactions.length), compactions.length === 1 ? "compaction" : "compactions"),
      stat(`${percent}%`, saved < 0 && percent ? "more input cost" : "of input cost saved")),
    figure,
    quiet(key("sent", "sent"), key("full", "full history"), key("cut", "compaction"),
      `Tokens of messages by request (${data.tokenizer === "estimate" ? "estimated high" : data.tokenizer}). `,
      `Cost counts cached input at ${prices.read} and the rest at ${prices.write}.`),
    el("div", { class: "controls" },
      el("label", { class: "wide" }, el("span", {}, "Request ", position), request),
      compactions.length > 0 && el("div", { role: "group", "aria-label": counted(compactions.length, "compaction") },
        button("‹ Cut", () => go(compactions.findLast((n) => n < +request.value)), { "aria-label": "Previous compaction" }),
        button("Cut ›", () => go(compactions.find((n) => n > +request.value)), { "aria-label": "Next compaction" })),
      el("label", {}, el("span", {}, "Strategy"), strategy),
      el("label", {}, el("span", {}, "Budget ", tokens), budget)),
    result,
  ];
}
