"""What is said at a table, and what is dropped unsaid."""

import re

import chess
import pytest
from scripted_board import PROMOTING, TWO_VICTIMS, random_game
from scripted_table import ScriptedTable

from piecetrack import CommandError, Setup, Table
from piecetrack.record.edits import from_moves
from piecetrack.table.commands.for_plugins import ExpectMove
from piecetrack.table.commands.registry import CommandRegistry
from piecetrack.table.speech.answers import spoken_answer
from piecetrack.table.speech.commentary import Commentary
from piecetrack.table.speech.words import move_words, sentence, text_words


class HeardTable(ScriptedTable):
    """`heard` gives what a listener who keeps up has been told since it was last called."""

    def __init__(self, sensor="presence", **options):
        super().__init__(sensor, **options)
        self.commentary, self._last_id = Commentary(), 0
        self.opening = self.heard()

    def heard(self, trouble=None):
        self.commentary.follow(self.settled().state.view, trouble)
        fresh = [each for each in self.commentary.utterances if each.id > self._last_id]
        self._last_id = fresh[-1].id if fresh else self._last_id
        return [each.text for each in fresh]

    def play_heard(self, moves):
        for move in moves.split():
            self.play(move)
            heard = self.heard()
        return heard

    def type(self, line):
        state = self.settled().state
        CommandRegistry().parse_line(line, state.view).execute(state)
        state.take_events(changed=True)

    def opponent_plays(self, move):
        state = self.settled().state
        ExpectMove(ply=state.view.plies, move=move, player="Fish").execute(state)
        state.take_events(changed=True)

    def ask(self, what=""):
        return spoken_answer(what, self.view, None, self.now)

    def unsaid(self):
        return [each.text for each in self.commentary.utterances]


def last_words(moves, **setup):
    history = from_moves(Setup(**setup), moves.split())
    return move_words(history, len(history.game.moves) - 1)


@pytest.mark.parametrize(
    ("start", "moves", "words"),
    [
        (None, "Nf3", "white knight g1 to f3"),
        (None, "e4 d5 exd5", "white pawn e4 takes pawn on d5"),
        (None, "e4 a6 e5 d5 exd6", "white pawn e5 to d6, takes pawn on d5"),
        (None, "f3 e5 g4 Qh4", "black queen d8 to h4, checkmate"),
        (
            "r3k3/8/8/8/8/8/8/3K4 b q - 0 1",
            "O-O-O",
            "black castles queenside: king e8 to c8, rook a8 to d8, check",
        ),
        (PROMOTING, "a8=N", "white pawn a7 to a8, becomes a knight"),
    ],
)
def test_a_move_has_all_that_is_needed_to_make_it(start, moves, words):
    assert last_words(moves, start=start) == words


def test_other_games_use_their_players_names_for_squares():
    assert last_words("32-28 19-23 28x19", game="draughts") == "white man 28 to 19, takes man on 23"
    assert last_words("J10", game="go") == "black stone on J10"
    assert last_words("J10 pass", game="go") == "white passes"
    standing_king = {"game": "chess960", "start": "4k3/8/8/8/8/8/8/6KR w H - 0 1"}
    assert last_words("O-O", **standing_king) == "white castles kingside: rook h1 to f1"


@pytest.mark.parametrize("seed", range(3))
def test_no_two_legal_moves_sound_alike(seed):
    history = from_moves(Setup(), random_game(seed, 80))
    for ply in range(0, len(history.game.moves), 4):
        words = [move_words(history, ply, move) for move in history.legal_moves(ply)]
        assert len(set(words)) == len(words)
        assert move_words(history, ply) in words


def test_notation_in_a_message_is_put_into_words():
    said = {
        "A second look changed 23. Rd1 to Rfxe1+": (
            "A second look changed move 23, rook d1 to rook of the f-file takes e1, check"
        ),
        "Finish O-O-O: move the rook from a1 to d1": "Finish castling queenside: move the rook from a1 to d1",
        "bxa8=Q# is not sent": "b-pawn takes a8 promoting to a queen, checkmate is not sent",
        "Stockfish 15.1 and Be4ver": "Stockfish 15.1 and Be4ver",
    }
    assert {text: text_words(text, "chess") for text in said} == said
    assert text_words("Black stone on Q4", "go") == "Black stone on Q4"


def test_nothing_that_a_synthesiser_obeys_is_left():
    assert sentence("[[h@loU]] <break/>\x01" + "50S\nZoë\ud800 wins") == "H@loU break/ 50S Zoë wins."


def test_setting_up_names_only_the_last_few_pieces():
    table = HeardTable(empty=True)
    assert table.opening == ["Set up the pieces."]
    *first, last = chess.Board().piece_map().items()
    for square, piece in first[:20]:
        table.place(chess.square_name(square), piece.symbol())
    assert table.heard() == []
    for square, piece in first[20:]:
        table.place(chess.square_name(square), piece.symbol())
    assert table.heard() == ["The white rook belongs on a1."]
    table.place(chess.square_name(last[0]), "R")
    assert table.heard() == ["New game.", "White to move."]


@pytest.mark.parametrize("plies", [2, 5])
def test_playing_from_here_does_not_read_out_the_inherited_moves(plies):
    table = HeardTable()
    table.play_heard("e2e4 e7e5 g1f3 b8c6 d2d3 d7d6")
    table.clear()
    table.set_up()
    assert "New game." in table.heard()
    table.table.review(plies, game=table.settled().state.recorder.last_played.game)
    table.heard()
    table.type("here")
    last = "black pawn e7 to e5" if plies == 2 else "white pawn d2 to d3"
    assert table.heard() == [f"Game 2. The last move was {last}."]


