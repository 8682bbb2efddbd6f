"""Finds what needs the arbiter in a game, or on a board. It is pure."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from piecetrack.core.text import listed
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.record.clock import Clock
from piecetrack.record.history import History
from piecetrack.record.results import DRAW, player_tag
from piecetrack.record.stored_edits import TIME_FORFEIT
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.hall.desk import rulings
from piecetrack.server.hall.desk.queue import DISMISS, Item, ItemChoice, Kind
from piecetrack.server.hall.rounds_commands import ChooseGame
from piecetrack.server.hall.rounds_view import RoundGame
from piecetrack.server.update import Update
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
MATCHING_SECONDS = 3
DIFFERS_SECONDS = 15
LOST_SECONDS = 10
QUIET_SECONDS = 10 * 60
RESTORING = "restoring"
"""The key that **Restore the position** settles. The item's own stays free, in case the players go on."""
_MOST_SQUARES = 4
_ORDINALS = {1: "first", 2: "second", 3: "third"}


class RestorePosition(TableCommand):
    """Guide the pieces back to the last legal position. What was played after it is kept as a variation."""

    name = "restore_position"
    public = False

    def apply(self, state: TableState) -> None:
        edits.rewrite(
            state, len(state.recorder.stored_game.game.moves), why="The arbiter restores the position"
        )


class _IllegalMove(NamedTuple):
    move: str
    side: str
    reason: str


def history_of(stored_game: StoredGame, view: View) -> History:
    """The view's own, unless that shows another game."""
    shown = view.history
    return shown if shown.game is stored_game.game else History(stored_game.setup, stored_game.game, shown)


def game_items(stored_game: StoredGame, history: History | None) -> Iterator[Item]:
    """Its doubtful move, and its draw or result. Only a board's game in progress comes with its `history`."""
    if stored_game.deleted or not stored_game.is_played:
        return
    game, asked = stored_game.game, []
    if any(not move.sure or move.promotion_assumed for move in game.moves):
        asked = questions(history or History(stored_game.setup, game))
    for question in asked[:1]:  # an answer may change the later moves, so they are asked one at a time
        number, ply, recorded = stored_game.number, question.ply, stored_game.game.moves[question.ply].move
        answers = (
            ItemChoice(
                text,
                Answer(move=move, ply=ply, seen_game=number)
                if history
                else EditGame(game=number, ply=ply, move=move, replaces=recorded),
                is_suggested=move == recorded,
            )
            for move, text in question.choices.items()
        )
        key = f"doubt {ply} {' '.join(sorted(question.choices))}"
        yield Item(
            Kind.DOUBT, key, "Doubtful move", question.text, (*answers, DISMISS), number, wait=DOUBT_SECONDS
        )
    if stored_game.game.result != "*":
        yield _result_item(stored_game, history)
    elif not history:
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
            (ItemChoice("½-½", result=DRAW, is_suggested=draw.is_automatic), ItemChoice("Play on")),
            stored_game.number,
        )


def result_key(result: str) -> str:
    """The key of the item that asks for this result to be confirmed."""
    return f"result {result}"


def _result_item(stored_game: StoredGame, history: History | None) -> Item:
    result, ending = rulings.result_of(stored_game), history and rulings.ending(history)
    detail = "The pieces have been set up again since."
    if history:
        plies = len(stored_game.game.moves)
        after = f" after {_ply_text(history, plies - 1)}" if plies else ""
        detail = f"{ending or 'It was given at the board'}{after}."
    return Item(
        Kind.DRAW if ending and result == DRAW else Kind.RESULT,
        result_key(result),
        f"Confirm {rulings.result_label(result)}",
        detail,
        (*rulings.result_choices(stored_game, result), DISMISS),
        stored_game.number,
    )


def adjustments(stored_game: StoredGame) -> int:
    """How often a time on its clock has been set or added to."""
    return sum(act.kind in ("set", "add") for act in stored_game.clock.acts) if stored_game.clock else 0


