"""A temporary scene of stand-ins that replays a recording using only what a file can store."""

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
from .recording import RecordedInstance, Recording, is_chain_skin
from .skins import Skeleton

# The error allowed in a vertex, as a fraction of `_size_of` the recording.
_TOLERANCE = 3e-4
# Neither format can key visibility, so an object is hidden by scaling it to almost nothing.
_TINY = np.diag([HIDDEN, HIDDEN, HIDDEN, 1.0])


class Stage:
    def __init__(
        self,
        tx: Transaction,
        user_scene: Scene,
        recording: Recording,
        frames: Array,
        wires: set[Object],
    ) -> None:
        """`frames` are the times of the keys. A faceless mesh is kept only if it is in `wires`."""
        self.scene = _new_scene(tx, user_scene, frames)
        self.originals: dict[ID, ID] = {}
        """For each stand-in, the original data-block, whose name it takes in the file."""
        self.notes = list(dict.fromkeys(recording.notes))
        self.has_wires = False
        self._tx = tx
        self._recording = recording
        self._wires = wires
        self._frames = frames
        self._collection = tx.new(bpy.data.collections.new("Motion Clip"))
        self._nodes: dict[Object, Any] = {}
        self._worlds: dict[Object, Array] = {}
        self._shared_meshes: dict[Any, Any] = {}
        """The stand-in for each combination of a mesh and its materials."""
        self._named_meshes: set[ID] = set()
        """The original meshes whose name a stand-in has taken. Only the first one gets it."""
        self._skeletons = {rig: _unmirrored(recording, rig) for rig in recording.poses}
        self._skins = _rigs_by_skin(recording)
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
        recording = self._recording
        world = np.array(recording.worlds[obj], dtype=float)
        if obj in recording.hidden:
            world = np.where(np.array(recording.hidden[obj])[:, None, None], world @ _TINY, world)
        parent, bone, parent_world = self._parent_of(obj)
        hanging = clip.place_in_hierarchy(world, parent_world, only_fixed=bool(bone))
        node = self._nodes[obj] = self._new_node(obj.name, self._data_of(obj, hanging))
        self.originals[node] = obj
        self._worlds[obj] = hanging.world
        if hanging.has_parent:
            node.parent = self._nodes[parent]
            node.parent_type = "BONE" if bone else "OBJECT"
            node.parent_bone = bone
        # An exporter takes an unkeyed transform from the first frame, and loses its precision if
        # the parent is tiny there.
        loses_precision = hanging.has_parent and not bone and _starts_tiny(self._worlds[parent])
        channels = pose(node, hanging.motion, self._frames, keys_all=loses_precision)
        if obj in self._skeletons:
            self.scene.collection.objects.link(node)
            channels += self._skeletons[obj].build(self._tx, node, self._frames)
            self.scene.collection.objects.unlink(node)
        elif node.type == "MESH":
            self._deform(obj, node, clip.inverses(hanging.world) @ world, hanging)
        replace_curves(self._tx, node, lambda _: False, channels)

    def _parent_of(self, obj: Object) -> tuple[Any, str, Array | None]:
        """The parent, the parent bone's name, and their world matrices (samples, 4, 4).

        A parent with keyed visibility is left out, since shrinking it would hide its children too.
        """
        parent = obj.parent
        if parent not in self._worlds or parent in self._recording.hidden:
            return None, "", None
        skeleton = self._skeletons.get(parent) if obj.parent_type == "BONE" else None
        bone = skeleton.bones.get(obj.parent_bone) if skeleton else None
        if bone is None:
            return parent, "", self._worlds[parent]
        tail = np.array(Matrix.Translation((0.0, bone.length, 0.0)))
        return parent, obj.parent_bone, self._worlds[parent] @ bone.poses @ tail

    def _data_of(self, obj: Any, hanging: clip.Placement) -> Any:
        if obj.pose:
            return self._tx.new(bpy.data.armatures.new(obj.data.name))
        if not roles.has_surface(obj):
            return obj.data if obj.type in {"CAMERA", "LIGHT"} else None
        mesh = self._recording.meshes.get(obj)
        if mesh is None:
            key = obj.data, *(slot.material for slot in obj.material_slots)
            needs_own_mesh = (
                obj in self._recording.weights or hanging.distortion > clip.MAX_DISTORTION
            )
            mesh = None if needs_own_mesh else self._shared_meshes.get(key)
            mesh = mesh or shapes.rest_mesh(self._tx, obj)
            if not needs_own_mesh:
                self._shared_meshes[key] = mesh
        if obj.type == "MESH" and obj.data not in self._named_meshes:
            self._named_meshes.add(obj.data)
            self.originals[mesh] = obj.data
        is_wire = not mesh.polygons and mesh.edges and obj in self._wires
        self.has_wires |= bool(is_wire)
        return mesh if mesh.polygons or is_wire else None

    def _deform(self, obj: Object, node: Any, shear: Array, hanging: clip.Placement) -> None:
        """Key the mesh's shape. `shear` holds what the node's own transform cannot express."""
        recorded = self._recording.shapes
        is_sheared = hanging.distortion > clip.MAX_DISTORTION
        if obj in self._recording.weights and obj not in self._recording.meshes:
            weights = np.array(self._recording.weights[obj])
            shapes.key_weights(self._tx, node.data, self._frames, weights)
            if is_sheared:
                self.notes.append(f'"{obj.name}" loses the shear that its parent gives it.')
        elif is_sheared or _changes(recorded.get(obj, [])):
            node.shape_key_clear()
            points = np.array(recorded.get(obj) or [read(node.data.vertices, "co", 3)])
            if is_sheared:
                points = _transformed(shear, points)
            scale = max(float(np.abs(hanging.world[:, :3, :3]).max()), 1e-30)
            shapes.key_shapes(self._tx, node, self._frames, points, self._tolerance / scale)

    def _add_skin(self, obj: Any, rig: Any) -> None:
        """Add a skinned mesh, moved into its armature's space, where engines expect it."""
        recording = self._recording
        rig_worlds = np.array(recording.worlds[rig], dtype=float)
        largest = int(np.abs(np.linalg.det(rig_worlds)).argmax())
        own = recording.worlds[obj][min(largest, len(recording.worlds[obj]) - 1)]
        into_rig = clip.inverses(rig_worlds[largest][None])[0] @ own
        mesh = shapes.rest_mesh(self._tx, obj)
        mesh.transform(Matrix(into_rig.tolist()), shape_keys=True)
        if np.linalg.det(into_rig) < 0:
            mesh.flip_normals()
        node = self._nodes[obj] = self._new_node(obj.name, mesh)
        self.originals[node] = obj
        deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
        for group in [group for group in node.vertex_groups if group.name not in deforming]:
            node.vertex_groups.remove(group)
        if obj in recording.weights:
            shapes.key_weights(self._tx, mesh, self._frames, np.array(recording.weights[obj]))
        if obj in recording.shapes:
            points = _transformed(into_rig[None], np.array(recording.shapes[obj]))
            scale = max(float(np.abs(rig_worlds[:, :3, :3]).max()), 1e-30)
            self._skeletons[rig].add_ring_bones(node, points, self._tolerance / scale)
        elif caveats := " and ".join(roles.skinning_caveats(obj)):
            self.notes.append(f'"{obj.name}" bends somewhat differently: engines lack {caveats}.')
        if obj in recording.hidden:
            self.notes.append(f'"{obj.name}" is skinned, and so shows throughout.')

    def _add_instance(self, instance: RecordedInstance) -> None:
        """While an instance is absent, its stand-in is tiny and waits where it next appears."""
        existing = np.array(list(instance.matrices))
        samples = np.arange(len(self._frames))
        upcoming = np.minimum(np.searchsorted(existing, samples), len(existing) - 1)
        world = np.array(list(instance.matrices.values()), dtype=float)[upcoming]
        is_absent = existing[upcoming] != samples
        world[is_absent] = world[is_absent] @ _TINY
        hanging = clip.place_in_hierarchy(np.nan_to_num(world), self._worlds.get(instance.owner))
        node = self._new_node(instance.name, instance.mesh)
        node.parent = self._nodes[instance.owner] if hanging.has_parent else None
        replace_curves(self._tx, node, lambda _: False, pose(node, hanging.motion, self._frames))

    def _new_node(self, name: str, data: Any) -> Any:
        node = self._tx.new(bpy.data.objects.new(name, data))
        self._collection.objects.link(node)
        return node


