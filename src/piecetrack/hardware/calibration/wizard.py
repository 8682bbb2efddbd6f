"""Prompts the user to put a piece on one cell after another. It needs no keyboard; Enter is a short cut."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from piecetrack.core.errors import PiecetrackError
from piecetrack.core.layout import PAD
from piecetrack.core.readings import Sensor, Storage
from piecetrack.core.text import listed
from piecetrack.hardware.board import Board
from piecetrack.hardware.calibration.grids import slot_rows, square_rows
from piecetrack.hardware.calibration.placements import PlacementDetector
from piecetrack.hardware.calibration.saved_answers import SavedAnswers
from piecetrack.hardware.calibration.solver import MAX_CHANNELS, WiringSolver
from piecetrack.hardware.protocols.base import ChannelState, Scan, folded

_NAMED = -1  # in place of a channel, for a storage cell that the board reports by name
_HINT_MS = 8000
_PROMPT_TIMEOUT_MS = 30_000
_MAX_TIMEOUTS = 3  # more would mean that the user has left the room
# An odd channel reads the opposite of most when empty. More than this are inverted by design, not stuck.
_MAX_ODD_CHANNELS = 8


class CalibrationError(PiecetrackError):
    """No board file can describe what was found."""


class Prompt(NamedTuple):
    """Where the user is asked to put the piece: on a cell, or else wherever an LED is lit."""

    cell: str | None = None
    led: int | None = None


_Prompts: TypeAlias = Generator[Prompt, int | None, None]
"""Yields prompts. After each it is sent the channel that answered, None for a skip, or `_NAMED`."""


class Calibration:
    """One calibration, with no I/O and no clock.

    Call `feed` with what the board sends and `wait` as time passes, and show the user what `take_messages`
    returns, until there is a `result`.
    """

    def __init__(
        self,
        board: Board,
        *,
        every_cell: bool = False,
        leds: bool = False,
        earlier: SavedAnswers | None = None,
    ) -> None:
        self.prompt: Prompt | None = None
        """None while the board is being emptied, and at the end."""
        self.result: Board | None = None
        self.placements = 0
        self._board = board
        self._grid = square_rows(board)
        self._is_irregular = board.has_named_cells and len(self._grid) == 1
        self._every_cell = every_cell or self._is_irregular
        self._earlier = earlier or SavedAnswers()
        self._detector = PlacementDetector(board.sensor)
        self._squares = board.squares
        self._numbers = {folded(cell): number for number, cell in enumerate(self._squares)}
        self._square = "cell" if board.has_named_cells else "square"
        self._solvers: list[WiringSolver] = []
        self._led_solver = WiringSolver(self._grid, every_cell=self._every_cell) if leds else None
        self._scan_lengths: Counter[int] = Counter()
        self._names_cells = False
        self._touch = board.sensor == Sensor.TOUCH
        self._prompts = self._all_prompts()
        self._prompted_ms = self._ms = self._timeouts = 0
        self._hinted = False
        self._unconfirmed: list[int] = []
        self._known_flickering: set[int] = set()
        self._messages = [f"Take every piece off the board{', and keep your hands clear' * self._touch}."]

    def take_messages(self) -> list[str]:
        """The lines to show the user that are new since the last call."""
        messages, self._messages = self._messages, []
        return messages

    @property
    def caption(self) -> str:
        """The prompt, short enough for a character display."""
        if self.prompt is None:
            return "Empty the board" if self.result is None else "Calibrated"
        return f"{'Touch' if self._touch else 'Put on'} {self.prompt.cell or 'the LED'}"

    @property
    def answers(self) -> SavedAnswers:
        """All that a later calibration needs to go on from here."""
        channels = self._earlier.channels | self._answers()
        rests = {cell: int(self._empty_state(channel)) for cell, channel in channels.items()}
        return SavedAnswers(channels, rests, self._earlier.leds | self._led_answers())

    def feed(self, ms: int, message: ChannelState | Scan) -> None:
        """`ms` counts from the start of the calibration."""
        self.wait(ms)
        if isinstance(message, Scan):
            self._scan_lengths[len(message.states)] += 1
            if len(message.states) == self._scan_length:
                for channel, state in enumerate(message.states):
                    self._detector.feed(ms, channel, state != "0")
        elif isinstance(message.channel, int):
            if message.channel < (self._scan_length or MAX_CHANNELS):
                self._detector.feed(ms, message.channel, message.state != "0")
        elif folded(message.channel) in self._numbers:
            self._names_cells = True
            self._detector.feed(ms, self._numbers[folded(message.channel)], message.state != "0")
        elif self.prompt and self.prompt.cell and self.prompt.cell.lower() == message.channel.lower():
            self._messages.append("The board names its storage cells, so they need no wiring.")
            del self._solvers[1:]
            self._answer(_NAMED)

    def wait(self, ms: int) -> None:
        self._ms = ms
        if self.result is not None:
            return
        self._detector.settle(ms)
        if self.prompt is not None:
            self._check_placements()
        elif self._detector.looks_empty(ms, len(self._squares)):
            self._begin()
        elif ms > _HINT_MS / 2 and not self._hinted:
            self._hinted = True
            gesture = "touch any {} and let go" if self._touch else "put a piece on any {} and lift it"
            gesture = gesture.format(self._square)
            self._messages.append(f"When it is empty, {gesture} after a second, or press Enter.")

    def press_enter(self) -> None:
        if self.prompt is not None:
            self._answer(None)
        elif self.result is None:
            self._begin()

    @property
    def _scan_length(self) -> int:
        """The length of most scans. One of another length is damaged, and its characters are out of place."""
        return max(self._scan_lengths, key=lambda length: (self._scan_lengths[length], length), default=0)

    def _begin(self) -> None:
        self._detector.take_as_empty()
        for cell, channel in self._earlier.channels.items():
            self._detector.empty_states.setdefault(channel, bool(self._earlier.rests.get(cell)))
        self._answer(None)

    def _check_placements(self) -> None:
        for channel in self._detector.flickering - self._known_flickering:
            self._known_flickering.add(channel)
            for solver in self._solvers:  # its flicker may have been taken for an answer
                for cell in [cell for cell, known in solver.answers.items() if known == channel]:
                    solver.forget(cell)
        placed = self._detector.placed()
        owners = {channel: cell for cell, channel in self._other_answers().items()}
        if len(placed) > 1:
            if placed != self._unconfirmed:
                self._messages.append(
                    f"Channels {listed(placed)} answer together. Aim for the middle of the cell."
                )
            self._unconfirmed = placed
        elif placed:
            self._detector.accept_placement()
            self._take_placement(placed[0], owners)
        elif (
            not owners
            and self._ms - self._prompted_ms > _PROMPT_TIMEOUT_MS
            and self._timeouts < _MAX_TIMEOUTS
        ):
            self._timeouts += 1
            self._messages.append("Nothing there. Let's try another.")
            self._answer(None)
        elif self._ms - self._prompted_ms > _HINT_MS and not self._hinted:
            self._hinted = True
            gesture = f", or {self._instruction(next(iter(owners.values())))} twice" if owners else ""
            self._messages.append(f"No answer? To skip this one, press Enter{gesture}.")

    def _take_placement(self, channel: int, owners: Mapping[int, str]) -> None:
        """A channel that answered an earlier prompt is taken for a mistake, unless the user repeats it."""
        skips = channel == next(iter(owners), None)
        if channel in owners and self._unconfirmed != [channel]:
            self._unconfirmed = [channel]
            then = "to skip this one" if skips else "if you are on the right cell"
            self._messages.append(f"That was {owners[channel]} before. Do it once more {then}.")
        else:
            self.placements += not skips
            self._answer(None if skips else channel)

    def _answer(self, channel: int | None) -> None:
        self._prompted_ms, self._hinted, self._unconfirmed = self._ms, False, []
        try:
            self.prompt = self._prompts.send(channel)
        except StopIteration:
            self.prompt = None

    def _all_prompts(self) -> _Prompts:
        corner = " a1 is the left corner nearest to White, or to the first player."
        self._messages.append(f"Use one piece.{'' if self._board.has_named_cells else corner}")
        yield from self._solve_grid(self._grid, None if self._is_irregular else f"The {self._square}s")
        if not self._solvers[0].answers:
            raise CalibrationError(
                f"no {self._square} answered; `piecetrack doctor` shows what the board sends"
            )
        if self._names_cells:
            self._check_names()
        elif self._board.storage == Storage.OFFBOARD:
            yield from self._solve_grid([[PAD]], None)
        elif self._board.storage == Storage.SLOTS:
            yield from self._solve_grid(slot_rows(self._board), "The slots")
        yield from self._try_odd_channels()
        if self._led_solver is not None:
            yield from self._solve_leds(self._led_solver)
        self.result = self._build_board()

    def _solve_grid(self, grid: Sequence[Sequence[str]], subject: str | None) -> _Prompts:
        channels = self._scan_length or MAX_CHANNELS
        solver = WiringSolver(
            grid, every_cell=self._every_cell, channels=channels, taken=self._wiring().values()
        )
        solver.restore(self._earlier.channels)
        self._solvers.append(solver)
        yield from self._solve_remaining()
        if subject and solver.answers:
            self._messages.append(f"{subject} are wired {solver.description}.")

    def _solve_remaining(self) -> _Prompts:
        """Prompt until no solver needs more. An answer for one grid can cancel an answer for another."""
        has_explained = self._every_cell
        while wanted := next(((s, cell) for s in self._solvers if (cell := s.next_cell())), None):
            solver, cell = wanted
            if solver.one_by_one and not solver.to_recheck and not has_explained:
                has_explained = True
                self._messages.append("This wiring follows no pattern, so we go cell by cell.")
            yield from self._prompt_for(solver, cell)

    def _prompt_for(self, solver: WiringSolver, cell: str) -> _Prompts:
        request = self._instruction(cell)
        if cell in solver.answers:
            request = f"To be sure, {self._repeat_instruction(cell)} again"
        done = len(solver.answers) + len(solver.skipped)
        count = f" ({done + 1} of {len(solver.cells)})" if solver.one_by_one and not solver.to_recheck else ""
        self._messages.append(f"{request[0].upper()}{request[1:]}.{count}")
        channel = yield Prompt(cell)
        if channel == _NAMED:
            return
        if channel is None:
            self._messages.append(f"Skipped {cell}.")
            solver.skip(cell)
            return
        for other in self._solvers:
            if other is not solver:
                for loser in [loser for loser, known in other.wiring.items() if known == channel]:
                    other.forget(loser)
                    other.to_recheck.append(loser)
        solver.record(cell, channel)

    def _try_odd_channels(self) -> _Prompts:
        """A channel that reads the opposite of most when empty is inverted if it answers, or else stuck."""
        odd = [cell for cell, channel in self._wiring().items() if self._is_odd(channel)]
        for solver in self._solvers if len(odd) <= _MAX_ODD_CHANNELS else ():
            for cell in odd:
                if cell in solver.cells and cell not in solver.answers and cell not in solver.skipped:
                    yield from self._prompt_for(solver, cell)
        yield from self._solve_remaining()

    def _solve_leds(self, solver: WiringSolver) -> _Prompts:
        solver.restore(self._earlier.leds)
        cells = {channel: cell for cell, channel in self._wiring().items()}
        dark: set[int] = set()
        self._timeouts = 0
        while (led := solver.next_led(dark)) is not None:
            request = self._repeat_instruction(f"its {self._square}").capitalize()
            self._messages.append(f"LED {led} is lit. {request}.")
            channel = yield Prompt(led=led)
            if channel is not None and cells.get(channel) in solver.cells:
                solver.record(cells[channel], led)
                continue
            dark.add(led)
            for cell in [cell for cell, known in solver.answers.items() if known == led]:
                solver.skip(cell)
        found = "were found" if self._is_irregular else f"run {solver.description}"
        self._messages.append(f"The LEDs {found}." if solver.answers else "No LED was found.")

    def _check_names(self) -> None:
        if self._detector.usual_empty_state:
            raise CalibrationError(
                "the board names its own cells, but sends 1 for an empty one. A board file inverts only "
                "channel numbers: swap 0 and 1 in its firmware, or have it send numbers"
            )
        # Named cells may be listed in an order that only looks like a pattern.
        for cell, channel in (self._answers() if self._board.has_named_cells else self._wiring()).items():
            if channel >= len(self._squares) or self._squares[channel] != cell:
                name = self._squares[channel] if channel < len(self._squares) else "something else"
                raise CalibrationError(
                    f"the board names its own cells, but calls {cell} {name}. A board file maps only channel "
                    "numbers: turn the board, correct the names in its firmware, or have it send numbers"
                )

    def _build_board(self) -> Board:
        wiring = self._wiring()
        skipped = [cell for solver in self._solvers for cell in solver.cells if cell in solver.skipped]
        inverted = {
            channel
            for cell, channel in wiring.items()
            if (self._detector.usual_empty_state if cell in skipped else self._empty_state(channel))
            and (self._board.sensor in (Sensor.PRESENCE, Sensor.TOUCH) or cell not in self._squares)
        }
        length = self._scan_length or max(self._detector.empty_states, default=0) + 1
        channels = () if self._names_cells else _by_number(wiring, length)
        leds = self._board.leds
        if self._led_solver is not None and self._led_solver.answers:
            lit = self._led_solver.wiring
            leds = () if lit == self._solvers[0].wiring else _by_number(lit, 0)
        unstable = [cell for cell, channel in wiring.items() if channel in self._detector.flickering]
        for cells, remark in (
            ([cell for cell in skipped if cell in wiring], "No answer, but wired by the pattern"),
            ([cell for cell in skipped if cell not in wiring], "No answer, so left without a channel"),
            (unstable, "Flickering"),
        ):
            if cells:
                self._messages.append(f"{remark}: {listed(cells)}.")
        if inverted:
            self._messages.append(
                f"Inverted channels: {'all' if len(inverted) == len(wiring) else len(inverted)}."
            )
        untried = len(wiring) - len(self._answers())
        if untried > 1:
            self._messages.append(
                f"{untried} cells were inferred, so two that are swapped could have gone unseen. "
                "Watch them in `piecetrack doctor`, or calibrate with --every-cell."
            )
        slots = {} if self._board.storage == Storage.NONE else self._board.slots
        return replace(self._board, channels=channels, inverted=frozenset(inverted), leds=leds, slots=slots)

    def _instruction(self, cell: str) -> str:
        place = "the off-board pad" if cell == PAD else f"the slot {cell}" if ":" in cell else cell
        return f"touch {place}" if self._touch else f"put the piece on {place}"

    def _repeat_instruction(self, cell: str) -> str:
        """The instruction for a cell that the piece may be on already."""
        return self._instruction(cell).replace("put the piece", "lift the piece and put it")

    def _empty_state(self, channel: int) -> bool:
        return self._detector.empty_states.get(channel, self._detector.usual_empty_state)

    def _is_odd(self, channel: int) -> bool:
        return self._empty_state(channel) != self._detector.usual_empty_state

    def _answers(self) -> dict[str, int]:
        return {cell: channel for solver in self._solvers for cell, channel in solver.answers.items()}

    def _led_answers(self) -> dict[str, int]:
        return self._led_solver.answers if self._led_solver else {}

    def _wiring(self) -> dict[str, int]:
        return {cell: channel for solver in self._solvers for cell, channel in solver.wiring.items()}

    def _other_answers(self) -> dict[str, int]:
        """The cells that have answered other prompts of the present kind, with their channels."""
        if self.prompt is None or self.prompt.led is None:
            asked = self.prompt and self.prompt.cell
            return {cell: channel for cell, channel in self._answers().items() if cell != asked}
        wiring = self._wiring()
        others = (cell for cell, led in self._led_answers().items() if led != self.prompt.led)
        return {cell: wiring[cell] for cell in others if cell in wiring}


def _by_number(numbers: Mapping[str, int], length: int) -> tuple[str | None, ...]:
    cells = {number: cell for cell, number in numbers.items()}
    return tuple(map(cells.get, range(max(length, max(cells) + 1))))
