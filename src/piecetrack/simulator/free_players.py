"""Players of a game with no rules. They are as untidy as any, whether or not their board can follow it."""

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF
from piecetrack.core.stacks import named
from piecetrack.games import FREE
from piecetrack.games.free_notation import move_name, move_text
from piecetrack.games.protocol import Action
from piecetrack.record.game import Aside, Game, Move
from piecetrack.record.setup import Setup, side_of
from piecetrack.simulator.between_moves import adjust_piece, knock_over, lift_piece, try_and_return
from piecetrack.simulator.free_choices import random_move, reachable
from piecetrack.simulator.free_hands import FreeHands
from piecetrack.simulator.free_pieces import FreePieceSet
from piecetrack.simulator.free_position import ScriptPosition, ScriptStep, StepError
from piecetrack.simulator.moves import make_move
from piecetrack.simulator.players import PlyTiming, Script, overlap_reply


class FreePlayers:
    """The players of a game with no rules. `plies` gathers the timing of every move that they make."""

    def __init__(self, setup: Setup, piece_set: FreePieceSet, hands: FreeHands) -> None:
        self.plies: list[PlyTiming] = []
        self._setup = setup
        self._pieces = piece_set.pieces
        self._start = {piece: cell for cell, piece in piece_set.start}
        self._hands = hands

    def set_up(self) -> None:
        """Put the pieces on their start cells. Where there are none, that leaves the board empty."""
        hands = self._hands
        if hands.on_board() and (not self._start or hands.chance(hands.habits.clear_away)):
            self._clear()
        if not self._start:
            return
        if not hands.on_board():
            hands.caption("sets the pieces up")
            for piece, cell in self._start.items():
                hands.pause(400, 2500)
                hands.bring(piece, cell, by_the_pad=False)
            return
        hands.pause(2000, 12000)
        hands.caption("sets the pieces up")
        while (places := hands.places()) != self._start:
            misplaced = [piece for piece, cell in places.items() if self._start.get(piece) != cell]
            ready = [p for p, cell in self._start.items() if places.get(p) != cell and hands.has_room(cell)]
            piece = hands.rng.choice(ready or misplaced)
            if not ready:
                hands.store(hands.pick_up(hands.reach_for(piece)))
            elif piece in places:
                hands.carry(hands.reach_for(piece), self._start[piece])
            else:
                hands.bring(piece, self._start[piece], by_the_pad=False)
            hands.pause(100, 600)

    def finish(self) -> None:
        """After the last game, perhaps set the pieces up again or clear them away."""
        hands = self._hands
        if self._start and hands.chance(hands.habits.set_up_again):
            self.set_up()
        elif hands.chance(hands.habits.clear_away):
            self._clear()

    def play(self, script: Script) -> Game:
        """Play a game from the start, and return its true record."""
        hands, layout = self._hands, self._setup.layout
        position = placed = ScriptPosition(self._setup)
        began_ms = hands.now
        hands.pause(1500, 6000)
        moves: list[Move] = []
        asides: list[Aside] = []
        previous = None
        for number, name in enumerate(script.moves, 1):
            try:
                step = position.step_named(name)
            except StepError as error:
                raise SetupError("moves", f"move {name!r}, number {number} of the game, {error}") from None
            after = position.after(step)
            if position.waiting:
                hands.pause(1000, 3000)
                hands.bring(self._pieces[step.piece], step.target, by_the_pad=False)
                placed, began_ms = after, hands.now
            elif step.is_move:
                done_ms = self._take_turn(position, step, previous)
                ends, captured = (
                    move_name(layout, step.origin, step.target),
                    (step.victim,) if step.victim else (),
                )
                moves.append(Move(ends, _text(position, step), step.piece, captured, done_ms, done_ms))
            else:
                self._set_aside(step)
                asides.append(
                    Aside(len(moves), step.piece, None if step.target == OFF else layout.names[step.target])
                )
            position, previous = after, step if step.is_move else None
        (first, first_stacks), (last, last_stacks) = (
            named(placed.cells, layout),
            named(position.cells, layout),
        )
        return Game(
            game=FREE,
            moves=tuple(moves),
            position=last,
            stacks=last_stacks,
            off=position.off,
            began_ms=began_ms,
            placed=first,
            placed_stacks=first_stacks,
            asides=tuple(asides),
            size=(layout.columns, layout.rows),
        )

    def _take_turn(self, position: ScriptPosition, step: ScriptStep, previous: ScriptStep | None) -> int:
        hands = self._hands
        # The last move is still in another player's hands only if nothing has happened since.
        busy = self._handle_between_moves(position)
        if previous and not busy and _are_independent(previous, step) and hands.chance(hands.habits.overlap):
            overlap_reply(hands, self.plies[-1])
        else:
            hands.think()
        tried = (
            self._cell_to_try(step.origin, step.target) if hands.chance(hands.habits.try_square / 2) else None
        )
        began_ms = hands.now
        done_ms = self._move(step, tried)
        self.plies.append(PlyTiming(began_ms, done_ms, hands.now, step.target))
        return done_ms

    def _move(self, step: ScriptStep, tried: int | None = None) -> int:
        hands, piece = self._hands, self._pieces[step.piece]
        taken = (hands.reach_for(self._pieces[step.victim]),) if step.victim else ()
        action = Action("", ((hands.reach_for(piece), step.target, piece.kind),), taken)
        return make_move(hands, action, by_way_of=tried)

    def _set_aside(self, step: ScriptStep) -> None:
        hands, piece = self._hands, self._pieces[step.piece]
        hands.think()
        if step.target == OFF:
            hands.caption(f"takes {_plain(step.piece)} off {{}}", step.origin)
            hands.take_off(piece)
        else:
            hands.caption(f"brings {_plain(step.piece)} back to {{}}", step.target)
            hands.bring(piece, step.target, by_the_pad=True)

    def _handle_between_moves(self, position: ScriptPosition) -> bool:
        """Do what the players' habits lead to, which is mostly nothing. Returns whether they did anything."""
        hands, habits, before = self._hands, self._hands.habits, self._hands.now
        sides = position.sides_in_turn()
        own = [piece for piece in position.on_board if not self._setup.turns or side_of(piece) == sides[0]]

        def begins(probability: float) -> bool:
            if does := hands.chance(probability):
                hands.pause(400, 3000)
            return does

        def one_of(pieces: list[str]) -> int:
            return hands.reach_for(self._pieces[hands.rng.choice(pieces)])

        if begins(habits.knock_over):
            knock_over(hands)
        if begins(habits.adjust):
            for _ in range(hands.rng.choice((1, 1, 1, 2, 3))):
                adjust_piece(hands, one_of(own if hands.chance(0.7) else position.on_board))
        if begins(habits.put_back):
            lift_piece(hands, one_of(own))
        if begins(habits.try_square / 2):  # the other half go on to make a move
            origin = one_of(own)
            if (cell := self._cell_to_try(origin, origin)) is not None:
                try_and_return(hands, origin, cell)
        # Only the turns tell a takeback from more moves.
        if self._setup.turns and len(sides) > 1 and begins(habits.take_back):
            self._take_back(position)
        return hands.now > before

    def _cell_to_try(self, origin: int, target: int) -> int | None:
        hands = self._hands
        cells = [c for c in reachable(origin, hands.routes, hands.rng) if c != target and hands.has_room(c)]
        return hands.rng.choice(cells) if cells else None

    def _take_back(self, position: ScriptPosition) -> None:
        hands, regretted = self._hands, []
        for _ in range(hands.rng.choice((1, 1, 1, 1, 2, 2, 3))):
            step = random_move(position, hands.routes, hands.rng)
            if step is None or len((after := position.after(step)).sides_in_turn()) < 2:
                break
            text = _plain(_text(position, step))
            regretted.append((text, step))
            hands.caption(f"plays {text}, and will regret it")
            self._move(step)
            hands.pause(1200, 6000)
            position = after
        for text, step in reversed(regretted):
            hands.caption(f"takes back {text}")
            hands.carry(hands.reach_for(self._pieces[step.piece]), step.origin)
            if step.victim:
                by_the_pad = not hands.chance(hands.habits.skip_storage)
                hands.bring(self._pieces[step.victim], step.target, by_the_pad=by_the_pad)
            hands.pause(200, 1200)

    def _clear(self) -> None:
        hands = self._hands
        hands.pause(2000, 12000)
        if hands.chance(hands.habits.sweep / 2):
            hands.caption("sweeps the board clear")
            hands.sweep()
            return
        hands.caption("clears the pieces away")
        pieces = list(hands.places())
        for piece in hands.rng.sample(pieces, len(pieces)):
            hands.store(hands.pick_up(hands.reach_for(piece)))
            hands.pause(100, 600)


def _are_independent(move: ScriptStep, reply: ScriptStep) -> bool:
    """Whether another player could begin the reply while the move is being made."""
    apart = {move.origin, move.target}.isdisjoint((reply.origin, reply.target))
    return apart and side_of(move.piece) != side_of(reply.piece)


def _text(position: ScriptPosition, move: ScriptStep) -> str:
    piece = move.piece if len(position.stacks[move.origin]) > 1 else ""
    return move_text(position.layout, move.origin, move.target, captures=bool(move.victim), piece=piece)


def _plain(text: str) -> str:
    """A user's text, made safe for a caption, where braces stand for cells."""
    return text.replace("{", "{{").replace("}", "}}")
