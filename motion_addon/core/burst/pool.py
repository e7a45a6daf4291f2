"""An object pool: as few objects as there are particles alive at once, and keys that reuse them.

Particles get their objects, or slots, by greedy interval partitioning in order of birth.
"""

from __future__ import annotations

import heapq
import math

import numpy as np

from ..animation.fitting import finest_step, fit
from ..animation.layers import LOCATION, NO_OFFSET, SCALE
from ..animation.track import Track
from ..animation.transforms import HIDDEN
from ..geometry.vectors import FLOAT32_EPSILON, Array
from ..jobs import Job, finish, nth_of
from .particles import ParticleParams, Particles, poses

# In frames. A life that ends this close to a birth counts as over by then, despite rounding.
ROUNDING = 1e-3
_LIVES_PER_FIT = 32
_TOLERANCE = 1e-3
_CHANNELS = len(NO_OFFSET)


def peak(particles: Particles) -> int:
    """The greatest number of particles that are alive at once."""
    births = np.sort(particles.birth)
    dead = np.searchsorted(np.sort(_deaths(particles)), births, side="right")
    return int((np.arange(1, len(births) + 1) - dead).max(initial=0))


def assign(particles: Particles) -> list[list[int]]:
    """The particles of each slot, in turn. Each takes the slot that has been free the longest."""
    slots: list[list[int]] = [[] for _ in range(peak(particles))]
    # A heap of the frame at which each slot is free again.
    free = [(-np.inf, slot) for slot in range(len(slots))]
    deaths = _deaths(particles).tolist()
    for index in np.argsort(particles.birth, kind="stable").tolist():
        _, slot = free[0]
        slots[slot].append(index)
        heapq.heapreplace(free, (deaths[index], slot))
    return slots


def slot_tracks(particles: Particles, params: ParticleParams, fps: float) -> Job[list[Track]]:
    """Location, quaternion and scale for each slot."""
    instant = _instant(particles)
    firsts = range(0, len(particles), _LIVES_PER_FIT)
    lives = []
    for index, first in enumerate(firsts):
        batch = particles[first : first + _LIVES_PER_FIT]
        lives += yield from nth_of(_life_tracks(batch, params, fps, instant), index, len(firsts))
    return [_joined([lives[index] for index in slot], instant) for slot in assign(particles)]


def estimated_keys(particles: Particles, params: ParticleParams, fps: float) -> int:
    """About how many keys `slot_tracks` leads to, judged from a sample of the particles."""
    sample = particles[:: math.ceil(len(particles) / _LIVES_PER_FIT)]
    lives = finish(_life_tracks(sample, params, fps, _instant(particles)))
    keys = sum(len(keys.points) for life in lives for keys in life.keys_of(slice(None)))
    return keys * len(particles) // len(sample)


def _instant(particles: Particles) -> float:
    """The shortest time between two keys."""
    return finest_step(np.append(particles.birth, particles.birth + particles.life))


def _deaths(particles: Particles) -> Array:
    return np.asarray(particles.birth + particles.life - ROUNDING)


def _life_tracks(
    particles: Particles, params: ParticleParams, fps: float, instant: float
) -> Job[list[Track]]:
    """A track for each particle, which moves until an instant before its death.

    All are fitted together over the shortest lifetime, and then stretched to their own.
    """
    shortest = float(particles.life.min())
    start = float(np.ceil(np.abs(particles.birth).max()))
    pieces = int(np.clip(shortest / instant // 2, 1, 4))
    cuts = start + np.linspace(0.0, shortest - instant, pieces + 1)

    def motion(frames: Array) -> Array:
        positions, turns, sizes = poses(particles, params, (frames - start) / shortest, fps)
        sizes = np.repeat(np.maximum(sizes, HIDDEN), 3, axis=2)
        return np.concatenate([positions, turns, sizes], axis=2).reshape(len(frames), -1)

    def tolerance(rows: Array) -> Array:
        rows = rows.reshape(len(rows), -1, _CHANNELS)
        positions = rows[..., LOCATION]
        allowed = np.full(rows.shape[1:], _TOLERANCE)
        noise = max(4 * FLOAT32_EPSILON * np.abs(positions).max(), 1e-9)
        allowed[:, LOCATION] = max(_TOLERANCE / 10 * np.ptp(positions, axis=0).max(), noise)
        allowed[:, SCALE] *= rows[..., SCALE].max()
        return allowed.ravel()

    track = yield from fit(motion, cuts, tolerance)
    lives = []
    for index, (birth, life) in enumerate(zip(particles.birth, particles.life, strict=True)):
        own = track.part(slice(_CHANNELS * index, _CHANNELS * (index + 1)))
        frames = birth + (own.frames - start) * life / shortest
        # It holds its last pose, so that the jump falls on its death.
        lives.append(
            Track(frames, own.controls, own.last, own.tolerance).then(birth + life, own.last)
        )
    return lives


def _joined(lives: list[Track], instant: float) -> Track:
    """One slot's track.

    Between lives, the object is hidden. It waits where it died and then where it is born next, so
    that motion blur leaves no streak between the two.
    """
    frames, controls = [], []

    def wait_hidden(frame: float, row: Array) -> None:
        frames.append([frame])
        controls.append(np.tile(_hidden(row), (1, 4, 1)))

    death = None
    for before, life in zip([None, *lives], lives, strict=False):
        birth, first = life.frames[0], life.controls[0, 0]
        if before is None or death is None:
            wait_hidden(birth - 1, first)
        elif birth - death >= instant:
            wait_hidden(death, before.last)
            if birth - death >= 2 * instant:
                wait_hidden((death + birth) / 2, first)
        frames.append(life.frames[:-1].tolist())
        controls.append(life.controls)
        death = life.frames[-1]
    tolerance = np.min([life.tolerance for life in lives], axis=0)
    edges = np.append(np.concatenate(frames), lives[-1].frames[-1])
    return Track(edges, np.concatenate(controls), _hidden(lives[-1].last), tolerance)


def _hidden(row: Array) -> Array:
    return np.append(row[: SCALE.start], np.full(3, HIDDEN))
