"""The record of a game with no rules: named cells, stacks, asides, corrections and results."""

import random
from dataclasses import replace

import pytest
from races import BLUE, GREEN, RACE, RED, lines_of, played, stored

from piecetrack import Setup
from piecetrack.core.errors import CommandError
from piecetrack.core.layout import Cell
from piecetrack.formats.descriptions import describe_outcome
from piecetrack.formats.game_records import game_to_text
from piecetrack.formats.jsonl import game_to_json
from piecetrack.record.edits import parse_move
from piecetrack.record.free_replay import pieces_on
from piecetrack.record.history import History
from piecetrack.record.results import parse_outcome
from piecetrack.record.stored_edits import correction, edited, undone, variation_moves
from piecetrack.record.stored_game import GameEdit, setup_of


@pytest.mark.parametrize(
    "spelled",
    ["go-lane (blue:car)", "GO Lane(Blue:Car)", "go-lane:blue:car", "blue:car go - lane", "go lane blue:car"],
)
def test_a_move_from_a_stack_may_name_its_piece_in_many_ways(spelled):
    history = played()
    move = parse_move(history, 0, spelled, 0, 0)
    assert (move.move, move.text, move.piece) == ("go-lane", "go-lane (blue:car)", BLUE)
    assert history.move_text(0, spelled) == move.text and history.carries(0, spelled) == [(0, 1)]


def test_the_turn_says_which_piece_leaves_a_stack_or_else_the_user_is_asked():
    history = played("go-lane", "blue:car off", "go lane")
    assert [history.side_to_move(plies) for plies in range(3)] == ["red", "green", "red"]
    assert (history.game.stacks, history.game.position) == ({"lane": (RED, GREEN)}, {"lane": GREEN})
    with pytest.raises(CommandError, match=r"could be go-lane \(red:car\) or go-lane \(blue:car\) or"):
        played("go-lane", setup=replace(RACE, turns=False))


def test_a_cell_with_room_captures_only_when_told_and_a_full_one_always():
    moves = "go-lane", "go-lane"
    assert played("go-lane", "go x lane").game.off == (RED,) and not played(*moves).game.off
    with pytest.raises(CommandError, match="go-lane takes red:car or go-lane takes blue:car"):
        played(*moves, "go-lane")
    game = played(*moves, "go-lane takes Blue:car").game
    assert (game.moves[-1].text, game.stacks, game.off) == ("go x lane", {"lane": (RED, GREEN)}, (BLUE,))
    other = edited(stored(game), GameEdit(correction=(2, "go-lane takes red:car")))
    assert other.game.off == (RED,) and undone(other).game.off == (BLUE,)


def test_names_with_hyphens_are_told_apart_by_where_the_pieces_stand():
    cells = tuple(Cell(name, x, 0) for x, name in enumerate(("a", "a-b", "b-c", "c")))
    setup = Setup(game="free", cells=cells, pieces=(RED, BLUE), start="a a-b")
    with pytest.raises(CommandError, match="could be a b-c or a-b c"):
        played("a-b-c", setup=setup)
    history = History(setup, played("a-b c", "a-b-c", setup=setup).game)
    assert [history.carries(ply, "a-b-c") for ply in (0, 1)] == [[(1, 3)], [(0, 2)]]
    assert history.game_until(1).position == {"a": RED, "c": BLUE}


@pytest.mark.parametrize(
    "spelled", ["", "go", "go-go", "go-off", "lane-go", "go-lane (pink:car)", "( " * 9999]
)
def test_what_is_no_move_is_refused(spelled):
    with pytest.raises(CommandError):
        played(spelled, setup=replace(RACE, storage="offboard"))


def test_asides_keep_their_order_and_can_be_left_out():
    history = played("go-lane", "blue:car off", "blue:car go")
    assert history.game_until(1).stacks == {"go": (GREEN, BLUE)}
    after_move = history.game_after_move(1)
    assert (after_move.stacks, after_move.asides) == ({"go": (BLUE, GREEN)}, ())


def test_a_correction_swaps_the_pieces_of_later_moves_and_asides():
    old = played("go-lane", "go-pit-1", "red:car off", "pit-1 lane", "red:car pit-1", "pit-1 x lane")
    new, dropped = correction(old, 0, "go-lane:blue:car")
    assert not dropped and lines_of(new.game) == [
        "go-lane (blue:car)",
        "go-pit-1 (red:car)",
        "blue:car off",
        "pit-1-lane",
        "blue:car back on pit-1",
        "pit-1 x lane",
    ]
    assert (new.game.position, new.game.off) == ({"go": GREEN, "lane": BLUE}, (RED,))


def test_a_move_that_no_piece_can_make_is_dropped_alone_and_comes_back_with_its_asides():
    old = stored(played("go-lane", "lane-pit-1", "green:car off", "go-lane", "green:car go").game)
    new = edited(old, GameEdit(correction=(0, "go-pit-1")))
    assert lines_of(new.game) == ["go-pit-1 (red:car)", "green:car off", "go-lane", "green:car back on go"]
    assert [aside.plies for aside in new.game.asides] == [1, 2]
    promoted = edited(new, GameEdit(main_line=tuple(move.text for move in variation_moves(new.game, 0))))
    for back in promoted.game, undone(new).game:
        assert replace(back, variations=()) == old.game
        assert back.variations[0].asides == new.game.asides


