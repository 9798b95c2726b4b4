"""Against a stand-in for python-rtmidi that keeps to its source and to CoreMIDI's manual."""

import sys
import threading
from types import SimpleNamespace

import pytest

from rtcue.devices import midi
from rtcue.errors import RtcueError
from rtcue.ui.midi_in import MidiIn
from rtcue.ui.midi_map import MidiMap


class System:
    """`ports` is what is plugged in. `mishaps` are the next listings, or errors in their place."""

    RtMidiError = OSError

    def __init__(self):
        self.ports, self.mishaps, self.clients, self.threads = [], [], [], set()

    def get_compiled_api(self):
        return ["alsa", "jack"]

    def client(self, api, _):
        self.clients.append(Client(self, api))
        return self.clients[-1]

    MidiIn = MidiOut = client


class Client:
    def __init__(self, system, api):
        self._system, self._api, self.port = system, api, None

    def get_port_count(self):
        if self._api == "jack":
            raise OSError("JACK server not running?")
        self._system.threads.add(threading.get_ident())
        return len(self._system.ports)

    def get_ports(self, encoding="latin1"):
        self.get_port_count()
        names = self._system.mishaps.pop(0) if self._system.mishaps else self._system.ports
        if isinstance(names, Exception):
            raise names
        return [name and name.encode().decode(encoding) for name in names]

    def open_port(self, number, _):
        self.port = self._system.ports[number]

    def get_message(self):
        return None

    def close_port(self):
        self.port = None

    def delete(self):
        self._system.clients.remove(self)


@pytest.fixture
def system(monkeypatch):
    monkeypatch.setattr(midi, "_BINDING", "rtmidi")
    monkeypatch.setattr(midi, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(midi, "_apis_by_port", {})
    monkeypatch.setitem(sys.modules, "rtmidi", System())
    return sys.modules["rtmidi"]


def test_no_client_outlives_a_listing_a_failure_or_its_port(system):
    system.ports = ["Uno 20:0"]
    assert midi.midi_ports() == ["Uno 20:0"]
    for part, again in ("Uno X", False), ("Uno X", True):
        with pytest.raises(RtcueError):
            midi.open_midi(part, again=again)
    client, _ = midi.open_midi("uno")
    assert system.clients == [client]
    midi.close_midi(client)
    assert system.clients == []


@pytest.mark.parametrize(
    "mishaps", [[["A 14:0"]], [["A 14:0", None]], [OSError("error looking for port name!")] * 3]
)
def test_a_port_is_kept_while_others_come_and_go(system, mishaps):
    system.ports = ["A 14:0", "Uno 20:0"]
    client, name = midi.open_midi("uno")
    system.mishaps = list(mishaps)
    assert midi.is_listed(client, name)
    system.ports = ["A 14:0"]
    assert not midi.is_listed(client, name)


def test_a_port_that_moves_while_it_is_opened_is_not_taken_for_another(system, monkeypatch):
    system.ports = ["A 14:0", "Uno 20:0", "B 24:0"]
    monkeypatch.setattr(Client, "open_port", lambda *_: system.ports.pop(0))
    with pytest.raises(RtcueError, match="changed"):
        midi.open_midi("uno")
    assert system.clients == []


def test_names_are_utf_8(system):
    system.ports = ["Réseau Session 1"]
    assert midi.open_midi("réseau")[1] == "Réseau Session 1"


def test_the_second_port_of_one_name_can_be_had_and_outlasts_the_first(system):
    system.ports = ["USB MIDI", "USB MIDI"]
    assert midi.choose_port("usb midi", midi.midi_ports()) == (0, "USB MIDI")
    assert midi.choose_port("#2", midi.midi_ports()) == (1, "USB MIDI #2")
    client, name = midi.open_midi("#2")
    system.ports.pop()
    assert midi.is_listed(client, name)


@pytest.mark.parametrize(("platform", "suffix"), [("linux", " {}:0"), ("win32", " {}")])
def test_a_lost_port_is_found_under_a_new_number_and_never_as_another(
    monkeypatch, platform, suffix
):
    monkeypatch.setattr(midi, "sys", SimpleNamespace(platform=platform))
    first, second, pro = (name + suffix.format(n) for n, name in enumerate(["Uno", "Uno", "Uno X"]))
    assert midi.choose_port("uno", [first]) == (0, "Uno")
    assert midi.choose_port(first, [second]) == (0, "Uno")
    assert midi.choose_port("Uno", [pro, second], again=True) == (1, "Uno")
    assert midi.choose_port(second, [first, second]) == (1, second)
    for lost, left in ("Uno", [pro]), (second, [first]):
        with pytest.raises(RtcueError, match="has gone"):
            midi.choose_port(lost, left, again=True)


def test_windows_numbers_before_a_name_neither_lose_a_port_nor_swap_two(monkeypatch):
    monkeypatch.setattr(midi, "sys", SimpleNamespace(platform="win32"))
    assert midi.choose_port("uno", ["MIDIOUT2 (Uno) 0", "Uno 1"]) == (1, "Uno")
    assert midi.choose_port("uno", ["2- Uno 0"]) == (0, "Uno")
    assert midi.choose_port("Uno", ["MIDIOUT2 (3- Uno) 0", "3- Uno 1"], again=True) == (1, "Uno")
    first, second = (midi.choose_port(part, ["Uno 0", "2- Uno 1"])[1] for part in ("uno", "2-"))
    assert midi.choose_port(first, ["A 0", "2- Uno 1", "Uno 2"], again=True)[0] == 2
    for lost, left in (first, "2- Uno 0"), (second, "Uno 0"):
        with pytest.raises(RtcueError, match="has gone"):
            midi.choose_port(lost, [left], again=True)


def test_a_virtual_port_never_opens_on_the_dummy_system(system):
    system.get_compiled_api = lambda: [SimpleNamespace(name="RTMIDI_DUMMY")]
    with pytest.raises(RtcueError, match="no MIDI system answers"):
        midi.open_midi("virtual")


def test_inputs_wait_for_their_ports_and_list_them_on_one_thread(system):
    troubles = {}
    desk = SimpleNamespace(set_trouble=troubles.__setitem__)
    system.ports = ["Pedal 20:0"]
    inputs = [MidiIn(desk, part, MidiMap(()), may_be_absent=True) for part in ("pedal", "pads")]
    for ports in [], ["Pedal 24:0", "Pads 28:0"]:
        system.ports = ports
        for each in inputs:
            listener = threading.Thread(target=each.listen)
            listener.start()
            listener.join()
        assert [bool(trouble) for trouble in troubles.values()] == [not ports] * 2
    assert [client.port for client in system.clients] == system.ports
    for each in inputs:
        each.close()
    assert (system.clients, len(system.threads)) == ([], 1)
