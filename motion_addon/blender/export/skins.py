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
    """In the armature's space."""


@dataclass
class Skeleton:
    bones: dict[str, Bone] = field(default_factory=dict)
    """Parents come before their children."""

    @classmethod
    def of(cls, rig: Any, poses: Array, mirror: Array) -> Skeleton:
        places = {name: index for index, name in enumerate(rig.pose.bones.keys())}
        ordered = sorted(rig.data.bones, key=lambda bone: len(bone.parent_recursive))
        return cls(
            {
                bone.name: Bone(
                    bone.parent.name if bone.parent else "",
                    mirror @ np.array(bone.matrix_local) @ mirror,
                    bone.length,
                    mirror @ poses[:, places[bone.name]] @ mirror,
                )
                for bone in ordered
            }
        )

    def build(self, tx: Transaction, obj: Any, frames: Array) -> list[Channel]:
        """Into an empty armature. A bone whose parent would shear it goes without one."""
        hangings = {}
        for name, bone in self.bones.items():
            parent = self.bones.get(bone.parent)
            hanging = hangings[name] = clip.hang(bone.poses, parent.poses if parent else None)
            bone.poses, bone.parent = hanging.world, bone.parent * hanging.has_parent
        with edit_bones(obj.data) as bones:
            for name, bone in self.bones.items():
                made = bones.new(name)
                made.tail = 0.0, bone.length, 0.0
                made.matrix, made.parent = Matrix(bone.rest.tolist()), bones.get(bone.parent)
        obj.update_tag()
        obj.users_scene[0].view_layers[0].update()
        channels = []
        for name, hanging in hangings.items():
            made = obj.data.bones[name]
            above = made.parent.matrix_local if made.parent else Matrix()
            basis = np.array(made.matrix_local.inverted() @ above) @ hanging.motion.matrices
            channels += pose(obj.pose.bones[name], clip.SampledTRS.of(basis), frames)
        return channels

    def follow_rings(self, skin: Object, shapes: Array, tolerance: float) -> None:
        """Engines blend linearly, which thins a hose where it bends hard.

        A ring of vertices that would stray gets a bone of its own. `shapes` are the true vertices,
        in the armature's space.
        """
        mesh: Any = skin.data
        rest, rings = read(mesh.vertices, "co", 3).astype(float), _by_weights(mesh)
        names = [group.name for group in skin.vertex_groups]
        for number, (weights, members) in enumerate(rings.items()):
            bones = [(self.bones[names[i]], w) for i, w in weights if names[i] in self.bones]
            if len(bones) < 2:
                continue
            moves = [bone.poses @ np.linalg.inv(bone.rest) for bone, _ in bones]
            blended = np.average(moves, axis=0, weights=[weight for _, weight in bones])
            linear = rest[members] @ blended[:, :3, :3].swapaxes(1, 2) + blended[:, None, :3, 3]
            if np.abs(linear - shapes[:, members]).max() <= tolerance:
                continue
            parent = names[max(weights, key=lambda pair: pair[1])[0]]
            place = self.bones[parent].rest.copy()
            place[:3, 3] = rest[members].mean(axis=0)
            poses = clip.rigid_fits(rest[members], shapes[:, members]) @ place
            for index, _ in weights:
                skin.vertex_groups[index].remove(members)
            group = skin.vertex_groups.new(name=f"Ring.{number:03}")
            group.add(members, 1.0, "REPLACE")
            self.bones[group.name] = Bone(parent, place, self.bones[parent].length / 4, poses)


def _by_weights(mesh: Any) -> dict[tuple[tuple[int, float], ...], list[int]]:
    rings: dict[tuple[tuple[int, float], ...], list[int]] = {}
    for vertex in mesh.vertices:
        weights = tuple((entry.group, entry.weight) for entry in vertex.groups if entry.weight)
        rings.setdefault(weights, []).append(vertex.index)
    return rings
