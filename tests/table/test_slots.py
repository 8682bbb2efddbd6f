"""The table remembers which piece went to each slot, and guides from that."""

import sys
from random import Random

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_board import SENSORS, every_sensor, random_game, scanning_sensors
from scripted_table import ScriptedTable

from piecetrack import Journal, Light, Setup
from piecetrack.record.edits import from_moves
from piecetrack.storage.game_store import GameStore
from piecetrack.table import slots

ENDING = "8/5k2/8/3r4/8/2N5/8/4K3 w - - 0 1"
STARTS = (None, ENDING, "r3k3/1p4p1/2n5/8/3B4/5N2/PP6/3QK2R w - - 0 1")
BEFORE_PROMOTION = "a2a4 b7b5 a4b5 d7d5 e2e4 c8g4 h2h3 g4d1 b5b6 h7h6 b6c7 h6h5"


def imported(moves):
    return from_moves(Setup(), moves, 0).game


class Player:
    """Has one set of pieces, knows where each really is, and puts those that leave in random slots."""

    def __init__(self, sensor, seed=0, folder=None):
        self.board = ScriptedTable(sensor, storage="slots", folder=folder)
        self.dice = Random(seed)
        self.aside = []

    def store(self, piece):
        free = [slot for slot in self.board.setup.rules.slots if slot not in self.board.standing()]
        self.board.place(self.dice.choice(free), piece)

    def slot_with(self, kind):
        return next((at for at, piece in self.board.standing().items() if ":" in at and piece == kind), None)

    def play(self, moves, swaps=None):
        """A promoted pawn is swapped only for a piece that lies in a slot."""
        board, position = self.board, chess.Board()
        for name in moves:
            move, origin, target = position.parse_uci(name), name[:2], name[2:4]
            taken = target[0] + origin[1] if position.is_en_passant(move) else target
            victim_first = self.dice.random() < 0.5
            board.wait()
            victim = board.lift(taken) if position.is_capture(move) and victim_first else None
            if victim:
                self.store(victim)
            mover = board.lift(origin)
            victim = board.lift(taken) if position.is_capture(move) and not victim_first else None
            board.place(target, mover)
            if victim:
                self.store(victim)
            if position.is_castling(move):
                board.carry("".join(file + origin[1] for file in ("hf" if target[0] == "g" else "ad")))
            position.push(move)
            wanted = position.piece_at(move.to_square).symbol()
            slot = move.promotion and self.slot_with(wanted)
            if slot and (self.dice.random() < 0.7 if swaps is None else swaps):
                self.store(board.lift(target))
                board.place(target, board.lift(slot))
        board.settled()

    def follow_instructions(self):
        """Do as asked, and check that each piece that is asked for is where the table says."""
        board, asked = self.board, []
        while instructions := board.settled().state.view.instructions:
            instruction, view, real = instructions[0], board.view, board.standing()
            origin, target, text = instruction.origin, instruction.target, instruction.text
            asked.append(text)
            assert len(asked) < 150, asked[-5:]
            if not target or ":" in target:
                assert target not in real, f"{text}: that slot is full"
                piece = board.lift(origin)
                self.aside.append(piece) if "aside" in text else self.store(piece)
                continue
            kind = next(figure.kind for figure in view.figures if figure.name == instruction.piece)
            pawn = chr(view.history.placement(0).kinds[instruction.piece])
            if target in real and target != origin:
                self.store(board.lift(target))
            if origin and ":" in origin:
                assert real.get(origin) == (pawn if ", as the" in text else kind), f"{text}: {real}"
            if origin:
                piece = board.lift(origin)
                assert piece in (kind, pawn), f"{text}: it is a {piece}"
            else:
                piece = next((piece for piece in (kind, pawn) if piece in self.aside), None)
                assert piece, f"{text}: it lies in slot {self.slot_with(kind)}"
                self.aside.remove(piece)
            board.place(target, piece)
        self.check_memory()
        return asked

    def check_memory(self):
        board = self.board
        real, view = board.standing(), board.view
        for figure in view.figures:
            if figure.cell and ":" in figure.cell:
                assert real.get(figure.cell) == figure.kind, figure
            elif figure.cell:
                assert real[figure.cell] in (figure.kind, chr(view.history.placement(0).kinds[figure.name]))


def queening_game(seed, plies):
    """A game in which pawns run, and promote only to queens."""
    dice, position = Random(seed), chess.Board()
    while len(position.move_stack) < plies and not position.is_game_over():
        moves = [move for move in position.legal_moves if move.promotion in (None, chess.QUEEN)]
        weights = [
            1 + 4 * position.is_capture(move) + 4 * position.is_zeroing(move) + 50 * bool(move.promotion)
            for move in moves
        ]
        position.push(dice.choices(moves, weights)[0])
    return [move.uci() for move in position.move_stack]


