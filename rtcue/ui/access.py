"""Who may open the page, and the links and QR code that lead to it."""

import ipaddress
import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from rtcue.errors import RtcueError

TOKEN_VARIABLE = "RTCUE_WEB_TOKEN"
# 96 bits keep the QR code small enough for a terminal of 24 rows.
_TOKEN_BYTES = 12


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(_TOKEN_BYTES)
    if not re.fullmatch(r"[\w-]{16,64}", token, re.ASCII):
        raise RtcueError(f"{TOKEN_VARIABLE} must be 16 to 64 letters, digits, - and _")
    return token


@dataclass(frozen=True)
class Access:
    """The rules for a page that listens on this IP address and port."""

    host: str
    port: int
    token: str
    """Empty on loopback."""

    @classmethod
    def at(cls, host: str, port: int) -> "Access":
        return cls(host, port, "" if _is_loopback(host) else _token())

    def refusal(self, headers: Mapping[str, str], token: str) -> str:
        """Why a request is turned away; empty if it may pass."""
        named_host = headers.get("Host", "")
        if self.token:
            if not secrets.compare_digest(token.encode("utf-8", "replace"), self.token.encode()):
                return "This link is incomplete or out of date. Use the one that rtcue shows."
        elif not _is_loopback(_host_name(named_host)):
            # Another site can point its own name at 127.0.0.1, but it cannot hide that name.
            return "Open this page as localhost or 127.0.0.1."
        # Browsers let any site open a WebSocket anywhere, but always say which site it is.
        origin = headers.get("Origin")
        if origin is not None and origin not in (f"http://{named_host}", f"https://{named_host}"):
            return "Only rtcue's own page may connect."
        return ""

    def links(self) -> list[str]:
        """The likeliest first."""
        is_everywhere = ipaddress.ip_address(self.host).is_unspecified
        hosts = _own_addresses(is_ipv4=":" not in self.host) if is_everywhere else [self.host]
        query = f"?token={self.token}" if self.token else ""
        return [
            f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{query}" for host in hosts
        ]


def _host_name(header: str) -> str | None:
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None


def _own_addresses(is_ipv4: bool) -> list[str]:
    """From the interfaces, not the routes: a stage's network seldom leads to the internet."""
    import ifaddr

    addresses = [
        ipaddress.ip_address(each.ip if isinstance(each.ip, str) else each.ip[0])
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
        if each.is_IPv4 == is_ipv4
    ]
    # Wi-Fi routers hand out 192.168; containers and tunnels mostly take 172.17 and the like.
    addresses.sort(
        key=lambda each: (
            each.is_link_local,
            not str(each).startswith("192.168."),
            not str(each).startswith(("10.", "172.20.10.")),
        )
    )
    reachable = [str(each) for each in addresses if not each.is_loopback]
    return reachable or ["127.0.0.1" if is_ipv4 else "::1"]


def qr_rows(link: str) -> list[str]:
    """Two modules a character, to be printed dark on light."""
    import segno

    modules = [list(row) for row in segno.make_qr(link, error="L").matrix_iter(border=2)]
    modules.append([0] * len(modules[0]))
    return [
        "".join(" ▄▀█"[2 * upper + lower] for upper, lower in zip(*pair, strict=True))
        for pair in zip(modules[::2], modules[1::2], strict=False)
    ]
