// What each board shows, given the state and what the viewer has chosen.

import { stacksOf } from "./figures.js";
import { cellsOfMove, figuresAt, journeyOf } from "./score.js";

const keyed = (figures, inHand) => figures.map((figure) => ({ ...figure, key: figure.name, held: figure.name === inHand }));

function common(page) {
  const { settings, chosen } = page;
  return {
    plan: page.plan,
    sides: page.score.sides,
    chess: !page.score.game.includes("draughts"),
    folded: page.folded,
    flipped: settings.flipped,
    named: settings.named,
    chosen,
    journey: chosen ? journeyOf(page.line, chosen).stops : [],
  };
}

/** The pieces that are wanted on cells where nothing stands, drawn faintly there. */
function ghostsOf(scene, standing, more = []) {
  return [...(standing.length ? scene.errands.slice(0, 1) : []).map(({ piece, target }) => ({ piece, cell: target })), ...more]
    .filter(({ cell }) => cell && !standing.some((figure) => figure.cell === cell))
    .map(({ piece, cell }) => ({ ...scene.figures.find((figure) => figure.name === piece), cell }))
    .filter((ghost) => ghost.name);
}

/** The game as the table has it, or the ply that this viewer is looking at. */
export function gamePicture(page) {
  const { browsing } = page;
  if (browsing) {
    const figures = keyed(figuresAt(browsing.line, browsing.plies));
    return { ...common(page), figures, last: cellsOfMove(browsing.line, browsing.plies - 1) };
  }
  const { scene, sensors } = page.state;
  const instructions = scene.progress ? scene.errands.slice(0, 1) : scene.errands;
  const held = scene.progress ? null : scene.figures.find((figure) => figure.name === scene.in_hand);
  return {
    ...common(page),
    figures: keyed(scene.standing ?? scene.figures, held?.name),
    ghosts: ghostsOf(scene, scene.standing ?? []),
    last: instructions.length ? [] : scene.last,
    threatened: scene.threatened,
    destinations: scene.destinations,
    lifted: held ? [held.cell] : [],
    wrong: scene.fixes.map((fix) => fix.cell),
    asked: [...instructions.flatMap(({ origin, target }) => [origin, target]), ...scene.unseated],
    arrows: instructions.map(({ origin, target }) => [origin, target]),
    sensed: page.settings.sensors ? sensors.sensed : null,
    readsTags: sensors.sensor === "tag",
    faults: page.settings.sensors ? sensors.faults : null,
  };
}

/** The virtual board's own pieces, wherever hands have left them, under the table's lights. */
export function virtualPicture(page) {
  const { scene, sensors, virtual } = page.state;
  const above = new Map(Object.entries(sensors.turned).map(([cell, sensor]) => [sensor, cell]));
  const upright = (sensor) => above.get(sensor) ?? sensor;
  const game = gamePicture(page);
  const unmatched = stacksOf(game.figures.filter((figure) => !game.wrong.includes(figure.cell)));
  /** What the record has on a cell. Of several, it is one that looks the same. */
  const recordedOn = (cell, label) => {
    const stack = unmatched.get(cell) ?? [];
    return stack.splice(Math.max(stack.findIndex((figure) => figure.label === label), 0), 1)[0];
  };
  const figures = virtual.pieces.map((piece, number) => {
    const cell = piece.cell && upright(piece.cell);
    return { ...piece, cell, left: piece.left && upright(piece.left), number, key: `piece ${number}`, name: recordedOn(cell, piece.label)?.name };
  });
  const dead = Object.fromEntries(virtual.dead.map((sensor) => [upright(sensor), "off"]));
  return { ...game, figures, ghosts: ghostsOf(scene, figures, scene.fixes), faults: { ...game.faults, ...dead } };
}
