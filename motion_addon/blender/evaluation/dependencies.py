"""Find everything that some motion depends on, and fingerprint it, without evaluating anything.

The fingerprint ignores object names, the selection and the current frame: an animated property
contributes its curves instead of its value.
"""

from __future__ import annotations

import functools
import hashlib
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal, TypeAlias

import bpy
import numpy as np
from bpy.types import ID, Constraint, FCurve, Object, Scene
from mathutils import Euler, Matrix, Quaternion, Vector

from .. import compat
from ..animation.keys import all_played_curves, rotation_path, strips_of
from ..data.bones import solved_bones
from ..data.bulk import read
from ..data.data_paths import embedding, joined, within_its_id
from ..data.meshes import mesh_contents
from ..data.objects import Place, object_and_bone

Aspect: TypeAlias = Literal["transform", "pose", "geometry", "data", "number", "events"]

RETIRED = "Motion (being removed)"
"""The name given to a constraint that is about to be deleted. A trace ignores it."""

_CHANNELS = ("rotation_mode", "location", "scale")
_OBJECT_SETTINGS = (
    "delta_location",
    "delta_rotation_euler",
    "delta_rotation_quaternion",
    "delta_scale",
    "parent_type",
    "parent_bone",
    "parent_vertices",
    "matrix_parent_inverse",
)
_BONE_SETTINGS = (
    "use_connect",
    "use_inherit_rotation",
    "inherit_scale",
    "use_local_location",
    "use_relative_parent",
    "use_deform",
    "bbone_segments",
)
# For a constraint's object pointers, the field that names a bone in that object.
_BONE_FIELDS = {
    "target": "subtarget",
    "pole_target": "pole_subtarget",
    "space_object": "space_subtarget",
}
_KEY_FIELDS = {"co": 2, "handle_left": 2, "handle_right": 2, "back": 1, "amplitude": 1, "period": 1}
_READS_GEOMETRY = {"CLAMP_TO", "FOLLOW_PATH", "GEOMETRY_ATTRIBUTE", "SHRINKWRAP", "SPLINE_IK"}
_SIMULATIONS = {"CLOTH", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY"}
_READS_TIME = {"BUILD", "EXPLODE", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "NODES", "OCEAN", "WAVE"}
# Properties that `_struct` skips: they do not affect the motion, or are traced some other way.
_SKIPPED_PROPERTIES = {
    "rna_type",
    "name",
    "active",
    "is_active",
    "use_pin_to_last",
    "show_expanded",
    "show_on_cage",
    "show_in_editmode",
    "animation_data",
    "original",
    "override_library",
    "preview",
    "asset_data",
    "library",
    "library_weak_reference",
    "tag",
    "use_fake_user",
    "use_extra_user",
    "is_runtime_data",
    "action_slot",
    "action_suitable_slots",
    "point_cache",
    "bakes",
    "panels",
    "node_warnings",
    "texspace_location",
    "texspace_size",
    "materials",
    "node_tree",
    "links",
    "properties",
}
_NODE_LAYOUT = {
    "label",
    "hide",
    "color",
    "use_custom_color",
    "show_options",
    "show_preview",
    "parent",
    "location",
    "location_absolute",
    "width",
    "height",
    "internal_links",
}
# Paths to results of evaluation, which change with the frame although no curve names them.
_EVALUATED = ("matrix", "dimensions", "bound_box", ".head", ".tail")
_ARRAY_INDEX = re.compile(r"(\[\d+\]|\.[xyzwrgba])$")
_QUOTED_NAME = re.compile(r'"(\\.|[^"\\])*"')
# Reading weights takes a Python loop, so on larger meshes a change to them alone goes unnoticed.
MAX_WEIGHTED_VERTICES = 50_000


def _serialise_numbers(numbers: Any) -> str:
    return "".join(map(repr, numbers[:]))


# For each common type of value, a fast way to the same text that `Trace._value` would hash.
_SERIALISERS: dict[type, Callable[[Any], str]] = {
    str: repr,
    int: repr,
    float: repr,
    bool: repr,
    Vector: _serialise_numbers,
    Quaternion: _serialise_numbers,
    Euler: _serialise_numbers,
    Matrix: lambda matrix: "".join(map(_serialise_numbers, matrix)),
}


class Trace:
    """The dependencies of some motion, and a hash of their values.

    The caller names what it reads, and the trace follows parents, constraints, modifiers and
    drivers from there. Saved files store the hash, so a change to what is hashed, or to its order,
    makes their effects stale.
    """

    def __init__(self, scene: Scene, ignored: Collection[Constraint | FCurve] = ()) -> None:
        self.reads: set[tuple[ID, Aspect]] = set()
        self.animated = False
        """Whether anything that was read can change with time."""
        self.needs_scene = False
        """Whether it only evaluates correctly in its own scene."""
        self.simulated = False
        """Whether frames must be stepped in order."""
        self.scripted = False
        """Whether a driver needs Python, which is off in files that are not trusted."""
        self._scene = scene
        self._ignored = set(ignored)
        self._hash = hashlib.blake2b(digest_size=16)
        self._visit_order: dict[Any, int] = {}
        """The order in which items were first visited, which is hashed in place of their names."""
        self._ik_solvers: dict[Object, dict[Any, list[Any]]] = {}
        self._curves: dict[ID, dict[str, list[Any]]] = {}
        self._seen: set[Any] = set()
        self._pending: deque[tuple[Any, str]] = deque()
        self._walking = False

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()

    def add(self, *values: object) -> None:
        for value in values:
            self._hash.update(
                value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
            )

    def place(self, place: Place) -> None:
        """Trace the world transform of an object or a bone."""
        obj, bone = object_and_bone(place)
        self.follow(obj, "transform")
        if bone and obj.pose:
            self.reads.add((obj, "pose"))
            self._bone(obj.pose.bones.get(bone))

    def parent(self, obj: Object) -> None:
        if parent := obj.parent:
            self.place((parent, obj.parent_bone if obj.parent_type == "BONE" else ""))
            if "VERTEX" in obj.parent_type or getattr(parent.data, "use_path", False):
                self.follow(parent, "geometry")

    def number(self, data: ID, path: str) -> None:
        """Trace one property, by a path that may lead into another data-block."""
        self.needs_scene |= isinstance(embedding(data)[0], Scene)
        data, path = within_its_id(data, path)
        self.reads.add((data, "number"))
        path_without_names = _QUOTED_NAME.sub("", path)
        self.add(path_without_names)
        if isinstance(data, Scene) and path.startswith(("frame_current", "frame_float")):
            return
        if isinstance(data, Object) and any(word in path_without_names for word in _EVALUATED):
            self.add(path)
            self._pointer(data, with_geometry=not path.startswith("matrix"))
        else:
            self._path(data, path)

    def fields(self, struct: Any) -> None:
        self._struct(struct)

    def modifier(self, obj: Object, modifier: Any) -> None:
        visited_before = len(self._visit_order)
        self._struct(modifier, with_geometry=True)
        if modifier.type == "NODES":
            for struct, path in compat.node_modifier_inputs(modifier):
                self._path(struct, path, with_geometry=True)
        if len(self._visit_order) > visited_before:
            self.follow(obj, "transform")
        self.animated |= modifier.type in _READS_TIME
        if modifier.type in _SIMULATIONS:
            self.animated = self.needs_scene = self.simulated = True

    def world_scale(self, obj: Object | None) -> None:
        while obj:
            self._properties(obj, ("scale", "delta_scale", "matrix_parent_inverse"))
            obj = obj.parent

    def follow(self, data: ID, aspect: Aspect) -> None:
        self.reads.add((data, aspect))
        self._visit(data, aspect)

    def _bone(self, pose_bone: Any) -> None:
        if pose_bone is not None:
            self._visit(pose_bone, "bone")

    def _visit(self, data: Any, aspect: str) -> None:
        self.add(self._visit_order.setdefault(data, len(self._visit_order)), aspect)
        if not self._first_time((data, aspect)):
            return
        self._pending.append((data, aspect))
        # A queue, since a long chain of parents would exhaust the stack.
        if not self._walking:
            self._walking = True
            while self._pending:
                item, wanted = self._pending.popleft()
                getattr(self, f"_walk_{wanted}")(item)
            self._walking = False

    def _walk_transform(self, obj: Any) -> None:
        self._properties(obj, _OBJECT_SETTINGS)
        self._channels_and_constraints(obj)
        self.parent(obj)
        if obj.rigid_body and self._scene.rigidbody_world:
            self.animated = self.needs_scene = self.simulated = True
            self._struct(obj.rigid_body)
            if self._first_time(self._scene.rigidbody_world):
                self._properties(self._scene, ("gravity", "use_gravity"))
                self._struct(self._scene.rigidbody_world)

    def _walk_pose(self, obj: Any) -> None:
        for pose_bone in obj.pose.bones if obj.pose else ():
            self._bone(pose_bone)

    def _walk_bone(self, pose_bone: Any) -> None:
        obj, bone = pose_bone.id_data, pose_bone.bone
        self.add(obj.data.pose_position, np.array(bone.matrix_local), bone.length)
        self._properties(bone, _BONE_SETTINGS)
        self._channels_and_constraints(pose_bone)
        self._bone(pose_bone.parent)
        if obj not in self._ik_solvers:
            self._ik_solvers[obj] = solved_bones(obj)
        for solver, _ in self._ik_solvers[obj].get(pose_bone, ()):
            self._properties(pose_bone, _pose_bone_settings(("ik_", "lock_ik_", "use_ik_")))
            self._bone(solver)
        if bone.bbone_segments > 1:
            self._properties(pose_bone, _pose_bone_settings(("bbone_",)))

    def _walk_geometry(self, obj: Any) -> None:
        if obj.data:
            self.follow(obj.data, "data")
        if obj.instance_collection:
            self.follow(obj.instance_collection, "data")
        for modifier in obj.modifiers:
            self.modifier(obj, modifier)
        vertices = obj.data.vertices if obj.type == "MESH" else ()
        if obj.modifiers and obj.vertex_groups and len(vertices) <= MAX_WEIGHTED_VERTICES:
            self.add([(entry.group, entry.weight) for v in vertices for entry in v.groups])

    def _walk_data(self, data: Any) -> None:
        if isinstance(data, bpy.types.Mesh):
            self.add(*mesh_contents(data))
            self._pointer(data.shape_keys, with_geometry=True)
        elif isinstance(data, bpy.types.Key):
            self._properties(data, ("use_relative", "eval_time"))
            for block in data.key_blocks:
                self._properties(block, ("value", "mute", "vertex_group"))
                self.add(read(block.data, "co", 3))
        elif isinstance(data, bpy.types.Collection):
            for obj in data.all_objects:
                self._pointer(obj, with_geometry=True)
        elif isinstance(data, bpy.types.NodeTree):
            self._node_tree(data)
        elif isinstance(data, bpy.types.Curve | bpy.types.Lattice | bpy.types.Texture):
            self._struct(data, with_geometry=True, depth=3)

    def _node_tree(self, tree: Any) -> None:
        for link in tree.links:
            ends = link.from_node.name, link.from_socket.identifier, link.to_node.name
            self.add(ends, link.to_socket.identifier, link.is_muted)
        for node in tree.nodes:
            self._struct(node, with_geometry=True, skip={*_NODE_LAYOUT, "outputs"})
            self._pointer(getattr(node, "node_tree", None), with_geometry=True)
            for socket in node.outputs:
                if hasattr(socket, "default_value"):
                    self._path(socket, "default_value")
            if node.type == "SIMULATION_OUTPUT":
                self.needs_scene = self.simulated = True

    def _channels_and_constraints(self, owner: Any) -> None:
        self._properties(owner, (*_CHANNELS, rotation_path(owner.rotation_mode)))
        for constraint in owner.constraints:
            if constraint in self._ignored or constraint.name.startswith(RETIRED):
                continue
            self.add(constraint.type)
            has_subtarget = bool(getattr(constraint, "subtarget", ""))
            reads_geometry = constraint.type in _READS_GEOMETRY or constraint.type == "ARMATURE"
            self._struct(constraint, with_geometry=reads_geometry or has_subtarget)
            if constraint.type == "ACTION":
                for curve in compat.played_curves(constraint):
                    self._curve(curve)
            if constraint.type in {"CAMERA_SOLVER", "FOLLOW_TRACK", "OBJECT_SOLVER"}:
                self.animated = self.needs_scene = True
            self.animated |= constraint.type == "TRANSFORM_CACHE"

    def _struct(
        self,
        struct: Any,
        *,
        with_geometry: bool = False,
        depth: int = 1,
        skip: Collection[str] = (),
    ) -> None:
        plain = []
        for prop in struct.bl_rna.properties:
            name = prop.identifier
            if (
                name in _SKIPPED_PROPERTIES
                or name in skip
                or name.startswith(("select", "bl_", "open_"))
            ):
                continue
            if prop.type not in {"POINTER", "COLLECTION"}:
                is_bone = name in _BONE_FIELDS.values() and _names_a_bone(struct, name)
                if not (prop.is_readonly or is_bone):
                    plain.append(name)
                continue
            value = getattr(struct, name)
            for item in value if prop.type == "COLLECTION" else [value]:
                if bone := _bone_in(struct, name, item):
                    self.place((item, bone))
                elif isinstance(item, ID):
                    self._pointer(item, with_geometry=with_geometry)
                elif item is not None and depth:
                    self._struct(item, with_geometry=with_geometry, depth=depth - 1)
        self._properties(struct, plain)

    def _pointer(self, data: ID | None, *, with_geometry: bool) -> None:
        if isinstance(data, Object):
            self.follow(data, "transform")
            if with_geometry:
                self.follow(data, "pose" if data.type == "ARMATURE" else "geometry")
        elif data is not None:
            self.follow(data, "data")

    def _properties(self, struct: Any, names: Iterable[str]) -> None:
        curves, prefix = self._curves_and_prefix(struct)
        texts: list[str] = []
        for name in names:
            value = getattr(struct, name)
            found = curves.get(f"{prefix}.{name}" if prefix else name)
            # Most values are simple and not animated. Hashing them in one batch is faster, and
            # gives the same bytes as hashing them one by one.
            serialise = None if found else _SERIALISERS.get(type(value))
            if serialise:
                texts.append(serialise(value))
                continue
            self._hash.update("".join(texts).encode())
            texts.clear()
            self._value(value, found or [], struct.id_data)
        self._hash.update("".join(texts).encode())

    def _path(self, struct: Any, path: str, *, with_geometry: bool = False) -> None:
        """Trace one property, by a path that may end in an array index."""
        path = _ARRAY_INDEX.sub("", path)
        try:
            value = struct.path_resolve(path)
        except ValueError:
            return
        if isinstance(value, ID):
            self._pointer(value, with_geometry=with_geometry)
            return
        curves, prefix = self._curves_and_prefix(struct)
        self._value(value, curves.get(joined(prefix, path), []), struct.id_data)

    def _value(self, value: Any, curves: list[Any], owner: Any) -> None:
        for curve in curves:
            self._curve(curve)
            if not curve.driver and self._first_time(owner):
                self._nla(owner.animation_data)
        animated = {curve.array_index for curve in curves}
        if isinstance(value, set):
            self.add(sorted(value))
        elif isinstance(value, str | int | float):
            self.add(None if animated else value)
        elif hasattr(value, "__len__") and not isinstance(value, bpy.types.bpy_prop_collection):
            for index, item in enumerate(value):
                self._value(None if index in animated else item, [], owner)

    def _curves_and_prefix(self, struct: Any) -> tuple[dict[str, list[Any]], str]:
        """The curves and drivers of the struct's ID by path, and the struct's own path."""
        owner = struct.id_data
        if owner not in self._curves:
            curves = self._curves[owner] = {}
            animation = getattr(owner, "animation_data", None)
            candidates = [*all_played_curves(owner), *animation.drivers] if animation else []
            for curve in candidates:
                if not (_is_inactive(curve) or curve in self._ignored):
                    curves.setdefault(curve.data_path.removesuffix("."), []).append(curve)
        curves = self._curves[owner]
        if not curves or struct == owner:
            return curves, ""
        try:
            return curves, struct.path_from_id()
        except ValueError:
            return {}, ""

    def _first_time(self, item: object) -> bool:
        new = item not in self._seen
        self._seen.add(item)
        return new

    def _curve(self, curve: Any) -> None:
        self.animated = True
        if not self._first_time(curve):
            return
        self.add(curve.array_index, curve.extrapolation, read(curve.sampled_points, "co", 2))
        points = curve.keyframe_points
        self.add(*(read(points, name, width) for name, width in _KEY_FIELDS.items()))
        self.add(*(read(points, name, 1, np.int32) for name in ("interpolation", "easing")))
        for modifier in curve.modifiers:
            self._struct(modifier)
        if curve.driver:
            self._driver(curve.driver)

    def _nla(self, animation: Any) -> None:
        self.add(animation.use_nla, animation.action_blend_type, animation.action_influence)
        self.add(animation.action_extrapolation, [t.is_solo for t in animation.nla_tracks])
        for strip in strips_of(animation):
            changing = {"influence", "strip_time", "fcurves", "strips", "last_slot_identifier"}
            self._struct(strip, skip=changing)
            for curve in strip.fcurves:
                self._curve(curve)

    def _driver(self, driver: Any) -> None:
        self.add(driver.type, driver.expression)
        if driver.type == "SCRIPTED" and not driver.is_simple_expression:
            self.needs_scene = self.scripted = True
        for variable in driver.variables:
            self.add(variable.name, variable.type)
            for target in variable.targets:
                self._driver_target(variable.type, target)

    def _driver_target(self, kind: str, target: Any) -> None:
        data: Any = self._scene if kind == "CONTEXT_PROP" else target.id
        if data is None:
            return
        if kind not in {"SINGLE_PROP", "CONTEXT_PROP"}:
            self.add(target.transform_type, target.transform_space, target.rotation_mode)
            self.place((data, target.bone_target))
            return
        self.number(data, target.data_path)


def _bone_in(struct: Any, pointer: str, target: Any) -> str:
    is_rig = pointer in _BONE_FIELDS and isinstance(target, Object) and target.type == "ARMATURE"
    return getattr(struct, _BONE_FIELDS[pointer], "") if is_rig else ""


def _names_a_bone(struct: Any, field: str) -> bool:
    """Whether a field holds a bone's name. Such a name is not hashed, so it can be changed."""
    pointer = next(pointer for pointer, name in _BONE_FIELDS.items() if name == field)
    return bool(_bone_in(struct, pointer, getattr(struct, pointer, None)))


@functools.cache
def _pose_bone_settings(prefixes: tuple[str, ...]) -> list[str]:
    names = bpy.types.PoseBone.bl_rna.properties.keys()
    return [name for name in names if name.startswith(prefixes)]


def _is_inactive(curve: Any) -> bool:
    has_no_keys = not curve.driver and curve.is_empty
    return bool(has_no_keys or curve.mute or (curve.group and curve.group.mute))
