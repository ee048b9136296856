import errno
from pathlib import Path

import pytest

from deckwave.echo.survey.reading import ReadOptions, read_survey
from deckwave.errors import AccessError, InputError, NoRecordsError
from deckwave.io.waveforms.registry import read


def test_options_are_kept_in_si_and_reach_the_survey(write, tmp_path):
    options = ReadOptions.parse(spacing="2ft", sample_rate_hz=100_000, channel="V", thickness="20cm")
    assert options == ReadOptions(0.6096, 1e5, "V", 0.2)
    write("0.5\n", "A1.txt")
    write("0.5\n", "A2.txt")
    survey = options.read(tmp_path)
    assert (survey.sample_rate_hz, survey.channel) == (1e5, "V")
    assert survey.hits[["x_m", "thickness_m"]].to_numpy().tolist() == [[0, 0.2], [0.6096, 0.2]]


@pytest.mark.parametrize("name", ["spacing", "sample_rate_hz", "thickness", "wave_speed_m_s"])
@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf")])
def test_options_are_checked(name, value):
    with pytest.raises(InputError, match="above zero and finite"):
        ReadOptions(**{name: value})


def test_an_empty_folder_has_an_error_of_its_own(tmp_path):
    with pytest.raises(NoRecordsError, match=tmp_path.name):
        read_survey(tmp_path)
    with pytest.raises(InputError) as absent:
        read_survey(tmp_path / "absent")
    assert type(absent.value) is InputError


def test_a_file_in_use_has_an_error_of_its_own(write, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    path = write(b"held by the instrument", "A1.npy")
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(AccessError, match=r"A1\.npy: cannot be read: Permission denied"):
        read(path)
