"""The wiring and the driver, with no port and no real time."""

import pytest
from connections import CELLS
from fake_boards import START

from piecetrack.core.readings import Light, Sensor
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.channel_map import ChannelMap, MismatchError
from piecetrack.hardware.driver import MAX_SCAN_REQUESTS, BoardDriver
from piecetrack.hardware.protocols.base import ChannelState, Scan
from piecetrack.hardware.signals import ConnectionStatus

GRID = reading_order((8, 8))
EMPTY = dict.fromkeys(GRID, "0")
SET_UP = dict(zip(GRID, START, strict=True))


def test_wiring():
    board = Board(channels=("e4", None, "BLACK:p4", "white:K", "a1"), inverted=frozenset({0, 1}))
    states = ChannelMap(board, CELLS).states
    assert states(Scan("0Q111")) == {"e4": "1", "black:P4": "1", "a1": "1"}
    assert states(ChannelState(0, "1")) == {"e4": "0"}
    assert states(ChannelState("E4", "1")) == {"e4": "1"}
    assert states(ChannelState("OFF", "1")) == {"off": "1"}
    assert (
        states(ChannelState(1, "1"))
        == states(ChannelState(3, "1"))
        == states(ChannelState("white:K", "1"))
        == {}
    )


@pytest.mark.parametrize(
    ("sensor", "cell", "sent", "state"),
    [
        ("colour", "e4", "W", "w"),
        ("colour", "e4", "1", None),
        ("colour", "off", "1", "1"),
        ("piece", "e4", "B", "B"),
        ("piece", "e4", "b", "b"),
        ("piece", "black:P4", "1", "1"),
        ("presence", "e4", "w", None),
        ("touch", "off", "b", None),
    ],
)
def test_states_must_fit_the_sensor(sensor, cell, sent, state):
    states = ChannelMap(Board(Sensor(sensor)), CELLS).states
    if state:
        assert states(ChannelState(cell, sent)) == {cell: state}
    else:
        with pytest.raises(MismatchError, match=f"a {sensor} sensor"):
            states(ChannelState(cell, sent))


def test_a_comment_is_told_apart_from_the_drivers_own_reports():
    updates = BoardDriver("PORT", Board(), CELLS, 0).feed(b"# v2\n", 0)
    assert [(each.message, each.is_comment) for each in updates] == [("the board says 'v2'", True)]


class Bench:
    """A driver on a clock of its own. It counts the scan requests, and how often the text is sent again."""

    def __init__(self, **settings):
        self.driver = BoardDriver("PORT", Board(**settings), CELLS, 0)
        self.driver.display.text = "hello"
        self.now = self.requests = self.resends = 0
        self.driver.outbox.flush(self.write)
        self.resends = 0

    def write(self, data):
        self.requests += data == b"?\n"
        self.resends += data == b"T,hello\n"
        return len(data)

    def send(self, text):
        updates = self.driver.feed(text.encode("latin-1"), self.now)
        self.driver.outbox.flush(self.write)
        return [
            item.message if isinstance(item, ConnectionStatus) else (item.states, item.whole)
            for item in updates
        ]

    def wait(self, seconds):
        updates, end = [], self.now + seconds
        while self.driver.due <= end:
            self.now = max(self.now, self.driver.due)
            updates += self.send("")
        self.now = end
        return updates


def rows(text):
    return [({row[:2]: row[2]}, False) for row in text.split()]


def test_scan_requests_are_bounded_and_silence_is_reported_once():
    bench = Bench()
    assert bench.wait(4) == []
    (warning,) = bench.wait(100)
    assert "has not answered" in warning
    assert bench.requests == MAX_SCAN_REQUESTS
    assert bench.send("e2,0\n") == ["PORT is sending readings", *rows("e20")]


def test_a_scan_ends_the_requests():
    bench = Bench()
    bench.wait(1.5)
    bench.send(START + "\n")
    assert (bench.wait(100), bench.requests) == ([], 2)


@pytest.mark.parametrize(
    ("line", "requests", "resends"),
    [("# hello", 1, 1), ("20,e2,0", 1, 1), ("9000,e2,0", 0, 0), ("e2,", 1, 0), (START[1:], 1, 0)],
)
def test_what_calls_for_another_scan(line, requests, resends):
    bench = Bench()
    bench.send(f"9000,{START}\n")
    bench.wait(10)
    bench.requests = bench.resends = 0
    bench.send(line + "\n")
    bench.send(START + "\n")
    bench.wait(10)
    assert (bench.requests, bench.resends) == (requests, resends)


def test_a_board_that_answers_with_a_comment_is_not_asked_for_ever():
    bench, answered = Bench(), 0
    for _ in range(200):
        if answered < bench.requests:
            answered += 1
            bench.send("# unknown command\n")
        bench.wait(0.25)
    assert bench.requests <= MAX_SCAN_REQUESTS + 1


def test_a_slow_starter_is_asked_when_it_sends_a_comment():
    bench = Bench()
    bench.wait(30)
    bench.send("# ready\n")
    assert bench.requests == MAX_SCAN_REQUESTS + 1


