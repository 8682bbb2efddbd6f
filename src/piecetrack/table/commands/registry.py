"""The commands that users may give, found by their JSON name or by their typed keywords."""

import re
from collections.abc import Iterable, Iterator, Mapping

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.table.commands import clock, editing, games, moves, review, sensors, setting_up
from piecetrack.table.commands.command import Command, Syntax, TableCommand
from piecetrack.table.view import View

TABLE_COMMANDS: tuple[type[TableCommand], ...] = (
    setting_up.NewGame,
    setting_up.SetUp,
    setting_up.GuideSetUp,
    setting_up.Relearn,
    setting_up.Skip,
    moves.Answer,
    moves.Promote,
    moves.Correct,
    moves.TakeBack,
    games.TakePosition,
    games.SetTags,
    games.SetResult,
    clock.SetClock,
    editing.EditGame,
    editing.UndoEdit,
    moves.ShowMove,
    review.Review,
    review.PlayFromHere,
    review.EndReview,
    moves.BringBack,
    moves.TakeOff,
    sensors.ForgetCell,
)
"""In the order of `help`. `Table` has a method for each public one."""

_KEYWORDS = re.compile(r"[a-z]+(?: [a-z]+\b(?! \|))*")


def parse_json(request: object, commands: Mapping[str, type[Command]]) -> Command:
    """From an object such as `{"command": "take_back", "plies": 2}`."""
    if not isinstance(request, dict) or not isinstance(name := request.get("command"), str):
        raise CommandError('send an object with a "command"')
    if name not in commands:
        raise CommandError(f"there is no command {excerpt(name)}")
    arguments = {key: value for key, value in request.items() if key != "command"}
    return commands[name].validated(arguments, strict=True)


class CommandRegistry:
    """The table's commands, and those that are added to them."""

    def __init__(self) -> None:
        self._commands: dict[str, type[Command]] = {}
        self.add(TABLE_COMMANDS)

    def __iter__(self) -> Iterator[type[Command]]:
        return iter(self._commands.values())

    def add(self, commands: Iterable[type[Command]]) -> None:
        """Where two are typed with the same keywords, the later one gets them."""
        self._commands |= {command.name: command for command in commands}

    def parse_json(self, request: object) -> Command:
        return parse_json(request, self._commands)

    def parse_line(self, line: str, view: View) -> Command:
        """From a typed line such as `back 2`. The syntax with the most keywords that match is taken."""
        for keywords, syntax in sorted(self._syntax().items(), key=lambda item: -len(item[0])):
            words = [*line.split(None, len(keywords)), ""]
            if tuple(word.lower() for word in words[: len(keywords)]) == keywords:
                rest, wanted = words[len(keywords)].strip(), syntax.usage.split()[len(keywords) :]
                if wanted and not rest and not wanted[0].startswith("["):
                    raise CommandError(f"type it as: {syntax.usage}")
                return syntax.parse(rest, view)
        word = line.strip().partition(" ")[0]
        if answer := moves.Answer.from_choice(word, view):
            return answer
        if word.isdecimal():
            raise CommandError(
                "the question has no such answer" if view.questions else "there is no question to answer"
            )
        if line.split()[1:] and word.casefold() in (side.casefold() for side in view.sides):
            return games.typed_player(line, view)
        raise CommandError(f"{excerpt(word)} is no command; help lists them")

    def help(self) -> dict[str, str]:
        """Each way to type a command, and what it does."""
        return {syntax.usage: syntax.help for syntax in self._syntax().values() if syntax.help}

    def schema(self) -> dict[str, object]:
        """A JSON Schema for the requests that `parse_json` takes."""
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "A piecetrack command",
            "oneOf": [_request_schema(command) for command in self],
        }

    def _syntax(self) -> dict[tuple[str, ...], Syntax]:
        forms = (syntax for command in self for syntax in command.syntax)
        return {tuple(_KEYWORDS.findall(syntax.usage)[0].split()): syntax for syntax in forms}


def _request_schema(command: type[Command]) -> dict[str, object]:
    schema = command.model_json_schema()
    return schema | {
        "title": command.name,
        "properties": {"command": {"const": command.name}, **schema["properties"]},
        "required": ["command", *schema.get("required", ())],
        "x-public": command.public,
    }
