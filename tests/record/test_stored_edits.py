"""Edits of a stored game: no line that was played is lost, and each edit can be undone."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piecetrack import CommandError, Setup
from piecetrack.record.edits import from_moves
from piecetrack.record.stored_edits import correction, edited, undone
from piecetrack.record.stored_game import GameEdit, StoredGame
from piecetrack.record.variations import other_lines

ITALIAN = "e4 e5 Nf3 Nc6 Bc4 Bc5 c3 Nf6 d4 exd4"


def stored(moves, result=None, setup=None):
    history = from_moves(setup or Setup(), moves.split())
    game = replace(history.game, result=result or history.game.result)
    return StoredGame(1, history.setup, game, {"White": "Ana"}, begun=True)


def texts(moves):
    return " ".join(move.text for move in moves)


def test_a_correction_keeps_the_later_moves_that_are_still_legal():
    history = from_moves(Setup(), ITALIAN.split())
    fixed = correction(history, 3, "Nf6")
    assert texts(fixed.history.game.moves) == "e4 e5 Nf3 Nf6 Bc4 Bc5 c3"
    assert texts(fixed.dropped) == "Nf6 d4 exd4"
    assert correction(history, 3, "a6").dropped == ()


def test_later_moves_keep_their_squares_and_get_their_new_texts_and_victims():
    fixed = correction(from_moves(Setup(), ["e4", "e6", "Nf3", "a6", "Ne5"]), 1, "e5").history.game
    assert (fixed.moves[-1].text, fixed.moves[-1].captured, fixed.off) == (
        "Nxe5",
        ("black:P5",),
        ("black:P5",),
    )


def test_a_correction_keeps_the_old_line_and_a_result_that_was_given():
    game = edited(stored(ITALIAN, "1-0"), GameEdit(correction=(3, "Nf6"))).game
    ((moves, cause, *_),) = other_lines(game)
    assert (texts(moves), cause, game.variations[0].ply, game.result) == (ITALIAN, "correction", 3, "1-0")


def test_a_mate_goes_with_its_moves_and_comes_back_with_them():
    changed = edited(stored("f3 e5 g4 Qh4#"), GameEdit(correction=(2, "g3")))
    assert (changed.game.result, changed.closed, changed.game.moves[-1].text) == ("*", False, "Qh4")
    assert (undone(changed).game.result, undone(changed).closed) == ("0-1", True)


@pytest.mark.parametrize(
    "edit",
    [
        GameEdit(tags={"White": "Eve"}, correction=(1, "Nf3")),
        GameEdit(tags={"White": "Eve"}, result="2-0"),
        GameEdit(tags={"Result": "1-0"}),
        GameEdit(correction=(11, "a3")),
    ],
)
def test_a_wrong_edit_is_refused_whole(edit):
    with pytest.raises(CommandError):
        edited(stored(ITALIAN), edit)


def test_an_edit_that_changes_nothing_leaves_nothing_to_undo():
    with pytest.raises(CommandError, match="no edit to undo"):
        undone(edited(stored(ITALIAN), GameEdit(tags={"White": "Ana"}, deleted=False)))


edits = st.builds(
    GameEdit,
    tags=st.dictionaries(st.sampled_from(["White", "Event"]), st.sampled_from(["", "Eve"]), max_size=1),
    result=st.sampled_from([None, None, "0-1", "*"]),
    correction=st.sampled_from([None, (0, "d4"), (1, "d6"), (2, "Nc3"), (3, "a6"), (3, "Nc6"), (10, "cxd4")]),
    deleted=st.sampled_from([None, True, False]),
)


@settings(max_examples=40)
@given(st.lists(edits, max_size=4))
def test_no_edit_loses_a_line_and_undoing_them_all_gives_the_game_back(changes):
    def summary(stored_game):
        game = stored_game.game
        return texts(game.moves), game.position, game.result, stored_game.tags, stored_game.deleted

    versions = [stored(ITALIAN, "1-0")]
    for edit in changes:
        try:
            changed = edited(versions[-1], edit)
        except CommandError:
            continue
        if len(changed.undo) == len(versions):
            versions.append(changed)
        lines = [texts(changed.game.moves), *(texts(line.moves) for line in other_lines(changed.game))]
        assert all(any(line.startswith(texts(old.game.moves)) for line in lines) for old in versions)
    current = versions.pop()
    while versions:
        current = undone(current)
        assert summary(current) == summary(versions.pop())
