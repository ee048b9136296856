"""Scans drawn as text: `#` is a defect, `.` sound, `?` unscored, and a space was not tested."""

import numpy as np
import pandas as pd

import deckwave as dw
from tests.echo.hits import ring, write_survey

RECORDS = {"#": ring(3000), ".": ring(9500), "?": np.zeros(2000)}


def scan_of(folder, *rows, step_m=0.5, origin_m=0.25, detector=None, **columns):
    """The first row is the one of least y."""
    marks = pd.DataFrame(
        [
            (mark, origin_m + x * step_m, origin_m + y * step_m)
            for y, row in enumerate(rows)
            for x, mark in enumerate(row)
            if mark != " "
        ],
        columns=["mark", "x_m", "y_m"],
    )
    stated = {name: value(marks) if callable(value) else value for name, value in columns.items()}
    survey = write_survey(
        folder,
        [RECORDS.get(mark, RECORDS["#"]) for mark in marks["mark"]],
        x_m=marks["x_m"],
        y_m=marks["y_m"],
        **stated,
    )
    return (detector or dw.echo.load("peak-band")).scan(survey)


class Marked:
    """A method that answers as the survey's `mark` column says, with every column that a method may give.

    `u` is undecided. A digit is a crack that many times 20 mm down a deck of 200 mm, and is deep from 5.
    """

    name, threshold, front_end = "marked", 0.5, dw.echo.FrontEnd("signature")

    def judge(self, measurements, reference):
        marks, thickness_m = measurements.hits["mark"], measurements.hits["thickness_m"].to_numpy()
        share = pd.to_numeric(marks, errors="coerce").to_numpy() / 10
        is_undecided, is_defect = (marks == "u").to_numpy(), ~np.isnan(share)
        p_defect = np.select([is_undecided, is_defect], [np.nan, 0.99], 0.01)
        shares = {"depth": share, "depth_low": share - 0.05, "depth_high": share + 0.05}
        columns = {
            "p_low": p_defect - 0.01,
            "p_high": p_defect + 0.01,
            "defect_kind": np.select([share >= 0.5, is_defect], ["deep", "shallow"], "").astype(object),
            **{f"{name}_share": values for name, values in shares.items()},
            **{f"{name}_m": values * thickness_m for name, values in shares.items()},
            "measured_thickness_m": np.where(marks == ".", thickness_m, np.nan),
        }
        flags = np.where(is_undecided, dw.echo.Flag.UNDECIDED, 0) | dw.echo.Flag.NO_REFERENCE
        return dw.echo.Odds(np.nan_to_num(p_defect, nan=0.4), p_defect, (), flags.astype(np.uint32), columns)


def marked_scan(folder, *rows, **columns):
    return scan_of(
        folder, *rows, detector=dw.echo.Detector(Marked()), mark=lambda marks: marks["mark"], **columns
    )
