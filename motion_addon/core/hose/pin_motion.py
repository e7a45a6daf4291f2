"""Tell from a rope's pins whether it is under way at its start, and where a shot is cut.

Pins are (steps, pins, 3).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, dot, norm
from ..physics.timesteps import LEAD_IN, Steps

# A move that departs from those around it by this fraction of the rope's length is a cut.
_CUT = 0.25
# The moves around it are those of this many frames to each side.
_FRAMES_AROUND = 2


class PinMotion(NamedTuple):
    velocity: Array
    acceleration: Array


def at_start(pins: Array, steps: Steps) -> PinMotion | None:
    """The motion that goes on from before the start, if any. The pins include the lead-in.

    Pins that only set off at the start, or that arrive there by a cut, count as at rest.
    """
    if steps.loop:
        velocity = (pins[-1] - pins[0]) * steps.fps / (steps.end - steps.start)
        return PinMotion(velocity, 0 * velocity) if velocity.any() else None
    start, per_frame = steps.simulated.start, steps.per_frame
    moves = np.diff(pins[: start + 2 * per_frame + 1 : per_frame], axis=0) * steps.fps
    changes = np.diff(moves, axis=0) * steps.fps
    first_move = (pins[start + 1] - pins[start]) / steps.seconds
    velocity = _continued(np.median(moves[:LEAD_IN], axis=0), first_move)
    acceleration = _continued(changes[0], _continued(changes[LEAD_IN - 2], changes[-1]))
    return PinMotion(velocity, acceleration) if velocity.any() else None


def cuts(pins: Array, frames: Array, seconds: float, length: float) -> dict[float, PinMotion]:
    """By the frame at which each cut ends, the motion after it. Speed alone is no cut."""
    moves = np.diff(pins, axis=0)
    around = max(round(_FRAMES_AROUND / (frames[1] - frames[0])), 1)
    long_moves = np.flatnonzero(np.abs(moves).max(axis=(1, 2)) > _CUT * length).tolist()
    padded = np.pad(moves, ((around, around), (0, 0), (0, 0)), "reflect") if long_moves else moves
    found = {}
    for index in long_moves:
        nearby = padded[index : index + 2 * around + 1]
        if np.abs(moves[index] - np.median(nearby, axis=0)).max() > _CUT * length:
            velocity = np.median(nearby[around + 1 :], axis=0) / seconds
            found[float(frames[index + 1])] = PinMotion(velocity, 0 * velocity)
    return found


def _continued(before: Array, after: Array) -> Array:
    """`after`, or as much of it as is no more than twice what there was `before`, as in minmod."""
    share = 2 * dot(before, after) / np.maximum(norm(after) ** 2, 1e-30)
    return np.asarray(np.clip(share, 0.0, 1.0) * after)
