"""Count how many simulated takebacks the decoder keeps as variations, and how many variations are false.

Only games whose main line is decoded exactly are counted.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from common import GAMES_HELP, first_difference, print_head, print_row, scripts

from piecetrack import Game, Setup, decode
from piecetrack.simulator import Style, simulate
from piecetrack.simulator.simulation import Simulation

Line = tuple[int, tuple[str, ...]]
"""A ply of the main line, and the texts of the moves that were played from there instead."""


def lines_taken_back(simulation: Simulation) -> Iterator[Line]:
    """The simulator's takebacks, from its captions. A line that the game went on to repeat is none."""
    moves = simulation.games[0].moves
    played: list[str] = []
    for ms, text in simulation.captions:
        if text.endswith(", and will regret it"):
            played.append(plain(text.split()[1]))
        elif text.startswith("takes back") and played:
            ply = sum(move.done_ms < ms for move in moves)
            while played and ply < len(moves) and plain(moves[ply].text) == played[0]:
                ply, played = ply + 1, played[1:]
            if played:
                yield ply, tuple(played)
            played = []


def lines_kept(game: Game) -> set[Line]:
    return {(each.ply, tuple(plain(move.text) for move in each.moves)) for each in game.variations}


def plain(text: str) -> str:
    """A move without its check or its promotion piece, which few sensors can tell."""
    return text.rstrip(",+#").partition("=")[0]


def count(simulation: Simulation) -> Counter[str]:
    games = decode(simulation.readings, simulation.setup)
    truth = (move.move for move in simulation.games[0].moves)
    if not games or first_difference(truth, (move.move for move in games[0].moves)) is not None:
        return Counter()
    true, kept = set(lines_taken_back(simulation)), lines_kept(games[0])
    near = {ply + offset for ply, _ in true - kept for offset in (-1, 0, 1)}
    return Counter(
        games=1,
        takebacks=len(true),
        kept=len(true & kept),
        misread=sum(ply in near for ply, _ in kept - true),
        false=sum(ply not in near for ply, _ in kept - true),
        tried=sum(text.startswith("tries") for _, text in simulation.captions),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", help=GAMES_HELP)
    parser.add_argument("--count", type=int, default=40, help="games for each sensor")
    args = parser.parse_args()
    print_head("Sensor", "Games", "Takebacks", "Kept", "Kept in part", "False variations", "Squares tried")
    for sensor in ("presence", "colour", "piece", "touch"):
        totals: Counter[str] = Counter()
        for seed, script in enumerate(islice(scripts(args.games, "takebacks"), args.count)):
            totals += count(simulate([script], Setup(sensor=sensor), style=Style.CLUB, seed=seed))
        print_row(
            sensor, *(totals[key] for key in ("games", "takebacks", "kept", "misread", "false", "tried"))
        )


if __name__ == "__main__":
    main()
