"""The plug-in that says a table's commentary aloud."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from piecetrack.plugins.speech.espeak import SpeechFailure
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.table.commands.command import Command, Syntax
from piecetrack.table.speech.answers import spoken_answer
from piecetrack.table.speech.commentary import Commentary, Utterance
from piecetrack.table.speech.words import sentence


class Voice(Protocol):
    """What makes the sound. Each method may raise `SpeechFailure`."""

    async def check(self) -> None: ...

    async def say(self, text: str) -> None: ...


class Say(Command):
    """Say the last move and what is to be done, or the `position`, or the `clock`."""

    name = "say"
    public = False
    syntax = (
        Syntax(
            "say [position | clock]",
            "repeat the last move and any request, or say those",
            lambda words, _: Say(what=words.lower()),
        ),
    )

    what: str = ""


class _NewsListener(Listener):
    """A session gives plug-ins no messages, so this listens on the plug-in's behalf."""

    def __init__(self, plugin: "SpeechPlugin") -> None:
        self._plugin = plugin

    def on_message(self, text: str, topic: str) -> None:
        if topic == "news":
            self._plugin.tell(text)


class SpeechPlugin(Plugin):
    """Says one utterance at a time, and breaks off one that has gone stale."""

    name = "speech"

    def __init__(self, session: Session, voice: Voice) -> None:
        self._session, self._voice = session, voice
        self._commentary = Commentary()
        self._news = _NewsListener(self)
        self._changed = asyncio.Event()
        self._last_id = 0
        """That of the last utterance that was begun."""
        self._speaking: tuple[Utterance, asyncio.Task[None]] | None = None
        self._failure: str | None = None

    @property
    def is_silent(self) -> bool:
        """Whether it has said all that it has to say."""
        return self._speaking is None and self._next() is None

    def commands(self) -> Handlers:
        return {Say: self._say}

    async def start(self) -> None:
        await self._voice.check()
        self._session.add_listener(self._news)

    async def stop(self) -> None:
        self._session.remove_listener(self._news)

    def on_update(self, update: Update) -> None:
        self._commentary.follow(update.view, update.trouble, update.board_remarks)
        self._catch_up()

    def tell(self, message: str) -> None:
        if message != self._failure:
            self._commentary.tell(message)
            self._catch_up()

    def reply(self, lines: Sequence[str]) -> None:
        """Say the answer to a typed line. One that has caused nothing else to be said gets an OK."""
        if lines or self.is_silent:
            self._commentary.reply(" ".join(map(sentence, lines or ["OK"])))
            self._catch_up()

    async def run(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            while utterance := self._next():
                self._last_id = utterance.id
                try:
                    async with asyncio.TaskGroup() as tasks:
                        self._speaking = utterance, tasks.create_task(self._speak(utterance.text))
                finally:
                    self._speaking = None

    async def _speak(self, text: str) -> None:
        """A failure is reported once. Each later utterance tries again, as a speaker may be plugged in."""
        try:
            await self._voice.say(text)
            self._failure = None
        except SpeechFailure as error:
            if self._failure != str(error):
                self._failure = str(error)
                self._session.notify(self._failure)

    async def _say(self, command: Say) -> None:
        update = self._session.update
        self._commentary.reply(spoken_answer(command.what, update.view, update.trouble, self._session.now))
        self._catch_up()

    def _next(self) -> Utterance | None:
        return next((each for each in self._commentary.utterances if each.id > self._last_id), None)

    def _catch_up(self) -> None:
        if self._speaking and self._speaking[0] not in self._commentary.utterances:
            self._speaking[1].cancel()
        self._changed.set()
