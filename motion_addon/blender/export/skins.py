"""The armatures of the stand-ins, whose bones move by nothing but their own keys."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.animation import clip
from ...core.geometry.vectors import Array
from ..animation.keys import Channel
from ..data.armatures import edit_bones
from ..data.bulk import read
from ..transaction import Transaction
from .keying import pose


@dataclass
class Bone:
    parent: str
    rest: Array
    length: float
    poses: Array
    """Matrices (samples, 4, 4) in the armature's space."""


@dataclass
class Skeleton:
    bones: dict[str, Bone] = field(default_factory=dict)
    """Parents come before their children."""

    @classmethod
    def of(cls, rig: Any, poses: Array, mirror: Array) -> Skeleton:
        """From `poses` (samples, bones, 4, 4), reflected by `mirror`, which may be the identity."""
        indices = {name: index for index, name in enumerate(rig.pose.bones.keys())}
        ordered = sorted(rig.data.bones, key=lambda bone: len(bone.parent_recursive))
        return cls(
            {
                bone.name: Bone(
                    bone.parent.name if bone.parent else "",
                    mirror @ np.array(bone.matrix_local) @ mirror,
                    bone.length,
                    mirror @ poses[:, indices[bone.name]] @ mirror,
                )
                for bone in ordered
            }
        )

    def build(self, tx: Transaction, obj: Any, frames: Array) -> list[Channel]:
        """Create the bones in an empty armature, and return the channels that pose them.

        A bone that its parent's scale would shear is left without a parent.
        """
        hangings = {}
        for name, bone in self.bones.items():
            parent = self.bones.get(bone.parent)
            hanging = clip.place_in_hierarchy(bone.poses, parent.poses if parent else None)
            hangings[name] = hanging
            bone.poses = hanging.world
            if not hanging.has_parent:
                bone.parent = ""
        with edit_bones(obj.data) as bones:
            for name, bone in self.bones.items():
                created = bones.new(name)
                created.tail = 0.0, bone.length, 0.0
                created.matrix = Matrix(bone.rest.tolist())
                created.parent = bones.get(bone.parent)
        obj.update_tag()
        obj.users_scene[0].view_layers[0].update()
        channels = []
        for name, hanging in hangings.items():
            created = obj.data.bones[name]
            parent_rest = created.parent.matrix_local if created.parent else Matrix()
            basis = (
                np.array(created.matrix_local.inverted() @ parent_rest) @ hanging.motion.matrices
            )
            channels += pose(obj.pose.bones[name], clip.SampledTRS.of(basis), frames)
        return channels

    def add_ring_bones(self, skin: Object, shapes: Array, tolerance: float) -> None:
        """Give a bone of its own to each ring of vertices that an engine would misplace.

        Engines use linear blend skinning, which thins a tube at a sharp bend. A ring is a set of
        vertices with equal weights, and its bone follows their best rigid fit. `shapes` holds the
        true vertices (samples, vertices, 3), in the armature's space.
        """
        mesh: Any = skin.data
        rest = read(mesh.vertices, "co", 3).astype(float)
        rings = _vertices_by_weights(mesh)
        names = [group.name for group in skin.vertex_groups]
        for number, (weights, members) in enumerate(rings.items()):
            bones = [(self.bones[names[i]], w) for i, w in weights if names[i] in self.bones]
            if len(bones) < 2:
                continue
            skin_matrices = [bone.poses @ np.linalg.inv(bone.rest) for bone, _ in bones]
            blended = np.average(skin_matrices, axis=0, weights=[weight for _, weight in bones])
            linear = rest[members] @ blended[:, :3, :3].swapaxes(1, 2) + blended[:, None, :3, 3]
            if np.abs(linear - shapes[:, members]).max() <= tolerance:
                continue
            heaviest_group, _ = max(weights, key=lambda pair: pair[1])
            parent = names[heaviest_group]
            ring_rest = self.bones[parent].rest.copy()
            ring_rest[:3, 3] = rest[members].mean(axis=0)
            poses = clip.rigid_fits(rest[members], shapes[:, members]) @ ring_rest
            for index, _ in weights:
                skin.vertex_groups[index].remove(members)
            group = skin.vertex_groups.new(name=f"Ring.{number:03}")
            group.add(members, 1.0, "REPLACE")
            self.bones[group.name] = Bone(parent, ring_rest, self.bones[parent].length / 4, poses)


def _vertices_by_weights(mesh: Any) -> dict[tuple[tuple[int, float], ...], list[int]]:
    rings: dict[tuple[tuple[int, float], ...], list[int]] = {}
    for vertex in mesh.vertices:
        weights = tuple((entry.group, entry.weight) for entry in vertex.groups if entry.weight)
        rings.setdefault(weights, []).append(vertex.index)
    return rings
