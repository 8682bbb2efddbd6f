"""System programs and files that some tests need.

Without one, a test is skipped on a user's machine. CI installs them all, so there it fails: a skip would
leave the build green with nothing checked.
"""

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest

REQUIRED = "PIECETRACK_REQUIRE_PROGRAMS"


def need_program(name: str, package: str, source: str = "Debian") -> str:
    """The program's path. Debian keeps engines in /usr/games and servers in /usr/sbin, off the PATH."""
    found = shutil.which(name) or shutil.which(name, path="/usr/games:/usr/sbin")
    return found or _lacking(name, package, source)


def need_file(path: str, package: str) -> Path:
    return Path(path) if os.path.exists(path) else _lacking(path, package)


def _lacking(what: str, package: str, source: str = "Debian") -> NoReturn:
    reason = f"{what} is missing: install the {source} package {package}"
    if os.environ.get(REQUIRED):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
