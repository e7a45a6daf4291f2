"""Step a batch of elastic bodies through time, from a settled start or round an exact loop.

Each body obeys M·u'' + C·u' + K·u = load, where u is its displacement from its animation. The
method is the second-order backward differentiation formula (BDF2), which is implicit and stable
at any stiffness. With the step h and rate = 3 / (2h), it takes the derivative of u, and of u', as

    u'[i] = rate·(u[i] - 4/3·u[i-1] + 1/3·u[i-2])

so each step solves (rate²·M + rate·C + K)·u[i] = load + history, under the constraints. The start
is the static equilibrium, found by dynamic relaxation. A loop is found by shooting: a fixed-point
iteration on the state after one cycle, with Anderson acceleration.

A body has n unknown vectors. M, C and K are (bodies, n, n) and serve all three axes, and u is
(bodies, n, 3). A state is (bodies, 4, n, 3): u, the previous u, u' and the previous u'.

Hairer and Wanner, "Solving Ordinary Differential Equations II", chapter V.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from ..geometry.vectors import Array, diagonal, norm, reject, unit
from ..jobs import Job, subrange
from .active_set import InequalityConstraints, LengthConstraints, solve_constraints, solve_lengths
from .timesteps import Steps

ConstraintSource: TypeAlias = Callable[[int, int, Array, Array], InequalityConstraints | None]
"""Gives a step's constraints from (previous step, step, previous u, a guess at the new u)."""

_SETTLING_STEP = 0
# A step is solved again with new constraints while its result is this far from the guess.
_GUESS_TOLERANCE = 0.02
_MAX_GUESSES = 4

# The largest change of any component of a rod's direction in one step.
_MAX_TURN = 0.8
_MIN_LENGTH, _MAX_LENGTH = 1 / 3, 3.0
# These two are multiples of the stiffness that the system matrix gives the rod.
_MAX_TENSION = 10.0
_TENSION_TOLERANCE = 0.05

_MAX_SETTLING_STEPS = 1500
_SETTLING_TOLERANCE = 2e-7

_LOOP_TOLERANCE = 2e-6
_MAX_CYCLES = 60
# A cycle has stalled unless it takes some body's error below this fraction of its best so far.
_STALL_RATIO = 0.7
_MAX_STALLED_CYCLES = 8
_ANDERSON_DEPTH = 8
_MAX_ANDERSON_COEFFICIENT = 100


@dataclass(frozen=True)
class SecondOrderSystem:
    """A batch of bodies. The tolerances assume units in which u is about 1 at most."""

    omega: float
    """The angular frequency of the slowest mode, per second."""
    mass: Array
    damping: Array
    stiffness: Array
    loads: Array
    """(steps, bodies, n, 3)"""
    static_load: Array
    """(bodies, n, 3): the load under which the bodies settle before the first step."""
    loop_rotation: Array
    """(bodies, 3, 3): for a loop, each body's rotation from the last step back to the first."""
    constraints: ConstraintSource | None = None
    directions: Array | None = None
    """(steps, bodies, n, 3): for rods, unit vectors that must keep their length when u is added."""
    compliance: Array | float = 0.0
    """How far a unit of tension stretches each rod."""
    retardation_time: float = 0.0
    """The stretch creeps as in a Kelvin-Voigt material, with 1.5 times this time constant."""
    jumps: Mapping[int, Array] = field(default_factory=dict)
    """By step, the change of u when the animation cuts to another place."""


class Solution(NamedTuple):
    offsets: Array
    """u at each simulated step."""
    loop_error: Array
    """For a loop, u at the end minus u at the start."""


def solve(system: SecondOrderSystem, steps: Steps) -> Job[Solution]:
    rest = yield from subrange(_settle(system), 0.0, 0.1)
    state = np.stack([rest, rest, 0 * rest, 0 * rest], axis=1)
    if steps.loop:
        return (yield from subrange(_close_loop(system, steps.seconds, state), 0.1, 1.0))
    offsets, _ = yield from subrange(_integrate(system, steps.seconds, state), 0.1, 1.0)
    return Solution(offsets, 0 * rest)


