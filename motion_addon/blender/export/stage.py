"""A scene of stand-ins that plays a recording with plain keys, as a file can hold it."""

from __future__ import annotations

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
from ..animation.keys import replace_curves
from ..data.bulk import read
from ..transaction import Transaction
from . import roles, shapes
from .keying import pose
from .recording import RecordedInstance, Recording, is_hose_skin
from .skins import Skeleton

# Of the size of all that is exported.
_TOLERANCE = 3e-4
_TINY = np.diag([HIDDEN, HIDDEN, HIDDEN, 1.0])


class Stage:
    def __init__(
        self, tx: Transaction, home: Scene, recording: Recording, frames: Array, wires: set[Object]
    ) -> None:
        """`frames` are for the keys. Only the `wires` are kept if they have no faces."""
        self.scene = _new_scene(tx, home, frames)
        self.namesakes: dict[ID, ID] = {}
        """By each stand-in, the data whose name it should have in the file."""
        self.notes = list(dict.fromkeys(recording.notes))
        self.has_wires = False
        self._tx, self._recording, self._wires = tx, recording, wires
        self._frames = frames
        self._collection = tx.new(bpy.data.collections.new("Motion Clip"))
        self._nodes: dict[Object, Any] = {}
        self._worlds: dict[Object, Array] = {}
        self._shared: dict[Any, Any] = {}
        self._skeletons = {rig: _unmirrored(recording, rig) for rig in recording.poses}
        self._skins = {
            obj: skin.object
            for obj in recording.worlds
            if (skin := roles.has_surface(obj) and roles.skin_modifier(obj))
            and skin.object in self._skeletons
            and (obj not in recording.shapes or is_hose_skin(obj))
        }
        self._tolerance = _TOLERANCE * _size_of(recording)

    def build(self) -> Job[None]:
        recording = self._recording
        objects = sorted(recording.worlds, key=_depth)
        count = len(objects) + len(recording.instances)
        for obj in objects:
            if not np.isfinite(recording.worlds[obj]).all():
                raise MotionError(f'The transform of "{obj.name}" is not finite. Clear it.')
        for obj, rig in self._skins.items():
            self._add_skin(obj, rig)
        for index, obj in enumerate(objects):
            if obj not in self._skins:
                self._add_object(obj)
            yield index / count
        for obj, rig in self._skins.items():
            self._nodes[obj].parent = self._nodes[rig]
            self._nodes[obj].modifiers.new("Armature", "ARMATURE").object = self._nodes[rig]
        for index, instance in enumerate(recording.instances.values(), len(objects)):
            self._add_instance(instance)
            yield index / count
        self.scene.collection.children.link(self._collection)

    def scale_by(self, factor: float) -> None:
        root = self._new_node("Metres", None)
        root.scale = (factor,) * 3
        for obj in self._collection.objects:
            if obj.parent is None and obj != root:
                obj.parent = root

    def _add_object(self, obj: Any) -> None:
        recording, world = self._recording, np.array(self._recording.worlds[obj], dtype=float)
        if obj in recording.hidden:
            world = np.where(np.array(recording.hidden[obj])[:, None, None], world @ _TINY, world)
        parent, bone, above = self._parent_of(obj)
        hanging = clip.hang(world, above, only_fixed=bool(bone))
        node = self._nodes[obj] = self._new_node(obj.name, self._data_of(obj, hanging))
        self.namesakes[node], self._worlds[obj] = obj, hanging.world
        if hanging.has_parent:
            node.parent = self._nodes[parent]
            node.parent_type, node.parent_bone = "BONE" if bone else "OBJECT", bone
        # An exporter works out what has no keys from the first frame, where a parent may be tiny.
        is_blurred = hanging.has_parent and not bone and _starts_tiny(self._worlds[parent])
        channels = pose(node, hanging.motion, self._frames, keys_all=is_blurred)
        if obj in self._skeletons:
            self.scene.collection.objects.link(node)
            channels += self._skeletons[obj].build(self._tx, node, self._frames)
            self.scene.collection.objects.unlink(node)
        elif node.type == "MESH":
            self._deform(obj, node, clip.inverses(hanging.world) @ world, hanging)
        replace_curves(self._tx, node, lambda _: False, channels)

    def _parent_of(self, obj: Object) -> tuple[Any, str, Array | None]:
        """What hides by shrinking would take its children along."""
        parent = obj.parent
        if parent not in self._worlds or parent in self._recording.hidden:
            return None, "", None
        skeleton = self._skeletons.get(parent) if obj.parent_type == "BONE" else None
        if not (bone := skeleton and skeleton.bones.get(obj.parent_bone)):
            return parent, "", self._worlds[parent]
        tail = np.array(Matrix.Translation((0.0, bone.length, 0.0)))
        return parent, obj.parent_bone, self._worlds[parent] @ bone.poses @ tail

    def _data_of(self, obj: Any, hanging: clip.Hanging) -> Any:
        if obj.pose:
            return self._tx.new(bpy.data.armatures.new(obj.data.name))
        if not roles.has_surface(obj):
            return obj.data if obj.type in {"CAMERA", "LIGHT"} else None
        mesh = self._recording.meshes.get(obj)
        if mesh is None:
            key = obj.data, *(slot.material for slot in obj.material_slots)
            is_own = obj in self._recording.weights or hanging.distortion > clip.MAX_DISTORTION
            mesh = None if is_own else self._shared.get(key)
            mesh = mesh or shapes.rest_mesh(self._tx, obj)
            self._shared |= {} if is_own else {key: mesh}
        if obj.type == "MESH" and obj.data not in self._shared:
            self.namesakes[mesh] = self._shared[obj.data] = obj.data
        is_wire = not mesh.polygons and mesh.edges and obj in self._wires
        self.has_wires |= bool(is_wire)
        return mesh if mesh.polygons or is_wire else None

    def _deform(self, obj: Object, node: Any, leftovers: Array, hanging: clip.Hanging) -> None:
        """`leftovers` is the shear that the node's own transform cannot give."""
        recorded, is_sheared = self._recording.shapes, hanging.distortion > clip.MAX_DISTORTION
        if obj in self._recording.weights and obj not in self._recording.meshes:
            weights = np.array(self._recording.weights[obj])
            shapes.key_weights(self._tx, node.data, self._frames, weights)
            if is_sheared:
                self.notes.append(f'"{obj.name}" loses the shear that its parent gives it.')
        elif is_sheared or (obj in recorded and len({id(s) for s in recorded[obj]}) > 1):
            node.shape_key_clear()
            points = np.array(recorded.get(obj) or [read(node.data.vertices, "co", 3)])
            if is_sheared:
                points = _carried(leftovers, points)
            scale = max(float(np.abs(hanging.world[:, :3, :3]).max()), 1e-30)
            shapes.key_shapes(self._tx, node, self._frames, points, self._tolerance / scale)

    def _add_skin(self, obj: Any, rig: Any) -> None:
        """An engine has a skin in its armature's space."""
        recording = self._recording
        spaces = np.array(recording.worlds[rig], dtype=float)
        largest = int(np.abs(np.linalg.det(spaces)).argmax())
        own = recording.worlds[obj][min(largest, len(recording.worlds[obj]) - 1)]
        into_rig = clip.inverses(spaces[largest][None])[0] @ own
        mesh = shapes.rest_mesh(self._tx, obj)
        mesh.transform(Matrix(into_rig.tolist()), shape_keys=True)
        if np.linalg.det(into_rig) < 0:
            mesh.flip_normals()
        node = self._nodes[obj] = self._new_node(obj.name, mesh)
        self.namesakes[node] = obj
        deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
        for group in [group for group in node.vertex_groups if group.name not in deforming]:
            node.vertex_groups.remove(group)
        if obj in recording.weights:
            shapes.key_weights(self._tx, mesh, self._frames, np.array(recording.weights[obj]))
        if obj in recording.shapes:
            points = _carried(into_rig[None], np.array(recording.shapes[obj]))
            scale = max(float(np.abs(spaces[:, :3, :3]).max()), 1e-30)
            self._skeletons[rig].follow_rings(node, points, self._tolerance / scale)
        elif caveats := " and ".join(roles.skinning_caveats(obj)):
            self.notes.append(f'"{obj.name}" bends somewhat differently: engines lack {caveats}.')
        if obj in recording.hidden:
            self.notes.append(f'"{obj.name}" is skinned, and so shows throughout.')

    def _add_instance(self, instance: RecordedInstance) -> None:
        """While it does not exist, it is tiny, and waits where it next appears."""
        known, samples = np.array(list(instance.matrices)), np.arange(len(self._frames))
        nearest = np.minimum(np.searchsorted(known, samples), len(known) - 1)
        world = np.array(list(instance.matrices.values()), dtype=float)[nearest]
        world[known[nearest] != samples] = world[known[nearest] != samples] @ _TINY
        hanging = clip.hang(np.nan_to_num(world), self._worlds.get(instance.owner))
        node = self._new_node(instance.name, instance.mesh)
        node.parent = self._nodes[instance.owner] if hanging.has_parent else None
        replace_curves(self._tx, node, lambda _: False, pose(node, hanging.motion, self._frames))

    def _new_node(self, name: str, data: Any) -> Any:
        node = self._tx.new(bpy.data.objects.new(name, data))
        self._collection.objects.link(node)
        return node


