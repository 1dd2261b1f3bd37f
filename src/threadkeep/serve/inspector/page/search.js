// Recall, with what each feature of the ranking added to a passage's score.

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
    el("table", {}, el("caption", {}, `Score ${score.toFixed(1)}`), shown.map(reason)));
}

export function search({ scope }) {
  const query = el("input", { type: "search", "aria-label": "Search", placeholder: "Ask as the agent would", required: true });
  const results = el("div", { id: "hits" }, quiet("Searches every thread of the scope, as the recall tool does."));
  function submit(event) {
    event.preventDefault();
    show(results, async () => {
      const hits = await get("search", { scope, query: query.value });
      const widest = Math.max(...hits.flatMap((each) => Object.values(each.reasons).map(Math.abs)));
      return hits.length ? hits.map((each, rank) => hit(each, rank, widest)) : quiet("Nothing matches.");
    });
  }
  return [el("form", { class: "inline", role: "search", submit }, query, el("button", {}, "Search")), results];
}
