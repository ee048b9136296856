"""The default method: a network that learnt from simulated waves what a crack at each depth sounds like.

A hit is a defect by either of two routes. By its *signs*, it is more like the real decks' damage, which is mostly
shallow, than like sound concrete. By its *echo*, it and its neighbours hear a deep crack at one depth. With no sound
reference the network judges the hit *alone*, and decides only where it is sure.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.depths import DEPTH_SHARES, IS_DEEP, depth_shares
from deckwave.echo.methods.referenced import Called, ReferencedMethod, Weighed
from deckwave.echo.verdicts.comparison import Compared
from deckwave.echo.verdicts.neighbours import Neighbourhoods
from deckwave.echo.verdicts.odds import logit, sigmoid
from deckwave.echo.verdicts.verdicts import DEEP_SHARE
from deckwave.errors import ModelError
from deckwave.models.file import ModelFile, naming_model

NETWORK_KIND = "physics-network"
KINDS = np.array(["", "shallow", "deep"], object)
_P_HIT, _BY_SIGNS, _AT_DEPTH = 0, 1, slice(2, None)
SUREST_ECHO_LOGIT = 2.0  # no real label bears this route out, so it is never near certain
FEWEST_SOUND_SHARE = 0.4
_HITS_AT_ONCE = 1 << 14  # the network's inputs take 620 bytes a hit


def by_either_route(
    by_signs: NDArray[Any],
    by_echo: NDArray[Any],
    own: NDArray[Any],
    near: Neighbourhoods,
    pooling: NDArray[Any],
) -> NDArray[Any]:
    """Return logits with neighbours weighed in. `by_echo` has them already; `own` is the logit of `p_hit`."""
    trust = near.trust[near.point]
    with np.errstate(invalid="ignore"):
        either = np.logaddexp(near.pooled(by_signs, pooling), by_echo.clip(max=SUREST_ECHO_LOGIT))
    return np.asarray(trust * either + (1 - trust) * near.at_points(own)[near.point])


class PhysicsMethod(ReferencedMethod):
    def __init__(self, model: ModelFile, device: str) -> None:
        super().__init__(model, device)
        with naming_model(model.name):
            self._echo_route = model.core.numbers("echo_route")
            outputs = self._answers(np.zeros((1, self.front_end.width), np.float32), None, np.nan).shape[1]
            if len(self._echo_route) != 2 or outputs != 2 + len(DEPTH_SHARES):
                raise ModelError("it is damaged: its settings are incomplete")

    def _answers(
        self, signatures: NDArray[Any], reference: _core.Reference | None, thickness_hz: float
    ) -> NDArray[np.float32]:
        parts = np.array_split(signatures, 1 + len(signatures) // _HITS_AT_ONCE)
        inputs = (_core.compare_for_network(part, reference, thickness_hz)[1] for part in parts)
        return np.vstack([self._runner.weigh(part) for part in inputs])

    def _answers_alone(
        self, signatures: NDArray[Any], doubtful: _core.Reference | None, thickness_hz: float
    ) -> NDArray[np.float32]:
        answers = self._answers(signatures, None, thickness_hz)
        if doubtful:
            answers[:, _P_HIT] = sigmoid(logit(answers[:, _P_HIT].astype(float)) + doubtful.suspicion)
        return answers

    def _if_decided(self, p_defect: NDArray[Any]) -> NDArray[Any]:
        sound_below, defect_from = self.model.core.undecided_range
        return np.where((p_defect < sound_below) | (p_defect >= defect_from), p_defect, np.nan)

    def alone(
        self, signatures: NDArray[Any], reference: _core.Reference | None, thickness_hz: float
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        p_hit = self._answers(signatures, reference, thickness_hz)[:, _P_HIT]
        if not reference:
            p_hit = self._if_decided(p_hit)
        elif reference.doubtful:
            p_alone = self._answers_alone(signatures, reference, thickness_hz)[:, _P_HIT]
            p_hit = np.where(p_hit >= self.threshold, p_hit, self._if_decided(p_alone))
        return _core.compare(signatures, reference, thickness_hz)[0], p_hit

    def weigh(self, measurements: Measurements, compared: Compared, near: Neighbourhoods) -> Weighed:
        answers = np.full((len(measurements), 2 + len(DEPTH_SHARES)), np.nan, np.float32)
        alone = answers[
            : 0 if all(section.has_sound_reference for section in compared.sections) else None
        ].copy()
        for section in compared.sections:
            hits = section.hits[compared.found["scorable"][section.hits]]
            if section.reference:
                answers[hits] = self._answers(
                    measurements.inputs_of(hits), section.reference, section.thickness_hz
                )
            if not section.has_sound_reference:
                alone[hits] = self._answers_alone(
                    measurements.inputs_of(hits), section.reference, section.thickness_hz
                )
        p_hit, by_signs = answers[:, _P_HIT].astype(float), answers[:, _BY_SIGNS].astype(float)
        at_depth, (scale, bias) = answers[:, _AT_DEPTH], self._echo_route
        by_echo = scale * near.agreed(at_depth[:, IS_DEEP]) + bias
        logits = by_either_route(by_signs, by_echo, logit(p_hit), near, self.pooling)
        for section in (section for section in compared.sections if section.source == "survey"):
            self._hold_back_if_mostly_bad(logits, section.hits)
        if not len(alone):
            return Weighed(p_hit, logits, at_depth)

        # To be worse than a doubtful reference is damning, but to be like it says nothing.
        p_alone = alone[:, _P_HIT].astype(float)
        is_alone = ~np.isnan(p_alone)
        by_physics = logit(self._if_decided(sigmoid(near.smoothed(logit(p_alone)))))
        logits = np.where(is_alone & ~(sigmoid(logits) >= self.threshold), by_physics, logits)
        p_hit = np.where(is_alone & ~(p_hit >= self.threshold), p_alone, p_hit)
        return Weighed(p_hit, logits, np.where(is_alone[:, None], alone[:, _AT_DEPTH], at_depth))

    def _hold_back_if_mostly_bad(self, logits: NDArray[Any], hits: NDArray[np.intp]) -> None:
        """A reference rests on a third of its survey or more, so with little sound ground it is partly damage."""
        own, limit = logits[hits], logit(self.threshold)
        if np.mean(own < limit) < FEWEST_SOUND_SHARE:
            logits[hits[(own < limit) & (own + self.shift_logit >= limit)]] = np.nan

    def columns(self, called: Called) -> dict[str, NDArray[Any]]:
        assert called.weighed.at_depth is not None
        (stated_m, thickness_hz, speed_m_s), (_, modes) = called.plates(), called.modes()
        shares = depth_shares(called.weighed.at_depth, called.is_defect, called.near)
        # Where the thickness is not known, the network's shares are of a usual deck's.
        heard_m = _core.echo_depth_m(np.nan_to_num(thickness_hz, nan=_core.USUAL_THICKNESS_HZ), speed_m_s)
        depths_m = shares * np.where(np.isnan(stated_m), heard_m, stated_m)
        kinds = KINDS[(shares[0] > 0).astype(int) + (shares[0] > DEEP_SHARE)]
        shares[:, np.isnan(thickness_hz)] = np.nan
        is_sound = ~np.isnan(called.weighed.logits) & ~called.is_defect
        own_hz = np.where(is_sound, called.compared.found["thickness_hz"], np.nan)
        return {
            **modes,
            "defect_kind": kinds,
            **dict(zip(("depth_m", "depth_low_m", "depth_high_m"), depths_m.round(4), strict=True)),
            **dict(zip(("depth_share", "depth_low_share", "depth_high_share"), shares.round(3), strict=True)),
            "measured_thickness_m": _core.echo_depth_m(own_hz, speed_m_s).round(4),
            "thickness_hz": thickness_hz,
        }
