"""Wiring and the conversation with a board, by themselves; then the connection, over a pty and a socket."""

import threading

import pytest
from fake_boards import START, PtyBoard, SocketBoard, wait_until

from piecetrack.core.readings import Light, Sensor
from piecetrack.hardware import connection
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.channels import Channels, Misfit
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.conversation import ASKS, Conversation
from piecetrack.hardware.line_format import LineReader
from piecetrack.hardware.signals import CellStates, Change, ConnectionStatus, PortError, Scan

pytestmark = pytest.mark.slow

GRID = reading_order((8, 8))
CELLS = (*GRID, "black:P4", "off")
EMPTY = dict.fromkeys(GRID, "0")
SET_UP = dict(zip(GRID, START, strict=True))


def test_wiring():
    board = Board(channels=("e4", None, "BLACK:p4", "white:K", "a1"), inverted=frozenset({0, 1}))
    states = Channels(board, CELLS).states
    assert states(Scan("0Q111")) == {"e4": "1", "black:P4": "1", "a1": "1"}
    assert states(Change(0, "1")) == {"e4": "0"}
    assert states(Change("E4", "1")) == {"e4": "1"}
    assert states(Change("OFF", "1")) == {"off": "1"}
    assert states(Change(1, "1")) == states(Change(3, "1")) == states(Change("white:K", "1")) == {}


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
    states = Channels(Board(Sensor(sensor)), CELLS).states
    if state:
        assert states(Change(cell, sent)) == {cell: state}
    else:
        with pytest.raises(Misfit, match=f"a {sensor} sensor"):
            states(Change(cell, sent))


class Talk:
    """A conversation on a clock of its own."""

    def __init__(self, **settings):
        self.conversation = Conversation("PORT", Board(**settings), CELLS, 0)
        self.reader = LineReader()
        self.now = self.bytes_read = self.asks = self.repeats = 0
        self.speak()

    def speak(self):
        self.asks += self.conversation.take_ask(self.now)
        self.repeats += self.conversation.take_repeat(self.now)

    def send(self, text):
        self.bytes_read += len(text)
        return self.settle(self.conversation.hear(self.reader.feed(text.encode("latin-1")), self.now))

    def wait(self, seconds):
        heard, end = [], self.now + seconds
        while self.conversation.due <= end:
            self.now = max(self.now, self.conversation.due)
            heard += self.settle(self.conversation.hear_nothing(self.now))
        self.now = end
        return heard

    def settle(self, heard):
        heard += self.conversation.review(self.now, self.bytes_read, self.reader.skipped)
        self.speak()
        return [
            item.message if isinstance(item, ConnectionStatus) else (item.states, item.whole)
            for item in heard
        ]


def rows(text):
    return [({row[:2]: row[2]}, False) for row in text.split()]


def test_asking_is_bounded_and_silence_is_reported_once():
    talk = Talk()
    assert talk.wait(4) == []
    (complaint,) = talk.wait(100)
    assert "has not answered" in complaint
    assert talk.asks == ASKS
    assert talk.send("e2,0\n") == ["PORT is sending readings", *rows("e20")]


def test_a_scan_ends_the_asking():
    talk = Talk()
    talk.wait(1.5)
    talk.send(START + "\n")
    assert (talk.wait(100), talk.asks) == ([], 2)


@pytest.mark.parametrize(
    ("line", "asks", "repeats"),
    [("# hello", 1, 1), ("20,e2,0", 1, 1), ("9000,e2,0", 0, 0), ("e2,", 1, 0), (START[1:], 1, 0)],
)
def test_what_calls_for_another_scan(line, asks, repeats):
    talk = Talk()
    talk.send(f"9000,{START}\n")
    talk.wait(10)
    talk.asks = talk.repeats = 0
    talk.send(line + "\n")
    talk.send(START + "\n")
    talk.wait(10)
    assert (talk.asks, talk.repeats) == (asks, repeats)


