"""The crack model's fit beside statsmodels', with the same model, priors, optimiser and start."""

import numpy as np
import pytest
from scipy.optimize import minimize

import deckwave as dw
from benchmarks.crack_accuracy import simulated_gauge
from deckwave.cracks.model.statespace import StateSpace
from tests.reference.statespace import Statsmodels

GROUP = "crack fit, 2 years"


@pytest.fixture(scope="module")
def gauge():
    return simulated_gauge(dw.cracks.simulate(730, growth_mm_per_year=0.05))


@pytest.fixture(scope="module")
def structure(gauge):
    return StateSpace(gauge).structure


def test_deckwave(timed, structure):
    timed(GROUP, "deckwave", structure.best_settings, rounds=10)


def test_with_temperature_steps_and_sampling(timed, gauge):
    timed(GROUP, "whole fit", lambda: StateSpace(gauge), rounds=3)


@pytest.mark.parametrize("in_state", [True, False], ids=["coefficients as states", "as parameters"])
def test_statsmodels(timed, structure, in_state):
    model, means = Statsmodels(structure, in_state), structure.setting_means
    start = (
        means if in_state else np.append(means, np.linalg.lstsq(structure.regressors, structure.values)[0])
    )

    def misfit(parameters):
        offsets = (parameters[: len(means)] - means) / structure.setting_spreads
        return 0.5 * offsets @ offsets - model.loglike(parameters)

    options = {"eps": 1e-5, "ftol": 1e-6}
    found = timed(
        GROUP, "statsmodels", lambda: minimize(misfit, start, method="L-BFGS-B", options=options), rounds=3
    )
    if in_state:
        assert -found.fun == pytest.approx(structure.log_posterior(structure.best_settings()), abs=0.1)
