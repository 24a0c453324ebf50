"""The four configurations of Gagné et al. (2006).

What the paper leaves unsaid follows the defaults of Open BEAGLE, which it ran on. Those count depth
in nodes, so each depth here, in edges, is one less.
"""

from budwood import Preset

PAPER = "Gagné et al. 2006"

_BASELINE = {
    "primitives": "gagne",
    "representation": "trees:initial_depths=1,4,max_depth=16,max_size=65535",
    "variation": {
        "name": "subtree",
        "crossover": 0.7,
        "regrow": 0.05,
        "swap": 0.05,
        "shrink": 0.05,
        "constant": 0.05,
        "hoist": 0,
        "reproduction": 0.1,
        "inner": 0.9,
        "attempts": 2,
        "both_fit": True,
        "regrow_depth": 4,
        "swap_inner": 0.5,
    },
    "fitness": "outputs:loss=error-rate",
    "selection": "standard:size=2",
    "survival": "generational:elites=1",
    "scaling": "range",
    "population": 1000,
    "generations": 100,
}
_VALIDATION = {"preset": "gagne-baseline", "best_of_run": "validation:share=0.33"}
_PARSIMONY = {"preset": "gagne-baseline", "ranking": "lexicographic"}

PRESETS = tuple(
    Preset(f"gagne-{name}", f"A two-class vector classifier, {summary}.", settings, PAPER)
    for name, summary, settings in (
        ("baseline", "chosen by its training error", _BASELINE),
        ("validation", "chosen on a third of the rows, held out", _VALIDATION),
        ("parsimony", "with ties in selection going to the smaller tree", _PARSIMONY),
        ("both", "with both validation and parsimony", _VALIDATION | _PARSIMONY),
    )
)
