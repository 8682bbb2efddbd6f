"""Lists, searches and fetches agree with the journal, whatever happens to its files or to the index."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from journals import line_of, make_game, write_file

from piecetrack import CommandError
from piecetrack.storage import index
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.reader import JournalReader
from piecetrack.storage.summary import summary_of

NAMES = ["Ana", "Straße", "100%", "a_b", 'O\'Neil "Jo"', "ΣΟΦΟΣ"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its files count as old, so that they are indexed."""
    monkeypatch.setattr(index, "_COARSEST_FILE_TIME_NS", 0)
    for number, name in enumerate(NAMES, 1):
        os.utime(write_file(tmp_path, number, make_game(number, White=name)), (0, 0))
    return tmp_path


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that have been read for the index."""
    names, entry = [], index._entry
    monkeypatch.setattr(index, "_entry", lambda path, *rest: names.append(path.name) or entry(path, *rest))
    return names


def numbers(summaries):
    return [summary.number for summary in summaries]


def assert_true_to_the_journal(store):
    truth = JournalReader(store.folder).games()
    for each in store, GameStore(store.folder):
        assert each.summaries() == [*map(summary_of, truth)]
        assert each.games() == truth == [each.game(stored_game.number) for stored_game in truth]


@pytest.mark.parametrize(
    ("text", "found"),
    [("aNA", [1]), ("STRASSE", [2]), ("%", [3]), ("_", [4]), ("'", [5]), ('"jo', [5]), ("σοφος", [6])],
)
def test_find_takes_plain_text_in_any_case(folder, text, found):
    assert numbers(GameStore(folder).summaries(text)) == found
    assert GameStore(folder).summaries("White") == []


def test_pages_and_deleted_games(folder):
    write_file(folder, 7, replace(make_game(5), deleted=True))
    store = GameStore(folder)
    assert numbers(store.summaries(limit=2)) == [4, 6]
    assert numbers(store.summaries(limit=2, before=4)) == [2, 3]
    assert numbers(store.summaries(limit=9, before=2)) == [1] and store.summaries(limit=0) == []
    assert numbers(store.summaries(deleted=True)) == [5] and store.game(5).deleted
    assert numbers(store.games(first=4)) == [4, 6]
    with pytest.raises(CommandError, match="no stored game 9"):
        store.game(9)


def test_a_new_process_reads_only_the_files_that_have_changed(folder, reads):
    GameStore(folder).summaries()
    write_file(folder, 2, make_game(2))
    reads.clear()
    GameStore(folder).summaries()
    assert reads == ["000002.journal"]


def append(path):
    path.write_bytes(path.read_bytes() + line_of(make_game(1, "d4", White="Bo")))


def replace_keeping_size_and_date(path):
    os.utime(write_file(path.parent, 1, make_game(1, White="Ada")), (0, 0))


@pytest.mark.parametrize(
    "change",
    [
        append,
        replace_keeping_size_and_date,
        os.unlink,
        lambda path: os.truncate(path, 100),
        lambda path: write_file(path.parent, 9, make_game(2, "c4"), make_game(30)),
        lambda path: path.replace(path.with_stem("000003")),
        lambda path: shutil.rmtree(path.parent),
    ],
)
def test_a_change_to_the_files_is_seen_at_once(folder, change):
    store, path = GameStore(folder), folder / "000001.journal"
    before, changed = store.summaries(), path.stat().st_ctime_ns
    while (folder / "tick").touch() or (folder / "tick").stat().st_ctime_ns == changed:
        pass  # these files count as old, so the file system's clock must have moved on
    change(path)
    assert store.summaries() != before
    assert_true_to_the_journal(store)


def test_a_file_that_has_just_changed_is_not_trusted_by_its_times(tmp_path, reads):
    write_file(tmp_path, 1, make_game(1))
    store = GameStore(tmp_path)
    assert store.summaries() == store.summaries() and len(reads) == 2


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize(
    "spoil",
    [
        os.unlink,
        lambda path: path.write_bytes(b"rubbish" * 999),
        lambda path: os.truncate(path, 5000),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"Ana"', b'"Bob"')),
        lambda path: execute(path, "DROP TABLE files; CREATE TABLE files (a, b, c); PRAGMA user_version = 9"),
        lambda path: execute(path, "UPDATE files SET entry = NULL"),
    ],
)
def test_a_spoilt_index_is_built_again(folder, spoil, reads):
    store = GameStore(folder)
    store.summaries()
    spoil(folder / index.INDEX_NAME)
    assert_true_to_the_journal(store)
    reads.clear()
    assert len(GameStore(folder).summaries()) == len(NAMES) and not reads


def test_the_entries_of_a_newer_index_are_not_used(folder, monkeypatch, reads):
    with monkeypatch.context() as patch:
        patch.setattr(index, "_FORMAT", 99)
        GameStore(folder).summaries()
    GameStore(folder).summaries()
    assert len(reads) == 2 * len(NAMES)


def test_a_locked_index_is_done_without(folder, monkeypatch):
    monkeypatch.setattr(index, "_LOCK_SECONDS", 0)
    store = GameStore(folder)
    store.summaries()
    with closing(sqlite3.connect(folder / index.INDEX_NAME)) as other:
        other.execute("BEGIN EXCLUSIVE")
        append(folder / "000001.journal")
        assert_true_to_the_journal(store)
    assert_true_to_the_journal(store)


@pytest.mark.parametrize("limit", ["query_only = ON", "max_page_count = 1"], ids=["read-only", "full"])
def test_an_index_that_cannot_be_written_is_done_without(folder, monkeypatch, limit):
    connect = sqlite3.connect

    def limited(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute(f"PRAGMA {limit}")
        return database

    monkeypatch.setattr(sqlite3, "connect", limited)
    assert_true_to_the_journal(GameStore(folder))


def test_the_index_can_be_deleted_while_a_game_is_recorded(sit, tmp_path):
    board, store = sit(), GameStore(tmp_path)
    for plies, move in enumerate(["e2e4", "e7e5", "g1f3"], 1):
        board.play(move)
        board.settled()
        assert store.summaries()[0].plies == plies
        (tmp_path / index.INDEX_NAME).unlink()
    assert not board.journal.warnings


@pytest.mark.slow
def test_several_processes_build_the_index_at_once(tmp_path):
    for number in range(1, 301):
        write_file(tmp_path, number, make_game(number))
    command = [sys.executable, "-m", "piecetrack", "games", "--data", tmp_path]
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(4)
    ]
    (output,) = {process.communicate()[0] for process in processes}
    assert len(output.splitlines()) == 301
