// Pins, rules and facts, with where each came from and the changes that can be made to it.

import { change, get } from "./api.js";
import { announce, badge, button, counted, el, fill, quiet, show, when } from "./dom.js";
import { mayForget } from "./forget.js";
import { text } from "./text.js";

const MOST = 100;

const source = ({ ref, message }) => el("blockquote", {}, el("b", {}, `Message ${ref}`), text([[message, true]]));
const grounds = (label, load) => {
  const body = el("div");
  return el("details", { toggle: ({ target }) => target.open && show(body, load) }, el("summary", {}, label), body);
};

export async function memory(where) {
  const [pins, rules, facts] = ["pins", "rules", "facts"].map((id) => el("div", { id, tabindex: -1 }));
  const filter = el("input", { type: "search", "aria-label": "Filter facts", placeholder: "Filter facts", input: drawFacts });
  const ended = el("input", { type: "checkbox", change: drawFacts });
  let known;

  async function act(fields, done, list) {
    try {
      await change({ scope: where.scope, ...fields });
      await load();
      announce(done);
      list.focus({ preventScroll: true });
    } catch (error) {
      announce(error.message);
    }
  }

  function form(label, value, verb, submit) {
    const input = el("input", { "aria-label": label, placeholder: label, value, required: true });
    const send = (event) => (event.preventDefault(), submit(input.value));
    return el("form", { class: "inline", submit: send }, input, el("button", {}, verb));
  }

  // A button that gives way to a form, and comes back on Escape.
  function editor(label, ...formed) {
    const opener = button(label, () => {
      const opened = form(...formed);
      opened.addEventListener("keydown", ({ key }) => key === "Escape" && (opened.replaceWith(opener), opener.focus()));
      opener.replaceWith(opened);
      opened.firstChild.select();
    });
    return opener;
  }

  const forget = (label, fields, list) => button(label, async () => {
    const agreed = await mayForget({ scope: where.scope, ...fields }).catch((error) => announce(error.message));
    if (agreed) act({ action: "forget", ...fields }, "Forgotten.", list);
  }, { class: "danger" });
  const pin = (text) => act({ action: "pin", text }, "Pinned.", pins);
  const row = (content, actions, more) => el("article", { class: "row" }, el("p", {}, content), el("div", { class: "actions" }, actions), more);

  function ruleRow({ rule, later, withdrawn }) {
    const sources = [rule, later].filter((each) => each?.ref);
    return row(
      [withdrawn ? el("del", {}, rule.text) : rule.text, withdrawn && badge("withdrawn"), later && el("small", {}, `Later: ${later.text}`)],
      [!withdrawn && editor("Pin", "The rule as it should stand", rule.text, "Pin", pin),
        rule.ref && forget("Forget its message", { message: rule.ref }, rules)],
      grounds("Source", () => Promise.all(sources.map(async ({ ref }) => source({ ref, message: await get("message", { scope: where.scope, ref }) })))));
  }

  function factRow(fact) {
    const [active, named] = [fact.status === "active", { fact: fact.memory_id }];
    const value = (each) => el("li", {}, each.object, badge(each.status), el("small", {}, `${when(each.stated_at)}, said by ${each.author}`));
    return row(
      [el("span", { class: "quiet" }, `${fact.subject} / ${fact.predicate}: `), el(active ? "b" : "del", {}, fact.object),
        fact.date && fact.date !== fact.object && ` (${fact.date})`,
        !active && badge(fact.status), active && fact.requires_confirmation && badge("tentative"), active && fact.conflicts_with.length > 0 && badge("disputed"),
        fact.source_text && el("small", {}, `“${fact.source_text}”`)],
      [active && fact.requires_confirmation && button("Confirm", () => act({ action: "confirm", ...named }, "Confirmed.", facts)),
        active && editor("Correct", "The right value", fact.object, "Save", (text) => act({ action: "correct", text, ...named }, "Corrected.", facts)),
        active && button("Pin", () => act({ action: "pin", ...named }, "Pinned.", pins)),
        forget("Forget", named, facts)],
      grounds("Sources and history", async () => {
        const why = await get("why", { scope: where.scope, ...named });
        return [why.sources.map(source), el("ol", {}, why.history.map(value))];
      }));
  }

  function drawFacts() {
    const wanted = filter.value.toLowerCase();
    const found = known.facts.filter((fact) =>
      (ended.checked || fact.status === "active") && `${fact.subject} ${fact.predicate} ${fact.object}`.toLowerCase().includes(wanted));
    fill(facts, found.slice(0, MOST).map(factRow), !found.length && quiet("None."),
      found.length > MOST && quiet(`${counted(found.length - MOST, "more fact")}. The filter finds them.`));
  }

  async function load() {
    show(rules, async () => {
      const found = where.thread ? await get("rules", where) : [];
      return found.length ? found.map(ruleRow) : quiet("None.");
    });
    known = await get("facts", { scope: where.scope });
    fill(pins, known.pins.map(({ ref, text }) => row(text, button("Unpin", () => act({ action: "unpin", pin: ref }, "Unpinned.", pins)))),
      form("A text to keep in every request", "", "Pin", pin));
    drawFacts();
  }

  await load();
  const heading = (name, about) => el("h3", {}, name, el("small", {}, about));
  return [
    heading("Pins", "texts that you put in every request"), pins,
    heading("Rules", "lasting instructions that the user gave in this thread"), rules,
    heading("Facts", "learnt from all threads that share this memory, newest first"),
    el("div", { class: "inline" }, filter, el("label", {}, ended, " Past values too")), facts,
  ];
}
