"""A performance: how far a hand pulled a spring's rest position, as rows of frame, x, y and z."""

from __future__ import annotations

import numpy as np

from ..animation.fitting import finest_step
from ..animation.track import Track
from ..geometry.vectors import Array


def pull_track(rows: Array) -> Track:
    """Straight lines between the rows. Two on one frame are a jump, and outside them it is 0."""
    step = finest_step(rows[:, 0])
    ticks = np.round(rows[:, 0] / step)
    firsts = np.flatnonzero(np.diff(ticks, prepend=-np.inf))
    lasts = np.append(firsts[1:], len(rows)) - 1
    nothing = np.zeros((1, 3))
    starts = np.vstack([nothing, rows[lasts[:-1], 1:]])
    ends = np.vstack([nothing, rows[firsts[1:], 1:]])
    controls = starts[:, None] + np.linspace(0.0, 1.0, 4)[:, None] * (ends - starts)[:, None]
    frames = ticks[firsts] * step
    return Track(np.append(frames[0] - 1, frames), controls, nothing[0], np.full(3, 1e-6))


def recorded_over(old: Array, new: Array) -> Array:
    """The new performance, and as much of the old as lies before and after it."""
    if not len(old):
        return new
    start, end = new[0, 0], new[-1, 0]
    held = pull_track(old)(np.array([start, end]))
    before, after = old[old[:, 0] < start], old[old[:, 0] > end]
    joins = [[start, *held[0]]] * bool(len(before)), [[end, *held[1]]] * bool(len(after))
    return np.array([*before, *joins[0], *new, *joins[1], *after])
