"""Games between a chess program and a board."""

import asyncio
from random import Random

import chess
import pytest
from scripted_board import (
    OPEN_GAME,
    PROMOTING,
    SENSORS,
    TWO_VICTIMS,
    every_sensor,
    moves_of,
    scanning_sensors,
)
from uci_table import UciTable

from piecetrack import JournalError, Light
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.plugins.uci import plugin

LONGER_GAME = f"{OPEN_GAME} f1c4 f8c5"
SHUFFLED = "nrkbbqrn/pppppppp/8/8/8/8/PPPPPPPP/NRKBBQRN w GBgb - 0 1"
CASTLING_960 = "1rk3r1/pppppppp/8/8/8/8/PPPPPPPP/1RK3R1 w GBgb - 0 1"


@pytest.fixture
def table(tmp_path):
    with UciTable(tmp_path) as table:
        yield table


def fen_after(moves):
    board = chess.Board()
    for move in moves.split():
        board.push_uci(move)
    return f"fen {board.fen()}"


def let_seconds_pass(table, seconds):
    """Timers that were set for less than this have then run."""
    table._runner.run(asyncio.sleep(seconds))
    table.rest(0)


@every_sensor
@pytest.mark.parametrize("side", [0, 1])
def test_the_board_plays_either_side(tmp_path, sensor, side):
    with UciTable(tmp_path, sensor) as table:
        table.exchange(f"{OPEN_GAME} f3e5 c6e5", side)
        assert table.moves == f"{OPEN_GAME} f3e5 c6e5"


def test_the_programs_move_is_shown_until_it_is_copied(table):
    table.go("e2e4")
    assert table.view.lights == {"e2": Light.FROM, "e4": Light.TO}
    assert table.has_said("The program plays e4. Move the white pawn from e2 to e4")
    table.play("e2e4")
    assert (table.answers(), table.view.lights) == ([], {})


def test_a_quick_reply_to_a_castling_brings_no_complaint(table):
    moves = "e2e4 d7d5 e4d5 c7c6 d5c6 g8f6 c6b7 e7e6 g1f3 f8e7 f1e2"
    table.exchange(moves)
    table.go(f"{moves} e8g8")
    for n, cell in enumerate(["e8", "g8", "h8", "f8", "e1", "g1", "h1", "f1"]):
        table.wait(500 * (cell == "e1"))
        table._read(cell, str(n % 2))
        table.rest(350)
    assert table.answers() == ["e1g1"]
    assert not table.has_said("differs")


def test_one_board_can_be_both_engines(table):
    for ply, move in enumerate(moves := OPEN_GAME.split()):
        table.go(" ".join(moves[:ply]))
        table.play(move)
        assert table.answers() == [move]


def test_a_wrong_copy_is_put_right_and_the_answer_to_it_is_not_sent(table):
    table.go("e2e4")
    table.play("e2e3")
    table.wait(300)
    table.carry("e7e5")
    assert table.answers() == []
    assert table.has_said("The program plays e4, not e3")
    table.obey()
    table.play("c7c5")
    assert (table.answers(), table.moves) == (["c7c5"], "e2e4 c7c5")


def test_a_move_is_not_sent_until_the_hands_are_still(table):
    table.exchange(LONGER_GAME)
    table.move("h1f1")
    table.rest(1000)
    table.carry("e1g1")
    assert table.answers() == ["e1g1"]


def test_extra_wait_lets_a_move_be_tried_out(table):
    table.send("setoption name ExtraWait value 10000")
    table.go()
    table.play("e2e3")
    assert table.answers() == []
    table.take_back()
    table.rest()
    table.send("setoption name ExtraWait value 10", "setoption name ExtraWait value soon")
    table.play("e2e4")
    table.rest()
    let_seconds_pass(table, 0.02)
    assert table.answers() == ["e2e4"]
    assert table.has_said("ExtraWait is unchanged")


