"""Poses of bones over time, and the bends that lead from one pose to another.

A bend is a swing without twist: a rotation vector along the bone's own X and Z axes.

Arrays are (steps, bones, ...). `parents` holds the index of each bone's parent, or -1 for none,
and a parent comes before its children.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, cross, dot, perpendicular

MAX_BEND = np.radians(170)
_BONE_STEPS_PER_SPAN = 120_000
_SHORTEST = 1e-12


class Pose(NamedTuple):
    heads: Array
    x_axis: Array
    """A unit vector for each bone."""
    y_axis: Array
    """A unit vector from each bone's head toward its tail."""
    lengths: Array

    @classmethod
    def from_matrices(cls, matrices: Array, rest_lengths: Array) -> Pose:
        """From 3x4 matrices, in the same floating-point type."""
        x_axis, y_axis = np.empty((2, *matrices.shape[:2], 3), dtype=matrices.dtype)
        lengths = np.empty_like(y_axis[..., :1])
        for span in spans(*matrices.shape[:2]):
            # With the axis first, each operation runs along all the bones and steps at once.
            x, y = (np.moveaxis(matrices[span, ..., i], -1, 0).astype(float, "C") for i in (0, 1))
            lengths[span, :, 0] = _normalise(y) * rest_lengths
            y[1, ~y.any(axis=0)] = 1.0
            x -= (x * y).sum(axis=0) * y
            collapsed = _normalise(x) == 0
            x[:, collapsed] = perpendicular(y[:, collapsed].T).T
            for axis in range(3):
                x_axis[span, :, axis], y_axis[span, :, axis] = x[axis], y[axis]
        return cls(matrices[..., 3], x_axis, y_axis, lengths)

    def during(self, span: slice) -> Pose:
        return Pose._make(values[span] for values in self)

    @property
    def tails(self) -> Array:
        return np.asarray(self.heads + self.y_axis * self.lengths)


def _normalise(vectors: Array) -> Array:
    """In place, for vectors on the first axis. Returns their lengths. Tiny ones become 0."""
    lengths: Array = np.sqrt((vectors * vectors).sum(axis=0))
    lengths *= lengths > _SHORTEST
    vectors *= (lengths > 0) / np.maximum(lengths, _SHORTEST)
    return lengths


def spans(step_count: int, bone_count: int) -> list[slice]:
    """Runs of steps that are short enough for their arrays to stay in the processor's cache."""
    length = _BONE_STEPS_PER_SPAN // max(bone_count, 1) + 1
    return [slice(start, start + length) for start in range(0, step_count, length)]


def in_world(matrices: Array, world: Array) -> Array:
    """(steps, bones, 3, 4) matrices of a rig whose own matrices are (steps, 3, 4)."""
    result: Array = world[:, None, :, :3] @ matrices
    result[..., 3] += world[:, None, :, 3]
    return result


def depths(parents: Array) -> Array:
    depth = [0] * len(parents)
    for bone, parent in enumerate(parents.tolist()):
        depth[bone] = depth[parent] + 1 if parent >= 0 else 0
    return np.array(depth)


def levels(parents: Array) -> list[Array]:
    """The bones at each depth, from the roots down."""
    depth = depths(parents)
    return [np.flatnonzero(depth == level) for level in range(depth.max() + 1)]


def bends_toward(
    x_axis: Array,
    y_axis: Array,
    parents: Array,
    directions: Array,
    limits: Array,
    hinge: tuple[bool, bool] | None = None,
) -> Array:
    """The bends, of at most `limits`, that aim each bone along `directions` after its parent's.

    A `hinge` allows bends about X alone, and says whether negative and positive ones are allowed.
    """
    # With arrays by axis, bone and step, in single precision, this takes a third of the time.
    # `quaternions` works on the last axis, so its products are written out here.
    x_axis, y_axis, directions = (
        v.T.astype(np.float32, order="C") for v in (x_axis, y_axis, directions)
    )
    bends = np.empty((2, *y_axis.shape[1:]), dtype=np.float32)
    largest = np.minimum(limits, MAX_BEND).astype(np.float32)[:, None]
    turns = np.empty((4, *y_axis.shape[1:]), dtype=np.float32)
    for depth, bones in enumerate(levels(parents)):
        x, y, wanted = x_axis[:, bones], y_axis[:, bones], directions[:, bones]
        if depth:
            parent_turn = turns[:, parents[bones]]
            # Rotate the wanted direction back by the parent's turn.
            twice = 2 * _cross(wanted, parent_turn[1:])
            wanted += parent_turn[0] * twice + _cross(twice, parent_turn[1:])
        z = _cross(x, y)
        axis = np.array([(wanted * z).sum(axis=0), -(wanted * x).sum(axis=0)])
        if hinge:
            axis[0], axis[1] = (
                axis[0].clip(-np.inf if hinge[0] else 0, np.inf if hinge[1] else 0),
                0,
            )
        sine = np.sqrt((axis * axis).sum(axis=0))
        angle = np.minimum(np.arctan2(sine, (wanted * y).sum(axis=0)), largest[bones])
        axis /= np.maximum(sine, 1e-20)
        bends[:, bones] = axis * angle
        axis *= np.sin(angle / 2)
        w, v = np.cos(angle / 2), axis[0] * x + axis[1] * z
        if depth:
            w, v = (
                parent_turn[0] * w - (parent_turn[1:] * v).sum(axis=0),
                parent_turn[0] * v + w * parent_turn[1:] + _cross(parent_turn[1:], v),
            )
        turns[0, bones], turns[1:, bones] = w, v
    return bends.T


def _cross(a: Array, b: Array) -> Array:
    """The cross product, for vectors on the first axis."""
    return np.array([a[j] * b[k] - a[k] * b[j] for j, k in ((1, 2), (2, 0), (0, 1))])


def bent(pose: Pose, parents: Array, bends: Array, stretch: Array) -> tuple[Pose, Array]:
    """The pose with these bends and length factors, and each bone's total turn as a quaternion."""
    axis = bends[..., :1] * pose.x_axis + bends[..., 1:] * cross(pose.x_axis, pose.y_axis)
    turns = quaternions.from_vector(axis)
    heads = pose.heads.astype(float)
    for bones in levels(parents)[1:]:
        parent = parents[bones]
        arm = pose.heads[:, bones] - pose.heads[:, parent]
        y_axis = pose.y_axis[:, parent]
        arm += (stretch[:, parent] - 1) * dot(arm, y_axis) * y_axis
        heads[:, bones] = heads[:, parent] + quaternions.rotate(turns[:, parent], arm)
        turns[:, bones] = quaternions.multiply(turns[:, parent], turns[:, bones])
    x_axis, y_axis = (quaternions.rotate(turns, axis) for axis in (pose.x_axis, pose.y_axis))
    return Pose(heads, x_axis, y_axis, pose.lengths * stretch), turns


def rotate_by_arc(vectors: Array, start: Array, end: Array) -> Array:
    """Rotate by the shortest arc from one unit vector to another (Rodrigues' formula)."""
    axis = cross(start, end)
    once = cross(axis, vectors)
    return np.asarray(vectors + once + cross(axis, once) / np.maximum(1 + dot(start, end), 1e-3))
