"""Where the service may be reached from, and what its pages may load."""

import hashlib
import hmac
import re
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address

from evenhand.core.errors import InputError, quoted, setting
from evenhand.core.lazy import cached_property

SHORTEST_TOKEN = 16
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
_URL = re.compile(r"(https?)://([^/?#\\]*)(.*)", re.IGNORECASE)
_PREFIX = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Access:
    """Where the service listens and who may call it. An unsafe combination is refused."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Other host names that the service is reached by."""
    public_url: str | None = None
    """Where browsers reach it through a proxy: the scheme, host, port and path prefix."""
    image_hosts: tuple[str, ...] = ()
    """The hosts, each with any port, from which pages may load items' pictures."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("EVENHAND_TOKEN must be printable ASCII without spaces.")
        for name in self.names:
            if _hostname(name.lower()) != name.lower():
                raise InputError(
                    f"Give {setting('allow_host')} a bare host name, not {quoted(name)}. "
                    f"A proxy's whole address goes in {setting('public_url')}."
                )
        for name in self.image_hosts:
            if _hostname(name.lower()) is None:
                example = setting("image_host", "images.example.org")
                raise InputError(f"{quoted(name)} is not a host name. Write it as {example}.")
        outside = [name for name in self._own_names if not _is_loopback(name)]
        if outside and len(self.token or "") < SHORTEST_TOKEN:
            raise InputError(
                f"{quoted(outside[0])} can be reached from other machines, so it needs a token. "
                f"Set EVENHAND_TOKEN to {SHORTEST_TOKEN} or more random characters, or stay on "
                "127.0.0.1."
            )

    @cached_property
    def public(self) -> tuple[str, str]:
        """The public URL's origin and its path without the last slash. Without one, both empty."""
        if self.public_url is None:
            return "", ""
        scheme, authority, path = _split(self.public_url)
        if not authority or not _PREFIX.fullmatch(path):
            example = setting("public_url", "https://example.org:8443/evenhand")
            raise InputError(f"Write the public URL as {example}, with no user name or query.")
        return f"{scheme}://{authority}", path.rstrip("/")

    def knows_host(self, header: str) -> bool:
        """Stops DNS rebinding: a stranger can point a name at this machine, but not an address."""
        name = _hostname(header.lower())
        if name is None:
            return False
        if _is_loopback(name) or name in self._own_names:
            return True
        return not _is_loopback(self.host) and _address(name) is not None

    def knows_origin(self, origin: str, host: str) -> bool:
        """Only the service's own page. Another port on this machine is another site."""
        scheme, _, authority = origin.lower().partition("://")
        own = authority == host.lower() or authority in map(str.lower, self.names)
        return scheme in _DEFAULT_PORTS and (own or origin.lower() == self.public[0])

    def admits(self, key: str | None) -> bool:
        """Whether this is the operator's token, or none is needed."""
        if self.token is None:
            return True
        # Digests all have one length, so the time taken does not reveal the token's length.
        digests = [hashlib.sha256(text.encode()).digest() for text in (key or "", self.token)]
        return hmac.compare_digest(*digests)

    def shows_image(self, url: str) -> bool:
        """Whether the operator has allowed this picture's host."""
        return _split(url)[1] in map(str.lower, self.image_hosts)

    @cached_property
    def _own_names(self) -> list[str]:
        public = _hostname(self.public[0].partition("://")[2])
        return [name.lower() for name in (self.host, *self.names, public) if name is not None]


def is_web_address(url: str) -> bool:
    """Whether a link leads to a web page, and not to a script or a file."""
    return bool(_split(url)[1])


def _split(url: str) -> tuple[str, str, str]:
    """An http or https URL's scheme, host and port as a browser writes them, and the rest."""
    found = _URL.fullmatch(url)
    if found is None or _hostname(found[2].lower()) is None:
        return "", "", ""
    scheme = found[1].lower()
    return scheme, found[2].lower().removesuffix(_DEFAULT_PORTS[scheme]), found[3]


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
