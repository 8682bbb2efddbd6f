"""The edits that kills.py makes while `piecetrack run` is being killed, and the check that they last."""

import json
import re
import subprocess
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from itertools import count

from run_process import COMMAND
from scripted_table import ScriptedTable

from piecetrack.storage.game_store import GameStore

LIVE = 3
"""The number of the game on the board. The two before it are over."""
_HEADERS = {"Content-Type": "application/json"}


def store_earlier_games(folder):
    board = ScriptedTable("presence", folder=folder)
    for _ in range(1, LIVE):
        board.play("e2e4 e7e5")
        board.execute("set_result", "1-0")
        board.execute("new_game")
        board.carry("e4e2", "e5e7")
    board.settled()
    board.switch_off()


class Editor:
    """Edits one folder. Requests and the program change different fields, so they may overlap."""

    def __init__(self, folder, tally, rng):
        self._folder, self._tally, self._rng = folder, tally, rng
        self._serials = count()
        self._allowed = {}
        """For each game and field: the last value that was confirmed, and those that were sent since."""

    def edit_by_requests(self, run, stop):
        address = next(
            found[0]
            for line in run.lines
            if "http://" in line and (found := re.search(r"127\.0\.0\.1:\d+", line))
        )
        with closing(HTTPConnection(address, timeout=20)) as connection:
            while not stop.wait(self._rng.uniform(0, 0.02)):
                game = self._rng.randint(1, LIVE)
                field, value, arguments = self._random_edit(game)
                try:
                    body = {"command": "edit_game", "game": game, **arguments}
                    connection.request("POST", "/api/command", json.dumps(body), _HEADERS)
                    response = connection.getresponse()
                    is_confirmed = bool(response.read()) and response.status == 200
                    self._tally["edits refused"] += not is_confirmed
                except (OSError, HTTPException):
                    is_confirmed = False
                self._note("request", game, field, value, is_confirmed)

    def edit_by_program(self):
        game, value = self._rng.randint(1, LIVE), str(next(self._serials))
        arguments = ["edit", str(game), "--data", str(self._folder), "--tag", f"Round={value}"]
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
        self._tally["tracebacks"] += b"Traceback" in done.stderr
        self._note("`edit`", game, "Round", value, done.returncode == 0)

    def check(self):
        store = GameStore(self._folder)
        last = store.last_begun()  # the live game may have no move yet
        for (game, field), allowed in list(self._allowed.items()):
            stored_game = last if game == last.number else store.game(game)
            values = {
                **stored_game.tags,
                "result": stored_game.game.result,
                "deleted": stored_game.deleted,
                "move": [move.text for move in stored_game.game.moves[:1]],
            }
            if values.get(field) not in allowed:
                self._tally["edits lost"] += 1
                del self._allowed[game, field]

    def _random_edit(self, game):
        rng, name = self._rng, str(next(self._serials))
        result, deleted, move = rng.choice(["1-0", "0-1"]), rng.random() < 0.5, rng.choice(["c4", "d4", "e4"])
        edits = [
            ("White", name, {"tags": {"White": name}}),
            ("result", result, {"result": result}),
            ("deleted", deleted, {"deleted": deleted}),
            ("move", [move], {"ply": 0, "move": move}),
        ]
        return edits[0] if game == LIVE else rng.choice(edits)  # the players would not follow any other

    def _note(self, way, game, field, value, is_confirmed):
        if is_confirmed:
            self._allowed[game, field] = [value]
            self._tally[f"edits of {'the live' if game == LIVE else 'an earlier'} game by {way}"] += 1
            self._tally["edits confirmed"] += 1
        elif (game, field) in self._allowed:
            self._allowed[game, field].append(value)
