"""Carry points and directions from the bones of one skeleton to those of another.

Only the joints count, so the two may differ in size, proportions, rest pose and bone axes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..geometry import quaternions
from ..geometry.kabsch import kabsch
from ..geometry.vectors import Array, norm, unit

# The weight of the bones' own axes, which decide the turn only where the joints lie in a line.
_AXES_WEIGHT = 0.01
# A limb that is shorter than this fraction of the average has no direction.
_MIN_LIMB = 1e-3


class Joints(NamedTuple):
    """The matching bones of one skeleton, at rest."""

    heads: Array
    axes: Array
    lengths: Array


@dataclass(frozen=True)
class Retargeting:
    scale: float
    """How many times as large the second skeleton is."""
    sources: Array
    targets: Array
    turns: Array
    """For each bone, an orthogonal matrix."""
    stretches: Array
    """For each bone, the matrix that comes before its turn."""

    @classmethod
    def between(cls, source: Joints, target: Joints, parents: Array) -> Self:
        """`parents` index the same bones, and come before their children. A root has -1."""
        limbs = [_limbs(joints.heads, parents) for joints in (source, target)]
        sizes = [_size(joints.heads, parents) for joints in (source, target)]
        if min(sizes) == 0:
            sizes = [float(joints.lengths.sum()) for joints in (source, target)]
        scale, whole = sizes[1] / sizes[0], _best_turn(source, target)
        turns = np.tile(whole, (len(parents), 1, 1))
        stretches = np.tile(scale * np.eye(3), (len(parents), 1, 1))
        shortest = _MIN_LIMB * np.array(sizes) / len(parents)
        for bone, (parent, old, new) in enumerate(zip(parents.tolist(), *limbs, strict=True)):
            turn = turns[parent] if parent >= 0 else whole
            lengths = np.concatenate([norm(old), norm(new)])
            if (lengths > shortest).all():
                swing = quaternions.between((turn @ unit(old))[None], unit(new)[None])
                turn = quaternions.to_matrix(swing)[0] @ turn
                stretches[bone] += (lengths[1] / lengths[0] - scale) * np.outer(
                    unit(old), unit(old)
                )
            turns[bone] = turn
        return cls(scale, source.heads, target.heads, turns, stretches)

    @classmethod
    def mirroring(cls, source: Joints, target: Joints) -> Self:
        """Across X, within one skeleton."""
        shape = len(source.heads), 1, 1
        turns, stretches = np.tile(np.diag([-1.0, 1, 1]), shape), np.tile(np.eye(3), shape)
        return cls(1.0, source.heads, target.heads, turns, stretches)

    def points(self, bone: int, points: Array) -> Array:
        matrix = self.turns[bone] @ self.stretches[bone]
        return np.asarray((points - self.sources[bone]) @ matrix.T + self.targets[bone])

    def rotation_axis(self, bone: int, axis: Array) -> Array:
        """A mirror also reverses the sense of a rotation."""
        return np.asarray(np.linalg.det(self.turns[bone]) * self.turns[bone] @ axis)


def _limbs(heads: Array, parents: Array) -> Array:
    """From each joint to the middle of its children's. Zero for a leaf."""
    has_parent = parents >= 0
    sums = np.zeros_like(heads)
    np.add.at(sums, parents[has_parent], (heads - heads[parents])[has_parent])
    counts = np.bincount(parents[has_parent], minlength=len(heads))
    return np.asarray(sums / np.maximum(counts, 1)[:, None])


def _size(heads: Array, parents: Array) -> float:
    return float(norm(heads - heads[parents])[parents >= 0].sum())


def _best_turn(source: Joints, target: Joints) -> Array:
    def points(joints: Joints) -> Array:
        heads = joints.heads - joints.heads.mean(axis=0)
        axes = joints.axes.swapaxes(1, 2).reshape(-1, 3)
        reach = _AXES_WEIGHT * (norm(heads).mean() or 1.0)
        return np.vstack([heads, reach * axes, -reach * axes])

    return kabsch(points(source), points(target)).rotation
