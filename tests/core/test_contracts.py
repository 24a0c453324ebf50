"""Everything on offer keeps its contract, and every test of the kit catches a faulty component."""

import inspect
import itertools
import math
import random

import attrs
import numpy as np
import pytest

import budwood
from budwood import Archive, Offspring, Programs, Scores, installed, testing
from budwood.defaults import BestOfThree, Generational, LowestLoss
from budwood.registry import KINDS
from budwood.testing import toy
from budwood_engine import Squared

CONTRACTS = {
    kind: getattr(testing, f"{kind.title().replace('-', '')}Contract")
    for kind in KINDS.keys() - {"study", "command"}
}

QUARTIC, ORDER = {"problem": "quartic"}, {"problem": "unitation"}
SUMS = {"problem": "table:data=example:diabetes"}
CLASSES = {"problem": "table:data=example:breast-cancer"}
FORM = SUMS | {"preset": "form", "representation": {"form": "a + b * bmi^n"}}
VALIDATED = {"best_of_run": "validation"}

NEEDS = {
    ("representation", "sums"): SUMS,
    ("variation", "edits"): SUMS,
    ("fitness", "fitted-weights"): SUMS,
    ("representation", "form"): FORM,
    ("variation", "redraws"): FORM,
    ("fitness", "fitted-constants"): FORM,
    ("preset", "form"): FORM,
    ("fitness", "outputs"): QUARTIC,
    ("fitness", "order"): ORDER,
    ("observer", "order-solved"): ORDER,
    ("observer", "validation-gap"): VALIDATED,
    ("observer", "validation-stall"): VALIDATED,
    ("preset", "order"): ORDER,
    ("preset", "koza-parity"): {"problem": "parity"},
    ("preset", "koza-multiplexer"): {"problem": "multiplexer"},
    ("sizing", "supply"): ORDER,
}
REQUIRED = {"formula": "formula:expression=x*y", "table": SUMS["problem"]}


def settings_for(kind, name):
    if (kind, name) in NEEDS:
        return NEEDS[kind, name]
    if kind == "variation":
        offers = installed().offers("representation")
        return QUARTIC | {"representation": next(o for o, _ in offers if o.variation == name).name}
    if kind == "preset":
        return CLASSES if name.startswith("gagne") else SUMS
    return QUARTIC if kind == "representation" else {}


def names_of_tests(contract):
    return [name for name in dir(contract) if name.startswith("test_")]


def apply(contract, test, component, settings, tmp_path):
    case = contract()
    case.component, case.settings = component, settings
    case.penalised = component in ("fitted-weights", "fitted-constants")
    method = getattr(case, test)
    method(*[tmp_path] * len(inspect.signature(method).parameters))


@pytest.mark.parametrize(
    ("kind", "name"), [(k, name) for k in sorted(CONTRACTS) for name in installed().names(k)]
)
def test_everything_on_offer_keeps_its_contract(kind, name, tmp_path):
    component = REQUIRED.get(name, name) if kind == "problem" else name
    for test in names_of_tests(CONTRACTS[kind]):
        apply(CONTRACTS[kind], test, component, settings_for(kind, name), tmp_path)


class TestAPlainFunction(testing.SelectionContract):
    def component(ranks, count, rng):
        return rng.choice(ranks.argsort()[:5], count)


def faulty(sound, **methods):
    """A component like a sound one, but for these methods."""
    return type("Faulty", (sound,), {"__doc__": "Faulty.", **methods})()


def selecting(select):
    return faulty(BestOfThree, select=lambda _, *arguments: select(*arguments))


def ranking(rank):
    return faulty(budwood.Ranking, rank=lambda _, population, step: rank(population))


def breeding(breed):
    return faulty(toy.Flip, apply=lambda _, plan, p, parents, step: breed(p.programs, parents))


def surviving(survive):
    return faulty(Generational, survive=lambda _, old, new, step: survive(old, new))


def keeping(keep):
    return faulty(LowestLoss, update=lambda _, archive, p, held_out, step: keep(archive, p))


def spaced(**methods):
    return faulty(toy.Bits, name=toy.Bits.name, bind=lambda *_: faulty(toy.Strings, **methods))


def scoring(losses, **methods):
    scorer = faulty(budwood.Scorer, score=lambda _, p, step: Scores(losses(p)), **methods)
    return faulty(toy.Match, bind=lambda *_: scorer)


def remembers_a_tuple(population, ranks, count, step):
    is_intact = isinstance(step.memory.setdefault("seen", ()), tuple)
    return np.full(count, int(is_intact))


@attrs.frozen
class Unstorable(BestOfThree):
    sizes: frozenset = frozenset({2})


