"""The Enter key, for commands that must also work with no standard input."""

import os
import select
import sys


class EnterKey:
    """Polls standard input for the Enter key. With no standard input, it is never pressed."""

    def __init__(self) -> None:
        self._is_open = True

    def pressed(self) -> bool:
        """Whether it was pressed since the last call. This never waits."""
        if sys.platform == "win32":
            import msvcrt

            return msvcrt.kbhit() and msvcrt.getwch() == "\r"
        try:
            descriptor = sys.stdin.fileno()
            if not self._is_open or not select.select([descriptor], [], [], 0)[0]:
                return False
            typed = os.read(descriptor, 4096)
        except (AttributeError, OSError, ValueError):
            typed = b""
        self._is_open = bool(typed)
        return b"\n" in typed
