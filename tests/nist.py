"""NIST's nonlinear regression problems: their forms, data and certified results."""

import re
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd


class Problem(NamedTuple):
    form: str
    table: pd.DataFrame
    certified: dict[str, tuple[float, float]]


def read(path):
    text = path.read_text()
    form = re.search(r"\n\s+y\s+=(.*?)\+\s+e\s*\n", text, re.DOTALL)[1]
    form = " ".join(form.replace("[", "(").replace("]", ")").replace("arctan", "atan").split())
    lines = re.findall(r"(b\d) =\s+\S+\s+\S+\s+(\S+)\s+(\S+)", text)
    y, x = np.loadtxt(text.splitlines()[60:], unpack=True)
    certified = {name: (float(value), float(error)) for name, value, error in lines}
    return Problem(form, pd.DataFrame({"x": x, "y": y}), certified)


# Terms that are alike can change places, with their constants.
_ALIKE = {
    "ENSO": ("456", "789"),
    "Gauss": ("345", "678"),
    "Lanczos": ("12", "34", "56"),
}


def digits(name, problem, constants):
    """The fewest digits in which the values, and the errors, agree with the certified ones."""
    terms = _ALIKE.get(name.rstrip("0123456789"), ())

    def agreement(order):
        moved = dict(zip("".join(terms), "".join(order), strict=True))
        found = [constants["b" + moved.get(b[1], b[1])] for b in problem.certified]
        found = np.array([[each["value"], each["error"]] for each in found], float)
        wrong = np.nan_to_num(np.abs(found / list(problem.certified.values()) - 1), nan=1)
        return tuple(-np.log10(np.clip(wrong.max(axis=0), 1e-11, 1)))

    return max(map(agreement, permutations(terms)))
