"""Each of the paper's claims, as a rule that the results pass or fail."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from rtcue.core.cues import BASE_NAMES, CUE_NAMES
from rtcue.studies.gouyon.best_cues import BestCues
from rtcue.studies.gouyon.corpus import plain_name
from rtcue.studies.gouyon.paper import EASY_CATEGORIES, HARD_CATEGORIES, SET_NAMES
from rtcue.studies.gouyon.statistics import ALPHA, Analysis, Contrast
from rtcue.studies.report import Claim, as_text

Finding = tuple[bool | None, str]
"""Whether a claim held, and the evidence."""
Rule = Callable[[Analysis], Finding]

_TOO_FEW = (None, "Too few pieces or categories.")
_NEAR_CHANCE_PERCENT = 55
_BROAD_RANGE_POINTS = 20


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {as_text(p, 3)}"


def correlation_text(rho: float, p: float) -> str:
    return f"{as_text(rho, 2)} ({p_text(p)})"


def _describe(contrast: Contrast) -> str:
    first, second, difference, _, p, p_by_piece = contrast
    disagree = np.isfinite(p_by_piece) and (p < ALPHA) != (p_by_piece < ALPHA)
    remark = f", but {p_text(p_by_piece)} by piece" if disagree else ""
    return f"{first} minus {second}: {difference:+.1f} ({p_text(p)}{remark})"


def _judge(contrasts: Sequence[Contrast], passes: Callable[[Contrast], bool]) -> Finding:
    if any(np.isnan(contrast.p) for contrast in contrasts):
        return _TOO_FEW
    return all(map(passes, contrasts)), "; ".join(map(_describe, contrasts)) + "."


def _is_better(contrast: Contrast) -> bool:
    return contrast.difference > 0 and contrast.p < ALPHA


def _sets(firsts: str, seconds: str, passes: Callable[[Contrast], bool]) -> Rule:
    pairs = list(product(firsts.split(), seconds.split()))
    return lambda analysis: _judge([analysis.compare(*pair) for pair in pairs], passes)


_better = partial(_sets, passes=_is_better)
_higher = partial(_sets, passes=lambda contrast: contrast.difference > 0)
_alike = partial(_sets, passes=lambda contrast: contrast.p >= ALPHA)


def _effect(name: str, analysis: Analysis) -> Finding:
    degrees, _, f, p = analysis.effects[name]
    if np.isnan(p):
        return _TOO_FEW
    return p < ALPHA, f"F({degrees}, {analysis.error.degrees}) = {f:.1f}, {p_text(p)}."


def _hard_categories(analysis: Analysis) -> Finding:
    easy, hard = (
        [name for name in analysis.members if plain_name(name) in kinds]
        for kinds in (EASY_CATEGORIES, HARD_CATEGORIES)
    )
    if not easy or not hard:
        return None, "Needs a folder named classical or choral, and one such as rock or pop."
    return _judge([analysis.compare_categories(*pair) for pair in product(easy, hard)], _is_better)


def _all_cues_do_no_harm(analysis: Analysis) -> Finding:
    others = [name for name in SET_NAMES if name != "FS17"]
    rival = max(others, key=lambda name: analysis.set_means[SET_NAMES.index(name)])
    return _judge([analysis.compare(rival, "FS17")], lambda contrast: not _is_better(contrast))


def _forms(analysis: Analysis) -> np.ndarray:
    """The mean accuracy of each base feature's value, rise and growth; NaN if it has none."""
    means = dict(zip(CUE_NAMES, analysis.cue_means, strict=True))
    endings = ("", ".rise", ".growth")
    return np.array([[means.get(name + end, np.nan) for name in BASE_NAMES] for end in endings])


def _variation_beats_value(analysis: Analysis) -> Finding:
    value, rise, growth = _forms(analysis)
    wins = int(np.sum(np.fmax(rise, growth) > value))
    evidence = f"The better of rise and growth beats the value for {wins} of {len(value)} features."
    return wins == len(value), evidence


def _growth_beats_rise(analysis: Analysis) -> Finding:
    _, rise, growth = _forms(analysis)
    wins, count = int(np.sum(growth >= rise)), int(np.isfinite(growth).sum())
    return 2 * wins > count, f"It does for {wins} of {count} features; the rule is a majority."


