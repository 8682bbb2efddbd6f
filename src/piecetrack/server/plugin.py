"""The protocol for plug-ins, and the host that keeps their failures away from the record."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from piecetrack.core.errors import PiecetrackError
from piecetrack.server.update import Listener, Update
from piecetrack.table.commands.command import Command

_log = logging.getLogger(__name__)

Handlers = Mapping[type[Command], Callable[[Any], Awaitable[object]]]
"""For each type of command, the coroutine function that executes one."""


class Plugin(Listener):
    """Something that takes part in a session. Override what it needs.

    If `on_update`, `run` or `status` raises, the plug-in is stopped, the user is told, and play goes on.
    """

    name = "plug-in"
    """What messages call it, after "the"."""

    def commands(self) -> Handlers:
        """The commands that it adds to the page, the terminal and the schema."""
        return {}

    async def start(self) -> None:
        """Get ready. A `PiecetrackError` says that it can't, as when a program or a setting is missing."""

    async def run(self) -> None:
        """Its work in the background. This is cancelled once `stop` has returned."""

    def status(self) -> Mapping[str, object]:
        """Its parts of the page's live state, by name."""
        return {}

    async def stop(self) -> None:
        """Finish, and release what it holds. By now the session may refuse commands."""


@dataclass
class _Running:
    """A plug-in that has been added: its task, and the status that it last gave."""

    task: asyncio.Task[None]
    status: Mapping[str, object] = field(default_factory=dict)
    stopping: asyncio.Task[None] | None = None


class PluginHost(Listener):
    """The plug-ins of one session."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._plugins: dict[Plugin, _Running] = {}

    async def start(self, plugin: Plugin) -> bool:
        """Whether it has started. A `PiecetrackError` is passed on, since the user can put that right."""
        try:
            await plugin.start()
        except PiecetrackError:
            raise
        except Exception as error:
            self._report(plugin, error)
            return False
        self._plugins[plugin] = _Running(asyncio.create_task(self._run(plugin), name=plugin.name))
        _log.info("the %s has started", plugin.name)
        return True

    async def stop_all(self) -> None:
        await asyncio.gather(*map(self._begin_stopping, self._plugins))

    def is_running(self, plugin: Plugin) -> bool:
        return self._plugins[plugin].stopping is None

    def on_update(self, update: Update) -> None:
        for plugin in self._plugins:
            self.send(plugin, update)

    def send(self, plugin: Plugin, update: Update) -> None:
        try:
            if self.is_running(plugin):
                plugin.on_update(update)
        except Exception as error:
            self._fail(plugin, error)

    def status(self) -> dict[str, object]:
        """Every plug-in's parts. Those of one that has stopped are null."""
        parts: dict[str, object] = {}
        for plugin, running in self._plugins.items():
            try:
                running.status = plugin.status() if self.is_running(plugin) else running.status
            except Exception as error:
                self._fail(plugin, error)
            parts |= running.status if self.is_running(plugin) else dict.fromkeys(running.status)
        return parts

    async def _run(self, plugin: Plugin) -> None:
        try:
            await plugin.run()
        except Exception as error:
            self._fail(plugin, error)

    def _fail(self, plugin: Plugin, error: Exception) -> None:
        self._begin_stopping(plugin)
        self._report(plugin, error)

    def _report(self, plugin: Plugin, error: Exception) -> None:
        _log.error("the %s failed", plugin.name, exc_info=error)
        # The error's own text is left to the log, where a token in it would be hidden.
        cause = type(error).__name__
        self._notify(
            f"The {plugin.name} failed ({cause}) and is off. Play is still recorded; --log FILE says more"
        )

    def _begin_stopping(self, plugin: Plugin) -> asyncio.Task[None]:
        running = self._plugins[plugin]
        running.stopping = running.stopping or asyncio.create_task(self._stop(plugin, running.task))
        return running.stopping

    @staticmethod
    async def _stop(plugin: Plugin, task: asyncio.Task[None]) -> None:
        try:
            await plugin.stop()
        except Exception:
            _log.exception("the %s failed while stopping", plugin.name)
        finally:
            task.cancel()
            await asyncio.wait([task])
