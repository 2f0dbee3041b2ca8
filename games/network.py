"""The address at which phones can reach this server, worked out without contacting anything."""

import socket
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil
import segno
from django.conf import settings
from django.http import HttpRequest
from django.http.request import validate_host

# The interfaces of containers, virtual machines and VPNs, which a phone in the room can seldom reach.
VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "wg", "tailscale", "zt")
EVERY_INTERFACE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Reach:
    """The address to give to phones, and the other addresses that could be given instead."""

    address: str
    problem: str = ""  # why a phone cannot open it, and what to do
    choices: tuple[str, ...] = ()


def lan_addresses() -> list[str]:
    """This machine's IPv4 addresses, the likeliest first."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name.lower().startswith(VIRTUAL), ip.is_link_local, not ip.is_private, str(ip))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET and not (ip := ip_address(each.address)).is_loopback
    ]
    return [address for *_, address in sorted(found)]


def _host(address: str) -> str:
    return urlsplit(address).hostname or ""


def _only_here(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def reach(request: HttpRequest, picked: str = "") -> Reach:
    """Choose the address that phones should open. `picked` is preferred for as long as the machine has it."""
    if address := settings.PUBLIC_URL:
        problem = "SHOALMARK_URL names this machine only. Set it to an address that phones can open."
        return Reach(address, problem if _only_here(_host(address)) else "")
    requested = f"{request.scheme}://{request.get_host()}"
    listening = settings.LISTENING or f"http://0.0.0.0:{request.get_port()}"
    if _host(listening) not in EVERY_INTERFACE and _only_here(_host(listening)):
        return Reach(
            requested,
            f"Shoalmark listens on {_host(listening)} only, so phones cannot reach it. Stop it, and start it "
            "again with: shoalmark serve --host 0.0.0.0. If a proxy stands in front, set SHOALMARK_URL.",
        )
    machine_addresses = [listening]
    if _host(listening) in EVERY_INTERFACE:
        machine_addresses = [f"http://{ip}:{urlsplit(listening).port}" for ip in lan_addresses()]
    # The address of this request is known to work, so it comes first, unless it is a bare machine name, which
    # phones cannot look up.
    worked = [requested] if "." in _host(requested) and not _only_here(_host(requested)) else []
    choices = tuple(dict.fromkeys(worked + machine_addresses))
    if not choices:
        return Reach(
            requested, "This machine is on no network. Connect it to the Wi-Fi that visitors will use."
        )
    address = picked if picked in choices else choices[0]
    if not validate_host(_host(address), settings.ALLOWED_HOSTS):
        return Reach(address, f"Add {_host(address)} to SHOALMARK_HOSTS, or phones are refused.", choices)
    return Reach(address, "", choices)


@lru_cache(maxsize=32)
def qr_code(url: str) -> str:
    """An SVG picture, as a data: address."""
    return segno.make_qr(url).svg_data_uri(scale=12, light="#fff")


def poster(reach: Reach, path: str) -> dict[str, object]:
    """The context for games/qr.html."""
    return {"reach": reach, "url": reach.address + path, "qr": qr_code(reach.address + path)}
