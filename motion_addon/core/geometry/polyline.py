"""Points joined by straight lines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .vectors import Array, norm


def link_lengths(points: Array) -> Array:
    return np.asarray(norm(np.diff(points, axis=-2))[..., 0])


def distances(points: Array) -> Array:
    """From the first point to each, along the line."""
    return np.append(0.0, np.cumsum(link_lengths(points)))


def interpolate(at: Array, places: Array, rows: Array) -> Array:
    """As `np.interp`, for each column of rows that are given at increasing `places`."""
    return np.column_stack([np.interp(at, places, column) for column in rows.T])


def resample(points: Array, links: int) -> Array:
    """`links` + 1 points that are evenly spaced along the line."""
    along = distances(points)
    return interpolate(np.linspace(0.0, along[-1], links + 1), along, points)


@dataclass(frozen=True)
class Line:
    points: Array
    """A closed line ends where it starts."""
    tilts: Array
    closed: bool
