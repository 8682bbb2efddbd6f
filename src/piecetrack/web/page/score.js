// A game's record: the players, the moves, and what can be worked out from them.

import { $, fill, html, setText, setTextOrHide } from "./dom.js";
import { shortName } from "./figures.js";

/** The pieces after so many plies. */
export function figuresAt(score, plies) {
  const figures = new Map(score.start.map((figure) => [figure.name, figure]));
  for (const move of score.moves.slice(0, plies)) for (const shift of move.shifts) figures.set(shift.name, shift);
  return [...figures.values()];
}

export function cellsOfMove(score, ply) {
  const moved = (score.moves[ply]?.shifts ?? []).filter((shift) => shift.cell);
  const before = figuresAt(score, ply).filter((figure) => moved.some((shift) => shift.name === figure.name));
  return [...before, ...moved].map((figure) => figure.cell);
}

export const namesIn = (score) => figuresAt(score, score.plies).map((figure) => figure.name);

/** Every cell that a piece has stood on, and the same in words. */
export function journeyOf(score, name) {
  const start = score.start.find((figure) => figure.name === name);
  const stops = start?.cell ? [start.cell] : [];
  const words = [...stops];
  for (const move of score.moves) {
    const shift = move.shifts.find((each) => each.name === name);
    if (!shift || (shift.cell && shift.cell === words.at(-1))) continue;
    if (shift.cell) stops.push(shift.cell);
    words.push(shift.cell ?? `off at ${move.number} ${move.text}`);
  }
  return { stops, text: words.length > 1 ? words.join(" → ") : `${name} has not moved` };
}

/** For a screen reader, which would spell out "Nxe5". */
export function spoken(score, ply) {
  const move = score.moves[ply];
  const before = new Map(figuresAt(score, ply).map((figure) => [figure.name, figure]));
  const shifts = [...move.shifts].sort((one, other) => (other.name === move.piece) - (one.name === move.piece));
  const parts = shifts.map(({ name, cell, label }) => {
    const was = before.get(name) ?? { label };
    if (!cell) return `takes ${was.label}`;
    if (cell === was.cell) return `${cell} becomes ${label}`;
    return `${was.label} ${was.cell ?? ""} to ${cell}${label === was.label ? "" : `, becomes ${label}`}`;
  });
  const ending = { "+": ["check"], "#": ["checkmate"] }[move.text.at(-1)] ?? [];
  return [...(parts.length ? parts : [move.text]), ...ending, ...(move.sure ? [] : ["unsure"])].join(", ");
}

function duration(seconds) {
  if (seconds === null) return "";
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const resultText = (result) => result.replaceAll("1/2", "½");

export function drawScore(score, plies, goTo) {
  const { tags } = score;
  const title = [score.number ? `Game ${score.number}` : "Imported", tags.Event, score.follows && `from game ${score.follows}`];
  setText($("title"), title.filter(Boolean).join(" · "));
  setTextOrHide($("white"), tags.White ?? (score.sides?.includes("white") && "White"));
  setTextOrHide($("black"), tags.Black ?? (score.sides?.includes("black") && "Black"));
  setTextOrHide($("result"), score.result !== "*" && resultText(score.result));
  fill($("remarks"), score.remarks, () => score.remarks.map((remark) => html("li", {}, remark)));

  const list = $("moves");
  const rebuilt = fill(list, score.moves, () => {
    const rows = [];
    score.moves.forEach((move, ply) => {
      const second = score.paired ? move.number.endsWith("...") : score.sides && ply % 2;
      if (!second || !rows.length) rows.push(html("li", {}, html("span", { class: "number" }, `${parseInt(move.number)}`)));
      const attributes = {
        class: `${second ? "second" : score.sides ? "" : "alone"} ${move.sure ? "" : "unsure"}`,
        title: [move.piece, ...move.reasons].join("; "),
        "aria-label": `${move.number} ${move.text}${move.sure ? "" : ", unsure"}`,
        onclick: () => goTo(ply + 1),
      };
      rows.at(-1).append(html("button", attributes, html("span", { class: "text" }, score.sides ? move.text : `${shortName(move.piece)} ${move.text}`), html("small", {}, duration(move.seconds))));
    });
    return rows;
  });
  const buttons = [...list.querySelectorAll("button")];
  const current = buttons[plies - 1];
  const moved = rebuilt || (list.querySelector("[aria-current]") ?? undefined) !== current;
  for (const button of buttons) {
    button.tabIndex = button === (current ?? buttons[0]) ? 0 : -1;
    if (button === current) button.setAttribute("aria-current", "step");
    else button.removeAttribute("aria-current");
  }
  if (moved) list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;
}