def test_captures_are_worked_out_again():
    old = played("go-lane", "go-pit-1", "lane-pit-1", "blue:car lane")
    new = correction(old, 1, "go-lane").history.game
    assert old.game.moves[2].captured == (BLUE,) and not new.moves[2].captured and not new.off
    again = correction(played("go-lane", "go-lane", "go-pit-1"), 0, "go-pit-1").history.game
    assert again.moves[2].captured == (RED,)


def random_step(history, rng):
    cells, names = history.last.cells, RACE.layout.names
    piece = rng.choice(RACE.pieces)
    target = rng.choice([cell for cell in range(3) if cell != cells[piece]])
    there = pieces_on(cells, target)
    is_full = len(there) == RACE.cells[target].holds
    if cells[piece] < 0:
        return None if is_full else f"{piece} {names[target]}"
    if rng.random() < 0.2:
        return f"{piece} off"
    return f"{names[cells[piece]]} {names[target]} ({piece})" + (
        f" takes {rng.choice(there)}" if is_full else ""
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_corrected_line_could_have_been_played_and_can_be_undone(seed):
    rng, steps = random.Random(seed), ["go-lane"]
    for _ in range(14):
        steps += filter(None, [random_step(played(*steps), rng)])
    old = played(*steps)
    ply = rng.randrange(len(old.game.moves))
    step = None
    while not (step and "(" in step):
        step = random_step(old.branch(old.game_until(ply)), rng)
    changed = edited(stored(old.game), GameEdit(correction=(ply, step)))
    new = History(RACE, changed.game)
    for at, move in enumerate(new.game.moves):
        cells, ((origin, target),) = new.placement(at).cells, new.carries(at, move.move)
        assert cells[move.piece] == origin and all(cells[each] == target for each in move.captured)
        assert len(pieces_on(cells, target)) - len(move.captured) < RACE.cells[target].holds
    back = undone(changed).game if changed.undo else changed.game
    assert (lines_of(back), back.position, back.stacks) == (
        lines_of(old.game),
        old.game.position,
        old.game.stacks,
    )


@pytest.mark.parametrize(
    ("sides", "typed", "outcome"),
    [
        ("red blue green", "GREEN", ("0-1", "green")),
        ("red blue green", "1-0", ("1-0", "red")),
        ("red blue green", "Draw", ("1/2-1/2", None)),
        ("red blue", "0-1", ("0-1", "blue")),
        ("black White", "white wins", ("1-0", "White")),
        ("black White", "black", ("0-1", "black")),
    ],
)
def test_a_result_is_typed_by_the_name_of_a_side(sides, typed, outcome):
    assert (
        parse_outcome(typed, Setup(game="free", pieces=tuple(f"{side}:a" for side in sides.split())))
        == outcome
    )


def test_a_winner_and_players_outlast_a_correction_and_an_undo():
    green = edited(stored(played("go-lane").game), GameEdit({"GREEN": "Ana"}, "green", (0, "go-pit-1")))
    blue = edited(green, GameEdit(result="blue"))
    corrected = edited(undone(blue), GameEdit(correction=(0, "go-lane")))
    assert [*map(describe_outcome, (blue, corrected))] == ["blue wins", "Ana (green) wins"]
    assert edited(blue, GameEdit(result="*")).game.winner is None
    with pytest.raises(CommandError, match=r"one of red, blue, green, draw, \*"):
        edited(blue, GameEdit(result="white"))


def test_exports_have_everything_in_order():
    setup = replace(RACE, start="go go -")
    game = played("green:car pit-1", "go-lane", "blue:car off", "blue:car lane", setup=setup).game
    game = replace(game, result="0-1", winner="blue")
    assert game_to_text(game).splitlines()[1:-2] == [
        "; Set up: red:car go, blue:car go",
        "; green:car placed on pit-1",
        "; 1. 0:00:00.001 red:car go-lane",
        "; blue:car off",
        "; blue:car back on lane",
        "; Result: blue wins",
        "; Position: red:car lane, blue:car lane, green:car pit-1",
    ]
    data = game_to_json(game)
    assert (data["stacks"], data["placed_stacks"]) == ({"lane": [RED, BLUE]}, {"go": [RED, BLUE]})
    assert data["winner"] == "blue" and [each["cell"] for each in data["asides"]] == ["pit-1", None, "lane"]


def test_clearing_pieces_away_is_no_play():
    assert not stored(played("red:car off", "red:car go", "red:car off", "blue:car off").game).is_played
    assert stored(played("red:car off", "red:car lane").game).is_played


def test_a_game_without_a_setup_takes_the_cells_of_the_default():
    game = played("go-lane").game
    assert setup_of(game, RACE) == RACE
    with pytest.raises(CommandError, match="other cells"):
        setup_of(game, Setup())
