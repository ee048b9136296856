"""A host of the C library that the package carries."""

import ctypes as c
from pathlib import Path

import numpy as np

import deckwave as dw

FLOAT64, CPU, VERDICTS = 2, 1, ("unscored", "sound", "defect")


def verdicts_in_c(detector, records, rate_hz, reference=None, thickness_m=0, wave_speed_m_s=0):
    library = c.CDLL(Path(dw._core.__file__).parent / "lib" / "libdeckwave.so")
    model, sound, scorer, verdict = c.c_void_p(), c.c_void_p(), c.c_void_p(), c.c_int32()
    content, count, verdicts = detector.model.content, c.c_int64(len(records[0])), []
    assert library.dkw_model_open_bytes(content, c.c_int64(len(content)), CPU, c.byref(model)) == 0
    if reference:
        text = reference.core.to_text().encode()
        assert library.dkw_reference_load_bytes(text, c.c_int64(len(text)), c.byref(sound)) == 0
    plate = c.c_double(thickness_m), c.c_double(wave_speed_m_s)
    assert library.dkw_scorer_create(model, sound, c.c_double(rate_hz), count, *plate, c.byref(scorer)) == 0
    for record in np.ascontiguousarray(records, np.float64):
        assert (
            library.dkw_score(scorer, record.ctypes, FLOAT64, count, None, c.byref(verdict), *[None] * 3) == 0
        )
        verdicts.append(VERDICTS[verdict.value])
    library.dkw_scorer_close(scorer)
    library.dkw_reference_close(sound)
    library.dkw_model_close(model)
    return verdicts
