"""Block-pentadiagonal linear systems: a line of points, each coupled to two on either side.

numpy has no banded solver, and a loop over the points would be slow. The method is therefore
substructuring by nested Schur complements (Toselli and Widlund, "Domain Decomposition Methods",
chapter 4). The line is cut into pieces at separators of two points each. With I for a piece's
interior and S for its separators, all the interiors are eliminated in one batch:

    (A_SS - A_SI A_II^-1 A_IS) x_S = b_S - A_SI A_II^-1 b_I

That leaves a shorter line of separators, which is solved in the same way. The system is stored as
(points, WIDTH), and its solution is (points, 3).
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ...geometry.vectors import Array

# A point's row holds its flat 3x3 blocks with itself, with the next point and with the one after
# that, and then its right-hand side.
DIAGONAL = slice(0, 9)
NEXT = slice(9, 18)
FORCE = slice(27, 30)
WIDTH = 32

# A column that stays 0.
_ZERO = 30
# A column that receives the blocks below the diagonal, which symmetry makes redundant.
_UNUSED = 31
# The unknowns in a separator: two points of three coordinates.
_SEPARATOR = 6
_MAX_POINTS_SOLVED_DENSELY = 20
_POINTS_PER_PIECE = 8
_PIECES_PER_GROUP = 4
_MAX_PIECES_SOLVED_DENSELY = 10


class Banded:
    """A symmetric positive definite system. Fill `rows`, and then solve."""

    def __init__(self, points: int) -> None:
        size = _POINTS_PER_PIECE if points > _MAX_POINTS_SOLVED_DENSELY else points - 2
        pieces = math.ceil((points - 2) / size)
        self._padded = np.zeros((pieces * size + 2, WIDTH))
        self._padded[points:, DIAGONAL] = np.eye(3).ravel()
        self.rows = self._padded[:points]
        self._gather = _piece_slots(size + 2) + WIDTH * size * np.arange(pieces)[:, None, None]
        # The entries of a separator that two pieces share are counted in the first only.
        self._gather[1:, :_SEPARATOR, :_SEPARATOR] = _ZERO
        self._gather[1:, :_SEPARATOR, -1] = _ZERO
        self._blocks = [np.ascontiguousarray(slots) for slots in _blocks(self._gather)]

    def add_springs(self, first: Array, gradient: Array, stiffness: Array, force: Array) -> None:
        """Add `stiffness * outer(g, g)` to the matrix and `force * g` to the right-hand side.

        Each gradient g has 6 or 9 entries, for the two or three points from `first` on.
        """
        scaled = np.concatenate([gradient * stiffness[:, None], force[:, None]], axis=1)
        slots = _spring_slots(gradient.shape[1] // 3) + WIDTH * first[:, None]
        values = gradient[:, :, None] * scaled[:, None, :]
        self.rows += np.bincount(slots.ravel(), values.ravel(), self.rows.size).reshape(-1, WIDTH)

    def solve(self) -> Array | None:
        """None if the system is singular in floating point, as when stiffnesses differ too much."""
        try:
            if len(self._gather) == 1:
                moves = _solve(self._padded.take(self._gather))
            else:
                moves = _substructured(*map(self._padded.take, self._blocks))
        except np.linalg.LinAlgError:
            return None
        return moves.reshape(-1, 3)[: len(self.rows)] if math.isfinite(moves.sum()) else None

    def responses(self, loads: Array) -> Array | None:
        """Solve for other right-hand sides, of shape (points, 3, count), instead of its own."""
        padded = np.zeros((len(self._padded), *loads.shape[1:]))
        padded[: len(loads)] = loads
        try:
            moves = _responses(self._padded.take(self._gather), padded.reshape(-1, loads.shape[2]))
        except np.linalg.LinAlgError:
            return None
        return moves.reshape(padded.shape)[: len(loads)] if math.isfinite(moves.sum()) else None


@functools.cache
def _piece_slots(points: int) -> Array:
    """The flat index in `rows` of each entry of a dense system with its right-hand side."""
    point, axis = np.divmod(np.arange(3 * points), 3)
    apart = point - point[:, None]
    upper = WIDTH * point[:, None] + 9 * apart + 3 * axis[:, None] + axis
    slots = np.where(np.abs(apart) > 2, _ZERO, np.where(apart >= 0, upper, upper.T))
    return np.column_stack([slots, WIDTH * point + FORCE.start + axis])


@functools.cache
def _spring_slots(points: int) -> Array:
    """As `_piece_slots`, but for writing: blocks below the diagonal are discarded."""
    point = np.arange(3 * points) // 3
    below = np.append(point, points) < point[:, None]
    return np.where(below, _UNUSED, _piece_slots(points)).ravel()


@functools.cache
def _separator_columns(size: int) -> Array:
    """The columns of a piece's two separators, and of its right-hand side."""
    return np.append(np.arange(_SEPARATOR), np.arange(size - _SEPARATOR, size + 1))


