"""When a moving trigger first comes within reach of each of many points.

Motion is taken as straight over short legs. Each leg is intersected exactly with the sphere round
each point, so that a fast trigger misses nothing between two frames. A broad phase of bounding
boxes skips the points that a run of legs cannot reach.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..bezier import bernstein
from ..geometry.vectors import Array
from ..jobs import Job, nth_of
from .track import Track

_LEGS_PER_PIECE = 8
_LEGS_AT_ONCE = 32
_POINTS_AT_ONCE = 20_000
# A point that lies exactly at the reach is reached, whatever float32 has made of the two.
_ROUNDING = 1e-6


class Legs(NamedTuple):
    frames: Array
    """(legs, 2): when each begins and ends."""
    points: Array
    """(legs, 2, 3)"""

    @classmethod
    def of(cls, path: Track) -> Legs:
        """From a track of positions. No leg crosses a jump, so a jump touches nothing between."""
        along = np.linspace(0.0, 1.0, _LEGS_PER_PIECE + 1)
        frames = path.frames[:-1, None] + np.diff(path.frames)[:, None] * along
        points = bernstein(along) @ path.controls
        ends = np.stack([frames[:, :-1], frames[:, 1:]], axis=2).reshape(-1, 2)
        places = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 3)
        return cls(
            np.vstack([ends, np.tile(path.frames[-1], 2)]),
            np.concatenate([places, np.tile(path.last, (1, 2, 1))]),
        )


def first_contacts(
    legs: Legs, positions: Callable[[Array], Array], count: int, reach: float
) -> Job[Array]:
    """The frame for each point, or infinity if it is never reached.

    `positions` gives the points at frames of shape (legs, 2), as (legs, 2, count, 3). If they stand
    still, it may give (1, 1, count, 3). It is asked in order of time, and no longer than needed.
    """
    contacts = np.full(count, np.inf)
    reach += _ROUNDING * (reach + float(np.abs(legs.points).max()))
    for first in range(0, len(legs.frames), _LEGS_AT_ONCE):
        frames, trigger = (column[first : first + _LEGS_AT_ONCE] for column in legs)
        points = positions(frames)
        is_near = (points.min(axis=(0, 1)) <= trigger.max(axis=(0, 1)) + reach) & (
            points.max(axis=(0, 1)) >= trigger.min(axis=(0, 1)) - reach
        )
        near = np.flatnonzero(is_near.all(axis=1) & np.isinf(contacts))
        entries = _entries(trigger[:, :, None] - points[:, :, near], reach)
        times = frames[:, :1] + entries * np.diff(frames)
        contacts[near] = np.where(np.isnan(times), np.inf, times).min(axis=0)
        if np.isfinite(contacts).all():
            break
        yield first / len(legs.frames)
    return contacts


def contacts_at_rest(legs: Legs, points: Array, reach: float) -> Job[Array]:
    """`first_contacts` for points that stand still, however many."""
    batches = np.array_split(points, 1 + len(points) // _POINTS_AT_ONCE)
    contacts = []
    for index, batch in enumerate(batches):

        def positions(_frames: Array, batch: Array = batch) -> Array:
            return batch[None, None]

        finding = first_contacts(legs, positions, len(batch), reach)
        contacts.append((yield from nth_of(finding, index, len(batches))))
    return np.concatenate(contacts)


def closest_approaches(legs: Legs, points: Array) -> Array:
    """How near the trigger comes to each point that stands still, to within the sag of a frame."""
    starts, ends = legs.points[::_LEGS_PER_PIECE, 0], legs.points[_LEGS_PER_PIECE - 1 :, 1]
    ends = np.vstack([ends[::_LEGS_PER_PIECE], ends[-1:]])
    least = np.full(len(points), np.inf)
    for start, end in np.unique(np.stack([starts, ends], axis=1), axis=0):
        travel = end - start
        along = np.clip((points - start) @ travel / max(travel @ travel, 1e-30), 0.0, 1.0)
        least = np.minimum(least, np.linalg.norm(start + along[:, None] * travel - points, axis=1))
    return least


def _entries(offsets: Array, reach: float) -> Array:
    """The fraction of each leg at which it enters each sphere, or NaN if it does not."""
    start, travel = offsets[:, 0], offsets[:, 1] - offsets[:, 0]
    outside = np.einsum("...i,...i", start, start) - reach**2
    closing = -np.einsum("...i,...i", start, travel)
    with np.errstate(invalid="ignore", divide="ignore"):
        # The smaller root of the quadratic, in the form that does not cancel.
        root = np.sqrt(closing**2 - np.einsum("...i,...i", travel, travel) * outside)
        along = outside / (closing + root)
        return np.where(outside <= 0, 0.0, np.where((closing > 0) & (along <= 1), along, np.nan))
