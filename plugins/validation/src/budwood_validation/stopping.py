"""Stopping a run by its loss on held-out cases, which Gagné et al. (2006) left as future work."""

import attrs

from budwood import BudwoodError, Observer, State, Step, parameter


@attrs.frozen
class ValidationStall(Observer):
    """Stop when the best loss on held-out cases has not fallen for some generations."""

    patience: int = parameter(20, help="Generations to wait for it to fall.", at_least=1)
    tolerance: float = parameter(
        0.0, help="A fall counts only if it is more than this share of the loss.", at_least=0
    )

    def observe(self, state: State, step: Step) -> str | None:
        loss = _held_out_loss(state, self.name)
        if len(state.history) <= self.patience:
            return None
        earlier = state.history[-1 - self.patience]["held_out_loss"]
        return None if _exceeds(earlier, loss, self.tolerance) else self.name


@attrs.frozen
class ValidationGap(Observer):
    """Stop when the best loss on held-out cases has parted from the lowest training loss.

    The gap must stay wide for `patience` generations in a row, in none of which the held-out loss
    falls: a run whose held-out cases are merely the harder ones goes on while it gains on them.
    """

    gap: float = parameter(
        0.25, help="How far above the training loss is too far, as a share of it.", at_least=0
    )
    patience: int = parameter(5, help="Generations in a row that it must last.", at_least=1)

    def observe(self, state: State, step: Step) -> str | None:
        loss = _held_out_loss(state, self.name)
        if len(state.history) <= self.patience:
            return None
        before, *recent = state.history[-1 - self.patience :]
        is_wide = all(_exceeds(loss, record["lowest_loss"], self.gap) for record in recent)
        return self.name if is_wide and loss >= before["held_out_loss"] else None


def _exceeds(higher: float, lower: float, share: float) -> bool:
    """Whether one loss is above another by more than a share of it. Losses may be negative."""
    return higher > lower and higher - lower > share * abs(lower)


def _held_out_loss(state: State, observer: str) -> float:
    if "held_out_loss" not in state.history[-1]:
        raise BudwoodError(
            f"The observer {observer!r} needs held-out cases: set best_of_run to validation."
        )
    return float(state.history[-1]["held_out_loss"])
