"""Contacts, limits, Coulomb friction and lengths in one active-set solve, for a batch of bodies.

A body has n unknown vectors u, and one n-by-n system matrix A for all three axes. Without
constraints it would be at `free`. Each row of the Jacobian J takes one weighted sum of the vectors
along one direction, and the multipliers λ move the body to u = free + A⁻¹·Jᵀ·λ. The inequalities
make a linear complementarity problem (LCP):

    gap = J·u - offset ≥ 0,    λ ≥ 0,    λ·gap = 0

Each iteration solves (J·A⁻¹·Jᵀ + compliance)·λ = offset - J·free, with a small compliance on the
active rows and a huge one on the others. The rows with λ > 0 are the next active set. The small
compliance keeps redundant contacts solvable. Friction adds two tangent rows to each contact, whose
compliance is iterated until the contact either sticks or slides with |λ_tangent| = μ·λ_normal.

Little changes from one time step to the next, so each solve starts from the active set and the
friction of the one before (warm starting), and usually ends after one or two iterations.

`free` and u are (bodies, n, 3), and `inverse_system`, which is A⁻¹, is (bodies, n, n).

Cottle, Pang and Stone, "The Linear Complementarity Problem", 1992.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..geometry.vectors import Array

_MAX_ITERATIONS = 16
# Contacts that share a load overshoot each other's friction, so later changes go only half way.
_UNDAMPED_ITERATIONS = 3
# Friction can make the active set cycle. After so many iterations, a lagged one only grows.
_FREE_ITERATIONS = 5
# Compliances, as multiples of the constraint's inverse effective mass.
_ACTIVE_COMPLIANCE = 1e-3
_INACTIVE_COMPLIANCE = 1e12
# A force is eased once it is this many times the most that is allowed.
_OVERLOAD = 2.0
# `(a * b) @ _ONES` is the quickest row-wise dot product for small arrays.
_ONES = np.ones(3)
_XY = np.eye(3)[:2]


class Accuracy(NamedTuple):
    friction_error: float
    """As a fraction of the largest friction force that any of the body's contacts allows."""
    friction_iterations: int
    """After so many, what is left of the error is put right in the next step."""
    slack: float
    """How far a constraint may be violated or may pull, as a change of u."""
    max_push: float
    """The most that a constraint's force may change u, if nothing else held it. Beyond that the
    constraint gives way, so that a pinch stays calm."""
    guess_error: float
    """A step is solved again with new constraints while its result is this far from the guess."""
    is_lagged: bool
    """Whether a contact only gets friction once it is known to press, and keeps its compliance."""


EXACT = Accuracy(1e-3, _MAX_ITERATIONS, 1e-9, np.inf, 0.02, is_lagged=False)
LAGGED = Accuracy(0.3, 2, 1e-3, 3.0, 0.1, is_lagged=True)
"""For many contacts that last, where an error in one step does not show."""


class InequalityConstraints(NamedTuple):
    """`normal · (weights @ u[body]) ≥ offset`, with one row for each constraint."""

    body: Array
    weights: Array
    """(constraints, n)"""
    normal: Array
    """(constraints, 3)"""
    offset: Array
    friction: Array
    """Coulomb's coefficient μ."""
    anchor: Array
    """(constraints, 3): the value of `weights @ u[body]` at which the contact has not slid."""
    key: Array
    """A small whole number that the same constraint has in every step."""
    softness: Array
    """A factor on the compliance. Of two constraints that conflict, the softer gives way."""
    curvature: Array
    """1 over the radius, if the constraint keeps `weights @ u` inside a ball. Otherwise 0."""

    @classmethod
    def frictionless(
        cls,
        body: Array,
        weights: Array,
        normal: Array,
        offset: Array,
        key: Array,
        softness: float = 1.0,
        curvature: Array | float = 0.0,
    ) -> Self:
        none, soft = np.zeros(len(body)), np.full(len(body), softness)
        return cls(
            body, weights, normal, offset, none, np.zeros(normal.shape), key, soft, none + curvature
        )


class LengthConstraints(NamedTuple):
    """`direction · u + compliance * multiplier = target`, with one for each body and unknown."""

    direction: Array
    target: Array
    compliance: Array | None = None


def concatenate_constraints(
    parts: Sequence[InequalityConstraints | None],
) -> InequalityConstraints | None:
    """None if there are no constraints at all."""
    present = [part for part in parts if part is not None and len(part.body)]
    if len(present) < 2:
        return present[0] if present else None
    return InequalityConstraints(*map(np.concatenate, zip(*present, strict=True)))


def solve_lengths(
    free: Array, inverse_system: Array, lengths: LengthConstraints
) -> tuple[Array, Array]:
    """u under the length constraints alone, and their multipliers."""
    direction = lengths.direction
    matrix = direction @ direction.swapaxes(1, 2).copy()
    matrix *= inverse_system
    if lengths.compliance is not None:
        _diagonal(matrix)[...] += lengths.compliance
    multipliers = np.linalg.solve(matrix, (lengths.target - (direction * free) @ _ONES)[..., None])
    return free + inverse_system @ (multipliers * direction), multipliers[..., 0]


