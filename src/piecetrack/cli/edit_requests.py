"""The requests that `edit` and `doctor --forget` make of a session: their own, or that of `run`."""

from typing import NotRequired, TypedDict

from piecetrack.core.errors import CommandError
from piecetrack.record.history import History
from piecetrack.record.results import parse_outcome
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.session import Session
from piecetrack.table.commands.command import Command
from piecetrack.table.commands.editing import EditGame, UndoEdit, parse_variation
from piecetrack.table.commands.moves import parse_move_number
from piecetrack.table.commands.sensors import ForgetCell
from piecetrack.terminal.game_lines import describe_dropped, describe_game, variation_lines


class PreviewEdit(Command):
    """Work out what a typed correction or variation stands for in a game. It changes nothing."""

    name = "preview_edit"

    game: int
    correct: str | None = None
    main_line: str | None = None
    result: str | None = None


class EditReply(TypedDict):
    """What a session answers, as JSON."""

    summary: list[str]
    """The game as it now is, in words."""
    arguments: NotRequired[dict[str, object]]
    """Of a preview: the keys for `edit_game`, with those that make it fail if the game has since changed."""
    dropped: NotRequired[str]
    """Of a preview: a sentence about the moves that the correction would drop, if there are any."""
    wrong_result: NotRequired[str]
    """Of a preview: why the result is none of this game's. Only the game knows its sides."""


async def reply_to(session: Session, request: dict[str, object]) -> EditReply:
    """Execute a request in the form of `POST /api/command`. Anything but an edit is refused."""
    arguments = {key: value for key, value in request.items() if key != "command"}
    if request.get("command") == PreviewEdit.name:
        return await _preview(session, PreviewEdit.validated(arguments, strict=True))
    for kind in EditGame, UndoEdit:
        if request.get("command") == kind.name:
            command = kind.validated(arguments, strict=True)
            await session.execute(command)
            return {"summary": _summary(await session.stored_game(command.game))}
    if request.get("command") == ForgetCell.name:
        await session.execute(ForgetCell.validated(arguments, strict=True))
        return {"summary": []}
    raise CommandError("only edits are taken here")


async def _preview(session: Session, preview: PreviewEdit) -> EditReply:
    stored_game = await session.stored_game(preview.game)
    if not (stored_game.is_played or stored_game.deleted):
        raise CommandError(f"there is no stored game {preview.game}")
    game = stored_game.game
    arguments: dict[str, object] = {}
    reply: EditReply = {"summary": _summary(stored_game), "arguments": arguments}
    if preview.result is not None:
        try:
            parse_outcome(preview.result, stored_game.setup)
        except CommandError as error:
            reply["wrong_result"] = str(error)
    if preview.main_line is not None:
        variation = parse_variation(preview.main_line, stored_game)
        arguments |= {"variation": variation, "replaces": game.variations[variation].moves[0].move}
    if preview.correct is not None:
        ply, move = parse_move_number(preview.correct.strip(), History(stored_game.setup, game))
        arguments |= {"ply": ply, "move": move, "replaces": game.moves[ply].move if game.moves[ply:] else ""}
        if session.update.stored_game.number == preview.game:  # another move would change what is dropped
            arguments |= {"seen_game": preview.game, "seen_plies": len(game.moves)}
        if dropped := await session.dropped_by_correction(preview.game, ply, move):
            reply["dropped"] = describe_dropped(stored_game, dropped)
    return reply


def _summary(stored_game: StoredGame) -> list[str]:
    return [describe_game(stored_game), *variation_lines(stored_game)]