def _new_scene(tx: Transaction, home: Scene, frames: Array) -> Scene:
    scene = tx.new(bpy.data.scenes.new("Motion Clip"))
    scene.frame_end, scene.frame_start = round(frames[-1]), round(frames[0])
    scene.frame_current = scene.frame_start
    for name in ("fps", "fps_base", "resolution_x", "resolution_y"):
        setattr(scene.render, name, getattr(home.render, name))
    for name in ("system", "scale_length"):
        setattr(scene.unit_settings, name, getattr(home.unit_settings, name))
    return scene


def _unmirrored(recording: Recording, rig: Object) -> Skeleton:
    """Importers stumble over a mirrored armature, so its bones take the mirroring over."""
    is_mirrored = np.linalg.det(recording.worlds[rig]).sum() < 0
    mirror = np.diag([-1.0 if is_mirrored else 1.0, 1.0, 1.0, 1.0])
    recording.worlds[rig] = [world @ mirror for world in recording.worlds[rig]]
    return Skeleton.of(rig, np.array(recording.poses[rig]), mirror)


def _starts_tiny(world: Array) -> bool:
    sizes = np.linalg.norm(world[:, :3, :3], axis=1)
    return bool(np.any(sizes[0] < sizes.max(axis=0) / 100))


def _carried(matrices: Array, points: Array) -> Array:
    return np.asarray(points @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3])


def _size_of(recording: Recording) -> float:
    """Of the largest thing that deforms or shears, since a wide floor would excuse too much."""
    sides = [
        float(np.ptp(points[0], axis=0).max() * np.abs(recording.worlds[obj][0][:3, :3]).max())
        for obj, points in recording.shapes.items()
        if len(points[0])
    ]
    others = (max(obj.dimensions[:]) for obj in recording.worlds if roles.may_move(obj))
    return max(sides or others, default=0.0) or 1.0


def _depth(obj: Object | None) -> int:
    depth = 0
    while obj:
        obj, depth = obj.parent, depth + 1
    return depth
