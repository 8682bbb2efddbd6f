"""The commands for playing on Lichess, from the page or the terminal."""

from typing import NoReturn

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.validation import is_id
from piecetrack.table.commands.command import Command, Syntax, parse_number


def _first_word(words: str) -> str | None:
    return next(iter(words.split()), None)


def _numbers(words: str) -> list[int]:
    return [parse_number(word, 0, 999) for word in words.split() if word.isdecimal()]


def _unknown_action(*_: object) -> NoReturn:
    actions = "join, accept, decline, seek MINUTES, ai LEVEL, draw, takeback, resign, claim or leave"
    raise CommandError(f"after lichess comes {actions}")


def _typed_seek(words: str, _: object) -> Command:
    minutes, *increment = _numbers(words) or [10]
    return SeekGame(minutes=minutes, increment=sum(increment[:1]), rated="rated" in words.split())


def _typed_ai(words: str, _: object) -> Command:
    colour = next((word for word in words.split() if not word.isdecimal()), "white")
    return ChallengeAi(level=next(iter(_numbers(words)), 3), colour=colour)


class LichessCommand(Command):
    """The base of the Lichess commands."""

    public = False

    def arguments(self) -> dict[str, object]:
        """These are logged, so text that can't be an id or a colour is hidden: it may be a pasted token."""
        return {
            key: "[hidden]" if isinstance(value, str) and not is_id(value) else value
            for key, value in super().arguments().items()
        }


class JoinLichessGame(LichessCommand):
    """Bring a running game to the table: by its id, or the only one."""

    name = "lichess_join"
    syntax = (
        Syntax("lichess ACTION", "join, accept, seek, ai, draw, takeback, resign...", _unknown_action),
        Syntax("lichess join [ID]", None, lambda words, _: JoinLichessGame(game=_first_word(words))),
    )

    game: str | None = None


class AcceptChallenge(LichessCommand):
    """Accept a challenge: by its id, or the only one."""

    name = "lichess_accept"
    syntax = (
        Syntax("lichess accept [ID]", None, lambda words, _: AcceptChallenge(challenge=_first_word(words))),
    )

    challenge: str | None = None


class DeclineChallenge(LichessCommand):
    """Decline a challenge: by its id, or the only one."""

    name = "lichess_decline"
    syntax = (
        Syntax("lichess decline [ID]", None, lambda words, _: DeclineChallenge(challenge=_first_word(words))),
    )

    challenge: str | None = None


class SeekGame(LichessCommand):
    """Look for an opponent."""

    name = "lichess_seek"
    syntax = (Syntax("lichess seek [MINUTES [INCREMENT]] [rated]", None, _typed_seek),)

    minutes: int = 10
    increment: int = 0
    rated: bool = False


class ChallengeAi(LichessCommand):
    """Play the Lichess AI."""

    name = "lichess_challenge_ai"
    syntax = (Syntax("lichess ai [LEVEL] [COLOUR]", None, _typed_ai),)

    level: int = 3
    colour: str = "white"
    minutes: int | None = None
    increment: int = 0


class OfferDraw(LichessCommand):
    """Offer or accept a draw, or decline one."""

    name = "lichess_draw"
    syntax = (Syntax("lichess draw [no]", None, lambda words, _: OfferDraw(yes=_first_word(words) != "no")),)

    yes: bool = True


class OfferTakeback(LichessCommand):
    """Ask for or grant a takeback, or decline one."""

    name = "lichess_takeback"
    syntax = (
        Syntax("lichess takeback [no]", None, lambda words, _: OfferTakeback(yes=_first_word(words) != "no")),
    )

    yes: bool = True


class Resign(LichessCommand):
    """Resign the game."""

    name = "lichess_resign"
    syntax = (Syntax("lichess resign", None, lambda *_: Resign()),)


class ClaimVictory(LichessCommand):
    """Win a game that the opponent has left."""

    name = "lichess_claim"
    syntax = (Syntax("lichess claim", None, lambda *_: ClaimVictory()),)


class LeaveLichessGame(LichessCommand):
    """Cancel the seek, or stop following the game, which goes on at Lichess."""

    name = "lichess_leave"
    syntax = (Syntax("lichess leave", None, lambda *_: LeaveLichessGame()),)


COMMANDS = (
    JoinLichessGame,
    AcceptChallenge,
    DeclineChallenge,
    SeekGame,
    ChallengeAi,
    OfferDraw,
    OfferTakeback,
    Resign,
    ClaimVictory,
    LeaveLichessGame,
)
