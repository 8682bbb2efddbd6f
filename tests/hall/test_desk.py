"""The desk of a hall in this process: what enters its queue, how it is settled, and what a restart keeps."""

import asyncio
import re
import shutil
import time
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from scripted_board import TWO_VICTIMS, ScriptedBoard

from piecetrack.core.errors import CommandError, JournalError
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.record.setup import Setup
from piecetrack.server.hall.desk.commands import AdjustClock, GiveResult, PauseAll, Settle
from piecetrack.server.hall.desk.desk import Desk
from piecetrack.server.hall.desk.log import NAME, DeskLog
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.rounds import Rounds
from piecetrack.server.hall.rounds_commands import ImportPairings, MoveGame, SetForfeit, SetTimeControl
from piecetrack.table.commands.moves import Correct
from piecetrack.web.hall.desk_json import DeskState

SAMPLE = Path(__file__).parents[1] / "samples" / "desk-version-1.jsonl"
FOOLS_MATE = "f2f3 e7e5 g2g4 d8h4"
SHUFFLE = "g1f3 g8f6 f3g1 f6g8 "


class Room:
    """A hall with one board, at which Ana plays Ben. `skipped` seconds are added to the desk's clock."""

    def __init__(self, folder, start):
        self.folder, self.skipped, self.board = folder, 0, ScriptedBoard("presence", start=start)
        self._setup, self._stack, self._sent = Setup(start=start), AsyncExitStack(), 0

    async def open(self):
        enter = self._stack.enter_async_context
        self.hall = await enter(Hall(self.folder, self._setup))
        rounds = await enter(Rounds(self.hall))
        self.desk = await enter(Desk(self.hall, rounds, lambda: time.monotonic() + self.skipped))
        self.session = (await self.hall.board("board1")).session

    async def close(self):
        await self._stack.aclose()

    async def restart(self, connected=True):
        await self.close()
        await self.open()
        if connected:
            await self.connect()

    async def connect(self, connected=True):
        self.session.receive([ConnectionStatus(connected, "said the test")])
        if connected:
            self._sent = len(self.board.readings)
            self._receive(dict.fromkeys(self.board.cells_in_use, "1"), self.board.now, whole=True)
        await self.play("")

    async def play(self, moves):
        self.board.play(moves)
        for ms, cell, state in self.board.readings[self._sent :]:
            self._receive({cell: state}, ms)
        self._sent = len(self.board.readings)
        self.board.wait(7000)
        self._receive({}, self.board.now)
        await self.session.current_view()

    def items(self, after=20):
        self.skipped += after
        return [entry.item for entry in self.desk.open_entries()]

    def tap(self, choice):
        """The command for a choice of the first item."""
        place, item, _ = self.desk.open_entries()[0]
        return Settle(**place._asdict(), key=item.key, choice=choice)

    @property
    def round_game(self):
        return self.desk.rounds.games()[0]

    @property
    def game(self):
        return self.round_game.shown.game

    def _receive(self, states, ms, whole=False):
        self.session.receive([CellStates(states, time.monotonic(), ms, whole)])


def in_room(start=None):
    def decorate(check):
        async def run(folder):
            room = Room(folder, start)
            await room.open()
            try:
                await room.desk.execute(ImportPairings(text="Ana - Ben"))
                await room.connect()
                await check(room)
            finally:
                await room.close()

        def test(tmp_path):
            asyncio.run(run(tmp_path))

        return test

    return decorate


def suggested(item):
    return [choice.label for choice in item.choices if choice.is_suggested]


@in_room()
async def test_a_doubt_is_answered_once(room):
    await room.play(TWO_VICTIMS)
    assert room.items() == []
    room.board.push_off("e4f5")
    await room.play("")
    room.board.wait(60_000)
    await room.play("h7h6")
    (item,) = room.items()
    assert {choice.label for choice in item.choices} == {"exd5", "exf5", "Dismiss"}
    tap = room.tap("exf5")
    first, second = await asyncio.gather(
        room.desk.execute(tap), room.desk.execute(tap), return_exceptions=True
    )
    assert first is None and isinstance(second, CommandError)
    assert (room.game.moves[4].text, room.game.sure, room.items()) == ("exf5", True, [])
    entry = DeskLog(room.folder).entries[-1]
    assert (entry.board, entry.number, entry.decision) == ("board1", 1, "exf5")