class Solved(NamedTuple):
    u: Array
    length_multipliers: Array
    stiffening: Array | None
    """(bodies, n, n): the geometric stiffness that the curved constraints have under their load."""


class _Table(NamedTuple):
    """By body and slot. A slot that a body does not fill repeats some other constraint."""

    row: Array
    is_valid: Array
    with_friction: int
    """The slots from this one on have none."""

    @classmethod
    def of(cls, body: Array, has_friction: Array, body_count: int) -> Self:
        counts = np.bincount(body, minlength=body_count)[:, None]
        slots = np.arange(counts.max())
        places = slots + (counts.cumsum(axis=0) - counts)
        row = (2 * body - has_friction).argsort(kind="stable").take(places, mode="clip")
        is_valid = slots < counts
        return cls(row, is_valid, int(np.bincount(body, has_friction).max()))


class ActiveSet:
    """Solves one time step after another, and remembers each constraint's state by its key."""

    def __init__(self, accuracy: Accuracy = EXACT) -> None:
        self._accuracy = accuracy
        self._was_active = np.zeros(0, dtype=bool)
        self._tangent_compliance = np.zeros(0)

    def solve(
        self,
        free: Array,
        inverse_system: Array,
        lengths: LengthConstraints | None,
        inequalities: InequalityConstraints,
        guess: Array,
    ) -> Solved:
        body_count, size = free.shape[:2]
        self._make_room(int(inequalities.key.max()))
        guessed = (inequalities.weights[:, None] @ guess.take(inequalities.body, axis=0))[:, 0]
        active = (guessed * inequalities.normal) @ _ONES < inequalities.offset
        active |= self._was_active.take(inequalities.key)
        has_friction = inequalities.friction > 0
        if self._accuracy.is_lagged:
            has_friction &= active
        row, is_valid, rubbing = _Table.of(inequalities.body, has_friction, body_count)
        count = row.shape[1]
        weights = inequalities.weights.take(row, axis=0)
        normal = inequalities.normal.take(row, axis=0)
        offset = inequalities.offset.take(row)

        # The rows come in blocks: normals, pairs of tangents, lengths.
        weight_blocks, direction_blocks, target_blocks = [weights], [normal], [offset]
        if rubbing:
            tangents = _tangents(normal[:, :rubbing])
            anchor = inequalities.anchor.take(row[:, :rubbing], axis=0)
            weight_blocks.append(weights[:, :rubbing].repeat(2, axis=1))
            direction_blocks.append(tangents.reshape(body_count, -1, 3))
            target_blocks.append((tangents @ anchor[..., None]).reshape(body_count, -1))
        if lengths:
            weight_blocks.append(np.eye(size)[None].repeat(body_count, axis=0))
            direction_blocks.append(lengths.direction)
            target_blocks.append(lengths.target)
        rows = np.concatenate(weight_blocks, axis=1)
        directions = np.concatenate(direction_blocks, axis=1)

        response = inverse_system @ rows.swapaxes(1, 2)
        matrix = rows @ response
        matrix *= directions @ directions.swapaxes(1, 2).copy()
        violation = np.concatenate(target_blocks, axis=1) - (directions * (rows @ free)) @ _ONES
        if lengths and lengths.compliance is not None:
            _diagonal(matrix)[:, -size:] += lengths.compliance
        # A face that is scaled to nothing has no normal, and a fixed point has no weights.
        is_empty = _diagonal(matrix) <= 0
        _diagonal(matrix)[is_empty] = 1.0
        is_valid &= ~is_empty[:, :count]

        key = inequalities.key.take(row)
        problem = _Multipliers(
            matrix,
            violation,
            is_valid,
            friction=inequalities.friction.take(row[:, :rubbing]),
            hardness=_ACTIVE_COMPLIANCE * inequalities.softness.take(row),
            active=active.take(row) & is_valid,
            lever=np.sqrt((weights * weights) @ np.ones(size)),
            tangent_compliance=self._tangent_compliance.take(key[:, :rubbing]),
        )
        multipliers = problem.solve(self._accuracy)
        self._was_active[key[is_valid]] = problem.active[is_valid]
        rubs = is_valid[:, :rubbing]
        self._tangent_compliance[key[:, :rubbing][rubs]] = problem.tangent_compliance[rubs]
        stiffening = None
        if inequalities.curvature.any():
            stiffness = np.maximum(multipliers[:, :count], 0.0) * inequalities.curvature.take(row)
            stiffening = weights.swapaxes(1, 2) @ ((stiffness * is_valid)[..., None] * weights)
        u = free + response @ (multipliers[..., None] * directions)
        return Solved(u, multipliers[:, -size:], stiffening)

    def _make_room(self, key: int) -> None:
        """Friction starts switched off, so a search that is cut short never has too much."""
        if key >= len(self._was_active):
            more = (0, 2 * key + 1 - len(self._was_active))
            self._was_active = np.pad(self._was_active, more)
            self._tangent_compliance = np.pad(
                self._tangent_compliance, more, constant_values=_INACTIVE_COMPLIANCE
            )


