"""Every version of the journal opens and can be edited, and a ply costs as much late in a game as early."""

import asyncio
import re
import shutil
from dataclasses import replace

import pytest
from journals import make_game
from paths import SAMPLES
from scripted_board import moves_of

from piecetrack import Journal, Setup, Unexplained
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.record.edits import from_moves
from piecetrack.record.stored_game import StoredGame, changes
from piecetrack.record.variations import PlayedLine, with_lines
from piecetrack.server.session import Session
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.reader import JournalReader
from piecetrack.storage.records import from_line, to_line
from piecetrack.storage.revisions import stored_game_record
from piecetrack.table.commands.editing import EditGame, UndoEdit

FOLDERS = [*sorted(SAMPLES.glob("journal-version-*")), *sorted(SAMPLES.glob("release-0.1/*/"))]


def edit_offline(folder, command):
    async def edit():
        with Journal.for_editing(folder) as journal:
            async with Session(journal, lambda: 0) as session:
                await session.execute(command)

    asyncio.run(edit())


def resumed(folder):
    saved = JournalReader(folder).last_saved_state()
    point = saved.resume_point
    cells = {cell: state for cell, state in saved.cells.items() if state != "0"}
    return saved.stored_game.number, saved.next_number, point.default_setup, point.state, cells


def test_version_2_opens_whole(tmp_path):
    store = GameStore(shutil.copytree(SAMPLES / "journal-version-2", tmp_path / "games"))
    first, second, third = map(store.game, (1, 2, 3))
    (variation,) = first.game.variations
    assert (moves_of(first.game), moves_of(variation)) == ("e2e4 e7e5 g1f3 d7d6", "b8c6")
    assert (first.game.result, first.game.final, first.tags["White"]) == ("1-0", True, "Zoë")
    assert first.undo and second.deleted and moves_of(third.game) == "c2c4" and not store.warnings
    with Journal(store.folder) as journal:
        assert moves_of(journal.table.game) == "c2c4" and not journal.warnings


def test_version_3_opens_whole(tmp_path):
    store = GameStore(shutil.copytree(SAMPLES / "journal-version-3", tmp_path / "games"))
    first, second = (store.game(number).game for number in (1, 2))
    assert [move.confidence for move in first.moves] == [1.0, 0.97, 0.62] and first.missed == ("f3",)
    assert [move.text for move in first.variations[0].continuation] == ["f8b4", "a3"]
    assert [(move.text, move.legal) for move in second.continuation] == [("c1f4", False), ("e5", True)]
    assert second.unexplained[0].then == ("e5",) and not store.warnings


def test_version_4_opens_with_its_clock(tmp_path):
    store = GameStore(shutil.copytree(SAMPLES / "journal-version-4-clock", tmp_path / "games"))
    first, second = store.game(1), store.game(2)
    assert (moves_of(first.game), moves_of(second.game)) == ("e2e4 e7e5 g1f3 b8c6 f1b5", "c2c4 c7c5")
    assert first.clock.control.pgn == second.clock.control.pgn == "180+2" and not store.warnings
    assert re.findall(r"%clk 0:03:0(.)", stored_game_to_text(first)) == list("21335")


def test_a_move_of_the_first_release_is_certain_or_unrated():
    games = [
        each.game for folder in FOLDERS if "release" in str(folder) for each in JournalReader(folder).games()
    ]
    assert {(move.sure, move.confidence) for game in games for move in game.moves} == {
        (True, 1.0),
        (False, 0.5),
    }


