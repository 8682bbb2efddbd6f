"""A session on a loop in another thread, so that a test can wait for it in plain blocking code."""

import asyncio
import inspect
import threading

from piecetrack import Journal
from piecetrack.server.session import Session
from piecetrack.server.update import Listener


class SessionThread(Listener):
    """`messages` is what its plug-ins have told the user."""

    def __init__(self, folder, setup=None):
        self.folder = folder
        self.messages = []
        self.journal = Journal(folder, setup)
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(20)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self.session.stop)
        self._thread.join()
        self.journal.close()

    @property
    def update(self):
        return self.session.update

    @property
    def view(self):
        return self.update.view

    def on_message(self, text, topic):
        self.messages.append(text)

    def call(self, function, *arguments):
        """On the session's loop. A coroutine is awaited."""

        async def call():
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result(30)

    def execute(self, command, **arguments):
        """A `Command`, or the name and the arguments of one."""
        if isinstance(command, str):
            command = self.session.commands.parse_json({"command": command, **arguments})
        self.call(self.session.execute, command)

    def receive(self, *signals):
        self.call(self.session.receive, signals)

    def catch_up(self):
        self.call(self.session.current_view)

    def plugin_status(self):
        return self.call(self.session.plugin_status)

    async def _serve(self, ready):
        self._loop = asyncio.get_running_loop()
        async with Session(self.journal) as self.session:
            self.session.add_listener(self)
            ready.set()
            await self.session.wait_until_stopped()
