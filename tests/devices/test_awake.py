from contextlib import contextmanager
from types import SimpleNamespace

from wakepy import keep

from rtcue.devices.awake import kept_awake


def test_sleep_is_held_off_for_just_as_long_as_the_block(monkeypatch):
    log = []

    @contextmanager
    def presenting(on_fail):
        log.append("held")
        yield SimpleNamespace(active=True)
        log.append("released")

    monkeypatch.setattr(keep, "presenting", presenting)
    with kept_awake() as has_agreed:
        assert (has_agreed.result(), log) == (True, ["held"])
    assert log == ["held", "released"]


def test_a_system_that_refuses_is_no_error(monkeypatch, capfd, recwarn):
    monkeypatch.setenv("WAKEPY_FORCE_FAILURE", "1")
    with kept_awake() as has_agreed:
        assert has_agreed.result() is False
    assert (capfd.readouterr().err, len(recwarn)) == ("", 0)
