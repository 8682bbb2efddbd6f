"""Traces as people save them, and the messages for those that are wrong."""

import io
import os
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import SAMPLES

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.readings import Reading
from piecetrack.formats.headers import parse_size
from piecetrack.formats.text import MAX_LINE
from piecetrack.formats.trace import open_trace, write_trace
from piecetrack.record.setup import Setup

SAMPLE = SAMPLES / "version-1.csv"
TEXT = SAMPLE.read_text()
SETUP = Setup(storage="slots")
READINGS = [
    Reading(1000, "e2", "0"),
    Reading(1400, "e4", "1"),
    Reading(3000, "d7", "0"),
    Reading(3500, "d5", "1"),
    Reading(6000, "d5", "0"),
    Reading(6700, "black:P4", "1"),
    Reading(7100, "e4", "0"),
    Reading(7600, "d5", "1"),
]
FEN = "8/P6k/8/8/8/8/8/K7 w - - 0 1"


@pytest.fixture
def read(tmp_path):
    def read(content, **overrides):
        path = tmp_path / "trace.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_trace(path, **overrides) as trace:
            return trace.setup, list(trace), trace.warnings

    return read


def each_line(form):
    return "".join(f"{form(line)}\n" for line in TEXT.splitlines())


def each_row(form, header):
    return f"# storage: slots\n{header}\n" + "".join(f"{form.format(*reading)}\n" for reading in READINGS)


def test_version_1_is_read_and_written():
    with open_trace(SAMPLE) as trace:
        assert (trace.setup, list(trace), trace.warnings) == (SETUP, READINGS, [])
        assert trace.bytes_read == trace.size == SAMPLE.stat().st_size
    stream = io.StringIO()
    write_trace(stream, SETUP, READINGS)
    assert stream.getvalue() == TEXT


@pytest.mark.parametrize(
    ("setup", "readings"),
    [
        (Setup(sensor="piece", start=FEN), [(0, "a7", "P"), (0, "h7", "k")]),
        (Setup(game="draughts", start="B:W31,K32,33,K40:BK1,2"), [(0, "j10", "1")]),
        (Setup(game="go", start="W:Bc3,g7:W", size=(9, 9)), [(0, "i9", "1")]),
        (Setup(game="go", start="4"), [(0, "s19", "1")]),
        (Setup(game="free", pieces=("a:x", "a:y", "b:z"), start="- b2 c3"), [(0, "b2", "1")]),
        (Setup(sensor="colour", storage="offboard"), [(0, "a1", "w"), (5, "off", "1")]),
        (
            Setup(game="free", size=(15, 26), storage="slots", pieces=("a:x", "a:x", "b:König")),
            [(0, "o26", "1"), (1, "b:König", "1")],
        ),
        (Setup(game="chess960"), []),
    ],
)
def test_what_is_written_is_read_back(read, setup, readings):
    stream = io.StringIO()
    write_trace(stream, setup, readings)
    assert read(stream.getvalue()) == (setup, readings, [])


