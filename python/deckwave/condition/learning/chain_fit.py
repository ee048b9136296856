"""Training the default method in NumPy: small networks, each stopped early on bridges of its own, then joined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from deckwave.condition.methods import chain
from deckwave.condition.methods.chain import Array, Weights
from deckwave.progress import Progress

MEMBERS, _HIDDEN, _RPS_WEIGHT, _MASKED_SHARE = 10, 48, 2.0, 0.15
_MOST_STEPS, _LEARNING_RATE = 1200, 0.004
_CHAIN = ("fall", "repair", "moves")
# Precisions of normal priors. Their pull weakens as there are more bridges to learn from.
_PRECISIONS = {"direct": 6.0, "first": 4.8, "second": 4.8}
_OTHER_PRECISION = 0.3
_BATCH, _CHECK_EVERY, _PATIENCE, _MOST_HELD_OUT = 256, 40, 8, 4000
# What speeds a first fall mostly speeds later ones too, so each output is a shared part and a smaller one of its own.
_SHARED = [[1, 1, 0.3, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0, 0]]
# Repairs follow budgets more than bridges, so factors are allowed to move them less.
_MIXING = np.vstack([np.array(_SHARED), np.diag([0.7, 0.5, 0.5, 0.7, 0.5, 0.5, 0.7])]).astype(np.float32)
_MIXING[:, [chain.FIRST_REPAIR, chain.LATER_REPAIR]] *= 0.4
NEVER_MASKED = -1


@dataclass(frozen=True)
class Examples:
    """`groups` numbers each input column's factor, and `chances` says how often each example is drawn."""

    inputs: Array
    groups: Array
    start_levels: Array
    later: Array
    bridges: Array
    chances: Array


def shifts_of(weights: Weights, inputs: Array) -> tuple[Array, Array]:
    hidden = np.maximum(inputs @ weights["first"] + weights["first_bias"], 0)
    return inputs @ weights["direct"] + hidden @ weights["second"] + weights["bias"], hidden


def loss_and_gradient(
    weights: Weights, inputs: Array, start_levels: Array, later: Array, *, gradient: bool = True
) -> tuple[float, Weights]:
    """Return log loss plus a multiple of RPS, as the mean over origins of the mean over their later ratings."""
    later = later[:, : np.flatnonzero((later >= 0).any(axis=0))[-1] + 1].T
    mixed, hidden = shifts_of(weights, inputs)
    run = chain.Run(weights, mixed @ _MIXING, start_levels, len(later))
    levels = run.chances.shape[1]
    truth = later[:, None] == np.arange(levels)[:, None]
    counts = ((later >= 0) / (later >= 0).sum(axis=0) / later.shape[1]).astype(inputs.dtype)[:, None]
    summing = np.tri(levels, dtype=inputs.dtype)
    errors, given = summing @ (run.chances - truth), (run.chances * truth).sum(axis=1, keepdims=True) + 1e-5
    losses = _RPS_WEIGHT * np.square(errors).sum(axis=1, keepdims=True) - np.log(given)
    loss = float((counts * losses).sum())
    if not gradient:
        return loss, {}
    found, by_shift = run.gradients(counts * (2 * _RPS_WEIGHT * summing.T @ errors - truth / given))
    by_mixed = by_shift @ _MIXING.T
    by_hidden = by_mixed @ weights["second"].T * (hidden > 0)
    found |= {"direct": inputs.T @ by_mixed, "second": hidden.T @ by_mixed, "bias": by_mixed.sum(axis=0)}
    return loss, found | {"first": inputs.T @ by_hidden, "first_bias": by_hidden.sum(axis=0)}


def starting_weights(width: int, levels: int, random: np.random.Generator) -> Weights:
    weights = chain.starting_weights(levels) | {
        "first": random.standard_normal((width, _HIDDEN)) * 0.1,
        "first_bias": np.zeros(_HIDDEN),
        "second": random.standard_normal((_HIDDEN, len(_MIXING))) * 0.03,
        "direct": np.zeros((width, len(_MIXING))),
        "bias": np.zeros(len(_MIXING)),
    }
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _member(examples: Examples, levels: int, held_out: Array, random: np.random.Generator) -> Weights:
    def drawn(rows: Array, count: int | tuple[int, int]) -> Array:
        chances = examples.chances[rows]
        return random.choice(np.flatnonzero(rows), count, p=chances / chances.sum())

    checks = drawn(held_out, _MOST_HELD_OUT) if held_out.sum() > _MOST_HELD_OUT else np.flatnonzero(held_out)
    check = examples.inputs[checks], examples.start_levels[checks], examples.later[checks]
    weights = starting_weights(examples.inputs.shape[1], levels, random)
    priors = {name: weights[name].copy() if name in _CHAIN else 0 for name in weights}
    bridges = len(np.unique(examples.bridges))
    means, squares = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    average, best, best_loss, waited = dict(weights), dict(weights), np.inf, 0
    for step, rows in enumerate(drawn(~held_out, (_MOST_STEPS, _BATCH)), 1):
        # Whole factors are masked at random, so that the network copes when a user's files lack them.
        shown = random.random((_BATCH, examples.groups.max(initial=0) + 2)) >= _MASKED_SHARE
        shown[:, NEVER_MASKED] = True
        inputs = examples.inputs[rows] * shown[:, examples.groups]
        _, gradients = loss_and_gradient(weights, inputs, examples.start_levels[rows], examples.later[rows])
        for name, gradient in gradients.items():
            gradient += _PRECISIONS.get(name, _OTHER_PRECISION) / bridges * (weights[name] - priors[name])
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient**2 - squares[name])
            rate = _LEARNING_RATE * (5 if name in (*_CHAIN, "bias") else 1)
            weights[name] = weights[name] - rate * means[name] / (np.sqrt(squares[name]) + 1e-6)
            average[name] = average[name] + 0.04 * (weights[name] - average[name])
        if step % _CHECK_EVERY == 0:
            loss, waited = loss_and_gradient(average, *check, gradient=False)[0], waited + 1
            if loss < best_loss:
                best, best_loss, waited = dict(average), loss, 0 if loss < best_loss - 3e-4 else waited
            if waited >= _PATIENCE:
                break
    return best


def fit_members(
    examples: Examples, levels: int, seed: int, progress: Progress
) -> Iterator[tuple[Weights, Array]]:
    """Yield each member's weights, and which examples it did not learn from."""
    random = np.random.default_rng(seed)
    names, bridge = np.unique(examples.bridges, return_inverse=True)
    tenths = random.permutation(len(names))[bridge] % 10
    for member in range(MEMBERS):
        held_out = tenths == member
        weights = _member(examples, levels, held_out, random)
        yield weights | {name: weights[name] @ _MIXING for name in ("direct", "second", "bias")}, held_out
        progress("Training", member + 1, MEMBERS)


def joined(members: Sequence[Weights]) -> Weights:
    """Return one network whose shifts are the mean of the members', and the mean of their chains."""
    each = {name: [member[name] for member in members] for name in members[0]}
    return {
        **{name: np.mean(each[name], axis=0) for name in (*_CHAIN, "direct", "bias")},
        **{name: np.concatenate(each[name], axis=-1) for name in ("first", "first_bias")},
        "second": np.vstack(each["second"]) / len(members),
    }
