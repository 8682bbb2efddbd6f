// The panel with the engine's analysis of the game on show.

import { AnalysisGraph } from "./analysis_graph.js";
import { request } from "./api.js";
import { $, fill, html, setText, setTextOrHide } from "./dom.js";
import { capitalised } from "./score.js";

const BETWEEN_FETCHES_MS = 400;

let page;
let redraw;
let isOpen = false;
let report = null;
/** What the latest report was asked for, so that it is fetched again only after a change. */
let asked = null;
let isFetching = false;
let fetchError = null;
/** The number of a game whose analysis is to begin if it turns out to have none. */
let wanted = null;

const graph = new AnalysisGraph((plies) => page.goTo(plies, null));
const status = html("p", { id: "analysis-status", class: "quiet", role: "status" });
const action = html("button", { id: "analysis-action", class: "commanding" });
const progress = html("progress", { "aria-label": "Positions analysed" });
const reading = html("p", { id: "analysis-reading" });
const remarks = html("p", { class: "unsure" });
const points = html("ol", { id: "turning-points", "aria-label": "Turning points" });
const rows = html("tbody");
const heads = html("thead", {}, html("tr", {}, ...["After", "Evaluation", "Best play"].map((text) => html("th", { scope: "col" }, text))));
const table = html("details", {}, html("summary", {}, "Every evaluation"), html("table", {}, heads, rows));
const results = html("div", { class: "results" }, graph.root, reading, remarks, points, table);
const panel = html("section", { id: "analysis", class: "card", "aria-label": "Analysis", hidden: "" }, html("div", { class: "head" }, status, action), progress, results);
const opener = html("button", { id: "open-analysis", "aria-controls": "analysis", "aria-expanded": "false", hidden: "" }, "Analysis");

/** `draw` redraws the whole page, since the board shows the better move. */
export function addAnalysis(thePage, draw) {
  [page, redraw] = [thePage, draw];
  $("download").before(opener);
  document.querySelector(".options").after(panel);
  table.ontoggle = draw;
  opener.onclick = () => {
    isOpen = !isOpen;
    asked = null;
    wanted = isOpen ? page.score.number : null;
    draw();
    if (isOpen) panel.scrollIntoView({ block: "nearest" });
  };
}

const isOffered = () => Boolean(page.state.analysis && page.score.number && page.score.game.startsWith("chess") && page.score.plies);
const isShown = () => isOpen && isOffered();

/** As much of the report as fits the moves on show. It was made a moment ago, and an edit may have come since. */
function fitting() {
  const { score, state } = page;
  if (!isShown() || state.analysis.off || report?.number !== score.number) return { positions: [], turning: [] };
  const differs = report.positions.findIndex(({ move }, plies) => plies && move !== score.moves[plies - 1]?.move);
  const positions = differs < 0 ? report.positions : report.positions.slice(0, differs);
  return { positions, turning: report.turning_points.filter(({ ply }) => ply + 1 < positions.length) };
}

/** For the board: an arrow, if the viewer is looking at the position before a turning point. In a review it would pass for an instruction. */
export function betterMoveArrow() {
  const { browsing } = page;
  if (browsing?.variation !== null) return {};
  const { positions, turning } = fitting();
  const best = turning.some(({ ply }) => ply === browsing.plies) && positions[browsing.plies].best;
  return best ? { arrows: [[best.slice(0, 2), best.slice(2, 4)]] } : {};
}

async function refresh() {
  const { score, state } = page;
  const key = [score, state.analysis.changes, state.online];
  if (isFetching || !state.online || key.every((each, n) => each === asked?.[n])) return;
  [asked, isFetching] = [key, true];
  try {
    [report, fetchError] = [await request(`/api/games/${score.number}/analysis`), null];
    const isNew = wanted === score.number && !report.positions.length;
    wanted = null;
    if (isNew && page.state.commands) page.send("analyse", { game: score.number });
  } catch (error) {
    [report, fetchError] = [null, error.message];
  }
  redraw();
  setTimeout(() => {
    isFetching = false;
    drawAnalysis();
  }, BETWEEN_FETCHES_MS);
}

export function drawAnalysis() {
  const { score, state } = page;
  opener.hidden = !isOffered();
  opener.setAttribute("aria-expanded", isOpen);
  panel.hidden = !isShown();
  document.body.classList.toggle("analysing", isShown());
  if (!state.online) asked = null;
  if (!isShown()) return;
  if (!state.analysis.off) refresh();
  const { positions, turning } = fitting();
  drawWork(state.analysis, score, positions.length);
  results.hidden = !positions.length;
  if (positions.length) drawResults(score, positions, turning);
}

