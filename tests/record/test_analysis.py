"""Which evaluations hold for a game, which moves are turning points, and how both are written."""

import io
import json
import shutil
from dataclasses import replace

import chess.pgn
import pytest
from chess.engine import Cp, Mate
from journals import make_game
from paths import ROOT

from piecetrack import Setup
from piecetrack.formats.analysis_report import analysis_lines, analysis_to_json
from piecetrack.formats.game_list import described
from piecetrack.formats.game_records import parse_games, stored_game_to_text
from piecetrack.record.analysis import Analysis, Evaluation
from piecetrack.record.edits import from_moves
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.analysis_files import AnalysisFiles

SAMPLE = ROOT / "tests" / "samples" / "analysis-version-1"
MATE = make_game(1, "e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7#", "1-0")


def analysed(stored_game, *scores):
    """A score is centipawns, or (who mates, in how many)."""
    pairs = (score if isinstance(score, tuple) else (score, None) for score in scores)
    evaluations = tuple(Evaluation("E", 5, *pair, "a2a3", ("a3", "a6")) for pair in pairs)
    return replace(Analysis.of(stored_game.game), evaluations=evaluations)


def judged(analysis):
    return [(point.ply, point.judgement) for point in analysis.turning_points()]


@pytest.mark.parametrize(
    ("before", "after", "judgement"),
    [
        (0, -54, None),
        (0, -55, "inaccuracy"),
        (0, -111, "mistake"),
        (0, -169, "blunder"),
        (0, 300, None),
        (1500, 1000, None),
        (-1200, (-1, 3), None),
        ((1, 2), (1, 9), None),
        ((1, 2), 0, "blunder"),
        (0, (-1, 1), "blunder"),
    ],
)
def test_a_move_is_judged_by_the_chances_that_it_loses(before, after, judgement):
    assert judged(analysed(MATE, before, after)) == ([(0, judgement)] if judgement else [])


def test_the_engines_own_choice_is_no_turning_point():
    assert judged(analysed(make_game(1, "a3"), 0, -900)) == []


def test_a_game_that_black_begins_is_judged_and_numbered_from_its_start():
    setup = Setup(start="4k3/4p3/8/8/8/8/4P3/4K3 b - - 0 30")
    stored_game = StoredGame(1, setup, from_moves(setup, ["e5", "e4"]).game)
    assert analysis_lines(stored_game, analysed(stored_game, 0, 400, 900)) == [
        "Game 1, E at depth 5: 1 blunder.",
        "30... e5?? blunder, 0.00 to +4.00. Better was 30... a3 31. a6",
    ]


@pytest.mark.parametrize(
    ("moves", "kept"),
    [("e4 e5 Qh5", 4), ("e4 e5 Qh5 Nc6", 4), ("e4 e5", 3), ("e4 e6 Qh5", 2), ("d4 e5", 1)],
)
def test_only_evaluations_that_the_game_still_leads_to_are_kept(moves, kept):
    earlier, edited = analysed(make_game(1, "e4 e5 Qh5"), 1, 2, 3, 4), make_game(1, moves)
    assert Analysis.of(edited.game, earlier).evaluations == earlier.evaluations[:kept]
    assert stored_game_to_text(edited, analysis=earlier).count("%eval") == kept - 1


def test_the_same_moves_from_another_start_keep_none():
    other = replace(MATE.game, start="rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBN1 w Qkq - 0 1")
    assert Analysis.of(other, analysed(MATE, 1, 2)).evaluations == ()


def test_the_pgn_is_read_by_python_chess_and_by_piecetrack():
    text = stored_game_to_text(MATE, analysis=analysed(MATE, 20, 31, 30, -5, 0, (-1, 2), (1, 1), (1, 0)))
    nodes = list(chess.pgn.read_game(io.StringIO(text)).mainline())
    scores = [node.eval() and node.eval().white() for node in nodes]
    assert scores == [Cp(31), Cp(30), Cp(-5), Cp(0), Mate(-2), Mate(1), None]
    assert [list(node.nags) for node in nodes] == [[], [], [], [], [4], [4], []]
    assert "Blunder. Better was 3. a3 a6" in " ".join(" ".join(nodes[4].comments).split())
    assert all(node.emt() == 0 for node in nodes)
    (read,) = parse_games("game.pgn", text)
    assert read.has_moves and not described(1, read).problem and described(1, read).plies == 7


def test_turning_points_from_an_unsure_move_on_say_so():
    moves = list(MATE.game.moves)
    moves[1] = replace(moves[1], sure=False)
    unsure = replace(MATE, game=replace(MATE.game, moves=tuple(moves)))
    report = analysis_to_json(unsure, analysed(unsure, 0, -500, 0, -500))
    assert [point["sure"] for point in report["turning_points"]] == [True, False, False]
    assert "unsure of 1... e5" in report["remarks"][0]
    assert not report["complete"]


def test_version_1_is_read_and_written(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "analysis")
    files = AnalysisFiles(tmp_path)
    analysis = files.read(MATE)
    assert (5, "blunder") in judged(analysis)
    assert analysis.evaluations[6] == Evaluation("Stockfish 15.1", 16, 1, 1, "h5f7", ("Qxf7#",))
    assert files.read_waiting() == {2: 16}
    files.write(1, analysis)
    files.write_waiting({2: 16})
    for path in SAMPLE.iterdir():
        assert json.loads((tmp_path / "analysis" / path.name).read_text()) == json.loads(path.read_text())


@pytest.mark.parametrize(
    ("old", "new"),
    [("}]}", ""), ('"version": 1', '"version": 2'), ("Qxf7#", "} 1-0"), ('1, "mate": 1', '7, "mate": 1')],
)
def test_a_damaged_file_counts_as_empty(tmp_path, old, new):
    (tmp_path / "analysis").mkdir()
    (tmp_path / "analysis" / "1.json").write_text((SAMPLE / "1.json").read_text().replace(old, new))
    assert AnalysisFiles(tmp_path).read(MATE).evaluations == ()
