"""Builds the sketches, and runs them in simavr with models of the sensors and displays."""

from simavr.build import FIRMWARE, build_bench, build_sketch
from simavr.uno import power_on

__all__ = ["FIRMWARE", "build_bench", "build_sketch", "power_on"]
