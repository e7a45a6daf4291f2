"""Where the pieces of an exploding mesh stand, and where they fly."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..animation.track import Keys
from ..geometry.vectors import UP, Array, cross, dot, norm, perpendicular, reject, unit


@dataclass(frozen=True)
class Flight:
    """What differs from piece to piece. `piece_motion.stage` says what becomes of it."""

    centre: Array
    course: Array
    """The direction, times the piece's share of the distance."""
    axis: Array
    spin: Array
    """Its share of the spin."""
    order: Array
    """From 0 for the first to leave to 1 for the last."""
    rise: Array
    """The upward part of the course. This and the rest only serve a landing."""
    drop: Array
    tilt: Array
    """The turn about its axis that lays it flat."""
    depth: Array
    """How far it then reaches below its centre."""


def draw_random_values(count: int, seed: int) -> Array:
    """Five numbers from 0 to 1 for each piece. Plain uniform ones are alike in every numpy."""
    first, second = (np.random.Generator(np.random.PCG64(key)) for key in (seed, [seed, 1]))
    return np.column_stack([first.random((count, 4)), second.random(count)])


def fly(
    centres: Array, directions: Array, random_values: Array, randomness: float, order: Array
) -> Flight:
    """`randomness` is the largest share of its distance and spin that a piece may lose."""
    height, around = 2 * random_values[:, 0] - 1, 2 * np.pi * random_values[:, 1]
    across = np.sqrt(1 - height**2)
    axis = np.column_stack([across * np.cos(around), across * np.sin(around), height])
    shares, unused = 1 - randomness * random_values[:, 2:4], np.zeros(len(centres))
    course = directions * shares[:, :1]
    return Flight(centres, course, axis, shares[:, 1], order, unused, unused, unused, unused)


def landing(flight: Flight, flat: Array, reaches: Array, up: Array, heights: Array) -> Flight:
    """The same flights, ending on a floor that lies `heights` below the centres.

    `flat` is each piece's thin direction, and `reaches` how far it goes against and along that.
    """
    is_upright = flat @ up >= 0
    top = np.where(is_upright[:, None], flat, -flat)
    depth = np.where(is_upright, reaches[:, 0], reaches[:, 1])
    level = unit(reject(flight.axis, up), perpendicular(up), shortest=1e-6)
    hinge = cross(top, up)
    tilt = np.arctan2(norm(hinge), dot(top, up))[:, 0]
    axis, drop = unit(hinge, level, shortest=1e-6), np.maximum(heights - depth, 0.0)
    return replace(flight, axis=axis, rise=flight.course @ up, drop=drop, tilt=tilt, depth=depth)


def middle(points: Array) -> Array:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def spread(offsets: Array) -> Array:
    """Directions that keep the proportions of an assembly. The farthest has length 1."""
    return np.asarray(offsets / max(float(norm(offsets).max()), 1e-30))


def facing(normals: Array, outward: Array) -> Array:
    """A closed piece faces no way, so it goes outward."""
    return unit(normals, unit(outward, UP))


def ranked(values: Array) -> Array:
    """From 0 for the least to 1 for the greatest. Values that hardly differ are all 0."""
    extent = float(np.ptp(values))
    if extent <= 1e-6 * float(np.abs(values).max()):
        return np.zeros(len(values))
    return np.asarray((values - values.min()) / extent)


def progress_keys(start: float, end: float, *, bang: bool = True, inward: bool = False) -> Keys:
    """From 0 to 1, or back. A bang is fastest at first, and slows evenly to a stop."""
    values = np.array([0, 2 / 3, 1, 1] if bang else [0, 1 / 3, 2 / 3, 1])
    frames = np.linspace(start, end, 4)
    controls = np.column_stack([frames, 1 - values if inward else values])
    points, outer = controls[[0, 3]], np.array([frames[1] - start, 0.0])
    left, right = (
        np.array([points[0] - outer, controls[2]]),
        np.array([controls[1], points[1] + outer]),
    )
    return Keys(points, left, right, np.zeros(2, dtype=bool))
