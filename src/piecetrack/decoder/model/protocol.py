"""What the search asks of a model of hands and sensors."""

from typing import Protocol

from piecetrack.core.layout import Layout
from piecetrack.decoder.hypothesis import Hypothesis, Successors
from piecetrack.decoder.model.endings import Endings
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.steps import Step


class HandlingModel(Protocol):
    """`model.py` has the one for games with rules, and `free_model.py` the one that allows any carry."""

    layout: Layout
    sensor: SensorModel
    endings: Endings

    def extend(self, hypothesis: Hypothesis, step: Step, out: Successors) -> None:
        """Add the successors of a hypothesis that are within the limit of `out`."""

    def closing_cost(self, hypothesis: Hypothesis, step: Step) -> float:
        """About what it would cost if nothing more were read."""

    def shown(self, hypothesis: Hypothesis) -> Ply:
        """The last ply of its record, as users are to see it."""
