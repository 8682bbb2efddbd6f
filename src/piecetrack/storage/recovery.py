"""Rebuilds a game of which a revision was lost, so that the revisions after that one are not lost with it.

A lost move is inferred from the readings, from what is left of the damaged line, and from the later moves,
which must stay legal. It is never sure, and neither is the game.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from piecetrack.core.errors import PiecetrackError, SetupError
from piecetrack.games import FREE, GAMES
from piecetrack.games.positions import Node, start_nodes
from piecetrack.games.protocol import legal_actions
from piecetrack.games.rotation import Rotation
from piecetrack.record.free_edits import extended
from piecetrack.record.game import Game, Move, Unexplained, Variation
from piecetrack.record.history import History
from piecetrack.record.replay import actions_named, move_to, replay_moves
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame, unplayed_game
from piecetrack.storage.journal_file import JournalFile
from piecetrack.storage.records import Record, to_move, to_setup, to_stored_game, whole_record
from piecetrack.storage.revisions import revised

_REASON = "a line of the journal is damaged"
_MOST_POSITIONS = 20_000
"""Bounds the search for lost moves to about a second."""
_MOST_REPLACED = 2
"""A lost revision may also have replaced so many moves before it."""
_MISFITS = PiecetrackError, LookupError, TypeError, ValueError
"""What a record can cause when it is pieced together from parts that don't belong together."""


def recovered_game(file: JournalFile, number: int, earlier: StoredGame | None) -> StoredGame:
    """As much of a game as a file still holds. `earlier` is its last version in the files before."""
    attempts = []
    for start in _starts(file, number, earlier):
        with suppress(*_MISFITS):
            attempts.append(_rebuilt(file, number, start))
            if not attempts[-1].game.unexplained[-1].then:
                return attempts[-1]
    return attempts[0] if attempts else earlier or StoredGame(number, Setup(), unplayed_game(Setup(), 0))


def _starts(file: JournalFile, number: int, earlier: StoredGame | None) -> Iterator[Record]:
    """What the game may have been before its first sound revision, the likeliest first."""
    first = file.revisions[number][0]
    if first.record["whole"]:
        yield {}
        return
    if earlier:
        yield whole_record(earlier)
    setups = []
    for found in re.finditer(r'"(?:setup|home)":', first.damaged):
        with suppress(*_MISFITS):
            setups.append(to_setup(json.JSONDecoder().raw_decode(first.damaged, found.end())[0]))
    setups += [to_setup(each["mark"]["home"]) for each in file.records if "home" in each.get("mark", ())]
    for name in GAMES:
        with suppress(SetupError):
            setups.append(Setup(game=name))
    for setup in setups:
        with suppress(*_MISFITS):
            game = unplayed_game(setup, file.records[0]["ms"])
            yield whole_record(StoredGame(number, setup, game, begun=True))


def _rebuilt(file: JournalFile, number: int, record: Record) -> StoredGame:
    expected, gaps, damaged = 0, [], ""
    for revision, text in file.revisions[number]:
        if not revision["whole"] and revision["revision"] != expected:
            gaps.append(min(len(record["moves"]), revision["keep"]))
            damaged += text
        record, expected = revised(record, revision), revision["revision"] + 1
    line = [move and to_move(move) for move in record["moves"]]
    position = {cell: piece for piece, cell in {p: c for c, p in record["position"].items()}.items()}
    variations = [each for each in record.get("variations", ()) if None not in each[2]]
    known = [move for move in record["moves"] if move]
    stored_game = to_stored_game(record | {"moves": known, "position": position, "variations": variations})
    setup, game = stored_game.setup, stored_game.game
    left_out: tuple[str, ...] = ()
    if _has_rules(setup):
        search = _MoveSearch(setup, game, file, damaged)
        moves = search.best_line(line, gaps[0])
        left_out = tuple(move.text for move in line[len(moves) :] if move)
        history = History(setup, replace(game, moves=moves, position={}))
        replayed = history.game_until(len(moves))
        fitting = tuple(each for each in game.variations if _fits(history, each))
        game = replace(game, moves=moves, position=replayed.position, off=replayed.off, variations=fitting)
        if left_out:  # the continuation no longer follows, and stays listed with its unexplained readings
            game = replace(game, continuation=())
    elif setup.game == FREE:
        game = _replayed_freely(setup, game, line)
    at_ms = game.moves[: gaps[0]][-1].done_ms if game.moves[: gaps[0]] else game.began_ms
    game = replace(game, unexplained=(*game.unexplained, Unexplained(at_ms, (), _REASON, left_out)))
    confirmed = frozenset(ply for ply in stored_game.confirmed if ply < len(game.moves))
    return replace(stored_game, game=game, confirmed=confirmed)


