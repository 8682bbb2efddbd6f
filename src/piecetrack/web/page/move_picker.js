// In a game with no rules there is no list of moves to choose from, so a move is tapped out on a board.

import { Board } from "./board.js";
import { $, setText } from "./dom.js";
import { figuresAt, pieceWords } from "./score.js";

let board = null;
let choose = () => {};

/** Shows the position before a ply. A tap on a piece and one on a cell call `chosen` with the move, as it would be typed. */
export function pickMove(page, score, ply, chosen) {
  $("picker").hidden = score.game !== "free";
  if ($("picker").hidden) return;
  board ??= new Board($("picker-board"), { choose: (cell, figure) => choose(cell, figure) });
  const plan = score.plan ?? page.state.plan;
  const figures = figuresAt(score, ply).map((figure) => ({ ...figure, key: figure.name })).filter((figure) => figure.cell);
  let mover = null;
  let target = null;

  const draw = () => {
    const ends = [mover?.cell, target].filter(Boolean);
    board.draw({ plan, figures, sides: score.sides, chess: true, folded: true, flipped: page.settings.flipped, chosen: mover?.name, asked: ends, arrows: [ends] });
    const words = mover && `the ${pieceWords(score, mover.name)}`;
    setText($("picker-text"), target ? `Save, if ${words} went to ${target}.` : mover ? `Now tap the cell that ${words} went to.` : "Type the move, or tap the piece that moved.");
  };

  choose = (cell, figure) => {
    const isSquare = board.geometry.cells.get(cell)?.role === "square";
    if (mover && !target && isSquare && cell !== mover.cell) {
      target = cell;
      const shared = board.standing.get(mover.cell).length > 1;
      chosen([mover.cell, target].join(plan.style === "named" ? "-" : "") + (shared ? `:${mover.name}` : ""));
    } else {
      [mover, target] = [figure, null];
    }
    draw();
  };
  draw();
}