def reviews_and_set_ups(player, seed):
    board, dice = player.board, Random(seed)
    moves = queening_game(seed, 70)
    player.play(moves)
    assert board.moves == " ".join(moves)
    player.check_memory()
    for _ in range(6):
        choice = dice.choice(["review", "review", "review", "import", "set up", "end", "restart"])
        if choice == "review":
            board.execute("review", dice.randint(0, len(board.view.stored_game.game.moves)))
        elif choice == "import":
            other = queening_game(dice.randrange(1000), 50)
            board.execute("review", dice.randint(0, len(other)), imported(other))
        elif choice == "set up":
            board.execute("set_up", start=dice.choice(STARTS))
        elif board.table.mode == "review":
            board.execute("end_review")
        elif choice == "restart" and board.folder:
            board.switch_off()
            board.switch_on()
        player.follow_instructions()


@pytest.mark.parametrize("sensor", ["presence", "colour"])
@settings(max_examples=3, deadline=None)
@given(seed=st.integers(0, 10_000))
def test_any_series_of_reviews_and_set_ups_fetches_the_right_pieces(tmp_path_factory, sensor, seed):
    player = Player(sensor, seed, tmp_path_factory.mktemp("data"))
    try:
        reviews_and_set_ups(player, seed)
    finally:
        player.board.journal.close()


def test_slots_that_change_during_a_review_count_against_no_move(tmp_path):
    player = Player("colour", 18, tmp_path)
    with player.board.journal:
        reviews_and_set_ups(player, 18)
    player.board.journal.close()
    game = GameStore(tmp_path).game(1).game
    assert ([move.move for move in game.moves], game.variations) == (queening_game(18, 70), ())


def contents(board):
    return board.settled().state.sensor_state.slot_contents


@every_sensor
@pytest.mark.parametrize("first", ["victim", "capturer"])
def test_victims_are_found_in_the_next_free_slots(sensor, first):
    board = ScriptedTable(sensor, storage="slots")
    board.play("e2e4 d7d5 b1c3 g8f6")
    for move, slot in ("e4d5", "black:R1"), ("f6d5", "white:R1"), ("c3d5", "black:P4"), ("d8d5", "white:P5"):
        board.capture(move, first, to=slot)
    assert contents(board) == {
        "black:R1": "black:P4",
        "white:R1": "white:P5",
        "black:P4": "black:N2",
        "white:P5": "white:N1",
    }
    board.execute("review", 6)
    assert "Move the black knight from slot black:P4 to d5" in board.follow_instructions()
    assert contents(board) == {"black:R1": "black:P4", "white:R1": "white:P5"}


@scanning_sensors
def test_a_victim_that_was_pushed_off_is_found(sensor):
    board = ScriptedTable(sensor, storage="slots")
    board.play("e2e4 d7d5")
    board.push_off("e4d5", to="black:R1")
    board.push_off("d8d5", to="black:R2")
    assert contents(board) == {"black:R1": "black:P4", "black:R2": "white:P5"}


@pytest.mark.parametrize("restarts", [False, True])
def test_a_capture_that_is_read_anew_changes_what_its_slot_holds(tmp_path, restarts):
    board = ScriptedTable("presence", storage="slots", folder=tmp_path)
    board.play("e2e4 d7d5 a2a3 g8f6 a3a4 f6h5 a4a5 h5g3 a5a6 g3f5")
    board.push_off("e4d5", to="white:R1")
    board.play("h7h6")
    (taken,) = board.settled().game.moves[10].captured
    assert contents(board) == {"white:R1": taken}
    if restarts:
        board.switch_off()
        board.switch_on()
    move, other = ("exf5", "black:N2") if taken == "black:P4" else ("exd5", "black:P4")
    board.execute("correct", 10, move)
    assert contents(board) == {"white:R1": other}
    board.journal.close()


def test_a_victim_that_is_moved_to_another_slot_or_tidied_away_later_is_followed():
    board = ScriptedTable("presence", storage="slots")
    board.play("e2e4 d7d5 e4d5 a7a6 a2a3 a6a5 a3a4")
    board.place("black:R1", "p")
    assert contents(board) == {"black:R1": "black:P4"}
    board.place("white:Q", board.lift("black:R1"))
    assert contents(board) == {"white:Q": "black:P4"}


def test_a_victim_that_was_left_on_the_table_is_not_taken_for_the_next():
    board = ScriptedTable("presence", storage="slots")
    board.play("e2e4 d7d5 e4d5")
    board.capture("d8d5", to="black:P4")
    assert contents(board) == {"black:P4": "white:P5"}
    board.execute("review", 2)
    assert "Put the black pawn on d5" in board.follow_instructions()


def test_pieces_that_are_cleared_into_the_slots_after_a_game_are_found():
    player = Player("presence")
    player.play(random_game(1, 12))
    board = player.board
    board.execute("set_result", "1-0")
    for cell in [cell for cell in board.standing() if ":" not in cell]:
        player.store(board.lift(cell))
    board.execute("set_up")
    assert len(player.follow_instructions()) == 32