@in_room()
async def test_an_illegal_move_that_stands_is_one_item_and_the_game_still_gets_its_result(room):
    await room.play("e2e4 e7e5 c1f4")
    assert room.items()[0].detail == "Ana (White) played 2. Bc1-f4: the pawn on d2 is in the way."
    await room.desk.execute(room.tap("Let it stand"))
    await room.play("d7d6 g1f3")
    assert room.items() == []
    await room.restart()
    assert room.items() == []
    await room.desk.execute(GiveResult(game=room.round_game.key, result="1-0", seen_result="*"))
    assert (room.game.result, len(room.game.continuation), room.items()) == ("1-0", 3, [])


@in_room()
async def test_a_restored_position_is_played_on_and_the_same_move_again_is_a_second_offence(room):
    await room.play("e2e4 e7e5 c1f4 d7d6")
    assert room.items()[0].title == "White's first illegal move"
    await room.desk.execute(room.tap("Restore the position"))
    await room.play("d6d7 f4c1")
    await room.restart()
    assert room.items() == []
    await room.play("c1f4")
    assert room.items()[0].title == "White's second illegal move"
    assert room.game.result == "*"
    await room.desk.execute(room.tap("0-1"))
    assert (room.game.result, room.items()) == ("0-1", [])


@in_room()
async def test_pieces_that_are_not_put_back_stay_in_the_queue_with_what_to_move(room):
    await room.play("e2e4 e7e5 c1f4")
    room.items()
    await room.desk.execute(room.tap("Restore the position"))
    (item,) = room.items()
    assert item.title == "Put the pieces right" and "f4 to c1" in item.detail
    await room.play("f4c1")
    assert room.items() == []
    await room.play("c1f4")
    room.items()
    await room.desk.execute(room.tap("Restore the position"))
    await room.desk.execute(GiveResult(game=room.round_game.key, result="0-1", seen_result="*"))
    assert room.items() == []


@in_room()
async def test_a_result_tapped_by_mistake_before_the_first_move_loses_no_move(room):
    await room.desk.execute(GiveResult(game=room.round_game.key, result="1-0", seen_result="*"))
    await room.play("e2e4 e7e5")
    await room.desk.execute(GiveResult(game=room.round_game.key, result="*", seen_result="1-0"))
    await room.play("g1f3")
    assert (room.game.result, [move.text for move in room.game.moves]) == ("*", ["e4", "e5", "Nf3"])


@in_room()
async def test_a_game_that_its_board_missed_gets_a_result_and_no_forfeit(room):
    await room.connect(False)
    await room.desk.execute(GiveResult(game=room.round_game.key, result="1/2-1/2", seen_result="*"))
    await room.restart()
    assert (room.game.result, room.round_game.pairing.forfeit, room.items()) == ("1/2-1/2", None, [])
    await room.desk.execute(GiveResult(game=room.round_game.key, result="*", seen_result="1/2-1/2"))
    await room.play("e2e4")
    assert (room.game.result, len(room.game.moves)) == ("*", 1)


@in_room()
async def test_a_forfeit_after_the_first_move_can_be_taken_back(room):
    await room.play("e2e4")
    await room.desk.execute(SetForfeit(pairing=room.round_game.id, result="1-0"))
    assert (room.game.result, room.items()) == ("1-0", [])
    await room.desk.execute(SetForfeit(pairing=room.round_game.id, result=None))
    assert (room.game.result, len(room.game.moves)) == ("*", 1)


@in_room()
async def test_the_log_says_which_round_started_and_whose_game_each_decision_is_about(room):
    await room.play("e2e4 e7e5 c1f4")
    room.items()
    await room.desk.execute(room.tap("Let it stand"))
    await room.hall.board("spare")
    await room.desk.execute(MoveGame(board="board1", to="spare"))
    assert [(each.decision, each.number, each.about[:9]) for each in room.desk.log.entries] == [
        ("Imported pairings", None, ""),
        ("Started round 1", None, ""),
        ("Let it stand", 1, "Ana - Ben"),
        ("Moved the game to spare", 1, "Ana - Ben"),
    ]


