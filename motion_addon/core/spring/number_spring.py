"""Plain numbers that spring."""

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
    plain: Track,
    spring: DampedSpring | ClassicSpring,
    fps: float,
    span: tuple[float, float],
    influence: Track | None,
    *,
    loop: bool,
) -> Job[Track]:
    """Over all the frames of `plain`. Outside `span` the numbers stay as they are."""
    start, end = span
    inside = merge_cuts(np.array([start, end if loop else end + 1.0]), plain.frames)
    goal = yield from subrange(fit(plain, inside, lambda _: plain.tolerance), 0.0, 0.3)
    response = spring.follow(goal, fps, loop=loop)

    def sprung(frames: Array) -> Array:
        weight = (fade(frames, end) * (frames >= start))[:, None]
        weight = weight * influence(frames) if influence else weight
        values = plain(frames)
        return np.asarray(values + weight * (response(np.minimum(frames, end + 1)) - values))

    cuts = merge_cuts(plain.frames, spring.corners(goal, fps, loop=loop))
    fitting = fit(sprung, cuts, lambda rows: travel_tolerance(rows, TOLERANCE))
    return (yield from subrange(fitting, 0.3, 1.0))
