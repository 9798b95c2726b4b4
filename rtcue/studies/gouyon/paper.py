"""The figures that the paper reports."""

from typing import NamedTuple

CITATION = (
    "Gouyon, Widmer, Serra and Flexer (2006), “Acoustic Cues to Beat Induction: "
    "A Machine Learning Perspective”"
)


class FeatureSet(NamedTuple):
    description: str
    accuracy: float
    """In percent."""


FEATURE_SETS = {
    "FS1": FeatureSet("energy", 68.29),
    "FS2": FeatureSet("Dixon bands", 77.54),
    "FS3": FeatureSet("Scheirer bands, rise", 89.17),
    "FS4": FeatureSet("Klapuri registers", 94.66),
    "FS5": FeatureSet("ERB bands, growth", 99.41),
    "FS6": FeatureSet("low and high ERB bands, growth", 98.67),
    "FS7": FeatureSet("spectral difference", 71.29),
    "FS8": FeatureSet("complex spectral difference", 72.61),
    "FS9": FeatureSet("phase deviation", 76.40),
    "FS10": FeatureSet("the three onset functions", 82.78),
    "FS11": FeatureSet("spectral features", 89.69),
    "FS12": FeatureSet("spectral features, rise", 97.53),
    "FS13": FeatureSet("spectral features, growth", 98.29),
    "FS14": FeatureSet("first MFCC, rise", 88.39),
    "FS15": FeatureSet("MFCCs 2 to 13", 87.09),
    "FS16": FeatureSet("MFCCs 2 to 13, rise", 98.73),
    "FS17": FeatureSet("every cue", 99.51),
    "FS18": FeatureSet("FS5, FS9, FS13, FS14 and FS16", 99.71),
}
SET_NAMES = tuple(FEATURE_SETS)
SET_ACCURACIES = tuple(feature_set.accuracy for feature_set in FEATURE_SETS.values())

# Names of folders that match the paper's two hardest and three easiest categories.
HARD_CATEGORIES = frozenset({"choral", "classical"})
EASY_CATEGORIES = frozenset(
    {"rock", "pop", "rockpop", "afroamerican", "hiphop", "rap", "soul", "funk"}
    | {"electronic", "dance", "techno"}
)
