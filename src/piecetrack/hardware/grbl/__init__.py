"""A gantry driven by a GRBL controller."""
