"""Showing how far the tracker has compiled, at the first start."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rtcue.evaluation.progress import progress_bar


def compile_with_progress() -> None:
    """Compile or load the kernels. It says nothing if they were all in the cache."""
    from numba.core import event

    from rtcue.tracker import Tracker

    with ExitStack() as stack:

        class Progress(event.Listener):
            """Each kernel is a step. The last few take longest, so the bar is only a guide."""

            advance: Callable[[float], None] | None = None

            def on_start(self, _: Any) -> None:
                if self.advance is None:
                    print("Compiling the tracker. Later starts are quick.", file=sys.stderr)
                    self.left = _kernels()
                    self.advance = stack.enter_context(progress_bar("Compiling", len(self.left)))

            def on_end(self, compiled: Any) -> None:
                if self.advance and compiled.data["dispatcher"] in self.left:
                    self.left.remove(compiled.data["dispatcher"])
                    self.advance(1)

        stack.enter_context(event.install_listener("numba:compile", Progress()))
        Tracker(44100, network="none")


def _kernels() -> set[Any]:
    """All in `core/` that numba compiles on their own."""
    from numba.extending import is_jitted

    modules = [each for name, each in list(sys.modules.items()) if name.startswith("rtcue.core")]
    jitted = {each for module in modules for each in vars(module).values() if is_jitted(each)}
    return {each for each in jitted if each.targetoptions.get("inline") != "always"}