def test_a_repeated_scan_is_dropped_unless_it_says_something():
    bench = Bench()
    assert bench.send(f"1,{START}\n2,{START}\n{START}\n") == [(SET_UP, True)]
    assert bench.send(f"e2,0\n3,{START}\n9,{START}\n") == [*rows("e20"), (SET_UP, True)]
    assert bench.send(f"5,{START}\n") == [(SET_UP, True)]


def test_a_scan_of_the_wrong_length_is_never_applied_and_reported_if_it_recurs():
    bench = Bench()
    assert bench.send(f"{START[9:]}\n{START}\n{START[9:]}\n") == [(SET_UP, True)]
    (warning,) = bench.send(f"{START}00\n" * 5)
    assert "66 channels, not 64" in warning
    assert bench.driver.skipped == 7


@pytest.mark.parametrize(
    ("line", "advice"), [("j9,1", "'j9'"), ("64,1", "0 to 63"), ("e4,w", "kind of sensor")]
)
def test_a_mismatch_is_reported_once_but_not_if_it_may_be_a_tail(line, advice):
    bench = Bench()
    assert bench.send(f"{line}\ne2,0\n") == rows("e20")
    (warning,) = bench.send(f"{line}\n")
    assert advice in warning
    assert bench.send(f"{line}\n") == []


@pytest.mark.parametrize(
    ("wire", "sent", "advice"),
    [
        ("lines", "\xff\xff\0\0\0\0\xff\xff", "--wire liboard"),
        ("lines", "# hello, I am a board\n", "has not answered"),
        ("lines", "0101\n", "4 channels"),
        ("liboard", "", "move a piece"),
    ],
)
def test_a_board_with_no_reading_after_some_seconds(wire, sent, advice):
    bench = Bench(wire=wire)
    assert bench.send(sent) == ["the board says 'hello, I am a board'"] * sent.startswith("#")
    (warning,) = bench.wait(10)
    assert advice in warning


def test_boot_noise_is_no_cause_for_complaint():
    bench = Bench()
    assert bench.send("\xfe\x80x\n" * 200) + bench.wait(2) + bench.send(START + "\n") + bench.wait(9) == [
        (SET_UP, True)
    ]


HELLO = "the board says 'hello'"
THREE = [(EMPTY | {"a1": "1", "b1": "1", "c1": "1"}, True)]


@pytest.mark.parametrize(
    ("sent", "updates"),
    [
        ("a1,1 b1,1 c1,1", THREE),
        ("a1,1 b1,1 c1,1 #ready", [*THREE, "the board says 'ready'"]),
        ("a1,1 b1,1 c1,1 a1,0 a2,1", THREE + rows("a10 a21")),
        ("7,a1,1 7,b1,1 7,c1,1 8,d1,1", THREE + rows("d11")),
        ("7,a1,1 7,b1,1 7,c1,1 7,d1,0", rows("a11 b11 c11 d10")),
        ("1,a1,1 2,b1,1 3,c1,1", rows("a11 b11 c11")),
        ("a1,1 b1,1", rows("a11 b11")),
        ("a1,1 a1,1 a1,1", rows("a11 a11 a11")),
        ("e2,0 a1,1 b1,1 c1,1", rows("e20 a11 b11 c11")),
        ("e2,0 #hello a1,1 b1,1 c1,1", [*rows("e20"), HELLO, *THREE]),
        ("900,e2,0 7,a1,1 7,b1,1 7,c1,1", rows("e20") + THREE),
        (f"{START} #hello a1,1 b1,1 c1,1", [(SET_UP, True), HELLO, *rows("a11 b11 c11")]),
    ],
)
def test_the_opening_burst(sent, updates):
    bench = Bench()
    assert [
        item for line in sent.split() for item in bench.send(line + "\n") + bench.wait(0.06)
    ] + bench.wait(1) == updates


def test_no_burst_on_touch_pads_or_across_a_pause():
    assert Bench(sensor=Sensor.TOUCH).send("a1,1\nb1,1\nc1,1\n") == rows("a11 b11 c11")
    bench = Bench()
    assert bench.send("a1,1\n") + bench.wait(0.2) + bench.send("b1,1\nc1,1\nd1,1\n") == rows(
        "a11 b11 c11 d11"
    )


def test_only_an_empty_read_is_a_pause():
    bench, frame = Bench(wire="liboard"), "\xff\xff\0\0\0\0\xff\xff"
    assert bench.send(frame[:3]) == []
    bench.now += 3  # the caller was busy
    assert bench.send(frame[3:]) == [(SET_UP, True)]
    assert bench.send(frame[1:]) + bench.wait(0.2) + bench.send("\0" * 8) == [(EMPTY, True)]
    assert bench.driver.skipped == 1


def test_a_busy_caller_does_not_cut_a_burst_short():
    bench = Bench()
    bench.send("a1,1\nb1,1\n")
    bench.now += 3
    assert bench.send("c1,1\n") + bench.wait(1) == THREE


def test_a_line_that_is_partly_written_is_finished_before_the_newest():
    driver, written = BoardDriver("PORT", Board(leds=("e4",)), CELLS, 0), []

    def write(data):
        written.append(data[:3])
        return len(written[-1])

    for text in "first", "second", "third":
        driver.display.show({"e4": Light.FIX}, text)
        driver.outbox.flush(write)
    for _ in range(9):
        driver.outbox.flush(write)
    assert b"".join(written) == b"?\nL,2\nT,second\nT,third\n"
