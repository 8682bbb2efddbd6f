"""Game files: what they mean, however they were saved, and the messages for their mistakes."""

import pytest
from paths import ROOT, SAMPLES

from piecetrack.core.errors import FileError
from piecetrack.formats.game_file import read_game_file
from piecetrack.record.setup import Setup

SAMPLE = SAMPLES / "game-version-1.toml"
MEANT = Setup(
    game="free",
    size=(5, 12),
    pieces=("red:fox", "red:cub", "red:cub", "blue:hen", "blue:hen", "blue:egg"),
    labels=("Renée the Fox", "Cub 1", "Cub 2", "", "", ""),
    start="c1 a1 - a12 e12 -",
)
RED = 'size = "3x3"\n[sides.red]\n'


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


def test_the_documented_example(read):
    text = (ROOT / "docs" / "free-games.md").read_text("utf-8").split("```toml")[1].split("```")[0]
    assert read(text).start_cells["blue:hen2"] == "c5"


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
    ],
)
def test_one_mistake_gets_one_line(read, text, message):
    with pytest.raises(FileError) as caught:
        read(text)
    (line,) = str(caught.value).splitlines()
    assert message in line
