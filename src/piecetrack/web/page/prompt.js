// What the table asks of the players, and what they can do about it just now.

import { pluginActions } from "./plugins.js";
import { openCorrection, openDetails, openTake } from "./dialogs.js";
import { $, fill, html, say, sayOrHide } from "./dom.js";
import { portrait } from "./figures.js";

const RESULTS = { "1-0": "1-0", "1/2-1/2": "½-½", "0-1": "0-1" };
const REOPEN = "Remove the result and the last move from this game?";
const MOST_QUESTIONS = 2;

export function drawPrompt(page) {
  const { scene, commands } = page.state;
  const { looking } = page;
  const errand = looking || page.state.magnet?.moving ? null : scene.errands[0];
  const figure = scene.figures.find((each) => each.name === (looking ? null : (errand?.piece ?? scene.in_hand)));
  const asked = commands && !looking ? scene.questions.slice(0, MOST_QUESTIONS) : [];

  $("prompt-card").dataset.mood = looking ? "looking" : scene.fixes.length && scene.mode === "play" ? "wrong" : errand ? "asking" : scene.mode;
  say($("prompt"), looking ? lookingText(looking) : liveText(scene, figure, errand, asked));
  fill($("prompt-piece"), figure?.label ?? null, () => (figure ? [portrait(figure, page.pieceLook)] : []));
  $("progress").hidden = !(errand && scene.progress);
  if (errand && scene.progress) Object.assign($("progress"), { max: scene.progress[1], value: scene.progress[0] });
  const next = scene.errands[1] ? ` Then: ${scene.errands[1].text}.` : "";
  sayOrHide($("next-up"), errand && scene.progress && `${scene.progress.join(" of ")} done.${next}`);

  const undecided = commands && !looking && scene.undecided;
  fill($("questions"), [asked, undecided], () => [
    ...asked.map((question) => questionCard(page, question)),
    ...(undecided ? [resultCard(page, undecided)] : []),
  ]);
  const actions = actionsFor(page).filter(Boolean);
  const focused = $("actions").contains(document.activeElement) && document.activeElement.textContent;
  const rebuilt = fill($("actions"), [actions, looking?.plies, looking?.stored?.number, page.chosen], () =>
    actions.map(([text, onclick, style]) => html("button", { onclick, class: style }, text)),
  );
  const buttons = [...$("actions").children];
  if (rebuilt && focused) (buttons.find((button) => button.textContent === focused) ?? buttons[0])?.focus();
}

function liveText(scene, figure, errand, asked) {
  if (errand || scene.fixes.length) return errand && figure && !scene.prompt.includes(figure.name) ? `${scene.prompt} (${figure.name})` : scene.prompt;
  if (figure) return `In hand: the ${figure.label} (${figure.name})`;
  return asked.some((question) => question.text === scene.prompt) ? "Play on, or say:" : scene.prompt;
}

function lookingText({ score, plies, stored }) {
  const move = score.moves[plies - 1];
  return `Looking at ${move ? `${move.number} ${move.text}` : "the start"}${stored ? ` of game ${score.number}` : ""}, on this screen only`;
}

function questionCard(page, { ply, text, choices }) {
  const only = Object.keys(choices).length === 1;
  const answers = Object.entries(choices).map(([move, label]) =>
    html("button", { onclick: () => page.order("answer", { move, ply }) }, only ? "Yes" : label),
  );
  const other = html("button", { class: "plain", onclick: () => openCorrection(page, ply) }, "Another move…");
  return card(text, [...answers, other]);
}

function resultCard(page, number) {
  const answer = ([result, label]) => html("button", { onclick: () => page.order("set_result", { result }) }, label);
  return card(`How did game ${number} end?`, Object.entries(RESULTS).map(answer));
}

function card(text, buttons) {
  const answers = html("div", { class: "buttons" }, ...buttons);
  return html("div", { class: "question", role: "group", "aria-label": text }, html("p", {}, text), answers);
}

/** Each is a text, what it does, and a style. */
function actionsFor(page) {
  const { scene, score, virtual, commands, magnet, lichess } = page.state;
  const { looking } = page;
  const ordering = (name, given) => () => page.order(name, given);
  const back = looking && ["Back to the table", () => page.look(null), commands ? null : "primary"];
  if (!commands) return [back];
  const playing = ["play", "over"].includes(scene.mode);
  if (looking) {
    const game = looking.stored ? looking.score.number : null;
    return [
      ["Review on the board", () => page.order("review", { ply: looking.plies, game }).then(() => page.look(null)), "primary"],
      playing && !looking.stored && looking.plies > 0 && ["Correct this move", () => openCorrection(page, looking.plies - 1)],
      back,
    ];
  }
  if (magnet?.moving) return pluginActions(page).filter((action) => action?.[0] === "Stop the magnet");
  const online = lichess?.playing;
  const guided = scene.errands.length > 0 && scene.progress;
  const off = scene.figures.find((figure) => figure.name === page.chosen && !figure.cell);
  const adrift = score.sides && (scene.fixes.length > 0 || scene.mode === "matching");
  return [
    ...pluginActions(page),
    magnet && playing && !online && score.plies > 0 && ["Reset the board", ordering("set_up"), scene.mode === "over" ? "primary" : null],
    scene.mode === "review" && ["Step back", () => page.goTo(page.plies - 1)],
    scene.mode === "review" && ["Step on", () => page.goTo(page.plies + 1)],
    scene.mode === "review" && ["Play from here", ordering("play_from_here"), "primary"],
    scene.mode === "review" && ["End review", ordering("end_review")],
    scene.mode === "waiting" && ["Guide me", ordering("guide"), "primary"],
    virtual && scene.errands.length > 0 && ["Do it for me", ordering("virtual_tidy")],
    guided && (scene.errands[0].origin || scene.errands[0].target) && ["It is there", ordering("skip")],
    playing && off && !score.sides && [`Bring back ${off.label}`, ordering("bring_back", { piece: off.name }), "primary"],
    scene.mode === "play" && score.plies > 0 && !online && ["Take back", ordering("take_back_turn")],
    scene.mode === "play" && score.game === "go" && ["Pass", () => page.order("correct", { ply: page.score.plies, move: "pass" })],
    scene.mode === "play" && ["Enter a move", () => openCorrection(page, score.plies)],
    adrift && ["The board is right", () => openTake(page)],
    playing && ["Players and result", () => openDetails(page)],
    scene.mode === "over" && ["Take back the end…", () => confirm(REOPEN) && page.order("take_back"), "plain"],
  ];
}