@scanning_sensors
def test_a_set_up_from_a_fen_fetches_pieces_by_their_kind(sensor):
    board = ScriptedTable(sensor, storage="slots", empty=True)
    for slot, piece in {"white:R1": "R", "white:N2": "N", "white:K": "K", "black:K": "k"}.items():
        board._set(slot, piece)
    board.execute("set_up", start=ENDING)
    assert sorted(board.follow_instructions()) == [
        "Move the black king from slot black:K to f7",
        "Move the white king from slot white:K to e1",
        "Move the white knight from slot white:N2 to c3",
        "Put the black rook on d5",
    ]


def test_the_end_of_a_review_of_an_imported_game_brings_the_right_pieces_back():
    player = Player("presence")
    player.play(["e2e4", "d7d5", "e4d5"])
    before = {cell: piece for cell, piece in player.board.standing().items() if ":" not in cell}
    player.board.execute("review", 30, imported(random_game(2, 30)))
    player.follow_instructions()
    player.board.execute("end_review")
    player.follow_instructions()
    assert before.items() <= player.board.standing().items() and player.board.table.mode == "play"


@pytest.mark.parametrize("sensor", SENSORS[:3])
def test_stepping_across_a_promotion_with_a_swapped_queen(sensor):
    player = Player(sensor)
    player.play([*BEFORE_PROMOTION.split(), "c7b8q"], swaps=True)
    board, pawn = player.board, player.slot_with("P")
    board.execute("review", 12)
    assert board.table.prompt == "Take the white queen off b8, and put it in slot white:Q"
    assert f"Move the white pawn from slot {pawn} to c7" in player.follow_instructions()
    board.execute("review", 13)
    queen = player.slot_with("Q")
    assert player.follow_instructions()[-1] == f"Move the white queen from slot {queen} to b8"
    assert board.standing()["b8"] == "Q"


def test_a_pawn_that_was_never_swapped_comes_back_as_the_queen():
    player = Player("presence")
    player.play([*BEFORE_PROMOTION.split(), "c7b8q", "a8b8"], swaps=False)
    board, pawn = player.board, player.slot_with("P")
    board.execute("review", 13)
    assert (
        player.follow_instructions()[-1] == f"Move the white pawn from slot {pawn} to b8, as the white queen"
    )
    board.execute("review", 0)
    player.follow_instructions()
    assert (board.standing()["a2"], board.standing()["d1"], contents(board)) == ("P", "Q", {})


def test_a_slot_that_is_full_is_not_offered():
    board = ScriptedTable("presence", storage="slots")
    board.play("e2e4 d7d5")
    board.place("black:P4", "q")
    board.wait(60_000)
    board.execute("review", 3, imported(["e2e4", "d7d5", "e4d5"]))
    slot = board.view.instructions[0].target
    assert slot.startswith("black:") and slot != "black:P4" and board.table.lights[slot] is Light.TO


def journal_without_slots(folder, setup):
    """As if it had been written before slots were remembered."""
    journal = Journal(folder, setup)
    journal.table.state.sensor_state.slot_contents = {}
    return journal


@pytest.mark.parametrize("remembered", [True, False])
def test_the_slots_are_known_after_a_restart(tmp_path, monkeypatch, remembered):
    board = ScriptedTable("presence", storage="slots", folder=tmp_path)
    board.play("e2e4 d7d5")
    board.capture("e4d5", to="black:R1")
    board.capture("d8d5", to="white:R1")
    board.settled()
    board.switch_off()
    if not remembered:
        monkeypatch.setattr("scripted_table.Journal", journal_without_slots)
    board.switch_on()
    board.execute("review", 2)
    origins = {each.piece: each.origin for each in board.view.instructions}
    expected = ("black:R1", "white:R1") if remembered else (None, None)
    assert (origins["black:P4"], origins["white:P5"]) == expected
    board.journal.close()


def lines_run(action):
    """A measure of work that doesn't depend on the machine."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
    return count


def test_the_view_and_the_slots_take_no_more_work_in_a_long_game():
    def work(plies):
        board = ScriptedTable("presence", storage="slots")
        board.play("e2e4 d7d5")
        board.capture("e4d5", to="black:R1")
        dice, position = Random(1), chess.Board("rnbqkbnr/ppp1pppp/8/3P4/8/8/PPPP1PPP/RNBQKBNR b - - 0 2")
        for _ in range(plies):
            quiet = [
                m for m in position.legal_moves if not (position.is_capture(m) or position.gives_check(m))
            ]
            wants_pawn = position.halfmove_clock > 60
            move = dice.choice([m for m in quiet if position.is_zeroing(m) == wants_pawn] or quiet)
            position.push(move)
            board.move(move.uci())
            assert board.view
        state = board.table.state
        board.wait(5000)
        state.advance(board.now)
        assert len(state.recorder.history.game.moves) == plies + 3
        return lines_run(lambda: (slots.remember(state.sensor_state, state.recorder, None), state.view))

    assert work(300) < 1.2 * work(30)
