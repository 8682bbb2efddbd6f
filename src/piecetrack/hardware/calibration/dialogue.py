"""The conversation with someone who holds a piece. It needs no keyboard, though Enter is a short cut."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from piecetrack.core.errors import PiecetrackError
from piecetrack.core.layout import PAD
from piecetrack.core.readings import Sensor, Storage
from piecetrack.games.chess.origins import SLOTS
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.board_checks import listed, storage_cells
from piecetrack.hardware.calibration.listener import PlacementDetector
from piecetrack.hardware.calibration.progress import Progress
from piecetrack.hardware.calibration.survey import MAX_CHANNELS, Survey
from piecetrack.hardware.signals import Change, Scan

_NAMED = -1
_HINT_MS = 8000
_GIVE_UP_MS = 30_000
_MOST_GIVEN_UP = 3  # more would mean that the user has left the room
_MOST_ODD = 8  # channels that rest the other way round. So many are inverted by design, not stuck


class CalibrationError(PiecetrackError):
    """No board file can describe what was found."""


class Question(NamedTuple):
    """A piece is wanted on a cell, or else wherever an LED is lit."""

    cell: str | None = None
    led: int | None = None


_Script: TypeAlias = Generator[Question, int | None, None]
"""Asks, and is sent the channel that answered, None for a skip, or `_NAMED` for storage that needs none."""


class Calibration:
    """Give it signals and the time, and show its `news`, until it has a `result`."""

    def __init__(
        self, board: Board, *, every_cell: bool = False, leds: bool = False, earlier: Progress | None = None
    ) -> None:
        self.question: Question | None = None
        """None while the board is being emptied, and at the end."""
        self.result: Board | None = None
        self.placements = 0
        self._board = board
        self._every_cell = every_cell
        self._earlier = earlier or Progress()
        self._listener = PlacementDetector(board.sensor)
        self._squares = reading_order(board.size)
        columns = board.size[0]
        self._grid = [self._squares[n : n + columns] for n in range(0, len(self._squares), columns)][::-1]
        self._surveys: list[Survey] = []
        self._led_survey = Survey(self._grid, every_cell=every_cell) if leds else None
        self._scan_lengths: Counter[int] = Counter()
        self._names_cells = False
        self._touch = board.sensor == Sensor.TOUCH
        self._script = self._converse()
        self._asked_ms = self._ms = self._given_up = 0
        self._hinted = False
        self._queried: list[int] = []
        self._distrusted: set[int] = set()
        self._news = [f"Take every piece off the board{', and keep your hands clear' * self._touch}."]

    def news(self) -> list[str]:
        """What there is to tell the user, once."""
        news, self._news = self._news, []
        return news

    @property
    def caption(self) -> str:
        """What is wanted, short enough for a character display."""
        if self.question is None:
            return "Empty the board" if self.result is None else "Calibrated"
        return f"{'Touch' if self._touch else 'Put on'} {self.question.cell or 'the LED'}"

    @property
    def progress(self) -> Progress:
        channels = self._earlier.channels | self._answers()
        rests = {cell: int(self._rest(channel)) for cell, channel in channels.items()}
        return Progress(channels, rests, self._earlier.leds | self._led_answers())

    def hear(self, ms: int, signal: Change | Scan) -> None:
        """`ms` counts from the start of the calibration."""
        self.wait(ms)
        if isinstance(signal, Scan):
            self._scan_lengths[len(signal.states)] += 1
            if len(signal.states) == self._scan_length:
                for channel, state in enumerate(signal.states):
                    self._listener.hear(ms, channel, state != "0")
        elif isinstance(signal.channel, int):
            if signal.channel < (self._scan_length or MAX_CHANNELS):
                self._listener.hear(ms, signal.channel, signal.state != "0")
        elif signal.channel.lower() in self._squares:
            self._names_cells = True
            self._listener.hear(ms, self._squares.index(signal.channel.lower()), signal.state != "0")
        elif self.question and self.question.cell and self.question.cell.lower() == signal.channel.lower():
            self._news.append("The board names its storage cells, so they need no wiring.")
            del self._surveys[1:]
            self._answer(_NAMED)

    def wait(self, ms: int) -> None:
        self._ms = ms
        if self.result is not None:
            return
        self._listener.settle(ms)
        if self.question is not None:
            self._listen()
        elif self._listener.looks_empty(ms, len(self._squares)):
            self._begin()
        elif ms > _HINT_MS / 2 and not self._hinted:
            self._hinted = True
            gesture = (
                "touch any square and let go" if self._touch else "put a piece on any square and lift it"
            )
            self._news.append(f"When it is empty, {gesture} after a second, or press Enter.")

    def press_enter(self) -> None:
        if self.question is not None:
            self._answer(None)
        elif self.result is None:
            self._begin()

    @property
    def _scan_length(self) -> int:
        """That of most scans. One of another length is damaged, and its characters are out of place."""
        return max(self._scan_lengths, key=lambda length: (self._scan_lengths[length], length), default=0)

    def _begin(self) -> None:
        self._listener.take_as_empty()
        for cell, channel in self._earlier.channels.items():
            self._listener.rests.setdefault(channel, bool(self._earlier.rests.get(cell)))
        self._answer(None)

    def _listen(self) -> None:
        for channel in self._listener.flickering - self._distrusted:
            self._distrusted.add(channel)
            for survey in self._surveys:  # it may have answered by itself
                for cell in [cell for cell, known in survey.answers.items() if known == channel]:
                    survey.forget(cell)
        placed = self._listener.placed()
        owners = {channel: cell for cell, channel in self._found().items()}
        if len(placed) > 1:
            if placed != self._queried:
                self._news.append(
                    f"Channels {listed(placed)} answer together. Aim for the middle of the cell."
                )
            self._queried = placed
        elif placed:
            self._listener.taken()
            self._take(placed[0], owners)
        elif not owners and self._ms - self._asked_ms > _GIVE_UP_MS and self._given_up < _MOST_GIVEN_UP:
            self._given_up += 1
            self._news.append("Nothing there. Let's try another.")
            self._answer(None)
        elif self._ms - self._asked_ms > _HINT_MS and not self._hinted:
            self._hinted = True
            gesture = f", or {self._do(next(iter(owners.values())))} twice" if owners else ""
            self._news.append(f"No answer? To skip this one, press Enter{gesture}.")

    def _take(self, channel: int, owners: Mapping[int, str]) -> None:
        """A cell that has answered before is a slip the first time, and is meant the second."""
        skips = channel == next(iter(owners), None)
        if channel in owners and self._queried != [channel]:
            self._queried = [channel]
            then = "to skip this one" if skips else "if you are on the right cell"
            self._news.append(f"That was {owners[channel]} before. Do it once more {then}.")
        else:
            self.placements += not skips
            self._answer(None if skips else channel)

    def _answer(self, channel: int | None) -> None:
        self._asked_ms, self._hinted, self._queried = self._ms, False, []
        try:
            self.question = self._script.send(channel)
        except StopIteration:
            self.question = None

    def _converse(self) -> _Script:
        self._news.append("Use one piece. a1 is the left corner nearest to White, or to the first player.")
        yield from self._survey(self._grid, "The squares")
        if not self._surveys[0].answers:
            raise CalibrationError("no square answered; `piecetrack doctor` shows what the board sends")
        if self._names_cells:
            self._check_names()
        elif self._board.storage == Storage.OFFBOARD:
            yield from self._survey([[PAD]], None)
        elif self._board.storage == Storage.SLOTS:
            yield from self._survey(_slot_grid(self._board), "The slots")
        yield from self._try_odd_channels()
        if self._led_survey is not None:
            yield from self._survey_leds(self._led_survey)
        self.result = self._conclude()

    def _survey(self, grid: Sequence[Sequence[str]], subject: str | None) -> _Script:
        channels = self._scan_length or MAX_CHANNELS
        survey = Survey(grid, every_cell=self._every_cell, channels=channels, taken=self._wiring().values())
        survey.restore(self._earlier.channels)
        self._surveys.append(survey)
        yield from self._complete()
        if subject and survey.answers:
            self._news.append(f"{subject} are wired {survey.description}.")

    def _complete(self) -> _Script:
        """Ask until every survey is content. A late answer can reopen an early one."""
        told = self._every_cell
        while wanted := next(((s, cell) for s in self._surveys if (cell := s.next_cell())), None):
            survey, cell = wanted
            if survey.one_by_one and not survey.doubted and not told:
                told = True
                self._news.append("This wiring follows no pattern, so we go cell by cell.")
            yield from self._ask(survey, cell)

    def _ask(self, survey: Survey, cell: str) -> _Script:
        request = self._do(cell)
        if cell in survey.answers:
            request = f"To be sure, {self._afresh(cell)} again"
        done = len(survey.answers) + len(survey.skipped)
        count = f" ({done + 1} of {len(survey.cells)})" if survey.one_by_one and not survey.doubted else ""
        self._news.append(f"{request[0].upper()}{request[1:]}.{count}")
        channel = yield Question(cell)
        if channel == _NAMED:
            return
        if channel is None:
            self._news.append(f"Skipped {cell}.")
            survey.skip(cell)
            return
        for other in self._surveys:
            if other is not survey:
                for loser in [loser for loser, known in other.wiring.items() if known == channel]:
                    other.forget(loser)
                    other.doubted.append(loser)
        survey.record(cell, channel)

    def _try_odd_channels(self) -> _Script:
        """A channel that rests the other way round is inverted if it answers, and stuck if not."""
        odd = [cell for cell, channel in self._wiring().items() if self._is_odd(channel)]
        for survey in self._surveys if len(odd) <= _MOST_ODD else ():
            for cell in odd:
                if cell in survey.cells and cell not in survey.answers and cell not in survey.skipped:
                    yield from self._ask(survey, cell)
        yield from self._complete()

    def _survey_leds(self, survey: Survey) -> _Script:
        survey.restore(self._earlier.leds)
        cells = {channel: cell for cell, channel in self._wiring().items()}
        dark: set[int] = set()
        self._given_up = 0
        while (led := survey.next_led(dark)) is not None:
            self._news.append(f"LED {led} is lit. {self._afresh('its square').capitalize()}.")
            channel = yield Question(led=led)
            if channel is not None and cells.get(channel) in survey.cells:
                survey.record(cells[channel], led)
                continue
            dark.add(led)
            for cell in [cell for cell, known in survey.answers.items() if known == led]:
                survey.skip(cell)
        self._news.append(f"The LEDs run {survey.description}." if survey.answers else "No LED was found.")

    def _check_names(self) -> None:
        if self._listener.usual_rest:
            raise CalibrationError(
                "the board names its own cells, but sends 1 for an empty one. A board file inverts only "
                "channel numbers: swap 0 and 1 in its firmware, or have it send numbers"
            )
        for cell, channel in self._wiring().items():
            if channel >= len(self._squares) or self._squares[channel] != cell:
                name = self._squares[channel] if channel < len(self._squares) else "something else"
                raise CalibrationError(
                    f"the board names its own cells, but calls {cell} {name}. A board file maps only channel "
                    "numbers: turn the board, correct the names in its firmware, or have it send numbers"
                )

    def _conclude(self) -> Board:
        wiring = self._wiring()
        skipped = [cell for survey in self._surveys for cell in survey.cells if cell in survey.skipped]
        inverted = {
            channel
            for cell, channel in wiring.items()
            if (self._listener.usual_rest if cell in skipped else self._rest(channel))
            and (self._board.sensor in (Sensor.PRESENCE, Sensor.TOUCH) or cell not in self._squares)
        }
        length = self._scan_length or max(self._listener.rests, default=0) + 1
        channels = () if self._names_cells else _by_number(wiring, length)
        leds = self._board.leds
        if self._led_survey is not None and self._led_survey.answers:
            lit = self._led_survey.wiring
            leds = () if lit == self._surveys[0].wiring else _by_number(lit, 0)
        restless = [cell for cell, channel in wiring.items() if channel in self._listener.flickering]
        for cells, remark in (
            ([cell for cell in skipped if cell in wiring], "No answer, but wired by the pattern"),
            ([cell for cell in skipped if cell not in wiring], "No answer, so left without a channel"),
            (restless, "Flickering"),
        ):
            if cells:
                self._news.append(f"{remark}: {listed(cells)}.")
        if inverted:
            self._news.append(
                f"Inverted channels: {'all' if len(inverted) == len(wiring) else len(inverted)}."
            )
        untried = len(wiring) - len(self._answers())
        if untried > 1:
            self._news.append(
                f"{untried} cells were inferred, so two that are swapped could have gone unseen. "
                "Watch them in `piecetrack doctor`, or calibrate with --every-cell."
            )
        slots = {} if self._board.storage == Storage.NONE else self._board.slots
        return replace(self._board, channels=channels, inverted=frozenset(inverted), leds=leds, slots=slots)

    def _do(self, cell: str) -> str:
        place = "the off-board pad" if cell == PAD else f"the slot {cell}" if ":" in cell else cell
        return f"touch {place}" if self._touch else f"put the piece on {place}"

    def _afresh(self, cell: str) -> str:
        """For a cell that the piece may be on already."""
        return self._do(cell).replace("put the piece", "lift the piece and put it")

    def _rest(self, channel: int) -> bool:
        return self._listener.rests.get(channel, self._listener.usual_rest)

    def _is_odd(self, channel: int) -> bool:
        return self._rest(channel) != self._listener.usual_rest

    def _answers(self) -> dict[str, int]:
        return {cell: channel for survey in self._surveys for cell, channel in survey.answers.items()}

    def _led_answers(self) -> dict[str, int]:
        return self._led_survey.answers if self._led_survey else {}

    def _wiring(self) -> dict[str, int]:
        return {cell: channel for survey in self._surveys for cell, channel in survey.wiring.items()}

    def _found(self) -> dict[str, int]:
        """The cells that have answered other questions like the present one, with their channels."""
        if self.question is None or self.question.led is None:
            asked = self.question and self.question.cell
            return {cell: channel for cell, channel in self._answers().items() if cell != asked}
        wiring = self._wiring()
        others = (cell for cell, led in self._led_answers().items() if led != self.question.led)
        return {cell: wiring[cell] for cell in others if cell in wiring}


def _slot_grid(board: Board) -> list[Sequence[str]]:
    slots = storage_cells(board)
    return [slots[n : n + 8] for n in range(0, len(slots), 8)] if slots == SLOTS else [slots]


def _by_number(numbers: Mapping[str, int], length: int) -> tuple[str | None, ...]:
    cells = {number: cell for cell, number in numbers.items()}
    return tuple(map(cells.get, range(max(length, max(cells) + 1))))
