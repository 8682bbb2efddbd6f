"""Traces of named cells and tags, which are read with their game file."""

import io
from dataclasses import replace

import pytest
from paths import SAMPLES

from piecetrack.core.errors import FileError
from piecetrack.formats.game_file import read_game_file
from piecetrack.formats.trace import open_trace, write_trace

GAME = SAMPLES / "game-version-2.toml"
SAMPLE = SAMPLES / "version-1-tags.csv"
TOP = "# sensor: tag\n# storage: offboard\nms;cell;state\n"


@pytest.fixture
def read(tmp_path):
    def read(text, game=GAME, **overrides):
        (tmp_path / "trace.csv").write_text(text, "utf-8")
        with open_trace(tmp_path / "trace.csv", game=game, **overrides) as trace:
            return trace.setup, list(trace), trace.warnings

    return read


def test_the_sample_is_read_and_written(read):
    setup, readings, warnings = read(SAMPLE.read_text("utf-8"), game=str(GAME))
    assert (setup, warnings) == (replace(read_game_file(GAME), sensor="tag", storage="offboard"), [])
    assert readings[2:4] == [(5000, "Go", "04E224+0412"), (6000, "Café", "04A224")]
    stream = io.StringIO()
    write_trace(stream, setup, readings)
    assert stream.getvalue() == SAMPLE.read_text("utf-8")


@pytest.mark.parametrize(
    ("row", "cell", "state"),
    [
        ("GO;04:a2:24 + be-ef", "Go", "04A224+BEEF"),
        ("Pit-Lane;A1+a1", "pit-lane", "A1"),
        ("CAFE\u0301;0.0", "Café", "0"),
        ("7;FALSE", "07", "0"),
        ("7.0;0.00E+00", "07", "0"),
        ("go;412", "Go", "0412"),
        ("go;412.0", "Go", "0412"),
        ("go;4.00E+224", "Go", "04E224"),
        ("go;4,00E+224", "Go", "04E224"),
        ("go;4e+224", "Go", "04E224"),
        ("go;555.0", "Go", "555"),
        ("go;1234E+5678", "Go", "1234E+5678"),
        ("off;1", "off", "1"),
    ],
)
def test_spellings_of_a_row(read, row, cell, state):
    assert read(f"{TOP}5;{row}\n")[1] == [(5, cell, state)]


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_the_header_row_is_optional(read, delimiter):
    rows = "0,go,04A224\n0,07,BEEF01\n".replace(",", delimiter)
    assert read(rows, sensor="tag")[1] == [(0, "Go", "04A224"), (0, "07", "BEEF01")]


def test_the_order_of_tags_is_no_contradiction(read):
    assert len(read(TOP + "5;go;A+B\n5;go;B+A\n")[1]) == 2


@pytest.mark.parametrize(
    ("state", "kept"), [("04A2", False), ("0412+", False), ("BE", False), ("BEEF", True), ("0", True)]
)
def test_a_last_row_that_ends_within_an_id_is_dropped(read, state, kept):
    _, readings, warnings = read(f"{TOP}1;07;BEEF\n5;go;{state}")
    assert (len(readings), len(warnings)) == ((2, 0) if kept else (1, 1))


def test_the_start_is_the_flags_or_else_that_of_a_written_trace_or_else_the_files(read):
    text = "# start: 07 go go -\nms,cell,state\n"
    assert read(text)[0].start == "Go Go Go 07"
    assert read(text + "# needs: game file\n")[0].start == "07 Go Go -"
    assert read(text + "# needs: game file\n", start="go - - -")[0].start == "Go - - -"


def test_a_game_that_headers_can_describe_needs_no_file(read):
    setup = read("ms,cell,state\n", game=SAMPLES / "game-version-1.toml")[0]
    stream = io.StringIO()
    write_trace(stream, setup, [])
    assert read(stream.getvalue(), game=None)[0] == setup


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE.read_text("utf-8"),
        f"# game: {GAME}\nms,cell,state\n",
        "# game: free\nms,cell,state\n",
        TOP,
        "ms,cell,state\n0,go,1\n",
        "0,go,1\n",
    ],
)
def test_without_the_game_file_the_message_asks_for_it(read, text):
    with pytest.raises(FileError, match="give its game file with --game FILE"):
        read(text, game=None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOP + "5;go;4.12346E+12\n", "line 4: .* can't be restored: a spreadsheet"),
        (TOP + "5;go;5E+224\n", "can't be restored: a spreadsheet"),
        (TOP + "5;go;0555+0666\n6;go;555\n", "0555 and 555 differ only in leading zeros"),
        (TOP + "5;go;A++B\n", "a tag sensor reads 0, or ids"),
        (TOP + "5;go;0+A\n", "a tag sensor reads 0, or ids"),
        (TOP + "5;go;NaN\n", "a tag sensor reads 0, or ids"),
        (TOP + "5;go;\n", "a tag sensor reads 0, or ids"),
        (TOP + "5;lane;0\n", "no cell 'lane': the game file has Go pit-lane"),
        (TOP + "#VALUE!;pit-lane;04A224\n", "the time '#VALUE!'"),
        ("ms,cell,state\n5,go,04A224\n", "is the '# sensor:' header right"),
    ],
)
def test_mistakes(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


def test_a_number_that_two_tags_could_be_is_refused(read, tmp_path):
    (tmp_path / "two.toml").write_text(GAME.read_text("utf-8").replace("04E224", "00412"), "utf-8")
    with pytest.raises(FileError, match="could be 00412 or 0412"):
        read(TOP + "5;go;412\n", game=tmp_path / "two.toml")
