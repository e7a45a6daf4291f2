"""Bones over time, and the bends that lie between one pose of them and another.

Arrays run by step and then by bone. A parent comes before its children, and -1 means none.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from . import quaternions
from .arrays import Array, cross, dot, norm, perpendicular, reject, unit

WIDEST_BEND = np.radians(170)


class Pose(NamedTuple):
    heads: Array
    across: Array
    """Each bone's X axis, as a unit vector."""
    along: Array
    """Its Y axis."""
    lengths: Array

    @classmethod
    def from_matrices(cls, matrices: Array, rest_lengths: Array) -> Pose:
        """From 3x4 matrices."""
        x, y, heads = (matrices[..., column].astype(float) for column in (0, 1, 3))
        along = unit(y, np.array([0.0, 1.0, 0.0]))
        across = unit(reject(x, along))
        if (collapsed := dot(across, across)[..., 0] == 0).any():
            across[collapsed] = perpendicular(along[collapsed])
        return cls(heads, across, along, norm(y) * rest_lengths[:, None])

    @property
    def tails(self) -> Array:
        return np.asarray(self.heads + self.along * self.lengths)

    def of(self, bones: Array) -> Pose:
        return Pose(*(values[:, bones] for values in self))


def depths(parents: Array) -> Array:
    depth = [0] * len(parents)
    for bone, parent in enumerate(parents.tolist()):
        depth[bone] = depth[parent] + 1 if parent >= 0 else 0
    return np.array(depth)


def levels(parents: Array) -> list[Array]:
    depth = depths(parents)
    return [np.flatnonzero(depth == level) for level in range(depth.max() + 1)]


def bends_toward(pose: Pose, parents: Array, directions: Array, limit: float) -> Array:
    """The turn of each bone about its own X and Z that points it there, after its parent's."""
    bends = np.empty((*directions.shape[:2], 2))
    turns = np.empty((*directions.shape[:2], 4))
    for depth, bones in enumerate(levels(parents)):
        x, y, wanted = pose.across[:, bones], pose.along[:, bones], directions[:, bones]
        if depth:
            carried = turns[:, parents[bones]]
            wanted = quaternions.rotate(quaternions.inverse(carried), wanted)
        z = cross(x, y)
        axis = np.concatenate([dot(wanted, z), -dot(wanted, x)], axis=-1)
        angle = np.minimum(np.arctan2(norm(axis), dot(wanted, y)), min(limit, WIDEST_BEND))
        axis = unit(axis)
        bends[:, bones] = axis * angle
        sine = np.sin(angle / 2) * axis
        turn = np.concatenate([np.cos(angle / 2), sine[..., :1] * x + sine[..., 1:] * z], axis=-1)
        turns[:, bones] = quaternions.multiply(carried, turn) if depth else turn
    return bends


def bent(pose: Pose, parents: Array, bends: Array, stretch: Array) -> tuple[Pose, Array]:
    """The pose with these bends and length factors, and each bone's whole turn."""
    axis = bends[..., :1] * pose.across + bends[..., 1:] * cross(pose.across, pose.along)
    turns, heads = quaternions.from_vector(axis), pose.heads.copy()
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
