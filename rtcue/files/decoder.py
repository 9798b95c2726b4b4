"""Decoding with FFmpeg, through PyAV.

FFmpeg drops the encoder's delay wherever a file states it, so that sample 0 is the recording's
first. It also plays whatever it can of a damaged file, which would move or lose beats without a
word, so the length is checked here.
"""

import os
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from rtcue.errors import RtcueError

# Formats that hold samples back to back. In the others, timestamps can leave gaps.
_GAPLESS_FORMATS = ("wav", "w64", "aiff", "caf", "au", "flac", "ape", "wv", "ogg", "mp3", "aac")
_OTHER_FORMATS = ("mov", "matroska", "asf", "avi", "flv", "mpeg", "mpegts", "ac3", "amr")
# The formats that state their length, and by how much a sound file may fall short of it.
_LENGTH_TOLERANCES_S = {"flac": 0, "mov": 0.5, "caf": 0.5} | dict.fromkeys(
    ("wav", "w64", "aiff", "au", "ape", "wv", "ogg", "mp3"), 0.1
)
# A shorter gap is jitter in the timestamps, and a longer one is damage.
_GAP_LIMITS_S = (0.08, 600)

# Where a header gives the size of the whole file, and in which byte order.
_SIZE_FIELDS: dict[bytes, tuple[slice, Any]] = {
    b"RIFF": (slice(4, 8), "little"),
    b"FORM": (slice(4, 8), "big"),
    b"riff": (slice(16, 24), "little"),
}
# A program that writes to a pipe cannot go back to the header, so it states nearly 2 or 4 GiB.
_UNKNOWN_SIZES = (range(0x7EFF_0000, 0x8001_0000), range(0xFFFF_0000, 0x1_0000_0000))
_HEADER_SLACK_BYTES, _LARGEST_TAG_BYTES = 4096, 2**22
_OGG_PAGE = re.compile(rb"OggS\0([\0-\7]).{8}(.{4})", re.S)
_LONGEST_OGG_PAGE_BYTES, _LAST_OGG_PAGE = 65307, 4


def _inspect(file: BinaryIO) -> tuple[dict[str, str], bool]:
    """The options that FFmpeg needs for this file, and whether its header's length can be used."""
    if not file.seekable() or not (head := file.read(32)):
        raise RtcueError("the file is empty, or is a pipe")
    size = file.seek(0, os.SEEK_END)
    if head[:4] in _SIZE_FIELDS:
        field, order = _SIZE_FIELDS[head[:4]]
        stated = int.from_bytes(head[field], order)
        is_unknown = any(stated in sizes for sizes in _UNKNOWN_SIZES)
        if not is_unknown and stated > size + _HEADER_SLACK_BYTES:
            raise RtcueError(f"truncated: it holds {size:,} of its {stated:,} bytes")
        # A recorder that crashed, or passed 4 GiB, leaves a size that is far too small.
        if is_unknown or size > stated + _LARGEST_TAG_BYTES:
            # If it could seek, FFmpeg would search the rest of the sound for further chunks.
            return {"ignore_length": "1", "seekable": "0"}, False
    elif first_page := _OGG_PAGE.match(head):
        file.seek(max(size - _LONGEST_OGG_PAGE_BYTES, 0))
        flags, serial = (_OGG_PAGE.findall(file.read()) or [(b"\0", b"")])[-1]
        if not flags[0] & _LAST_OGG_PAGE:
            raise RtcueError("truncated: its last Ogg page is missing")
        # The last page belongs to another stream if several files were joined.
        return {}, serial == first_page[2]
    elif head.startswith(b"ID3"):
        # Behind zeros, FFmpeg would miss the frame that states the MP3 encoder's delay.
        tag_end = file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])))
        if file.read(1) == b"\0":
            rest = file.read(_LARGEST_TAG_BYTES)
            start = tag_end + 1 + len(rest) - len(rest.lstrip(b"\0"))
            return {"skip_initial_bytes": str(start)}, True
    return {}, True


def _open(path: Path, options: dict[str, str]) -> av.container.InputContainer:
    # Without the prefix and the list, a name or a playlist could send FFmpeg to the network.
    options = options | {"format_whitelist": ",".join(_GAPLESS_FORMATS + _OTHER_FORMATS)}
    # FFmpeg would search the first seconds of each WAV for a compressed stream, which takes 25 ms.
    options["max_probe_packets"] = "1"
    url = f"file:{path}"
    try:
        return av.open(url, "r", container_options=options)
    except UnicodeDecodeError:
        # The PyAV of older Macs has to be told to bear with tags that are not UTF-8.
        lenient: dict[str, Any] = {"metadata_errors": "replace"}
        return av.open(url, "r", container_options=options, **lenient)


