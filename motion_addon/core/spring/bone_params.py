"""What describes a spring on bones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array
from .oscillator import DampedSpring
from .skeleton import MAX_BEND


class Profile(NamedTuple):
    """A factor along a chain, which is 1 at the root."""

    middle: float = 1.0
    tip: float = 1.0

    def at(self, fractions: Array) -> Array:
        return np.interp(fractions, [0.0, 0.5, 1.0], [1.0, self.middle, self.tip])


class Hinge(NamedTuple):
    """Rods turn only about their X."""

    backward: bool = True
    forward: bool = True


class Cloth(NamedTuple):
    stretch: float = 0.2
    """How much wider than at rest the cloth between two chains may get."""
    is_closed: bool | None = None
    """Whether the last chain is linked to the first. If None, their distance decides."""


class Flesh(NamedTuple):
    max_offset: float
    squash: float = 0.0


class Felt(NamedTuple):
    """How much of its character's travel a chain feels. The speeds are per second."""

    share: float = 1.0
    max_speed: float = np.inf
    max_turn_speed: float = np.inf


_EVEN = Profile()


@dataclass(frozen=True)
class BoneSpringParams:
    spring: DampedSpring
    falloff: float = 0.0
    drag: float = 0.0
    stretch: float = 0.0
    angle_limit: float = MAX_BEND
    radius_profile: Profile = _EVEN
    stiffness_profile: Profile = _EVEN
    limit_profile: Profile = _EVEN
    hinge: Hinge | None = None
    cloth: Cloth | None = None
    self_collision: bool = False
    flesh: Flesh | None = None
    radius: float = 0.0
    """For contacts between bones. Obstacles have their own."""
    friction: float = 0.0

    @property
    def joins_trees(self) -> bool:
        return bool(self.cloth or self.self_collision)