def test_a_board_that_answers_with_a_comment_is_not_asked_for_ever():
    talk, answered = Talk(), 0
    for _ in range(200):
        if answered < talk.asks:
            answered += 1
            talk.send("# unknown command\n")
        talk.wait(0.25)
    assert talk.asks <= ASKS + 1


def test_a_slow_starter_is_asked_when_it_greets():
    talk = Talk()
    talk.wait(30)
    talk.send("# ready\n")
    assert talk.asks == ASKS + 1


def test_a_repeated_scan_is_dropped_unless_it_says_something():
    talk = Talk()
    assert talk.send(f"1,{START}\n2,{START}\n{START}\n") == [(SET_UP, True)]
    assert talk.send(f"e2,0\n3,{START}\n9,{START}\n") == [*rows("e20"), (SET_UP, True)]
    assert talk.send(f"5,{START}\n") == [(SET_UP, True)]


def test_a_scan_of_the_wrong_length_is_never_applied_and_reported_if_it_recurs():
    talk = Talk()
    assert talk.send(f"{START[9:]}\n{START}\n{START[9:]}\n") == [(SET_UP, True)]
    (complaint,) = talk.send(f"{START}00\n" * 5)
    assert "66 channels, not 64" in complaint
    assert talk.conversation.misfits == 7


@pytest.mark.parametrize(
    ("line", "advice"), [("j9,1", "'j9'"), ("64,1", "0 to 63"), ("e4,w", "kind of sensor")]
)
def test_a_misfit_is_reported_once_but_not_if_it_may_be_a_tail(line, advice):
    talk = Talk()
    assert talk.send(f"{line}\ne2,0\n") == rows("e20")
    (complaint,) = talk.send(f"{line}\n")
    assert advice in complaint
    assert talk.send(f"{line}\n") == []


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
    talk = Talk(wire=wire)
    assert talk.send(sent) == ["the board says 'hello, I am a board'"] * sent.startswith("#")
    (complaint,) = talk.wait(10)
    assert advice in complaint


def test_boot_noise_is_no_cause_for_complaint():
    talk = Talk()
    assert talk.send("\xfe\x80x\n" * 200) + talk.wait(2) + talk.send(START + "\n") + talk.wait(9) == [
        (SET_UP, True)
    ]


HELLO = "the board says 'hello'"
THREE = [(EMPTY | {"a1": "1", "b1": "1", "c1": "1"}, True)]


