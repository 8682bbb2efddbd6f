"""ChessUp. It follows a game of its own and reports the moves, and some models also report presence.

Presence is what really stands on the board, so it is believed before the board's own game. A move of which
presence says nothing is passed on as the lifts and landings that it takes.

No move is lost to a request that goes unanswered: it is held only until the board falls silent.
"""

from collections.abc import Sequence

from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import reading_order
from piecetrack.hardware.port_settings import BATTERY_LEVEL, BluetoothLink, PortSettings
from piecetrack.hardware.protocols.base import (
    Battery,
    ChannelState,
    Message,
    MoveSteps,
    Promotion,
    Reply,
    Scan,
)
from piecetrack.hardware.protocols.frames import FramedProtocol, rank_states

_MOVE, _PROMOTION, _POSITION, _PRESENCE, _CHARGING, _TAKEBACK, _SET_UP = b"\xa3\x97\x67\xfd\x33\xbd\xb0"
_LEVEL = b"\xfe\x2a\x19"
"""Not the board's own: it marks the standard battery level, which comes on another characteristic."""
_LENGTHS = {_MOVE: 6, _PROMOTION: 2, _POSITION: 73, _PRESENCE: 10, _CHARGING: 2, _TAKEBACK: 1, _SET_UP: 2}
_LENGTHS |= {_LEVEL[0]: 4, 0xB8: 3, 0xBB: 1, 0x22: 1, 0x23: 1, 0x24: 1, 0xB1: 1, 0xB2: 17}
_PIECES = dict(enumerate("PRNBQK")) | dict(enumerate("prnbqk", 8)) | {0x40: "0"}
_PROMOTIONS = dict(enumerate("rnbq", 1))
_SQUARES = reading_order((8, 8))
_START = "rnbqkbnr" + "p" * 8 + "0" * 32 + "P" * 8 + "RNBQKBNR"

_NEW_GAME = bytes.fromhex("b9 05 00 01 00 00 01 00 00 00 00 00")
"""Two people play, with no hints. The board reports moves only in a game that was begun like this."""
_SEND_PRESENCE, _SEND_POSITION, _MOVE_TAKEN, _PROMOTION_TAKEN = b"\x50", b"\x67", b"\x21", b"\x23"

_SHORT_POSITION = 72  # one source's length for it
_MOST_HELD = 16

_HAS_PRESENCE = "sends presence"  # noted in the memory
_GAME = "position"  # in the memory: that of the board's own game, as it was last known

_Move = tuple[int, int]
_Steps = list[tuple[int, str]]


