"""Files of many games, as clubs and programs write them: each game is read, or fails, by itself."""

import chess
import pytest
from game_files import played_games
from hypothesis import given
from hypothesis import strategies as st

from piecetrack import FileError, Setup
from piecetrack.formats.game_list import described, numbered
from piecetrack.formats.game_records import game_to_text, parse_games
from piecetrack.record.edits import from_moves

GOOD = {
    "a.pgn": '[Event "Club"]\n[White "{}"]\n\n1. e4 {{best}} e5 (1... c5) 1-0\n\n',
    "a.pdn": '[Event "Club"]\n[White "{}"]\n\n1. 32-28 {{best}} 19-23 (1... 18-23) 2-0\n\n',
    "a.sgf": "(;FF[4]PW[{}]RE[W+R];B[aa]C[best](;W[bb])(;W[cc]))\n",
}
TAGS = '[Event "Club"]\n[White "Bo"]\n'


def listing(name, text, find=""):
    return [described(*each) for each in numbered(parse_games(name, text), find)]


def between_good_games(name, text):
    """The row of that game, and the number of the next."""
    first, row, last = listing(name, GOOD[name].format("Ann") + text + "\n" + GOOD[name].format("Cy"))
    for each, player in (first, "Ann"), (last, "Cy"):
        assert (each.tags["White"], each.result, each.plies, each.problem) == (player, "1-0", 2, None)
    return row, last.number


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.pgn", f"{TAGS}1. e4 e5 2. Ke3 1-0", "line 8: White's move 2, 'Ke3', is not legal"),
        ("a.pgn", f'{TAGS}[Variant "Crazyhouse"]\n1. e4 P@e5 1-0', "neither chess nor"),
        ("a.pgn", f'{TAGS}[FEN "8/8"]\n1. e4 *', "not a FEN"),
        ("a.pgn", f"{TAGS}1. -- 1-0", "null move"),
        ("a.pgn", f"{TAGS}1. P-K4 P-K4", "not a move"),
        ("a.pgn", f"{TAGS}1. N f3 *", "'N', is not a move"),
        ("a.pgn", f"{TAGS}1. e4 {{oops e5 1-0", "never closed"),
        ("a.pgn", f"{TAGS}1. e4 (1. d4 e5 1-0", "never closed"),
        ("a.pgn", f"{TAGS}1. e4 ) e5 1-0", "no ( before"),
        ("a.pgn", f"{TAGS}[Black Di]\n1. e4 1-0", "a tag is written"),
        ("a.pdn", f'{TAGS}[GameType "25"]\n1. c3-d4 1-0', "neither 20"),
        ("a.pdn", f"{TAGS}1. 32-28 19-23 2. 31-27 *", "a capture is due"),
        ("a.sgf", "(;FF[4]PW[Bo];B[aa];W[aa])", "line 2: move 2"),
        ("a.sgf", "(;FF[4]PW[Bo]SZ[15];B[aa])", "not 9, 13 or 19"),
        ("a.sgf", "(;FF[4]PW[Bo];B[aa]", "never closed"),
        ("a.sgf", "(;FF[4]PW[Bo];B[aa]);W[bb])", "outside the"),
        ("a.sgf", "(;FF[4]PW[Bo];B[aa],W[bb])", "is not SGF"),
    ],
)
def test_a_bad_game_fails_alone(name, text, problem):
    row, next_number = between_good_games(name, text)
    assert (row.number, row.tags["White"], next_number) == (2, "Bo", 3)
    assert problem in row.problem


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            ("a.pgn", TAGS + end)
            for end in ("", "1-0", "1. 1-0", "+/-", "--+", "0-0", "1-0 ff", "forfeit 0-1")
        ),
        ("a.pdn", f"{TAGS}1. 2-0"),
        ("a.sgf", "(;FF[4]PW[Bo]RE[W+F]AB[aa]C[;B[aa\\]])"),
    ],
)
def test_a_forfeit_is_listed_and_not_counted(name, text):
    row, next_number = between_good_games(name, text)
    assert (row.number, row.tags["White"], row.problem, next_number) == (None, "Bo", "no moves", 2)


@pytest.mark.parametrize("name", GOOD)
def test_prose_around_the_games_is_no_game(name):
    text = f"Club night, 2024\n\n{GOOD[name].format('Ann')}Second board\n{GOOD[name].format('Cy')}The end."
    assert [(row.number, row.plies) for row in listing(name, text)] == [(1, 2), (2, 2)]
    assert [row.number for row in listing(name, text, "cY")] == [2]


def test_reaching_a_game_plays_no_move_of_another(monkeypatch):
    played, push = [], chess.Board.push
    monkeypatch.setattr(chess.Board, "push", lambda board, move: played.append(move) or push(board, move))
    *_, (number, last) = numbered(parse_games("a.pgn", GOOD["a.pgn"].format("Ann") * 200))
    assert (number, last.read().moves, len(played)) == (200, ["e2e4", "e7e5"], 2)


