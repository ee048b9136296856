"""The filter, smoother and simulation loops of one model, in steps of a day:

    reading = level + wander + regressors . coefficients + noise
    level  += rate + a random step;    rate and wander are AR(1)

The gains do not depend on the data, so the readings and every regressor are filtered side by side, and the
coefficients then come from least squares on the innovations. That keeps the state at three numbers.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The order of `spreads`. All are standard deviations but the wander's memory, which is in days.
NOISE, WANDER, WANDER_DAYS, LEVEL, RATE = range(5)
RATE_MEMORY = math.exp(-1 / (3 * 365.25))


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def run_filter(
    gaps: NDArray[np.int64], columns: Floats, known_variance: Floats, spreads: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Filter each column, observed `gaps` days after the row before. Days between are predicted, never filled.

    Returns the innovations over their spread, each row's innovation variance and three gains, and after the
    last row the state of each column (3, columns) and its covariance.
    """
    rows, width = columns.shape
    whitened, gains, state = np.empty((rows, width)), np.empty((rows, 4)), np.zeros((3, width))
    memory, damping = math.exp(-1 / spreads[WANDER_DAYS]), RATE_MEMORY
    ll, lr, lw, rr, rw, ww = 0.0, 0.0, 0.0, spreads[RATE] ** 2, 0.0, spreads[WANDER] ** 2
    level_step, rate_step, wander_step = spreads[LEVEL] ** 2, rr * (1 - damping**2), ww * (1 - memory**2)
    for row in range(rows):
        reach, rate_kept, wander_kept = 0.0, 1.0, 1.0
        for _ in range(gaps[row]):
            ll += 2 * lr + rr + level_step
            lr, lw = damping * (lr + rr), memory * (lw + rw)
            rr, rw, ww = damping**2 * rr + rate_step, damping * memory * rw, memory**2 * ww + wander_step
            reach, rate_kept, wander_kept = reach + rate_kept, rate_kept * damping, wander_kept * memory
        with_level, with_rate, with_wander = ll + lw, lr + rw, lw + ww
        variance = with_level + with_wander + spreads[NOISE] ** 2 + known_variance[row]
        precision = 1 / variance
        to_level, to_rate, to_wander = with_level * precision, with_rate * precision, with_wander * precision
        gains[row, 0], gains[row, 1], gains[row, 2], gains[row, 3] = variance, to_level, to_rate, to_wander
        whitening = math.sqrt(precision)
        for column in range(width):
            level, wander = state[0, column] + reach * state[1, column], wander_kept * state[2, column]
            innovation = columns[row, column] - level - wander
            state[0, column] = level + to_level * innovation
            state[1, column] = rate_kept * state[1, column] + to_rate * innovation
            state[2, column] = wander + to_wander * innovation
            whitened[row, column] = innovation * whitening
        ll, lr, lw = ll - to_level * with_level, lr - to_level * with_rate, lw - to_level * with_wander
        rr, rw, ww = rr - to_rate * with_rate, rw - to_rate * with_wander, ww - to_wander * with_wander
    return whitened, gains, state, np.array(((ll, lr, lw), (lr, rr, rw), (lw, rw, ww)))


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def regress(whitened: Floats, variances: Floats, prior_spreads: Floats) -> tuple[Floats, Floats, float]:
    """Fit the last column to the others. Return the Cholesky root of the precision, the mean and the log evidence.

    A fit runs this thousands of times on a few columns, where NumPy's calls would cost more than their work.
    """
    series, size = np.ascontiguousarray(whitened.T), len(prior_spreads)
    root, misfit = np.zeros((size + 1, size)), 0.0  # its last row is the values, half solved
    for row in range(size + 1):
        for column in range(min(row + 1, size)):
            left = prior_spreads[row] ** -2 if row == column else 0.0
            for day in range(len(variances)):
                left += series[row, day] * series[column, day]
            for earlier in range(column):
                left -= root[row, earlier] * root[column, earlier]
            root[row, column] = np.sqrt(left) if row == column else left / root[column, column]
    # From the residuals themselves: beside a gauge reset, sums of squares would cancel to nothing.
    mean, residuals = root[size], series[size]
    for row in range(size - 1, -1, -1):
        for later in range(row + 1, size):
            mean[row] -= root[later, row] * mean[later]
        mean[row] /= root[row, row]
        misfit += (mean[row] / prior_spreads[row]) ** 2 + 2 * math.log(root[row, row] * prior_spreads[row])
        for day in range(len(variances)):
            residuals[day] -= mean[row] * series[row, day]
    for day in range(len(variances)):
        misfit += residuals[day] ** 2 + math.log(2 * math.pi * variances[day])
    return root[:size], mean, -0.5 * misfit


