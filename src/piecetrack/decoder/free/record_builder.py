"""Builds the record of a game with no rules, and its events. It knows nothing of sensors."""

from dataclasses import replace

from piecetrack.core.layout import OFF
from piecetrack.core.pieces import PieceMap
from piecetrack.decoder.free import free_replay
from piecetrack.decoder.free.timing import NEVER
from piecetrack.games import FREE
from piecetrack.record.events import Began, Doubted, Event, Faulted, Moved, Noted, Placed, Withdrawn
from piecetrack.record.game import Aside, Fault, Game, Move, Unexplained, UnexplainedKind
from piecetrack.record.setup import Setup

_MAX_UNEXPLAINED = 100
"""Enough to show what is wrong, without growing for as long as a broken board is left on."""


def are_opposed(piece: str, other: str) -> bool:
    """Whether two pieces belong to different sides."""
    return piece.partition(":")[0].casefold() != other.partition(":")[0].casefold()


class FreeRecordBuilder:
    """The position and the moves. A move counts at once, but the last may be unannounced or revised."""

    def __init__(self, setup: Setup) -> None:
        self.layout = setup.layout
        self.pieces = setup.pieces
        self.start = {piece: self.layout.numbers[cell] for piece, cell in setup.start_cells.items()}
        self.board = PieceMap(dict.fromkeys(setup.pieces, OFF))
        self._start_text = setup.start
        self.now = 0
        self.due = NEVER
        """When the last move will be announced, if it has not been."""
        self._moves: list[Move] = []
        self._events: list[Event] = []
        self._asides: list[Aside] = []
        """The asides before the last move. Later ones are how the board differs from `_after_move`."""
        self._after_move = self.board.copy()
        self._waiting = dict.fromkeys(() if self.start else setup.pieces)
        """The pieces that have yet to be set up, in order."""
        self._named: dict[str, int] = {}
        """The pieces that the user has asked to bring back, and when."""
        self._placed: dict[str, int] = {}
        self._off: dict[str, None] = {}
        self._vacated: dict[str, tuple[int, int]] = {}
        """For each piece that may be a victim: the cell that it left, and after how many plies."""
        self._faults: dict[Fault, None] = {}
        self._unexplained: list[Unexplained] = []
        self._began_ms = 0
        self._withdrawn = 0

    @property
    def plies(self) -> int:
        return len(self._moves)

    @property
    def last_move(self) -> Move | None:
        return self._moves[-1] if self._moves else None

    @property
    def is_setting_up(self) -> bool:
        return bool(self._waiting) and not self._moves

    @property
    def has_begun(self) -> bool:
        """Whether any piece has been set up."""
        return bool(self._placed)

    def begin_at_start(self) -> None:
        """Begin with the pieces on their start cells."""
        self._placed = dict(self.start)
        self.board = PieceMap(self._as_placed())
        self._off = {piece: None for piece in self.pieces if piece not in self.start}
        self._began_ms = self.now
        self._events.append(Began(self.now))

    def restore(self, game: Game) -> None:
        """Take up a game where it was left."""
        numbers = self.layout.numbers
        standing = {piece: numbers[cell] for cell, piece in game.position.items()}
        self.board = PieceMap(dict.fromkeys(self.pieces, OFF) | standing)
        self._moves = list(game.moves)
        self._placed = self.start or {piece: numbers[cell] for cell, piece in game.placed.items()}
        self._waiting = {
            p: None for p in self._waiting if not (game.moves or p in self._placed or p in standing)
        }
        self._asides = list(game.asides)
        self._rewind()
        # A piece that has gone off since the last move may yet turn out to be the next one's victim.
        for piece, cell in self._recorded_board.cells.items():
            if cell != OFF and piece not in standing:
                self._vacated[piece] = cell, self.plies
        self._off = {piece: None for piece in game.off if piece not in self._waiting}
        self._faults = dict.fromkeys(game.faults)
        self._unexplained = list(game.unexplained)
        self._began_ms = game.began_ms
        self._withdrawn = game.withdrawn

    def slot_owner(self, cell: int) -> str | None:
        """The piece that a storage cell is named after. The pad has none."""
        name = self.layout.names[cell]
        return name if name in self.board.cells else None

    def distance(self, cell: int, other: int) -> int:
        """In king's moves."""
        (row, column), (y, x) = divmod(cell, self.layout.columns), divmod(other, self.layout.columns)
        return max(abs(row - y), abs(column - x))

    def move_name(self, origin: int, target: int) -> str:
        return self.layout.names[origin] + self.layout.names[target]

    def asked_for(self, ms: int = NEVER) -> str | None:
        """The piece that a cell firing at `ms` receives."""
        named = (piece for piece, since in self._named.items() if since <= ms)
        return next(named, None) or next(iter(self._waiting), None)

    def named_at(self, piece: str) -> int | None:
        return self._named.get(piece)

    def ask_for(self, piece: str) -> None:
        self._named.setdefault(piece, self.now)
        self.note(f"{piece} goes to the cell that fires next")

    def place(self, piece: str, cell: int) -> None:
        """Set a piece up, correct where it was set up, or bring it back."""
        self.announce()
        is_new = piece in self._waiting
        if is_new or not (self._moves or self.start or piece in self._named):
            self._placed = {other: at for other, at in self._placed.items() if at != cell} | {piece: cell}
        self._waiting.pop(piece, None)
        self._named.pop(piece, None)
        self.put(piece, cell)
        self._events.append(Placed(self.now, piece, self.layout.names[cell]))
        if is_new and not self._waiting:
            self._began_ms = self.now
            self._events.append(Began(self.now))

    def unplace(self, piece: str) -> None:
        """Ask again for the piece that was placed last."""
        self.put(piece, OFF)
        if not (self._moves or self.start) and self._placed.pop(piece, None) is not None:
            del self._off[piece]
            self._waiting = {piece: None} | self._waiting
        else:
            self._named[piece] = self.now

    def put(self, piece: str, cell: int) -> None:
        """Change the position and record nothing. Any other piece on `cell` goes off."""
        for shift in free_replay.put(self.board, piece, cell):
            if shift.target == OFF:
                self._off.setdefault(shift.piece)
            else:
                self._off.pop(shift.piece, None)
        if cell != OFF:
            self._vacated.pop(piece, None)

    def mark_vacated(self, piece: str) -> None:
        """A piece has left its cell. An opponent that ends the next move there has captured it."""
        self._vacated.pop(piece, None)
        self._vacated[piece] = (self.board.cell_of(piece), self.plies)

    def take_off(self, piece: str, why: str) -> None:
        cell = self.board.cell_of(piece)
        if cell != OFF:
            if piece not in self._vacated:
                self.mark_vacated(piece)
            self.put(piece, OFF)
            self.note(f"{piece} is off the board: {why}", cell)

    def move(
        self,
        piece: str,
        origin: int,
        target: int,
        *,
        done_ms: int,
        due: int,
        doubt: str | None = None,
        alternatives: tuple[str, ...] = (),
    ) -> None:
        self.announce()
        captured = tuple(
            victim
            for victim, (cell, ply) in self._vacated.items()
            if cell == target and ply >= self.plies and are_opposed(piece, victim)
        )[-1:]
        self.put(piece, target)
        self.due = max(due, self.now)
        self._record(
            Move(
                move=self.move_name(origin, target),
                text=("x" if captured else "-").join(self.layout.names[cell] for cell in (origin, target)),
                piece=piece,
                captured=captured,
                at_ms=self.due,
                done_ms=done_ms,
                sure=doubt is None,
                alternatives=alternatives,
                reasons=(doubt,) if doubt else (),
            )
        )

    def reschedule(self, due: int) -> None:
        """Change when the last move will be announced, if it has not been."""
        if self.due != NEVER:
            self.due = max(due, self.now)
            self._moves[-1] = replace(self._moves[-1], at_ms=self.due)

    def announce(self) -> None:
        if self.due != NEVER:
            self.reschedule(self.now)
            self.due = NEVER
            self._events.append(Moved(self.now, self.plies - 1, self._moves[-1]))

    def retract(self) -> Move:
        """Strike out the last move, leaving the pieces where they are."""
        move = self._moves.pop()
        self._rewind()
        if self.due == NEVER:
            self._withdrawn += 1
            self._events.append(Withdrawn(self.now, self.plies, move))
        self.due = NEVER
        return move

    def undo_capture(self, victim: str) -> None:
        """The last move did not capture this piece after all."""
        if self._moves and victim in self._moves[-1].captured:
            move = self.retract()
            self._record(replace(move, captured=(), text=_without_capture(move)))
            self.due = self.now
            self.reschedule(self.now)

    def set_doubt(self, doubt: str | None, alternatives: tuple[str, ...] = ()) -> None:
        """Make the last move unsure for this reason, or with None make it sure."""
        reasons = (doubt,) if doubt else ()
        self._moves[-1] = replace(self._moves[-1], sure=not doubt, alternatives=alternatives, reasons=reasons)
        if self.due == NEVER:
            self._events.append(Doubted(self.now, self.plies - 1, not doubt, alternatives))

    def note(self, reason: str, *cells: int) -> None:
        self._events.append(Noted(self.now, tuple(self.layout.names[cell] for cell in cells), reason))

    def add_unexplained(self, ms: int, kind: UnexplainedKind, reason: str, *cells: int) -> Unexplained:
        """Record readings that leave the game unsure."""
        entry = Unexplained(ms, tuple(self.layout.names[cell] for cell in cells), reason, kind=kind)
        if len(self._unexplained) < _MAX_UNEXPLAINED:
            self._unexplained.append(entry)
        self.note(reason, *cells)
        return entry

    def remove_unexplained(self, entry: Unexplained | None) -> None:
        if entry in self._unexplained:
            self._unexplained.remove(entry)

    def placed_together(self, ms: int, cells: list[int]) -> None:
        if len(cells) > 1:
            self.add_unexplained(
                ms, "ambiguous", "these cells fired in one scan, so which piece is which is a guess", *cells
            )

    def fault(self, cell: int, cleared: bool) -> None:
        # A fault stays on the record once cleared, since readings were ignored while it lasted.
        fault = Fault(self.layout.names[cell], "flickering")
        self._faults[fault] = None
        self._events.append(Faulted(self.now, fault, cleared))

    def add_flicker_doubt(self, since_ms: int, cell: int) -> None:
        """Leave the game unsure, with one entry for each flickering cell.

        With no rules, nothing shows what such a cell has hidden: a piece that stopped there on its way
        reads the same as one that did not.
        """
        cells = (self.layout.names[cell],)
        if not any(entry.kind == "flicker" and entry.cells == cells for entry in self._unexplained):
            self.add_unexplained(since_ms, "flicker", "a flicker may have hidden or imitated a move", cell)

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def games(self) -> list[Game]:
        if not self.has_begun:
            return []
        names = self.layout.names
        game = Game(
            game=FREE,
            moves=tuple(self._moves),
            position={names[cell]: piece for piece, cell in self.board.cells.items() if cell != OFF},
            off=(*self._off, *self._waiting),
            start=self._start_text,
            began_ms=self._began_ms,
            withdrawn=self._withdrawn,
            faults=tuple(self._faults),
            unexplained=tuple(self._unexplained),
            placed={names[cell]: piece for piece, cell in self._placed.items()},
            asides=(*self._asides, *self._asides_to(self.board)),
            size=(self.layout.columns, self.layout.rows),
        )
        return [game]

    def _as_placed(self) -> dict[str, int]:
        return dict.fromkeys(self.pieces, OFF) | self._placed

    @property
    def _recorded_board(self) -> PieceMap:
        """The position that the last move left, or else the set-up."""
        return self._after_move if self._moves else PieceMap(self._as_placed())

    def _asides_to(self, board: PieceMap) -> list[Aside]:
        return free_replay.asides_between(self._recorded_board, board, self.plies, self.layout)

    def _record(self, move: Move) -> None:
        """Add a move that the board shows already. Whatever else has changed came before it."""
        origin, target = free_replay.move_ends(move.move, self.layout)
        board = self.board.copy()
        free_replay.put(board, move.piece, target)
        # With two pieces in hand, the other may have taken its cell.
        free_replay.put(board, move.piece, OFF if board.piece_at(origin) else origin)
        for victim in move.captured:
            free_replay.put(board, victim, target)
        self._asides += self._asides_to(board)
        free_replay.put(board, move.piece, target)
        self._after_move = board
        self._moves.append(move)

    def _rewind(self) -> None:
        """Make the last of `_moves` the last thing on record."""
        self._asides = [aside for aside in self._asides if aside.plies < self.plies]
        *_, self._after_move = free_replay.replay(self._as_placed(), self._moves, self._asides, self.layout)


def _without_capture(move: Move) -> str:
    # Columns run to z, so the mark is the first x that follows a row number.
    mark = next(i for i in range(1, len(move.text)) if not move.text[i].isdigit())
    return f"{move.text[:mark]}-{move.text[mark + 1 :]}"
