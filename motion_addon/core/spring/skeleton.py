"""Bones over time, and the bends that lie between one pose of them and another.

Arrays run by step and then by bone. A parent comes before its children, and -1 means none.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, cross, dot, norm, perpendicular, reject, unit

WIDEST_BEND = np.radians(170)
_BONE_STEPS_PER_SPAN = 120_000


class Pose(NamedTuple):
    heads: Array
    across: Array
    """Each bone's X axis, as a unit vector."""
    along: Array
    """Its Y axis."""
    lengths: Array

    @classmethod
    def from_matrices(cls, matrices: Array, rest_lengths: Array) -> Pose:
        """From 3x4 matrices, and as exact as they are."""
        across, along = np.empty((2, *matrices.shape[:2], 3), dtype=matrices.dtype)
        lengths = np.empty_like(along[..., :1])
        for span in spans(*matrices.shape[:2]):
            x, y = (matrices[span, ..., column].astype(float) for column in (0, 1))
            lengths[span] = norm(y) * rest_lengths[:, None]
            along[span] = y = unit(y, np.array([0.0, 1.0, 0.0]))
            x = unit(reject(x, y))
            collapsed = dot(x, x)[..., 0] == 0
            x[collapsed] = perpendicular(y[collapsed])
            across[span] = x
        return cls(matrices[..., 3], across, along, lengths)

    @property
    def tails(self) -> Array:
        return np.asarray(self.heads + self.along * self.lengths)


def spans(step_count: int, bone_count: int) -> list[slice]:
    """Work on a few steps at a time stays in the processor's cache."""
    length = _BONE_STEPS_PER_SPAN // max(bone_count, 1) + 1
    return [slice(start, start + length) for start in range(0, step_count, length)]


def depths(parents: Array) -> Array:
    depth = [0] * len(parents)
    for bone, parent in enumerate(parents.tolist()):
        depth[bone] = depth[parent] + 1 if parent >= 0 else 0
    return np.array(depth)


def levels(parents: Array) -> list[Array]:
    depth = depths(parents)
    return [np.flatnonzero(depth == level) for level in range(depth.max() + 1)]


def bends_toward(
    across: Array, along: Array, parents: Array, directions: Array, limit: float
) -> Array:
    """The turn of each bone about its own X and Z that points it there, after its parent's."""
    # By axis, bone and step, and in single precision, this takes a third of the time.
    across, along, directions = (
        v.T.astype(np.float32, order="C") for v in (across, along, directions)
    )
    bends = np.empty((2, *along.shape[1:]), dtype=np.float32)
    turns = np.empty((4, *along.shape[1:]), dtype=np.float32)
    for depth, bones in enumerate(levels(parents)):
        x, y, wanted = across[:, bones], along[:, bones], directions[:, bones]
        if depth:
            carried = turns[:, parents[bones]]
            twice = 2 * _cross(wanted, carried[1:])
            wanted += carried[0] * twice + _cross(twice, carried[1:])
        z = _cross(x, y)
        axis = np.array([(wanted * z).sum(axis=0), -(wanted * x).sum(axis=0)])
        sine = np.sqrt((axis * axis).sum(axis=0))
        angle = np.minimum(
            np.arctan2(sine, (wanted * y).sum(axis=0)), float(min(limit, WIDEST_BEND))
        )
        axis /= np.maximum(sine, 1e-20)
        bends[:, bones] = axis * angle
        axis *= np.sin(angle / 2)
        w, v = np.cos(angle / 2), axis[0] * x + axis[1] * z
        if depth:
            w, v = (
                carried[0] * w - (carried[1:] * v).sum(axis=0),
                carried[0] * v + w * carried[1:] + _cross(carried[1:], v),
            )
        turns[0, bones], turns[1:, bones] = w, v
    return bends.T


def _cross(a: Array, b: Array) -> Array:
    """On the first axis."""
    return np.array([a[j] * b[k] - a[k] * b[j] for j, k in ((1, 2), (2, 0), (0, 1))])


def bent(pose: Pose, parents: Array, bends: Array, stretch: Array) -> tuple[Pose, Array]:
    """The pose with these bends and length factors, and each bone's whole turn."""
    axis = bends[..., :1] * pose.across + bends[..., 1:] * cross(pose.across, pose.along)
    turns, heads = quaternions.from_vector(axis), pose.heads.astype(float)
    for bones in levels(parents)[1:]:
        above = parents[bones]
        arm, along = pose.heads[:, bones] - pose.heads[:, above], pose.along[:, above]
        arm += (stretch[:, above] - 1) * dot(arm, along) * along
        heads[:, bones] = heads[:, above] + quaternions.rotate(turns[:, above], arm)
        turns[:, bones] = quaternions.multiply(turns[:, above], turns[:, bones])
    across, along = (quaternions.rotate(turns, axis) for axis in (pose.across, pose.along))
    return Pose(heads, across, along, pose.lengths * stretch), turns


def swung(vectors: Array, start: Array, end: Array) -> Array:
    """Turned by the shortest arc between two unit vectors."""
    axis = cross(start, end)
    once = cross(axis, vectors)
    return np.asarray(vectors + once + cross(axis, once) / np.maximum(1 + dot(start, end), 1e-3))
