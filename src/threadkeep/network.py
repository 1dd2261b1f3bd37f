"""Which hosts are this machine, and a socket for a server of ours."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Address, IPv6Address, ip_address

from threadkeep.errors import UsageError


def address_of(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host == "localhost"


def bracketed(host: str) -> str:
    """As it stands in a URL or a Host header."""
    return f"[{host}]" if ":" in host else host


@contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """The socket and its URL, which says which port 0 became. Connections are taken at once, and wait for a server."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise UsageError(f"Cannot listen on {bracketed(host)}:{port}: {error}") from None
    with listener:
        # asyncio leaves Nagle's algorithm on for such a socket, which holds the end of each reply for 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = listener.getsockname()[:2]
        yield listener, f"http://{bracketed(host or bound)}:{port}"
