// The list of threads, and which view of which thread the address names.

import { get, identify } from "./api.js";
import { counted, el, fill, quiet, show, when } from "./dom.js";
import { memory } from "./memory.js";
import { requests } from "./requests.js";
import { search } from "./search.js";

const VIEWS = { Requests: requests, Memory: memory, Search: search };
const [main, list, filter, identity] = ["main", "#threads", "#filter", "#identity"].map((s) => document.querySelector(s));
let overview = { threads: [] };

const title = (thread) => (overview.scratch && thread.name) || thread.opening || thread.name || "No messages";
const link = (thread, view) => `#${new URLSearchParams({ scope: thread.scope, thread: thread.name, view })}`;

function chosen() {
  const address = new URLSearchParams(location.hash.slice(1));
  const named = (each) => each.scope === address.get("scope") && each.name === address.get("thread");
  const thread = overview.threads.find(named) ?? overview.threads[0];
  const view = Object.hasOwn(VIEWS, address.get("view")) ? address.get("view") : thread?.name ? "Requests" : "Memory";
  return { thread, view };
}

function drawList() {
  const { thread: current, view } = chosen();
  const wanted = filter.value.toLowerCase();
  const found = overview.threads.filter((each) => `${each.scope} ${each.name} ${each.opening}`.toLowerCase().includes(wanted));
  const item = (each) =>
    el("a", { href: link(each, view), "aria-current": each === current && "page" },
      el("span", {}, title(each)),
      each.name && el("small", {}, `${counted(each.messages, "message")} · ${counted(each.compactions, "compaction")}`),
      el("small", {}, when(each.updated)));
  const more = overview.total - overview.threads.length;
  fill(list, found.map(item), more > 0 && quiet(`${counted(more, "older thread")} not listed.`));
}

function drawThread() {
  const { thread, view } = chosen();
  if (!thread) {
    const advice = identity.hidden ? "`threadkeep ingest FILE` takes in a conversation." : "Give the API key that your client uses.";
    return fill(main, el("h2", {}, "No threads"), quiet(advice));
  }
  const body = el("div");
  const tab = (name) => el("a", { href: link(thread, name), "aria-current": name === view && "page" }, name);
  fill(main,
    el("h2", {}, title(thread)),
    quiet(overview.scratch ? "Replayed from the file, in memory. Changes here are not saved." : `Thread ${thread.name} in scope ${thread.scope}`),
    el("nav", { class: "tabs", "aria-label": "Views" }, Object.keys(VIEWS).map(tab)),
    body);
  show(body, () => VIEWS[view]({ scope: thread.scope, thread: thread.name }, overview));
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
