"""Chessnut, Square Off, ChessUp and iChessOne, with no port."""

import random

import pytest
from bought_boards import SQUARES, presence, splits, states_of
from hypothesis import given
from hypothesis import strategies as st
from wireless_makes import CHESSUP_NEW_GAME, Chessnut, ChessUp, IChessOne, SquareOffPro

from piecetrack.hardware.protocols.base import (
    Advice,
    Battery,
    BoardMemory,
    ChannelState,
    MoveSteps,
    Promotion,
    Reply,
    Scan,
)
from piecetrack.hardware.protocols.frames import CUT_ADVICE
from piecetrack.hardware.protocols.registry import PROTOCOLS

WIRES = "chessnut", "ichessone", "squareoff", "chessup"
START, AFTER_E4 = states_of(), states_of("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR")
# On a Chessnut, the last four squares of the fourth rank are the bytes 01 24, which begin a frame.
LIKE_A_HEADER = states_of("8/8/8/8/kp1q4/8/8/6K1")


def hexes(text):
    """`00*8` is a run."""
    runs = (word.partition("*") for word in text.split())
    return b"".join(bytes.fromhex(digits) * int(count or 1) for digits, _, count in runs)


CHESSNUT_E4 = hexes("01 24 58233185 44444444 00*8 00700000 00*4 77077777 A6C99B6A 00*4")
BY_FILE_E4 = b"11000011" * 4 + b"10010011" + b"11000011" * 3
E2, E4 = SQUARES.index("e2"), SQUARES.index("e4")
FRAMES = [
    ("chessnut", hexes("01 24 58233185 44444444 00*16 77777777 A6C99B6A 00*4"), [Scan(START)]),
    ("chessnut", CHESSNUT_E4, [Scan(AFTER_E4)]),
    ("chessnut", b"\x01\x3d" + CHESSNUT_E4[2:] + bytes(25), [Scan(AFTER_E4)]),
    (  # from a Chessnut Go, as captured by fianchettochess/BoardKit
        "chessnut",
        hexes("01 24 00*7 04 00*3 80 C0 07 00*10 70 00 00 02 00*3 60 BD 09 00 00"),
        [Scan(states_of("8/1p6/r7/5PK1/8/8/1k4P1/R7"))],
    ),
    ("chessnut", hexes("23 01 00 2A 02 40 00"), [Battery(64)]),
    ("chessnut", hexes("2A 02 C0 00 2A 02 40 01 2A 02 00 00"), [Battery(64, True)] * 2),
    ("ichessone", hexes("3D 70 A89BC98A 77777777 00*16 11111111 42356324"), [Scan(START)]),
    ("ichessone", hexes("3D 70 A89BC98A 77777777 00*8 00001000 00*4 11110111 42356324"), [Scan(AFTER_E4)]),
    ("ichessone", hexes("3D 62 01 3D"), [Battery(61, True)]),
    ("squareoff", b"14#GO*30#" + b"11000011" * 8 + b"*", [Scan(presence(START))]),
    ("squareoff", b"30#" + BY_FILE_E4 + b"*", [Scan(presence(AFTER_E4))]),
    ("squareoff", b"0#e2u*1#AB:CD*0#e4d*", [ChannelState(E2, "0"), ChannelState(E4, "1")]),
    ("squareoff", b"22#3.75*22#87*22#4.35*22#250*", [Battery(50), Battery(87), Battery(100)]),
    (
        "squareoff",
        b"e2uOKe4d" + BY_FILE_E4 * 2,
        [ChannelState(E2, "0"), ChannelState(E4, "1"), *[Scan(presence(AFTER_E4))] * 2],
    ),
    ("chessup", hexes("FD FD FF FF 00 00 00 00 FF FF"), [Scan(presence(START))]),
    (
        "chessup",
        hexes("FD FD FF FF 00 00 10 00 EF FF A3 35 04 01 04 03"),
        [Scan(presence(AFTER_E4)), Reply(b"\x21")],
    ),
    ("chessup", hexes("B8 0C 00 BB 22 23 24 B1 B0 00 B2 A3*16 97 04"), [Reply(b"\x23")]),
]


def protocol_for(wire, has_packets=False, **memory):
    protocol = PROTOCOLS[wire]()
    protocol.has_packets, protocol.memory = has_packets, BoardMemory(**memory)
    return protocol


def fed(protocol, parts):
    return [message for part in parts for message in protocol.feed(part)]


def scans(messages):
    return [each.states for each in messages if isinstance(each, Scan)]


def replies(messages):
    return [each.data for each in messages if isinstance(each, Reply)]


def rows(messages):
    found = [row for each in messages for row in (each.rows if isinstance(each, MoveSteps) else [each])]
    return " ".join(
        "-+"[int(row.state)] + SQUARES[row.channel] for row in found if isinstance(row, ChannelState)
    )


def frame_of(make, states):
    board = make()
    board.states, board.is_started = states, True
    if make is ChessUp:
        board.game.set_board_fen(
            "/".join(states[at : at + 8] for at in range(0, 64, 8)).replace("0" * 8, "8")
        )
    return (board.report() or board.answer(b"30#R*") or board.answer(b"\x67"))[0]


