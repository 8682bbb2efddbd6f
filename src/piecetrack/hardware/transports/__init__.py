"""Transports move bytes to and from a device, on an asyncio loop. Boards and gantries use the same ones.

To add a kind of port, subclass `base.Transport` in a new file here, and add its URL scheme to
`registry.TRANSPORTS`.
"""
