"""Running a simulation, from the moves of some games to the readings of a board.

Players turn moves into gestures, sensors turn gestures into signals, faults distort the signals, and a scan
turns them into readings. Only the players see a game, and only through `games.protocol`. With `physics`, the
gestures become paths in millimetres first, and the signals come from fields and thresholds.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.core.readings import Reading, Sensor, state_for_piece
from piecetrack.games import FREE
from piecetrack.record.game import Fault, Game
from piecetrack.record.setup import Setup
from piecetrack.simulator.faults import FaultInjector, SimulatedFault
from piecetrack.simulator.free_hands import FreeHands
from piecetrack.simulator.free_pieces import FreePieceSet
from piecetrack.simulator.free_players import FreePlayers
from piecetrack.simulator.gestures import Caption, Gesture
from piecetrack.simulator.habits import Habits, Style, draw_habits, with_free_habits, with_real_habits
from piecetrack.simulator.hands import SimulatedHands
from piecetrack.simulator.landings import Landing, find_landings
from piecetrack.simulator.paths import trace_paths
from piecetrack.simulator.physics import Field, Physics, check_physics, physical_signals
from piecetrack.simulator.players import Players, Script, starting_pieces
from piecetrack.simulator.sensors import add_bounce, ideal_signals, scan
from piecetrack.simulator.tags import LONGEST_LAG_MS, tag_signals

_SCAN_PERIODS_MS = (5, 10, 16, 20, 25, 33, 50, 64)


@dataclass(frozen=True)
class Simulation:
    """The readings of a simulated board, and the truth that lies behind them."""

    setup: Setup
    readings: tuple[Reading, ...]
    games: tuple[Game, ...]
    """What was really played. A result is `*` unless the board showed it, by the kings or by the rules."""
    faults: tuple[Fault, ...]
    """The sensors that have a lasting fault, named as in the readings."""
    captions: tuple[Caption, ...]
    """Each untidy thing that happened, in order. Squares are in the game's own orientation."""
    gestures: tuple[Gesture, ...]
    """What the hands did, in order."""
    landings: tuple[Landing, ...] = ()
    """Each time that a piece was set down on the grid and let go, in order."""
    fields: Mapping[str, Field] = field(default_factory=dict, repr=False, compare=False)
    """With `physics`: what each sensor of the grid feels, before any fault, by its name in the readings."""


