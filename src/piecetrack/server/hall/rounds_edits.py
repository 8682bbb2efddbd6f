"""What the arbiter's commands do to a schedule. Each checks before it changes anything, and does no I/O."""

from collections.abc import Mapping
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.formats.pairings import MOST_BOARDS, MOST_ROUNDS, Pairing
from piecetrack.formats.pairings_reader import FileRounds, round_to_play
from piecetrack.record.results import parse_outcome
from piecetrack.record.stored_edits import merged_tags
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.time_control import parse_tag
from piecetrack.server.hall import rounds_commands as commands
from piecetrack.server.hall.rounds_games import (
    ESTABLISHED_PLIES,
    PairedGames,
    has_begun,
    has_result,
    plies_of,
)
from piecetrack.server.hall.rounds_import import swapped, take_rounds, with_round_numbers
from piecetrack.server.hall.rounds_schedule import Handover, Link, Round, Schedule, ScheduledPairing

_MOST_TAGS = 30
"""A game has room for a few more, such as its round and date."""


def apply(games: PairedGames, command: commands.RoundsCommand) -> None:
    """Any command that needs no file and no stored game."""
    schedule = games.schedule
    match command:
        case commands.StartRound():
            start_round(games, _known_round(schedule, command.round))
        case commands.SetTimeControl():
            control = merged_tags({}, {"TimeControl": command.time_control}).get("TimeControl", "")
            if control:
                parse_tag(control)  # only to check it
            schedule.rounds[_known_round(schedule, command.round)].time_control = control
        case commands.NumberBoard():
            _number_board(games, known_board(schedule, command.board), command.number)
        case commands.AddPairing():
            _add_pairing(games, command)
        case commands.RemovePairing():
            entry = schedule.entry(command.pairing)
            entry.link, entry.removed = None, True
        case commands.NumberPairing():
            _number_pairing(schedule, game_entry(schedule, command.pairing), command.number)
        case commands.SwapColours():
            entry = game_entry(schedule, command.pairing)
            if command.seen_white not in (None, entry.pairing.white):
                raise CommandError(f"{excerpt(entry.pairing.white)} has White by now")
            entry.pairing = swapped(entry.pairing)
        case commands.EditPairing():
            entry = game_entry(schedule, command.pairing)
            entry.pairing = replace(entry.pairing, tags=_checked_tags(entry.pairing.tags, command.tags))
            if entry.link:  # these overrule what was typed on the board's own page
                written = schedule.written.get(entry.link.board, {}).get(entry.link.game, {})
                for name in command.tags.keys() & entry.pairing.tags.keys():
                    written.pop(name, None)
        case commands.SetForfeit():
            _set_forfeit(games, game_entry(schedule, command.pairing), command)
        case commands.SetUnrecordedResult():
            _set_unrecorded_result(games, game_entry(schedule, command.pairing), command.result)
        case _:
            raise CommandError(f"{command.name} is no command about rounds")
    schedule.index()


def import_rounds(
    games: PairedGames,
    rounds: FileRounds,
    number: int | None = None,
    *,
    start: bool = True,
    unless: int | None = None,
) -> int:
    """Returns the round to play by these pairings. With `start` it starts, if later and not `unless`."""
    schedule = games.schedule
    numbered = with_round_numbers(schedule, rounds, number)
    to_play = round_to_play(numbered) if number is None else number
    _check_range("a round", to_play, MOST_ROUNDS)
    take_rounds(games, numbered)
    if schedule.current is None or (start and to_play > schedule.current and to_play != unless):
        start_round(games, to_play)
    return to_play


def start_round(games: PairedGames, number: int) -> None:
    schedule, last = games.schedule, games.schedule.current
    if number == last:
        return
    schedule.current = number
    for board, game in games.on_board.items():
        games.mark(board, at_once=last is None)
        # The later round was started by mistake, so the game that began under it is this round's.
        playing, due = (
            schedule.linked(board).get(game.number),
            schedule.entry_at(number, schedule.seats[board]),
        )
        if (
            playing
            and playing.round > number
            and not has_result(game)
            and due
            and not (due.link or due.needs_no_board)
        ):
            _exchange_games(schedule, playing, due)


def let_game_go(games: PairedGames, entry: ScheduledPairing) -> None:
    """The pairing's game is the next that begins on its board."""
    schedule = games.schedule
    schedule.link(entry, None)
    if entry.round == schedule.current and (seated := schedule.board_at(entry.pairing.board)):
        games.mark(seated, after=True)


def choose_game(games: PairedGames, entry: ScheduledPairing, board: str, game: StoredGame) -> None:
    schedule = games.schedule
    if not has_begun(game):
        raise CommandError(f"game {game.number} of {board} is deleted, or has no move")
    if (other := schedule.linked(board).get(game.number)) and other is not entry:
        let_game_go(games, other)
    games.hold(board, game)
    entry.pairing, entry.result = replace(entry.pairing, forfeit=None), None
    schedule.link(entry, Link(board, game.number, chosen=True))


def planned_handover(games: PairedGames, board: str, to: str) -> Handover:
    schedule, game, spare = games.schedule, games.on_board[board], games.on_board[to]
    if board == to:
        raise CommandError("a game can only move to another board")
    if not plies_of(game) or has_result(game):
        raise CommandError(f"{board} has no game in play: give {to} its number instead")
    entry = games.entry_of(to)
    if entry and (games.is_live(entry.link) if entry.link else not entry.needs_no_board):
        raise CommandError(f"{to} is needed for board {entry.pairing.board} of round {entry.round}")
    if schedule.current is None and plies_of(spare) >= ESTABLISHED_PLIES and not has_result(spare):
        raise CommandError(f"{to} has a game in play: end it first")
    return Handover(board, game.number, to, spare.number + spare.is_played)


