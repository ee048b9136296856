import numpy as np
import pytest

import deckwave as dw
from deckwave.echo import Detector, Flag, FrontEnd, Odds
from tests.echo.hits import ring, write_survey


class LowPeak:
    name, threshold, front_end = "low-peak", 0.5, FrontEnd("signature")

    def __init__(self, low=0.9):
        self.low = low

    def judge(self, measurements, reference):
        return Odds(np.where(measurements.found["peak_hz"] < 6000, self.low, 0.1))


def test_it_is_scanned_saved_and_loaded_like_ours(tmp_path):
    survey = write_survey(tmp_path, [ring(9500), ring(2500), np.zeros_like(ring(9500))])
    Detector(LowPeak()).scan(survey).save(tmp_path / "out")
    hits = dw.echo.Scan.load(tmp_path / "out").hits
    assert hits["verdict"].tolist() == ["sound", "defect", "unscored"]
    assert Flag.SILENT in Flag.from_text(hits["flags"][2])


def test_it_is_evaluated_beside_ours(simulated):
    result = dw.echo.evaluate(simulated, method=[LowPeak(), "peak-band"])
    assert result.comparison["method"].tolist() == ["low-peak", "peak-band"]
    scan = Detector(LowPeak()).scan(simulated)
    assert result.decks["auc"][0] == pytest.approx(scan.summary["agreement_with_labels"]["auc"])


def test_what_breaks_the_protocol_is_refused(simulated):
    with pytest.raises(dw.InputError, match="a probability or NaN"):
        Detector(LowPeak(low=3)).scan(simulated)
    with pytest.raises(dw.InputError, match="a method needs"):
        Detector("relative")


@pytest.mark.parametrize("stated", [{"thickness": 200}, {"thickness": 0.2, "wave_speed_m_s": 4}])
def test_a_survey_is_held_to_the_same_physics_as_one_hit(simulated, tmp_path, stated):
    table = dw.read_survey(simulated).hits[["file", "sample_rate_hz"]]
    table.assign(file=[simulated / name for name in table["file"]]).to_csv(tmp_path / "hits.csv", index=False)
    with pytest.raises(dw.InputError, match="check their units"):
        dw.read_survey(tmp_path, **stated)
    with pytest.raises(dw.InputError, match="check their units"):
        dw.echo.load().score(
            ring(9500),
            200_000,
            thickness_m=stated["thickness"],
            wave_speed_m_s=stated.get("wave_speed_m_s", np.nan),
        )
