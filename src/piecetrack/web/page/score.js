// What can be worked out from a game's record.

export const CAUSES = { takeback: "Taken back", correction: "Before a correction", "after the end": "After the end", "second look": "Read by a second look" };

/** The pieces after so many plies. */
export function figuresAt(score, plies) {
  const figures = new Map(score.start.map((figure) => [figure.name, figure]));
  for (const move of score.moves.slice(0, plies)) for (const shift of move.shifts) figures.set(shift.name, shift);
  return [...figures.values()];
}

/** A move's shifts, without those of pieces that only went off or came back after it. */
const ownShifts = (move) => move.shifts.filter(({ name }) => name === move.piece || !move.then.some(({ piece }) => piece === name));

export function cellsOfMove(score, ply) {
  const moved = (score.moves[ply] ? ownShifts(score.moves[ply]) : []).filter((shift) => shift.cell);
  const before = figuresAt(score, ply).filter((figure) => moved.some((shift) => shift.name === figure.name));
  return [...before, ...moved].map((figure) => figure.cell);
}

export const namesIn = (score) => figuresAt(score, score.plies).map((figure) => figure.name);

/** Every cell that a piece has stood on, and the same in words. */
export function journeyOf(score, name) {
  const start = score.start.find((figure) => figure.name === name);
  const stops = start?.cell ? [start.cell] : [];
  const words = [...stops];
  for (const move of score.moves) {
    const shift = move.shifts.find((each) => each.name === name);
    if (!shift || (shift.cell && shift.cell === words.at(-1))) continue;
    if (shift.cell) stops.push(shift.cell);
    words.push(shift.cell ?? `off at ${move.number} ${move.text}`);
  }
  return { stops, text: words.length > 1 ? words.join(" → ") : `${name} has not moved` };
}

/** Rounded down, so that an unsure move never shows as 100%. */
export const percentage = (confidence) => `${Math.floor(Math.round(confidence * 1000) / 10)}%`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Such as "Ana wins, 1-0". A game with sides of its own has only their names. */
export const outcomeText = ({ outcome, result, own_sides }) => {
  if (own_sides) return capitalised(outcome);
  const text = outcome.slice(0, -result.length) + result.replaceAll("1/2", "½");
  return result === "1/2-1/2" ? capitalised(text) : text;
};

/** Who plays each side, or else what the side is called. */
export const playerNames = ({ players, tags }) => players.map(({ tag }) => (Object.hasOwn(tags, tag) && tags[tag].replace(/^\?$/, "")) || tag);

/** The result as a command gives it: in a game with sides of its own, the one that won. */
export const givenResult = ({ winner, result }) => winner ?? result;

/** Each result that can be given, with its words. */
export function resultChoices(summary) {
  const won = playerNames(summary).map((name) => `${name} won`);
  if (summary.own_sides) return [...summary.players.map(({ side }, n) => [side, won[n]]), ["1/2-1/2", "A draw"]];
  return [["1-0", won[0]], ["1/2-1/2", "A draw"], ["0-1", won[1]]];
}

/** What to call a piece of a game with no rules: its label, unless another has the same. */
export function pieceWords({ start }, name) {
  const label = start.find((figure) => figure.name === name)?.label;
  return label && !start.some((other) => other.label === label && other.name !== name) ? label : name.replace(":", " ");
}

/** A text with its pieces' names in words: "go-lane (blue car)" for "go-lane (blue:car)". */
export const inWords = (score, text) => (score.game === "free" ? text.replace(/\((\S+:\S+)\)/g, (_, name) => `(${pieceWords(score, name)})`) : text);

/** Such as "2... Nc6 3. Bc4 Nf6". */
export function listOfMoves(moves, most) {
  const words = moves.slice(0, most).map(({ number, text }, n) => (n && number.endsWith("...") ? text : `${number} ${text}`));
  return words.join(" ") + (moves.length > most ? " …" : "");
}

/** The game as it would be with a variation, by its index, as the main line. */
export function alongVariation(score, variation) {
  if (variation === null) return score;
  const { ply, moves } = score.lines[variation];
  return { ...score, moves: [...score.moves.slice(0, ply), ...moves], plies: ply + moves.length };
}

/** The index of a variation in a later version of the game, in which it may have grown or moved. Null if it has gone. */
export function findVariation(score, line) {
  const index = line ? score.lines.findIndex(({ ply, moves }) => ply === line.ply && line.moves.every(({ move }, n) => moves[n]?.move === move)) : -1;
  return index < 0 ? null : index;
}
