"""The desk as JSON for its page, which may change with the page. Only what has changed is sent."""

import secrets
from collections.abc import Iterable

from piecetrack.core.errors import CommandError
from piecetrack.formats.pairings import Pairing
from piecetrack.record.results import player_tag
from piecetrack.record.time_control import TAG, parse_tag
from piecetrack.server.hall.desk import findings, rulings
from piecetrack.server.hall.desk.desk import Desk
from piecetrack.server.hall.desk.queue import QueueEntry
from piecetrack.server.hall.hall import HallBoard
from piecetrack.server.hall.rounds_games import ESTABLISHED_PLIES, has_result, plies_of
from piecetrack.server.hall.rounds_view import RoundGame
from piecetrack.server.update import Update
from piecetrack.table.mode import Mode

_MOST_ITEMS = 50
_LOGGED = {"time", "number", "board", "decision", "about"}
_MOST_LOGGED = 2000
"""So many of the log's latest entries are sent to a page that opens."""

Json = dict[str, object]


class DeskState:
    """Each answer has a `cursor`, which the page gives back to get what has changed since."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._run = secrets.token_hex(4)

    def since(self, cursor: str) -> Json:
        desk, watcher, rounds = self._desk, self._desk.watcher, self._desk.rounds
        entries, log = desk.open_entries(), desk.log.entries
        version, logged = self._parse(cursor)
        state: Json = {}
        if whole := version < watcher.rounds_version:
            games, boards = list(watcher.games.values()), list(desk.hall.boards.values())
            state = {
                "byes": [bye.white or bye.black for bye in rounds.byes()],
                "time_control": "; ".join(dict.fromkeys(map(_control_text, rounds.time_controls()))),
            }
        else:
            rows = [row for row, changed in watcher.changes.items() if changed > version]
            games = [watcher.games[key] for kind, key in rows if kind == "game"]
            boards = [desk.hall.boards[name] for kind, name in rows if kind == "board"]
        listed = (game for game in games if not whole or game.round == rounds.current or self._is_open(game))
        return state | {
            "cursor": f"{self._run}.{watcher.version}.{len(log)}",
            "whole": whole,
            "round": rounds.current,
            "rounds": rounds.rounds,
            "waiting": len(entries),
            "queue": [self._item(entry) for entry in entries[:_MOST_ITEMS]],
            "games": [self._game(game) for game in listed],
            "boards": [self._board(board) for board in boards],
            "log_start": logged,
            "log": [each.model_dump(mode="json", include=_LOGGED) for each in log[logged:][-_MOST_LOGGED:]],
            "log_error": desk.log.error,
        }

    def _parse(self, cursor: str) -> tuple[int, int]:
        """The version, and the length of the log. A cursor from before a restart counts for nothing."""
        try:
            run, version, logged = cursor.split(".")
            return (int(version), int(logged)) if run == self._run else (-1, 0)
        except ValueError:
            return -1, 0

    def _is_open(self, game: RoundGame) -> bool:
        return game.stored_game is not None and not self._desk.is_confirmed(game)

    def _item(self, entry: QueueEntry) -> Json:
        place, item, _ = entry
        game = self._desk.watcher.game_of(place)
        return {
            **place._asdict(),
            "key": item.key,
            "kind": item.kind,
            "title": item.title,
            "detail": item.detail,
            "needs_moves": item.needs_moves,
            "number": game.number if game else self._desk.rounds.number_of(place.board),
            "game": game and game.key,
            "players": _players(game) if game else [],
            "choices": [{"label": each.label, "suggested": each.is_suggested} for each in item.choices],
        }

    def _game(self, game: RoundGame) -> Json:
        session, seated = self._desk.session_recording(game), self._desk.session_playing(game)
        clock = session and session.update.view.clock and session.update.view.clock.at(session.now)
        return {
            "key": game.key,
            "id": game.id,
            "round": game.round,
            "number": game.number,
            "board": game.board,
            "board_game": game.stored_game and game.stored_game.number,
            "begun": game.stored_game is not None,
            "open": self._is_open(game),
            "players": _players(game),
            "result": rulings.result_of(game.shown),
            "results": [(each.result, each.label) for each in rulings.result_choices(game.shown)],
            "forfeit": game.pairing and game.pairing.forfeit,
            "takes_result": not game.pairing.forfeit if game.pairing else bool(game.stored_game or session),
            "takes_forfeit": plies_of(game.shown) < ESTABLISHED_PLIES
            and not game.has_unrecorded_result
            and not (game.stored_game and has_result(game.stored_game)),
            "state": self._progress(game, seated.update if seated else None),
            "clock": session
            and clock
            and {
                "sides": clock.sides,
                "left": clock.left,
                "running": clock.running,
                "delay": clock.delay_left,
                "paused": "paused" in clock.holds,
                "adjustments": findings.adjustments(session.update.stored_game),
            },
        }

    def _progress(self, game: RoundGame, update: Update | None) -> str:
        """With the `update` of its board, if it is in progress there."""
        if game.pairing and game.pairing.forfeit:
            return "forfeit" if game.pairing.forfeit != "0-0" else "neither came"
        if game.has_unrecorded_result:
            return "finished, not recorded"
        if game.stored_game is None:
            if not update:
                return "still in use" if game.board else ""
            if not update.connection.connected:
                return ""
            return "ready" if update.view.mode is Mode.PLAY and not update.view.fixes else "setting up"
        played = game.stored_game.game
        if played.result != "*":
            return "finished" if self._desk.is_confirmed(game) else "to confirm"
        if not update or update.view.mode is not Mode.PLAY:
            return "no result" if not update else "being put right"
        moves = played.moves + played.continuation
        return f"{update.view.history.move_number(len(moves) - 1)} {moves[-1].text}" if moves else "ready"

    def _board(self, board: HallBoard) -> Json:
        update = board.session.update
        return {
            "name": board.name,
            "number": self._desk.rounds.number_of(board.name),
            "connected": update.connection.connected and board.name not in self._desk.hall.failures,
            "battery": update.connection.battery,
            "prompt": update.view.prompt if update.connection.connected else update.connection.message,
        }


def pairing_json(pairing: Pairing) -> Json:
    return {
        "number": pairing.board,
        "white": pairing.white,
        "black": pairing.black,
        "forfeit": pairing.forfeit,
    }


def clock_warnings(pairings: Iterable[Pairing]) -> list[str]:
    """One for each time control of these pairings that would give no clock."""
    warnings = []
    for tag in dict.fromkeys(pairing.tags.get(TAG, "") for pairing in pairings):
        try:
            parse_tag(tag)
        except CommandError as error:
            warnings.append(f"The TimeControl tag gives no clock, so set one after the import. {error}.")
    return warnings


def _control_text(tag: str) -> str:
    try:
        return str(parse_tag(tag) or "no clock")
    except CommandError as error:
        return f"no clock, since {error}"


def _players(game: RoundGame) -> list[str]:
    if game.pairing:
        return [game.pairing.white, game.pairing.black]
    names = [game.tags.get(player_tag(side), "").strip("?") for side in game.shown.setup.sides]
    return names if any(names) else []