def flag_items(stored_game: StoredGame, history: History, clock: Clock | None) -> Iterator[Item]:
    """The flags that have fallen, and the next, which is due when the running side's time runs out."""
    if not clock or not stored_game.clock or stored_game.game.result != "*":
        return
    for number, side in enumerate(clock.sides):
        if clock.left[number] and number != clock.running:
            continue
        result, remark = rulings.loss_for(side, stored_game, history)
        name = rulings.player(stored_game, side)
        doubt = "The time is an estimate, so check" if number in clock.estimated else "Check"
        given = sum(act.kind in ("set", "add") and act.side == number for act in stored_game.clock.acts)
        yield Item(
            Kind.FLAG,
            f"flag {side} {given}",
            "Flag",
            f"{name} is out of time. {doubt} the players' clock. {remark}".strip(),
            (*rulings.result_choices(stored_game, result, TIME_FORFEIT), ItemChoice("Play on")),
            stored_game.number,
            wait=((clock.flag_ms or 0) - clock.at_ms) / 1000 if clock.left[number] else 0,
            is_countdown=True,
        )


def silence_item(update: Update, unheard_seconds: float) -> Item | None:
    """Some boards send only changes, so one that is connected is missed only in play, and after long."""
    if not update.connection.connected:
        detail = "Check its power and its connection. It catches up when it is back."
        return Item(Kind.SILENT, "disconnected", "The board is not connected", detail, wait=LOST_SECONDS)
    if update.view.mode is not Mode.PLAY or not update.stored_game.game.moves:
        return None
    detail = f"Nothing has been heard from it for {QUIET_SECONDS // 60} minutes. Is the game still going on?"
    key = f"quiet {update.stored_game.number} {update.view.plies}"
    return Item(
        Kind.SILENT,
        key,
        "The board is silent",
        detail,
        wait=QUIET_SECONDS - unheard_seconds,
        is_countdown=True,
    )


def fault_item(report: ConnectionStatus) -> Item:
    title = "The battery is low" if report.fault == "battery" else "The board reports a fault"
    return Item(Kind.FAULT, "fault", title, f"{report.message[0].upper()}{report.message[1:]}.")


def late_game_item(game: RoundGame, number: int, missed: RoundGame) -> Item:
    """For a board's game `number`, which came just after an outage in which it `missed` one."""
    players = f"{missed.pairing.white} - {missed.pairing.black}" if missed.pairing else "another pairing"
    detail = (
        f"This board was away when round {missed.round} ended, and has only now sent a game. "
        f"It is listed in round {game.round}, but may be {players} from round {missed.round}."
    )
    earlier = None if missed.id is None else ChooseGame(pairing=missed.id, game=number, board=game.board)
    choices = ItemChoice(f"Round {missed.round}", earlier), ItemChoice(f"Round {game.round}"), DISMISS
    return Item(Kind.DOUBT, f"late {number}", "Which round was this game in?", detail, choices, number)


