import sys

import numpy as np
import pytest

from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap


def make_job():
    """A closure travels by value, so that workers need not import this module."""

    def job(seed):
        if seed % 4 == 3:
            raise RtcueError("no good")
        return np.random.default_rng(seed).random()

    return job


EXPECTED = [(seed, np.random.default_rng(seed).random()) for seed in (0, 1, 2, 4, 5, 6, 8)]


@pytest.mark.parametrize(("jobs", "threads"), [(1, False), (2, False), (2, True)])
def test_results_keep_their_order_and_bad_items_are_named(jobs, threads, capsys):
    done = FolderMap(jobs).run(make_job(), range(9), threads=threads)
    assert done.results == EXPECTED
    assert done.skipped == [(3, "3: no good"), (7, "7: no good")]
    assert "skipped 3: no good\nskipped 7: no good\n" in capsys.readouterr().err


def test_preparation_runs_once_before_any_work():
    calls = []
    FolderMap(2).run(calls.append, "aaa", prepare=lambda: calls.append("ready"), threads=True)
    assert calls == ["ready", "a", "a", "a"]


def test_no_items_give_no_results():
    assert FolderMap().run(make_job(), []).results == []


def test_a_fault_in_the_program_is_not_taken_for_a_bad_file():
    with pytest.raises(ZeroDivisionError):
        FolderMap(1).run(lambda item: 1 / item, [0])


def test_dask_gives_the_same_results(dask_address):
    done = FolderMap(scheduler=dask_address).run(make_job(), range(9))
    assert done.results == EXPECTED
    assert [skip.item for skip in done.skipped] == [3, 7]


def test_the_work_really_runs_on_the_cluster(dask_address):
    def worker_name(_):
        from distributed import get_worker

        return get_worker().name

    assert set(FolderMap(scheduler=dask_address).run(worker_name, range(4)).values) <= {0, 1}


def test_without_dask_the_message_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RtcueError, match=r"pip install 'dask\[distributed\]'"):
        FolderMap(scheduler="unused").run(make_job(), [0])
