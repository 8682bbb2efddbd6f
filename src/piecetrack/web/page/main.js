// Joins the parts. The table's state comes from the server; what this viewer is looking at stays here.

import { addAnalysis, betterMoveArrow, drawAnalysis } from "./analysis.js";
import { command, connect } from "./api.js";
import { Board } from "./board.js";
import { drawClock, openClock } from "./clock.js";
import { drawPlugins, openOpponent } from "./plugins.js";
import { open, openNewGame } from "./dialogs.js";
import { $, fill, html, remembered, setText, setTextOrHide } from "./dom.js";
import { fetchScore } from "./edit_dialogs.js";
import { openGames } from "./games_dialog.js";
import { foldsBetter } from "./geometry.js";
import { Hands } from "./hands.js";
import { LEVELS_LEGEND, showLevels } from "./levels.js";
import { drawScore } from "./move_list.js";
import { gamePicture, virtualPicture } from "./pictures.js";
import { openProfile, refreshProfile } from "./profile_dialog.js";
import { answerByNumber, drawPrompt } from "./prompt.js";
import { alongVariation, capitalised, findVariation, journeyOf, namesIn } from "./score.js";
import { ask, followSpeech, say, startSpeech, toggleSpeech } from "./speech.js";
import { ignoreSecondTaps } from "./taps.js";

const TOAST_MS = 6000;
const SWITCHES = { named: "show-names", sensors: "show-sensors", flipped: "flip" };
const BOARD_OPTIONS = ["sensor", "storage", "game"];
const TOPICS = { hand: "Hands", move: "Move", "no move": "No move" };

const dark = matchMedia("(prefers-color-scheme: dark)");
let toastTimer;
let lastLogId = 0;
let refreshes = 0;
/** What only this viewer is looking at: a number of `plies`, perhaps of a `stored` game, perhaps along a variation, `line`. */
let localView = null;

const page = {
  state: { commands: false, online: false },
  settings: Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, remembered(name) === "true"])),
  chosen: null,

  get plan() {
    return localView?.stored?.plan ?? this.state.plan;
  },
  get folded() {
    return foldsBetter(this.plan, Boolean(this.state.virtual));
  },
  get score() {
    return localView?.stored ?? this.state.score;
  },
  /** The index of the variation on show, or null for the main line. */
  get variation() {
    return localView ? findVariation(this.score, localView.line) : this.state.scene.variation;
  },
  /** The game on show, with the moves of the line on show. */
  get line() {
    return alongVariation(this.score, this.variation);
  },
  get pieceStyle() {
    return board.pieceStyle;
  },
  /** A ply, a variation or a stored game that only this viewer sees. The table goes on recording. */
  get browsing() {
    if (!localView) return null;
    const { score, line, variation } = this;
    const plies = Math.min(localView.plies, line.plies);
    return { stored: Boolean(localView.stored), score, line, plies, variation: plies > score.lines[variation]?.ply ? variation : null };
  },
  get plies() {
    return this.browsing?.plies ?? this.state.scene.plies;
  },
  setLocalView(at) {
    localView = at;
    draw();
  },
  goTo,
  step,
  /** Gives whether the command was carried out. If not, it shows why. */
  send: (name, given) => showingRefusal(command(name, given)),
  /** A command that changes a game which may be the stored one on show. */
  edit: (name, given) => command(name, given).finally(refreshStoredGame),
  sendEdit: (name, given) => showingRefusal(page.edit(name, given)),
  async makeMainLine(score, variation) {
    const { ply, moves } = score.lines[variation];
    const done = await page.sendEdit("edit_game", { game: score.number, variation, replaces: moves[0].move });
    if (done) page.setLocalView(localView?.stored ? { stored: localView.stored, plies: ply + moves.length } : null);
    return done;
  },
};

const showingRefusal = (sent) => sent.then(() => true, (error) => toast(error.message) ?? false);

async function refreshStoredGame() {
  const number = localView?.stored?.number;
  const asked = ++refreshes;
  const stored = number && (await fetchScore(number).catch(() => null));
  if (stored && asked === refreshes && localView?.stored?.number === number) page.setLocalView({ ...localView, stored });
}

const tool = () => (page.state.virtual && page.state.commands && !localView ? document.querySelector("[name=hand]:checked").value : null);
const board = new Board($("board"), { choose: (cell, figure, event) => hands.choose(cell, figure, event) || choosePiece(figure) });
const recordedBoard = new Board($("concluded"), { bare: true, choose: (cell, figure) => choosePiece(figure) });
const hands = new Hands(board, tool, () => page.state.scene.entering, (name, given) => {
  const cell = given.cell && (new Map(Object.entries(page.state.sensors.turned)).get(given.cell) ?? given.cell);
  page.send(name, "cell" in given ? { ...given, cell } : given);
});

function toast(text, kind = "refusal") {
  $("toast").dataset.kind = kind;
  setTextOrHide($("toast"), capitalised(text));
  if (kind === "refusal") say(capitalised(text)); // news is in the commentary
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setTextOrHide($("toast"), ""), TOAST_MS);
}