@pytest.mark.parametrize("has_packets", [False, True])
@pytest.mark.parametrize(("wire", "data", "messages"), FRAMES)
def test_known_frames_split_at_every_byte(wire, data, messages, has_packets):
    for parts in [[data], *splits(data)]:
        protocol = protocol_for(wire, has_packets)
        assert (fed(protocol, parts), protocol.skipped) == (messages, 0)


@pytest.mark.parametrize("has_packets", [False, True])
@pytest.mark.parametrize("make", [Chessnut, IChessOne, SquareOffPro, ChessUp])
def test_cut_frames_never_make_a_wrong_position(make, has_packets):
    positions = (
        [START] if make is ChessUp else [START, AFTER_E4, LIKE_A_HEADER, states_of("8/8/8/8/8/8/8/K6k")]
    )
    frames = [frame_of(make, states) for states in positions]
    right, rng = {*positions, *map(presence, positions)}, random.Random(1)
    for size in range(20, len(frames[0])):
        for sent in [*([frame] * 12 for frame in frames), rng.choices(frames, k=40)]:
            messages = fed(protocol_for(make.wire, has_packets), [frame[:size] for frame in sent])
            assert set(scans(messages)) <= right, size
            assert size > 20 or (Advice(CUT_ADVICE) in messages and not scans(messages))


@pytest.mark.parametrize("size", range(20, 64))
def test_cut_scans_from_a_neo_never_make_a_position(size):
    optional = PROTOCOLS["squareoff"].port_settings.bluetooth.optional
    packet = optional["777ac5a4-6fa8-474b-841d-091bd57d28c4"](BY_FILE_E4[:size])
    assert set(fed(protocol_for("squareoff", True), [packet] * 16)) == {Advice(CUT_ADVICE)}


def test_bare_scans_that_were_cut_before_they_reached_a_socket_are_noticed():
    assert set(fed(protocol_for("squareoff"), [BY_FILE_E4[:20]] * 32)) == {Advice(CUT_ADVICE)}


def test_events_still_come_between_a_pros_cut_scans():
    for size in range(20, 68):
        cut = frame_of(SquareOffPro, START)[:size]
        assert rows(fed(protocol_for("squareoff"), [cut, b"0#e2u*", cut, b"0#e4d*"])) == "-e2 +e4"


@pytest.mark.parametrize("has_packets", [False, True])
def test_a_position_that_looks_like_a_chessnut_header_is_still_read(has_packets):
    frame = frame_of(Chessnut, LIKE_A_HEADER)
    assert frame[20:22] == frame[:2]
    assert scans(fed(protocol_for("chessnut", has_packets), [frame, CHESSNUT_E4])) == [
        LIKE_A_HEADER,
        AFTER_E4,
    ]


@pytest.mark.parametrize("make", [Chessnut, IChessOne, SquareOffPro])
def test_a_stream_that_is_joined_in_mid_frame_gives_no_wrong_position(make):
    frame = frame_of(make, LIKE_A_HEADER)
    for start in set(range(1, len(frame))) - {20}:  # from there, nothing could tell a Chessnut's from a frame
        found = scans(protocol_for(make.wire).feed(frame[start:] + frame * 3 + frame_of(make, START) * 2))
        assert set(found) <= {LIKE_A_HEADER, START, presence(LIKE_A_HEADER), presence(START)}
        assert presence(found[-1]) == presence(START)


@pytest.mark.parametrize("has_packets", [False, True])
def test_chessnut_frames_of_the_length_that_its_maker_gives(has_packets):
    assert scans(fed(protocol_for("chessnut", has_packets), [CHESSNUT_E4[:36]] * 4)) == [AFTER_E4] * 3


def test_what_pads_a_usb_report_is_not_read():
    report = (hexes("2A 02 40 00") + CHESSNUT_E4).ljust(64, b"\1")
    assert protocol_for("chessnut", True).feed(report) == [Battery(64)]


@pytest.mark.parametrize(
    ("wire", "command"),
    [
        ("chessnut", hexes("0A 08 00 00 00 00 08 00 08 00")),
        ("ichessone", hexes("45 4C 80 0F 00 00 00 00 00 10 00 10 00 00 01 FF")),
        ("squareoff", b"25#e2e4*"),
        ("chessup", b""),
    ],
)
def test_lights(wire, command):
    protocol = protocol_for(wire)
    protocol.feed(b"14#GO*")
    assert protocol.encode_leds("".join({"e2": "3", "e4": "4"}.get(each, "0") for each in SQUARES)) == command


SAFE_COMMANDS = {
    "chessnut": (b"\x21\x01\x00", b"\x29\x01\x00", b"\x0a\x08"),
    "ichessone": (b"CPIRQ", b"RP", b"RB", b"EL"),
    "squareoff": (b"14#1*", b"30#R*", b"4#*", b"25#"),
    "chessup": (CHESSUP_NEW_GAME, b"\x50", b"\x67", b"\x21", b"\x23"),
}