def test_half_a_castling_is_not_sent_because_the_board_was_lost(table, monkeypatch):
    monkeypatch.setattr(plugin, "_WAIT_FOR_SCAN_SECONDS", 0.01)
    table.exchange(LONGER_GAME)
    table.move("h1f1")
    table.call(lambda: table.session.receive([ConnectionStatus(False, "it is unplugged")]))
    assert table.answers() == []
    assert table.has_said("it is unplugged")
    assert table.moves.endswith("h1f1")
    table.carry("e1g1")
    table.call(lambda: table.session.receive([ConnectionStatus(True, "it is back")]))
    let_seconds_pass(table, 0.02)
    assert table.answers() == ["e1g1"]


def test_a_move_is_not_sent_before_it_is_stored(table, monkeypatch):
    def refuse(*_, **__):
        raise JournalError("the disk is full")

    table.go()
    with monkeypatch.context() as patch:
        patch.setattr(table.journal, "write", refuse)
        table.play("e2e4")
        assert table.answers() == []
        assert table.has_said("the disk is full")
    assert table.answers() == ["e2e4"]


class TestBeforeGo:
    def test_a_first_move(self, table):
        table.play("d2d4")
        assert table.answers() == []
        table.send("ucinewgame")
        table.go()
        assert (table.answers(), table.stored.number) == (["d2d4"], 1)

    def test_the_programs_move_and_the_answer(self, table):
        table.exchange("e2e4")
        table.play("e7e5 g1f3")
        table.go("e2e4 e7e5")
        assert table.answers() == ["g1f3"]

    def test_the_first_move_of_the_next_game_though_it_is_the_same_again(self, table):
        table.exchange(f"{LONGER_GAME} d2d3")
        table.arrange()
        table.play("e2e4")
        table.send("ucinewgame")
        table.go()
        assert (table.answers(), table.stored.number) == (["e2e4"], 2)

    def test_a_game_that_was_played_meanwhile_is_not_fed_to_the_program(self, table):
        table.play(OPEN_GAME)
        table.rest()
        table.go()
        assert (table.answers(), table.view.mode, table.stored.number) == ([], "waiting", 2)


class TestTakeback:
    @every_sensor
    @pytest.mark.parametrize("kept", ["", "e2e4 e7e5"])
    def test_a_shorter_position_is_guided_to(self, tmp_path, sensor, kept):
        with UciTable(tmp_path, sensor) as table:
            table.exchange(OPEN_GAME)
            table.send("stop")
            table.go(kept)
            assert table.answers() == ["0000"]
            assert table.obey()[0].startswith("The program has taken back")
            table.play("d2d4")
            assert (table.answers(), table.stored.number) == (["d2d4"], 1)
            assert [(each.cause, each.moves[-1].move) for each in table.stored.game.variations] == [
                ("takeback", "b8c6")
            ]

    def test_the_same_position_again_does_not_get_the_same_move(self, table):
        table.exchange("e2e4 e7e5 g1f3")
        table.go("e2e4 e7e5")
        assert (table.answers(), table.view.mode) == ([], "matching")
        table.obey()
        table.play("g1f3")
        assert table.answers() == ["g1f3"]

    def test_the_pieces_may_get_there_by_way_of_the_start(self, table):
        table.exchange(LONGER_GAME)
        table.send("stop")
        table.go("e2e4 e7e5")
        table.take_back(6)
        table.obey()
        table.play("d2d4")
        assert (table.answers(), table.stored.number) == (["0000", "d2d4"], 1)

    def test_it_needs_no_go(self, table, monkeypatch):
        monkeypatch.setattr(plugin, "_WAIT_FOR_GO_SECONDS", 0.01)
        table.exchange("e2e4 e7e5 g1f3")
        table.send("position startpos moves e2e4")
        let_seconds_pass(table, 0.02)
        assert (table.moves, table.view.mode) == ("e2e4", "matching")

    def test_a_move_that_was_never_copied_goes_out(self, table):
        table.exchange("e2e4")
        table.go("e2e4 e7e5")
        table.send("stop")
        table.go("e2e4")
        assert table.view.lights == {}

    def test_on_the_board_first_and_then_in_the_program(self, table):
        table.exchange("e2e4 e7e5 g1f3")
        table.take_back()
        table.rest()
        assert table.has_said("The program has been sent Nf3")
        table.play("b1c3")
        table.rest()
        table.go("e2e4 e7e5")
        assert table.answers() == ["b1c3"]

    def test_on_the_board_alone_does_not_stand(self, table):
        table.exchange("e2e4 e7e5 g1f3")
        table.take_back()
        table.play("b1c3")
        table.rest()
        table.go("e2e4 e7e5 g1f3 b8c6")
        assert table.obey()[0].startswith("The program has another move")
        assert (table.answers(), table.moves) == ([], OPEN_GAME)
        assert "b1c3" in [move.move for each in table.stored.game.variations for move in each.moves]

    def test_on_the_board_while_the_program_waits_does_not_stand(self, table):
        table.exchange(LONGER_GAME)
        table.take_back(2)
        assert table.obey()[0].startswith("The program has more moves")
        table.play("d2d3")
        assert (table.answers(), table.moves) == (["d2d3"], f"{LONGER_GAME} d2d3")


