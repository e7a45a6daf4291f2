"""Where two obstacles leave a strand no room, such as between a foot and the floor.

Obstacles never give way, so obeying both would take an infinite force. Instead the one that moves
less is the *support*, and the other the *intruder*. The pinched part of the strand ignores the
intruder until it is clear of it again, and is gripped against the support meanwhile. It so stays
where it is, and cannot leave on the intruder's far side.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Array, dot
from ..contacts import ESCAPE_SLOPE, ObstacleContacts

OPPOSED = -0.5
"""The cosine between two normals below which they pinch. A wider wedge pushes the strand out."""

# The lack of room that counts as a pinch, in radii. A solve's own penetration is smaller.
_MIN_SQUEEZE = 0.06
# A support is at most this many radii from the strand's surface.
_SUPPORT_REACH = 1.0


class Grips(NamedTuple):
    """Planes that hold samples on their support: `normal @ sample >= offset`."""

    sample: Array
    normal: Array
    offset: Array
    travel: Array
    """That of the support."""


class _Surfaces(NamedTuple):
    """By surface and sample. The last surface is whatever other link the sample lies on."""

    gap: Array
    """Of the sample if it stayed where it is. It is infinite with no surface in reach."""
    normal: Array
    travel: Array


class Pinches:
    UNKNOWN = -1
    """Stands for the collider of a pinch that has no one intruder."""

    def __init__(self, colliders: int, radii: Array, spacing: float) -> None:
        """`radii` are those of the samples, which are `spacing` apart."""
        self._radii = radii
        self._spacing = spacing
        self.is_pinched = np.zeros((colliders, len(radii)), dtype=bool)
        """By intruder and sample."""
        self.frames: defaultdict[int, set[int]] = defaultdict(set)
        """By intruder, the frames on which it has pinched."""

    def record(self, collider: int, frame: float) -> None:
        self.frames[collider].add(round(frame))

    def relieve(
        self,
        contacts: ObstacleContacts,
        samples: Array,
        rests: Array | None,
        clearances: Array,
        frame: float,
    ) -> Grips | None:
        """Lower the clearances, by collider and sample, so that all can be kept.

        `rests` has for each sample the normal of another link that it lies on, or else zero.
        """
        gaps = contacts.heights(samples[contacts.sphere]) - self._radii[contacts.sphere]
        is_pushed = gaps < -_MIN_SQUEEZE / 2 * self._radii[0]
        if not (is_pushed.any() or self.is_pinched.any()):
            return None
        surfaces = self._surfaces(contacts, gaps, rests)
        self._find_new(surfaces, contacts.collider[is_pushed], contacts.sphere[is_pushed])
        if not self.is_pinched.any():
            return None
        is_touching = surfaces.gap[:-1] < 0
        support = self._supports(surfaces, is_touching & self.is_pinched.any(axis=1, keepdims=True))
        is_supported = support.gap < _SUPPORT_REACH * self._radii
        # A sheet that has passed right through faces as the support does, and must come back first.
        is_beyond = dot(surfaces.normal[:-1], support.normal)[..., 0] > -OPPOSED
        is_beyond = (is_beyond | np.isinf(surfaces.gap[:-1])) & is_supported
        self.is_pinched &= is_touching | is_beyond
        for collider in np.flatnonzero(self.is_pinched.any(axis=1)).tolist():
            pinched = self.is_pinched[collider]
            # Inside the intruder, the nearest surfaces of neighbouring samples may face any way.
            is_held = is_supported | (surfaces.gap[collider] < -self._radii)
            pinched |= _runs_that_hold(pinched, is_touching[collider] & (is_held | pinched))
            if (pinched & is_touching[collider]).any():
                self.record(collider, frame)
                escape = self._escape(pinched, surfaces.gap[collider])
                clearances[collider] = np.minimum(clearances[collider], escape)
        clearances[self.is_pinched] = -np.inf

        gripped = np.flatnonzero((self.is_pinched & is_touching).any(axis=0) & is_supported)
        normal = support.normal[gripped]
        # The sample may still be pushed out to its radius, but can rise no farther.
        ceiling = dot(samples[gripped], normal)[:, 0] + np.maximum(-support.gap[gripped], 0.0)
        return Grips(gripped, -normal, -ceiling, support.travel[gripped])

    def _surfaces(self, contacts: ObstacleContacts, gaps: Array, rests: Array | None) -> _Surfaces:
        shape = len(self.is_pinched) + 1, len(self._radii)
        surfaces = _Surfaces(np.full(shape, np.inf), np.zeros((*shape, 3)), np.zeros((*shape, 3)))
        columns = gaps, contacts.normal, contacts.surface_motion
        for table, values in zip(surfaces, columns, strict=True):
            table[contacts.collider, contacts.sphere] = values
        if rests is not None:
            surfaces.gap[-1, rests.any(axis=1)] = 0.0
            surfaces.normal[-1] = rests
        return surfaces

    def _find_new(self, surfaces: _Surfaces, collider: Array, sample: Array) -> None:
        """Compare each contact that pushes with every other surface at its sample."""
        is_free = np.pad(~self.is_pinched, ((0, 1), (0, 0)), constant_values=True)
        gap, normal, travel = (values[:, sample] for values in surfaces)
        own = collider, np.arange(len(sample))
        is_squeeze = dot(normal, normal[own])[..., 0] < OPPOSED
        is_squeeze &= gap + gap[own] < -_MIN_SQUEEZE * self._radii[0]
        is_squeeze &= is_free[:, sample] & is_free[collider, sample]
        other, row = np.nonzero(is_squeeze)
        # Of two that advance alike, the upper one intrudes, and what stands still gives support.
        advance = dot(travel, normal)[..., 0] - 1e-6 * self._radii[0] * normal[..., 2]
        advance -= 1e6 * self._radii[0] * ~is_moving(travel, self._radii[0])
        advance[-1] = -np.inf
        intruder = np.where(advance[other, row] > advance[own][row], other, collider[row])
        self.is_pinched[intruder, sample[row]] = True

    def _supports(self, surfaces: _Surfaces, is_intruding: Array) -> _Surfaces:
        """For each sample, the nearest surface that is no intruder."""
        gaps = surfaces.gap.copy()
        # An intruder may be a support too, elsewhere along the strand.
        beside = self.is_pinched.copy()
        for collider in np.flatnonzero(is_intruding.any(axis=1)).tolist():
            beside[collider] |= _runs_that_hold(beside[collider], is_intruding[collider])
        gaps[:-1][beside] = np.inf
        nearest = gaps.argmin(axis=0), np.arange(len(self._radii))
        return _Surfaces(gaps[nearest], surfaces.normal[nearest], surfaces.travel[nearest])

    def _escape(self, is_pinched: Array, gaps: Array) -> Array:
        """Beside a pinch, as beside a pin that is inside an obstacle, the strand climbs out."""
        pinched = np.flatnonzero(is_pinched)
        heights = np.maximum(gaps[pinched], -2 * self._radii[pinched]) + self._radii[pinched]
        distances = self._spacing * np.abs(np.arange(len(gaps)) - pinched[:, None])
        return np.asarray((heights[:, None] + ESCAPE_SLOPE * distances).min(axis=0))


def is_moving(travel: Array, radius: float) -> Array:
    """Whether surfaces travel by more than the rounding of their positions."""
    return np.asarray(np.abs(travel).max(axis=-1) > 1e-6 * radius)


def _runs_that_hold(seeds: Array, flags: Array) -> Array:
    """Those runs of consecutive flags in which there is a seed."""
    run = np.cumsum(~flags)
    return np.asarray(flags & np.isin(run, run[seeds & flags]))
