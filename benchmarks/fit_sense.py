"""Fit the weights of `piecetrack.games.chess.sense` on half of some real games, and test them on the rest.

The games are a CSV file with the columns `start` (a FEN, or empty) and `moves` (UCI, separated by spaces).
"""

import argparse
import csv
from collections import Counter
from math import exp, inf, log
from operator import mul
from statistics import fmean, pstdev
from time import process_time

import chess

from piecetrack.games.chess import sense

STRIDE = 5  # odd, so that both sides are sampled


def plies(games, stride=1):
    """Each position, where the last move landed, and the next three moves. Castling is never judged."""
    for game in games:
        board = chess.Board(game["start"] or chess.STARTING_FEN)
        moves = [chess.Move.from_uci(name) for name in game["moves"].split()]
        for ply, move in enumerate(moves):
            if ply % stride == 0 and not board.is_castling(move):
                yield board.copy(stack=False), moves[ply - 1].to_square if ply else None, moves[ply : ply + 3]
            board.push(move)


def options(board, origins=chess.BB_ALL):
    moves = board.generate_legal_moves(origins)
    return [move for move in moves if move.promotion in (None, chess.QUEEN) and not board.is_castling(move)]


def choices(games):
    """For a sample of plies, the features of the position, of the move played and of every legal move."""
    for board, last, (played, *_) in plies(games, STRIDE):
        moves = [played, *options(board)]
        rows = [sense.move_features(board, move.from_square, move.to_square, last) for move in moves]
        yield sense.position_features(board, last), rows[0], rows[1:]


def dot(left, right):
    return sum(map(mul, left, right))


def log_total(weights, rows):
    return log(sum(exp(dot(weights, row)) for row in rows))


def solve(matrix, vector):
    """Gauss-Jordan elimination. The matrices here are positive definite, so need no pivoting."""
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[value - row[i] * step for value, step in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def fit_appeal(sample):
    """Maximum likelihood, by the BHHH method: Newton's, with the scores' outer product as the curvature."""
    weights = [0.0] * len(sense.APPEAL)
    for _ in range(50):
        scores = []
        for _, played, rows in sample:
            odds = [exp(dot(weights, row)) for row in rows]
            total = sum(odds)
            columns = zip(played, zip(*rows, strict=True), strict=True)
            scores.append([seen - dot(odds, column) / total for seen, column in columns])
        steps = regress(scores, [1] * len(scores))
        weights = [weight + step for weight, step in zip(weights, steps, strict=True)]
        if max(map(abs, steps)) < 0.005:
            return weights
    raise SystemExit("the fit did not converge: it needs more games")


def regress(rows, targets):
    columns = list(zip(*rows, strict=True))
    return solve([[dot(a, b) for b in columns] for a in columns], [dot(a, targets) for a in columns])


def fit(games):
    sample = list(choices(games))
    appeal = [round(weight, 1) for weight in fit_appeal(sample)]
    fitted = regress(
        [position for position, _, _ in sample], [log_total(appeal, rows) for *_, rows in sample]
    )
    competition = [round(weight, 1) for weight in fitted]
    centre = fmean(dot(competition, position) - dot(appeal, played) for position, played, _ in sample)
    competition[0] = round(competition[0] - centre, 1)
    return appeal, competition


def observations(board, moves):
    """What a presence board shows of each move. A capture that pushes its victim off shows no target."""
    board, seen = board.copy(stack=False), []
    for move in moves:
        seen.append((move.from_square, None if board.piece_at(move.to_square) else move.to_square))
        board.push(move)
    return seen


def surprise(board, move, last):
    return sense.surprise(board, move.from_square, move.to_square, last, sense.competition(board, last))


def least_surprise(board, last, seen):
    """The surprise of the likeliest line that fits the observations, or infinity if none does."""
    if not seen:
        return 0.0
    (origin, target), *rest = seen
    least = inf
    for move in board.generate_legal_moves(1 << origin):
        if move.to_square == target or (target is None and board.piece_at(move.to_square)):
            cost = 0 if board.is_castling(move) else surprise(board, move, last)
            board.push(move)
            least = min(least, cost + least_surprise(board, move.to_square, rest))
            board.pop()
    return least


def ambiguities(board, moves, *, quiet):
    """Each way in which the readings may leave a choice, with the true observations first."""
    (origin, hidden), *rest = seen = observations(board, moves)
    target = moves[0].to_square
    others = {move.to_square for move in options(board, 1 << origin)} - {target}
    if hidden is None:
        kind, others = "which capture", [square for square in others if board.piece_at(square)]
    elif quiet:
        near = chess.BB_KING_ATTACKS[target] & ~board.occupied
        kind, others = "square or neighbour", [square for square in others if near >> square & 1]
        if len(seen) == 3 and all(square is not None for _, square in seen):
            yield "order of two quiet moves", [seen, seen[::-1]]
    else:
        return
    if others:
        yield kind, [[(origin, square)] for square in (target, *others)]
        yield f"{kind}, two plies on", [[(origin, square), *rest] for square in (target, *others)]


def report(games):
    appeal, competition = list(sense.APPEAL.values()), list(sense.COMPETITION.values())
    sample = list(choices(games))
    totals = [log_total(appeal, rows) for *_, rows in sample]
    loss = fmean(total - dot(appeal, played) for total, (_, played, _) in zip(totals, sample, strict=True))
    errors = [
        total - dot(competition, position) for total, (position, *_) in zip(totals, sample, strict=True)
    ]
    print(f"log loss {loss:.2f}; guessing {fmean(log(len(rows)) for *_, rows in sample):.2f}")
    print(f"competition: error {pstdev(errors):.2f}; as a constant {pstdev(totals):.2f}")

    held_out = list(plies(games))
    began = process_time()
    values = [surprise(board, m, last) for board, last, (m, *_) in held_out]
    micros = (process_time() - began) / len(values) * 1e6
    print(f"{len(values)} moves played: mean surprise {fmean(values):+.2f}, {micros:.0f} microseconds each")

    count, right, chance = Counter(), Counter(), Counter()
    for index, (board, last, moves) in enumerate(held_out):
        for kind, lines in ambiguities(board, moves, quiet=index % STRIDE == 0):
            costs = [round(cost, 6) for line in lines if (cost := least_surprise(board, last, line)) < inf]
            if len(costs) > 1:  # otherwise the rules decide
                count[kind] += 1
                right[kind] += (costs[0] == min(costs)) / costs.count(costs[0])
                chance[kind] += 1 / len(costs)
    for kind, cases in sorted(count.items()):
        print(f"{kind}: {right[kind] / cases:.1%} of {cases}; guessing {chance[kind] / cases:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", help="the CSV file")
    with open(parser.parse_args().games, newline="", encoding="utf-8") as file:
        games = list(csv.DictReader(file))
    tables = {"APPEAL": sense.APPEAL, "COMPETITION": sense.COMPETITION}
    for (name, table), weights in zip(tables.items(), fit(games[::2]), strict=True):
        table.update(zip(list(table), weights, strict=True))  # so that the report tests the new weights
        print(f"{name} = {table}")
    print(f"\nOn {len(games[1::2])} held-out games:")
    report(games[1::2])


if __name__ == "__main__":
    main()
