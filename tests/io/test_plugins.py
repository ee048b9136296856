import sys

import numpy as np
import pytest

from deckwave.echo.survey.reading import read_survey
from deckwave.errors import InputError
from deckwave.io.waveforms import plugins
from deckwave.io.waveforms.registry import read
from tests.io.writers import zipped

MODULE = """
import numpy as np
from deckwave import Records

def read(path, channel, sample_rate_hz):
    return Records(np.fromfile(path, "u1")[np.newaxis], 250_000)

def noisy(path, channel, sample_rate_hz):
    return Records(np.ones((1, 3)), 250_000, warnings=("the battery was low",))

def wrong(path, channel, sample_rate_hz):
    return [1, 2]
"""
POINTS = {
    "tiny": "raw = tiny_reader:read\n.ODD = tiny_reader:wrong\n.npy = tiny_reader:wrong\n.both = tiny_reader:read",
    "broken": ".bad = absent_module:read\n.both = absent_module:read",
    "noisy": ".low = tiny_reader:noisy",
    "malformed": "no equals sign",
}


@pytest.fixture(autouse=True)
def _distributions(tmp_path_factory, monkeypatch):
    site = tmp_path_factory.mktemp("site")
    (site / "tiny_reader.py").write_text(MODULE)
    for name, points in POINTS.items():
        (info := site / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[deckwave.readers]\n{points}\n")
    monkeypatch.syspath_prepend(site)
    plugins.installed.cache_clear()
    yield
    plugins.installed.cache_clear()
    sys.modules.pop("tiny_reader", None)


def test_a_plugin_adds_a_format(write, tmp_path):
    path = write(bytes([1, 2, 3]), "A1.RAW")
    assert read_survey(tmp_path).hits["file"].tolist() == ["A1.RAW"]
    assert "tiny_reader" not in sys.modules
    records = read(path, sample_rate_hz=1e5)
    assert (records.samples.tolist(), records.samples.dtype) == ([[1, 2, 3]], np.float32)
    assert (records.sample_rate_hz, len(records.warnings)) == (1e5, 1)
    assert read(zipped(tmp_path / "a.zip", {"a.raw": b"\7"})).samples.tolist() == [[7]]


@pytest.mark.parametrize(
    ("suffix", "cause"),
    [(".bad", "absent_module:read failed"), (".odd", "not Records"), (".both", "uninstall one")],
)
def test_a_broken_plugin_fails_only_its_own_files(write, suffix, cause):
    with pytest.raises(InputError, match=f"a{suffix}: .*{cause}"):
        read(write("1", f"a{suffix}"))
    assert read(write("1", "a.raw")).sample_rate_hz == 250_000


def test_a_plugin_may_warn_in_plain_text(write):
    (notice,) = read(write("1", "a.low")).warnings
    assert (notice, notice.code) == ("the battery was low", "plugin")


def test_a_plugin_cannot_replace_a_built_in_reader(tmp_path, wave):
    np.save(tmp_path / "a.npy", wave)
    assert np.array_equal(read(tmp_path / "a.npy", sample_rate_hz=1e5).samples, [wave])
