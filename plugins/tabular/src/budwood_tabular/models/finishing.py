"""From a finished search to a model: simplified, rounded, and rescored in float64."""

import math
from collections.abc import Sequence
from functools import cache

import attrs
import numpy as np

from budwood import (
    IDENTITY_LINK,
    BudwoodError,
    Floats,
    Function,
    Ints,
    Loss,
    Primitive,
    Result,
    pareto_front,
    versions,
)
from budwood_engine import (
    INTRODUCED,
    ErrorRate,
    Formula,
    FormulaScorer,
    Variable,
    kernel,
    self_contained,
    simplify,
    spread,
)
from budwood_tabular.models.metrics import losses_of
from budwood_tabular.models.model import Candidate, Model, formula_values
from budwood_tabular.tables.examples import Examples, take_rows
from budwood_tabular.tables.problem import Tabular

_Formulas = tuple[Formula, ...]

_FLOAT32_NOISE = 1e-5
"""As a share of the target's deviation."""

_DIGITS = (4, 6, 7, 9, 12)
_ROUNDING_ROWS = 2000
_HARMLESS_CHANGE = 0.005
"""Rounding may move the typical log odds by this much, or prediction by this share of its error."""

_VALUES_AT_ONCE = 1 << 22
_SHIFT_WORTH_KEEPING = 100
"""A shift of this many scales stays in its brackets: multiplied out, it would need many digits."""


def finish(result: Result) -> Model:
    """The model of a run on a table."""
    problem, scorer = result.recipe.problem, result.run.evaluator.scorer.exact_scorer
    if not (isinstance(problem, Tabular) and isinstance(scorer, FormulaScorer)):
        raise BudwoodError(
            "A model needs a table as the problem, and a fitness that gives formulas."
        )
    if not math.isfinite(result.loss):
        raise BudwoodError("No program was defined on every row. Try protected primitives.")
    _compile_for_any_formula(result.recipe.primitives)
    inputs = problem.inputs(result.run.training_rows, result.recipe.scaling)
    shifted = {
        Formula.of(each.variable).affine(-each.shift, 1)
        for each in inputs
        if abs(each.shift) >= _SHIFT_WORTH_KEEPING * each.scale
    }
    target = problem.examples.target[result.run.training_rows]
    noise = _FLOAT32_NOISE * spread(target)[1] if scorer.loss.link == IDENTITY_LINK else 0
    finalists, chosen = scorer.finalists(result.state.archive)
    kept = cache(lambda op: self_contained(op) if isinstance(op, Function) else op)
    found = [
        tuple(scorer.predicting(simplify(f.with_operators(kept), shifted, noise)) for f in each)
        for each in finalists
    ]
    fills = {each.variable.name: each.fill for each in inputs if type(each.variable) is Variable}
    judge = _Judge(
        problem.examples, result.run.training_rows, fills, scorer.loss, result.run.threads
    )
    found = judge.rounded(found)
    front, chosen = _front(
        list(map(Candidate, found, judge.losses(found), strict=True)), chosen, scorer.max_size
    )
    used = {v.name for each in front for formula in each.formulas for v in formula.variables}
    return Model(
        layout=problem.examples.layout,
        classes=problem.examples.classes,
        fills={name: fill for name, fill in fills.items() if name in used},
        fallbacks=judge.fallbacks,
        measure=scorer.loss.measure,
        front=front,
        chosen=chosen,
        origin={
            "recipe": result.recipe.to_data(),
            "generations": len(result.history),
            "versions": versions(),
        },
    )


def loss_of(result: Result) -> Loss:
    """The loss by which a model was made from this run."""
    scorer = result.run.evaluator.scorer.exact_scorer
    assert isinstance(scorer, FormulaScorer)
    return scorer.loss


def constant_scores(examples: Examples, rows: Ints) -> tuple[float, ...]:
    """The best model that reads no column: the mean, or the log of the classes' shares."""
    weights = None if examples.weights is None else examples.weights[rows]
    if not examples.classes:
        return (spread(examples.target[rows], weights)[0],)
    counts = np.bincount(examples.strata()[rows], weights, len(examples.classes))
    logs = np.log(np.maximum(counts / counts.sum(), 1e-9)).tolist()
    return (logs[1] - logs[0],) if len(logs) == 2 else tuple(logs)


