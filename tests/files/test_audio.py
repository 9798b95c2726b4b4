import os
import struct
import sys

import av
import numpy as np
import pytest
import soundfile
from scipy import signal

from rtcue.errors import RtcueError
from rtcue.evaluation.features import frame_features
from rtcue.files.audio import AudioFile, read_mono, to_mono
from rtcue.files.clips import find_audio

RATE_HZ = 22050
TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE_HZ) / RATE_HZ)).astype(np.float32)
NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, 3 * RATE_HZ).astype(np.float32)
WIDTHS = ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")


@pytest.mark.parametrize(
    ("name", "kind", "subtype"),
    [
        *(("a.wav", kind, width) for kind in ("WAV", "WAVEX") for width in WIDTHS),
        ("a.WAV", "RF64", "PCM_24"),
        ("a.Aif", "AIFF", "PCM_16"),
        ("a.FLAC", "FLAC", "PCM_24"),
        ("a.Ogg", "OGG", "VORBIS"),
        ("a.MP3", "MP3", "MPEG_LAYER_III"),
        ("misnamed.wav", "FLAC", "PCM_16"),
    ],
)
def test_each_format_reads_the_same_in_small_blocks(tmp_path, name, kind, subtype):
    soundfile.write(tmp_path / name, np.c_[TONE, TONE], RATE_HZ, subtype, format=kind)
    with AudioFile(tmp_path / name) as audio:
        assert (audio.rate_hz, audio.channels, audio.duration_s) == (RATE_HZ, 2, 1.0)
        samples = np.concatenate(list(audio.blocks(1000)))
    assert samples.dtype == np.float32
    assert np.abs(samples[:, 1] - TONE)[2000:-2000].max() < 0.03


@pytest.mark.parametrize("suffix", ["wav", "rf64", "w64", "aiff", "au", "flac", "ogg", "mp3"])
def test_a_truncated_file_is_named(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, NOISE, RATE_HZ)
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(RtcueError, match=rf"cut\.{suffix}: .*truncated"):
        read_mono(path)


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    soundfile.write(tmp_path / "a.wav", TONE, RATE_HZ)
    with_sizes(tmp_path / "a.wav", size)
    assert len(read_mono(tmp_path / "a.wav")[0]) == len(TONE)


def test_a_flac_written_to_a_pipe_is_counted(tmp_path):
    soundfile.write(tmp_path / "a.flac", TONE, RATE_HZ)
    data = bytearray((tmp_path / "a.flac").read_bytes())
    data[22:26] = bytes(4)
    (tmp_path / "a.flac").write_bytes(data)
    with AudioFile(tmp_path / "a.flac") as audio:
        assert audio.frames == sum(map(len, audio.blocks())) == len(TONE)


@pytest.mark.parametrize("tag", [b"", b"ID3\3\0\0\0\0\1\0" + bytes(128)])
def test_an_mp3_that_does_not_count_its_frames_is_read_to_its_end(tmp_path, tag):
    """It starts at a high bit rate, from which its length would be guessed as far too short."""
    path, samples = tmp_path / "a.mp3", np.r_[NOISE, np.zeros(9 * RATE_HZ)]
    soundfile.write(path, samples, RATE_HZ, bitrate_mode="VARIABLE", compression_level=0)
    data = path.read_bytes()
    path.write_bytes(tag + data[data.index(data[:2], data.index(b"LAME")) :])
    with AudioFile(path) as audio:
        assert audio.frames == sum(map(len, audio.blocks()))
        assert audio.duration_s == pytest.approx(12, abs=0.15)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_a_tag_at_the_end_changes_nothing(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, NOISE, RATE_HZ)
    samples, _ = read_mono(path)
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    assert np.array_equal(read_mono(path)[0], samples)


@pytest.mark.parametrize("suffix", ["ogg", "mp3"])
def test_files_joined_end_to_end_are_read_whole(tmp_path, suffix):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        soundfile.write(path, NOISE, RATE_HZ)
    paths[0].write_bytes(b"".join(path.read_bytes() for path in paths))
    assert len(read_mono(paths[0])[0]) / RATE_HZ == pytest.approx(6, abs=0.15)
    assert frame_features(paths[0], cues="energy").times_s[-1] == pytest.approx(6, abs=0.15)
    soundfile.write(paths[1], NOISE, 2 * RATE_HZ)
    paths[0].write_bytes(b"".join(path.read_bytes() for path in paths))
    with pytest.raises(RtcueError, match=f"a.{suffix}: .*(joined|damaged)"):
        read_mono(paths[0])


