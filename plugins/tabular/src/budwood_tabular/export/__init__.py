"""A model in other languages. Each computes what `predict` does, on every row."""

from collections.abc import Callable

from budwood import unknown
from budwood_tabular.export.c import to_c
from budwood_tabular.export.dot import to_dot
from budwood_tabular.export.excel import to_excel
from budwood_tabular.export.latex import to_latex
from budwood_tabular.export.python import to_python, to_sympy
from budwood_tabular.export.sql import to_sql
from budwood_tabular.models.model import Model

LANGUAGES: dict[str, Callable[..., str]] = {
    "python": to_python,
    "sql": to_sql,
    "excel": to_excel,
    "c": to_c,
    "latex": to_latex,
    "sympy": to_sympy,
    "dot": to_dot,
}


def export(model: Model, language: str, **options: str) -> str:
    """The model as text in a language. SQL takes the option `table`."""
    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    return LANGUAGES[language](model, **options)