def note_arrival(games: PairedGames, handover: Handover, copy: StoredGame) -> None:
    """The spare has the game on its disk, and takes the old board's place."""
    schedule, board, to = games.schedule, handover.board, handover.to
    games.hold(to, copy)
    if entry := schedule.linked(board).get(handover.game):
        schedule.link(entry, Link(to, copy.number, chosen=True))
    if written := schedule.written.get(board, {}).pop(handover.game, None):
        games.note_written(to, copy.number, written)
    number = schedule.seats[board]
    schedule.seat(board, None)
    schedule.seat(to, number)
    games.mark(to, at_once=True)
    handover.arrived = True


def known_board(schedule: Schedule, name: str) -> str:
    """The name as the hall spells it."""
    for known in schedule.seats:
        if known.lower() == name.lower():
            return known
    raise CommandError(f"no board called {excerpt(name)} has connected")


def game_entry(schedule: Schedule, pairing: int) -> ScheduledPairing:
    entry = schedule.entry(pairing)
    if entry.pairing.board is None:
        raise CommandError(f"pairing {pairing} is a bye, which can only be removed")
    return entry


def _known_round(schedule: Schedule, number: int | None) -> int:
    number = schedule.current if number is None else number
    if number is None or number not in schedule.rounds:
        raise CommandError(
            "there are no pairings yet" if number is None else f"round {number} has no pairings"
        )
    return number


def _check_range(what: str, number: int, most: int) -> None:
    if not 1 <= number <= most:
        raise CommandError(f"the number of {what} is from 1 to {most}")


def _checked_tags(old: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    if {"round", "board", "gameid"} & {name.lower() for name in changes}:
        raise CommandError("Round, Board and GameId can't be set: renumber the pairing instead")
    tags = merged_tags(old, changes)
    if not ("White" in tags and "Black" in tags):
        raise CommandError("a pairing needs a name for each player")
    if len(tags) > _MOST_TAGS:
        raise CommandError(f"a pairing has at most {_MOST_TAGS} tags")
    return tags


def _exchange_games(schedule: Schedule, one: ScheduledPairing, other: ScheduledPairing) -> None:
    ours, theirs = one.link, other.link
    schedule.link(one, theirs)
    schedule.link(other, ours)


def _number_board(games: PairedGames, board: str, number: int | None) -> None:
    """Games in play stay on their boards, and so change their pairings. Finished games keep theirs."""
    schedule = games.schedule
    if number is not None:
        _check_range("a board", number, MOST_BOARDS)
    old, other = schedule.seats[board], schedule.board_at(number)
    if old == number:
        return
    ours, theirs = schedule.entry_at(schedule.current, old), schedule.entry_at(schedule.current, number)
    if ours and theirs and not (ours.result or theirs.result):
        links = (ours.link, board), (theirs.link, other)
        if all(link is None or (link.board == name and games.is_live(link)) for link, name in links):
            _exchange_games(schedule, ours, theirs)
    schedule.seat(board, number)
    for name in filter(None, (board, other)):
        games.mark(name, at_once=True)


def _add_pairing(games: PairedGames, command: commands.AddPairing) -> None:
    schedule = games.schedule
    number = (schedule.current or 1) if command.round is None else command.round
    _check_range("a round", number, MOST_ROUNDS)
    others = [entry.pairing for entry in schedule.entries(number) if entry.pairing.board]
    board = (
        1 + max((each.board or 0 for each in others), default=0) if command.number is None else command.number
    )
    _check_range("a board", board, MOST_BOARDS)
    if schedule.entry_at(number, board):
        raise CommandError(f"board {board} of round {number} has a pairing already")
    shared = {name: others[0].tags.get(name, "") for name in ("Event", "Site", "TimeControl") if others}
    pairing = Pairing(board, _checked_tags(shared, {"White": command.white, "Black": command.black}))
    if any((each.white, each.black) == (pairing.white, pairing.black) for each in others):
        raise CommandError(f"round {number} has that pairing already")
    entry = ScheduledPairing(schedule.next_id(), number, pairing)
    schedule.rounds.setdefault(number, Round()).entries.append(entry)
    if schedule.current is None:
        start_round(games, number)


def _number_pairing(schedule: Schedule, entry: ScheduledPairing, number: int) -> None:
    _check_range("a board", number, MOST_BOARDS)
    if (other := schedule.entry_at(entry.round, number)) and other is not entry:
        if (entry.result and other.link) or (other.result and entry.link):
            raise CommandError("a recorded game would go to players who have a result: take that back first")
        other.pairing = replace(other.pairing, board=entry.pairing.board)
        _exchange_games(schedule, entry, other)
    entry.pairing = replace(entry.pairing, board=number)


def _set_unrecorded_result(games: PairedGames, entry: ScheduledPairing, result: str) -> None:
    if entry.link or entry.pairing.forfeit:
        has = "a recorded game: give that its result" if entry.link else "a forfeit: take that back first"
        raise CommandError(f"board {entry.pairing.board} has {has}")
    entry.result = None if parse_outcome(result, games.setup).result == "*" else result


def _set_forfeit(games: PairedGames, entry: ScheduledPairing, command: commands.SetForfeit) -> None:
    if command.result and entry.result:
        raise CommandError(f"board {entry.pairing.board} has a result: take that back first")
    if command.result and entry.link:
        if games.is_established(entry.link):
            raise CommandError(
                f"board {entry.pairing.board} has a game: give that its result, or choose no game"
            )
        games.schedule.link(entry, None)
    entry.pairing = replace(entry.pairing, forfeit=command.result)
