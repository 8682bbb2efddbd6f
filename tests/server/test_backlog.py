"""A session and a board that keeps a backlog, on a clock that only the test moves."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import pytest
from paths import SAMPLES

from piecetrack import Journal
from piecetrack.hardware.board import Board
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.server.session import Session
from piecetrack.server.update import Listener
from piecetrack.storage import writer
from piecetrack.storage.journal_file import JournalFile
from piecetrack.table.commands.clock import SetClock
from piecetrack.table.commands.moves import Correct

START = "0," + "1" * 16 + "0" * 32 + "1" * 16
# 1. e4 d5 2. exd5 Qxd5, with a slide, and two squares that change in one scan.
ROWS = [
    *("10000,e2,0", "10100,e3,1", "10160,e3,0", "10160,e4,1", "20000,d7,0", "20400,d5,1"),
    *("30000,d5,0", "30300,e4,0", "30600,d5,1", "40000,d5,0", "40300,d8,0", "40600,d5,1"),
]
MOVES = ["e4", "d5", "exd5", "Qxd5"]


def ms_of(line):
    return int(line.split(",")[0])


class BoardLink(Listener):
    """The host's clock and the board's agree, unless a test says otherwise."""

    def __init__(self, journal, ms):
        self.ms, self.receipts = ms, []
        self.session = Session(journal, lambda: self.ms / 1000)
        self.session.add_listener(self)

    def on_stored(self, moment):
        self.receipts.append(moment)

    async def connect(self, ms, run="a1", board_ms=None):
        self.ms = ms
        self.driver = BoardDriver("oak", Board(), self.session.cells, ms / 1000)
        self.session.receive([ConnectionStatus(False, "lost"), ConnectionStatus(True, "connected")])
        await self.send(f"{board_ms or ms},backlog={run}")

    async def send(self, *lines):
        """The session has its turn after each line, as it may in a hall."""
        for line in lines:
            self.session.receive(self.driver.feed(f"{line}\n".encode(), self.ms / 1000))
            await self.wait(self.ms)

    async def send_live(self, *lines):
        for line in lines:
            await self.wait(ms_of(line))
            await self.send(line)

    async def wait(self, ms):
        self.ms = ms
        self.session.receive([])
        for _ in range(4):
            await asyncio.sleep(0)

    async def game(self):
        await self.wait(self.ms + 1000)
        return (await self.session.current_view()).stored_game.game

    async def times_left(self):
        return (await self.session.current_view()).clock.at(self.session.now).left


@asynccontextmanager
async def linked(folder, ms=0):
    with Journal(folder) as journal:
        link = BoardLink(journal, ms)
        async with link.session:
            await link.connect(ms)
            yield link


def stored_rows(folder):
    files = sorted(folder.glob("*.journal"))
    return [row for file in files for each in JournalFile(file).records for row in each.get("read", ())][32:]


def check_each_once(folder, game):
    assert ([move.text for move in game.moves], game.variations) == (MOVES, ())
    assert [row[1:] for row in stored_rows(folder)] == [row.split(",")[1:] for row in ROWS]


@pytest.mark.parametrize("cut", range(len(ROWS) + 1))
def test_what_comes_again_after_a_reconnection_is_taken_once(tmp_path, cut):
    async def run():
        async with linked(tmp_path) as link:
            await link.send_live(START, *ROWS[:cut])
            await link.wait(59_000)
            await link.session.current_view()  # time passes, even for a piece in the middle of a slide
            await link.connect(60_000)
            await link.send(START, *ROWS, "60000,sent")
            check_each_once(tmp_path, await link.game())
        with Journal(tmp_path) as journal:
            check_each_once(tmp_path, journal.table.game)

    asyncio.run(run())


def test_so_it_is_wherever_a_power_cut_ends_the_journal(tmp_path):
    async def run():
        async with linked(tmp_path / "whole") as link:
            await link.send(START)
            for row in ROWS:
                await link.send_live(row)
                await link.session.current_view()
        [file] = (tmp_path / "whole").glob("*.journal")
        lines = file.read_bytes().splitlines(keepends=True)
        for count in range(1, len(lines) + 1):
            folder = shutil.copytree(tmp_path / "whole", tmp_path / str(count))
            (folder / file.name).write_bytes(b"".join(lines[:count]))
            async with linked(folder, 60_000) as link:
                await link.send(START, *ROWS, "60000,sent")
                check_each_once(folder, await link.game())

    asyncio.run(run())


def test_where_the_board_had_got_to_outlasts_an_idle_start_and_an_edit(tmp_path):
    async def run():
        async with linked(tmp_path) as link:
            await link.send_live(START, *ROWS[:9])
        async with linked(tmp_path, 50_000) as link:
            await link.session.execute(SetClock(control="5+0"))
        with Journal.for_editing(tmp_path) as journal:
            journal.table.set_tags({"White": "Ana"})
        async with linked(tmp_path, 60_000) as link:
            await link.send(START, *ROWS, "60000,sent")
            check_each_once(tmp_path, await link.game())

    asyncio.run(run())


def test_a_board_that_has_restarted_is_believed_from_its_first_line(tmp_path):
    async def run():
        async with linked(tmp_path) as link:
            await link.send_live(START, *ROWS[:6])
            await link.connect(30_000, "b2", board_ms=5000)
            await link.send("1000,g1,0", "1400,f3,1", "5000,sent")
            assert [move.text for move in (await link.game()).moves] == ["e4", "d5", "Nf3"]

    asyncio.run(run())


@pytest.mark.parametrize("cut", [2, 4, 7, 9])
@pytest.mark.parametrize("has_table_moved_on", [False, True])
def test_an_outage_costs_neither_player_any_time(tmp_path, cut, has_table_moved_on):
    async def run():
        async with linked(tmp_path) as link:
            await link.send(START)
            await link.session.execute(SetClock(control="5+0"))
            await link.send_live(*ROWS[:cut])
            await link.wait(100_000)
            if has_table_moved_on:
                await link.session.current_view()
            await link.connect(100_000)
            await link.send(START, *ROWS, "100000,sent")
            await link.game()
            # White has thought for 10.2 s and then for 60.4 s, and Black for 10.24 s and 10 s.
            white, black = await link.times_left()
            assert white == pytest.approx(300_000 - 70_600, abs=50)
            assert black == pytest.approx(300_000 - 20_240, abs=50)

    asyncio.run(run())


def test_nor_does_a_connection_that_stalls_in_the_middle_of_a_line(tmp_path):
    async def run():
        async with linked(tmp_path) as link:
            await link.send_live(START, *ROWS[:4])
            assert link.driver.feed(b"200", 20) == link.driver.feed(b"", 22) == []
            await link.wait(28_000)
            await link.send("00,d7,0", ROWS[5], "28000,sent")
            game = await link.game()
            assert [(move.text, move.done_ms) for move in game.moves] == [
                ("e4", 10_160),
                ("d5", pytest.approx(20_400, abs=50)),
            ]
            assert link.session.now == pytest.approx(29_000, abs=50)

    asyncio.run(run())


def test_a_backlog_that_is_never_finished_holds_back_no_move_for_long(tmp_path):
    async def run():
        async with linked(tmp_path, 60_000) as link:
            await link.send(START, *ROWS)
            await link.wait(66_000)
            check_each_once(tmp_path, await link.game())

    asyncio.run(run())


def test_a_receipt_waits_for_the_disk(tmp_path, monkeypatch):
    def refuse(file):
        raise OSError(28, "No space left on device")

    async def run():
        async with linked(tmp_path) as link:
            await link.send_live(START, ROWS[0], "10001,sent")
            await link.session.current_view()
            assert link.receipts == []  # a lift is written at once, but synced later
            with monkeypatch.context() as patch:
                patch.setattr(writer, "sync_to_disk", refuse)
                await link.send_live(*ROWS[1:4], "10200,sent")
                await link.game()
                assert link.session.update.storage_error
                assert link.receipts == []
            await link.session.current_view()
            assert link.receipts == [("a1", 10_200)]

    asyncio.run(run())


@pytest.mark.parametrize("entered", [["d5"], ["d5", "exd5"], ["d5", "exd5", "Qxd5"]])
def test_moves_that_the_arbiter_has_entered_meanwhile_are_not_played_twice(tmp_path, entered):
    async def run():
        async with linked(tmp_path) as link:
            await link.send_live(START, *ROWS[:4])
            await link.wait(50_000)
            for ply, move in enumerate(entered, 1):
                await link.session.execute(Correct(ply=ply, move=move))
            await link.connect(60_000)
            await link.send(START, *ROWS, "60000,sent")
            await link.wait(70_000)
            await link.send_live("71000,g1,0", "71400,f3,1")
            game = await link.game()
            assert ([move.text for move in game.moves], game.variations) == ([*MOVES, "Nf3"], ())

    asyncio.run(run())


def test_the_sample_journal_takes_up_its_backlog(tmp_path):
    async def run():
        folder = shutil.copytree(SAMPLES / "journal-version-4-backlog", tmp_path / "games")
        async with linked(folder, 60_000) as link:
            await link.send(START, *ROWS, "60000,sent")
            check_each_once(folder, await link.game())

    asyncio.run(run())
