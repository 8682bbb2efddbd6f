"""The delay, with a clock that the test moves."""

import json
from dataclasses import replace

import pytest
from listings import history_of, put, texts
from paths import SAMPLES

from piecetrack import Setup
from piecetrack.record.edits import from_moves
from piecetrack.server.hall.delay import Delay
from piecetrack.server.hall.delay_marks import marks_from_bytes
from piecetrack.server.hall.listing import HallListing, Key


class Delayed:
    """A listing that is held back by 100 seconds."""

    def __init__(self):
        self.now, self.present = 0, HallListing()
        self.present.current = 1
        self.start()

    def start(self, marks=()):
        self.present.watchers.clear()
        self.delay = Delay(self.present, 100, Setup(), history_of, marks, lambda: self.now, 1e9)

    def restart(self):
        self.start(marks_from_bytes(self.delay.marks()))

    def at(self, now, round=1):
        self.now = now
        self.delay.release(1000)
        return texts(self.delay.listing, round)


@pytest.fixture
def hall():
    hall = Delayed()
    for hall.now, moves, result in (0, "e4", "*"), (50, "e4 e5", "*"), (80, "e4 e5 Nf3", "1-0"):
        tags = {"Termination": "normal"} if result != "*" else {}
        put(hall.present, "a", moves, result=result, tags=tags)
        put(hall.present, "a", moves, result=result, tags=tags, is_board=True)
    return hall


@pytest.mark.parametrize("restarts", [0, 1, 2])
def test_each_change_is_shown_after_the_delay_whatever_the_restarts(hall, restarts):
    for now, shown in (99, "*"), (101, "e4 *"), (149, "e4 *"), (151, "e4 e5 *"), (181, "e4 e5 Nf3 1-0"):
        for _ in range(restarts):
            hall.restart()
        assert hall.at(now) == hall.at(now, None) == [shown]
        board = hall.delay.listing.get(Key(None, "a"))
        assert ("Termination" in board.stored_game.tags) == ('"f3"' in board.diagram) == (now == 181)


def test_an_earlier_run_s_file_is_read(hall):
    hall.now = 160
    hall.start(marks_from_bytes((SAMPLES / "delay-version-1.json").read_bytes()))
    assert [hall.at(160), hall.at(181)] == [["e4 e5 *"], ["e4 e5 Nf3 1-0"]]


def test_with_no_marks_everything_waits_from_the_restart(hall):
    hall.now = 500
    hall.start()
    assert [hall.at(599), hall.at(600)] == [["*"], ["e4 e5 Nf3 1-0"]]


def test_a_later_move_is_not_shown_in_the_place_of_one_taken_back(hall):
    hall.now = 140
    put(hall.present, "a", "e4 c5")
    hall.restart()
    assert [hall.at(200), hall.at(241)] == [["e4 *"], ["e4 c5 *"]]


@pytest.mark.parametrize("marked", [None, "", "e4", "d4 d5"])
def test_a_restart_does_not_show_the_position_from_which_a_later_game_goes_on(marked):
    hall, key = Delayed(), Key(1, "a")
    put(hall.present, "a", marked or "")
    marks = [] if marked is None else marks_from_bytes(hall.delay.marks())
    hall.now, later, entry = 150, Setup(start="4k3/8/8/8/8/8/4P3/4K3 w - - 0 40"), hall.present.get(key)
    gone_on = replace(entry.stored_game, setup=later, game=from_moves(later, ["e4"]).game)
    hall.present.put(key, replace(entry, stored_game=gone_on))
    hall.start(marks)
    for now, start in (249, None), (251, later.start):
        hall.at(now)
        shown = hall.delay.listing.get(key).stored_game
        assert shown.setup.start == shown.game.start == start


@pytest.mark.parametrize("restarts", [0, 1])
def test_the_next_round_s_names_wait_while_the_last_is_shown(hall, restarts):
    hall.now = 90
    put(hall.present, "b", round=2)
    put(hall.present, "a", round=2, is_board=True, tags={"White": "The winner"})
    hall.present.set_current(2)
    for _ in range(restarts):
        hall.restart()
    shown = hall.delay.listing
    assert (hall.at(160, None), shown.current, shown.rounds) == (["e4 e5 *"], 1, [1])
    assert (hall.at(191, None), shown.current, shown.rounds) == (["*"], 2, [1, 2])


@pytest.mark.parametrize("stored", [[], {"version": 2, "marks": []}, {"version": 1, "marks": [[1]]}])
def test_unknown_marks_are_refused(stored):
    with pytest.raises(ValueError, match=r"version|validation"):
        marks_from_bytes(json.dumps(stored).encode())
