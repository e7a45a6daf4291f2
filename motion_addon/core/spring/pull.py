"""A performance: how far the user pulled a spring's goal, as rows of frame, x, y and z."""

from __future__ import annotations

import numpy as np

from ..animation.fitting import finest_step
from ..animation.track import Track
from ..geometry.vectors import Array

_FRAME, _OFFSET = 0, slice(1, 4)


def pull_track(rows: Array) -> Track:
    """Interpolate the rows linearly, with 0 outside them. Two rows on one frame make a jump."""
    step = finest_step(rows[:, _FRAME])
    ticks = np.round(rows[:, _FRAME] / step)
    # The first and the last of each run of rows that fall on one tick.
    firsts = np.flatnonzero(np.diff(ticks, prepend=-np.inf))
    lasts = np.append(firsts[1:], len(rows)) - 1
    zero = np.zeros((1, 3))
    starts = np.vstack([zero, rows[lasts[:-1], _OFFSET]])
    ends = np.vstack([zero, rows[firsts[1:], _OFFSET]])
    controls = starts[:, None] + np.linspace(0.0, 1.0, 4)[:, None] * (ends - starts)[:, None]
    frames = ticks[firsts] * step
    return Track(np.append(frames[0] - 1, frames), controls, zero[0], np.full(3, 1e-6))


def recorded_over(old: Array, new: Array) -> Array:
    """The new performance, and as much of the old as lies before and after it."""
    if not len(old):
        return new
    start, end = new[0, _FRAME], new[-1, _FRAME]
    old_at_start, old_at_end = pull_track(old)(np.array([start, end]))
    before, after = old[old[:, _FRAME] < start], old[old[:, _FRAME] > end]
    parts = [new]
    if len(before):
        parts = [before, np.append(start, old_at_start), new]
    if len(after):
        parts += [np.append(end, old_at_end), after]
    return np.vstack(parts)
