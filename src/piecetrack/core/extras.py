"""The optional packages, and what to tell a user who lacks one."""

import shlex
import sys

EXTRAS = {
    "ble": ("bleak>=2",),
    "hid": ("hidapi>=0.14",),
    "mqtt": ("aiomqtt>=2.5,<3",),
    "pi": ("gpiozero>=2", "smbus2>=0.4"),
}
"""As in pyproject.toml."""


def missing_extra(package: str, extra: str) -> str:
    """The first command names the packages themselves, so it works however piecetrack was installed."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    quote = '"{}"'.format if sys.platform == "win32" else shlex.quote
    command = " ".join([python, "-m pip install", *map(quote, EXTRAS[extra])])
    return (
        f"{package} is not installed: run `{command}`, or `pip install '.[{extra}]'` in piecetrack's folder"
    )
