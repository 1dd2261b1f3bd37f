// The list of threads, and which view of which thread the address names.

import { address, link } from "./address.js";
import { get, identify } from "./api.js";
import { counted, el, fill, number, quiet, show, when } from "./dom.js";
import { memory } from "./memory.js";
import { requests } from "./requests.js";
import { search } from "./search.js";

const VIEWS = { Requests: requests, Memory: memory, Search: search };
const [main, list, filter, identity] = ["main", "#threads", "#filter", "#identity"].map((s) => document.querySelector(s));
let overview = { threads: [] };

const title = (thread) => thread.replay?.title || thread.title || thread.opening || thread.name || "No messages";
const place = (thread, view) => ({ scope: thread.scope, thread: thread.name, view });

function chosen() {
  const { scope, thread: name = "", view } = address();
  const thread = scope ? overview.threads.find((each) => each.scope === scope && each.name === name) : overview.threads[0];
  return { thread, view: Object.hasOwn(VIEWS, view) ? view : thread?.name === "" ? "Memory" : "Requests" };
}

function origin({ replay, name, scope }) {
  if (!replay) return quiet(`Thread ${name} in scope ${scope}`);
  return el("div", { id: "replay" },
    el("p", {}, el("b", {}, "A replay. "), `Nothing here was sent: this is what threadkeep would have done with the file, at a budget of ${number(replay.budget)} tokens of messages and with the ${replay.strategy} strategy. Changes here are not saved.`),
    replay.notes.map((note) => quiet(`${note[0].toUpperCase()}${note.slice(1)}.`)));
}

function drawList() {
  const { thread: current, view } = chosen();
  const wanted = filter.value.toLowerCase();
  const found = overview.threads.filter((each) => `${each.scope} ${each.name} ${each.opening} ${title(each)}`.toLowerCase().includes(wanted));
  const item = (each) =>
    el("a", { href: link(place(each, view)), "aria-current": each === current && "page" },
      el("span", {}, title(each)),
      !each.replay && each.name !== title(each) && el("small", { class: "name" }, each.name),
      each.name && el("small", {}, `${counted(each.messages, "message")} · ${counted(each.compactions, "compaction")}`),
      each.replay?.dated !== false && el("small", {}, when(each.updated)));
  const more = overview.total - overview.threads.length;
  const rest = overview.more_scopes ? "There are more threads than are listed." : more > 0 && `${counted(more, "older thread")} not listed.`;
  fill(list, found.map(item), wanted && !found.length && quiet("No thread has that in its name or title."), rest && quiet(rest));
}

function drawThread() {
  const { thread, view } = chosen();
  if (!thread && overview.threads.length) return fill(main, el("h2", {}, "No such thread"), quiet("The address names a thread that is not in the list."));
  if (!thread) {
    const advice = identity.hidden ? "`threadkeep ingest FILE` takes in a conversation." : "Give the API key that your client uses.";
    return fill(main, el("h2", {}, "No threads"), quiet(advice));
  }
  const body = el("div");
  // So that what the views add to the address belongs to this thread, even when another has become the latest.
  history.replaceState(null, "", link({ ...address(), ...place(thread, view) }));
  const tab = (name) => el("a", { href: link(place(thread, name)), "aria-current": name === view && "page" }, name);
  fill(main,
    el("h2", {}, title(thread)),
    origin(thread),
    el("nav", { class: "tabs", "aria-label": "Views" }, Object.keys(VIEWS).map(tab)),
    body);
  show(body, () => VIEWS[view]({ scope: thread.scope, thread: thread.name }, overview, thread));
}

async function load() {
  try {
    overview = await get("threads");
    drawList();
    drawThread();
  } catch (error) {
    fill(list);
    fill(main, el("p", { class: "error", role: "alert" }, error.message));
  }
}

identity.hidden = !location.pathname.endsWith("/inspect/");
identity.open = true;
identity.addEventListener("submit", (event) => {
  event.preventDefault();
  identify(Object.fromEntries(new FormData(event.target)));
  load();
});
filter.addEventListener("input", drawList);
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", () => {
  drawList();
  drawThread();
  main.querySelector(".tabs [aria-current]")?.focus({ preventScroll: true });
});
load();
