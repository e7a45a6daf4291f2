"""Linear systems for a line of points, each tied to the two before it and the two after it.

numpy has no banded solver, and a loop over the points would be slow. So the line is cut into
pieces, all of whose insides are eliminated in one batch. That leaves a shorter line of the cuts.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ..geometry.vectors import Array

OWN, NEXT, FORCE = slice(0, 9), slice(9, 18), slice(27, 30)
"""A point's row: its 3x3 blocks with itself and with the two after it, and its right side."""
WIDTH = 32

# A column that stays 0, and one that takes the blocks below the diagonal, which are not stored.
_ZERO, _UNUSED = 30, 31
_CUT = 6
_POINTS_PER_PIECE = 8
_PIECES_PER_GROUP = 4
_MAX_SOLVED_AT_ONCE = 10


class Banded:
    """Symmetric and positive definite. Fill `rows`, and solve."""

    def __init__(self, points: int) -> None:
        size = _POINTS_PER_PIECE if points > 20 else points - 2
        pieces = -(-(points - 2) // size)
        self._padded = np.zeros((pieces * size + 2, WIDTH))
        self._padded[points:, OWN] = np.eye(3).ravel()
        self.rows = self._padded[:points]
        self._gather = _piece_slots(size + 2) + WIDTH * size * np.arange(pieces)[:, None, None]
        # The cut that two pieces share belongs to the first.
        self._gather[1:, :_CUT, :_CUT] = self._gather[1:, :_CUT, -1] = _ZERO

    def add_springs(self, first: Array, gradient: Array, stiffness: Array, force: Array) -> None:
        """Each acts along its gradient, on two or three points from `first` on."""
        scaled = np.concatenate([gradient * stiffness[:, None], force[:, None]], axis=1)
        slots = _spring_slots(gradient.shape[1] // 3) + WIDTH * first[:, None]
        values = gradient[:, :, None] * scaled[:, None, :]
        self.rows += np.bincount(slots.ravel(), values.ravel(), self.rows.size).reshape(-1, WIDTH)

    def solve(self) -> Array | None:
        """None if the stiffnesses are too far apart for the numbers to tell."""
        try:
            moves = _solve(self._padded.take(self._gather))
        except np.linalg.LinAlgError:
            return None
        return moves.reshape(-1, 3)[: len(self.rows)] if math.isfinite(moves.sum()) else None


@functools.cache
def _piece_slots(points: int) -> Array:
    """Where each entry of the dense system of so many points is stored."""
    point, axis = np.divmod(np.arange(3 * points), 3)
    apart = point - point[:, None]
    upper = WIDTH * point[:, None] + 9 * apart + 3 * axis[:, None] + axis
    slots = np.where(np.abs(apart) > 2, _ZERO, np.where(apart >= 0, upper, upper.T))
    return np.column_stack([slots, WIDTH * point + FORCE.start + axis])


@functools.cache
def _spring_slots(points: int) -> Array:
    point = np.arange(3 * points) // 3
    below = np.append(point, points) < point[:, None]
    return np.where(below, _UNUSED, _piece_slots(points)).ravel()


@functools.cache
def _cut_columns(size: int) -> Array:
    return np.append(np.arange(_CUT), np.arange(size - _CUT, size + 1))


def _solve(pieces: Array) -> Array:
    """Dense systems with their right sides as a last column. Neighbours overlap by one cut."""
    count, size, _ = pieces.shape
    if count == 1:
        return np.linalg.solve(pieces[0, :, :-1], pieces[0, :, -1])
    inner, columns = slice(_CUT, size - _CUT), _cut_columns(size)
    outer = pieces.take(columns, axis=2)
    answers = np.linalg.solve(pieces[:, inner, inner], outer[:, inner])
    reduced = outer.take(columns[:-1], axis=1) - outer[:, inner, :-1].transpose(0, 2, 1) @ answers
    cuts = _solve(_grouped(reduced))[: _CUT * (count + 1)].reshape(-1, _CUT)
    around = np.concatenate([cuts[:-1], cuts[1:]], axis=1)[:, :, None]
    inside = answers[:, :, -1] - (answers[:, :, :-1] @ around)[:, :, 0]
    return np.concatenate([np.concatenate([cuts[:-1], inside], axis=1).ravel(), cuts[-1]])


def _grouped(pieces: Array) -> Array:
    slots, padding = _group_slots(len(pieces))
    return np.asarray(
        padding + np.bincount(slots, pieces.ravel(), padding.size).reshape(padding.shape)
    )


@functools.cache
def _group_slots(count: int) -> tuple[Array, Array]:
    """Where pieces of two cuts each add up in larger ones, and what fills the last of those."""
    each = count if count <= _MAX_SOLVED_AT_ONCE else _PIECES_PER_GROUP
    size = _CUT * (each + 1)
    padding = np.zeros((-(-count // each), size, size + 1))
    group, place = np.divmod(np.arange(count), each)
    spare = np.arange(_CUT * (place[-1] + 2), size)
    padding[-1, spare, spare] = 1.0
    rows = _CUT * place[:, None] + np.arange(2 * _CUT)
    columns = np.column_stack([rows, np.full(count, size)])
    slots = (group[:, None] * size + rows)[:, :, None] * (size + 1) + columns[:, None]
    return slots.ravel(), padding
