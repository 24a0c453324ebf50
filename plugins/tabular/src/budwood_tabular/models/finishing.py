"""From a finished search to a model: simplified, rounded, held to its data, and rescored in
float64."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import attrs
import numpy as np

from budwood import (
    IDENTITY_LINK,
    BudwoodError,
    Floats,
    Function,
    Loss,
    Primitive,
    Result,
    pareto_front,
    versions,
)
from budwood_engine import (
    INTRODUCED,
    Formula,
    FormulaScorer,
    Variable,
    kernel,
    self_contained,
    simplify,
    spread,
)
from budwood_tabular.models.holding import Hold, bent_columns, limits_for, rounded_outward
from budwood_tabular.models.judging import FLOAT32_NOISE, Judge
from budwood_tabular.models.model import Candidate, Model, can_be_undefined
from budwood_tabular.models.slopes import with_slopes
from budwood_tabular.tables.encoding import Input
from budwood_tabular.tables.examples import Categories
from budwood_tabular.tables.inputs import spelled_out
from budwood_tabular.tables.labels import checksum
from budwood_tabular.tables.problem import Tabular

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
        raise _undefined(scorer)
    _compile_for_any_formula(result.recipe.primitives)
    inputs = problem.inputs(result.run.training_rows, result.recipe.scaling)
    shifted = {
        Formula.of(each.variable).affine(-each.shift, 1)
        for each in inputs
        if abs(each.shift) >= _SHIFT_WORTH_KEEPING * each.scale
    }
    target = problem.examples.target[result.run.training_rows]
    noise = FLOAT32_NOISE * spread(target)[1] if scorer.loss.link == IDENTITY_LINK else 0
    finalists = scorer.finalists(result.state.archive)
    kept = cache(lambda op: self_contained(op) if isinstance(op, Function) else op)
    scores = [
        tuple(formula.with_operators(kept) for formula in each) for each in finalists.formulas
    ]
    if not scorer.is_given:
        scores = [tuple(simplify(formula, shifted, noise) for formula in each) for each in scores]
    found = [Candidate(tuple(map(scorer.predicting, each)), math.nan) for each in scores]
    model = _knowing_its_columns(found, result, inputs)
    judge = Judge(
        model, problem.examples, result.run.training_rows, scorer.loss, result.run.threads
    )
    if not scorer.is_given:
        holds = [
            Hold() if is_law else _hold(each, model, target, scorer.is_empirical)
            for each, is_law in zip(found, judge.are_laws(found), strict=True)
        ]
        found = [attrs.evolve(c, hold=h) for c, h in zip(judge.rounded(found), holds, strict=True)]
    found = [attrs.evolve(c, loss=loss) for c, loss in zip(found, judge.losses(found), strict=True)]
    chosen = finalists.chosen if result.run.held_out else _unbeaten(found, finalists.chosen)
    front, chosen = _front(found, chosen, finalists.start, scorer)
    if scorer.is_empirical and not model.classes:
        front = tuple(with_slopes(front, judge))
    model = _only_with_what_it_reads(attrs.evolve(model, front=front, chosen=chosen))
    start = None if finalists.start is None else found[finalists.start]
    constants = {name: each._asdict() for name, each in finalists.constants.items()}
    return attrs.evolve(
        model, constants=constants, notes=[*finalists.notes, *_notes_on(start, model)]
    )


def loss_of(result: Result) -> Loss:
    """The loss by which a model was made from this run."""
    scorer = result.run.evaluator.scorer.exact_scorer
    assert isinstance(scorer, FormulaScorer)
    return scorer.loss


def _undefined(scorer: FormulaScorer) -> BudwoodError:
    if scorer.is_given:
        return BudwoodError("No constants were found that give the form a value on every row.")
    return BudwoodError("No program was defined on every row. Try protected primitives.")


def _compile_for_any_formula(primitives: Sequence[Primitive]) -> None:
    """Compile in the first run what any formula of this recipe needs, so no later run waits."""
    for primitive in (*primitives, *INTRODUCED):
        if isinstance(primitive, Function):
            kernel(primitive, np.float64)


def _knowing_its_columns(found: list[Candidate], result: Result, inputs: Sequence[Input]) -> Model:
    """A model of all these candidates, with what the training rows showed of their columns."""
    assert isinstance(result.recipe.problem, Tabular)
    examples, ranges, labels = result.recipe.problem.examples, {}, {}
    for name in _columns_read(found):
        column = examples.columns[name][result.run.training_rows]
        if isinstance(column, Categories):
            codes = np.unique(column.codes[column.codes >= 0])
            labels[name] = frozenset(checksum(column.keys[code]) for code in codes)
        elif not np.isnan(column).all():
            ranges[name] = rounded_outward((float(np.nanmin(column)), float(np.nanmax(column))))
    return Model(
        layout=examples.layout,
        classes=examples.classes,
        fills={each.variable.name: each.fill for each in inputs if type(each.variable) is Variable},
        ranges=ranges,
        labels=labels,
        measure=loss_of(result).measure,
        front=tuple(found),
        chosen=0,
        origin={
            "recipe": result.recipe.to_data(),
            "generations": len(result.history),
            "versions": versions(),
        },
    )


def _columns_read(candidates: Sequence[Candidate]) -> list[str]:
    return sorted({v.name for each in candidates for f in each.formulas for v in f.variables})


def _only_with_what_it_reads(model: Model) -> Model:
    used = _columns_read(model.front)

    def of_used[T](by_column: Mapping[str, T]) -> dict[str, T]:
        return {name: by_column[name] for name in used if name in by_column}

    return attrs.evolve(
        model,
        fills=of_used(model.fills),
        ranges=of_used(model.ranges),
        labels=of_used(model.labels),
    )


def _hold(
    candidate: Candidate,
    model: Model,
    target: Floats,
    is_empirical: bool,
) -> Hold:
    """Plain GP is held only where it would otherwise be undefined."""
    scores = list(map(spelled_out, candidate.formulas))
    if not (is_empirical or any(map(can_be_undefined, scores))):
        return Hold()
    columns = tuple(name for name in bent_columns(scores) if name in model.ranges)
    if model.classes:
        return Hold(columns)
    ends = float(target.min()), float(target.max())
    return Hold(columns, limits_for(scores[0], columns, model.ranges, ends))


def _unbeaten(candidates: list[Candidate], chosen: int) -> int:
    """The search's choice, unless the finish has made one that is no larger and fits better."""
    rivals = (i for i, each in enumerate(candidates) if each.size <= candidates[chosen].size)
    return min((chosen, *rivals), key=lambda index: candidates[index].loss)


