"""A table as the JSON that the page draws. docs/api.md describes it."""

from dataclasses import asdict

from piecetrack.core.layout import OFF
from piecetrack.formats.descriptions import describe_fault, describe_unexplained
from piecetrack.formats.game_records import suffix_for
from piecetrack.formats.jsonl import stored_game_to_json
from piecetrack.record.history import History, Placement
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.update import Update
from piecetrack.table.view import View

Json = dict[str, object]


def score(stored_game: StoredGame, history: History) -> Json:
    """A game, with enough about each move to step through it and to draw any piece's journey."""
    game, names = stored_game.game, stored_game.setup.layout.names

    def figures(placement: Placement) -> list[Json]:
        return [
            {
                "name": piece,
                "label": history.label(piece, placement.kinds.get(piece)),
                "cell": None if cell == OFF else names[cell],
            }
            for piece, cell in placement.cells.items()
        ]

    moves: list[Json] = []
    for ply, move in enumerate(game.moves):
        began = game.moves[ply - 1].done_ms if ply else game.began_ms
        moves.append(
            {
                "number": history.move_number(ply),
                "move": move.move,
                "text": move.text,
                "piece": move.piece,
                "sure": move.sure,
                "seconds": max(move.done_ms - began, 0) / 1000 if move.done_ms else None,
                "reasons": move.reasons,
                "shifts": figures(history.changed_by(ply)),
            }
        )
    # A board that only differs from the game is left out, since the prompt describes it.
    unexplained = [entry for entry in game.unexplained if entry.kind != "board-differs"]
    remarks = [*map(describe_fault, game.faults), *map(describe_unexplained, unexplained[-3:])]
    return {
        **summary(stored_game),
        "sides": history.rules.sides if history.rules else None,
        "paired": bool(history.rules and history.rules.paired),
        "start": figures(history.placement(0)),
        "moves": moves,
        "next": history.move_number(len(moves)),
        "remarks": remarks,
    }


def summary(stored_game: StoredGame) -> Json:
    game = stored_game.game
    return {
        "number": stored_game.number,
        "game": game.game,
        "suffix": suffix_for(game.game),
        "size": (stored_game.setup.layout.columns, stored_game.setup.layout.rows),
        "tags": dict(stored_game.tags),
        "result": game.result,
        "plies": len(game.moves),
        "sure": game.sure,
        "follows": stored_game.follows,
    }


def record(stored_game: StoredGame) -> Json:
    return {"trace": "live", **stored_game_to_json(stored_game)}


def scene(view: View) -> Json:
    return {
        "mode": view.mode,
        "plies": view.plies,
        "prompt": view.prompt,
        "figures": [asdict(figure) for figure in view.figures],
        "standing": view.standing and [asdict(figure) for figure in view.standing],
        "last": view.last,
        "threatened": view.threatened,
        "in_hand": view.in_hand,
        "destinations": view.destinations,
        "fixes": [asdict(fix) for fix in view.fixes],
        "questions": [asdict(question) for question in view.questions],
        "errands": [asdict(instruction) for instruction in view.instructions[:4]],
        "progress": view.progress,
        "entering": _entering(view),
        "undecided": view.undecided and view.undecided.number,
    }


def _entering(view: View) -> str | None:
    """The kind of piece that the side to move brings in, so that one tap can place it on a virtual board."""
    if not view.history.rules or view.mode != "play":
        return None
    position, cells = view.history.nodes[-1].position, range(view.stored_game.setup.layout.grid_size)
    first = next((action for cell in cells for action in position.entries(1 << cell)), None)
    return view.history.rules.kinds[first.carries[0][2]] if first else None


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
        "trouble": update.storage_error,
    }
