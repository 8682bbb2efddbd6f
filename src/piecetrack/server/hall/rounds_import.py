"""Taking imported pairings into a schedule. Only what differs from the last import is applied."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from piecetrack.core.errors import CommandError
from piecetrack.formats.pairings import Pairing, with_colours_swapped
from piecetrack.formats.pairings_reader import FileRounds
from piecetrack.server.hall.rounds_games import PairedGames, has_result
from piecetrack.server.hall.rounds_schedule import Round, Schedule, ScheduledPairing

_LIKENESSES: tuple[Callable[[Pairing], Hashable], ...] = (
    lambda each: (each.white, each.black, each.board),
    lambda each: (each.white, each.black),
    lambda each: frozenset((each.white, each.black)),
    lambda each: each.board or object(),
)
"""The ways to tell that an imported pairing is a known one, surest first."""


def with_round_numbers(
    schedule: Schedule, rounds: FileRounds, number: int | None
) -> dict[int, list[Pairing]]:
    """Pairings that name no round correct the current one, unless it has begun and they are mostly new."""
    named = {key: pairings for key, pairings in rounds.items() if key is not None}
    if named:
        if number is not None and number not in named:
            raise CommandError(f"these pairings have no round {number}")
        return named
    if number is None:
        number, entries = schedule.current or 1, schedule.entries(schedule.current)
        if any(entry.link or entry.result for entry in entries) and not _is_correction(entries, rounds[None]):
            number += 1
    return {number: rounds[None]}


def take_rounds(games: PairedGames, rounds: Mapping[int, Sequence[Pairing]]) -> None:
    """All of them, or with a `CommandError` none."""
    schedule, ids = games.schedule, count(games.schedule.next_id())
    matches = {number: _matched(schedule.rounds.get(number, Round()), new) for number, new in rounds.items()}
    for number, pairings in rounds.items():
        for index, entry in matches[number].items():
            _check_same_players(games, entry, pairings[index])
    for number, pairings in rounds.items():
        entries, known = schedule.rounds.setdefault(number, Round()).entries, matches[number]
        places = {entry.id: entry.pairing.board for entry in schedule.entries(number)}
        kept, moved = {entry.id for entry in known.values()}, set()
        for entry in entries:
            if entry.source and entry.id not in kept and not (entry.link or entry.result):
                entry.removed, entry.source = True, None
        for index, new in enumerate(pairings):
            if index not in known:
                entries.append(known.setdefault(index, ScheduledPairing(next(ids), number, new)))
            entry = known[index]
            if entry.source is None or entry.source.board != new.board:
                moved.add(entry.id)
            if entry.source and _players(entry.source).isdisjoint(_players(new)):
                entry.pairing, entry.removed = replace(new, board=entry.pairing.board), False
            entry.pairing, entry.source = _merged(entry, new), new
        _give_each_its_own_board(schedule.entries(number), moved)
        if number == schedule.current:
            _leave_games_on_their_boards(games, schedule.entries(number), places)
        for entry in entries:
            _settle_forfeit(games, entry)
    schedule.index()


def _settle_forfeit(games: PairedGames, entry: ScheduledPairing) -> None:
    """A pairing has a forfeit or a game, never both. Only a warm-up gives way."""
    if entry.pairing.forfeit and (entry.link or entry.result):
        if entry.link is None or games.is_established(entry.link):
            entry.pairing = replace(entry.pairing, forfeit=None)
        else:
            entry.link = None


def _leave_games_on_their_boards(
    games: PairedGames, entries: Sequence[ScheduledPairing], places: Mapping[int, int | None]
) -> None:
    """Stated boards that only change places in mid-play correct who sits where, as `number_pairing` does.

    Any other renumbering, such as for a late entry, moves no player, so each keeps the game.
    """
    moved = [each for each in entries if places.get(each.id) not in (None, each.pairing.board)]
    links = {places[each.id]: each.link for each in moved}
    if (
        links.keys() == {each.pairing.board for each in moved}
        and not any(each.result or (each.source and each.source.is_board_guessed) for each in moved)
        and all(games.is_live(link) for link in links.values() if link)
    ):
        for entry in moved:
            entry.link = links[entry.pairing.board]


def _players(pairing: Pairing) -> set[str]:
    return {pairing.white, pairing.black} - {""}


def _is_correction(entries: Sequence[ScheduledPairing], pairings: Sequence[Pairing]) -> bool:
    """Whether at least half of the known pairs are there again, perhaps with one name spelled anew."""
    known = [entry.source or entry.pairing for entry in entries if entry.pairing.board]
    names = {name for each in known for name in _players(each)}
    pairs = {(each.white, each.black) for each in known}
    pairs |= {pair for white, black in pairs for pair in ((white, ""), ("", black))}
    new = [
        (each.white * (each.white in names), each.black * (each.black in names))
        for each in pairings
        if each.board
    ]
    return 2 * sum(pair in pairs for pair in new) >= min(len(known), len(new))


def _matched(known: Round, pairings: Sequence[Pairing]) -> dict[int, ScheduledPairing]:
    """The known entry, if any, for each index of `pairings`."""
    matches: dict[int, ScheduledPairing] = {}
    for likeness in _LIKENESSES:
        taken = {entry.id for entry in matches.values()}
        free = {
            likeness(entry.source or entry.pairing): entry
            for entry in reversed(known.entries)
            if entry.id not in taken and (entry.source or not entry.removed)
        }
        for index, pairing in enumerate(pairings):
            if index not in matches and (entry := free.pop(likeness(pairing), None)):
                matches[index] = entry
    return matches


def _check_same_players(games: PairedGames, entry: ScheduledPairing, new: Pairing) -> None:
    """Another event's file must not rename finished games."""
    game, known = games.game_of(entry.link), _players(entry.pairing) | _players(entry.source or entry.pairing)
    if (entry.result or (game and has_result(game))) and known.isdisjoint(_players(new)):
        raise CommandError(
            f"other players have finished their game on board {entry.pairing.board} of round {entry.round}: "
            "number the round otherwise, or use another data folder for another event"
        )