def _compile_for_any_formula(primitives: Sequence[Primitive]) -> None:
    """Compile in the first run what any formula of this recipe needs, so no later run waits."""
    for primitive in (*primitives, *INTRODUCED):
        if isinstance(primitive, Function):
            kernel(primitive, np.float64)


def _front(
    candidates: list[Candidate], chosen: int, max_size: float
) -> tuple[tuple[Candidate, ...], int]:
    """Those within the limit that no smaller one beats, and the search's choice or its equal."""
    choice = candidates[chosen]
    within = [c for c in candidates if all(formula.size <= max_size for formula in c.formulas)]
    losses, sizes = np.array([c.loss for c in within]), np.array([c.size for c in within])
    kept = [within[index] for index in pareto_front(losses, sizes)]
    choice = next(
        (c for c in kept if c.loss == choice.loss), choice if choice in within else kept[-1]
    )
    front = sorted([*(c for c in kept if c.size != choice.size), choice], key=lambda c: c.size)
    return tuple(front), front.index(choice)


@attrs.frozen
class _Judge:
    """Measures candidates on the training rows, just as `predict` would compute them."""

    examples: Examples
    rows: Ints
    fills: dict[str, float]
    loss: Loss
    threads: int
    fallbacks: tuple[float, ...] = attrs.field(init=False)

    @fallbacks.default
    def _rounded_constant_scores(self) -> tuple[float, ...]:
        return tuple(float(f"{score:.6g}") for score in constant_scores(self.examples, self.rows))

    def losses(self, candidates: Sequence[_Formulas]) -> list[float]:
        weights = self.examples.weights
        totals = np.zeros(len(candidates))
        pieces = -(-len(self.rows) * len(candidates) * len(self.fallbacks) // _VALUES_AT_ONCE)
        for rows in np.array_split(self.rows, pieces):
            target = self.examples.target[rows]
            for index, scores in enumerate(self._scores(candidates, rows)):
                losses = losses_of(self.loss, scores, target)
                totals[index] += losses.sum() if weights is None else losses @ weights[rows]
        total_weight = len(self.rows) if weights is None else weights[self.rows].sum()
        return (totals / total_weight).tolist()  # type: ignore[no-any-return]

    def rounded(self, candidates: Sequence[_Formulas]) -> list[_Formulas]:
        """Each candidate with the fewest digits that leave its predictions as good as unchanged."""
        rows = self.rows[:: -(-len(self.rows) // _ROUNDING_ROWS)]
        exact, target = self._scores(candidates, rows), self.examples.target[rows]
        if self.examples.classes:
            allowed = np.full(len(candidates), _HARMLESS_CHANGE)
        else:
            # Where the fit is exact but for float32 noise, rounding may well remove the noise.
            errors = np.abs(exact[:, 0] - target).mean(axis=1)
            allowed = np.maximum(_HARMLESS_CHANGE * errors, _FLOAT32_NOISE * spread(target)[1])
        settled, waiting = list(candidates), list(range(len(candidates)))
        for digits in _DIGITS:
            trials = [tuple(_round(formula, digits) for formula in candidates[i]) for i in waiting]
            scores = self._scores(trials, rows)
            changes = np.abs(scores - exact[waiting]).mean(axis=(1, 2))
            if isinstance(self.loss, ErrorRate):
                # Such outputs have no scale, so that the least change may cross zero.
                changes[((scores > 0) != (exact[waiting] > 0)).any(axis=(1, 2))] = np.inf
            for index, trial, change in zip(list(waiting), trials, changes, strict=True):
                if change <= allowed[index]:
                    settled[index] = trial
                    waiting.remove(index)
            if not waiting:
                break
        return settled

    def _scores(self, candidates: Sequence[_Formulas], rows: Ints) -> Floats:
        formulas = [formula for candidate in candidates for formula in candidate]
        used = {variable.name for formula in formulas for variable in formula.variables}
        columns = take_rows({name: self.examples.columns[name] for name in used}, rows)
        fallbacks = self.fallbacks * len(candidates)
        values = formula_values(formulas, fallbacks, self.fills, columns, len(rows), self.threads)
        return values.reshape(len(candidates), len(self.fallbacks), len(rows))


def _round(formula: Formula, digits: int) -> Formula:
    return formula.with_constants(lambda constant: float(f"{constant:.{digits}g}"))
