"""The board's side of Chessnut, Square Off, ChessUp and iChessOne. They share no code with the protocols."""

import chess
from bought_boards import SQUARES, SimulatedMake, presence

from piecetrack.hardware.port_settings import BATTERY_LEVEL, UART_NOTIFY, UART_WRITE

NEO_EVENTS = "4496994f-2600-4e7e-81d5-e0f7b67ebd48"
NEO_SCANS = "777ac5a4-6fa8-474b-841d-091bd57d28c4"
NEO_MOTOR = "f9664d70-93ff-4cfe-9bfe-b5866aa5bef2"
CHESSUP_NEW_GAME = bytes.fromhex("B9 05 00 01 00 00 01 00 00 00 00 00")


class UartMake(SimulatedMake):
    writable, notifying = (UART_WRITE,), (UART_NOTIFY,)

    def source(self, packet):
        """The characteristic that notifies it."""
        return UART_NOTIFY

    def at(self, square):
        return self.states[SQUARES.index(square)]


class Chessnut(UartMake):
    wire, name, repeat_seconds = "chessnut", "Chessnut Air", 0.2
    writable = ("1b7e8272-2877-41c3-b46e-cf057c562023",)
    notifying = ("1b7e8262-2877-41c3-b46e-cf057c562023", "1b7e8273-2877-41c3-b46e-cf057c562023")
    header, tail, is_started = b"\x01\x24", bytes(4), False

    def source(self, packet):
        return self.notifying[packet[0] != 1]

    def connect(self):
        self.is_started = False
        return []

    def report(self):
        codes = ["0qkbpnRPrBNQK".index(self.at(file + rank)) for rank in "87654321" for file in "hgfedcba"]
        squares = bytes(low + 16 * high for low, high in zip(codes[::2], codes[1::2], strict=True))
        return [self.header + squares + self.tail] * self.is_started

    def change(self, before):
        return []

    def answer(self, command):
        self.is_started |= command == b"\x21\x01\x00"
        return [b"\x2a\x02\x50\x00" if command == b"\x29\x01\x00" else b"\x23\x01\x00"]


class ChessnutOnUsb(Chessnut):
    header, tail = b"\x01\x3d", bytes(29)

    def answer(self, command):
        return [packet.ljust(64, b"\0") for packet in super().answer(command)]


class IChessOne(UartMake):
    wire, name, is_started = "ichessone", "iChessOne 7", False

    def connect(self):
        self.is_started = False
        return []

    def report(self):
        return [bytes.fromhex("3d70" + "".join(f"{'0PNBRQKpnbrqk'.index(each):x}" for each in self.states))]

    def change(self, before):
        return self.report() * self.is_started

    def answer(self, command):
        self.is_started |= command == b"CPIRQ"
        return {b"RP": self.report(), b"RB": [b"\x3d\x62\x00\x50"]}.get(command, [])


class SquareOffPro(UartMake):
    wire, name, is_started = "squareoff", "SquareOff Pro", False

    def scan(self):
        return presence(self.at(file + rank) for file in "abcdefgh" for rank in "12345678").encode()

    def events(self, before):
        changes = zip(SQUARES, presence(before), presence(self.states), strict=True)
        return [f"{square}{'ud'[int(new)]}".encode() for square, old, new in changes if old != new]

    def change(self, before):
        return [b"0#%s*" % event for event in self.events(before)] * self.is_started

    def answer(self, command):
        self.is_started |= command == b"14#1*"
        answers = {b"14#1*": [b"14#GO*"], b"30#R*": [b"30#%s*" % self.scan()], b"4#*": [b"22#4.02*"]}
        return answers.get(command, [])


class SquareOffNeo(SquareOffPro):
    name, repeat_seconds = "Square Off Neo - 1a2", 0.2
    writable = UART_WRITE, NEO_MOTOR
    notifying = UART_NOTIFY, NEO_EVENTS, NEO_SCANS, BATTERY_LEVEL

    def source(self, packet):
        return NEO_SCANS if packet[:1] in b"01" else NEO_EVENTS

    def report(self):
        return [self.scan()]

    def change(self, before):
        return self.events(before)

    def answer(self, command):
        return []


class ChessUp(UartMake):
    """Like a ChessUp 2, it sends no presence. It sends each move twice, as if the answer were slow."""

    wire, name = "chessup", "ChessUp"
    notifying = UART_NOTIFY, BATTERY_LEVEL

    def __init__(self):
        super().__init__()
        self.game, self.is_started = chess.Board(), False

    def change(self, before):
        return []

    def move(self, move):
        made = self.game.push_uci(move)
        origin, target = (divmod(square, 8)[::-1] for square in (made.from_square, made.to_square))
        promotion = [bytes([0x97, " rnbq".index(move[4])])] if made.promotion else []
        packets = [bytes([0xB8, made.from_square, 0]), b"\xbb", *[bytes([0xA3, 0x35, *origin, *target])] * 2]
        return (packets + promotion) * self.is_started

    def answer(self, command):
        if command == CHESSUP_NEW_GAME:
            self.game, self.is_started = chess.Board(), True
        if command != b"\x67":
            return []
        pieces = map(self.game.piece_at, range(64))
        codes = ["PRNBQK..prnbqk".index(piece.symbol()) if piece else 0x40 for piece in pieces]
        return [bytes([0x67, *codes, not self.game.turn, 1, 1, 1, 1, 0x40, 0, self.game.fullmove_number])]


class ChessUpWithPresence(ChessUp):
    sends_presence = False

    def connect(self):
        self.sends_presence = False
        return []

    def report(self):
        bits = presence(self.states)
        ranks = bytes(int(bits[start : start + 8][::-1], 2) for start in range(0, 64, 8))
        return [b"\xfd\xfd" + ranks] * self.sends_presence

    def change(self, before):
        return self.report()

    def answer(self, command):
        self.sends_presence |= command == b"\x50"
        return self.report() if command == b"\x50" else super().answer(command)


MAKES = Chessnut, IChessOne, SquareOffPro, SquareOffNeo, ChessUp, ChessUpWithPresence