def _front(
    candidates: list[Candidate], chosen: int, start: int | None, scorer: FormulaScorer
) -> tuple[tuple[Candidate, ...], int]:
    """Those within the limit that no smaller one beats, and the search's choice or its equal."""
    within = [
        each
        for each in candidates
        if math.isfinite(each.loss) and all(f.size <= scorer.max_size for f in each.formulas)
    ]
    if not within:
        raise _undefined(scorer)
    choice = candidates[chosen]
    losses, sizes = np.array([c.loss for c in within]), np.array([c.size for c in within])
    kept = [within[index] for index in pareto_front(losses, sizes)]
    choice = next(
        (c for c in kept if c.loss == choice.loss), choice if choice in within else kept[-1]
    )
    own = [candidates[start]] if start is not None and candidates[start] in within else []
    # One for each size. The user's own is there even if it is beaten, unless by the choice itself.
    front = sorted(
        {each.size: each for each in (*kept, *own, choice)}.values(), key=lambda c: c.size
    )
    return tuple(front), front.index(choice)


def _notes_on(start: Candidate | None, model: Model) -> list[str]:
    choice = model.front[model.chosen]
    if start is None or start.formulas == choice.formulas:
        return []
    if not math.isfinite(start.loss) or not _columns_read([start]):
        return [
            "The start was not chosen: its terms are undefined on some rows, or explain nothing."
        ]
    return [
        f"The start was not chosen: it has size {start.size} and a {model.measure} of "
        f"{start.loss:.4g}, and the formula {choice.size} and {choice.loss:.4g}, "
        "which is better for its size."
    ]
