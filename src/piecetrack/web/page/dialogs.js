// What every form shares, and the forms about the board: a new game, taking the position, and pieces off it.

import { command } from "./api.js";
import { $, html, setText } from "./dom.js";
import { isOnBoard } from "./figures.js";
import { capitalised, pieceWords } from "./score.js";

const STARTS = {
  960: ["Its number from 0 to 959, or empty for a random one", ""],
  fen: ["FEN, or in Go a handicap", "8/5k2/8/3r4/8/2N5/8/4K3 w - - 0 1"],
  free: ["Pieces as side:name, in the order of setting up", "red:fox blue:hen blue:hen"],
};

/** Shows a form, and closes it once `submit` has succeeded, unless that gives false. A refusal is shown beside what was typed. */
export function open(id, submit) {
  const dialog = $(id);
  const form = dialog.querySelector("form");
  const refusal = form.querySelector(".refusal");
  const refuse = (text) => {
    setText(refusal, capitalised(text));
    if (text) refusal.scrollIntoView({ block: "nearest" });
  };
  let submitting = false;
  form.reset();
  refuse("");
  form.querySelector(".cancel").onclick = () => dialog.close();
  const onsubmit = (form.onsubmit = async (event) => {
    event.preventDefault();
    if (submitting) return;
    submitting = true;
    refuse("");
    const isStillOpen = () => form.onsubmit === onsubmit;
    try {
      if ((await submit(form.elements, event.submitter?.value)) !== false && isStillOpen()) dialog.close();
    } catch (error) {
      if (isStillOpen()) refuse(error.message);
    }
    submitting = false;
  });
  dialog.showModal();
  return { fields: form.elements, refuse, close: () => dialog.close() };
}

/** Sends commands about the game as it is now. Once one is refused, the user has been told, and may insist. */
export function sendingAsSeen(page) {
  let { seen } = page.state.scene;
  return (name, given) =>
    command(name, { ...seen, ...given }).catch((error) => {
      ({ seen } = page.state.scene);
      throw error;
    });
}

export function openNewGame(page) {
  const send = sendingAsSeen(page);
  const { fields } = open("new-dialog", async ({ kind, start }, how) => {
    const text = start.value.trim();
    if (!text && ["fen", "free"].includes(kind.value)) throw new Error("Fill in the start first.");
    await send(how, { start: { usual: "", 960: `960 ${text}` }[kind.value] ?? text });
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

export function openTake(page) {
  const send = sendingAsSeen(page);
  const { fields } = open("take-dialog", ({ turn, fen }) =>
    send("take_position", fen.value.trim() ? { fen: fen.value.trim() } : { turn: turn.value || null }),
  );
  const sides = page.state.score.sides.map((side) => html("option", {}, side));
  fields.turn.replaceChildren(html("option", { value: "" }, "whoever did not move last"), ...sides);
}

/** For what the sensors can't tell in a game with no rules: which piece has left the board, or is to come back. */
export function openPieces(page) {
  const { scene, score } = page.state;
  const send = sendingAsSeen(page);
  open("pieces-dialog", (_, chosen) => {
    const [name, piece] = chosen.split(" ");
    return send(name, { piece });
  });
  const figures = scene.figures.toSorted((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
  for (const [name, on] of [["take_off", true], ["bring_back", false]]) {
    const buttons = figures
      .filter((figure) => isOnBoard(figure) === on)
      .map((figure) => html("button", { value: `${name} ${figure.name}` }, pieceWords(score, figure.name) + (on ? ` on ${figure.cell}` : "")));
    $(name).replaceChildren(...(buttons.length ? buttons : [html("p", { class: "quiet" }, on ? "No piece is on the board." : "No piece is off the board.")]));
  }
}
