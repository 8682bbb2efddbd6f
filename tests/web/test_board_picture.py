"""The plan of a board of named cells, and the picture behind it."""

from dataclasses import replace

import pytest
from starlette.exceptions import HTTPException

from piecetrack import Setup
from piecetrack.core.layout import Cell
from piecetrack.record.history import History
from piecetrack.record.setup import Picture
from piecetrack.record.stored_game import unplayed_game
from piecetrack.web.board_layout import board_layout
from piecetrack.web.board_picture import LARGEST_PICTURE, picture_behind, picture_response

CELLS = Cell("a", 100, 50), Cell("b", 120, 50), Cell("c", 140, 50), Cell("yard", 200, 50, 4, "square")
SETUP = Setup(game="free", cells=CELLS, pieces=("red:car",))


def with_picture(path):
    return replace(SETUP, picture=Picture(str(path), 90, 40, 220, 70))


def test_a_plan_is_in_cells_whatever_the_unit_of_the_game_file():
    plan = board_layout(History(SETUP, unplayed_game(SETUP, 0)), {}, with_picture("board.png").picture)
    assert [cell["at"] for cell in plan["cells"]] == [(0, 0, 1), (1, 0, 1), (2, 0, 1), (5, 0, 2)]
    assert plan["picture"] == (-0.5, -0.5, 6, 1)


def test_only_the_running_game_files_picture_is_drawn():
    running, stored = with_picture("ours.png"), with_picture("theirs.png")
    assert picture_behind(stored, running) == running.picture
    assert picture_behind(stored, SETUP) is None
    assert picture_behind(replace(stored, cells=CELLS[1:]), running) is None


@pytest.mark.parametrize(
    "name", ["gone.png", "notes.txt", "link.png", "loop.png", "folder.png", "huge.png", "\0.png"]
)
def test_what_is_no_image_is_not_served(tmp_path, name):
    (tmp_path / "notes.txt").write_text("private")
    (tmp_path / "link.png").symlink_to(tmp_path / "notes.txt")
    (tmp_path / "loop.png").symlink_to(tmp_path / "loop.png")
    (tmp_path / "folder.png").mkdir()
    with open(tmp_path / "huge.png", "wb") as huge:
        huge.truncate(LARGEST_PICTURE + 1)
    with pytest.raises(HTTPException, match="404"):
        picture_response(with_picture(tmp_path / name))
