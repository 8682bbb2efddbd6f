"""The library's `Session`, on a loopback socket."""

import asyncio
import errno
import os

import pytest
from fake_boards import START, SocketBoard
from paths import ROOT
from run_process import rows

from piecetrack import (
    CommandError,
    Dropped,
    FileError,
    JournalError,
    Lifted,
    Moved,
    PortError,
    Session,
    Setup,
    SetupError,
    Withdrawn,
)
from piecetrack.server import event_feed

FOX = {"game": "free", "pieces": ("red:fox", "blue:hen"), "start": "a1 c3", "size": (3, 3)}


def play(check, **options):
    async def run():
        with SocketBoard() as board:
            async with asyncio.timeout(20), Session(board.port, **options) as session:
                return await check(session, board)

    return asyncio.run(run())


async def until(session, kind):
    events = []
    while not (events and isinstance(events[-1], kind)):
        events.append(await anext(session))
    return events


def lifts(events):
    return [(event.piece, event.cell) for event in events if isinstance(event, Lifted)]


def test_events_the_table_and_commands_across_a_restart(tmp_path):
    async def first(session, board):
        board.send(f"0,{START}\n" + rows("e2e4 e7e5"))
        events = await until(session, Moved) + await until(session, Moved)
        assert [type(event).__name__ for event in events] == ["Began", "Lifted", "Moved", "Lifted", "Moved"]
        assert lifts(events) == [("white:P5", "e2"), ("black:P5", "e7")]
        assert events[2].move.done_ms - events[1].at_ms == 500
        assert (session.table.mode, session.trouble) == ("play", None)
        with pytest.raises(JournalError):
            await Session(board.port, data=tmp_path).__aenter__()
        with pytest.raises(CommandError, match="no command"):
            await session.command("fly")
        await session.command("take_back", plies=1)
        assert set(session.table.lights) == {"e5", "e7"}
        session.stop()
        assert [type(event) async for event in session] == [Withdrawn]

    async def second(session, board):
        return [move.text for move in session.table.game.moves]

    play(first, data=tmp_path)
    assert play(second, data=tmp_path) == ["e4"]


@pytest.mark.parametrize(
    ("setup", "lines", "lift"),
    [
        ({"sensor": "touch"}, "5000,g1,1 5100,g1,0 5900,f3,1 6000,f3,0", ("white:N2", "g1")),
        (FOX, "0,a1,1 0,c3,1 5000,a1,0 5900,b2,1", ("red:fox", "a1")),
        (FOX | {"sensor": "colour"}, "0,a1,w 0,c3,b 5000,a1,0 5900,b2,w", ("red:fox", "a1")),
        (FOX | {"sensor": "touch"}, "0,b1,0 5000,a1,1 5100,a1,0 5900,b2,1 6000,b2,0", ("red:fox", "a1")),
    ],
)
def test_a_lift_comes_before_its_move_on_other_boards(setup, lines, lift):
    async def check(session, board):
        board.send("\n".join([*lines.split(), "20000,b1,0\n"]))
        events = await until(session, Moved)
        session.stop()
        assert lifts(events) == [lift]
        assert not lifts([event async for event in session])

    play(check, game=Setup(**setup))


@pytest.mark.parametrize(("period", "count"), [(20, 1), (200, 1), (3000, 3)])
def test_a_flickering_sensor_is_one_lift_but_a_piece_may_be_lifted_again(period, count):
    async def check(session, board):
        changes = (f"{5000 + n * period},b1,{n % 2}\n" for n in range(6 if count > 1 else 200))
        board.send(f"0,{START}\n{''.join(changes)}" + rows("e2e4", 90_000))
        assert lifts(await until(session, Moved)).count(("white:N1", "b1")) in (count, count - (period < 50))

    play(check)


def test_castling_lifts_no_piece_that_has_landed():
    async def check(session, board):
        board.send(f"0,{START}\n" + rows("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1 h1f1 g8f6"))
        events = await until(session, Moved)
        while events[-1].move.text != "Nf6":
            events += await until(session, Moved)
        assert not {"g1", "f1"} & {cell for _, cell in lifts(events)[6:]}

    play(check)


def test_a_move_is_announced_only_once_it_is_stored(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "full")

    async def check(session, board):
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            board.send(f"0,{START}\n" + rows("e2e4 e7e5"))
            moved = asyncio.create_task(until(session, Moved))
            while "stored" not in (session.trouble or ""):
                await asyncio.sleep(0.01)
            assert not moved.done() and not session.table.game.moves
        assert (await moved)[-1].move.text == "e4"

    play(check)


def test_a_reader_that_falls_behind_is_told(monkeypatch):
    monkeypatch.setattr(event_feed, "MOST_UNREAD", 2)

    async def check(session, board):
        board.send(f"0,{START}\n" + rows("e2e4 e7e5"))
        while len(session.table.game.moves) < 2:
            await asyncio.sleep(0.01)
        session.stop()
        dropped, *kept = [event async for event in session]
        assert (dropped, len(kept)) == (Dropped(kept[0].at_ms, 3), 2)

    play(check)


def test_errors_say_what_is_wrong_and_leave_the_folder_free(tmp_path):
    with pytest.raises(SetupError):
        Session(game="ludo")
    with pytest.raises(SetupError):
        Session(sensor="smell")
    with pytest.raises(FileError):
        Session(game=tmp_path / "none.toml")
    with pytest.raises(RuntimeError, match="async with"):
        Session().stop()

    async def check():
        with pytest.raises(PortError, match="no-port"):
            await Session(str(tmp_path / "no-port"), data=tmp_path).__aenter__()
        async with Session(str(tmp_path / "no-port"), data=tmp_path, wait=True) as session:
            assert session.trouble

    asyncio.run(check())


def test_a_tagged_piece_is_lifted_from_a_shared_cell():
    async def check(session, board):
        others = "04B7C1+04C93D+04D85F"
        board.send(f"0,start,04A224+{others}\n5000,start,{others}\n5900,straight-2,04A224\n20000,mill-1,0\n")
        events = await until(session, Moved)
        assert (lifts(events), events[-1].move.move) == ([("red:car", "start")], "start-straight-2")

    play(check, game=ROOT / "examples" / "race.toml", sensor="tag")
