"""The limits on connections, over loopback."""

import asyncio
import resource
import socket
from contextlib import AsyncExitStack, closing

import pytest

from piecetrack.web.connections import Connections, affordable_connections


class Echo(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.transport.write(data)


def with_server(check, most, idle_seconds=60):
    async def run():
        async with AsyncExitStack() as stack:
            listener, warnings, served = stack.enter_context(socket.create_server(("127.0.0.1", 0))), [], []
            connections = Connections(listener, most, idle_seconds, lambda: warnings.append("full"))
            stack.push_async_callback(asyncio.sleep, 0)
            stack.callback(lambda: [each.transport.close() for each in served])
            await stack.enter_async_context(
                connections.accepting(lambda: served.append(Echo()) or served[-1])
            )

            async def connect(use=None):
                client = reader, writer = await asyncio.open_connection(*listener.getsockname())
                stack.enter_context(closing(writer))
                assert await answers(client)
                if use:
                    stack.enter_context(connections.in_use(writer.get_extra_info("sockname"), use))
                return reader, writer

            await asyncio.wait_for(check(connect, warnings), 20)

    asyncio.run(run())


async def answers(client):
    client[1].write(b"?")
    try:
        return await client[0].read(1) == b"?"
    except ConnectionError:
        return False


def test_the_oldest_idle_connection_makes_room_and_the_limit_is_reported_once():
    async def check(connect, warnings):
        clients = [await connect(use) for use in ("stream", "request", None, None, None, None)]
        assert [await answers(each) for each in clients] == [True, True, False, False, True, True]
        assert warnings == ["full"]

    with_server(check, most=4)


def test_requests_that_never_end_make_room_before_streams():
    async def check(connect, warnings):
        clients = [await connect(use) for use in ("stream", "request", "request", None)]
        assert [await answers(each) for each in clients] == [True, False, True, True]

    with_server(check, most=3)


def test_connections_that_have_ended_take_no_room():
    async def check(connect, warnings):
        first = await connect()
        for _ in range(10):
            reader, writer = await connect()
            writer.write_eof()
            await reader.read()
        assert await answers(first) and not warnings

    with_server(check, most=3)


@pytest.mark.slow
def test_only_idle_connections_time_out():
    async def check(connect, warnings):
        busy, idle = await connect("stream"), await connect()
        assert await idle[0].read() == b""
        assert await answers(busy)

    with_server(check, most=10, idle_seconds=1)


@pytest.mark.parametrize(
    ("limits", "allowed", "raised"),
    [((1024, 4096), 700, []), ((256, resource.RLIM_INFINITY), 700, [850]), ((256, 300), 150, [300])],
)
def test_descriptors_are_left_for_recording(monkeypatch, limits, allowed, raised):
    asked = []
    monkeypatch.setattr(resource, "getrlimit", lambda _: limits)
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: asked.append(new[0]))
    assert (affordable_connections(700), asked) == (allowed, raised)
