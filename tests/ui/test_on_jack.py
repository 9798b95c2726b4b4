"""`rtcue calibrate` and MIDI in, against clients of a private JACK server."""

import json
import queue
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from rtcue.controls import CONTROLS
from rtcue.files.calibration import stored_offset_ms
from tools.rig.programs import Rtcue, wait_for

pytestmark = pytest.mark.rig

RATE_HZ = 48000


class Room:
    """An input that hears its own audio port, and a thud for each MIDI note, after a delay."""

    def __init__(self, client):
        self.delay_frames = 0
        self._client = client
        self._speaker = client.inports.register("speaker")
        self._drum = client.midi_inports.register("drum")
        self._microphone = client.outports.register("microphone")
        self._air = np.zeros(RATE_HZ // 2, np.float32)
        self._hiss = np.random.default_rng(0).normal(0, 0.002, RATE_HZ).astype(np.float32)
        self._frames = 0
        client.set_process_callback(self._process)
        client.activate()

    def _process(self, frames):
        places = np.arange(self._frames, self._frames + frames)
        self._air[(places + self.delay_frames) % len(self._air)] += 0.3 * self._speaker.get_array()
        for offset, data in self._drum.incoming_midi_events():
            if bytes(data)[:2] == bytes([0x99, 37]):
                self._air[(self._frames + offset + self.delay_frames) % len(self._air)] += 0.3
        heard = places % len(self._air)
        self._microphone.get_array()[:] = self._air[heard] + self._hiss[places % RATE_HZ]
        self._air[heard] = 0
        self._frames += frames


class Pedal:
    """A MIDI port that sends what it is given, a message a cycle."""

    def __init__(self, client):
        self.client, self.messages = client, queue.SimpleQueue()
        self.port = client.midi_outports.register("out")
        client.set_process_callback(self._process)
        client.activate()

    def _process(self, _):
        self.port.clear_buffer()
        if not self.messages.empty():
            self.port.write_midi_event(0, self.messages.get())


@pytest.fixture
def rig(request):
    from tools.rig.servers import JackServer

    with ExitStack() as stack:
        server = stack.enter_context(JackServer(period=getattr(request, "param", 256)))

        def client(name):
            made = server.client(name)
            stack.callback(made.close)
            return made

        def run(*arguments):
            return stack.enter_context(Rtcue(*arguments, env=server.env))

        yield SimpleNamespace(client=client, run=run)


# A note waits up to a period to sound, and the server's stalls make that wait random.
@pytest.mark.parametrize(
    ("flags", "rig"),
    [(("--output", "room"), 256), (("--midi", "room"), 128)],
    ids=["audio", "midi"],
    indirect=["rig"],
)
def test_calibrate_finds_an_inserted_delay_to_a_millisecond(rig, flags):
    room = Room(rig.client("room"))
    found_ms = []
    for inserted_ms in 0, 87.5:
        room.delay_frames = round(inserted_ms * RATE_HZ / 1000)
        run = rig.run("calibrate", "--input", "room", *flags, "--json")
        assert run.end(None, 180) == 0, run.errors
        found_ms.append(json.loads(run.lines[0])["delay_ms"])
        print(f"{flags[0]}: {inserted_ms} ms inserted: {run.lines[0]}")
    assert found_ms[1] - found_ms[0] == pytest.approx(87.5, abs=1)
    assert stored_offset_ms("room", "room:drum") == -found_ms[1]


def test_a_room_that_hears_no_click_stores_nothing(rig, tmp_path):
    Room(rig.client("room"))
    run = rig.run("calibrate", "--input", "room", "--midi", "room", "--note", "38", "--clicks", "3")
    assert run.end(None, 180) == 1
    assert "only 0 of 3 clicks were heard" in run.errors[-1]
    assert not (tmp_path / "calibration.json").exists()


def test_a_foot_switch_works_every_control_and_can_be_plugged_in_again(rig, gig, tmp_path):
    values = {"nudge": -5, "tempo": 100, "range": "90 140", "tightness": 1, "preset": 2}
    tables = [
        f'[[midi_map]]\ncontrol = "{name} {values.get(name, "")}"\n{kind} = {number}\n'
        for number, name in enumerate(CONTROLS)
        for kind in [("note", "cc", "program")[number % 3]]
    ]
    gig.write_text(gig.read_text() + "".join(tables))
    soundfile.write(tmp_path / "silence.flac", np.zeros(8000 * 300, np.int16), 8000)
    pedal = Pedal(rig.client("pedal"))
    flags = ["--input", tmp_path / "silence.flac", "--preset", gig, "--midi-in", "pedal"]
    run = rig.run("live", *flags)
    run.wait_for_event("ready")
    for number in range(len(CONTROLS)):
        pedal.messages.put(([0x90, number, 1], [0xB0, number, 127], [0xC0, number])[number % 3])
    run.wait_for_event("control", count=len(CONTROLS))
    assert [event["control"] for event in run.events("control")] == list(CONTROLS)

    pedal.client.deactivate()
    pedal.client.close()
    run.wait_for_event("trouble", "it has gone")
    pedal = Pedal(rig.client("pedal"))
    wait_for(lambda: pedal.port.number_of_connections, "rtcue to connect again")
    pedal.messages.put([0x92, 99, 64])
    run.wait_for_event("notice", "note = 99, channel = 3 is not in [[midi_map]]")
