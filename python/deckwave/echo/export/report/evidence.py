"""Each hit's waveform and spectrum, read again from the survey's files and packed into bytes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from deckwave.echo.flags import Flag, flagged
from deckwave.echo.measure.front_end import FrontEnd
from deckwave.echo.measure.measuring import measure_survey
from deckwave.echo.survey.survey import Survey
from deckwave.echo.verdicts.summary import ScanSummary
from deckwave.errors import InputError

BANDS_KHZ = 0.7 * 2 ** (np.arange(36) / 6)
LEAD_MS, SPAN_MS = 0.3, 4.5
# A waveform has a byte a sample. The fewest still show 21 kHz.
FEWEST_SAMPLES, MOST_SAMPLES, WAVEFORM_BYTES = 192, 1536, 8_000_000
NO_VALUE = -128
_FAR_HZ = 1e9
_PAPER_TRIM = ("paper-svm", "peak-band", "peak-ratio")
_FACTS = ("start_ms", "span_ms", "from_ms", "to_ms", "amplitude", "top_db")


@dataclass(frozen=True)
class Evidence:
    """A row for each hit. `NO_VALUE` marks what a record does not hold.

    Attributes:
        waveforms: in 127ths of `amplitude`, over `span_ms` from `start_ms` in the record.
        spectra: the ring's band levels, in half decibels from `top_db`.
        facts: those four, and the trimmed window's `from_ms` and `to_ms`; NaN with no record.
    """

    waveforms: NDArray[np.int8]
    spectra: NDArray[np.int8]
    facts: pd.DataFrame

    @property
    def ring_db(self) -> NDArray[Any]:
        steps = np.where(self.spectra == NO_VALUE, np.nan, self.spectra)
        return np.asarray(steps / 2 + self.facts[["top_db"]].to_numpy())

    def sound_spectra(
        self, hits: pd.DataFrame, summary: ScanSummary
    ) -> tuple[list[tuple[str, ArrayLike]], NDArray[np.intp]]:
        """Return the named spectra that stand for sound concrete, and each hit's place among them or -1."""
        spectra: list[tuple[str, ArrayLike]] = []
        which = np.full(len(hits), -1, np.intp)
        references = {deck["deck"]: deck.get("references", ()) for deck in summary["decks"]}
        ring_db, is_sound = self.ring_db, (hits["verdict"] == "sound").to_numpy()
        for deck, rows in hits.groupby("deck", sort=False).indices.items():
            known = [entry for entry in references.get(deck, ()) if entry.get("ring_db") is not None]
            if known:
                # A zone has a reference for each thickness, and a hit carries the frequency of its own.
                own_hz = hits["thickness_hz"].to_numpy(float)[rows, None]
                gaps_hz = np.abs(own_hz - np.array([entry["thickness_hz"] for entry in known], float))
                gaps_hz = np.nan_to_num(gaps_hz, nan=_FAR_HZ)
                zones = np.array([entry.get("zone", "") for entry in known], object)
                if has_zones := len(set(zones)) > 1:
                    gaps_hz[hits["zone"].to_numpy(object)[rows, None] != zones] += 2 * _FAR_HZ
                which[rows] = len(spectra) + gaps_hz.argmin(axis=1)
                which[rows[flagged(hits["flags"].iloc[rows], Flag.NO_REFERENCE)]] = -1
                for entry, zone in zip(known, zones, strict=True):
                    name = f"reference of zone {zone}" if has_zones else "reference"
                    name = f"{name}, which may not be sound" if entry["doubtful"] else f"sound {name}"
                    spectra.append((name, entry["ring_db"]))
            elif len(sound := pd.DataFrame(ring_db[rows[is_sound[rows]]]).dropna(how="all")):
                which[rows] = len(spectra)
                name = f"median of the deck's hits called sound ({len(sound):,})"
                spectra.append((name, sound.median()))
        return spectra, which


