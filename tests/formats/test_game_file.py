"""Game files: what they mean, however they were saved, and the messages for their mistakes."""

import pytest
from paths import ROOT, SAMPLES

from piecetrack.core.errors import FileError
from piecetrack.core.layout import Cell
from piecetrack.formats.game_file import read_game_file
from piecetrack.record.setup import Picture, Setup

SAMPLE = SAMPLES / "game-version-1.toml"
MEANT = Setup(
    game="free",
    size=(5, 12),
    pieces=("red:fox", "red:cub", "red:cub", "blue:hen", "blue:hen", "blue:egg"),
    labels=("Renée the Fox", "Cub 1", "Cub 2", "", "", ""),
    start="c1 a1 - a12 e12 -",
)
RED = 'size = "3x3"\n[sides.red]\n'
CELLS = "version = 2\n[cells]\ngo = { at = [0, 0], holds = 2 }\n"
TRACK = CELLS + "[sides.red]\n"
CAR = "\n[sides.red]\ncar = {}"
HEX = 'version = 2\nhex = "3x3"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "game.toml").write_bytes(text.encode(encoding))
        return read_game_file(tmp_path / "game.toml")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_version_1_however_it_was_saved(read, encoding, ending):
    assert read(SAMPLE.read_text("utf-8").replace("\n", ending), encoding) == MEANT


def test_keys_and_cells_in_any_case_and_names_as_written(read):
    setup = read('SIZE = [3, 3]\n[Sides.Red.Fox]\nStart = "A1, B2"')
    assert setup == Setup(game="free", size=(3, 3), pieces=("Red:Fox", "Red:Fox"), start="a1 b2")


def test_start_cells_and_labels_are_optional(read):
    assert read(RED + "fox = { count = 2 }") == Setup(game="free", size=(3, 3), pieces=("red:fox",) * 2)


def test_the_shipped_skirmish():
    setup = read_game_file(ROOT / "examples" / "skirmish.toml")
    assert (setup.size, len(setup.start_cells), len(set(setup.labels))) == ((15, 26), 32, 32)


def test_the_shipped_race():
    setup = read_game_file(ROOT / "examples" / "race.toml")
    assert (setup.sides, setup.turns) == (("red", "blue", "green", "yellow"), True)
    assert [mask.bit_count() for mask in setup.layout.neighbours] == [2] * 30  # one loop
    assert setup.picture.path == str(ROOT / "examples" / "race.svg")


def test_the_shipped_hex_skirmish():
    setup = read_game_file(ROOT / "examples" / "hex-skirmish.toml")
    assert (len(setup.cells), len(setup.start_cells), len(set(setup.tag_ids))) == (63, 15, 15)


def test_the_documented_examples(read):
    blocks = (ROOT / "docs" / "game-file.md").read_text("utf-8").split("```toml")[1:]
    grid, track = (read(block.split("```")[0]) for block in blocks)
    assert (grid.start_cells["blue:hen2"], track.start_cells["blue:bike2"]) == ("c5", "go")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_version_2_however_it_was_saved(read, tmp_path, encoding):
    assert read((SAMPLES / "game-version-2.toml").read_text("utf-8"), encoding) == Setup(
        game="free",
        cells=(
            Cell("Go", 0, 0, 4, "square"),
            Cell("pit-lane", 1, 0, 2),
            Cell("07", 2, 0.5, 2),
            Cell("Café", 2, 1.5, 1),
        ),
        pieces=("Red:car", "blue:bike", "blue:bike", "green:van"),
        labels=("Renée", "", "", ""),
        start="Go Go Go 07",
        turns=True,
        tag_ids=("04A224", "04E224", "0412", ""),
        picture=Picture(str(tmp_path / "art" / "track.png"), -1, -0.5, 2.5, 2),
    )


def test_a_hex_touches_six_others_and_even_rows_lie_to_the_right(read):
    layout = read('version = 2\nhex = "4x3"\nholds = 2\n[sides.red]\nfox = {}').layout
    assert layout.names_in(layout.neighbours[layout.find("b2")]) == ("b1", "c1", "a2", "c2", "b3", "c3")
    assert {(cell.holds, cell.shape) for cell in layout.cells} == {(2, "hex")}


def test_a_size_stays_a_rectangle_unless_its_cells_hold_several(read):
    assert read(f"version = 2\n{RED}fox = {{}}") == read(RED + "fox = {}")
    setup = read(f'version = 2\nholds = 2\n{RED}fox = {{ tag = "A1, B2", start = "c3" }}')
    assert (setup.cells[-1], setup.start) == (Cell("c3", 2, 2, 2, "square"), "c3 c3")


def test_a_start_may_be_a_number_and_an_accent_may_be_stored_apart(read):
    text = '7 = { at = [1, 0] }\n"e\u0301" = { at = [2, 0] }\n[sides.red]\ncar = { start = [7, "\xc9"] }'
    assert read(CELLS + text).start == "7 \xe9"


def test_the_largest_board(read):
    cells = "".join(f"c-{n} = {{ at = [{n % 64}, {n // 64 + 1}] }}\n" for n in range(4095))
    assert len(read(CELLS + cells + CAR).cells) == 4096
    with pytest.raises(FileError, match="more than 4096 cells"):
        read(CELLS + cells + "last = { at = [-1, -1] }" + CAR)


