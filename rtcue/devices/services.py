"""Finding a program on the network by DNS-SD."""

import time
from ipaddress import ip_address
from typing import NamedTuple

import ifaddr

_ANSWER_MS = 1000


class Service(NamedTuple):
    name: str
    addresses: tuple[str, ...]
    """IPv4. If the program is on this computer, they end with loopback."""
    port: int


def find_services(kind: str, listen_s: float = 3.0) -> list[Service]:
    """Ask the local network who offers a kind of service, such as `_os2l._tcp`.

    A program answers at most once a second, so this listens for long enough to ask again.
    """
    from zeroconf import IPVersion, ServiceBrowser, Zeroconf

    domain, names = f"{kind}.local.", set()
    own = {ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips}
    found = []
    with Zeroconf(ip_version=IPVersion.V4Only) as network:
        with ServiceBrowser(network, domain, [lambda name, **_: names.add(name)]):
            time.sleep(listen_s)
        for name in sorted(names):
            info = network.get_service_info(domain, name, _ANSWER_MS)
            if info and info.port and (addresses := info.parsed_addresses(IPVersion.V4Only)):
                is_here = any(x in own or ip_address(x).is_loopback for x in addresses)
                addresses += ["127.0.0.1"] * is_here
                found.append(Service(info.get_name(), tuple(addresses), info.port))
    return found
