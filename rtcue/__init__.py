"""rtcue: a live beat tracker.

Names load on first use, so that `rtcue --help` need not wait for numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rtcue.errors import RtcueError as RtcueError
    from rtcue.evaluation.features import frame_features as frame_features
    from rtcue.events import Beat as Beat
    from rtcue.events import Lock as Lock
    from rtcue.events import Status as Status
    from rtcue.hindsight.mapping import map_beats as map_beats
    from rtcue.live.dry_run import DryRun as DryRun
    from rtcue.live.runner import Live as Live
    from rtcue.tracker import Tracker as Tracker

_HOMES = {
    "Beat": "events",
    "DryRun": "live.dry_run",
    "Live": "live.runner",
    "Lock": "events",
    "RtcueError": "errors",
    "Status": "events",
    "Tracker": "tracker",
    "frame_features": "evaluation.features",
    "map_beats": "hindsight.mapping",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rtcue' has no attribute {name!r}")
    return getattr(import_module(f"rtcue.{_HOMES[name]}"), name)