class _Multipliers(NamedTuple):
    """The LCP of each body. Solving it updates `active` and `tangent_compliance` in place."""

    matrix: Array
    violation: Array
    is_valid: Array
    friction: Array
    hardness: Array
    """The compliance of each inequality while it is active."""
    active: Array
    lever: Array
    """How far a unit change of u can move each inequality."""
    tangent_compliance: Array

    def solve(self, accuracy: Accuracy, iteration: int = 1) -> Array:
        """Iterate the active set until no contact pulls, and friction until it is in its cone."""
        count, rubbing = self.active.shape[1], self.friction.shape[1]
        tangents = slice(count, count + 2 * rubbing)
        regularised = self.matrix.copy()
        diagonal = _diagonal(regularised)
        compliance = np.where(self.active, self.hardness, _INACTIVE_COMPLIANCE)
        inverse_mass = _diagonal(self.matrix)[:, :count]
        diagonal[:, :count] += inverse_mass * compliance
        if rubbing:
            sliding = np.where(
                self.active[:, :rubbing], self.tangent_compliance, compliance[:, :rubbing]
            )
            diagonal[:, tangents] += (inverse_mass[:, :rubbing] * sliding).repeat(2, axis=1)
        multipliers = np.linalg.solve(regularised, self.violation[..., None])[..., 0]

        # An inactive constraint that is violated still has a tiny positive multiplier.
        normal_force = multipliers[:, :count]
        presses = next_active = self.is_valid & (normal_force > 0)
        if accuracy.is_lagged and iteration > _FREE_ITERATIONS:
            next_active = presses | self.active
        shift = np.abs(normal_force) * diagonal[:, :count]
        is_unsettled = (next_active != self.active) & (shift > accuracy.slack * self.lever)
        overload = normal_force * inverse_mass / (accuracy.max_push * self.lever + 1e-60)
        if overload.max() > _OVERLOAD:
            self.hardness[...] *= np.maximum(overload, 1.0)
            is_unsettled |= overload > _OVERLOAD
        is_unsettled = is_unsettled.any(axis=1)
        if rubbing:
            force = np.hypot(multipliers[:, tangents][:, ::2], multipliers[:, tangents][:, 1::2])
            max_force = self.friction * (normal_force * (self.active & presses))[:, :rubbing]
            if iteration < accuracy.friction_iterations:
                is_unsettled |= _breaks_coulomb(force, max_force, sliding, accuracy.friction_error)
            wanted = _next_compliance(force, max_force, sliding)
            if iteration > _UNDAMPED_ITERATIONS:
                wanted = np.where(sliding < _INACTIVE_COMPLIANCE, np.sqrt(wanted * sliding), wanted)
            self.tangent_compliance[...] = wanted
        elif not (accuracy.is_lagged or is_unsettled.all()):
            # One step of iterative refinement removes the penetration that the compliance allowed,
            # so that a body that has settled on a surface starts without a jolt.
            penetration = np.zeros_like(multipliers)
            penetration[:, :count] = compliance * inverse_mass * normal_force
            penetration[:, :count] *= self.active & next_active
            multipliers += np.linalg.solve(regularised, penetration[..., None])[..., 0]
        self.active[...] = next_active

        again = is_unsettled.nonzero()[0]
        if len(again) and iteration < _MAX_ITERATIONS:
            rest = _Multipliers(*[values.take(again, axis=0) for values in self])
            multipliers[again] = rest.solve(accuracy, iteration + 1)
            self.active[again] = rest.active
            self.tangent_compliance[again] = rest.tangent_compliance
        return multipliers


def _breaks_coulomb(force: Array, max_force: Array, compliance: Array, tolerance: float) -> Array:
    """By body: sliding contacts must be on the friction cone, and sticking ones inside it."""
    error = force - max_force
    error = np.where(compliance > _ACTIVE_COMPLIANCE, np.abs(error), error)
    return np.asarray(error.max(axis=1) > tolerance * max_force.max(axis=1) + 1e-9)


def _next_compliance(force: Array, max_force: Array, compliance: Array) -> Array:
    """The force of a lone contact goes as 1 / (1 + compliance), so this puts it on the cone."""
    wanted = (1 + compliance) * (force + 1e-40) / (max_force + 1e-60) - 1
    return np.asarray(np.minimum(np.maximum(wanted, _ACTIVE_COMPLIANCE), _INACTIVE_COMPLIANCE))


def _tangents(normals: Array) -> Array:
    """(..., 2, 3): X and Y, reflected as Z is reflected onto each normal (Householder)."""
    mirror = normals.copy()
    mirror[..., 2] += np.copysign(1.0, normals[..., 2])
    scaled = mirror[..., :2] / np.abs(mirror[..., 2:])
    return np.asarray(_XY - scaled[..., None] * mirror[..., None, :])


def _diagonal(matrices: Array) -> Array:
    """As a view. Unlike `vectors.diagonal`, it needs contiguous matrices, and takes no time."""
    return matrices.reshape(len(matrices), -1)[:, :: matrices.shape[1] + 1]