@pytest.mark.parametrize(
    ("sent", "heard"),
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
def test_the_opening_burst(sent, heard):
    talk = Talk()
    assert [item for line in sent.split() for item in talk.send(line + "\n") + talk.wait(0.06)] + talk.wait(
        1
    ) == heard


def test_no_burst_on_touch_pads_or_across_a_pause():
    assert Talk(sensor=Sensor.TOUCH).send("a1,1\nb1,1\nc1,1\n") == rows("a11 b11 c11")
    talk = Talk()
    assert talk.send("a1,1\n") + talk.wait(0.2) + talk.send("b1,1\nc1,1\nd1,1\n") == rows("a11 b11 c11 d11")


class Inbox(list):
    __call__ = list.extend

    def sensed(self, count):
        def arrived():
            return [item for item in self if isinstance(item, CellStates)]

        wait_until(lambda: len(arrived()) >= count, lambda: self[-5:])
        return arrived()

    def wait_for_loss(self):
        wait_until(lambda: any(isinstance(item, ConnectionStatus) and not item.connected for item in self))


@pytest.fixture(params=["pty", "socket"])
def board(request, tmp_path):
    with PtyBoard(tmp_path, START) if request.param == "pty" else SocketBoard(START) as board:
        yield board


@pytest.fixture
def inbox():
    return Inbox()


def test_readings_arrive_wired(board, inbox):
    with Connection(board.port, Board(), CELLS, inbox) as live:
        (scan,) = inbox.sensed(1)
        board.send("what\n11400,36,1\n")
        row = inbox.sensed(2)[1]
    assert inbox[0] == ConnectionStatus(True, f"connected to {board.port}")
    assert (scan.states, scan.whole, live.skipped) == (SET_UP, True, 1)
    assert (row.states, row.board_ms, row.whole) == ({"e4": "1"}, 11400, False)
    assert "piecetrack board" not in {thread.name for thread in threading.enumerate()}


def test_a_trace_at_full_speed(board, inbox):
    board.scan = None
    first = "".join(f"0,{cell},1\n" for cell in GRID if SET_UP[cell] == "1")
    later = [(ms, GRID[ms % 64], str(ms % 2)) for ms in range(1, 5000)]
    with Connection(board.port, Board(), CELLS, inbox) as live:
        board.send(
            "# sensor: presence\nms,cell,state\n" + first + "".join(f"{m},{c},{s}\n" for m, c, s in later)
        )
        scan, *rest = inbox.sensed(5000)
    assert (scan.states, scan.whole, live.skipped) == (SET_UP, True, 0)
    assert [(row.board_ms, *row.states.items()) for row in rest] == [(m, (c, s)) for m, c, s in later]


def test_a_burst_is_delivered_when_the_board_falls_silent(board, inbox):
    board.scan = None
    with Connection(board.port, Board(), CELLS, inbox):
        board.send("a1,1\nb1,1\nc1,1\n")
        assert [(item.states, item.whole) for item in inbox.sensed(1)] == THREE


def test_lights_are_sent_on_change_and_after_a_reset_and_put_out_at_the_end(board, inbox):
    with Connection(board.port, Board(leds=("e4", None, "e2"), lcd_columns=5), CELLS, inbox) as live:
        inbox.sensed(1)
        live.show({"e2": Light.FROM, "e4": Light.TO, "h8": Light.FIX}, "1. e4")
        board.wait_for("T,1. e4")
        live.show({"e2": Light.FROM, "e4": Light.TO}, "1. e4 is too long")
        live.show({"e2": Light.FIX}, "1. e4")
        board.wait_for("L,002")
        assert board.lines == ["?", "L,403", "T,1. e4", "L,002"]
        board.send("# hello\n")
        board.wait_for("T,1. e4", times=2)
    board.wait_for("L,000")
    assert board.lines[4:] == ["?", "L,002", "T,1. e4", "L,000"]


def test_an_unplugged_board_is_picked_up_again(board, inbox):
    with Connection(board.port, Board(), CELLS, inbox) as live:
        board.send("what\n")
        inbox.sensed(1)
        wait_until(lambda: live.skipped)
        board.send("1")  # cut off, and not to be joined to the next line
        board.unplug()
        inbox.wait_for_loss()
        live.show({}, "meanwhile")
        board.plug_in()
        assert [scan.states for scan in inbox.sensed(2)] == [SET_UP, SET_UP]
        board.wait_for("T,meanwhile")
    assert live.skipped == 1


def test_only_a_patient_connection_waits_for_a_missing_board(board, inbox):
    board.unplug()
    with pytest.raises(PortError), Connection(board.port, Board(), CELLS, inbox):
        pass
    with Connection(board.port, Board(), CELLS, inbox, patient=True):
        inbox.wait_for_loss()
        board.plug_in()
        inbox.sensed(1)
    assert [item.connected for item in inbox if isinstance(item, ConnectionStatus)] == [False, True]


def test_an_unnamed_port_is_looked_for_again(tmp_path, inbox, monkeypatch):
    with PtyBoard(tmp_path, START) as first, SocketBoard("0" * 64) as second:
        monkeypatch.setattr(connection, "find_port", iter([first.port, second.port]).__next__)
        with Connection(None, Board(), CELLS, inbox) as live:
            inbox.sensed(1)
            assert live.port == first.port
            first.unplug()
            assert (inbox.sensed(2)[1].states, live.port) == (EMPTY, second.port)
