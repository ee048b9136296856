"""What is struck: a concrete plate, perhaps with an overlay and a round crack."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Layer:
    thickness_m: float
    wave_speed_m_s: float
    density_kg_m3: float


@dataclass(frozen=True)
class Crack:
    """Parallel to the surface, and centred under the blow. Its depth is below the top of the concrete."""

    depth_m: float
    radius_m: float = math.inf
    contact: float = 0.0


@dataclass(frozen=True)
class Plate:
    concrete: Layer
    poisson_ratio: float = 0.2
    overlay: Layer | None = None
    crack: Crack | None = None

    @property
    def layers(self) -> tuple[Layer, ...]:
        """From the top down."""
        return (self.overlay, self.concrete) if self.overlay else (self.concrete,)

    @property
    def thickness_m(self) -> float:
        return sum(layer.thickness_m for layer in self.layers)

    @property
    def shear_share(self) -> float:
        """The shear modulus over the P-wave modulus."""
        return (1 - 2 * self.poisson_ratio) / (2 - 2 * self.poisson_ratio)

    @property
    def shear_speed_m_s(self) -> float:
        """In the slowest layer."""
        return math.sqrt(self.shear_share) * min(layer.wave_speed_m_s for layer in self.layers)

    @property
    def cover_m(self) -> float:
        """From the struck surface down to the crack, or through the plate if there is none."""
        overlay_m = self.overlay.thickness_m if self.overlay else 0.0
        return overlay_m + (self.crack.depth_m if self.crack else self.concrete.thickness_m)

    @property
    def crack_stiffness_per_m(self) -> float:
        """Traction for each metre of slip, over the concrete's modulus."""
        contact = self.crack.contact if self.crack else 0.0
        return contact / (1 - contact) / self.concrete.thickness_m

    @property
    def lowest_resonance_hz(self) -> float:
        """A low estimate, which bounds how long the plate can ring."""
        speed_m_s = self.shear_speed_m_s
        through_hz = speed_m_s / (4 * self.thickness_m)
        if not self.crack:
            return through_hz
        if math.isinf(self.crack.radius_m):
            sliding_hz = speed_m_s * math.sqrt(self.crack_stiffness_per_m / self.cover_m) / (2 * math.pi)
            return min(through_hz, sliding_hz or math.inf)
        # The thinner side bends as a clamped disc, whose support gives as if the disc were wider.
        leaf_m = min(self.cover_m, self.thickness_m - self.cover_m)
        bending_hz = 0.66 * speed_m_s * leaf_m / (self.crack.radius_m + leaf_m) ** 2
        return min(through_hz, bending_hz)
