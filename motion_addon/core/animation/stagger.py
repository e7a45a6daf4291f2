"""Staggering: when each of many objects, pieces or particles starts to move.

A *rank* is a place in a queue, from 0. *Steps* say how many delays after the first one each starts.
They are ranks, or else in proportion to a *distance*, so that equal distances start together.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.vectors import Array, norm
from .easing import time_to_reach

# Places closer than this fraction of their extent count as equal, so rounding never reorders a row.
_TIE_TOLERANCE = 1e-5
# A group that is thinner than this fraction of its width is flat, and has its edges round its rim.
_FLAT = 0.1
_SPACING_SAMPLES = 32


def natural_key(name: str) -> list[Any]:
    """Sorts "Card.2" before "Card.10"."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def ranks_by_name(names: Sequence[str]) -> Array:
    return np.argsort(sorted(range(len(names)), key=lambda index: natural_key(names[index])))


def ranks_at_random(count: int, seed: int) -> Array:
    return ranks_of(np.random.RandomState(seed).random_sample(count))


def ranks_along(positions: Array, axis: int) -> Array:
    return ranks_of(_merge_ties(positions[:, axis], positions))


def ranks_outward(positions: Array) -> Array:
    return ranks_of(_merge_ties(distances_from(positions, positions.mean(axis=0)), positions))


def distances_from(positions: Array, origin: Array) -> Array:
    return np.asarray(norm(positions - origin)[:, 0])


def distances_inward(positions: Array) -> Array:
    """From the nearest side of the box round a row, a wall or a block, however that is turned."""
    offsets = positions - positions.mean(axis=0)
    frames = [np.eye(3), np.linalg.svd(offsets.T @ offsets)[0]]
    frames += [_along_corner(offsets, frames[1])]
    # Principal axes are arbitrary for a square, so the frame that gives the tightest box is used.
    along = min((offsets @ axes for axes in frames), key=_box_measure)
    extents = np.ptp(along, axis=0)
    depths = np.minimum(along - along.min(axis=0), along.max(axis=0) - along)
    gap = _spacing(positions)
    is_deep = (extents >= _FLAT * extents.max()) | (extents > 1.5 * gap)
    return np.asarray(depths[:, is_deep].min(axis=1))


def fractions(distances: Array, ease: str = "LINEAR") -> Array:
    """From 0 for the least distance to 1 for the greatest. If they hardly differ, all are 0."""
    extent = float(np.ptp(distances))
    if extent <= 1e-6 * float(np.abs(distances).max()):
        return np.zeros(len(distances))
    return time_to_reach(ease, (distances - distances.min()) / extent)


def steps_by_distance(distances: Array, positions: Array) -> Array:
    """One step is the usual gap between neighbours, but there are no more steps than in a queue."""
    groups = _merge_ties(distances, positions)
    merged = (np.bincount(groups, distances) / np.bincount(groups))[groups]
    extent = float(np.ptp(merged))
    if not extent:
        return np.zeros(len(distances))
    return np.asarray(
        (merged - merged.min()) / max(_spacing(positions), extent / (len(merged) - 1))
    )


def paced(steps: Array, ease: str) -> Array:
    """Steps from 0, with the same first and last, for a wave that advances by this ease."""
    return steps if ease == "LINEAR" or not len(steps) else fractions(steps, ease) * steps.max()


def within_total(count: float, duration: float, total: float) -> tuple[float, float]:
    """The duration and the delay with which the last one ends after `total`."""
    if count <= 1 or total <= duration:
        return total, 0.0
    return duration, (total - duration) / (count - 1)


def ranks_of(values: Array) -> Array:
    return np.argsort(np.argsort(values, kind="stable"))


def _merge_ties(values: Array, positions: Array) -> Array:
    """Whole numbers in the order of the values, equal for values that nearly are."""
    order = np.argsort(values)
    is_step = np.diff(values[order]) > _TIE_TOLERANCE * np.ptp(positions, axis=0).max()
    return np.asarray(np.append(0, np.cumsum(is_step))[np.argsort(order)])


def _spacing(positions: Array) -> float:
    """The median distance from one of a few positions to its nearest neighbour."""
    chosen = positions[:: 1 + len(positions) // _SPACING_SAMPLES]
    gaps = norm(chosen[:, None] - positions)[..., 0]
    gaps[gaps <= _TIE_TOLERANCE * gaps.max()] = gaps.max()
    return float(np.median(gaps.min(axis=1)))


def _along_corner(offsets: Array, principal: Array) -> Array:
    """The principal axes, turned so that the farthest position is the corner of a square."""
    x, y, _ = offsets[norm(offsets).argmax()] @ principal
    angle = np.arctan2(y, x) - np.pi / 4
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(principal @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _box_measure(along: Array) -> float:
    return float(np.ptp(along, axis=0).sum())
