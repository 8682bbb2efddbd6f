"""What holds for every stream of readings, tried on seeded ones."""

from functools import cache
from itertools import pairwise
from random import Random

import chess
import pytest
from scripted_board import every_sensor, follow, moves_of, replay

from piecetrack.core.readings import STATES, Reading
from piecetrack.decoder.decoder import Decoder, decode
from piecetrack.record.setup import Setup
from piecetrack.simulator import Script, simulate

STREAMS = ("noise", "noise on a set board", "noisy play", "club play")

every_storage = pytest.mark.parametrize("storage", ["none", "offboard", "slots"])
every_stream = pytest.mark.parametrize("stream", STREAMS)

OPERA = (
    "e2e4 e7e5 g1f3 d7d6 d2d4 c8g4 d4e5 g4f3 d1f3 d6e5 f1c4 g8f6 f3b3 d8e7 b1c3 c7c6 c1g5 b7b5 c3b5 c6b5 "
    "c4b5 b8d7 e1c1 a8d8 d1d7 d8d7 h1d1 e7e6 b5d7 f6d7 b3b8 d7b8 d1d8"
)
EVERY_KIND_OF_MOVE = (
    "e2e4 g8f6 e4e5 d7d5 e5d6 e7e6 d6c7 f8e7 c7b8q a8b8 g1f3 e8g8 f1e2 b7b5 e1g1 b5b4 c2c4 b4c3"
)
BACK_RANK = ("R1", "N1", "B1", "Q", "K", "B2", "N2", "R2")
START = {
    f"{file}{rank}": f"{side}:{name}"
    for side, ranks in (("white", "12"), ("black", "87"))
    for number, file in enumerate("abcdefgh")
    for rank, name in zip(ranks, (BACK_RANK[number], f"P{number + 1}"), strict=True)
}


def noise(setup, dice, count, longest_gap_ms, ms=0):
    """Any cell in any state, some in the same scan, some in quick succession and some after a silence."""
    rows = []
    for _ in range(count):
        ms += dice.choice([0, dice.randint(1, 80), dice.randint(1, longest_gap_ms)])
        state = dice.choice(["0", dice.choice(STATES[setup.sensor][1:])])
        rows.append(Reading(ms, dice.choice(setup.layout.names), state))
    return rows


@cache
def decoded(stream, sensor, storage):
    """The setup, the readings, and what decoding them whole gives."""
    setup, dice = Setup(sensor=sensor, storage=storage), Random(f"{stream} {sensor} {storage}")
    scripts = [Script(EVERY_KIND_OF_MOVE.split()[:10], "1-0")]
    if stream == "club play":
        scripts.append(Script(OPERA.split()[:8]))
    played = simulate(scripts, setup, style="club", seed=dice.randrange(1000)).readings
    if stream == "noise":
        readings = noise(setup, dice, 80, 4000)
    elif stream == "noise on a set board":
        readings = [row for row in played if row.ms == 0] + noise(setup, dice, 30, 4000, ms=2000)
    elif stream == "noisy play":
        readings = [row for row in played if row.ms == 0 or dice.random() > 0.03]
        readings += noise(setup, dice, 8, played[-1].ms // 2, ms=played[-1].ms // 4)
    else:
        readings = list(played)
    readings.sort(key=lambda row: row.ms)
    return setup, readings, *follow(setup, readings)


def assert_sound(game):
    """Play the game by the rules, following every piece by name."""
    board, names, off = chess.Board(), dict(START), []
    for move in game.moves:
        origin, target = move.move[:2], move.move[2:4]
        played = chess.Move.from_uci(move.move)
        assert board.is_legal(played), f"{move.move} is illegal in {moves_of(game)}"
        assert move.text == board.san(played)
        square = target[0] + origin[1] if board.is_en_passant(played) else target
        victims = (names.pop(square),) if square in names else ()
        assert (move.piece, move.captured) == (names[origin], victims)
        if board.is_castling(played):
            corner, beside = "hf" if target[0] == "g" else "ad"
            names[beside + origin[1]] = names.pop(corner + origin[1])
        names[target] = names.pop(origin)
        off += victims
        board.push(played)
    assert game.moves or game.continuation
    assert (dict(game.position), sorted(game.off)) == (names, sorted(off))


@every_sensor
@every_storage
def test_any_readings_give_legal_games_with_no_piece_lost_or_doubled(sensor, storage):
    games = [game for stream in STREAMS for game in decoded(stream, sensor, storage)[-1]]
    assert games
    for game in games:
        assert_sound(game)


@every_sensor
@every_storage
@every_stream
def test_events_come_in_order_and_replay_to_the_record(stream, sensor, storage):
    _, _, events, games = decoded(stream, sensor, storage)
    assert replay(events) == [moves_of(game) for game in games if game.moves]
    assert all(earlier.at_ms <= later.at_ms for earlier, later in pairwise(events))


@every_sensor
@every_storage
@every_stream
def test_feeding_live_equals_decoding_whole(stream, sensor, storage):
    setup, readings, events, games = decoded(stream, sensor, storage)
    decoder, dice, live_events, now = Decoder(setup), Random(1), [], 0
    for reading in readings:
        for ms in sorted(dice.randint(now, reading.ms) for _ in range(dice.randrange(4))):
            live_events += decoder.wait(ms)
        live_events += decoder.feed(*reading)
        now = reading.ms
        if dice.random() < 0.1:
            decoder.games()  # looking at the record must not change it
    live_events += decoder.wait(now + dice.randrange(5000))
    live_events += decoder.finish()
    assert live_events == events
    assert decoder.games() == games


@every_sensor
def test_the_order_of_rows_within_a_scan_does_not_matter(sensor):
    setup = Setup(sensor=sensor)
    readings = simulate([Script(OPERA.split()[:16])], setup, style="blitz", scan_ms=64, seed=3).readings
    games = decode(readings, setup)
    assert games
    assert sorted(readings) != list(readings)
    assert decode(sorted(readings), setup) == games


@every_sensor
@every_storage
@pytest.mark.parametrize(("moves", "seed"), [(OPERA, 1), (EVERY_KIND_OF_MOVE, 2)], ids=["opera", "special"])
def test_simulated_tidy_games_decode_exactly(sensor, storage, moves, seed):
    setup = Setup(sensor=sensor, storage=storage)
    simulation = simulate([Script(moves.split())], setup, style="tidy", seed=seed)
    (truth,) = simulation.games
    games = decode(simulation.readings, setup)
    assert [moves_of(game) for game in games] == [moves]
    assert_sound(games[0])
    assert (games[0].result, games[0].faults) == (truth.result, ())
