"""Score the decoder on the project's own simulator, for each kind of board, style of hands and fault.

Each cell of the table is three percentages, exact / silent / doubted, which docs/figures.md defines.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from multiprocessing import Pool
from typing import NamedTuple

from common import GAMES_HELP, first_difference, is_marked, print_head, print_row, scripts

from piecetrack import Game, Setup, decode
from piecetrack.simulator import Script, SimulatedFault, Style, simulate

BOARDS = {
    "presence": Setup(),
    "presence, slots": Setup(storage="slots"),
    "colour": Setup(sensor="colour"),
    "piece": Setup(sensor="piece"),
    "touch": Setup(sensor="touch"),
    "touch, off-board pad": Setup(sensor="touch", storage="offboard"),
}
CONDITIONS: dict[str, tuple[Style, tuple[SimulatedFault, ...]]] = {
    **{str(style): (style, ()) for style in Style},
    **{f"club, {fault}": (Style.CLUB, (fault,)) for fault in SimulatedFault},
}


class Trial(NamedTuple):
    board: str
    condition: str
    seed: int
    script: Script


def judge(played: Game, decoded: Sequence[Game]) -> str:
    """`sure` or `doubted` for an exact game; `marked` or `silent` for a wrong one."""
    if not decoded:
        return "silent"
    game = decoded[0]
    ply = first_difference((move.move for move in played.moves), (move.move for move in game.moves))
    if ply is None:
        if len(decoded) == 1:
            return "sure" if game.sure else "doubted"
        ply = len(game.moves)
    return "marked" if is_marked(game, ply) else "silent"


def attempt(trial: Trial) -> str:
    setup, (style, faults) = BOARDS[trial.board], CONDITIONS[trial.condition]
    simulation = simulate([trial.script], setup, style=style, faults=faults, seed=trial.seed)
    return judge(simulation.games[0], decode(simulation.readings, setup))


def percentages(verdicts: Sequence[str]) -> str:
    count = Counter(verdicts)
    exact = count["sure"] + count["doubted"]
    shares = exact / len(verdicts), count["silent"] / len(verdicts), count["doubted"] / max(exact, 1)
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", help=GAMES_HELP)
    parser.add_argument("--count", type=int, default=50, help="games in each cell of the table")
    parser.add_argument("--jobs", type=int, help="processes; by default, one for each core")
    args = parser.parse_args()
    if args.count < 1:
        parser.error("--count must be at least 1")

    source = scripts(args.games, "simulated")
    print_head("Hands, fault", *BOARDS)
    with Pool(args.jobs) as pool:
        for row, condition in enumerate(CONDITIONS):
            # Fresh games and players for each row, and the same ones for every board in it.
            games = list(enumerate(islice(source, args.count), row * args.count))
            columns = ([Trial(board, condition, *game) for game in games] for board in BOARDS)
            print_row(condition, *(percentages(pool.map(attempt, trials, 1)) for trials in columns))


if __name__ == "__main__":
    main()
