"""What the paper reports, in percent."""

CITATION = (
    "N. Scaringella, Timbre and rhythmic TRAP-TANDEM features for music information retrieval, "
    "ISMIR 2008"
)

PRECISIONS = {
    "timbre_paper": {
        "Table 1, 6 genres": (72.86, 71.90, 69.84),
        "Table 1, 21 styles": (50.00, 43.10, 39.37),
    },
    "mfcc_gaussian": {
        "Table 2, 6 genres": (65.24, 57.62, 54.13),
        "Table 2, 21 styles": (35.71, 30.00, 25.87),
    },
    "rhythm": {"Table 3, 8 ballroom styles": (79.37, 77.01, 76.36)},
}
TIMBRE_GAIN = 7.6
"""Table 1 less Table 2, in precision at 1 by genre."""

BALLROOM_ACCURACIES = {
    "Rhythm TRAP-TANDEM features": 79.49,
    "Gouyon and Dixon": 67.60,
    "Gouyon and Dixon, with annotated tempo": 82.10,
    "Peeters, with annotated tempo": 90.40,
    "Dixon et al., with annotated tempo and semi-automated beats": 96.00,
}
