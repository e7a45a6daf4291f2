"""The armatures of the stand-ins, whose joints move by nothing but their own transforms."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.animation import clip
from ...core.geometry.vectors import Array
from ..data.armatures import chain_bones, edit_bones
from ..data.bulk import read
from . import hierarchy
from .motion import Node

_MAX_NAME_BYTES = 63


class JointChoice(NamedTuple):
    deform_only: bool
    stretched: Mapping[Object, Container[str]]
    """For each rig, the bones that an effect stretches."""


@dataclass
class Bone:
    parent: str
    rest: Array
    length: float
    poses: Array
    """Matrices (samples, 4, 4) in the armature's space."""


class Skeleton:
    def __init__(self, rig: Any, poses: Array, mirror: Array, choice: JointChoice) -> None:
        """From `poses` (samples, bones, 4, 4), reflected by `mirror`, which may be the identity."""
        is_game_skeleton = choice.deform_only and not chain_bones(rig)
        parents = hierarchy.deforming_bones(rig) if is_game_skeleton else hierarchy.all_bones(rig)
        indices = {name: index for index, name in enumerate(rig.pose.bones.keys())}
        self.bones = {
            name: Bone(
                parent,
                mirror @ np.array(rig.data.bones[name].matrix_local) @ mirror,
                rig.data.bones[name].length,
                mirror @ poses[:, indices[name]] @ mirror,
            )
            for name, parent in parents.items()
        }
        """Parents come before their children."""
        self.joints: dict[str, Node] = {}
        self._rig = rig
        stretched = choice.stretched.get(rig, ())
        self._stretchy = set() if is_game_skeleton else hierarchy.can_stretch_alone(rig, stretched)

    def carrier_of(self, name: str) -> str:
        """The joint for an object that is parented to this bone, which may not be exported."""
        bone = self._rig.data.bones.get(name)
        return hierarchy.carrier(self._rig, bone, self.bones) if bone else ""

    def build(self, armature: Node, skins: Sequence[Object]) -> None:
        """Create the bones in an empty armature, and work out the motion of their joints."""
        self._add_stretch_joints(skins)
        with edit_bones(armature.obj.data) as bones:
            created = {name: bones.new(name) for name in self.bones}
            for name, bone in self.bones.items():
                created[name].tail = 0.0, bone.length, 0.0
                created[name].matrix = Matrix(bone.rest.tolist())
                created[name].parent = created.get(bone.parent)
        weighted = {group.name for skin in skins for group in skin.vertex_groups}
        children: dict[str, list[Array]] = {}
        for bone in self.bones.values():
            children.setdefault(bone.parent, []).append(bone.poses)
        origin = Bone("", np.eye(4), 0.0, np.eye(4)[None])
        for name, bone in self.bones.items():
            parent = self.bones.get(bone.parent, origin)
            placement = clip.place_joint(
                bone.poses, parent.poses, children.get(name, []), needs_scale=name in weighted
            )
            bone.poses = placement.world
            rest = clip.SampledTRS.of((np.linalg.inv(parent.rest) @ bone.rest)[None])
            above = self.joints.get(bone.parent, armature)
            self.joints[name] = Node(armature.obj, above, placement.motion, name, rest)

    def _add_stretch_joints(self, skins: Sequence[Object]) -> None:
        """Move a stretchy bone's weights to a childless copy, whose scale then shears nothing."""
        parents = {bone.parent for bone in self.bones.values()}
        for number, name in enumerate([n for n in self.bones if n in self._stretchy & parents]):
            leaf = f"{name}.stretch"
            while leaf in self.bones or len(leaf.encode()) > _MAX_NAME_BYTES:
                leaf, number = f"Stretch.{number:03}", number + 1
            bone = self.bones[name]
            self.bones[leaf] = Bone(name, bone.rest, bone.length, bone.poses)
            for skin in (skin for skin in skins if name in skin.vertex_groups):
                skin.vertex_groups[name].name = leaf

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