class TestStop:
    def test_it_gets_the_null_move_and_a_later_move_waits_for_the_next_go(self, table):
        table.go()
        table.send("stop", "stop")
        table.play("e2e4")
        assert table.answers() == ["0000"]
        table.go()
        assert table.answers() == ["e2e4"]

    def test_it_never_gets_a_move_that_has_only_just_landed(self, table):
        table.go()
        table.move("e2e3")
        table.rest(1000)
        assert table.moves == "e2e3"
        table.send("stop")
        assert table.answers() == ["0000"]

    def test_go_infinite_gets_the_move_only_then(self, table):
        table.go(how="infinite")
        table.play("e2e4")
        assert table.answers() == []
        table.take_back()
        table.play("d2d4")
        table.rest()
        table.send("stop")
        assert table.answers() == ["d2d4"]

    def test_go_infinite_does_not_get_a_move_that_was_withdrawn(self, table):
        table.go(how="infinite")
        table.play("e2e4")
        table.rest()
        assert "info depth 1 pv e2e4" in table.said
        table.take_back()
        table.rest()
        table.send("stop")
        assert table.answers() == ["0000"]

    def test_a_guess_is_shown_only_once_it_is_played(self, table, monkeypatch):
        monkeypatch.setattr(plugin, "_WAIT_FOR_GO_SECONDS", 0.01)
        table.exchange("e2e4")
        table.go("e2e4 c7c5", how="ponder")
        let_seconds_pass(table, 0.02)
        table.send("stop")
        table.go("e2e4 e7e5", how="ponder")
        assert (table.answers(), table.view.lights) == (["0000"], {})
        table.send("ponderhit")
        assert set(table.view.lights) == {"e7", "e5"}
        table.play("e7e5 g1f3")
        assert table.answers() == ["g1f3"]


class TestThePlayerIsToldWhyNothingIsSent:
    @pytest.mark.parametrize(
        ("moves", "begun", "told"),
        [
            (LONGER_GAME, "e1g1", "Finish O-O: move the white rook from h1 to f1"),
            ("e2e4 a7a6 e4e5 d7d5", "e5d6", "Finish exd6: take the black pawn off d5"),
        ],
    )
    def test_a_move_is_half_made(self, table, moves, begun, told):
        table.exchange(moves)
        table.move(begun)
        assert table.answers() == []
        assert table.has_said(told)

    def test_a_landing_was_not_read(self, table, monkeypatch):
        monkeypatch.setattr(plugin, "_LONG_IN_HAND_SECONDS", 0.01)
        table.exchange("e2e4 e7e5")
        table.kill("f3")
        table.move("g1f3")
        assert table.answers() == []
        let_seconds_pass(table, 0.02)
        assert table.has_said("Nothing is sent while the white knight from g1 is off the board")
        table.type("move Nf3")
        assert table.answers() == ["g1f3"]

    def test_a_piece_that_is_soon_put_down_is_not_mentioned(self, table, monkeypatch):
        monkeypatch.setattr(plugin, "_LONG_IN_HAND_SECONDS", 0.01)
        table.exchange("e2e4 e7e5 g1f3")
        let_seconds_pass(table, 0.02)
        assert not table.has_said("Nothing is sent")

    def test_a_question_comes_last_and_with_the_ways_to_answer(self, table):
        table.exchange(TWO_VICTIMS)
        table.push_off("e4d5")
        assert table.answers() == []
        assert "press the option ConfirmMove to send ex" in table.said[-2]
        assert "Was it 3. ex" in table.said[-1]


