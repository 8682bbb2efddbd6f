// The game's clock. The server sends it only when something happens, and it ticks here.

import { command } from "./api.js";
import { clockText, timeLeft } from "./clock_time.js";
import { open } from "./dialogs.js";
import { $, fill, html, setText, setTextOrHide } from "./dom.js";
import { capitalised } from "./score.js";

const TICK_MS = 200;
/** The last clock that was sent, when it came, and when the connection was lost since. */
let shown = { clock: null };

const actionFor = (clock) => (!clock.started ? "start" : clock.paused ? "resume" : "pause");

export function drawClock(page) {
  const { clock = null, online, scene, lichess } = page.state;
  if (clock !== shown.clock) shown = { clock, at: performance.now() };
  shown.lostAt = online ? shown.lostAt : (shown.lostAt ?? performance.now());
  $("open-clock").hidden = Boolean(lichess?.playing);
  $("clocks").hidden = !clock;
  if (!clock) return;
  const sides = Object.keys(clock.left_ms);
  fill($("clock-faces"), sides, () =>
    sides.map((side) => html("p", { class: "face", "data-side": side }, html("small", {}, capitalised(side)), html("span", { role: "timer" }))),
  );
  const action = actionFor(clock);
  $("clock-action").hidden = clock.over;
  setText($("clock-action"), capitalised(action));
  $("clock-action").onclick = () => page.send("clock", { seen_game: scene.seen.seen_game, action });
  tick();
}

function tick() {
  const { clock, at, lostAt } = shown;
  const passed = (lostAt ?? performance.now()) - at;
  const notes = [];
  for (const face of $("clock-faces").children) {
    const { side } = face.dataset;
    const left = timeLeft(clock, side, passed);
    setText(face.lastElementChild, clockText(left));
    face.classList.toggle("running", clock.running === side && !lostAt);
    face.classList.toggle("flagged", !left);
    if (!left) notes.push(`${capitalised(side)} is out of time.`);
  }
  if (clock.paused) notes.push("Paused.");
  if (clock.estimated.length && !clock.over) notes.push("Some play went unseen: check these times.");
  setTextOrHide($("clock-note"), notes.join(" "));
}

export function openClock(page) {
  const { clock, scene } = page.state;
  const send = (given) => command("clock", { seen_game: scene.seen.seen_game, ...given });
  const { fields } = open("clock-dialog", ({ control, side, time }, how) => {
    if (how === "off") return send({ control: "off" });
    if (how === "start") return send({ action: "start", side: side.value });
    const given = {
      ...(control.value.trim() && { control: control.value }),
      ...(time.value.trim() && { side: side.value, time: time.value }),
    };
    if (!Object.keys(given).length) throw new Error(clock ? "Fill in a time control or a time." : "Fill in a time control.");
    return send(given);
  });
  setText($("clock-control"), clock ? `The time control is ${clock.text}.` : "This game has no clock.");
  fields.side.replaceChildren(...Object.keys(clock?.left_ms ?? {}).map((side) => html("option", { value: side }, capitalised(side))));
  $("clock-times").hidden = $("clock-turn").hidden = !clock || clock.over;
  $("clock-off").hidden = !clock;
}

setInterval(() => shown.clock?.running && tick(), TICK_MS);
