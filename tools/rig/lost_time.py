"""A pytest plugin that tells a fault from a stall of the machine.

With no sound card, a JACK server that is held up loses that time: its band waits while rtcue's
clock runs on. A test that fails after the server has said so fails with `ServerLostTime`, and only
that error is tried again:

    python -m pytest -m rig -p tools.rig.lost_time --reruns 2 --only-rerun ServerLostTime -rR
"""

from collections.abc import Generator

import pytest

# Less than this cannot take a test past its limits.
HARMLESS_S = 0.0007


class ServerLostTime(AssertionError):
    pass


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    from tools.rig.servers import JackServer

    try:
        return (yield)
    except (AssertionError, TimeoutError) as error:
        lost_s = max((server.lost_s for server in JackServer.started), default=0)
        if lost_s <= HARMLESS_S:
            raise
        said = f"jackd reported {1000 * lost_s:.1f} ms of lost time"
        item.config.get_terminal_writer().line(f"\n{item.nodeid} failed after {said}")
        raise ServerLostTime(said) from error
    finally:
        JackServer.started.clear()
