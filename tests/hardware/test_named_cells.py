"""Boards with named cells and tags: their lines, their board files and their diagnosis."""

from pathlib import Path

import pytest

from piecetrack.core.layout import MAX_CELLS, Cell, Layout
from piecetrack.core.readings import Light, Sensor, Storage
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.reader import BoardFileError, parse_board, read_board
from piecetrack.hardware.board_file.writer import board_text
from piecetrack.hardware.diagnosis.diagnosis import Diagnosis, Health
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.hardware.stale_tags import StaleTags


def track(*names):
    return Layout(0, 0, ("off",), [Cell(name, x, 0, 4) for x, name in enumerate(names)])


TRACK = track("Go", "pit-lane", "Ziel-Süd", "7")
SAMPLE = Path(__file__).parents[1] / "samples" / "board-version-2.toml"


def driver_for(sensor="tag", layout=TRACK, **settings):
    return BoardDriver("PORT", Board(Sensor(sensor), **settings).fitted_to(layout), layout.names, 0)


def read(driver, text):
    """The states, and whether they are whole, of each reading that the text and a pause give."""
    updates = driver.feed(text.encode("latin-1" if "\xff" in text else "utf-8"), 0) + driver.feed(b"", 0.5)
    return [(each.states, each.whole) for each in updates if isinstance(each, CellStates)]


@pytest.mark.parametrize(
    ("sensor", "line", "states"),
    [
        ("tag", "go,04A224+04B1", {"Go": "04A224+04B1"}),
        ("tag", "1200,GO,0", {"Go": "0"}),
        ("tag", " 5 , Pit-Lane , 04:a2:24 + 04-b1+04 B1 ", {"pit-lane": "04A224+04B1"}),
        ("tag", "ZIEL-SÜD,b", {"Ziel-Süd": "B"}),
        ("tag", "1,04A224", {"pit-lane": "04A224"}),
        ("tag", "go,00:00:00:00", {"Go": "0"}),
        ("tag", "1,01", {"pit-lane": "01"}),
        ("tag", "1,10B1", {"pit-lane": "10B1"}),
        ("tag", "9,1,0110", {"pit-lane": "0110"}),
        ("tag", "7,04A224", {"7": "04A224"}),
        ("tag", "3,04A224", {"7": "04A224"}),
        ("tag", "off,1", {"off": "1"}),
        ("presence", "go,1", {"Go": "1"}),
        ("presence", "1200,7,1", {"7": "1"}),
        ("colour", "0,W", {"Go": "w"}),
    ],
)
def test_rows(sensor, line, states):
    driver = driver_for(sensor)
    assert (read(driver, f"ms,cell,state\n{line}\r\n"), driver.skipped) == ([(states, False)], 0)


@pytest.mark.parametrize("sensor", ["tag", "presence"])
@pytest.mark.parametrize(
    "line",
    [
        "go",
        "go,",
        "go,A+",
        "go,0+A",
        "go,a.b",
        "go," + "A" * 33,
        "1,2,go,1",
        "x,go,1",
        "stop,1",
        "4,1",
        "010",
        "\xff7,1",
    ],
)
def test_a_bad_line_is_skipped_and_counted(sensor, line):
    driver = driver_for(sensor)
    assert (read(driver, f"go,0\n{line}\n"), driver.skipped) == ([({"Go": "0"}, False)], 1)


def test_digits_are_a_name_unless_a_board_file_lists_the_channels():
    layout = track("1", "2", "3")
    assert read(driver_for(layout=layout), "1,AA\n") == [({"1": "AA"}, False)]
    assert read(driver_for(layout=layout, channels=("1", "3", "2")), "1,AA\n") == [({"3": "AA"}, False)]


def test_tags_on_a_rectangle():
    assert read(driver_for(layout=Layout(8, 8)), "36,04a2\nE2,0\n") == [
        ({"e4": "04A2"}, False),
        ({"e2": "0"}, False),
    ]


def test_the_longest_scan_and_the_longest_row():
    layout = track(*(f"c{n}" for n in range(MAX_CELLS)))
    ((states, whole),) = read(driver_for("presence", layout), f"1200,{'0' * (MAX_CELLS - 1)}1\n")
    assert whole and list(states.items())[-2:] == [("c4094", "0"), ("c4095", "1")]
    tags = [bytes([4, 1, 2, 3, 4, 5, n]).hex(":") for n in range(128)]
    ((states, _),) = read(driver_for(layout=layout), f"1200,4095,{'+'.join(tags)}\n")
    assert states == {"c4095": "+".join(tags).replace(":", "").upper()}


