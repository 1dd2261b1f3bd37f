// Asks before anything is forgotten, showing what will go and what will remain.

import { erasure } from "./api.js";
import { button, el, number, quiet } from "./dom.js";
import { text } from "./text.js";

const KINDS = { f: "Fact", m: "Message", p: "Pin" };

function listing(id, items, count) {
  const item = ({ ref, parts }) => el("blockquote", {}, el("b", {}, ref === "summary" ? "Summary" : `${KINDS[ref[0]]} ${ref}`), text(parts));
  return el("div", { id }, items.map(item), count > items.length && quiet(`And ${number(count - items.length)} more.`));
}

export async function mayForget(fields) {
  const { gone, left, counts } = await erasure(fields);
  const dialog = el("dialog", { "aria-labelledby": "question" },
    el("h2", { id: "question" }, "Forget this for good?"),
    el("h3", {}, "What will go"), quiet("All that is struck out below, and the notes that threadkeep wrote for the threads that held it."),
    listing("gone", gone, counts.gone),
    el("h3", {}, "What will remain"),
    quiet(left.length ? "These mention the same thing, and stay. So does" : "The rest of the conversation stays. So does",
      " any copy outside this store: in the client's own log, in a backup, or with the provider."),
    listing("left", left, counts.left),
    el("footer", { class: "actions" },
      button("Cancel", () => dialog.close(), { autofocus: true }), button("Forget for good", () => dialog.close("yes"), { class: "danger" })));
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0;
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return dialog.returnValue === "yes";
}
