"""Spheres and tapered capsules as analytic colliders.

A tapered capsule is the union of all spheres between two end spheres, with centre and radius
changing linearly. With both ends in one place it is a sphere. Its distance has a closed form, so a
`CapsuleSet` answers for all points and all capsules in a few array operations.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..animation.fitting import MotionFunction
from ..geometry.vectors import Array, cross, norm, perpendicular, reject, unit
from .collision import Contacts

# The columns of a capsule's row. SIDE is any direction that turns with the capsule and is not
# along it. It tells how the surface spins, which matters to friction.
START, END, RADII, SIDE = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 11)

# Frames are rounded to this many parts, so that a step is found among those prepared ahead.
_TICKS_PER_FRAME = 2**20
_STEPS_AHEAD = 128
# Where the radius changes faster than this along the axis, one end sphere holds the other.
_MAX_SLOPE = 1 - 1e-9
_ONES = np.ones(3)
_X = np.array([1.0, 0.0, 0.0])


class Capsule:
    """One moving capsule, as a `Collider`."""

    def __init__(self, rows: MotionFunction) -> None:
        """`rows` maps frames to rows of START, END, RADII and SIDE, in world space."""
        self.rows = rows

    @classmethod
    def still(cls, row: Array) -> Self:
        return cls(lambda frames: np.tile(row, (len(frames), 1)))

    @property
    def bounds(self) -> None:
        return None

    @functools.cached_property
    def _alone(self) -> CapsuleSet:
        return CapsuleSet([self])

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        return self._alone.closest(points, reach, before, frame)[0]

    def sweep(
        self, old: Array, new: Array, min_move: float, before: float, frame: float
    ) -> Contacts:
        """A capsule lies wholly behind each plane that `closest` gives, so that misses nothing."""
        return Contacts.nothing()


class _Poses(NamedTuple):
    """All capsules at one time. Each runs from `start` along the Y of its `axes`."""

    start: Array
    axes: Array
    """(capsules, 3, 3): rows of X, Y and Z."""
    shape: Array
    """(capsules, 4): length, first radius, change of radius, and tangent of the taper's angle."""
    largest_radius: Array
    ends: Array
    """(capsules, 2, 3)"""


class CapsuleSet:
    def __init__(self, capsules: Sequence[Capsule]) -> None:
        self._capsules = capsules
        self._index_of_tick: dict[int, int] = {}

    def closest(
        self, points: Array, reach: Array, before: float, frame: float
    ) -> tuple[Contacts, Array]:
        """As `Collider.closest` for every capsule, and the index of each contact's capsule.

        The contacts are sorted by capsule, and then by point.
        """
        old, new = self._poses(before, frame)
        travel = norm(new.ends - old.ends).max(axis=1)
        growth = np.maximum(old.largest_radius, new.largest_radius)[:, None]
        # A capsule that is scaled to nothing blocks nothing.
        within = (reach + (growth + travel)) * (growth > 0)
        is_near = _squared_distances_to_axes(points, old) < within * within
        # `nonzero` takes several times as long on a table as on a row.
        capsule, index = np.divmod(is_near.ravel().nonzero()[0], len(points))
        if not len(index):
            return Contacts.nothing(), index

        old_axes, new_axes = old.axes.take(capsule, axis=0), new.axes.take(capsule, axis=0)
        old_start = old.start.take(capsule, axis=0)
        local = np.einsum("nij,nj->ni", old_axes, points.take(index, axis=0) - old_start)
        length, radius, widening, taper = old.shape.take(capsule, axis=0).T
        aside = np.hypot(local[:, 0], local[:, 2])
        along = np.minimum(np.maximum(local[:, 1] + taper * aside, 0.0), length)
        fraction = along / length
        local[:, 1] -= along
        outward = unit(local, _X)

        old_point = np.einsum("ni,nij->nj", outward, old_axes)
        old_point *= (radius + fraction * widening)[:, None]
        old_point += old_start + along[:, None] * old_axes[:, 1]
        length, radius, widening, _ = new.shape.take(capsule, axis=0).T
        normal = np.einsum("ni,nij->nj", outward, new_axes)
        point = normal * (radius + fraction * widening)[:, None]
        point += new.start.take(capsule, axis=0) + (fraction * length)[:, None] * new_axes[:, 1]
        return Contacts(index, point, normal, point - old_point), capsule

    def _poses(self, before: float, frame: float) -> tuple[_Poses, _Poses]:
        first, second = round(before * _TICKS_PER_FRAME), round(frame * _TICKS_PER_FRAME)
        if first not in self._index_of_tick or second not in self._index_of_tick:
            self._prepare(before, frame)
        old, new = self._index_of_tick[first], self._index_of_tick[second]
        return _Poses(*[v[old] for v in self._ahead]), _Poses(*[v[new] for v in self._ahead])

    def _prepare(self, before: float, frame: float) -> None:
        """Simulations take even steps, and many of them cost hardly more here than one."""
        later = frame + (frame - before) * np.arange(_STEPS_AHEAD if frame > before else 1)
        ticks = np.rint(np.append(before, later) * _TICKS_PER_FRAME)
        frames = ticks / _TICKS_PER_FRAME
        self._ahead = _poses(np.stack([capsule.rows(frames) for capsule in self._capsules], axis=1))
        self._index_of_tick = {int(tick): index for index, tick in enumerate(ticks.tolist())}


def _poses(rows: Array) -> _Poses:
    start, end, radii = rows[..., START], rows[..., END], rows[..., RADII]
    side = unit(rows[..., SIDE], _X)
    # A sphere has no axis. It keeps one that is fixed in the world as far as its side allows.
    y = unit(end - start, unit(cross(np.array([0.36, 0.48, 0.8]), side), perpendicular(side)))
    x = unit(reject(side, y), perpendicular(y), shortest=1e-6)
    length = np.maximum(norm(end - start)[..., 0], 1e-12)
    widening = radii[..., 1] - radii[..., 0]
    slope = np.clip(widening / length, -_MAX_SLOPE, _MAX_SLOPE)
    shape = np.stack([length, radii[..., 0], widening, slope / np.sqrt(1 - slope**2)], axis=-1)
    axes = np.stack([x, y, cross(x, y)], axis=-2)
    return _Poses(start, axes, shape, radii.max(axis=-1), np.stack([start, end], axis=-2))


def _squared_distances_to_axes(points: Array, poses: _Poses) -> Array:
    """(capsules, points), by matrix products, about an origin near the points."""
    start, direction = poses.start - points[0], poses.axes[:, 1]
    # With a point as (x, y, z, 1, |p|²), both terms below are linear in it.
    lifted = np.ones((5, len(points)))
    np.subtract(points.T, points[0, :, None], out=lifted[:3])
    lifted[4] = _ONES @ (lifted[:3] * lifted[:3])
    rows = np.zeros((2, len(start), 5))
    rows[0, :, :3], rows[0, :, 3] = direction, -(start * direction) @ _ONES
    rows[1, :, :3], rows[1, :, 3], rows[1, :, 4] = -2 * start, (start * start) @ _ONES, 1.0
    along, squares = rows @ lifted
    clamped = np.minimum(np.maximum(along, 0.0), poses.shape[:, :1])
    along *= -2
    along += clamped
    along *= clamped
    return np.asarray(squares + along)
