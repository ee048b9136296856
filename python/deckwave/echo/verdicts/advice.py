"""When a point should be hit again, and how to tell the operator."""

from __future__ import annotations

import math
from typing import Any

HIT_AGAIN = {
    "unreadable": "the file cannot be read",
    "silent": "the record is silent; check the sensor and its cable",
    "not_finite": "the record holds NaN or infinity; check the instrument",
    "no_contact": "nothing stands clear of the noise; seat the sensor",
    "weak": "the blow was far weaker than on sound concrete; hit harder",
    "loud": "the blow was far louder than on sound concrete; check the gain",
    "cut_short": "the record ends too soon after the impact",
    "rate_too_low": "the sample rate is too low; use 40 kHz or more",
    "double_hit": "the impactor bounced",
    "early_motion": "the sensor moved before the impact, or the record starts inside it",
    "duplicate": "the same record was saved twice",
    "repeats_disagree": "the hits at this point disagree",
    "isolated": "it sounds defective but its neighbours do not; hit around it too",
}
# Later hits can show these of an earlier one, and their own lines would not say so.
SEEN_LATER = ("weak", "loud", "isolated")

_SHOWN = ("file", "record", "grid", "x_m", "y_m", "p_hit", "p_defect", "verdict", "peak_hz", "grade", "error")


def reasons(hit: dict[str, Any]) -> list[str]:
    return [flag for flag in hit["flags"].split(";") if flag in HIT_AGAIN]


def notice(hit: dict[str, Any], new_reasons: list[str]) -> dict[str, Any]:
    """Return what to say of a row of `hits.csv`, ready for strict JSON."""
    facts = {name: hit.get(name, math.nan) for name in _SHOWN}
    why = [hit["error"]] if hit["error"] else [HIT_AGAIN[flag] for flag in new_reasons]
    return {
        **{name: None if value != value or value == "" else value for name, value in facts.items()},
        "flags": [flag for flag in hit["flags"].split(";") if flag],
        "hit_again": bool(why) or hit["verdict"] == "unscored",
        "why": why,
    }


def sentence(told: dict[str, Any], *, is_update: bool = False) -> str:
    """Return a notice as one line, whatever characters the file's name holds."""
    line = told["file"] + (f" record {told['record']}" if told["record"] else "") + ": "
    if told["hit_again"]:
        line += f"HIT AGAIN{' (in the light of later hits)' * is_update}: {'. '.join(told['why'])}. "
    line += told["verdict"]
    if told["p_defect"] is not None:
        line += f", p_defect {told['p_defect']:.2f}"
    if "no_reference" in told["flags"]:
        line += " (no reference yet, so by the physics alone)"
    if "doubtful_reference" in told["flags"]:
        line += " (no sound reference was found, so do not rely on it)"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
