"""Games with no rules on named cells: stacks, turns and tags."""

from dataclasses import replace

import pytest
from free_play import in_order, steps, taps

from piecetrack import Aside, Cell, Decoder, Setup, Table, decode

RED, BLUE, GREEN = CARS = "red:car", "blue:car", "green:car"
TRACK = Setup(
    game="free",
    cells=tuple(Cell(name, x, 0, 3) for x, name in enumerate(["go", *(f"t{n}" for n in range(1, 12))])),
    pieces=CARS,
    start="go go go",
    turns=True,
)
TAGGED = replace(TRACK, sensor="tag", tag_ids=("A1", "B2", "C3"))
READY = [(0, "go", "A1+B2+C3")]


def played(setup, rows):
    (game,) = decode(in_order(rows), setup)
    return game


def moves(game):
    return [(move.move, move.piece) for move in game.moves]


def carries(text):
    """On pads: a move every 8 s."""
    return [
        row for n, move in enumerate(text.split()) for row in taps(move.replace("-", " "), 8000 * (n + 1))
    ]


def tags(text):
    return READY + steps(text, gap=700)


def test_turns_say_which_piece_left_a_stack_on_pads():
    game = played(replace(TRACK, sensor="touch"), carries("go-t2 go-t2 go-t1 t2-t5"))
    assert moves(game) == [("go-t2", RED), ("go-t2", BLUE), ("go-t1", GREEN), ("t2-t5", RED)]
    assert game.sure and game.position == {"t1": GREEN, "t2": BLUE, "t5": RED}


def test_with_no_turns_it_asks_which():
    (move,) = played(replace(TRACK, sensor="touch", turns=False), carries("go-t2")).moves
    offered = {move.piece, *(name.partition(":")[2] for name in move.alternatives)}
    assert not move.sure and offered == set(CARS)


def test_the_answer_names_the_piece_in_later_moves_too():
    table = Table(replace(TRACK, sensor="touch", turns=False))
    for row in carries("go-t2 t2-t4"):
        table.feed(*row)
    table.wait(40_000)
    other = next(name for name in table.questions[0].choices if ":" in name)
    table.answer(other)
    assert [move.piece for move in table.game.moves] == [other.partition(":")[2]] * 2
    assert table.mode == "play" and table.game.moves[0].sure


def test_a_move_out_of_turn_is_kept_and_doubted():
    game = played(replace(TRACK, sensor="touch"), carries("go-t2 go-t3 go-t1 t2-t5 t5-t9"))
    assert moves(game)[-1] == ("t5-t9", RED) and not game.moves[-1].sure


def test_a_move_that_is_counted_out_is_one_move():
    rows = taps("go") + taps("t1 t2 t3", at=10_450, length=120, gap=250) + taps("t4", at=11_560)
    assert moves(played(replace(TRACK, sensor="touch"), rows)) == [("go-t4", RED)]


def test_a_piece_that_goes_back_out_of_turn_is_a_takeback():
    game = played(
        TAGGED,
        READY + steps("go=B2+C3 t3=A1") + steps("-t3 go=A1+B2+C3", 20_000) + steps("go=B2+C3 t1=A1", 30_000),
    )
    assert moves(game) == [("go-t1", RED)]
    assert [(each.ply, each.moves[0].move) for each in game.variations] == [(0, "go-t3")]


def test_presence_sensors_are_unsure_wherever_a_move_could_hide():
    game = played(TRACK, [(0, "go", "1"), (10_000, "t2", "1"), (20_000, "t4", "1")])
    assert moves(game) == [("go-t2", RED), ("go-t4", BLUE)]
    assert [move.sure for move in game.moves] == [True, False]


def test_tags_name_the_piece_whatever_the_turn():
    game = played(TAGGED, tags("go=A1+B2 t2=C3") + steps("go=B2 t2=C3+A1", 20_000))
    assert moves(game) == [("go-t2", GREEN), ("go-t2", RED)]
    assert (game.stacks, game.position["t2"], game.sure) == ({"t2": (GREEN, RED)}, RED, True)


def test_tags_that_the_game_file_lacks_are_learned_from_the_turns():
    rows = tags("go=A1+B2 t2=C3") + steps("go=B2 t2=C3+A1", 20_000) + steps("-go t1=B2", 30_000)
    rows += steps("t2=A1 t7=C3", 40_000)
    game = played(replace(TRACK, sensor="tag"), rows)
    assert moves(game) == [("go-t2", RED), ("go-t2", BLUE), ("go-t1", GREEN), ("t2-t7", RED)] and game.sure


@pytest.mark.parametrize(
    "rows",
    [
        [(10_000, "t2", "A1"), (10_250, "go", "B2+C3")],
        [(10_000, "go", "B2+C3"), (10_200, "t1", "A1"), (10_400, "t1", "0"), (10_600, "t2", "A1")],
        [*steps("go=B2+C3 t2=A1"), (15_000, "t2", "0"), (15_200, "t2", "A1")],
        [*steps("go=B2+C3 t2=A1"), (15_000, "t3", "A1"), (15_900, "t3", "0")],
    ],
    ids=["read late", "passing", "dropping out", "read next door too"],
)
def test_what_tag_readers_do(rows):
    game = played(TAGGED, READY + rows)
    assert (moves(game), game.asides, game.sure) == ([("go-t2", RED)], (), True)


def test_a_tag_that_stays_on_two_cells_has_moved_but_is_doubted():
    game = played(TAGGED, tags("t2=A1"))
    assert (moves(game), game.sure) == ([("go-t2", RED)], False)


def test_a_reply_that_is_read_just_before_its_move_comes_after_it():
    rows = steps("go=B2+C3 go=C3", gap=300) + steps("t5=B2 t2=A1", at=10_900, gap=100)
    assert moves(played(TAGGED, READY + rows)) == [("go-t2", RED), ("go-t5", BLUE)]


def test_a_tag_goes_off_and_comes_back():
    game = played(TAGGED, tags("go=A1+B2") + steps("go=B2 t2=A1", 30_000) + steps("t9=C3", 40_000))
    assert (game.asides, game.sure) == ((Aside(0, GREEN, None), Aside(1, GREEN, "t9")), True)


def test_a_tag_of_no_piece_is_reported():
    game = played(TAGGED, tags("go=B2+C3 t2=A1") + steps("t9=FFFF", 30_000))
    assert [(each.kind, each.cells) for each in game.unexplained] == [("stray-piece", ("t9",))]


def test_events_do_not_depend_on_how_often_the_decoder_waits():
    rows = tags("go=B2+C3 t2=A1") + steps("go=C3", 20_000) + steps("-go t4=C3", 40_000)

    def events(every_ms):
        decoder, found = Decoder(TAGGED), []
        for ms in range(0, 60_000, 100):
            found += [event for row in rows if row[0] == ms for event in decoder.feed(*row)]
            found += decoder.wait(ms) if every_ms and not ms % every_ms else []
        return found + decoder.finish()

    assert events(0) == events(100) == events(7000)
