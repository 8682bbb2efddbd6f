"""A table as the JSON that the page draws. docs/api.md describes it."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache

from piecetrack.formats.descriptions import describe_result, describe_win
from piecetrack.formats.game_records import suffix_for
from piecetrack.formats.jsonl import stored_game_to_json
from piecetrack.record.results import player_tag
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.update import Update
from piecetrack.storage.summary import GameSummary, summary_of
from piecetrack.table.commands.review import variation_on_show
from piecetrack.table.profile import BoardProfile, CellProfile
from piecetrack.table.view import Figure, Notice, View
from piecetrack.web.parts import Fields, encode, encode_values

Json = dict[str, object]

_NAMED_IN_A_ROW = 5


def summary(game: GameSummary) -> Json:
    result, tags = game.result, game.tags
    return {
        "number": game.number,
        "game": game.game,
        "suffix": suffix_for(game.game),
        "size": game.size,
        "tags": dict(tags),
        "result": result,
        "winner": game.winner,
        "outcome": describe_win(result, game.winner, tags) if game.sides else describe_result(result, tags),
        "own_sides": bool(game.sides),
        "players": [{"side": side, "tag": player_tag(side)} for side in game.sides or ("white", "black")],
        "plies": game.plies,
        "sure": game.sure,
        "follows": game.follows,
        "deleted": game.deleted,
        "variations": game.variations,
        "continuation_plies": game.continuation,
    }


class SummaryRenderer:
    """Renders lists of games. It keeps each game's text, since thousands are too slow to render each time."""

    def __init__(self) -> None:
        self._rendered: dict[int, tuple[GameSummary, str]] = {}

    def render(self, games: Iterable[GameSummary]) -> str:
        texts = []
        for game in games:
            known = self._rendered.get(game.number)
            if known is None or (known[0] is not game and known[0] != game):
                known = self._rendered[game.number] = game, encode(summary(game))
            texts.append(known[1])
        return f"[{','.join(texts)}]"


def record(stored_game: StoredGame) -> Json:
    return {"trace": "live", **stored_game_to_json(stored_game)}


def scene(update: Update) -> Fields:
    view, in_progress = update.view, update.stored_game
    values = {
        "mode": view.mode,
        "plies": view.plies,
        "variation": variation_on_show(view),
        "prompt": view.prompt,
        "standing": None if view.standing is None else [asdict(figure) for figure in view.standing],
        "last": view.last,
        "threatened": view.threatened,
        "in_hand": view.in_hand,
        "destinations": view.destinations,
        "fixes": [asdict(fix) for fix in view.fixes],
        "unseated": [each.cell for each in view.unseated],
        "notices": [*map(_notice, view.notices)],
        "errands": [asdict(instruction) for instruction in view.instructions[:4]],
        "progress": view.progress,
        "entering": _entering(view),
        "undecided": view.undecided and view.undecided.number,
        "undecided_game": view.undecided and summary(summary_of(view.undecided)),
        "seen": {"seen_game": in_progress.number, "seen_plies": len(in_progress.game.moves)},
    }
    return {
        **encode_values(values),
        "figures": [_figure(figure) for figure in view.figures],
        "questions": [
            _question(each.ply, each.text, tuple(each.choices.items()), each.is_promotion)
            for each in view.questions
        ],
    }


def _notice(notice: Notice) -> Json:
    recorded, other = notice.recorded, notice.other
    return {
        "text": notice.text,
        "game": notice.game,
        "ply": notice.ply,
        "variation": notice.variation,
        "recorded": recorded and recorded.move,
        "other": other and {"move": other.move, "text": other.text},
    }


@lru_cache(maxsize=4096)
def _figure(figure: Figure) -> str:
    return encode(asdict(figure))


@lru_cache(maxsize=1024)
def _question(ply: int, text: str, choices: tuple[tuple[str, str], ...], is_promotion: bool) -> str:
    return encode({"ply": ply, "text": text, "choices": dict(choices), "is_promotion": is_promotion})


def _entering(view: View) -> str | None:
    """The kind of piece that the side to move brings in, so that one tap can place it on a virtual board."""
    if not view.history.rules or view.mode != "play":
        return None
    position, cells = view.history.nodes[-1].position, range(view.stored_game.setup.layout.grid_size)
    first = next((action for cell in cells for action in position.entries(1 << cell)), None)
    return view.history.rules.kinds[first.carries[0][2]] if first else None


def heat_map(profile: BoardProfile, setup: Setup) -> Json:
    """The cells in reading order, or if they are named in their own, as the readings call them."""
    layout, cells = setup.layout, profile.cells(setup)
    numbers = sorted(range(layout.grid_size), key=lambda cell: -(cell // layout.columns))
    names = (layout.names[cell] for cell in numbers)
    return {
        "columns": layout.columns if layout.is_rectangle else min(layout.columns, _NAMED_IN_A_ROW),
        "cells": [_cell(name, cells.get(name, CellProfile())) for name in names],
    }


def _cell(name: str, cell: CellProfile) -> Json:
    return {
        "cell": name,
        "landings": cell.landings,
        "misses": cell.misses,
        "flickers": cell.flickers,
        "percent": cell.percent_missed,
        "rate": cell.miss_rate,
        "weak": cell.is_weak,
        "dead": cell.is_dead,
        "summary": cell.summary,
    }


def sensors(update: Update) -> Json:
    view, setup = update.view, update.stored_game.setup
    above = {sensor: cell for cell, sensor in view.sensors.items()}
    return {
        "sensor": setup.sensor,
        "storage": setup.storage,
        "sensed": view.sensed,
        "turned": {cell: sensor for cell, sensor in view.sensors.items() if cell != sensor},
        "faults": {above.get(fault.cell, fault.cell): fault.kind for fault in update.stored_game.game.faults},
        "connected": update.connection.connected,
        "link": update.connection.message,
        "battery": update.connection.battery,
        "trouble": update.storage_error,
    }
