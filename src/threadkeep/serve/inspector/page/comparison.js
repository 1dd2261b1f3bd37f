// One request beside the history that it was made from, a page of messages at a time.

import { get } from "./api.js";
import { badge, button, counted, el, number, quiet, show, svg, when } from "./dom.js";

const FOLDED = { lines: 8, characters: 700 };

function message({ role, ref, at, fate, tokens, parts }) {
  const text = parts.map(([part]) => part).join("");
  const long = fate !== "ours" && (text.length > FOLDED.characters || text.split("\n").length > FOLDED.lines);
  const body = el("pre", { class: long && "folded" }, parts.map(([part, kept]) => (kept ? part : el("del", {}, part))));
  const unfold = ({ target }) => (target.textContent = body.classList.toggle("folded") ? "Show all" : "Show less");
  return el("article", { class: fate },
    el("header", {}, el("b", {}, role), el("span", { title: when(at) }, [ref, counted(tokens, "token")].filter(Boolean).join(" · ")),
      (at || fate === "clipped") && badge(fate)),
    body, long && button("Show all", unfold, { class: "plain" }));
}

function pane(route, fields, length, page, start) {
  const [list, range] = [el("div", { class: "messages", tabindex: 0, role: "region", "aria-label": route }), el("span")];
  let first;
  function go(to) {
    first = Math.max(0, Math.min(to, length - 1));
    range.textContent = `${number(first + 1)}–${number(Math.min(first + page, length))} of ${number(length)}`;
    show(list, async () => (await get(route, { ...fields, first })).map(message)).then(() => (list.scrollTop = 0));
  }
  go(start);
  const pager = el("div", { class: "pager" }, range,
    button("Earlier", () => go(first - page)), button("Later", () => first + page < length && go(first + page)));
  return { go, list, pager: (length > page || start > 0) && pager };
}

function map(runs, length, go) {
  const click = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    go(Math.floor(((clientX - left) / width) * length));
  };
  return svg("svg", { class: "map", viewBox: `0 0 ${length} 1`, preserveAspectRatio: "none", "aria-hidden": "true", click },
    runs.map((run) => svg("rect", { class: run.fate, x: run.first, width: run.length, height: 1 })));
}

export async function comparison(fields) {
  const { tokens, fates, runs, notes, page, lengths } = await get("request", fields);
  const sent = pane("sent", fields, lengths.sent, page, 0);
  // Open where the history stops being dropped, since that is what one comes to see.
  const edge = runs.findLast((run) => run.fate === "dropped");
  const history = pane("history", fields, lengths.history, page, edge ? edge.first + edge.length - 2 : 0);
  const tally = ["kept", "clipped", "dropped"].map((fate) => el("span", { class: `key ${fate}` }, `${number(fates[fate] ?? 0)} ${fate}`));
  return [
    notes.map((note) => quiet(note)),
    el("div", { class: "panes" },
      el("section", { id: "sent" },
        el("h3", {}, fields.strategy ? `What the model would see with ${fields.strategy}` : "What the model saw", el("small", {}, counted(tokens.sent, "token"))),
        sent.pager, sent.list),
      el("section", { id: "history" },
        el("h3", {}, "Full history", el("small", {}, counted(tokens.full, "token"))),
        map(runs, lengths.history, history.go), el("div", { class: "spread" }, quiet(tally), history.pager), history.list)),
  ];
}
