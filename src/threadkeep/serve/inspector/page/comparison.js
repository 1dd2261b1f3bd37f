// One request beside the history that it was made from, a page of messages at a time.

import { get } from "./api.js";
import { badge, button, counted, el, number, quiet, show, svg, when } from "./dom.js";
import { text } from "./text.js";

const FATES = { kept: "kept", thoughtless: "thinking removed", clipped: "clipped", dropped: "dropped" };
const ROLES = { checkpoint: "Hand-over note from threadkeep", note: "Note from threadkeep" };
const MISSING = {
  erased: "What was sent for this request is gone. Forgetting erases the notes that threadkeep wrote for a thread, since they may quote what was forgotten.",
  none: "This request did not go through threadkeep. Its messages were imported, or came with a later request.",
};

function message({ role, ref, at, fate, tokens, parts, more }, whole) {
  return el("article", { class: fate },
    el("header", {}, el("b", {}, ROLES[role] ?? role), el("span", { title: when(at) }, [ref, counted(tokens, "token")].filter(Boolean).join(" · ")),
      FATES[fate] && (at || fate !== "kept") && badge(fate, FATES[fate])),
    text(parts, { more, whole, ours: fate === "ours" }));
}

function pane(route, label, fields, length, page, start) {
  const [list, range] = [el("div", { class: "messages", tabindex: 0, role: "region", "aria-label": label }), el("span")];
  const [earlier, later] = [button("Earlier", () => go(first - page)), button("Later", () => first + page < length && go(first + page))];
  let first;
  function go(to) {
    const from = (first = Math.max(0, Math.min(to, length - 1)));
    const whole = (n) => async () => (await get(route, { ...fields, first: from + n, whole: 1 }))[0].parts;
    range.textContent = `${number(first + 1)}–${number(Math.min(first + page, length))} of ${number(length)}`;
    earlier.setAttribute("aria-disabled", first === 0);
    later.setAttribute("aria-disabled", first + page >= length);
    show(list, async () => (await get(route, { ...fields, first })).map((each, n) => message(each, whole(n)))).then(() => (list.scrollTop = 0));
  }
  if (length) go(start);
  return { go, list, pager: (length > page || start > 0) && el("div", { class: "pager" }, range, earlier, later) };
}

function map(runs, length, go) {
  const click = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    go(Math.floor(((clientX - left) / width) * length));
  };
  return svg("svg", { class: "map", viewBox: `0 0 ${length} 1`, preserveAspectRatio: "none", "aria-hidden": "true", click },
    runs.map((run) => svg("rect", { class: run.fate, x: run.first, width: run.length, height: 1 })));
}

function explanation({ fates: { dropped, clipped, thoughtless }, checkpoint }) {
  const were = (count) => `${counted(count, "message")} ${count === 1 ? "was" : "were"}`;
  if (!dropped && !clipped && !thoughtless) return "Nothing was cut.";
  return [
    dropped ? `${were(dropped)} ${checkpoint ? "replaced by the hand-over note" : "dropped, with no hand-over note"}.` : "No message had to be dropped.",
    clipped && `${were(clipped)} clipped to fit: what was not sent is struck out in the full history.`,
    thoughtless && `${were(thoughtless)} sent without the model's thinking, which a provider may refuse after a compaction.`,
  ].filter(Boolean).join(" ");
}

// `heading` names the left side. `before` is a sentence that leads the explanation.
export async function comparison(fields, heading, before) {
  const summary = await get("request", fields);
  const { record, tokens, fates, runs, notes, page, lengths } = summary;
  const known = record === "whole";
  const sent = pane("sent", heading, fields, lengths.sent, page, 0);
  // Open where the history stops being dropped, since that is what one comes to see.
  const edge = runs.findLast((run) => run.fate === "dropped");
  const history = pane("history", "Full history", fields, lengths.history, page, edge ? edge.first + edge.length - 2 : 0);
  const tally = Object.keys(FATES).filter((fate) => fates[fate]).map((fate) => el("span", { class: `key ${fate}` }, `${number(fates[fate])} ${FATES[fate]}`));
  return [
    el("p", { id: "explanation" }, known ? `${before} ${explanation(summary)}`.trim() : MISSING[record]),
    notes.map((note) => quiet(note)),
    el("div", { class: known ? "panes" : "panes single" },
      known && el("section", { id: "sent" }, el("h3", {}, heading, el("small", {}, counted(tokens.sent, "token"))), sent.pager, sent.list),
      el("section", { id: "history" },
        el("h3", {}, "Full history", el("small", {}, counted(tokens.full, "token"))),
        known && map(runs, lengths.history, history.go), el("div", { class: "spread" }, quiet(tally), history.pager), history.list)),
  ];
}
