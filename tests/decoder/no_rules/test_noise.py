"""Games with no rules: flicker, and any readings at all."""

import random
from dataclasses import replace

import pytest
from free_play import (
    IMP,
    KING,
    PIECES,
    START,
    board,
    flicker,
    follow,
    moves_and_pieces,
    play,
    set_up,
    steps,
    taps,
)

from piecetrack import IdentityError
from piecetrack.decoder.decoder import Decoder, decode
from piecetrack.record.events import Moved, Withdrawn
from piecetrack.record.game import Fault
from piecetrack.simulator import random_script, simulate

# Flicker


@pytest.mark.parametrize(("on", "off"), [(20, 20), (60, 60), (100, 150), (20, 900), (80, 700)])
@pytest.mark.parametrize("sensor", ["touch", "presence"])
def test_an_empty_cell_flickering_throughout(sensor, on, off):
    moves = taps("a1 a5 d4 d5", at=30_000) if sensor == "touch" else steps("-a1 +a5 -d4 +d5", at=30_000)
    rows = [(ms + 10_000, cell, state) for ms, cell, state in set_up(sensor)] + moves
    events, (game,) = follow(rows + flicker("f2", 0, 60_000, on, off), board(sensor))
    assert (game.placed, moves_and_pieces(game)) == (START, [("a1a5", KING), ("d4d5", IMP)])
    assert game.faults == (Fault("f2", "flickering"),)
    assert sum(isinstance(event, Moved) for event in events) == 2


@pytest.mark.parametrize(("on", "off"), [(20, 20), (100, 100), (120, 700), (500, 500)])
def test_a_flickering_cell_keeps_its_piece_until_it_really_moves(on, off):
    rows = (
        flicker("d4", 8000, 40_000, on, off, "01") + steps("-a1 +a5", at=30_000) + steps("-d4 +f7", at=42_000)
    )
    game = play(rows, "presence")
    assert (moves_and_pieces(game), game.off) == ([("a1a5", KING), ("d4f7", IMP)], ())
    assert game.faults == (Fault("d4", "flickering"),)


def test_two_flickering_cells_make_no_endless_moves():
    game = play(flicker("f2", 8000, 90_000, 100, 100) + flicker("f5", 8100, 90_000, 100, 100))
    assert {fault.cell for fault in game.faults} == {"f2", "f5"}
    assert len(game.moves) < 15
    assert not game.sure


@pytest.mark.parametrize(("sensor", "cell", "states"), [("touch", "f2", "10"), ("presence", "d4", "01")])
def test_a_trace_cut_off_in_mid_flicker_moves_nothing(sensor, cell, states):
    game = play(flicker(cell, 8000, 20_000, 100, 100, states)[:-1], sensor)
    assert (game.position, game.moves) == (START, ())


@pytest.mark.parametrize("sensor", ["touch", "presence"])
def test_moves_hidden_by_a_flickering_cell_leave_the_game_unsure(sensor):
    # The king goes to f2 and then to f5, which reads the same as going straight there.
    moves = taps("a1 f5", 20_000, gap=5000) if sensor == "touch" else steps("-a1 +f5", 20_000, gap=5000)
    relapse = flicker("f2", 90_000, 95_000, 80, 80)
    game = play(flicker("f2", 8000, 30_000, 80, 80) + moves + relapse, sensor)
    assert not game.sure
    assert [entry.cells for entry in game.unexplained if entry.kind == "flicker"] == [("f2",)]


@pytest.mark.slow
@pytest.mark.parametrize("sensor", ["presence", "colour", "touch"])
def test_no_simulated_game_with_a_flickering_sensor_is_wrong_and_sure(sensor):
    pieces = tuple(f"{side}:{name}" for side in ("red", "blue") for name in ("king", *["pawn"] * 7))
    setup = board(sensor, "offboard", pieces, (6, 6))
    for seed in range(2):
        script = random_script(setup, seed, 60)
        simulation = simulate([script], setup, style="club", seed=seed, faults=["flickering"])
        (game,) = decode(simulation.readings, setup)
        assert not game.sure or moves_and_pieces(game) == moves_and_pieces(simulation.games[0]), seed


# Any readings at all