class TestDoubt:
    @pytest.mark.parametrize(("answer", "sent"), [("exd5", "e4d5"), ("exf5", "e4f5")])
    def test_a_doubtful_move_waits_for_an_answer(self, table, answer, sent):
        table.exchange(TWO_VICTIMS)
        table.push_off(sent)
        assert table.answers() == []
        assert table.has_said("The move is not sent until you answer: Was it 3. ex")
        table.type(answer)
        assert table.answers() == [sent]

    def test_stop_does_not_get_it(self, table):
        table.exchange(TWO_VICTIMS)
        table.push_off("e4d5")
        table.rest()
        table.send("stop")
        assert table.answers() == ["0000"]

    def test_the_button_confirms_it(self, table):
        table.exchange(TWO_VICTIMS)
        table.send("setoption name ConfirmMove")
        table.push_off("e4d5")
        assert table.answers() == []
        recorded = table.moves.split()[-1]
        table.send("setoption name ConfirmMove")
        assert table.answers() == [recorded]

    @pytest.mark.parametrize("move", ["e4d5", "e4f5"])
    @pytest.mark.parametrize("is_early", [False, True])
    def test_a_doubtful_copy_is_the_programs_move(self, table, move, is_early):
        table.exchange(TWO_VICTIMS, side=1)
        if not is_early:
            table.go(f"{TWO_VICTIMS} {move}")
        table.push_off(move)
        table.rest()
        if is_early:
            table.go(f"{TWO_VICTIMS} {move}")
        table.play("g8f6")
        assert (table.answers(), table.moves) == (["g8f6"], f"{TWO_VICTIMS} {move} g8f6")
        assert not table.view.questions


class TestPromotion:
    def test_a_board_that_knows_its_pieces_sends_it_at_once(self, tmp_path):
        with UciTable(tmp_path, "piece", start=PROMOTING) as table:
            table.go(start=f"fen {PROMOTING}")
            table.wait()
            table.lift("a7")
            table.place("a8", "R")
            assert table.answers() == ["a7a8r"]

    @pytest.mark.parametrize("kind", ["queen", "rook", "knight"])
    def test_another_asks(self, tmp_path, kind):
        with UciTable(tmp_path, start=PROMOTING) as table:
            table.go(start=f"fen {PROMOTING}")
            table.play("a7a8")
            assert table.answers() == []
            table.type(f"promote {kind}")
            assert table.answers() == ["a7a8" + {"knight": "n"}.get(kind, kind[0])]

    def test_unless_it_is_always_a_queen(self, tmp_path):
        with UciTable(tmp_path, start=PROMOTING) as table:
            table.send("setoption name AlwaysQueen value true")
            table.go(start=f"fen {PROMOTING}")
            table.play("a7a8")
            assert table.answers() == ["a7a8q"]

    def test_the_programs_needs_no_answer(self, tmp_path):
        with UciTable(tmp_path, start=PROMOTING) as table:
            table.go("a7a8r", f"fen {PROMOTING}")
            table.play("a7a8 h7g6")
            assert (table.answers(), table.moves) == (["h7g6"], "a7a8r h7g6")


