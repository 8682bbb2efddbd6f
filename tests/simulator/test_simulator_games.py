"""Draughts, Go and own rules are checked against their rules, never against the decoder."""

from collections.abc import Iterable, Iterator

import pytest

from piecetrack.core.readings import STATES, Sensor
from piecetrack.games.defaults import board_after
from piecetrack.games.protocol import EMPTY, legal_actions
from piecetrack.games.rulebook import Play, Rulebook, Turn
from piecetrack.record.setup import Setup
from piecetrack.simulator import Script, SimulatedFault, Simulation, random_script, simulate
from piecetrack.simulator.gestures import Motion


class Converts(Rulebook):
    """A new disc turns over its neighbours in the column."""

    size = (5, 5)
    kinds = ("white disc", "black disc")

    def plays(self, turn: Turn) -> Iterable[Play]:
        disc = f"{turn.side} disc"
        for cell in sorted({f"{x}{y}" for x in "abcde" for y in "12345"} - turn.board.keys()):
            near = (f"{cell[0]}{int(cell[1]) + step}" for step in (-1, 1))
            yield Play(cell, kind=disc, turns={at: disc for at in near if turn.board.get(at, disc) != disc})


GAMES = {
    "draughts": {"game": "draughts", "storage": "slots"},
    "english": {"game": "english-draughts", "storage": "offboard"},
    "go": {"game": "go", "size": (9, 9), "storage": "offboard"},
    "handicap": {"game": "go", "size": (9, 9), "start": "4"},
    "own": {"game": f"{__name__}:Converts"},
}
ARMIES = ("red:knight", "red:pawn", "red:pawn", "blue:orc", "blue:orc", "blue:troll")
TRIPLE = Setup(game="draughts", start="W:W46:B41,32,33,5")  # a1 by way of c3 and e5 to g3


def squares_at(simulation: Simulation, ms: float = float("inf")) -> dict[str, str]:
    layout = simulation.setup.layout
    states = {cell: state for when, cell, state in simulation.readings if when <= ms}
    return {c: state for c, state in states.items() if state != "0" and layout.numbers[c] < layout.grid_size}


def when(simulation: Simulation, words: str) -> list[int]:
    return [caption.ms for caption in simulation.captions if words in caption.text]


def cells_of(simulation: Simulation, motion: Motion) -> tuple[str, ...]:
    names = simulation.setup.layout.names
    return tuple(names[gesture.cell] for gesture in simulation.gestures if gesture.motion is motion)


def letters_after(setup: Setup, moves: Iterable[str]) -> dict[str, str]:
    position, board = setup.rules.start, setup.rules.board
    for name in moves:
        (action,) = (action for action in legal_actions(position) if action.name == name)
        position, board = position.after(action), board_after(board, action)
    return {setup.layout.names[cell]: chr(kind) for cell, kind in enumerate(board) if kind != EMPTY}


def tidy(script: Script, setup: Setup, count: int) -> Iterator[Simulation]:
    return (simulate([script], setup, style="tidy", seed=seed) for seed in range(count))


@pytest.mark.parametrize("style", ["tidy", "club", "blitz"])
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(3))
def test_the_hands_leave_the_position_of_the_game(game, style, seed):
    setup = Setup(sensor="piece", **GAMES[game])
    script = random_script(setup, seed, 120)
    simulation = simulate([script], setup, style=style, seed=seed)
    letters = letters_after(setup, script.moves)
    assert squares_at(simulation, min(when(simulation, "sets the pieces"), default=float("inf"))) == letters
    assert simulation.games[0].position.keys() == letters.keys()
    assert simulation.games[0].size == setup.rules.size


@pytest.mark.parametrize("game", GAMES)
def test_each_game_begins_from_its_start(game):
    setup = Setup(sensor="piece", **GAMES[game])
    simulation = simulate([random_script(setup, seed, 70) for seed in range(3)], setup, from_empty=True)
    assert squares_at(simulation, 0) == {}
    starts = [squares_at(simulation, played.began_ms + 200) for played in simulation.games]
    assert starts == [letters_after(setup, [])] * 3


@pytest.mark.parametrize("sensor", [sensor for sensor in Sensor if sensor is not Sensor.TAG])
@pytest.mark.parametrize("game", [*GAMES.values(), {"game": "free", "pieces": ARMIES, "storage": "slots"}])
def test_readings_are_valid_under_every_fault(game, sensor):
    setup = Setup(sensor=sensor, **game)
    simulation = simulate([random_script(setup, 1, 40)], setup, faults=SimulatedFault)
    assert {state for _, cell, state in simulation.readings if cell != "off"} <= set(STATES[sensor])
    assert {fault.kind for fault in simulation.faults} == {"dead", "stuck", "flickering"}


def test_a_jump_touches_down_in_order_or_not_at_all_and_victims_go_in_any_order():
    simulations = list(tidy(Script(["a1g3"]), TRIPLE, 80))
    assert {cells_of(each, Motion.ARRIVE) for each in simulations} == {("g3",), ("c3", "e5", "g3")}
    lifts = {cells_of(each, Motion.GRIP) for each in simulations}
    assert len({tuple(cell for cell in order if cell != "a1") for order in lifts}) == 6
    assert {order.index("a1") for order in lifts} >= {0, 3}
    assert any(when(each, "with the piece in hand") for each in simulations)


def test_a_man_is_crowned_in_place_or_off_its_square():
    setup = Setup(game="draughts", start="W:W6:B45", sensor="piece")
    simulations = list(tidy(Script(["a9b10"]), setup, 30))
    assert {squares_at(each)["b10"] for each in simulations} == {"K"}
    assert {cells_of(each, Motion.GRIP) for each in simulations} == {("a9",), ("a9", "b10")}
    assert any(when(each, "swaps") for each in simulations)


def test_stones_are_named_by_order_of_play_and_a_pass_moves_nothing():
    setup = Setup(game="go", size=(9, 9))
    (simulation,) = tidy(Script(["a2", "a1", "pass", "e5", "b1"]), setup, 1)
    game = simulation.games[0]
    assert [move.piece for move in game.moves] == ["black:1", "white:1", "", "white:2", "black:2"]
    assert game.off == game.moves[-1].captured == ("white:1",)
    assert cells_of(simulation, Motion.ARRIVE) == ("a2", "a1", "e5", "b1")


def test_go_players_do_everything_untidy():
    setup = Setup(game="go", size=(9, 9))
    simulation = simulate([random_script(setup, seed, 110) for seed in range(12)], setup)
    habits = "nudges,replies while,adjusts,tries,knocks,takes back,illegal,sweeps"
    assert [habit for habit in habits.split(",") if not when(simulation, habit)] == []
    games = simulation.games
    assert any(b.done_ms < a.done_ms for g in games for a, b in zip(g.moves, g.moves[1:], strict=False))
