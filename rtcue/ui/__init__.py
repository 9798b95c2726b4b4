"""The performer's side of a live run: what is seen, and every way to steer."""

from rtcue.ui.stage import Stage

__all__ = ["Stage"]