function choosePiece(figure) {
  page.chosen = figure?.name && figure.name !== page.chosen ? figure.name : null;
  draw();
}

/** Shows a ply of a variation, or with null of the main line. In a review, the real board is guided there. */
function goTo(wanted, line = page.score.lines[page.variation] ?? null) {
  const { scene, commands } = page.state;
  const variation = findVariation(page.score, line);
  const shown = alongVariation(page.score, variation);
  const plies = Math.max(0, Math.min(wanted, shown.plies));
  if (scene.mode === "review" && commands && !localView) {
    page.state.scene = { ...scene, plies, variation }; // so that quick steps add up
    page.send("review", { ...scene.seen, ply: plies, game: page.score.number || null, variation });
  } else {
    page.setLocalView({ stored: localView?.stored, line, plies });
  }
  const move = shown.moves[plies - 1];
  say(move ? `Move ${parseInt(move.number)}. ${move.spoken}` : "The start.");
}

function step(wanted) {
  const { scene } = page.state;
  const caughtUp = scene.mode !== "review" && !localView?.stored && page.variation === null && wanted >= scene.plies;
  if (caughtUp) backToTable();
  else goTo(wanted);
}

function backToTable() {
  if (localView) ask();
  page.setLocalView(null);
}

function applyUpdate(update) {
  const before = page.state.score;
  const arrived = update.plan || "commands" in update;
  Object.assign(page.state, update);
  const { score, virtual } = page.state;
  if ("earlier_changes" in update || (update.score && localView?.stored?.number === score.number)) refreshStoredGame();
  if ("profile_changes" in update || update.score) refreshProfile();
  if (before && update.score && before.number !== score.number && !localView?.stored) localView = null;
  if (update.wrongSecret) toast(`The secret in that link is wrong.${update.commands ? " The one that you had still works." : " You can only watch."}`);
  const notice = lastLogId && update.log?.findLast(({ id, topic }) => id > lastLogId && topic === "news");
  if (notice) toast(notice.text, "news");
  lastLogId = update.log ? (update.log.at(-1)?.id ?? 0.5) : lastLogId;
  followSpeech(update);
  if (update.virtual && virtual.busy) hands.forget();
  draw();
  if (arrived && virtual && !virtual.busy) hands.adopt();
}

function draw() {
  const { state, settings } = page;
  drawStatus(state);
  if (!state.plan) return;
  document.querySelector("main").hidden = false;
  document.body.classList.toggle("watching", !state.commands);
  document.body.classList.toggle("with-virtual", Boolean(state.virtual));
  document.body.classList.toggle("handling", Boolean(tool()));
  if (!namesIn(page.line).includes(page.chosen)) page.chosen = null;
  board.draw(state.virtual && !localView ? virtualPicture(page) : { ...gamePicture(page), ...betterMoveArrow() });
  showLevels(board, state.sensors, settings.sensors && state.online && !localView);
  document.querySelector("main").style.setProperty("--aspect", board.geometry.aspect);
  drawPrompt(page);
  drawPlugins(page);
  drawClock(page);
  drawScore(page);
  drawAnalysis();
  for (const [name, id] of Object.entries(SWITCHES)) $(id).setAttribute("aria-pressed", settings[name]);
  drawOptions(state, page.line);
  $("virtual").hidden = !state.virtual;
  if (state.virtual) drawVirtual(state);
}

function drawStatus({ online, sensors, plan }) {
  const isLive = online && sensors?.connected;
  $("link").dataset.sound = Boolean(isLive);
  const battery = sensors?.battery == null ? "" : ` · battery ${sensors.battery}%`;
  setText($("link"), isLive ? (page.state.commands ? "Live" : "Watching live") + battery : plan ? "Offline" : "Connecting…");
  const alarm = !online ? "The table can't be reached. Trying again…" : (sensors.trouble ?? (!sensors.connected && `The board: ${sensors.link}`));
  const lowBattery = battery && sensors.battery <= 15 && `The board's battery is at ${sensors.battery}%.`;
  setTextOrHide($("alarm"), plan && (alarm || lowBattery));
}

function drawOptions({ sensors }, score) {
  const names = namesIn(score).sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
  fill($("journey"), names, () => [html("option", { value: "" }, "no piece"), ...names.map((name) => html("option", {}, name))]);
  $("journey").value = page.chosen ?? "";
  setTextOrHide($("journey-text"), page.chosen && journeyOf(score, page.chosen).text);
  Object.assign($("download"), { href: localView?.stored ? `games/${score.number}.pgn` : "shown.pgn", download: `game${score.suffix}` });
  setText($("download"), score.suffix.slice(1).toUpperCase());
  const faults = Object.entries(sensors.faults).map(([cell, kind]) => `${cell} seems ${kind}`);
  const health = faults.length ? faults.join(", ") : "No sensor is under suspicion";
  const tags = sensors.sensor === "tag" ? Object.entries(sensors.sensed).map(([cell, ids]) => ` ${cell} reads ${ids.replaceAll("+", ", ")}.`).join("") : "";
  setTextOrHide($("legend"), page.settings.sensors && `Lit dots are ${sensors.sensor} sensors that read something.${tags}${sensors.levels ? ` ${LEVELS_LEGEND}` : ""} ${health}. Connection: ${sensors.link}.`);
}

