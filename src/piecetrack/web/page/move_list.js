// The card with a game's players, moves, variations and result.

import { coloursOf } from "./colours.js";
import { $, fill, html, setText, setTextOrHide } from "./dom.js";
import { CAUSES, inWords, outcomeText, percentage, pieceWords, playerNames } from "./score.js";

/** Each move that is in the list, with its button and the rows of the asides after it. */
const listed = [];
let listedStyle = null;
let current = null;
let tabStop = null;
let listedLines = null;
let atTheEnd = false;
/** Each move of the continuation that is in the list, with its row. */
const continued = [];

function duration(seconds) {
  if (seconds === null) return "";
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

const moveText = (score, move) => (score.game === "free" ? `${pieceWords(score, move.piece)} ${move.text.replace(` (${move.piece})`, "")}` : move.text);

function inColourOf(side, score, element) {
  element.style.setProperty("--side", coloursOf(side, score.sides).fill);
  return element;
}

const dot = (score, piece) => score.game === "free" && inColourOf(piece.split(":")[0], score, html("span", { class: "dot" }));

/** A piece was placed, removed or brought back. That is no ply, so it has no number and can't be chosen. */
const asideRow = (score, { piece, text }) =>
  html("li", { class: "aside" }, html("span", { class: "number" }), html("p", {}, dot(score, piece), `${pieceWords(score, piece)} ${text}`));

/** On a phone the list is below the board, which must come back into view. The keyboard's focus stays in view instead. */
function show(page, event, plies, line) {
  page.goTo(plies, line);
  if (event.detail && $("board").getBoundingClientRect().top < 0) scrollTo({ top: 0 });
}

export function drawScore(page) {
  const { score } = page;
  const { tags } = score;
  const title = [score.number ? `Game ${score.number}` : "Imported", score.deleted && "deleted", tags.Event, score.follows && `from game ${score.follows}`];
  setText($("title"), title.filter(Boolean).join(" · "));
  setTextOrHide($("white"), !score.own_sides && (tags.White ?? (score.sides.includes("white") && "White")));
  setTextOrHide($("black"), !score.own_sides && (tags.Black ?? (score.sides.includes("black") && "Black")));
  const names = score.own_sides ? playerNames(score) : [];
  fill($("sides"), [names, score.sides], () => names.map((name, n) => inColourOf(score.sides[n], score, html("p", { class: "player" }, name))));
  setTextOrHide($("result"), score.result !== "*" && outcomeText(score));
  fill($("remarks"), score.remarks, () => score.remarks.map((remark) => html("li", {}, remark)));
  const changed = drawMoves(page, score);
  const wentOn = drawContinuation(score);
  drawLines(page, score);
  markCurrent(page, score, changed);
  if (wentOn && page.plies === score.moves.length) $("moves").scrollTop = $("moves").scrollHeight;
}

/** Redraws the list from the first move that differs, so a new move costs the same in a game of any length. */
function drawMoves(page, score) {
  const list = $("moves");
  const free = score.game === "free";
  const style = JSON.stringify([score.paired, free, score.sides, score.before]);
  let kept = 0;
  if (style === listedStyle) while (kept < listed.length && listed[kept].move === score.moves[kept]) kept++;
  const restyled = style !== listedStyle;
  listedStyle = style;
  const dropped = listed.splice(kept);
  const changed = restyled || dropped.length > 0 || kept < score.moves.length;
  if (changed) for (const { row } of continued.splice(0)) row.remove();
  for (const { button, asides } of dropped.reverse()) {
    for (const element of [button.previousSibling.matches(".number") ? button.parentElement : button, ...asides]) element.remove();
  }
  if (restyled) list.replaceChildren(...score.before.map((aside) => asideRow(score, aside)));
  for (let ply = kept; ply < score.moves.length; ply++) {
    const move = score.moves[ply];
    const second = score.paired ? move.number.endsWith("...") : !free && ply % 2;
    if (!second || !ply) list.append(html("li", {}, html("span", { class: "number" }, `${parseInt(move.number)}`)));
    const doubt = move.sure ? "" : [`${percentage(move.confidence)} likely`, ...move.alternatives.map((text) => inWords(score, text))].join(", or ");
    const attributes = {
      class: `${second ? "second" : free ? "alone" : ""} ${move.sure ? "" : "unsure"}`,
      title: [move.piece, ...move.reasons].join("; "),
      "aria-label": [move.number, moveText(score, move), duration(move.seconds), doubt && `${doubt}, unsure`].filter(Boolean).join(" "),
      "aria-description": move.spoken,
      tabindex: -1,
      onclick: (event) => show(page, event, ply + 1, null),
    };
    const button = html("button", attributes, dot(score, move.piece), html("span", { class: "text" }, moveText(score, move)), " ", html("small", {}, duration(move.seconds)));
    if (doubt) button.append(" ", html("small", { class: "doubt" }, doubt));
    list.lastChild.append(button);
    const asides = move.then.map((aside) => list.appendChild(asideRow(score, aside)));
    listed.push({ move, button, asides });
  }
  return changed;
}

/** A row for each move from an illegal one on. The board can't show them, so they can't be tapped. Returns whether a row was added. */
function drawContinuation({ continuation }) {
  let kept = 0;
  while (kept < continued.length && continued[kept].move === continuation[kept]) kept++;
  for (const { row } of continued.splice(kept)) row.remove();
  for (const move of continuation.slice(kept)) {
    const note = html("small", {}, move.legal ? "after an illegal move" : "not legal");
    const button = html("button", { class: "alone", disabled: "", title: move.piece }, html("span", { class: "text" }, move.text), note);
    const row = html("li", { class: "continuation" }, html("span", { class: "number" }, move.legal ? "" : "!"), button);
    continued.push({ move, row: $("moves").appendChild(row) });
  }
  return kept < continuation.length;
}

function drawLines(page, score) {
  const mayEdit = page.state.commands && score.number > 0;
  const shows = [score.lines, score.number, mayEdit];
  if (shows.every((each, n) => each === listedLines?.[n])) return;
  listedLines = shows;
  const row = (line, variation) => {
    const moves = line.moves.map((move, n) => {
      const number = n === 0 || !move.number.endsWith("...") ? `${move.number} ` : "";
      const attributes = { class: "repeatable", "aria-label": `${move.number} ${moveText(score, move)}, in a variation`, onclick: (event) => show(page, event, line.ply + n + 1, line) };
      return html("button", attributes, number + moveText(score, move));
    });
    const beyond = line.continuation.map((move) => (move.legal ? move.text : `${move.text} (not legal)`)).join(" ");
    const choose = mayEdit && moves.length > 0 && html("button", { class: "choose", onclick: () => page.makeMainLine(score, variation) }, "Make main line");
    return html("li", {}, html("p", {}, html("b", {}, CAUSES[line.cause] ?? line.cause), choose), html("div", {}, ...moves, beyond && html("span", { class: "quiet" }, ` ${beyond}`)));
  };
  $("lines").replaceChildren(...score.lines.map(row));
}

/** `offsetTop` would count from the move's own row. */
const topIn = (list, element) => element.getBoundingClientRect().top - list.getBoundingClientRect().top + list.scrollTop;

function markCurrent(page, score, changed) {
  const { plies } = page;
  const variation = page.variation;
  const inLine = variation === null ? -1 : plies - 1 - score.lines[variation].ply;
  const button = (inLine < 0 ? listed[plies - 1]?.button : $("lines").children[variation].lastChild.children[inLine]) ?? null;
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = (inLine < 0 && button) || listed[0]?.button;
  if (tabStop) tabStop.tabIndex = 0;
  if (button === current && !changed) return;
  current?.removeAttribute("aria-current");
  current = button;
  current?.setAttribute("aria-current", "step");
  atTheEnd = variation === null && plies === score.plies;
  scrollToCurrent($(inLine < 0 ? "moves" : "lines"));
}

function scrollToCurrent(list) {
  list.scrollTop = atTheEnd ? list.scrollHeight : current ? topIn(list, current) - list.clientHeight / 2 : 0;
}

// The list shrinks when a question appears above it, which would hide the move on show.
new ResizeObserver(() => (atTheEnd || $("moves").contains(current)) && scrollToCurrent($("moves"))).observe($("moves"));
