"""The second look at a live table, with its work done in the test's own thread."""

import pytest
from misreading import AFTER, BEFORE, TELLING, narrow_the_live_search, other_victim
from scripted_board import ScriptedBoard, moves_of, replay, variations_of
from scripted_table import ScriptedTable

from piecetrack import Began, Doubted, Moved, Withdrawn
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.variations import READ_BY_SECOND_LOOK, shown_cause
from piecetrack.table.commands.editing import EditGame
from piecetrack.table.second_looks import SecondLooks
from piecetrack.table.second_opinion import notice_of_change, read_anew, with_doubts
from piecetrack.terminal.game_lines import variation_lines


class MisreadTable(ScriptedTable):
    """The live pass has taken the wrong victim at ply 4, and is in trouble. `played` is the truth."""

    def __init__(self, folder=None):
        super().__init__("presence", folder=folder)
        self.looks = SecondLooks(self.table.state)
        self.play(BEFORE)
        self.wait()
        self.lift("e4")
        self.wait(700)
        self.play(AFTER)
        self.victim = other_victim(self.moves)
        self.guess = self.table.game.moves[4]
        self.play(TELLING[self.victim])
        self.played = f"{BEFORE} e4{self.victim} {AFTER} {TELLING[self.victim]}"
        self.misread = self.moves

    def worked_look(self):
        self.settled()
        look = self.looks.next()
        while look and not look.work():
            pass
        return look

    def take(self, look):
        state = self.table.state
        self.looks.take(look)
        self.announced += (events := state.take_events(changed=True))
        return events

    @property
    def notices(self):
        return [notice.text for notice in self.view.notices]


@pytest.fixture
def board(monkeypatch, tmp_path):
    narrow_the_live_search(monkeypatch)
    board = MisreadTable(tmp_path)
    assert board.misread != board.played
    yield board
    board.journal.close()


def test_a_change_is_announced_and_play_goes_on(board):
    before = board.table.game
    events = board.take(board.worked_look())
    assert board.moves == board.played and replay(board.announced) == [board.played]
    assert Withdrawn(board.table.now - 7000, 4, before.moves[4]) in events
    assert [event.ply for event in events if isinstance(event, Moved)] == [4, 5, 6, 7, 8]
    assert board.notices[0].startswith(f"A second look changed 3. {board.guess.text} to ex{board.victim}")
    assert board.view.notices[0].other.move == board.guess.move
    board.play("h7h6")
    assert board.moves == f"{board.played} h7h6" and not board.view.fixes
    kept = (0, 1, 2, 3, 5, 6)
    assert [board.table.game.moves[ply].at_ms for ply in kept] == [before.moves[ply].at_ms for ply in kept]
    assert board.table.game.withdrawn == before.withdrawn + 1
    assert board.worked_look() is None


def test_it_catches_up_with_what_was_read_meanwhile(board):
    look = board.worked_look()
    board.play("h7h6")
    board.wait()
    board.lift("g2")
    board.take(look)
    board.place("g3")
    assert board.moves == f"{board.played} h7h6 g2g3"


def test_it_waits_until_the_hands_are_still(board):
    board.lift("h7")
    assert board.table and board.looks.next() is None
    board.place("h7")
    assert board.worked_look()


def test_a_restart_concludes_the_same_and_does_not_look_again(board):
    board.take(board.worked_look())
    board.play("h7h6")
    game, start = board.settled().game, board.table.state.recorder.follower_start
    board.switch_off()
    board.switch_on()
    assert board.table.game == game and board.table.state.recorder.follower_start.hints == start.hints
    assert SecondLooks(board.table.state).next() is None


@pytest.mark.parametrize("command", [("take_back",), ("review", 2), ("correct", 5, "Nc6")])
def test_a_stale_look_is_discarded(board, command):
    look = board.worked_look()
    board.execute(*command)
    game = board.table.game
    assert not board.looks.is_wanted(look)
    assert board.take(look) == [] and board.table.game == game and not board.notices


def test_a_confirmed_move_stays(board):
    board.execute("correct", 4, board.guess.move)
    while look := board.worked_look():
        board.take(look)
    assert board.table.game.moves[4].move == board.guess.move and board.table.game.moves[4].sure