@pytest.mark.parametrize("space", ["", " "])
@pytest.mark.parametrize(
    "sign", ["+-", "-+", "+=", "=+", "=", "+/-", "±", "∓", "⩲", "∞", "=/∞", "!±", "!N", "⁉"]
)
def test_evaluations_are_no_moves(sign, space):
    (game,) = played_games("a.pgn", f"1. e4{space}{sign} Nf6{space}{sign} 1-0")
    assert (game.moves, game.result) == (["e2e4", "g8f6"], "1-0")
    (game,) = played_games("a.pdn", f"1. 32-28{space}{sign} 19-23{space}{sign} 2-0")
    assert (game.moves, game.result) == (["d4e5", "g7f6"], "1-0")


@pytest.mark.parametrize(
    ("move", "spellings", "result"),
    [
        ("e4", ["1:0", "1 - 0", "1\u20130"], "1-0"),
        ("e4", ["0:1"], "0-1"),
        ("e4", ["1/2", "½", "½:½", "1/2:1/2", "0.5-0.5", "1/2 - 1/2"], "1/2-1/2"),
        ("e4", ["0-0", "+/-"], "*"),
        ("32-28", ["2:0", "1:0", "2 - 0"], "1-0"),
        ("32-28", ["1:1", "1/2", "1\u20131"], "1/2-1/2"),
    ],
)
def test_results_as_people_write_them(move, spellings, result):
    for each in spellings:
        for text in f'[Result "{each}"] 1. {move} {each}', f'[Result "{each}"] 1. {move} *':
            assert [(len(game.moves), game.result) for game in played_games("pasted", text)] == [(1, result)]


@pytest.mark.parametrize("letter", "Oo0\u041e")
def test_castling_in_any_letter(letter):
    text = '[FEN "r3k3/8/8/8/8/8/8/4K2R w Kq - 0 1"] 1. X-X X\u2013X\u2013X *'.replace("X", letter)
    assert played_games("a.pgn", text)[0].moves == ["e1g1", "e8c8"]


@pytest.mark.parametrize("tag", ['[FEN ""]', '[FEN " "]', '[FEN "?"]', '[Variant "?"]', '[GameType ""]'])
@pytest.mark.parametrize(("move", "name"), [("e4", "chess"), ("32-28", "draughts")])
def test_an_empty_setting_is_the_usual_one(tag, move, name):
    assert played_games("pasted", f"{tag}\n1. {move} *")[0][:2] == (name, None)


@pytest.mark.parametrize("kind", ["20,W,10,10,N1,0", "20,W,10,10,N2", "20, w, 10, 10"])
def test_playoks_game_type_has_the_usual_numbers(kind):
    assert played_games("a.pdn", f'[GameType "{kind}"] 1. 32-28 *')[0].moves == ["d4e5"]


@pytest.mark.parametrize(
    ("text", "plies"),
    [
        ("1. 32-28 19-23 2. 28x19* 14x23 *", [4]),
        ("1. 32-28 19-23 2. 28x19 * {forced} 14x23* 3. 37-32 2-0", [5]),
        ("1. 32-28 19-23 2. 28x19!* 2... 14x23", [4]),
        ("32-28 19-23 28x19* 14x23", [4]),
        ("1. 32-28* 1. 33-28*", [1, 1]),
        ("32-28 * 33-28 *", [1, 1]),
    ],
)
def test_a_star_marks_a_forced_move_or_ends_the_game(text, plies):
    assert [len(game.moves) for game in played_games("a.pdn", text)] == plies


@pytest.mark.parametrize(
    "form", ['[Event "{}"]', '[ Event  "{}" ]', "[Event \u201c{}\u201d]", '[Event\xa0"{}"]']
)
@pytest.mark.parametrize(
    "value", ["4½", "Van\xa0Wely", "1\u20132 \u00d7 ♔…", "山田\u3000太郎", 'The "Open" ½', "C:\\"]
)
def test_tags_are_read_and_written_as_they_are(form, value):
    (game,) = played_games("a.pgn", f"{form.format(value)}\n1. e4 *")
    assert game.tags == {"Event": value}
    for name, move in ("chess", "e2e4"), ("draughts", "d4e5"), ("go", "d4"):
        written = game_to_text(from_moves(Setup(game=name), [move]).game, game.tags)
        assert played_games("pasted", written)[0].tags == game.tags


@given(
    st.sampled_from(list(GOOD)),
    st.integers(0, 80),
    st.integers(0, 3),
    st.text('(){}[]";*\\\n 1.-', max_size=3),
)
def test_damage_is_reported_and_spares_the_last_game(name, at, length, inserted):
    first = GOOD[name].format("Ann")
    text = f"{first[:at]}{inserted}{first[at + length :]}\n{GOOD[name].format('Bo')}{GOOD[name].format('Cy')}"
    last = listing(name, text)[-1]
    assert (last.tags["White"], last.plies) == ("Cy", 2)


def test_a_file_of_forfeits_has_no_game():
    with pytest.raises(FileError, match="no moves found"):
        listing("a.pgn", f"{TAGS}+/-")
