"""Active-set solve for the forces of a few compliant contacts, with Coulomb friction.

The bodies appear only through the Delassus matrix W = J A⁻¹ Jᵀ, which maps the contacts' forces to
their motion. Friction is a spring along the surface, whose compliance is iteratively reweighted
until its force lies on the cone, or inside it if the contact sticks.

For k contacts, forces and motions are (k, 3): along the normal, and along two tangents.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.vectors import Array

# Friction is revised in the first rounds, and contacts are released in some more. The rest only
# add contacts, so the solve cannot cycle.
_FRICTION_ROUNDS = 6
_RELEASING_ROUNDS = 12
_ROUNDS = 24
# How far the forces may be from the cone in all, as a fraction of all the friction available.
_CONE_TOLERANCE = 0.1
# The share of its own mobility with which a contact that breaks away is guessed to slide.
_BREAKAWAY = 0.3


@dataclass
class ContactState:
    """For each contact. It warm-starts a solve, and the solve updates it."""

    normal_force: Array
    compliance: Array
    """Along the normal, and along the surface while it sticks."""
    sliding: Array
    """The compliance along the surface. It is infinite until the contact has carried a force."""


def contact_forces(
    delassus: Array,
    free: Array,
    state: ContactState,
    friction: Array,
    max_depth: Array,
    min_compliance: float,
) -> Array:
    """`free` holds the gaps and the slips that there would be without any force.

    A contact is hardened until it sinks in by less than its `max_depth`.
    """
    count = len(free)
    mobility = delassus.diagonal().reshape(count, 3)[:, 1:].mean(axis=1)
    is_active = state.normal_force > 0
    if not is_active.any():
        is_active = free[:, 0] < 0
    compliances = np.empty((count, 3))
    for index in range(_ROUNDS):
        compliances[:, 0] = state.compliance
        compliances[:, 1:] = np.maximum(state.sliding, state.compliance)[:, None]
        rows = (is_active[:, None] & (compliances < np.inf)).ravel().nonzero()[0]
        columns = delassus.take(rows, axis=1)
        system = columns.take(rows, axis=0)
        system.ravel()[:: len(rows) + 1] += compliances.take(rows)
        solved = np.linalg.solve(system, -free.take(rows))
        forces = np.zeros((count, 3))
        forces.put(rows, solved)
        motion = free + (columns @ solved).reshape(count, 3)
        gap, normal_force = motion[:, 0], np.maximum(forces[:, 0], 0.0)

        # A pull that would move the contact by a small part of the tolerance can stay.
        pulls = forces[:, 0] * mobility < -0.01 * max_depth
        is_changed = np.where(is_active, pulls & (index < _RELEASING_ROUNDS), gap < -max_depth / 4)
        is_soft = is_active & (gap < -max_depth) & (state.compliance > min_compliance)
        is_settled = not (is_changed.any() or is_soft.any())
        if is_soft.any():
            hardened = np.maximum(max_depth[is_soft] / (4 * normal_force[is_soft]), min_compliance)
            state.compliance[is_soft] = hardened
        is_active = is_active ^ is_changed
        if index < _FRICTION_ROUNDS:
            bound = friction * normal_force
            is_settled &= _reweight(state, forces, motion, bound, mobility)
        if is_settled:
            break
    state.normal_force = normal_force
    return forces


def _reweight(
    state: ContactState, forces: Array, motion: Array, bound: Array, mobility: Array
) -> bool:
    """Revise the compliance of friction. Returns whether the forces already obeyed Coulomb."""
    force, slip = np.hypot(forces[:, 1], forces[:, 2]), np.hypot(motion[:, 1], motion[:, 2])
    has_grip = bound > 0
    divisor = np.where(has_grip, bound, 1.0)
    excess = force - bound
    error = np.where(state.sliding > 2 * state.compliance, np.abs(excess), np.maximum(excess, 0.0))
    # Plain reweighting by slip / bound takes many rounds to stop or to break away.
    slowed = slip * np.clip(force / divisor, 0.25, 1.0)
    wanted = slowed + _BREAKAWAY * mobility * np.maximum(excess, 0.0)
    state.sliding = np.where(has_grip, wanted / divisor, np.inf)
    return bool(error.sum() <= _CONE_TOLERANCE * bound.sum())
