"""Games with no rules on a grid with no turns: moves, captures and asides, for each kind of sensor."""

import pytest
from free_play import (
    IMP,
    KING,
    OGRE,
    ROOK,
    START,
    board,
    follow,
    moves_and_pieces,
    play,
    set_up,
    started,
    steps,
    taps,
)

from piecetrack import Aside, IdentityError, Moved, Placed, Removed

CAPTURE = [("a1d4", KING, IMP)]


@pytest.mark.parametrize("gap", [300, 1000, 30_000])
@pytest.mark.parametrize(
    ("text", "moves"),
    [("-a1 +a2", [("a1a2", KING)]), ("-a1 +a1", []), ("-d4 -a1 +d4", CAPTURE), ("-a1 -d4 +d4", CAPTURE)],
)
def test_lifts_and_landings(text, moves, gap):
    game = play(steps(text, gap=gap), "presence")
    assert (moves_and_pieces(game), game.asides, game.sure) == (moves, (), True)


@pytest.mark.parametrize(("rest", "moves"), [(300, ["a1a3"]), (3000, ["a1a2", "a2a3"])])
def test_a_piece_has_moved_once_it_has_stood(rest, moves):
    game = play(steps("-a1 +a2") + steps("-a2 +a3", at=10_500 + rest), "presence")
    assert [move.move for move in game.moves] == moves


@pytest.mark.parametrize(("length", "gap"), [(30, 40), (150, 0), (150, -40), (250, 60)])
def test_a_presence_slide_is_one_move(length, gap):
    crossings = taps("a2 a3 a4", at=10_000 + gap, length=length, gap=gap)
    game = play([(10_000, "a1", "0"), *crossings, (crossings[-1][0] + gap, "a5", "1")], "presence")
    assert moves_and_pieces(game) == [("a1a5", KING)]


@pytest.mark.parametrize(("length", "gap"), [(30, 40), (60, 0), (150, -40), (250, 60), (100, 100)])
def test_a_slide_on_pads_is_one_move(length, gap):
    crossings = taps("a2 a3 a4", at=10_300 + gap, length=length, gap=gap)
    game = play(taps("a1", length=300) + crossings + taps("a5", at=crossings[-1][0] + gap, length=400))
    assert moves_and_pieces(game) == [("a1a5", KING)]


@pytest.mark.parametrize("early", [0, 40, 200])
def test_a_landing_read_before_its_lift(early):
    game = play([(10_000, "f6", "1"), (10_000 + early, "a1", "0")], "presence")
    assert moves_and_pieces(game) == [("a1f6", KING)]


@pytest.mark.parametrize(
    ("sensor", "storage", "text"),
    [
        ("presence", "offboard", "-a1 -d4 +off -off +d4"),
        ("presence", "offboard", "-d4 +off -off -a1 +d4"),
        ("presence", "offboard", "-a1 -d4 +d4 +off -off"),
        ("presence", "slots", f"-a1 -d4 +d4 +{IMP}"),
        ("presence", "slots", f"-d4 -a1 +{IMP} +d4"),
        ("presence", "slots", f"-a1 +{IMP}"),
        ("colour", "none", "-a1 -d4 d4=w"),
        ("colour", "none", "-d4 -a1 d4=w"),
        ("colour", "offboard", "-a1 d4=w +off -off"),
        ("piece", "none", "-a1 d4=K"),
        ("piece", "slots", f"-a1 -d4 d4=K {IMP}=p"),
    ],
)
def test_captures_that_the_readings_settle(sensor, storage, text):
    game = play(steps(text), sensor, storage)
    assert (moves_and_pieces(game), game.off, game.asides, game.sure) == (CAPTURE, (IMP,), (), True)


@pytest.mark.parametrize(("storage", "place"), [("offboard", "off"), ("slots", IMP)])
@pytest.mark.parametrize("order", ["d4 {} a1 d4", "a1 d4 {} d4", "a1 d4 d4 {}", "a1 d4 {}"])
def test_a_capture_on_pads_in_any_order_or_by_pushing_off(order, storage, place):
    game = play(taps(order.format(place)), storage=storage)
    assert (moves_and_pieces(game), game.asides, game.sure) == (CAPTURE, (), True)


@pytest.mark.parametrize("order", ["a1 d4", "a1 d4 d4"])
def test_a_capture_on_pads_is_unsure_with_nothing_to_confirm_it(order):
    game = play(taps(order))
    assert (moves_and_pieces(game), game.sure) == (CAPTURE, False)


def test_a_piece_that_vanishes_from_presence_sensors_may_have_pushed_another_off():
    game = play(steps("-d4"), "presence")
    assert (game.asides, game.sure) == ((Aside(0, IMP, None),), False)


def test_colour_shows_that_a_piece_was_only_taken_off():
    events, (game,) = follow(set_up("colour") + steps("-d4"), board("colour"))
    assert (game.asides, game.sure) == ((Aside(0, IMP, None),), True)
    assert [event.piece for event in events if isinstance(event, Removed)] == [IMP]


def test_two_pieces_in_hand_are_unsure_unless_colour_tells_them_apart():
    assert not any(move.sure for move in play(steps("-a1 -h8 +h5 +a5"), "presence").moves)
    assert moves_and_pieces(play(steps("-a1 -h8 a5=w h5=b"), "colour")) == [("a1a5", KING), ("h8h5", OGRE)]


def test_on_pads_a_piece_that_returns_moves_no_other():
    game = play(taps("d4 off") + taps("a1 a2", at=20_000) + taps("e5", at=30_000), storage="offboard")
    assert moves_and_pieces(game) == [("a1a2", KING)]
    assert (game.asides, game.sure) == ((Aside(0, IMP, None), Aside(1, IMP, "e5")), False)


def test_on_pads_the_last_piece_may_move_on_with_one_touch():
    game = play(taps("a1 a2 a3", gap=1000))
    assert [(move.move, move.sure) for move in game.moves] == [("a1a2", True), ("a2a3", False)]


@pytest.mark.parametrize(
    ("sensor", "away", "back"),
    [("touch", taps("d4 off"), taps("e5", at=13_000)), ("presence", steps("-d4"), steps("+e5", at=13_000))],
)
def test_a_piece_comes_back_by_name(sensor, away, back):
    decoder = started(sensor, "offboard", away, 12_000)
    decoder.bring_back(IMP)
    events = [event for row in back for event in decoder.feed(*row)] + decoder.finish()
    (game,) = decoder.games()
    assert [(event.piece, event.cell) for event in events if isinstance(event, Placed)] == [(IMP, "e5")]
    assert (game.position["e5"], game.off, game.moves, game.placed) == (IMP, (), (), START)


@pytest.mark.parametrize(("piece", "cause"), [("green:elf", "no piece"), (ROOK, "stands on b1")])
def test_only_a_piece_that_is_off_comes_back(piece, cause):
    with pytest.raises(IdentityError, match=cause):
        started("touch", "none", [], 9000).bring_back(piece)


@pytest.mark.parametrize(
    ("sensor", "rows"),
    [("touch", taps("a1 a2")), ("touch", taps("a1 a5")[:-1]), ("presence", steps("-a1 +a5", gap=600))],
)
def test_a_quiet_move_is_announced_in_time(sensor, rows):
    decoder = started(sensor, "none", rows, rows[-1][0])
    (moved,) = [event for event in decoder.wait(10_600 + 1500) if isinstance(event, Moved)]
    assert (moved.move.done_ms, moved.move.at_ms) == (10_600, moved.at_ms)
