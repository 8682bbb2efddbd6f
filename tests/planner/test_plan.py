"""The magnet's planner, judged by a checker that shares no code with it."""

from itertools import product
from math import inf, nan
from random import Random

import pytest
from route_checker import faults

from piecetrack import Setup
from piecetrack.core.places import places
from piecetrack.planner.drags import Bounds, Drag, GantryError
from piecetrack.planner.game_points import move_targets, starting_points
from piecetrack.planner.plan import plan
from piecetrack.record.edits import from_moves
from piecetrack.simulator import random_script

CHESS = Setup(storage="slots")
CELLS = places(CHESS.layout, {})
START = starting_points(CHESS, CELLS)
ROOMY = Bounds(-4.5, -1, 11.5, 8)
TIGHT = Bounds(-3.5, -0.5, 10.5, 7.5)
"""No way round the back ranks."""


def checked(before, after, size, bounds=None, first=None) -> list[Drag]:
    drags = plan(before, after, size, bounds)
    assert faults(before, after, drags, size, bounds, first) == []
    assert all(round(number, 3) == number for drag in drags for point in drag.path for number in point)
    return drags


def movers(drags: list[Drag]) -> list[str]:
    return [drag.piece for drag in drags]


@pytest.mark.parametrize(
    ("drags", "fault"),
    [
        ([("a", [(0, 0), (2, 0)])], "drag 1 hits b"),
        ([("a", [(0, 0), (0, 0.7), (2, 0.7), (2, 0)])], "drag 1 hits b"),
        ([("a", [(0, 1), (2, 1), (2, 0)])], "drag 1 starts where a is not"),
        ([("a", [(0, 0), (1, 3), (2, 0)])], "drag 1 leaves the bounds"),
        ([("a", [(0, 0), (0, 0), (1, 2), (2, 0)])], "drag 1 goes nowhere"),
        ([("b", [(1, 0), (1, 1)]), ("a", [(0, 0), (2, 0)])], "b ends in the wrong place"),
    ],
)
def test_the_checker_finds_each_fault(drags, fault):
    assert faults({"a": (0, 0), "b": (1, 0)}, {"a": (2, 0)}, drags, 0.7, (0, 0, 2, 2), "a") == [fault]


def test_the_checker_minds_who_arrives_first():
    drags = [("a", [(0, 0), (0, 1)]), ("b", [(1, 0), (1, 1)])]
    found = faults({"a": (0, 0), "b": (1, 0)}, {"a": (0, 1), "b": (1, 1)}, drags, 0.7, first="b")
    assert found == ["b does not arrive first"]


def test_a_clear_line_is_one_straight_drag():
    assert plan(START, {"white:P5": (4, 3)}, 0.7) == [Drag("white:P5", ((4, 1), (4, 3)))]
    assert plan(START, {"white:N2": (5, 2)}, 0.44) == [Drag("white:N2", ((6, 0), (5, 2)))]
    assert plan(START, START, 0.7) == []


def test_a_knight_takes_a_lane_if_it_fits_and_else_a_pawn_makes_way():
    (drag,) = checked(START, {"white:N2": (5, 2)}, 0.49, TIGHT)
    assert all(5 <= x <= 6 for x, _ in drag.path)
    aside, knight, back = checked(START, {"white:N2": (5, 2)}, 0.7, TIGHT)
    assert (knight.piece, back) == ("white:N2", Drag(aside.piece, aside.path[::-1]))


@pytest.mark.parametrize("size", [0.45, 0.7, 0.74])
def test_a_piece_leaves_the_middle_of_a_crowd(size):
    crowd = {f"{x},{y}": (x, y) for x, y in product(range(7), repeat=2)}
    checked(crowd, {"3,3": (9, 3)}, size)


def test_a_ring_costs_one_more_drag():
    ring = {"a": (0, 0), "b": (1, 0), "c": (1, 1), "d": (0, 1)}
    assert len(checked(ring, {"a": (1, 0), "b": (1, 1), "c": (0, 1), "d": (0, 0)}, 0.7)) == 5
    assert len(checked(START, {"white:K": (5, 0), "white:B2": (4, 0)}, 0.7, ROOMY)) == 3