@pytest.mark.parametrize("wire", WIRES)
@given(
    parts=st.lists(st.sampled_from([data for _, data, _ in FRAMES]) | st.binary(min_size=1), max_size=8),
    leds=st.text("01234", min_size=64, max_size=64),
    has_packets=st.booleans(),
)
def test_whatever_comes_only_harmless_commands_are_sent(wire, parts, leds, has_packets):
    """Others delete a Chessnut's stored game (39), play a move on a ChessUp (99), or drive a motor."""
    protocol = protocol_for(wire, has_packets)
    sent = [*protocol.encode_start(), *replies(fed(protocol, parts)), protocol.encode_leds(leds)]
    sent += [protocol.encode_scan_request(), protocol.encode_battery_request()]
    sent += [protocol.encode_text("9\x99", 16), protocol.encode_clock("9")]
    assert all(command.startswith(SAFE_COMMANDS[wire]) for command in sent if command)


def test_a_neo_is_sent_none_of_a_pros_commands():
    neo = protocol_for("squareoff")
    neo.feed(BY_FILE_E4)
    assert neo.encode_leds("1" * 64) + neo.encode_scan_request() + neo.encode_battery_request() == b""


def test_a_pro_is_not_started_again_but_is_polled_until_it_sends_an_event():
    pro = protocol_for("squareoff", is_reconnecting=True)
    pro.feed(frame_of(SquareOffPro, START))
    assert not pro.encode_start() and pro.must_be_polled
    pro.feed(b"0#e2u*")
    assert not pro.must_be_polled


def chessup_at(fen, **memory):
    board, protocol = ChessUp(), protocol_for("chessup", **memory)
    board.game.set_fen(fen)
    board.is_started = True
    fed(protocol, board.answer(b"\x67"))
    return board, protocol


@pytest.mark.parametrize(
    ("fen", "move", "steps"),
    [
        ("r3k2r/8/8/8/8/8/8/R3K2R w KQkq -", "e1g1", "-e1 +g1 -h1 +f1"),
        ("r3k2r/8/8/8/8/8/8/R3K2R b KQkq -", "e8c8", "-e8 +c8 -a8 +d8"),
        ("r3k2r/8/8/8/8/8/8/R3K2R w KQkq -", "a1a8", "-a1 -a8 +a8"),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "e5d6", "-e5 +d6 -d5"),
        ("7k/8/8/8/8/8/8/K3R3 w - -", "e1g1", "-e1 +g1"),
    ],
)
def test_a_chessup_move_is_answered_each_time_and_made_once(fen, move, steps):
    board, protocol = chessup_at(fen)
    messages = fed(protocol, board.move(move))
    assert (rows(messages), replies(messages)) == (steps, [b"\x21"] * 2)


def test_a_chessup_names_an_underpromotion():
    board, protocol = chessup_at("7k/P7/8/8/8/8/8/K7 w - -")
    messages = fed(protocol, board.move("a7a8n"))
    assert messages[-2:] == [Reply(b"\x23"), Promotion("a7a8n")]


@pytest.mark.parametrize("frame", ["BD", "A3 35 04 03 04 04"])
def test_a_chessup_is_asked_for_its_position_after_a_takeback_or_a_move_that_does_not_fit(frame):
    _, protocol = chessup_at("7k/P7/8/8/8/8/8/K7 w - -")
    messages = protocol.feed(hexes(frame))
    assert (rows(messages), replies(messages)[-1]) == ("", b"\x67")


@pytest.mark.parametrize("memory", ["is_reconnecting", "is_resuming"])
def test_a_chessup_begins_a_game_only_when_it_has_none_to_lose(memory):
    board, protocol = ChessUp(), protocol_for("chessup", **{memory: True})
    board.move("e2e4")
    assert CHESSUP_NEW_GAME not in [*protocol.encode_start(), *replies(fed(protocol, board.answer(b"\x67")))]
    set_up_again = protocol.feed(hexes("B0 01 B0 00 B0 01"))
    assert replies(set_up_again) == [CHESSUP_NEW_GAME] and scans(set_up_again)[0] == presence(START)


def test_a_chessup_that_sends_presence_is_not_believed_about_its_own_game():
    first = protocol_for("chessup")
    first.feed(hexes("FD FD FF FF 00 00 10 00 EF FF"))
    second = protocol_for("chessup", is_reconnecting=True, noted=first.memory.noted)
    messages = fed(second, [frame_of(ChessUp, START), hexes("A3 35 03 01 03 03")])
    assert not scans(messages) and not rows(messages)


def test_a_chessup_move_makes_up_for_a_capture_that_presence_missed():
    protocol = protocol_for("chessup")
    protocol.feed(hexes("FD FD FF F7 00 08 10 00 EF FF  A3 35 03 06 03 04  FD FD FF F7 00 08 00 00 EF FF"))
    assert rows(protocol.feed(hexes("A3 35 04 03 03 04"))) == "-d5 +d5"
