// What the table asks of the players, and what they can do about it just now.

import { pluginActions } from "./plugins.js";
import { openPieces, openTake } from "./dialogs.js";
import { $, fill, html, remembered, setText, setTextOrHide } from "./dom.js";
import { openCorrection, openDetails } from "./edit_dialogs.js";
import { isOnBoard, pieceIcon } from "./figures.js";
import { inWords, listOfMoves, outcomeText, pieceWords, resultChoices } from "./score.js";
import { say, tellScreenReader } from "./speech.js";

const REOPEN = "Remove the result and the last move from this game?";
const MOST_QUESTIONS = 2;
const MOVES_TO_TELL_A_LINE = 3;

let lineChosen = null;
let noticeRead = null;
let heldBefore = null;
let ownQuestionsBefore = "";

/** Gives the first question's answer with that number, as it is spoken. A click, so that a second press is ignored. */
export function answerByNumber(number) {
  const answers = document.querySelector("#questions .numbered")?.querySelectorAll("button:not(.plain)");
  if (answers?.[number - 1]) answers[number - 1].click();
  else say(answers ? "The question has no such answer." : "There is no question to answer.");
}

/** A button that is drawn again or goes away would drop the keyboard's focus to the top of the page. */
export function drawPrompt(page) {
  const focused = document.activeElement;
  const list = focused?.closest("#actions, #questions, #notices");
  drawCard(page);
  if (!list || focused.isConnected) return;
  // No other button inherits the focus, since the next Enter would press it unheard.
  const question = (button) => button.closest(".question")?.ariaLabel;
  const same = [...list.querySelectorAll("button")].find((button) => button.textContent === focused.textContent && question(button) === question(focused));
  (same ?? $("prompt-card")).focus({ preventScroll: true });
}

function drawCard(page) {
  const { scene, score, commands } = page.state;
  const { browsing } = page;
  const instruction = browsing || page.state.magnet?.moving ? null : scene.errands[0];
  const figure = scene.figures.find((each) => each.name === (browsing ? null : (instruction?.piece ?? scene.in_hand)));
  const asked = commands && !browsing ? scene.questions.slice(0, MOST_QUESTIONS) : [];

  $("prompt-card").dataset.mood = browsing ? "looking" : scene.fixes.length && scene.mode === "play" ? "wrong" : instruction || scene.unseated.length ? "asking" : scene.mode;
  setText($("prompt"), browsing ? browsingText(browsing) : liveText(scene, score, figure, instruction, asked));
  // Whoever holds a real piece knows it.
  const held = commands && page.state.virtual && !page.state.virtual.busy && !instruction ? figure?.label : null;
  if (held && held !== heldBefore) tellScreenReader(`In hand: the ${held}.`);
  heldBefore = held;
  fill($("prompt-piece"), figure?.label ?? null, () => (figure ? [pieceIcon(figure, page.pieceStyle)] : []));
  $("progress").hidden = !(instruction && scene.progress);
  if (instruction && scene.progress) Object.assign($("progress"), { max: scene.progress[1], value: scene.progress[0] });
  const next = scene.errands[1] ? ` Then: ${scene.errands[1].text}.` : "";
  setTextOrHide($("next-up"), instruction && scene.progress && `${scene.progress.join(" of ")} done.${next}`);

  const mayAsk = commands && !browsing;
  const undecided = mayAsk && scene.undecided_game;
  const rival = mayAsk && rivalLine(page);
  fill($("questions"), [scene.seen.seen_game, asked, undecided, rival], () => [
    ...asked.map((question) => questionCard(page, question)),
    ...(rival ? [lineCard(page, rival)] : []),
    ...(undecided ? [resultCard(page, undecided)] : []),
  ]);
  // The commentary has the table's questions. These two are the page's own.
  const own = [...$("questions").querySelectorAll(".question:not(.numbered)")].map((each) => each.ariaLabel).join(" ");
  if (own && own !== ownQuestionsBefore) tellScreenReader(own);
  ownQuestionsBefore = own;
  const notice = browsing ? null : unreadNotice(scene);
  fill($("notices"), [notice, commands], () => (notice ? [noticeCard(page, notice)] : []));
  const actions = actionsFor(page).filter(Boolean);
  // A button's command names what was on show when it was drawn, so it is drawn again whenever that changes.
  const line = browsing?.line ?? score;
  const named = [scene.seen, line.number, line.edits, line.plies, browsing?.plies, browsing?.variation, scene.errands[0]?.piece, page.chosen];
  fill($("actions"), [actions, named, line.moves[page.plies - 1]?.move], () =>
    actions.map(([text, onclick, style]) => html("button", { onclick, class: style }, text)),
  );
}

