"""The simulator is checked against the rules of chess, never against the decoder that it exists to test."""

from pathlib import Path
from random import Random

import chess
import pytest

from piecetrack.cli.simulate import read_scripts
from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.readings import STATES, Sensor, Storage
from piecetrack.record.setup import Setup
from piecetrack.simulator import Script, SimulatedFault, Simulation, simulate

# En passant, a capture that promotes, and castling on both wings.
SPECIAL = "e4 Nf6 e5 d5 exd6 Nc6 dxc7 Bg4 Nf3 Qd7 Be2 e6 O-O Be7 c8=Q+ Qxc8 d3 Qd7 Nc3 O-O-O"


def script(text: str, result: str = "*") -> Script:
    board = chess.Board()
    return Script([board.push_san(move).uci() for move in text.split()], result)


def random_script(board: chess.Board, seed: int, plies: int) -> Script:
    rng = Random(seed)
    moves = []
    while len(moves) < plies and not board.is_game_over():
        move = rng.choice(list(board.legal_moves))
        moves.append(board.uci(move))
        board.push(move)
    return Script(moves)


def state_at(simulation: Simulation, ms: float = float("inf")) -> dict[str, str]:
    states = {cell: state for when, cell, state in simulation.readings if when <= ms}
    return {cell: state for cell, state in states.items() if state != "0"}


def pieces_of(board: chess.Board) -> dict[str, str]:
    return {chess.square_name(square): piece.symbol() for square, piece in board.piece_map().items()}


def caption_times(simulation: Simulation, words: str) -> list[int]:
    return [caption.ms for caption in simulation.captions if words in caption.text]


