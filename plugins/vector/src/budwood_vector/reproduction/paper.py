"""What Gagné, Schoenauer, Parizeau and Tomassini (2006) did and found."""

from typing import NamedTuple

FOLDS = 10
CONFIGURATIONS = ("baseline", "validation", "parsimony", "both")


class Measure(NamedTuple):
    """A column of table 4: its key in our output and in a study, its title, and its unit."""

    key: str
    metric: str
    title: str
    unit: float


TRAIN, VALIDATION, TEST, SIZE, EFFORT = MEASURES = (
    Measure("train_error", "loss", "train %", 0.01),
    Measure("validation_error", "held_out_loss", "validation %", 0.01),
    Measure("test_error", "test_loss", "test %", 0.01),
    Measure("size", "size", "size", 1),
    Measure("effort", "effort", "effort 10⁹", 1e9),
)

TABLE_4: dict[str, dict[str, tuple[tuple[float, float | None] | None, ...]]] = {
    "bcw": {
        "baseline": ((1.7, 0.5), None, (3.4, 2.3), (83.4, 55.2), (4.92, 1.5)),
        "validation": ((2.3, 0.7), (2.3, 0.8), (3.3, 2.3), (34.2, 38.8), (4.08, 1.2)),
        "parsimony": ((2.1, 0.5), None, (3.5, 2.3), (22.0, 18.9), (1.1, 0.8)),
        "both": ((2.8, 0.7), (2.7, 1.0), (3.3, 2.1), (6.5, 11.2), (0.72, 0.6)),
    },
    "cmc": {
        "baseline": ((26.4, 2.4), None, (32.0, 4.3), (175.2, 65.6), (11.3, 3.6)),
        "validation": ((28.9, 3.2), (30.9, 3.0), (32.9, 4.1), (101.0, None), (8.3, 2.6)),
        "parsimony": ((27.3, 3.0), None, (32.4, 4.7), (150.0, 68.6), (9.65, 4.0)),
        "both": ((29.5, 3.0), (29.5, 3.1), (32.6, 4.3), (59.4, 36.5), (6.07, 1.9)),
    },
    "ger": {
        "baseline": ((22.7, 1.6), None, (29.4, 3.8), (170.2, 73.0), (7.33, 2.5)),
        "validation": ((25.3, 2.6), (27.1, 1.5), (29.4, 3.2), (82.5, 73.4), (5.24, 1.7)),
        "parsimony": ((22.5, 1.6), None, (28.8, 4.0), (141.8, 66.7), (5.66, 2.2)),
        "both": ((25.5, 2.9), (26.6, 1.7), (29.3, 3.0), (57.4, 48.4), (3.72, 1.9)),
    },
    "ion": {
        "baseline": ((4.1, 1.2), None, (10.4, 5.6), (147.3, 55.1), (2.76, 0.8)),
        "validation": ((5.5, 2.5), (7.2, 2.8), (10.6, 6.6), (95.0, 55.4), (2.05, 0.6)),
        "parsimony": ((4.3, 1.4), None, (9.8, 6.2), (82.3, 35.8), (1.88, 0.6)),
        "both": ((7.7, 3.0), (7.4, 2.7), (10.8, 6.3), (41.9, 30.5), (1.1, 0.4)),
    },
    "pid": {
        "baseline": ((19.8, 1.2), None, (25.3, 4.7), (151.3, 58.3), (5.55, 1.6)),
        "validation": ((22.2, 2.1), (23.0, 2.2), (25.2, 4.3), (57.2, 55.4), (4.22, 1.2)),
        "parsimony": ((20.1, 1.1), None, (24.8, 4.2), (100.2, 50.9), (3.9, 1.2)),
        "both": ((23.6, 2.0), (22.4, 2.0), (25.1, 4.6), (25.3, 18.5), (2.46, 0.9)),
    },
    "spa": {
        "baseline": ((12.5, 2.1), None, (13.2, 2.7), (170.7, 66.8), (34.0, None)),
        "validation": ((12.7, 2.4), (13.5, 2.8), (14.0, 2.7), (152.4, 57.5), (22.1, 5.7)),
        "parsimony": ((12.9, 2.2), None, (14.0, 2.7), (147.2, 54.9), (29.0, 9.0)),
        "both": ((13.2, 2.2), (13.5, 2.2), (13.8, 2.6), (105.4, 48.6), (18.9, 7.5)),
    },
}
"""The mean and standard deviation of each measure. Where the copy at hand could not be read, the
deviation is None and the mean is approximate."""

NARROWER_WITH_BOTH = ("bcw", "ger", "pid", "spa")
"""Where the paper finds that test error has a smaller interquartile range than the baseline's."""
