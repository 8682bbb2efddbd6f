"""Board files: what they can say, and how their mistakes are reported."""

import pickle
import re
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paths import SAMPLES

from piecetrack.core.errors import FileError
from piecetrack.core.layout import Cell, Layout
from piecetrack.core.readings import Sensor, Storage
from piecetrack.formats.toml_file import MAX_BYTES
from piecetrack.games.chess import origins
from piecetrack.hardware.board import Board, GpioMatrix, TouchChip, TouchChips, reading_order
from piecetrack.hardware.board_file.reader import BoardFileError, parse_board, read_board
from piecetrack.hardware.board_file.writer import board_text, write_board
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.planner.gcode import EXAMPLE
from piecetrack.planner.settings import GantrySettings

SAMPLE = SAMPLES / "board-version-1.toml"
TEXT = SAMPLE.read_text()
SMALL = 'size = "2x2"\n'
SLOTS = 'storage = "slots"\n'


def mistakes(text):
    with pytest.raises(BoardFileError) as raised:
        parse_board(text, "b.toml")
    return [str(mistake) for mistake in raised.value.mistakes]


def test_version_1_opens_whole():
    assert read_board(SAMPLE) == Board(
        sensor=Sensor.TOUCH,
        storage=Storage.SLOTS,
        size=(4, 3),
        channels=(
            *["a1", "b1", "c1", "d1", "d2", "c2", None, "a2", "a3", "b3", "c3", "d3"],
            "white:K",
            "black:P1",
        ),
        inverted=frozenset({0, 13}),
        leds=(None, "a3", "b3", "white:K"),
        slots={"white:K": (-2, 0), "black:P1": (5.5, 2)},
        lcd_columns=20,
        wire="liboard",
        baud=19200,
        gpio=GpioMatrix((5, 6, 13, 19), (12, 16, 20, 21)),
        mpr121=TouchChips((TouchChip(0x5A), TouchChip(0x5B, 3, 0x70, 2)), touch=10, release=4),
        gantry=GantrySettings(
            origin=(-20, -300),
            pitch=(-40, 40.5),
            x_limits=(-200, -2),
            y_limits=(-400, -2),
            travel_feed=5000,
            drag_feed=1500,
            magnet_on="M3 S800",
            magnet_off="M5",
            base_diameter=18,
            swap_axes=True,
            dwell=0.25,
            overshoot=3,
            port="socket://127.0.0.1:23",
            baud=57600,
        ),
    )


@pytest.mark.parametrize(
    "board",
    [
        Board(),
        Board(inverted=frozenset(range(64))),
        Board(
            storage=Storage.SLOTS, size=(1, 1), channels=("a1", "röd:Räv\\"), slots={"röd:Räv\\": (1e-7, 2)}
        ),
        read_board(SAMPLE),
    ],
)
def test_what_is_written_reads_back(board):
    assert parse_board(board_text(board), "b.toml") == board


