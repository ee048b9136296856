"""From a method's odds to a verdict on each hit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.flags import POOR_RECORD, Flag, flagged, flags_as_text
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.verdicts.odds import Odds
from deckwave.echo.verdicts.summary import ModelSummary, summarise
from deckwave.echo.verdicts.verdicts import Verdicts
from deckwave.notices import Notice

_PLACE = ["file", "record", "deck", "grid", "x_m", "y_m"]
_MANY_HITS_SHARE = 0.25
_THICKEST_DECK_M = 2.0


def decide(measurements: Measurements, odds: Odds, model: ModelSummary) -> Verdicts:
    flags, p_defect = measurements.found["flags"] | odds.flags, odds.deciding
    flags[~measurements.scorable] &= ~np.uint32(Flag.UNDECIDED)  # which would pass a bad record for good
    hits = measurements.hits[_PLACE].assign(
        p_hit=odds.p_hit,
        p_defect=p_defect,
        verdict=np.select(
            [np.isnan(p_defect), p_defect >= model["threshold"]], ["unscored", "defect"], "sound"
        ),
        peak_hz=measurements.found["peak_hz"],
        flags=flags_as_text(flags),
        **odds.columns,
        error=measurements.errors,
    )
    hits = with_survey_columns(hits, measurements.hits.drop(columns=_PLACE))
    notices = [*measurements.notices, *odds.notices, *_about_the_survey(measurements, flags)]
    summary = summarise(hits, measurements.survey, model, notices, odds.references, list(odds.columns))
    return Verdicts(hits, summary, measurements.survey)


def with_survey_columns(hits: pd.DataFrame, carried: pd.DataFrame) -> pd.DataFrame:
    names = list(hits)
    for name in carried:
        while name in names:
            name = f"survey_{name}"
        names.append(name)
    return pd.concat([hits, carried], axis=1).set_axis(names, axis=1)


def _about_the_survey(measurements: Measurements, flags: NDArray[np.uint32]) -> Iterator[Notice]:
    if (measurements.hits["thickness_m"] > _THICKEST_DECK_M).any():
        yield Notice(f"a stated thickness is over {_THICKEST_DECK_M:g} m; check its unit", "very_thick")
    for flag in POOR_RECORD:
        if (share := float(flagged(flags, flag).mean())) > _MANY_HITS_SHARE:
            sentence = f"{share:.0%} of the hits are flagged {flag.words[0]}; check the instrument and the sample rate"
            yield Notice(sentence, "many_flagged", flag=flag, share=share)
