"""The planes that a strand's points must stay in front of, and their terms in its system."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Array
from .banded import DIAGONAL, FORCE, Banded

# The columns of `ContactPlanes.on_joints`, each weighted by the contacts' forces.
WEIGHT, NORMAL, TRAVEL = 0, slice(1, 4), slice(4, 7)

_COLUMNS = 7
_BOTH_JOINTS = np.arange(2 * _COLUMNS)
_ONES = np.ones(3)


class ContactPlanes(NamedTuple):
    """For each plane, the point at `fraction` along `link` keeps `normal @ point >= offset`."""

    link: Array
    fraction: Array
    normal: Array
    offset: Array
    travel: Array
    """How far the surface moves during the step."""

    @classmethod
    def joined(cls, parts: Sequence[ContactPlanes | None]) -> ContactPlanes | None:
        """All the planes in one set, or None if there are none."""
        present = [part for part in parts if part is not None and len(part.link)]
        if len(present) < 2:
            return present[0] if present else None
        return ContactPlanes(*map(np.concatenate, zip(*present, strict=True)))

    def select(self, mask: Array) -> ContactPlanes:
        return ContactPlanes(*(values[mask] for values in self))

    def gaps(self, joints: Array) -> Array:
        """Each point's signed distance from its plane, which is negative behind it."""
        start = joints.take(self.link, axis=0)
        points = start + self.fraction[:, None] * (joints.take(self.link + 1, axis=0) - start)
        return np.asarray((points * self.normal) @ _ONES - self.offset)

    def add_springs(self, system: Banded, stiffness: Array, force: Array) -> None:
        on_link_end = self.fraction[:, None] * self.normal
        gradient = np.concatenate([self.normal - on_link_end, on_link_end], axis=1)
        system.add_springs(self.link, gradient, stiffness, force)

    def at_planes(self, by_joint: Array) -> Array:
        """The value of each point's nearest joint."""
        return np.asarray(by_joint.take(self.link + (self.fraction > 0.5)))

    def on_joints(self, forces: Array, joints: int) -> Array:
        """Sum the contacts by joint. Each is shared between the two joints of its link."""
        values = np.empty((len(forces), _COLUMNS))
        values[:, WEIGHT], values[:, NORMAL], values[:, TRAVEL] = 1.0, self.normal, self.travel
        values *= forces[:, None]
        on_link_end = self.fraction[:, None] * values
        shared = np.concatenate([values - on_link_end, on_link_end], axis=1)
        slots = _COLUMNS * self.link[:, None] + _BOTH_JOINTS
        return np.bincount(slots.ravel(), shared.ravel(), _COLUMNS * joints).reshape(-1, _COLUMNS)


class LevelPlanes(ContactPlanes):
    """A floor, as one plane under each joint in order. Its terms need no scattering."""

    __slots__ = ()

    def gaps(self, joints: Array) -> Array:
        return np.asarray(joints[:, 2] - self.offset)

    def add_springs(self, system: Banded, stiffness: Array, force: Array) -> None:
        system.rows[:, DIAGONAL.stop - 1] += stiffness
        system.rows[:, FORCE.stop - 1] += force

    def at_planes(self, by_joint: Array) -> Array:
        return by_joint

    def on_joints(self, forces: Array, joints: int) -> Array:
        sums = np.zeros((joints, _COLUMNS))
        sums[:, WEIGHT] = sums[:, NORMAL.stop - 1] = forces
        return sums
