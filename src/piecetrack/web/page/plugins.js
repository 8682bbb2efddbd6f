// Opponents and helpers: the engine, Lichess, the broadcast and the magnet.

import { command } from "./api.js";
import { open } from "./dialogs.js";
import { $, fill, html, setText, setTextOrHide } from "./dom.js";

const UNTIMED_MS = 2 ** 31 - 1;
let clocks = null;

export function drawPlugins(page) {
  const { engine, lichess, broadcast, magnet } = page.state;
  const lines = [
    engine && `${engine.name} plays ${engine.sides.join(" and ")}, at level ${engine.level}.`,
    lichess?.text,
    broadcast,
    magnet?.stopped && `The magnet has stopped: ${magnet.stopped}.`,
  ];
  setTextOrHide($("plugins"), lines.filter(Boolean).join("\n"));
  if (lichess?.clocks !== clocks?.given) clocks = lichess?.clocks && { given: lichess.clocks, at: performance.now() };
  drawClocks();
}

/** The buttons to offer, each as [text, click handler, CSS class]. */
export function pluginActions(page) {
  const { lichess, magnet } = page.state;
  const online = (action, given) => () => page.send(`lichess_${action}`, given);
  const playing = lichess?.playing && !lichess.seeking;
  const answer = ({ id, text, playable }) =>
    playable ? [`Accept: ${text}`, online("accept", { challenge: id })] : [`Decline: ${text}`, online("decline", { challenge: id })];
  return [
    magnet?.moving && ["Stop the magnet", () => page.send("magnet", { action: "stop" }), "primary urgent"],
    magnet?.stopped && ["Try again", () => page.send("magnet", { action: "again" })],
    lichess?.seeking && ["Stop seeking", online("leave")],
    playing && [lichess.draw_offered ? "Accept the draw" : "Offer a draw", online("draw")],
    playing && lichess.draw_offered && ["Decline the draw", online("draw", { yes: false })],
    playing && [lichess.takeback_offered ? "Allow the takeback" : "Ask to take back", online("takeback")],
    playing && lichess.takeback_offered && ["Refuse the takeback", online("takeback", { yes: false })],
    playing && lichess.can_claim && ["Claim the win", online("claim"), "primary"],
    playing && ["Resign…", () => confirm("Resign this game on Lichess?") && online("resign")()],
    ...(playing ? [] : (lichess?.challenges ?? []).map(answer)),
  ];
}

function drawClocks() {
  for (const side of ["white", "black"]) {
    const forFirstMove = clocks?.given.first_move[side];
    const isFirstMove = forFirstMove !== undefined;
    const left = forFirstMove ?? clocks?.given[side];
    const running = isFirstMove || clocks?.given.running === side;
    const seconds = Math.max(0, Math.floor((left - (running ? performance.now() - clocks.at : 0)) / 1000));
    const text = isFirstMove ? `${seconds} s to move` : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    setTextOrHide($(`${side}-clock`), left < UNTIMED_MS && left !== null && text);
    $(`${side}-clock`).classList.toggle("running", running);
  }
}

export function openOpponent(page) {
  const { engine, lichess } = page.state;
  const { fields } = open("opponent-dialog", ({ side, level, minutes, increment, rated, strength, colour }, how) => {
    const number = (field) => Number(field.value);
    if (how === "engine") return command("engine", { side: side.value, level: number(level) });
    if (how === "seek") return command("lichess_seek", { minutes: number(minutes), increment: number(increment), rated: rated.checked });
    if (how === "ai") return command("lichess_challenge_ai", { level: number(strength), colour: colour.value });
    return command("lichess_join", { game: how });
  });
  fields.side.value = engine ? (engine.sides.length > 1 ? "both" : engine.sides[0]) : "black";
  fields.level.value = engine?.level ?? 3;
  fields.side.form.querySelector('[value="engine"]').disabled = !page.state.score.game.startsWith("chess");
  $("online").hidden = !lichess;
  setText($("offline"), lichess ? "" : "To play on Lichess, put a token in LICHESS_TOKEN, and start with --lichess.");
  const games = (lichess?.games ?? []).filter(({ playable }) => playable);
  fill($("running-games"), games, () => games.map(({ id, text }) => html("button", { value: id }, `Join: ${text}`)));
}

setInterval(() => clocks && drawClocks(), 250);