function drawVirtual({ virtual, sensors, log }) {
  recordedBoard.draw({ ...gamePicture(page), sensed: null, faults: null, named: false });
  setText($("autoplay"), virtual.busy ? "Stop" : "Play a game for me");
  const { game, size } = page.state.score;
  // The game that is played for you is chess, and would take the place of the user's own board.
  $("autoplay").hidden = game === "free" && !virtual.busy;
  $("tag-sensor").hidden = $("tag-sensor").disabled = game !== "free";
  if (document.activeElement !== $("magnet")) $("magnet").checked = Boolean(page.state.magnet);
  const fitted = JSON.stringify([sensors.sensor, sensors.storage, game === "go" ? `go ${size[0]}` : game]);
  if (fitted !== $("refit").dataset.fitted) {
    $("refit").dataset.fitted = fitted;
    JSON.parse(fitted).forEach((value, n) => ($(BOARD_OPTIONS[n]).value = value));
    $("game").selectedIndex = Math.max($("game").selectedIndex, 0);
    $("refit").hidden = true;
  }
  setTextOrHide($("caption"), virtual.busy && log.slice(-2).map(({ topic, text }) => `${TOPICS[topic] ?? topic}: ${text}`).join("\n"));
  fill($("log"), log, () =>
    log.toReversed().map(({ topic, text }) => html("li", { "data-topic": topic }, html("b", {}, TOPICS[topic] ?? topic), html("span", {}, text))),
  );
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  $("theme").setAttribute("aria-pressed", theme === "dark");
}

function toggle(name) {
  page.settings[name] = !page.settings[name];
  remembered(name, page.settings[name]);
  draw();
}

const steps = {
  first: () => goTo(0),
  previous: () => goTo(page.plies - 1),
  next: () => step(page.plies + 1),
  last: () => step(page.line.plies),
};
const keys = {
  Home: steps.first,
  ArrowLeft: steps.previous,
  ArrowRight: steps.next,
  End: steps.last,
  Escape: backToTable,
  f: () => toggle("flipped"),
  i: () => toggle("named"),
  s: () => toggle("sensors"),
  v: toggleSpeech,
  r: () => ask(),
  p: () => ask("position"),
  t: () => ask("clock"),
  b: () => board.focus(),
  "?": () => open("keys-dialog"),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, (event) => event.repeat || answerByNumber(Number(digit))])),
};

for (const [id, action] of Object.entries(steps)) $(id).onclick = action;
for (const [name, id] of Object.entries(SWITCHES)) $(id).onclick = () => toggle(name);
$("speak").onclick = toggleSpeech;
$("open-keys").onclick = keys["?"];
$("open-new").onclick = () => openNewGame(page);
$("open-opponent").onclick = () => openOpponent(page);
$("magnet").onchange = async ({ target }) => {
  const { sensors, score } = page.state;
  const endsGame = target.checked && sensors.storage !== "slots" && score.moves.length;
  if (endsGame && !confirm("The magnet needs storage slots. Keep this game, and begin a new one with slots?")) {
    target.checked = false;
    return;
  }
  await command("virtual_magnet", { on: target.checked }).catch((error) => {
    target.checked = !target.checked;
    toast(error.message);
  });
};
$("open-clock").onclick = () => openClock(page);
$("open-games").onclick = () => openGames(page);
$("open-profile").onclick = openProfile;
$("journey").onchange = () => choosePiece({ name: $("journey").value });
$("theme").onclick = () => setTheme(remembered("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
$("autoplay").onclick = () => page.send(page.state.virtual.busy ? "virtual_stop" : "virtual_play").then(() => {
  page.setLocalView(null);
  scrollTo({ top: 0 });
});
$("sweep").onclick = () => page.send("virtual_sweep");
for (const name of BOARD_OPTIONS) $(name).onchange = () => ($("refit").hidden = false);
$("refit").onclick = () => {
  hands.forget();
  page.send("virtual_refit", Object.fromEntries(BOARD_OPTIONS.map((name) => [name, $(name).value])));
};
addEventListener("keydown", (event) => {
  const typing = event.target.closest?.("input, select, textarea, dialog[open]");
  if (typing || event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key) || !page.state.plan) return;
  event.preventDefault();
  keys[event.key](event);
});
addEventListener("resize", draw);
dark.onchange = () => setTheme(remembered("theme") ?? (dark.matches ? "dark" : "light"));
dark.onchange();
addAnalysis(page, draw);
ignoreSecondTaps();
startSpeech(toast);
connect(applyUpdate);
