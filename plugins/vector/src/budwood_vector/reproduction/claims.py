"""The paper's claims, each tested on each set."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from budwood_vector.reproduction.cells import Cell, Finding
from budwood_vector.reproduction.paper import EFFORT, NARROWER_WITH_BOTH, SIZE, TEST, Measure

type _Findings = Mapping[str, Finding]
"""One measure on one set, by configuration."""


class Evidence(NamedTuple):
    holds: bool
    figures: str


class Verdict(NamedTuple):
    claim: str
    criterion: str
    by_set: dict[str, Evidence]

    @property
    def verdict(self) -> str:
        held = [name for name, evidence in self.by_set.items() if evidence.holds]
        failed = [name for name in self.by_set if name not in held]
        if held and failed:
            return f"holds on {', '.join(held)}, but not on {', '.join(failed)}"
        return "holds" if held else "does not hold" if failed else "not made of these sets"

    def to_data(self) -> dict[str, Any]:
        sets = {name: evidence._asdict() for name, evidence in self.by_set.items()}
        about = {"claim": self.claim, "criterion": self.criterion, "verdict": self.verdict}
        return {**about, "sets": sets}


def _accuracy_is_kept(errors: _Findings) -> Evidence:
    baseline, others = errors["baseline"], _others(errors)
    figures = ", ".join(
        f"{name} {100 * (f.mean - baseline.mean):+.1f}" for name, f in others.items()
    )
    holds = all(finding.p is not None and finding.change() <= 0 for finding in others.values())
    return Evidence(holds, f"points of test error: {figures}")


def _trees_shrink(sizes: _Findings) -> Evidence:
    is_least = sizes["both"].mean == min(finding.mean for finding in sizes.values())
    all_shrink = all(finding.change() < 0 for finding in _others(sizes).values())
    return Evidence(all_shrink and is_least, _shares(sizes))


def _effort_falls(efforts: _Findings) -> Evidence:
    return Evidence(efforts["both"].change() < 0, _shares(efforts))


def _error_varies_less(errors: _Findings) -> Evidence:
    both, baseline = (100 * errors[name].interquartile_range for name in ("both", "baseline"))
    # Error rates are ratios of small counts, so equal ranges differ by rounding alone.
    return Evidence(both < baseline - 1e-9, f"{both:.2f} points, against {baseline:.2f}")


def _others(findings: _Findings) -> _Findings:
    return {name: finding for name, finding in findings.items() if name != "baseline"}


def _shares(findings: _Findings) -> str:
    shares = ", ".join(f"{name} {f.ratio:.0%}" for name, f in _others(findings).items())
    return f"of the baseline's: {shares}"


class _Claim(NamedTuple):
    text: str
    criterion: str
    measure: Measure
    test: Callable[[_Findings], Evidence]
    sets: tuple[str, ...] | None = None


_CLAIMS = (
    _Claim(
        "Accuracy is kept",
        "no configuration's test error is significantly above the baseline's",
        TEST,
        _accuracy_is_kept,
    ),
    _Claim(
        "Trees shrink, most with both techniques",
        "each configuration's are significantly smaller than the baseline's, and both's the least",
        SIZE,
        _trees_shrink,
    ),
    _Claim(
        "Effort falls, by up to half",
        "with both techniques it is significantly below the baseline's",
        EFFORT,
        _effort_falls,
    ),
    _Claim(
        "With both techniques, test error varies less",
        "its interquartile range is narrower than the baseline's",
        TEST,
        _error_varies_less,
        NARROWER_WITH_BOTH,
    ),
)


def verdicts_on(cells: Iterable[Cell]) -> list[Verdict]:
    by_set: dict[str, list[Cell]] = {}
    for cell in cells:
        by_set.setdefault(cell.set, []).append(cell)

    def evidence(claim: _Claim) -> dict[str, Evidence]:
        return {
            name: claim.test({cell.configuration: cell.findings[claim.measure] for cell in row})
            for name, row in by_set.items()
            if claim.sets is None or name in claim.sets
        }

    return [Verdict(claim.text, claim.criterion, evidence(claim)) for claim in _CLAIMS]
