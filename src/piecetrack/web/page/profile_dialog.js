// The board's profile as a heat map. Each cell says in figures and signs what its shade shows.

import { command, request } from "./api.js";
import { open } from "./dialogs.js";
import { $, fill, html, setText } from "./dom.js";

const HOTTEST_RATE = 0.25;

let cells = [];
let chosen = null;
let asked = 0;
let refuse = () => {};

export function openProfile() {
  chosen = null;
  ({ refuse } = open("profile-dialog", async () => {
    await command("forget_cell", { cell: chosen });
    await refreshProfile();
    return false;
  }));
  draw();
  refreshProfile();
}

/** Fetches it again, if it is on show. */
export async function refreshProfile() {
  if (!$("profile-dialog").open) return;
  const turn = ++asked;
  try {
    const profile = await request("/api/profile");
    if (turn !== asked) return;
    $("heat-map").style.setProperty("--columns", profile.columns);
    cells = profile.cells;
    refuse("");
    draw();
  } catch (error) {
    refuse(error.message);
  }
}

function draw() {
  const map = $("heat-map");
  fill(map, cells.map(({ cell }) => cell), () =>
    cells.map(({ cell }) => html("button", { type: "button", class: "repeatable", onclick: () => choose(cell) }, html("small", {}, cell), " ", html("b"))),
  );
  cells.forEach((each, n) => {
    const button = map.children[n];
    const figure = each.dead ? "✕" : each.landings ? `${each.percent}${each.weak ? "!" : ""}` : "·";
    setText(button.lastChild, `${figure}${each.flickers ? "~" : ""}`);
    const rate = each.landings && !each.dead ? ` ${each.percent}%` : "";
    button.setAttribute("aria-label", `${each.cell}${rate}: ${each.summary}`);
    button.setAttribute("aria-current", each.cell === chosen);
    button.style.setProperty("--heat", each.dead ? 1 : each.misses ? Math.min(each.rate / HOTTEST_RATE, 1) : 0);
  });
  const shown = cells.find(({ cell }) => cell === chosen);
  setText($("cell-profile"), shown ? `${shown.cell}: ${shown.summary}.` : "Choose a cell to see its counts.");
  setText($("forget"), shown ? `Forget ${shown.cell}: it is repaired` : "");
  $("forget").hidden = !(shown && (shown.dead || shown.misses || shown.flickers));
}

function choose(cell) {
  chosen = cell;
  draw();
}