def _new_scene(tx: Transaction, user_scene: Scene, frames: Array) -> Scene:
    scene = tx.new(bpy.data.scenes.new("Motion Clip"))
    scene.frame_end, scene.frame_start = round(frames[-1]), round(frames[0])
    scene.frame_current = scene.frame_start
    for name in ("fps", "fps_base", "resolution_x", "resolution_y"):
        setattr(scene.render, name, getattr(user_scene.render, name))
    for name in ("system", "scale_length"):
        setattr(scene.unit_settings, name, getattr(user_scene.unit_settings, name))
    return scene


def _rigs_by_skin(recording: Recording) -> dict[Object, Any]:
    """For each mesh that is exported as a skin, its armature object."""
    rigs = {}
    for obj in recording.worlds:
        modifier = roles.skin_modifier(obj) if roles.has_surface(obj) else None
        if not modifier or modifier.object not in recording.poses:
            continue
        if obj not in recording.shapes or is_chain_skin(obj):
            rigs[obj] = modifier.object
    return rigs


def _unmirrored(recording: Recording, rig: Object) -> Skeleton:
    """Move any mirroring from the armature into its bones, since importers mishandle it."""
    is_mirrored = np.linalg.det(recording.worlds[rig]).sum() < 0
    mirror = np.diag([-1.0 if is_mirrored else 1.0, 1.0, 1.0, 1.0])
    recording.worlds[rig] = [world @ mirror for world in recording.worlds[rig]]
    return Skeleton.of(rig, np.array(recording.poses[rig]), mirror)


def _changes(recorded_shapes: list[Array]) -> bool:
    """A recording reuses one array for as long as a shape stays the same."""
    return len({id(points) for points in recorded_shapes}) > 1


def _starts_tiny(world: Array) -> bool:
    sizes = np.linalg.norm(world[:, :3, :3], axis=1)
    return bool(np.any(sizes[0] < sizes.max(axis=0) / 100))


def _transformed(matrices: Array, points: Array) -> Array:
    return np.asarray(points @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3])


def _size_of(recording: Recording) -> float:
    """The size of the largest deforming mesh, or else of the largest moving object.

    Static objects do not count, since a wide floor would loosen the tolerance too much.
    """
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
