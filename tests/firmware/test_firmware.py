"""The sketches, compiled for an Uno and run in simavr. Times in ms are simulated, not real."""

import re
import time
from contextlib import ExitStack
from functools import cache
from itertools import pairwise
from random import Random

import pytest
from connections import BackgroundConnection
from programs import REQUIRED, need_file, need_program
from run_process import RunProcess, stored_moves
from simavr import FIRMWARE, build_bench, build_sketch, power_on

from piecetrack import Setup
from piecetrack.core.readings import Light
from piecetrack.hardware.board import Board
from piecetrack.simulator import Script, simulate

pytestmark = pytest.mark.slow

SENSOR_PARTS = {"matrix": [], "pads": ["multiplexer", *(f"chip{n}" for n in range(6))]}
DISPLAYS = ["leds", "lcd"]
CHANNELS = {cell: channel for channel, cell in enumerate([*Board().wiring, "off"])}
BOOT_MS = 300
SETUPS = {"matrix": Setup(), "pads": Setup(sensor="touch", storage="offboard")}
MOVES = "e2e4 d7d5 e4d5 d8d5 g1f3 c8g4 f1e2 b8c6 e1g1 e8c8 h2h3 g4f3 e2f3".split()  # noqa: SIM905

each_sketch = pytest.mark.parametrize("name", SENSOR_PARTS)


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    return cache(lambda name: build_sketch(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return build_bench(tmp_path_factory.mktemp("bench"))


@pytest.fixture
def wire_up(bench, sketch):
    with ExitStack() as stack:

        def wire_up(name, extras=()):
            uno = stack.enter_context(power_on(bench, sketch(name)))
            uno.plug([*SENSOR_PARTS[name], *extras])
            return uno

        yield wire_up


@pytest.fixture
def booted(wire_up):
    def booted(name, extras=()):
        uno = wire_up(name, extras)
        uno.exchange(ms=BOOT_MS)
        return uno

    return booted


def scan_of(channels):
    return "".join("01"[channel in channels] for channel in range(64))


def without_times(lines):
    return [re.sub(r"^\d+,", "", line) for line in lines]


def run_until(uno, done):
    """Run the board no faster than real time, which the host needs, until `done()` is true."""
    deadline = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline
        uno.run(20)
        time.sleep(0.02)


def play(uno, readings):
    """Feed readings to the sensors. Each bounces for under 1 ms, besides the simulator's slower bounces."""
    rng = Random(0)
    edges = []
    for ms, cell, state in readings:
        closed = state == "1"
        offsets = 0, rng.uniform(0.1, 0.5), rng.uniform(0.6, 0.9)
        for offset, level in zip(offsets, [closed, not closed, closed], strict=True):
            edges.append((uno.ms + ms + offset, CHANNELS[cell], level))
    for ms, channel, closed in sorted(edges):
        uno.run(ms - uno.ms)
        uno.set([channel], closed)
    uno.run(100)


@each_sketch
def test_a_game_reaches_the_host_move_for_move(wire_up, name, tmp_path):
    setup, uno = SETUPS[name], wire_up(name)
    game = simulate([Script(MOVES)], setup, style="blitz", scan_ms=1, seed=1)
    assert {"slides", "pushes"} <= {caption.text.split()[0] for caption in game.captions}
    uno.set([CHANNELS[cell] for ms, cell, _ in game.readings if ms == 0], True)
    with RunProcess(uno.port, tmp_path, "--sensor", setup.sensor, "--storage", setup.storage) as run:
        run.wait_for("connected")
        uno.run(BOOT_MS)
        play(uno, [reading for reading in game.readings if reading.ms > 0])
        run_until(uno, lambda: len(run.announced()) == len(MOVES))
        assert run.stop() == 0
    assert stored_moves(tmp_path) == [" ".join(MOVES)]
    assert not any("skipped" in line for line in run.lines)


@each_sketch
def test_the_host_lights_squares_and_writes_on_the_lcd(wire_up, name):
    uno = wire_up(name, DISPLAYS)
    with BackgroundConnection(uno.port) as connection:
        connection.show({"f3": Light.DESTINATION, "h3": Light.DESTINATION}, "Knight from g1")
        run_until(uno, lambda: uno.lit and uno.lcd == "Knight from g1")
        assert uno.lit == {CHANNELS["f3"], CHANNELS["h3"]}


@each_sketch
def test_a_sketch_compiles_without_warnings(sketch, name):
    warnings = [line for line in sketch(name).log.splitlines() if "warning" in line]
    assert [line for line in warnings if not line.startswith("/usr/")] == []


@each_sketch
def test_a_sketch_uses_the_shared_library_and_has_no_copy_of_it(name):
    assert "#include <PiecetrackHost.h>" in (FIRMWARE / name / f"{name}.ino").read_text()
    assert [path for path in (FIRMWARE / name).rglob("*") if path.suffix in {".h", ".cpp"}] == []


@each_sketch
def test_a_board_starts_with_a_greeting_and_a_whole_scan(wire_up, name):
    uno = wire_up(name)
    uno.set([0, 7, 9, 62], True)
    assert without_times(uno.exchange(ms=BOOT_MS)) == ["", f"# piecetrack {name}", scan_of({0, 7, 9, 62})]
    assert uno.exchange(ms=1500) == []


@each_sketch
def test_every_square_has_its_own_channel(booted, name):
    uno = booted(name)
    for channel in Random(0).sample(range(64), 64):
        uno.set([channel], True)
        assert without_times(uno.exchange(ms=50)) == [f"{channel},1"]


@each_sketch
def test_changes_carry_the_time_of_their_scan(booted, name):
    uno = booted(name)
    uno.set([16, 17, 18], True)
    lines = uno.exchange()
    (stamp,) = {int(line.split(",")[0]) for line in lines}
    assert without_times(lines) == ["16,1", "17,1", "18,1"]
    assert BOOT_MS < stamp < BOOT_MS + 40


@each_sketch
def test_a_question_mark_gets_a_scan_and_other_lines_get_nothing(booted, name):
    uno = booted(name)
    uno.set([36], True)
    uno.exchange()
    assert uno.exchange(b"\n??\nwhat?\nL\nT\n\xff\xfe\n" + b"x" * 300 + b"?\n") == []
    assert without_times(uno.exchange(b"?\n")) == [scan_of({36})]
    assert without_times(uno.exchange(b"?\r\n")) == [scan_of({36})]


@each_sketch
def test_brief_contacts_are_not_sent(booted, name):
    uno = booted(name)
    for _ in range(10):
        uno.set([27], True)
        uno.run(11)
        uno.set([27], False)
        uno.run(12)
    assert uno.exchange() == []


@each_sketch
def test_each_kind_of_light_is_steady_or_blinks_at_its_own_rate(booted, name):
    uno = booted(name, DISPLAYS)
    uno.exchange(b"L,0" + b"1234".ljust(62, b"0") + b"1\n")
    frames = []
    for _ in range(41):
        uno.run(50)
        frames.append(uno.lit)
    assert set.union(*frames) == {1, 2, 3, 4, 63}
    assert set.intersection(*frames) == {1, 3, 63}
    fix, target = (sum((led in a) != (led in b) for a, b in pairwise(frames)) for led in (2, 4))
    assert fix > 2 * target


@each_sketch
def test_shorter_lines_clear_the_rest_and_longer_ones_are_cut(booted, name):
    uno = booted(name, DISPLAYS)
    uno.exchange(b"L," + b"1" * 96 + b"\nT,Put the white queen on d1\n", ms=300)
    assert (uno.lit, uno.lcd) == (set(range(64)), "Put the white qu")
    uno.exchange(b"L,01\nT,1. e4\n", ms=300)
    assert (uno.lit, uno.lcd) == ({1}, "1. e4")


@each_sketch
def test_no_byte_is_lost_while_the_board_is_at_its_busiest(booted, name):
    uno = booted(name, DISPLAYS)
    rng = Random(0)
    for turn in range(24):
        # All 64 changes and a scan go out, and the displays are redrawn, as the last lines come in.
        closed, lit = turn % 2 == 0, set(rng.sample(range(64), 20))
        uno.set(range(64), closed)
        uno.run(turn)
        stale = f"?\nL,{'1' * 64}\nT,{'#' * 16}\n" * 4
        lines = uno.exchange(f"{stale}L,{scan_of(lit)}\nT,Sixteen wide: {turn:02}\n".encode(), ms=350)
        assert (uno.lit, uno.lcd) == (lit, f"Sixteen wide: {turn:02}")
        assert {f"{channel},{closed:d}" for channel in range(64)} <= set(without_times(lines))


def test_the_off_board_pad_is_sent_by_name(booted):
    uno = booted("pads")
    uno.set([CHANNELS["off"]], True)
    assert without_times(uno.exchange()) == ["off,1"]
    uno.set([CHANNELS["off"]], False)
    assert without_times(uno.exchange()) == ["off,0"]
    assert without_times(uno.exchange(b"?\n")) == [scan_of({}), "off,0"]


def test_a_missing_chip_is_named_and_used_once_it_is_fitted(wire_up):
    uno = wire_up("pads")
    uno.plug(["chip2"], False)
    uno.set([24, 36], True)
    report = ["# MPR121 2 is missing", scan_of({36})]
    assert without_times(uno.exchange(ms=BOOT_MS))[2:] == report
    assert without_times(uno.exchange(b"?\n", ms=2000)) == report
    uno.plug(["chip2"])
    assert without_times(uno.exchange(ms=2000)) == ["# MPR121 2 is back", "24,1"]
    uno.plug(["chip2"], False)
    assert sorted(without_times(uno.exchange(ms=2000))) == ["# MPR121 2 is missing", "24,0"]


def test_every_chip_is_missing_without_the_multiplexer(wire_up):
    uno = wire_up("pads")
    uno.plug(["multiplexer"], False)
    assert uno.exchange(ms=BOOT_MS)[2:-1] == [f"# MPR121 {n} is missing" for n in range(6)]


def test_a_chip_that_lost_power_is_started_again(booted):
    uno = booted("pads")
    uno.plug(["chip0"])
    uno.set([5], True)
    assert without_times(uno.exchange(ms=2000)) == ["5,1"]


@pytest.mark.parametrize("need", [need_program, need_file])
@pytest.mark.parametrize(("in_ci", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)])
def test_a_missing_program_is_a_skip_locally_and_a_failure_in_ci(monkeypatch, need, in_ci, outcome):
    monkeypatch.setenv(REQUIRED, in_ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="package its-package") as raised:
        need("no-such-thing", "its-package")
    assert raised.type is outcome


def test_a_sketch_with_an_lcd_asks_for_the_clock_and_shows_it(wire_up):
    uno = wire_up("matrix", DISPLAYS)
    assert "lines=2" in str(uno.exchange(ms=BOOT_MS))
    uno.exchange(b"T,1. e4\nC,5:02    >   4:59\n", ms=500)
    assert (uno.lcd, uno.second_line) == ("1. e4", "5:02    >   4:59")
