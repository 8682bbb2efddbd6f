"""Time controls, and the clock that follows from moves and acts."""

import random
from dataclasses import replace

import pytest

from piecetrack import CommandError, Setup
from piecetrack.record.clock import Clock, clock_line, clock_text
from piecetrack.record.clock_record import ClockAct, ClockRecord
from piecetrack.record.edits import from_moves
from piecetrack.record.time_control import Period, TimeControl, parse_tag, parse_typed

OPENING = from_moves(Setup(), ["e4", "e5", "Nf3", "Nc6", "Bb5", "a6"]).game


def timing(control, seconds, *acts):
    moves = tuple(replace(m, done_ms=1000 * s) for m, s in zip(OPENING.moves, seconds, strict=False))
    acts = (ClockAct(1000 * s, *rest) for s, *rest in acts)
    record = ClockRecord.for_setup(parse_typed(control), Setup()).with_acts(*acts)
    return record.timing(replace(OPENING, moves=moves))


def lefts(timed):
    return [each.left / 1000 for each in timed.moves]


@pytest.mark.parametrize(
    ("typed", "tag", "pgn", "lichess"),
    [
        ("90+30", "5400+30", "5400+30", "5400+30"),
        ("15 min + 10 sec", "900+10", "900+10", "900+10"),
        ("15 min/game + 10 sec/move", "900+10", "900+10", "900+10"),
        ("3+2", "180+2", "180+2", "3+2"),
        ("G/5 d3", "300d3", "300", "300"),
        ("5b3", "300b3", "300", "300"),
        ("1.5+0", "90", "90", None),
        ("10s+5s", "10s+5", "10+5", None),
        ("40/90+30, 30+30", *["40/5400+30:1800+30"] * 3),
        ("40/5400+30:1800+30", *["40/5400+30:1800+30"] * 3),
        ("40/2h:20/1h:15", *["40/7200:20/3600:900"] * 3),
    ],
)
def test_typed_controls(typed, tag, pgn, lichess):
    control = parse_typed(typed)
    assert (control.tag, control.pgn, control.for_lichess) == (tag, pgn, lichess)


@pytest.mark.parametrize("text", ["180+2", "300", "40/90:1800", "40/5400:30"])
def test_a_typed_number_that_may_be_either_unit_is_refused(text):
    with pytest.raises(CommandError, match="minutes or seconds"):
        parse_typed(text)


@pytest.mark.parametrize(
    "text", ["", "0", "5 3", "1:30:00", "*180", "0/90", "5+", "101h", "5+2h", "9" * 5000]
)
def test_nonsense_is_refused(text):
    with pytest.raises(CommandError):
        parse_typed(text)


def test_a_tag_is_in_seconds_unless_nobody_would_play_that():
    assert parse_tag("180+2") == TimeControl((Period(180, None, 2),))
    assert parse_tag("-") is parse_tag("?") is None
    for text in "90+30", "3+2", "15+10":
        with pytest.raises(CommandError, match="minutes or seconds"):
            parse_tag(text)


def test_every_control_is_read_back_from_its_tag():
    rng = random.Random(1)
    for _ in range(500):
        periods = []
        for moves in [*rng.choices([1, 40], k=rng.randrange(3)), rng.choice([None, 20])]:
            bonus = rng.choice([0, 2, 30])
            kind = rng.choice(["increment", "bronstein", "delay"]) if bonus else "increment"
            periods.append(Period(rng.choice([1, 12, 90, 180, 181, 5400]), moves, bonus, kind))
        control = TimeControl(tuple(periods))
        assert parse_tag(control.tag) == control


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ("1+3", [63, 61, 56, 63]),
        ("1b3", [60, 60, 53, 60]),
        ("1d3", [60, 60, 53, 60]),
        ("2/1:30s", [60, 58, 80, 87]),
        ("1/1", [120, 118, 170, 177]),
    ],
)
def test_bonuses_and_periods(control, expected):
    timed = timing(control, [100, 102, 112, 113])
    assert lefts(timed) == expected
    assert [each.spent for each in timed.moves] == [0, 2000, 10_000, 1000]


def test_a_us_delay_comes_before_the_time_and_bronstein_after():
    assert timing("1d3", [0]).clock.flag_ms == 63_000
    assert timing("1b3", [0]).clock.flag_ms == 60_000
    assert timing("1d3", [0]).clock.at(2000).at(5000).left == (60_000, 58_000)


def test_a_flag_stays_down_until_time_is_given():
    assert timing("1+3", [0, 61, 62]).clock.flagged == ("black",)
    assert timing("1+3", [0, 61, 62], (63, "add", 1, 5000)).clock.left[1] == 5000


def test_the_arbiter_starts_pauses_and_sets():
    acts = (0, "start", 0), (12, "pause"), (50, "set", 0, 30_000), (100, "resume")
    timed = timing("1+0", [10, 103, 104], *acts)
    assert (lefts(timed), timed.moves[1].spent) == ([50, 55, 29], 5000)


def test_buttons_take_over_from_the_moves():
    presses = (0, "press", 1), (11, "press", 0), (19, "press", 1), (45, "press", 1)
    timed = timing("1+0", [10, 20, 30, 40], *presses)  # Black presses early, and White then forgets to
    assert lefts(timed) == [49, 52, 38, 52]
    assert (timed.clock.running, timed.clock.at(50_000).left) == (0, (18_000, 52_000))


def test_the_first_press_ends_the_turn_of_the_move_before_it():
    assert lefts(timing("1+2", [10, 20], (11, "press", 0), (22, "press", 1))) == [62, 51]


def test_how_times_are_shown():
    assert [*map(clock_text, (0, 1, 245_000, 5_397_000))] == ["0:00", "0:01", "4:05", "1:29:57"]
    clock = Clock.ready(parse_typed("90"), ("white", "black"))
    assert clock_line(clock.started(0, 0).at(3000), 16) == "1:29:57< 1:30:00"
    assert clock_line(clock.started(1, 0), 12) == "blac 1:30:00"


def test_a_tag_in_minutes_with_a_bonus_of_zero_is_not_taken_for_seconds():
    for minutes in ("10+0", "90+0"):
        with pytest.raises(CommandError, match="minutes or seconds"):
            parse_tag(minutes)
    assert [parse_tag(tag).pgn for tag in ("60+0", "180+0", "10s+0", "10")] == ["60", "180", "10", "10"]
