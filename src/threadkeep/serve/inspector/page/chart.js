// Tokens by request: what was sent, and what the full history would have been.

import { el, fill, svg } from "./dom.js";

const HEIGHT = 170, LEFT = 46, RIGHT = 8, TOP = 10, BOTTOM = 22;
const short = new Intl.NumberFormat("en", { notation: "compact" }).format;

function step(most) {
  const unit = 10 ** Math.floor(Math.log10(most / 3));
  return Math.max(1, [1, 2, 5, 10].find((each) => each * unit >= most / 4) * unit);
}

export function chart({ full, sent, compactions, budget }, theirs, choose) {
  const figure = el("div", { class: "chart" });
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: HEIGHT - BOTTOM });
  const highest = sent.reduce((a, b) => Math.max(a, b), 0) || full.at(-1) || 1;
  // The full history may leave the chart, or it would flatten the line that matters.
  const most = 1.05 * Math.max(highest, Math.min(full.at(-1), 4 * highest));
  const y = (tokens) => HEIGHT - BOTTOM - (tokens / most) * (HEIGHT - BOTTOM - TOP);
  let x = () => LEFT, selected = 0;

  function draw(width) {
    const span = width - LEFT - RIGHT, last = Math.max(1, sent.length - 1);
    x = (request) => LEFT + (request / last) * span;
    const points = (values) => values.map((tokens, n) => (tokens === null ? "" : `${x(n).toFixed(1)},${y(tokens).toFixed(1)}`)).join(" ");
    const ticks = (to) => Array.from({ length: Math.floor(to / step(to)) + 1 }, (_, n) => n * step(to));
    const click = (event) => choose(Math.round(((event.clientX - figure.getBoundingClientRect().left - LEFT) / span) * last));
    fill(figure, svg("svg", { width, height: HEIGHT, role: "img", "aria-label": "Tokens by request", click },
      ticks(most).map((tokens) => [
        svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(tokens), y2: y(tokens) }),
        svg("text", { x: LEFT - 6, y: y(tokens) + 4, "text-anchor": "end" }, short(tokens))]),
      ticks(sent.length).slice(1).map((n) => svg("text", { x: Math.min(x(n - 1), width - 16), y: HEIGHT - 4, "text-anchor": "middle" }, String(n))),
      budget > 0 && budget < most && [
        svg("line", { class: "budget", x1: LEFT, x2: width - RIGHT, y1: y(budget), y2: y(budget) }),
        svg("text", { x: width - RIGHT - 6, y: y(budget) - 4, "text-anchor": "end" }, `budget ${short(budget)}`)],
      theirs.map((n) => svg("line", { class: "theirs", x1: x(n), x2: x(n), y1: TOP, y2: HEIGHT - BOTTOM })),
      svg("polyline", { class: "full", points: points(full) }),
      svg("polyline", { class: "sent", points: points(sent) }),
      sent.at(-1) && !sent.at(-2) && svg("circle", { class: "only", cx: x(sent.length - 1), cy: y(sent.at(-1)), r: 3.5 }),
      compactions.map((n) => svg("circle", { cx: x(n), cy: y(sent[n]), r: compactions.length > span / 12 ? 1.5 : 3.5 })),
      cursor));
    figure.select(selected);
  }

  figure.select = (request) => {
    selected = request;
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(request));
  };
  new ResizeObserver(([{ contentRect }]) => contentRect.width && draw(contentRect.width)).observe(figure);
  return figure;
}
