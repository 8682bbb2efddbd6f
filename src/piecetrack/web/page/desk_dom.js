// What the parts of the desk draw alike.

import { html, setText } from "./dom.js";

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const playerNames = (game) => game.players.join(" – ");
export const resultText = (result) => result.replaceAll("1/2", "½");
export const numberBadge = (number) => html("span", { class: "number" }, String(number ?? "–"));
export const lines = (...children) => html("span", { class: "lines" }, ...children);
export const quiet = (text) => html("span", { class: "quiet" }, text);

/** Makes a list hold one element for each key, in order. Elements are kept, so focus and a tap in progress survive. */
export function arrange(list, keys, create) {
  const old = new Map([...list.children].map((element) => [element.dataset.key, element]));
  const wanted = new Set(keys);
  for (const [key, element] of old) if (!wanted.has(key)) element.remove();
  let next = list.firstElementChild;
  return keys.map((key) => {
    const element = old.get(key) ?? create(key);
    element.dataset.key = key;
    if (element === next) next = next.nextElementSibling;
    else list.insertBefore(element, next);
    return element;
  });
}

/** Shows a value in a field, unless the user has typed another. */
export function offer(field, value) {
  const text = String(value ?? "");
  if (field.value === field.defaultValue) field.value = text;
  field.defaultValue = text;
}

/** Forgets what was typed in a form, once it has been sent. */
export const onSubmit = (form, send) =>
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await send(form.elements)) form.reset();
  });

/** One side's time, as it is by now. */
export function drawTime(element, { clock, received }, side) {
  const running = clock.running === side;
  const left = Math.max(clock.left[side] - (running ? Math.max(performance.now() - received - clock.delay, 0) : 0), 0);
  const seconds = Math.ceil(left / 1000);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  setText(element, `${minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes}:${two(seconds % 60)}`);
  element.className = `time${running ? " running" : ""}${left ? "" : " fallen"}`;
}