@pytest.mark.parametrize("sample", FOLDERS, ids=lambda path: path.name)
def test_every_sample_can_be_edited_and_resumes_as_before(tmp_path, sample):
    folder = shutil.copytree(sample, tmp_path / "games")
    store, before = GameStore(folder), resumed(folder)
    for old in store.games():
        edit_offline(folder, EditGame(game=old.number, tags={"Round": "7"}, result="0-1"))
        new = store.game(old.number)
        assert (new.tags["Round"], new.game.result) == ("7", "0-1")
        edit_offline(folder, UndoEdit(game=old.number))
        new = store.game(old.number)
        assert (new.tags, new.game.result) == (old.tags, old.game.result)
        assert (moves_of(new.game), new.game.position) == (moves_of(old.game), old.game.position)
    assert resumed(folder) == before and not store.warnings
    for old in store.games():
        edit_offline(folder, EditGame(game=old.number, deleted=True))
    assert not store.games() and resumed(folder)[1] == before[1]
    for path in sample.glob("*.journal"):
        assert (folder / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("played", ["", "d2d4"])
def test_an_offline_edit_of_an_earlier_game_leaves_the_table_and_the_numbers_alone(sit, tmp_path, played):
    board = sit()
    board.play("e2e4")
    board.execute("new_game")
    board.carry("e4e2")
    board.play(played)
    board.settled()
    board.switch_off()
    edit_offline(tmp_path, EditGame(game=1, ply=0, move="c4"))
    board.switch_on()
    board.play("d7d5" if played else "d2d4 d7d5")
    board.execute("new_game")
    assert [moves_of(each.game) for each in GameStore(tmp_path).games()] == ["c2c4", "d2d4 d7d5"]
    recorder = board.table.state.recorder
    assert recorder.stored_game.number == 3 and recorder.held_game(1) in (None, GameStore(tmp_path).game(1))


def test_a_game_that_is_deleted_offline_is_not_resumed_and_keeps_its_number(sit, tmp_path):
    board = sit()
    board.play("e2e4")
    board.settled()
    board.switch_off()
    edit_offline(tmp_path, EditGame(game=1, deleted=True))
    board.switch_on()
    board.carry("e4e2")
    board.play("d2d4")
    assert board.moves == "d2d4" and [each.number for each in GameStore(tmp_path).games()] == [2]


def test_a_revision_holds_only_the_ply_that_was_played_or_taken_back():
    game = from_moves(
        Setup(game="free", size=(2, 2), pieces=("a:b",), start="a1"), ["a1b1", "b1a1"] * 60
    ).game

    def version(plies, other):
        line = replace(game, moves=game.moves[:plies])
        return StoredGame(1, Setup(), with_lines(line, [PlayedLine(game.moves[:other], "takeback")]))

    steps = ((118, 0), (119, 0)), ((9, 119), (8, 119)), ((8, 119), (9, 119)), ((8, 118), (8, 119))
    assert max(len(to_line(stored_game_record(version(*b), 1, version(*a)))) for a, b in steps) < 300


def test_a_revision_holds_only_the_move_that_was_rated_anew_or_that_continued():
    stored = make_game(1, "Nf3 Nf6 Ng1 Ng8 " * 30)
    first, *later = stored.game.moves

    def continued(plies):
        continuation = (replace(first, legal=False), *later[:plies])
        then = tuple(move.text for move in continuation[1:])
        entry = Unexplained(0, (), "an illegal move stands", then, "illegal-move")
        return replace(stored, game=replace(stored.game, continuation=continuation, unexplained=(entry,)))

    rated = replace(stored, game=replace(stored.game, moves=(replace(first, confidence=0.98), *later)))
    for before, after in (stored, rated), (continued(100), continued(101)):
        assert len(to_line(stored_game_record(after, 1, before))) < 250
        assert not list(changes(before.game, after.game, 0))


def test_the_bytes_of_a_ply_and_a_review_do_not_grow_with_the_game(sit, tmp_path):
    board, sizes = sit(), []
    for file in "abcdefgh":
        board.play(
            f"{file}2{file}3 {file}7{file}6 g1f3 g8f6 f3g1 f6g8"
            if file < "f"
            else f"{file}2{file}3 {file}7{file}6"
        )
        board.settled()
        (path,) = JournalReader(tmp_path).files()
        start = path.stat().st_size
        board.execute("review", len(board.table.game.moves) - 1)
        board.execute("end_review")
        sizes.append(path.stat().st_size - start)
    records = map(from_line, path.read_bytes().splitlines(keepends=True)[3:])
    assert max(sizes[1:]) < 1.2 * sizes[0]
    assert not any(revision["whole"] for record in records for revision in record.get("games", ()))
