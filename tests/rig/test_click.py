import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from rtcue.synth import synthesise
from tools.rig.programs import Rtcue, wait_for

pytestmark = pytest.mark.followers

BPM = 125


def test_the_click_is_on_the_bands_beats_with_an_accent_and_waits_for_its_devices(servers):
    music = synthesise(BPM, 30, 48000, bass=True, chords=True)
    with servers.JackServer(period=256) as server:
        flags = ["--input", "band", "--click", "ear", "--midi", "desk", "--wait"]
        with Rtcue("live", *flags, env=server.env) as run:
            wait_for(lambda: "waiting for the input" in "".join(run.errors), "a word of waiting")
            with servers.Band(server, music) as band:
                run.wait_for_event("trouble", "no audio output matches 'ear'")
                with servers.Ear(server) as ear, servers.Desk(server) as desk:
                    wait_for(lambda: desk.log, "ticks")
                    run.wait_for_event("trouble", '"source": "click ear", "trouble": ""')
                    band.play()
                    wait_for(lambda: band.played_s > 14, "the song")
                    frames, pitches_hz = ear.clicks()
    # JACK hands the band's frames over a period after they sounded, and the click's as they do.
    frames = frames[-12:] + 256
    assert np.abs(band.errors_ms(frames)).max() < 10
    nearest = np.abs(music.beats_s - (frames[:, None] - band.start_frame) / 48000).argmin(axis=1)
    assert np.diff(nearest).tolist() == [1] * 11
    assert (pitches_hz[-12:] > 1500).tolist() == (music.beat_in_bar[nearest] == 1).tolist()
    # A click that waited for the start of a period would be up to 256 samples out.
    assert np.median(np.abs(np.diff(frames) - 48000 * 60 / BPM)) < 24


def test_a_file_is_heard_whole_and_in_time_with_its_click(servers, tmp_path):
    music = synthesise(BPM, 10, 22050, pattern="kick")
    soundfile.write(tmp_path / "song.wav", music.samples, 22050)
    with servers.JackServer(period=256) as server, servers.Ear(server) as ear:
        with Rtcue(
            "live", "--input", tmp_path / "song.wav", "--click", "ear", env=server.env
        ) as run:
            run.wait_for_event("ready")
            server.count_lost_time()
            assert run.end(None) == 0
        _, heard = ear.sound()
    times_s = np.arange(round(9.5 * 48000)) / 48000
    band = np.interp(times_s, np.arange(len(music.samples)) / 22050, music.samples)
    start = correlate(heard, band, "full").argmax() - len(band) + 1
    kicks = np.rint(music.beats_s[1:-1] * 48000).astype(int)
    for kick in kicks:
        # The click has died away by then, and the kick has not.
        tail = slice(kick + 2400, kick + 9600)
        assert np.corrcoef(heard[start:][tail], band[tail])[0, 1] > 0.9
    rest = np.abs(heard[start:][: len(band)] - 0.6 * band)
    for kick in kicks[-6:]:
        assert abs(np.argmax(rest[kick - 2400 : kick + 2400] > 0.15) - 2400) < 480
