"""A conditional logit: item i is chosen with a chance in proportion to exp(w·xᵢ)."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints

_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Contests:
    """Choices, each beside some of the items that it was preferred to."""

    signals: Floats
    """Signals x choices x items. The first item is the chosen one."""
    offered: Bools
    """Choices x items; false for the padding."""

    def take(self, signals: Ints, choices: Bools) -> "Contests":
        return Contests(self.signals[np.ix_(signals, choices)], self.offered[choices])

    def leads(self) -> Floats:
        """By how much each signal of a chosen item exceeds that of the others, on average."""
        others = self.offered[:, 1:] / self.offered[:, 1:].sum(axis=1, keepdims=True)
        gaps = self.signals[:, :, 0] - np.einsum("sci,ci->sc", self.signals[:, :, 1:], others)
        return np.asarray(gaps.mean(axis=1))


def fit(contests: Contests, prior: Floats, penalty: float, non_negative: Bools) -> Floats:
    """Maximise the log-likelihood minus penalty/2 x the squared distance from `prior`.

    The sums are einsum's, whose order does not depend on the number of threads as BLAS's does.
    """
    from scipy.optimize import minimize

    gaps = contests.signals - contests.signals[:, :, :1]
    padding = np.where(contests.offered, 0.0, -np.inf)
    # Signals differ widely in spread, and the optimiser needs fewer steps once they are alike.
    spread = np.sqrt(np.einsum("sci,sci->s", gaps, gaps) / gaps.shape[2] + penalty)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled / spread
        logits = np.einsum("s,sci->ci", weights, gaps) + padding
        peak = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - peak)
        total = odds.sum(axis=1, keepdims=True)
        away = weights - prior
        value = (np.log(total) + peak).sum() + penalty / 2 * (away**2).sum()
        slope = np.einsum("sci,ci->s", gaps, odds / total) + penalty * away
        return float(value), slope / spread

    bounds = [(0 if bounded else None, None) for bounded in non_negative]
    options = {"maxcor": 30, "maxiter": 200, "ftol": 1e-8}
    best = minimize(
        loss, prior * spread, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return np.asarray(np.round(best.x / spread, _DECIMALS))
