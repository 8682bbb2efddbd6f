"""The engine's side of UCI: what the program has asked for, and the answers that need no board. No I/O."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt, printable
from piecetrack.plugins.uci.program_game import NO_MOVE, ProgramGame, parse_position
from piecetrack.table.commands.command import parse_number

_log = logging.getLogger(__name__)

_LONGEST_EXTRA_WAIT_MS = 10_000
_OPTIONS = (
    "UCI_Chess960 type check default false",
    "UCI_Opponent type string default <empty>",
    "AlwaysQueen type check default false",
    f"ExtraWait type spin default 0 min 0 max {_LONGEST_EXTRA_WAIT_MS}",
    "ConfirmMove type button",
)
_LONGEST_NAME = 80
_MOST_HELD = 20
"""How many messages are kept for a program that has not yet spoken."""


@dataclass
class MoveRequest:
    """A `go` that is still to be answered."""

    is_infinite: bool
    is_pondering: bool
    move: str | None = None
    """The move that the board has ready for it."""


class DialogueListener:
    """What a `UciDialogue` tells the table."""

    def on_new_game(self) -> None:
        """The next position is from another game."""

    def on_position(self) -> None:
        """`position` has changed. A `go` usually follows at once, and may say that it is only a guess."""

    def on_ponder(self) -> None:
        """The last move of `position` is a guess, until `on_go`."""

    def on_go(self) -> None:
        """The program wants a move in `position`."""

    def on_sent(self, move: str) -> None:
        """The program has been given this move, which can't be recalled."""

    def on_confirm(self) -> None:
        """The user says that the move in question is right."""

    def on_option(self) -> None:
        """An option has changed."""


class UciDialogue:
    """Takes the program's lines with `hear`, and gives its own to `write`."""

    def __init__(self, version: str, write: Callable[[str], None]) -> None:
        self.listener = DialogueListener()
        self.on_quit: Callable[[], None] = lambda: None
        self.position: ProgramGame | None = ProgramGame()
        """None if the last one was refused."""
        self.request: MoveRequest | None = None
        self.opponent: str | None = None
        self.always_queen = False
        self.extra_wait_ms = 0
        """How much longer than usual a move must stand before it is sent."""
        self._version, self._write = version, write
        self._chess960 = False
        self._held_messages: list[str] | None = []
        self._held_commands: list[tuple[str, Sequence[str]]] | None = []
        self._handlers: dict[str, Callable[[Sequence[str]], None]] = {
            "uci": self._introduce,
            "isready": lambda _: self._send("readyok"),
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": self._set_position,
            "go": self._go,
            "ponderhit": self._ponder_hit,
            "stop": lambda _: self.answer_now(),
            "quit": lambda _: self.on_quit(),
            "debug": lambda _: None,
            "register": lambda _: None,
        }

    def hear(self, line: str) -> None:
        """Unknown words before a command are skipped, as the protocol asks."""
        _log.debug("from the program: %r", line)
        words = list(dropwhile(lambda word: word not in self._handlers, line.lstrip("\ufeff").split()))
        if not words:
            if line.strip():
                self.tell(f"{excerpt(line.strip())} is not a UCI command")
        elif self._held_commands is None or words[0] in ("uci", "quit"):
            self._handlers[words[0]](words[1:])
        else:
            self._held_commands.append((words[0], words[1:]))
        if words:
            self.release_messages()

    def begin(self, listener: DialogueListener) -> None:
        """The table is ready. Until now, only `uci` and `quit` were acted on."""
        self.listener, held, self._held_commands = listener, self._held_commands, None
        for command, words in held or ():
            self._handlers[command](words)

    def tell(self, text: str) -> None:
        """Give the user a message, through the program."""
        if self._held_messages is None:
            self._send(f"info string {printable(text)}")
        else:
            self._held_messages = [*self._held_messages, text][-_MOST_HELD:]

    def release_messages(self) -> None:
        held, self._held_messages = self._held_messages, None
        for text in held or ():
            self.tell(text)

    def offer(self, move: str | None) -> None:
        """Say which move the board has ready, if any. `go infinite` gets it only with `stop`."""
        request = self.request
        if request is None or request.is_pondering or move == request.move:
            return
        request.move = move
        if move:
            self._send(f"info depth 1 pv {self._spelled(move)}")
            if not request.is_infinite:
                self.answer_now()

    def answer_now(self) -> None:
        """Answer the `go`, if there is one. Unless the board has a move ready, that is with the null move."""
        request, self.request = self.request, None
        if request:
            self._send(f"bestmove {self._spelled(request.move) if request.move else NO_MOVE}")
            if request.move:
                self.listener.on_sent(request.move)

    def _spelled(self, move: str) -> str:
        assert self.position
        return self.position.spelled(move, chess960=self._chess960)

    def _send(self, line: str) -> None:
        _log.debug("to the program: %r", line)
        self._write(line)

    def _introduce(self, _: Sequence[str]) -> None:
        self._send(f"id name piecetrack {self._version}")
        self._send("id author the piecetrack project")
        for option in _OPTIONS:
            self._send(f"option name {option}")
        self._send("uciok")

    def _set_option(self, words: Sequence[str]) -> None:
        """Programs set options such as `Hash` without asking, so unknown ones pass in silence."""
        end = words.index("value") if "value" in words else len(words)
        value = words[end + 1 :]
        is_on = " ".join(value).lower() == "true"
        match " ".join(words[1:end]).lower():
            case "uci_chess960":
                self._chess960 = is_on
            case "uci_opponent":  # a title, a rating, `human` or `computer`, and the name
                self.opponent = printable(" ".join(value[3:]))[:_LONGEST_NAME] or None
            case "alwaysqueen":
                self.always_queen = is_on
            case "extrawait":
                try:
                    self.extra_wait_ms = parse_number(" ".join(value), 0, _LONGEST_EXTRA_WAIT_MS)
                except CommandError as error:
                    self.tell(f"ExtraWait is unchanged: {error}")
            case "confirmmove":
                self.listener.on_confirm()
        self.listener.on_option()

    def _new_game(self, _: Sequence[str]) -> None:
        self.answer_now()
        self.position = ProgramGame()
        self.listener.on_new_game()

    def _set_position(self, words: Sequence[str]) -> None:
        if self.request:  # a program should have said `stop`; its `go` now holds for this position
            self.request.move = None
        try:
            self.position = parse_position(words, chess960=self._chess960)
        except CommandError as error:
            self.position = None
            self.tell(f"The position is refused: {error}")
            self.answer_now()
        self.listener.on_position()

    def _go(self, words: Sequence[str]) -> None:
        """Limits of time and depth mean nothing to a player. A second `go` takes the place of the first."""
        self.request = MoveRequest("infinite" in words, "ponder" in words)
        if self.request.is_pondering:
            self.listener.on_ponder()
        else:
            self._ask_for_move(self.request)

    def _ponder_hit(self, _: Sequence[str]) -> None:
        if self.request and self.request.is_pondering:
            self.request.is_pondering = False
            self._ask_for_move(self.request)

    def _ask_for_move(self, request: MoveRequest) -> None:
        self.listener.on_go()
        has_move = self.position and any(self.position.board().legal_moves)
        if not (has_move or request.is_infinite):
            self.answer_now()
