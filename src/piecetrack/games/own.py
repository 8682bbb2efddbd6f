"""Adapts a user's `Rulebook` to `Rules` and `Position`. A mistake in it becomes a `SetupError`."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TypeVar

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import MAX_COLUMNS, MAX_ROWS, OFF, Layout
from piecetrack.games.defaults import PositionDefaults, RulesDefaults, board_after, number_pieces
from piecetrack.games.protocol import EMPTY, PASS, Action
from piecetrack.games.rulebook import Play, Rulebook, Turn

_LETTERS = "PNBRQKACDEFGHIJLMOSTUVWXYZ"
"""The letters given to a side's kinds, in order. A piece sensor can send only the first six."""
_RESULTS = ("*", "1-0", "0-1", "1/2-1/2")

_T = TypeVar("_T")


class OwnRules(RulesDefaults):
    """The `Rules` of a user's `Rulebook`."""

    fen = None

    def __init__(self, name: str, rulebook: object, start: str | None) -> None:
        self.name = name
        if not (isinstance(rulebook, type) and issubclass(rulebook, Rulebook)):
            raise self.error_for("it is not a subclass of piecetrack.Rulebook")
        if start is not None:
            raise SetupError("start", f"{name} has only its usual start")
        self.book: Rulebook = self.call_rulebook("making it", rulebook)
        self.call_rulebook("reading its attributes", self._read_attributes)
        self.start = OwnPosition(self, self.board, ())

    def error_for(self, cause: str) -> SetupError:
        """The error to raise for a mistake in the rulebook."""
        return SetupError("game", f"the rules {self.name}: {cause}")

    def call_rulebook(self, doing: str, ask: Callable[[], _T]) -> _T:
        """Run the user's code. Any exception becomes a `SetupError` that gives its file and line."""
        try:
            return ask()
        except SetupError:
            raise
        except Exception as error:
            frame = error.__traceback__
            while frame and frame.tb_next:
                frame = frame.tb_next
            place = f" at {frame.tb_frame.f_code.co_filename}, line {frame.tb_lineno}" if frame else ""
            raise self.error_for(f"{doing} raised {error!r}{place}") from error

    def cell(self, name: str) -> int:
        if name not in self.layout.numbers:
            raise self.error_for(f"the board has no cell {name!r}")
        return self.layout.numbers[name]

    def kind(self, name: str | None) -> int:
        if name not in self._letters:
            raise self.error_for(f"{name!r} is not one of its kinds")
        return self._letters[name]

    def _read_attributes(self) -> None:
        book = self.book
        self.size = columns, rows = book.size
        self.sides = tuple(book.sides)
        if not (1 <= columns <= MAX_COLUMNS and 1 <= rows <= MAX_ROWS):
            raise self.error_for(f"its size is outside 1x1 to {MAX_COLUMNS}x{MAX_ROWS}")
        if len(set(self.sides)) != 2 or not all(side.isalpha() for side in self.sides):
            raise self.error_for("it needs two sides, each named by one word")
        self.layout = Layout(columns, rows)
        light = "white" if "white" in self.sides else self.sides[self.sides[0] == "black"]
        self._letters: dict[str | None, int] = {}
        for side in self.sides:
            own = [kind for kind in book.kinds if kind.startswith(f"{side} ")]
            self._letters.update(
                zip(own, (_LETTERS if side == light else _LETTERS.lower()).encode(), strict=False)
            )
        if not book.kinds or len(self._letters) < len(book.kinds):
            raise self.error_for(
                f"its kinds are up to {len(_LETTERS)} a side, each such as '{self.sides[0]} man'"
            )
        self.kinds = {letter: kind for kind, letter in self._letters.items() if kind}
        self.colours = {letter: "w" if chr(letter).isupper() else "b" for letter in self.kinds}
        board = bytearray([EMPTY]) * self.layout.grid_size
        for cell, kind in book.start.items():
            board[self.cell(cell)] = self.kind(kind)
        self.board = bytes(board)
        sides = {letter: kind.partition(" ")[0] for letter, kind in self.kinds.items()}
        self.pieces = number_pieces(self.board, range(len(board)), sides)
        self.slots = tuple(self.pieces)
        self.lines = [(self.cell(one), self.cell(other)) for one, other in book.lines]


class _OwnAction(Action):
    """An action, with the `Play` that it was made from."""

    __slots__ = ("play",)
    play: Play


