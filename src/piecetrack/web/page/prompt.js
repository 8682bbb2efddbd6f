// What the table asks of the players, and what they can do about it just now.

import { pluginActions } from "./plugins.js";
import { openCorrection, openDetails, openTake } from "./dialogs.js";
import { $, fill, html, setText, setTextOrHide } from "./dom.js";
import { pieceIcon } from "./figures.js";

const RESULTS = { "1-0": "1-0", "1/2-1/2": "½-½", "0-1": "0-1" };
const REOPEN = "Remove the result and the last move from this game?";
const MOST_QUESTIONS = 2;

export function drawPrompt(page) {
  const { scene, commands } = page.state;
  const { browsing } = page;
  const instruction = browsing || page.state.magnet?.moving ? null : scene.errands[0];
  const figure = scene.figures.find((each) => each.name === (browsing ? null : (instruction?.piece ?? scene.in_hand)));
  const asked = commands && !browsing ? scene.questions.slice(0, MOST_QUESTIONS) : [];

  $("prompt-card").dataset.mood = browsing ? "looking" : scene.fixes.length && scene.mode === "play" ? "wrong" : instruction ? "asking" : scene.mode;
  setText($("prompt"), browsing ? browsingText(browsing) : liveText(scene, figure, instruction, asked));
  fill($("prompt-piece"), figure?.label ?? null, () => (figure ? [pieceIcon(figure, page.pieceStyle)] : []));
  $("progress").hidden = !(instruction && scene.progress);
  if (instruction && scene.progress) Object.assign($("progress"), { max: scene.progress[1], value: scene.progress[0] });
  const next = scene.errands[1] ? ` Then: ${scene.errands[1].text}.` : "";
  setTextOrHide($("next-up"), instruction && scene.progress && `${scene.progress.join(" of ")} done.${next}`);

  const undecided = commands && !browsing && scene.undecided;
  fill($("questions"), [asked, undecided], () => [
    ...asked.map((question) => questionCard(page, question)),
    ...(undecided ? [resultCard(page, undecided)] : []),
  ]);
  const actions = actionsFor(page).filter(Boolean);
  const focused = $("actions").contains(document.activeElement) && document.activeElement.textContent;
  const rebuilt = fill($("actions"), [actions, browsing?.plies, browsing?.stored?.number, page.chosen], () =>
    actions.map(([text, onclick, style]) => html("button", { onclick, class: style }, text)),
  );
  const buttons = [...$("actions").children];
  if (rebuilt && focused) (buttons.find((button) => button.textContent === focused) ?? buttons[0])?.focus();
}

function liveText(scene, figure, instruction, asked) {
  if (instruction || scene.fixes.length) return instruction && figure && !scene.prompt.includes(figure.name) ? `${scene.prompt} (${figure.name})` : scene.prompt;
  if (figure) return `In hand: the ${figure.label} (${figure.name})`;
  return asked.some((question) => question.text === scene.prompt) ? "Play on, or say:" : scene.prompt;
}

function browsingText({ score, plies, stored }) {
  const move = score.moves[plies - 1];
  return `Looking at ${move ? `${move.number} ${move.text}` : "the start"}${stored ? ` of game ${score.number}` : ""}, on this screen only`;
}

function questionCard(page, { ply, text, choices }) {
  const only = Object.keys(choices).length === 1;
  const answers = Object.entries(choices).map(([move, label]) =>
    html("button", { onclick: () => page.send("answer", { move, ply }) }, only ? "Yes" : label),
  );
  const other = html("button", { class: "plain", onclick: () => openCorrection(page, ply) }, "Another move…");
  return card(text, [...answers, other]);
}

function resultCard(page, number) {
  const answer = ([result, label]) => html("button", { onclick: () => page.send("set_result", { result }) }, label);
  return card(`How did game ${number} end?`, Object.entries(RESULTS).map(answer));
}

function card(text, buttons) {
  const answers = html("div", { class: "buttons" }, ...buttons);
  return html("div", { class: "question", role: "group", "aria-label": text }, html("p", {}, text), answers);
}

/** The buttons to offer, each as [text, click handler, CSS class]. */
function actionsFor(page) {
  const { scene, score, virtual, commands, magnet, lichess } = page.state;
  const { browsing } = page;
  const sending = (name, given) => () => page.send(name, given);
  const back = browsing && ["Back to the table", () => page.setLocalView(null), commands ? null : "primary"];
  if (!commands) return [back];
  const playing = ["play", "over"].includes(scene.mode);
  if (browsing) {
    const game = browsing.stored ? browsing.score.number : null;
    return [
      ["Review on the board", () => page.send("review", { ply: browsing.plies, game }).then(() => page.setLocalView(null)), "primary"],
      playing && !browsing.stored && browsing.plies > 0 && ["Correct this move", () => openCorrection(page, browsing.plies - 1)],
      back,
    ];
  }
  if (magnet?.moving) return pluginActions(page).filter((action) => action?.[0] === "Stop the magnet");
  const online = lichess?.playing;
  const guided = scene.errands.length > 0 && scene.progress;
  const off = scene.figures.find((figure) => figure.name === page.chosen && !figure.cell);
  const boardDiffers = score.sides && (scene.fixes.length > 0 || scene.mode === "matching");
  return [
    ...pluginActions(page),
    magnet && playing && !online && score.plies > 0 && ["Reset the board", sending("set_up"), scene.mode === "over" ? "primary" : null],
    scene.mode === "review" && ["Step back", () => page.goTo(page.plies - 1)],
    scene.mode === "review" && ["Step on", () => page.goTo(page.plies + 1)],
    scene.mode === "review" && ["Play from here", sending("play_from_here"), "primary"],
    scene.mode === "review" && ["End review", sending("end_review")],
    scene.mode === "waiting" && ["Guide me", sending("guide"), "primary"],
    virtual && scene.errands.length > 0 && ["Do it for me", sending("virtual_tidy")],
    guided && (scene.errands[0].origin || scene.errands[0].target) && ["It is there", sending("skip")],
    playing && off && !score.sides && [`Bring back ${off.label}`, sending("bring_back", { piece: off.name }), "primary"],
    scene.mode === "play" && score.plies > 0 && !online && ["Take back", sending("take_back_turn")],
    scene.mode === "play" && score.game === "go" && ["Pass", () => page.send("correct", { ply: page.score.plies, move: "pass" })],
    scene.mode === "play" && ["Enter a move", () => openCorrection(page, score.plies)],
    boardDiffers && ["The board is right", () => openTake(page)],
    playing && ["Players and result", () => openDetails(page)],
    scene.mode === "over" && ["Take back the end…", () => confirm(REOPEN) && page.send("take_back"), "plain"],
  ];
}
