"""Nothing that was stored is lost: through restarts, torn records, a full disk and a later decoder."""

import errno
import json
import os
import shutil

import pytest
from journals import games
from paths import SAMPLES
from scripted_board import OPEN_GAME, TWO_VICTIMS, every_sensor, moves_of, scanning_sensors

from piecetrack import Journal, JournalError, Setup, decode, open_trace
from piecetrack.decoder.model.moves import Moves
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.reader import JournalReader

SAMPLE = SAMPLES / "journal-version-1"


def stored(folder):
    return [moves_of(stored_game.game) for stored_game in JournalReader(folder).games()]


@every_sensor
def test_what_is_stored_is_what_the_table_holds(sit, tmp_path, sensor):
    board = sit(sensor)
    board.play(f"{OPEN_GAME} f3e5")
    board.take_back()
    board.execute("set_tags", {"White": 'Zoë "Z"\nB'})
    board.play("d2d4 e5d4")
    board.settled()
    assert JournalReader(tmp_path).games() == [board.table.state.recorder.stored_game]


@every_sensor
def test_a_game_goes_on_after_a_restart(sit, tmp_path, sensor):
    board = sit(sensor, rotation=90)
    board.play(OPEN_GAME)
    before = board.settled().game
    board.switch_off()
    board.switch_on()
    assert board.settled().game == before
    board.take_back()
    board.play("d7d6")
    assert board.moves == "e2e4 e7e5 g1f3 d7d6"
    assert stored(tmp_path) == [board.moves]


@every_sensor
def test_a_restart_in_the_middle_of_a_move(sit, sensor):
    board = sit(sensor)
    board.play("e2e4 d7d5")
    board.wait()
    board.lift("e4")
    board.switch_off()
    board.switch_on()
    board.place("e5")
    board.play("e7e6")
    assert board.moves == "e2e4 d7d5 e4e5 e7e6"


@scanning_sensors
@pytest.mark.parametrize("meanwhile", ["d2d4", "f3e5 c6e5", "d2d4 e5d4 f1c4"])
def test_plies_played_meanwhile_are_inferred(sit, sensor, meanwhile):
    board = sit(sensor)
    board.play(OPEN_GAME)
    board.settled()
    board.switch_off()
    board.play(meanwhile)
    board.switch_on()
    game = board.settled().game
    assert moves_of(game) == f"{OPEN_GAME} {meanwhile}" or (sensor == "presence" and not game.sure)
    assert len(game.moves) == 4 + len(meanwhile.split())


def test_pieces_set_up_again_meanwhile_begin_a_new_game(sit, tmp_path):
    board = sit()
    board.play(OPEN_GAME)
    board.settled()
    board.switch_off()
    board.clear()
    board.set_up()
    board.switch_on()
    board.play("d2d4")
    assert board.moves == "d2d4"
    assert stored(tmp_path) == [OPEN_GAME, "d2d4"]


def test_the_rival_of_an_unsure_move_can_still_win_after_a_restart(sit):
    board = sit()
    board.play(TWO_VICTIMS)
    board.push_off("e4d5")
    assert board.moves.endswith("e4f5")
    board.switch_off()
    board.switch_on()
    board.play("g8h6 d5d6")
    assert board.moves == f"{TWO_VICTIMS} e4d5 g8h6 d5d6"


def test_corrections_survive_a_restart(sit):
    board = sit()
    board.play(TWO_VICTIMS)
    board.push_off("e4d5")
    board.execute("answer", "exd5")
    board.switch_off()
    board.switch_on()
    assert board.moves.endswith("e4d5") and board.table.game.sure


@every_sensor
def test_a_restart_during_review_leads_back_to_the_game(sit, tmp_path, sensor):
    board = sit(sensor)
    board.play(OPEN_GAME)
    board.execute("review", 2)
    board.follow_instructions()
    board.switch_off()
    board.switch_on()
    assert board.table.mode == "matching"
    assert board.follow_instructions()[:2] == ["Put the white knight on f3", "Put the black knight on c6"]
    assert board.moves == OPEN_GAME and stored(tmp_path) == [OPEN_GAME]


@pytest.mark.parametrize("result", ["*", "1-0"])
def test_a_later_decoder_changes_no_stored_move(sit, tmp_path, monkeypatch, result):
    board = sit()
    board.play(OPEN_GAME)
    board.execute("set_result", result)
    board.switch_off()
    monkeypatch.setattr(Moves, "play", lambda *_: None)  # one that sees no move at all
    board.switch_on()
    assert (board.moves, board.table.game.result) == (OPEN_GAME, result)
    assert stored(tmp_path) == [OPEN_GAME]


