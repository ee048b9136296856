"""The 200,000-sample path, stage by stage."""

import numpy as np
import pytest

import deckwave as dw
from benchmarks import peers
from benchmarks.data import RATE_HZ, long_record
from tests.reference import features as oracle

RECORD = long_record()


@pytest.mark.parametrize("form", peers.READ_PASSES)
def test_read_pass(timed, form):
    read = peers.READ_PASSES[form]
    assert timed("in cache", "read pass", lambda: read(RECORD))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_trim(timed, dtype):
    samples = (RECORD * 5000).astype(dtype)
    assert timed("in cache", f"trim {dtype}", lambda: dw.dsp.trim(samples)) == oracle.trim(samples)


@pytest.mark.parametrize("name", ["features", "numpy", "numba"])
def test_features(timed, name):
    features = {"features": dw.dsp.features, "numpy": peers.numpy_features, "numba": peers.numba_features}[
        name
    ]
    values = timed("in cache", name, lambda: features(RECORD, RATE_HZ))
    np.testing.assert_allclose(values, oracle.features(RECORD, RATE_HZ), rtol=1e-4)


def test_svm_probability(timed):
    detector = dw.echo.load("paper-svm")
    assert 0 < timed("in cache", "paper-svm", lambda: detector.score(RECORD, RATE_HZ)) < 1


@pytest.mark.parametrize("model", ["physics", "relative"])
def test_probability_with_a_reference(timed, tmp_path, model):
    detector = dw.echo.load(model)
    reference = dw.echo.Reference.learn(dw.echo.simulate(tmp_path, hits=30, samples=4096))
    assert 0 < timed("in cache", model, lambda: detector.score(RECORD, RATE_HZ, reference=reference)) < 1


@pytest.fixture(scope="module")
def gibibyte():
    return np.tile(RECORD, (2**30 // RECORD.nbytes + 1, 1))


@pytest.mark.parametrize("form", peers.READ_PASSES)
def test_streaming_read_pass(timed, gibibyte, form):
    assert timed("streaming 1 GiB", "read pass", lambda: peers.READ_PASSES[form](gibibyte.ravel()), rounds=15)


def test_streaming_features(timed, gibibyte):
    values = timed(
        "streaming 1 GiB", "deckwave", lambda: dw.dsp.features(gibibyte, RATE_HZ, threads=1), rounds=15
    )
    np.testing.assert_allclose(values[-1], oracle.features(RECORD, RATE_HZ))