@st.composite
def boards(draw):
    """A valid board. It has at most 48 channels, to fit every protocol and the Pi's sensors."""
    size = draw(st.tuples(st.integers(1, 8), st.integers(1, 8)).filter(lambda size: size[0] * size[1] <= 40))
    sensor, storage = draw(st.sampled_from(Sensor)), draw(st.sampled_from(Storage))
    is_binary = sensor in (Sensor.PRESENCE, Sensor.TOUCH)
    slots = draw(st.lists(st.sampled_from(origins.SLOTS), max_size=4, unique=True))
    stored = {Storage.NONE: [], Storage.OFFBOARD: ["off"], Storage.SLOTS: slots}[storage]
    orders = st.permutations([*reading_order(size), *stored, None, None, None, None])
    wirings = st.builds(lambda cells, count: tuple(cells[:count]), orders, st.integers(0, 48))
    board = Board(
        sensor=sensor,
        storage=storage,
        size=size,
        channels=draw(wirings),
        leds=draw(wirings),
        slots={name: (draw(st.floats(-9, -1)), row) for row, name in enumerate(stored)},
        lcd_columns=draw(st.integers(1, 255)),
        wire=draw(
            st.sampled_from([name for name, kind in PROTOCOLS.items() if is_binary or not kind.is_binary])
        ),
        baud=draw(st.none() | st.integers(50, 12_000_000)),
    )
    if not stored and draw(st.booleans()):
        port = draw(st.none() | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
        board = replace(board, gantry=replace(EXAMPLE, port=port, dwell=draw(st.floats(0, 10))))
    if is_binary:
        pins = tuple(draw(st.permutations(range(28))))
        chips = tuple(TouchChip(0x5A + n, draw(st.integers(0, 255)), 0x70, n) for n in range(4))
        board = replace(
            board,
            inverted=draw(st.frozensets(st.integers(0, len(board.wiring) - 1))),
            gpio=draw(st.sampled_from([None, GpioMatrix(pins[:6], pins[6:14])])),
            mpr121=draw(st.sampled_from([None, TouchChips(chips)])),
        )
    return board


@given(boards())
def test_any_board_survives_being_written_and_read(board):
    assert parse_board(board_text(board), "b.toml") == board


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        ("# Zoë\n" + TEXT).encode("cp1252"),
        TEXT.replace(" ", "\xa0").encode(),
        TEXT.upper().replace("0X", "0x").replace("TRUE", "true").replace("SOCKET", "socket").encode(),
        TEXT.lower().replace("version = 1", "").replace('"4x3"', "[4, 3]").replace("0x5a", '"0x5a"').encode(),
    ],
    ids=range(9),
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "b.toml").write_bytes(data)
    assert read_board(tmp_path / "b.toml") == read_board(SAMPLE)


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        ("chanels = []", "chanels: unknown key; did you mean channels?"),
        ('sensor = "color"', "did you mean colour?"),
        ('size = "8"', "size: size '8' is not columns x rows"),
        ("baud = true", "baud: this is not a speed"),
        ('version = "one"', "version: expected the number 2"),
        ("baud = 300\nBaud = 600", "Baud: this key is there twice"),
        ("channels = [1, 2]", "channels: expected rows of names"),
        (SMALL + 'channels = "a1 b1 a2 b2 A1"', "'a1' is there more than once, as channels 0 4"),
        (SMALL + 'channels = "a1 b1 a2 b2 c1 a0"', "a board of size 2x2 has no c1 a0"),
        (SMALL + 'channels = "a1 b1 a2"', "no channel for b2"),
        (SMALL + 'channels = "a1 b1 a2"\nunwird = "b2"', "did you mean unwired?"),
        ('unwired = "b2"', "unwired: there is a channel for b2"),
        ('leds = "4e"', "did you mean e4?"),
        ('leds = "white:K"', 'storage = "slots" is needed for white:K'),
        (SLOTS + 'leds = "off"', 'storage = "offboard" is needed'),
        ('storage = "slot"\nleds = "white:K"', "did you mean slots?"),
        (SLOTS + 'leds = "white:K white:Q whte:R1"', "did you mean white:R1?"),
        ("inverted = [64]", "the channels are 0 to 63, so there is no 64"),
        ("inverted = [-1]", "inverted: -1 is not a channel number"),
        ("inverted = true", 'expected "all"'),
        ('sensor = "colour"\ninverted = "all"', "a colour sensor has no opposite"),
        ('sensor = "piece"\nwire = "liboard"', "wire: this reads only 0 and 1"),
        ('size = "9x9"\nwire = "liboard"', "liboard gives 64 channels, but the board needs 81"),
        (SLOTS + '[slots]\n"a:a" = [9, 0]\n"a:b" = [9.2, 0]', "a:a and a:b overlap"),
        (SLOTS + '[slots]\n"a:a" = [3, 3]', "lies on the squares"),
        (SLOTS + '[slots]\n"a:a" = [nan, 3]', "slots.a:a[0]: "),
        (SLOTS + '[slots]\n"white:K" = [9, 0]\n"white:k" = [9, 3]', "a slot is there twice"),
        (SLOTS + "[slots]\nbaud = 9600", "slots.baud: this key belongs at the top"),
        (SMALL + "[gpio]\nrows = [1, 2]\ncolumns = [2, 3]", "pin 2 is used more than once"),
        (SMALL + "[gpio]\nrows = [1, 2]\ncolumns = [3, 40]", "gpio.columns[1]: 40 is not a BCM pin"),
        (SMALL + "[gpio]\nrows = [1, 2]", "gpio.columns: this key is missing"),
        (SMALL + "[gpio]\nrows = [1, 2]\ncolumns = [3, 4]\nbaud = 300", "belongs at the top of the file"),
        ("[gpio]\nrows = [1, 2]\ncolumns = [3, 4]", "give 4 channels, but the board needs 64"),
        ("[[mpr121.chips]]\naddress = 0x5A", "these chips give 12 channels"),
        (SMALL + "[[mpr121.chips]]\naddress = 5", "0x05 is not an MPR121's address from 0x5A to 0x5D"),
        (SMALL + "[[mpr121.chips]]\naddress = 0x5A\nbuss = 1", "mpr121.chips[0].buss: unknown key; did you"),
        (SMALL + "[[mpr121.chips]]\naddress = 0x5A\nbranch = 1", "needs the address of its multiplexer"),
        (SMALL + "mpr121.chips = [{address = 90}, {address = 90, multiplexer = 112}]", "taken by chips[0]"),
        (SMALL + "[mpr121]\nchips = [{address = 90}]\nrelease = 12", "must be less than touch"),
    ],
)
def test_one_mistake_is_reported_once(text, mistake):
    (reported,) = mistakes(text)
    assert mistake in reported


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("origin = 5", "gantry.origin: expected [X, Y]"),
        ("origin = [nan, 0]", "gantry.origin[0]: expected a machine coordinate"),
        ("origin = [-150, -300]", "the limits leave out a3 d3 black:P1 (a3 is at X-230 Y-300)"),
        ("y_limits = [-320, -2]", "the limits leave out white:K"),
        ("x_limits = [-2, -200]", "the lower limit comes first"),
        ("pitch = 0", "gantry.pitch: expected a square's size"),
        ("drag_feed = 0", "gantry.drag_feed: expected a speed"),
        ("base_diameter = 40", "narrower than a square"),
        ("overshoot = 20", "less than half a square"),
        ("swap_axes = 1", "expected true or false"),
        ('magnet_on = "M3"', "needs a power"),
        ('magnet_on = "M3 S0"', "needs a power"),
        ('magnet_on = "M8"', "it takes M9 to switch off M8"),
        ('magnet_on = "M5"', "a reset switches off"),
        ('magnet_on = "M64 P0"', "a reset switches off"),
        ('magnet_on = "M3 S9 G0 X5"', "gantry.magnet_on: expected"),
        ('magnet_on = "M3 S9\\nM8"', "gantry.magnet_on: expected"),
        ('magnet_on = "M3 S\u0669"', "gantry.magnet_on: expected"),
        ('magnet_off = "M5 !"', "gantry.magnet_off: expected"),
        ('magnet_off = ""', "gantry.magnet_off: expected"),
    ],
)
def test_a_mistake_in_the_gantry(line, mistake):
    (reported,) = mistakes(re.sub(rf"(?m)^{line.split()[0]} = .*", lambda _: line, TEXT))
    assert mistake in reported