function liveText(scene, score, figure, instruction, asked) {
  const which = figure && (score.game !== "free" || pieceWords(score, figure.name) !== figure.label) ? ` (${figure.name})` : "";
  if (instruction || scene.fixes.length) return instruction && figure && !scene.prompt.includes(figure.name) ? scene.prompt + which : scene.prompt;
  if (scene.unseated.length) return scene.prompt;
  if (figure) return `In hand: the ${figure.label}${which}`;
  if (scene.mode === "over") return `The game is over. ${outcomeText(score)}`;
  return asked.some((question) => question.text === scene.prompt) ? "Play on, or say:" : inWords(score, scene.prompt);
}

function browsingText({ line, plies, stored, variation }) {
  const move = line.moves[plies - 1];
  const where = `${variation === null ? "" : " in a variation"}${stored ? ` of game ${line.number}` : ""}`;
  return `Looking at ${move ? `${move.number} ${inWords(line, move.text)}` : "the start"}${where}, on this screen only`;
}

function questionCard(page, { ply, text, choices }) {
  const { seen_game } = page.state.scene.seen;
  const only = Object.keys(choices).length === 1;
  const answers = Object.entries(choices).map(([move, label]) =>
    html("button", { onclick: () => page.send("answer", { seen_game, move, ply }) }, only ? "Yes" : inWords(page.state.score, label)),
  );
  const other = html("button", { class: "plain", onclick: () => openCorrection(page, page.state.score, ply, { answering: true }) }, "Another move…");
  return card(inWords(page.state.score, text), [...answers, other], "question numbered");
}

const noticeKey = ({ game, text }) => `${game} ${text}`;
const noticesRead = () => (remembered("notices-read") ?? noticeRead ?? "").split("\n");

function unreadNotice({ notices }) {
  return notices.find((notice) => !noticesRead().includes(noticeKey(notice))) ?? null;
}

/** What a second look has found. Each viewer puts it away for themselves, unless one of them says what was played. */
function noticeCard(page, notice) {
  const { text, game, ply, recorded, other, variation } = notice;
  const dismiss = () => {
    const shown = page.state.scene.notices.map(noticeKey);
    noticeRead = remembered("notices-read", [...noticesRead().filter((key) => shown.includes(key)), noticeKey(notice)].join("\n"));
    drawPrompt(page);
  };
  const edit = other && (variation === null ? recorded && { ply, move: other.move, replaces: recorded } : { variation, replaces: other.move });
  const overrule = page.state.commands && edit ? html("button", { onclick: () => page.sendEdit("edit_game", { game, ...edit }) }, `It was ${other.text}`) : null;
  return card(text, [html("button", { onclick: dismiss }, "OK"), overrule]);
}

/** The line that the players left to try other moves, for as long as the game has no result and that line is the longer. */
function rivalLine(page) {
  const { scene, score } = page.state;
  if (scene.mode !== "play") return null;
  const length = (line) => line.ply + line.moves.length;
  const rivals = score.lines.filter((line) => line.cause === "takeback" && line.ply < score.plies && length(line) >= score.plies);
  const line = rivals.sort((one, other) => length(other) - length(one))[0];
  if (!line) return null;
  const key = [score.number, line.ply, ...[line.moves[0].move, score.moves[line.ply].move].sort()].join(" ");
  const text = (moves) => listOfMoves(moves, MOVES_TO_TELL_A_LINE);
  if (key === (remembered("line-chosen") ?? lineChosen)) return null;
  return { key, variation: score.lines.indexOf(line), earlier: text(line.moves), now: text(score.moves.slice(line.ply)) };
}

function lineCard(page, { key, variation, earlier, now }) {
  const { score } = page.state;
  const settle = () => {
    lineChosen = remembered("line-chosen", key);
    drawPrompt(page);
  };
  return card("Which is the main line? Both are kept.", [
    html("button", { onclick: async () => (await page.makeMainLine(score, variation)) && settle() }, `Earlier: ${earlier}`),
    html("button", { onclick: settle }, `Now: ${now}`),
  ]);
}

function resultCard(page, summary) {
  const game = summary.number;
  const answer = ([result, text]) => html("button", { onclick: () => page.sendEdit("edit_game", { game, result, seen_result: "*" }) }, text);
  return card(`How did game ${game} end?`, resultChoices(summary).map(answer));
}

function card(text, buttons, style = "question") {
  const answers = html("div", { class: "buttons" }, ...buttons);
  return html("div", { class: style, role: "group", "aria-label": text }, html("p", {}, text), answers);
}

