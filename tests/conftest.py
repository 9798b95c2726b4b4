from typing import NamedTuple

import pytest


def pytest_collection_modifyitems(items):
    for item in items:
        if "dask_address" in item.fixturenames:
            item.add_marker("rig")


@pytest.fixture(autouse=True)
def own_settings_folder(tmp_path_factory, monkeypatch):
    """No test reads or replaces the calibration or the index of whoever runs it."""
    folder = tmp_path_factory.mktemp("settings")
    for variable in ("RTCUE_CONFIG_DIR", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(folder))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run_rtcue(capsys):
    """Run a command line in this process."""
    from rtcue.cli import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Outcome(exit_.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def save_clip():
    """Write synthesised drums, and their true beats beside them."""
    import soundfile

    from rtcue.synth import synthesise

    def save(path, *arguments, **options):
        music = synthesise(*arguments, **options)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, music.samples, music.rate_hz)
        rows = zip(music.beats_s, music.beat_in_bar, strict=True)
        path.with_suffix(".beats").write_text("".join(f"{t:.6f}\t{n}\n" for t, n in rows))
        return music

    return save


@pytest.fixture(scope="session")
def dask_address():
    """A real scheduler and two worker processes, on loopback."""
    import distributed

    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def network():
    """A network namespace of the test's own."""
    from tools.rig.programs import NetworkNamespace

    try:
        namespace = NetworkNamespace()
    except PermissionError as error:
        pytest.skip(str(error))
    with namespace:
        yield namespace
