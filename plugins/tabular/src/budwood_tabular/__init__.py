"""Tables in, formulas out."""

from typing import TYPE_CHECKING, Any

from budwood_tabular.model import Model
from budwood_tabular.model_file import load_model, save_model
from budwood_tabular.problem import Table

if TYPE_CHECKING:
    from budwood_tabular.estimators import FormulaClassifier, FormulaRegressor

__all__ = ["FormulaClassifier", "FormulaRegressor", "Model", "Table", "load_model", "save_model"]


def __getattr__(name: str) -> Any:
    # The estimators import scikit-learn, which discovery must not wait for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from budwood_tabular import estimators

    return getattr(estimators, name)