function drawWork({ off, waiting, progress: work, failure }, { number, plies }, done) {
  const place = waiting.indexOf(number);
  const isKnown = report?.number === number;
  const texts = [
    off && `${capitalised(off)}.`,
    place === 0 && `Analysing game ${number}…`,
    place > 0 && `Waiting for game ${waiting[0]} to be analysed.`,
    failure?.game === number && failure.text,
    fetchError && capitalised(fetchError),
    !isKnown && "Loading…",
    done > plies && `Analysed by ${report.source}.`,
    done > 1 ? `Analysed for ${done - 1} of ${plies} plies.` : "This game has not been analysed.",
  ];
  setText(status, texts.find(Boolean));
  const hadFocus = document.activeElement === action;
  setTextOrHide(action, !off && (place >= 0 ? "Stop" : isKnown && done <= plies && (done > 1 ? "Analyse the rest" : "Analyse")));
  action.onclick = () => page.send(place >= 0 ? "stop_analysis" : "analyse", { game: number });
  if (hadFocus && action.hidden) queueMicrotask(() => (results.hidden ? opener : graph.root).focus());
  progress.hidden = work?.game !== number;
  if (!progress.hidden) Object.assign(progress, { max: work.of, value: work.done });
}

const nameOf = (score, plies) => (plies ? `${score.moves[plies - 1].number} ${score.moves[plies - 1].text}` : "The start");

function drawResults(score, positions, turning) {
  const branch = score.lines[page.variation]?.ply ?? Infinity;
  const plies = Math.min(page.plies, branch, score.plies);
  const point = turning.find(({ ply }) => ply === plies - 1);
  const verdict = point ? `. ${capitalised(point.judgement)}: better was ${point.better}` : "";
  const words = page.plies > branch ? "Variations are not analysed" : `${nameOf(score, plies)}: ${positions[plies]?.words ?? "not analysed"}${verdict}`;
  graph.draw({ positions, points: turning, length: score.plies, plies, words });
  setText(reading, words);
  setTextOrHide(remarks, report.remarks.join(" "));

  // Rows are kept while the engine adds others, so that focus and a tap in progress survive.
  const none = !turning.length && positions.length > score.plies;
  while (points.children.length > turning.length + none) points.lastChild.remove();
  while (points.children.length < turning.length + none) points.append(html("li"));
  if (none) fill(points.firstChild, null, () => [html("p", { class: "quiet" }, "The engine found no turning point.")]);
  turning.forEach((each, n) => {
    const [before, after] = positions.slice(each.ply);
    fill(points.children[n], [score.number, each, before, after], () => turningPoint(score.number, each, before, after));
    points.children[n].firstChild.setAttribute("aria-current", Boolean(page.browsing) && page.plies === each.ply);
  });

  if (!table.open) return;
  fill(rows, [positions, turning], () =>
    positions.map(({ words, line }, n) => {
      const judged = turning.find(({ ply }) => ply === n - 1);
      return html("tr", {}, html("th", { scope: "row" }, judged?.played ?? nameOf(score, n)), html("td", {}, words), html("td", {}, line));
    }),
  );
}

function turningPoint(game, { ply, judgement, played, sure }, before, after) {
  const show = (event) => {
    page.goTo(ply, null);
    if (event.detail && $("board").getBoundingClientRect().top < 0) scrollTo({ top: 0 });
  };
  const heading = html("span", {}, html("b", { class: judgement }, played), ` ${judgement}, ${before.words} to ${after.words}`, !sure && html("em", { class: "unsure" }, " (unsure record)"));
  return [
    html("button", { class: "point repeatable", onclick: show }, heading, html("small", {}, ` Better was ${before.line}`)),
    html("button", { class: "commanding", "aria-label": `Play from here, before ${played}`, onclick: () => playFrom(game, ply) }, "Play from here"),
  ];
}

/** The panel closes, since the player now wants to find the move alone. */
async function playFrom(game, ply) {
  const { seen } = page.state.scene;
  if (!(await page.send("review", { ...seen, game, ply })) || !(await page.send("play_from_here", { seen_game: seen.seen_game }))) return;
  isOpen = false;
  page.setLocalView(null);
  opener.focus({ preventScroll: true });
  scrollTo({ top: 0 });
}
