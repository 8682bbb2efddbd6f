// The part of the games dialog that takes a PGN, PDN or SGF file, and lists its games to choose from.

import { request } from "./api.js";
import { $, html } from "./dom.js";
import { capitalised } from "./score.js";

const LARGEST_FILE = 700_000; // what still fits in a request as base64
const TYPING_MS = 300;

let latest = 0;
let typing;

function base64Of(file) {
  if (file.size > LARGEST_FILE) throw new Error("The file is over 700 kB. Paste the one game, or open the file at the terminal.");
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",")[1] ?? ""), onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  });
}

/** The chosen file, or else the pasted text, as the keys of a request. */
export async function fileIn({ file, text, encoding }) {
  return file.files[0] ? { base64: await base64Of(file.files[0]), encoding: encoding.value || null } : { text: text.value };
}

/** A button that submits the form with the game's number. */
function row({ number, tags, result, problem, game, plies }) {
  const facts = [game !== "chess" && game, tags.Event, tags.Round && `round ${tags.Round}`, tags.Date, plies && `${plies} ${plies === 1 ? "ply" : "plies"}`];
  const names = html("span", {}, `${number ? `${number}. ` : ""}${tags.White ?? "White"} – ${tags.Black ?? "Black"}`);
  const notes = [facts.filter(Boolean).join(" · "), problem && capitalised(problem)].filter(Boolean).map((note) => html("small", {}, note));
  return html("li", {}, html("button", { class: "open", value: number, disabled: problem ? "" : null }, names, result !== "*" && html("strong", {}, result), ...notes));
}

/** From now on, the list follows what is chosen or pasted in these fields. */
export function listFileGames(fields, refuse) {
  const clear = () => {
    latest++;
    clearTimeout(typing);
    $("file-games").replaceChildren();
    $("more-in-file").hidden = true;
    $("encoding-field").hidden = !fields.file.files[0];
  };
  const list = async (skip) => {
    const asked = ++latest;
    const find = fields.findInFile.value.trim();
    try {
      const { games, more } = await request("/api/file-games", { ...(await fileIn(fields)), find, skip });
      if (asked !== latest) return;
      $("file-games").append(...(games.length ? games.map(row) : [html("li", { class: "quiet" }, "No game has that in a tag.")]));
      $("file-list").hidden = false;
      Object.assign($("more-in-file"), { hidden: !more, onclick: () => list(skip + games.length) });
      refuse("");
    } catch (error) {
      if (asked === latest) refuse(error.message);
    }
  };
  // The rows go at once, since their numbers are those of the file as it was.
  const listAgain = () => {
    clear();
    refuse("");
    if (fields.file.files[0] || fields.text.value.trim()) typing = setTimeout(list, TYPING_MS, 0);
  };
  const listAnother = () => {
    $("file-list").hidden = true;
    fields.findInFile.value = "";
    listAgain();
  };
  fields.file.onchange = () => {
    fields.encoding.value = "";
    listAnother();
  };
  fields.text.oninput = () => {
    fields.file.value = "";
    listAnother();
  };
  fields.encoding.onchange = fields.findInFile.oninput = listAgain;
  fields.findInFile.onkeydown = (event) => (event.key === "Enter" ? event.preventDefault() : undefined);
  // Enter would otherwise press the form's first button, which is the first game of the list.
  fields.which.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    fields.which.form.requestSubmit();
  };
  listAnother();
}
