"""A listing's entries as the JSON of `/api/boards`."""

from piecetrack.server.hall.listing import Entry
from piecetrack.web import state_json
from piecetrack.web.parts import encode


def board_json(entry: Entry) -> str:
    game = state_json.record(entry.stored_game)
    return encode({"name": entry.name, "number": entry.number, "connected": entry.connected, "game": game})