def _merged(entry: ScheduledPairing, new: Pairing) -> Pairing:
    """The entry's pairing, with what the import changes of its source."""
    ours, old = entry.pairing, entry.source
    if old is None:
        return replace(new, tags={**ours.tags, **new.tags}) if ours.white == new.white else new
    if (old.white, old.black) == (new.black, new.white) != (new.white, new.black):
        ours = ours if _is_swapped(ours, old) else swapped(ours)
        old = swapped(old)
    elif _is_swapped(ours, old):
        old, new = swapped(old), swapped(new)
    changed = {
        name: new.tags.get(name, "")
        for name in {**old.tags, **new.tags}
        if old.tags.get(name) != new.tags.get(name)
    }
    return Pairing(
        ours.board if old.board == new.board else new.board,
        {name: value for name, value in {**ours.tags, **changed}.items() if value},
        ours.forfeit if old.forfeit == new.forfeit else new.forfeit,
        new.result,
    )


def _is_swapped(ours: Pairing, source: Pairing) -> bool:
    return source.white != source.black and (ours.white == source.black or ours.black == source.white)


def swapped(pairing: Pairing) -> Pairing:
    """With each player's details and score going to the other colour."""
    other = {"1-0": "0-1", "0-1": "1-0"}
    result, forfeit = other.get(pairing.result, pairing.result), pairing.forfeit
    forfeit = "0-1" if forfeit == "1-0" else "1-0" if forfeit == "0-1" else forfeit
    return Pairing(pairing.board, with_colours_swapped(pairing.tags), forfeit, result)


def _give_each_its_own_board(entries: Sequence[ScheduledPairing], moved: set[int]) -> None:
    """A pairing that the import has put on a board that is in use goes after the last."""
    used: set[int] = set()
    spare = count(1 + max((entry.pairing.board or 0 for entry in entries), default=0))
    for entry in sorted(entries, key=lambda entry: entry.id in moved):
        if entry.pairing.board in used:
            entry.pairing = replace(entry.pairing, board=next(spare))
        if entry.pairing.board:
            used.add(entry.pairing.board)
