"""Games with no rules: touch pads."""

import pytest
from free_play import IMP, KING, OGRE, ROOK, START, board, follow, moves_and_pieces, play, set_up, taps

from piecetrack.record.events import Doubted, Moved, Noted, Withdrawn


@pytest.mark.parametrize(("length", "gap"), [(50, 300), (100, 300), (300, 300), (200, 1000), (2000, 9000)])
@pytest.mark.parametrize(
    ("cells", "moves"),
    [
        ("g7", [("h8g7", OGRE)]),
        ("a1 a2", [("a1a2", KING)]),
        ("a1 a2 a3", [("a1a2", KING), ("a2a3", KING)]),
        ("a1 b1 b5", [("b1b5", ROOK)]),
        ("a1 a1", []),
        ("a1 a2 d4 d4 d5", [("a1a2", KING), ("d4d5", IMP)]),
    ],
)
def test_touches(cells, moves, length, gap):
    game = play(taps(cells, length=length, gap=gap))
    assert moves_and_pieces(game) == moves
    assert game.sure


@pytest.mark.parametrize(
    ("length", "gap"), [(30, 40), (60, 0), (150, -40), (250, 60), (700, -200), (100, 100)]
)
def test_a_slide_is_one_move(length, gap):
    crossings = taps("a2 a3 a4", at=10_300 + gap, length=length, gap=gap)
    game = play(taps("a1", length=300) + crossings + taps("a5", at=crossings[-1][0] + gap, length=400))
    assert (moves_and_pieces(game), game.withdrawn, game.sure) == ([("a1a5", KING)], 0, True)


@pytest.mark.parametrize(("gap", "moves"), [(250, ["a1a3"]), (400, ["a1a2", "a2a3"])])
def test_a_slide_may_slow_towards_its_end(gap, moves):
    slide = taps("a1 a2", gap=20)
    game = play(slide + taps("a3", at=slide[-1][0] + gap))
    assert [move.move for move in game.moves] == moves


@pytest.mark.parametrize(
    "between",
    [
        taps("a2 a2", at=10_300, length=70, gap=70),
        taps("a2", at=10_300, length=80) + taps("a3", at=10_390, length=30),
        taps("a2", at=10_300, length=220) + taps("b2", at=10_310, length=30),
    ],
    ids=["a pad fires twice", "the next fires early", "a pad beside it is grazed"],
)
def test_a_slide_survives_a_stutter(between):
    game = play(sorted(taps("a1") + between + taps("a3 a4", at=10_520, gap=20)))
    assert moves_and_pieces(game) == [("a1a4", KING)]


def test_a_slide_there_and_back_is_no_move():
    game = play(taps("a1 a2 a3 a2 a1", gap=20))
    assert (game.moves, game.position) == ((), START)


def test_a_slide_may_graze_another_piece():
    game = play(taps("b1 c2 c3", gap=20) + taps("d4", at=10_660, length=70) + taps("c5", at=10_750))
    assert moves_and_pieces(game) == [("b1c5", ROOK)]


def test_a_slide_that_lingers_revises_its_move():
    rows = taps("a1") + taps("a2", at=10_200, length=2000) + taps("a3", at=12_150)
    events, (game,) = follow(set_up("touch") + rows, board())
    assert [(type(e), e.move.move) for e in events if isinstance(e, Moved | Withdrawn)] == [
        (Moved, "a1a2"),
        (Withdrawn, "a1a2"),
        (Moved, "a1a3"),
    ]
    assert game.withdrawn == 1


@pytest.mark.parametrize("bounce", [10, 30, 50])
def test_bounce_is_one_touch(bounce):
    rows = []
    for ms, cell, state in taps("a1 d4 off d4", length=300, gap=600):
        rows += [(ms, cell, state), (ms + bounce, cell, "10"[int(state)]), (ms + 2 * bounce, cell, state)]
    game = play(rows, storage="offboard")
    assert (moves_and_pieces(game), game.off, game.faults) == ([("a1d4", KING, IMP)], (IMP,), ())


@pytest.mark.parametrize(("storage", "place"), [("offboard", "off"), ("slots", IMP)])
@pytest.mark.parametrize("order", ["d4 {} a1 d4", "a1 d4 {} d4", "a1 d4 d4 {}", "a1 d4 d4 {} d4"])
def test_a_capture_with_storage_in_any_order(order, storage, place):
    game = play(taps(order.format(place)), storage=storage)
    assert (moves_and_pieces(game), game.off, game.sure) == ([("a1d4", KING, IMP)], (IMP,), True)
    assert game.moves[0].text == "a1xd4"


@pytest.mark.parametrize(
    ("storage", "then"), [("offboard", "off d4"), ("offboard", "d4 off"), ("none", "d4")]
)
def test_a_slide_into_the_victim_is_one_capture(storage, then):
    game = play(taps("a1 b2 c3 d4", gap=20) + taps(then, at=11_400), storage=storage)
    assert moves_and_pieces(game) == [("a1d4", KING, IMP)]


def test_a_piece_taken_off_is_no_move():
    events, (game,) = follow(set_up("touch") + taps("a1 d4 off a2 d4"), board(storage="offboard"))
    assert (moves_and_pieces(game), game.off) == ([("a1a2", KING), ("a2d4", KING)], (IMP,))
    assert any(isinstance(event, Noted) and "off the board" in event.reason for event in events)


def test_the_pad_hands_back_one_piece_after_another():
    game = play(taps("a1 d4 h8 off off e5"), storage="offboard")
    assert (moves_and_pieces(game), game.off) == ([("a1e5", KING)], (OGRE, IMP))


def test_a_wrong_slot_is_forgiven():
    assert moves_and_pieces(play(taps(f"d4 {OGRE} a1 d4"), storage="slots")) == [("a1d4", KING, IMP)]


def test_a_capture_with_no_pad_is_unsure():
    game = play(taps("a1 d4 d4 e5"))
    assert moves_and_pieces(game) == [("a1d4", KING, IMP), ("d4e5", KING)]
    assert [move.sure for move in game.moves] == [False, True]


def test_the_slot_settles_an_unsure_capture():
    events, _ = follow(set_up("touch") + taps(f"a1 d4 d4 {IMP}"), board(storage="slots"))
    assert [(event.ply, event.sure) for event in events if isinstance(event, Doubted)] == [(0, True)]


@pytest.mark.parametrize(
    ("rows", "storage"),
    [
        (taps("a1 d4") + taps("d4", at=14_000), "none"),
        (taps("a1") + taps("d4 d4", at=30_000), "none"),
        (taps("a1 b1 b1"), "none"),
        (taps("a1 d4 d4"), "offboard"),
    ],
    ids=["slow", "long after", "same side", "pad unused"],
)
def test_touches_that_are_no_capture(rows, storage):
    assert play(rows, storage=storage).position == START