class _ImplicitStep:
    """Solves (rate²·M + rate·C + K)·u = load under the constraints."""

    def __init__(self, system: SecondOrderSystem, rate: float) -> None:
        self._system = system
        self._matrix = rate * rate * system.mass + rate * system.damping + system.stiffness
        self._inverse_system = np.linalg.inv(self._matrix)
        self._tension = np.zeros(system.mass.shape[:2])
        # A rod that is jammed against an obstacle would otherwise tighten without end.
        self._max_tension = _MAX_TENSION / diagonal(self._inverse_system)
        self._has_tension = False
        self._retardation = rate * system.retardation_time
        self._compliance = np.asarray(system.compliance / (1 + self._retardation))
        self._can_stretch = bool(np.any(system.compliance))

    def __call__(
        self, previous_step: int, step: int, load: Array, previous: Array, guess: Array
    ) -> Array:
        source = self._system.constraints
        if source is None:
            return self._solve(step, load, previous, guess, None)
        # Constraints are gathered near the guess, so a result far from it may have missed some.
        for _ in range(_MAX_GUESSES):
            constraints = source(previous_step, step, previous, guess)
            if constraints and step == _SETTLING_STEP:
                constraints = constraints._replace(friction=0 * constraints.friction)
            result = self._solve(step, load, previous, guess, constraints)
            if np.abs(result - guess).max() < _GUESS_TOLERANCE:
                break
            guess = result
        return result

    def _solve(
        self,
        step: int,
        load: Array,
        previous: Array,
        guess: Array,
        constraints: InequalityConstraints | None,
    ) -> Array:
        directions = self._system.directions
        if directions is None:
            free = self._inverse_system @ load
            if constraints is None:
                return np.asarray(free)
            return solve_constraints(free, self._inverse_system, None, constraints)[0]

        animated = directions[step]
        if self._has_tension:
            load = load - self._tension[..., None] * animated
        free = self._inverse_system @ load
        lengths = self._linearised_lengths(directions, step, previous, guess)
        if constraints:
            result, multipliers = solve_constraints(
                free, self._inverse_system, lengths, constraints
            )
        else:
            result, multipliers = solve_lengths(free, self._inverse_system, lengths)
        tension = np.minimum(np.maximum(self._tension - multipliers, 0.0), self._max_tension)
        self._update_geometric_stiffness(tension)

        # The constraints were linear, so the true lengths have to be restored.
        vectors = animated + _limit_turn(previous, result)
        rods = unit(vectors, lengths.direction)
        if self._can_stretch:
            rods *= np.clip(norm(vectors), _MIN_LENGTH, _MAX_LENGTH)
        return np.asarray(rods - animated)

    def _linearised_lengths(
        self, directions: Array, step: int, previous: Array, guess: Array
    ) -> LengthConstraints:
        """|animated + u| = 1 + strain, linearised about the guess."""
        animated = directions[step]
        direction = unit(animated + guess, animated)
        target = 1 - np.einsum("bni,bni->bn", direction, animated)
        if self._can_stretch:
            strain = norm(directions[max(step - 1, 0)] + previous)[..., 0] - 1
            target += self._compliance * self._tension * (1 + strain)
            target += strain * self._retardation / (1 + self._retardation)
        return LengthConstraints(direction, target, self._compliance)

    def _update_geometric_stiffness(self, tension: Array) -> None:
        """A taut rod is stiffer sideways, and steps stay stable only if the matrix includes that.

        Inverting is slow, so only the bodies whose tension has changed noticeably are updated.
        """
        change = np.abs(tension - self._tension) * diagonal(self._inverse_system)
        if change.max() > _TENSION_TOLERANCE:
            outdated = change.max(axis=1) > _TENSION_TOLERANCE
            self._tension[outdated] = tension[outdated]
            self._has_tension = True
            geometric = tension[outdated, :, None] * np.eye(tension.shape[1])
            self._inverse_system[outdated] = np.linalg.inv(self._matrix[outdated] + geometric)


def _limit_turn(previous: Array, result: Array) -> Array:
    """Scale back the step of each body in which a rod turns too far for the linearisation."""
    change = result - previous
    if np.abs(change).max() > _MAX_TURN:
        largest = np.abs(change).max(axis=(1, 2), keepdims=True)
        return np.asarray(previous + change * _MAX_TURN / np.maximum(largest, _MAX_TURN))
    return result


def _settle(system: SecondOrderSystem) -> Job[Array]:
    """The static equilibrium without friction, by implicit steps that each start from rest."""
    load = system.static_load
    current = np.zeros_like(load)
    if not (load.any() or system.constraints):
        return current
    acceleration = np.abs(load).sum(axis=(1, 2)) / np.abs(system.mass).sum(axis=(1, 2))
    rate = 2 * max(system.omega, float(np.sqrt(acceleration.max())))
    implicit_step = _ImplicitStep(system, rate)
    inertia = rate * rate * system.mass + rate * system.damping
    for iteration in range(_MAX_SETTLING_STEPS):
        previous = current
        current = implicit_step(
            _SETTLING_STEP, _SETTLING_STEP, load + inertia @ previous, previous, previous
        )
        if np.abs(current - previous).max() < _SETTLING_TOLERANCE:
            break
        if iteration % 8 == 7:
            yield iteration / _MAX_SETTLING_STEPS
    return current


