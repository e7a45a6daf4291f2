"""A temporary scene of stand-ins that replays a recording using only what a file can store."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ...core.animation import clip
from ...core.animation.transforms import HIDDEN
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ..data.bulk import read
from ..transaction import Transaction
from . import caveats, roles, shapes
from .instances import RecordedInstance
from .motion import Morph, Node, unique_name
from .recording import Recording
from .skins import JointChoice, Skeleton

# The error allowed in a vertex, as a fraction of `_size_of` the recording.
_TOLERANCE = 3e-4
# What is parented to a bone belongs to the rig's hierarchy, and so takes this much shear to leave.
_MAX_DISTORTION_ON_BONE = 0.5
# Neither format can key visibility, so an object is hidden by scaling it to almost nothing.
_TINY = np.diag([HIDDEN, HIDDEN, HIDDEN, 1.0])


class Stage:
    def __init__(
        self,
        tx: Transaction,
        user_scene: Scene,
        recording: Recording,
        wires: Collection[Object],
        joints: JointChoice,
    ) -> None:
        """A faceless mesh is kept only if it is in `wires`."""
        self.scene = _new_scene(tx, user_scene)
        self.timeline = recording.timeline
        self.nodes: list[Node] = []
        self.names: dict[str, str] = {}
        """For the unique name of each stand-in and its data, the name that it gets in the file."""
        self.notes = dict(recording.notes)
        """For some objects, how they are known to differ."""
        self.has_wires = False
        self._tx, self._recording, self._wires = tx, recording, wires
        self._collection = tx.new(bpy.data.collections.new("Motion Clip"))
        self._taken_names: dict[tuple[str, str], itertools.count[int]] = {}
        self._nodes: dict[Object, Node] = {}
        self._wanted = recording.worlds()
        self._absent = _absences(recording)
        self._worlds: dict[Object, Array] = {}
        """The world matrices that the stand-ins really have."""
        self._shared_meshes: dict[Any, tuple[Any, Morph | None]] = {}
        for obj, worlds in self._wanted.items():
            if not np.isfinite(worlds).all():
                raise MotionError(f'The transform of "{obj.name}" is not finite. Clear it.')
        self.tolerance = _TOLERANCE * _size_of(recording, self._wanted)
        self._skeletons = {rig: self._unmirrored(rig, joints) for rig in recording.poses}

    def build(self) -> Job[None]:
        recording = self._recording
        skins = recording.roles.skins
        objects = sorted(recording.objects, key=_depth)
        count = len(objects) + len(recording.instances)
        for obj, rig in skins.items():
            self._add_skin(obj, rig)
        for index, obj in enumerate(objects):
            if obj not in skins:
                self._add_object(obj)
            yield index / count
        for obj, rig in skins.items():
            skin, armature = self._nodes[obj], self._nodes[rig]
            _set_parent(skin, armature)
            skin.obj.modifiers.new("Armature", "ARMATURE").object = armature.obj
        for index, instance in enumerate(recording.instances, len(objects)):
            self._add_instance(instance)
            yield index / count
        self.scene.collection.children.link(self._collection)
        self.scene.view_layers[0].update()

    def scale_by(self, factor: float) -> None:
        roots = [node for node in self.nodes if node.parent is None]
        metres = self._new_node("Metres", None)
        metres.motion = clip.SampledTRS.of(np.diag([factor, factor, factor, 1.0])[None])
        for node in roots:
            _set_parent(node, metres)

    def carry_moving_props(self) -> None:
        """Move to an empty the motion of each mesh that moves on an armature or on its bones."""
        for node in self.nodes[:]:
            is_prop = node.kind == "MESH" and node.parent and node.parent.obj.type == "ARMATURE"
            if is_prop and node.motion and not all(map(clip.is_still, node.motion)):
                carrier = self._new_node(f"{self.names[node.obj.name]} Motion", None)
                carrier.motion, node.motion = node.motion, clip.SampledTRS.of(np.eye(4)[None])
                _set_parent(carrier, node.parent)
                _set_parent(node, carrier)

    def _add_object(self, obj: Any) -> None:
        recording, world = self._recording, self._wanted[obj]
        absent = self._absent.get(obj)
        if absent is not None:
            world = np.where(absent[:, None, None], world @ _TINY, world)
        parent, parent_world = self._parent_of(obj)
        allowed = _MAX_DISTORTION_ON_BONE if parent and parent.bone else clip.MAX_DISTORTION
        placement = clip.place_in_hierarchy(world, parent_world, allowed)
        node = self._nodes[obj] = self._new_node(obj.name, self._data_of(obj, placement))
        node.owner, node.motion, node.absent = obj, placement.motion, absent
        self._worlds[obj] = placement.world
        _set_parent(node, parent if placement.has_parent else None)
        if obj in self._skeletons:
            skins = [self._nodes[o].obj for o, rig in recording.roles.skins.items() if rig == obj]
            self._skeletons[obj].build(node, skins)
            self.nodes += self._skeletons[obj].joints.values()
        elif obj in recording.lenses:
            node.lenses = np.array(recording.lenses[obj])
        elif node.kind == "MESH":
            node.morph = self._morph(obj, node.obj, world, placement)

    def _parent_of(self, obj: Object) -> tuple[Node | None, Array | None]:
        """The parent, and its world matrices (samples, 4, 4).

        A parent with keyed visibility is left out, since shrinking it would hide its children too.
        """
        parent = obj.parent
        if parent not in self._worlds or parent in self._absent:
            return None, None
        skeleton = self._skeletons.get(parent) if obj.parent_type == "BONE" else None
        if skeleton and (name := skeleton.carrier_of(obj.parent_bone)):
            return skeleton.joints[name], self._worlds[parent] @ skeleton.bones[name].poses
        return self._nodes[parent], self._worlds[parent]

    def _data_of(self, obj: Any, placement: clip.Placement) -> Any:
        if obj.pose:
            return self._named(self._tx.new(bpy.data.armatures.new("Motion Clip")), obj.data.name)
        if not roles.has_surface(obj):
            return obj.data if obj.type in {"CAMERA", "LIGHT"} else None
        mesh = self._recording.meshes.get(obj)
        if mesh is None:
            has_own = obj in self._recording.weights or placement.distortion > clip.MAX_DISTORTION
            key = obj if has_own else (obj.data, *(slot.material for slot in obj.material_slots))
            if key not in self._shared_meshes:
                self._shared_meshes[key] = shapes.rest_mesh(self._tx, obj, is_skin=False), None
            mesh = self._shared_meshes[key][0]
        is_wire = not mesh.polygons and mesh.edges and obj in self._wires
        self.has_wires |= bool(is_wire)
        return self._named(mesh, obj.data.name) if mesh.polygons or is_wire else None

    def _morph(
        self, obj: Object, stand_in: Any, world: Array, placement: clip.Placement
    ) -> Morph | None:
        """The mesh's deformation, along with the shear that its own transform cannot express."""
        recorded = self._recording.shapes.get(obj, [])
        is_sheared = placement.distortion > clip.MAX_DISTORTION
        if obj in self._recording.weights and obj not in self._recording.meshes:
            if is_sheared:
                self.notes[obj] = f'"{obj.name}" loses the shear that its parent gives it.'
            return shapes.own_morph(stand_in.data, np.array(self._recording.weights[obj]))
        if not (is_sheared or _changes(recorded)):
            return None
        points = np.array(recorded or [read(stand_in.data.vertices, "co", 3)])
        return self._morph_through(stand_in, points, world, placement)

    def _morph_through(
        self, stand_in: Any, points: Array, world: Array, placement: clip.Placement
    ) -> Morph | None:
        if placement.distortion > clip.MAX_DISTORTION:
            points = _transformed(clip.inverses(placement.world) @ world, points)
        tolerance = self.tolerance / _scale_of(placement.world)
        return shapes.morph_through(stand_in, self.timeline, points, tolerance)

    def _add_skin(self, obj: Any, rig: Any) -> None:
        """Add a skinned mesh, moved into its armature's space, where engines expect it."""
        recording, rig_worlds = self._recording, self._wanted[rig]
        largest = int(np.abs(np.linalg.det(rig_worlds)).argmax())
        own = self._wanted[obj][min(largest, len(self._wanted[obj]) - 1)]
        into_rig = clip.inverses(rig_worlds[largest][None])[0] @ own
        mesh = self._named(shapes.rest_mesh(self._tx, obj, is_skin=True), obj.data.name)
        mesh.transform(Matrix(into_rig.tolist()), shape_keys=True)
        if np.linalg.det(into_rig) < 0:
            mesh.flip_normals()
        node = self._nodes[obj] = self._new_node(obj.name, mesh)
        node.owner = obj
        deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
        for group in [group for group in node.obj.vertex_groups if group.name not in deforming]:
            node.obj.vertex_groups.remove(group)
        if obj in recording.weights:
            node.morph = shapes.own_morph(mesh, np.array(recording.weights[obj]))
        if obj in recording.shapes:
            points = _transformed(into_rig[None], np.array(recording.shapes[obj]))
            tolerance = self.tolerance / _scale_of(rig_worlds)
            self._skeletons[rig].add_ring_bones(node.obj, points, tolerance)
        elif note := caveats.skinning_note(obj, rig):
            self.notes[obj] = note
        node.absent = self._absent.get(rig)
        shrunk = False if node.absent is None else node.absent
        if np.any(self._absent.get(obj, False) > shrunk):
            self.notes[obj] = f'"{obj.name}" shows as long as any skin of its armature does.'

    def _add_instance(self, instance: RecordedInstance) -> None:
        """While an instance is absent, its stand-in is tiny and waits where it next appears."""
        existing = np.array(list(instance.matrices))
        samples = np.arange(len(self.timeline.frames))
        upcoming = np.minimum(np.searchsorted(existing, samples), len(existing) - 1)
        world = np.nan_to_num(np.array(list(instance.matrices.values()), dtype=float))[upcoming]
        absent = existing[upcoming] != samples
        world[absent] = world[absent] @ _TINY
        owner = instance.owner
        placement = clip.place_in_hierarchy(world, self._worlds.get(owner))
        node = self._new_node(instance.name, self._named(instance.mesh, instance.name))
        node.owner, node.motion, node.absent = owner, placement.motion, absent
        _set_parent(node, self._nodes[owner] if placement.has_parent else None)
        is_sheared = placement.distortion > clip.MAX_DISTORTION
        if len(instance.shapes) == 1 and not is_sheared:
            return
        history = [(sample, id(points)) for sample, points in instance.shapes.items()]
        key = node if is_sheared else (instance.mesh, *history)
        if key not in self._shared_meshes:
            mesh = node.obj.data = self._named(self._tx.new(instance.mesh.copy()), instance.name)
            latest = np.searchsorted(list(instance.shapes), samples, side="right") - 1
            points = np.array(list(instance.shapes.values()))[latest.clip(0)]
            self._shared_meshes[key] = mesh, self._morph_through(node.obj, points, world, placement)
        node.obj.data, node.morph = self._shared_meshes[key]

    def _unmirrored(self, rig: Object, joints: JointChoice) -> Skeleton:
        """Move any mirroring from the armature into its bones, since importers mishandle it."""
        is_mirrored = np.linalg.det(self._wanted[rig]).sum() < 0
        mirror = np.diag([-1.0 if is_mirrored else 1.0, 1.0, 1.0, 1.0])
        self._wanted[rig] = self._wanted[rig] @ mirror
        poses = np.array(self._recording.poses[rig])
        if not np.isfinite(poses).all():
            raise MotionError(f'The pose of "{rig.name}" is not finite. Clear it.')
        return Skeleton(rig, poses, mirror, joints)

    def _new_node(self, name: str, data: Any) -> Node:
        obj = self._named(
            self._tx.new(bpy.data.objects.new(unique_name(len(self.names)), data)), name
        )
        obj.rotation_mode = "QUATERNION"
        self._collection.objects.link(obj)
        self.nodes.append(Node(obj))
        return self.nodes[-1]

    def _named(self, data: ID, name: str) -> Any:
        """The user's data holds the wanted name, so it is given only once the file is written."""
        if data.name not in self.names:
            unique = name
            while (data.id_type, unique) in self._taken_names:
                unique = f"{name}.{next(self._taken_names[data.id_type, name]):03}"
            self._taken_names[data.id_type, unique] = itertools.count(1)
            data.name = unique_name(len(self.names))
            self.names[data.name] = unique
        return data


