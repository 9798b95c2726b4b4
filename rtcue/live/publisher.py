"""Handing each sender the schedule, and whatever else its outputs have asked for."""

from collections.abc import Sequence

import numpy as np

from rtcue.clock.schedule import Schedule
from rtcue.live.senders import Sender
from rtcue.live.source import Source
from rtcue.outputs.extras import Extras, Need, Sound


class Publisher:
    """Make it before the source is entered. It compiles what it needs."""

    def __init__(self, senders: Sequence[Sender], source: Source) -> None:
        self._senders, self._source = senders, source
        self._listening = [each for each in senders if Need.SOUND in each.needs]
        self._schedule, self._sound = Schedule(), Sound()
        if self._listening:
            from rtcue.live.sound_meter import SoundMeter

            wants_hits = any(Need.HITS in each.needs for each in senders)
            self._meter = SoundMeter(source.rate_hz, wants_hits)
            if wants_hits:
                source.hurry()

    def hear(self, block: np.ndarray) -> None:
        if self._listening:
            self._meter.feed(block)
            if self._meter.sound is not self._sound:
                self._sound = self._meter.sound
                for sender in self._listening:
                    self._send(sender)

    def publish(self, schedule: Schedule) -> None:
        self._schedule = schedule
        for sender in self._senders:
            self._send(sender)

    def _send(self, sender: Sender) -> None:
        sound = self._sound if Need.SOUND in sender.needs else Sound()
        music = self._source.coming() if Need.MUSIC in sender.needs else None
        sender.publish(self._schedule, Extras(sound, music))
