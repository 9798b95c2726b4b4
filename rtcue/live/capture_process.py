"""The capture process: it reads a sound card and stamps what it reads with the host's time.

PortAudio sees a new device only when it starts, and can hang or abort when one vanishes. Here
that costs a process, and not the show.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rtcue.config.tracker import MAX_CHANNELS, RATE_LIMITS_HZ
from rtcue.devices.audio import (
    AudioDevice,
    find_audio_device,
    find_input_again,
    import_sounddevice,
    stream_settings,
    twins_of,
)
from rtcue.devices.clock import Clock, HostClock
from rtcue.devices.jack import jack_client
from rtcue.errors import RtcueError
from rtcue.live.priority import MESSAGES, raise_priority
from rtcue.live.worker import Parent

# Neither is a multiple of a usual buffer, so now and then a poll falls just after a callback.
POLL_S, HURRIED_POLL_S = 0.0196, 0.0049
OPENING_S = 30
_CHECK_EVERY_S = 0.23
_GIVE_UP_S = 1.0
_START_S = 5.0
_RING_S = 2.5
_LONGEST_LATENCY_S = 0.5


class Order(NamedTuple):
    part: str
    channels: tuple[int, ...]
    rate_hz: int = 0
    """With 0, the process reports the device that it finds, and waits for a second order."""
    twins: tuple[str, ...] = ()
    """Other devices of the same make, which must not take its place."""
    poll_s: float = POLL_S


class Found(NamedTuple):
    name: str
    rate_hz: int
    channels: tuple[int, ...]
    twins: tuple[str, ...]


class Audio(NamedTuple):
    samples: bytes
    """Interleaved float32."""
    host_s: float
    """The host's time by which the last frame had arrived."""
    latency_s: float
    """The input latency of that frame, as the driver reports it."""
    follows_loss: bool


def _width(device: AudioDevice, wanted: tuple[int, ...]) -> int:
    """How many channels to open. Drivers may refuse anything but all of them."""
    # ALSA's plugins offer dozens of channels, and fill them with copies of the real ones.
    is_plugin = device.host_api == "ALSA" and "(hw:" not in device.name and device.channels >= 32
    return max((2, *wanted)) if is_plugin else device.channels


def _look_up(order: Order) -> tuple[AudioDevice, Found]:
    highest = max(order.channels, default=0)
    if order.rate_hz:
        device = find_input_again(order.part, order.twins, highest)
    else:
        device = find_audio_device(order.part, "input", highest)
    if highest > device.channels:
        raise RtcueError(
            f"{device.name!r} has no channel {highest}; choose from 1 to {device.channels}"
        )
    channels = order.channels or tuple(range(1, min(_width(device, ()), MAX_CHANNELS) + 1))
    rate_hz = max(RATE_LIMITS_HZ[0], min(device.rate_hz, RATE_LIMITS_HZ[1]))
    return device, Found(device.name, rate_hz, channels, twins_of(device.name))


def _latency_s(stream: Any, block_frames: int) -> float:
    # PortAudio 19.6 reports a day's latency on JACK.
    listed_s = import_sounddevice().query_devices(stream.device)["default_low_input_latency"]
    sane_s = [each for each in (stream.latency, listed_s, 0.0) if 0 <= each < _LONGEST_LATENCY_S]
    # The driver counts latency from a block's first frame, and rtcue from its last.
    return max(sane_s[0] - block_frames / stream.samplerate, 0.0)


def _is_unplugged(patchbay: Any, name: str) -> bool:
    """When a JACK source quits, PortAudio goes on delivering zeros."""
    ports = patchbay.get_ports(is_audio=True, is_output=True)
    own = [port for port in ports if port.name.partition(":")[0] == name]
    return not any(map(patchbay.get_all_connections, own))


def polls(clock: Clock, period_s: float) -> Iterator[None]:
    """Yields once a period, until the clock is woken.

    The deadlines are absolute. A timer that rounded each sleep up to 20 ms would keep the polls in
    step with WASAPI's 10 ms buffers, so that none fell just after one, and the stamps would wander.
    """
    due_s = clock.now_s() + period_s
    while clock.sleep_until(due_s):
        yield
        due_s = max(due_s + period_s, clock.now_s() + period_s / 2)


def _capture(parent: Parent, device: AudioDevice, order: Order) -> None:
    import rtmixer

    stream = rtmixer.Recorder(
        device=device.number,
        channels=_width(device, order.channels),
        samplerate=order.rate_hz,
        latency="low",
        extra_settings=stream_settings(device),
    )
    ring = rtmixer.RingBuffer(
        4 * len(order.channels), 1 << int(_RING_S * order.rate_hz).bit_length()
    )
    patchbay = None
    if "JACK" in device.host_api:
        with suppress(RtcueError):
            patchbay = jack_client("rtcue-watch")
    action = stream.record_ringbuffer(ring, order.channels)
    # PortAudio's thread inherits the priority. Above the threads of an ALSA plugin, such as
    # PulseAudio's, it would spin while it waits for them.
    if "(hw:" in device.name:
        raise_priority(MESSAGES)
    stream.start()
    raise_priority(MESSAGES)
    clock = HostClock()
    parent.listen(clock.wake)
    # These times add up polls, so that a stall of this process is not blamed on the device.
    unchecked_s, patience_s = 0.0, _START_S
    overflows, latency_s = 0, None
    for _ in polls(clock, order.poll_s):
        unchecked_s, patience_s = unchecked_s + order.poll_s, patience_s - order.poll_s
        if not ring.write_available or not (ring.read_available or action in stream.actions):
            # rtmixer stops at a full ring, which is stale by now, and on Windows at 2**32 frames.
            stream.wait(action)
            ring.flush()
            action, overflows = stream.record_ringbuffer(ring, order.channels), -1
        frames = ring.read_available
        host_s = clock.now_s()
        samples = bytes(ring.read(frames))
        if frames:
            if latency_s is None:
                latency_s = _latency_s(stream, action.stats.max_blocksize)
            seen, overflows = overflows, action.stats.input_overflows
            parent.tell(Audio(samples, host_s, latency_s, seen != overflows))
            patience_s = _GIVE_UP_S
        if patience_s <= 0:
            raise RtcueError(f"{device.name!r} delivers no sound")
        if unchecked_s >= _CHECK_EVERY_S and (frames or patchbay is None):
            unchecked_s = 0.0
            parent.reset_watchdog()
            if patchbay and not any(samples) and _is_unplugged(patchbay, device.name):
                raise RtcueError(f"{device.name!r} has gone")


def main() -> None:
    parent = Parent()
    order = parent.order
    try:
        parent.reset_watchdog(OPENING_S)
        device, found = _look_up(order)
        if not order.rate_hz:
            parent.tell(found)
            parent.reset_watchdog(0)
            order = parent.wait_for_message()
            parent.reset_watchdog(OPENING_S)
        if order:
            _capture(parent, device, order)
    except RtcueError as error:
        parent.tell(str(error))
    except Exception as error:  # PortAudio's error class can be named only once it has loaded.
        parent.tell(f"{order.part!r} will not open; another program may hold it ({error})")
    # Closing a stream whose server has gone can hang, and the system frees the device anyway.
    os._exit(0)