def _absences(recording: Recording) -> dict[Object, Array]:
    """When each is hidden. A skin cannot shrink alone, so its armature does with the last."""
    absent = {obj: np.array(hidden) for obj, hidden in recording.hidden.items()}
    skins = recording.roles.skins
    for rig in set(skins.values()) - absent.keys():
        own = [absent.get(obj) for obj in skins if skins[obj] == rig]
        if all(each is not None for each in own) and np.array(own).all(axis=0).any():
            absent[rig] = np.asarray(np.array(own).all(axis=0))
    return absent


def _new_scene(tx: Transaction, user_scene: Scene) -> Scene:
    scene = tx.new(bpy.data.scenes.new("Motion Clip"))
    for name in ("fps", "fps_base", "resolution_x", "resolution_y"):
        setattr(scene.render, name, getattr(user_scene.render, name))
    for name in ("system", "scale_length"):
        setattr(scene.unit_settings, name, getattr(user_scene.unit_settings, name))
    return scene


def _set_parent(node: Node, parent: Node | None) -> None:
    node.parent, node.obj.parent = parent, parent and parent.obj
    node.obj.parent_type = "OBJECT"
    if parent and parent.bone:
        node.obj.parent_type, node.obj.parent_bone = "BONE", parent.bone
        # Blender hangs a child from a bone's tail, and the formats from its head.
        length = parent.obj.data.bones[parent.bone].length
        node.obj.matrix_parent_inverse = Matrix.Translation((0.0, -length, 0.0))


