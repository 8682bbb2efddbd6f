"""Having an engine evaluate the positions of one game, for `run` and `piecetrack analyse` alike."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

import chess
import chess.engine

from piecetrack.core.errors import CommandError
from piecetrack.core.text import printable
from piecetrack.plugins.engine.settings import NO_CHESS960
from piecetrack.plugins.engine.uci import LONGEST_SEARCH_SECONDS, EngineFailure, UciEngine
from piecetrack.record.analysis import Analysis, Evaluation
from piecetrack.storage.analysis_files import AnalysisFiles

_SAVE_SECONDS = 5.0
_LONGEST_LINE = 6
"""In plies. The end of an engine's line has hardly been searched."""
_MOST_CENTIPAWNS = 100_000


async def analyse_game(
    engine: UciEngine,
    files: AnalysisFiles,
    number: int,
    analysis: Analysis,
    depth: int,
    on_progress: Callable[[Analysis], None],
) -> Analysis:
    """Evaluate the positions that lack this depth. However it ends, it saves them and ends the engine."""
    saved, saved_at = analysis, time.monotonic()
    try:
        await engine.open()
        if analysis.game == "chess960" and not engine.plays_chess960:
            raise CommandError(NO_CHESS960.format(engine.name))
        board = chess.Board(analysis.start or chess.STARTING_FEN, chess960=analysis.game == "chess960")
        for plies in analysis.lacking(depth):
            for move in analysis.moves[len(board.move_stack) : plies]:
                board.push_uci(move)
            try:
                evaluation = await _evaluate(engine, board, depth)
            except EngineFailure:  # it is started afresh, once
                evaluation = await _evaluate(engine, board, depth)
            analysis = analysis.with_evaluation(plies, evaluation)
            on_progress(analysis)
            if time.monotonic() >= saved_at + _SAVE_SECONDS:
                await _save(files, number, saved := analysis)
                saved_at = time.monotonic()
    finally:
        try:
            await engine.close()
        finally:
            if analysis is not saved:
                await _save(files, number, analysis)
    return analysis


async def _save(files: AnalysisFiles, number: int, analysis: Analysis) -> None:
    """A thread can't be cancelled, so this waits for it even then, lest two write the file at once."""
    writing = asyncio.ensure_future(asyncio.to_thread(files.write, number, analysis))
    try:
        await asyncio.shield(writing)
    except asyncio.CancelledError:
        await writing
        raise


async def _evaluate(engine: UciEngine, board: chess.Board, depth: int) -> Evaluation:
    level = Evaluation(printable(engine.name), depth, 0)
    if outcome := board.outcome():
        return level if outcome.winner is None else _mate(level, outcome.winner, 0)
    began = time.monotonic()
    best, info = await engine.search(board, depth)
    # An engine may also stop early because it has found a mate, or has only one move.
    is_slow = time.monotonic() - began > LONGEST_SEARCH_SECONDS / 2
    level = replace(level, cut_short=is_slow and info.get("depth", 0) < depth)
    moves = info["pv"] if info.get("pv", [])[:1] == [best] else [best]
    if "score" in info:
        evaluation = _scored(level, info["score"].white())
    elif board.legal_moves.count() == 1:  # some engines make a forced move without a search
        after = board.copy()
        after.push(best)
        evaluation = await _evaluate(engine, after, depth)
        if evaluation.mate is not None and (evaluation.centipawns > 0) == board.turn:
            evaluation = replace(evaluation, mate=evaluation.mate + 1)
    else:
        raise EngineFailure("it gave a move, but no evaluation")
    return replace(evaluation, best=board.uci(best), line=_line(board, moves))


def _scored(level: Evaluation, for_white: chess.engine.Score) -> Evaluation:
    if (mate := for_white.mate()) is not None:
        return _mate(level, for_white > chess.engine.Cp(0), abs(mate))
    return replace(level, centipawns=max(-_MOST_CENTIPAWNS, min(for_white.score() or 0, _MOST_CENTIPAWNS)))


def _mate(level: Evaluation, by_white: bool, moves: int) -> Evaluation:
    return replace(level, centipawns=1 if by_white else -1, mate=moves)


def _line(board: chess.Board, moves: list[chess.Move]) -> tuple[str, ...]:
    board, texts = board.copy(stack=False), []
    for move in moves[:_LONGEST_LINE]:
        if not board.is_legal(move):  # a null move, which some engines end a line with
            break
        texts.append(board.san_and_push(move))
    return tuple(texts)
