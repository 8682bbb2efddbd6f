"""Games with no rules: the readings are checked against the true record, never against the decoder."""

from dataclasses import replace
from itertools import pairwise

import pytest
from paths import ROOT

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Cell
from piecetrack.core.readings import tags_in
from piecetrack.formats.game_file import read_game_file
from piecetrack.record.game import Aside
from piecetrack.record.setup import Setup, checked_cell, side_of
from piecetrack.simulator import Script, SimulatedFault, random_script, simulate
from piecetrack.simulator.free_pieces import FreePieceSet
from piecetrack.simulator.gestures import Motion
from piecetrack.simulator.routes import HandRoutes

EXAMPLES = ROOT / "examples"
RACE, HEXES = (read_game_file(EXAMPLES / name) for name in ("race.toml", "hex-skirmish.toml"))
ARMIES = ("red:knight", "red:pawn", "red:pawn", "blue:orc", "blue:{orc}", "blue:troll")
LANE = Setup(
    game="free",
    cells=tuple(Cell(name, x, 0, 2) for x, name in enumerate(["go", "lane", "pit-1", "7", "pit", "1-7"])),
    pieces=("red:car", "blue:car", "green:car"),
    start="go go lane",
    turns=True,
    sensor="tag",
)
BOARDS = {
    "race": RACE,
    "hexes": HEXES,
    "lane": LANE,
    "lane, set up": replace(LANE, start=None),
    "rectangle": Setup(game="free", size=(5, 4), pieces=ARMIES, start="a1 b1 - a4 b4 c4", turns=True),
    "rectangle, set up": Setup(game="free", size=(5, 4), pieces=ARMIES),
}


def play(setup, seed, plies=40, **options):
    return simulate([random_script(setup, seed, plies)], setup, seed=seed, **options)


def standing_at(simulation, ms):
    """The cell of each piece that the hands have put on the grid."""
    setup = simulation.setup
    cells = dict(setup.start_cells)
    for when, motion, cell, kind in simulation.gestures:
        if when <= ms and cell < setup.layout.grid_size:
            if motion is Motion.ARRIVE:
                assert setup.pieces[kind] not in cells
                cells[setup.pieces[kind]] = setup.layout.names[cell]
            elif motion is Motion.LEAVE:
                assert cells.pop(setup.pieces[kind]) == setup.layout.names[cell]
    return cells


def cells_of(position, stacks):
    return {piece: cell for cell, last in position.items() for piece in stacks.get(cell, (last,))}


def end_of_play(simulation):
    after = ("sets the pieces up", "clears the pieces away", "sweeps the board clear")
    last = simulation.games[-1].moves[-1].done_ms
    return min((ms - 1 for ms, text in simulation.captions if text in after and ms > last), default=10**9)


@pytest.mark.parametrize("style", ["club", "blitz"])
@pytest.mark.parametrize("storage", ["none", "offboard", "slots"])
@pytest.mark.parametrize("board", BOARDS)
def test_the_hands_and_the_record_agree_in_each_game_of_a_trace(board, storage, style):
    setup = replace(BOARDS[board], sensor="tag", storage=storage)
    seed = len(board + storage + style)
    scripts = [random_script(setup, seed + number, 40) for number in range(3)]
    simulation = simulate(scripts, setup, style=style, seed=seed)
    for game in simulation.games:
        cells = cells_of(game.placed, game.placed_stacks)
        assert standing_at(simulation, game.began_ms) == cells
        for ply, move in enumerate(game.moves):
            cells |= {aside.piece: aside.cell for aside in game.asides if aside.plies == ply}
            assert move.move.startswith(cells[move.piece])
            cells[move.piece] = move.move.removeprefix(cells[move.piece]).removeprefix("-")
            cells |= dict.fromkeys(move.captured)
        assert {piece: cell for piece, cell in cells.items() if cell} == cells_of(game.position, game.stacks)
        assert sorted((*game.off, *cells_of(game.position, game.stacks))) == sorted(setup.pieces)
    assert standing_at(simulation, end_of_play(simulation)) == cells_of(game.position, game.stacks)


@pytest.mark.parametrize("sensor", ["tag", "touch", "presence", "colour", "piece"])
@pytest.mark.parametrize("board", ["race", "hexes", "lane, set up"])
def test_readings_are_valid_under_every_fault(board, sensor):
    setup = replace(BOARDS[board], sensor=sensor, storage="offboard")
    simulation = play(setup, 2, faults=SimulatedFault, real_habits=True, from_empty=True)
    assert all(checked_cell(setup, cell, state) >= 0 for _, cell, state in simulation.readings)
    assert {fault.kind for fault in simulation.faults} == {"dead", "stuck", "flickering"}


@pytest.mark.parametrize("board", BOARDS)
def test_the_readers_end_with_the_tags_of_the_final_position(board):
    setup = replace(BOARDS[board], sensor="tag")
    simulation, piece_set = play(setup, 1, style="tidy"), FreePieceSet(setup)
    states, game = {cell: state for _, cell, state in simulation.readings}, simulation.games[0]
    expected = {piece_set.state_of(piece): at for piece, at in cells_of(game.position, game.stacks).items()}
    assert {tag: cell for cell, state in states.items() for tag in tags_in(state)} == expected
    assert not setup.tag_ids or set(expected) <= set(setup.tag_ids)