class OwnPosition(PositionDefaults):
    """A `Position` of a user's game. It asks the rulebook for its moves and result at most once."""

    def __init__(self, rules: OwnRules, board: bytes, history: tuple[Play, ...]) -> None:
        self._rules = rules
        self._board = board
        self._history = history
        self.ply = len(history)
        self.turn = self.ply % 2

    @cached_property
    def movers(self) -> int:
        side, kinds = self._rules.sides[self.turn] + " ", self._rules.kinds
        own = sum(1 << cell for cell, kind in enumerate(self._board) if kinds.get(kind, "").startswith(side))
        return own | sum({action.origins for action in self._actions})

    @property
    def takeable(self) -> int:
        return sum({1 << cell for action in self._actions for cell in action.taken})

    @property
    def passing(self) -> Action | None:
        may = self.result() == "*" and (not self._actions or any(play.target is None for play in self._plays))
        return PASS if may else None

    def actions_from(self, origin: int) -> Sequence[Action]:
        return [action for action in self._actions if action.carries[0][0] == origin]

    def entries(self, targets: int) -> Sequence[Action]:
        return [action for action in self.actions_from(OFF) if action.targets & targets]

    def sources(self, target: int) -> int:
        return sum({action.origins for action in self._actions if action.targets >> target & 1})

    def after(self, action: Action) -> "OwnPosition":
        play = action.play if isinstance(action, _OwnAction) else Play()
        return OwnPosition(self._rules, board_after(self._board, action), (*self._history, play))

    def text(self, action: Action, after: object) -> str:
        if not isinstance(action, _OwnAction):
            return action.name
        play = action.play
        way = f"{play.origin}-{play.target}" if play.origin else f"{play.target}"
        return play.text or way + "".join(f"x{cell}" for cell in play.takes)

    def result(self) -> str:
        return self._result

    def rearranged(self, board: bytes, turn: int) -> str:
        raise SetupError("start", f"can't be taken, since {self._rules.name} has only its usual start")

    @cached_property
    def _turn(self) -> Turn:
        names, kinds = self._rules.layout.names, self._rules.kinds
        board = {names[cell]: kinds[kind] for cell, kind in enumerate(self._board) if kind != EMPTY}
        return Turn(MappingProxyType(board), self._rules.sides[self.turn], self._history)

    @cached_property
    def _result(self) -> str:
        result = self._rules.call_rulebook("result", lambda: self._rules.book.result(self._turn))
        if result not in _RESULTS:
            raise self._rules.error_for(f"a result is one of {', '.join(_RESULTS)}, not {result!r}")
        return result

    @cached_property
    def _plays(self) -> list[Play]:
        return (
            self._rules.call_rulebook("plays", lambda: list(self._rules.book.plays(self._turn)))
            if self._result == "*"
            else []
        )

    @cached_property
    def _actions(self) -> list[Action]:
        plays = self._rules.call_rulebook("plays", lambda: [play for play in self._plays if play.target])
        ends = Counter((play.origin, play.target) for play in plays)
        return [self._action(play, ends[play.origin, play.target] > 1) for play in plays]

    def _action(self, play: Play, ambiguous: bool) -> Action:
        rules, board = self._rules, self._turn.board
        assert play.target
        missing = [cell for cell in (play.origin, *play.takes, *play.turns) if cell and cell not in board]
        if missing or (play.target in board and play.target not in (play.origin, *play.takes)):
            cause = (
                f"no piece stands on {missing[0]!r}"
                if missing
                else f"it does not take the piece on {play.target}"
            )
            raise rules.error_for(f"after {self.ply} plies it offers {play}, but {cause}")
        kind = rules.kind(play.kind or board.get(play.origin or ""))
        origin, target = rules.cell(play.origin) if play.origin else OFF, rules.cell(play.target)
        turned = [(rules.cell(cell), rules.kind(becomes)) for cell, becomes in play.turns.items()]
        turned += [(target, kind)] if origin != OFF and kind != self._board[origin] else []
        details = ":" + "".join((*play.takes, *play.turns, chr(kind) * bool(play.kind))) if ambiguous else ""
        stops = sum({1 << rules.cell(cell) for cell in play.via})
        action = _OwnAction(
            f"{play.origin or ''}{play.target}{details}",
            ((origin, target, kind),),
            tuple(map(rules.cell, play.takes)),
            path=stops,
            stops=stops,
            turned=tuple(turned),
        )
        action.play = play
        return action
