"""The thickness frequency that a stated thickness and wave speed give. The formula and its checks are the core's."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core


def given_thickness_hz(thickness_m: float, wave_speed_m_s: float) -> float:
    """NaN stands for not known, where the core takes 0."""
    if math.isnan(thickness_m):
        return math.nan
    speed_m_s = 0.0 if math.isnan(wave_speed_m_s) else wave_speed_m_s
    return float(_core.thickness_frequency_hz(thickness_m, speed_m_s))


def stated_thickness_hz(hits: pd.DataFrame) -> NDArray[np.float64]:
    """The same for each row of a survey."""
    stated = (np.nan_to_num(hits[name].to_numpy(float)) for name in ("thickness_m", "wave_speed_m_s"))
    return np.asarray(_core.thickness_frequency_hz(*stated))
