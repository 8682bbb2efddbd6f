"""Protocols turn a board's bytes into messages, and lights, text and scan requests into bytes.

They do no I/O and read no clock. To add a make of board, subclass `base.WireProtocol` in a new file here, and
add it to `registry.PROTOCOLS`.
"""
