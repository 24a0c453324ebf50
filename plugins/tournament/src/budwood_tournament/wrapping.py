"""What fitnesses that estimate another fitness share."""

from budwood import Cases, Fitness, Floats, Ints, Programs, Scorer, Scores, Space, Step


class EstimatingScorer(Scorer):
    """Leaves all but `score` to the scorer that it wraps."""

    def __init__(self, fitness: Fitness, space: Space, cases: Cases, threads: int) -> None:
        self._fitness, self._space, self._cases, self._threads = fitness, space, cases, threads
        self._wrapped = fitness.bind(space, cases, threads)
        self.measure, self.maximised = self._wrapped.measure, self._wrapped.maximised
        self.is_noisy = self._wrapped.is_noisy

    @property
    def exact_scorer(self) -> Scorer:
        return self._wrapped.exact_scorer

    def rescore(self, programs: Programs, step: Step) -> Scores:
        return self._wrapped.rescore(programs, step)

    def test(self, programs: Programs, coefficients: Floats, step: Step) -> Floats:
        return self._wrapped.test(programs, coefficients, step)

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        return self._wrapped.case_errors(programs, coefficients)

    def outputs(self, programs: Programs) -> Floats:
        return self._wrapped.outputs(programs)

    def text(self, program: Programs, coefficients: Floats) -> str | None:
        return self._wrapped.text(program, coefficients)

    def _on(self, rows: Ints) -> Scorer:
        return self._fitness.bind(self._space, self._cases.take(rows), self._threads)


def offers(scorer: Scorer, method: str) -> bool:
    """Whether the fitness at the bottom of any wrappers overrides an optional method."""
    return getattr(type(scorer.exact_scorer), method) is not getattr(Scorer, method)
