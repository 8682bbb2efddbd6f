// The wall: every board of a hall, in pages that fill the screen. It never sends the secret, since it may be on a projector.

import { $, setText, setTextOrHide } from "./dom.js";
import { Tile } from "./wall_tile.js";

const GAP = 10;
const LINE = 1.5; // a line's height in ems, as in wall.css
const PHONE = 700;
const ON_A_PHONE = 20;
const LONGEST_RETRY_MS = 3000;

const query = new URLSearchParams(location.search);
const positive = (name, usual) => (Number(query.get(name)) > 0 ? Number(query.get(name)) : usual);
const only = query.get("board")?.toLowerCase();
const ranges = [...(query.get("boards") ?? "").matchAll(/(\d+)(-(\d*))?/g)].map(([, first, dash, last]) => [+first, dash ? +last || Infinity : +first]);
const smallest = positive("size", 190);
const pageMs = 1000 * positive("seconds", 15);

const boards = new Map();
let plans = {};
let tiles = new Map();
let hall = { ahead: 0, delay: 0, online: false };
let page = 0;
let turnedAt = performance.now();
let frame = null;

const textSize = (tile) => Math.max(12, Math.min(tile / 16, 30));

/** The most boards that are no smaller than `smallest`, spread evenly over the pages, and then as large as they fit. */
function arrange(count, lines) {
  const [width, height] = [$("wall").clientWidth - GAP, $("wall").clientHeight];
  if (innerWidth < PHONE) {
    const columns = count > 1 ? 2 : 1;
    return { columns, tile: Math.floor(width / columns - GAP), each: ON_A_PHONE };
  }
  const largest = (shown) => {
    const sizes = Array.from({ length: Math.min(shown, 60) }, (_, n) => {
      const room = height / Math.ceil(shown / (n + 1)) - GAP;
      const tall = room - lines * LINE * textSize(room / (1 + (lines * LINE) / 16));
      return { columns: n + 1, tile: Math.floor(Math.min(width / (n + 1) - GAP, tall)), each: shown };
    });
    return sizes.reduce((best, size) => (size.tile > best.tile ? size : best));
  };
  let most = 1;
  while (most < count && largest(most + 1).tile >= smallest) most += 1;
  return largest(Math.ceil(count / Math.ceil(count / most)));
}

/** During a round, a spare that nobody plays on takes no room from the games. */
function chosen(round) {
  const find = $("find").value.trim().toLowerCase();
  const isChosen = ({ name, number }) => (only ? name.toLowerCase() === only : !ranges.length || ranges.some(([first, last]) => number >= first && number <= last));
  const isIdle = ({ number, plies }) => round && !only && !find && number === null && !plies;
  const isFound = ({ name, number, players }) => (/^\d+$/.test(find) ? number === +find : [name, ...players].some((text) => text.toLowerCase().includes(find)));
  const place = ({ number }) => number ?? Number.MAX_SAFE_INTEGER;
  return [...boards.values()].filter((each) => isChosen(each) && isFound(each) && !isIdle(each)).sort((one, other) => place(one) - place(other) || (one.name < other.name ? -1 : 1));
}

function draw() {
  frame = null;
  const round = Math.max(0, ...[...boards.values()].map((each) => each.round ?? 0));
  const behind = hall.delay < 120 ? `${hall.delay} s` : `${Math.round(hall.delay / 60)} min`;
  setText($("title"), only ? "‹ All boards" : round ? `Round ${round}` : "The boards");
  setText($("status"), !hall.online ? "The hall can't be reached" : hall.delay ? `Delayed by ${behind}` : "Live");
  document.body.classList.toggle("offline", !hall.online);
  const all = chosen(round);
  setTextOrHide($("empty"), !all.length && hall.online && (boards.size ? "No board matches." : "No board has connected yet."));
  const { columns, tile, each } = arrange(all.length || 1, 1 + Math.max(0, ...Object.values(plans).map((plan) => plan.sides.length)));
  const pages = Math.ceil(all.length / each) || 1;
  page = ((page % pages) + pages) % pages;
  $("pages").hidden = pages === 1;
  setText($("page"), `${page + 1} of ${pages}`);
  for (const [name, value] of [["--columns", columns], ["--tile", `${tile}px`], ["--text", `${textSize(tile)}px`]]) $("wall").style.setProperty(name, value);
  const kept = (board) => (tiles.get(board.name)?.plan === plans[board.plan] ? tiles.get(board.name) : new Tile(board.name, plans[board.plan]));
  tiles = new Map(all.slice(page * each, (page + 1) * each).map((board) => [board.name, kept(board)]));
  for (const [name, shown] of tiles) shown.show(boards.get(name));
  const elements = [...tiles.values()].map(({ element }) => element);
  const { children } = $("wall");
  if (children.length !== elements.length || elements.some((element, n) => element !== children[n])) $("wall").replaceChildren(...elements);
  tick();
}

const redraw = () => (frame ??= requestAnimationFrame(draw));

function tick() {
  if (hall.online) for (const tile of tiles.values()) tile.tick(performance.now() + hall.ahead);
}

function turn(by) {
  page += by;
  turnedAt = performance.now();
  $("wall").scrollTop = 0;
  redraw();
}

function connect(retryMs = 200) {
  const socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}/api/wall`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if ("now_ms" in message) {
      hall = { ahead: message.now_ms - performance.now(), delay: message.delay, online: true };
      [retryMs, plans] = [200, {}];
      boards.clear();
    }
    Object.assign(plans, message.plans);
    for (const board of message.boards) boards.set(board.name, board);
    redraw();
  };
  socket.onclose = () => {
    hall.online = false;
    redraw();
    setTimeout(connect, retryMs * (0.5 + Math.random()), Math.min(2 * retryMs, LONGEST_RETRY_MS));
  };
}

$("back").onclick = () => turn(-1);
$("on").onclick = () => turn(1);
$("find").oninput = () => turn(-page);
$("find").hidden = Boolean(only);
if (only) $("pgn").href = `/boards/${encodeURIComponent(query.get("board"))}/game.pgn`;
new ResizeObserver(redraw).observe($("wall"));
setInterval(() => {
  if (innerWidth >= PHONE && !$("pages").hidden && performance.now() - turnedAt > pageMs) turn(1);
  tick();
}, 200);
connect();
