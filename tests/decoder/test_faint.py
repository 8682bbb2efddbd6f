"""Faint readings: weak evidence of where a piece stands."""

import io

import pytest

from piecetrack import Decoder, Reading, ReadingError, Setup, Table, decode
from piecetrack.formats.trace import open_trace, write_trace

START = [Reading(0, f"{file}{rank}", "1") for file in "abcdefgh" for rank in "1278"]


def readings(words):
    """`e2e4` is a move, `g1=0` one reading, and a number a pause in seconds."""
    rows, ms = list(START), 2000
    for word in words.split():
        if "=" in word:
            rows.append(Reading(ms := ms + 600, *word.split("=")))
        elif word.isdigit():
            ms += 1000 * int(word)
        else:
            rows += [Reading(ms + 3000, word[:2], "0"), Reading(ms := ms + 3500, word[2:], "1")]
    return rows


def decoded(words, **options):
    (game,) = decode(readings(words), **options)
    return " ".join(move.move for move in game.moves), game.sure


@pytest.mark.parametrize("live_only", [False, True])
@pytest.mark.parametrize("target", ["f3", "h3", "e2"])
def test_a_faint_square_is_where_the_piece_went(target, live_only):
    words = "e2e4 e7e5 3 g1=0 {} b8c6 d2d3"
    assert decoded(words.format(f"{target}=0.5"), live_only=live_only) == (
        f"e2e4 e7e5 g1{target} b8c6 d2d3",
        True,
    )
    assert not decoded(words.format(""), live_only=live_only)[1]


@pytest.mark.parametrize("pause", ["", "5"])
def test_it_is_announced_without_waiting_for_the_reply(pause):
    table = Table()
    for row in readings(f"e2e4 e7e5 3 g1=0 {pause} h3=0.5"):
        table.feed(*row)
    table.wait(table.now + 2000)
    assert table.game.moves[-1].move == "g1h3"
    assert table.prompt.startswith("Centre the knight on h3")


def test_it_outweighs_a_capture_by_pushing_off():
    assert decoded("e2e4 d7d5 3 e4=0 e5=0.5 3 b8c6 g1f3") == ("e2e4 d7d5 e4e5 b8c6 g1f3", True)


def test_a_piece_nudged_off_centre_has_not_captured():
    assert decoded("e2e4 d7d5 3 e4=0.6 5")[0] == "e2e4 d7d5"
    assert decoded("e2e4 d7d5 3 e4=0.6 3 g1f3 b8c6")[0] == "e2e4 d7d5 g1f3 b8c6"


@pytest.mark.parametrize("then", ["h3=0 f3=1", "3 h3=0 f3=1", "3 f3=1"])
def test_a_piece_that_is_read_outweighs_it(then):
    assert decoded(f"e2e4 e7e5 3 g1=0 h3=0.5 {then} b8c6 d2d3")[0] == "e2e4 e7e5 g1f3 b8c6 d2d3"


def test_a_square_that_was_faint_before_the_lift_is_no_evidence():
    assert decoded("e2e4 h3=0.5 e7e5 3 g1=0 b8c6 d2d3") == decoded("e2e4 e7e5 3 g1=0 b8c6 d2d3")


def test_two_faint_squares_leave_a_doubt():
    assert not decoded("e2e4 e7e5 3 g1=0 f3=0.5 h3=0.5 b8c6 d2d3")[1]


def test_the_stronger_of_two_is_chosen():
    assert decoded("e2e4 e7e5 3 d2=0 d4=0.2 d3=0.8 b8c6 g1f3")[0].split()[2] == "d2d3"
    assert decoded("e2e4 e7e5 3 d2=0 d4=0.8 d3=0.2 b8c6 g1f3")[0].split()[2] == "d2d4"


def test_alone_it_is_no_move_and_no_fault():
    assert decoded("e2e4 3 e5=0.9 5 e5=0 a4=0.3 c7c5 g1f3") == ("e2e4 c7c5 g1f3", True)


def test_a_trace_keeps_it(tmp_path):
    rows, text = readings("e2e4 e7e5 3 g1=0 h3=0.5 b8c6"), io.StringIO()
    write_trace(text, Setup(), rows)
    (path := tmp_path / "trace.csv").write_text(text.getvalue())
    with open_trace(str(path)) as trace:
        assert list(trace) == rows


@pytest.mark.parametrize("sensor", ["touch", "piece", "tag"])
def test_other_sensors_have_none(sensor):
    setup = Setup(game="free", pieces=("red:a",), sensor=sensor) if sensor == "tag" else Setup(sensor=sensor)
    with pytest.raises(ReadingError, match=r"0\.5"):
        Decoder(setup).feed(0, "e4", "0.5")
