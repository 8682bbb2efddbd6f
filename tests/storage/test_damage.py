"""A damaged line, or a folder that is deleted while recording, is noticed and costs as little as it can."""

import os
import shutil

import pytest
from journals import games, make_game, write_file
from paths import SAMPLES
from scripted_board import OPEN_GAME, moves_of

from piecetrack import Journal, JournalError
from piecetrack.record.history import History
from piecetrack.storage.data_folder import FolderInUseError
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.reader import JournalReader
from piecetrack.storage.records import from_line

OLD_FOLDERS = [SAMPLES / "journal-version-1", *sorted(SAMPLES.glob("release-0.1/*/"))]
DAMAGES = {
    "one byte": lambda line: line[: len(line) // 2] + b"~" + line[len(line) // 2 + 1 :],
    "its end": lambda line: line[:-1] + b"~",
    "all of it": lambda line: b"\xff" * (len(line) - 1) + b"\n",
}


def each_damaged_line(folder, damage):
    """Damage each line in turn, and yield it."""
    for path in JournalReader(folder).files():
        lines = path.read_bytes().splitlines(keepends=True)
        for number, line in enumerate(lines):
            path.write_bytes(b"".join([*lines[:number], DAMAGES[damage](line), *lines[number + 1 :]]))
            yield line
        path.write_bytes(b"".join(lines))


@pytest.mark.parametrize("damage", DAMAGES)
def test_one_damaged_line_costs_no_part_of_a_game(tmp_path, damage):
    folder = shutil.copytree(SAMPLES / "journal-version-2", tmp_path / "games")
    whole = JournalReader(folder).games()
    for _ in each_damaged_line(folder, damage):
        reader = JournalReader(folder)
        assert reader.games() == whole and reader.last_saved_state().stored_game == whole[-1]


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("sample", OLD_FOLDERS, ids=lambda path: path.name)
def test_in_version_1_it_costs_at_most_what_it_held(tmp_path, sample, damage):
    folder = shutil.copytree(sample, tmp_path / "games")
    whole = GameStore(folder).games()
    for line in each_damaged_line(folder, damage):
        store = GameStore(folder)
        found = {each.number: each for each in store.games()}
        held = from_line(line).get("games", []) if b"{" in line and damage != "its end" else []
        assert store.warnings or not held
        for true in whole:
            own = [revision for revision in held if revision["number"] == true.number]
            if not own:
                assert found[true.number] == true
                continue
            lost = {move["done_ms"] for revision in own for move in revision["moves"]}
            kept = {(move.move, move.done_ms) for move in true.game.moves if move.done_ms not in lost}
            if true.number not in found:  # the line held all its moves, or the only copy of its setup
                assert not kept or (damage == "all of it" and own[0]["whole"])
                continue
            game = found[true.number].game
            left_out = sum(len(entry.then) for entry in game.unexplained if "journal" in entry.reason)
            assert len(kept - {(move.move, move.done_ms) for move in game.moves}) <= left_out
            assert not left_out or damage == "all of it"
            if sample.name != "own-rules":
                assert History(found[true.number].setup, game).last


@pytest.mark.parametrize("damage", ["one byte", "all of it"])
@pytest.mark.parametrize("lost", [b'"whole":true', b'"move":"e7e5"'])
def test_a_game_that_has_lost_a_record_is_pieced_together_and_goes_on(sit, tmp_path, damage, lost):
    board = sit()
    board.play(OPEN_GAME)
    board.settled()
    board.switch_off()
    (path,) = JournalReader(tmp_path).files()
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(DAMAGES[damage](line) if lost in line else line for line in lines))
    game = GameStore(tmp_path).game(1).game
    assert moves_of(game) == OPEN_GAME and not game.sure
    assert "game 1 has lost a record" in games(tmp_path).stderr
    board.switch_on()
    board.play("d2d4")
    assert board.moves == f"{OPEN_GAME} d2d4" and len(GameStore(tmp_path).games()) == 1


@pytest.mark.parametrize("size", [0, 21, 200])
def test_a_game_that_is_cut_away_in_an_earlier_file_is_reported(tmp_path, size):
    os.truncate(write_file(tmp_path, 1, make_game(1)), size)
    write_file(tmp_path, 2, make_game(2))
    assert "000001.journal" in games(tmp_path).stderr


def last_file(folder):
    return JournalReader(folder).files()[-1]


def put_back(folder, backup):
    shutil.rmtree(folder)
    shutil.copytree(backup, folder)


@pytest.mark.parametrize(
    "remove",
    [
        lambda folder, _: shutil.rmtree(folder),
        lambda folder, _: last_file(folder).unlink(),
        lambda folder, _: os.truncate(last_file(folder), 30),
        lambda folder, _: (folder / "lock").unlink(),
        lambda folder, backup: shutil.copytree(backup, folder, dirs_exist_ok=True),
        put_back,
    ],
)
def test_files_that_go_while_recording_are_reported_and_written_again(
    sit, tmp_path, tmp_path_factory, remove
):
    board = sit()
    board.play("e2e4")
    board.execute("new_game")
    board.carry("e4e2")
    board.play("d2d4")
    board.settled()
    backup = shutil.copytree(tmp_path, tmp_path_factory.mktemp("backup") / "games")
    board.play("d7d5")
    board.settled()
    remove(tmp_path, backup)
    with pytest.raises(JournalError, match="was deleted or replaced"):
        board.execute("set_tags", {"White": "Ana"})
    board.journal.save()
    first, second = GameStore(tmp_path).games()
    assert (moves_of(first.game), moves_of(second.game), second.tags["White"]) == ("e2e4", "d2d4 d7d5", "Ana")
    with pytest.raises(FolderInUseError):
        Journal(tmp_path)
    board.switch_off()
    board.switch_on()
    board.play("c2c4")
    assert board.moves == "d2d4 d7d5 c2c4"


@pytest.mark.parametrize("restarted", [False, True])
def test_a_deleted_folder_is_written_again_on_stopping(sit, tmp_path, restarted):
    board = sit()
    board.play("e2e4")
    board.settled()
    board.switch_off() if restarted else None
    journal = Journal(tmp_path) if restarted else board.journal
    journal.save()
    shutil.rmtree(tmp_path)
    journal.close()
    assert moves_of(GameStore(tmp_path).game(1).game) == "e2e4" and "deleted" in journal.warnings[-1]


def test_the_games_of_another_folder_put_in_its_place_are_not_hidden(sit, tmp_path):
    board = sit()
    board.play("e2e4")
    board.settled()
    shutil.rmtree(tmp_path)
    path = write_file(tmp_path, 1, make_game(1, "d4"))
    board.table.set_tags({"White": "Ana"})
    for cause in "deleted or replaced", "holds other games", "holds other games":
        with pytest.raises(JournalError, match=cause):
            board.journal.save()
    assert moves_of(GameStore(tmp_path).game(1).game) == "d2d4" and board.journal.unstored
    path.unlink()
    board.journal.save()
    assert moves_of(GameStore(tmp_path).game(1).game) == "e2e4"