def test_readers_may_show_a_tag_on_two_cells_or_lose_a_standing_one():
    twice = dropped = False
    for seed in range(6):
        simulation, states = play(replace(HEXES, sensor="tag"), seed, style="blitz"), {}
        for ms, cell, state in simulation.readings:
            lost, states[cell] = set(states.get(cell, ())) - set(tags_in(state)), tags_in(state)
            tags = [tag for each in states.values() for tag in each]
            twice |= len(tags) > len(set(tags))
            dropped |= bool(lost) and not any(
                HEXES.layout.names[each.cell] == cell and 0 <= ms - each.ms < 1000
                for each in simulation.gestures
            )
    assert twice
    assert dropped


def test_cars_go_one_to_six_cells_on_in_turn_and_often_share_a_cell():
    moves = play(replace(RACE, sensor="touch"), 0, 120).games[0].moves
    names, cells, throws = RACE.layout.names, dict.fromkeys(RACE.pieces, 0), set()
    for move in moves:
        target = names.index(move.move.removeprefix(names[cells[move.piece]] + "-"))
        throws.add((target - cells[move.piece]) % len(names))
        cells[move.piece] = target
    assert throws == {1, 2, 3, 4, 5, 6}
    assert [side_of(move.piece) for move in moves] == list(RACE.sides) * 30
    assert sum(move.piece in move.text for move in moves) > 12


def test_a_hand_passes_from_neighbour_to_neighbour():
    routes, layout = HandRoutes(HEXES.layout), HEXES.layout
    assert not routes.is_track
    for target in range(1, layout.grid_size):
        assert all(layout.neighbours[a] >> b & 1 for a, b in pairwise(routes.between(0, target)))
    assert HandRoutes(RACE.layout).between(1, 28) == [1, 0, 29, 28]


def test_free_players_do_everything_untidy():
    texts = [
        caption.text
        for seed in range(8)
        for setup, style in ((RACE, "club"), (HEXES, "club"), (HEXES, "blitz"))
        for caption in play(replace(setup, sensor="touch", storage="offboard"), seed, style=style).captions
    ]
    habits = (
        "pushes,adjusts,puts it back,tries,slides,knocks,on the table,starts the reply,counts out,"
        "takes back, off ,brings,sets the pieces,clears,sweeps"
    )
    assert [habit for habit in habits.split(",") if not any(habit in text for text in texts)] == []


def test_players_do_nothing_that_only_turns_or_storage_could_show():
    simulations = [play(replace(HEXES, sensor="touch", turns=False), seed) for seed in range(10)]
    assert not any(each.games[0].asides for each in simulations)
    assert not any("takes back" in caption.text for each in simulations for caption in each.captions)


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_either_piece_of_a_capture_is_lifted_first(sensor):
    setup = Setup(game="free", pieces=("red:knight", "blue:orc"), sensor=sensor)
    simulations = [simulate([Script(["a1", "c3", "a1c3"])], setup, style="tidy", seed=n) for n in range(20)]
    firsts = {next(g.cell for g in each.gestures if g.motion is Motion.GRIP) for each in simulations}
    assert {setup.layout.names[cell] for cell in firsts} == {"a1", "c3"}
    game = simulations[0].games[0]
    assert (game.placed, game.moves[0].text) == ({"a1": "red:knight", "c3": "blue:orc"}, "a1xc3")


def test_a_script_names_pieces_in_stacks_and_takes_them_off_and_back():
    steps = "go-lane GO-lane,green:car off-pit-1 lane-off:red:car off-lane:red:car lane-pit-1:red:car"
    (game,) = simulate([Script(steps.split())], LANE).games
    assert [(move.move, move.text, move.piece, move.captured) for move in game.moves] == [
        ("go-lane", "go-lane (red:car)", "red:car", ()),
        ("go-lane", "go x lane", "blue:car", ("green:car",)),
        ("lane-pit-1", "lane-pit-1 (red:car)", "red:car", ()),
    ]
    assert game.asides == (
        Aside(2, "green:car", "pit-1"),
        Aside(2, "red:car", None),
        Aside(2, "red:car", "lane"),
    )
    assert game.placed_stacks == {"go": ("red:car", "blue:car")}
    assert game.stacks == {"pit-1": ("green:car", "red:car")}
    assert game.position == {"lane": "blue:car", "pit-1": "red:car"}


@pytest.mark.parametrize(
    ("setup", "moves", "cause"),
    [
        (None, "a9", "not one or two cells"),
        (None, "a1 a1", "on another"),
        (None, "a1 a1a2", "before red:b is set up"),
        (None, "a1 a2 a3", "none is waiting"),
        (None, "a1 a2 b1b2", "empty cell"),
        (None, "a1 a2 a1a2", "own side"),
        (LANE, "go-go", "where it starts"),
        (LANE, "go-lane:green:car", "not on its first cell"),
        (LANE, "go-lane,blue:car", "can't capture"),
        (LANE, "off-lane", "no piece off"),
        (LANE, "go-off go-off off-lane", "must name"),
        (LANE, "lane-off off-go", "full cell"),
        (LANE, "go-pit go-pit-1 pit-1-7", "several ways"),
    ],
)
def test_a_move_that_cannot_be_made_is_refused(setup, moves, cause):
    with pytest.raises(SetupError, match=cause):
        simulate([Script(moves.split())], setup or Setup(game="free", pieces=("red:a", "red:b")))


def test_physics_needs_a_rectangle():
    with pytest.raises(SetupError, match="only on a rectangle"):
        play(RACE, 0, physics="hall")
    assert any(landing.offset_mm for landing in play(BOARDS["rectangle"], 0, 6, physics="hall").landings)
