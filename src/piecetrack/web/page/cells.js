// Draws the cells of a board with their names, which change only with the plan.

import { svg } from "./dom.js";
import { shortName } from "./figures.js";
import { HEX_RADIUS } from "./geometry.js";

/** A draughts square's number is drawn over its piece, so it has an outline. */
const NUMBER = { "font-size": 0.26, stroke: "#4a3320", "stroke-width": 0.06, "paint-order": "stroke", "pointer-events": "none" };
const CORNERS = [0, 1, 2, 3, 4, 5].map((n) => [Math.sin((n * Math.PI) / 3) * HEX_RADIUS, Math.cos((n * Math.PI) / 3) * HEX_RADIUS]);

/** An element of the cell's shape, over that `share` of its width. */
export function outline({ x, y, size, shape }, attributes, share = 1) {
  const width = size * share;
  if (shape === "round") return svg("circle", { cx: x, cy: y, r: 0.48 * width, ...attributes });
  if (shape === "hex") return svg("polygon", { points: CORNERS.map(([dx, dy]) => `${x + dx * width},${y + dy * width}`).join(" "), ...attributes });
  return svg("rect", { x: x - width / 2, y: y - width / 2, width, height: width, ...attributes });
}

/** Gives each cell's element by name, the texts and lines that go `under` the pieces, and the texts that go `over` them. */
export function drawCells(geometry, bare) {
  const { cells, plan } = geometry;
  const elements = new Map();
  const over = [];
  const under = plan.lines.map((ends) => {
    const [one, other] = ends.map((name) => cells.get(name));
    return svg("line", { class: "ruled", x1: one.x, y1: one.y, x2: other.x, y2: other.y });
  });
  for (const cell of cells.values()) {
    const access = { "data-cell": cell.name, ...(!bare && { role: "button", tabindex: elements.size ? -1 : 0 }) };
    if (cell.role !== "square") {
      elements.set(cell.name, outline(cell, { class: cell.role, rx: cell.size / (cell.role === "pad" ? 2 : 8), ...access }, 0.94));
      under.push(slotName(cell, plan));
      continue;
    }
    const shade = plan.style !== "chequered" ? plan.style : (cell.at[0] + cell.at[1]) % 2 ? "light" : "dark";
    elements.set(cell.name, outline(cell, { class: `square ${shade}`, ...access }));
    if (bare) continue;
    if (plan.style === "named") over.push(cellName(cell));
    else if (geometry.margin) under.push(...coordinatesOutside(cell, plan));
    else if (!plan.numbers) under.push(...coordinatesInside(cell, plan, shade));
    else if (cell.name in plan.numbers) over.push(svg("text", { class: "coordinate on-dark", ...NUMBER, x: cell.x - 0.49, y: cell.y - 0.29 }, plan.numbers[cell.name]));
  }
  return { elements, under, over };
}

function slotName({ name, x, y, size }, plan) {
  const text = plan.style === "named" ? name.replace(":", " ") : shortName(name);
  return svg("text", { class: "slot-name", x, y, "font-size": size * Math.min(0.36, 1.3 / text.length), "data-side": name.split(":")[0] }, text);
}

function cellName({ name, x, y, size }) {
  return svg("text", { class: "cell-name", x, y: y + 0.4 * size, "font-size": Math.min(0.17, (1.5 * size) / name.length) }, name);
}

function* coordinatesOutside({ name, x, y }, plan) {
  const outside = { class: "coordinate outside", "font-size": 0.42 * Math.min(1, plan.rows / 13) };
  if (y === plan.rows - 1) yield svg("text", { ...outside, x, y: y + 0.8 }, plan.letters[name.charCodeAt(0) - 97]);
  if (x === plan.columns - 1) yield svg("text", { ...outside, x: x + 0.85, y }, name.slice(1));
}

function* coordinatesInside({ name, x, y }, plan, shade) {
  const size = Math.max(0.17, plan.rows / 60);
  const edge = { class: `coordinate on-${shade}`, "font-size": size };
  if (y === plan.rows - 1) yield svg("text", { ...edge, x: x - 0.47, y: y + 0.46 }, name[0]);
  if (x === plan.columns - 1) yield svg("text", { ...edge, x: x + 0.46, y: y - 0.48 + size, "text-anchor": "end" }, name.slice(1));
}

/** The game file's picture. It stays hidden until it has loaded, so a board whose picture is gone looks as if it had none. */
export function drawPicture({ picture, flipped }) {
  if (!picture) return [];
  const { x, y, width, height } = picture;
  const transform = flipped ? `rotate(180 ${x + width / 2} ${y + height / 2})` : null;
  const onload = ({ target }) => target.classList.add("loaded");
  return [svg("image", { class: "picture", onload, href: "picture", ...picture, transform, preserveAspectRatio: "none" })];
}

/** A dot for a sensor. Tags are too long to show, so it gives their number, and the legend has the ids. */
export function lamp({ name, x, y, size, shape }, state, readsTags) {
  const corner = (shape === "round" || shape === "hex" ? 0.3 : 0.33) * size;
  const text = state && (readsTags ? `${state.split("+").length}` : state !== "1" && state);
  const attributes = { class: state ? "lamp on" : "lamp", transform: `translate(${x - corner} ${y - corner}) scale(${Math.min(size, 1)})`, "data-lamp": name };
  return svg("g", attributes, svg("circle", { r: state ? 0.13 : 0.07 }), text ? svg("text", { "font-size": 0.2 }, text) : null);
}
