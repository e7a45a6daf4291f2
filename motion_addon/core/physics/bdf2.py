"""Step a batch of elastic bodies through time, from a settled start or round an exact loop.

The method is the second-order backward differentiation formula (BDF2), which is implicit and
stable at any stiffness. With the step h and rate = 3 / (2h), it takes the derivative of u, and of
u', as

    u'[i] = rate·(u[i] - 4/3·u[i-1] + 1/3·u[i-2])

so each step solves (rate²·M + rate·C + K)·u[i] = load + history, under the constraints. The start
is the static equilibrium, found by dynamic relaxation. A loop is found by shooting: a fixed-point
iteration on the state after one cycle, with Anderson acceleration.

A state is (bodies, 4, n, 3): u at the last four steps, with the newest first.

Hairer and Wanner, "Solving Ordinary Differential Equations II", chapter V.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, norm, reject, unit
from ..jobs import Job, nth_of, subrange
from .active_set import EXACT, InequalityConstraints
from .implicit_step import ImplicitStep
from .second_order import APPROACH_STEPS, ConstraintSource, SecondOrderSystem
from .timesteps import Steps

# As weights on a state: the last two values of u, and the last two of u' / rate.
_VALUES = np.array([[1.0, 0, 0, 0], [0, 1, 0, 0]])
_SPEEDS = np.array([[1, -4 / 3, 1 / 3, 0], [0, 1, -4 / 3, 1 / 3]])
# What the derivative at the next step subtracts, as weights on the last two values.
_BEHIND = np.array([4 / 3, -1 / 3])

_MAX_SETTLING_STEPS = 1500
_SETTLING_TOLERANCE = 2e-7
_SETTLING_PUSH = 5.0
# Bodies only chatter if, in this many steps, they get no further than this fraction of their path.
_CHATTER_STEPS, _CHATTER_RATIO = 16, 0.25

_LOOP_TOLERANCE, _NEGLIGIBLE_SEAM = 2e-6, 1e-4
_MAX_CYCLES = 60
# A cycle has stalled unless it takes some body's error below this fraction of its best so far.
_STALL_RATIO = 0.7
_MAX_STALLED_CYCLES = 8
_ANDERSON_DEPTH = 8
_MAX_ANDERSON_COEFFICIENT = 100
# The frequency of each pull toward the cycle before, as a multiple of the slowest mode's.
_FEEDBACK_RATIOS = (6.0, 12.0, 24.0)


class Solution(NamedTuple):
    offsets: Array
    """u at each simulated step."""
    loop_error: Array
    """For a loop, u at the end minus u at the start."""


def solve(system: SecondOrderSystem, steps: Steps) -> Job[Solution]:
    settled = {}
    for step, load in {0: system.static_load, **system.resets}.items():
        settled[step] = yield from subrange(
            _settle(system, step, load), 0.0 if not step else 0.1, 0.1
        )
    state = _at_rest(settled[0])
    if steps.loop:
        return (yield from subrange(_close_loop(system, steps.seconds, state, settled), 0.1, 1.0))
    offsets, _ = yield from subrange(_integrate(system, steps.seconds, state, settled), 0.1, 1.0)
    return Solution(offsets, 0 * settled[0])


def _at_rest(u: Array) -> Array:
    return np.stack([u] * 4, axis=1)


def _settle(system: SecondOrderSystem, step: int, load: Array) -> Job[Array]:
    """The static equilibrium without friction, by implicit steps that each start from rest."""
    current = np.zeros_like(load)
    if not (load.any() or system.constraints):
        return current
    acceleration = np.abs(load).sum(axis=(1, 2)) / np.abs(system.mass).sum(axis=(1, 2))
    rate = 2 * max(system.omega, float(np.sqrt(acceleration.max())))
    # These steps are long, so the same forces move the bodies further.
    accuracy = EXACT._replace(
        max_push=_SETTLING_PUSH * system.accuracy.max_push, guess_error=system.accuracy.guess_error
    )
    implicit_step = ImplicitStep(system, rate, accuracy)
    inertia = rate * rate * system.mass + rate * system.damping

    def relaxed(u: Array, source: ConstraintSource | None, before: int, after: int) -> Array:
        if source is None:
            return implicit_step(step, load + inertia @ u, u, u)

        def frictionless(_: int, __: int, old: Array, guess: Array) -> InequalityConstraints | None:
            found = source(before, after, old, guess)
            return found and found._replace(friction=0 * found.friction)

        return implicit_step.under(frictionless, step, step, load + inertia @ u, u, u)

    if approach := system.approach and system.approach(step):
        for before in range(APPROACH_STEPS):
            current = relaxed(current, approach, before, before + 1)
            yield 0.0
    start, path = current, np.zeros(len(current))
    for iteration in range(1, _MAX_SETTLING_STEPS):
        previous, current = current, relaxed(current, system.constraints, step, step)
        change = np.abs(current - previous).max(axis=(1, 2))
        if change.max() < _SETTLING_TOLERANCE:
            break
        path += change
        if iteration % _CHATTER_STEPS == 0:
            progress = np.abs(current - start).max(axis=(1, 2))
            if np.all((progress < _CHATTER_RATIO * path) | (change < _SETTLING_TOLERANCE)):
                break
            start, path = current, 0 * path
        yield iteration / _MAX_SETTLING_STEPS
    return current


def _integrate(
    system: SecondOrderSystem, seconds: float, state: Array, settled: Mapping[int, Array]
) -> Job[tuple[Array, Array]]:
    """u at every step, and the final state. `settled` has u for each of the system's resets."""
    rate = 1.5 / seconds
    implicit_step = ImplicitStep(system, rate, system.accuracy)
    inertia = rate * rate * system.mass + rate * system.damping
    # What each of the four parts of the state adds to the next step's load.
    history = np.kron(_BEHIND @ _VALUES, inertia) + np.kron(
        _BEHIND @ _SPEEDS, rate**2 * system.mass
    )
    state = state.copy()
    in_a_row = state.reshape(len(state), -1, 3)
    offsets = np.empty_like(system.loads)
    offsets[0] = state[:, 0]
    source, carried = system.constraints, system.carried
    for step in range(1, len(offsets)):
        previous_step, previous = step - 1, offsets[step - 1]
        if carried is not None:
            state[...] = state @ carried[step].T
        if step in system.jumps:
            state += _jump(system, step, state[:, 0])[:, None]
            # The body has been moved already, so collisions must not follow it across the cut.
            previous_step, previous = step, state[:, 0].copy()
        if step in settled:
            offsets[step], state[...] = settled[step], _at_rest(settled[step])
            continue
        load = history @ in_a_row
        load += system.loads[step]
        guess = 2 * state[:, 0]
        guess -= state[:, 1]
        if source is None:
            current = implicit_step(step, load, previous, guess)
        else:
            current = implicit_step.under(source, previous_step, step, load, previous, guess)
        state[:, 1:] = state[:, :3]
        offsets[step] = state[:, 0] = current
        if step % 8 == 0:
            yield step / len(offsets)
    return offsets, state


