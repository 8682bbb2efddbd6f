"""PDN and SGF as people and programs write them, and the messages for those that are wrong."""

import subprocess
import sys
from dataclasses import replace

import pytest
from game_files import played_games
from sgfmill import sgf

from piecetrack import Fault, FileError, Game, Move, Unexplained, game_to_pgn
from piecetrack.formats.game_records import game_to_text, read_games, suffix_for

FORK = "W:WK47:B14,18,19,29,31,42"  # two captures from 47 to 36, with different victims
HOSTILE = 'a\\"] } ) ;B[aa] 1-0\n[White "é\\'


def read(text, name="pasted"):
    return played_games(name, text.encode() if isinstance(text, str) else text)


@pytest.mark.parametrize(
    ("name", "move", "text", "size"), [("draughts", "d4e5", "32-28", (10, 10)), ("go", "a1", "A1", (9, 9))]
)
def test_users_text_is_inert(name, move, text, size):
    game = Game(name, (Move(move, text, "", (), 2000, 2000),), {}, (), "1-0", size=size)
    game = replace(game, faults=(Fault(HOSTILE, "dead"),), unexplained=(Unexplained(3000, (), HOSTILE),))
    (back,) = read(game_to_text(game, {"Black": HOSTILE, "Trace": HOSTILE, HOSTILE: "x"}))
    assert (back.moves, back.result, back.tags) == ([move], "1-0", {"Black": HOSTILE.replace("\n", "?")})


def test_pdn_has_times_and_doubts_in_its_own_notation():
    move = Move("d4e5", "32-28", "white:2", (), 3500, 3000, sure=False, alternatives=("f4e5",))
    text = game_to_pgn(Game("draughts", (move,), {}, (), "1-0"))
    assert text.endswith(
        '[Result "2-0"]\n[GameType "20"]\n\n1. 32-28 {[%emt 0:00:03]} {unsure: could also be 33-28} *\n\n'
    )


def test_sgfmill_reads_what_is_written():
    move = Move("i2", "J2", "white:1", (), 3500, 3000, sure=False, alternatives=("i3",))
    game = sgf.Sgf_game.from_string(game_to_pgn(Game("go", (move,), {}, (), "0-1", "2", size=(9, 9))))
    root, node = game.get_main_sequence()
    assert (game.get_winner(), game.get_handicap(), root.get("AB")) == ("b", 2, {(2, 2), (6, 6)})
    assert (node.get_move(), node.get("C")) == (("w", (1, 8)), "0:00:03\nunsure: could also be J3")


def test_own_rules_need_not_be_loaded():
    game = Game("absent:Rules", (Move("pass", "pass", "", (), 1000, 1000),), {}, (), "1-0")
    assert game_to_text(game).startswith("; Game: absent:Rules\n; 1. 0:00:01.000 pass\n; Result: 1-0\n")
    assert suffix_for(game.game) == ".txt"


@pytest.mark.parametrize(
    "text",
    [
        "1. 32-28 19-23 2. 28x19 14x23 1-1",
        "% e4\n{after e4} 1.32-28! 19-23(?) (1... 18-23 (17-21)) 2.28:19 $1 14X23 1/2-1/2",
        '[Event "1. e4"]\r\n[Result "1-1"]\r\n01. 32 - 28 1. ... 19\u201323 2. 28\u00d719 14x23 *'.encode(
            "utf-16"
        ),
    ],
)
def test_pdn_as_people_write_it(text):
    assert [game[:4] for game in read(text)] == [
        ("draughts", None, ["d4e5", "g7f6", "e5g7", "h8f6"], "1/2-1/2")
    ]


@pytest.mark.parametrize(
    ("text", "game", "result"),
    [
        ("1. 32-28 2-0", "draughts", "1-0"),
        ("1. 32-28 0-1", "draughts", "0-1"),
        ("1. 32-28 0-0", "draughts", "*"),
        ("1. 11-15 1-0", "english-draughts", "0-1"),
        ('[GameType "21,B,8,8,N1,0"] 1. 11-15 0-2', "english-draughts", "1-0"),
        ('[FEN "B:W14:B10"] 1. 10x17 0-1', "english-draughts", "0-1"),  # Black took the last man
        ('[FEN "W:W32:B1"] 1. 32-27 *', "english-draughts", "*"),
        ('[FEN "W:W27:B1"] 1. 27-21 *', "draughts", "*"),
    ],
)
def test_pdn_game_and_result(text, game, result):
    assert [(each.game, each.result) for each in read(text)] == [(game, result)]


def test_a_long_capture_may_take_any_of_its_routes():
    routes = "47x38x24x13x36", "47x33x24x13x36", "47x24x36", "47x38x20x9x36"
    *same, other = (read(f'[FEN "{FORK}"] {route}')[0].moves for route in routes)
    assert same == [same[0]] * 3 != [other] * 3