def test_a_piece_waits_for_its_place_to_be_left():
    assert movers(checked({"a": (0, 0), "b": (1, 0)}, {"a": (1, 0), "b": (2, 0)}, 0.7)) == ["b", "a"]


def test_the_first_piece_arrives_first_even_if_the_next_is_in_its_only_way():
    before = {"victim": (0, 0), "capturer": (1, 0), "wall": (0, 1), "corner": (1, 1)}
    drags = checked(before, {"victim": (3, 0), "capturer": (0, 0)}, 0.8, Bounds(0, 0, 5, 0.95), "victim")
    assert movers(drags) == ["capturer", "victim", "capturer"]


@pytest.mark.parametrize(("game", "size", "tight"), [*product(["chess", "draughts"], [0.45, 0.7], [0, 1])])
def test_random_games_and_their_resets(game, size, tight):
    setup = Setup(game=game, storage="slots")
    cells = places(setup.layout, {})
    columns = setup.layout.columns
    bounds = Bounds(-3.5, -0.5, columns + 2.5, columns - 0.5) if tight else None
    for seed in range(2):
        pieces = start = starting_points(setup, cells)
        for after in move_targets(from_moves(setup, random_script(setup, seed, 70).moves), cells):
            victim = next((piece for piece, point in after.items() if point == cells[piece]), None)
            checked(pieces, after, size, bounds, victim)
            pieces = pieces | after
        checked(pieces, start, size, bounds)


@pytest.mark.parametrize(("size", "bounds"), [(0.45, TIGHT), (0.7, TIGHT), (0.7, ROOMY), (0.9, ROOMY)])
def test_random_rearrangements(size, bounds):
    rng = Random(size)
    for spots in (CELLS, CELLS, START):
        before, after = (dict(zip(START, rng.sample([*spots.values()], 32), strict=True)) for _ in "ab")
        checked(before, after, size, bounds)


def test_slots_may_lie_off_the_grid():
    slots = {name: (x * 1.037, y * 0.93 + 0.21) for name, (x, y) in CELLS.items() if ":" in name}
    slots = {name: (round(x, 3), round(y, 3)) for name, (x, y) in slots.items()}
    checked(START, slots, 0.7)
    checked(slots, START, 0.7)
    checked(slots, {"white:P4": (3, 3)}, 0.7, Bounds(-inf, -inf, inf, inf))


@pytest.mark.parametrize(
    ("after", "size", "bounds", "cause"),
    [
        ({"a": (2, 0)}, 1, None, "less than 1 square, not 1"),
        ({"a": (2, 0)}, 0, None, "more than 0"),
        ({"a": (2, 0)}, nan, None, "not nan"),
        ({"a": (nan, 0)}, 0.5, None, "given for a, is nowhere near"),
        ({"c": (2, 0)}, 0.5, None, "c can't be moved"),
        ({"a": (2, 0)}, 0.95, None, r"a at \(0, 0\) and b at \(0.9, 0\) overlap"),
        ({"a": (1, 0)}, 0.5, None, "would overlap"),
        ({"a": (9, 0)}, 0.5, Bounds(0, 0, 7, 7), r"a needs the magnet at \(9, 0\), outside"),
        ({"a": (2, 0)}, 0.7, Bounds(0, 0, 5, 0.5), r"no way for a from \(0, 0\) to \(2, 0\)"),
        ({"a": (0.9, 0), "b": (0, 0)}, 0.7, Bounds(0, 0, 5, 0), "no way for"),
    ],
)
def test_a_refusal_names_its_cause(after, size, bounds, cause):
    with pytest.raises(GantryError, match=cause):
        plan({"a": (0, 0), "b": (0.9, 0)}, after, size, bounds)


def test_it_gives_up_on_a_jammed_board():
    crowd = {f"{x},{y}": (x, y) for x, y in product(range(8), repeat=2) if (x, y) != (7, 7)}
    with pytest.raises(GantryError, match="too little room"):
        plan(crowd, {"0,0": (7, 7)}, 0.95, Bounds(0, 0, 7, 7))
