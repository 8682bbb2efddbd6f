"""Changing a data folder from the command line, whether or not `run` holds it."""

import asyncio
import time
from math import inf
from pathlib import Path

from piecetrack.cli.control import send_to_run, turn_to_open
from piecetrack.cli.edit_requests import EditReply, reply_to
from piecetrack.core.errors import JournalError
from piecetrack.server.session import Session
from piecetrack.storage.data_folder import FolderInUseError
from piecetrack.storage.journal import Journal

_STOPPING_SECONDS = 2.0
"""How long a `run` may still hold its folder after it has stopped listening."""
_RETRY_SECONDS = 0.05


def send_to_folder(folder: Path, request: dict[str, object]) -> EditReply:
    """Have a session execute the request: one of our own, or that of the `run` that holds the folder."""
    give_up_at = inf
    while time.monotonic() < give_up_at:
        with turn_to_open(folder):
            try:
                journal = Journal.for_editing(folder)
            except FolderInUseError:
                pass
            else:
                return _execute_here(journal, request)
        if reply := send_to_run(folder, request):
            return reply
        give_up_at = min(give_up_at, time.monotonic() + _STOPPING_SECONDS)
        time.sleep(_RETRY_SECONDS)
    raise JournalError(f"{folder} is in use by a program that takes no edits: stop it, and try again")


def _execute_here(journal: Journal, request: dict[str, object]) -> EditReply:
    async def execute() -> EditReply:
        async with Session(journal, lambda: 0) as session:  # no board is watched, so no time passes
            return await reply_to(session, request)

    try:
        return asyncio.run(execute())
    finally:
        try:
            journal.close()
        except JournalError as error:
            raise JournalError(f"{error}. The edit could not be stored") from None