def test_a_start_that_replaces_an_unplayed_game_is_announced_when_it_is_set_up():
    table = HeardTable()
    table.type("new " + chess.STARTING_FEN.replace("RNBQKBNR", "R1BQKBNR"))
    assert "Set up the pieces." in table.heard()
    table.lift("b1")
    assert table.heard() == ["New game.", "White to move."]


def test_a_game_is_told_to_its_end_and_old_moves_are_dropped():
    table = HeardTable()
    table.type("black Ana [[x]]")
    assert table.play_heard("f2f3") == ["White pawn f2 to f3."]
    assert table.play_heard("e7e5 g2g4 d8h4") == [
        "Black queen d8 to h4, checkmate.",
        "The game is over: Ana x wins.",
    ]
    assert table.unsaid()[:-2] == ["White pawn g2 to g4."]


def test_a_withdrawn_move_is_not_said_afterwards():
    table = HeardTable()
    table.play_heard("e2e4 e7e5")
    table.take_back()
    assert table.heard() == ["Withdrawn: black pawn e7 to e5.", "Black to move."]
    assert "Black pawn e7 to e5." not in table.unsaid()


def test_a_reply_is_asked_for_once_and_dropped_when_it_is_copied():
    table = HeardTable()
    table.play_heard("e2e4 f7f6 d2d4 a7a6")
    table.opponent_plays("Qh5")
    assert table.heard() == ["Fish plays: white queen d1 to h5, check."]
    table.lift("d1")
    assert table.heard() == []
    assert table.ask() == "The last move was black pawn a7 to a6. Fish plays: white queen d1 to h5, check."
    table.place("h5")
    assert table.heard() == ["Done, check.", "Black to move."]
    assert not any("Fish" in text for text in table.unsaid())


def test_a_wrong_copy_is_talked_back():
    table = HeardTable()
    table.play_heard("e2e4")
    table.opponent_plays("Nf6")
    table.heard()
    assert table.play_heard("g8h6")[-2:] == [
        "Fish plays knight f6, not knight h6.",
        "Move the black knight from h6 to f6.",
    ]
    table.carry("h6f6")
    assert table.heard() == ["The board is right. White to move."]


def test_an_illegal_move_is_explained_until_it_is_put_back():
    table = HeardTable()
    table.play_heard("e2e4 e7e5 d2d4 f8b4")
    illegal, fix = table.play_heard("g1f3")
    assert illegal == "Illegal move: it leaves the king in check."
    assert "the white knight belongs on g1; f3 should be empty" in fix
    table.take_back()
    assert table.heard() == ["The board is right. White to move."]


def test_a_piece_that_is_not_read_is_to_be_centred():
    table = HeardTable()
    table.play_heard("e2e4 e7e5")
    table.wait()
    table.lift("g1")
    table.rest_on("f3", 300)
    assert "Centre the knight on f3." in table.play_heard("b8c6")
    table.place("f3", "N")
    assert table.heard() == ["The board is right. White to move."]


@pytest.mark.parametrize("number", [1, 2])
def test_a_number_gives_the_answer_that_was_spoken_with_it(number):
    table = HeardTable()
    table.play_heard(TWO_VICTIMS)
    table.push_off("e4d5")
    table.play("h7h6")
    question = table.heard()[-1]
    choices = dict(re.findall(r"(\d) for white pawn e4 takes pawn on (\w\w)", question))
    assert sorted(choices.values()) == ["d5", "f5"]
    with pytest.raises(CommandError, match="no such answer"):
        table.type("3")
    table.type(str(number))
    assert table.moves.split()[4] == f"e4{choices[str(number)]}"
    assert any(f"pawn e4 takes pawn on {choices[str(number)]}." in text for text in table.heard())
    assert question not in table.unsaid()
    with pytest.raises(CommandError, match="no question"):
        table.type("1")


def test_a_promotion_is_asked_about():
    table = HeardTable(start=PROMOTING)
    question = table.play_heard("a7a8")[-1]
    table.type(re.search(r"(\d) for rook", question)[1])
    assert table.heard()[1] == "White pawn a7 to a8, becomes a rook."


def test_trouble_takes_the_place_of_requests():
    table = HeardTable()
    table.opponent_plays("e4")
    table.heard()
    assert table.heard("The board is not connected") == ["The board is not connected."]
    assert table.heard() == ["The board is being followed.", "Fish plays: white pawn e2 to e4."]


def test_the_position_and_the_clock_are_said_on_request():
    table = HeardTable(start="8/P6k/8/8/8/8/1P6/K7 w - - 0 1")
    assert table.ask("position") == "White king on a1. White pawn on a7 and b2. Black king on h7."
    assert table.ask("clock") == "The game has no clock."
    table.type("clock 61+0")
    assert table.ask("clock") == "White has 1 hour 1 minute. Black has 1 hour 1 minute."


def test_a_draughts_position_is_in_the_order_of_its_numbers():
    said = spoken_answer("position", Table(Setup(game="draughts")).state.view, None, 0)
    assert re.findall(r"\d+", said) == [*map(str, [*range(31, 51), *range(1, 21)])]


def test_a_review_is_guided_and_withdraws_nothing():
    table = HeardTable()
    table.play_heard("e2e4 e7e5")
    table.type("review 1.")
    assert table.heard() == ["Move the black pawn from e5 to e7."]
    table.carry("e5e7")
    assert table.heard() == ["The board shows move 1, white pawn e2 to e4."]


def test_a_flood_of_messages_is_bounded():
    commentary = Commentary()
    for number in range(100):
        commentary.tell(f"news {number}")
    assert [each.text for each in commentary.utterances] == [f"News {n}." for n in range(92, 100)]
