"""A hall's rounds, on real sessions and journals."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest
from sessions import _board_clock, play, settle, start

from piecetrack.core.errors import CommandError
from piecetrack.hardware.signals import CellStates
from piecetrack.record.setup import Setup
from piecetrack.server.hall import rounds as rounds_module
from piecetrack.server.hall import rounds_commands as c
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.rounds import Rounds
from piecetrack.server.session import Session
from piecetrack.table.commands.editing import EditGame
from piecetrack.table.commands.games import SetResult

ROUND_1 = "Event: Club\nTime control: 5400+30\nRound 1\n1 Ana - Ben\n2 Cy - Di\n"
SAMPLE = Path(__file__).parents[2] / "samples" / "rounds-version-1.json"


@pytest.fixture(autouse=True)
def time_passes_only_with_the_boards(monkeypatch):
    monkeypatch.setattr("piecetrack.server.hall.hall.Session", partial(Session, clock=lambda: 0))


@asynccontextmanager
async def opened(folder, text=None):
    if text:
        (folder / "pairings.txt").write_text(text)
    async with Hall(folder, Setup()) as hall, Rounds(hall, text and folder / "pairings.txt") as rounds:
        yield hall, rounds


async def board(hall, name, moves=""):
    session = (await hall.board(name)).session
    await start(session)
    await play(session, moves)
    return session


def listed(rounds, number=None):
    return [
        (each.tags["White"], " ".join(move.text for move in each.shown.game.moves))
        for each in rounds.games(number)
    ]


def scenario(test):
    def run(tmp_path):
        asyncio.run(test(tmp_path))

    return run


@scenario
async def test_neither_a_warm_up_nor_analysis_is_the_game(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        assert listed(rounds) == [("Ana", ""), ("Cy", "")]
        session = await board(hall, "b1", "a2a4 h7h5")
        await board(hall, "b1", "e2e4 e7e5")
        await session.execute(SetResult(result="1-0"))
        await board(hall, "b1", "d2d4")
        await rounds.settle()
        game = rounds.games()[0].stored_game
        assert (game.tags["Round"], game.tags["Event"]) == ("1.1", "Club")
        await session.execute(EditGame(game=game.number, tags={"White": "Anna"}))
        assert listed(rounds)[0] == ("Anna", "e4 e5")
    async with opened(folder, ROUND_1) as (hall, rounds):
        assert listed(rounds)[0] == ("Anna", "e4 e5")
        await rounds.execute(c.ChooseGame(pairing=1, game=game.number + 1))
        assert listed(rounds)[0] == ("Ana", "d4")


@scenario
async def test_late_pairings_and_a_game_that_outlasts_its_round(folder):
    async with opened(folder) as (hall, rounds):
        session = await board(hall, "b1", "e2e4")
        assert rounds.games()[0].tags["Board"] == "1"
        await rounds.execute(c.ImportPairings(text=ROUND_1))
        await rounds.execute(c.ImportPairings(text="1 Di - Ana\n2 Ben - Cy"))
        await play(session, "e7e5")
        assert (rounds.current, rounds.game_at("b1").round, listed(rounds)[0]) == (2, 1, ("Di", ""))
        await session.execute(SetResult(result="0-1"))
        await board(hall, "b1", "c2c4")
    async with opened(folder) as (hall, rounds):
        assert (listed(rounds, 1)[0], listed(rounds)[0]) == (("Ana", "e4 e5"), ("Di", "c4"))


@scenario
async def test_the_arbiters_changes_outlast_restarts_and_a_changed_file(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        await board(hall, "b1", "e2e4")
        await rounds.execute(c.NumberBoard(board="B1", number=2))
        await rounds.execute(c.SwapColours(pairing=2))
        await rounds.execute(c.SetForfeit(pairing=1, result="0-1"))
        for wrong in (
            c.NumberBoard(board="b9", number=1),
            c.StartRound(round=7),
            c.EditPairing(pairing=1, tags={"White": ""}),
            c.SwapColours(pairing=2, seen_white="Cy"),
        ):
            with pytest.raises(CommandError):
                await rounds.execute(wrong)
    async with opened(folder, ROUND_1.replace("Di", "Dina") + "3 Ed - Fay") as (hall, rounds):
        assert listed(rounds) == [("Ana", ""), ("Dina", "e4"), ("Ed", "")]
        assert rounds.games()[0].shown.game.result == "0-1"
        await rounds.execute(c.NumberPairing(pairing=3, number=2))
        assert listed(rounds) == [("Ana", ""), ("Ed", "e4"), ("Dina", "")]
    async with opened(folder, "nonsense") as (hall, rounds):
        assert len(rounds.games()) == 3 and "not a pairing" in rounds.warnings[0]


@pytest.mark.parametrize("standing", [True, False])
def test_a_game_moves_whole_and_a_kill_loses_nothing(tmp_path, monkeypatch, standing):
    folder, copies, write = tmp_path / "hall", [], rounds_module.write_schedule
    folder.mkdir()

    def copying(folder, data):
        copies.append(
            shutil.copytree(folder, tmp_path / str(len(copies)), ignore=shutil.ignore_patterns(".*"))
        )
        write(folder, data)

    async def run():
        async with opened(folder, ROUND_1) as (hall, rounds):
            old = await board(hall, "b1", "e2e4 e7e5 g1f3")
            spare, before = (await hall.board("spare")).session, old.update.stored_game
            cells = dict.fromkeys(before.game.position if standing else (), "1")
            spare.receive([CellStates(cells, 0, next(_board_clock), whole=True)])
            await settle(spare)
            await rounds.settle()
            with monkeypatch.context() as patch:
                patch.setattr(rounds_module, "write_schedule", copying)
                await rounds.execute(c.MoveGame(board="b1", to="spare"))
            assert spare.update.view.mode == ("play" if standing else "matching")
            while instructions := spare.update.view.instructions:
                spare.receive([CellStates({instructions[0].target: "1"}, 0, next(_board_clock))])
                await settle(spare)
            await play(spare, "b8c6")
            after = rounds.games()[0].stored_game
            assert after.clock.timing(after.game).moves[:3] == before.clock.timing(before.game).moves
            assert (after.tags, rounds.number_of("b1"), rounds.number_of("spare")) == (before.tags, None, 1)
        for each in (*copies, folder):
            async with opened(each) as (hall, rounds):
                assert listed(rounds)[0] == ("Ana", "e4 e5 Nf3" + " Nc6" * (each is folder))
                playing = [
                    name
                    for name, one in hall.boards.items()
                    if "Round" in one.session.update.stored_game.tags
                ]
                assert playing == [rounds.games()[0].board]

    asyncio.run(run())
    assert len(copies) >= 3


@scenario
async def test_a_file_of_version_1_opens(folder):
    shutil.copy(SAMPLE, folder / "rounds.json")
    async with opened(folder) as (_, rounds):
        game = rounds.games()[0]
        assert (game.tags["Round"], game.tags["White"], game.tags["TimeControl"]) == ("2.1", "Anna", "900+10")
        assert rounds.number_of("b7") == 1
        assert rounds.games()[1].shown.game.result == "0-1"


@scenario
async def test_an_added_pairing_names_its_game_and_a_removed_one_leaves_it_stored(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        await rounds.execute(c.AddPairing(white="Ed", black="Fay"))
        for wrong in (c.AddPairing(white="Ed", black="Fay"), c.AddPairing(white="G", black="H", number=1)):
            with pytest.raises(CommandError):
                await rounds.execute(wrong)
        await board(hall, "b3", "e2e4")
        await rounds.settle()
        tags = rounds.games()[2].stored_game.tags
        assert (tags["White"], tags["Round"], tags["TimeControl"]) == ("Ed", "1.3", "5400+30")
        await rounds.execute(c.RemovePairing(pairing=3))
        with pytest.raises(CommandError):
            await rounds.execute(c.RemovePairing(pairing=3))
    async with opened(folder, ROUND_1) as (hall, rounds):
        assert listed(rounds) == [("Ana", ""), ("Cy", "")]
        kept = hall.boards["b3"].session.update.stored_game
        assert ([move.text for move in kept.game.moves], kept.tags.get("White")) == (["e4"], None)


@scenario
async def test_a_rounds_time_control_sets_the_clock_of_each_game(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        await board(hall, "b1", "e2e4")
        await rounds.execute(c.SetTimeControl(time_control="900+10"))
        with pytest.raises(CommandError):
            await rounds.execute(c.SetTimeControl(time_control="soon"))
        await board(hall, "b2", "d2d4")
        await rounds.settle()
    async with opened(folder, ROUND_1) as (hall, rounds):
        assert [each.stored_game.clock.control.pgn for each in rounds.games()] == ["900+10"] * 2


@scenario
async def test_a_board_that_opens_late_brings_back_its_pairings_game(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        session = await board(hall, "b1", "e2e4 e7e5")
        await session.execute(SetResult(result="1-0"))
        for later in ("d2d4", "c2c4"):
            await board(hall, "b1", later)
    (folder / "boards/b1").rename(folder / "away")
    async with opened(folder, ROUND_1) as (hall, rounds):
        (folder / "away").rename(folder / "boards/b1")
        await hall.board("b1")
        await rounds.settle()
        assert listed(rounds) == [("Ana", "e4 e5"), ("Cy", "")]
        assert "White" not in hall.boards["b1"].session.update.stored_game.tags


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 Cy - Di\n2 Ana - Ben", [("Cy", "e4"), ("Ana", "d4")]),
        ("Cy - Di\nAna - Ben", [("Cy", "d4"), ("Ana", "e4")]),
        ("1 Ed - Fay\n2 Ana - Ben\n3 Cy - Di", [("Ed", ""), ("Ana", "e4"), ("Cy", "d4")]),
    ],
)
def test_pairings_that_are_renumbered_by_an_import_in_mid_play(tmp_path, text, expected):
    async def run():
        async with opened(tmp_path, ROUND_1) as (hall, rounds):
            await board(hall, "b1", "e2e4")
            await board(hall, "b2", "d2d4")
            await rounds.execute(c.ImportPairings(text=text))
            assert listed(rounds) == expected
        async with opened(tmp_path, ROUND_1) as (hall, rounds):
            assert listed(rounds) == expected

    asyncio.run(run())


@scenario
async def test_an_imported_forfeit_replaces_a_warm_up_but_not_a_played_game(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        await board(hall, "b1", "e2e4")
        await (await board(hall, "b2", "d2d4")).execute(SetResult(result="0-1"))
        await rounds.execute(c.ImportPairings(text="Round 1\n1 Ana - Ben +/-\n2 Cy - Di +/-"))
        assert listed(rounds) == [("Ana", ""), ("Cy", "d4")]
        outcomes = [(each.pairing.forfeit, each.shown.game.result) for each in rounds.games()]
        assert outcomes == [("1-0", "1-0"), (None, "0-1")]


@scenario
async def test_a_round_keeps_the_last_time_control_on_every_board_until_it_is_switched_off(folder):
    async with opened(folder, ROUND_1) as (hall, rounds):
        session = await board(hall, "b1", "e2e4")
        await rounds.settle()
        await session.execute(SetResult(result="1-0"))
        await rounds.execute(c.ImportPairings(text="Round 2\n1 Di - Ana\n2 Ben - Cy"))
        await board(hall, "b1", "c2c4")
        await board(hall, "b2", "d2d4")
        await rounds.settle()
        clocks = [each.stored_game.clock for each in rounds.games()]
        assert [each and each.control.pgn for each in clocks] == ["5400+30"] * 2
        await rounds.execute(c.SetTimeControl(time_control=""))
        await rounds.settle()
        assert [each.stored_game.clock for each in rounds.games()] == [None, None]
        assert rounds.games(1)[0].stored_game.clock.control.pgn == "5400+30"
