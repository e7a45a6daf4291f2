"""Where each sprung bone ends, so that a chain runs from joint to joint.

Imported bones seldom point at their children, and their lengths mean nothing. The simulation
therefore uses a *rod* in place of each bone, from its head to the next joint. A bone that does
point at its child is its own rod.

Everything here is in the rig's rest pose and space.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, cross, norm, reject, unit

_AIMED_COSINE = np.cos(np.radians(1))
# A joint that is nearer than this fraction of the bone's length is at the bone's own head.
_SAME_PLACE = 1e-3
# Children round a head have a mean near it. It must be this fraction of their distance away.
_MIN_OFFSET_OF_MEAN = 0.2
# It takes this many bones that miss their only child to doubt the direction of a childless one.
_MISSES_OF_AN_IMPORT = 3


class RestBones(NamedTuple):
    """All of a rig's bones."""

    matrices: Array
    """(bones, 3, 4)"""
    lengths: Array
    parents: Array
    deforms: Array


def rod_ends(rig: RestBones, sprung: Sequence[int], parents: Array) -> Array:
    """The end of each sprung bone's rod, in the bone's own space.

    `parents` holds, for each of `sprung`, the place in it of the nearest sprung ancestor.
    """
    points_at_child, hits, misses = _survey(rig)
    is_own = points_at_child[sprung]
    ends = rig.lengths[sprung, None] * np.array([0.0, 1.0, 0.0])
    sprung_children, all_children = _children(parents), _children(rig.parents)
    for place in np.flatnonzero(~is_own).tolist():
        bone, parent = sprung[place], int(parents[place])
        joints = _offsets(rig, bone, [sprung[child] for child in sprung_children[place]])
        others = _offsets(rig, bone, all_children[bone])
        if len(joints):
            is_own[place] = np.any(unit(joints) @ rig.matrices[bone, :, 1] > _AIMED_COSINE)
        elif parent >= 0 and len(sprung_children[parent]) == 1:
            is_own[place] = is_own[parent]
        else:
            is_own[place] = hits >= misses or (not len(others) and misses < _MISSES_OF_AN_IMPORT)
        if is_own[place]:
            continue
        end = _mean_joint(joints if len(joints) else others)
        above = sprung[parent] if parent >= 0 else int(rig.parents[bone])
        if end is None and above >= 0:
            # A leaf goes on as its chain came, by as far again.
            end = _mean_joint(-_offsets(rig, bone, [above]))
        if end is not None:
            ends[place] = end @ rig.matrices[bone, :, :3]
    return np.asarray(ends)


def rod_frames(ends: Array, hinge: Array | None = None) -> Array:
    """(bones, 3, 3): columns of X, Y and Z in the bone's space, with Y along the rod.

    X is as near as it can be to the `hinge` axis, or else to the bone's own X.
    """
    y = unit(ends)
    x_axis, _, z_axis = np.eye(3)
    x = unit(reject(x_axis if hinge is None else hinge, y), unit(cross(y, z_axis)), shortest=1e-3)
    return np.stack([x, y, cross(x, y)], axis=-1)


def _children(parents: Array) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for bone, parent in enumerate(parents.tolist()):
        if parent >= 0:
            children[parent].append(bone)
    return children


def _offsets(rig: RestBones, bone: int, others: Sequence[int]) -> Array:
    """From the bone's head to those of the others that are somewhere else."""
    offsets = rig.matrices[others, :, 3] - rig.matrices[bone, :, 3]
    return np.asarray(offsets[norm(offsets)[:, 0] > _SAME_PLACE * rig.lengths[bone]])


def _mean_joint(offsets: Array) -> Array | None:
    if not len(offsets):
        return None
    mean: Array = offsets.mean(axis=0)
    return mean if norm(mean)[0] > _MIN_OFFSET_OF_MEAN * norm(offsets).mean() else None


def _survey(rig: RestBones) -> tuple[Array, int, int]:
    """Whether each bone points at a child, and how many deforming ones hit and miss their only."""
    child = np.flatnonzero(rig.parents >= 0)
    parent = rig.parents[child]
    offsets = rig.matrices[child, :, 3] - rig.matrices[parent, :, 3]
    is_apart = norm(offsets)[:, 0] > _SAME_PLACE * rig.lengths[parent]
    is_hit = is_apart & ((unit(offsets) * rig.matrices[parent, :, 1]).sum(axis=1) > _AIMED_COSINE)
    counts = is_apart & rig.deforms[child] & rig.deforms[parent]
    counts &= np.bincount(parent[counts], minlength=len(rig.parents))[parent] == 1
    points_at_child = np.bincount(parent[is_hit], minlength=len(rig.parents)) > 0
    return points_at_child, int(np.sum(counts & is_hit)), int(np.sum(counts & ~is_hit))
