"""As few objects as there are particles alive at once, and the keys that reuse them."""

from __future__ import annotations

import heapq

import numpy as np

from ..animation.fitting import finest_step, fit
from ..animation.layers import LOCATION, SCALE
from ..animation.track import Track
from ..animation.transforms import HIDDEN
from ..geometry.vectors import FLOAT32_EPSILON, Array
from ..jobs import Job, nth_of
from .particles import ParticleParams, Particles, poses

# In frames. A life that ends this close to a birth ends at it, whatever rounding says.
ROUNDING = 1e-3
_LIVES_PER_FIT = 32
_TOLERANCE = 1e-3


def peak(particles: Particles) -> int:
    """The most that are alive at once."""
    births = np.sort(particles.birth)
    dead = np.searchsorted(np.sort(_deaths(particles)), births, side="right")
    return int((np.arange(1, len(births) + 1) - dead).max(initial=0))


def assign(particles: Particles) -> list[list[int]]:
    """The particles of each slot, in turn. Each takes the slot that has been free the longest."""
    slots: list[list[int]] = [[] for _ in range(peak(particles))]
    free = [(-np.inf, slot) for slot in range(len(slots))]
    deaths = _deaths(particles).tolist()
    for index in np.argsort(particles.birth, kind="stable").tolist():
        slots[free[0][1]].append(index)
        heapq.heapreplace(free, (deaths[index], free[0][1]))
    return slots


def slot_tracks(particles: Particles, air: ParticleParams, fps: float) -> Job[list[Track]]:
    """Location, quaternion and scale for each slot."""
    instant = finest_step(np.append(particles.birth, particles.birth + particles.life))
    firsts = range(0, len(particles), _LIVES_PER_FIT)
    lives = []
    for index, first in enumerate(firsts):
        some = particles[first : first + _LIVES_PER_FIT]
        lives += yield from nth_of(_lives(some, air, fps, instant), index, len(firsts))
    return [_joined([lives[index] for index in slot], instant) for slot in assign(particles)]


def _deaths(particles: Particles) -> Array:
    return np.asarray(particles.birth + particles.life - ROUNDING)


def _lives(
    particles: Particles, air: ParticleParams, fps: float, instant: float
) -> Job[list[Track]]:
    """Each up to an instant before its death. They are fitted together, as the shortest."""
    shortest = float(particles.life.min())
    start = float(np.ceil(np.abs(particles.birth).max()))
    pieces = int(np.clip(shortest / instant // 2, 1, 4))
    cuts = start + np.linspace(0.0, shortest - instant, pieces + 1)

    def motion(frames: Array) -> Array:
        positions, turns, sizes = poses(particles, air, (frames - start) / shortest, fps)
        sizes = np.repeat(np.maximum(sizes, HIDDEN), 3, axis=2)
        return np.concatenate([positions, turns, sizes], axis=2).reshape(len(frames), -1)

    def tolerance(rows: Array) -> Array:
        rows = rows.reshape(len(rows), -1, 10)
        places, allowed = rows[..., LOCATION], np.full(rows.shape[1:], _TOLERANCE)
        noise = max(4 * FLOAT32_EPSILON * np.abs(places).max(), 1e-9)
        allowed[:, LOCATION] = max(_TOLERANCE / 10 * np.ptp(places, axis=0).max(), noise)
        allowed[:, SCALE] *= rows[..., SCALE].max()
        return allowed.ravel()

    track = yield from fit(motion, cuts, tolerance)
    lives = []
    for index, (birth, life) in enumerate(zip(particles.birth, particles.life, strict=True)):
        own = track.part(slice(10 * index, 10 * index + 10))
        frames = birth + (own.frames - start) * life / shortest
        # It holds its last pose, so that the jump falls on its death.
        lives.append(
            Track(frames, own.controls, own.last, own.tolerance).then(birth + life, own.last)
        )
    return lives


def _joined(lives: list[Track], instant: float) -> Track:
    """While it is hidden, it waits where it died and then where it is born, so no blur trails."""
    frames, controls = [], []

    def hold(frame: float, row: Array) -> None:
        frames.append([frame])
        controls.append(np.tile(_hidden(row), (1, 4, 1)))

    death = None
    for before, life in zip([None, *lives], lives, strict=False):
        birth, first = life.frames[0], life.controls[0, 0]
        if before is None or death is None:
            hold(birth - 1, first)
        elif birth - death >= instant:
            hold(death, before.last)
            if birth - death >= 2 * instant:
                hold((death + birth) / 2, first)
        frames.append(life.frames[:-1].tolist())
        controls.append(life.controls)
        death = life.frames[-1]
    tolerance = np.min([life.tolerance for life in lives], axis=0)
    edges = np.append(np.concatenate(frames), lives[-1].frames[-1])
    return Track(edges, np.concatenate(controls), _hidden(lives[-1].last), tolerance)


def _hidden(row: Array) -> Array:
    return np.append(row[: SCALE.start], np.full(3, HIDDEN))
