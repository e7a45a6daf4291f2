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

`free` and u are (bodies, n, 3), and `inverse_system`, which is A⁻¹, is (bodies, n, n).

Cottle, Pang and Stone, "The Linear Complementarity Problem", 1992.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, cross, diagonal, dot, norm, perpendicular

_MAX_ITERATIONS = 16
# As a fraction of the largest friction force that any of the body's contacts allows.
_FRICTION_TOLERANCE = 0.02
# Compliances, as multiples of the constraint's inverse effective mass.
_ACTIVE_COMPLIANCE = 1e-3
_INACTIVE_COMPLIANCE = 1e12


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


class LengthConstraints(NamedTuple):
    """`direction · u + compliance * multiplier = target`, with one for each body and unknown."""

    direction: Array
    target: Array
    compliance: Array


def concatenate_constraints(parts: Sequence[InequalityConstraints]) -> InequalityConstraints | None:
    """None if there are no constraints at all."""
    parts = [part for part in parts if len(part.body)]
    if not parts:
        return None
    return InequalityConstraints._make(np.concatenate(field) for field in zip(*parts, strict=True))


def solve_lengths(
    free: Array, inverse_system: Array, lengths: LengthConstraints
) -> tuple[Array, Array]:
    """u under the length constraints alone, and their multipliers."""
    direction = lengths.direction
    matrix = inverse_system * (direction @ direction.swapaxes(1, 2).copy())
    diagonal(matrix)[...] += lengths.compliance
    multipliers = np.linalg.solve(matrix, lengths.target[..., None] - dot(direction, free))
    return free + inverse_system @ (multipliers * direction), multipliers[..., 0]


def solve_constraints(
    free: Array,
    inverse_system: Array,
    lengths: LengthConstraints | None,
    inequalities: InequalityConstraints,
) -> tuple[Array, Array]:
    """u under all constraints, and the multipliers of the lengths, if lengths were given."""
    body_count, size = free.shape[:2]
    slot = _rank_in_body(inequalities.body)
    slot_count = slot.max() + 1

    def by_body(values: Array) -> Array:
        table = np.zeros((body_count, slot_count, *values.shape[1:]))
        table[inequalities.body, slot] = values
        return table

    weights = by_body(inequalities.weights)
    normal = by_body(inequalities.normal)
    friction = by_body(inequalities.friction)
    # Padding has no weights, and a face that is scaled to nothing has no normal.
    is_valid = weights.any(axis=2) & (norm(normal)[..., 0] > 0.5)

    # The rows come in blocks: normals, first tangents, second tangents, lengths.
    weight_blocks = [weights]
    direction_blocks = [normal]
    target_blocks = [by_body(inequalities.offset)]
    if friction.any():
        anchor = by_body(inequalities.anchor)
        first_tangent = perpendicular(normal)
        for tangent in (first_tangent, cross(normal, first_tangent)):
            weight_blocks.append(weights)
            direction_blocks.append(tangent)
            target_blocks.append(dot(tangent, anchor)[..., 0])
    if lengths:
        weight_blocks.append(np.broadcast_to(np.eye(size), inverse_system.shape))
        direction_blocks.append(lengths.direction)
        target_blocks.append(lengths.target)
    rows, directions = np.hstack(weight_blocks), np.hstack(direction_blocks)

    response = inverse_system @ rows.swapaxes(1, 2)
    matrix = (rows @ response) * (directions @ directions.swapaxes(1, 2))
    violation = np.hstack(target_blocks)[..., None] - dot(directions, rows @ free)
    if lengths:
        diagonal(matrix)[:, -size:] += lengths.compliance
    multipliers = _solve_multipliers(matrix, violation, is_valid, friction)
    return free + response @ (multipliers * directions), multipliers[:, -size:, 0]


def _solve_multipliers(matrix: Array, violation: Array, is_valid: Array, friction: Array) -> Array:
    """Iterate the active set until no contact pulls, and friction until it is within its cone."""
    count = is_valid.shape[1]
    has_friction = bool(friction.any())
    inverse_mass = np.where(is_valid, diagonal(matrix)[:, :count], 1.0)
    next_active = is_valid
    # Friction starts switched off, so a search that runs out of iterations never has too much.
    tangent_compliance = np.full_like(inverse_mass, _INACTIVE_COMPLIANCE)
    for _ in range(_MAX_ITERATIONS):
        active = next_active
        compliances = [np.where(active, _ACTIVE_COMPLIANCE, _INACTIVE_COMPLIANCE)]
        if has_friction:
            compliances += [tangent_compliance, tangent_compliance]
        regularised = matrix.copy()
        added = np.hstack([inverse_mass * compliance for compliance in compliances])
        diagonal(regularised)[:, : added.shape[1]] += added
        multipliers = np.linalg.solve(regularised, violation)
        normal_force = multipliers[:, :count, 0]
        # An inactive constraint that is violated still has a tiny positive multiplier.
        next_active = is_valid & (normal_force > 0)
        converged = np.array_equal(next_active, active)
        if has_friction:
            tangent_force = np.hypot(
                multipliers[:, count : 2 * count, 0], multipliers[:, 2 * count : 3 * count, 0]
            )
            max_force = friction * normal_force * (active & next_active)
            converged &= _obeys_coulomb(tangent_force, max_force, tangent_compliance)
            tangent_compliance = _next_compliance(tangent_force, max_force, tangent_compliance)
        if converged:
            break
    if not has_friction:
        # One step of iterative refinement removes the penetration that the compliance allowed,
        # so that a body that has settled on a surface starts without a jolt.
        penetration = np.zeros_like(multipliers)
        penetration[:, :count, 0] = (
            _ACTIVE_COMPLIANCE * inverse_mass * np.maximum(normal_force, 0) * active
        )
        multipliers += np.linalg.solve(regularised, penetration)
    return np.asarray(multipliers)


def _obeys_coulomb(force: Array, max_force: Array, compliance: Array) -> bool:
    """Whether sliding contacts are on the friction cone, and sticking ones are inside it."""
    is_sliding = compliance > _ACTIVE_COMPLIANCE
    error = np.where(is_sliding, np.abs(force - max_force), force - max_force)
    return bool(np.all(error.max(axis=1) <= _FRICTION_TOLERANCE * max_force.max(axis=1) + 1e-9))


def _next_compliance(force: Array, max_force: Array, compliance: Array) -> Array:
    """The force of a lone contact goes as 1 / (1 + compliance), so this puts it on the cone."""
    excess = force / np.maximum(max_force, 1e-30)
    wanted = np.clip((1 + compliance) * excess - 1, _ACTIVE_COMPLIANCE, _INACTIVE_COMPLIANCE)
    return np.where(max_force > 0, wanted, _INACTIVE_COMPLIANCE)


def _rank_in_body(body: Array) -> Array:
    """For each constraint, how many earlier ones act on the same body."""
    order = np.argsort(body, kind="stable")
    rank = np.empty_like(body)
    rank[order] = np.arange(len(body)) - np.searchsorted(body[order], body[order])
    return rank
