// The list of stored games: finding one, deleting and restoring, and importing one from a file.

import { request } from "./api.js";
import { open, sendingAsSeen } from "./dialogs.js";
import { $, html } from "./dom.js";
import { fetchScore } from "./edit_dialogs.js";
import { fileIn, listFileGames } from "./file_games.js";
import { outcomeText, playerNames } from "./score.js";

const GAMES_AT_ONCE = 30;
const TYPING_MS = 150;

export function openGames(page) {
  const send = sendingAsSeen(page);
  const { fields, refuse, close } = open("games-dialog", async (given, chosen) => {
    await send("import_game", { ...(await fileIn(given)), which: Number(chosen || given.which.value) || 1 });
    page.setLocalView(null);
  });
  listFileGames(fields, refuse);
  const showingRefusal = (action) => (event) => action(event).then(() => refuse(""), (error) => refuse(error.message));

  const view = async (number) => {
    const score = await fetchScore(number);
    page.setLocalView({ stored: score, plies: score.plies });
    close();
    scrollTo({ top: 0 });
  };

  /** A game that has just been deleted or restored keeps its row, so that the same button undoes it. */
  const row = (summary) => {
    const { number, tags, result, plies, sure, game, suffix, deleted, variations, continuation_plies: beyond } = summary;
    const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;
    const length = counted(plies + beyond, "ply", "plies") + (beyond ? `, ${plies ? beyond : "all"} from an illegal move on` : "");
    const facts = [game !== "chess" && game, tags.Event, tags.Date, tags.Time?.slice(0, 5), length, variations && counted(variations, "variation", "variations"), !sure && "unsure"];
    const names = html("span", {}, `${number}. ${playerNames(summary).join(" – ")}`);
    const toggle = async () => {
      await page.edit("edit_game", { game: number, deleted: !deleted });
      const changed = row({ ...summary, deleted: !deleted });
      item.replaceWith(changed);
      changed.lastChild.focus();
    };
    const verb = deleted ? "Restore" : "Delete";
    const format = suffix.slice(1).toUpperCase();
    const item = html(
      "li",
      { class: deleted ? "deleted" : null },
      html("button", { type: "button", class: "open", onclick: showingRefusal(() => view(number)) }, names, result !== "*" && html("strong", {}, outcomeText(summary)), html("small", {}, facts.filter(Boolean).join(" · "))),
      html("a", { class: "button", href: `games/${number}.pgn`, download: `game-${number}${suffix}`, "aria-label": `Download ${format} of game ${number}` }, format),
      html("button", { type: "button", class: "commanding", "aria-label": `${verb} game ${number}`, onclick: showingRefusal(toggle) }, verb),
    );
    return item;
  };

  let latest = 0;
  /** Lists the newest games that match, or with `before` adds older ones. */
  const list = async (before) => {
    const asked = ++latest;
    const find = fields.find.value.trim();
    const query = new URLSearchParams({ find, limit: GAMES_AT_ONCE + 1, deleted: Number(fields.deleted.checked), ...(before && { before }) });
    const found = await request(`/api/games?${query}`);
    if (asked !== latest) return;
    const games = found.slice(-GAMES_AT_ONCE).reverse();
    const none = find ? "No game has that in a tag." : fields.deleted.checked ? "No game has been deleted." : "No game has been played yet.";
    if (before) $("games").append(...games.map(row));
    else $("games").replaceChildren(...(games.length ? games.map(row) : [html("li", { class: "quiet" }, none)]));
    if (!before) $("games").parentElement.scrollTop = 0;
    $("older").hidden = found.length <= GAMES_AT_ONCE;
    $("older").onclick = showingRefusal(() => list(games.at(-1).number));
  };

  const listNewest = showingRefusal(() => list());
  let typing;
  fields.find.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(listNewest, TYPING_MS);
  };
  fields.find.onkeydown = (event) => (event.key === "Enter" ? event.preventDefault() : undefined);
  fields.deleted.onchange = listNewest;
  $("games").replaceChildren();
  $("older").hidden = true;
  listNewest();
}
