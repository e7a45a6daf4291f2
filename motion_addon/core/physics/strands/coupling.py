"""Contacts between the links of strands, as a `Coupling` of their Newton solves.

Such a contact joins joints that are far apart in the band, or in different systems. With A for the
banded systems and J for the contacts' gradients, each iteration solves Y = A⁻¹Jᵀ for all contacts
at once, finds their forces f from the small matrix JY, and adds Yf to the step (a Schur
complement). The nearest points are then found again, so that strands slide around each other.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Array, cross, perpendicular
from ..contacts import LinkContacts, nearest_between
from .banded import FORCE
from .contact_forces import ContactState, contact_forces
from .pairs import MAX_OVERLAP, StrandPairs
from .strand import Iterate, separate_moves

_ONES = np.ones(3)
# As fractions of both radii: the gap within which a pair is solved for, the overlap that makes
# any other pair join the solve, and the most overlap that a converged solve may leave.
_WORKING_GAP = 0.15
_JOINING_OVERLAP = 0.15
_TOLERATED_OVERLAP = 0.06
_MAX_JOININGS = 3
# A contact begins so stiff that this many times the forces around it would sink it its full depth.
_SAFETY = 4.0


class Loads(NamedTuple):
    """The pairs that carried a force at the end of a step, in order of their keys."""

    keys: Array
    pairs: LinkContacts
    normal_force: Array
    friction_force: Array
    sliding: Array


class LinkCoupling:
    """The contacts of one step."""

    def __init__(
        self, strands: StrandPairs, pairs: LinkContacts, old: Array, last: Loads | None
    ) -> None:
        """`pairs` are as they were at the start of the step, when the joints were `old`."""
        self._strands = strands
        self._old = old
        self._pairs = pairs
        self.keys = strands.keys(pairs)
        a, b, count = pairs.link_a, pairs.link_b, len(self.keys)
        self._size = strands.radius[a] + strands.radius[b]
        self._clearance = strands.clearances(pairs, old)
        self._friction = np.sqrt(strands.friction[a] * strands.friction[b])
        self._corners = np.stack(
            [strands.first[a], strands.last[a], strands.first[b], strands.last[b]]
        )
        self._normal_force = np.zeros(count)
        self._friction_force = np.zeros((count, 3))
        self._sliding = np.full(count, np.inf)
        self._compliance = np.full(count, np.inf)
        if last is not None:
            rows = np.minimum(last.keys.searchsorted(self.keys), len(last.keys) - 1)
            known = last.keys[rows] == self.keys
            self._normal_force[known] = last.normal_force[rows[known]]
            self._friction_force[known] = last.friction_force[rows[known]]
            self._sliding[known] = last.sliding[rows[known]]
        # Without this memory, a contact that sticks would creep by its elastic range in each step.
        self._held_force = self._friction_force.copy()
        self._has_left_guess = False
        self.overlap = np.inf
        """The deepest beyond its clearance at the last iterate, as a fraction of both radii."""

    def loads(self) -> Loads | None:
        rows = np.flatnonzero(self._normal_force)
        columns = self._normal_force, self._friction_force, self._sliding
        loaded = (values[rows] for values in columns)
        return Loads(self.keys[rows], self._pairs.select(rows), *loaded) if len(rows) else None

    def solve(self, iterates: Sequence[Iterate]) -> list[Array] | None:
        joints = np.concatenate([iterate.joints for iterate in iterates])
        gaps = self._gaps(joints)
        is_working = self._strands.is_essential(self._pairs) & (gaps < _WORKING_GAP * self._size)
        is_working |= (self._normal_force > 0) | (gaps < -_TOLERATED_OVERLAP / 2 * self._size)
        for _ in range(_MAX_JOININGS):
            rows = np.flatnonzero(is_working)
            moves = self._moves(iterates, joints, rows)
            if moves is None:
                break
            is_missed = (self._gaps(joints + moves) < -_JOINING_OVERLAP * self._size) & ~is_working
            if not is_missed.any():
                break
            is_working |= is_missed
        return None if moves is None else self._strands.by_strand(moves)

    def update(self, iterates: Sequence[Iterate], fraction: float) -> bool:
        # The guess may have links on the wrong side of each other, and a part of a step may too.
        self._has_left_guess |= fraction == 1
        joints = np.concatenate([iterate.joints for iterate in iterates])
        if self._has_left_guess:
            before = self._pairs
            pairs = nearest_between(self._strands.pieces(joints), before.link_a, before.link_b)
            has_crossed = (pairs.normal * before.normal) @ _ONES < 0
            has_crossed &= np.minimum(pairs.distance, before.distance) < 2 * self._size
            has_crossed &= (pairs.fraction_a % 1 > 0) & (pairs.fraction_b % 1 > 0)
            pairs.normal[has_crossed] *= -1
            pairs.distance[has_crossed] *= -1
            self._pairs, gaps = pairs, pairs.distance - self._clearance
        else:
            gaps = self._gaps(joints)
        self.overlap = float((-gaps / self._size).max())
        return self.overlap < _TOLERATED_OVERLAP

    def _gaps(self, joints: Array) -> Array:
        separations = self._pairs.separations(self._strands.pieces(joints))
        return np.asarray((separations * self._pairs.normal) @ _ONES - self._clearance)

    def _moves(self, iterates: Sequence[Iterate], joints: Array, rows: Array) -> Array | None:
        """The Newton step of all the joints, with the forces of these pairs."""
        count = len(rows)
        if not count:
            separate = separate_moves(iterates)
            return None if separate is None else np.concatenate(separate)
        _, at_a, _, at_b, normal, _ = self._pairs.select(rows)
        side = perpendicular(normal)
        axes = np.stack([normal, side, cross(normal, side)], axis=1)
        corners, weights = self._corners[:, rows], np.stack([1 - at_a, at_a, at_b - 1, -at_b])

        # Each contact has three unit loads, and the last column is the strands' own right side.
        loads = np.zeros((len(joints), 3, count + 1, 3))
        loads[corners, :, np.arange(count)] = weights[..., None, None] * axes.swapaxes(1, 2)
        loads = loads.reshape(len(joints), 3, -1)[:, :, :-2]
        parts = []
        for iterate, own in zip(iterates, self._strands.by_strand(loads), strict=True):
            own[:, :, -1] = iterate.system.rows[:, FORCE]
            if (part := iterate.system.responses(own)) is None:
                return None
            parts.append(part)
        responses = np.concatenate(parts)

        def relative(values: Array) -> Array:
            """From (joints, 3, n) to (contacts, 3, n), along each contact's axes."""
            return np.asarray(axes @ np.einsum("ck,ckin->kin", weights, values[corners]))

        motions = relative(responses)
        now, before = relative(np.stack([joints, self._old], axis=2)).transpose(2, 0, 1)
        state = self._state(iterates, rows)
        held = (axes @ self._held_force[rows, :, None])[..., 0]
        origin = before + state.compliance[:, None] * held
        origin[:, 0] = self._clearance[rows]
        stiffest = max(iterate.problem.link_stiffness for iterate in iterates)
        try:
            forces = contact_forces(
                np.ascontiguousarray(motions[..., :-1]).reshape(3 * count, -1),
                now + motions[..., -1] - origin,
                state,
                self._friction[rows],
                MAX_OVERLAP * self._size[rows],
                0.1 / stiffest,
            )
        except np.linalg.LinAlgError:
            return None
        self._normal_force[rows], self._sliding[rows] = state.normal_force, state.sliding
        self._compliance[rows] = state.compliance
        self._friction_force[rows] = (forces[:, None, 1:] @ axes[:, 1:])[:, 0]
        return np.asarray(responses @ np.append(forces, 1.0))

    def _state(self, iterates: Sequence[Iterate], rows: Array) -> ContactState:
        size = self._size[rows]
        tension = np.concatenate([np.append(iterate.tension, 0.0) for iterate in iterates])
        problems = [iterate.problem for iterate in iterates]
        around = np.abs(tension[self._corners[::2, rows]]).max(axis=0) + self._normal_force[rows]
        around += max(p.inertia for p in problems) * size + max(p.weight for p in problems)
        compliance = np.minimum(self._compliance[rows], MAX_OVERLAP * size / (_SAFETY * around))
        return ContactState(self._normal_force[rows], compliance, self._sliding[rows])
