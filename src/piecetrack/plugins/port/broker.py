"""Where an MQTT broker is, and how to log in to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

_USUAL_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    uses_tls: bool = False
    user: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.uses_tls else 'mqtt'}://{host}:{self.port}"


def parse_broker(url: str, environment: Mapping[str, str]) -> Broker:
    """Raises `ValueError`, which never quotes the URL, since that may hold a password."""
    try:
        parts = urlsplit(url.strip())
        port = _USUAL_PORTS[parts.scheme] if parts.port is None else parts.port
        is_plain = parts.scheme in _USUAL_PORTS and not (
            parts.path.strip("/") or parts.query or parts.fragment
        )
        if not (is_plain and port and parts.hostname and parts.hostname.encode("idna")):
            raise ValueError
    except (ValueError, KeyError):
        raise ValueError(
            "it must be mqtt://HOST:PORT or mqtts://HOST:PORT. USER:PASSWORD@ may come before the host, "
            "with any / ? or # in them written as %2F, %3F or %23"
        ) from None
    user = unquote(parts.username or "") or environment.get("PIECETRACK_MQTT_USER") or None
    password = unquote(parts.password or "") or environment.get("PIECETRACK_MQTT_PASSWORD") or None
    if password and not user:
        raise ValueError("the broker's password needs a user: give USER@HOST, or set PIECETRACK_MQTT_USER")
    return Broker(parts.hostname, port, parts.scheme == "mqtts", user, password)