def _replayed_freely(setup: Setup, game: Game, line: Sequence[Move | None]) -> Game:
    """The game without its lost moves. It raises if the others are not of this setup."""

    def known(plies: int) -> int:
        return sum(move is not None for move in line[:plies])

    asides = [replace(aside, plies=known(aside.plies)) for aside in game.asides]
    replayed = extended(History(setup, replace(game, stacks={})), 0, game.moves, asides).game
    variations = tuple(each for each in game.variations if known(each.ply) == each.ply)
    return replace(
        game,
        position=replayed.position,
        stacks=replayed.stacks,
        off=replayed.off,
        asides=replayed.asides,
        variations=variations,
    )


def _has_rules(setup: Setup) -> bool:
    """A free game has none, and a user's own may not be at hand."""
    try:
        return setup.game != FREE and bool(setup.rules)
    except SetupError:
        return False


def _fits(history: History, variation: Variation) -> bool:
    try:
        return bool(replay_moves(history.nodes[variation.ply], variation.moves, history.setup.layout))
    except _MISFITS:
        return False


class _MoveSearch:
    """A depth-first search for the unknown moves of a line, which tries the best supported move first."""

    def __init__(self, setup: Setup, game: Game, file: JournalFile, damaged: str) -> None:
        self._layout = setup.layout
        self._began_ms = game.began_ms
        self._root = start_nodes(setup.rules, setup.layout)[0]
        self._readings = _readings_as_played(file, setup, game.rotation)
        parts = (set(part.split('"')) for part in re.split(r'\{"move|"done_ms"', damaged))
        self._remains = [words for words in parts if words & {"text", "captured"}]
        """The words of each move in the damaged lines."""
        self._positions_left = 0

    def best_line(self, line: Sequence[Move | None], gap: int) -> tuple[Move, ...]:
        """The whole line if it can be completed, or else its start for as long as that is known and legal."""
        for replaced in range(min(_MOST_REPLACED, gap) + 1):
            found = self._completed([*line[: gap - replaced], *[None] * replaced, *line[gap:]])
            if found is not None:
                return found
        node, moves = self._root, []
        for move in line:
            if not move or not (after := self._after(node, move)):
                break
            node = after
            moves.append(move)
        return tuple(moves)

    def _completed(self, line: list[Move | None]) -> tuple[Move, ...] | None:
        stack: list[tuple[Node, tuple[Move, ...]]] = [(self._root, ())]
        self._positions_left = _MOST_POSITIONS
        while stack and self._positions_left > 0:
            node, moves = stack.pop()
            if len(moves) == len(line):
                return moves
            if move := line[len(moves)]:
                after = self._after(node, move)
                stack += [(after, (*moves, move))] if after else []
            else:
                later = next(filter(None, line[len(moves) :]), None)
                since = moves[-1].done_ms if moves else self._began_ms
                guesses = self._guesses(node, since, later, line[: len(moves)].count(None))
                if not guesses and not later:
                    return moves
                stack += [(after, (*moves, guess)) for after, guess in reversed(guesses)]
        return None

    def _after(self, node: Node, move: Move) -> Node | None:
        self._positions_left -= 1
        for action in actions_named(node, self._layout, move.move):
            after = node.after(action)
            if len(action.taken) == len(move.captured) and move_to(after, 0, 0).text == move.text:
                return after
        return None

    def _guesses(self, node: Node, since: int, later: Move | None, nth: int) -> list[tuple[Node, Move]]:
        """What the nth lost move may be, the likeliest first. With no later move, it needs support."""
        words = self._remains[nth] if nth < len(self._remains) else set()
        until = later.done_ms if later else inf
        read = {cell: ms for ms, cell in reversed(self._readings) if since < ms <= until}
        scored = []
        for action in legal_actions(node.position):
            self._positions_left -= 1
            after = node.after(action)
            move = move_to(after, since, since, (_REASON,))
            cells = re.findall(r"[a-z]\d+", move.move)
            ms = max((read[cell] for cell in cells if cell in read), default=since)
            was_read = bool(cells) and read.keys() >= set(cells)
            support = 2 * (move.move in words) + 2 * (move.text in words) + was_read
            if later or support:
                move = replace(move, at_ms=ms, done_ms=ms, sure=False)
                scored.append(((support, -ms), after, move))
        scored.sort(key=lambda each: each[0], reverse=True)
        return [(after, move) for _, after, move in scored]


def _readings_as_played(file: JournalFile, setup: Setup, degrees: int) -> list[tuple[int, str]]:
    """The time and the cell of each reading, with the cell named as the game's moves name it."""
    layout = setup.layout
    cells = layout.rotations[degrees // 90]
    assert cells
    into_game = Rotation(degrees // 90, cells).into_game
    names = {layout.names[cell]: layout.names[into_game[cell]] for cell in range(layout.grid_size)}
    rows = (row for record in file.records for row in record.get("read", ()))
    return [(ms, names[cell]) for ms, cell, _ in rows if cell in names]
