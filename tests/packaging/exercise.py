"""Run by the matrix in an environment under test: uses all that the named packages offer."""

import pkgutil
import sys
from importlib import import_module

import numpy as np

from budwood import Problem, Recipe, evolve, installed


class TwoClasses(Problem):
    """For the presets that no problem names, since a table may not be readable here."""

    def strata(self):
        return np.arange(60) % 2

    def cases(self, rows, training, scaling):
        from budwood_engine import Dataset, Variable

        target = self.strata().astype(float)
        columns = np.random.default_rng(0).normal(target, size=(2, 60))
        variables = Variable("a"), Variable("b")
        return Dataset(variables, columns, target, classes=2, exact=columns).take(rows)


def problem_for(preset):
    """A problem that starts from this preset, or from one that it extends."""
    if preset is None:
        return TwoClasses()
    for problem, _ in registry.offers("problem"):
        if problem.preset == preset and problem.name not in ("formula", "table"):  # need arguments
            return problem.name
    return problem_for(registry.find("preset", preset).settings.get("preset"))


registry = installed()
assert not registry.failures, registry.failures
for package in sys.argv[1:]:
    assert package in registry.versions, package
    root = import_module(package.replace("-", "_"))
    for module in pkgutil.walk_packages(root.__path__, f"{root.__name__}."):
        if not {"reproduction", "testing", "__main__"} & set(module.name.split(".")):  # need extras
            import_module(module.name)
    for preset in (item.name for item, owner in registry.offers("preset") if owner == package):
        recipe = Recipe(problem=problem_for(preset), preset=preset, population=50, generations=3)
        needs = {"representation": {"form": "k * a + c"}} if preset == "form" else {}
        result = evolve(recipe.replace(seed=0, **needs))
        assert np.isfinite(result.loss), preset
        print(package, preset, result)
