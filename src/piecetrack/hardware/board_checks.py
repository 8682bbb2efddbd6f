"""The names that `diagnosis` imports. They are defined in `board`."""

from piecetrack.hardware.board import PADS_PER_CHIP, listed, storage_cells

__all__ = ["PADS_PER_CHIP", "listed", "storage_cells"]
