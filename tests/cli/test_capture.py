"""`--capture` and `piecetrack replay`."""

import json
import os

import pytest
from click.testing import CliRunner
from fake_boards import START, SocketBoard, wait_until
from hall_process import HallProcess
from paths import ROOT
from run_process import RunProcess, rows, stored_moves
from wired_makes import PIECES, TaggedSet

from piecetrack.cli import main
from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.capture import writer
from piecetrack.hardware.capture.writer import BoardCapture, CaptureFile
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.protocols.certabo import CertaboProtocol

SAMPLE = ROOT / "tests/samples/capture-version-1.jsonl"
KEY = "0123456789abcdef0123"


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def replayed(path, *flags):
    result = command("replay", path, "--format", "jsonl", *flags)
    assert result.exit_code == 0, result.output
    games = map(json.loads, result.stdout.splitlines())
    return [" ".join(move["move"] for move in game["moves"]) for game in games]


def captured(path, direction):
    entries = map(json.loads, filter(None, path.read_text().splitlines()))
    return b"".join(bytes.fromhex(entry.get(direction, "")) for entry in entries)


def write_capture(path, board, reads, memory=None):
    """One read a second."""
    with CaptureFile(str(path), pytest.fail) as file:
        began = -file.ms(0) / 1000 + 1
        capture = BoardCapture(file).opened("PORT", board, memory or BoardMemory(), began, has_packets=False)
        for second, data in enumerate(reads):
            capture.received(data, began + second)


@pytest.mark.slow
def test_a_replay_gives_the_game_that_was_recorded_over_a_disconnection_and_a_restart(tmp_path):
    path, data = tmp_path / "capture.jsonl", tmp_path / "data"
    with SocketBoard() as board:
        with RunProcess(board.port, data, "--capture", str(path)) as run:
            board.send(f"0,{START}\n\xff\n" + rows("e2e4"))
            board.wait_for("T,1. e4")
            board.unplug()
            board.plug_in()
            board.send(rows("e7e5", 20_000))
            run.wait_for("1... e5")
            assert run.stop() == 0
        board.unplug()
        board.plug_in()
        with RunProcess(board.port, data, "--capture", str(path)) as run:
            board.send(rows("g1f3", 30_000))
            run.wait_for("2. Nf3")
            assert run.stop() == 0
    assert replayed(path) == stored_moves(data) == ["e2e4 e7e5 g1f3"]
    assert captured(path, "received").startswith(f"0,{START}\n\xff\n".encode())
    assert b"T,1. e4\n" in captured(path, "sent")
    said = command("replay", path).stderr
    assert "closed the connection" in said
    assert "made no sense: 1" in said


@pytest.mark.slow
def test_a_halls_capture_has_each_board_and_no_key(tmp_path):
    path = tmp_path / "capture.jsonl"
    with HallProcess(tmp_path / "hall", "--capture", str(path)) as hall:
        with hall.dial(f"one {KEY}") as one, hall.dial("two") as two:
            wait_until(lambda: "?" in one.lines and "?" in two.lines)
            one.send(f"@one {KEY}\n")
            one.play("e4")
            two.play("d4")
            hall.wait_for_moves("one", "e4")
            hall.wait_for_moves("two", "d4")
        assert hall.stop() == 0
    assert KEY not in path.read_text() + captured(path, "received").decode()
    assert (replayed(path, "--name", "ONE"), replayed(path, "--name", "two")) == (["e2e4"], ["d2d4"])
    for flags in (), ("--name", "three"):
        result = command("replay", path, *flags)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "with --name" in result.stderr


def test_a_key_is_hidden_however_it_is_divided(tmp_path):
    data = f"e2,0\n@board-1 {KEY}\r\ne4,1\n".encode()
    for size in 1, 2, 7, 100:
        path = tmp_path / f"{size}.jsonl"
        write_capture(path, Board(), [data[at : at + size] for at in range(0, len(data), size)])
        assert captured(path, "received") == data.replace(KEY.encode(), b"*" * len(KEY))


def test_a_capture_carries_the_tags_that_were_learned_before_it(tmp_path):
    pieces, protocol = TaggedSet(), CertaboProtocol()
    protocol.feed(pieces(PIECES) * 8)
    before = PIECES[:36] + "P" + PIECES[37:52] + "0" + PIECES[53:]
    after = before[:12] + "0" + before[13:28] + "p" + before[29:]
    reads = [pieces(before) * 2, b"", pieces(after) * 2]
    write_capture(path := tmp_path / "c", Board(Sensor.PIECE, wire="certabo"), reads, protocol.memory)
    assert replayed(path, "--start", "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1") == ["e7e5"]


def test_the_sample_replays_as_a_game_and_as_a_trace(tmp_path):
    assert replayed(SAMPLE) == ["e2e4 e7e5"]
    (trace := tmp_path / "trace.csv").write_text(command("replay", SAMPLE, "--format", "trace").stdout)
    assert "1... e5" in command("decode", trace).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_capture_that_was_saved_again_and_cut_short_still_replays(tmp_path, encoding):
    (path := tmp_path / "c").write_text(SAMPLE.read_text() + '{"ms":9', encoding=encoding, newline="\r\n")
    assert replayed(path) == ["e2e4 e7e5"]
    assert "damaged" in command("replay", path).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is no capture"),
        ("1. e4 *\n", "is no capture"),
        ('{"capture": 2}\n', "newer piecetrack"),
        ('{"capture": 1}\n{"ms": 1, "received": "00"}\n', "no board was connected"),
        ('{"capture": 1}\n{"opened": {"port": "P", "board": "wire = 7"}}\n', "wire"),
    ],
)
def test_what_cannot_be_replayed_says_why(tmp_path, text, cause):
    (path := tmp_path / "c").write_text(text)
    result = command("replay", path)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_capture_is_never_added_to_another_file(tmp_path):
    (path := tmp_path / "games.pgn").write_text("1. e4 *\n")
    result = command("doctor", "--port", tmp_path / "absent", "--capture", path)
    assert (result.exit_code, path.read_text()) == (1, "1. e4 *\n")
    assert "is no capture" in result.stderr


def test_a_capture_ends_at_its_limit_with_one_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MOST_BYTES", 500)
    warnings = []
    with CaptureFile(str(path := tmp_path / "c"), warnings.append) as file:
        for ms in range(100):
            file.add(ms=ms, received="00")
    assert len(warnings) == 1
    assert 500 <= path.stat().st_size < 600


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_ends_a_capture_with_one_warning():
    warnings = []
    with CaptureFile("/dev/full", warnings.append) as file:
        file.add(ms=0, received="00")
    assert len(warnings) == 1
    assert "No space" in warnings[0]
