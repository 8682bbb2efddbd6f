"""Finds what needs the arbiter in a game, or on a board. It is pure."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from piecetrack.core.text import listed
from piecetrack.record.history import History
from piecetrack.record.results import DRAW, player_tag
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.hall.desk import rulings
from piecetrack.server.hall.desk.queue import DISMISS, Choice, Item, Kind
from piecetrack.table import edits
from piecetrack.table.commands.command import TableCommand
from piecetrack.table.commands.editing import EditGame
from piecetrack.table.commands.moves import Answer
from piecetrack.table.mode import Mode
from piecetrack.table.questions import questions
from piecetrack.table.state import TableState
from piecetrack.table.view import View

# How long each must last, so that a move in the making, or a doubt that the next move ends, is no item.
DOUBT_SECONDS = 3
ILLEGAL_SECONDS = 3
DIFFERS_SECONDS = 15
_MOST_SQUARES = 4


class RestorePosition(TableCommand):
    """Guide the pieces back to the last legal position. What was played after it is kept as a variation."""

    name = "restore_position"
    public = False

    def apply(self, state: TableState) -> None:
        edits.rewrite(state, len(state.recorder.stored_game.game.moves), why="The arbiter restores the position")


class _IllegalMove(NamedTuple):
    move: str
    side: str
    reason: str


def game_items(stored_game: StoredGame, history: History, *, is_in_progress: bool) -> Iterator[Item]:
    """Its doubtful move, and its draw or result. It is in progress until its board begins another."""
    if stored_game.deleted or not stored_game.is_played:
        return
    # An answer may change the later moves, so one question is asked at a time.
    for question in questions(history)[:1]:
        number, ply, recorded = stored_game.number, question.ply, stored_game.game.moves[question.ply].move
        answers = (
            Choice(
                text,
                Answer(move=move, ply=ply, seen_game=number)
                if is_in_progress
                else EditGame(game=number, ply=ply, move=move, replaces=recorded),
                is_suggested=move == recorded,
            )
            for move, text in question.choices.items()
        )
        key = f"doubt {ply} {' '.join(sorted(question.choices))}"
        yield Item(Kind.DOUBT, key, "Doubtful move", question.text, (*answers, DISMISS), number, wait=DOUBT_SECONDS)
    if stored_game.game.result != "*":
        yield _result_item(stored_game, history)
    elif not is_in_progress:
        detail = "The pieces were set up again, and no result was shown."
        choices = (*rulings.result_choices(stored_game), DISMISS)
        yield Item(Kind.RESULT, "no result", "How did it end?", detail, choices, stored_game.number)
    elif draw := rulings.overlooked_draw(history):
        after = f" after {_ply_text(history, draw.plies - 1)}" if draw.plies > 0 else ""
        yield Item(
            Kind.DRAW,
            f"draw {draw.plies} {draw.rule}",
            "The game is drawn" if draw.is_automatic else "A draw can be claimed",
            f"{draw.rule[0].upper()}{draw.rule[1:]}{after}."
            + (" No claim is needed." if draw.is_automatic else " It counts only if a player claims it."),
            (Choice("½-½", result=DRAW, is_suggested=draw.is_automatic), Choice("Play on")),
            stored_game.number,
        )


def result_key(result: str) -> str:
    """The key of the item that asks for this result to be confirmed."""
    return f"result {result}"


def _result_item(stored_game: StoredGame, history: History) -> Item:
    result, ending = rulings.result_of(stored_game), rulings.ending(history)
    plies = len(stored_game.game.moves)
    after = f" after {_ply_text(history, plies - 1)}" if plies else ""
    return Item(
        Kind.DRAW if ending and result == DRAW else Kind.RESULT,
        result_key(result),
        f"Confirm {rulings.result_label(result)}",
        f"{ending or 'It was given at the board'}{after}.",
        (*rulings.result_choices(stored_game, result), DISMISS),
        stored_game.number,
    )


def flag_item(side: str, key: str, seconds_left: float, stored_game: StoredGame, history: History) -> Item:
    """It falls due when the side's time runs out."""
    result, remark = rulings.loss_for(side, stored_game, history)
    return Item(
        Kind.FLAG,
        key,
        "Flag",
        f"{rulings.player(stored_game, side)} is out of time. {remark or 'Check the clock on the table.'}",
        (*rulings.result_choices(stored_game, result), Choice("Play on")),
        stored_game.number,
        wait=seconds_left,
        is_countdown=True,
    )


