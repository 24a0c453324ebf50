"""The scikit-learn estimators."""

import copy
import warnings
from collections.abc import Mapping
from html import escape
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from budwood import BudwoodError, Checkpoint, Floats, Interrupted, Ints, Recipe, Result, Run, evolve
from budwood_engine import likeliest, probabilities
from budwood_tabular.export import export
from budwood_tabular.models.finishing import finish
from budwood_tabular.models.forms import form_layers, measured_rows, with_form
from budwood_tabular.models.starting import starting_from
from budwood_tabular.tables.examples import Columns, Examples, Label, Layout
from budwood_tabular.tables.frames import as_table, typed_columns
from budwood_tabular.tables.problem import InMemory
from budwood_tabular.tables.vetting import vetted
from budwood_tabular.tables.weights import canonical, weights_for

_RECIPE_SETTINGS = (
    *("preset", "population", "generations", "primitives"),
    *("loss", "selection", "ranking", "best_of_run", "max_seconds"),
)
_OVERRIDE = "drop_typos=False keeps them."
_MOST_ROWS_TO_MERGE = 4096
"""Larger tables are searched by a sample of rows, which merging would skew."""


class _FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        preset: str | None = None,
        population: int | str | None = None,
        generations: int | None = None,
        max_size: int | None = None,
        primitives: Any = None,
        loss: Any = None,
        selection: Any = None,
        ranking: Any = None,
        best_of_run: Any = None,
        max_seconds: float | None = None,
        start: str | None = None,
        form: str | None = None,
        guess: Mapping[str, float] | str | None = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | str | None = None,
        drop_typos: bool = True,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.population = population
        self.generations = generations
        self.max_size = max_size
        self.primitives = primitives
        self.loss = loss
        self.selection = selection
        self.ranking = ranking
        self.best_of_run = best_of_run
        self.max_seconds = max_seconds
        self.start = start
        self.form = form
        self.guess = guess
        self.bounds = bounds
        self.drop_typos = drop_typos
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a formula. After Ctrl-C the estimator holds the best so far."""
        examples, rows = self._examples(X, y, sample_weight)
        rows, notes = vetted(examples, rows, _OVERRIDE) if self.drop_typos else (rows, [])
        for text in notes:
            warnings.warn(text, stacklevel=2)
        recipe, checkpoint = self._recipe(examples), None
        rows, on_gaps = measured_rows(recipe, examples, rows)
        self.notes_ = notes + on_gaps
        if self.warm_start and hasattr(self, "model_"):
            recipe, checkpoint = self._warmed(recipe, examples, rows)
        try:
            self._keep(evolve(recipe, rows=rows, start=checkpoint))
        except Interrupted as interruption:
            self._keep(interruption.result)
            raise
        return self

    @property
    def formula_(self) -> str:
        return str(self.model_)

    @property
    def constants_(self) -> Mapping[str, Mapping[str, float | None]]:
        return self.model_.constants

    @property
    def size_(self) -> int:
        return self.model_.size

    @property
    def front_(self) -> list[dict[str, Any]]:
        return [
            {"size": c.size, "loss": c.loss, "formula": str(self.model_.of_size(c.size))}
            for c in self.model_.front
        ]

    def with_size(self, size: int) -> Self:
        """A copy that predicts with the best formula of `front_` that is at most this large."""
        check_is_fitted(self, "model_")
        other = copy.copy(self)
        other.model_ = self.model_.of_size(size)
        return other

    def unfamiliar(self, X: Any) -> dict[str, NDArray[np.bool_]]:
        """For each column that has any: the rows beyond its training range, or with a new label."""
        columns, _ = self._columns(X)
        return self.model_.unfamiliar(columns)

    def export(self, language: str, **options: str) -> str:
        """The model in python, sql, excel, c, latex, sympy or dot."""
        check_is_fitted(self, "model_")
        return export(self.model_, language, **options)

    def _examples(self, X: Any, y: Any, sample_weight: Any) -> tuple[Examples, Ints]:
        table = as_table(X, self)
        validate_data(self, table, y, skip_check_array=True)
        name = getattr(y, "name", None)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(table, y)
        names = tuple(getattr(self, "feature_names_in_", [f"x{i}" for i in range(table.shape[1])]))
        target, classes = self._target(y)
        examples = Examples(
            typed_columns(table, names, dict.fromkeys(names)),
            Layout(names, name if name and isinstance(name, str) else "y"),
            target,
            classes,
            weights_for(target, classes, sample_weight, getattr(self, "class_weight", None)),
        )
        return (
            canonical(examples)
            if len(examples) <= _MOST_ROWS_TO_MERGE
            else (examples, np.arange(len(examples)))
        )

    def _target(self, y: Any) -> tuple[Floats, tuple[Label, ...]]:
        return y.astype(np.float64), ()

    def _recipe(self, examples: Examples) -> Recipe:
        given = {key: getattr(self, key) for key in _RECIPE_SETTINGS}
        if self.max_size is not None:
            given["representation"] = {"max_size": self.max_size}
        seed = self.random_state
        under, over = form_layers(self.form, self.guess, self.bounds)
        recipe = Recipe(
            under,
            {key: value for key, value in given.items() if value is not None},
            over,
            problem=InMemory(examples),
            seed=seed
            if isinstance(seed, int | np.integer)
            else check_random_state(seed).randint(2**31),
            threads=effective_n_jobs(self.n_jobs),
        )
        recipe = recipe if self.form is None else with_form(self.form, recipe)
        return recipe if self.start is None else starting_from(self.start, recipe)

    def _warmed(
        self, recipe: Recipe, examples: Examples, rows: Ints
    ) -> tuple[Recipe, Checkpoint | None]:
        """Go on with the last search if only its budget differs; else start from its formula."""
        if checkpoint := getattr(self, "_checkpoint", None):
            same = recipe.replace(seed=checkpoint.settings["seed"])
            if not checkpoint.differences(Run(same, rows)):
                return same, checkpoint
        is_alike = (self.model_.layout.header, self.model_.classes) == (
            examples.layout.header,
            examples.classes,
        )
        can_start = is_alike and hasattr(recipe.representation, "start") and self.start is None
        return starting_from(self.formula_, recipe) if can_start else recipe, None

    def _keep(self, result: Result) -> None:
        self.model_, self.history_ = finish(result), result.history
        self._checkpoint = result.checkpoint()
        self.notes_ += self.model_.notes

    def _scores(self, X: Any) -> Floats:
        columns, rows = self._columns(X)
        scores = self.model_.scores(columns, rows, effective_n_jobs(self.n_jobs))
        if count := np.count_nonzero(np.isnan(scores).any(axis=0)):
            warnings.warn(
                f"The formula is undefined on {count:,} row(s), which get NaN.", stacklevel=3
            )
        return scores

    def _columns(self, X: Any) -> tuple[Columns, int]:
        check_is_fitted(self, "model_")
        table = as_table(X, self)
        validate_data(self, table, reset=False, skip_check_array=True)
        columns = typed_columns(table, self.model_.layout.header, self.model_.columns_used)
        return columns, table.shape[0]

    def __getstate__(self) -> dict[str, Any]:
        # The last population is of use only for going on, and would be most of a pickle.
        state = super().__getstate__()
        return {
            key: value for key, value in state.items() if key != "_checkpoint" or self.warm_start
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        shown: dict[str, str] = super()._repr_mimebundle_(**options)
        if hasattr(self, "model_"):
            formula = f'<pre style="white-space: pre-wrap">{escape(self.formula_)}</pre>'
            shown["text/html"] = formula + shown.get("text/html", "")
            shown["text/plain"] += f"\n{self.formula_}"
        return shown

    def _repr_html_(self) -> str:
        return self._repr_mimebundle_().get("text/html", "")


class FormulaRegressor(RegressorMixin, _FormulaEstimator):  # type: ignore[misc]
    """Predicts a quantity with a small formula.

    A parameter that is None takes its value from the preset.

    Parameters
    ----------
    preset : str
        By default "formula", sums of small trees with fitted weights. "classic" is plain GP.
    population, generations, max_seconds
        The size and the length of the search. `population` may name a sizing rule.
    max_size : int
        The most nodes in the formula; under "classic", in the tree before it is scaled.
    primitives : str or list
        Names, such as "add,sub,mul,div", or plain Python functions.
    loss : str, Loss or function
        Such as "absolute", "poisson" or "quantile:q=0.9", or a function `(prediction, target)`.
    selection, ranking, best_of_run
        Components, as "name:key=value" or as objects.
    start : str
        A formula whose terms the search starts from.
    form : str
        A formula of your own, in which each name that is not a column is a constant to fit.
    guess, bounds : dict
        Optional, for a form's constants: `{"k": 0.1}` and `{"k": (0, None)}`.
    drop_typos : bool
        Leave out, with a warning, each row with a number so far from the rest that it must be a
        slip.
    warm_start : bool
        On the same data, go on with the last search up to `generations` in all. On other data,
        start from the last formula.
    n_jobs : int
        Threads. They do not change the result.
    random_state : int, RandomState or None

    Attributes
    ----------
    formula_ : str
    constants_ : dict
        For a form, the `value` and the standard `error` of each constant.
    size_ : int
        The formula's operators, variables and constants.
    front_ : list of dict
        The `size`, training `loss` and `formula` of the best formula of each size.
    notes_ : list of str
        What was left out, and why a start was not chosen.
    history_ : list of dict
        One for each generation.
    model_ : Model
        What `save_model` writes.
    """

    def predict(self, X: Any) -> Floats:
        return self._scores(X)[0]  # type: ignore[no-any-return]


class FormulaClassifier(ClassifierMixin, _FormulaEstimator):  # type: ignore[misc]
    """Predicts a class, and its probability, with a small formula.

    It has the parameters and attributes of `FormulaRegressor`, and `classes_`.

    Parameters
    ----------
    class_weight : "balanced" or dict
        Weights by class. They shift the probabilities, which are calibrated only without them.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        population: int | str | None = None,
        generations: int | None = None,
        max_size: int | None = None,
        primitives: Any = None,
        loss: Any = None,
        selection: Any = None,
        ranking: Any = None,
        best_of_run: Any = None,
        max_seconds: float | None = None,
        start: str | None = None,
        form: str | None = None,
        guess: Mapping[str, float] | str | None = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | str | None = None,
        drop_typos: bool = True,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        # scikit-learn reads the parameters from this signature, so they cannot be inherited.
        given = locals()
        super().__init__(**{name: given[name] for name in _FormulaEstimator().get_params()})
        self.class_weight = class_weight

    def predict(self, X: Any) -> Any:
        if np.isnan(scores := self._scores(X)).any():
            raise BudwoodError("Some rows have no class: predict_proba gives NaN on those.")
        return self.classes_[likeliest(scores)]

    def predict_proba(self, X: Any) -> Floats:
        return probabilities(self._scores(X)).T

    def decision_function(self, X: Any) -> Floats:
        """The log odds of the second class or, for more than two, each class's score."""
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def _target(self, y: Any) -> tuple[Floats, tuple[Label, ...]]:
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        return indices.astype(np.float64), tuple(self.classes_.tolist())