def test_a_free_game_goes_on_after_a_restart(tmp_path):
    setup = Setup(game="free", size=(3, 3), pieces=("red:fox", "blue:hen"))
    with Journal(tmp_path, setup) as journal:
        for second, reading in enumerate([("a1", "1"), ("c3", "1"), ("a1", "0"), ("b2", "1")], 1):
            journal.table.feed(2000 * second, *reading)
        journal.table.wait(20_000)
    with Journal(tmp_path, setup) as journal:
        table = journal.table
        table.scan(table.now, {"b2": "1", "c1": "1"})
        table.wait(table.now + 5000)
    assert stored(tmp_path) == ["a1b2 c3c1"]
    assert table.game.moves[1].piece == "blue:hen"


def test_another_board_begins_another_game(sit, tmp_path):
    board = sit()
    board.play(OPEN_GAME)
    board.settled()
    board.switch_off()
    with Journal(tmp_path, Setup(sensor="touch")) as journal:
        assert not journal.table.game.moves and "kept but not resumed" in journal.warnings[0]
    assert stored(tmp_path) == [OPEN_GAME]


def test_a_journal_cut_at_any_byte_opens_with_all_that_was_whole(sit, tmp_path):
    board = sit()
    sizes = {}
    for move in OPEN_GAME.split():
        board.play(move)
        board.settled()
        (path,) = JournalReader(tmp_path).files()
        sizes[path.stat().st_size] = len(board.table.game.moves)
    board.switch_off()
    whole = path.read_bytes()
    for cut in (*range(30), *range(30, len(whole), 53)):
        folder = tmp_path / str(cut)
        folder.mkdir()
        torn = whole[:cut] + b"\0" * (cut % 2 * 300)
        (folder / path.name).write_bytes(torn)
        with Journal(folder) as journal:
            moves = [move.move for move in journal.table.game.moves]
            is_torn = whole.index(b"\n") < cut and b"\n" not in whole[cut - 1 : cut + 1]
            assert not is_torn or "cut off" in journal.warnings[0]
        assert len(moves) >= max((plies for size, plies in sizes.items() if size <= cut), default=0)
        assert moves == OPEN_GAME.split()[: len(moves)]
        assert (folder / path.name).read_bytes() == torn, "a file is never rewritten"


def test_a_damaged_line_costs_no_move_of_the_game_in_progress(sit, tmp_path):
    board = sit()
    board.play(OPEN_GAME)
    board.settled()
    board.switch_off()
    (path,) = JournalReader(tmp_path).files()
    path.write_bytes(path.read_bytes().replace(b'"e7e5"', b'"e7e6"'))
    listed = games(tmp_path, "--format", "pgn")
    assert "the record is damaged" in listed.stderr and "e6" not in listed.stdout
    board.switch_on()
    assert board.moves == OPEN_GAME


@pytest.mark.parametrize("failing", ["write", "fsync"])
def test_a_full_disk_is_named_and_what_waited_is_stored_later(sit, tmp_path, monkeypatch, failing):
    board = sit()
    board.play("e2e4")
    board.settled()
    write = os.write

    def full(handle, data=b""):
        write(handle, data[:7])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, failing, full)
        board.folder, journal, board.journal = None, board.journal, None
        board.play("e7e5 g1f3")
        board.settled()
        for _ in range(2):
            with pytest.raises(JournalError, match="is full: free some space"):
                journal.save()
        board.journal = journal
        assert stored(tmp_path)[0].startswith("e2e4")
    journal.save()
    reader = JournalReader(tmp_path)
    assert [moves_of(stored_game.game) for stored_game in reader.games()] == [
        "e2e4 e7e5 g1f3"
    ] and not reader.warnings


def test_a_move_is_synced_before_save_returns(sit, monkeypatch):
    board = sit()
    board.play("e2e4")
    board.settled()
    synced = []
    monkeypatch.setattr(os, "fsync", lambda handle: synced.append(stored(board.folder)))
    board.play("e7e5")
    board.settled()
    assert synced[-1] == ["e2e4 e7e5"]


def test_a_folder_has_one_writer(tmp_path):
    with Journal(tmp_path), pytest.raises(JournalError, match="another piecetrack is recording"):
        Journal(tmp_path)
    Journal(tmp_path).close()


def test_a_later_version_is_refused_and_left_alone(tmp_path):
    (tmp_path / "000001.journal").write_text("piecetrack journal 5\nanything\n")
    for _ in range(2):
        with pytest.raises(JournalError, match="version 5: update piecetrack"):
            Journal(tmp_path)
    assert games(tmp_path).exit_code == 1


