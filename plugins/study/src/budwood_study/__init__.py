"""Studies for budwood: many runs, statistics and reports.

    study = Study(problems=["quartic"], grid={"selection.size": [2, 7]}, repeats=30, seed=1)
    results = study.run("out", jobs=2)
    results.values("quartic", "size=7", "loss")
    Report(results).write("out")

Importing this package is cheap: scipy, matplotlib, joblib and Dask load when they are first used.
"""

from budwood.cli import JobsFlag, OutFlag, SchedulerFlag, Table
from budwood_study.analysis import Comparison
from budwood_study.figures import box_plot, curve_plot, new_figure, save_figure
from budwood_study.page import Page
from budwood_study.report import Report
from budwood_study.results import Failure, Results, StoredRun
from budwood_study.statistics import (
    Outcome,
    anova,
    corrected_resampled_t_test,
    equal_variance_test,
    holm,
    paired_t_test,
    student_t_test,
    vargha_delaney_a,
    wilcoxon_test,
)
from budwood_study.study import Study

__all__ = [
    "Comparison",
    "Failure",
    "JobsFlag",
    "OutFlag",
    "Outcome",
    "Page",
    "Report",
    "Results",
    "SchedulerFlag",
    "StoredRun",
    "Study",
    "Table",
    "anova",
    "box_plot",
    "corrected_resampled_t_test",
    "curve_plot",
    "equal_variance_test",
    "holm",
    "new_figure",
    "paired_t_test",
    "save_figure",
    "student_t_test",
    "vargha_delaney_a",
    "wilcoxon_test",
]
