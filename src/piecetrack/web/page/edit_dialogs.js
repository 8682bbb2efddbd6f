// The forms that change a game, live or stored: its tags and result, and its moves.
// Each names the game and the values that it was opened with, so the table can refuse it once they are out of date.

import { command, request } from "./api.js";
import { open } from "./dialogs.js";
import { $, html, setText, setTextOrHide } from "./dom.js";
import { pickMove } from "./move_picker.js";
import { givenResult, inWords, listOfMoves, resultChoices } from "./score.js";

const MOST_DROPPED_SHOWN = 40;

export const fetchScore = (number) => request(`/api/games/${number}/score`);

export function openDetails(page, score) {
  const game = score.number;
  const usualTags = [...score.players.map(({ tag }) => tag), "Event"];
  const inputs = new Map();
  let seen = { tags: {}, result: "*" };

  /** Shows the game's values in every field that the user has not changed. */
  const show = (latest) => {
    const { tags } = latest;
    const result = givenResult(latest);
    for (const name of new Set([...usualTags, ...Object.keys(tags)])) {
      if (!inputs.has(name)) {
        inputs.set(name, html("input", { name: usualTags.includes(name) ? name : null, maxlength: 255, autocomplete: "off" }));
        $(usualTags.includes(name) ? "usual-tags" : "other-tags").append(html("label", {}, name, inputs.get(name)));
      }
    }
    for (const [name, input] of inputs) if (input.value === shown(seen.tags, name)) input.value = shown(tags, name);
    const chosen = fields.result.value === givenResult(seen) ? result : fields.result.value;
    const choices = [["*", "No result"], ...resultChoices(latest).map(([value, text]) => [value, score.own_sides ? text : `${text}, ${value.replaceAll("1/2", "½")}`])];
    if (!choices.some(([value]) => value === result)) choices.push([result, result]);
    fields.result.replaceChildren(...choices.map(([value, text]) => html("option", { value }, text)));
    fields.result.value = chosen;
    seen = latest;
  };

  const save = async ({ result, newName, newValue }) => {
    const changed = [...inputs].filter(([name, input]) => input.value !== shown(seen.tags, name)).map(([name, input]) => [name, input.value]);
    if (newValue.value.trim() && !newName.value.trim()) throw new Error("Give the new tag a name.");
    if (newName.value.trim()) changed.push([newName.value.trim(), newValue.value]);
    const edit = {
      ...(changed.length && { tags: Object.fromEntries(changed), seen_tags: Object.fromEntries(changed.map(([name]) => [name, valueOf(seen.tags, name)])) }),
      ...(result.value !== givenResult(seen) && { result: result.value, seen_result: givenResult(seen) }),
    };
    if (!Object.keys(edit).length) return;
    try {
      await page.edit("edit_game", { game, ...edit });
    } catch (error) {
      const now = await fetchScore(game).catch(() => seen);
      const overtaken = changed.some(([name]) => valueOf(now.tags, name) !== valueOf(seen.tags, name)) || (edit.result && givenResult(now) !== givenResult(seen));
      show(now);
      throw overtaken ? new Error(`${error.message}. Save again to put yours in its place.`) : error;
    }
  };

  setText($("details-title"), `Game ${game}: players and result`);
  for (const id of ["usual-tags", "other-tags"]) $(id).replaceChildren();
  const { fields } = open("details-dialog", save);
  fields.result.value = "*";
  show(score);
  $("usual-tags").querySelector("input").focus();
}

const valueOf = (tags, name) => (Object.hasOwn(tags, name) ? tags[name] : "");

/** An input drops line breaks, and a tag that has one must not count as changed for that. */
const shown = (tags, name) => valueOf(tags, name).replace(/[\r\n]/g, "");

/** Replaces the move at `ply`, or adds one if that is after the last. With `answering`, it settles the question about it. */
export function openCorrection(page, opened, openedPly, { answering = false } = {}) {
  const game = opened.number;
  const adding = openedPly === opened.plies;
  const live = game === page.state.scene.seen.seen_game;
  let score, ply, warned;

  const show = async (latest) => {
    score = latest;
    ply = adding ? score.plies : openedPly;
    const old = score.moves[ply];
    setText($("correct-title"), old ? `What was ${old.number} ${inWords(score, old.text)} really?` : `Enter a move that went unseen: ${score.next}`);
    warn(null);
    $("choices").replaceChildren();
    pickMove(page, score, ply, (move) => {
      fields.move.value = move;
      warn(null);
    });
    const choices = await request(`/api/games/${game}/choices/${ply}`).catch((error) => refuse(error.message) ?? {});
    const sorted = Object.entries(choices).sort(([, one], [, other]) => (one < other ? -1 : 1));
    $("choices").replaceChildren(...sorted.map(([value, text]) => html("button", { value }, inWords(score, text))));
  };

  const warn = (warning) => {
    warned = warning;
    setTextOrHide($("dropped"), warning?.text);
    setText($("save-correction"), warning ? `Drop ${warning.count === 1 ? "it" : "them"} and save` : "Save");
    if (warning) $("correct-title").scrollIntoView({ block: "nearest" });
  };

  /** Which moves the correction would drop, or null. They are the last of the game, so they are numbered from its end. */
  const warningFor = async (move) => {
    const dropped = await request(`/api/games/${game}/dropped/${ply}?${new URLSearchParams({ move })}`);
    if (!dropped.length) return null;
    const numbered = (await fetchScore(game)).moves.slice(-dropped.length).map(({ number }, n) => ({ ...dropped[n], number }));
    const count = dropped.length;
    const text = `This drops ${count === 1 ? "1 later move" : `${count} later moves`} from the main line: ${listOfMoves(numbered, MOST_DROPPED_SHOWN)}. The old line is kept as a variation.`;
    return { move, count, text };
  };

  const send = (move, seen) => {
    if (answering) return command("answer", { ...seen, seen_game: game, ply, move });
    if (adding && live) return command("correct", { seen_game: game, seen_plies: ply, ply, move });
    return page.edit("edit_game", { ...seen, game, ply, move, replaces: score.moves[ply]?.move });
  };

  const save = async (_, chosen) => {
    if (chosen) fields.move.value = score.game === "free" ? chosen : [...$("choices").children].find((button) => button.value === chosen).textContent;
    const move = chosen || warned?.move || fields.move.value.trim();
    // A move that is played after the check for dropped moves must not be dropped unseen.
    const { seen } = page.state.scene;
    try {
      if (!adding && !score.moves[ply]) throw new Error("That move has been taken back.");
      const warning = adding ? null : await warningFor(move);
      if (warning && (chosen || warning.text !== warned?.text)) return warn(warning) ?? false;
      await send(move, seen.seen_game === game ? seen : {});
    } catch (error) {
      const now = await fetchScore(game).catch(() => score);
      if (adding ? now.plies !== ply : now.moves[ply] && now.moves[ply].move !== score.moves[ply]?.move) show(now);
      throw error;
    }
    if (live) page.setLocalView(null);
  };

  const { fields, refuse } = open("correct-dialog", save);
  fields.move.oninput = () => warn(null);
  show(opened);
}
