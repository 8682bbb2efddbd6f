"""Commands that come as JSON. Each is a function, whose annotations are what its arguments must be."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import signature
from typing import Any, get_args, get_origin

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.plugins.virtual.plugin import Helper
from piecetrack.server.plugins import Company
from piecetrack.server.session import Order, Session
from piecetrack.storage.game_store import GameStore, imported
from piecetrack.table.start_words import parse_start
from piecetrack.table.table import Table

_AS_THEY_ARE = (
    "answer",
    "bring_back",
    "correct",
    "end_review",
    "play_from_here",
    "promote",
    "set_result",
    "set_tags",
    "show_move",
    "skip",
    "take_back",
    "take_position",
)
_ONLINE = (
    "join",
    "accept",
    "decline",
    "seek",
    "challenge_ai",
    "draw",
    "takeback",
    "resign",
    "claim",
    "leave",
)
_SPEEDS = 0.25, 100


class Commands:
    """Each blocks until it is done, so call them from a worker thread."""

    def __init__(self, session: Session, store: GameStore, company: Company, helper: Helper | None) -> None:
        self._session = session
        self._store = store
        self._helper = helper
        self._own: dict[str, Callable[..., None]] = {
            "new_game": self.new_game,
            "set_up": self.set_up,
            "guide": self.guide,
            "review": self.review,
            "import_game": self.import_game,
            "engine": company.engine,
            "magnet": company.magnet,
        }
        if company.seat:
            self._own |= {f"lichess_{action}": getattr(company.seat, action) for action in _ONLINE}
        if helper:
            board = helper.board
            hands = board.lift, board.slide, board.drop, board.bring, board.switch, board.sweep
            self._own |= {f"virtual_{each.__name__}": self._by_hand(helper, each) for each in hands}
            self._own |= {
                f"virtual_{each.__name__}": each
                for each in (helper.refit, helper.tidy, helper.stop, helper.magnet)
            }
            self._own["virtual_play"] = self.play

    def obey(self, request: object) -> None:
        if not isinstance(request, dict) or not isinstance(name := request.get("command"), str):
            raise CommandError('send an object with a "command"')
        given = {key: value for key, value in request.items() if key != "command"}
        if name in self._own:
            _check(name, self._own[name], given)
            self._own[name](**given)
        elif name in _AS_THEY_ARE:
            _check(name, getattr(Table, name), given)
            self._order(lambda table: getattr(table, name)(**given))
        else:
            raise CommandError(f"there is no command {excerpt(name)}")

    def new_game(self, start: str = "") -> None:
        wanted = parse_start(start)
        self._order(lambda table: table.new_game(**wanted))

    def set_up(self, start: str = "") -> None:
        wanted = parse_start(start)
        self._order(lambda table: table.set_up(**wanted))

    def guide(self) -> None:
        """Set up the game that is waiting for its pieces."""
        self._order(
            lambda table: table.set_up(
                game=table.setup.game, start=table.setup.start, pieces=table.setup.pieces
            )
        )

    def review(self, ply: int, game: int | None = None) -> None:
        stored_game = None if game is None else self._store.game(game)
        self._order(
            lambda table: table.review_stored_game(ply, stored_game) if stored_game else table.review(ply)
        )

    def import_game(self, text: str | None = None, base64: str | None = None, which: int = 1) -> None:
        from piecetrack.formats.game_records import parse_games

        try:
            data = (
                (text or "").encode(errors="replace") if base64 is None else b64decode(base64, validate=True)
            )
        except ValueError:
            raise CommandError("that is not base64") from None
        stored_game = imported(parse_games("the game", data), which)
        self._order(lambda table: table.review_stored_game(0, stored_game))

    def play(self, speed: float = 1) -> None:
        assert self._helper
        if not _SPEEDS[0] <= speed <= _SPEEDS[1]:
            raise CommandError("the speed is from {} to {}".format(*_SPEEDS))
        self._helper.play(speed)

    @staticmethod
    def _by_hand(helper: Helper, gesture: Callable[..., None]) -> Callable[..., None]:
        @wraps(gesture)
        def taking_over(**given: object) -> None:
            helper.stop()
            gesture(**given)

        return taking_over

    def _order(self, order: Order) -> None:
        self._session.order(order).result()


def _check(name: str, command: Callable[..., object], given: dict[str, Any]) -> None:
    wanted = {key: each for key, each in signature(command).parameters.items() if key != "self"}
    for key in given.keys() - wanted.keys():
        raise CommandError(f"{name} takes no {excerpt(key)}")
    for key, parameter in wanted.items():
        if key not in given and parameter.default is parameter.empty:
            raise CommandError(f"{name} needs {key}")
        if key in given and not _fits(given[key], parameter.annotation):
            raise CommandError(f"the {key} of {name} is of the wrong type")


def _fits(value: object, annotation: Any) -> bool:
    if get_origin(annotation) is Mapping:
        return isinstance(value, dict) and all(isinstance(each, str) for each in value.values())
    kinds = get_args(annotation) or (annotation,)
    return type(value) in kinds or (type(value) is int and float in kinds)
