"""The layer that each sprung bone needs.

A layer is an *offset*, which adds to the bone's own pose, wherever that can be exact. The bone can
then be posed under it. A bone that rigidly follows its sprung ancestor needs only its bend, and any
other a whole matrix. Where no offset is exact the layer is *absolute*, and replaces the pose.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from ....blender.animation.bone_layers import BoneLayer
from ....core.geometry.vectors import Array
from ....core.jobs import Job, subrange
from ....core.physics.timesteps import Steps
from ....core.spring import bone_tracks
from ....core.spring.bone_motion import AnimatedBones, BoneMotion
from ....core.spring.carriage import Carriage, Offset, Poses
from ..state import SpringData
from .rigging import Rigging

# The errors of whole-matrix offsets add up along a chain, so they are fitted more closely, and a
# chain that is longer than any that is posed by hand goes without them.
_OFFSET_PRECISION = 4.0
_MAX_DEPTH = 32
# They also take more memory, which the largest bakes cannot spare.
_MAX_BONE_STEPS = 1_000_000


@dataclass(frozen=True)
class LayerPlan:
    sprung: list[Any]
    """Parents come first."""
    carriages: list[Carriage | None]
    is_whole: Array
    """For each bone, whether its layer is a whole matrix."""
    anchors: list[Any]
    """For each bone, the bone that its whole tree hangs from, if any."""

    @classmethod
    def of(cls, effect: SpringData, ordered: list[Any], parents: Array) -> Self:
        anchors = _anchors(ordered, parents)
        rigging = Rigging(effect, ordered, _distinct(anchors))
        carriages = [
            rigging.carriage(bone, ordered[parent] if parent >= 0 else None)
            for bone, parent in zip(ordered, parents.tolist(), strict=True)
        ]
        is_whole = [
            bool(effect.settings.stretch) or not _is_rigid(carriage, is_root=parent < 0)
            for carriage, parent in zip(carriages, parents.tolist(), strict=True)
        ]
        return cls(ordered, carriages, np.array(is_whole), anchors)

    @property
    def has_absolute(self) -> bool:
        """Whether it may come to that, which only the motion tells."""
        return bool(self.is_whole.any())

    @property
    def anchors_to_sample(self) -> list[Any]:
        return _distinct(self.anchors) if self.has_absolute else []

    def fitted(
        self, animated: AnimatedBones, motion: BoneMotion, anchor_matrices: Array, steps: Steps
    ) -> Job[dict[Any, BoneLayer]]:
        """Each bone's layer. `anchor_matrices` are those of `anchors_to_sample`."""
        layers: dict[Any, BoneLayer] = {}
        bends = animated.offsets(motion).of(~self.is_whole)
        whole_keys, bend_keys = bone_tracks.key_budgets(self.is_whole, bends)
        if self.has_absolute:
            offsets = self._whole_offsets(animated, motion, anchor_matrices)
            is_absolute = self.is_whole.copy()
            is_absolute[list(offsets)] = False
            offset_keys = whole_keys * len(offsets) // int(self.is_whole.sum())
            layers |= yield from subrange(self._offset_layers(offsets, steps, offset_keys), 0, 0.3)
            matrices = animated.sprung_matrices(motion, is_absolute)
            fitting = self._absolute_layers(
                is_absolute, matrices, anchor_matrices, steps, whole_keys - offset_keys
            )
            layers |= yield from subrange(fitting, 0.3, 0.6)
        tracks = yield from subrange(bone_tracks.offset_tracks(bends, steps, bend_keys), 0.6, 1)
        for bone, track in zip(compress(self.sprung, ~self.is_whole), tracks, strict=True):
            layers[bone] = BoneLayer(bone, track)
        return layers

    def _whole_offsets(
        self, animated: AnimatedBones, motion: BoneMotion, anchor_matrices: Array
    ) -> dict[int, Offset]:
        """By the index of each bone that needs one and can have one."""
        parents, depths = animated.parents.tolist(), list[int]()
        for parent in parents:
            depths.append(depths[parent] + 1 if parent >= 0 else 1)
        if max(depths) > _MAX_DEPTH or len(animated.matrices) * len(parents) > _MAX_BONE_STEPS:
            return {}
        sprung = animated.sprung_matrices(motion, np.ones_like(self.is_whole))
        poses = Poses(*(np.hstack([m, anchor_matrices]) for m in (animated.matrices, sprung)))
        found = {
            index: poses.offset(index, parents[index], carriage)
            for index, carriage in enumerate(self.carriages)
            if carriage and self.is_whole[index]
        }
        return {index: offset for index, offset in found.items() if offset}

    def _offset_layers(
        self, offsets: dict[int, Offset], steps: Steps, max_keys: int
    ) -> Job[dict[Any, BoneLayer]]:
        if not offsets:
            return {}
        own = [(index, offset.matrices) for index, offset in offsets.items()]
        bases = [(i, offset.base) for i, offset in offsets.items() if offset.base is not None]
        matrices = np.stack([matrix for _, matrix in own + bases], axis=1)
        lengths = np.array([self.sprung[index].bone.length for index, _ in own + bases])
        fitting = bone_tracks.matrix_tracks(matrices, lengths, steps, max_keys, _OFFSET_PRECISION)
        tracks = yield from fitting
        base_tracks = dict(zip(dict(bases), tracks[len(own) :], strict=True))
        return {
            self.sprung[index]: BoneLayer(self.sprung[index], track, base=base_tracks.get(index))
            for index, track in zip(offsets, tracks, strict=False)
        }

    def _absolute_layers(
        self, wanted: Array, matrices: Array, anchor_matrices: Array, steps: Steps, max_keys: int
    ) -> Job[dict[Any, BoneLayer]]:
        """The keys are in the anchor's space, so the chain still follows when the user poses it."""
        sprung = list(compress(self.sprung, wanted))
        anchors = list(compress(self.anchors, wanted))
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
        tracks = yield from bone_tracks.matrix_tracks(matrices, lengths, steps, max_keys)
        return {
            bone: BoneLayer(bone, track, True, anchor.name if anchor in spaces else "")
            for bone, anchor, track in zip(sprung, anchors, tracks, strict=True)
        }


def _is_rigid(carriage: Carriage | None, *, is_root: bool) -> bool:
    return bool(carriage and not carriage.curl and (is_root or carriage.follows == "WHOLE"))


def _anchors(ordered: list[Any], parents: Array) -> list[Any]:
    anchors: list[Any] = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        anchors.append(anchors[parent] if parent >= 0 else bone.parent)
    return anchors


def _distinct(anchors: list[Any]) -> list[Any]:
    return list(dict.fromkeys(filter(None, anchors)))