SAME = {
    **{name: TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "windows-1252": ("Partie à Noël\n" + TEXT).encode("cp1252"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "spaces alone": TEXT.replace(",", "  "),
    "spaces around": each_line(lambda line: f" {line.replace(',', ' , ')}\xa0"),
    "capitals": TEXT.upper(),
    "small letters": TEXT.lower(),
    "empty rows": TEXT.replace("\n", "\n\n,,\n \n"),
    "title": "Club night, board 2\nsep=,\n" + TEXT,
    "title like a header": "Game: Ann against Bo\n" + TEXT,
    "title, no header row": "2024 club championship\n" + TEXT.replace("ms,cell,state\n", ""),
    "comments": TEXT.replace("3000", "# game over soon\n#2000,a1,0\n3000"),
    "padded": each_line(lambda line: line + ",,,"),
    "padded by another delimiter": each_line(lambda line: line + ";;"),
    "empty first column": each_line(lambda line: "," + line),
    "quoted cells": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "quoted rows": each_line(lambda line: f'"{line}"'),
    "split header": TEXT.replace("# storage: slots", '"#",storage:,slots'),
    "header with no mark": TEXT.replace("# storage: slots", "storage = slots"),
    "repeated headers": TEXT.replace("3000", "# storage: slots\nms,cell,state\n3000"),
    "late header that changes nothing": TEXT.replace("# game: chess\n", "") + "# game: chess\n",
    "no last newline": TEXT.rstrip(),
    "reordered": each_row('{2},"a, b",{1},{0}', "State,note,Square,Time (ms)"),
    "index column": each_row("7,{},{},{}", ",ms,cell,state"),
    "zero decimals": each_row("{}.0,{},{}.0", "ms,cell,state"),
    "thousands": each_row('"{:,}",{},{}', "ms,cell,state"),
    "timestamp": each_row("{},{},{}", "Timestamp,cell,state"),
    "timestamp beside millis": each_row("12:00,{},{},{}", "timestamp,millis,cell,state"),
    "states with an exponent": each_row("{},{},{}E+00", ""),
    "exact exponent": each_row("{:.18e},{},{}", ""),
}


@pytest.mark.parametrize(
    ("title", "step", "warned"), [("time", 3, True), ("time", 700, False), ("ms", 3, False)]
)
def test_times_with_no_unit_that_may_be_seconds_get_a_warning(read, title, step, warned):
    rows = "".join(f"{step * count},a1,{count % 2}\n" for count in range(1, 11))
    warnings = read(f"{title},cell,state\n{rows}")[-1]
    assert ["may be seconds" in warning for warning in warnings] == [True] * warned


@pytest.mark.parametrize("form", SAME)
def test_files_as_people_save_them(read, form):
    assert read(SAME[form]) == (SETUP, READINGS, [])


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "empty"),
        ("Dear Ann,\nthanks\n", 1, "not a trace"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 3, "not text"),
        (b"PK\x03\x04\n", 1, "not text"),
        ("0,a1,1\n\0\0\0\n5,a1,0\n", 2, "NUL"),
        pytest.param("0,a1,1\n" + "9" * (MAX_LINE + 1), 2, "longer than", id="long line"),
        ("# version: 2\n# sensor: sonar\n", 1, "upgrade"),
        ("\n# sensor: presense\n0,a1,1\n", 2, "not one of presence"),
        ("# sensor: touch\n# sensor: piece\n", 2, "on line 1"),
        ("0,a1,1\n# sensor: touch\n", 2, "before the first reading"),
        ("# start: 8/8\n", 1, "not a FEN"),
        ("# game: free\n# size: 9999x9999\n# pieces: a:b\n", 2, "outside"),
        ("ms,cell\n0,a1\n", 1, "no column 'state'"),
        ("seconds,cell,state\n1,a1,1\n", 1, "no column 'ms'"),
        ("time (s),cell,state\n1,a1,1\n", 1, "no column 'ms'"),
        ("timestamp,cell,state\n1767225600,a1,1\n", 2, "looks like seconds"),
        ("timestamp,cell,state\n0.25,a1,1\n", 2, "not whole milliseconds"),
        ("ms,cell,state,ms\n", 1, "more than one"),
        ("5,a1,1\n4,a1,0\n", 2, "time goes back"),
        ("0,a1,1\n5,i9,1\n", 2, "a1 to h8"),
        ("0,a1,1\n5,i9,1", 2, "a1 to h8"),
        ("0,off,1\n", 1, "storage: offboard"),
        ("0,black:P4,1\n", 1, "storage: slots"),
        ("0,a1,w\n", 1, "sensor:"),
        ("# sensor: colour\n0,a1,1\n", 2, "0 w b"),
        ("0,a1,1\n5,a1\n6,a1,0\n", 2, "expected ms"),
        ("0,a1,1\n5,a1,06,a1,1\n", 2, "more values"),
        ("0,a1,1\n#VALUE!,a1,0\n", 2, "time"),
        *(
            (f"0,a1,1\n{ms},a1,0\n", 2, "time")
            for ms in ("-5", "1.5", "11.000", "1.14E+04", "1E+03", "²", "9" * 16)
        ),
        *((f"{row}\n5,a1,0\n", 1, "expected ms") for row in ("O,a1,1", "0,a1", "e4,1", "0,,1", "0 a1")),
        ("# sensor: colour\n0,a1,b\n5,a1,0\n5,a1,w\n", 4, "no known order"),
        ("5,a1,0\n5,a1,1\n", 2, "no known order"),
    ],
)
def test_refusals_name_the_line_and_cause(read, content, line, cause):
    with pytest.raises(FileError) as caught:
        read(content)
    assert caught.value.path.endswith("trace.csv")
    assert caught.value.line == line
    assert cause in caught.value.cause


@pytest.mark.parametrize("name", ["missing.csv", ".", "a\0b"])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(FileError, match="can't be opened"):
        open_trace(tmp_path / name)


@pytest.mark.parametrize(
    "line",
    ["# start: B:W31,K32:B1", '"# start: B:W31";K32:B1;', "start B: W31, K32 : B1", "#start=B:W31 K32:B1"],
)
def test_a_draughts_start_as_people_save_it(read, line):
    assert read(f"# game: Draughts\n{line}\n")[0] == Setup(game="draughts", start="B:W31,K32:B1")


def test_own_rules_keep_their_capitals_and_are_never_imported(read):
    with pytest.raises(FileError, match="line 1: the rules my_rules:Morris are not loaded"):
        read("# game: my_rules:Morris\n")


@pytest.mark.parametrize("zero", ["0E+00", "0.00E+00", "0e0", '"0,00E+00"'])
def test_a_spreadsheets_zero_is_a_time(read, zero):
    assert read(f"{zero},a1,1\n5E+00,a1,0\n")[1] == [(0, "a1", "1"), (5, "a1", "0")]