@in_room()
async def test_the_next_round_s_game_never_gets_the_clock_or_result_of_the_last(room):
    await room.desk.execute(SetTimeControl(time_control="5+0"))
    await room.desk.rounds.settle()
    await room.play("f2f3 e7e5")
    await room.desk.execute(ImportPairings(text="Ben - Ana", round=2))

    def shown():
        games = DeskState(room.desk).since("")["games"]
        return next(
            (each["state"], each["clock"], each["takes_result"]) for each in games if each["round"] == 2
        )

    assert shown() == ("still in use", None, True)
    await room.play("g2g4 d8h4")
    assert shown() == ("setting up", None, True)
    key = room.round_game.key
    with pytest.raises(CommandError, match="board"):
        await room.desk.execute(AdjustClock(game=key, side="white", time="1:00"))
    await room.desk.execute(GiveResult(game=key, result="1-0", seen_result="*"))
    room.board.clear()
    room.board.set_up()
    await room.play("e2e4")
    assert [room.desk.rounds.games(each)[0].shown.game.result for each in (1, 2)] == ["0-1", "1-0"]
    assert room.game.moves == ()


@in_room("4k3/8/8/8/8/8/P7/R3K3 w - - 0 1")
async def test_a_flag_against_a_bare_king_suggests_a_draw_and_imposes_nothing(room):
    await room.desk.execute(SetTimeControl(time_control="5+0"))
    await room.desk.rounds.settle()
    await room.play("a2a3 e8e7")
    assert room.items() == []
    (item,) = room.items(after=400)
    assert (item.title, suggested(item), room.game.result) == ("Flag", ["½-½"], "*")
    await room.desk.execute(room.tap("Play on"))
    more = AdjustClock(game=room.round_game.key, side="white", time="+2min", seen_adjustments=0)
    await room.desk.execute(more)
    with pytest.raises(CommandError, match="meanwhile"):
        await room.desk.execute(more)
    await room.desk.execute(PauseAll(paused=True))
    assert room.items(after=500) == []
    await room.desk.execute(PauseAll(paused=False))
    assert [item.title for item in room.items(after=500)] == ["Flag"]


@in_room()
async def test_a_claim_that_has_passed_cannot_be_tapped(room):
    await room.play("e2e4 e7e5 " + SHUFFLE * 2)
    (item,) = room.items()
    assert (item.title, suggested(item)) == ("A draw can be claimed", [])
    tap = room.tap("½-½")
    await room.play("d2d4")
    with pytest.raises(CommandError, match="meanwhile"):
        await room.desk.execute(tap)
    assert room.game.result == "*"


@in_room()
async def test_a_result_waits_through_a_restart_and_a_new_set_up_until_it_is_confirmed(room):
    await room.play(FOOLS_MATE)
    assert room.items()[0].detail == "Checkmate after 2... Qh4#."
    room.board.clear()
    room.board.set_up()
    await room.play("")
    await room.restart()
    (item,) = room.items()
    assert (item.title, suggested(item)) == ("Confirm 0-1", ["0-1"])
    await room.desk.execute(room.tap("0-1"))
    await room.restart()
    assert (room.items(), room.desk.log.entries[-1].decision) == ([], "Confirmed 0-1")


@in_room()
async def test_a_lost_board_that_was_dismissed_returns_only_if_it_is_lost_again(room):
    await room.connect(False)
    assert room.items(after=0) == []
    assert room.items()[0].title == "The board is not connected"
    await room.desk.execute(room.tap("Dismiss"))
    await room.restart(connected=False)
    assert room.items() == []
    await room.connect()
    await room.restart(connected=False)
    assert len(room.items()) == 1
    await room.desk.execute(SetForfeit(pairing=room.round_game.id, result="1-0"))
    assert room.items() == []


@in_room()
async def test_a_board_that_answers_is_not_silent_however_long_the_player_thinks(room):
    await room.play("e2e4")
    room.hall.boards["board1"].hear(time.monotonic())
    assert room.items(after=700)[0].title == "The board is silent"
    room.hall.boards["board1"].hear(time.monotonic() + room.skipped)
    assert room.items() == []