def noise(seed):
    rng = random.Random(seed)
    sensor = rng.choice(["touch", "touch", "presence", "presence", "colour", "piece"])
    setup = board(sensor, rng.choice(["none", "offboard", "slots"]), size=(3, rng.choice([2, 4])))
    states = {"colour": "00wb", "piece": "000KRp"}.get(sensor, "01")
    gaps = rng.choice([(0, 10, 40, 90), (0, 30, 120, 400, 900), (0, 60, 300, 700, 2500, 12_000)])
    ms, rows = 0, []
    for _ in range(60):
        ms += rng.choice(gaps)
        cells = rng.sample(setup.layout.names, rng.choice([1, 1, 1, 2, 3]))
        rows += [(ms + 1, cell, rng.choice(states)) for cell in cells]
        ms += 1
    return rng, setup, rows


def bring_any(decoder, rng):
    try:
        return decoder.bring_back(rng.choice(PIECES)) if rng.random() < 0.1 else []
    except IdentityError:  # it stands on the board
        return []


SEEDS = range(18)


def test_no_piece_is_lost_or_doubled_and_events_add_up_to_the_record():
    for seed in SEEDS:
        rng, setup, rows = noise(seed)
        decoder, events = Decoder(setup), []
        for row in rows:
            events += decoder.feed(*row)
            for game in decoder.games():
                assert sorted([*game.position.values(), *game.off]) == sorted(PIECES), seed
            events += bring_any(decoder, rng)
        events += decoder.finish()
        record = []
        for event in events:
            if isinstance(event, Moved):
                record.append((event.move.move, event.move.piece, event.move.captured))
            elif isinstance(event, Withdrawn):
                assert record.pop()[0] == event.move.move, seed
        moves = [move for game in decoder.games() for move in game.moves]
        assert record == [(move.move, move.piece, move.captured) for move in moves], seed
        assert all(move.move[:2] != move.move[2:] for move in moves), seed
        assert [event.at_ms for event in events] == sorted(event.at_ms for event in events), seed


@pytest.mark.parametrize("sensor", ["touch", "presence"])
def test_random_tidy_games_decode_exactly(sensor):
    for seed in range(4):
        rng = random.Random(seed)
        setup = board(sensor, "offboard")
        position, rows, expected = dict(START), [], []
        for ply in range(25):
            origin = rng.choice(sorted(position))
            piece = position[origin]
            squares = [*setup.layout.names[:64:7], *position]
            target = rng.choice([cell for cell in squares if position.get(cell, "")[:5] != piece[:5]])
            victim = position.get(target)
            at, gap = 10_000 + 8000 * ply, rng.randint(300, 1000)
            if sensor == "touch":
                way = rng.choice(["{1} off {0} {1}", "{0} {1} off {1}"]) if victim else "{0} {1}"
                rows += taps(way.format(origin, target), at, rng.randint(100, 300), gap)
            else:
                way = rng.choice(["-{1} -{0} +{1}", "-{0} -{1} +off -off +{1}"]) if victim else "-{0} +{1}"
                rows += steps(way.format(origin, target), at, gap)
            position[target] = position.pop(origin)
            expected.append((origin + target, piece, *([victim] if victim else [])))
        game = play(rows, sensor, "offboard")
        assert (moves_and_pieces(game), game.position) == (expected, position), seed


def test_set_up_moves_and_asides_add_up_to_the_position():
    for seed in SEEDS:
        rng, setup, rows = noise(seed)
        decoder = Decoder(replace(setup, start="a1 b1 - c2") if seed % 2 else setup)
        for row in rows:
            decoder.feed(*row)
            for game in decoder.games():
                cells = {piece: cell for cell, piece in game.placed.items()}
                for ply, move in enumerate([*game.moves, None]):
                    cells |= {aside.piece: aside.cell for aside in game.asides if aside.plies == ply}
                    if move:
                        there = tuple(piece for piece, cell in cells.items() if cell == move.move[2:])
                        assert there == move.captured, seed
                        cells |= dict.fromkeys(move.captured) | {move.piece: move.move[2:]}
                assert {cell: piece for piece, cell in cells.items() if cell} == game.position, seed
            bring_any(decoder, rng)