def _integrate(system: SecondOrderSystem, seconds: float, state: Array) -> Job[tuple[Array, Array]]:
    """u at every step, and the final state."""
    rate = 1.5 / seconds
    implicit_step = _ImplicitStep(system, rate)
    inertia = rate * rate * system.mass + rate * system.damping
    momentum = rate * system.mass
    # What each of the four parts of the state adds to the next step's load.
    history = np.concatenate(
        [4 / 3 * inertia, -1 / 3 * inertia, 4 / 3 * momentum, -1 / 3 * momentum], axis=2
    )
    current, previous, velocity, previous_velocity = state.swapaxes(0, 1)
    offsets = np.empty_like(system.loads)
    offsets[0] = current
    for step in range(1, len(offsets)):
        previous_step = step - 1
        if step in system.jumps:
            shift = _jump(system, step, current)
            current, previous = current + shift, previous + shift
            # The body has been moved already, so collisions must not follow it across the cut.
            previous_step = step
        parts = np.concatenate([current, previous, velocity, previous_velocity], axis=1)
        load = system.loads[step] + history @ parts
        change = current - previous
        previous, previous_velocity = current, velocity
        current = implicit_step(previous_step, step, load, previous, previous + change)
        velocity = rate * (current - previous - change / 3)
        offsets[step] = current
        if step % 8 == 0:
            yield step / len(offsets)
    return offsets, np.stack([current, previous, velocity, previous_velocity], axis=1)


def _jump(system: SecondOrderSystem, step: int, current: Array) -> Array:
    """The change of u at a cut. It turns a rod by less than a quarter turn, and adds no speed."""
    assert system.directions is not None
    shift = system.jumps[step]
    before, after = system.directions[step - 1 : step + 1]
    old = before + current
    new = unit(old + reject(shift + after - before, unit(old))) * norm(old)
    return np.where(shift.any(axis=(1, 2), keepdims=True), new - after - current, 0.0)


def _close_loop(system: SecondOrderSystem, seconds: float, state: Array) -> Job[Solution]:
    """Search for the state that one cycle leads back to, and return each body's best cycle."""
    body_count = len(state)
    # These make velocities comparable with displacements.
    scales = np.array([1, 1, 1 / system.omega, 1 / system.omega])[:, None, None]
    best = Solution(np.zeros_like(system.loads), np.zeros_like(system.static_load))
    min_error = np.full(body_count, np.inf)
    ends: list[Array] = []
    residuals: list[Array] = []
    stalled_cycles = 0
    for cycle in range(_MAX_CYCLES):
        running = _integrate(system, seconds, state)
        # The number of cycles is not known ahead, so each takes a part of the progress left.
        offsets, end = yield from subrange(running, 1 - 0.7**cycle, 1 - 0.7 ** (cycle + 1))
        end = end @ system.loop_rotation.swapaxes(1, 2)[:, None]
        residual = ((end - state) * scales).reshape(body_count, -1)
        error = np.abs(residual).max(axis=1)

        progressed = np.any((error < _STALL_RATIO * min_error) & (min_error > _LOOP_TOLERANCE))
        stalled_cycles = 0 if progressed else stalled_cycles + 1
        improved = error < min_error
        best.offsets[:, improved] = offsets[:, improved]
        best.loop_error[improved] = end[improved, 0] - state[improved, 0]
        min_error = np.minimum(min_error, error)
        if min_error.max() < _LOOP_TOLERANCE or stalled_cycles == _MAX_STALLED_CYCLES:
            break

        ends = [*ends[-_ANDERSON_DEPTH:], end.reshape(body_count, -1)]
        residuals = [*residuals[-_ANDERSON_DEPTH:], residual]
        # Contacts make a cycle's end erratic, so it is then extrapolated only while that helps.
        extrapolates = improved if system.constraints else np.ones(body_count, dtype=bool)
        correction = extrapolates[:, None] * _anderson_correction(ends, residuals)
        state = end - correction.reshape(end.shape)
    return best


def _anderson_correction(ends: list[Array], residuals: list[Array]) -> Array:
    """What to subtract from the last end state so that the residual is least, by least squares."""
    if len(ends) < 2:
        return np.zeros_like(ends[0])
    residual_changes = np.diff(np.stack(residuals, axis=2), axis=2)
    coefficients = np.linalg.pinv(residual_changes, 1e-6) @ residuals[-1][..., None]
    correction = (np.diff(np.stack(ends, axis=2), axis=2) @ coefficients)[..., 0]
    # At resonance with no damping there is no loop, and the coefficients grow without bound.
    is_bounded = np.abs(coefficients).max(axis=1) < _MAX_ANDERSON_COEFFICIENT
    return np.asarray(correction * is_bounded)