ticks = itertools.count()
RANKS = budwood.dense_ranks
FAULTS = [
    ("selection", "is_described", faulty(BestOfThree, __doc__=None)),
    ("selection", "survive_as_json", Unstorable()),
    ("selection", "same_seed", selecting(lambda p, r, n, s: np.full(n, next(ticks) % 23))),
    ("selection", "resumes", selecting(remembers_a_tuple)),
    ("selection", "tiny", selecting(lambda p, r, n, s: s.rng.integers(4, size=n) * 0 + 3)),
    ("selection", "exactly", selecting(lambda p, r, n, s: r.argsort()[:n])),
    ("selection", "untouched", selecting(lambda p, r, n, s: r.sort())),
    ("selection", "not_finite", selecting(lambda p, r, n, s: np.full(n, r.argmax()))),
    ("ranking", "no_gaps", ranking(lambda p: 2 * RANKS(p.losses))),
    ("ranking", "untouched", ranking(lambda p: p.losses.sort())),
    ("ranking", "not_finite", ranking(lambda p: RANKS(p.sizes))),
    ("variation", "exactly", breeding(lambda p, parents: Offspring(p))),
    ("variation", "stored", breeding(lambda p, _: Offspring(Programs(p.nodes / 1, p.offsets)))),
    ("variation", "untouched", breeding(lambda p, parents: p.nodes.fill(0))),
    ("survival", "size", surviving(lambda old, new: new)),
    (
        "survival",
        "own_losses",
        surviving(lambda old, _: attrs.evolve(old, losses=old.losses[::-1])),
    ),
    ("survival", "untouched", surviving(lambda old, new: new.losses.sort())),
    ("best-of-run", "at_most_once", faulty(LowestLoss, hold_out=lambda *_: np.array([1, 1]))),
    ("best-of-run", "it_saw", keeping(lambda _, p: Archive(p, p.losses, len(p)))),
    ("best-of-run", "gives_up", keeping(lambda _, p: Archive.front(None, p, p.losses))),
    ("best-of-run", "exact_losses", keeping(lambda a, p: Archive.front(a, p, p.losses))),
    ("best-of-run", "untouched", keeping(lambda _, p: p.losses.sort())),
    (
        "observer",
        "change_the_search",
        faulty(budwood.Observer, observe=lambda _, state, step: state.population.losses.sort()),
    ),
    ("representation", "exactly", spaced(create=lambda *_: Programs.of([[0], [1]]))),
    ("representation", "wherever", spaced(text=lambda _, programs, index: str(index))),
    ("representation", "share_a_key", spaced(keys=lambda _, programs: programs.lengths)),
    ("representation", "distances", spaced(distances=lambda _, a, b: a.lengths - b.lengths)),
    ("representation", "untouched", spaced(text=lambda _, programs, index: programs.nodes.sort())),
    ("fitness", "for_each", scoring(lambda p: np.zeros(12))),
    ("fitness", "other_programs", scoring(lambda p: p.lengths / p.lengths.max())),
    ("fitness", "training_loss", scoring(lambda p: p.lengths, test=lambda _, p, *__: -p.lengths)),
    ("fitness", "untouched", scoring(lambda p: p.nodes.sort())),
    ("problem", "asked_for", faulty(toy.Target, cases=lambda *_: budwood.Cases())),
    ("sizing", "whole_number", faulty(budwood.Sizing, size=lambda *_: 2.5)),
    ("loss", "costs_least", lambda prediction, target: prediction * target),
    ("loss", "stated_slope", faulty(Squared, slope=lambda _, score, target: score - target)),
    ("primitive", "same_number", budwood.Function(lambda a: random.random(), "noise")),
    ("primitive", "nan", budwood.Function(lambda a: 1.0 if a > 0 else 0.0, "step")),
    (
        "primitive",
        "constants",
        faulty(budwood.RandomConstant, draw=lambda _, n, *__: [math.inf] * n),
    ),
]


def named(kind, words):
    (test,) = (test for test in names_of_tests(CONTRACTS[kind]) if words in test)
    return test


@pytest.mark.parametrize(
    ("kind", "words", "component"), FAULTS, ids=[f"{kind}-{words}" for kind, words, _ in FAULTS]
)
def test_the_kit_catches_the_fault(kind, words, component, tmp_path):
    settings = toy.SETTINGS if kind == "problem" else {}
    # In a whole run, the loop's own check of a selection comes first.
    with pytest.raises(budwood.BudwoodError if words == "tiny" else AssertionError):
        apply(CONTRACTS[kind], named(kind, words), component, settings, tmp_path)


def test_every_test_of_the_kit_has_a_fault_to_catch():
    caught = {getattr(CONTRACTS[kind], named(kind, words)) for kind, words, _ in FAULTS}
    assert caught == {getattr(c, test) for c in CONTRACTS.values() for test in names_of_tests(c)}
