"""What the table says in the middle of a move and at the end of a game, and taking the board's position."""

import pytest
from reversi import Reversi
from scripted_board import OPEN_GAME, PROMOTING, every_sensor, scanning_sensors
from scripted_table import ScriptedTable

from piecetrack import CommandError, Light, Setup, Table

CASTLING = "r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1"


def prompts_during(board, ms=6000):
    prompts = set()
    for _ in range(ms // 500):
        board.wait(500)
        assert not board.view.fixes, board.table.prompt
        prompts.add(board.table.prompt)
    return prompts


@every_sensor
@pytest.mark.parametrize("halves", [("e1g1", "h1f1"), ("h1f1", "e1g1"), ("e1c1", "a1d1")])
def test_slow_castling_is_no_complaint(sensor, halves):
    board = ScriptedTable(sensor, start=CASTLING)
    board.wait()
    for half in halves:
        board.lift(half[:2])
        if sensor != "touch":  # pads can't tell a piece that is long in the air from one that was adjusted
            prompts_during(board, 2000)
        board.place(half[2:])
        prompts_during(board, 3000)
    assert board.moves == next(half for half in halves if half[0] == "e")


@every_sensor
def test_the_rest_of_castling_is_asked_for(sensor):
    board = ScriptedTable(sensor, start=CASTLING)
    board.move("e1g1")
    assert "Finish O-O: move the white rook from h1 to f1" in prompts_during(board)
    assert board.table.lights == {"h1": Light.FROM, "f1": Light.TO}
    assert sensor == "touch" or not board.view.settled


@scanning_sensors
def test_the_victim_of_en_passant_is_asked_for(sensor):
    board = ScriptedTable(sensor)
    board.play("e2e4 a7a6 e4e5 d7d5")
    board.move("e5d6")
    assert "Finish exd6: take the black pawn off d5" in prompts_during(board)


@scanning_sensors
def test_a_victim_that_is_lifted_first_is_no_complaint(sensor):
    board = ScriptedTable(sensor)
    board.play("e2e4 d7d5")
    board.wait()
    board.lift("d5")
    assert "Finish the capture on d5, or put back what stood there" in prompts_during(board)


@scanning_sensors
def test_a_slow_swap_of_a_promoted_pawn_is_no_complaint(sensor):
    board = ScriptedTable(sensor, start=PROMOTING)
    board.move("a7a8")
    prompts_during(board, 3000)
    board.lift("a8")
    prompts_during(board)
    board.place("a8", "Q")
    assert board.moves == "a7a8q"


def test_an_illegal_move_is_still_a_complaint():
    board = ScriptedTable("presence")
    board.move("e2e5")
    assert board.settled().prompt.startswith("The board differs from the game")


class Stones:
    """A table of any game, with colour sensors."""

    def __init__(self, **options):
        self.table = Table(Setup(sensor="colour", **options))
        rules, names = self.table.setup.rules, self.table.setup.layout.names
        self.table.scan(
            0, {names[at]: rules.colours[kind] for at, kind in enumerate(rules.board) if kind != 48}
        )

    def handle(self, changes, pause=4000):
        self.table.wait(self.table.now + 3000)
        for change in changes.split():
            self.table.feed(self.table.now + 500, change[:-2], change[-1])
        self.table.wait(self.table.now + pause)


def test_the_rest_of_a_multiple_jump_is_asked_for():
    board = Stones(game="english-draughts", start="B:W14,23,32:B1,9")
    (move,) = board.table.state.view.history.legal_moves(0)
    assert move == "g3c7"
    board.handle("g3=0 e5=b")
    assert board.table.prompt.startswith("Finish 9x") and "from 18 to 27" in board.table.prompt


@pytest.mark.parametrize(
    ("game", "changes", "prompt", "display"),
    [
        ("draughts", "b10=0 i1=0 a5=w", "the black man belongs on 1", "Fix 50 26 1"),
        ("english-draughts", "g1=0 b8=0 a4=b", "the white man belongs on 32", "Fix 1 a4 32"),
    ],
)
def test_draughts_squares_are_named_by_number(game, changes, prompt, display):
    board = Stones(game=game)
    board.handle("d4=0 e5=w" if game == "draughts" else "g3=0 h4=b")
    board.handle(changes, pause=8000)
    assert prompt in board.table.prompt and board.table.display == display
    assert prompt in [fix.text for fix in board.table.state.view.fixes]


def test_a_position_is_taken_in_go_after_a_capture():
    board = Stones(game="go", size=(9, 9))
    for changes in "a2=b", "a1=w", "e5=b", "e6=w", "b1=b a1=0":
        board.handle(changes)
    board.handle("e5=0 g7=w h7=w", pause=8000)
    board.table.take_position(turn="black")
    for changes in "c3=b", "c4=w", "d3=b":
        board.handle(changes)
    assert len(board.table.game.moves) == 3 and len(board.table.game.position) == 8


def test_a_position_is_taken_in_draughts_unless_a_piece_is_on_a_light_square():
    board = Stones(game="english-draughts")
    board.handle("a3=0 a4=b")
    with pytest.raises(CommandError, match="no piece may stand on a4"):
        board.table.take_position()
    board.handle("a4=0 c5=b")
    board.table.take_position(turn="black")
    assert "c5" in board.table.game.position and board.table.prompt == "Black to move"


def test_a_game_with_only_its_usual_start_refuses_to_take_a_position():
    board = Stones(game=f"reversi:{Reversi.__name__}")
    board.handle("a1=b h8=w")
    with pytest.raises(CommandError, match="only its usual start"):
        board.table.take_position()


def test_the_winner_is_named():
    board = ScriptedTable("presence")
    board.execute("set_tags", {"Black": "Ana"})
    board.play("f2f3 e7e5 g2g4 d8h4")
    assert (board.settled().prompt, board.table.display) == (
        "The game is over: Ana wins, 0-1",
        "Ana wins, 0-1",
    )


@every_sensor
def test_players_who_go_over_a_finished_game_are_left_in_peace(sensor):
    board = ScriptedTable(sensor)
    board.play(OPEN_GAME)
    board.execute("set_result", "1/2-1/2")
    board.take_back(2)
    board.move("d1d5")
    assert prompts_during(board) == {"The game is over: a draw, 1/2-1/2"} and not board.table.lights
