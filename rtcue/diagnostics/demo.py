"""Music whose beats are known, played through the live path, and the error that results."""

import time

import numpy as np

from rtcue.events import Beat
from rtcue.live.source import Playback
from rtcue.synth import synthesise

_RATE_HZ = 44100
_DURATION_S = 22.0
_FIRST_BPM, _LAST_BPM = 104, 115
_SETTLE_S = 3.0
_TOLERANCE_S = 0.07


class Demo(Playback):
    """A band that speeds up."""

    def __init__(self) -> None:
        curve = [(0.3 * _DURATION_S, _FIRST_BPM), (0.9 * _DURATION_S, _LAST_BPM)]
        music = synthesise(curve, _DURATION_S, _RATE_HZ, bass=True, chords=True)
        super().__init__("synthesised band", _RATE_HZ, 1, [music.samples[:, None]])
        # The last beat must leave time to be sent before the sound ends.
        is_scored = (music.beats_s > _SETTLE_S) & (music.beats_s < _DURATION_S - 0.1)
        self.true_s = music.beats_s[is_scored]
        self.sent_s: list[float] = []

    def on_beat(self, _: Beat) -> None:
        self.sent_s.append(time.perf_counter() - self.origin_s)

    def summary(self, offset_ms: float) -> dict[str, float]:
        """Each true beat after the first seconds, against when the nearest one was delivered."""
        true_s = self.true_s[self.true_s < self._frames / self.rate_hz]
        sent_s = np.array(self.sent_s) - offset_ms / 1000
        if not len(true_s) or not len(sent_s):
            return {"beats": len(true_s), "beats_hit": 0}
        errors_s = np.abs(true_s[:, None] - sent_s).min(axis=1)
        return {
            "beats": len(true_s),
            "beats_hit": int(np.sum(errors_s <= _TOLERANCE_S)),
            "median_error_ms": round(1000 * float(np.median(errors_s)), 1),
            "worst_error_ms": round(1000 * float(errors_s.max()), 1),
        }

    def describe(self, summary: dict[str, float]) -> str:
        text = (
            f"The band sped up from {_FIRST_BPM} to {_LAST_BPM} BPM. After the first "
            f"{_SETTLE_S:g} s, {summary['beats_hit']} of its {summary['beats']} beats were met "
            f"within {1000 * _TOLERANCE_S:g} ms."
        )
        if "median_error_ms" in summary:
            text += "\nMeasured error: median {median_error_ms} ms, worst {worst_error_ms} ms."
        return text.format(**summary)
