"""What the simulation adds to bones, and that as their own matrices or as offsets.

The simulation moves rods (see `aims`), whose axes may differ from those of their bones.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, cross, dot, norm, unit
from . import skeleton
from .bone_tracks import Offsets
from .skeleton import Pose

# The natural logarithm of how much flesh lengthens at full squash, when it lags as far as it may.
_MAX_SQUASH = 0.35


class BoneMotion(NamedTuple):
    """By step and bone."""

    bends: Array
    """Each rod's rotation vector, along its own X and Z."""
    stretch: Array
    """The factor on each rod's length."""
    seam: float
    """For a loop, the distance that had to be blended away to close it."""
    shifts: Array | None = None
    """How far the root of each bone's tree lags, in the space of the pose."""
    strain: Array | None = None
    """The same lag as a fraction of the most that it may be, times the squash."""

    def weighted(self, weights: Array) -> BoneMotion:
        shifts, strain = (None if v is None else v * weights for v in (self.shifts, self.strain))
        bends, stretch = self.bends * weights, 1 + (self.stretch - 1) * weights
        return BoneMotion(bends, stretch, self.seam, shifts, strain)


@dataclass(frozen=True)
class AnimatedBones:
    matrices: Array
    """(steps, bones, 3, 4)"""
    parents: Array
    frames: Array | None
    """The axes of each rod in its bone's space, or None if all rods have those of their bones."""
    rods: Pose

    @classmethod
    def with_rods(cls, matrices: Array, parents: Array, frames: Array, lengths: Array) -> Self:
        if np.allclose(frames, np.eye(3), rtol=0, atol=1e-9):
            return cls(matrices, parents, None, Pose.from_matrices(matrices, lengths))
        aimed = matrices.copy()
        for bone, frame in enumerate(frames):
            aimed[:, bone, :, :3] = matrices[:, bone, :, :3] @ frame.astype(matrices.dtype)
        rods = Pose.from_matrices(aimed, lengths)._replace(heads=matrices[..., 3])
        return cls(matrices, parents, frames, rods)

    def during(self, span: slice) -> Self:
        return replace(self, matrices=self.matrices[span], rods=self.rods.during(span))

    def sprung_matrices(self, motion: BoneMotion, wanted: Array) -> Array:
        """Those of the bones in the mask `wanted`, in the floating-point type of `matrices`."""
        sprung = np.empty((len(self.matrices), int(wanted.sum()), 3, 4), dtype=self.matrices.dtype)
        # A scale has no shear, so a rod that lies askew shares its stretch among the bone's axes.
        shares = np.array([0.0, 1.0, 0.0]) if self.frames is None else self.frames[..., 1] ** 2
        for span in skeleton.spans(*self.matrices.shape[:2]):
            part, stretch = self.during(span), motion.stretch[span]
            result, turns = skeleton.bent(part.rods, self.parents, motion.bends[span], stretch)
            scales = 1 + (stretch - 1) * shares
            if motion.strain is not None:
                scales *= part._squash(motion.strain[span])
            axes = quaternions.to_matrix(turns) @ part.matrices[..., :3] * scales[..., None, :]
            heads = result.heads if motion.shifts is None else result.heads + motion.shifts[span]
            sprung[span, ..., :3] = axes[:, wanted]
            sprung[span, ..., 3] = heads[:, wanted]
        return sprung

    def offsets(self, motion: BoneMotion) -> Offsets:
        spans = skeleton.spans(*self.matrices.shape[:2])
        turns = np.concatenate([self.during(span)._turns(motion.bends[span]) for span in spans])
        shifts = scales = None
        if motion.shifts is not None:
            # The other bones are carried by their roots.
            roots = self.parents < 0
            shifts = np.zeros_like(motion.shifts)
            inverse = np.linalg.pinv(self.matrices[:, roots, :, :3].astype(float), 1e-5)
            shifts[:, roots] = (inverse @ motion.shifts[:, roots, :, None])[..., 0]
        if motion.strain is not None:
            scales = self._squash(motion.strain)
        return Offsets(turns, shifts, scales)

    def _turns(self, bends: Array) -> Array:
        """Blender takes a mirrored bone as scaled by -1 along every axis, which reverses them."""
        x_axis, z_axis = self.rods.x_axis, cross(self.rods.x_axis, self.rods.y_axis)
        if self.frames is None:
            sign = np.where(dot(z_axis, self.matrices[..., 2]) < 0, -1, 1)
            return np.concatenate([bends[..., :1] * sign, bends[..., 1:]], axis=2)
        axes = self._own_axes()
        sign = np.where(dot(cross(axes[..., 0, :], axes[..., 1, :]), axes[..., 2, :]) < 0, -1, 1)
        turns = bends[..., :1] * x_axis + bends[..., 1:] * z_axis
        return np.asarray(sign * dot(axes, turns[..., None, :])[..., 0])

    def _squash(self, strain: Array) -> Array:
        """Scales that lengthen each root along its lag and thin it across. Their product is 1."""
        shares = dot(self._own_axes(), unit(strain)[..., None, :])[..., 0] ** 2
        logarithms = (
            1.5 * _MAX_SQUASH * norm(strain) * (shares - shares.mean(axis=2, keepdims=True))
        )
        return np.asarray(np.exp(logarithms * (self.parents < 0)[:, None]))

    def _own_axes(self) -> Array:
        """(steps, bones, 3, 3): rows of unit X, Y and Z."""
        return unit(self.matrices[..., :3].swapaxes(2, 3).astype(float))
