"""`piecetrack analyse`: have an engine find the turning points of stored games."""

import asyncio
import json
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from piecetrack.cli.flags.plugins import engine_program_flags
from piecetrack.core.errors import CommandError, JournalError
from piecetrack.core.text import printable
from piecetrack.formats.analysis_report import analysis_lines, analysis_to_json
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.plugins.engine.analysis_plugin import OFF_WHILE_ONLINE, require_analysable
from piecetrack.plugins.engine.analyst import analyse_game
from piecetrack.plugins.engine.fair_play import is_unfinished_online
from piecetrack.plugins.engine.settings import EngineSettings
from piecetrack.plugins.engine.uci import UciEngine, find_engine
from piecetrack.record.analysis import DEPTHS, USUAL_DEPTH, Analysis
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.analysis_files import AnalysisFiles
from piecetrack.storage.data_folder import DataFolder, FolderInUseError
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.reader import default_folder

_LOOK_SECONDS = 2.0
"""How often the journal is read, to see whether a Lichess game has begun."""


@click.command()
@click.argument("numbers", metavar="[NUMBER]...", nargs=-1, type=click.IntRange(1))
@click.option("--data", metavar="DIR", help="Where games are kept. By default, your data folder.")
@click.option(
    "--depth",
    type=click.IntRange(DEPTHS[0], DEPTHS[-1]),
    default=USUAL_DEPTH,
    show_default=True,
    help="How many plies the engine looks ahead.",
)
@click.option("--again", is_flag=True, help="Replace the stored evaluations, as for another engine.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "pgn", "jsonl"], case_sensitive=False),
    default="text",
    show_default=True,
)
@engine_program_flags
def analyse(
    numbers: tuple[int, ...],
    data: str | None,
    depth: int,
    again: bool,
    output_format: str,
    engine_path: str | None,
    engine_arg: tuple[str, ...],
    engine_option: dict[str, str],
) -> None:
    """Have an engine find the turning points of stored games, by default the latest.

    The evaluations are kept, so the page and `piecetrack games --format pgn` have them too.
    """
    store = GameStore(default_folder() if data is None else Path(data))
    files, settings = AnalysisFiles(store.folder), EngineSettings(engine_arg, engine_option)
    _require_no_hall(store.folder)
    for number in _chosen(store, numbers):
        _require_offline(store)
        stored_game = store.game(number)
        analysis = Analysis.of(stored_game.game) if again else files.read(stored_game)
        if analysis.lacking(depth):
            engine = UciEngine(find_engine(engine_path), None, settings)
            with _progress_bar(number, analysis, depth) as on_progress:
                work = analyse_game(engine, files, number, analysis, depth, on_progress)
                analysis = asyncio.run(_while_offline(store, work))
            stored_game = store.game(number)  # it may have been edited meanwhile
        _print(stored_game, Analysis.of(stored_game.game, analysis), output_format)


def _chosen(store: GameStore, numbers: tuple[int, ...]) -> list[int]:
    """All are checked first, so that a mistyped number is not found only after the others' work."""
    chosen = [*dict.fromkeys(numbers)] or [each.number for each in store.summaries() if each.plies][-1:]
    if not chosen:
        raise JournalError(f"no game is stored in {store.folder}")
    for number in chosen:
        require_analysable(store.game(number))
    return chosen


def _require_no_hall(folder: Path) -> None:
    boards = folder.resolve().parent
    if boards.name == "boards" and (boards.parent / "lock").exists():
        hall = DataFolder(boards.parent)
        try:
            hall.lock()
        except FolderInUseError:
            raise CommandError("analysis is off in a hall: analyse its games once it has stopped") from None
        hall.release()


def _require_offline(store: GameStore) -> None:
    if (last := store.last_begun()) and is_unfinished_online(last):
        raise CommandError(f"{OFF_WHILE_ONLINE}, and game {last.number} is one that has no result yet")


async def _while_offline(store: GameStore, work: Coroutine[None, None, Analysis]) -> Analysis:
    task = asyncio.create_task(work)
    try:
        while not task.done():
            await asyncio.wait([task], timeout=_LOOK_SECONDS)
            await asyncio.to_thread(_require_offline, store)
    finally:
        task.cancel()
        await asyncio.wait([task])
    return task.result()


@contextmanager
def _progress_bar(number: int, first: Analysis, depth: int) -> Iterator[Callable[[Analysis], None]]:
    columns = f"Game {number}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        row = bar.add_task("", total=first.positions, completed=first.searched(depth))
        yield lambda analysis: bar.update(row, completed=analysis.searched(depth))


def _print(stored_game: StoredGame, analysis: Analysis, output_format: str) -> None:
    if output_format == "pgn":
        print(stored_game_to_text(stored_game, analysis=analysis), end="", flush=True)
    elif output_format == "jsonl":
        print(json.dumps(analysis_to_json(stored_game, analysis)), flush=True)
    else:
        print(*map(printable, analysis_lines(stored_game, analysis)), sep="\n", flush=True)
