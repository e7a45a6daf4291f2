"""One implicit step of a `SecondOrderSystem`, with its rods' lengths and its other constraints."""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array, diagonal, norm
from .active_set import Accuracy, ActiveSet, InequalityConstraints, LengthConstraints, solve_lengths
from .second_order import ConstraintSource, SecondOrderSystem

_MAX_GUESSES = 4

# The largest change of any component of a rod's direction in one step.
_MAX_TURN = 0.8
_MIN_LENGTH, _MAX_LENGTH = 1 / 3, 3.0
# These two are multiples of the stiffness that the system matrix gives the rod.
_MAX_TENSION = 10.0
_TENSION_TOLERANCE = 0.05
# A product with these sums each row of three, and does so far sooner than `sum` on small arrays.
_ONES, _ALL_ONES = np.ones(3), np.ones((3, 3))


class ImplicitStep:
    """Solves (rate²·M + rate·C + K)·u = load under the constraints."""

    def __init__(self, system: SecondOrderSystem, rate: float, accuracy: Accuracy) -> None:
        self._directions = system.directions
        self._matrix = rate * rate * system.mass + rate * system.damping + system.stiffness
        self._inverse_system = np.linalg.inv(self._matrix)
        self._mobility = diagonal(self._inverse_system)
        self._active_set = ActiveSet(accuracy)
        self._guess_error = accuracy.guess_error
        self._stiffening: Array | None = None
        self._tension = np.zeros(system.mass.shape[:2])
        # A rod that is jammed against an obstacle would otherwise tighten without end.
        self._max_tension = _MAX_TENSION / self._mobility
        self._has_tension = False
        self._retardation = rate * system.retardation_time
        can_stretch = np.any(system.compliance)
        compliance = np.asarray(system.compliance / (1 + self._retardation))
        self._compliance = compliance if can_stretch else None

    def under(
        self,
        source: ConstraintSource,
        previous_step: int,
        step: int,
        load: Array,
        previous: Array,
        guess: Array,
    ) -> Array:
        """Constraints are gathered near the guess, so a result far from it may have missed some."""
        for _ in range(_MAX_GUESSES):
            result = self(step, load, previous, guess, source(previous_step, step, previous, guess))
            if np.abs(result - guess).max() < self._guess_error:
                break
            guess = result
        return result

    def __call__(
        self,
        step: int,
        load: Array,
        previous: Array,
        guess: Array,
        constraints: InequalityConstraints | None = None,
    ) -> Array:
        inverse = self._inverse_system
        if self._directions is None:
            free: Array = inverse @ load
            if constraints is None:
                return free
            return self._active_set.solve(free, inverse, None, constraints, guess).u

        animated = self._directions[step]
        if self._has_tension:
            load = load - self._tension[..., None] * animated
        if self._stiffening is not None:
            # As in Newton's method, it resists only a departure from the guess.
            inverse = np.linalg.inv(_with_tension(self._matrix + self._stiffening, self._tension))
            load = load + self._stiffening @ guess
        free = inverse @ load
        lengths = self._linearised_lengths(self._directions, step, previous, guess)
        if constraints is None:
            result, multipliers = solve_lengths(free, inverse, lengths)
            self._stiffening = None
        else:
            result, multipliers, self._stiffening = self._active_set.solve(
                free, inverse, lengths, constraints, guess
            )
        self._update_geometric_stiffness(multipliers)

        # The constraints were linear, so the true lengths have to be restored.
        vectors: Array = animated + _limit_turn(previous, result)
        sizes = np.sqrt((vectors * vectors) @ _ALL_ONES + 1e-60)
        if self._compliance is not None:
            sizes /= np.clip(sizes, _MIN_LENGTH, _MAX_LENGTH)
        vectors /= sizes
        vectors -= animated
        return vectors

    def _linearised_lengths(
        self, directions: Array, step: int, previous: Array, guess: Array
    ) -> LengthConstraints:
        """|animated + u| = 1 + strain, linearised about the guess."""
        animated = directions[step]
        # The tiny excess leaves a direction to a guess that folds the rod to nothing.
        direction = animated + guess + 1e-30
        direction /= np.sqrt((direction * direction) @ _ALL_ONES)
        target = 1 - (direction * animated) @ _ONES
        if self._compliance is not None:
            strain = norm(directions[max(step - 1, 0)] + previous)[..., 0] - 1
            target += self._compliance * self._tension * (1 + strain)
            target += strain * self._retardation / (1 + self._retardation)
        return LengthConstraints(direction, target, self._compliance)

    def _update_geometric_stiffness(self, multipliers: Array) -> None:
        """A taut rod is stiffer sideways, and steps stay stable only if the matrix includes that.

        Inverting is slow, so only the bodies whose tension has changed noticeably are updated.
        """
        tension = np.minimum(np.maximum(self._tension - multipliers, 0.0), self._max_tension)
        is_changed = np.abs(tension - self._tension) * self._mobility > _TENSION_TOLERANCE
        if np.count_nonzero(is_changed):
            outdated = is_changed.any(axis=1).nonzero()[0]
            self._tension[outdated] = tension = tension.take(outdated, axis=0)
            self._has_tension = True
            matrix = _with_tension(self._matrix.take(outdated, axis=0), tension)
            self._inverse_system[outdated] = np.linalg.inv(matrix)


def _with_tension(matrix: Array, tension: Array) -> Array:
    diagonal(matrix)[...] += tension
    return matrix


def _limit_turn(previous: Array, result: Array) -> Array:
    """Scale back the step of each body in which a rod turns too far for the linearisation."""
    change = result - previous
    if np.vdot(change, change) > _MAX_TURN**2:
        largest = np.abs(change).max(axis=(1, 2), keepdims=True)
        return np.asarray(previous + change * _MAX_TURN / np.maximum(largest, _MAX_TURN))
    return result
