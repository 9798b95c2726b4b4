"""How far the clock goes towards each beat. The count uses it too, to know when followers play.

This is plain Python, so that the clock can import it without numba.
"""

# The share of a small error that the clock makes up in a beat, at a tightness of 0.
_LEAST_GAIN = 0.02
# An error this large is made up at once, at a tightness of 0 and of 1.
_LOOSE_URGENT_S = 0.1
_TIGHT_URGENT_S = 0.012


def errors_left_s(late_s: float, slow_s: float, tightness: float) -> tuple[float, float]:
    """Take how much later and longer a beat is than the clock's, and return what is left of each.

    Followers may turn each change of rate into a change of pitch, so small errors go slowly.
    """
    urgent_s = _LOOSE_URGENT_S * (_TIGHT_URGENT_S / _LOOSE_URGENT_S) ** tightness
    error_s = max(abs(late_s), abs(late_s + 2 * slow_s))
    gain = _LEAST_GAIN ** (1 - tightness)
    gain += (1 - gain) * min(error_s / urgent_s, 1.0) ** 3
    return (1 - gain) * late_s, (1 - min(2 * gain, 1.0)) * slow_s