@pytest.mark.parametrize(
    ("text", "start", "moves"),
    [
        ("(;B[pd];W[tt];B[];W[ia])", None, ["p16", "pass", "pass", "i19"]),
        ("Dear Ann,\n(;C[;)\\]](;B[aa](;W[ba])(;W[ca]))(;B[da]))\nBye", None, ["a19", "b19"]),
        ("(;SZ[9:9];B[aa];B[ba])", None, ["a9", "pass", "b9"]),
        ("(;SZ[9]HA[2];W[aa])", "W:Bc3,g7:W", ["a9"]),
        ("(;SZ[9]HA[2]AB[aa:ba];AW[ii]AE[aa];W[ee])", "W:Bb9:Wi1", ["e5"]),
        ("(;SZ[9]PL[W];B[aa])", "W:B:W", ["pass", "a9"]),
    ],
)
def test_sgf_as_programs_write_it(text, start, moves):
    assert [game[:3] for game in read(text)] == [("go", start, moves)]


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-8", "utf-16"])
def test_sgf_names_in_any_encoding(encoding):
    # In Shift JIS this name ends with the byte of a backslash.
    (game,) = read("(;CA[Shift_JIS]PB[山田能]RE[W+0.5];B[aa])".encode(encoding))
    assert (game.tags, game.result) == ({"Black": "山田能"}, "1-0")


@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ("GB2312", "古力"),
        ("gbk", "柯洁"),
        ("Big5", "林海峰"),
        ("SJIS", "井山"),
        ("Shift-JIS", "井山"),
        ("EUC-JP", "井山"),
        ("EUC-KR", "이세돌"),
        ("ISO-8859-1", "Muñoz"),
        ("windows-1251", "Иван"),
    ],
)
def test_sgf_is_read_in_the_encoding_that_it_declares(declared, name):
    for encoding in declared, "utf-8":
        (game,) = read(f"(;CA[{declared}]PB[{name}]{';B[];W[]' * 40};B[aa])".encode(encoding))
        assert game.tags == {"Black": name}


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.pdn", "1. 32-28 19-23\n2. 31-27", 2, "White's move 2, '31-27', is not legal: a capture is due"),
        ("a.pdn", "1. 11-15\n22-19", 2, "White's move 1, '22-19', is not legal"),
        ("a.pdn", "1. 32-28 19-53", 1, "outside 1 to 50"),
        ("a.pdn", "1. 32-28 19-233", 1, "not a move in numeric notation"),
        ("a.pdn", f'[FEN "{FORK}"]\n47x36', 2, "could be 47x38x"),
        ("a.pdn", '[FEN "B:W14:B10"] 10x17\n14-10', 2, "after the end"),
        ("a.pdn", '\n[GameType "25"] 1. c3-d4', 2, "neither 20"),
        ("a.pdn", '[GameType "21,W,8,8,A0,0"] 1. 11-15', 1, "neither 20"),
        ("a.pdn", '\n[FEN "W:W60:B1"] 1. 32-28', 2, "not a square"),
        ("a.pdn", '1. 32-28 /FEN "W:W31:B1"/', 1, "sets up a position"),
        ("a.pdn", "1. 32-28\n{19-23", 2, "never closed"),
        ("a.pdn", "", None, "expected a game in PDN"),
        ("a.sgf", "(;C[a\n;b];B[aa]\n;W[aa])", 3, "move 2, White's 'aa', is not legal: A19 is occupied"),
        ("a.sgf", "(;AB[ab][ba];W[aa])", 1, "would have no liberty"),
        ("a.sgf", "(;AB[ab][ba]AW[bb][ca];W[aa]\n;B[ba])", 2, "retakes the ko"),
        ("a.sgf", "(;SZ[9];B[aa])\n(;SZ[9];B[jj])", 2, "no point of a 9x9"),
        ("a.sgf", "(;SZ[9]AB[jj];B[aa])", 1, "AB names no point"),
        ("a.sgf", "(;AB[aa]AW[aa];B[bb])", 1, "the same point"),
        ("a.sgf", "(;SZ[15];B[aa])", 1, "not 9, 13 or 19"),
        ("a.sgf", "(;HA[12];W[aa])", 1, "handicap from 2 to 9"),
        ("a.sgf", "(;GM[2];B[aa])", 1, "Go is 1"),
        ("a.sgf", "(;B[aa]\n;AW[cc];W[bb])", 2, "between two moves"),
        ("a.sgf", "(;B[aa]W[bb])", 1, "no ; between"),
        ("a.sgf", "(;B[aa]\n;w[bb])", 2, "capitals"),
        ("a.sgf", "(;B[aa])\n;W[bb])", 2, "outside the"),
        ("a.sgf", "(;B[aa]\n;W[bb", 2, "no ] closes"),
        ("a.sgf", "(;B[aa]\n;W[bb]", 1, "never closed"),
        ("a.sgf", "(;B[aa]\n,W[bb])", 2, "is not SGF"),
        ("a.sgf", "(;B[aa]C[é\\]\n;W[bb];B[cc])", 2, "'W[bb]' is inside the value before it"),
        ("a.sgf", "(;PB[駒SZ[9];B[aa])", 1, "or save the file as UTF-8"),
        ("a.sgf", "(;B[aa];W)", 1, "is not SGF"),
        ("a.sgf", "(;SZ[9])", None, "expected a game in SGF"),
    ],
)
def test_refusals_name_the_line_and_cause(name, text, line, cause):
    with pytest.raises(FileError) as caught:
        read(text, name)
    assert caught.value.line == line
    assert cause in caught.value.cause


def test_files_that_cant_be_read(tmp_path):
    with pytest.raises(FileError, match="can't be opened"):
        read_games(str(tmp_path))
    with pytest.raises(FileError, match="larger than 16 MB"):
        read(bytes(17 << 20))


@pytest.mark.slow
def test_only_chess_loads_the_chess_library():
    code = (
        "import sys; from piecetrack.formats.game_records import parse_games;"
        "[next(parse_games('', text)).read() for text in (b'1. 32-28', b'(;B[aa])')];"
        "sys.exit('chess' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
