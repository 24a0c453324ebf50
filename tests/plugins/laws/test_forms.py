"""A user's form, against NIST's certified values, SciPy and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from sklearn.linear_model import LogisticRegression, PoissonRegressor, QuantileRegressor

import nist
from budwood import BudwoodError
from budwood_tabular import FormulaClassifier, FormulaRegressor, load_model
from support import shared

SATURATION = "vmax * conc / (k + conc)"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def kinetics(rng):
    conc = np.repeat([0, 0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)
    return pd.DataFrame({"conc": conc, "rate": 212 * conc / (0.064 + conc) + rng.normal(0, 8, 14)})


@pytest.fixture
def fit(budwood, tmp_path):
    def run(table, form, *flags):
        table.to_csv(tmp_path / "table.csv", index=False)
        return budwood("fit", tmp_path / "table.csv", "--form", form, "--seed", 0, *flags)

    return run


def fitted(form, X, y, estimator=FormulaRegressor, sample_weight=None, **settings):
    model = estimator(form=form, random_state=0, **settings)
    return model.fit(pd.DataFrame(X), y, sample_weight)


def values(constants, key="value"):
    return [each[key] for each in constants.values()]


@pytest.mark.parametrize("name", ["BoxBOD", "ENSO", "Eckerle4", "Hahn1", "Lanczos3", "MGH10"])
def test_certified_constants_are_reached_with_no_start(name, fit):
    problem = nist.read(shared(f"nist/{name}.dat"))
    constants = fit(problem.table, problem.form, "--json").json()["constants"]
    of_values, of_errors = nist.digits(name, problem, constants)
    assert of_values >= 6
    assert of_errors >= 3


def test_every_row_is_fitted_as_scipy_fits_them(kinetics, fit):
    expected, covariance = curve_fit(
        lambda c, v, k: v * c / (k + c), *kinetics.T.values, (200, 0.1)
    )
    outcome = fit(kinetics, f"rate = {SATURATION}", "--json").json()
    assert (list(outcome["constants"]), outcome["fitted_rows"]) == (["vmax", "k"], 14)
    assert values(outcome["constants"]) == pytest.approx(expected, rel=1e-5)
    errors = np.sqrt(np.diag(covariance))
    assert values(outcome["constants"], "error") == pytest.approx(errors, rel=1e-4)
    assert outcome["formula"] == f"{expected[0]:.4g} * conc / ({expected[1]:.4g} + conc)"


def test_the_model_is_saved_with_its_constants_and_never_held(kinetics, fit, budwood, tmp_path):
    shown = fit(kinetics, SATURATION, "--out", tmp_path / "m.json", "--report", tmp_path / "r.html")
    vmax, k = values(load_model(tmp_path / "m.json").constants)
    assert f"vmax = {vmax:.6g} ± " in shown.out
    assert f"vmax = {vmax:.6g} ± " in (tmp_path / "r.html").read_text()
    (tmp_path / "new.csv").write_text("conc\n50\n-0.01\n")
    found = budwood("predict", tmp_path / "m.json", tmp_path / "new.csv").out.split()[1:]
    assert list(map(float, found)) == pytest.approx([vmax * c / (k + c) for c in (50, -0.01)], 1e-3)


def test_the_left_side_names_the_target(kinetics, fit, tmp_path):
    table = kinetics.assign(state=["on", "off"] * 7)
    form = 'rate=(v + more * (state == "on")) * conc / (k + conc)'
    assert fit(table, form, "--json", "--report", tmp_path / "r.html").json()["target"] == "rate"
    assert "The curve" in (tmp_path / "r.html").read_text()


def test_a_form_must_be_solved_for_the_target(kinetics):
    with pytest.raises(BudwoodError, match="not for '1 / rate'"):
        fitted("1 / rate = a + b * conc", kinetics[["conc"]], kinetics.rate)


def test_a_row_with_an_empty_cell_is_left_out_not_filled(kinetics, fit):
    gappy = pd.concat([kinetics, pd.DataFrame({"conc": [None], "rate": [20]})])
    whole, outcome = (fit(each, SATURATION, "--json").json() for each in (kinetics, gappy))
    assert values(outcome["constants"]) == pytest.approx(values(whole["constants"]))
    assert "Left out 1 row(s) with no value for 'conc'." in outcome["notes"]


def test_a_weight_counts_as_copies(kinetics):
    counts = np.arange(14) % 3 + 1
    copies = kinetics.loc[kinetics.index.repeat(counts)]
    _, covariance = curve_fit(lambda c, v, k: v * c / (k + c), *copies.T.values, (200, 0.1))
    found = fitted(SATURATION, kinetics[["conc"]], kinetics.rate, sample_weight=counts).constants_
    assert values(found, "error") == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-9, 1e12), (1e15, 1e-20)])
def test_units_do_not_matter(x_unit, y_unit, kinetics):
    usual = fitted(SATURATION, kinetics[["conc"]], kinetics.rate).constants_
    scaled = fitted(SATURATION, kinetics[["conc"]] * x_unit, kinetics.rate * y_unit).constants_
    assert np.divide(values(scaled), values(usual)) == pytest.approx([y_unit, x_unit], 1e-6, abs=0)


def test_a_power_of_zero_does_not_stop_the_fit():
    dose = np.array([0, 0.5, 1, 2, 4, 8, 16, 32])
    model = fitted(
        "top * dose^n / (half^n + dose^n)", {"dose": dose}, 9 * dose**1.7 / (3**1.7 + dose**1.7)
    )
    assert values(model.constants_) == pytest.approx([9, 1.7, 3])


def test_a_wave_is_no_faster_than_the_sampling_shows(rng):
    t = np.arange(40.0)
    model = fitted(
        "a * sin(w * t) + b * cos(w * t)", {"t": t}, np.sin(0.7 * t + 1) + rng.normal(0, 0.1, 40)
    )
    assert model.constants_["w"]["value"] == pytest.approx(0.7, abs=0.01)


def test_a_large_table_is_fitted_on_every_row(rng):
    x = rng.uniform(2000, 2020, 20_000)
    y = 0.01 * (x - 2005) ** 2 + rng.normal(size=len(x))
    found = fitted("a * x^2 + b * x + c", {"x": x}, y).constants_
    assert values(found) == pytest.approx(np.polyfit(x, y, 2), rel=1e-6)


def test_each_category_can_have_its_constant(rng):
    group, x = rng.choice(["a", "b"], 40), rng.uniform(1, 2, 40)
    form = '(p * (group == "a") + q * (group == "b")) * x^n'
    model = fitted(form, {"group": group, "x": x}, np.where(group == "a", 2, 5) * x**0.62)
    assert values(model.constants_) == pytest.approx([2, 5, 0.62])


def test_the_form_is_printed_as_written_with_tidy_signs():
    x = np.linspace(0, 3, 20)
    model = fitted("a * exp(-k * x) + b * x - c", {"x": x}, 2 * np.exp(-1.5 * x) - 3 * x + 4)
    assert model.formula_ == "2 * exp(-1.5 * x) - 3 * x + 4"


def test_a_guess_chooses_among_equal_fits():
    t = np.linspace(0, 5, 30)
    form, y = "a * exp(-p * t) + b * exp(-q * t)", 2 * np.exp(-0.3 * t) + 5 * np.exp(-2 * t)
    for guess, expected in (
        ({"p": 0.2, "q": 3}, [2, 0.3, 5, 2]),
        ({"p": 3, "q": 0.2}, [5, 2, 2, 0.3]),
    ):
        assert values(fitted(form, {"t": t}, y, guess=guess).constants_) == pytest.approx(expected)


def test_a_bound_holds(kinetics):
    model = fitted(SATURATION, kinetics[["conc"]], kinetics.rate, bounds={"vmax": (None, 180)})
    (k,), _ = curve_fit(lambda c, k: 180 * c / (k + c), *kinetics.T.values, 0.1)
    assert model.constants_["vmax"] == {"value": 180, "error": None}
    assert model.constants_["k"]["value"] == pytest.approx(k, rel=1e-4)
    assert model.notes_ == ["'vmax' is at its bound, and so has no standard error."]


def test_constants_that_cannot_be_told_apart_are_named(kinetics):
    model = fitted("a * b * conc / (k + conc)", kinetics[["conc"]], kinetics.rate)
    usual = fitted(SATURATION, kinetics[["conc"]], kinetics.rate).constants_
    assert values(model.constants_, "error") == [None, None, pytest.approx(usual["k"]["error"])]
    assert model.notes_ == ["The data cannot tell 'a', 'b' apart: other values fit as well."]


def test_a_name_that_is_nearly_a_columns_gets_a_note(kinetics, fit):
    assert "Did you mean the column 'conc'?" in fit(kinetics, "vmax * Conc").err


def test_other_losses_agree_with_scikit_learn(rng):
    X = pd.DataFrame({"x": rng.uniform(0, 2, 301)})
    counts, is_high = rng.poisson(np.exp(1 + X.x)), X.x + rng.logistic(size=301) > 1
    noisy = X.x + rng.exponential(size=301)
    for ours, peer in (
        (
            fitted("exp(a + b * x)", X, counts, loss="poisson"),
            PoissonRegressor(alpha=0, tol=1e-10).fit(X, counts),
        ),
        (
            fitted("a + b * x", X, noisy, loss="quantile:q=0.8"),
            QuantileRegressor(quantile=0.8, alpha=0).fit(X, noisy),
        ),
        (
            fitted("a + b * x", X, is_high, FormulaClassifier),
            LogisticRegression(alpha=0, tol=1e-10).fit(X, is_high),
        ),
    ):
        expected = np.append(peer.intercept_, peer.coef_)
        assert values(ours.constants_) == pytest.approx(expected, rel=2e-3)


def test_the_errors_under_another_loss_are_those_of_the_sandwich(rng):
    x = rng.uniform(0, 2, 200)
    counts = rng.poisson(np.exp(1 + x))
    found = fitted("exp(a + b * x)", {"x": x}, counts, loss="poisson").constants_
    design = np.column_stack((np.ones(200), x))
    means = np.exp(design @ values(found))
    bread = np.linalg.inv(design.T * means @ design)
    covariance = bread @ (design.T * (counts - means) ** 2 @ design) @ bread * 200 / 198
    assert values(found, "error") == pytest.approx(np.sqrt(np.diag(covariance)))


def test_a_resumed_fit_is_an_unbroken_one(kinetics, fit, budwood, tmp_path):
    unbroken = fit(kinetics, SATURATION, "--generations", 4, "--json").json()
    fit(kinetics, SATURATION, "--generations", 2, "--checkpoint", tmp_path / "c")
    flags = "--resume", tmp_path / "c", "--generations", 4, "--json"
    resumed = budwood("fit", tmp_path / "table.csv", *flags).json()
    assert resumed["constants"] == unbroken["constants"]


@pytest.mark.parametrize(
    ("form", "flags", "cause"),
    [
        ("a * rate", [], "'rate', which is the target"),
        ("a * town", [], "'town' holds text"),
        ('a * (town == "Mainz")', [], "Mainz"),
        ("a * conc", ["--ignore", "conc"], "'conc', which was left out"),
        ("log(rate) = a * conc", [], "is for 'log(rate)'"),
        ("2 * conc", [], "This one has 0"),
        ("a * (conc", [], "position 10"),
        ("a * log(conc)", ["--generations", 2], "a value on every row"),
        ("a * conc", ["--guess", "b=1"], "constant 'b'"),
        ("a * conc", ["--guess", "a=big"], "finite number"),
        ("a * conc", ["--bounds", "a=3..1"], "LOW..HIGH"),
        ("a * conc", ["--bounds", "a=0..1", "--guess", "a=2"], "outside its bounds"),
    ],
)
def test_a_mistake_is_named(form, flags, cause, kinetics, fit):
    outcome = fit(kinetics.assign(town=["Bonn", "Ulm"] * 7), form, "--target", "rate", *flags)
    assert outcome.status == 2
    assert cause in outcome.err