def with_sizes(path, size):
    data = bytearray(path.read_bytes())
    for offset in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, offset, size)
    path.write_bytes(data)
    return data.index(b"data") + 8


@pytest.mark.parametrize("size", [0, 4096])
def test_a_wav_whose_recorder_crashed_is_read_whole(tmp_path, size):
    samples = np.tile(NOISE, 40)
    soundfile.write(tmp_path / "a.wav", samples, RATE_HZ)
    with_sizes(tmp_path / "a.wav", size)
    assert np.abs(read_mono(tmp_path / "a.wav")[0] - samples).max() < 1e-4


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
def test_a_wav_written_to_a_pipe_goes_on_past_2_gib(tmp_path):
    path, frames = tmp_path / "a.wav", 2**25 + 2**14
    soundfile.write(path, np.zeros((1, 8)), 48000, "DOUBLE")
    os.truncate(path, with_sizes(path, 0x7FFFF000) + 64 * frames)
    with AudioFile(path) as audio:
        assert audio.frames == frames
    path.unlink()


def encode(path, codec, samples, rate_hz=48000, video=False, gap_frames=0):
    """Write mono with FFmpeg's encoders. The gap comes in the timestamps after the first second."""
    with av.open(str(path), "w") as file:
        picture = file.add_stream("mpeg4", 5, width=64, height=48) if video else None
        track = file.add_stream(codec, rate_hz, layout="mono")
        for start in range(0, len(samples), 4800):
            part = samples[None, start : start + 4800]
            frame = av.AudioFrame.from_ndarray(part, "flt", "mono")
            frame.sample_rate, frame.pts = rate_hz, start + gap_frames * (start >= rate_hz)
            file.mux(track.encode(frame))
            if picture:
                black = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
                file.mux(picture.encode(black))
        for stream in file.streams:
            file.mux(stream.encode(None))
    return path


def delay_frames(samples):
    return int(np.argmax(signal.correlate(samples, NOISE))) - len(NOISE) + 1


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [
        ("a.m4a", "aac", False),
        ("a.m4a", "alac", False),
        ("a.mp3", "libmp3lame", False),
        ("a.opus", "libopus", False),
        ("a.webm", "libopus", False),
        ("a.oga", "flac", False),
        ("a.mov", "aac", True),
        ("a.mov", "pcm_s24le", True),
        ("a.mp4", "aac", True),
        ("a.mkv", "aac", True),
        ("a.mkv", "libopus", True),
    ],
)
def test_the_encoders_delay_is_dropped_to_the_sample(tmp_path, name, codec, video):
    path = encode(tmp_path / name, codec, NOISE, video=video)
    assert find_audio(tmp_path) == [path]
    samples, rate_hz = read_mono(path)
    assert (delay_frames(samples), rate_hz) == (0, 48000)
    with AudioFile(path) as audio:
        assert [len(samples), audio.frames] == pytest.approx([len(NOISE)] * 2, abs=1024)


@pytest.mark.parametrize("frames", [5000, len(NOISE)])
@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_ogg_from_another_encoder_is_exact_at_both_ends(tmp_path, subtype, frames):
    soundfile.write(tmp_path / "a.ogg", NOISE[:frames], 48000, subtype)
    samples, _ = read_mono(tmp_path / "a.ogg")
    with AudioFile(tmp_path / "a.ogg") as audio:
        assert (delay_frames(samples), len(samples), audio.frames) == (0, frames, frames)


def ogg_page(flags, header, body):
    """`header` runs from the position to the page's number, and `body` follows the checksum."""
    start, checksum = b"OggS\0" + bytes([flags]) + header, 0
    for byte in start + bytes(4) + body:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x1_04C1_1DB7 if checksum >> 31 else 0)
    return start + struct.pack("<I", checksum) + body


