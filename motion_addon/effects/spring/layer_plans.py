"""The layer that each sprung bone needs.

A layer is an *offset*, which adds to the bone's own pose, wherever that is exact. Otherwise it is
*absolute*, and replaces the bone's matrix.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from ...blender.animation.bone_layers import BoneLayer
from ...blender.animation.object_layers import is_superseded
from ...blender.data import bones
from ...blender.evaluation.pose_sampling import bones_with_animated_settings
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps
from ...core.spring import bone_tracks
from ...core.spring.bone_motion import AnimatedBones, BoneMotion
from .state import SpringData


@dataclass(frozen=True)
class LayerPlan:
    sprung: list[Any]
    """Parents come first."""
    is_absolute: Array
    anchors: list[Any]
    """For each bone, the bone that its whole tree hangs from, if any."""

    @classmethod
    def of(cls, effect: SpringData, ordered: list[Any], parents: Array) -> Self:
        is_absolute = _needs_absolute_layer(effect, ordered, parents)
        return cls(ordered, is_absolute, _anchors(ordered, parents))

    @property
    def has_absolute(self) -> bool:
        return bool(self.is_absolute.any())

    @property
    def anchors_to_sample(self) -> list[Any]:
        return list(dict.fromkeys(filter(None, self.anchors))) if self.has_absolute else []

    def fitted(
        self, animated: AnimatedBones, motion: BoneMotion, anchor_matrices: Array, steps: Steps
    ) -> Job[dict[Any, BoneLayer]]:
        """Each bone's layer. `anchor_matrices` are those of `anchors_to_sample`."""
        layers: dict[Any, BoneLayer] = {}
        offsets = animated.offsets(motion).of(~self.is_absolute)
        absolute_keys, offset_keys = bone_tracks.key_budgets(self.is_absolute, offsets)
        if self.has_absolute:
            matrices = animated.sprung_matrices(motion, self.is_absolute)
            fitting = self._absolute_layers(matrices, anchor_matrices, steps, absolute_keys)
            layers |= yield from subrange(fitting, 0.0, 0.5)
        tracks = yield from subrange(bone_tracks.offset_tracks(offsets, steps, offset_keys), 0.5, 1)
        for bone, track in zip(compress(self.sprung, ~self.is_absolute), tracks, strict=True):
            layers[bone] = BoneLayer(bone, track)
        return layers

    def _absolute_layers(
        self, matrices: Array, anchor_matrices: Array, steps: Steps, max_keys: int
    ) -> Job[dict[Any, BoneLayer]]:
        """The keys are in the anchor's space, so the chain still follows when the user poses it."""
        sprung = list(compress(self.sprung, self.is_absolute))
        anchors = list(compress(self.anchors, self.is_absolute))
        spaces = {
            anchor: space
            for anchor, space in zip(
                self.anchors_to_sample, anchor_matrices.swapaxes(0, 1), strict=True
            )
            if bone_tracks.has_uniform_scale(space[:, None])[0]
        }
        for index, anchor in enumerate(anchors):
            if anchor in spaces:
                matrices[:, index] = bone_tracks.relative_to(spaces[anchor], matrices[:, index])
        lengths = np.array([bone.bone.length for bone in sprung])
        tracks = yield from bone_tracks.absolute_tracks(matrices, lengths, steps, max_keys)
        return {
            bone: BoneLayer(bone, track, True, anchor.name if anchor in spaces else "")
            for bone, anchor, track in zip(sprung, anchors, tracks, strict=True)
        }


def _needs_absolute_layer(effect: SpringData, ordered: list[Any], parents: Array) -> Array:
    """For each bone. An offset is exact only if the bone rigidly follows its sprung ancestor."""
    if effect.settings.stretch:
        return np.ones(len(ordered), dtype=bool)
    driven = bones.driven_bones(effect.settings.obj)
    switched = bones_with_animated_settings(effect.settings.obj)

    def follows_parent(bone: Any) -> bool:
        return (
            bone.bone.use_inherit_rotation
            and bone.name not in switched
            and all(
                getattr(c, "target", None) == effect.host or is_superseded(c)
                for c in bone.constraints
            )
            and not (driven and bone.path_from_id() in driven)
        )

    absolute = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        between = [bone]
        while parent >= 0 and between[-1].parent != ordered[parent]:
            between.append(between[-1].parent)
        absolute.append(not all(map(follows_parent, between)))
    return np.array(absolute)


def _anchors(ordered: list[Any], parents: Array) -> list[Any]:
    anchors: list[Any] = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        anchors.append(anchors[parent] if parent >= 0 else bone.parent)
    return anchors