def simulate(
    scripts: Iterable[Script],
    setup: Setup | None = None,
    *,
    style: Style | str = Style.CLUB,
    faults: Iterable[SimulatedFault | str] = (),
    rotation: int = 0,
    scan_ms: int | None = None,
    from_empty: bool = False,
    seed: int = 0,
    physics: Physics | str | None = None,
    quality: float = 1,
    real_habits: bool = False,
) -> Simulation:
    """Play games one after another on one board. The same arguments always give the same readings.

    Sensors are ideal unless `physics` names a kind. Its `quality` runs from 0, marginal, to 1, sound.
    """
    physics = None if physics is None else Physics(physics)
    setup = setup or Setup(sensor=physics.sensor if physics else Sensor.PRESENCE)
    if physics and not setup.layout.is_rectangle:
        raise SetupError("physics", "physics is simulated only on a rectangle of squares, not on named cells")
    if rotation and setup.game == FREE:
        raise SetupError("rotation", "a game with no rules has no way round but the board's")
    check_physics(physics, quality, Sensor(setup.sensor))
    if scan_ms is not None and scan_ms < 1:
        raise SetupError("scan_ms", f"a scan takes at least 1 ms, not {scan_ms}")
    layout, sensor = setup.layout, Sensor(setup.sensor)
    names = _sensor_names(layout, rotation)
    # Separate generators, so that adding a fault or changing the scan leaves the handling as it was.
    # The names are part of their seeds.
    parts = "hands", "long moves", "sensors", "faults"
    hand_rng, compound_rng, sensor_rng, fault_rng = (Random(f"{seed} {part}") for part in parts)
    real_rng, path_rng, board_rng = (Random(f"{seed} {part}") for part in ("real habits", "paths", "board"))

    def habits() -> Habits:
        drawn = draw_habits(Style(style), hand_rng, compound_rng)
        if setup.game == FREE:
            drawn = with_free_habits(drawn, Style(style), compound_rng)
        if real_habits:
            drawn = with_real_habits(drawn, Style(style), real_rng)
        # Players know that a board which tells pieces apart must be shown the new one.
        return replace(drawn, swap_promoted=1) if sensor is Sensor.PIECE else drawn

    hands: SimulatedHands
    players: Players | FreePlayers
    colours: Mapping[int, str]
    if setup.game == FREE:
        piece_set = FreePieceSet(setup)
        start = [] if from_empty else piece_set.start
        hands = FreeHands(layout, start, habits(), hand_rng)
        players, colours, states = FreePlayers(setup, piece_set, hands), piece_set.colours, piece_set.states
    else:
        start = [] if from_empty else list(starting_pieces(setup.rules).items())
        hands = SimulatedHands(layout, dict(start), habits(), hand_rng)
        players, colours = Players(setup.game, setup.rules, hands), setup.rules.colours
        states = {kind: state_for_piece(sensor, colour, chr(kind)) for kind, colour in colours.items()}
    games: list[Game] = []
    for script in scripts:
        if games or from_empty:
            hands.habits = habits()
            players.set_up()
        games.append(replace(players.play(script), rotation=rotation))
    if games:
        players.finish()

    kinds = [(cell, piece.kind) for cell, piece in start]
    offsets: dict[int, float] = {}
    fields: list[Field] = []
    if sensor is Sensor.TAG:
        signals = tag_signals(len(names), states, kinds, hands.gestures, sensor_rng)
    else:
        signals = ideal_signals(sensor, layout, states, kinds, hands.gestures)
    if physics:
        paths, offsets = trace_paths(layout, dict(kinds), hands.gestures, hands.contacts, path_rng)
        physical, fields = physical_signals(physics, quality, layout, colours, paths, board_rng)
        signals[: layout.grid_size] = physical
    elif sensor is not Sensor.TAG:
        add_bounce(signals, sensor_rng)
    if sensor is not Sensor.TOUCH:
        for cell, lifted, reported in hands.late_lifts:
            signals[cell].force(signals[cell].at(lifted - 1), lifted, reported)
    injector = FaultInjector(signals, layout, players.plies, fault_rng)
    for fault in _lasting_last([SimulatedFault(fault) for fault in faults]):
        injector.inject(fault)
    lag_ms = LONGEST_LAG_MS if sensor is Sensor.TAG else 0
    return Simulation(
        setup=setup,
        readings=tuple(scan(signals, names, scan_ms or sensor_rng.choice(_SCAN_PERIODS_MS), sensor_rng)),
        games=tuple(games),
        faults=tuple(Fault(names[cell], kind) for cell, kind in injector.faulty),
        captions=tuple(sorted(hands.captions + injector.captions, key=lambda caption: caption.ms)),
        gestures=tuple(sorted(hands.gestures, key=lambda gesture: gesture.ms)),
        landings=find_landings(
            hands.gestures, signals[: layout.grid_size], names, states, offsets, games, players.plies, lag_ms
        ),
        fields=dict(zip(names, fields, strict=False)),
    )


def _lasting_last(faults: Sequence[SimulatedFault]) -> list[SimulatedFault]:
    """Lasting faults come last, so that no jolt revives a dead sensor."""
    return sorted(faults, key=lambda fault: fault in (SimulatedFault.DEAD, SimulatedFault.STUCK))


def _sensor_names(layout: Layout, rotation: int) -> list[str]:
    """For each cell of the game, the name of the sensor under it."""
    turns = {90 * quarter: cells for quarter, cells in enumerate(layout.rotations) if cells}
    if rotation not in turns:
        raise SetupError("rotation", f"rotation {rotation} is not one of {', '.join(map(str, turns))}")
    return [*(layout.names[cell] for cell in turns[rotation]), *layout.names[layout.grid_size :]]
