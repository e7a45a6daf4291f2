"""When each piece lets go, and how fast it starts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, norm, unit
from .bodies import Bodies

NEVER = np.iinfo(np.int32).max
"""The step at which a piece that stays standing lets go."""

# As fractions of a piece's added speed: how much goes sideways, and how fast its rim turns.
_SCATTER, _SPIN = 0.35, 0.5


class Launch(NamedTuple):
    """For each piece, in world space and per second."""

    velocity: Array
    spin: Array


def with_collapse(bodies: Bodies, steps: Array, is_fixed: Array, is_grounded: Array) -> Array:
    """The steps of release, brought forward for pieces that nothing holds up any more.

    A piece stands while standing pieces join it to one that is fixed or on the ground. Of a part
    that never had such a piece, as a pane in the air, the largest remainder stands.
    """
    steps = np.where(is_fixed, NEVER, steps)
    holds, count = is_fixed | is_grounded, len(bodies)
    parts = bodies.groups(np.ones(count, dtype=bool))
    floats = np.bincount(parts, holds, count)[parts] == 0
    for step in np.unique(steps[steps < NEVER]):
        stands = steps > step
        groups = bodies.groups(stands)
        sizes = np.bincount(groups, bodies.volumes * stands, count)[groups]
        largest = np.zeros(count)
        np.maximum.at(largest, parts, sizes)
        is_held = np.bincount(groups, holds & stands, count)[groups] > 0
        steps[stands & ~np.where(floats, sizes == largest[parts], is_held)] = step
    return steps


def thrown(arms: Array, radii: Array, push: Array, blast: float, seed: int) -> Launch:
    """From an impact's `push` on each piece, and a blast from the point where `arms` start."""
    random = np.random.Generator(np.random.PCG64([seed, 5]))
    strengths = random.uniform(0.5, 1.1, (len(arms), 1))
    wobble, axes = unit(random.normal(size=(2, len(arms), 3)))
    # Pieces that are faster the farther out they are do not run into each other.
    outward = (unit(arms) + arms / max(norm(arms).mean(), 1e-30)) / 2 + _SCATTER * wobble
    velocity = strengths * push + (_SCATTER * norm(push) + blast * (1 + strengths) / 2) * outward
    sizes = np.maximum(radii, np.median(radii))[:, None]
    return Launch(velocity, _SPIN * norm(velocity) / sizes * axes)


def surface_velocities(points: Array, velocities: Array, centres: Array) -> Array:
    """At each centre, a blend of the nearest points' velocities (Shepard's method)."""
    step = 1 + len(points) // 2000
    middle = points.mean(axis=0)
    points, centres = points[::step] - middle, centres - middle
    squares = norm(centres) ** 2 - 2 * centres @ points.T + norm(points).T ** 2
    weights = (np.maximum(squares, 0) / squares.max() + 1e-9) ** -2
    return np.asarray(weights @ velocities[::step] / weights.sum(axis=1, keepdims=True))
