"""Simulated hands and faulty sensors, so that anyone can work without a board."""

from piecetrack.simulator.faults import SimulatedFault
from piecetrack.simulator.gestures import Caption
from piecetrack.simulator.habits import Style
from piecetrack.simulator.landings import Landing
from piecetrack.simulator.physics import Physics
from piecetrack.simulator.players import Script
from piecetrack.simulator.random_games import random_script
from piecetrack.simulator.simulation import Simulation, simulate

__all__ = [
    "Caption",
    "Landing",
    "Physics",
    "Script",
    "SimulatedFault",
    "Simulation",
    "Style",
    "random_script",
    "simulate",
]