class TestPositions:
    @scanning_sensors
    def test_a_fen_waits_for_its_pieces(self, tmp_path, sensor):
        with UciTable(tmp_path, sensor) as table:
            table.go(start=f"fen {PROMOTING}")
            assert table.has_said("Set up the pieces")
            table.arrange(PROMOTING)
            table.play("a1b1")
            assert (table.answers(), table.stored.game.start) == (["a1b1"], PROMOTING)

    @every_sensor
    def test_a_game_under_way_is_guided_to(self, tmp_path, sensor):
        with UciTable(tmp_path, sensor) as table:
            table.go(OPEN_GAME)
            assert len(table.obey()) == 4
            table.play("f1b5")
            assert (table.answers(), table.moves) == (["f1b5"], f"{OPEN_GAME} f1b5")

    @scanning_sensors
    def test_its_pieces_may_stand_there_already(self, tmp_path, sensor):
        with UciTable(tmp_path, sensor, start=fen_after(LONGER_GAME)[4:]) as table:
            table.go(LONGER_GAME)
            assert table.obey() == []
            table.play("c2c3")
            assert table.answers() == ["c2c3"]

    def test_it_may_come_before_the_boards_first_scan(self, tmp_path):
        with UciTable(tmp_path, empty=True) as table:
            table.go(OPEN_GAME)
            for square, piece in chess.Board().piece_map().items():
                table._set(chess.square_name(square), piece.symbol())
            table.scan()
            assert len(table.obey()) == 4

    def test_a_program_that_sends_only_fens_makes_one_game(self, table):
        moves = ["g1f3", "g8f6", "f3g1", "f6g8", "g1f3", "g8f6", "e2e4"]
        for ply in range(0, len(moves), 2):
            table.go(start=fen_after(" ".join(moves[:ply])))
            table.obey()
            table.play(moves[ply])
            assert table.answers() == [moves[ply]]
        table.go(start=fen_after(" ".join(moves[:4])))
        assert (table.stored.number, table.moves) == (1, " ".join(moves[:4]))

    def test_chess960_castles_as_king_takes_rook(self, tmp_path):
        with UciTable(tmp_path, start=CASTLING_960) as table:
            table.send("setoption name UCI_Chess960 value true")
            table.go(start=f"fen {CASTLING_960}")
            table.move("g1f1")
            table.carry("c1g1")
            assert table.answers() == ["c1g1"]
            table.go("c1g1 c8b8", f"fen {CASTLING_960}")
            table.obey()
            assert [move.text for move in table.stored.game.moves] == ["O-O", "O-O-O"]

    def test_so_does_the_usual_start_if_the_program_asks(self, table):
        table.send("setoption name UCI_Chess960 value true")
        table.exchange(LONGER_GAME)
        table.move("e1g1")
        table.carry("h1f1")
        assert table.answers() == ["e1h1"]
        table.go(f"{LONGER_GAME} e1h1 g8f6")
        assert table.view.prompt.startswith("The program plays Nf6")

    def test_shuffled_pieces_need_no_handling_on_a_board_that_cannot_tell(self, tmp_path):
        with UciTable(tmp_path, game="chess960", start=SHUFFLED) as table:
            table.go("a1b3", f"fen {SHUFFLED}")
            table.play("a1b3 h8g6")
            assert (table.answers(), table.stored.game.game) == (["h8g6"], "chess960")

    def test_a_refused_position_changes_nothing(self, table):
        table.exchange("e2e4")
        table.go("e2e4 e7e4")
        assert (table.answers(), table.moves) == (["0000"], "e2e4")
        table.go("e2e4 e7e5")
        table.play("e7e5 g1f3")
        assert table.answers() == ["g1f3"]


