"""The tags that guided set-up has learned, for the pieces whose tags the game file doesn't name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from piecetrack.core.readings import Sensor
from piecetrack.record.setup import Setup


def tags_of(setup: Setup) -> dict[str, str]:
    """The id of each piece whose tag is known."""
    return {piece: tag for piece, tag in zip(setup.pieces, setup.tag_ids, strict=False) if tag}


def with_tags(setup: Setup, tags: Mapping[str, str]) -> Setup:
    """A setup that also has these pieces' tags. Where they contradict its own, its own hold."""
    own = tags_of(setup)
    owners = {tag: piece for piece, tag in (*tags.items(), *own.items()) if piece in setup.pieces}
    new = {piece: tag for tag, piece in owners.items()} | own
    if new == own or setup.sensor != Sensor.TAG:
        return setup
    return replace(setup, tag_ids=tuple(new.get(piece, "") for piece in setup.pieces))


@dataclass
class KnownTags:
    """Each set of pieces has its own, since another game may well have a `red:car` too."""

    sets: dict[str, dict[str, str]] = field(default_factory=dict)
    """From the sorted names of a set's pieces, with spaces between, to the id of each piece."""

    def added_to(self, setup: Setup) -> Setup:
        return with_tags(setup, self.sets.get(_key(setup), {}))

    def learn(self, setup: Setup, tags: Mapping[str, str]) -> None:
        known = self.sets.get(_key(setup), {})
        kept = {piece: tag for piece, tag in known.items() if tag not in tags.values()}
        if tags:
            self.sets[_key(setup)] = kept | dict(tags)

    def forget(self, setup: Setup) -> None:
        self.sets.pop(_key(setup), None)


def _key(setup: Setup) -> str:
    return " ".join(sorted(setup.pieces))
