"""What `rtcue live --record` saves: a folder with the input, and a log of beats and controls.

Both files only grow and hold no length, so they can be read after a crash.
"""

import json
import struct
import threading
from dataclasses import asdict, dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from rtcue.config.tables import read_table
from rtcue.config.tracker import TrackerSettings
from rtcue.controls import (
    CONTROLS,
    Configure,
    Control,
    read_control,
)
from rtcue.errors import RtcueError
from rtcue.events import Beat
from rtcue.version import VERSION

FORMAT = 2
AUDIO_NAME, LOG_NAME = "input.au", "events.jsonl"

# Of the usual audio formats, only AU lets a header say that the length is unknown.
_AU_HEADER = struct.Struct(">4s5I8x")
_AU_UNKNOWN_LENGTH, _AU_FLOAT32 = 0xFFFFFFFF, 6
_QUEUED_WRITES = 5000
_RECORDED_CONTROLS = CONTROLS | {Configure.name: Configure}


class TimedControl(NamedTuple):
    frame: int
    """How many frames the tracker had been given when the control was applied."""
    time_s: float
    """When it was pressed, counted from the first sample."""
    control: Control


def check_recording_folder(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise RtcueError(
            f"{folder} exists, and a recording never replaces anything; name a new one"
        )


class Recorder:
    """Writes on a thread of its own. A full or slow disk ends the recording, and nothing else."""

    def __init__(
        self, folder: Path, rate_hz: int, channels: int, settings: TrackerSettings
    ) -> None:
        self.trouble = ""
        check_recording_folder(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._audio = (folder / AUDIO_NAME).open("xb")
            self._log = (folder / LOG_NAME).open("xb")
        except OSError as error:
            raise RtcueError(f"cannot record to {folder}: {error.strerror}") from None
        self._writes: SimpleQueue[tuple[Any, bytes] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()
        header = _AU_HEADER.size, _AU_UNKNOWN_LENGTH, _AU_FLOAT32, rate_hz, channels
        self._put(self._audio, _AU_HEADER.pack(b".snd", *header))
        self.note("recording", format=FORMAT, rtcue=VERSION, settings=asdict(settings))

    def add_audio(self, block: np.ndarray) -> None:
        self._put(self._audio, block.astype(">f4").tobytes())

    def add_beat(self, beat: Beat) -> None:
        self.note("beat", **asdict(beat))

    def add_control(self, timed: TimedControl, is_from_set_list: bool = False) -> None:
        frame, time_s, control = timed
        event = "set_list" if is_from_set_list else "control"
        self.note(event, frame=frame, time_s=time_s, control=control.name, values=control.values)

    def note(self, event: str, **fields: Any) -> None:
        self._put(self._log, json.dumps({"event": event, **fields}).encode() + b"\n")

    def _put(self, file: Any, data: bytes) -> None:
        if self._writes.qsize() > _QUEUED_WRITES:
            self.trouble = "stopped: the disk is too slow"
        if not self.trouble:
            self._writes.put((file, data))

    def _write(self) -> None:
        try:
            with self._audio, self._log:
                for file, data in iter(self._writes.get, None):
                    file.write(data)
                    file.flush()
        except OSError as error:
            self.trouble = f"stopped: {error.strerror}"

    def close(self) -> None:
        self._writes.put(None)
        self._thread.join(30)


@dataclass(frozen=True)
class Recording:
    folder: Path
    settings: TrackerSettings
    controls: tuple[TimedControl, ...]
    beats: tuple[Beat, ...]
    """As they were decided during the recording."""
    version: str
    """Of the rtcue that made it."""

    @property
    def audio_path(self) -> Path:
        return self.folder / AUDIO_NAME

    @property
    def paths(self) -> tuple[Path, Path]:
        return self.audio_path, self.folder / LOG_NAME


def find_recording(path: Path | str) -> Recording | None:
    """The recording that this folder is, or that this file belongs to; None if there is none."""
    path = Path(path)
    folder = path.parent if path.name in (AUDIO_NAME, LOG_NAME) else path
    log = folder / LOG_NAME
    if not log.is_file():
        return None
    try:
        return _read_log(log)
    except RtcueError as error:
        raise RtcueError(f"{log}: {error}") from None


def _read_log(log: Path) -> Recording:
    settings, version, controls, beats = None, "", [], []
    with log.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(filter(str.strip, lines), 1):
            try:
                entry = json.loads(line)
                event = entry.pop("event")
                if event == "recording":
                    if entry["format"] > FORMAT:
                        raise RtcueError(f"format {entry['format']} needs a newer rtcue")
                    settings = read_table(TrackerSettings, entry["settings"])
                    version = str(entry.get("rtcue", VERSION))
                elif event == "call":
                    controls.append(_read_call(entry))
                elif event in ("control", "set_list") and "frame" in entry:
                    control = read_control(entry["control"], entry["values"], _RECORDED_CONTROLS)
                    frame, time_s = int(entry["frame"]), float(entry["time_s"])
                    controls.append(TimedControl(frame, time_s, control))
                elif event == "beat":
                    beats.append(Beat(**entry | {"decided_s": float(entry["decided_s"])}))
                elif event != "control":  # Format 1 repeats these as calls.
                    raise RtcueError(f"unknown event {event!r}")
            except RtcueError as error:
                raise RtcueError(f"entry {number}: {error}") from None
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
                # A crash can cut the last line short.
                if line.endswith("\n"):
                    raise RtcueError(f"entry {number} is damaged") from None
    if settings is None:
        raise RtcueError("it is not the log of a recording")
    return Recording(log.parent, settings, tuple(controls), tuple(beats), version)


def _read_call(entry: dict[str, Any]) -> TimedControl:
    """Format 1 logged a control without its frame, then the tracker's methods that it called."""
    name, values, time_s = entry["method"], list(entry["values"]), 0.0
    if name in ("tap", "resync"):
        time_s = float(values.pop())
    control = read_control("tempo" if name == "set_tempo" else name, values, _RECORDED_CONTROLS)
    return TimedControl(int(entry["frame"]), time_s, control)
