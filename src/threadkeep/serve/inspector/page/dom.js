// Every string becomes a text node, so nothing that is stored can become markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const quiet = (...children) => el("p", { class: "quiet" }, ...children);
export const badge = (name, label = name) => el("span", { class: `badge ${name}` }, label);
export const button = (label, click, more = {}) => el("button", { type: "button", click, ...more }, label);

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const when = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "");

// Fills `target` once `load` is done, unless a later load has overtaken it.
export async function show(target, load) {
  const mine = (target.loading = Symbol());
  target.setAttribute("aria-busy", "true");
  let content;
  try {
    content = await load();
  } catch (error) {
    content = el("p", { class: "error", role: "alert" }, error.message);
  }
  if (target.loading !== mine) return;
  fill(target, content).removeAttribute("aria-busy");
}

export function announce(text) {
  const status = document.getElementById("status");
  status.textContent = text;
  clearTimeout(status.timer);
  status.timer = setTimeout(() => (status.textContent = ""), 6000);
}
