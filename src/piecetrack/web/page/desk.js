// The arbiter's desk. It asks each second for what has changed, so a phone that wakes up needs nothing more.

import { command, mayCommand, request } from "./api.js";
import { drawBoards } from "./desk_boards.js";
import { lines, numberBadge, quiet } from "./desk_dom.js";
import { drawGameDialog, openGame, setUpGameDialog } from "./desk_game.js";
import { drawQueue } from "./desk_queue.js";
import { drawRound, setUpRound } from "./desk_round.js";
import { $, html, remembered, setText, setTextOrHide } from "./dom.js";
import { ignoreSecondTaps } from "./taps.js";

const POLL_MS = 1000;
const PATIENCE_MS = 5000;
const TICK_MS = 250;
const TOAST_MS = 5000;

let tab = "queue";
let toastTimer = null;
let refreshing = Promise.resolve();
let allowed = false;

const desk = {
  state: null,
  open: (key, name) => openGame(desk, desk.state.games.has(key) ? key : null, name),

  /** Resolves to whether the command was accepted, once the desk shows what it did. */
  async send(name, given) {
    const accepted = await command(name, given, "/api/desk/command").then(() => true, desk.refuse);
    if (accepted) desk.refuse({ message: "" });
    await refresh();
    return accepted;
  },

  refuse({ message }) {
    const place = document.querySelector("dialog[open] .refusal");
    if (place) return setText(place, message);
    setTextOrHide($("toast"), message);
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MS);
  },
};

function logRow({ time, number, board, decision, about }) {
  const when = new Date(time).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" });
  const text = lines(html("strong", {}, decision), quiet(about), quiet([when, board].filter(Boolean).join(" · ")));
  return html("li", { class: "row" }, numberBadge(number), text);
}

function accept({ whole, games, boards, log, log_start, ...rest }) {
  const state = Object.assign(whole ? { games: new Map(), boards: new Map() } : desk.state, rest);
  for (const game of games) state.games.set(game.key, { ...game, received: performance.now() });
  for (const board of boards) state.boards.set(board.name, board);
  if (log_start === 0) $("log").replaceChildren();
  for (const entry of log) $("log").prepend(logRow(entry));
  desk.state = state;
}

/** A request from a phone that has left the network may neither end nor fail. */
const inTime = (answer) => Promise.race([answer, new Promise((_, reject) => setTimeout(reject, PATIENCE_MS))]);

async function fetchChanges() {
  let online = true;
  try {
    allowed ||= await inTime(mayCommand());
    if (allowed) accept(await inTime(request(`/api/desk/state?since=${desk.state?.cursor ?? ""}`)));
  } catch {
    online = false;
    allowed = await inTime(mayCommand()).catch(() => allowed);
  }
  setText($("link"), online ? "Live" : "No connection");
  $("link").dataset.sound = online;
  document.body.classList.toggle("offline", !online);
  $("locked").hidden = allowed || !online;
  $("desk").hidden = !(allowed && desk.state);
  draw();
}

/** One at a time, since each answer builds on the last. */
const refresh = () => (refreshing = refreshing.then(fetchChanges, fetchChanges));

function draw() {
  if (!desk.state) return;
  const { round, waiting, log_error } = desk.state;
  setText($("heading"), round ? `Desk · Round ${round}` : "Arbiter's desk");
  document.title = `${waiting ? `(${waiting}) ` : ""}Arbiter's desk`;
  for (const button of document.querySelectorAll("[data-tab]")) {
    button.setAttribute("aria-current", button.dataset.tab === tab);
    $(`${button.dataset.tab}-tab`).hidden = button.dataset.tab !== tab;
  }
  drawQueue(desk);
  if (tab === "boards") drawBoards(desk);
  if (tab === "round") drawRound(desk);
  drawGameDialog(desk);
  $("no-log").hidden = $("log").children.length > 0;
  setTextOrHide($("log-error"), log_error);
}

async function poll() {
  await refresh().catch(reportError);
  setTimeout(poll, POLL_MS);
}

for (const button of document.querySelectorAll("[data-tab]")) {
  button.onclick = () => {
    tab = button.dataset.tab;
    draw();
    scrollTo(0, 0);
  };
}
for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();
$("find").oninput = draw;
document.documentElement.dataset.theme = remembered("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
addEventListener("hashchange", () => (allowed = false));
setUpGameDialog(desk);
setUpRound(desk);
ignoreSecondTaps("button:not(.repeatable)");
setInterval(draw, TICK_MS);
poll();
