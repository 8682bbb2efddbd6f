"""A game survives being written to the journal and read back, whole or as a revision."""

from dataclasses import replace
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st
from paths import SAMPLES

from piecetrack import Move, Setup, Unexplained
from piecetrack.record.edits import from_moves
from piecetrack.record.game import UnexplainedKind
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.variations import PlayedLine, with_lines
from piecetrack.storage.reader import JournalReader
from piecetrack.storage.records import from_line, to_line, to_stored_game
from piecetrack.storage.revisions import revised, stored_game_record

OPENINGS = [
    from_moves(Setup(), moves.split()) for moves in ("e4 d5 exd5 Qxd5 Nc3", "e4 e5 Nf3 Nc6", "d4", "e4 d5 e5")
]
ILLEGAL = (Move("a1a5", "a1a5", "white:R1", (), 9, 9, legal=False), *OPENINGS[1].game.moves[1:])
continuations = st.integers(0, 3).map(lambda plies: ILLEGAL[:plies])
unexplained = st.builds(
    Unexplained,
    st.integers(0, 10**9),
    st.just(("e4",)),
    st.text(),
    st.sampled_from([(), ("e5",), ("e5", "Nf3")]),
    kind=st.sampled_from(get_args(UnexplainedKind)),
)


@st.composite
def stored_games(draw):
    history = draw(st.sampled_from(OPENINGS))
    game = history.game_until(draw(st.integers(0, len(history.game.moves))))
    ratings = st.sampled_from([(True, 1.0), (True, 0.97), (False, 0.5), (False, 0.25)])
    moves = tuple(
        replace(move, **dict(zip(("sure", "confidence"), draw(ratings), strict=True))) for move in game.moves
    )
    game = replace(
        game,
        moves=moves,
        unexplained=tuple(draw(st.lists(unexplained, max_size=2))),
        continuation=draw(continuations),
        missed=tuple(draw(st.lists(st.sampled_from(["e4", "d5"]), max_size=3))),
    )
    others = draw(st.lists(st.tuples(st.sampled_from(OPENINGS), st.integers(1, 5)), max_size=3))
    game = with_lines(
        game,
        [PlayedLine(other.game.moves[:plies], "takeback", draw(continuations)) for other, plies in others],
    )
    tags = draw(st.dictionaries(st.sampled_from(["White", "Event"]), st.text(st.characters())))
    return StoredGame(
        1, history.setup, game, tags, begun=True, confirmed=draw(st.frozensets(st.integers(-1, 4)))
    )


@settings(max_examples=100)
@given(st.lists(stored_games(), min_size=1, max_size=4))
def test_each_revision_reads_back_as_it_was_written(revisions):
    read, before = {}, None
    for number, stored_game in enumerate(revisions):
        line = to_line(stored_game_record(stored_game, number, before))
        read, before = revised(read, from_line(line)), stored_game
        assert line.count(b"\n") == 1 and to_stored_game(read) == stored_game


def test_unexplained_readings_of_the_first_release_get_their_kinds():
    folders = {path.parent for path in (SAMPLES / "release-0.1").rglob("*.journal")}
    games = [stored.game for folder in folders for stored in JournalReader(folder).games()]
    kinds = {gap.reason: gap.kind for game in games for gap in game.unexplained}
    assert set(kinds.values()) == set(get_args(UnexplainedKind)) - {"other"}
    assert kinds["an illegal move stands"] == "illegal-move"
    assert kinds["the readings ended while a square disagreed"] == "board-differs"