@in_room()
async def test_a_wrong_set_up_names_its_squares_and_a_failed_board_comes_first(room):
    room.board.lift("b8")
    await room.play("")
    assert room.items()[0].detail == "To put right: the black knight belongs on b8."
    room.desk.watcher.on_board_failure("board2", "the disk is full")
    assert [item.kind for item in room.items()] == ["unstored", "set-up"]
    await room.desk.execute(room.tap("Dismiss"))
    room.board.place("b8")
    await room.play("")
    assert room.items() == []


@in_room()
async def test_a_record_that_has_frozen_is_raised_however_fast_the_players_move(room):
    await room.play("e2e4 e7e5")
    await room.connect(False)
    room.board.play("a2a4 a7a5 b2b4 b7b5 c2c4 c7c5 d2d4 d7d5 f2f4 f7f5")
    await room.connect()
    for move in ("g2g3", "g7g6", "h2h3", "h7h6"):
        items = room.items(after=5)
        await room.play(move)
    assert [(item.title, item.needs_moves) for item in items] == [("The board differs from the game", True)]
    assert items[0].detail.endswith("The last move recorded is 1... e5.")
    played = "a4 a5 b4 b5 c4 c5 d4 d5 f4 f5 g3 g6 h3 h6"
    while (ply := len(room.game.moves)) < 16:
        await room.session.execute(Correct(ply=ply, move=played.split()[ply - 2]))
    await room.play("g1f3")
    assert (texts(room.game.moves), room.items()) == (f"e4 e5 {played} Nf3", [])


async def restore(room, moves):
    await room.play(moves)
    room.items()
    await room.desk.execute(room.tap("Restore the position"))


def texts(moves):
    return " ".join(move.text for move in moves)


@in_room()
async def test_players_who_make_the_legal_move_without_going_back_lose_no_move(room):
    await restore(room, "e2e4 e7e5 g1g3")
    await room.play("g3f3")
    (item,) = room.items()
    assert (item.title, item.choices, texts(room.game.moves)) == ("Put the pieces right", (), "e4 e5")
    await room.play("b8c6 f1b5")
    assert (texts(room.game.moves), room.items()) == ("e4 e5 Nf3 Nc6 Bb5", [])
    await room.restart()
    await room.play("a7a6")
    assert (texts(room.game.moves), len(room.game.variations)) == ("e4 e5 Nf3 Nc6 Bb5 a6", 0)


@in_room()
async def test_players_who_ignore_a_restored_position_are_recorded_and_raised_with_no_new_offence(room):
    await restore(room, "e2e4 e7e5 c1f4 d7d6")
    await room.restart()
    await room.play("g1f3 b8c6 b1c3")
    (item,) = room.items()
    assert (item.title, item.offender) == ("The position was not restored", None)
    assert texts(room.game.continuation[1:]) == "d6 Nf3 Nc6 Nc3"
    await room.desk.execute(room.tap("Let it stand"))
    assert room.items() == []


@in_room()
async def test_moves_that_are_undone_one_by_one_are_not_taken_for_play(room):
    await restore(room, "e2e4 e7e5 c1f4 g8f6 g1f3 f6g4 f3g5")
    await room.play("g5f3 g4f6 f3g1 f6g8")
    assert (room.game.continuation, room.items()[0].title) == ((), "Put the pieces right")
    await room.play("f4c1 d2d4")
    assert (texts(room.game.moves), room.items()) == ("e4 e5 d4", [])


@in_room()
async def test_a_game_goes_on_from_a_spare_that_was_set_up_one_move_ahead(room):
    await room.play("e2e4 e7e5 g1f3 b8c6")
    room.session, room.board = (await room.hall.board("spare")).session, ScriptedBoard("presence")
    await room.connect()
    await room.desk.execute(MoveGame(board="board1", to="spare"))
    await room.play("b8c6 e7e5 e2e4 f1c4 g1f3")
    assert texts(room.game.moves) == "e4 e5 Nf3 Nc6"
    await room.play("g8f6 d2d3")
    assert (texts(room.game.moves), room.items()) == ("e4 e5 Nf3 Nc6 Bc4 Nf6 d3", [])