def test_the_seed_decides_everything():
    first, again, other = (
        simulate([script(SPECIAL)], faults=SimulatedFault, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again
    assert first.readings != other.readings


@pytest.mark.parametrize("style", ["tidy", "club", "blitz"])
@pytest.mark.parametrize("seed", range(6))
def test_whatever_the_hands_do_they_leave_the_position_of_the_game(style, seed):
    board = chess.Board.from_chess960_pos(seed * 151) if seed % 2 else chess.Board()
    setup = Setup(sensor="piece", game="chess960" if seed % 2 else "chess", start=board.fen())
    simulation = simulate([random_script(board, seed, 200)], setup, style=style, seed=seed)
    ending = caption_times(simulation, "with the kings") + caption_times(simulation, "sets the pieces up")
    assert state_at(simulation, min(ending, default=float("inf"))) == pieces_of(board)
    assert set(simulation.games[0].position) == set(pieces_of(board))


@pytest.mark.parametrize("sensor", [sensor for sensor in Sensor if sensor is not Sensor.TAG])
@pytest.mark.parametrize("storage", Storage)
def test_readings_are_valid_for_every_board_and_fault(sensor, storage):
    setup = Setup(sensor=sensor, storage=storage)
    readings = simulate(
        [script(SPECIAL)] * 2, setup, faults=SimulatedFault, scan_ms=20, from_empty=True
    ).readings
    times = [reading.ms for reading in readings]
    assert times == sorted(times)
    assert all(ms % 20 == 0 for ms in times)
    assert len({(ms, cell) for ms, cell, _ in readings}) == len(readings)
    assert {cell for _, cell, _ in readings} <= set(setup.layout.names)
    assert {state for _, cell, state in readings if cell != "off"} <= set(STATES[sensor])


def test_the_true_record_names_pieces_and_landings():
    simulation = simulate([script(SPECIAL)], style="tidy", scan_ms=1)
    moves = simulation.games[0].moves
    assert [move.text for move in moves] == SPECIAL.split()
    assert (moves[4].piece, moves[4].captured) == ("white:P5", ("black:P4",))
    assert moves[15].captured == ("white:P5",)
    assert (moves[0].done_ms, "e4", "1") in simulation.readings


def test_tidy_hands_put_each_victim_in_its_slot():
    simulation = simulate([script("e4 d5 exd5 Qxd5")], Setup(storage="slots"), style="tidy")
    assert {cell for cell in state_at(simulation) if ":" in cell} == {"black:P4", "white:P5"}


def test_touch_pads_are_on_only_under_a_hand():
    setup = Setup(sensor="touch", storage="offboard")
    simulation = simulate([script("e4 d5 exd5")], setup, style="tidy")
    assert {cell for _, cell, _ in simulation.readings} == {"e2", "e4", "d7", "d5", "off"}
    assert state_at(simulation) == {}


@pytest.mark.parametrize("seed", range(8))
def test_king_and_rook_swap_in_chess960(seed):
    setup = Setup(sensor="piece", game="chess960", start="4k3/8/8/8/8/8/8/5KR1 w G - 0 1")
    simulation = simulate([Script(["f1g1"])], setup, style="tidy", seed=seed)
    assert state_at(simulation) == {"e8": "k", "g1": "K", "f1": "R"}


@pytest.mark.parametrize(("rotation", "cell"), [(0, "e4"), (90, "d4"), (180, "d5"), (270, "e5")])
def test_a_turned_board_reads_other_cells(rotation, cell):
    simulation = simulate([script("e4")], style="tidy", rotation=rotation)
    assert set(state_at(simulation)) - set(state_at(simulation, 0)) == {cell}


def test_each_game_begins_with_the_pieces_at_home_and_the_slots_empty():
    setup = Setup(sensor="piece", storage="slots")
    simulation = simulate([script(SPECIAL)] * 3, setup, from_empty=True)
    assert state_at(simulation, 0) == {}
    starts = [state_at(simulation, game.began_ms + 200) for game in simulation.games]
    assert starts == [pieces_of(chess.Board())] * 3


def test_a_result_is_reported_only_if_the_kings_show_it():
    results = set()
    for seed in range(12):
        simulation = simulate([script("a3 a6", "1-0")], seed=seed)
        state = state_at(
            simulation, min(caption_times(simulation, "sets the pieces up"), default=float("inf"))
        )
        results.add((simulation.games[0].result, {"e4", "d5"} <= set(state)))
    assert results == {("1-0", True), ("*", False)}


def test_blitz_players_do_everything_untidy():
    simulation = simulate([script(SPECIAL)] * 60, Setup(storage="slots"), style="blitz")
    habits = "slides,pushes,adjusts,puts it back,tries,knocks,takes back,illegal,reply,wrong slot,swaps"
    assert [habit for habit in habits.split(",") if not caption_times(simulation, habit)] == []


@pytest.mark.parametrize("failure", SimulatedFault)
def test_a_fault_changes_the_readings_and_not_the_game(failure):
    sound, faulty = (simulate([script(SPECIAL)], faults=faults) for faults in ([], [failure]))
    assert faulty.readings != sound.readings
    assert faulty.games == sound.games
    assert len(faulty.captions) > len(sound.captions)


@pytest.mark.parametrize(("failure", "occupied"), [("dead", False), ("stuck", True)])
def test_a_lasting_fault_is_named_as_in_the_readings(failure, occupied):
    simulation = simulate([script("e4")], style="tidy", faults=[failure], rotation=180)
    assert [(fault.cell, fault.kind) for fault in simulation.faults] == [("d5", failure)]
    assert ("d5" in state_at(simulation)) == occupied


def test_what_cannot_be_played_is_refused():
    with pytest.raises(SetupError, match="'e2e5', ply 1"):
        simulate([Script(["e2e5"])])
    with pytest.raises(SetupError, match="rotation 45"):
        simulate([], rotation=45)


def saved(tmp_path: Path, text: str, encoding: str = "utf-8") -> str:
    (tmp_path / "game.pgn").write_bytes(text.encode(encoding))
    return str(tmp_path / "game.pgn")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_annotated_pgn_gives_its_main_line(tmp_path, encoding):
    text = (
        '[White "Réti [\\"R\\"]"]\r\n\r\n1.e4! {a (note}\r\n\r\n1… a6 $2 (1... e5 (1... c5) 2. f4) ; hm\r\n'
        "2. e5 d5 3.exd6e.p. ½\u2013½\r\n1. d4 *"
    )
    assert read_scripts(saved(tmp_path, text, encoding)).scripts == [
        Script(["e2e4", "a7a6", "e4e5", "d7d5", "e5d6"], "1/2-1/2"),
        Script(["d2d4"]),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("1. e4 e5\n2. Sf3 Sc6", 2, "White's move 2, 'Sf3', is not a move"),
        ("1. e4 {two\nlines} e4", 2, "Black's move 1, 'e4', is not legal"),
        ("1. Nf3 a6 2. d3 a5 3. Nd2", 1, "more than one piece"),
        ("1. e4 --", 1, "null move"),
        ("1. e4\n{ e5", 2, "never closed"),
        ("1. e4\n(1. d4 e5", 2, "never closed"),
        ("1. e4 ) e5", 1, "no \\( before"),
        ("[Event club]\n1. e4", 1, "a tag is written"),
        ('[Variant "Atomic"]\n1. e4', 1, "neither chess nor"),
        ('\n[FEN "8/8"]\n1. e4', 2, "not a FEN"),
        ("", None, "no moves"),
    ],
)
def test_bad_pgn_is_refused_with_its_place(tmp_path, text, line, cause):
    with pytest.raises(FileError, match=cause) as caught:
        read_scripts(saved(tmp_path, text))
    assert caught.value.line == line
