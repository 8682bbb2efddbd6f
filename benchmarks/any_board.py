"""Score the decoder on simulated untidy play of the two example games that have named cells.

Exact: every move, piece, capture and aside is right, and so is the final position, with no game too many.
Silent: wrong, with no doubt within a ply of the first mistake. Doubted: the share of exact games that are not
sure. Questions: the unsure moves in a game.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import product, zip_longest
from pathlib import Path
from typing import NamedTuple

from common import is_marked, print_head, print_row

from piecetrack import Game, Setup, decode
from piecetrack.formats.game_file import read_game_file
from piecetrack.simulator import Simulation, random_script, simulate

EXAMPLES = Path(__file__).parents[1] / "examples"
GAMES = "race", "hex-skirmish"
BOARDS = {
    "tags": ("tag", "none"),
    "pads-off": ("touch", "offboard"),
    "pads": ("touch", "none"),
    "presence": ("presence", "none"),
}
STYLES = "club", "blitz"


class Mistake(NamedTuple):
    """The first difference between two records comes after `ply` right moves."""

    ply: int
    played: str
    decoded: str


class Verdict(NamedTuple):
    """How one game was decoded. It is exact if there is no `mistake`."""

    mistake: Mistake | None
    silent: bool
    doubted: bool
    questions: int


def entries(game: Game) -> list[tuple[int, str]]:
    """All that is judged in a record, in order, each with the number of moves before it."""
    asides = [(each.plies, f"{each.piece} to {each.cell or 'off'}") for each in game.asides]
    moves = [
        (ply, " takes ".join((f"{move.piece} {move.move}", *move.captured)))
        for ply, move in enumerate(game.moves)
    ]
    cells = [
        f"{at} has {' '.join(game.stacks.get(at, (last,)))}" for at, last in sorted(game.position.items())
    ]
    return sorted(asides + moves, key=lambda entry: entry[0]) + [(len(moves), cell) for cell in cells]


def first_mistake(played: Game, decoded: Sequence[Game]) -> Mistake | None:
    if not decoded:
        return Mistake(0, "a game", "nothing")
    end = len(played.moves), "nothing"
    for true, read in zip_longest(entries(played), entries(decoded[0]), fillvalue=end):
        if true != read:
            return Mistake(min(true[0], read[0]), true[1], read[1])
    return Mistake(*end, "another game") if len(decoded) > 1 else None


def judge(played: Game, decoded: Sequence[Game]) -> Verdict:
    """The verdict on a trace of one game. Pieces that were only set up again are no second game."""
    decoded = [*decoded[:1], *(game for game in decoded[1:] if not _is_set_up_again(game, played))]
    mistake = first_mistake(played, decoded)
    return Verdict(
        mistake,
        silent=mistake is not None and not (decoded and is_marked(decoded[0], mistake.ply)),
        doubted=mistake is None and not decoded[0].sure,
        questions=sum(not move.sure for game in decoded for move in game.moves),
    )


def _is_set_up_again(game: Game, played: Game) -> bool:
    return not (game.moves or game.asides) and game.position.keys() == played.placed.keys()


def example(game: str, board: str) -> Setup:
    sensor, storage = BOARDS[board]
    return replace(read_game_file(EXAMPLES / f"{game}.toml"), sensor=sensor, storage=storage)


def attempt(setup: Setup, style: str, seed: int, plies: int = 40) -> tuple[Simulation, Verdict]:
    simulation = simulate([random_script(setup, seed, plies)], setup, style=style, seed=seed)
    return simulation, judge(simulation.games[0], decode(simulation.readings, setup))


def figures(verdicts: Sequence[Verdict]) -> tuple[float, float, float, float]:
    """The percentages that are exact, silent and doubted, and the questions in a game."""
    exact = sum(each.mistake is None for each in verdicts)
    return (
        100 * exact / len(verdicts),
        100 * sum(each.silent for each in verdicts) / len(verdicts),
        100 * sum(each.doubted for each in verdicts) / max(exact, 1),
        sum(each.questions for each in verdicts) / len(verdicts),
    )


def describe(simulation: Simulation, mistake: Mistake) -> str:
    """The mistake, and what the hands did from the second move before it until the one after it."""
    ply, moves = mistake.ply, simulation.games[0].moves
    start = moves[ply - 2].done_ms if ply >= 2 else 0
    end = moves[ply + 1].done_ms if ply + 1 < len(moves) else float("inf")
    landings = [(move.done_ms, f"ply {number} lands: {move.text}") for number, move in enumerate(moves)]
    near = (
        f"    {ms:>8} {text}" for ms, text in sorted([*simulation.captions, *landings]) if start < ms <= end
    )
    return "\n".join((f"at ply {ply}, played {mistake.played}; decoded {mistake.decoded}", *near))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=(0, 99), metavar=("FIRST", "LAST"), help="one game for each"
    )
    parser.add_argument("--games", nargs="+", choices=GAMES, default=GAMES)
    parser.add_argument(
        "--boards", nargs="+", choices=BOARDS, default=BOARDS, help="pads-off has an off-board pad"
    )
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=STYLES)
    parser.add_argument("--plies", type=int, default=40, help="the most moves in a game")
    parser.add_argument("--verbose", action="store_true", help="list each wrong game's first mistake")
    args = parser.parse_args()
    seeds = range(args.seeds[0], args.seeds[1] + 1)
    if not seeds or args.plies < 1:
        parser.error("there must be at least one seed and one ply")

    print_head("Game", "Board", "Hands", "Exact, %", "Silent, %", "Doubted, %", "Questions")
    for game, board, style in product(args.games, args.boards, args.styles):
        setup, verdicts, mistakes = example(game, board), [], []
        for seed in seeds:
            simulation, verdict = attempt(setup, style, seed, args.plies)
            verdicts.append(verdict)
            if args.verbose and verdict.mistake:
                how = "SILENT" if verdict.silent else "marked"
                mistakes.append(f"  seed {seed}, {how}: {describe(simulation, verdict.mistake)}")
        print_row(game, board, style, *(f"{figure:.1f}" for figure in figures(verdicts)))
        for mistake in mistakes:
            print(mistake)


if __name__ == "__main__":
    main()
