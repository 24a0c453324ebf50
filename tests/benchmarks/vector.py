"""Gagné et al.'s baseline on one thread: effort a second, beside the same run in DEAP."""

import random

import numpy as np

from benchmarks.measuring import DATA, header, row, timed
from budwood import Recipe, evolve
from budwood_vector.primitives import AS_PUBLISHED

TABLES = "bcw", "ion", "spa"
SEEDS = range(3)
ONE = np.float32(1)


def protected_division(a, b):
    quotient = np.divide(a, b)
    np.copyto(quotient, ONE, where=np.abs(b) < 0.001)
    return quotient


def along_features(reduce):
    return lambda a: a if len(a) == 1 else reduce(a, axis=0, keepdims=True)


def norm(a):
    return np.abs(a) if len(a) == 1 else np.sqrt(np.einsum("ij,ij->j", a, a))[np.newaxis]


# A value is float32, features × rows, so that NumPy's inner loops run along whole columns.
BINARY = (np.add, np.subtract, np.multiply, protected_division, np.maximum, np.minimum)
UNARY = (
    *(np.abs, lambda a: a.clip(-ONE, ONE), norm),
    *map(along_features, (np.add.reduce, np.mean, np.maximum.reduce, np.minimum.reduce)),
)


class Deap:
    """The baseline with DEAP's trees and operators, and its usual ways of making them fast.

    Trees are copied shallowly, and interpreted with a stack instead of compiled from their text.
    """

    def __init__(self, cases):
        from deap import base, creator, gp

        self.columns, self.is_second = cases.columns, cases.target > 0
        self.primitives = gp.PrimitiveSet("classifier", 1)
        self.functions = {}
        for arity, functions in ((2, BINARY), (1, UNARY)):
            for function in functions:
                name = f"f{len(self.functions)}"
                self.functions[name] = function
                self.primitives.addPrimitive(function, arity, name)
        self.primitives.addEphemeralConstant("E", self.draw_row)
        if not hasattr(creator, "Classifier"):
            creator.create("ErrorRate", base.Fitness, weights=(-1.0,))
            creator.create("Classifier", gp.PrimitiveTree, fitness=creator.ErrorRate)
        self.new = creator.Classifier
        self.effort = 0

    def draw_row(self):
        return random.randrange(len(self.is_second))

    def error(self, tree):
        stack = []
        for node in reversed(tree):
            if node.arity == 2:
                stack.append(self.functions[node.name](stack.pop(), stack.pop()))
            elif node.arity:
                stack.append(self.functions[node.name](stack.pop()))
            else:
                stack.append(
                    self.columns[:, node.value, None] if node.name == "E" else self.columns
                )
        return np.count_nonzero((stack[0].sum(axis=0) > 0) != self.is_second) / len(self.is_second)

    def child(self, population):
        from deap import gp, tools

        (parent,), chance = tools.selTournament(population, 1, 2), random.random()
        if chance < 0.7:
            (mate,) = tools.selTournament(population, 1, 2)
            for _ in range(2):
                pair = gp.cxOnePointLeafBiased(self.new(parent), self.new(mate), 0.1)
                if max(tree.height for tree in pair) <= 16:
                    return pair[0]
            return parent
        if chance >= 0.9:
            return parent
        child = self.new(parent)
        if chance < 0.75:
            gp.mutUniform(child, lambda pset, type_: gp.genGrow(pset, 0, 4), self.primitives)
            return child if child.height <= 16 else parent
        if chance < 0.8:
            return gp.mutNodeReplacement(child, self.primitives)[0]
        return (gp.mutShrink(child) if chance < 0.85 else gp.mutEphemeral(child, "one"))[0]

    def run(self, size, generations):
        from deap import gp, tools

        population = [self.new(gp.genHalfAndHalf(self.primitives, 1, 4)) for _ in range(size)]
        for generation in range(generations):
            if generation:
                children = [self.child(population) for _ in range(size - 1)]
                population = tools.selBest(population, 1) + children
            for tree in population:
                if not tree.fitness.valid:
                    tree.fitness.values = (self.error(tree),)
                    self.effort += len(tree) * len(self.is_second)
        return tools.selBest(population, 1)[0].fitness.values[0]


def main(tables=TABLES):
    header("table", "rows × features", "budwood G/s", "a run, s", "DEAP G/s", "a run, s", "ratio")
    for name in tables:
        problem = {"name": "table", "data": DATA / "benchmarks" / f"{name}.csv"}
        recipe = Recipe(
            problem=problem, preset="gagne-baseline", primitives=AS_PUBLISHED, threads=1
        )
        # Nine rows in ten, as in a fold of the paper's protocol.
        rows = np.flatnonzero(np.arange(len(recipe.problem.strata())) % 10)
        cases = evolve(recipe.replace(generations=2), rows=rows).run.space.training

        runs = [timed(evolve, recipe.replace(seed=seed), rows=rows) for seed in SEEDS]
        seconds = sum(seconds for seconds, _ in runs)
        ours = sum(result.history[-1]["effort"] for _, result in runs) / seconds / 1e9

        random.seed(0)
        peer = Deap(cases)
        with np.errstate(all="ignore"):
            peer_seconds, _ = timed(peer.run, recipe.population, recipe.generations)
        theirs = peer.effort / peer_seconds / 1e9
        shape = f"{len(cases):,} × {len(cases.inputs)}"
        row(name, shape, ours, seconds / len(runs), theirs, peer_seconds, ours / theirs)