def _excerpts(
    records: NDArray[Any], starts: NDArray[Any], span: int, samples: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return `span` values from each start, less their mean, as `samples` values; and their amplitudes."""
    places = starts[:, None] + np.arange(span)
    values = np.take_along_axis(records, places.clip(0, records.shape[1] - 1), axis=1).astype(float)
    held = (places >= 0) & (places < records.shape[1]) & np.isfinite(values)
    values[~held] = 0
    values -= held * (values.sum(axis=1) / held.sum(axis=1).clip(1))[:, None]
    # Cutting the spectrum keeps a high ring from folding down and passing for a low one.
    values = np.fft.irfft(np.fft.rfft(values), samples) * (samples / span)
    amplitudes = np.abs(values).max(axis=1)
    steps = np.round(127 * values / np.where(amplitudes > 0, amplitudes, 1)[:, None])
    return np.where(held[:, np.arange(samples) * span // samples], steps, NO_VALUE), amplitudes


class _Recorder(FrontEnd):
    """A front end whose output is the evidence. The core's own waveform leaves out the hits it cannot
    score and the spikes it removes, which are what a reader most wants to see."""

    def __init__(self, samples: int, method: str) -> None:
        super().__init__("signature")
        self._samples = samples
        self._paper = FrontEnd("paper-features") if method in _PAPER_TRIM else None
        self.width = samples + len(BANDS_KHZ) + len(_FACTS)

    def measure(
        self, samples: ArrayLike, rate_hz: float, thickness_hz: float = np.nan, threads: int = 1
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        samples = np.asarray(samples)
        found, levels_db = super().measure(samples, rate_hz, thickness_hz, threads)
        rows = np.full((len(found), self.width), NO_VALUE, np.float32)
        waveforms, spectra, facts = np.split(rows, [self._samples, -len(_FACTS)], axis=1)
        if not samples.size:
            facts[:] = np.nan
            return found, rows
        trimmed = self._paper.measure(samples, rate_hz, thickness_hz, threads)[0] if self._paper else found
        first, last = (trimmed["window"][edge].astype(np.int64) for edge in ("start", "stop"))
        per_ms = rate_hz / 1e3
        starts, span = first - round(LEAD_MS * per_ms), max(2, round(SPAN_MS * per_ms))
        amplitudes = np.empty(len(found))
        step = max(1, (1 << 18) // span)
        for part in (slice(at, at + step) for at in range(0, len(found), step)):
            waveforms[part], amplitudes[part] = _excerpts(samples[part], starts[part], span, self._samples)

        ring_db = levels_db[:, len(BANDS_KHZ) :]
        top_db = ring_db.max(axis=1)
        heard = np.isfinite(ring_db) & (0.47 * per_ms > BANDS_KHZ)  # the core repeats its last band above
        spectra[:] = np.where(heard, np.round(2 * (ring_db - top_db[:, None])).clip(-127), NO_VALUE)
        times_ms = np.column_stack([starts, np.full(len(found), span), first, last]) / per_ms
        facts[:] = np.column_stack([times_ms, amplitudes.clip(max=1e38), top_db])
        return found, rows


def gather(survey: Survey | None, hits: pd.DataFrame, method: str) -> Evidence | None:
    """Return the evidence, or None if the records are gone. A record that has changed since is left out."""
    if survey is None:
        return None
    samples = int(np.clip(WAVEFORM_BYTES // len(hits), FEWEST_SAMPLES, MOST_SAMPLES))
    try:
        measured = measure_survey(survey, _Recorder(samples, method))
    except InputError:
        return None
    keys = ["file", "record"]
    read = measured.hits[keys].assign(row=np.arange(len(measured.hits))).drop_duplicates(keys)
    rows = hits[keys].merge(read, how="left", on=keys)["row"].fillna(-1).to_numpy(np.intp)
    same = (rows >= 0) & np.isclose(measured.found["peak_hz"][rows], hits["peak_hz"], equal_nan=True)
    values, facts = np.split(measured.inputs[rows], [-len(_FACTS)], axis=1)
    values[~same], facts[~same] = NO_VALUE, np.nan
    waveforms, spectra = np.split(values.astype(np.int8), [samples], axis=1)
    return Evidence(waveforms, spectra, pd.DataFrame(facts.astype(float), columns=_FACTS))