def test_an_answer_brings_another_look_at_the_later_moves(board):
    board.take(board.worked_look())
    board.execute("correct", 4, f"e4{board.victim}")
    board.take(board.worked_look())
    assert board.moves == board.played and board.worked_look() is None


def test_the_user_can_overrule_it(board):
    board.take(board.worked_look())
    board.execute("correct", 4, board.guess.move)
    while look := board.worked_look():
        board.take(look)
    assert board.table.game.moves[4].move == board.guess.move and not board.notices


def test_an_online_game_is_left_to_its_server(board):
    look = board.worked_look()
    board.execute("set_tags", {"GameId": "abcd1234"})
    board.take(look)
    board.execute("set_result", "1-0")
    assert board.moves == board.misread and board.worked_look() is None


@pytest.mark.parametrize("command", [("set_result", "1-0"), ("new_game",)])
def test_a_game_that_was_ended_keeps_its_moves_and_gains_the_doubt(board, command):
    board.execute(*command)
    events = board.take(board.worked_look())
    state = board.table.state
    game = state.recorder.held_game(1).game
    assert moves_of(game) == board.misread and not any(isinstance(each, Moved | Began) for each in events)
    assert not game.moves[4].sure and game.moves[4].alternatives[0] == f"e4{board.victim}"
    assert any(isinstance(each, Doubted) for each in events) or command == ("new_game",)
    assert (4, "correction", " ".join(board.played.split()[4:])) in variations_of(game)
    assert board.notices[0].startswith(f"A second look at game 1 reads 3. ex{board.victim}, not ")
    assert board.worked_look() is None
    assert variation_lines(state.recorder.held_game(1))[0].startswith("Variation 1 (second look): 3. ex")

    EditGame(game=1, variation=board.view.notices[0].variation).execute(state)
    state.take_events(changed=True)
    corrected = state.recorder.held_game(1).game
    assert moves_of(corrected) == board.played and corrected.result == game.result and not board.notices
    assert [*map(shown_cause, corrected.variations)] == ["correction"]
    assert READ_BY_SECOND_LOOK not in corrected.moves[4].reasons


def decoded(moves):
    board = ScriptedBoard("piece")
    board.play(moves)
    return StoredGame(1, board.setup, board.game(), begun=True)


def test_a_final_game_is_unsure_once_a_look_has_found_a_further_move():
    game = with_doubts(decoded("e2e4 e7e5"), decoded("e2e4 e7e5 g1f3").game)
    assert [move.sure for move in game.moves] == [True, False]
    assert variations_of(game) == [(2, "correction", "g1f3")]


@pytest.mark.parametrize("found", ["", "c1f4 g8f6", "c1g5 g8f6 b1c3", "c1f4 g8f6 b1c3 a7a6"])
def test_a_change_to_a_continuation_is_told(found):
    before = decoded("e2e4 e7e5 c1f4 g8f6 b1c3")
    notice = notice_of_change(before, decoded(f"e2e4 e7e5 {found}").game, is_current=True)
    assert notice.text == "A second look changed the moves from an illegal one on"
    assert notice_of_change(before, before.game, is_current=True) is None


def test_a_continuation_is_kept_if_a_look_puts_fewer_moves_in_its_place():
    before = decoded("e2e4 e7e5 c1f4 g8f6 b1c3 a7a6")
    game = read_anew(before, decoded("e2e4 e7e5 f2f4").game).game
    assert [each.continuation for each in game.variations] == [before.game.continuation]


def test_a_result_on_the_board_is_looked_at_once_before_it_is_final():
    board = ScriptedTable("presence")
    looks = SecondLooks(board.table.state)
    board.play("f2f3 e7e5 g2g4")
    assert board.settled() and looks.next() is None
    board.play("d8h4")
    game = board.settled().game
    look = looks.next()
    assert game.result == "0-1" and not game.final
    while not look.work():
        pass
    looks.take(look)
    board.wait(30_000)
    assert board.table.game.final and board.table.game.moves == game.moves
    assert looks.next() is None and not board.view.notices


def test_noise_causes_only_a_few_looks(board):
    count = 0
    for cell in ["a5", "h5", "b5", "g5", "c4", "e6", "a6", "h4", "c6", "g4"] * 2:
        board.place(cell, "P")
        board.wait()
        board.lift(cell)
        count += board.worked_look() is not None
    assert 0 < count <= 6
