// The forms: a new game, the players, a correction, taking the position, and past games.

import { request, command } from "./api.js";
import { $, html, setText } from "./dom.js";
import { resultText } from "./score.js";

const STARTS = {
  960: ["Its number from 0 to 959, or empty for a random one", ""],
  fen: ["FEN, or in Go a handicap", "8/5k2/8/3r4/8/2N5/8/4K3 w - - 0 1"],
  free: ["Pieces as side:name, in the order of setting up", "red:fox blue:hen blue:hen"],
};
const LARGEST_FILE = 700_000; // what still fits in a request as base64

/** Shows a form, and closes it once `submit` has succeeded. Otherwise it says why not. */
export function open(id, submit) {
  const dialog = $(id);
  const form = dialog.querySelector("form");
  const refuse = (text) => setText(form.querySelector(".refusal"), text);
  form.reset();
  refuse("");
  form.querySelector(".cancel").onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(form.elements, event.submitter?.value).then(
      () => dialog.close(),
      (error) => refuse(error.message),
    );
  };
  dialog.showModal();
  return { fields: form.elements, refuse, close: () => dialog.close() };
}

export function openNewGame(page) {
  const { fields } = open("new-dialog", async ({ kind, start }, how) => {
    const text = start.value.trim();
    if (!text && ["fen", "free"].includes(kind.value)) throw new Error("Fill in the start first.");
    await command(how, { start: { usual: "", 960: `960 ${text}` }[kind.value] ?? text });
    page.setLocalView(null);
  });
  setText($("guided"), page.state.magnet ? "Let the magnet set it up" : "Guide me piece by piece");
  fields.kind.onchange = () => {
    const [label, example] = STARTS[fields.kind.value] ?? ["", ""];
    $("start-field").hidden = !label;
    setText($("start-field").firstElementChild, label);
    Object.assign(fields.start, { placeholder: example, value: "" });
  };
  fields.kind.onchange();
}

export function openDetails(page) {
  const { tags, result, plies } = page.state.score;
  const names = ["White", "Black", "Event"];
  const { fields } = open("details-dialog", async (given) => {
    await command("set_tags", { tags: Object.fromEntries(names.map((name) => [name, given[name].value])) });
    if (given.result.value !== result) await command("set_result", { result: given.result.value });
  });
  for (const name of names) fields[name].value = tags[name] ?? "";
  Object.assign(fields.result, { value: result, disabled: !plies });
}

export async function openCorrection(page, ply) {
  const { moves, next } = page.state.score;
  const old = moves[ply];
  setText($("correct-title"), old ? `What was ${old.number} ${old.text} really?` : `Enter a move that went unseen: ${next}`);
  $("choices").replaceChildren();
  const { refuse } = open("correct-dialog", async ({ move }, chosen) => {
    await command("correct", { ply, move: chosen || move.value });
    page.setLocalView(null);
  });
  const choices = await request(`/api/choices/${ply}`).catch((error) => refuse(error.message) ?? {});
  const sorted = Object.entries(choices).sort(([, one], [, other]) => (one < other ? -1 : 1));
  $("choices").replaceChildren(...sorted.map(([value, text]) => html("button", { value }, text)));
}

export function openTake(page) {
  const { fields } = open("take-dialog", ({ turn, fen }) =>
    command("take_position", fen.value.trim() ? { fen: fen.value.trim() } : { turn: turn.value || null }),
  );
  const sides = page.state.score.sides.map((side) => html("option", {}, side));
  fields.turn.replaceChildren(html("option", { value: "" }, "whoever did not move last"), ...sides);
}

function base64Of(file) {
  if (file.size > LARGEST_FILE) throw new Error("The file is over 700 kB. Paste the one game, or open the file at the terminal.");
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",")[1] ?? ""), onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  });
}

export async function openGames(page) {
  const { refuse, close } = open("games-dialog", async ({ file, text, which }) => {
    const source = file.files[0] ? { base64: await base64Of(file.files[0]) } : { text: text.value };
    await command("import_game", { ...source, which: Number(which.value) || 1 });
    page.setLocalView(null);
  });
  const show = async (number) => {
    const score = await request(`/api/games/${number}/score`);
    const { columns, rows } = page.state.plan;
    if (`${score.size}` !== `${[columns, rows]}`) throw new Error("That game was played on a board of another size.");
    page.setLocalView({ stored: score, plies: score.plies });
    close();
  };
  const row = ({ number, tags, result, plies, sure, game, suffix }) => {
    const facts = [game !== "chess" && game, tags.Date, tags.Time?.slice(0, 5), plies === 1 ? "1 ply" : `${plies} plies`, !sure && "unsure"].filter(Boolean).join(" · ");
    const names = html("span", {}, `${number}. ${tags.White ?? "White"} – ${tags.Black ?? "Black"}`, html("small", {}, facts));
    const onclick = () => show(number).catch((error) => refuse(error.message));
    return html(
      "li",
      {},
      html("button", { type: "button", onclick }, names, html("strong", {}, result === "*" ? "" : resultText(result))),
      html("a", { class: "button", href: `/games/${number}.pgn`, download: `game-${number}${suffix}`, "aria-label": `Download game ${number}` }, suffix.slice(1).toUpperCase()),
    );
  };
  const games = await request("/api/games").catch((error) => refuse(error.message) ?? []);
  $("games").replaceChildren(...(games.length ? games.reverse().map(row) : [html("li", { class: "quiet" }, "No game has been played yet.")]));
}