def test_every_mistake_is_reported_at_once(read):
    text = RED + 'fox = { lable = "Fox", start = "d1" }\ncub = { count = 0, start = "a1 a1" }\nversion = 1'
    with pytest.raises(FileError) as caught:
        read(text)
    assert [line.partition("game.toml: ")[2] for line in str(caught.value).splitlines()] == [
        "sides.red.fox.lable: unknown key; did you mean label?",
        "sides.red.cub.count: 0 is not a count from 1 to 512",
        "sides.red.version: this key belongs at the top of the file, above [sides.red]",
        "sides.red.fox.start: a board of size 3x3 has no d1",
        "sides.red.cub.start: red:cub1 starts on a1 already",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("version = 3\nnovel = 1", "version 3 is newer"),
        ("[sides.red]\nfox = {}", "size: this key is missing"),
        ('size = "27x3"\n[sides.red]\nfox = { start = "z9" }', "size: size 27x3 is outside"),
        ('size = "3x3"', "sides: expected a table for each side"),
        (RED, "sides.red: expected pieces"),
        (RED + 'fox = "a1"', "sides.red.fox: expected keys in braces"),
        (RED + "fox = { start = a1 }", "text needs quotes"),
        (RED + "könig = {}", "needs quotes"),
        (RED + "red:fox = {}", "leave out the side"),
        (RED + '"old fox" = {}', "sides.red.old fox: a name is one word"),
        (RED + "f" * 25 + " = {}", "at most 24 characters"),
        (RED + "fox = { label = 3 }", "fox.label: expected plain text"),
        (RED + f'fox = {{ label = "{"x" * 61}" }}', "at most 60 characters"),
        (RED + "fox = { start = 3 }", "fox.start: expected cells in quotes"),
        (RED + 'fox = { start = "1a" }', "'1a' is not a cell"),
        (RED + 'fox = { count = 2, start = "a1" }', "count is 2, so give as many cells, not 1"),
        (RED + "fox = { count = 2 }\nFox1 = {}", "Fox1: sides.red.fox has a piece called red:fox1"),
        (RED + "fox = {}\n[sides.Red]\nhen = {}", "this side is there twice"),
        (RED + "fox = { count = 10 }", "10 pieces don't fit on a 3x3 board"),
        ('size = "26x99"\n[sides.red]\na = { count = 512 }\nb = {}', "more than 512 pieces"),
        ("turns = true\n" + RED + 'fox = { tag = "A1" }', "version 1 has no turns, tag; put version = 2"),
        (TRACK.replace("= 2\n", "= 1\n") + "car = {}", "version 1 has no cells"),
        (HEX + 'size = "3x3"' + CAR, "hex: the file has size too"),
        (HEX + 'turns = "yes"' + CAR, "turns: expected true or false"),
        (HEX + 'shape = "star"' + CAR, "shape: expected one of round, square, hex"),
        (HEX + 'picture = "notes.txt"' + CAR, "picture: expected a file's name"),
        (HEX + 'picture = "../a.png"' + CAR, "keep the picture in the game file's folder"),
        (HEX + 'picture = "/a.png"' + CAR, "keep the picture in the game file's folder"),
        (HEX + "picture = 'C:\\a.png'" + CAR, "keep the picture in the game file's folder"),
        (HEX + 'picture = { file = "a.png", top = -9 }' + CAR, "bottom less than top"),
        ("version = 2\n[cells]" + CAR, "cells: expected a table"),
        (CELLS + "turns = true" + CAR, "belongs at the top of the file, above [cells]"),
        (CELLS + "lane = [1, 0]" + CAR, "cells.lane: expected keys in braces"),
        (CELLS + "lane = {}" + CAR, "lane.at: expected the cell's place"),
        (CELLS + "lane = { at = [nan, 0] }" + CAR, "lane.at: expected a number"),
        (CELLS + "lane = { at = [0.0, 0] }" + CAR, "lane.at: go lies there already"),
        (CELLS + "lane = { at = [1, 0], holds = 0 }" + CAR, "0 is not a number of pieces from 1 to 64"),
        (CELLS + "GO = { at = [1, 0] }" + CAR, "cells.GO: this cell is there twice"),
        (CELLS + "Off = { at = [1, 0] }" + CAR, "the off-board pad"),
        (CELLS + '"pit lane" = { at = [1, 0] }' + CAR, "a cell's name is up to 24 letters"),
        (
            CELLS + "go-b.at = [1, 0]\nB-c.at = [2, 0]\nc.at = [3, 0]" + CAR,
            "the move go-B-c could be go to B-c, or go-b to c",
        ),
        (TRACK + 'car = { start = "goo" }', "no cell 'goo'; did you mean go?"),
        (
            CELLS + 'b.at = [1, 0]\n[sides.red]\ncar = { count = 3, start = "go" }',
            "go holds 2, and is full once red:car2 starts on it",
        ),
        (TRACK + "car = { count = 3 }", "3 pieces don't fit on cells that hold 2"),
        (TRACK + "car = { tag = 4e224 }", "car.tag: put the id in quotes"),
        (TRACK + "car = { tag = 0412 }", "text needs quotes"),
        (TRACK + "car = { tag = 04A224 }", "text needs quotes"),
        (TRACK + 'car = { tag = "A+B" }', "'A+B' is not an id"),
        (TRACK + 'car = { tag = "0" }', "other than 0"),
        (TRACK + 'car = { count = 2, tag = "A1" }', "a tag for each of 2 pieces, not 1"),
        (TRACK + 'car = { tag = "a1" }\nvan = { tag = "A:1" }', "van.tag: red:car has the tag A1 already"),
    ],
)
def test_one_mistake_gets_one_line(read, text, message):
    with pytest.raises(FileError) as caught:
        read(text)
    (line,) = str(caught.value).splitlines()
    assert message in line
