"""Check that each supported system can install rtcue with no compiler.

pip takes the newest version of a package whether or not that has a wheel. So uv chooses the newest
versions once, for all systems, and each version must then have a wheel wherever it applies.
"""

import subprocess
import sys
import tomllib
from itertools import product

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

PYTHONS = ((3, 11), (3, 12), (3, 13))
GLIBC_MINORS = range(17, 37)
# The values of sys_platform, platform_system and platform_machine, and the wheels' platform tags.
SYSTEMS = {
    ("darwin", "Darwin", "arm64"): list(tags.mac_platforms((14, 0), "arm64")),
    ("darwin", "Darwin", "x86_64"): list(tags.mac_platforms((14, 0), "x86_64")),
    ("win32", "Windows", "AMD64"): ["win_amd64"],
    ("linux", "Linux", "aarch64"): [
        "manylinux2014_aarch64",
        *(f"manylinux_2_{minor}_aarch64" for minor in GLIBC_MINORS),
    ],
}

RESOLVE = "uv pip compile -q pyproject.toml --extra link --universal --format pylock.toml"
lock = subprocess.check_output([sys.executable, "-m", *RESOLVE.split()], encoding="utf-8")
packages = tomllib.loads(lock)["packages"]

missing = []
for (system, platforms), (major, minor) in product(SYSTEMS.items(), PYTHONS):
    names = ("sys_platform", "platform_system", "platform_machine")
    environment = dict(zip(names, system, strict=True)) | {
        "os_name": "nt" if system[0] == "win32" else "posix",
        "python_version": f"{major}.{minor}",
        "python_full_version": f"{major}.{minor}.0",
    }
    usable = {
        *tags.cpython_tags((major, minor), [f"cp{major}{minor}"], platforms),
        *tags.compatible_tags((major, minor), f"cp{major}{minor}", platforms),
    }
    target = f"{system[1]} {system[2]}, Python {major}.{minor}"
    needed = [p for p in packages if "marker" not in p or Marker(p["marker"]).evaluate(environment)]
    assert "numba" in [package["name"] for package in needed]
    print(f"{target}: {len(needed)} packages")
    for package in needed:
        files = [wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", [])]
        if all(usable.isdisjoint(parse_wheel_filename(file)[3]) for file in files):
            missing.append(f"{package['name']} {package['version']} has no wheel for {target}")
sys.exit("\n".join(missing) or 0)