def test_an_ogg_file_may_end_with_an_empty_packet(tmp_path):
    soundfile.write(path := tmp_path / "a.ogg", NOISE, RATE_HZ)
    samples, _ = read_mono(path)
    before, _, last = path.read_bytes().rpartition(b"OggS\0")
    position, serial, number = struct.unpack_from("<qII", last, 1)
    ending = ogg_page(4, struct.pack("<qII", position, serial, number + 1), b"\1\0")
    path.write_bytes(before + ogg_page(last[0] & ~4, last[1:17], last[21:]) + ending)
    assert np.array_equal(read_mono(path)[0], samples)


def test_a_dropout_in_a_video_keeps_later_sound_in_place(tmp_path):
    path = encode(tmp_path / "a.mkv", "pcm_f32le", NOISE, gap_frames=72000)
    assert np.array_equal(read_mono(path)[0], np.insert(NOISE, 48000, np.zeros(72000)))


@pytest.mark.parametrize("zeros", [1, 5000, 300_000])
def test_zeros_after_an_mp3s_tag_change_nothing(tmp_path, zeros):
    soundfile.write(path := tmp_path / "a.mp3", NOISE, RATE_HZ)
    samples, _ = read_mono(path)
    path.write_bytes(b"ID3\3\0\0\0\0\1\0" + bytes(128 + zeros) + path.read_bytes())
    assert np.array_equal(read_mono(path)[0], samples)


@pytest.mark.parametrize("cut_bytes", [1, 333, 1001])
def test_an_mp3_may_start_in_mid_frame(tmp_path, cut_bytes):
    soundfile.write(path := tmp_path / "a.mp3", NOISE, RATE_HZ)
    path.write_bytes(path.read_bytes()[cut_bytes:])
    samples, _ = read_mono(path)
    assert len(samples) - delay_frames(samples) == pytest.approx(len(NOISE), abs=1200)
    assert len(samples) > 0.9 * len(NOISE)


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3"])
def test_a_hole_that_would_move_later_beats_is_named(tmp_path, suffix):
    soundfile.write(path := tmp_path / f"a.{suffix}", NOISE, RATE_HZ)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    path.write_bytes(data)
    with pytest.raises(RtcueError, match="damaged"):
        read_mono(path)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.m4a", "a.mkv"])
def test_random_damage_gives_sound_or_a_message(tmp_path, name):
    path, rng = tmp_path / name, np.random.default_rng(0)
    if name in ("a.m4a", "a.mkv"):
        encode(path, "aac", TONE)
    else:
        soundfile.write(path, TONE, RATE_HZ)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(60):
        data = whole.copy()
        data[rng.integers(rng.choice([60, 600, len(data)]), size=4)] = rng.integers(256, size=4)
        path.write_bytes(data.tobytes())
        try:
            assert np.isfinite(read_mono(path)[0]).all()
        except RtcueError as error:
            assert name in str(error)


def test_a_playlist_named_as_audio_is_not_followed(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, RATE_HZ)
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(RtcueError, match="not readable"):
        AudioFile(tmp_path / "list.mp3")


def test_unreadable_files_are_named(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "page.mp3").write_text("<html>Not found</html>")
    soundfile.write(tmp_path / "slow.wav", TONE, 4000)
    causes = {
        "missing.wav": "No such file",
        "empty.wav": "empty",
        "page.mp3": "not readable as audio",
        "slow.wav": "8000 to 192000 Hz",
    }
    for name, cause in causes.items():
        with pytest.raises(RtcueError, match=f"{name}: .*{cause}"):
            AudioFile(tmp_path / name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_another_encoding(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, RATE_HZ)
    path = (tmp_path / "a.wav").rename(tmp_path / os.fsdecode(b"caf\xe9.wav"))
    assert len(read_mono(path)[0]) == len(TONE)


def test_mono_survives_opposite_polarity_and_bad_samples(tmp_path):
    assert np.abs(to_mono(np.c_[TONE, -TONE])) == pytest.approx(np.abs(TONE))
    soundfile.write(tmp_path / "a.wav", np.r_[TONE, np.nan, np.inf], RATE_HZ, "FLOAT")
    mono, rate_hz = read_mono(tmp_path / "a.wav", 44100)
    assert rate_hz == 44100
    assert len(mono) == 2 * (len(TONE) + 2)
    assert np.isfinite(mono).all()
