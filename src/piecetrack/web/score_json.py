"""A game as the page draws it, with enough about each move to step through it and to draw any journey."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from piecetrack.core.layout import OFF
from piecetrack.formats.descriptions import (
    describe_entry,
    describe_fault,
    describe_unexplained,
    unexplained_beside_continuation,
)
from piecetrack.record.entries import entries
from piecetrack.record.game import Move, Variation
from piecetrack.record.history import History, Placement
from piecetrack.record.stored_edits import line_history
from piecetrack.record.stored_game import GameEdit, StoredGame
from piecetrack.record.variations import shown_cause
from piecetrack.storage.summary import summary_of
from piecetrack.table.speech.words import move_words, sentence
from piecetrack.web.parts import Fields, encode, encode_values
from piecetrack.web.state_json import Json, summary


class ScoreRenderer:
    """Renders one version of a game after another, and only those moves that differ from the last time."""

    def __init__(self) -> None:
        self._history: History | None = None
        self._moves: list[str] = []
        self._lines: dict[Variation, str] = {}

    def render(self, stored_game: StoredGame, known_history: History | None = None) -> Fields:
        """`known_history` saves replaying the game. It may be of one of its variations."""
        history = known_history
        if history is None or history.game is not stored_game.game:
            history = History(stored_game.setup, stored_game.game, known_history)
        game, kept = history.game, self._unchanged_plies(history)
        asides = _asides(history)
        added = (encode(_move(history, ply, asides)) for ply in range(kept or 0, len(game.moves)))
        moves = [*self._moves[: kept or 0], *added]
        known = {each: text for each, text in self._lines.items() if kept is not None and each.ply <= kept}
        lines = {each: known.get(each) or encode(_line(history, each)) for each in game.variations}
        self._history, self._moves, self._lines = history, moves, lines
        # A board that only differs from the game is left out, since the prompt describes it.
        unexplained = [
            entry for entry in unexplained_beside_continuation(game) if entry.kind != "board-differs"
        ]
        values = {
            **summary(summary_of(stored_game)),
            "edits": len(stored_game.undo),
            "last_edit": _describe_edit(stored_game.undo[-1]) if stored_game.undo else None,
            "sides": history.setup.sides,
            "paired": bool(history.rules and history.rules.paired),
            "next": history.move_number(len(game.moves)),
            "remarks": [*map(describe_fault, game.faults), *map(describe_unexplained, unexplained[-3:])],
        }
        return {
            **encode_values(values),
            "start": [encode(figure) for figure in _figures(history, history.placement(0))],
            "before": [*map(encode, asides.get(0, ()))],
            "moves": moves,
            "continuation": [encode(_beyond_rules(move)) for move in game.continuation],
            "lines": [lines[each] for each in game.variations],
        }

    def _unchanged_plies(self, history: History) -> int | None:
        """How many plies look as they did. None if even the start may not, as when a piece is renamed."""
        earlier = self._history
        if not earlier or _basis(earlier) != _basis(history):
            return None
        old, new = earlier.game, history.game
        kept = _equal_plies(old.moves, new.moves)
        # With no rules, a move's shifts include the asides that follow it, and its piece's latest cell.
        if not history.rules:
            changed = next((pair for pair in zip_longest(old.asides, new.asides) if pair[0] != pair[1]), ())
            return max(min([kept, *(aside.plies for aside in changed if aside)]) - 1, 0)
        return kept


def _basis(history: History) -> object:
    """All that the look of every move depends on."""
    game, rules = history.game, history.rules
    return history.setup, game.began_ms, game.placed, game.placed_stacks, rules and rules.pieces


def _equal_plies(old: tuple[Move, ...], new: tuple[Move, ...]) -> int:
    most = min(len(old), len(new))
    if old[:most] == new[:most]:
        return most
    return next(ply for ply in range(most) if old[ply] is not new[ply] and old[ply] != new[ply])


def _asides(history: History) -> dict[int, list[Json]]:
    """The entries that are no moves, by the number of plies before them. Their text leaves the piece out."""
    asides: dict[int, list[Json]] = {}
    for entry in () if history.rules else entries(history.game):
        if not entry.move:
            text = describe_entry(entry).removeprefix(f"{entry.piece} ")
            asides.setdefault(entry.plies, []).append({"piece": entry.piece, "text": text})
    return asides


def _move(history: History, ply: int, asides: Mapping[int, Sequence[Json]]) -> Json:
    game = history.game
    move, began = game.moves[ply], game.moves[ply - 1].done_ms if ply else game.began_ms
    return {
        "number": history.move_number(ply),
        "move": move.move,
        "text": move.text,
        "spoken": sentence(move_words(history, ply)),
        "piece": move.piece,
        "sure": move.sure,
        "confidence": move.confidence,
        "alternatives": [history.move_text(ply, name) for name in move.alternatives],
        "seconds": max(move.done_ms - began, 0) / 1000 if move.done_ms else None,
        "reasons": move.reasons,
        "shifts": _figures(history, history.changed_by(ply)),
        "then": asides.get(ply + 1, ()),
    }


def _beyond_rules(move: Move) -> Json:
    """A move of a continuation. It has no shifts, since the board is drawn only for the legal game."""
    return {"move": move.move, "text": move.text, "piece": move.piece, "legal": move.legal}


def _line(history: History, variation: Variation) -> Json:
    line = line_history(history, history.game.moves[: variation.ply] + variation.moves)
    moves = [_move(line, ply, {}) for ply in range(variation.ply, len(line.game.moves))]
    continuation = [*map(_beyond_rules, variation.continuation)]
    return {
        "ply": variation.ply,
        "cause": shown_cause(variation),
        "moves": moves,
        "continuation": continuation,
    }


def _figures(history: History, placement: Placement) -> list[Json]:
    names = history.setup.layout.names
    return [
        {
            "name": piece,
            "label": history.label(piece, placement.kinds.get(piece)),
            "cell": None if cell == OFF else names[cell],
        }
        for piece, cell in placement.cells.items()
    ]


def _describe_edit(reverse: GameEdit) -> str:
    """What an edit changed, given the edit that reverses it."""
    changed = [
        *(["the moves"] if reverse.main_line is not None or reverse.correction else []),
        *(["the result"] if reverse.result is not None else []),
        *reverse.tags,
        *([] if reverse.deleted is None else ["restoring" if reverse.deleted else "deleting"]),
    ]
    return ", ".join(changed)
