"""Step a batch of springy bodies through time, from a settled start or round an exact loop.

Each body obeys M·u'' + C·u' + K·u = load, where u is how far it is from its animation. Steps are
implicit and of second order (BDF2), so they are stable at any stiffness.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from ..geometry.vectors import Array, diagonal, norm, reject, unit
from ..jobs import Job, subrange
from .active_set import InequalityConstraints, Lengths, solve_constraints, solve_lengths
from .timesteps import Steps

BarrierSource: TypeAlias = Callable[[int, int, Array, Array], InequalityConstraints | None]
"""From the last step and this one, u at the last and a guess at this, to what is in the way."""

_LONGEST_TURN = 0.8
_MAX_GUESSES, _GOOD_GUESS = 4, 0.02
_TAUTEST = 10.0
_LENGTH_RANGE = 1 / 3, 3.0
_MAX_SETTLING_STEPS = 1500
_AT_REST = 2e-7
_CLOSED = 2e-6
_MAX_CYCLES, _MAX_IDLE_CYCLES, _REMEMBERED_CYCLES = 60, 8, 8


@dataclass(frozen=True)
class SecondOrderSystem:
    """Matrices are by body, and vectors by step, body, unknown and axis. u is about 1 at most."""

    omega: float
    mass: Array
    damping: Array
    stiffness: Array
    loads: Array
    standing_load: Array
    """What acts before the first step."""
    seam: Array
    """For a loop, each body's rotation from the last step back to the first."""
    barriers: BarrierSource | None = None
    directions: Array | None = None
    """For rods: unit vectors, which must keep their length when u is added."""
    give: Array | float = 0.0
    """How far a unit of tension stretches each."""
    give_seconds: float = 0.0
    """How long that takes."""
    jumps: Mapping[int, Array] = field(default_factory=dict)
    """By step, the change of u when the animation cuts to another place."""


class Solution(NamedTuple):
    offsets: Array
    """u at each simulated step."""
    gap: Array
    """For a loop, by how much u at the end misses u at the start."""


def solve(bodies: SecondOrderSystem, steps: Steps) -> Job[Solution]:
    rest = yield from subrange(_settle(bodies), 0.0, 0.1)
    state = np.stack([rest, rest, 0 * rest, 0 * rest], axis=1)
    if steps.loop:
        return (yield from subrange(_close_loop(bodies, steps.seconds, state), 0.1, 1.0))
    offsets, _ = yield from subrange(_run(bodies, steps.seconds, state), 0.1, 1.0)
    return Solution(offsets, 0 * rest)


class _Implicit:
    """Solves (rate²·M + rate·C + K)·u = load under the constraints."""

    def __init__(self, bodies: SecondOrderSystem, rate: float) -> None:
        self._bodies = bodies
        self._matrix = rate * rate * bodies.mass + rate * bodies.damping + bodies.stiffness
        self._flexibility = np.linalg.inv(self._matrix)
        self._tension = np.zeros(bodies.mass.shape[:2])
        # A rod that is jammed against an obstacle would otherwise tighten without end.
        self._most_tension = _TAUTEST / diagonal(self._flexibility)
        self._is_taut = False
        self._slowness = rate * bodies.give_seconds
        self._give = np.asarray(bodies.give / (1 + self._slowness))
        self._stretches = bool(np.any(bodies.give))

    def __call__(self, last: int, step: int, load: Array, old: Array, guess: Array) -> Array:
        """A result far from the guess may have met what was not looked for, so it is redone."""
        source = self._bodies.barriers
        for _ in range(_MAX_GUESSES if source else 1):
            barriers = source(last, step, old, guess) if source else None
            # Step 0 is the settling.
            if barriers and step == 0:
                barriers = barriers._replace(friction=0 * barriers.friction)
            new = self._solve(step, load, old, guess, barriers)
            if not source or np.abs(new - guess).max() < _GOOD_GUESS:
                break
            guess = new
        return new

    def _solve(
        self,
        step: int,
        load: Array,
        old: Array,
        guess: Array,
        barriers: InequalityConstraints | None,
    ) -> Array:
        if self._bodies.directions is None:
            free = self._flexibility @ load
            return (
                solve_constraints(free, self._flexibility, None, barriers)[0] if barriers else free
            )
        animated = self._bodies.directions[step]
        if self._is_taut:
            load = load - self._tension[..., None] * animated
        free = self._flexibility @ load
        direction = unit(animated + guess, animated)
        target = 1 - np.einsum("bni,bni->bn", direction, animated)
        if self._stretches:
            stretch = norm(self._bodies.directions[max(step - 1, 0)] + old)[..., 0] - 1
            target += self._give * self._tension * (1 + stretch)
            target += stretch * self._slowness / (1 + self._slowness)
        lengths = Lengths(direction, target, self._give)
        if barriers:
            new, push = solve_constraints(free, self._flexibility, lengths, barriers)
        else:
            new, push = solve_lengths(free, self._flexibility, lengths)
        self._follow_tension(np.minimum(np.maximum(self._tension - push, 0.0), self._most_tension))
        if np.abs(new - old).max() > _LONGEST_TURN:
            longest = np.abs(new - old).max(axis=(1, 2), keepdims=True)
            new = old + (new - old) * _LONGEST_TURN / np.maximum(longest, _LONGEST_TURN)
        vectors = animated + new
        result = unit(vectors, direction)
        if self._stretches:
            result *= np.clip(norm(vectors), *_LENGTH_RANGE)
        return np.asarray(result - animated)

    def _follow_tension(self, tension: Array) -> None:
        """A taut rod is stiffer sideways. Steps stay stable only if the matrix knows that."""
        error = np.abs(tension - self._tension) * diagonal(self._flexibility)
        if error.max() > 0.05:
            outdated = error.max(axis=1) > 0.05
            self._tension[outdated], self._is_taut = tension[outdated], True
            stiffening = tension[outdated, :, None] * np.eye(tension.shape[1])
            self._flexibility[outdated] = np.linalg.inv(self._matrix[outdated] + stiffening)


