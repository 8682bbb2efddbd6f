"""One item of what a hypothesis pays. `model/costs.py` lists them."""

from collections.abc import Sequence


class Cost(float):
    """The negative natural logarithm of a probability. Two are equal only if they are the same object."""

    name: str
    reason: str
    """What users are told. It is empty for ordinary handling."""
    assumed_rate: float
    per: Sequence[str]
    """The costs whose counts add up to the occasions for this one. With none, it is not fitted."""
    trouble: float
    """If an earlier mistake of the search may be its cause: how much a rival could gain by avoiding it."""
    is_guess: bool
    """Whether it stands in for a reading, so that another move might have fitted as well."""

    __eq__ = object.__eq__
    __ne__ = object.__ne__
    __hash__ = object.__hash__

    def at(self, value: float) -> "Cost":
        """The same item at another price."""
        cost = Cost(value)
        cost.__dict__ = self.__dict__
        return cost
