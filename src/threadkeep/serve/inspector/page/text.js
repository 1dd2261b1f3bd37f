// A stored text: folded while it is long, with what was not sent struck out.

import { announce, button, el, fill, number } from "./dom.js";

const FOLDED = { lines: 8, characters: 700 };

const run = ([part, kept]) => (kept ? part : el("del", {}, part));
const withHeadings = ([part]) => part.split(/^(## .*)$/m).map((piece, n) => (n % 2 ? el("b", { class: "heading" }, piece) : piece));

// `more` characters follow `parts`, and `whole` fetches them all.
export function text(parts, { more = 0, whole, ours = false } = {}) {
  const draw = (runs) => runs.map(ours ? withHeadings : run);
  const shown = parts.map(([part]) => part).join("");
  const long = !ours && (shown.length > FOLDED.characters || shown.split("\n").length > FOLDED.lines);
  const body = el("pre", { class: long && "folded" }, draw(parts));
  async function toggle({ target }) {
    try {
      if (more) fill(body, draw(await whole()));
    } catch (error) {
      return announce(error.message);
    }
    const folded = more && !long ? false : body.classList.toggle("folded");
    more = 0;
    target.textContent = folded ? "Show all" : "Show less";
  }
  const label = more && !long ? `Show the other ${number(more)} characters` : "Show all";
  return [body, (long || more > 0) && button(label, toggle, { class: "plain" })];
}
