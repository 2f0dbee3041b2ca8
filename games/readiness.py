"""Getting ready for an event: the address at which phones can reach this server, its QR code, and what to
check before the doors open.

The address is worked out without contacting anything.
"""

import shutil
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
from django.template.defaultfilters import filesizeformat
from django.urls import reverse

from annotator.jobs.runner import worker_is_alive
from annotator.projects.models import Project
from games.registry import registered_games

# The interfaces of containers, virtual machines and VPNs, which a phone in the room can seldom reach.
VIRTUAL_INTERFACES = (
    "docker",
    "br-",
    "veth",
    "virbr",
    "vmnet",
    "vbox",
    "tun",
    "utun",
    "wg",
    "tailscale",
    "zt",
)
EVERY_INTERFACE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class PhoneAddress:
    """The address to give to phones, and the other addresses that could be given instead."""

    address: str
    problem: str = ""  # why a phone cannot open it, and what to do
    choices: tuple[str, ...] = ()


def lan_addresses() -> list[str]:
    """This machine's IPv4 addresses, the likeliest first."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name.lower().startswith(VIRTUAL_INTERFACES), ip.is_link_local, not ip.is_private, str(ip))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET and not (ip := ip_address(each.address)).is_loopback
    ]
    return [address for *_, address in sorted(found)]


def _hostname(address: str) -> str:
    return urlsplit(address).hostname or ""


def _is_local_only(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def choose_phone_address(request: HttpRequest, picked: str = "") -> PhoneAddress:
    """Choose the address that phones should open. `picked` is preferred for as long as the machine has it."""
    if address := settings.PUBLIC_URL:
        problem = "SHOALMARK_URL names this machine only. Set it to an address that phones can open."
        return PhoneAddress(address, problem if _is_local_only(_hostname(address)) else "")
    requested = f"{request.scheme}://{request.get_host()}"
    listening = settings.LISTENING or f"http://0.0.0.0:{request.get_port()}"
    if _hostname(listening) not in EVERY_INTERFACE and _is_local_only(_hostname(listening)):
        return PhoneAddress(
            requested,
            f"Shoalmark listens on {_hostname(listening)} only, so phones cannot reach it. Stop it, and "
            "start it again with: shoalmark serve --host 0.0.0.0. If a proxy stands in front, set "
            "SHOALMARK_URL.",
        )
    machine_addresses = [listening]
    if _hostname(listening) in EVERY_INTERFACE:
        machine_addresses = [f"http://{ip}:{urlsplit(listening).port}" for ip in lan_addresses()]
    # The address of this request is known to work, so it comes first, unless it is a bare machine name, which
    # phones cannot look up.
    worked = [requested] if "." in _hostname(requested) and not _is_local_only(_hostname(requested)) else []
    choices = tuple(dict.fromkeys(worked + machine_addresses))
    if not choices:
        return PhoneAddress(
            requested, "This machine is on no network. Connect it to the Wi-Fi that visitors will use."
        )
    address = picked if picked in choices else choices[0]
    if not validate_host(_hostname(address), settings.ALLOWED_HOSTS):
        return PhoneAddress(
            address, f"Add {_hostname(address)} to SHOALMARK_HOSTS, or phones are refused.", choices
        )
    return PhoneAddress(address, "", choices)


@lru_cache(maxsize=32)
def qr_code(url: str) -> str:
    """An SVG picture, as a data: address."""
    return segno.make_qr(url).svg_data_uri(scale=12, light="#fff")


def poster_context(reach: PhoneAddress, path: str) -> dict[str, object]:
    """The context for games/qr.html."""
    return {"reach": reach, "url": reach.address + path, "qr": qr_code(reach.address + path)}


LEAST_FREE_BYTES = 1024**3


@dataclass(frozen=True)
class ReadinessCheck:
    title: str
    ready: bool
    detail: str
    url: str = ""  # the page where it can be fixed


def readiness_checks(project: Project, reach: PhoneAddress) -> list[ReadinessCheck]:
    try_it = f"{reach.address}. A firewall or guest Wi-Fi can still block it: scan the code once yourself."
    alive = worker_is_alive()
    no_worker = "No worker is running, so plays will wait to be consolidated. Start shoalmark serve."
    free = shutil.disk_usage(settings.DATA).free
    roomy = free >= LEAST_FREE_BYTES
    make_room = "" if roomy else f" Make room for at least {filesizeformat(LEAST_FREE_BYTES)}."
    found = [
        ReadinessCheck("Address", not reach.problem, reach.problem or try_it),
        ReadinessCheck("Worker", alive, "Running." if alive else no_worker),
        ReadinessCheck("Disk", roomy, f"{filesizeformat(free)} free.{make_room}"),
    ]
    for game in registered_games.values():
        missing = game.missing(project)
        url = reverse(game.admin_url_name, args=[project.pk])
        found.append(ReadinessCheck(game.title, not missing, " ".join(missing) or "Can be played.", url))
    return found
