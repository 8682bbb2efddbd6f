// How a piece is drawn: a chess figure, or a disc in its side's colour.

import { coloursOf } from "./colours.js";
import { svg } from "./dom.js";

const CHESSMEN = /^(white|black) (pawn|knight|bishop|rook|queen|king)$/;
const CROWN = "M-.17.13-.21-.11-.09-.01 0-.18.09-.01.21-.11.17.13z";

export const sideOf = (figure) => figure.label.split(" ")[0];

export const shortName = (name) => name.slice(name.indexOf(":") + 1);

/** A slot is named after its piece, and no other cell's name has a colon. */
export const isOnBoard = ({ cell }) => Boolean(cell) && !cell.includes(":");

/** The figures on each cell, in the order given. */
export function stacksOf(figures, cellOf = (figure) => figure.cell) {
  const stacks = new Map();
  for (const figure of figures) if (cellOf(figure)) stacks.set(cellOf(figure), [...(stacks.get(cellOf(figure)) ?? []), figure]);
  return stacks;
}

/** Its shapes, one square across and centred on the origin. `style` has the `sides`, and `chess` if a king is a chess king. */
export function shapes(figure, style) {
  const chessman = style.chess && CHESSMEN.exec(figure.label);
  if (chessman) {
    const href = `/pieces/${chessman[1]}-${chessman[2]}.svg`;
    return [svg("image", { href, x: -0.5, y: -0.5, width: 1, height: 1 })];
  }
  const side = sideOf(figure);
  const { fill, ink } = coloursOf(side, style.sides);
  const name = figure.label.slice(side.length + 1);
  const disc = svg("circle", { class: "disc", r: name === "stone" ? 0.48 : 0.43, fill });
  if (name === "stone" || name === "disc") return [disc, svg("ellipse", { class: "gleam", cx: -0.15, cy: -0.18, rx: 0.16, ry: 0.11 })];
  const ring = svg("circle", { class: "ring", r: 0.31, stroke: ink });
  if (name === "man") return [disc, ring];
  if (name === "king") return [disc, ring, svg("path", { d: CROWN, fill: "#d9a21b" })];
  const mark = initials(name);
  return [disc, svg("text", { class: "mark", fill: ink, "font-size": mark.length > 3 ? 0.3 : mark.length > 2 ? 0.34 : 0.38 }, mark)];
}

function initials(name) {
  const [, stem, number] = /^(.*?) ?(\d*)$/su.exec(name);
  const words = stem.split(/[\s_-]+/).filter(Boolean).map((word) => [...word]);
  const letters = words.length > 1 ? [words[0][0], words.at(-1)[0]] : (words[0] ?? []).slice(0, words[0]?.length === 3 && !number ? 3 : 2);
  return letters.join("") + number;
}

export const pieceIcon = (figure, style) =>
  svg("svg", { class: "portrait", viewBox: "-0.5 -0.5 1 1", "aria-hidden": "true" }, ...shapes(figure, style));
