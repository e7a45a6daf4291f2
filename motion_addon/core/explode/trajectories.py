"""Where the pieces of an exploding mesh stand, and where they fly."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..animation.track import Keys
from ..geometry.vectors import UP, Array, cross, dot, norm, perpendicular, reject, unit


@dataclass(frozen=True)
class Flight:
    """What differs from piece to piece. `piece_motion.stage` turns it into motion."""

    centre: Array
    course: Array
    """The direction, times the piece's fraction of the distance."""
    axis: Array
    spin: Array
    """The piece's fraction of the spin."""
    order: Array
    """From 0 for the first to leave to 1 for the last. A trigger gives a Progress instead."""
    rise: Array
    """The upward part of the course. This and the fields below only serve a landing."""
    drop: Array
    """How far its centre is above where it comes to rest."""
    tilt: Array
    """The turn about its axis that lays it flat."""
    depth: Array
    """How far it then reaches below its centre."""


def draw_random_values(count: int, seed: int) -> Array:
    """Five numbers from 0 to 1 for each piece. Uniform draws are the same in every numpy."""
    first, second = (np.random.Generator(np.random.PCG64(key)) for key in (seed, [seed, 1]))
    return np.column_stack([first.random((count, 4)), second.random(count)])


def fly(
    centres: Array, directions: Array, random_values: Array, randomness: float, order: Array
) -> Flight:
    """`randomness` is the largest fraction of its distance and spin that a piece may lose."""
    height = 2 * random_values[:, 0] - 1
    azimuth = 2 * np.pi * random_values[:, 1]
    radius = np.sqrt(1 - height**2)
    axis = np.column_stack([radius * np.cos(azimuth), radius * np.sin(azimuth), height])
    distance, spin = (1 - randomness * random_values[:, 2:4]).T
    course = directions * distance[:, None]
    zeros = np.zeros(len(centres))
    return Flight(
        centres, course, axis, spin, order, rise=zeros, drop=zeros, tilt=zeros, depth=zeros
    )


def landing(flight: Flight, flat: Array, reaches: Array, up: Array, heights: Array) -> Flight:
    """The same flights, ending on a floor that lies `heights` below the centres.

    `flat` is each piece's thin direction, and `reaches` how far it goes against and along that.
    """
    is_upright = flat @ up >= 0
    top = np.where(is_upright[:, None], flat, -flat)
    depth = np.where(is_upright, reaches[:, 0], reaches[:, 1])
    horizontal_axis = unit(reject(flight.axis, up), perpendicular(up), shortest=1e-6)
    hinge = cross(top, up)
    tilt = np.arctan2(norm(hinge), dot(top, up))[:, 0]
    axis = unit(hinge, horizontal_axis, shortest=1e-6)
    drop = np.maximum(heights - depth, 0.0)
    return replace(flight, axis=axis, rise=flight.course @ up, drop=drop, tilt=tilt, depth=depth)


def middle(points: Array) -> Array:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def spread(offsets: Array) -> Array:
    """Directions that keep the proportions of an assembly. The farthest has length 1."""
    return np.asarray(offsets / max(float(norm(offsets).max()), 1e-30))


def facing(normals: Array, outward: Array) -> Array:
    """Directions along the normals. A closed piece has no normal, so it goes outward."""
    return unit(normals, unit(outward, UP))


def progress_keys(start: float, end: float, *, bang: bool = True, inward: bool = False) -> Keys:
    """Two keys from 0 to 1, or back if `inward`. A bang starts fast and slows evenly to a stop."""
    values = np.array([0, 2 / 3, 1, 1] if bang else [0, 1 / 3, 2 / 3, 1])
    frames = np.linspace(start, end, 4)
    controls = np.column_stack([frames, 1 - values if inward else values])
    first, leaving, arriving, last = controls
    outer_handle = np.array([frames[1] - start, 0.0])
    points = np.array([first, last])
    left = np.array([first - outer_handle, arriving])
    right = np.array([leaving, last + outer_handle])
    return Keys(points, left, right, np.zeros(2, dtype=bool))
