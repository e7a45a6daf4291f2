"""A layer is a keyed transform that is mixed into an object's own."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..geometry.vectors import Array
from .fitting import scale_tolerance, travel_tolerance
from .track import Track
from .transforms import axes_and_lengths

LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
NO_OFFSET = np.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0])
TOLERANCE = 1e-4


class Mix(Enum):
    """The values are the mix modes of Blender's Copy Transforms constraint."""

    LOCAL = "AFTER"
    """An offset along the object's own axes, which adds no shear."""
    WORLD = "BEFORE_SPLIT"
    """An offset along the world's axes, turning about the object's origin. It scales along the
    object's own axes."""
    REPLACE = "REPLACE"


@dataclass(frozen=True)
class Layer:
    mix: Mix
    track: Track
    """Location, quaternion and scale."""
    repeats: bool = False
    end: float | None = None
    """The frame at which the move is over, if the track goes on beyond it."""


@dataclass(frozen=True, kw_only=True)
class DelayedLayer(Layer):
    """Another layer's motion at another time, so that their keys are worked out only once."""

    original: Layer
    delay: float

    @classmethod
    def of(cls, original: Layer, delay: float, end: float) -> DelayedLayer:
        track = original.track.delayed(delay)
        return cls(original.mix, track, original.repeats, end, original=original, delay=delay)


def layer_tolerance(rows: Array) -> Array:
    """The error allowed in each channel. A quaternion changes by half the angle."""
    return np.concatenate(
        [
            travel_tolerance(rows[:, LOCATION], TOLERANCE),
            np.full(4, TOLERANCE / 2),
            scale_tolerance(rows[:, SCALE], TOLERANCE),
        ]
    )


def mixed(mix: Mix, bases: Array, offsets: Array) -> Array:
    """The matrices once the `offsets` are mixed in."""
    if mix is Mix.REPLACE:
        return offsets
    results = bases.copy()
    if mix is Mix.LOCAL:
        axes, lengths = axes_and_lengths(bases)
        results[:, :3, :3] = axes @ offsets[:, :3, :3] * lengths[:, None]
        results[:, :3, 3:] += bases[:, :3, :3] @ offsets[:, :3, 3:]
    else:
        turns, sizes = axes_and_lengths(offsets)
        results[:, :3, :3] = turns @ bases[:, :3, :3] * sizes[:, None]
        results[:, :3, 3:] += offsets[:, :3, 3:]
    return results


def unmix(mix: Mix, results: Array, offsets: Array) -> Array:
    """The matrices that give `results` once the `offsets` are mixed in."""
    turns, sizes = axes_and_lengths(offsets)
    inverse = np.swapaxes(turns, 1, 2)
    bases = results.copy()
    if mix is Mix.LOCAL:
        axes, lengths = axes_and_lengths(results)
        bases[:, :3, :3] = axes @ inverse * (lengths / sizes)[:, None]
        bases[:, :3, 3:] -= bases[:, :3, :3] @ offsets[:, :3, 3:]
    else:
        bases[:, :3, :3] = inverse @ results[:, :3, :3] / sizes[:, None]
        bases[:, :3, 3:] -= offsets[:, :3, 3:]
    return bases