EMPTY = dict.fromkeys(TRACK.names[:4], "0")


@pytest.mark.parametrize(
    ("lines", "readings"),
    [
        ("5,0000", [(EMPTY, True)]),
        ("1001 7,AA go,BB+CC", [(EMPTY | {"7": "AA", "Go": "BB+CC"}, True)]),
        ("1001 7,AA", [({"pit-lane": "0", "Ziel-Süd": "0", "7": "AA"}, False)]),
        ("5,1110 900,go,0", [({"7": "0"}, False), ({"Go": "0"}, False)]),
        ("go,AA pit-lane,BB 7,CC", [(EMPTY | {"Go": "AA", "pit-lane": "BB", "7": "CC"}, True)]),
    ],
)
def test_a_whole_reading_of_tags_is_gathered_from_a_scan_and_rows(lines, readings):
    assert read(driver_for(), lines.replace(" ", "\n") + "\n") == readings


def test_a_tag_that_moved_while_the_board_was_away_leaves_its_old_cell():
    stale = StaleTags({"go": "AA+BB", "hill": "CC"})

    def feed(**states):
        return stale.corrected([CellStates(states, 0)])[0].states

    assert feed(lane="AA") == {"go": "BB", "lane": "AA"}
    assert feed(pit="AA") == {"pit": "AA"}  # two readers may see one tag
    stale.corrected([ConnectionStatus(False, "lost")])
    assert feed(go="AA+CC") == {"go": "AA+CC", "hill": "0", "lane": "0", "pit": "0"}


def test_leds_are_in_the_order_of_the_cells():
    driver = driver_for()
    driver.display.show({"Go": Light.FROM, "7": Light.TO}, "")
    assert driver.display.leds == "3004"


def test_version_2_of_the_board_file():
    board = read_board(SAMPLE, TRACK)
    assert (board.sensor, board.storage) == (Sensor.TAG, Storage.OFFBOARD)
    assert (board.channels, board.leds) == (("pit-lane", "Go", None, "7", "off"), ("Go", None, "pit-lane"))
    assert "version = 2" in board_text(board) and "version = 1" in board_text(Board())
    assert parse_board(board_text(board), "written", TRACK) == board


@pytest.mark.parametrize(
    ("text", "layout", "mistake"),
    [
        ('channels = "go pit-lane 7"', None, "give their game with --game"),
        ('channels = "go pit-lane 7"', TRACK, "no channel for Ziel-Süd"),
        ('leds = "go pitlane"', TRACK, "the game has no cell pitlane; did you mean pit-lane?"),
        ('leds = "go GO"', TRACK, "more than once"),
        ('size = "8x8"', TRACK, "its board has no size"),
        ('sensor = "tag"\ninverted = [0]', TRACK, "a tag sensor has no opposite"),
        ('sensor = "tag"\nwire = "liboard"', TRACK, "reads only 0 and 1"),
    ],
)
def test_a_mistake_in_a_board_file(text, layout, mistake):
    with pytest.raises(BoardFileError) as caught:
        parse_board(text, "board.toml", layout)
    assert [mistake in str(each) for each in caught.value.mistakes] == [True]


def test_doctor_finds_a_dead_tag_reader():
    diagnosis = Diagnosis(Board(Sensor.TAG).fitted_to(TRACK))
    diagnosis.feed(0, "Go", "0")
    assert "every cell in turn" in diagnosis.instruction()
    for n, cell in enumerate(["Go", "7", "Ziel-Süd"], 1):
        diagnosis.feed(2000 * n, cell, "04A224")
        diagnosis.feed(2000 * n + 1000, cell, "0")
    assert diagnosis.health()["pit-lane"] == Health.UNTESTED and not diagnosis.findings()
    diagnosis.declare_all_tried()
    (finding,) = diagnosis.findings()
    assert finding.cells == ("pit-lane",) and "antenna" in finding.advice
    assert diagnosis.instruction() == "Every test is done."
