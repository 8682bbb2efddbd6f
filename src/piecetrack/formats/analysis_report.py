"""An analysis as JSON, in words, and as marks in PGN. `Analysis.of` must have fitted it to the game."""

from collections import Counter
from collections.abc import Iterator, Sequence

from piecetrack.formats.annotations import MoveNote
from piecetrack.record.analysis import LEAST_LOSS, Analysis, Evaluation, TurningPoint
from piecetrack.record.history import move_number
from piecetrack.record.stored_game import StoredGame

_GLYPHS = {"blunder": ("??", 4), "mistake": ("?", 2), "inaccuracy": ("?!", 6)}
"""As people write each, and its number in PGN."""
_PLURALS = {"blunder": "blunders", "mistake": "mistakes", "inaccuracy": "inaccuracies"}


def analysis_to_json(stored_game: StoredGame, analysis: Analysis) -> dict[str, object]:
    """docs/analysis.md gives the keys."""
    moves = stored_game.game.moves
    positions = [
        {
            "move": moves[plies - 1].move if plies else None,
            "eval": _pgn_value(each),
            "words": _in_words(each),
            "chances": round(each.chances, 1),
            "best": each.best,
            "line": _numbered(stored_game, plies, each.line),
        }
        for plies, each in enumerate(analysis.evaluations)
    ]
    turning_points = [
        {
            "ply": point.ply,
            "judgement": point.judgement,
            "played": _played(stored_game, point),
            "better": _numbered(stored_game, point.ply, point.before.line[:1]),
            "sure": _is_sure(stored_game, point),
        }
        for point in analysis.turning_points()
    ]
    return {
        "number": stored_game.number,
        "complete": len(positions) == analysis.positions,
        "source": _source(analysis),
        "depth": min((each.depth for each in analysis.evaluations), default=None),
        "remarks": list(_remarks(stored_game, analysis)),
        "positions": positions,
        "turning_points": turning_points,
    }


def analysis_lines(stored_game: StoredGame, analysis: Analysis) -> list[str]:
    """A summary, and then each turning point."""
    points = [
        f"{_played(stored_game, point)} {point.judgement}, {_in_words(point.before)} to "
        f"{_in_words(point.after)}. {_advice(stored_game, point)}"
        + ("" if _is_sure(stored_game, point) else " (unsure record)")
        for point in analysis.turning_points()
    ]
    heading = f"Game {stored_game.number}, {_source(analysis)}: {describe_turning_points(analysis)}."
    return [heading, *points, *_remarks(stored_game, analysis)]


def describe_turning_points(analysis: Analysis) -> str:
    """Such as `1 blunder, 2 inaccuracies`."""
    counts = Counter(point.judgement for point in analysis.turning_points())
    counted = (f"{n} {name if n == 1 else _PLURALS[name]}" for name in LEAST_LOSS if (n := counts[name]))
    return ", ".join(counted) or "no turning point"


def analysis_notes(stored_game: StoredGame, analysis: Analysis) -> dict[int, MoveNote]:
    """By ply. The better line is a comment, since a variation in a record is one that was played."""
    notes = {
        ply: MoveNote(f"[%eval {value}]")
        for ply, after in enumerate(analysis.evaluations[1:])
        if (value := _pgn_value(after))
    }
    for point in analysis.turning_points():
        notes[point.ply] = notes.get(point.ply, MoveNote())._replace(
            glyph=_GLYPHS[point.judgement][1],
            comment=f"{point.judgement.title()}. {_advice(stored_game, point)}",
        )
    return notes


def _pgn_value(evaluation: Evaluation) -> str | None:
    """Checkmate has none, as `#0` could not say who gave it."""
    if evaluation.mate is None:
        return f"{evaluation.centipawns / 100:.2f}"
    return f"#{evaluation.mate * evaluation.centipawns}" if evaluation.mate else None


def _in_words(evaluation: Evaluation) -> str:
    if evaluation.mate is None:
        return f"{evaluation.centipawns / 100:+.2f}" if evaluation.centipawns else "0.00"
    side = "White" if evaluation.centipawns > 0 else "Black"
    return f"{side} mates in {evaluation.mate}" if evaluation.mate else f"{side} has mated"


def _numbered(stored_game: StoredGame, first_ply: int, texts: Sequence[str]) -> str:
    rules = stored_game.setup.rules
    numbers = (move_number(rules, ply) for ply in range(first_ply, first_ply + len(texts)))
    return " ".join(
        text if index and number.endswith("...") else f"{number} {text}"
        for index, (number, text) in enumerate(zip(numbers, texts, strict=True))
    )


def _played(stored_game: StoredGame, point: TurningPoint) -> str:
    text = stored_game.game.moves[point.ply].text + _GLYPHS[point.judgement][0]
    return _numbered(stored_game, point.ply, [text])


def _advice(stored_game: StoredGame, point: TurningPoint) -> str:
    return f"Better was {_numbered(stored_game, point.ply, point.before.line)}"


def _is_sure(stored_game: StoredGame, point: TurningPoint) -> bool:
    """A misread move, or a wrongly assumed promotion, puts every later position in doubt."""
    return all(move.sure and not move.promotion_assumed for move in stored_game.game.moves[: point.ply + 1])


def _source(analysis: Analysis) -> str | None:
    sources = dict.fromkeys(f"{each.engine} at depth {each.depth}" for each in analysis.evaluations)
    return " and ".join(sources) or None


def _remarks(stored_game: StoredGame, analysis: Analysis) -> Iterator[str]:
    game = stored_game.game
    for ply, move in enumerate(game.moves):
        if move.promotion_assumed or not move.sure:
            played = _numbered(stored_game, ply, [move.text])
            yield f"The record is unsure of {played}, so the positions from there on may not be the game's."
            break
    if game.continuation:
        yield "The play from the illegal move on can't be analysed."
    if short := sum(each.cut_short for each in analysis.evaluations):
        yield f"The engine's time ran out before that depth in {short} of {analysis.positions} positions."
