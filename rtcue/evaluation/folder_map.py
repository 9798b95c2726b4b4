"""The one parallel map that every job over a folder runs on."""

import signal
import sys
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import joblib

from rtcue.errors import RtcueError
from rtcue.evaluation.progress import progress_bar
from rtcue.text import printable

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 10
# Shells reserve the statuses from 126 on, and 256 would read as success.
_HIGHEST_STATUS = 100


class Skipped(NamedTuple):
    """An item that could not be done."""

    item: Any
    cause: str
    """One line, which names the item."""


def exit_status(skipped: Sequence[Skipped]) -> int:
    """A folder command exits with the number of files that it left out."""
    return min(len(skipped), _HIGHEST_STATUS)


@dataclass
class Done(Generic[Item, Result]):
    """What became of each item, in the order given."""

    results: list[tuple[Item, Result]]
    skipped: list[Skipped]

    @property
    def values(self) -> list[Result]:
        return [result for _, result in self.results]


@dataclass
class FolderMap:
    """Runs a function on many files, on this machine's cores or on a Dask cluster.

    An item for which the function raises RtcueError is named on stderr and skipped.
    """

    jobs: int = 0
    """How many cores to use; 0 for all."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers see the same files at the same paths."""
    skipped: list[Skipped] = field(default_factory=list, init=False)
    """The items skipped by the latest `each` or `run`."""

    def run(
        self, function: Callable[[Item], Result], items: Sequence[Item], *args: Any, **options: Any
    ) -> Done[Item, Result]:
        """Collect every result of `each`."""
        return Done(list(self.each(function, items, *args, **options)), self.skipped)

    def each(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        label: str = "Working",
        prepare: Callable[[], object] | None = None,
        threads: bool = False,
    ) -> Iterator[tuple[Item, Result]]:
        """Yield each item with its result, in order, showing progress.

        `prepare` runs here first, so that kernels compile once and workers load them from the
        cache. `threads` spares a function that releases the GIL the start-up of processes.
        """
        self.skipped = []
        with self._backend(len(items), threads) as settings:
            if prepare and items:
                prepare()
            parallel = joblib.Parallel(return_as="generator", **settings)
            tasks = (joblib.delayed(_attempt)(function, item) for item in items)
            with _hangup_blocked():
                outcomes = parallel(tasks)
            # Closing ends the workers at once, wherever the caller was when it was interrupted.
            with progress_bar(label, len(items)) as advance, _cancelling(outcomes):
                for outcome, item in zip(outcomes, items, strict=True):
                    advance(1)
                    if isinstance(outcome, RtcueError):
                        self._skip(item, str(outcome))
                    else:
                        yield item, outcome

    def _skip(self, item: object, cause: str) -> None:
        named = cause if str(item) in cause else f"{item}: {cause}"
        self.skipped.append(Skipped(item, named))
        print(f"skipped {printable(named)}", file=sys.stderr)

    @contextmanager
    def _backend(self, count: int, threads: bool) -> Iterator[dict[str, Any]]:
        if self.scheduler is None:
            cores = max(1, min(self.jobs or joblib.cpu_count(), count))
            try:
                yield {"n_jobs": cores, "prefer": "threads" if threads else "processes"}
            except BrokenExecutor:
                raise RtcueError(
                    "a worker process was killed, perhaps for lack of memory; try fewer --jobs"
                ) from None
        else:
            with _connect(self.scheduler), joblib.parallel_config(backend="dask"):
                yield {"n_jobs": -1}


@contextmanager
def _hangup_blocked() -> Iterator[None]:
    """Processes that start in here leave a closed terminal to this one, which ends them in order.

    Otherwise joblib's resource tracker would die first, and its successor print tracebacks.
    """
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _cancelling(outcomes: Generator) -> Iterator[None]:
    """Close joblib's generator, without its advice about the tasks that this cancels."""
    try:
        yield
    finally:
        with warnings.catch_warnings(action="ignore"):
            outcomes.close()


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | RtcueError:
    try:
        return function(item)
    except RtcueError as error:
        # The error is made anew, because its traceback would keep the item's audio in memory.
        return RtcueError(str(error))


@contextmanager
def _connect(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise RtcueError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise RtcueError(f"no Dask scheduler answers at {address!r} ({error})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise RtcueError(f"the Dask scheduler at {address!r} has no workers") from None
        yield
