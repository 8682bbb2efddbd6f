"""`piecetrack edit`: change a stored game, whether or not `run` holds its folder."""

import sys
from pathlib import Path

import click

from piecetrack.cli.edit_requests import PreviewEdit
from piecetrack.cli.folder_requests import send_to_folder
from piecetrack.core.errors import CommandError, JournalError
from piecetrack.core.text import excerpt, printable
from piecetrack.storage.reader import default_folder
from piecetrack.table.commands.editing import EditGame, UndoEdit
from piecetrack.table.commands.games import parse_tag_name


def _tags_from(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    tags = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise click.BadParameter(f"{excerpt(text)} is not NAME=VALUE, such as White=Ana")
        tags[parse_tag_name(name.strip())] = value
    return tags


@click.command()
@click.argument("number", type=click.IntRange(1))
@click.option("--data", metavar="DIR", help="Where games are kept. By default, your data folder.")
@click.option(
    "--tag",
    "tags",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_tags_from,
    help="Set a tag, such as White=Ana or red=Ana. An empty value removes it.",
)
@click.option(
    "--result", metavar="RESULT", help="Set the result: 1-0, 0-1, the side that won, or draw. * means none."
)
@click.option("--correct", metavar="MOVE", help='Replace a move, given with its number: "2... Nf6".')
@click.option("--main-line", metavar="K", type=click.IntRange(1), help="Make variation K the main line.")
@click.option("--delete", is_flag=True, help="Delete the game. It can be restored.")
@click.option("--restore", is_flag=True, help="Bring a deleted game back.")
@click.option("--undo", is_flag=True, help="Undo the game's latest edit.")
def edit(
    number: int,
    data: str | None,
    tags: dict[str, str],
    result: str | None,
    correct: str | None,
    main_line: int | None,
    delete: bool,
    restore: bool,
    undo: bool,
) -> None:
    """Change a stored game, even while `run` is running. `piecetrack games` lists their numbers."""
    has_changes = bool(tags or main_line or delete or restore) or (result, correct) != (None, None)
    if delete and restore:
        raise click.UsageError("give --delete or --restore, not both")
    if main_line and correct is not None:
        raise click.UsageError("give --main-line or --correct, not both")
    if undo and has_changes:
        raise click.UsageError("--undo can't be combined with another change")
    folder = default_folder() if data is None else Path(data)
    if not folder.is_dir():
        raise JournalError(f"there is no folder of games at {folder}")

    typed = {"correct": correct, "main_line": main_line and str(main_line), "result": result}
    preview = send_to_folder(folder, {"command": PreviewEdit.name, "game": number, **typed})
    if "wrong_result" in preview:
        raise click.BadParameter(preview["wrong_result"], param_hint="--result")
    if not (has_changes or undo):
        _print(preview["summary"])
        raise click.UsageError("say what to change, such as --tag White=Ana")
    if "dropped" in preview:  # the folder is not held meanwhile, so a slow answer keeps no `run` waiting
        _print([preview["dropped"]])
        if _has_terminal() and not click.confirm("Go on?"):
            raise CommandError("the game was not changed")
    request: dict[str, object] = {"command": UndoEdit.name if undo else EditGame.name, "game": number}
    if not undo:
        deleted = delete if delete or restore else None
        request |= {"tags": tags, "result": result, "deleted": deleted}
    _print(send_to_folder(folder, request | preview["arguments"])["summary"])


def _has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def _print(lines: list[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)
