"""Where the pieces of an exploding mesh stand, and how they fly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import UP, Array, unit
from .track import Keys


@dataclass(frozen=True)
class Flight:
    """Each piece's whole journey, from progress 0 to 1."""

    travel: Array
    axis: Array
    angle: Array


def centres_and_normals(corner_positions: Array, sizes: Array) -> tuple[Array, Array]:
    """Of polygons given as consecutive runs of corners. A polygon with no area has normal 0."""
    starts = np.cumsum(sizes) - sizes
    centres = np.add.reduceat(corner_positions, starts) / sizes[:, None]
    spokes = corner_positions - np.repeat(centres, sizes, axis=0)
    following = np.arange(len(spokes)) + 1
    following[starts + sizes - 1] = starts
    areas = np.add.reduceat(np.cross(spokes, spokes[following]), starts)
    return centres, unit(areas, shortest=1e-24)


def outward(centres: Array) -> Array:
    """The direction of each piece from the middle of them all."""
    return unit(centres - (centres.min(axis=0) + centres.max(axis=0)) / 2)


def fly(directions: Array, *, distance: float, spin: float, randomness: float, seed: int) -> Flight:
    """`randomness` is the largest share of its distance and spin that a piece may lose."""
    # Plain uniform draws, a row per piece, are the same in every numpy version.
    draws = np.random.Generator(np.random.PCG64(seed)).random((len(directions), 4))
    height, around = 2 * draws[:, 0] - 1, 2 * np.pi * draws[:, 1]
    across = np.sqrt(1 - height**2)
    axis = np.column_stack([across * np.cos(around), across * np.sin(around), height])
    shares = 1 - randomness * draws[:, 2:]
    return Flight(unit(directions, UP) * distance * shares[:, :1], axis, spin * shares[:, 1])


def progress_keys(start: float, end: float) -> Keys:
    """From 0 to 1 with a bang: fastest at first, and slowing evenly to a stop."""
    points = np.array([[start, 0.0], [end, 1.0]])
    third = (end - start) / 3
    left, right = points - [third, 0.0], points + np.array([[third, 2 / 3], [third, 0.0]])
    return Keys(points, left, right, np.zeros(2, dtype=bool))