def _jump(system: SecondOrderSystem, step: int, current: Array) -> Array:
    """The change of u at a cut. It turns a rod by less than a quarter turn, and adds no speed."""
    shift = system.jumps[step]
    if system.directions is None:
        return shift
    before, after = system.directions[step - 1 : step + 1]
    old = before + current
    new = unit(old + reject(shift + after - before, unit(old))) * norm(old)
    return np.where(shift.any(axis=(1, 2), keepdims=True), new - after - current, 0.0)


def _close_loop(
    system: SecondOrderSystem, seconds: float, state: Array, settled: Mapping[int, Array]
) -> Job[Solution]:
    """Search for the state that one cycle leads back to, and return each body's best cycle."""
    body_count = len(state)
    # Velocities are divided by ω, to be comparable with displacements.
    measures = np.vstack([_VALUES, _SPEEDS * 1.5 / (seconds * system.omega)])
    best = Solution(np.zeros_like(system.loads), np.zeros_like(system.static_load))
    best_end = state.copy()
    min_error = np.full(body_count, np.inf)
    ends: list[Array] = []
    residuals: list[Array] = []
    stalled_cycles = 0
    for cycle in range(_MAX_CYCLES):
        running = _integrate(system, seconds, state, settled)
        # The number of cycles is not known ahead, so each takes a part of the progress left.
        offsets, end = yield from subrange(running, 1 - 0.7**cycle, 1 - 0.7 ** (cycle + 1))
        end = end @ system.loop_rotation.swapaxes(1, 2)[:, None]
        residual = (measures @ (end - state).reshape(body_count, 4, -1)).reshape(body_count, -1)
        error = np.abs(residual).max(axis=1)

        progressed = np.any((error < _STALL_RATIO * min_error) & (min_error > _LOOP_TOLERANCE))
        stalled_cycles = 0 if progressed else stalled_cycles + 1
        improved = error < min_error
        best_end[improved] = end[improved]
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
    if not system.constraints or np.abs(best.loop_error).max() < _NEGLIGIBLE_SEAM:
        return best
    repeating = _guided_cycles(system, seconds, best_end, settled, best)
    return (yield from subrange(repeating, 1 - 0.7 ** (cycle + 1), 1.0))


def _guided_cycles(
    system: SecondOrderSystem,
    seconds: float,
    end: Array,
    settled: Mapping[int, Array],
    best: Solution,
) -> Job[Solution]:
    """Close a loop that contacts make chaotic, by delayed feedback (Pyragas).

    From the best cycle's `end`, more are run, in which a spring pulls toward the one before. Each
    ends about where it began. Unlike a blend, it keeps to the constraints on the way.
    """
    offsets = best.offsets
    for number, ratio in enumerate(_FEEDBACK_RATIOS):
        pull = (ratio * system.omega) ** 2 * system.mass
        loads = system.loads + pull @ offsets
        guided = replace(system, stiffness=system.stiffness + pull, loads=loads)
        running = _integrate(guided, seconds, end, settled)
        offsets, end = yield from nth_of(running, number, len(_FEEDBACK_RATIOS))
        end = end @ system.loop_rotation.swapaxes(1, 2)[:, None]
        error = end[:, 0] - offsets[0]
        is_better = norm(error).max(axis=(1, 2)) < norm(best.loop_error).max(axis=(1, 2))
        best.offsets[:, is_better] = offsets[:, is_better]
        best.loop_error[is_better] = error[is_better]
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