def _broad_range(analysis: Analysis) -> Finding:
    worst, best = float(analysis.cue_means.min()), float(analysis.cue_means.max())
    return worst < _NEAR_CHANCE_PERCENT and best - worst > _BROAD_RANGE_POINTS, (
        f"From {worst:.1f}% to {best:.1f}%; the rule is a worst under {_NEAR_CHANCE_PERCENT}% "
        f"and a range over {_BROAD_RANGE_POINTS} points."
    )


def _best_is_first_mfcc(analysis: Analysis) -> Finding:
    means, best = analysis.cue_means, BestCues(analysis).overall
    theirs = float(means[CUE_NAMES.index("mfcc_1.rise")])
    return theirs == best.accuracy, (
        f"The best is {best.cue}, at {best.accuracy:.1f}%. mfcc_1.rise has {theirs:.1f}% and "
        f"ranks {1 + np.sum(means > theirs)} of {len(means)}."
    )


def _best_depends_on_category(analysis: Analysis) -> Finding:
    cues = [best.cue for best in BestCues(analysis).by_category.values()]
    if len(cues) < 2:
        return _TOO_FEW
    return len(set(cues)) > 1, f"Different best cues in {len(cues)} categories: {len(set(cues))}."


def _best_depends_on_piece(analysis: Analysis) -> Finding:
    if analysis.pieces < 2:
        return _TOO_FEW
    best = BestCues(analysis)
    most = int(best.pieces_won.max())
    return 2 * most <= analysis.pieces, (
        f"Best for some piece: {best.winners} of {len(CUE_NAMES)} cues (the paper: 196 of 274). "
        f"The most that one cue wins or ties is {most} of {analysis.pieces} pieces; the rule is "
        "half at most."
    )


RULES: dict[str, Rule] = {
    "Accuracy depends on the feature set.": partial(_effect, "feature set"),
    "Accuracy depends on the category.": partial(_effect, "category"),
    "Some sets suit some categories better than others.": partial(_effect, "interaction"),
    "Popular and electronic music is easier than classical and choral.": _hard_categories,
    "Klapuri's energy features are better than Scheirer's.": _better("FS4", "FS3"),
    "Scheirer's energy features are better than Dixon's.": _better("FS3", "FS2"),
    "Energy in bands does better than whole energy.": _higher("FS2 FS3 FS4 FS5 FS6", "FS1"),
    "The growth of 36 ERB bands is the best energy set.": _higher("FS5", "FS1 FS2 FS3 FS4 FS6"),
    "The bands below 500 Hz and above 5 kHz do as well as all 36.": _alike("FS6", "FS5"),
    "Spectral difference and its complex form do not differ.": _alike("FS7", "FS8"),
    "Phase deviation is better than either spectral difference.": _better("FS9", "FS7 FS8"),
    "The three onset functions together are better than each alone.": _better(
        "FS10", "FS7 FS8 FS9"
    ),
    "Each onset function is better than whole energy.": _better("FS7 FS8 FS9", "FS1"),
    "The variation of energy in bands is better than the onset functions.": _better(
        "FS3 FS4 FS5 FS6", "FS10"
    ),
    "The variation of spectral features is better than their values.": _better("FS12 FS13", "FS11"),
    "The rise and the growth of spectral features do not differ.": _alike("FS13", "FS12"),
    "The rise of MFCCs 2 to 13 is better than their values.": _better("FS16", "FS15"),
    "The rise of MFCCs 2 to 13 is better than that of the first.": _better("FS16", "FS14"),
    "Changes of timbre outdo the best energy features in the literature.": _better(
        "FS13 FS16", "FS4"
    ),
    "FS18 does as well as all features together.": _alike("FS18", "FS17"),
    "Most features are relevant: no set is better than all together.": _all_cues_do_no_harm,
    "For every feature, variation is more relevant than the value.": _variation_beats_value,
    "Growth generally equals or outdoes rise (Weber's law).": _growth_beats_rise,
    "Single features range broadly, and the worst are near chance.": _broad_range,
    "The best single feature is the rise of the first MFCC.": _best_is_first_mfcc,
    "The best single feature depends on the category.": _best_depends_on_category,
    "The best single feature depends on the piece.": _best_depends_on_piece,
}


def judge_claims(analysis: Analysis) -> list[Claim]:
    return [
        Claim(text, *(rule(analysis) if analysis.pieces else _TOO_FEW))
        for text, rule in RULES.items()
    ]
