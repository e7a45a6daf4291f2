"""A spring on animated numbers, which chases their unsprung values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..animation.fitting import fit, merge_cuts, travel_tolerance
from ..animation.layers import TOLERANCE
from ..animation.track import Track
from ..animation.wraps import Rewriting
from ..geometry.vectors import Array, index_before
from ..jobs import Job, subrange
from ..physics.timesteps import fade
from .oscillator import ClassicSpring, DampedSpring


def sprung_numbers(
    unsprung: Track,
    spring: DampedSpring | ClassicSpring,
    fps: float,
    span: tuple[float, float],
    influence: Track | None,
    wraps: Mapping[int, Rewriting],
    *,
    loop: bool,
) -> Job[Track]:
    """A track over all frames of `unsprung`, which it equals outside the frames of `span`.

    `wraps` holds the pieces of `unsprung` at whose end a rotation wraps around. The spring goes the
    short way there, and its lag is added to the wrapped values.
    """
    continuous, signs = _unwrapped(unsprung, wraps)
    start, end = span
    span_cuts = merge_cuts(np.array([start, end if loop else end + 1.0]), unsprung.frames)
    goal = yield from subrange(fit(continuous, span_cuts, lambda _: unsprung.tolerance), 0.0, 0.3)
    response = spring.follow(goal, fps, loop=loop)

    def sprung(frames: Array) -> Array:
        weight = (fade(frames, end) * (frames >= start))[:, None]
        if influence:
            weight = weight * influence(frames)
        lag = response(np.minimum(frames, end + 1)) - continuous(frames)
        sign = signs[index_before(unsprung.frames, frames)]
        return np.asarray(unsprung(frames) + weight * sign * lag)

    cuts = merge_cuts(unsprung.frames, spring.corners(goal, fps, loop=loop))
    fitting = fit(sprung, cuts, lambda rows: travel_tolerance(rows, TOLERANCE))
    return (yield from subrange(fitting, 0.3, 1.0))


def _unwrapped(track: Track, wraps: Mapping[int, Rewriting]) -> tuple[Track, Array]:
    """The track without its wraps, and the sign that this gives the values after each edge."""
    signs: Array = np.ones((len(track.frames), len(track.last)))
    offsets = np.zeros_like(signs)
    for piece, (sign, offset) in wraps.items():
        signs[piece + 1], offsets[piece + 1] = sign, offset
    signs = np.cumprod(signs, axis=0)
    offsets[1:] = np.cumsum(signs[:-1] * offsets[1:], axis=0)
    controls = signs[:-1, None] * track.controls + offsets[:-1, None]
    return replace(track, controls=controls, last=signs[-1] * track.last + offsets[-1]), signs