class ChessUpProtocol(FramedProtocol):
    """It has no lights here, because the command that lights a move also plays it."""

    port_settings = PortSettings(
        bluetooth=BluetoothLink(
            "^chessup", optional={BATTERY_LEVEL: lambda value: value and _LEVEL + value[:1]}
        )
    )
    default_port = "ble"
    sensor = Sensor.PRESENCE
    is_binary = True
    channel_count = 64
    start_delay_seconds = 0.25
    write_gap_seconds = 0.05

    def __init__(self) -> None:
        super().__init__()
        self._is_new = False
        """Whether the board's game was begun on this connection, and has no moves."""
        self._is_known = False
        """Whether the position in the memory is still that of its game."""
        self._held: list[_Move] = []
        """Moves that came while it was not, and that the answer to the request for it will include."""
        self._unseen: tuple[_Move, _Steps] | None = None
        """A move that presence has yet to show, and the steps to give if no presence comes."""
        self._presence = ""
        self._read: set[tuple[int, str]] = set()
        """Each square with each state that it has read since the last move."""
        self._last_move: _Move | None = None
        self._percent: int | None = None
        self._is_charging = False

    def encode_start(self) -> Sequence[bytes]:
        if self.memory.is_reconnecting or self.memory.is_resuming:
            return [_SEND_PRESENCE]
        return [self._begin_game(), _SEND_PRESENCE]

    def encode_scan_request(self) -> bytes:
        return _SEND_PRESENCE if _HAS_PRESENCE in self.memory.noted else _SEND_POSITION

    def frame_length(self, data: bytes) -> int:
        kind = data[0]
        if kind == _MOVE:
            is_sound = b"\x35".startswith(data[1:2]) and all(index < 8 for index in data[2:6])
        elif kind == _POSITION:
            is_sound = all(code in _PIECES for code in data[1:65])
            if is_sound and data[_SHORT_POSITION:][:1] in (
                b"\xa3",
                b"\xb8",
                b"\xfd",
            ):  # no likely move number
                return _SHORT_POSITION
        elif kind == _PRESENCE:
            is_sound = data[1:2] in (b"", b"\xfd")
        else:
            is_sound = kind != _LEVEL[0] or _LEVEL.startswith(data[:3])
        return _LENGTHS.get(kind, 0) * is_sound

    def is_usable(self, part: bytes) -> bool:
        return len(part) == _SHORT_POSITION

    def take_held(self) -> list[Message]:
        return super().take_held() + self._release_held() + self._release_unseen()

    def read_frame(self, frame: bytes) -> list[Message]:
        kind = frame[0]
        if kind == _PRESENCE:
            return self._take_presence(rank_states(frame[2:]))
        if kind == _MOVE:
            origin, target = (8 * (7 - rank) + file for file, rank in (frame[2:4], frame[4:6]))
            return [Reply(_MOVE_TAKEN), *self._take_move((origin, target))]
        if kind == _PROMOTION:
            return [Reply(_PROMOTION_TAKEN), *self._take_promotion(frame[1])]
        if kind == _POSITION:
            ranks = (frame[start : start + 8] for start in range(57, 0, -8))
            return self._take_position("".join([_PIECES[code] for rank in ranks for code in rank]))
        if kind == _SET_UP and frame[1] == 1:
            return self._take_position(_START)
        if kind == _TAKEBACK:
            messages = self._release_held() + self._release_unseen()
            self._last_move = None
            self.memory.learned.pop(_GAME, None)
            return messages + self._ask_for_position()
        if kind == _CHARGING:
            self._is_charging = frame[1] == 1
        elif kind == _LEVEL[0] and frame[3] <= 100:
            self._percent = frame[3]
        else:
            return []
        return [] if self._percent is None else [Battery(self._percent, self._is_charging)]

    def _begin_game(self) -> bytes:
        self._is_new = self._is_known = True
        self.memory.learned[_GAME], self._last_move = _START, None
        return _NEW_GAME

    def _ask_for_position(self) -> list[Message]:
        self._is_known = False
        return [] if _HAS_PRESENCE in self.memory.noted else [Reply(_SEND_POSITION)]

    def _take_presence(self, states: str) -> list[Message]:
        self.memory.noted.add(_HAS_PRESENCE)
        self._presence = states
        self._read.update(enumerate(states))
        for move in self._held:
            self._steps_of(move)
        self._held = []
        if self._unseen:
            move, _ = self._unseen
            self._unseen = None if self._shows(move) else (move, [])
            if not self._unseen:
                return [Scan(states), *self._complete_capture(move)]
        return [Scan(states)]

    def _take_position(self, pieces: str) -> list[Message]:
        """At the start there is no game to lose, and the next one must be begun from here to be reported."""
        messages: list[Message] = []
        if pieces != _START:
            self._is_new = False
        elif not self._is_new:
            messages.append(Reply(self._begin_game()))
        self.memory.learned[_GAME], self._is_known, self._held = pieces, True, []
        if _HAS_PRESENCE not in self.memory.noted:
            self._last_move = None
            messages.append(Scan("".join(["0" if piece == "0" else "1" for piece in pieces])))
        return messages

    def _take_move(self, move: _Move) -> list[Message]:
        if move == self._last_move:  # it is repeated until the answer arrives
            return []
        self._last_move, self._is_new = move, False
        if _HAS_PRESENCE in self.memory.noted:
            return self._compare_with_presence(move)
        if self._is_known and (steps := self._steps_of(move)):
            return _as_rows(steps)
        self._held.append(move)
        return self._release_held() if len(self._held) > _MOST_HELD else self._ask_for_position()

    def _steps_of(self, move: _Move) -> _Steps:
        """Make the move in the board's game. If that is unknown, only the move's own squares are."""
        if not isinstance(position := self.memory.learned.get(_GAME), str):
            return [(move[0], "0"), (move[1], "0"), (move[1], "1")]
        pieces = list(position)
        steps = _play(pieces, *move)
        self.memory.learned[_GAME] = "".join(pieces)
        return steps

    def _release_held(self) -> list[Message]:
        held, self._held = self._held, []
        self._is_known |= bool(held) and _GAME in self.memory.learned
        return _as_rows([step for move in held for step in self._steps_of(move)])

    def _compare_with_presence(self, move: _Move) -> list[Message]:
        """Presence may come before the move or after it, or only when it is asked for."""
        messages, steps = self._release_unseen(), self._steps_of(move)
        if self._shows(move):
            return messages + self._complete_capture(move)
        self._unseen = move, [] if (move[0], "0") in self._read else steps
        return [*messages, Reply(_SEND_PRESENCE)]

    def _release_unseen(self) -> list[Message]:
        if not self._unseen:
            return []
        (_, steps), self._unseen = self._unseen, None
        changed = dict(steps)
        self._presence = "".join([changed.get(square, state) for square, state in enumerate(self._presence)])
        self._read = set(enumerate(self._presence))
        return _as_rows(steps)

    def _shows(self, move: _Move) -> bool:
        return [self._presence[square : square + 1] for square in move] == ["0", "1"]

    def _complete_capture(self, move: _Move) -> list[Message]:
        """Presence misses a capture's square if one piece replaces the other quickly."""
        origin, target = move
        was_missed = (origin, "1") in self._read and (target, "0") not in self._read
        self._read = set(enumerate(self._presence))
        return _as_rows([(target, "0"), (target, "1")] * was_missed)

    def _take_promotion(self, code: int) -> list[Message]:
        if code not in _PROMOTIONS or not self._last_move:
            return []
        origin, target = self._last_move
        return [Promotion(_SQUARES[origin] + _SQUARES[target] + _PROMOTIONS[code])]


def _as_rows(steps: _Steps) -> list[Message]:
    return [MoveSteps(tuple(ChannelState(*step) for step in steps))] if steps else []


def _play(pieces: list[str], origin: int, target: int) -> _Steps:
    """Make the move, and return what each square reads in turn. Nothing, if the move does not fit."""
    piece, taken = pieces[origin], pieces[target]
    if piece == "0" or (taken != "0" and taken.isupper() == piece.isupper()):
        return []
    steps = [(origin, "0"), *([(target, "0")] if taken != "0" else []), (target, "1")]
    pieces[origin], pieces[target] = "0", piece
    rank, across = origin - origin % 8, target % 8 - origin % 8
    if piece in "Pp" and across and taken == "0":
        pieces[origin + across] = "0"
        steps.append((origin + across, "0"))
    elif piece in "Pp" and target // 8 in (0, 7):
        pieces[target] = "Q" if piece == "P" else "q"  # only pawns and kings need to be told apart
    elif piece in "Kk" and abs(across) == 2:
        corner, beside = rank + 7 * (across > 0), origin + across // 2
        pieces[corner], pieces[beside] = "0", pieces[corner]
        steps += [(corner, "0"), (beside, "1")]
    return steps
