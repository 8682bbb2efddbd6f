// The live levels of an analogue board, in the Sensors view. They change all the time, so they are fetched
// only while they are on show, and are no part of the state that every spectator is sent.

import { request } from "./api.js";
import { svg } from "./dom.js";

const EVERY_MS = 250;
const BAR = 0.8;

let layer = null;
let shown = null;
let timer = null;

export const LEVELS_LEGEND = "Each number is a sensor's level, and its bar is the field: green for a piece, amber if it is faint, and striped for the other polarity.";

/** Keeps the levels on a board up to date, or with `isWanted` false takes them off. */
export function showLevels(board, sensors, isWanted) {
  layer ??= board.root.appendChild(svg("g", { class: "levels", "aria-hidden": "true" }));
  shown = isWanted && sensors.levels && sensors.connected ? { board, sensors } : null;
  if (!shown) layer.replaceChildren();
  else timer ??= setTimeout(refresh);
}

async function refresh() {
  const levels = document.hidden ? {} : await request("/api/levels").catch(() => ({}));
  timer = shown && setTimeout(refresh, EVERY_MS);
  if (!shown) return;
  const cells = [...shown.board.geometry.cells.values()];
  const { turned } = shown.sensors;
  const sensorUnder = ({ name }) => (Object.hasOwn(turned, name) ? turned[name] : name);
  const wired = cells.filter((cell) => Object.hasOwn(levels, sensorUnder(cell)));
  layer.replaceChildren(...wired.map((cell) => gauge(cell, levels[sensorUnder(cell)])));
}

function gauge({ name, x, y, size }, { level, field, reads }) {
  const length = BAR * Math.min(Math.abs(field ?? 0), 1);
  return svg(
    "g",
    { class: `level reads-${reads ?? "nothing"}`, "data-level": name, transform: `translate(${x} ${y}) scale(${Math.min(size, 1)})` },
    svg("line", { class: "track", x1: -BAR / 2, x2: BAR / 2, y1: 0.42, y2: 0.42 }),
    svg("line", { class: field < 0 ? "field south" : "field", x1: -BAR / 2, x2: length - BAR / 2, y1: 0.42, y2: 0.42 }),
    svg("text", { y: 0.33, "font-size": 0.24 }, `${level}`),
  );
}
