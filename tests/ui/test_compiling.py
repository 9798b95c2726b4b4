import numba

from rtcue.diagnostics.demo import Demo
from rtcue.ui import compiling


def test_progress_shows_only_when_something_compiles(monkeypatch, capsys):
    compiling.compile_with_progress()
    capsys.readouterr()
    compiling.compile_with_progress()
    assert capsys.readouterr().err == ""
    kernels = [numba.njit(lambda: 1), numba.njit(lambda: 2)]
    monkeypatch.setattr(compiling, "_kernels", lambda: set(kernels))
    monkeypatch.setattr("rtcue.tracker.Tracker", lambda *_, **__: [each() for each in kernels])
    monkeypatch.setattr("rtcue.evaluation.progress._LOG_EVERY_S", 0)
    compiling.compile_with_progress()
    assert capsys.readouterr().err.splitlines() == [
        "Compiling the tracker. Later starts are quick.",
        "Compiling: 50%",
        "Compiling: 100%",
    ]


def test_the_demo_is_as_long_after_a_minute_of_compiling(monkeypatch):
    demo = Demo()
    monkeypatch.setattr("time.perf_counter", lambda: 1e9)
    with demo:
        demo.origin_s -= 60
        assert len(demo.read()) == 22 * demo.rate_hz