class TestGames:
    @pytest.mark.parametrize("announcement", ["ucinewgame", ""])
    def test_a_new_one_keeps_the_last_and_may_lie_the_other_way_round(self, table, announcement):
        table.exchange(f"{LONGER_GAME} d2d3")
        table.send(announcement)
        table.go("d2d4")
        assert moves_of(table.session.update.last_played.game) == f"{LONGER_GAME} d2d3"
        table.clear()
        table.rotation = 180
        table.arrange()
        table.play("d2d4 g8f6")
        assert (table.answers(), table.stored.number) == (["g8f6"], 2)

    def test_ucinewgame_makes_even_a_short_game_another(self, table):
        table.exchange("e2e4")
        table.send("ucinewgame")
        table.go()
        assert (table.answers(), table.stored.number) == ([], 2)

    def test_a_mate_by_the_program_is_shown_and_recorded(self, table):
        table.exchange("f2f3 e7e5 g2g4")
        table.go("f2f3 e7e5 g2g4 d8h4")
        assert table.answers() == ["0000"]
        table.obey()
        assert table.stored.game.result == "0-1"

    def test_a_mate_is_sent_though_the_pieces_are_swept_up_at_once(self, table):
        table.exchange("f2f3 e7e5 g2g4", side=1)
        table.move("d8h4")
        table.wait(700)
        table.sweep()
        for square, piece in chess.Board().piece_map().items():
            table.place(chess.square_name(square), piece.symbol())
        assert (table.answers(), table.stored.number) == (["d8h4"], 2)

    def test_setting_up_again_while_the_program_waits_sends_nothing(self, table):
        table.exchange(f"{LONGER_GAME} d2d3 d7d6 b1c3 g8f6")
        table.arrange()
        table.play("h2h3")
        assert (table.answers(), table.stored.number) == ([], 2)
        assert table.has_said("The board has begun another game")
        table.send("stop", "ucinewgame")
        table.go()
        assert table.answers() == ["0000", "h2h3"]

    def test_a_result_on_the_board_is_told(self, table):
        table.exchange(OPEN_GAME)
        table.type("result 0-1")
        assert table.answers() == []
        assert table.has_said("The game on the board has ended 0-1")

    def test_the_opponent_is_named(self, table):
        table.send("setoption name UCI_Opponent value none 3200 computer Stock Fish")
        table.exchange("e2e4 e7e5")
        assert table.has_said("Stock Fish plays e5")
        assert table.stored.tags["Black"] == "Stock Fish"

    def test_a_restart_goes_on_with_the_same_game(self, table):
        table.exchange("e2e4 e7e5 g1f3")
        table.switch_off()
        table.switch_on()
        table.send("ucinewgame")
        table.go(OPEN_GAME)
        table.play("b8c6 f1b5")
        assert (table.answers(), table.stored.number) == (["f1b5"], 1)

    def test_a_move_from_before_a_restart_is_not_sent(self, table):
        table.exchange("e2e4")
        table.switch_off()
        table.switch_on()
        table.go()
        assert table.answers() == []


@pytest.mark.parametrize("sensor", SENSORS[:3])
def test_a_random_program_and_an_obedient_player_end_with_the_same_game(tmp_path, sensor, seed=1):
    random, board = Random(f"{sensor}{seed}"), chess.Board()

    def simple_move():
        moves = (
            move for move in board.legal_moves if not (board.is_castling(move) or board.is_en_passant(move))
        )
        return random.choice([move for move in moves if not (move.promotion or board.gives_check(move))])

    with UciTable(tmp_path, sensor) as table:
        for _ in range(25):
            moves = " ".join(move.uci() for move in board.move_stack)
            table.go(start=f"fen {board.fen()}") if random.random() < 0.3 else table.go(moves)
            table.obey()
            assert (table.moves, table.pieces, table.answers()) == (moves, board.piece_map(), [])
            if len(board.move_stack) > 4 and random.random() < 0.25:
                table.send("stop")
                assert table.answers() == ["0000"]
                for _ in range(random.randint(1, 3)):
                    board.pop()
                continue
            board.push(simple_move())
            table.play(board.peek().uci())
            assert table.answers() == [board.peek().uci()]
            board.push(simple_move())
        assert table.stored.number == 1
