"""Commands that step through a game on the real board."""

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.games import FREE
from piecetrack.record.game import Game
from piecetrack.record.stored_game import StoredGame, setup_of
from piecetrack.record.variations import other_lines
from piecetrack.table import edits
from piecetrack.table.commands.checks import require_magnet_still
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.commands.editing import parse_variation
from piecetrack.table.commands.moves import parse_move_number, parse_plies
from piecetrack.table.commands.start import Start
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState
from piecetrack.table.view import View


def _typed_review(words: str, view: View) -> "Review":
    plies = len(view.history.game.moves)
    ends = {"": plies, "end": plies, "start": 0}
    ply = ends[words.lower()] if words.lower() in ends else parse_move_number(words, view.history)[0] + 1
    return Review(ply=ply, variation=variation_on_show(view))


def _step(view: View, plies: int) -> "Review":
    ply = min(max(view.plies + plies, 0), len(view.history.game.moves))
    return Review(ply=ply, variation=variation_on_show(view))


def _typed_variation(words: str, view: View) -> "Review":
    game = view.stored_game.game
    if words.lower() == "off":
        shown = variation_on_show(view)
        return Review(ply=view.plies if shown is None else min(view.plies, game.variations[shown].ply))
    variation = parse_variation(words, view.stored_game)
    return Review(ply=game.variations[variation].ply + 1, variation=variation)


def variation_on_show(view: View) -> int | None:
    """The index of the variation that is under review, or None for the main line."""
    if view.mode is not Mode.REVIEW:
        return None
    lines = enumerate(other_lines(view.stored_game.game))
    return next((index for index, line in lines if line.moves == view.history.game.moves), None)


class Review(TableCommand):
    """Guide the pieces to the position after so many plies: of a stored game, or else of the game on show."""

    name = "review"
    syntax = (
        Syntax("review [12... | start | end]", "guide the pieces to just after a move", _typed_review),
        Syntax("prev [PLIES]", "review a step back", lambda words, view: _step(view, -parse_plies(words))),
        Syntax("next [PLIES]", "review a step on", lambda words, view: _step(view, parse_plies(words))),
        Syntax("variation NUMBER | off", "review a variation, or the main line again", _typed_variation),
    )

    ply: int
    game: int | SkipJsonSchema[InstanceOf[Game] | InstanceOf[StoredGame]] | None = None
    """A table has no store, so its session replaces a number with the stored game."""
    variation: int | None = None

    def apply(self, state: TableState) -> None:
        game = state.view.stored_game if self.game is None else self.game
        if isinstance(game, int):
            raise CommandError(f"there is no stored game {game}")
        if isinstance(game, Game):
            free = game.game == FREE
            setup = (
                setup_of(game, state.default_setup)
                if free
                else Start(game.game, game.start).setup(state.default_setup)
            )
            game = StoredGame(0, setup, game)
        edits.review(state, self.ply, game, self.variation)


class PlayFromHere(TableCommand):
    """Begin a new game with the moves up to the ply on show. The original is kept."""

    name = "play_from_here"
    syntax = (Syntax("here", "play from here, and keep the original", lambda *_: PlayFromHere()),)

    def apply(self, state: TableState) -> None:
        if state.guidance is None or state.guidance.mode is not Mode.REVIEW:
            raise CommandError("review a game first, to choose the ply")
        edits.branch(state, state.guidance)


class EndReview(TableCommand):
    """Guide the pieces back to the game in progress."""

    name = "end_review"
    syntax = (Syntax("resume", "end the review", lambda *_: EndReview()),)

    def apply(self, state: TableState) -> None:
        guidance, current = state.guidance, state.recorder.stored_game
        if guidance is None or guidance.mode is not Mode.REVIEW:
            raise CommandError("no game is being reviewed")
        same_game = guidance.stored_game.number == current.number
        if not same_game:
            require_magnet_still(state)
        if current.begun or current.confirmed:
            edits.choose_rotation(state, guidance, current.setup)
            state.guide_to_game(guidance, same_game=same_game)
        else:
            state.begin(current.setup, asked_for=True)
