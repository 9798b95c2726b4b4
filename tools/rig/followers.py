"""Real sequencers, set up as the guide's recipes say, and what they play by JACK's frames.

Each has `flags` for `rtcue live`, and `beats`, which reads its own sound or messages.
"""

import os
import re
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tools.rig.programs import NetworkNamespace, Program, hurry_this_thread, wait_for
from tools.rig.servers import RATE_HZ, Desk, Ear, JackServer

_START_S = 180


class Played(NamedTuple):
    frames: np.ndarray
    song_beats: np.ndarray
    """From 0. A follower that only clicks gives its accents' count of bars, and beats since."""


class Follower(ExitStack):
    flags: tuple[str, ...]

    def __init__(self, server: JackServer, network: NetworkNamespace, home: Path) -> None:
        super().__init__()
        # Link multicasts, and other programs look around the network too.
        self.server, self.network, self.home = server, network, home
        folders = ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
        self.env = server.env | dict.fromkeys(folders, str(home))
        self.env |= {"QT_QPA_PLATFORM": "offscreen", "LV2_PATH": str(home / "lv2")}
        self.env |= {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/no-bus"}

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._start()
            on_failure.pop_all()
        return self

    def _run(self, *command: object) -> Program:
        self.program = Program([*self.network.enter, *command], self.env)
        self.callback(self.program.end, 9)
        return self.program

    def _write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def _start(self) -> None:
        raise NotImplementedError

    def beats(self) -> Played:
        raise NotImplementedError


def _counted_from_accents(ear: Ear) -> Played:
    """In 4/4. Clicks before the first accent, as after a late start, are the end of bar 1."""
    frames, pitches_hz = ear.clicks()
    is_accent = pitches_hz > 1.12 * np.median(pitches_hz)
    first = int(np.argmax(is_accent))
    song_beats = np.arange(len(frames)) + -first % 4
    if not np.array_equal(is_accent, song_beats % 4 == 0):
        raise ValueError(f"the accents are not four beats apart: {is_accent.astype(int)}")
    return Played(frames, song_beats)


class Muse(Follower):
    """Beat n of its song is note n.

    Each lies 1/384 of a beat late, as MusE 4.1 plays one that is right on a tick twice.
    """

    flags = ("--jack", "MusE:clock_in", "--follower", "muse")

    def _start(self) -> None:
        self._desk = self.enter_context(Desk(self.server, "synth"))
        self._write(
            "MusE/MusE/MusE-seq.cfg",
            """<?xml version="1.0"?>
            <muse version="3.3"><configuration>
              <showSplashScreen>0</showSplashScreen> <didYouKnow>0</didYouKnow>
              <warnIfBadTiming>0</warnIfBadTiming> <warnInitPending>0</warnInitPending>
              <warnOnFileVersions>0</warnOnFileVersions> <guiRefresh>2</guiRefresh>
              <extSync>1</extSync> <useJackTransport>0</useJackTransport>
              <curMidiSyncInPort>0</curMidiSyncInPort>
              <startMode>2</startMode> <startSongLoadConfig>1</startSongLoadConfig>
              <startSong>song.med</startSong>
            </configuration></muse>
            """.replace("song.med", str(self.home / "song.med")),
        )
        notes = (f'<event tick="{384 * n + 1}" len="96" a="{n}" b="100" />\n' for n in range(128))
        self._write(
            "song.med",
            f"""<?xml version="1.0"?>
            <muse version="3.3"><configuration><sequencer>
              <mididevice><name>clock</name><type>1</type>
                <openFlags>3</openFlags><rwFlags>3</rwFlags></mididevice>
              <midiport idx="0"><name>clock</name>
                <midiSyncInfo><recMC>1</recMC><recMRT>1</recMRT></midiSyncInfo></midiport>
            </sequencer></configuration>
            <song><sampleRate>{RATE_HZ}</sampleRate><len>49152</len>
              <miditrack><name>Beats</name><device>0</device><channel>0</channel>
                <part><name>Beats</name><poslen tick="0" len="49152" />{"".join(notes)}</part>
              </miditrack>
            </song></muse>
            """,
        )
        # MusE crashes with no screen. This one is reached only from within the namespace.
        alone = ["-nolisten", "tcp", "-nolisten", "unix"]
        screen = self.enter_context(Program([*self.network.enter, "Xvfb", "-displayfd", 1, *alone]))
        display = wait_for(lambda: screen.lines, "Xvfb")[0]
        self.env |= {"QT_QPA_PLATFORM": "xcb", "DISPLAY": f":{display}"}
        self._run("muse", "-j", "-J", "-F", "-p", "-S", "-N", "-I", "-2")
        self.server.connect("MusE:clock_out", "synth:in", _START_S)
        wait_for(lambda: "Start application loop" in str(self.program.errors), "MusE", _START_S)

    def beats(self) -> Played:
        notes = [(frame, x[1]) for frame, x in self._desk.log[:] if x[0] == 0x90 and x[2]]
        return Played(*np.array(notes, int).reshape(-1, 2).T)


class Ardour(Follower):
    """Its metronome. It runs without its window, and MIDI clock is its default sync source."""

    flags = ("--jack", "ardour:MIDI Clock in", "--follower", "ardour")

    def _start(self) -> None:
        self._ear = self.enter_context(Ear(self.server))
        folder = self.home / "song"
        script = self._write(
            "follow.lua",
            f"""AudioEngine:set_backend("JACK", "ardour", "")
            create_session("{folder}", "song", {RATE_HZ})
            local map = Temporal.TempoMap.write_copy()
            map:set_tempo(Temporal.Tempo(120, 120, 4), Temporal.timepos_t.from_ticks(1920 * 4000))
            Temporal.TempoMap.update(map)
            ARDOUR.config():set_clicking(true)
            Session:cfg():set_external_sync(true)
            print("ready")
            while true do sleep(1) end""",
        )
        program = self._run("stdbuf", "-oL", "ardour7-lua", script)
        wait_for(lambda: "ready" in program.lines, "Ardour", _START_S)
        self.server.connect("ardour:Click/audio_out 1", "ear:in")

    def beats(self) -> Played:
        return _counted_from_accents(self._ear)


class Hydrogen(Follower):
    """Its metronome, which is higher on the downbeat."""

    flags = ("--jack-transport",)

    def _start(self) -> None:
        self._ear = self.enter_context(Ear(self.server))
        data = Path("/usr/share/hydrogen/data")
        settings = (data / "hydrogen.default.conf").read_text()
        for key, value in {
            "audio_driver": "JACK",
            "driverName": "JACK-MIDI",
            "jack_timebase_enabled": "true",
            "use_metronome": "true",
        }.items():
            settings = re.sub(f"<{key}>[^<]*", f"<{key}>{value}", settings)
        self._write(".hydrogen/hydrogen.conf", settings)
        song = (data / "demo_songs" / "GM_kit_demo1.h2song").read_text()
        song = re.sub("<note>.*?</note>", "", song, flags=re.S)
        # Hydrogen rewrites any older drum kit that it can, so the system's are hidden from it.
        hide = f'mount -t tmpfs none {data}/drumkits && exec "$@"'
        apart = ["unshare", "--mount", "sh", "-c", hide, "sh"]
        self._run(*apart, "h2cli", "-d", "jack", "-s", self._write("song.h2song", song))
        self.server.connect("Hydrogen:out_L", "ear:in", _START_S)

    def beats(self) -> Played:
        return _counted_from_accents(self._ear)


class SuperCollider(Follower):
    """A routine on a LinkClock, which waits for a bar line when the session starts."""

    flags = ("--link",)

    def _start(self) -> None:
        self._played: list[tuple[int, int]] = []
        self._watch = self.enter_context(Desk(self.server, "watch"))
        pipe = self.home / "beats"
        os.mkfifo(pipe)
        script = self._write(
            "follow.scd",
            f"""var clock = LinkClock(90 / 60).latency_(0);
            var out = File("{pipe}", "w");
            var song = Routine {{ inf.do {{ |n| out.write(n.asString ++ "\\n").flush; 1.wait }} }};
            SimpleController(clock)
                .put(\\linkStart, {{ song.reset.play(clock, 4) }})
                .put(\\linkStop, {{ song.stop }});
            "ready".postln;""",
        )
        threading.Thread(target=self._listen, args=[pipe], daemon=True).start()
        self.env["QTWEBENGINE_DISABLE_SANDBOX"] = "1"
        program = self._run("sclang", "-D", script)
        wait_for(lambda: "ready" in program.lines, "SuperCollider", _START_S)

    def _listen(self, pipe: Path) -> None:
        hurry_this_thread()
        with pipe.open() as lines:
            for line in lines:
                if client := self._watch.client:
                    # A cycle hands over the frames that sounded during the one before it.
                    self._played.append((client.frame_time + client.blocksize, round(float(line))))

    def beats(self) -> Played:
        return Played(*np.array(self._played, int).reshape(-1, 2).T)


FOLLOWERS = {kind.__name__: kind for kind in (Muse, Ardour, Hydrogen, SuperCollider)}
