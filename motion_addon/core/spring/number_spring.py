"""A spring on animated numbers, which chases their unsprung values."""

from __future__ import annotations

import numpy as np

from ..animation.fitting import fit, merge_cuts, travel_tolerance
from ..animation.layers import TOLERANCE
from ..animation.track import Track
from ..geometry.vectors import Array
from ..jobs import Job, subrange
from ..physics.timesteps import fade
from .oscillator import ClassicSpring, DampedSpring


def sprung_numbers(
    unsprung: Track,
    spring: DampedSpring | ClassicSpring,
    fps: float,
    span: tuple[float, float],
    influence: Track | None,
    *,
    loop: bool,
) -> Job[Track]:
    """A track over all frames of `unsprung`, which it equals outside the frames of `span`."""
    start, end = span
    span_cuts = merge_cuts(np.array([start, end if loop else end + 1.0]), unsprung.frames)
    goal = yield from subrange(fit(unsprung, span_cuts, lambda _: unsprung.tolerance), 0.0, 0.3)
    response = spring.follow(goal, fps, loop=loop)

    def sprung(frames: Array) -> Array:
        weight = (fade(frames, end) * (frames >= start))[:, None]
        if influence:
            weight = weight * influence(frames)
        values = unsprung(frames)
        return np.asarray(values + weight * (response(np.minimum(frames, end + 1)) - values))

    cuts = merge_cuts(unsprung.frames, spring.corners(goal, fps, loop=loop))
    fitting = fit(sprung, cuts, lambda rows: travel_tolerance(rows, TOLERANCE))
    return (yield from subrange(fitting, 0.3, 1.0))
