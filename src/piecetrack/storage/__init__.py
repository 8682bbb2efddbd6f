"""The data folder: writing its journal, and reading games back from it."""
