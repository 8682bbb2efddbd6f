"""The espeak-ng program, run once for each utterance so that one can be broken off."""

import asyncio
import os
import shutil
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from piecetrack.core.errors import CommandError

USUAL_VOICE = "en"
USUAL_RATE = 175
RATES = range(80, 451)
"""Words a minute."""
_GRACE_SECONDS = 10.0
_SECONDS_A_LETTER = 0.5
"""Twice what the slowest rate takes over a list of squares."""


class SpeechFailure(CommandError):
    """Nothing could be said. The text says why."""


class Espeak:
    """A voice. The text goes to its standard input, so that none of it can be taken for an option."""

    def __init__(self, voice: str = USUAL_VOICE, rate: int = USUAL_RATE) -> None:
        self._options = ["-b", "1", "-v", voice, "-s", str(rate), "--stdin"]

    async def check(self) -> None:
        """Raises `SpeechFailure` if the program or the voice is missing."""
        await self._run("", "-q")

    async def say(self, text: str) -> None:
        """Returns once it has been said. Cancelling it silences the voice."""
        await self._run(text)

    async def _run(self, text: str, *more: str) -> None:
        program = shutil.which("espeak-ng")
        if program is None:
            raise SpeechFailure(
                "espeak-ng was not found: install it (apt install espeak-ng, or brew install espeak-ng), "
                "or use Speak on the page"
            )
        environment = {name: value for name, value in os.environ.items() if name != "LICHESS_TOKEN"}
        try:
            process = await asyncio.create_subprocess_exec(
                program, *more, *self._options, stdin=PIPE, stdout=DEVNULL, stderr=PIPE, env=environment
            )
        except OSError as error:
            raise SpeechFailure(f"espeak-ng can't be run: {error.strerror}") from None
        try:
            async with asyncio.timeout(_GRACE_SECONDS + _SECONDS_A_LETTER * len(text)):
                _, errors = await process.communicate(f"{text}\n".encode())
        except TimeoutError:
            raise SpeechFailure("espeak-ng did not finish: check the sound output") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        lines = errors.decode(errors="replace").strip().splitlines()
        if process.returncode:
            raise SpeechFailure(f"espeak-ng failed: {lines[-1] if lines else f'status {process.returncode}'}")
        # With no sound device it still exits with 0. ALSA's own warnings begin otherwise.
        if any(line.startswith("error:") for line in lines):
            raise SpeechFailure("espeak-ng can't play sound: check the sound output with `espeak-ng hello`")