@pytest.mark.parametrize("name", ["", " ", ":", "white:"])
def test_a_slot_with_no_name(name):
    (mistake,) = mistakes(f'{SLOTS}[slots]\n"{name}" = [-2, 0]\n')
    assert mistake.startswith(f"slots: '{name}' is not a cell")


def test_a_gantry_has_no_default_for_what_moves_it():
    needed = "origin pitch x_limits y_limits travel_feed drag_feed magnet_on magnet_off base_diameter"
    assert mistakes("[gantry]") == [f"gantry.{key}: this key is missing" for key in needed.split()]


def test_mistakes_of_form_and_of_sense_are_reported_together():
    text = TEXT.replace("baud", "baudrate", 1).replace("d2 c2", "d2 d2").replace("[0, 13]", "[14]")
    text = text.replace("0x5A", "0x50").replace("19]", "21]").replace('"touch"', '"tuch"')
    keys = sorted(mistake.partition(": ")[0] for mistake in mistakes(text))
    assert keys == [
        "baudrate",
        "channels",
        "channels",
        "gpio",
        "inverted",
        "mpr121.chips[0].address",
        "sensor",
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"version = 3\nwings = 2", "version 3 is newer"),
        (b"\nsensor = touch", "line 2: not TOML: invalid value; text needs quotes"),
        (b"[slots]\nwhite:K = [1, 2]", "a slot's name needs quotes"),
        ("sensor = \u201ctouch\u201d".encode(), "straight quotes"),
        (b"", "empty"),
        (b"\x89PNG\0\0", "not text"),
        (b"a = " + b"[" * 5000, "too deeply nested"),
        *(
            (form % (part * 30_000), "a key has more than 8 parts")
            for form in (b"%bz = 1", b"[%bz]", b"x = { y = 1, %bz = 1 }")
            for part in (b"a.", b'"a" . ', b"''.")
        ),
        (b"".join(b"k%d = 1\n" % n for n in range(101)), "more than 100 top-level keys"),
        (b"#" * (MAX_BYTES + 1), "too large"),
    ],
    ids=range(18),
)
def test_files_that_cannot_be_read(tmp_path, data, cause):
    (tmp_path / "b.toml").write_bytes(data)
    with pytest.raises(FileError, match=cause):
        read_board(tmp_path / "b.toml")


