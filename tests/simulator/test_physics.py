"""Physical sensors and real habits: what real boards show must appear, and at plausible rates."""

from functools import cache
from statistics import median

import pytest
from click.testing import CliRunner

from piecetrack.cli.simulate import simulate as command
from piecetrack.record.setup import Setup
from piecetrack.simulator import Physics, Script, random_script, simulate
from piecetrack.simulator.gestures import Motion


@cache
def script(seed):
    return random_script(Setup(), seed, 80)


@cache
def games(physics, quality=1, count=16):
    options = {"physics": physics, "quality": quality, "real_habits": True, "scan_ms": 5}
    return [simulate([script(seed)], seed=seed, **options) for seed in range(count)]


def states(simulation, cell, start, end):
    return "".join(r.state for r in simulation.readings if r.cell == cell and start <= r.ms <= end)


def showing(simulation, ms):
    latest = {cell: state for when, cell, state in simulation.readings if when <= ms}
    return {cell: state for cell, state in latest.items() if state != "0"}


def captions(simulations, words):
    return [(each, caption) for each in simulations for caption in each.captions if words in caption.text]


@pytest.mark.parametrize("physics", Physics)
def test_a_sound_board_reads_every_landing(physics):
    assert all(landing.read for each in games(physics, count=6) for landing in each.landings)


@pytest.mark.slow
@pytest.mark.parametrize("physics", Physics)
def test_a_marginal_board_misses_a_few_landings_mostly_far_off_centre(physics):
    landings = [landing for each in games(physics, 0) for landing in each.landings]
    unread = [landing.offset_mm for landing in landings if not landing.read]
    assert 0.01 < len(unread) / len(landings) < 0.04
    assert median(unread) > median(landing.offset_mm for landing in landings)


@pytest.mark.slow
def test_an_unread_piece_may_blip_as_it_lands_or_leaves_and_reads_again_once_centred():
    seen = set()
    for each in games("hall", 0, 40):
        for ms, cell, *_ in (landing for landing in each.landings if not landing.read):
            number = each.setup.layout.numbers[cell]
            leaves = (g.ms for g in each.gestures if g.cell == number and g.motion is Motion.LEAVE)
            left = next((when for when in leaves if when > ms + 200), 10**9)
            during = {
                "lands": (ms - 200, ms + 5),
                "stands": (ms + 300, left - 300),
                "leaves": (left - 99, left + 200),
            }
            seen |= {(name, states(each, cell, *span)) for name, span in during.items()}
    assert {("lands", "10"), ("lands", ""), ("stands", "1"), ("stands", ""), ("leaves", "10")} <= seen


@pytest.mark.parametrize(("physics", "blips"), [("hall", "10"), ("reed", "1010"), ("pads", "10")])
def test_a_slid_piece_blips_on_the_way_and_twice_on_a_reed(physics, blips):
    setup = Setup(sensor=Physics(physics).sensor, start="4k3/p7/8/8/8/8/8/B3K3 w - - 0 1")
    runs = [simulate([Script(["a1d4"])], setup, physics=physics, scan_ms=1, seed=seed) for seed in range(30)]
    slides = captions(runs, "slides from a1 to d4")
    crossings = [states(each, "b2", caption.ms, caption.ms + 1000) for each, caption in slides]
    assert crossings.count(blips) > len(crossings) / 2 > 1


@pytest.mark.parametrize("physics", ["hall", "reed", "two-pole"])
@pytest.mark.parametrize(
    "options",
    [
        {"storage": "slots"},
        {"game": "draughts"},
        {"game": "go", "size": (9, 9)},
        {"game": "free", "size": (7, 3), "pieces": ("red:a", "red:b", "blue:a", "blue:b")},
    ],
)
def test_in_any_game_a_sound_board_ends_as_an_ideal_one_does(physics, options):
    setup = Setup(sensor=Physics(physics).sensor, **options)
    scripts = [random_script(setup, 3, 60)]
    ideal, physical = (
        simulate(scripts, setup, physics=each, real_habits=True, style="blitz", from_empty=True, seed=3)
        for each in (None, physics)
    )
    assert physical.games == ideal.games
    assert showing(physical, 10**9) == showing(ideal, 10**9)
    plies = {ply for ply, move in enumerate(ideal.games[0].moves) if move.piece}
    assert {landing.ply for landing in physical.landings} - {None} == plies


@pytest.mark.parametrize("physics", [None, "hall"])
def test_landings_on_a_dead_sensor_are_unread(physics):
    simulation = simulate([script(0)], physics=physics, faults=["dead"], rotation=90)
    assert {landing.cell for landing in simulation.landings if not landing.read} == {
        simulation.faults[0].cell
    }


def test_real_habits_appear_at_about_the_recorded_rates():
    runs = games(None)
    moves = [move for each in runs for move in each.games[0].moves]
    captures = sum(bool(move.captured) for move in moves)
    assert 0.55 < len(captions(runs, "pushes the victim off")) / captures < 0.8
    assert 0.07 < len(captions(runs, "pushes the victim on to")) / captures < 0.22
    assert 0.025 < len(captions(runs, "on the way to")) / len(moves) < 0.08
    assert 0.003 < len(captions(runs, "after the landing")) / len(moves) < 0.025
    air = [
        move.done_ms - max(r.ms for r in each.readings if r.cell == move.move[:2] and r.ms <= move.done_ms)
        for each in runs[:6]
        for move in each.games[0].moves
        if not move.captured
    ]
    assert 340 < median(air) < 500


@pytest.mark.parametrize("physics", [None, "hall"])
def test_a_late_lift_is_read_after_its_landing(physics):
    both = 0
    late = captions(games(physics), "after the landing")
    for each, caption in late:
        landing = next(landing for landing in each.landings if landing.ms >= caption.ms)
        both += {caption.text.split()[3], landing.cell} <= showing(each, landing.ms + 50).keys()
    assert both > len(late) / 2


def test_real_players_may_clear_the_centre_and_wait_between_the_kings():
    runs = [simulate([Script(["e2e4"], "0-1")], real_habits=True, seed=seed) for seed in range(40)]
    assert captions(runs, "waits before moving the other king")
    cleared = captions(runs, "clears e4")
    assert cleared
    assert all(each.games[0].result == "0-1" for each, _ in cleared)


def test_the_command_takes_the_sensor_from_the_physics():
    result = CliRunner().invoke(command, ["--moves", "e2e4", "--physics", "two-pole", "--real-habits"])
    assert ",e4,w" in result.output


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--physics hall --sensor touch", "not a touch one"),
        ("--quality 0.5", "no quality"),
        ("--physics hall --quality nan", "nan"),
    ],
)
def test_an_impossible_board_is_refused(flags, cause):
    result = CliRunner().invoke(command, ["--moves", "e2e4", *flags.split()])
    assert result.exit_code == 2
    assert cause in result.output
