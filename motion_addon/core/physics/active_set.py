"""One-sided constraints with friction, solved together with the lengths of a batch of bodies.

A body has `n` unknown vectors, and its flexibility is one n-by-n matrix for all three axes. A
constraint holds one weighted sum of those vectors along one direction.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, cross, diagonal, dot, norm, perpendicular

_ROUNDS = 16
_GRIP_ERROR = 0.02
# Compliances, as shares of a constraint's own flexibility.
_FIRM, _OFF = 1e-3, 1e12


class InequalityConstraints(NamedTuple):
    """For each, `normal · (weights @ unknowns)` must reach `least`."""

    body: Array
    weights: Array
    normal: Array
    least: Array
    friction: Array
    stuck: Array
    """The value of `weights @ unknowns` at which nothing slides."""


class Lengths(NamedTuple):
    """For each unknown, `direction · unknown + give * push` must equal `target`."""

    direction: Array
    target: Array
    give: Array


def joined(parts: Sequence[InequalityConstraints]) -> InequalityConstraints | None:
    parts = [part for part in parts if len(part.body)]
    return InequalityConstraints(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def solve_lengths(free: Array, inverse_system: Array, lengths: Lengths) -> tuple[Array, Array]:
    """The unknowns with their lengths held, and the push along each that this takes."""
    direction = lengths.direction
    matrix = inverse_system * (direction @ direction.swapaxes(1, 2).copy())
    diagonal(matrix)[...] += lengths.give
    push = np.linalg.solve(matrix, lengths.target[..., None] - dot(direction, free))
    return free + inverse_system @ (push * direction), push[..., 0]


def solve_constraints(
    free: Array, inverse_system: Array, lengths: Lengths | None, barriers: InequalityConstraints
) -> tuple[Array, Array]:
    """As `solve_lengths`, while also keeping out of the barriers."""
    bodies, size = free.shape[:2]
    slot = _rank_in_body(barriers.body)

    def by_body(values: Array) -> Array:
        table = np.zeros((bodies, slot.max() + 1, *values.shape[1:]))
        table[barriers.body, slot] = values
        return table

    weights, normal, least, friction, stuck = map(by_body, barriers[1:])
    # A face that is scaled to nothing has no normal.
    count, used = least.shape[1], weights.any(axis=2) & (norm(normal)[..., 0] > 0.5)
    directions, targets = [normal], [least]
    if friction.any():
        side = perpendicular(normal)
        directions += [side, cross(normal, side)]
        targets += [dot(direction, stuck)[..., 0] for direction in directions[1:]]
    sums = [weights] * len(directions)
    if lengths:
        sums.append(np.broadcast_to(np.eye(size), inverse_system.shape))
        directions.append(lengths.direction)
        targets.append(lengths.target)
    rows, direction = np.hstack(sums), np.hstack(directions)
    response = inverse_system @ rows.swapaxes(1, 2)
    matrix = (rows @ response) * (direction @ direction.swapaxes(1, 2))
    wanted = np.hstack(targets)[..., None] - dot(direction, rows @ free)
    if lengths:
        diagonal(matrix)[:, -size:] += lengths.give
    own = np.where(used, diagonal(matrix)[:, :count], 1.0)
    push = _pushes(matrix, wanted, own, used, friction)
    return free + response @ (push * direction), push[:, -size:, 0]


def _pushes(matrix: Array, wanted: Array, own: Array, used: Array, friction: Array) -> Array:
    """Switch barriers on and off until none pulls, and firm up friction as far as they press."""
    count, rubs = own.shape[1], bool(friction.any())
    # Starting from no friction, a search that is cut short never grips too hard.
    active, yielding = used, np.full_like(own, _OFF)
    for _ in range(_ROUNDS):
        gives = [np.where(active, _FIRM, _OFF), *[yielding] * 2 * rubs]
        soft = matrix.copy()
        diagonal(soft)[:, : count * len(gives)] += np.hstack([own * give for give in gives])
        push = np.linalg.solve(soft, wanted)
        pressing = push[:, :count, 0]
        # A barrier that is switched off still pushes a trace where it is crossed.
        again = used & (pressing > 0)
        settled = np.array_equal(again, active)
        if rubs:
            grip = np.hypot(*np.hsplit(push[:, count : 3 * count, 0], 2))
            bound = friction * pressing * (active & again)
            excess = grip / np.maximum(bound, 1e-30)
            error = np.where(yielding > _FIRM, np.abs(grip - bound), grip - bound)
            settled &= bool(np.all(error.max(axis=1) <= _GRIP_ERROR * bound.max(axis=1) + 1e-9))
            yielding = np.where(bound > 0, np.clip((1 + yielding) * excess - 1, _FIRM, _OFF), _OFF)
        if settled:
            break
        active = again
    if not rubs:
        # Take up what the barriers gave, so that a body at rest on them starts without a kick.
        slack = np.zeros_like(push)
        slack[:, :count, 0] = _FIRM * own * np.maximum(pressing, 0) * (gives[0] == _FIRM)
        push += np.linalg.solve(soft, slack)
    return np.asarray(push)


def _rank_in_body(body: Array) -> Array:
    order = np.argsort(body, kind="stable")
    rank = np.empty_like(body)
    rank[order] = np.arange(len(body)) - np.searchsorted(body[order], body[order])
    return rank