def test_any_value_in_any_place_is_read_or_refused():
    dice = Random(0)
    values = [
        "1",
        "-1",
        "1.5",
        "inf",
        "true",
        '""',
        '"x"',
        "[]",
        "[[]]",
        "[{}]",
        "{}",
        "{a = 1}",
        "2020-01-01",
    ]
    places = [*re.finditer(r'\[[^][]*,[^][]*\]|"[^"\n]*"(?! =)|\b\d\w*|\{.*\}', TEXT)]
    refused = 0
    for _ in range(600):
        place = dice.choice(places)
        try:
            board = parse_board(TEXT[: place.start()] + dice.choice(values) + TEXT[place.end() :], "b.toml")
        except FileError as error:
            refused += 1
            assert str(pickle.loads(pickle.dumps(error))) == str(error)
        else:
            assert parse_board(board_text(board), "b.toml") == board
    assert 300 < refused < 600


def test_writing_never_loses_a_file(tmp_path):
    path = tmp_path / "b.toml"
    path.write_text("mine")
    backups = [write_board(path, Board(baud=baud)) for baud in (300, 600, 600)]
    assert backups == [tmp_path / "b.toml.bak", tmp_path / "b.toml.bak2", None]
    assert (backups[0].read_text(), read_board(backups[1]).baud, read_board(path).baud) == ("mine", 300, 600)
    assert len(list(tmp_path.iterdir())) == 3


def test_the_documented_examples_are_sound():
    page = (SAMPLE.parents[2] / "docs" / "board-file.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    track = Layout(0, 0, named=[Cell("go", 0, 0), Cell("lane", 1, 0)])
    boards = [parse_board(text, "example", track if "lane" in text else None) for text in examples]
    assert boards and Board() not in boards
