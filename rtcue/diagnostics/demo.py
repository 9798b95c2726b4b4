"""Music whose beats are known, played through the live path, and the error that results."""

import time
from collections.abc import Iterator

import numpy as np

from rtcue.events import Beat
from rtcue.live.source import Playback
from rtcue.synth import synthesise

_RATE_HZ = 44100
_LONGEST_S, _SHORTEST_S = 22.0, 6.5
_WHOLE_RUN_S = 26.0
_FIRST_BPM, _RISE_BPM_PER_S = 104, 0.8
_SETTLE_S = 3.0
_TOLERANCE_S = 0.07


class Demo(Playback):
    """The piece is shorter when compiling has used up part of the time."""

    def __init__(self) -> None:
        super().__init__("synthesised band", _RATE_HZ, 1, self._play())
        self._made_s = time.perf_counter()
        self.true_s = np.zeros(0)
        self.sent_s: list[float] = []

    def _play(self) -> Iterator[np.ndarray]:
        left_s = _WHOLE_RUN_S - (time.perf_counter() - self._made_s)
        duration_s = max(_SHORTEST_S, min(left_s, _LONGEST_S))
        self._last_bpm = _FIRST_BPM + round(_RISE_BPM_PER_S * 0.6 * duration_s)
        curve = [(0.3 * duration_s, _FIRST_BPM), (0.9 * duration_s, self._last_bpm)]
        music = synthesise(curve, duration_s, _RATE_HZ, bass=True, chords=True)
        # The last beat must leave time to be sent before the sound ends.
        self.true_s = music.beats_s[
            (music.beats_s > _SETTLE_S) & (music.beats_s < duration_s - 0.1)
        ]
        yield music.samples[:, None]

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
            f"The band sped up from {_FIRST_BPM} to {self._last_bpm} BPM. After the first "
            f"{_SETTLE_S:g} s, {summary['beats_hit']} of its {summary['beats']} beats were met "
            f"within {1000 * _TOLERANCE_S:g} ms."
        )
        if "median_error_ms" in summary:
            text += "\nMeasured error: median {median_error_ms} ms, worst {worst_error_ms} ms."
        return text.format(**summary)