def position_item(view: View, offences: Callable[[str], int]) -> Item | None:
    """How the pieces differ from the game. `offences` counts a side's earlier illegal moves in it."""
    stored_game = view.stored_game
    if view.mode in (Mode.PLAY, Mode.OVER) and (illegal := _illegal_move(view)):
        return _illegal_item(view, illegal, offences(illegal.side) + 1)
    if not view.fixes or view.mode not in (Mode.WAITING, Mode.PLAY):
        return None
    if len(view.fixes) > _MOST_SQUARES:
        detail = f"{len(view.fixes)} squares are wrong: {listed([fix.cell for fix in view.fixes])}."
    else:
        detail = "; ".join(fix.text for fix in view.fixes) + "."
    item = Item(Kind.SET_UP, "set-up", "Wrong set-up", detail, game=stored_game.number, wait=DIFFERS_SECONDS)
    if not stored_game.game.moves:
        return item
    return replace(item, key=f"differs {view.plies}", title="The board differs from the game")


def _illegal_move(view: View) -> _IllegalMove | None:
    """The first that stands, or else one that would explain the board, and that nobody has answered yet."""
    history, game, layout = view.history, view.stored_game.game, view.stored_game.setup.layout
    if not history.rules:
        return None
    if game.continuation:
        first = game.continuation[0]
        reasons = (each.reason.partition(": ")[2] for each in game.unexplained if each.kind == "illegal-move")
        return _IllegalMove(first.move, first.piece.partition(":")[0], next(reasons, ""))
    if len(view.fixes) != 2:
        return None
    origin, target = sorted(view.fixes, key=lambda fix: fix.cell in view.sensed or fix.piece is None)
    if origin.piece is None or origin.cell in view.sensed or (target.piece and target.cell not in view.sensed):
        return None
    actions = history.nodes[-1].position.illegal_actions(layout.numbers[origin.cell], layout.numbers[target.cell])
    found = (_IllegalMove(each.name, origin.piece.partition(":")[0], each.why_illegal) for each in actions)
    return next(found, None)


def _illegal_item(view: View, illegal: _IllegalMove, count: int) -> Item:
    stored_game, continuation = view.stored_game, view.stored_game.game.continuation
    number, later = stored_game.number, len(continuation) - 1
    detail = f"{rulings.player(stored_game, illegal.side)} played {view.history.move_number(view.plies)} "
    detail += f"{illegal.move}: {illegal.reason}." if illegal.reason else f"{illegal.move}."
    if later > 0:
        detail += " One move has followed." if later == 1 else f" {later} moves have followed."
    choices = [Choice("Let it stand")]
    if view.mode is Mode.PLAY:
        choices.insert(0, Choice("Restore the position", RestorePosition(seen_game=number, seen_plies=view.plies)))
        result, remark = rulings.loss_for(illegal.side, stored_game, view.history)
        if count > 1 and result:
            detail += f" A second illegal move loses. {remark}".rstrip()
            choices.append(Choice(rulings.result_label(result), result=result))
    return Item(
        Kind.ILLEGAL,
        f"illegal {view.plies} {illegal.move}",
        f"Illegal move, no. {count} by {player_tag(illegal.side)}",
        detail,
        (*choices, DISMISS),
        number,
        offender=illegal.side,
        wait=0 if continuation else ILLEGAL_SECONDS,
    )


def _ply_text(history: History, ply: int) -> str:
    return f"{history.move_number(ply)} {history.game.moves[ply].text}"
