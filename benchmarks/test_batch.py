"""A whole batch, from listing the archive to its Parquet files, on simulated files in the page cache."""

import itertools
import os
import time

import numpy as np
import pytest
from sklearn.svm import SVC

from benchmarks import peers
from benchmarks.data import RATE_HZ, long_record
from deckwave.batch import scan_archive
from deckwave.echo.simulation.survey import lvm_header

LVM_FILES, NPY_FILES, DISTINCT = 240, 2400, 8


def write_lvm(path, record):
    table = np.column_stack([np.arange(len(record)) / RATE_HZ, record])
    np.savetxt(path, table, "%.6f", "\t", header=lvm_header(len(table), RATE_HZ), comments="")


def linked_survey(folder, count, suffix, write):
    """Hard links spare the disk; the distinct files together are still larger than a core's cache."""
    paths = [folder / f"x{index % 20 + 1}y{index // 20 + 1}{suffix}" for index in range(count)]
    distinct = DISTINCT if suffix == ".lvm" else 400
    record = long_record()
    for index, path in enumerate(paths):
        if index < distinct:
            write(path, record * np.float32(1 + index / 1000))
        else:
            os.link(paths[index % distinct], path)
    return folder


@pytest.fixture(scope="module")
def lvm(tmp_path_factory):
    return linked_survey(tmp_path_factory.mktemp("lvm"), LVM_FILES, ".lvm", write_lvm)


@pytest.fixture(scope="module")
def npy(tmp_path_factory):
    return linked_survey(tmp_path_factory.mktemp("npy"), NPY_FILES, ".npy", np.save)


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    """The same number of hits, 60 to a file."""
    folder = tmp_path_factory.mktemp("stacked")
    np.save(folder / "0.npy", long_record() * np.linspace(1, 1.1, 60, dtype=np.float32)[:, None])
    for index in range(1, NPY_FILES // 60):
        os.link(folder / "0.npy", folder / f"{index}.npy")
    return folder


@pytest.fixture
def batch(tmp_path):
    outputs = (tmp_path / str(number) for number in itertools.count())

    def run(archive, **options):
        summary = scan_archive(archive, next(outputs), **options).summary
        return summary["hits"] - summary["unscored"]

    return run


# One thread against one, by the CPU time of the whole process, which other load disturbs least.
in_cpu_time = pytest.mark.benchmark(timer=time.process_time)


@pytest.mark.parametrize("model", ["paper-svm", "physics"])
@in_cpu_time
def test_lvm(timed, batch, lvm, model):
    assert timed("batch of lvm", model, lambda: batch(lvm, model=model, workers=1), rounds=3) == LVM_FILES


@in_cpu_time
def test_lvm_merely_read(timed, lvm):
    room = bytearray(max(path.stat().st_size for path in lvm.iterdir()))
    sizes = timed(
        "batch of lvm",
        "reading the bytes",
        lambda: [peers.read_into(room, path) for path in lvm.iterdir()],
        rounds=3,
    )
    assert sum(sizes) == sum(path.stat().st_size for path in lvm.iterdir())


@in_cpu_time
def test_lvm_by_script(timed, lvm):
    rows = np.random.default_rng(0).normal(size=(2400, 25))
    machine = SVC(gamma=0.04).fit(rows[:1200], rows[:1200, 0] + rows[1200:, 0] * 1.5 > 0)

    def script():
        records = (np.loadtxt(path, skiprows=23, usecols=1) for path in lvm.iterdir())
        return machine.decision_function([peers.numpy_features(record, RATE_HZ) for record in records])

    assert len(timed("batch of lvm", "script", script, rounds=1)) == LVM_FILES


@pytest.mark.parametrize("model", ["paper-svm", "physics"])
@in_cpu_time
def test_npy(timed, batch, npy, model):
    scored = timed(
        "batch of npy", model, lambda: batch(npy, model=model, sample_rate_hz=RATE_HZ, workers=1), rounds=3
    )
    assert scored == NPY_FILES


@in_cpu_time
def test_npy_merely_read(timed, npy):
    read = timed(
        "batch of npy", "numpy.load", lambda: [len(np.load(path)) for path in npy.iterdir()], rounds=3
    )
    assert len(read) == NPY_FILES


@pytest.mark.parametrize("name", ["physics", "numpy.load"])
@in_cpu_time
def test_stacked_npy(timed, batch, stacked, name):
    def run():
        if name == "physics":
            return batch(stacked, sample_rate_hz=RATE_HZ, workers=1)
        return sum(len(np.load(path)) for path in stacked.iterdir())

    assert timed("batch of stacked npy", name, run, rounds=3) == NPY_FILES


@pytest.mark.parametrize("workers", [1, 2])
def test_workers(timed, batch, workers, tmp_path_factory):
    archive = linked_survey(tmp_path_factory.mktemp("long"), 5 * LVM_FILES, ".lvm", write_lvm)
    scored = timed("batch workers", f"{workers} workers", lambda: batch(archive, workers=workers), rounds=2)
    assert scored == 5 * LVM_FILES
