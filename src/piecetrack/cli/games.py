"""`piecetrack games`: list and export the stored games."""

import json
import sys
from math import inf
from pathlib import Path

import click

from piecetrack.core.errors import JournalError
from piecetrack.core.text import printable
from piecetrack.formats.headers import header_lines
from piecetrack.formats.jsonl import stored_game_to_json
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.reader import JournalReader, default_folder
from piecetrack.terminal.messages import warn


@click.command()
@click.argument("numbers", metavar="[NUMBER]...", nargs=-1, type=click.IntRange(1))
@click.option("--data", metavar="DIR", help="Where games are kept. By default, your data folder.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["list", "pgn", "pdn", "sgf", "jsonl", "trace"], case_sensitive=False),
    default="list",
    show_default=True,
    help="trace gives the raw readings of one game, by default the latest, for a bug report.",
)
def games(numbers: tuple[int, ...], data: str | None, output_format: str) -> None:
    """List or export the games that were recorded live, oldest first."""
    if output_format == "trace" and len(numbers) > 1:
        raise click.UsageError("a trace holds one game: give one number")
    reader = JournalReader(default_folder() if data is None else Path(data))
    stored = {stored_game.number: stored_game for stored_game in reader.games()}
    for warning in reader.warnings:
        warn(warning)
    for number in numbers:
        if number not in stored:
            raise JournalError(f"{reader.folder} has no game {number}; `piecetrack games` lists those it has")
    chosen = [stored[number] for number in numbers or stored]
    if output_format == "trace":
        _print_trace(reader, chosen[-1:] or reader.stored_games()[-1:])
    elif not chosen:
        warn(f"no game is stored in {reader.folder}")
    elif output_format == "list":
        _print_list(chosen)
    elif output_format == "jsonl":
        for stored_game in chosen:
            print(json.dumps({"trace": str(reader.folder), **stored_game_to_json(stored_game)}))
    else:
        from piecetrack.formats.game_records import game_to_text

        sys.stdout.writelines(game_to_text(stored_game.game, stored_game.tags) for stored_game in chosen)


def _print_list(stored_games: list[StoredGame]) -> None:
    rows = [("Game", "Began", "White", "Black", "Result", "Plies", "")]
    for stored_game in stored_games:
        game, tags = stored_game.game, stored_game.tags
        notes = [game.game] * (game.game != "chess") + ["unsure"] * (not game.sure)
        notes += [f"from game {stored_game.follows}"] * bool(stored_game.follows)
        began = f"{tags.get('Date', '?')} {tags.get('Time', '')[:5]}"
        players = tags.get("White", "?"), tags.get("Black", "?")
        rows.append(
            (str(stored_game.number), began, *players, game.result, str(len(game.moves)), ", ".join(notes))
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))


def _print_trace(reader: JournalReader, stored_games: list[StoredGame]) -> None:
    if not stored_games:
        raise JournalError(f"no readings are stored in {reader.folder}")
    (stored_game,) = stored_games
    later = [other for other in reader.games() if other.number > stored_game.number and other.follows is None]
    sys.stdout.writelines(header_lines(stored_game.setup))
    print("ms,cell,state")
    for item in reader.readings_and_commands(stored_game, later[0].game.began_ms if later else inf):
        print(f"# at {item}" if isinstance(item, str) else "{},{},{}".format(*item))
