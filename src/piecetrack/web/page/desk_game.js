// The dialog about one game and its board. It stays with that game while play goes on, and keeps what is typed.

import { request } from "./api.js";
import { listedGames, stateText } from "./desk_boards.js";
import { arrange, capital, drawTime, lines, offer, onSubmit, playerNames, quiet, resultText } from "./desk_dom.js";
import { $, fill, html, setText } from "./dom.js";

const FORFEITS = [["1-0", "+/−", "Black did not come"], ["0-0", "−/−", "Neither came"], ["0-1", "−/+", "White did not come"], [null, "None"]];
const dialog = $("game-dialog");
let subject = null;

function shown({ state }) {
  const game = state.games.get(subject.key);
  return { game, board: state.boards.get(game ? game.board : subject.name) };
}

export async function showKey(element, name) {
  const { key } = await request(`/api/desk/key?board=${encodeURIComponent(name)}`);
  setText(element, `@${name} ${key}`);
}

export function openGame(desk, key, name) {
  subject = { key, name };
  for (const form of dialog.querySelectorAll("form")) form.reset();
  setText(dialog.querySelector(".refusal"), "");
  $("board-part").open = !shown(desk).game;
  $("pairing-part").open = false;
  dialog.showModal();
  drawGameDialog(desk);
}

export function drawGameDialog(desk) {
  if (!dialog.open) return;
  const { game, board } = shown(desk);
  if (subject.key ? !game : !board) return dialog.close();
  setText($("game-heading"), game ? `${game.number ?? "Spare"}. ${playerNames(game) || game.board}` : board.name);
  setText($("game-state"), [stateText(desk.state, game, board?.name), board?.prompt].filter(Boolean).join(" · "));
  $("result-part").hidden = !game || !(game.begun || game.id !== null);
  $("clock-part").hidden = !game?.clock;
  $("board-part").hidden = !board;
  $("pairing-part").hidden = $("forfeit-part").hidden = !game || game.id === null;
  if (game) drawResults(desk, game);
  if (game?.clock) drawClock(desk, game);
  if (board) drawBoard(desk, game, board);
  if (game) {
    offer($("number-form").elements.number, game.number);
    offer($("choose-form").elements.game, game.board_game);
    ["White", "Black"].forEach((tag, at) => offer($("names-form").elements[tag], game.players[at]));
  }
}

/** Both rows stay in place when the game begins, so that a result is never tapped for a forfeit. */
function drawResults(desk, { key, id, result, results, forfeit, board_game, takes_result, takes_forfeit }) {
  const draw = (element, choices, chosen, send) =>
    fill(element, [key, board_game, chosen, choices], () =>
      choices.map(([value, label, title]) => html("button", { title, "aria-pressed": value === chosen, onclick: () => send(value) }, resultText(label))),
    );
  draw($("results"), [...results, ["*", "None"]], forfeit ? "*" : result, (value) => desk.send("give_result", { game: key, result: value, seen_result: result, seen_game: board_game }));
  draw($("forfeits"), FORFEITS, forfeit, (value) => desk.send("set_forfeit", { pairing: id, result: value }));
  $("result-part").disabled = !takes_result;
  $("forfeit-part").disabled = !takes_forfeit;
}

function drawClock(desk, game) {
  const { sides, running, paused } = game.clock;
  const adjust = (given) => desk.send("adjust_clock", { game: subject.key, seen_adjustments: shown(desk).game.clock?.adjustments, ...given });
  const sideForm = (side) => {
    const add = (minutes) => html("button", { type: "button", "aria-label": `Give ${side} ${minutes} min`, onclick: () => adjust({ side, time: `+${minutes}min` }) }, `+${minutes}m`);
    const field = html("input", { name: "time", placeholder: "4:30", required: "", autocomplete: "off", "aria-label": `${capital(side)}'s time` });
    const form = html("form", {}, lines(quiet(capital(side)), html("span", { class: "time" })), add(1), add(2), field, html("button", {}, "Set"));
    onSubmit(form, () => adjust({ side, time: field.value }));
    return form;
  };
  arrange($("clock-sides"), sides, sideForm).forEach((form, side) => drawTime(form.querySelector(".time"), game, side));
  const action = paused ? "resume" : running === null ? "start" : "pause";
  setText($("clock-action"), `${capital(action)} the clock`);
  $("clock-action").onclick = () => adjust({ action });
  $("clock-part").disabled = game.result !== "*";
}

function drawBoard(desk, game, { name, number }) {
  const playing = new Set(listedGames(desk.state).filter((each) => each.id !== null || each.begun).map((each) => each.board));
  const spares = [...desk.state.boards.values()].filter((each) => each.name !== name && !playing.has(each.name)).map((each) => each.name);
  arrange($("move-form").elements.to, ["", ...spares], (spare) => html("option", { value: spare }, spare || (spares.length ? "a spare board…" : "a spare, once one connects")));
  $("move-form").hidden = !game;
  offer($("seat-form").elements.number, number);
  $("board-page").href = `/boards/${name}/`;
  if (subject.keyOf !== name) {
    subject.keyOf = name;
    setText($("board-key"), "");
    showKey($("board-key"), name).catch(() => (subject.keyOf = null));
  }
}

export function setUpGameDialog(desk) {
  const aboutPairing = (name, given) => desk.send(name, { pairing: shown(desk).game.id, ...given });
  onSubmit($("seat-form"), ({ number }) => desk.send("number_board", { board: shown(desk).board.name, number: number.value ? Number(number.value) : null }));
  onSubmit($("move-form"), ({ to }) => desk.send("move_game", { board: shown(desk).board.name, to: to.value }));
  onSubmit($("number-form"), ({ number }) => aboutPairing("number_pairing", { number: Number(number.value) }));
  onSubmit($("choose-form"), ({ game }) => aboutPairing("choose_game", { game: game.value ? Number(game.value) : null }));
  onSubmit($("names-form"), ({ White, Black }) => {
    const changed = [White, Black].filter((field) => field.value !== field.defaultValue);
    return changed.length > 0 && aboutPairing("edit_pairing", { tags: Object.fromEntries(changed.map((field) => [field.name, field.value])) });
  });
  $("swap").onclick = () => aboutPairing("swap_colours", { seen_white: shown(desk).game.players[0] });
  $("remove").onclick = () => confirm(`Take ${playerNames(shown(desk).game)} out of the round?`) && aboutPairing("remove_pairing");
}
