"""The crack model twice more: as one dense covariance, and in statsmodels."""

import numpy as np
from statsmodels.tsa.statespace.mlemodel import MLEModel

from deckwave.cracks.model.kalman import RATE_MEMORY


def prior_spreads(structure, settings):
    return structure.prior_spreads * np.append(np.exp(settings[5:]), 1)[structure.groups]


def covariances(structure, settings):
    """Return the covariance of the level over the days read, and of the readings."""
    noise, wander, wander_days, level, rate = np.exp(settings[:5])
    read = structure.days - structure.days[0]
    days = np.arange(read[-1] + 1)
    apart = np.abs(days[:, None] - days)
    summed = np.tril(np.ones(apart.shape), -1)[read]
    of_level = summed @ (rate**2 * RATE_MEMORY**apart + level**2 * np.eye(len(days))) @ summed.T
    scaled = structure.regressors * prior_spreads(structure, settings)
    rest = wander**2 * np.exp(-apart[read][:, read] / wander_days) + np.diag(
        noise**2 + structure.known_variance
    )
    return of_level, of_level + rest + scaled @ scaled.T


class Statsmodels(MLEModel):
    """A row a day, with the days not read missing.

    The coefficients are states with the same priors or, without `in_state`, parameters after the settings.
    """

    def __init__(self, structure, in_state=True):
        self.structure, self.in_state = structure, in_state
        read = structure.days - structure.days[0]
        values, self.known = np.full(read[-1] + 1, np.nan), np.zeros(read[-1] + 1)
        self.causes = np.zeros((len(values), len(structure.groups)))
        values[read], self.known[read], self.causes[read] = (
            structure.values,
            structure.known_variance,
            structure.regressors,
        )
        states = 3 + in_state * len(structure.groups)
        super().__init__(values, k_states=states, k_posdef=3)
        design = np.tile([1.0, 0.0, 1.0], (len(values), 1))
        self["design"] = np.hstack([design, self.causes]).T[None] if in_state else design[:1]
        self["transition"], self["selection"] = np.eye(states), np.eye(states, 3)
        self["transition", 0, 1], self["transition", 1, 1] = 1.0, RATE_MEMORY

    def update(self, params, **options):
        params = super().update(params, **options)
        settings = params[: len(self.structure.setting_means)]
        noise, wander, wander_days, level, rate = np.exp(settings[:5])
        memory, start = np.exp(-1 / wander_days), [0, rate, wander]
        self["transition", 2, 2] = memory
        self["state_cov"] = np.diag([level**2, rate**2 * (1 - RATE_MEMORY**2), wander**2 * (1 - memory**2)])
        self["obs_cov"] = (noise**2 + self.known)[None, None]
        if self.in_state:
            start += list(prior_spreads(self.structure, settings))
        else:
            self["obs_intercept"] = (self.causes @ params[len(settings) :])[None]
        self.ssm.initialize_known(np.zeros(self.k_states), np.diag(np.square(start)))
        return params