def test_games_lists_and_exports(sit, tmp_path):
    board = sit()
    board.play(OPEN_GAME)
    board.execute("set_tags", {"White": 'A "B"] {x}\x1b[2J'})
    board.execute("set_result", "1-0")
    board.clear()
    board.set_up()
    board.play("d2d4")
    board.settled()

    listing = games(tmp_path).stdout.splitlines()
    assert [row.split()[0] for row in listing] == ["Game", "1", "2"] and "\x1b" not in listing[1]
    first, second = map(json.loads, games(tmp_path, "--format", "jsonl").stdout.splitlines())
    assert (first["result"], first["position"]["f3"], second["moves"][0]["move"]) == (
        "1-0",
        "white:N2",
        "d2d4",
    )
    pgn = games(tmp_path, "1", "--format", "pgn").stdout
    assert r'[White "A \"B\"] {x}?[2J"]' in pgn and "d4" not in pgn and "????" not in pgn
    for number, moves in ("1", OPEN_GAME), ("2", "d2d4"):
        path = tmp_path / "report.csv"
        path.write_text(games(tmp_path, number, "--format", "trace").stdout)
        with open_trace(path) as trace:
            assert [moves_of(game) for game in decode(trace, trace.setup)] == [moves]
            assert not trace.warnings
    assert 'set_result {"result": "1-0"}' in games(tmp_path, "1", "--format", "trace").stdout
    missing = games(tmp_path, "7")
    assert missing.exit_code == 1 and "has no game 7" in missing.stderr


@every_sensor
def test_a_game_that_was_asked_for_has_its_own_time_and_readings(sit, tmp_path, sensor):
    board = sit(sensor)
    board.play("e2e4 e7e5")
    board.wait(600_000)
    asked = board.now
    board.execute("new_game")
    if sensor != "touch":
        board.carry("e4e2", "e5e7")
    board.play("d2d4 d7d5")
    game = board.settled().game
    assert asked < game.began_ms < game.moves[0].done_ms
    for number, moves in ("1", "e2e4 e7e5"), ("2", "d2d4 d7d5"):
        path = tmp_path / "report.csv"
        path.write_text(games(tmp_path, number, "--format", "trace").stdout)
        with open_trace(path) as trace:
            assert [moves_of(game) for game in decode(trace, trace.setup)] == [moves]


def test_an_empty_folder_lists_nothing(tmp_path):
    listed = games(tmp_path / "none", "--format", "jsonl")
    assert (listed.exit_code, listed.stdout) == (0, "") and not (tmp_path / "none").exists()


def test_version_1_opens_whole(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "games")
    first, second = JournalReader(folder).games()
    assert (moves_of(first.game), first.game.result) == (f"{TWO_VICTIMS} e4f5 g8f6", "1-0")
    assert (first.tags["White"], first.game.off, first.game.sure) == ("Zoë", ("black:P6",), True)
    assert (moves_of(second.game), second.game.position["d4"]) == ("d2d4 d7d5", "white:P4")
    with Journal(folder) as journal:
        table = journal.table
        table.feed(table.now + 1000, "c2", "0")
        table.feed(table.now + 400, "c4", "1")
        table.wait(table.now + 1000)
        assert not journal.warnings
    assert stored(folder)[1] == "d2d4 d7d5 c2c4"


@pytest.mark.parametrize(
    ("old", "result", "new"),
    [
        (OPEN_GAME, "*", "e2e4"),
        ("e2e4 e7e5", "*", "d2d4 d7d5"),
        (OPEN_GAME, "*", "e2e4 e7e5"),
        (OPEN_GAME, "1-0", "d2d4"),
    ],
)
def test_a_game_begun_meanwhile_is_a_new_one(sit, tmp_path, old, result, new):
    board = sit()
    board.play(old)
    board.execute("set_result", result)
    board.switch_off()
    board.clear()
    board.set_up()
    board.play(new)
    board.switch_on()
    board.settled()
    assert stored(tmp_path) == [old, new]


def test_a_result_goes_with_the_mate_that_is_corrected_away(sit):
    board = sit()
    board.play("f2f3 e7e5 g2g4 d8h4")
    board.settled()
    board.switch_off()
    board.switch_on()
    board.execute("correct", 3, "Qg5")
    assert (board.moves, board.table.game.result) == ("f2f3 e7e5 g2g4 d8g5", "*")


def test_a_forfeit_is_dated(tmp_path):
    with Journal(tmp_path) as journal:
        journal.table.set_tags({"White": "Ana"})
        journal.table.set_result("1-0")
    assert GameStore(tmp_path).game(1).tags.keys() == {"White", "Date", "Time"}
