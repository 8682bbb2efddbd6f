"""Journal files written directly, for tests that need many games or particular ones."""

from dataclasses import replace

from click.testing import CliRunner

from piecetrack import Journal, Setup
from piecetrack.cli import main
from piecetrack.record.edits import from_moves
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.records import TITLE, VERSION, to_line
from piecetrack.storage.revisions import stored_game_record


def make_game(number, moves="e4 e5", result="*", **tags):
    game = replace(from_moves(Setup(), moves.split()).game, result=result)
    return StoredGame(number, Setup(), game, tags, begun=True)


def line_of(stored_game):
    return to_line({"ms": 0, "games": [stored_game_record(stored_game, 0, None)]})


def write_file(folder, number, *stored_games):
    folder.mkdir(exist_ok=True)
    path = folder / f"{number:06}.journal"
    path.write_bytes(b"%s %d\n" % (TITLE, VERSION) + b"".join(map(line_of, stored_games)))
    return path


def write_played(folder, *stored_games):
    """So that a table begins a new game after these, and does not resume the last."""
    write_file(folder, 1, *stored_games)
    with Journal(folder) as journal:
        journal.table.new_game()


def games(folder, *arguments):
    return CliRunner().invoke(main, ["games", "--data", str(folder), *map(str, arguments)])