/** The buttons to offer, each as [text, click handler, CSS class]. */
function actionsFor(page) {
  const { scene, score, virtual, commands, magnet, lichess } = page.state;
  const { seen } = scene;
  if (page.browsing) return browsingActions(page);
  if (!commands) return [];
  if (magnet?.moving) return pluginActions(page).filter((action) => action?.[0] === "Stop the magnet");
  const sending = (name, given) => () => page.send(name, { ...seen, ...given });
  const playing = ["play", "over"].includes(scene.mode);
  const online = lichess?.playing;
  const [errand] = scene.errands;
  const free = score.game === "free";
  const off = free && playing && scene.figures.find((figure) => figure.name === page.chosen && !isOnBoard(figure));
  const boardDiffers = !free && (scene.fixes.length > 0 || scene.mode === "matching");
  const takeBack = scene.mode === "over" ? () => confirm(REOPEN) && sending("take_back")() : sending("take_back_turn");
  return [
    (playing || scene.mode === "matching") && score.plies > 0 && !online && ["Take back", takeBack, "take-back"],
    ...pluginActions(page),
    magnet && playing && !online && score.plies > 0 && ["Reset the board", sending("set_up"), scene.mode === "over" ? "primary" : null],
    scene.mode === "review" && ["Step back", () => page.goTo(page.plies - 1), "repeatable"],
    scene.mode === "review" && ["Step on", () => page.goTo(page.plies + 1), "repeatable"],
    scene.mode === "review" && ["Play from here", sending("play_from_here"), "primary"],
    scene.mode === "review" && ["End review", sending("end_review")],
    scene.mode === "waiting" && ["Guide me", sending("guide"), "primary"],
    virtual && errand && ["Do it for me", () => page.send("virtual_tidy")],
    skipAction(page, sending),
    off && [`Bring back ${pieceWords(score, off.name)}`, sending("bring_back", { piece: off.name }), "primary"],
    free && scene.mode === "play" && !errand && ["Take off or bring back…", () => openPieces(page)],
    scene.mode === "play" && score.game === "go" && ["Pass", sending("correct", { ply: score.plies, move: "pass" })],
    scene.mode === "play" && ["Enter a move", () => openCorrection(page, score, score.plies)],
    boardDiffers && ["The board is right", () => openTake(page)],
    ...editActions(page, score),
  ];
}

/** The button for `skip`, named after what it would do just now. */
function skipAction(page, sending) {
  const { scene, score, sensors } = page.state;
  const [errand] = scene.errands;
  const awaited = scene.mode === "waiting" && score.game === "free" && scene.fixes[0]?.piece;
  if (awaited) return [`Skip ${pieceWords(score, awaited)}`, sending("skip", { piece: awaited })];
  if (!(errand && scene.progress)) return null;
  const skip = sending("skip", { piece: errand.piece });
  if (errand.unseen) return ["Done", skip, "primary"];
  const leavesOut = scene.mode === "set-up" && score.game === "free" && !errand.origin && (!errand.target || sensors.sensor === "tag");
  return leavesOut ? ["Skip this piece", skip] : (errand.origin || errand.target) && ["It is there", skip];
}

function browsingActions(page) {
  const { scene, commands } = page.state;
  const { score, plies, stored, variation } = page.browsing;
  const steps = [
    ["Step back", () => page.goTo(page.plies - 1), "repeatable narrow-only"],
    ["Step on", () => page.step(page.plies + 1), "repeatable narrow-only"],
  ];
  const back = ["Back to the table", () => page.setLocalView(null), commands ? null : "primary"];
  if (!commands) return [...steps, back];
  const review = { ...scene.seen, ply: plies, game: score.number || null, variation };
  const fits = `${score.size}` === `${page.state.score.size}`;
  const mayCorrect = score.number > 0 && variation === null && plies > 0;
  return [
    ...steps,
    fits && ["Review on the board", async () => (await page.send("review", review)) && page.setLocalView(null), "primary"],
    mayCorrect && ["Correct this move", () => openCorrection(page, score, plies - 1)],
    score.number > 0 && variation !== null && ["Make this the main line", () => page.makeMainLine(score, variation)],
    ...(stored ? editActions(page, score) : []),
    stored && [score.deleted ? "Restore" : "Delete", () => page.sendEdit("edit_game", { game: score.number, deleted: !score.deleted })],
    back,
  ];
}

/** An imported game has no number, and can't be changed. */
function editActions(page, { number, edits, last_edit }) {
  if (!number) return [];
  const undo = () => confirm(`Undo the last edit of game ${number} (${last_edit})?`) && page.sendEdit("undo_edit", { game: number, seen_edits: edits });
  return [
    ["Players and result", () => openDetails(page, page.score)],
    edits > 0 && ["Undo edit", undo],
  ];
}
