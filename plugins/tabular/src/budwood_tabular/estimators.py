"""The scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from budwood import Floats, Recipe, evolve
from budwood_tabular.examples import Columns, Examples
from budwood_tabular.finishing import finish
from budwood_tabular.frames import as_table, typed_columns
from budwood_tabular.model import likeliest, probabilities
from budwood_tabular.problem import InMemory

_RECIPE_SETTINGS = (
    *("preset", "population", "generations", "primitives"),
    *("selection", "ranking", "best_of_run", "max_seconds"),
)


class _FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        preset: str | None = None,
        population: int | str | None = None,
        generations: int | None = None,
        max_size: int | None = None,
        primitives: Any = None,
        selection: Any = None,
        ranking: Any = None,
        best_of_run: Any = None,
        max_seconds: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.population = population
        self.generations = generations
        self.max_size = max_size
        self.primitives = primitives
        self.selection = selection
        self.ranking = ranking
        self.best_of_run = best_of_run
        self.max_seconds = max_seconds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Search for a formula."""
        table = as_table(X, self)
        validate_data(self, table, y, skip_check_array=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(table, y)
        names = list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(table.shape[1])]))
        result = evolve(self._recipe(self._examples(typed_columns(table, names, set(names)), y)))
        self.model_, self.history_ = finish(result), result.history
        return self

    @property
    def formula_(self) -> str:
        return str(self.model_)

    @property
    def size_(self) -> int:
        return self.model_.size

    @property
    def front_(self) -> list[dict[str, Any]]:
        return [
            {"size": c.size, "loss": c.loss, "formula": str(self.model_.of_size(c.size))}
            for c in self.model_.front
        ]

    def _examples(self, columns: Columns, y: Any) -> Examples:
        raise NotImplementedError

    def _recipe(self, examples: Examples) -> Recipe:
        given = {key: getattr(self, key) for key in _RECIPE_SETTINGS}
        if self.max_size is not None:
            given["representation"] = {"max_size": self.max_size}
        is_seed = isinstance(self.random_state, int | np.integer)
        return Recipe(
            {key: value for key, value in given.items() if value is not None},
            problem=InMemory(examples),
            seed=self.random_state
            if is_seed
            else check_random_state(self.random_state).randint(2**31),
            threads=effective_n_jobs(self.n_jobs),
        )

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        table = as_table(X, self)
        validate_data(self, table, reset=False, skip_check_array=True)
        used = self.model_.columns_used
        columns = typed_columns(table, self.model_.columns, used, [n for n in used if used[n]])
        return self.model_.scores(columns, table.shape[0], effective_n_jobs(self.n_jobs))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class FormulaRegressor(RegressorMixin, _FormulaEstimator):  # type: ignore[misc]
    """Predicts a quantity with a small formula."""

    def predict(self, X: Any) -> Floats:
        return self._scores(X)[0]  # type: ignore[no-any-return]

    def _examples(self, columns: Columns, y: Any) -> Examples:
        return Examples(columns, "y", y.astype(np.float64))


class FormulaClassifier(ClassifierMixin, _FormulaEstimator):  # type: ignore[misc]
    """Predicts a class with a small formula."""

    def predict(self, X: Any) -> Any:
        indices = likeliest(self._scores(X))
        return self.classes_[indices]

    def predict_proba(self, X: Any) -> Floats:
        return probabilities(self._scores(X)).T

    def _examples(self, columns: Columns, y: Any) -> Examples:
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        return Examples(columns, "y", indices.astype(np.float64), tuple(self.classes_.tolist()))
