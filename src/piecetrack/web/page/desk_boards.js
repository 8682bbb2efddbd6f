// The list of games and boards.

import { arrange, drawTime, lines, numberBadge, quiet, resultText } from "./desk_dom.js";
import { $, fill, html } from "./dom.js";

const byNumber = (one, other) => (one.number ?? Infinity) - (other.number ?? Infinity);

/** The current round's games, and earlier ones that are still being played or wait for a result. */
export const listedGames = ({ games, round }) =>
  [...games.values()].filter((game) => game.round === round || (game.round < round && game.open)).sort(byNumber);

const batteryText = (board) => board?.battery != null && `battery ${board.battery}%`;

export function stateText({ boards, round }, game, name) {
  const board = boards.get(name);
  const earlier = game && game.round !== round && `round ${game.round}`;
  const link = !board ? "no board" : board.connected ? board.name : `${board.name}, not connected`;
  return [earlier, link, batteryText(board), game?.state].filter(Boolean).join(" · ");
}

export function drawBoards(desk) {
  const { state } = desk;
  const wanted = $("find").value.trim().toLowerCase();
  const matches = (number, texts) =>
    /^\d+$/.test(wanted) ? Number(wanted) === number : !wanted || texts.some((text) => text?.toLowerCase().includes(wanted));
  const listed = listedGames(state);
  const taken = new Set(listed.map((game) => game.board));
  const games = listed.filter((game) => matches(game.number, [game.board, ...game.players]));
  const others = [...state.boards.values()].filter(({ name, number }) => !taken.has(name) && matches(number, [name])).sort(byNumber);
  const row = (open) => html("li", {}, html("button", { class: "row", onclick: open }));

  arrange($("games"), games.map((game) => game.key), (key) => row(() => desk.open(key))).forEach(({ firstChild }, at) => drawGame(firstChild, state, games[at]));
  arrange($("others"), others.map((board) => board.name), (name) => row(() => desk.open(null, name))).forEach(({ firstChild }, at) => {
    const { name, number, connected } = others[at];
    const text = [number === null && "spare", connected ? "connected" : "not connected", batteryText(others[at])].filter(Boolean).join(" · ");
    fill(firstChild, [number, text], () => [numberBadge(number), lines(html("span", {}, name), quiet(text))]);
  });
  $("others-heading").hidden = !others.length;
  $("no-boards").hidden = listed.length + state.boards.size > 0;
}

function drawGame(button, state, game) {
  const text = stateText(state, game, game.board);
  const isOver = game.result !== "*";
  const lost = !isOver && !game.forfeit && !state.boards.get(game.board)?.connected;
  const times = isOver ? [] : (game.clock?.sides ?? []);
  fill(button, [game.number, game.players, text, game.result, lost, times], () => [
    numberBadge(game.number),
    lines(...game.players.map((name) => html("span", {}, name)), html("span", { class: lost ? "quiet trouble" : "quiet" }, text)),
    html("span", { class: "end" }, isOver && html("strong", {}, resultText(game.result)), ...times.map(() => html("span", { class: "time" })), times.length > 0 && quiet("\u00a0")),
  ]);
  button.querySelectorAll(".time").forEach((element, side) => drawTime(element, game, side));
}
