// The queue. While the arbiter's hand is on it, cards keep their places: new ones go last, and settled ones fade.

import { arrange, lines, numberBadge, quiet } from "./desk_dom.js";
import { $, fill, html, setTextOrHide } from "./dom.js";

const STILL_MS = 1500;
const SEEN_MS = 700;
const DISMISS = "Dismiss";

let stillUntil = 0;
const timers = new WeakMap();
for (const type of ["pointerdown", "pointermove", "pointerup", "keydown"]) {
  $("queue").addEventListener(type, () => (stillUntil = performance.now() + STILL_MS));
}

const keyOf = ({ board, topic, key }) => JSON.stringify([board, topic, key]);
const placeOf = (card) => `${card.offsetTop} ${card.offsetHeight}`;

export function drawQueue(desk) {
  const { queue, waiting } = desk.state;
  const items = new Map(queue.map((item) => [keyOf(item), item]));
  const before = new Map([...$("queue").children].map((card) => [card.dataset.key, placeOf(card)]));
  const keys = [...new Set([...(performance.now() < stillUntil ? before.keys() : []), ...items.keys()])];
  const cards = arrange($("queue"), keys, () => html("li", { class: "card item" }));
  $("calm").hidden = cards.length > 0;
  for (const card of cards) {
    const item = items.get(card.dataset.key);
    card.inert = !item;
    if (item && fill(card, item, () => content(desk, item))) {
      card.dataset.kind = item.kind;
      holdTaps(card);
    }
  }
  for (const card of cards) if (before.get(card.dataset.key) !== placeOf(card)) holdTaps(card);
  setTextOrHide($("more"), waiting > queue.length && `${waiting - queue.length} more are waiting.`);
  setTextOrHide($("count"), waiting > 0 && String(waiting));
}

function holdTaps(card) {
  card.classList.add("moved");
  clearTimeout(timers.get(card));
  timers.set(card, setTimeout(() => card.classList.remove("moved"), SEEN_MS));
}

function content(desk, { board, topic, key, number, title, detail, players, game, choices, needs_moves }) {
  const button = ({ label, suggested }) => {
    const onclick = () => desk.send("settle", { board, topic, key, choice: label });
    if (label === DISMISS) return html("button", { class: "dismiss", "aria-label": label, title: label, onclick }, "✕");
    return html("button", { class: suggested ? "primary" : null, onclick }, label);
  };
  const dismiss = choices.filter(({ label }) => label === DISMISS);
  const others = choices.filter(({ label }) => label !== DISMISS);
  const enter = html("a", { class: "button", href: `/boards/${board}/`, target: "_blank" }, "Enter the missed moves");
  const heading = lines(html("strong", {}, title), quiet(players.join(" – ") || board));
  return [
    html("div", { class: "top" }, html("button", { class: "head", onclick: () => desk.open(game, board) }, numberBadge(number), heading), ...dismiss.map(button)),
    html("p", { class: "detail" }, detail),
    html("div", { class: "choices" }, ...others.map(button), ...(needs_moves ? [enter] : [])),
  ];
}
