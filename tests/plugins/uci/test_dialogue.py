"""The lines of UCI, and reading a position from them."""

from random import Random

import chess
import pytest

from piecetrack import CommandError
from piecetrack.plugins.uci.dialogue import DialogueListener, UciDialogue
from piecetrack.plugins.uci.program_game import ProgramGame, parse_position, within

ROOKS = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
SHUFFLED = "nrkbbqrn/pppppppp/8/8/8/8/PPPPPPPP/NRKBBQRN w KQkq - 0 1"


def replies(*lines):
    said = []
    dialogue = UciDialogue("1.0", said.append)
    dialogue.begin(DialogueListener())
    for line in lines:
        dialogue.hear(line)
    return said


def position(text, chess960=False):
    return parse_position(text.split(), chess960=chess960)


@pytest.mark.parametrize("line", ["isready", " isready\t\r", "\ufeffisready", "joho isready"])
def test_a_command_may_be_untidy(line):
    assert replies("go", "", line) == ["readyok"]


def test_only_uci_is_answered_before_the_table_is_ready():
    said = []
    dialogue = UciDialogue("1.0", said.append)
    dialogue.tell("two\nbestmove e2e4")
    for line in "uci", "isready", "go", "stop":
        dialogue.hear(line)
    assert (said[0], said[-2]) == ("id name piecetrack 1.0", "uciok")
    assert said[-1].startswith("info string two") and "\n" not in said[-1]
    dialogue.begin(DialogueListener())
    assert said[-2:] == ["readyok", "bestmove 0000"]


@pytest.mark.parametrize(
    ("lines", "answers"),
    [
        (["stop", "ponderhit"], 0),
        (["go wtime 1 btime 1 movetime 1 depth 1"], 0),
        (["go", "stop", "stop"], 1),
        (["go", "position startpos moves e2e4", "go", "stop"], 1),
        (["go", "ucinewgame", "stop"], 1),
        (["position startpos moves f2f3 e7e5 g2g4 d8h4", "go"], 1),
        (["position startpos moves f2f3 e7e5 g2g4 d8h4", "go infinite"], 0),
        (["position nonsense", "go"], 1),
    ],
)
def test_when_the_null_move_is_sent(lines, answers):
    assert [line for line in replies(*lines) if not line.startswith("info")] == ["bestmove 0000"] * answers


def test_unknown_options_pass_in_silence():
    assert replies("setoption name Hash value 16", "setoption", "setoption name", "debug on") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("startpos", ProgramGame()),
        ("startpos moves", ProgramGame()),
        (f"fen {chess.STARTING_FEN} moves E2E4", ProgramGame(moves=("e2e4",))),
        (f"fen {chess.STARTING_BOARD_FEN} w KQkq -", ProgramGame()),
        (f"fen {chess.STARTING_BOARD_FEN} w HAha - 0 1", ProgramGame()),
        (f"fen {ROOKS} moves e1h1 e8c8", ProgramGame("chess", ROOKS, ("e1g1", "e8c8"))),
        (f"fen {SHUFFLED}", ProgramGame("chess960", SHUFFLED)),
        (f"fen {SHUFFLED.replace('KQkq', 'GBgb')}", ProgramGame("chess960", SHUFFLED)),
        ("fen k7/8/8/8/8/8/8/1K5R w KQkq e6 0 1", ProgramGame("chess", "k7/8/8/8/8/8/8/1K5R w - - 0 1")),
        (
            f"fen {ROOKS} moves 0000 a8b8",
            ProgramGame("chess", ROOKS.replace("w", "b")[:-3] + "1 1", ("a8b8",)),
        ),
    ],
)
def test_a_position_as_programs_write_it(text, expected):
    assert position(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs startpos"),
        ("fen moves e2e4", "needs startpos"),
        ("fen 8/8 w", "is not a FEN"),
        ("fen 8/8/8/8/8/8/8/8 w - - 0 1", "no king"),
        ("startpos moves e2e5", "e2e5.* is not a legal move"),
        ("startpos moves Nf3", "Nf3.* is not a legal move"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(text, cause):
    with pytest.raises(CommandError, match=cause):
        position(text)


@pytest.mark.parametrize("chess960", [False, True])
def test_any_fen_of_a_game_and_the_moves_since_give_that_game(chess960):
    random, board = Random(1), chess.Board(ROOKS, chess960=chess960)
    board.push_san("O-O")
    fens = [ROOKS, board.fen()]
    while len(fens) < 30:
        board.push(random.choice(list(board.legal_moves)))
        fens.append(board.fen())
    moves = [move.uci() for move in board.move_stack]
    whole = position(f"fen {ROOKS} moves {' '.join(moves)}", chess960)
    for ply, fen in enumerate(fens):
        part = position(f"fen {fen} moves {' '.join(moves[ply:])}", chess960)
        assert within(part, whole.until(len(moves) - 1)) == whole
    assert within(ProgramGame(), whole) is None