class Decoder:
    """The first audio track of a file, to be read once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                options, has_sound_header = _inspect(file)
            self._container = _open(path, options)
        except av.FFmpegError:
            raise RtcueError(f"{path}: not readable as audio or video, or truncated") from None
        except (OSError, RtcueError) as error:
            raise RtcueError(f"{path}: {getattr(error, 'strerror', error)}") from None
        tracks = [track for track in self._container.streams.audio if track.codec_context]
        if not tracks or not tracks[0].codec_context.sample_rate:
            self.close()
            raise RtcueError(f"{path}: not readable as audio, or a video with no sound")
        self._track = track = tracks[0]
        self._format = self._container.format.name.split(",")[0]
        self.rate_hz: int = track.codec_context.sample_rate
        self.channels: int = track.codec_context.layout.nb_channels
        if track.duration and track.time_base:
            self.estimated_frames = round(track.duration * track.time_base * self.rate_hz)
        else:
            self.estimated_frames = (self._container.duration or 0) * self.rate_hz // av.time_base
        if (self._format, track.codec_context.name) == ("ogg", "opus"):
            # Ogg's length includes the pre-skip, which is dropped (RFC 7845, section 5.1).
            pre_skip = (track.codec_context.extradata or b"")[10:12]
            self.estimated_frames -= int.from_bytes(pre_skip, "little")
        # An MP3 states its length along with its delay. Otherwise FFmpeg guesses from the bit rate.
        is_guess = not track.duration or (self._format == "mp3" and not track.start_time)
        self.states_length = (
            has_sound_header and self._format in _LENGTH_TOLERANCES_S and not is_guess
        )

    def blocks(self, block_frames: int) -> Iterator[np.ndarray]:
        # The rate stays as it is. This only interleaves, scales to floats and cuts into blocks.
        converter, frames = av.AudioResampler("flt", frame_size=block_frames), 0
        # FFmpeg leaves the padding on an Ogg file whose sound fits in one page.
        end = self.estimated_frames if self.states_length and self._format == "ogg" else sys.maxsize
        try:
            for frame in chain(self._frames(), [None]):
                for block in converter.resample(frame):
                    if (block.rate, block.layout.nb_channels) != (self.rate_hz, self.channels):
                        raise ValueError
                    samples = block.to_ndarray().reshape(block.samples, -1)[: end - frames]
                    frames += len(samples)
                    if len(samples):
                        yield samples
        except av.FFmpegError as error:
            raise self._fault(f"damaged or truncated ({error.strerror})") from None
        except RtcueError:
            raise
        except ValueError:
            raise self._fault("its rate or channels change, as when files are joined") from None
        held_s, stated_s = frames / self.rate_hz, self.estimated_frames / self.rate_hz
        if self.states_length and held_s < stated_s - _LENGTH_TOLERANCES_S[self._format]:
            raise self._fault(
                f"damaged or truncated: it holds {held_s:.1f} of its {stated_s:.1f} s"
            )

    def _frames(self) -> Iterator[av.AudioFrame]:
        """What is decoded, with silence in the gaps so that later beats keep their place."""
        if self._format in _GAPLESS_FORMATS:
            yield from self._decoded()
            return
        due_s = None
        for frame in self._decoded():
            if due_s is None:
                due_s = frame.time or 0.0
            gap_s = (frame.time or due_s) - due_s
            if gap_s > _GAP_LIMITS_S[1]:
                raise self._fault(f"damaged: its timestamps jump by {gap_s:.0f} s")
            if gap_s > _GAP_LIMITS_S[0]:
                yield from _silence(frame, round(gap_s * self.rate_hz))
                due_s += gap_s
            due_s += frame.samples / self.rate_hz
            yield frame

    def _decoded(self) -> Iterator[av.AudioFrame]:
        """A few bad packets are passed over: a tag, or half a frame at either end, makes one."""
        good = bad = 0
        for packet in self._packets():
            try:
                frames = self._track.decode(packet)
            except av.InvalidDataError:
                bad += 1
                continue
            good += 1
            yield from frames
        if bad > 3 + good // 100:
            raise self._fault(f"damaged: {bad} of its {good + bad} packets cannot be decoded")

    def _packets(self) -> Iterator[av.Packet | None]:
        try:
            yield from self._container.demux(self._track)
        except av.InvalidDataError:
            # FFmpeg trips over harmless endings, such as an empty packet on the last Ogg page.
            # The stated length tells whether any sound was lost. None drains the decoder.
            if not self.states_length:
                raise
            yield None

    def _fault(self, cause: str) -> RtcueError:
        return RtcueError(f"{self._path}: {cause}")

    def close(self) -> None:
        self._container.close()


def _silence(like: av.AudioFrame, frames: int) -> Iterator[av.AudioFrame]:
    for start in range(0, frames, like.sample_rate):
        silence = av.AudioFrame(like.format, like.layout, min(like.sample_rate, frames - start))
        silence.sample_rate = like.sample_rate
        for plane in silence.planes:
            plane.update((b"\x80" if like.format.bytes == 1 else b"\0") * plane.buffer_size)
        yield silence
