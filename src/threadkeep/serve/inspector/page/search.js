// Recall, with what each feature of the ranking added to a passage's score.

import { address, remember } from "./address.js";
import { get } from "./api.js";
import { el, quiet, show, svg, when } from "./dom.js";

const LEAST_SHOWN = 0.2;

function hit({ ref, thread, author, at, text, score, reasons, remark }, rank, widest) {
  const all = Object.entries(reasons).sort((a, b) => b[1] - a[1]);
  const rest = all.filter(([, value]) => Math.abs(value) < LEAST_SHOWN).reduce((sum, [, value]) => sum + value, 0);
  const shown = [...all.filter(([, value]) => Math.abs(value) >= LEAST_SHOWN), ...(Math.abs(rest) >= 0.05 ? [["the rest", rest]] : [])];
  const reason = ([name, value]) => el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, value.toFixed(1)),
    el("td", {}, svg("svg", { width: 90, height: 8, "aria-hidden": "true" },
      svg("rect", { class: value < 0 ? "against" : "for", width: (90 * Math.abs(value)) / widest, height: 8 }))));
  return el("article", { class: "hit" },
    el("div", {},
      el("header", {}, el("b", {}, `${rank + 1}. ${author}`), el("span", {}, `${ref} · ${thread} · ${when(at)}`)),
      el("pre", {}, text), remark && el("p", { class: "remark" }, remark)),
    el("details", {}, el("summary", {}, "Why it ranks here"),
      el("table", {}, el("caption", {}, `What each signal adds to its score of ${score.toFixed(1)}`), shown.map(reason))));
}

export function search({ scope }) {
  const query = el("input", { type: "search", "aria-label": "Search", placeholder: "Ask as the agent would", value: address().query, required: true });
  const results = el("div", { id: "hits" }, quiet("Finds passages in every thread that shares this one's memory, as the agent's recall tool does."));
  async function find() {
    const { hits, close } = await get("search", { scope, query: query.value });
    const widest = Math.max(...hits.flatMap((each) => Object.values(each.reasons).map(Math.abs)));
    const found = hits.map((each, rank) => hit(each, rank, widest));
    if (close) return found;
    return [el("p", {}, "No close match."), hits.length > 0 && el("details", {}, el("summary", {}, "Show the nearest passages anyway"), found)];
  }
  function submit(event) {
    event.preventDefault();
    remember({ query: query.value });
    show(results, find);
  }
  if (query.value) show(results, find);
  return [el("form", { class: "inline", role: "search", submit }, query, el("button", {}, "Search")), results];
}
