"""Live scoring: blocks of ADC samples in, verdicts out. It is the C library's stream."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from deckwave import _core
from deckwave.echo.detector import Detector
from deckwave.echo.flags import Flag
from deckwave.echo.methods.referenced import GRADES
from deckwave.echo.physics import given_thickness_hz
from deckwave.echo.verdicts.reference import Reference
from deckwave.errors import InputError

_VERDICTS = ("unscored", "sound", "defect")


@dataclass(frozen=True)
class StreamHit:
    """One hit. `sample_index` is its trigger's frame, counted from the first push.

    `p_hit` is the probability of a defect, and `verdict`, `flags`, `peak_hz` and `grade` are as in `hits.csv`.
    For an example, see `Stream`.
    """

    sample_index: int
    channel: int
    p_hit: float
    verdict: str
    flags: tuple[str, ...]
    peak_hz: float
    grade: str


class Stream:
    """Cuts hits out of a running signal and scores them. Any split into blocks gives the same results.

    A channel triggers when it strays more than `trigger_level`, in the samples' own unit, from its resting
    level. Its record runs from `pre_trigger_s` before that for `record_s` in all, and it triggers again no
    sooner than `hold_off_s` after. With `channel=None`, each of the interleaved `channels` has its own
    trigger. Threads may share a stream.

    >>> reference = dw.echo.Reference.learn(dw.echo.simulate("sim", hits=20, samples=2048))
    >>> stream = dw.echo.Stream(dw.echo.load(), 102_400, trigger_level=0.2, reference=reference)
    >>> stream.push(np.load("sim/x01y01.npy"))
    2048
    >>> [hit.verdict for hit in stream.flush()]
    ['sound']
    """

    def __init__(
        self,
        detector: Detector,
        sample_rate_hz: float,
        *,
        trigger_level: float,
        reference: Reference | None = None,
        dtype: DTypeLike = np.float32,
        channels: int = 1,
        channel: int | None = None,
        pre_trigger_s: float = 0.002,
        record_s: float = 0.01,
        hold_off_s: float = 0.1,
        queue_size: int = 64,
        thickness_m: float = math.nan,
        wave_speed_m_s: float = math.nan,
    ) -> None:
        if not (detector.model and detector.model.core.has_evaluator):
            raise InputError(f"a stream takes a physics, relative or paper-svm model, not {detector.method}")
        self._dtype, self._channels = np.dtype(dtype), channels
        if self._dtype not in (np.float32, np.float64, np.int16):
            raise InputError(f"a stream's samples are float32, float64 or int16, not {self._dtype}")
        counts = [seconds * sample_rate_hz for seconds in (pre_trigger_s, record_s, hold_off_s)]
        if not all(abs(count) < 2**62 for count in counts):
            raise InputError("the sample rate and the durations must be finite")
        detector.check_reference(reference)
        self._stream = _core.Stream(
            detector.model.core,
            reference.core if reference else None,
            sample_rate_hz,
            given_thickness_hz(thickness_m, wave_speed_m_s),
            np.empty(0, self._dtype),
            channels,
            -1 if channel is None else channel,
            trigger_level,
            *map(round, counts),
            queue_size,
        )

    def push(self, block: ArrayLike) -> int:
        """Take (frames, channels) samples, or the same flattened, and return the frames consumed.

        That is fewer than given only when the queue is full: poll, then push the rest.
        """
        samples = np.asarray(block)
        if not np.can_cast(samples.dtype, self._dtype, "same_kind" if self._dtype.kind == "f" else "safe"):
            raise InputError(f"this stream takes {self._dtype} samples, not {samples.dtype}")
        if samples.shape[1:] not in ((), (self._channels,)) or samples.size % self._channels:
            raise InputError(
                f"a block must be whole frames of {self._channels} channels, not {samples.shape}"
            )
        return self._stream.push(np.ascontiguousarray(samples, self._dtype))

    def poll(self) -> list[StreamHit]:
        """Return every waiting hit, oldest first."""
        hits = []
        for index, channel, p_hit, verdict, bits, peak_hz, grade in iter(self._stream.poll, None):
            flags = tuple(Flag(bits).words) if bits else ()
            hits.append(
                StreamHit(index, channel, p_hit, _VERDICTS[verdict], flags, peak_hz, str(GRADES[grade]))
            )
        return hits

    def flush(self) -> list[StreamHit]:
        """Score any record that is still open, as at the end of acquisition, and return every waiting hit."""
        hits = []
        while not self._stream.flush():
            hits += self.poll()
        return hits + self.poll()