def _solve(pieces: Array) -> Array:
    """Solve dense pieces of shape (count, size, size + 1), whose last column is the right side.

    Neighbouring pieces overlap by one separator.
    """
    if len(pieces) == 1:
        return np.linalg.solve(pieces[0, :, :-1], pieces[0, :, -1])
    return _substructured(*_blocks(pieces))


def _blocks(pieces: Array) -> tuple[Array, Array, Array]:
    """Of each piece: A_II, then A_IS beside b_I, and A_SS beside b_S."""
    size = pieces.shape[1]
    interior, columns = slice(_SEPARATOR, size - _SEPARATOR), _separator_columns(size)
    coupling = pieces.take(columns, axis=2)
    return pieces[:, interior, interior], coupling[:, interior], coupling.take(columns[:-1], axis=1)


def _substructured(interior: Array, coupling: Array, boundary: Array) -> Array:
    eliminated = np.linalg.solve(interior, coupling)
    schur_complements = boundary - coupling[:, :, :-1].transpose(0, 2, 1) @ eliminated
    separators = _solve(_grouped(schur_complements))[: _SEPARATOR * (len(interior) + 1)]
    separators = separators.reshape(-1, _SEPARATOR)

    # Back substitution gives each interior from the separators on its two sides.
    both_sides = np.concatenate([separators[:-1], separators[1:]], axis=1)[:, :, None]
    interiors = eliminated[:, :, -1] - (eliminated[:, :, :-1] @ both_sides)[:, :, 0]
    all_but_last = np.concatenate([separators[:-1], interiors], axis=1).ravel()
    return np.concatenate([all_but_last, separators[-1]])


def _responses(pieces: Array, loads: Array) -> Array:
    """As `_solve`, for loads of shape (unknowns, count) in place of the pieces' last column."""
    count, size, _ = pieces.shape
    if count == 1:
        return np.linalg.solve(pieces[0, :, :-1], loads)
    both = 2 * _SEPARATOR
    interior, coupling, boundary = _blocks(pieces)
    by_piece = loads[:-_SEPARATOR].reshape(count, size - _SEPARATOR, -1)
    right_sides = np.concatenate([coupling[:, :, :-1], by_piece[:, _SEPARATOR:]], axis=2)
    eliminated = np.linalg.solve(interior, right_sides)
    correction = coupling[:, :, :-1].transpose(0, 2, 1) @ eliminated
    groups = _grouped(boundary - correction[:, :, : both + 1])
    padded_count = len(groups) * (groups.shape[1] // _SEPARATOR - 1)
    reduced = np.zeros((padded_count + 1, _SEPARATOR, loads.shape[1]))
    reduced[:count] = by_piece[:, :_SEPARATOR] - correction[:, :_SEPARATOR, both:]
    reduced[count] = loads[-_SEPARATOR:]
    reduced[1 : count + 1] -= correction[:, _SEPARATOR:, both:]
    separators = _responses(groups, reduced.reshape(-1, loads.shape[1])).reshape(reduced.shape)

    both_sides = np.concatenate([separators[:count], separators[1 : count + 1]], axis=1)
    interiors = eliminated[:, :, both:] - eliminated[:, :, :both] @ both_sides
    all_but_last = np.concatenate([separators[:count], interiors], axis=1)
    return np.concatenate([all_but_last.reshape(-1, loads.shape[1]), separators[count]])


def _grouped(pieces: Array) -> Array:
    """Assemble pieces of two separators each into fewer, larger pieces."""
    slots, padding = _group_slots(len(pieces))
    return np.asarray(
        padding + np.bincount(slots, pieces.ravel(), padding.size).reshape(padding.shape)
    )


@functools.cache
def _group_slots(count: int) -> tuple[Array, Array]:
    """The flat index of each entry in its group, and the identity that pads the last group."""
    per_group = count if count <= _MAX_PIECES_SOLVED_DENSELY else _PIECES_PER_GROUP
    size = _SEPARATOR * (per_group + 1)
    padding = np.zeros((math.ceil(count / per_group), size, size + 1))
    group, place = np.divmod(np.arange(count), per_group)
    spare = np.arange(_SEPARATOR * (place[-1] + 2), size)
    padding[-1, spare, spare] = 1.0
    rows = _SEPARATOR * place[:, None] + np.arange(2 * _SEPARATOR)
    columns = np.column_stack([rows, np.full(count, size)])
    slots = (group[:, None] * size + rows)[:, :, None] * (size + 1) + columns[:, None]
    return slots.ravel(), padding
