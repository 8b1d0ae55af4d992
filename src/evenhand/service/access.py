"""Who may call: the address that is listened on, the Host and Origin headers, and the token."""

import hashlib
import hmac
import re
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address

from evenhand.core.errors import InputError, quoted, setting

SHORTEST_TOKEN = 16
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    """Where the service listens and who may call it. An unsafe combination is refused."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Other host names that the service is reached by, as through a proxy."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("EVENHAND_TOKEN must be printable ASCII without spaces.")
        for name in self.names:
            if _hostname(name.lower()) != name.lower():
                raise InputError(
                    f"Give {setting('allow_host')} a bare host name, not {quoted(name)}."
                )
        outside = [name for name in (self.host, *self.names) if not _is_loopback(name)]
        if outside and len(self.token or "") < SHORTEST_TOKEN:
            raise InputError(
                f"{quoted(outside[0])} can be reached from other machines, so it needs a token. "
                f"Set EVENHAND_TOKEN to {SHORTEST_TOKEN} or more random characters, or stay on "
                "127.0.0.1."
            )

    def knows_host(self, header: str) -> bool:
        """Stops DNS rebinding: a stranger can point a name at this machine, but not an address."""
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

    def admits(self, key: str | None) -> bool:
        """Whether this is the operator's token, or none is needed."""
        if self.token is None:
            return True
        # Digests all have one length, so the time taken does not reveal the token's length.
        digests = [hashlib.sha256(text.encode()).digest() for text in (key or "", self.token)]
        return hmac.compare_digest(*digests)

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
