"""The cues that direct a walk, and the turn of the view toward an object and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array
from ..remarks import remark
from .camera import Gaze
from .controller import STEP

# In radians: a look that misses by less is not worth a remark.
_NOTICEABLE_MISS = math.radians(2)


class Cue(NamedTuple):
    action: str
    """PAUSE, SPEED, HOLD, RIDE or LOOK."""
    distance: float
    """Along the path, as seen from above."""
    value: float
    """The speed, the seconds that a pause or a whole look lasts, or the time when a hold ends."""


class Look(NamedTuple):
    name: str
    start: float
    turn: float
    """The seconds that it takes to turn toward the target, and again to turn back."""
    hold: float
    points: Array
    """(rows, 3): where the target is at each row of the take."""


def with_looks(eyes: Array, view: Array, looks: Sequence[Look], gaze: Gaze, limit: float) -> Array:
    """The rows of yaw and pitch in `view`, blended toward each target by a smootherstep.

    A look that overlaps an earlier one is blended over it. `limit` is the pitch limit.
    """
    view = view.copy()
    seconds = np.arange(len(view)) * STEP
    for look in sorted(looks, key=lambda look: look.start):
        inside = np.minimum(seconds - look.start, look.start + 2 * look.turn + look.hold - seconds)
        rows = np.flatnonzero(inside > 0)
        if not len(rows):
            continue
        x, y, z = (look.points[rows] - eyes[rows]).T
        yaws = np.unwrap(np.arctan2(-x, y)) - gaze.heading
        # The view goes the short way round, as judged when it has turned halfway.
        middle = min(round(look.turn / 2 / STEP), len(rows) - 1)
        yaws -= math.tau * round((yaws[middle] - view[rows[middle], 0]) / math.tau)
        wanted = np.arctan2(z, np.hypot(x, y)) - gaze.pitch
        pitches = np.clip(wanted, *gaze.pitch_range(limit))
        t = np.minimum(inside[rows] / look.turn, 1.0)
        weights = t**3 * (10 - 15 * t + 6 * t * t)
        if np.abs(weights * (wanted - pitches)).max() > _NOTICEABLE_MISS:
            remark(f'The Pitch Limit keeps the view from reaching "{look.name}". Raise it.')
        view[rows] += weights[:, None] * (np.column_stack([yaws, pitches]) - view[rows])
    return view
