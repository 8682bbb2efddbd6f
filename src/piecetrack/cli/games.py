"""`piecetrack games`: list and export the stored games, or list those of a file."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from piecetrack.cli.flags.header import encoding_flag
from piecetrack.core.errors import FileError, JournalError
from piecetrack.core.text import excerpt, printable
from piecetrack.formats.descriptions import describe_sides, describe_win
from piecetrack.formats.game_list import FileListEntry, described, numbered
from piecetrack.formats.game_records import read_games, stored_game_to_text
from piecetrack.formats.headers import header_lines
from piecetrack.formats.jsonl import stored_game_to_json
from piecetrack.formats.presses import Press, press_line
from piecetrack.games import FREE
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.analysis_files import AnalysisFiles
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.reader import default_folder
from piecetrack.storage.summary import GameSummary
from piecetrack.terminal.messages import warn


@click.command()
@click.argument("numbers", metavar="[NUMBER]...", nargs=-1, type=click.IntRange(1))
@click.option(
    "--data",
    metavar="DIR",
    multiple=True,
    help="Where games are kept. By default, your data folder. Give it again for more folders.",
)
@click.option("--file", "path", metavar="FILE", help="List the games of this PGN, PDN or SGF file instead.")
@encoding_flag
@click.option("--find", metavar="TEXT", default="", help="Only games with this text in a tag, in any case.")
@click.option("--deleted", is_flag=True, help="Only the deleted games, which are otherwise left out.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["list", "pgn", "pdn", "sgf", "jsonl", "trace"], case_sensitive=False),
    default="list",
    show_default=True,
    help="trace gives the raw readings of one game, by default the latest, for a bug report.",
)
def games(
    numbers: tuple[int, ...],
    data: tuple[str, ...],
    path: str | None,
    encoding: str | None,
    find: str,
    deleted: bool,
    output_format: str,
) -> None:
    """List or export the games that were recorded live, oldest first."""
    if path is not None:
        if data or deleted or output_format != "list":
            raise click.UsageError("--file only lists, so it can't go with --data, --deleted or --format")
        _print_file(path, encoding, numbers, find)
        return
    if encoding:
        raise click.UsageError("--encoding needs --file")
    folders = {Path(each).resolve(): Path(each) for each in data}
    stores = [GameStore(folder) for folder in folders.values() or [default_folder()]]
    if output_format == "trace" and len(numbers) > 1:
        raise click.UsageError("a trace holds one game: give one number")
    if len(stores) > 1 and output_format == "trace":
        raise click.UsageError("a trace holds one game: give one --data")
    if len(stores) > 1 and numbers:
        raise click.UsageError("each folder numbers its own games: give one --data with a NUMBER")
    chosen = {store: _chosen(store, numbers, find, deleted) for store in stores}
    if output_format == "trace" and (chosen[stores[0]] or not (find or deleted)):
        _print_trace(stores[0], chosen[stores[0]][-1:])
    elif not any(chosen.values()):
        which = "deleted game" if deleted else "game"
        which += f" with {excerpt(find)} in a tag" if find else ""
        message = f"no {which} is stored in {' or '.join(str(store.folder) for store in stores)}"
        if output_format == "trace":
            raise JournalError(message)
        warn(message)
    else:
        _print_games(chosen, output_format)


def _print_games(chosen: dict[GameStore, list[GameSummary]], output_format: str) -> None:
    for store in chosen:
        if not store.folder.is_dir():  # the games of the other folders would hide a mistyped name
            warn(f"there is no folder of games at {store.folder}")
    if output_format == "list":
        _print_list(chosen)
    else:
        for store, summaries in chosen.items():
            for stored_game in store.each_game([summary.number for summary in summaries]):
                _export(store, stored_game, output_format)


def _chosen(store: GameStore, numbers: Sequence[int], find: str, deleted: bool) -> list[GameSummary]:
    found = {summary.number: summary for summary in store.summaries(find, deleted=deleted)}
    for warning in store.warnings:
        warn(warning)
    for number in (number for number in numbers if number not in found):
        if any(each.number == number for each in store.summaries(deleted=not deleted)):
            cure = (
                "is not deleted"
                if deleted
                else f"is deleted: `piecetrack edit {number} --restore` restores it"
            )
            raise JournalError(f"game {number} {cure}")
        if not any(each.number == number for each in store.summaries(deleted=deleted)):
            raise JournalError(f"{store.folder} has no game {number}; `piecetrack games` lists those it has")
    return [found[number] for number in numbers or found if number in found]


def _export(store: GameStore, stored_game: StoredGame, output_format: str) -> None:
    game = stored_game.game
    if output_format != "jsonl":
        analysis = AnalysisFiles(store.folder).read(stored_game)
        sys.stdout.write(stored_game_to_text(stored_game, analysis=analysis))
    elif (
        game.moves
        or game.continuation
        or game.result != "*"
        or (game.game == FREE and (game.placed or game.asides))
    ):
        print(json.dumps({"trace": str(store.folder), **stored_game_to_json(stored_game)}))


def _print_list(chosen: dict[GameStore, list[GameSummary]]) -> None:
    """Games of White and Black have a column for each, and those with sides of their own share one."""
    rows = [{"Folder": str(store.folder), **_columns(each)} for store in chosen for each in chosen[store]]
    titles = ("Folder",) * (len(chosen) > 1) + (
        "Game",
        "Began",
        "White",
        "Black",
        "Players",
        "Result",
        "Plies",
        "",
    )
    titles = tuple(title for title in titles if any(title in row for row in rows))
    _print_table([titles, *(tuple(row.get(title, "") for title in titles) for row in rows)])


def _print_file(path: str, encoding: str | None, numbers: Sequence[int], find: str) -> None:
    games = list(read_games(path, encoding))
    last = sum(game.has_moves for game in games)
    if max(numbers, default=0) > last:
        raise FileError(path, None, f"there is no game {max(numbers)}: the last is {last}")
    chosen = [each for each in numbered(games, find) if not numbers or each[0] in numbers]
    if chosen:
        titles = "Game", "Date", "White", "Black", "Result", "Plies", ""
        _print_table([titles, *(_file_columns(described(*each)) for each in chosen)])
    else:
        warn(f"{path} has no game with {excerpt(find)} in a tag")


def _file_columns(listed: FileListEntry) -> tuple[str, ...]:
    named = (listed.tags.get(name, "?") for name in ("Date", "White", "Black"))
    note = listed.problem or ("" if listed.game == "chess" else str(listed.game))
    return str(listed.number or "-"), *named, listed.result, str(listed.plies or "-"), note


def _print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join(printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows))


def _columns(summary: GameSummary) -> dict[str, str]:
    tags, variations = summary.tags, summary.variations
    notes = [summary.game] * (summary.game != "chess") + ["unsure"] * (not summary.sure)
    notes += [f"{summary.continuation} more from an illegal move on"] * bool(summary.continuation)
    notes += [f"{variations} variation{'s' * (variations > 1)}"] * bool(variations)
    notes += [f"from game {summary.follows}"] * bool(summary.follows) + ["deleted"] * summary.deleted
    began = f"{tags.get('Date', '?')} {tags.get('Time', '')[:5]}"
    columns = {"Game": str(summary.number), "Began": began, "Plies": str(summary.plies), "": ", ".join(notes)}
    if not summary.sides:
        return (
            columns | {"Result": summary.result} | {side: tags.get(side, "?") for side in ("White", "Black")}
        )
    result = "*" if summary.result == "*" else describe_win(summary.result, summary.winner, {})
    return columns | {"Result": result, "Players": ", ".join(describe_sides(summary.sides, tags))}


def _print_trace(store: GameStore, chosen: list[GameSummary]) -> None:
    stored_game = store.game(chosen[0].number) if chosen else store.last_begun()
    if not stored_game or (stored_game.deleted and not chosen):
        raise JournalError(f"no readings are stored in {store.folder}")
    sys.stdout.writelines(header_lines(stored_game.setup))
    print("ms,cell,state")
    for item in store.readings_and_commands(stored_game):
        if isinstance(item, Press):
            print(press_line(item))
        else:
            print(f"# at {item}" if isinstance(item, str) else "{},{},{}".format(*item))
