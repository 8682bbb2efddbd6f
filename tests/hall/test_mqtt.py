"""Boards that come through a real mosquitto."""

import sys

import pytest
from click.testing import CliRunner
from fake_boards import START
from hall_process import HallProcess
from mosquitto import Mosquitto, MqttBoard

from piecetrack.cli import main
from piecetrack.hardware.transports.messages import Repeats
from piecetrack.plugins.port.broker import Broker, parse_broker

READY = "come through the broker"


@pytest.mark.slow
def test_two_halls_share_a_broker_and_catch_up_after_it_restarts(tmp_path):
    with (
        Mosquitto(tmp_path) as broker,
        HallProcess(tmp_path / "a", "--mqtt", broker.url, "--only", "a-*") as first,
        HallProcess(tmp_path / "b", "--mqtt", broker.url, "--only", "b-1,b-2") as second,
        MqttBoard(broker, "a-1") as ours,
        MqttBoard(broker, "b-1") as theirs,
    ):
        first.wait_for(READY)
        ours.send_scan()
        second.wait_for_connection("b-1")  # a board that is named in full is asked
        ours.play("e4 e5")
        theirs.play("d4 d5")
        ours.wait_for("e5")
        theirs.wait_for("d5")
        broker.kill()
        first.wait_for_connection("a-1", False)
        for board in ours, theirs:
            board.hang_up()
            board.play("Nf3 Nc6")
        broker.start()
        first.wait_for(READY, 2)
        ours.connect()
        theirs.connect()
        first.wait_for_moves("a-1", "e4 e5 Nf3 Nc6")
        second.wait_for_moves("b-1", "d4 d5 Nf3 Nc6")
        ours.play("Bb5")
        first.wait_for_moves("a-1", "e4 e5 Nf3 Nc6 Bb5")
        assert (list(first.boards()), list(second.boards())) == (["a-1"], ["b-1"])
        assert (first.stop(), second.stop()) == (0, 0)
        assert not [line for line in first.lines + second.lines if "Traceback" in line]


@pytest.mark.slow
def test_a_killed_hall_asks_its_boards_and_ignores_what_the_broker_retained(tmp_path):
    with Mosquitto(tmp_path) as broker, MqttBoard(broker, "b1") as board, MqttBoard(broker, "gone") as gone:
        for each in board, gone:
            each.publish(START, retain=True, qos=1).wait_for_publish(20)
        gone.hang_up()
        with HallProcess(tmp_path / "hall", "--mqtt", broker.url) as hall:
            hall.wait_for_connection("b1")
            board.play("e4 e5")
            board.wait_for("e5")
        board.play("Nf3")
        with HallProcess(tmp_path / "hall", "--mqtt", broker.url) as hall:
            hall.wait_for_moves("b1", "e4 e5 Nf3")
            assert list(hall.boards()) == ["b1"]
            board.hang_up()
            with MqttBoard(broker, "b1") as will:
                will.publish(b"", qos=1).wait_for_publish(20)
            hall.wait_for_connection("b1", False)


@pytest.mark.slow
def test_a_flood_and_bad_names_affect_no_other_board_and_the_password_is_never_shown(tmp_path):
    with Mosquitto(tmp_path, ("ana", "s3/cret")) as broker:
        wrong, right = (broker.url.replace("//", f"//ana:{each}@") for each in ("s3cret", "s3%2Fcret"))
        with HallProcess(tmp_path / "hall", "--mqtt", wrong, "--verbose", "--verbose") as refused:
            refused.wait_for("authorized")
        with (
            HallProcess(tmp_path / "hall", "--mqtt", right, "--verbose") as hall,
            MqttBoard(broker, "good") as good,
            MqttBoard(broker, "loud") as loud,
            MqttBoard(broker, "..") as misnamed,
        ):
            hall.wait_for(READY)
            misnamed.send_scan()
            for payload in [START, b"\xff" * 200_000, *["e2,0\ne2,1\n" * 50] * 500]:
                loud.publish(payload)
            good.send_scan()
            good.play("c4 c5")
            hall.wait_for_moves("good", "c4 c5")
            hall.wait_for("is not a board's name")
        assert not [line for line in refused.lines + hall.lines if "cret" in line.replace("secret", "")]


def test_only_a_clock_proves_that_a_message_came_twice():
    def kept(*messages):
        repeats = Repeats()
        return [each for each in messages if not repeats.is_repeat(each.encode())]

    assert kept("5,e2,0", "5,e2,0", "9,e4,1", "5,e2,0") == ["5,e2,0", "9,e4,1"]
    for messages in (
        ["e2,0", "e2,0", "12,1", "12,1"],
        ["0,e2,0", "0,e2,1", "0,e2,0"],
        ["5,e2,0", "9,e4,1", "# restarted", "5,e2,0"],
        ["5,e2,0", "9,e4,1", f"1,{START}", "5,e2,0"],
    ):
        assert kept(*messages) == messages


def test_the_login_comes_from_the_url_or_the_environment():
    environment = {"PIECETRACK_MQTT_USER": "env", "PIECETRACK_MQTT_PASSWORD": "hidden"}
    assert parse_broker("mqtt://h", {}) == Broker("h", 1883)
    assert parse_broker("mqtts://h/", environment) == Broker("h", 8883, True, "env", "hidden")
    broker = parse_broker("mqtt://a%40b:p%23w@[::1]:9", environment)
    assert broker == Broker("::1", 9, False, "a@b", "p#w")
    assert str(broker) == "mqtt://[::1]:9"
    assert "p#w" not in repr(broker)


@pytest.mark.parametrize(
    "url",
    ["h:1", "http://h:1", "mqtt://", "mqtt://h:0", "mqtt://u:hid/den@h", "mqtt://u:1#hid@h", "mqtt://:hid@h"],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(ValueError, match=r"mqtt://HOST|needs a user") as raised:
        parse_broker(url, {})
    assert "hid" not in str(raised.value)


def test_a_missing_extra_names_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "aiomqtt", None)
    result = CliRunner().invoke(
        main, ["hall", "--data", str(tmp_path / "hall"), "--mqtt", "mqtt://127.0.0.1"]
    )
    assert result.exit_code == 1
    assert "pip install '.[mqtt]'" in result.stderr
    assert not (tmp_path / "hall").exists()