def _settle(bodies: SecondOrderSystem) -> Job[Array]:
    """Let the bodies sink into place, without friction, stopping them after every step."""
    load = bodies.standing_load
    now = np.zeros_like(load)
    if not (load.any() or bodies.barriers):
        return now
    weight = np.abs(load).sum(axis=(1, 2)) / np.abs(bodies.mass).sum(axis=(1, 2))
    rate = 2 * max(bodies.omega, float(np.sqrt(weight.max())))
    implicit = _Implicit(bodies, rate)
    inertia = rate * rate * bodies.mass + rate * bodies.damping
    for count in range(_MAX_SETTLING_STEPS):
        now, before = implicit(0, 0, load + inertia @ now, now, now), now
        if np.abs(now - before).max() < _AT_REST:
            break
        if count % 16 == 15:
            yield count / _MAX_SETTLING_STEPS
    return now


def _run(bodies: SecondOrderSystem, seconds: float, state: Array) -> Job[tuple[Array, Array]]:
    """u at every step, and the last state: u and u' at one step and at the one before."""
    rate = 1.5 / seconds
    implicit = _Implicit(bodies, rate)
    inertia = rate * rate * bodies.mass + rate * bodies.damping
    # What the four parts of the state add to the next step's load.
    history = np.concatenate(
        [k * m for m in (inertia, rate * bodies.mass) for k in (4 / 3, -1 / 3)], axis=2
    )
    now, before, speed, speed_before = state.swapaxes(0, 1)
    offsets = np.empty_like(bodies.loads)
    offsets[0] = now
    for step in range(1, len(offsets)):
        if step in bodies.jumps:
            shift = _jump(bodies, step, now)
            now, before = now + shift, before + shift
        load = bodies.loads[step] + history @ np.concatenate(
            [now, before, speed, speed_before], axis=1
        )
        move = now - before
        last = step if step in bodies.jumps else step - 1
        now, before = implicit(last, step, load, now, now + move), now
        speed, speed_before = rate * (now - before - move / 3), speed
        offsets[step] = now
        if step % 32 == 0:
            yield step / len(offsets)
    return offsets, np.stack([now, before, speed, speed_before], axis=1)


def _jump(bodies: SecondOrderSystem, step: int, now: Array) -> Array:
    """A cut displaces a rod, by less than a quarter turn, but gives it no speed."""
    assert bodies.directions is not None
    shift, (before, after) = bodies.jumps[step], bodies.directions[step - 1 : step + 1]
    old = before + now
    new = unit(old + reject(shift + after - before, unit(old))) * norm(old)
    return np.where(shift.any(axis=(1, 2), keepdims=True), new - after - now, 0.0)


def _close_loop(bodies: SecondOrderSystem, seconds: float, state: Array) -> Job[Solution]:
    """Find the state that one cycle leads back to, by Anderson's acceleration."""
    count = len(state)
    weights = np.array([1, 1, 1 / bodies.omega, 1 / bodies.omega])[:, None, None]
    best = Solution(np.zeros_like(bodies.loads), np.zeros_like(bodies.standing_load))
    least = np.full(count, np.inf)
    ends: list[Array] = []
    misses: list[Array] = []
    idle = 0
    for cycle in range(_MAX_CYCLES):
        running = _run(bodies, seconds, state)
        offsets, end = yield from subrange(running, 1 - 0.7**cycle, 1 - 0.7 ** (cycle + 1))
        end = end @ bodies.seam.swapaxes(1, 2)[:, None]
        miss = ((end - state) * weights).reshape(count, -1)
        size = np.abs(miss).max(axis=1)
        idle = 0 if np.any((size < 0.7 * least) & (least > _CLOSED)) else idle + 1
        better = size < least
        best.offsets[:, better], best.gap[better] = offsets[:, better], (end - state)[better, 0]
        least = np.minimum(least, size)
        if least.max() < _CLOSED or idle == _MAX_IDLE_CYCLES:
            break
        ends = [*ends[-_REMEMBERED_CYCLES:], end.reshape(count, -1)]
        misses = [*misses[-_REMEMBERED_CYCLES:], miss]
        # Contacts make a cycle's end too erratic to extrapolate, except while that is helping.
        trusted = better if bodies.barriers else np.ones(count, dtype=bool)
        state = end - (trusted[:, None] * _correction(ends, misses)).reshape(end.shape)
    return best


def _correction(ends: list[Array], misses: list[Array]) -> Array:
    if len(ends) < 2:
        return np.zeros_like(ends[0])
    changes = np.diff(np.stack(misses, axis=2), axis=2)
    shares = np.linalg.pinv(changes, 1e-6) @ misses[-1][..., None]
    correction = (np.diff(np.stack(ends, axis=2), axis=2) @ shares)[..., 0]
    # At resonance with no damping there is no loop to be found.
    sane = np.abs(shares).max(axis=1) < 100
    return np.asarray(correction * sane)
