"""Captures: the raw bytes to and from boards, with their times. docs/captures.md gives the format."""
