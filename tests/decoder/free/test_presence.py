"""Games with no rules: presence, colour and piece sensors."""

import pytest
from free_play import IMP, KING, OGRE, ROOK, moves_and_pieces, play, steps, taps


@pytest.mark.parametrize("gap", [300, 1000, 30_000])
@pytest.mark.parametrize(
    ("text", "moves", "off"),
    [
        ("-a1 +a2", [("a1a2", KING)], ()),
        ("-a1 +a2 -a2 +a3", [("a1a2", KING), ("a2a3", KING)], ()),
        ("-a1 +a1", [], ()),
        ("-d4", [], (IMP,)),
        ("-d4 -a1 +a5", [("a1a5", KING)], (IMP,)),
        ("-d4 -a1 +d4", [("a1d4", KING, IMP)], (IMP,)),
        ("-b1 -a1 +b1", [("a1b1", KING)], (ROOK,)),
        ("-a1 -d4 +d4 +a5", [("a1a5", KING)], ()),
    ],
)
def test_lifts_and_landings(text, moves, off, gap):
    game = play(steps(text, gap=gap), "presence")
    assert (moves_and_pieces(game), game.off, game.sure) == (moves, off, True)


@pytest.mark.parametrize(
    ("length", "gap"), [(30, 40), (150, 0), (150, -40), (250, 60), (700, 80), (1200, -500)]
)
def test_a_presence_slide_is_one_move(length, gap):
    crossings = taps("a2 a3 a4", at=10_000 + gap, length=length, gap=gap)
    game = play([(10_000, "a1", "0"), *crossings, (crossings[-1][0] + gap, "a5", "1")], "presence")
    assert (moves_and_pieces(game), game.sure) == ([("a1a5", KING)], True)


@pytest.mark.parametrize("overlap", [0, 40])
@pytest.mark.parametrize("crossing", [30, 100])
def test_a_piece_that_is_put_down_and_slid_on_makes_one_move(overlap, crossing):
    rows = [(10_000, "a1", "0"), (10_400, "a3", "1"), (10_750, "a3", "0"), (11_000, "a6", "1")]
    rows += taps("a4", at=10_750 - overlap, length=crossing)
    assert moves_and_pieces(play(sorted(rows), "presence")) == [("a1a6", KING)]


@pytest.mark.parametrize(("rest", "moves"), [(400, ["a1d4"]), (1500, ["a1c3", "c3d4"])])
def test_a_slide_may_end_with_a_hop(rest, moves):
    rows = [(10_000, "a1", "0"), *taps("b2", at=10_050, length=100), (10_200, "c3", "1")]
    rows += [(10_200 + rest, "c3", "0"), (10_700 + rest, "d4", "0"), (11_100 + rest, "d4", "1")]
    rows += [(11_900 + rest, "off", "1")]
    game = play(rows, "presence", storage="offboard")
    assert ([move.move for move in game.moves], game.off) == (moves, (IMP,))


@pytest.mark.parametrize("early", [0, 40, 200])
def test_a_landing_read_before_its_lift(early):
    assert moves_and_pieces(play([(10_000, "f6", "1"), (10_000 + early, "a1", "0")], "presence")) == [
        ("a1f6", KING)
    ]


def test_an_overlapping_slide_onto_a_lifted_victim():
    rows = [(9000, "d4", "0"), (10_030, "a1", "0"), *taps("b2 c3", gap=-30), (10_340, "d4", "1")]
    assert moves_and_pieces(play(rows, "presence")) == [("a1d4", KING, IMP)]


def test_a_jogged_piece_does_not_steal_a_landing():
    rows = [(10_000, "a1", "0"), (10_400, "h8", "0"), (10_450, "a5", "1"), (10_550, "h8", "1")]
    assert moves_and_pieces(play(rows, "presence")) == [("a1a5", KING)]


def test_capturer_first_on_bare_presence_reads_as_a_piece_put_back_and_says_so():
    game = play(steps("-a1 -d4 +d4"), "presence")
    assert (game.moves, game.off, game.sure) == ((), (KING,), False)
    assert game.unexplained[0].cells == ("a1", "d4")


@pytest.mark.parametrize(
    ("sensor", "storage", "text"),
    [
        ("presence", "offboard", "-a1 -d4 +off -off +d4"),
        ("presence", "offboard", "-d4 +off -off -a1 +d4"),
        ("presence", "offboard", "-a1 -d4 +d4 +off -off"),
        ("presence", "offboard", "-d4 -a1 +d4 +off -off"),
        ("presence", "slots", f"-a1 -d4 +d4 +{IMP}"),
        ("presence", "slots", f"-d4 -a1 +{IMP} +d4"),
        ("presence", "slots", f"-a1 +{IMP}"),
        ("presence", "slots", f"-a1 -d4 +{OGRE} +d4"),
        ("colour", "none", "-a1 -d4 d4=w"),
        ("colour", "none", "-d4 -a1 d4=w"),
        ("colour", "offboard", "-a1 d4=w +off -off"),
        ("piece", "none", "-a1 d4=K"),
        ("piece", "slots", f"-a1 -d4 d4=K {IMP}=p"),
    ],
)
def test_captures_that_the_readings_settle(sensor, storage, text):
    game = play(steps(text), sensor, storage)
    assert (moves_and_pieces(game), game.off, game.sure) == ([("a1d4", KING, IMP)], (IMP,), True)


def test_a_victim_that_lands_after_all_was_not_captured():
    game = play(steps("-d4 -a1 +d4 +a1", gap=2000), "presence")
    assert (moves_and_pieces(game), game.off, game.withdrawn) == ([("a1d4", KING), ("d4a1", IMP)], (), 1)
    assert game.moves[0].text == "a1-d4"


def test_two_pieces_in_hand_land_in_reverse_order_and_are_unsure():
    game = play(steps("-a1 -h8 +h5 +a5"), "presence")
    assert moves_and_pieces(game) == [("h8h5", OGRE), ("a1a5", KING)]
    assert [(move.sure, move.alternatives) for move in game.moves] == [(False, ("a1h5",)), (False, ("h8a5",))]


def test_colour_tells_two_pieces_in_hand_apart():
    game = play(steps("-a1 -h8 a5=w h5=b"), "colour")
    assert (moves_and_pieces(game), game.sure) == ([("a1a5", KING), ("h8h5", OGRE)], True)


def test_a_captured_piece_does_not_come_back_unasked():
    game = play(steps("-d4 -a1 +d4 -h8 +h7 +e1"), "presence")
    assert (game.off, [entry.cells for entry in game.unexplained]) == ((IMP,), [("e1",)])
