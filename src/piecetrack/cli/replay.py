"""`piecetrack replay`: a capture in, games out."""

import asyncio
import json
import sys
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

import click

from piecetrack.cli.flags.game import GameFlags, game_flags, setup_from, setup_from_file
from piecetrack.core.errors import FileError
from piecetrack.core.readings import Sensor
from piecetrack.core.text import listed, printable
from piecetrack.formats.descriptions import format_time
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.formats.headers import header_lines
from piecetrack.formats.jsonl import stored_game_to_json
from piecetrack.games import GAMES
from piecetrack.hardware.analogue.board import AnalogueBoard
from piecetrack.hardware.analogue.patterns import patterns_in
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.reader import parse_board
from piecetrack.hardware.capture.reader import CaptureEntry, CaptureOpening, read_capture
from piecetrack.hardware.capture.replayer import CaptureReplayer
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.hardware.stale_tags import StaleTags
from piecetrack.record.setup import Setup
from piecetrack.server.session import Session
from piecetrack.storage.journal import Journal
from piecetrack.storage.reader import JournalReader
from piecetrack.terminal.messages import warn

_ENTRIES_PER_WRITE = 5000
_SETTLING_SECONDS = 2.0
"""Time that passes after the last bytes, since most boards send none while a piece stands still."""


@click.command()
@click.argument("path", metavar="FILE")
@click.option("--name", metavar="BOARD", help="Which board, in a hall's capture.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["pgn", "jsonl", "trace"], case_sensitive=False),
    default="pgn",
    show_default=True,
    help="Each game in its own format, a JSON object a line, or the readings.",
)
@game_flags
def replay(path: str, name: str | None, output_format: str, **flags: Unpack[GameFlags]) -> None:
    """Read the bytes that --capture saved again, and print their games.

    What piecetrack said about the board goes to standard error. No stored game is changed.
    """
    trace = _TracePrinter() if output_format == "trace" else None
    with TemporaryDirectory(prefix="piecetrack-") as folder:
        for _, run in groupby(_entries_by_run(path, name), key=lambda numbered: numbered[0]):
            first = next(entries := (entry for _, entry in run))
            assert first.opened
            board, setup = _board_and_setup(path, first.opened, flags)
            with Journal(folder, setup) as journal:
                asyncio.run(_replay_run(journal, board, chain([first], entries), trace))
        games = [each for each in JournalReader(Path(folder)).stored_games() if each.is_played]
    if trace:
        return
    for game in games:
        if output_format == "jsonl":
            print(json.dumps({"trace": path, **stored_game_to_json(game)}))
        else:
            sys.stdout.write(stored_game_to_text(game))
    if not games:
        warn(f"{path}: no game found. If it begins in mid-game, give --start; or try --format trace")


def _entries_by_run(path: str, name: str | None) -> Iterator[tuple[int, CaptureEntry]]:
    """The chosen board's entries from its first opening in each run, with a number for that run."""
    run, opened_in = 0, 0
    names: dict[str, str] = {}
    for entry in read_capture(path, warn):
        run += entry.capture is not None
        if entry.opened:
            names[entry.name.lower()] = entry.name
        chosen = next(iter(names), "") if name is None else name.lower()
        if entry.capture is None and entry.name.lower() == chosen:
            opened_in = run if entry.opened else opened_in
            if opened_in == run:
                yield run, entry
    boards = listed([each for each in names.values() if each])
    if not names:
        raise FileError(path, None, "no board was connected while it was captured")
    if not opened_in or (name is None and len(names) > 1):
        cure = f"choose one of its boards with --name: {boards}" if boards else "only a hall's takes --name"
        raise FileError(path, None, cure)


def _board_and_setup(path: str, opened: CaptureOpening, flags: GameFlags) -> tuple[Board, Setup]:
    if flags["game"] is None and flags["pieces"] is None and opened.game in GAMES:
        flags = GameFlags(game=opened.game, start=flags["start"] or opened.start, pieces=None)
    from_file = setup_from_file(flags["game"])
    board = parse_board(opened.board, f"the board in {path}", from_file.layout if from_file else None)
    setup = setup_from(flags, sensor=board.sensor, storage=board.storage, size=board.stated_size)
    return board.fitted_to(setup.layout), setup


class _TracePrinter:
    """Prints each change of a cell. A later run's times go on from those of the one before."""

    def __init__(self) -> None:
        self._states: dict[str, str] | None = None
        self._ms = self._offset = 0

    def begin_run(self, setup: Setup) -> None:
        self._offset = self._ms
        if self._states is None:
            self._states = {}
            print(*header_lines(setup), "ms,cell,state", sep="")

    def add(self, reading: CellStates) -> None:
        assert self._states is not None
        self._ms = max(self._ms, self._offset + round(1000 * reading.arrived))
        for cell, state in reading.states.items():
            if state != self._states.get(cell, "0"):
                print(f"{self._ms},{cell},{state}")
        self._states.update(reading.states)


async def _replay_run(
    journal: Journal, board: Board, entries: Iterator[CaptureEntry], trace: _TracePrinter | None
) -> None:
    now = 0.0
    stale_tags = StaleTags({}) if board.sensor == Sensor.TAG else None
    async with Session(journal, lambda: now) as session:
        analogue = AnalogueBoard(lambda: patterns_in(session.history, session.default_setup))
        replayer = CaptureReplayer(board, session.cells, analogue)
        if trace:
            trace.begin_run(session.default_setup)
        for count, entry in enumerate(entries, 1):
            now = max(now, entry.ms / 1000)
            signals = stale_tags.corrected(replayer.feed(entry)) if stale_tags else replayer.feed(entry)
            for signal in signals:
                if isinstance(signal, ConnectionStatus):
                    print(f"{format_time(round(entry.ms))}  {printable(signal.message)}", file=sys.stderr)
                elif trace and isinstance(signal, CellStates):
                    trace.add(signal)
            if not trace:
                session.receive(signals)
                if not count % _ENTRIES_PER_WRITE:
                    await session.current_view()
        now += _SETTLING_SECONDS
        await session.current_view()
        while session.second_looks.is_busy:  # or the result would depend on the machine's speed
            await session.second_looks.wait(_SETTLING_SECONDS)
            await session.current_view()
    if replayer.skipped:
        warn(f"lines or frames that made no sense: {replayer.skipped}")
