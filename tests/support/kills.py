"""Kill `piecetrack run` at random moments, and check that no announced move or confirmed edit is lost.

python tests/support/kills.py --kills 200
"""

import argparse
import tempfile
import threading
import time
from collections import Counter
from itertools import takewhile
from pathlib import Path
from random import Random

import chess
from fake_boards import PtyBoard
from kill_edits import LIVE, Editor, store_earlier_games
from run_process import RunProcess

from piecetrack.hardware.board import reading_order
from piecetrack.record.variations import other_lines
from piecetrack.simulator import Script, simulate
from piecetrack.storage.game_store import GameStore

_PLIES = 60
_MOST_AHEAD = 2
"""The players stay within so many plies of the record, or a busy machine would miss half of a game."""
_MOST_KILLS_IN_A_GAME = 40


class Players:
    """One game, played on a board that answers for itself whether or not anybody is listening."""

    def __init__(self, board, seed):
        rng, position, self.texts = Random(seed), chess.Board(), []
        while len(self.texts) < _PLIES and (moves := list(position.legal_moves)):
            move = rng.choice([move for move in moves if move.promotion in (None, chess.QUEEN)])
            self.texts.append(position.san(move))
            position.push(move)
        played = simulate([Script([move.uci() for move in position.move_stack])], style="tidy", seed=seed)
        self._ends = [move.done_ms for move in played.games[0].moves]
        self._rows = [row for row in played.readings if row.ms <= self._ends[-1] + 100]
        self._board = board
        self._cells = dict.fromkeys(reading_order((8, 8)), "0")
        self.ms = 0
        self.play_until(0, connected=False)

    @property
    def finished(self):
        return not self._rows

    def play_until(self, ms, connected):
        while self._rows and self._rows[0].ms <= ms:
            self.ms, cell, self._cells[cell] = self._rows.pop(0)
            self._board.scan = f"{self.ms},{''.join(self._cells.values())}"
            if connected:
                self._board.send(f"{self.ms},{cell},{self._cells[cell]}\n")

    def play_on(self, stop, recorded):
        """`recorded()` gives the number of plies on the record."""
        while self._rows and not stop.wait(0.003):
            self.play_until(min(self._rows[0].ms, self._limit(recorded())), connected=True)

    def play_disconnected(self, plies, recorded):
        ahead = [ms for ms in self._ends if ms > self.ms][:plies]
        self.play_until(min(ahead[-1] + 100 if ahead else 0, self._limit(recorded)), connected=False)

    def _limit(self, recorded):
        return self._ends[: recorded + _MOST_AHEAD][-1] + 100


def common_prefix(ours, theirs):
    return [one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))]


def stored_lines(folder):
    """The moves of the live game's main line, and then of each of its variations."""
    games = [stored_game.game for stored_game in GameStore(folder).games(first=LIVE)]
    lines = [line for game in games for line in (game.moves, *(each.moves for each in other_lines(game)))]
    return [[move.text for move in line] for line in lines] or [[]]


def run_until_killed(board, folder, players, editor, before, rng):
    asked, stop = board.lines.count("?"), threading.Event()
    threads = []

    def start(target, *arguments):
        threads.append(threading.Thread(target=target, args=arguments))
        threads[-1].start()

    with RunProcess(board.port, folder, "--listen", "127.0.0.1:0") as run:
        is_starting = rng.random() < 0.2
        if is_starting:  # or resuming
            time.sleep(rng.uniform(0.1, 0.6))
        else:
            board.wait_for("?", asked + 1)
            run.wait_for("Type help")
            if rng.random() < 0.25:  # the kill comes before it sends its edit, meanwhile, or afterwards
                start(editor.edit_by_program)
                threads[-1].join(rng.uniform(0.3, 2))
            start(editor.edit_by_requests, run, stop)
            time.sleep(rng.uniform(0.02, 0.1))
            start(players.play_on, stop, lambda: len(run.announced(before)))
            time.sleep(rng.uniform(0, 0.3))
        run.process.kill()
        stop.set()
    for thread in threads:
        thread.join()
    if not is_starting:
        players.play_disconnected(rng.choice([0, 0, 1, 2]), len(stored_lines(folder)[0]))
    assert not any("Traceback" in line for line in run.lines), run.lines
    return run


def kill_repeatedly(root, kills, seed):
    rng, tally = Random(seed), Counter({"moves lost": 0, "edits lost": 0})
    while tally["kills"] < kills:
        game = tally["games"]
        folder = root / str(game)
        store_earlier_games(folder)
        editor = Editor(folder, tally, Random(f"{seed} {game}"))
        with PtyBoard(root) as board:
            players = Players(board, f"{seed} {game}")
            announced, last_kill = [], min(kills, tally["kills"] + _MOST_KILLS_IN_A_GAME)
            while tally["kills"] < last_kill and not players.finished:
                before = stored_lines(folder)[0]
                run = run_until_killed(board, folder, players, editor, before, rng)
                if rng.random() < 0.1:
                    editor.edit_by_program()
                # A wrong move may rightly have been withdrawn just before the kill.
                earlier, announced = announced, common_prefix(run.announced(before), players.texts)
                withdrew = any("withdrawn" in line for line in run.lines)
                announced = announced if withdrew else max(announced, earlier, key=len)
                kept = max(len(common_prefix(announced, line)) for line in stored_lines(folder))
                tally["moves lost"] += len(announced) - kept
                tally["moves announced"] += sum("  move  " in line for line in run.lines)
                tally["kills"] += 1
                editor.check()
            tally["games"] += 1
            if not players.finished:
                tally["games unfinished"] += 1
                continue
            asked = board.lines.count("?")
            with RunProcess(board.port, folder) as run:
                board.wait_for("?", asked + 1)
                time.sleep(2.5)
                run.stop()
            editor.check()
            is_exact, is_sure = (
                stored_lines(folder)[0] == players.texts,
                GameStore(folder).game(LIVE).game.sure,
            )
            tally["games exact" if is_exact else "games wrong but sure" if is_sure else "games unsure"] += 1
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = kill_repeatedly(Path(scratch), arguments.kills, arguments.seed)
    print(", ".join(f"{name}: {number}" for name, number in sorted(result.items())))
    raise SystemExit(bool(result["moves lost"] or result["edits lost"]))