def test_an_accent_may_be_stored_apart_from_its_letter(read):
    _, readings, _ = read("0,red:Ko\u0308nig,1\n", game="free", storage="slots", pieces="red:König")
    assert readings == [(0, "red:König", "1")]


def test_a_bounce_within_one_millisecond_is_kept(read):
    _, readings, _ = read("0,a1,1\n5,a1,0\n5,a1,1\n5,a1,0\n5,a1,0\n")
    assert [reading.state for reading in readings] == list("10100")


@pytest.mark.parametrize("padding", [0, 2 * MAX_LINE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_last_row_cut_anywhere_is_dropped_with_a_warning(read, encoding, padding):
    whole = (TEXT + "8000,white:P5,1").encode(encoding)
    # Padding completes half a UTF-16 character, and with it the row.
    ends = range(len(TEXT.encode(encoding)) + 1, len(whole) - (encoding == "utf-16" and bool(padding)))
    for end in ends:
        _, readings, warnings = read(whole[:end] + bytes(padding))
        assert readings == READINGS
        assert len(warnings) == 1
        assert "cut off" in warnings[0]


def test_a_whole_row_before_padding_is_kept(read):
    _, readings, warnings = read(TEXT.rstrip() + "\0" * 100)
    assert readings == READINGS
    assert "cut off" in warnings[0]


def test_a_last_cell_that_may_be_cut_is_dropped(read):
    _, readings, warnings = read("ms,state,cell\n0,1,a2\n5,1,a1", game="free", size="2x12", pieces="a:b")
    assert readings == [(0, "a2", "1")]
    assert "line 3" in warnings[0]


@pytest.mark.parametrize(
    ("line", "warning"), [("# sensr: touch", "did you mean 'sensor'"), ("0,a1", "above the header row")]
)
def test_a_doubtful_line_is_not_skipped_in_silence(read, line, warning):
    setup, readings, warnings = read(f"{line}\nms,cell,state\n5,a1,1\n")
    assert (setup, readings) == (Setup(), [(5, "a1", "1")])
    assert warning in warnings[0]


def test_an_override_hides_even_a_bad_header(read):
    setup, _, _ = read("# sensor: sonar\n0,a1,w\n# sensor: touch\n", sensor="Colour", start=FEN)
    assert setup == Setup(sensor="colour", start=FEN)


def test_a_bad_override_is_not_blamed_on_a_line(read):
    with pytest.raises(FileError, match="sonar") as caught:
        read(TEXT, sensor="sonar")
    assert caught.value.line is None


def test_letter_case_counts_only_in_fen_letters(read):
    assert read("# sensor: piece\n0,A1,r\n0,B1,R\n")[1] == [(0, "a1", "r"), (0, "b1", "R")]
    assert read("# SENSOR: COLOUR\n0,A1,W\n")[1] == [(0, "a1", "w")]
    assert read(f"# start: {FEN.replace('w', 'W')}\n")[0].start == FEN
    setup, _, _ = read("# GAME: FREE\n# PIECES: RED:PAWN red:pawn blue:K\n")
    assert setup.pieces == ("red:pawn1", "red:pawn2", "blue:K")


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs a path for a pipe")
def test_a_pipe_is_read_as_it_arrives():
    source, sink = os.pipe()
    os.write(sink, "0,a1,1\n".encode("utf-16"))
    with open_trace(f"/dev/fd/{source}") as trace:
        assert trace.size is None
        assert next(iter(trace)) == (0, "a1", "1")
        os.write(sink, "5,a1,0\n".encode("utf-16")[2:])
        os.close(sink)
        assert list(trace) == [(5, "a1", "0")]
    os.close(source)


def test_memory_does_not_grow_with_the_trace(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("".join(f"{ms},f3,{ms % 2}\r\n" for ms in range(60_000)))
    with open_trace(path) as trace:
        tracemalloc.start()
        count = sum(1 for _ in trace)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert count == 60_000
    assert peak < 1_000_000


noise = st.lists(st.sampled_from(b'\0\n\r\t ",;:#.e019\xff\xd8'), max_size=3)
splices = st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 3), noise), min_size=1, max_size=4)


@settings(max_examples=300)
@given(st.sampled_from([TEXT.encode(), SAME["utf-16"], SAME["reordered"].encode()]), splices)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, content, splices):
    data = bytearray(content)
    for at, length, inserted in splices:
        at %= len(data)
        data[at : at + length] = inserted
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(data)
    try:
        with open_trace(path) as trace:
            readings = list(trace)
    except FileError as error:
        assert error.cause
    else:
        assert all(reading.cell in trace.setup.layout.numbers for reading in readings)
        assert readings == sorted(readings, key=lambda reading: reading.ms)


@pytest.mark.parametrize("text", ["15x26", " 15 X 26 ", "15\xd726"])
def test_sizes(text):
    assert parse_size(text) == (15, 26)


@pytest.mark.parametrize("text", ["", "15", "0x8", "27x8", "8x100", "8x8x8", "-1x8"])
def test_bad_sizes(text):
    with pytest.raises(SetupError):
        parse_size(text)