@njit(cache=True, nogil=True)
def run_smoother(
    gaps: NDArray[np.int64], whitened: Floats, gains: Floats, wander_days: float
) -> tuple[Floats, Floats]:
    """Return the evidence for a shock at each row: to the level, the rate, the wander, and the reading alone.

    Gives scores (rows, 4, columns) and their variances (rows, 4); a shock's estimate is their ratio.
    """
    rows, width = whitened.shape
    scores, variances = np.empty((rows, 4, width)), np.empty((rows, 4))
    pull = np.zeros((3, width))
    ll = lr = lw = rr = rw = ww = 0.0
    for row in range(rows - 1, -1, -1):
        variance, to_level, to_rate, to_wander = gains[row, 0], gains[row, 1], gains[row, 2], gains[row, 3]
        on_level = ll * to_level + lr * to_rate + lw * to_wander
        on_rate = lr * to_level + rr * to_rate + rw * to_wander
        on_wander = lw * to_level + rw * to_rate + ww * to_wander
        alone = 1 / variance + to_level * on_level + to_rate * on_rate + to_wander * on_wander
        ll, lr, lw = ll + alone - 2 * on_level, lr - on_rate, lw + alone - on_level - on_wander
        rw, ww = rw - on_rate, ww + alone - 2 * on_wander
        variances[row, 0], variances[row, 1], variances[row, 2], variances[row, 3] = ll, rr, ww, alone
        rate_kept, wander_kept = RATE_MEMORY ** float(gaps[row]), math.exp(-gaps[row] / wander_days)
        reach = (1 - rate_kept) / (1 - RATE_MEMORY)
        for column in range(width):
            level, rate, wander = pull[0, column], pull[1, column], pull[2, column]
            error = whitened[row, column] / math.sqrt(variance)
            error -= to_level * level + to_rate * rate + to_wander * wander
            level, wander = level + error, wander + error
            scores[row, 0, column], scores[row, 1, column] = level, rate
            scores[row, 2, column], scores[row, 3, column] = wander, error
            pull[0, column], pull[1, column] = level, reach * level + rate_kept * rate
            pull[2, column] = wander_kept * wander
        rr = reach**2 * ll + 2 * reach * rate_kept * lr + rate_kept**2 * rr
        lr, rw = reach * ll + rate_kept * lr, wander_kept * (reach * lw + rate_kept * rw)
        lw, ww = wander_kept * lw, wander_kept**2 * ww
    return scores, variances


@njit(cache=True, nogil=True)
def simulate(
    states: Floats, spreads: Floats, days: int, random: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the level and the wander (paths, days) onward from each state.

    Paths come in pairs with opposite shocks, so that their middle has almost no sampling noise.
    """
    levels, wanders = np.empty((len(states), days), np.float32), np.empty((len(states), days), np.float32)
    shocks = np.empty((days, 3))
    for path in range(len(states)):
        for index in range(3 * days):
            day, part = divmod(index, 3)
            shocks[day, part] = -shocks[day, part] if path % 2 else random.standard_normal()
        level, rate, wander = states[path, 0], states[path, 1], states[path, 2]
        memory = math.exp(-1 / spreads[path, WANDER_DAYS])
        rate_step = spreads[path, RATE] * math.sqrt(1 - RATE_MEMORY**2)
        wander_step = spreads[path, WANDER] * math.sqrt(1 - memory**2)
        for day in range(days):
            level += rate + spreads[path, LEVEL] * shocks[day, 0]
            rate = RATE_MEMORY * rate + rate_step * shocks[day, 1]
            wander = memory * wander + wander_step * shocks[day, 2]
            levels[path, day], wanders[path, day] = level, wander
    return levels, wanders