def position_item(
    view: View, offences: Callable[[str], int], astray_seconds: float, *, is_known: bool, is_restoring: bool
) -> Item | None:
    """How the pieces differ from the game, if that `is_known`. They last agreed `astray_seconds` ago.

    `offences` counts a side's earlier illegal moves. If `is_restoring`, they have not agreed since
    the arbiter asked for a position to be restored.
    """
    stored_game = view.stored_game
    if not (is_known or stored_game.game.continuation):
        return None
    if view.mode is Mode.PLAY and (stopped := _stopped_continuation_item(stored_game)):
        return stopped
    if view.mode in (Mode.PLAY, Mode.OVER) and (illegal := _illegal_move(view)):
        return _illegal_item(view, illegal, None if is_restoring else offences(illegal.side) + 1)
    if view.mode is Mode.MATCHING and stored_game.game.result == "*":
        return Item(
            Kind.SET_UP,
            f"matching {stored_game.number} {view.plies}",
            "Put the pieces right",
            f"{view.prompt.rstrip('.')}. Recording waits for this.",
            choices=(),  # if it could be dismissed, a game could go unrecorded with nothing in the queue
            game=stored_game.number,
            wait=MATCHING_SECONDS - astray_seconds,
            is_countdown=True,
        )
    if not view.fixes or view.mode not in (Mode.WAITING, Mode.PLAY):
        return None
    if len(view.fixes) > _MOST_SQUARES:
        detail = f"{len(view.fixes)} squares are wrong: {listed([fix.cell for fix in view.fixes])}."
    else:
        detail = f"To put right: {'; '.join(fix.text for fix in view.fixes)}."
    number = stored_game.number
    if view.mode is Mode.WAITING:  # while squares still change, the pieces are being set up
        return Item(
            Kind.SET_UP, f"set-up {number}", "Wrong set-up", detail, game=number, wait=DIFFERS_SECONDS
        )
    is_stray_piece = len(view.fixes) <= _MOST_SQUARES
    if view.plies:
        detail += f" The last move recorded is {_ply_text(view.history, view.plies - 1)}."
    return Item(
        Kind.SET_UP,
        # To dismiss a stray piece must not hide a record that then falls behind.
        f"{'differs' if is_stray_piece else 'behind'} {number} {view.plies}",
        "The board differs from the game" if view.plies else "Wrong set-up",
        detail,
        game=number,
        wait=DIFFERS_SECONDS - astray_seconds,
        is_countdown=True,
        needs_moves=True,
    )


def _stopped_continuation_item(stored_game: StoredGame) -> Item | None:
    """In a continuation the squares always differ from the game, so only the decoder can tell."""
    game = stored_game.game
    if not game.continuation:
        return None
    last = game.continuation[-1]
    if not any(each.kind == "lost-track" and each.at_ms > last.done_ms for each in game.unexplained):
        return None
    return Item(
        Kind.SET_UP,
        f"stopped {stored_game.number} {len(game.continuation)}",
        "The board differs from the game",
        f"The last move recorded is {last.text}, after an illegal move. Go on from the board's own page.",
        game=stored_game.number,
        wait=DIFFERS_SECONDS,
    )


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
    if (
        origin.piece is None
        or origin.cell in view.sensed
        or (target.piece and target.cell not in view.sensed)
    ):
        return None
    actions = history.nodes[-1].position.illegal_actions(
        layout.numbers[origin.cell], layout.numbers[target.cell]
    )
    found = (_IllegalMove(each.name, origin.piece.partition(":")[0], each.why_illegal) for each in actions)
    return next(found, None)


def _illegal_item(view: View, illegal: _IllegalMove, count: int | None) -> Item:
    """With no `count`, it is left over from an offence that has been counted."""
    stored_game, continuation = view.stored_game, view.stored_game.game.continuation
    number, later = stored_game.number, len(continuation) - 1
    detail = f"{rulings.player(stored_game, illegal.side)} played {view.history.move_number(view.plies)} "
    detail += rulings.illegal_text(view.history, illegal.move)
    detail += f": {illegal.reason}." if illegal.reason else "."
    if later > 0:
        detail += " One move has followed." if later == 1 else f" {later} moves have followed."
    choices = [ItemChoice("Let it stand")]
    if view.mode is Mode.PLAY:
        choices.insert(
            0, ItemChoice("Restore the position", RestorePosition(seen_game=number, seen_plies=view.plies))
        )
        result, remark = rulings.loss_for(illegal.side, stored_game, view.history)
        if count and count > 1 and result:
            detail += f" A second illegal move loses. {remark}".rstrip()
            choices.append(ItemChoice(rulings.result_label(result), result=result))
    return Item(
        Kind.ILLEGAL,
        f"illegal {number} {view.plies} {illegal.move}",
        f"{player_tag(illegal.side)}'s {_ORDINALS.get(count, f'{count}th')} illegal move"
        if count
        else "The position was not restored",
        detail,
        (*choices, DISMISS),
        number,
        offender=illegal.side if count else None,
        wait=0 if continuation else ILLEGAL_SECONDS,
    )


def _ply_text(history: History, ply: int) -> str:
    return f"{history.move_number(ply)} {history.game.moves[ply].text}"
