"""The OSC messages that drive Resolume's tempo controller."""

from rtcue.events import Beat
from rtcue.outputs.base import BeatOutput
from rtcue.outputs.osc import UdpPort, osc_message

_CONTROLLER = "/composition/tempocontroller"
# Resolume takes its tempo range as 0 to 1.
_SLOWEST_BPM, _FASTEST_BPM = 20, 500


class ResolumePort(UdpPort):
    default_port = 7000


class Resolume(BeatOutput):
    """A resync sends all synced content back to its first bar. So there is one when a song's bar
    lines have become firm, and another only if they move or a new song begins.
    """

    port_type = ResolumePort
    _synced_origin: int | None = None

    def on_beat(self, beat: Beat) -> None:
        share = float(beat.bpm - _SLOWEST_BPM) / (_FASTEST_BPM - _SLOWEST_BPM)
        self.send(osc_message(f"{_CONTROLLER}/tempo", share).build().dgram, beat.time_s)
        schedule, origin = self.schedule, self.schedule.song.origin_beat
        bars = schedule.firm_bars or (schedule.run and schedule.run.bars)
        is_downbeat = bars and bars.beat_in_bar(round(schedule.timeline.beat_at(beat.time_s))) == 1
        if is_downbeat and origin != self._synced_origin:
            self._synced_origin = origin
            self.send(osc_message(f"{_CONTROLLER}/resync", 1).build().dgram, beat.time_s)
