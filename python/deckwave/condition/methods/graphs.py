"""The chains and the age table as ONNX, in standard operators.

A chain takes `start` (bridges, levels), one-hot, and `repairs` (levels), which is 1 where a deck may be repaired
from that level. It gives `chances` (bridges, years, levels) for each of the next STEPS years.
"""

import numpy as np
import onnx

from deckwave.condition.methods import chain
from deckwave.condition.methods.chain import Array, Weights
from deckwave.condition.methods.history import STEPS
from deckwave.models.graph import GraphWriter


def _floats(values: object) -> Array:
    return np.asarray(values, np.float32)


def _chain_writer(levels: int) -> GraphWriter:
    writer = GraphWriter()
    writer.input("start", ["bridges", levels])
    writer.input("repairs", [levels])
    return writer


def _finished(writer: GraphWriter, chances: str, levels: int) -> onnx.GraphProto:
    shaped = writer.node("Reshape", chances, np.array([-1, STEPS, levels], np.int64))
    writer.output("chances", shaped, ["bridges", STEPS, levels])
    return writer.graph


def _markov_powers(writer: GraphWriter, matrix: Array) -> str:
    """Return (levels, STEPS × levels). A deck that may not be repaired keeps its rating instead."""
    rises = np.triu(matrix, 1)
    rises -= np.diag(rises.sum(axis=1))
    allowed = writer.node("Reshape", "repairs", np.array([-1, 1], np.int64))
    powers = [writer.node("Add", _floats(matrix - rises), writer.node("Mul", allowed, _floats(rises)))]
    while len(powers) < STEPS:
        powers.append(writer.node("MatMul", powers[-1], powers[0]))
    return writer.node("Concat", *powers, axis=1)


def hazard_graph(weights: Weights) -> onnx.GraphProto:
    """Return `chain.Run` behind its network, which takes `factors` (bridges, width), mixed with the Markov chain."""
    levels = weights["fall"].shape[1]
    writer = _chain_writer(levels)
    node, factors = writer.node, writer.input("factors", ["bridges", len(weights["direct"])])
    hidden = node("Relu", node("Gemm", factors, _floats(weights["first"]), _floats(weights["first_bias"])))
    direct = node("Gemm", factors, _floats(weights["direct"]), _floats(weights["bias"]))
    shifts = node("Gemm", hidden, _floats(weights["second"]), direct)

    def shift(output: int, less: int | None = None) -> str:
        """Spread one shift, or the difference of two, over the levels. Broadcasting so short an axis is slow."""
        picks = np.eye(chain.SHIFTS)[output] - (0 if less is None else np.eye(chain.SHIFTS)[less])
        return node("MatMul", shifts, _floats(np.outer(picks, np.ones(levels))))

    def odds(name: str, first: int, later: int) -> str:
        own = node("Add", shift(later), node("Mul", "start", shift(first, later)))
        return node("Add", own, _floats(weights[name][0]))

    allowed = node("Mul", "repairs", _floats(np.arange(levels) < levels - 1))
    repair = node("Mul", node("Sigmoid", odds("repair", chain.FIRST_REPAIR, chain.LATER_REPAIR)), allowed)
    mended_repair = node("Mul", node("Sigmoid", _floats(weights["repair"][1])), allowed)
    mended_repair = node("Add", node("Sub", "start", "start"), mended_repair)
    mended_fall = node("Sigmoid", node("Add", shift(chain.MENDED_FALL), _floats(weights["fall"][1])))
    fall_odds, drift = odds("fall", chain.FIRST_FALL, chain.LATER_FALL), shift(chain.QUICKENING)
    renewal, (down, small, whole) = node("Sigmoid", shift(chain.RENEWAL)), chain.moves(weights)
    falling, rising, renewing = map(writer.constant, _floats([down - np.eye(levels), small, whole - small]))
    kept, mended, years, falls = "start", node("Sub", "start", "start"), [], {}

    def after_falls(state: str, repaired: str, fall: str) -> str:
        left = node("Sub", state, repaired)
        return node("Gemm", node("Mul", left, fall), falling, left)

    for year in range(STEPS):
        if (pace := chain.quickening(year)) not in falls:
            falls[pace] = node("Sigmoid", node("Add", fall_odds, node("Mul", drift, _floats(pace))))
        from_kept, from_mended = node("Mul", kept, repair), node("Mul", mended, mended_repair)
        repaired, kept = node("Add", from_kept, from_mended), after_falls(kept, from_kept, falls[pace])
        mended = node("Gemm", repaired, rising, after_falls(mended, from_mended, mended_fall))
        mended = node("Gemm", node("Mul", repaired, renewal), renewing, mended)
        years.append(node("Add", kept, mended))
    share, own = float(weights["markov_share"]), node("Concat", *years, axis=1)
    mixed = node("Gemm", "start", _markov_powers(writer, weights["markov"]), own, alpha=share, beta=1 - share)
    return _finished(writer, mixed, levels)


def markov_graph(matrix: Array) -> onnx.GraphProto:
    writer = _chain_writer(len(matrix))
    return _finished(writer, writer.node("MatMul", "start", _markov_powers(writer, matrix)), len(matrix))


def age_graph(table: Array) -> onnx.GraphProto:
    """Look `ages` (bridges, years) up in the table."""
    writer = GraphWriter()
    found = writer.node("Gather", _floats(table), writer.input("ages", ["bridges", STEPS], np.int64))
    writer.output("chances", found, ["bridges", STEPS, table.shape[1]])
    return writer.graph
