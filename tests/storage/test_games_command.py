"""`piecetrack games`: finding, deleted games, several folders, and the trace of an edited game."""

import json
from dataclasses import replace

import pytest
from journals import games, make_game, write_file

from piecetrack.record.stored_edits import edited
from piecetrack.record.stored_game import GameEdit
from piecetrack.storage.game_store import GameStore


def listed(result):
    return [row.split()[0] for row in result.stdout.splitlines()[1:]]


def printed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_find_and_deleted(tmp_path):
    deleted = replace(make_game(3, White="Zoë"), deleted=True)
    write_file(tmp_path, 1, make_game(1, Event="ZOË's cup"), make_game(2), deleted)
    assert listed(games(tmp_path)) == ["1", "2"]
    assert listed(games(tmp_path, "--find", "zoë")) == ["1"] == listed(games(tmp_path, 1, 2, "--find", "zoë"))
    assert listed(games(tmp_path, "--find", "zoë", "--deleted")) == ["3"]
    assert [game["number"] for game in printed(games(tmp_path, "--format", "jsonl"))] == [1, 2]
    nothing = games(tmp_path, "--find", "%")
    assert (nothing.exit_code, nothing.stdout) == (0, "") and "in a tag" in nothing.stderr
    refused = games(tmp_path, 3)
    assert refused.exit_code == 1 and "game 3 is deleted" in refused.stderr


def test_several_folders(tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    write_file(a, 1, make_game(1))
    write_file(b, 1, make_game(1, "d4"))
    assert listed(games(a, "--data", b, "--data", a)) == [str(a), str(b)]
    assert [game["trace"] for game in printed(games(a, "--data", b, "--format", "jsonl"))] == [str(a), str(b)]
    for arguments in [1], ["--format", "trace"]:
        refused = games(a, "--data", b, *arguments)
        assert refused.exit_code == 2 and "give one --data" in refused.stderr
    mistyped = games(a, "--data", tmp_path / "c")
    assert listed(mistyped) == [str(a)] and f"no folder of games at {tmp_path / 'c'}" in mistyped.stderr


def test_a_game_with_only_variations_is_listed_but_not_printed_as_json(tmp_path):
    write_file(tmp_path, 1, edited(make_game(1), GameEdit(main_line=())), make_game(2, "", "1-0"))
    assert listed(games(tmp_path)) == ["1", "2"] and "1 variation" in games(tmp_path).stdout
    assert [game["number"] for game in printed(games(tmp_path, "--format", "jsonl"))] == [2]


@pytest.mark.parametrize("then", ["nothing", "a game", "a deleted game"])
def test_a_trace_is_the_same_after_an_edit_in_a_later_file(sit, tmp_path, then):
    board = sit()
    board.play("e2e4 e7e5")
    board.execute("new_game")
    board.carry("e4e2", "e5e7")
    if then != "nothing":
        board.play("d2d4")
    recorder = board.settled().state.recorder
    before = games(tmp_path, 1, "--format", "trace").stdout
    recorder.store_earlier(edited(GameStore(tmp_path).game(1), GameEdit(tags={"White": "Ana"})))
    if then == "a deleted game":
        recorder.amend(replace(recorder.stored_game, deleted=True), board.table.now)
    board.adjust("h2")
    board.settled()
    assert GameStore(tmp_path).game(1).tags["White"] == "Ana"
    assert games(tmp_path, 1, "--format", "trace").stdout == before and ",e5,1" in before