@in_room()
async def test_a_pairing_with_no_board_gets_a_result_that_is_no_forfeit(room):
    await room.desk.execute(ImportPairings(text="Ana - Ben\nCy - Di"))
    game = room.desk.rounds.games()[1]
    await room.desk.execute(GiveResult(game=game.key, result="1/2-1/2", seen_result="*"))
    for stale in (
        GiveResult(game=game.key, result="1-0", seen_result="*"),
        SetForfeit(pairing=game.id, result="1-0"),
    ):
        with pytest.raises(CommandError, match="result"):
            await room.desk.execute(stale)
    await room.desk.execute(ImportPairings(text="Ana - Ben\nCy - Di +/-"))
    await room.restart()
    pgn = stored_game_to_text(room.desk.rounds.games()[1].shown)
    assert '[Result "1/2-1/2"]' in pgn and "Termination" not in pgn
    await room.desk.execute(GiveResult(game=game.key, result="*", seen_result="1/2-1/2"))
    assert room.desk.rounds.games()[1].shown.game.result == "*"


@in_room()
async def test_the_desk_shows_the_time_control_in_force_wherever_it_came_from(room):
    async def after(text, round):
        await room.desk.execute(ImportPairings(text=text, round=round))
        return DeskState(room.desk).since("")["time_control"]

    assert await after("Time control: 15+10\nAna - Ben", 2) == "15 min + 10 s"
    assert await after("Ben - Ana", 3) == "15 min + 10 s"
    unclear = '[White "Ana"]\n[Black "Ben"]\n[TimeControl "10+0"]\n\n*'
    assert re.match("no clock, since .10.0. may be minutes or seconds", await after(unclear, 4))


@in_room()
async def test_a_loss_on_time_says_so_until_another_result_replaces_it(room):
    await room.desk.execute(SetTimeControl(time_control="5+0"))
    await room.desk.rounds.settle()
    await room.play("e2e4 e7e5")
    room.items(after=400)
    await room.desk.execute(room.tap("0-1"))
    assert '[Termination "time forfeit"]' in stored_game_to_text(room.round_game.shown)
    await room.desk.execute(GiveResult(game=room.round_game.key, result="1-0", seen_result="0-1"))
    assert "Termination" not in room.round_game.tags


@in_room()
async def test_a_record_that_freezes_after_an_illegal_move_was_let_stand_is_raised(room):
    await room.play("e2e4 e7e5 c1f4 d7d6")
    room.items()
    await room.desk.execute(room.tap("Let it stand"))
    await room.connect(False)
    room.board.play("a2a4 a7a5 b2b4 b7b5 c2c4 c7c5 g2g4 g7g5 h2h4 h7h5")
    await room.connect()
    for move in ("g1f3", "g8f6", "b1c3", "b8c6"):
        items = room.items(after=5)
        await room.play(move)
    assert [item.title for item in items] == ["The board differs from the game"]


def test_the_log_of_version_1_is_read_and_added_to_after_a_cut_off_line(tmp_path):
    shutil.copy(SAMPLE, tmp_path / NAME)
    with (tmp_path / NAME).open("a") as stream:
        stream.write('{"version": 1, "ti')
    before, log = (tmp_path / NAME).read_bytes(), DeskLog(tmp_path)
    assert [entry.decision for entry in log.entries] == ["Imported pairings", "Let it stand"]
    log.entries.append(log.entries[0].model_copy(update={"decision": "Started round 2"}))
    asyncio.run(log.write())
    assert (tmp_path / NAME).read_bytes().startswith(before)
    assert DeskLog(tmp_path).entries == log.entries


def test_a_log_that_cannot_be_written_says_so_and_loses_nothing(tmp_path):
    log = DeskLog(tmp_path)
    (tmp_path / NAME).mkdir()
    shutil.copy(SAMPLE, tmp_path / NAME / NAME)
    log.entries += DeskLog(tmp_path / NAME).entries
    asyncio.run(log.write())
    assert "can't be written" in log.error
    shutil.rmtree(tmp_path / NAME)
    asyncio.run(log.write())
    assert (log.error, DeskLog(tmp_path).entries) == (None, log.entries)


def test_a_later_log_is_refused(tmp_path):
    (tmp_path / NAME).write_text('{"version": 2}\n')
    with pytest.raises(JournalError, match="update piecetrack"):
        DeskLog(tmp_path)