def _changes(recorded_shapes: list[Array]) -> bool:
    """A recording reuses one array for as long as a shape stays the same."""
    return len({id(points) for points in recorded_shapes}) > 1


def _transformed(matrices: Array, points: Array) -> Array:
    return np.asarray(points @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3])


def _scale_of(worlds: Array) -> float:
    return max(float(np.abs(worlds[:, :3, :3]).max()), 1e-30)


def _size_of(recording: Recording, worlds: dict[Object, Array]) -> float:
    """The size of the largest deforming mesh, or else of the largest moving object.

    Static objects do not count, since a wide floor would loosen the tolerance too much.
    """
    deforming = [(shapes[0], worlds[obj][0]) for obj, shapes in recording.shapes.items()]
    deforming += [
        (next(iter(each.shapes.values())), next(iter(each.matrices.values())))
        for each in recording.instances
        if len(each.shapes) > 1
    ]
    sides = [
        float(np.ptp(points, axis=0).max()) * _scale_of(world[None])
        for points, world in deforming
        if len(points)
    ]
    others = (max(obj.dimensions[:]) for obj in recording.roles.movers)
    return max(sides or others, default=0.0) or 1.0


def _depth(obj: Object | None) -> int:
    depth = 0
    while obj:
        obj, depth = obj.parent, depth + 1
    return depth
