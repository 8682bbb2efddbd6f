"""The journal keeps games with named cells, stacks, tags and sides of their own."""

import json
import shutil
from dataclasses import replace
from functools import reduce
from importlib import import_module

from click.testing import CliRunner
from journals import games, make_game, write_file
from paths import ROOT, SAMPLES
from races import BLUE, GREEN, RACE, RED, lines_of, played, stored

from piecetrack import Setup
from piecetrack.cli import main
from piecetrack.core.layout import Cell
from piecetrack.record.edits import from_moves
from piecetrack.record.setup import Picture
from piecetrack.record.stored_edits import edited, undone
from piecetrack.record.stored_game import GameEdit
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.records import TITLE, VERSION, from_line, to_line, to_stored_game
from piecetrack.storage.resume_point import resume_point_record, to_resume_point
from piecetrack.storage.revisions import revised, stored_game_record
from piecetrack.storage.summary import summary_of
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.resume_point import ResumePoint

STEPS = "go-lane", "go-pit-1", "green:car off", "pit-1 lane", "green:car go", "lane-pit-1:red:car"


def revisions_of(versions):
    pairs = enumerate(zip(versions, [None, *versions], strict=False))
    return [stored_game_record(game, revision, before) for revision, (game, before) in pairs]


def test_every_revision_reads_back_and_only_the_first_has_the_cells():
    setup = replace(RACE, picture=Picture("track.svg", 0, 0, 2, 2))
    versions = [stored(played(*STEPS[:count]).game, setup) for count in range(len(STEPS) + 1)]
    versions.append(replace(versions[-1], setup=replace(setup, tag_ids=("04A2", "", ""))))
    for edit in GameEdit(correction=(0, "go-lane:blue:car")), GameEdit(result="green"):
        versions.append(edited(versions[-1], edit))
    versions.append(undone(undone(versions[-1])))
    records = [from_line(to_line(each)) for each in revisions_of(versions)]
    for count, version in enumerate(versions, 1):
        assert to_stored_game(reduce(revised, records[:count], {})) == version
    assert not any("setup" in record for record in records[1:])


def test_a_mark_has_the_cells_once():
    setup = replace(RACE, cells=(*RACE.cells, Cell("faraway", 9, 9)))
    game, scan = stored(played("go-lane", setup=setup).game, setup), ("04A2+04B7", "0", "0", "0")
    point = ResumePoint(2, setup, ReadingLog(0, scan), scan, earlier=(game,), previous=game)
    line = to_line(resume_point_record(point, None))
    read = to_resume_point(from_line(line))
    assert line.count(b"faraway") == 1
    assert (read.default_setup, read.state, read.earlier, read.previous) == (setup, scan, (game,), game)


def test_a_lost_move_leaves_the_later_moves_and_asides_in_order(tmp_path):
    versions = [stored(played(*STEPS[:count]).game) for count in range(len(STEPS) + 1)]
    lines = [to_line({"ms": 0, "games": [each]}) for each in revisions_of(versions)]
    (tmp_path / "000001.journal").write_bytes(
        b"".join([b"%s %d\n" % (TITLE, VERSION), *lines[:2], *lines[3:]])
    )
    game = GameStore(tmp_path).game(1).game
    assert lines_of(game) == [each for each in lines_of(versions[-1].game) if each != "go-pit-1 (blue:car)"]
    assert game.position == {"go": GREEN, "lane": BLUE, "pit-1": RED} and not game.sure


def test_edit_and_games_use_the_names_of_the_sides(tmp_path):
    write_file(tmp_path, 1, stored(played(*STEPS).game))
    arguments = "--tag", "green=Ana", "--result", "Green", "--correct", "1. blue:car go lane"
    result = CliRunner().invoke(main, ["edit", "1", "--data", str(tmp_path), *arguments])
    assert result.exit_code == 0 and "Ana (green) wins" in result.stdout and "White" not in result.stdout
    for _ in "from the files", "from the index":
        listed = games(tmp_path).stdout
        assert "red, blue, Ana (green)  green wins" in listed and "White" not in listed
    data = json.loads(games(tmp_path, "--format", "jsonl").stdout)
    assert (data["result"], data["winner"], data["position"]["pit-1"]) == ("0-1", "green", BLUE)
    write_file(tmp_path, 2, make_game(2, White="Bo"))
    assert games(tmp_path).stdout.split()[2:5] == ["White", "Black", "Players"]


def test_a_users_own_rules_name_their_sides(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "release")
    import_module("three_in_a_row")
    setup = Setup(game="three_in_a_row:ThreeInARow")
    game = from_moves(setup, ["a1", "a2", "b1", "b2", "c1"]).game
    write_file(tmp_path, 1, stored(game, setup))
    assert "; Result: red wins" in games(tmp_path, "--format", "pgn").stdout
    record = stored_game_record(stored(game, setup), 0, None)
    not_at_hand = to_stored_game(record | {"setup": record["setup"] | {"game": "gone:Rules"}})
    assert summary_of(not_at_hand)[-2:] == (("red", "blue"), "red")


def test_version_4_opens_whole(tmp_path):
    store = GameStore(shutil.copytree(SAMPLES / "journal-version-4", tmp_path / "games"))
    race = store.game(1)
    assert race.setup == replace(RACE, tag_ids=("04A2", "04B7", "04C9")) and not store.warnings
    assert (race.game.winner, race.game.placed_stacks) == ("green", {"go": (RED, BLUE, GREEN)})
    assert race.game.stacks and race.game.asides and race.game.variations[0].asides


def test_tag_readings_are_exported_as_a_trace(tmp_path):
    path = write_file(tmp_path, 1, stored(played("go-lane").game))
    read = [(0, "go", "04A2+04B7+04C9"), (900, "go", "04B7+04C9"), (1500, "lane", "04A2")]
    path.write_bytes(path.read_bytes() + to_line({"ms": 2000, "read": read}))
    lines = games(tmp_path, "--format", "trace").stdout.splitlines()
    assert "# sensor: tag" in lines and lines[-3:] == ["{},{},{}".format(*row) for row in read]
