"""Hands and faulty sensors, so that anyone can work without a board.

Players turn moves into gestures, sensors turn gestures into signals, faults distort the signals, and a
scan turns them into readings. Only the players see a game, and only through `games.protocol`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.core.readings import Reading, Sensor
from piecetrack.games import FREE
from piecetrack.record.game import Fault, Game
from piecetrack.record.setup import Setup
from piecetrack.simulator.faults import Failure, FaultInjector
from piecetrack.simulator.free_players import FreePlayers, FreeSet
from piecetrack.simulator.gestures import Caption, Gesture
from piecetrack.simulator.habits import Habits, Style, draw_habits
from piecetrack.simulator.hands import Hands
from piecetrack.simulator.players import Players, Script, starting_pieces
from piecetrack.simulator.random_games import random_script
from piecetrack.simulator.sensors import bounce, scan, sense

__all__ = ["Caption", "Failure", "Script", "Simulation", "Style", "random_script", "simulate"]

_SCAN_PERIODS_MS = (5, 10, 16, 20, 25, 33, 50, 64)


@dataclass(frozen=True)
class Simulation:
    setup: Setup
    readings: tuple[Reading, ...]
    games: tuple[Game, ...]
    """What was really played. A result is `*` unless the board showed it, by the kings or by the rules."""
    faults: tuple[Fault, ...]
    """The sensors that failed for good, named as in the readings."""
    captions: tuple[Caption, ...]
    """Each untidy thing that happened, in order. Squares are in the game's own orientation."""
    gestures: tuple[Gesture, ...]
    """What the hands did, in order."""


def simulate(
    scripts: Iterable[Script],
    setup: Setup | None = None,
    *,
    style: Style | str = Style.CLUB,
    faults: Iterable[Failure | str] = (),
    rotation: int = 0,
    scan_ms: int | None = None,
    from_empty: bool = False,
    seed: int = 0,
) -> Simulation:
    """Play games one after another on one board. The same arguments always give the same readings."""
    setup = setup or Setup()
    if scan_ms is not None and scan_ms < 1:
        raise SetupError("scan_ms", f"a scan takes at least 1 ms, not {scan_ms}")
    layout, sensor = setup.layout, Sensor(setup.sensor)
    names = _turned_names(layout, rotation)
    # Separate dice, so that adding a fault or changing the scan leaves the handling as it was.
    parts = "hands", "long moves", "sensors", "faults"
    hand_dice, long_dice, sensor_dice, fault_dice = (Random(f"{seed} {part}") for part in parts)

    def habits() -> Habits:
        drawn = draw_habits(Style(style), hand_dice, long_dice)
        # Players know that a board which tells pieces apart must be shown the new one.
        return replace(drawn, swap_promoted=1) if sensor is Sensor.PIECE else drawn

    box = FreeSet(setup) if setup.game == FREE else None
    start = {} if from_empty else box.start if box else starting_pieces(setup.rules)
    hands = Hands(layout, start, habits(), hand_dice)
    games: list[Game] = []
    players: Players | FreePlayers
    if box:
        scripts = list(scripts)
        if len(scripts) > 1:
            raise SetupError("moves", "a trace holds only one game with no rules")
        if rotation:
            raise SetupError("rotation", "a game with no rules has no way round but the board's")
        players = FreePlayers(setup, box, hands)
        games += map(players.play, scripts)
    else:
        players = Players(setup.game, setup.rules, hands)
        for script in scripts:
            if games or from_empty:
                hands.habits = habits()
                players.set_up()
            games.append(replace(players.play(script), rotation=rotation))
        if games and hands.chance(hands.habits.set_up_again):
            players.set_up()

    kinds = {cell: piece.kind for cell, piece in start.items()}
    signals = sense(sensor, layout, (box or setup.rules).colours, kinds, hands.gestures)
    bounce(signals, sensor_dice)
    gremlin = FaultInjector(signals, layout, players.plies, fault_dice)
    for failure in _in_order([Failure(fault) for fault in faults]):
        gremlin.strike(failure)
    return Simulation(
        setup=setup,
        readings=tuple(scan(signals, names, scan_ms or sensor_dice.choice(_SCAN_PERIODS_MS), sensor_dice)),
        games=tuple(games),
        faults=tuple(Fault(names[cell], kind) for cell, kind in gremlin.faulty),
        captions=tuple(sorted(hands.captions + gremlin.captions, key=lambda caption: caption.ms)),
        gestures=tuple(sorted(hands.gestures, key=lambda gesture: gesture.ms)),
    )


def _in_order(failures: Sequence[Failure]) -> list[Failure]:
    """Lasting faults come last, so that no jolt revives a dead sensor."""
    return sorted(failures, key=lambda failure: failure in (Failure.DEAD, Failure.STUCK))


def _turned_names(layout: Layout, rotation: int) -> list[str]:
    """For each cell of the game, the name of the sensor under it."""
    turns = {90 * quarter: cells for quarter, cells in enumerate(layout.rotations) if cells}
    if rotation not in turns:
        raise SetupError("rotation", f"rotation {rotation} is not one of {', '.join(map(str, turns))}")
    return [*(layout.names[cell] for cell in turns[rotation]), *layout.names[layout.grid_size :]]
