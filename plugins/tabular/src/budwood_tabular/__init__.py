"""Tables in, formulas out."""

from budwood_tabular.models.model import Model
from budwood_tabular.models.model_file import load_model, save_model
from budwood_tabular.tables.problem import Table
lazy from budwood_tabular.estimators import FormulaClassifier, FormulaRegressor

__all__ = ["FormulaClassifier", "FormulaRegressor", "Model", "Table", "load_model", "save_model"]
