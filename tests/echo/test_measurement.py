import tempfile
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deckwave as dw
from deckwave import _core
from deckwave.echo import Flag, FrontEnd
from deckwave.echo.measure import measuring, record_file
from deckwave.echo.measure.measuring import measure_survey
from deckwave.echo.measure.overlap import ahead, ahead_if_slow
from deckwave.io.waveforms import arrays
from tests.echo.hits import ring, write_survey

FILES = {
    name: np.array([ring(first + 300 * step) for step in range(6)])
    for name, first in (("a", 3000), ("b", 7000))
}


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 7)), max_size=20),
    st.integers(1, 4),
    st.integers(1, 9),
)
def test_each_row_gets_its_own_record_at_any_chunk_size(listed, chunk_rows, batch_rows):
    listed = [*listed, ("b", 2)]
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        patch.setattr(record_file, "PIECE_VALUES", 512 * chunk_rows)
        patch.setattr(measuring, "BATCH_VALUES", 512 * batch_rows)
        for file, records in FILES.items():
            np.save(Path(name) / f"{file}.npy", records)
        table = pd.DataFrame(
            [(f"{file}.npy", record, 200_000) for file, record in listed],
            columns=["file", "record", "sample_rate_hz"],
        )
        table.to_csv(Path(name) / "hits.csv", index=False)
        measured = measure_survey(
            dw.read_survey(name), FrontEnd("waveform", reduce=lambda inputs, _: inputs[:, 40:50])
        )
    for row, (file, record) in enumerate(listed):
        exists = file in FILES and record < 6
        assert measured.scorable[row] == exists == (measured.errors[row] == "")
        assert bool(measured.found["flags"][row] & Flag.DUPLICATE.value) == (
            exists and listed.count((file, record)) > 1
        )
        if exists:
            expected = FrontEnd("waveform").measure(FILES[file][record], 200_000, np.nan, 1)[1][0, 40:50]
            np.testing.assert_array_equal(measured.inputs[row], expected)


def test_the_flags_are_the_core_s():
    assert [Flag(1 << bit).words[0] for bit in range(len(_core.FLAG_NAMES))] == _core.FLAG_NAMES
    assert len(Flag) == len(_core.FLAG_NAMES) + 4


def test_reduced_inputs_are_never_all_held(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(record_file, "PIECE_VALUES", 1 << 16)
    monkeypatch.setattr(measuring, "BATCH_VALUES", 1 << 17)
    survey = dw.read_survey(write_survey(tmp_path, [ring(3000 + step, samples=600) for step in range(400)]))
    front_end = FrontEnd("waveform", [1 << 16, 128_000, 0], lambda inputs, _: inputs.max(axis=1))
    tracemalloc.start()
    measured = measure_survey(survey, front_end)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert measured.scorable.all()
    assert peak_bytes < 400 * 4 * front_end.width / 8


def test_the_next_batch_is_read_while_one_is_reduced(simulated, monkeypatch):
    monkeypatch.setattr(measuring, "BATCH_VALUES", 512 * 100)
    second_batch_read, waits = Event(), []

    def reduce(inputs, scorable):
        waits.append(second_batch_read.wait(20))
        return inputs

    measure_survey(
        dw.read_survey(simulated),
        FrontEnd("waveform", reduce=reduce),
        lambda _, done, total: done > 190 and second_batch_read.set(),
    )
    assert waits == [True] * 3


def test_looking_ahead_is_bounded_and_stops_at_an_error():
    taken = []
    with ThreadPoolExecutor(2) as pool:
        results = ahead(pool, lambda n: 6 // (3 - n), (taken.append(n) or n for n in range(100)), 2)
        assert [next(results) for _ in range(3)] == [2, 3, 6]
        with pytest.raises(ZeroDivisionError):
            next(results)
    assert len(taken) == 6


@pytest.mark.parametrize("listed", [range(40), [39, 3, 4, 20, 3, 41], [50, 7]])
def test_a_stack_read_in_blocks_scores_as_one_read_whole(listed, tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", stack := np.array([ring(3000 + 150 * step) for step in range(40)]))
    table = pd.DataFrame({"file": "a.npy", "record": listed, "sample_rate_hz": 200_000})
    table.to_csv(tmp_path / "hits.csv", index=False)
    whole = dw.echo.load("paper-svm").scan(dw.read_survey(tmp_path)).hits
    monkeypatch.setattr(arrays, "_BLOCK_BYTES", stack[:3].nbytes)
    assert isinstance(arrays.read_npy(tmp_path / "a.npy", None, 1.0, lazily=True).samples, arrays.RowsOnDisk)
    pd.testing.assert_frame_equal(dw.echo.load("paper-svm").scan(dw.read_survey(tmp_path)).hits, whole)


@pytest.mark.parametrize(("costs_s", "kept"), [([1e-4] * 9, 9), ([1, *[1e-4] * 8], 9), ([0.5] * 9, 2)])
def test_only_slow_work_goes_to_other_threads(monkeypatch, costs_s, kept):
    clock_s = [0.0]
    monkeypatch.setattr(
        "deckwave.echo.measure.overlap.time", SimpleNamespace(perf_counter=lambda: clock_s[0])
    )

    def work(item):
        clock_s[0] += costs_s[item]
        return item, threading.current_thread() is threading.main_thread()

    with ThreadPoolExecutor(2) as pool:
        assert list(ahead_if_slow(pool, work, range(9), 2)) == [(item, item < kept) for item in range(9)]
