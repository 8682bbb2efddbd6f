"""Checks config.py, so that a mistake is named at the start, and does not look like a missing hall."""

import re
import socket

_ADDRESS = r"^(\d+)\.(\d+)\.(\d+)\.(\d+):(\d+)$"
_HELLO = r"^@[A-Za-z0-9][A-Za-z0-9_\-]*( +[!-~]+)?$"


def check_settings(config):
    """Returns the hall's socket address, or raises `ValueError`."""
    found = re.match(_ADDRESS, str(config.HALL).strip())
    numbers = [int(found.group(n)) for n in range(1, 6)] if found else ()
    _need(
        numbers and max(numbers[:4]) < 256 and 0 < numbers[4] < 65536,
        'HALL must be an IP address and a port, such as "192.168.1.10:8065", and not a host name',
    )
    _need(
        re.match(_HELLO, str(config.HELLO).strip()),
        'HELLO must be a line from `piecetrack keys`, such as "@board7 4ce7f350ef09cbdd1ce8"',
    )
    _need(config.WIFI_NAME and isinstance(config.WIFI_NAME, str), "WIFI_NAME must be text in quotes")
    _need(isinstance(config.WIFI_PASSWORD, str), "WIFI_PASSWORD must be text in quotes")
    pins = list(config.ROW_PINS) + list(config.COLUMN_PINS) + [config.LED_PIN]
    for pin in pins:
        _need(pins.count(pin) == 1, f"pin {pin} is used twice")
    channels = len(config.ROW_PINS) * len(config.COLUMN_PINS)
    _need(channels > 1, "ROW_PINS and COLUMN_PINS must give at least two switches")
    _need(_is_within(config.LED_BRIGHTNESS, 1, 255), "LED_BRIGHTNESS must be from 1 to 255")
    _need(
        _is_within(config.KEPT_READINGS, channels, 60_000),
        f"KEPT_READINGS must be from {channels} to 60000",
    )
    # A host name would have to be looked up, and the scanning would stop meanwhile.
    return socket.getaddrinfo(".".join(str(each) for each in numbers[:4]), numbers[4])[0][-1]


def _is_within(value, least, most):
    return isinstance(value, int) and least <= value <= most


def _need(condition, message):
    if not condition:
        raise ValueError("config.py: " + message)
