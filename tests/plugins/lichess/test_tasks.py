"""Ending a plug-in's background tasks."""

import asyncio
from contextlib import suppress

import pytest

from piecetrack.plugins.lichess.tasks import BackgroundTasks


def test_a_task_that_loses_a_cancellation_is_still_ended():
    async def lose_one():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async def run():
        tasks = BackgroundTasks()
        task = tasks.start(lose_one())
        await asyncio.sleep(0)
        await tasks.cancel_all()
        assert task.cancelled()

    asyncio.run(run())


def test_the_first_error_is_raised_and_later_ones_are_logged(caplog):
    async def fail(text):
        raise ValueError(text)

    async def run():
        tasks = BackgroundTasks()
        tasks.start(fail("first"))
        tasks.start(fail("second"))
        with pytest.raises(ValueError, match="first"):
            await tasks.raise_first_error()

    asyncio.run(run())
    assert "ValueError: second" in caplog.text
