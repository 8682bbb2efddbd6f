"""`run --events`, the route that streams the same events, and the examples that read them."""

import fcntl
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from itertools import islice

import httpx
import pytest
from fake_boards import START, SocketBoard, wait_until
from paths import ROOT
from run_process import COMMAND, rows, stored_games, stored_moves
from websockets.sync.client import connect

from piecetrack import FalseStart, Fault, Faulted, event_to_json

MATE = f"0,{START}\n" + rows("f2f3 e7e5 g2g4 d8h4")


@contextmanager
def running(folder):
    with SocketBoard() as board:
        flags = ["--port", board.port, "--data", folder, "--listen", "127.0.0.1:0", "--events"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, "run", *flags], text=True, **pipes) as run:
            try:
                url = next(found[0] for line in run.stderr if (found := re.search(r"http://\S+/", line)))
                yield run, board, url
            finally:
                run.kill()


def example(name, *arguments, **options):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def test_the_output_and_the_route_give_the_same_events(tmp_path):
    with (
        running(tmp_path) as (run, board, url),
        httpx.stream("GET", f"{url}api/events", timeout=20) as stream,
        connect(f"ws{url[4:]}api/events") as socket,
    ):
        assert httpx.get(f"{url}api/events", headers={"Origin": "http://other.invalid"}).status_code == 403
        board.send(MATE)
        lines = list(islice(run.stdout, 10))
        run.terminate()
        assert (run.stdout.read(), run.wait(20)) == ("", 0)
        assert stream.read().decode().splitlines(keepends=True) == lines == list(socket)
    events = [json.loads(line) for line in lines]
    assert [event["event"] for event in events] == ["began", *["lifted", "moved"] * 4, "ended"]
    assert (events[1]["piece"], events[1]["cell"], events[2]["ply"]) == ("white:P6", "f2", 0)
    assert events[2]["move"].keys() == stored_games(tmp_path)[0]["moves"][0].keys()
    with example("read_events.py", stdin=subprocess.PIPE) as reader:
        assert reader.communicate("".join(lines))[0].splitlines()[-1] == "f3 e5 g4 Qh4# 0-1"


@pytest.mark.skipif(sys.platform != "linux", reason="it sets the size of a pipe")
@pytest.mark.parametrize(("closed", "warning"), [(True, "no longer printed"), (False, "left out at the end")])
def test_a_closed_or_unread_pipe_stops_no_recording(tmp_path, closed, warning):
    moves = "a2a3 a7a6 b2b3 b7b6 c2c3 c7c6 d2d3 d7d6 e2e3 e7e6 f2f3 f7f6 g2g3 g7g6 h2h3 h7h6"
    with running(tmp_path) as (run, board, url):
        fcntl.fcntl(run.stdout, fcntl.F_SETPIPE_SZ, 4096)
        if closed:
            run.stdout.close()
        board.send(f"0,{START}\n" + rows(moves))
        wait_until(lambda: len(httpx.get(f"{url}api/game").json()["moves"]) == 16)
        run.terminate()
        assert run.wait(20) == 0
        assert run.stderr.read().count(warning) == 1
    assert stored_moves(tmp_path) == [moves]


def test_an_event_as_json():
    assert event_to_json(FalseStart(5)) == {"event": "falsestart", "at_ms": 5}
    assert event_to_json(Faulted(5, Fault("f3", "dead")))["fault"] == {"cell": "f3", "kind": "dead"}


def test_the_session_example():
    with SocketBoard() as board, example("react_to_moves.py", board.port) as program:
        try:
            board.send(MATE)
            lines = program.communicate(timeout=20)[0].splitlines()
        finally:
            program.kill()
    assert lines[-3:] == ["black:Q is lifted from d8", "Qh4# was played", "The result is 0-1"]
