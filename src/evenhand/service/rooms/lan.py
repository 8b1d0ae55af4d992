"""This machine's address on the local network, found by listing its interfaces."""

import socket
from ipaddress import IPv4Address

import psutil

from evenhand.core.errors import InputError, setting

_VIRTUAL = ("docker", "br-", "virbr", "veth", "vmnet", "vboxnet", "bridge", "lxc", "podman", "cni")
_TUNNELS = ("tun", "tap", "utun", "wg", "tailscale", "zt", "ppp")


def lan_addresses() -> list[str]:
    """Private IPv4 addresses of the interfaces that are up, the likeliest to reach a phone first.

    A public address is never offered: a room on it would be open to the internet.
    """
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(_VIRTUAL + _TUNNELS), not name.lower().startswith("w"), address)
        for name, entries in psutil.net_if_addrs().items()
        for address in (IPv4Address(e.address) for e in entries if e.family == socket.AF_INET)
        if name in up and not (address.is_global or address.is_loopback or address.is_link_local)
    ]
    if not found:
        raise InputError(
            "This machine is on no local network. Join the phones' Wi-Fi, or name an address "
            f"with {setting('host')}."
        )
    return [str(address) for *_, address in sorted(found)]
