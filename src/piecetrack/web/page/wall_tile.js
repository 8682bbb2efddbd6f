// One board of the wall: its players, clocks, position, last move and result.

import { drawCells, outline } from "./cells.js";
import { clockText, timeLeft } from "./clock_time.js";
import { coloursOf } from "./colours.js";
import { fill, html, setText, svg } from "./dom.js";
import { shapes, stacksOf } from "./figures.js";
import { Geometry } from "./geometry.js";

const RESULTS = { "1-0": "1–0", "0-1": "0–1", "1/2-1/2": "½–½" };
const FORFEITS = { "1-0": "+/−", "0-1": "−/+", "0-0": "−/−" };

export class Tile {
  constructor(name, plan) {
    this.plan = plan;
    this.geometry = new Geometry(plan, { bare: true });
    const { elements, under } = drawCells(this.geometry, true);
    this.pieces = svg("g");
    this.sides = plan.sides.map((side) => {
      const [dot, player, time] = ["side", "player", "time"].map((each) => html("span", { class: each }));
      dot.style.background = coloursOf(side, plan.sides).fill;
      return { side, player, time, line: html("div", { class: "line" }, dot, player, time) };
    });
    [this.number, this.move, this.note, this.result] = ["number", "move", "note", "result"].map((each) => html("span", { class: each }));
    const [near, ...far] = this.sides.map(({ line }) => line);
    this.element = html(
      "a",
      { class: "tile", href: `/boards/${name}/`, "data-board": name },
      html("div", { class: "line" }, this.number, this.move, this.note, this.result),
      ...far,
      svg("svg", { class: "board", viewBox: this.geometry.viewBox, "aria-hidden": "true" }, ...elements.values(), ...under, this.pieces),
      near ?? null,
    );
  }

  show(board) {
    if (board === this.board) return;
    this.board = board;
    const result = FORFEITS[board.forfeit] ?? RESULTS[board.result] ?? (board.winner ? `${board.winner} won` : "");
    setText(this.number, String(board.number ?? board.name));
    setText(this.move, board.last ?? "");
    setText(this.note, result ? "" : !board.connected ? "offline" : board.illegal ? "illegal move" : "");
    setText(this.result, result);
    this.sides.forEach(({ side, player, line }, n) => {
      setText(player, board.players[n].replace(/^\?$/, "") || side);
      line.classList.toggle("won", board.winner === side);
    });
    fill(this.pieces, [board.pieces, board.cells], () => this.#position(board));
  }

  /** `now` is the hall's time, in the milliseconds of a clock's `at_ms`. */
  tick(now) {
    const { clock } = this.board;
    for (const { side, time } of this.sides) {
      const running = clock?.running === side;
      const left = clock && timeLeft(clock, side, now - clock.at_ms);
      setText(time, clock ? clockText(left) : "");
      time.classList.toggle("running", running);
      time.classList.toggle("flagged", left === 0);
    }
  }

  #position({ pieces, cells }) {
    const { geometry, plan } = this;
    const style = { sides: plan.sides, chess: plan.game.startsWith("chess") };
    const figures = Object.entries(pieces).flatMap(([label, standing]) => standing.map((cell) => ({ label, cell })));
    const marks = cells.filter((cell) => geometry.cells.has(cell)).map((cell) => outline(geometry.cells.get(cell), { class: "last" }));
    const drawn = [...stacksOf(figures.filter(({ cell }) => geometry.cells.has(cell)))].flatMap(([cell, stack]) =>
      stack.map((figure, n) => {
        const { x, y, size } = geometry.onCell(cell, n, stack.length);
        return svg("g", { transform: `translate(${x} ${y}) scale(${size})`, "data-at": cell }, ...shapes(figure, style));
      }),
    );
    return [...marks, ...drawn];
  }
}
