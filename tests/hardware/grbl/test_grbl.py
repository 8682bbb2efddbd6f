"""The GRBL driver, against a fake controller."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
import serial
from fake_boards import TIMEOUT_SECONDS, PtyBoard, wait_until
from fake_grbl import PtyFluidNc, PtyGrbl, SocketGrbl
from paths import ROOT

from piecetrack.hardware.board_file.reader import parse_board
from piecetrack.hardware.grbl.client import GrblTimeouts
from piecetrack.hardware.grbl.gantry import Grbl
from piecetrack.hardware.grbl.machine import MachineSettings
from piecetrack.hardware.grbl.replies import ReplyKind, parse
from piecetrack.hardware.signals import PortError
from piecetrack.planner.drags import Drag, GantryError, MagnetError
from piecetrack.planner.gcode import EXAMPLE

QUICK = GrblTimeouts(boot=0.05, brake=0.5, settle=0.05, poll=0.02)
SHORT_TIMEOUTS = QUICK._replace(reply=0.5, brake=0.1)  # for tests that wait for a timeout
SPINDLE = replace(EXAMPLE, magnet_on="M3 S1000", magnet_off="M5")
DRAGS = [Drag("white:P5", ((4, 1), (4, 3))), Drag("black:N2", ((6, 7), (5.5, 6.5), (5, 5)))]
PATHS = [[(-380, -355), (-380, -255)], [(-280, -55), (-305, -80), (-330, -155)]]


@pytest.fixture
def fake(tmp_path):
    with PtyGrbl(tmp_path) as fake:
        yield fake


@pytest.fixture
def gantry(fake):
    with closing(Grbl(fake.port, EXAMPLE, QUICK)) as gantry:
        yield gantry


def carry(gantry, drags=DRAGS):
    gantry.carry(drags, lambda number: None)


def interrupted(gantry, fake, action, at="G53 G1 X-380 Y-255 F2000", state="Run"):
    """The error from a carry during which `action` is done, with the motion of the line `at` frozen."""
    speed = fake.speed
    fake.on_line = lambda line: line == at and setattr(fake, "speed", 0)
    with ThreadPoolExecutor() as pool:
        carrying = pool.submit(carry, gantry)
        wait_until(lambda: fake.speed == 0 and fake.state == state)
        assert fake.magnet == (state == "Run")
        action()
        error = carrying.exception(TIMEOUT_SECONDS)
    fake.on_line, fake.speed = lambda line: None, speed
    assert isinstance(error, GantryError)
    return error


def assert_recovers(gantry, fake):
    assert not fake.magnet
    homings = fake.homings
    carry(gantry)
    assert (fake.drags[-2:], fake.homings, fake.magnet) == (PATHS, homings + 1, False)


@pytest.mark.slow
def test_each_drag_begins_when_the_last_is_over_and_homing_is_done_once(gantry, fake):
    seen = []
    gantry.carry(DRAGS, lambda number: seen.append((number, len(fake.drags), fake.state, fake.magnet)))
    assert (seen, fake.drags) == ([(0, 0, "Idle", False), (1, 1, "Idle", False)], PATHS)
    gantry.halt()
    carry(gantry)
    assert (fake.drags, fake.homings, fake.state) == (PATHS * 2, 1, "Idle")


@pytest.mark.slow
def test_over_a_socket_with_the_magnet_on_the_spindle():
    with SocketGrbl() as fake, closing(Grbl(fake.port, SPINDLE, QUICK)) as gantry:
        assert_recovers(gantry, fake)


@pytest.mark.slow
def test_offsets_and_modes_of_the_controller_do_not_count(gantry, fake):
    fake.offset, fake.startup = (-30, -20), "G20 G91"
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_path_longer_than_the_planner(gantry, fake):
    carry(gantry, [Drag("p", tuple((step % 2 * 7, step / 8) for step in range(40)))])
    assert len(fake.drags[0]) == 40


@pytest.mark.slow
def test_nothing_is_sent_for_a_plan_that_leaves_the_limits(gantry, fake):
    with pytest.raises(GantryError, match="outside"):
        carry(gantry, [*DRAGS, Drag("p", ((0, 0), (0, 9)))])
    assert fake.lines == []


@pytest.mark.parametrize(
    ("settings", "values", "cause"),
    [
        (SPINDLE, {32: 1}, r"\$32=0"),
        (EXAMPLE, {22: 0}, r"\$22=1"),
        (EXAMPLE, {131: 100}, "ALARM:2"),
        (replace(EXAMPLE, magnet_on="M7"), {}, r"`M7` \(error:20\)"),
    ],
)
@pytest.mark.slow
def test_a_controller_that_is_set_up_wrongly(fake, settings, values, cause):
    fake.settings |= values
    with closing(Grbl(fake.port, settings, QUICK)) as gantry, pytest.raises(GantryError, match=cause):
        carry(gantry)
    assert (fake.drags, fake.magnet) == ([], False)


@pytest.mark.slow
def test_laser_mode_does_no_harm_on_the_coolant_output(gantry, fake):
    fake.settings[32] = 1
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_homing_fails(gantry, fake):
    fake.switches = False
    with pytest.raises(GantryError, match="no homing switch"):
        carry(gantry)
    assert fake.visited == []
    fake.switches = True
    assert_recovers(gantry, fake)


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("hit_limit", "ALARM:1"),
        ("reset", "ALARM:3"),
        ("press_hold", "hold switch"),
        ("open_door", "door switch"),
    ],
)
@pytest.mark.slow
def test_trouble_in_mid_drag(gantry, fake, event, cause):
    assert cause in str(interrupted(gantry, fake, getattr(fake, event)))
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_halt_brakes_and_then_releases_the_piece(gantry, fake):
    assert "halted" in str(interrupted(gantry, fake, gantry.halt))
    assert (fake.jolts, len(fake.drags)) == (0, 1)
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_start_up_line_does_not_leave_the_magnet_on(gantry, fake):
    fake.startup = "M8"
    interrupted(gantry, fake, gantry.halt)
    assert not fake.magnet


@pytest.mark.slow
def test_a_halt_while_homing(gantry, fake):
    error = interrupted(gantry, fake, gantry.halt, at="$H", state="Home")
    assert "halted" in str(error) and not error.had_piece
    assert (fake.state, fake.visited) == ("Alarm", [])
    assert fake.holds == 0, "only a reset stops a homing, so no time is spent on a feed hold"
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_soft_limit_in_motion_is_named_though_it_begins_as_a_hold(gantry, fake):
    fake.settings[131] = 400
    fake.on_line = lambda line: "Y-255" in line and setattr(fake, "speed", 0.5)
    with pytest.raises(GantryError, match=r"soft limits.*ALARM:2"):
        carry(gantry, [Drag("p", ((4, 1), (4, 3), (4, 0)))])
    assert not fake.magnet


@pytest.mark.slow
def test_fluidnc_may_home_for_as_long_as_it_is_seen_to_move(tmp_path):
    timeouts = SHORT_TIMEOUTS._replace(margin=0)
    with PtyFluidNc(tmp_path) as fake, closing(Grbl(fake.port, EXAMPLE, timeouts)) as gantry:
        fake.homing_seconds = 3 * timeouts.reply * fake.speed
        assert_recovers(gantry, fake)
        gantry.release()
        assert "did not finish `$H`" in str(interrupted(gantry, fake, lambda: None, at="$H", state="Home"))


@pytest.mark.parametrize("event", ["halt", "hit_limit", "press_hold"])
@pytest.mark.parametrize("reports", [{}, {10: 0}, {13: 1}], ids=["machine", "work", "inches"])
@pytest.mark.slow
def test_a_stop_says_where_the_piece_was_left(gantry, fake, event, reports):
    def stop():
        fake.position = -380, -280
        getattr(gantry if event == "halt" else fake, event)()

    fake.settings |= reports
    fake.offset = -30, -20
    error = interrupted(gantry, fake, stop)
    assert error.had_piece and error.left_at == pytest.approx((4, 2.5), abs=0.001)


@pytest.mark.slow
def test_a_position_that_is_off_the_path_is_not_believed(gantry, fake):
    def lose_power():
        fake.position = 0, 0
        fake.reset()

    error = interrupted(gantry, fake, lose_power)
    assert (error.had_piece, error.left_at) == (True, None)


@pytest.mark.slow
def test_a_stop_on_the_way_to_a_piece_has_moved_none(gantry, fake):
    fake.on_line = lambda line: "F4000" in line and setattr(fake, "speed", 0)
    with ThreadPoolExecutor() as pool:
        carrying = pool.submit(carry, gantry)
        wait_until(lambda: fake.lines[-1:] == ["M8"])
        fake.position = -380, -280  # on the path, by chance
        gantry.halt()
        error = carrying.exception(TIMEOUT_SECONDS)
    assert (error.had_piece, error.left_at, fake.drags) == (False, None, [])


@pytest.mark.parametrize("swap_axes", [False, True])
def test_machine_coordinates_convert_back_to_squares(swap_axes):
    settings = replace(EXAMPLE, pitch=(50, -40), swap_axes=swap_axes)
    assert settings.to_squares(settings.to_machine((1.5, 6))) == (1.5, 6)


@pytest.mark.slow
def test_a_halt_just_before_the_motion(gantry, fake):
    with pytest.raises(GantryError, match="halted"):
        gantry.carry(DRAGS, lambda number: gantry.halt())
    assert not any("G53" in line for line in fake.lines)


@pytest.mark.slow
def test_closing_in_mid_drag(gantry, fake):
    assert "closed" in str(interrupted(gantry, fake, gantry.close))
    assert not fake.magnet
    with pytest.raises(GantryError, match="closed"):
        carry(gantry)
    Grbl(fake.port, EXAMPLE).close()  # the port is free


@pytest.mark.parametrize("kind", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.slow
def test_an_exception_in_mid_drag(gantry, fake, monkeypatch, kind):
    def fail_once(data):
        monkeypatch.undo()
        raise kind

    error = interrupted(
        gantry, fake, lambda: monkeypatch.setattr("piecetrack.hardware.grbl.client.parse", fail_once)
    )
    assert isinstance(error.__cause__, kind)
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_move_that_never_ends(fake):
    with closing(Grbl(fake.port, EXAMPLE, SHORT_TIMEOUTS._replace(margin=0.01))) as gantry:
        assert "did not finish" in str(interrupted(gantry, fake, lambda: None))
        assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_dead_controller_is_not_said_to_have_released_the_magnet(fake):
    with closing(Grbl(fake.port, EXAMPLE, SHORT_TIMEOUTS)) as gantry:
        error = interrupted(gantry, fake, lambda: setattr(fake, "silent", True))
        assert isinstance(error, MagnetError) and re.search("stopped answering.*cut its power", str(error))
        fake.silent = False
    assert not fake.magnet  # closing tried again


@pytest.mark.slow
def test_an_unplugged_cable(gantry, fake):
    assert "unplugged" in str(interrupted(gantry, fake, fake.unplug))
    with pytest.raises(GantryError, match="does not exist"):
        carry(gantry)
    fake.plug_in()
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_broken_connection_is_made_again_to_release_the_magnet():
    with SocketGrbl() as fake, closing(Grbl(fake.port, EXAMPLE, QUICK)) as gantry:
        assert not isinstance(interrupted(gantry, fake, fake.hang_up), MagnetError)
        assert_recovers(gantry, fake)


@pytest.mark.slow
def test_an_alarm_or_a_replugging_between_carries_costs_only_a_homing(gantry, fake):
    carry(gantry)
    fake.hit_limit()
    wait_until(lambda: fake.state == "Alarm" and fake.has_unread_output)
    assert_recovers(gantry, fake)
    fake.unplug()
    fake.plug_in()
    assert_recovers(gantry, fake)


@pytest.mark.slow
def test_a_port_that_is_no_gantry(tmp_path):
    with pytest.raises(PortError, match="does not exist"):
        Grbl(str(tmp_path / "none"), EXAMPLE)
    with (
        PtyBoard(tmp_path) as board,
        closing(Grbl(board.port, EXAMPLE, SHORT_TIMEOUTS)) as gantry,
        pytest.raises(GantryError, match="no GRBL controller answers"),
    ):
        carry(gantry)


def test_only_replies_are_taken_for_replies():
    data = b"[MSG:ok]\r\n>G54:ok\r\n\xff\r\n<Hold:1|MPos:0,0,0>\r\n"
    data += b"<Ru\0Grbl 1.1h ['$' for help]\r\n$27=1.5\r\nok\r\nerr"
    replies = [
        (ReplyKind.STATUS, "Hold:1|MPos:0,0,0"),
        (ReplyKind.WELCOME, "1.1h"),
        (ReplyKind.SETTING, "27=1.5"),
        (ReplyKind.OK, ""),
    ]
    assert parse(data) == (replies, b"err")


def test_time_is_allowed_for_the_controllers_own_speed_limit():
    machine = MachineSettings({110: 600, 111: 6000, 120: 10, 121: 100}, replace(EXAMPLE, dwell=0))
    assert machine.drag_seconds((0, 0), [(0, 100), (200, 100)]) == (10 + 1) + (20 + 1)


def test_the_documented_table_is_the_example():
    page = (ROOT / "docs" / "gantry.md").read_text(encoding="utf-8")
    table = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[0]
    assert replace(parse_board(table, "gantry.md").gantry, port=None) == EXAMPLE


@pytest.mark.slow
def test_a_magnet_that_was_left_on_is_released(tmp_path):
    with PtyGrbl(tmp_path) as fake:
        gantry = Grbl(fake.port, EXAMPLE, QUICK)
        with serial.Serial(fake.port) as earlier_run:
            earlier_run.write(f"$X\n{EXAMPLE.magnet_on}\n".encode())
            wait_until(lambda: fake.magnet)
        gantry.release()
        gantry.close()
        assert not fake.magnet


@pytest.mark.slow
def test_lines_and_replies_are_logged_in_detail_only(gantry, caplog):
    caplog.set_level(logging.DEBUG, "piecetrack.hardware")
    carry(gantry)
    assert r"sending b'$H\n'" in caplog.text and "ok" in caplog.text
    assert {record.levelno for record in caplog.records} == {logging.DEBUG}
