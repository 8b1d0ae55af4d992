"""Who may call: the address that is listened on, the Host and Origin headers, and the token."""

import hashlib
import hmac
import re
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address

from evenhand.core.errors import InputError, quoted

SHORTEST_TOKEN = 16
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    """Building one refuses an unsafe combination, before anything is bound."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Other host names that the service is reached by, as through a proxy."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("EVENHAND_TOKEN must be printable ASCII without spaces.")
        for name in self.names:
            if _hostname(name.lower()) != name.lower():
                raise InputError(f"Give --allow-host a bare host name, not {quoted(name)}.")
        outside = [name for name in (self.host, *self.names) if not _is_loopback(name)]
        if outside and len(self.token or "") < SHORTEST_TOKEN:
            raise InputError(
                f"{quoted(outside[0])} can be reached from other machines, so it needs a token. "
                f"Set EVENHAND_TOKEN to {SHORTEST_TOKEN} or more random characters, or stay on "
                "127.0.0.1."
            )

    def knows_host(self, header: str) -> bool:
        """An unknown name may be a stranger's, pointed at this machine. An address cannot be."""
        name = _hostname(header.lower())
        if name is None:
            return False
        if _is_loopback(name) or name == self.host.lower() or self._is_named(name):
            return True
        return not _is_loopback(self.host) and _address(name) is not None

    def knows_origin(self, origin: str, host: str) -> bool:
        """Only the service's own page. Another port on this machine is another site."""
        scheme, _, authority = origin.lower().partition("://")
        own = authority == host.lower() or self._is_named(authority)
        return scheme in ("http", "https") and own

    def admits(self, authorization: bytes) -> bool:
        if self.token is None:
            return True
        scheme, _, offered = authorization.partition(b" ")
        # Digests have one length, so the time taken does not tell the token's either.
        digests = [hashlib.sha256(t).digest() for t in (offered.strip(), self.token.encode())]
        return hmac.compare_digest(*digests) and scheme.lower() == b"bearer"

    def _is_named(self, name: str) -> bool:
        return name in map(str.lower, self.names)


def _hostname(authority: str) -> str | None:
    found = _AUTHORITY.fullmatch(authority)
    return found and (found[1] or found[2])


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    if name.lower() in ("localhost", "127.0.0.1"):
        return True
    address = _address(name)
    return address is not None and address.is_loopback
