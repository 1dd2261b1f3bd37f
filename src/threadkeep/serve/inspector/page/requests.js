// A thread's chart and cost, and the controls that choose a request and an alternative to it.

import { address, remember } from "./address.js";
import { get } from "./api.js";
import { chart } from "./chart.js";
import { comparison } from "./comparison.js";
import { button, el, number, quiet, show } from "./dom.js";

const stat = (value, label) => el("div", {}, el("strong", {}, value), el("span", {}, label));
const key = (name, label) => el("span", { class: `key ${name}` }, label);
const dollars = (value) => value.toLocaleString("en", { style: "currency", currency: "USD", maximumFractionDigits: value < 0.01 ? 4 : value < 1 ? 3 : 2 });

function tokensIn(typed) {
  const [, digits, thousands] = /^(\d[\d,_]*(?:\.\d+(?= ?k))?) ?(k)?$/i.exec(typed.trim()) ?? [];
  const tokens = Math.round(digits?.replace(/[,_]/g, "") * (thousands ? 1000 : 1));
  if (tokens > 0 && tokens < 1e9) return tokens;
  throw new Error(`“${typed}” is not a number of tokens. Write it like 8000 or 8k.`);
}

async function cost(where) {
  const { source, saved, spent, without } = await get("cost", where);
  if (source === "none") return [];
  const percent = Math.round(Math.abs(saved) * 100);
  const verdict = percent ? `About ${percent}% ${saved < 0 ? "more expensive" : "cheaper"}` : "About the same cost";
  const grounds = {
    recorded: () => `: ${dollars(spent)} by the usage that the provider reported, against an estimated ${dollars(without)} without threadkeep.`,
    logged: () => `: an estimated ${dollars(spent)}, against ${dollars(without)} by the usage in the log. Both include the client's prompt and tools.`,
    unlogged: () => `: an estimated ${dollars(spent)}, against an estimated ${dollars(without)} without threadkeep.`,
    counts: () => `${percent ? " than" : " as"} never cutting, by an estimate for these messages' input with a prompt cache.`,
  };
  return [el("b", {}, verdict), grounds[source]()];
}

export async function requests(where, { strategies }, { replay }) {
  const data = await get("chart", where);
  const { sent, full, compactions } = data;
  const theirs = replay?.client_compactions ?? [];
  const highest = sent.reduce((a, b) => Math.max(a, b), 0);
  const given = address();
  const request = el("input", { type: "range", min: 1, max: sent.length, value: +given.request || sent.length, input: moved });
  const budget = el("input", { value: given.budget ?? (data.budget || 8000), size: 9, change: tried });
  const strategy = el("select", { change: moved },
    el("option", { value: "" }, replay ? "as replayed" : "as it was sent"),
    strategies.map((name) => el("option", { selected: name === given.strategy }, name)));
  const [position, price, result] = [el("b"), el("p", { id: "cost" }), el("div")];
  const figure = chart(data, theirs, go);
  let timer;

  function go(to) {
    if (to === undefined) return;
    request.value = to + 1;
    moved();
  }

  function tried() {
    strategy.value ||= strategies.includes(replay?.strategy) ? replay.strategy : strategies[0];
    moved();
  }

  function compare() {
    const at = request.value - 1, name = strategy.value;
    if (name) {
      const tokens = tokensIn(budget.value);
      return comparison({ ...where, request: at, strategy: name, budget: tokens }, `What the model would see with ${name}`,
        `A trial: the whole history so far, fitted once into ${number(tokens)} tokens of messages, with the thread's goal, rules, pins and facts.`);
    }
    const cut = compactions.findLast((n) => n <= at);
    const before = [
      theirs.includes(at) && "In the real session, the client compacted here by itself.",
      cut === at ? "threadkeep compacted at this request." : cut !== undefined && `Request ${number(cut + 1)} had the latest compaction.`];
    return comparison({ ...where, request: at }, replay ? "What the model would have seen" : "What the model saw", before.filter(Boolean).join(" "));
  }

  function draw() {
    position.textContent = `${number(+request.value)} of ${number(sent.length)}`;
    figure.select(request.value - 1);
  }

  function moved() {
    draw();
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!result.isConnected) return;
      remember({ request: request.value, strategy: strategy.value, budget: strategy.value && budget.value });
      show(result, compare);
    }, 200);
  }

  draw();
  show(result, compare);
  show(price, () => cost(where));
  return [
    el("div", { class: "stats" },
      stat(number(full.at(-1)), "tokens of history"),
      highest > 0 && [stat(number(highest), "tokens in the largest request"), stat(number(compactions.length), compactions.length === 1 ? "compaction" : "compactions")]),
    price,
    figure,
    quiet(highest > 0 && key("sent", replay ? "would be sent" : "sent"), key("full", "full history"),
      compactions.length > 0 && key("cut", "compaction"), theirs.length > 0 && key("theirs", "the client's own compaction")),
    quiet(`The chart has the tokens of each request${data.tokenizer === "estimate" ? ", estimated high" : ""}. The system prompt and tools are not shown or counted`,
      data.budget && !replay ? ", though they take a share of the budget." : "."),
    el("div", { class: "controls" },
      el("label", { class: "wide" }, el("span", {}, "Request ", position), request),
      compactions.length > 0 && el("div", { role: "group", "aria-label": "Compactions" }, el("span", {}, "Compaction"),
        button("‹ Previous", () => go(compactions.findLast((n) => n < request.value - 1)), { "aria-label": "Previous compaction" }),
        button("Next ›", () => go(compactions.find((n) => n > request.value - 1)), { "aria-label": "Next compaction" })),
      el("label", {}, el("span", {}, "Try a strategy"), strategy),
      el("label", {}, el("span", {}, "Try a budget"), budget)),
    result,
  ];
}
