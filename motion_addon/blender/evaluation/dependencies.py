"""Find everything that some motion depends on, and fingerprint it, without evaluating anything.

Every property counts unless `tracing/relevance.py` leaves it out. The fingerprint ignores object
names, the selection and the current frame: an animated property contributes its curves instead of
its value.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any, Literal, TypeAlias

import bpy
from bpy.types import ID, Constraint, FCurve, Object, Scene

from .. import compat
from ..animation.keys import rotation_path
from ..data.bones import solved_bones
from ..data.objects import Place, object_and_bone
from .tracing import animation
from .tracing.contents import MAX_WEIGHTED_VERTICES
from .tracing.data_blocks import DataWalk
from .tracing.digest import Digest

__all__ = ["MAX_WEIGHTED_VERTICES", "RETIRED", "Aspect", "Trace"]

Aspect: TypeAlias = Literal["transform", "pose", "geometry", "data", "number", "events"]

RETIRED = "Motion (being removed)"
"""The name given to a constraint that is about to be deleted. A trace ignores it."""

# Parts of objects and bones that only some readers depend on, as patterns of property names.
_OBJECT_SHAPE = "*instance* show_only_shape_key add_rest_position_attribute"
_BONE_SHAPE = "bbone_* use_endroll_as_inroll use_scale_easing"
_ENVELOPE = "envelope_* *_radius"
_BONE_IK = "ik_* lock_ik_* use_ik_*"
_NOT_TRANSFORM = (
    f"{_OBJECT_SHAPE} {_BONE_SHAPE} {_BONE_IK} data *modifiers vertex_groups pose particle_systems "
    "field collision soft_body rigid_body* constraints parent parent_bone bone child"
)
_ROTATIONS = {"rotation_euler", "rotation_quaternion", "rotation_axis_angle"}
_SKIPPED_WITH = {used: " ".join([_NOT_TRANSFORM, *_ROTATIONS - {used}]) for used in _ROTATIONS}

_SHAPELESS = {"ARMATURE", "CAMERA", "EMPTY", "LIGHT", "LIGHT_PROBE", "SPEAKER"}
_READS_GEOMETRY = {"CLAMP_TO", "FOLLOW_PATH", "GEOMETRY_ATTRIBUTE", "SHRINKWRAP", "SPLINE_IK"}
_READS_TRACKING = {"CAMERA_SOLVER", "FOLLOW_TRACK", "OBJECT_SOLVER"}
_SIMULATIONS = {"CLOTH", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY"}
_TAKES_PART_IN_SIMULATIONS = {"COLLISION", "DYNAMIC_PAINT", "FLUID"}
_READS_TIME = {"BUILD", "EXPLODE", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "NODES", "OCEAN", "WAVE"}


class Trace(DataWalk):
    """The dependencies of some motion, and a hash of their values.

    The caller names what it reads, and the trace follows parents, constraints, modifiers and
    drivers from there. Saved files store the hash, so a change to what is hashed, or to its order,
    makes their effects stale.
    """

    def __init__(self, scene: Scene, ignored: Collection[Constraint | FCurve] = ()) -> None:
        super().__init__(scene, ignored)
        self._pointers_followed = 0
        self._can_be_simplified = False
        self._ik_solvers: dict[Object, dict[Any, list[Any]]] = {}
        self._action_curves: dict[Any, dict[str, list[tuple[str, Any]]]] = {}

    @property
    def fingerprint(self) -> str:
        """Equal for equal inputs, within one version of Blender."""
        return self._finished().exact

    @property
    def stamp(self) -> str:
        """A longer fingerprint for saving, with which `matches` works in any version."""
        return self._finished().stamp

    def matches(self, stamp: str) -> bool:
        return self._finished().matches(stamp)

    def _finished(self) -> Digest:
        # A scratch scene has Simplify off, so it only counts once the user's scene is needed.
        if self.needs_scene and self._can_be_simplified:
            self._can_be_simplified = False
            simplify = "simplify_subdivision simplify_child_particles"
            self._struct(self._scene.render, simplify * self._scene.render.use_simplify)
        return self._digest

    def place(self, place: Place) -> None:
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

    def modifier(self, obj: Object, modifier: Any) -> None:
        followed_before, kind = self._pointers_followed, modifier.type
        self.add(self._struct(modifier, skip="properties", with_geometry=True))
        if kind == "NODES" and modifier.node_group:
            self._node_inputs(modifier)
        if kind == "ARMATURE" and modifier.use_bone_envelopes and modifier.object:
            self._visit(modifier.object, "envelopes")
        if group := getattr(modifier, "vertex_group", ""):
            self.add(group in obj.vertex_groups)
        is_global = getattr(modifier, "space", "") == "GLOBAL" or kind in _SIMULATIONS
        if is_global or self._pointers_followed > followed_before:
            self.follow(obj, "transform")
        self.animated |= kind in _READS_TIME
        self._can_be_simplified |= kind in {"MULTIRES", "PARTICLE_SYSTEM", "SUBSURF"}
        if kind in _SIMULATIONS:
            self._visit(self._scene, "obstacles")

    def curves(self, curves: Iterable[FCurve]) -> None:
        """Curves that are read by themselves, whether or not anything plays them."""
        for curve in curves:
            self.add((curve.data_path, curve.array_index))
            self._visit(curve, "curve")

    def world_scale(self, obj: Object | None) -> None:
        while obj:
            self._struct(obj, "scale delta_scale matrix_parent_inverse")
            obj = obj.parent

    def follow(self, data: ID, aspect: Aspect) -> None:
        self.reads.add((data, aspect))
        self._visit(data, aspect)

    def _pointer(self, data: Any, *, with_geometry: bool, bone: str = "") -> None:
        self._pointers_followed += 1
        if not isinstance(data, Object):
            self.follow(data, "data")
            return
        target: Any = data
        self.place((target, bone))
        if bone and target.pose:
            if with_geometry:
                self._bone(target.pose.bones.get(bone), "bone_shape")
        elif target.type in {"ARMATURE", "CAMERA"}:
            if with_geometry:
                self.follow(*((target, "pose") if target.pose else (target.data, "data")))
        elif with_geometry or bone:
            # On anything but a rig, the name is that of a vertex group.
            self.add(bone)
            self.follow(target, "geometry")
            self._visit(target, "weights")

    def _bone(self, pose_bone: Any, aspect: str = "bone") -> None:
        if pose_bone is None:
            self.add(None)
        else:
            self._visit(pose_bone, aspect)

    def _walk_transform(self, obj: Any) -> None:
        self._channels_and_constraints(obj)
        self.parent(obj)
        if self._scene.rigidbody_world and (obj.rigid_body or obj.rigid_body_constraint):
            self._struct(obj, "rigid_body*")
            self._visit(self._scene, "rigid_bodies")

    def _walk_rigid_bodies(self, scene: Any) -> None:
        self._struct(scene.rigidbody_world, with_geometry=True)
        self._visit(scene, "forces")

    def _walk_obstacles(self, scene: Any) -> None:
        """What cloth, particles and the like run into, although they do not point to it."""
        for obj in scene.objects:
            if any(modifier.type in _TAKES_PART_IN_SIMULATIONS for modifier in obj.modifiers):
                self._pointer(obj, with_geometry=True)
        self._visit(scene, "forces")

    def _walk_forces(self, scene: Any) -> None:
        self.animated = self.needs_scene = self.simulated = True
        self._struct(scene, "gravity use_gravity")
        self._struct(scene.render, "fps fps_base frame_map_*")
        for obj in scene.objects:
            if obj.field and obj.field.type != "NONE":
                self.fields(obj.field)
                self._pointer(obj, with_geometry=True)

    def _walk_pose(self, obj: Any) -> None:
        for pose_bone in obj.pose.bones if obj.pose else ():
            self._bone(pose_bone)
            if pose_bone.bone.use_deform:
                self._bone(pose_bone, "bone_shape")

    def _walk_bone(self, pose_bone: Any) -> None:
        obj = pose_bone.id_data
        if obj not in self._ik_solvers:
            self._ik_solvers[obj] = solved_bones(obj)
            self._struct(obj.data, "pose_position")
        self._struct(pose_bone.bone, skip=f"{_BONE_SHAPE} {_ENVELOPE}")
        self._channels_and_constraints(pose_bone)
        self._bone(pose_bone.parent)
        for solver, _ in self._ik_solvers[obj].get(pose_bone, ()):
            self._struct(pose_bone, _BONE_IK)
            self._visit(obj, "ik_solver")
            self._bone(solver)

    def _walk_ik_solver(self, obj: Any) -> None:
        self._struct(obj.pose, skip="bones")

    def _walk_bone_shape(self, pose_bone: Any) -> None:
        """How a bone deforms. A B-Bone is bent by its neighbours or handles."""
        bone = pose_bone.bone
        if bone.use_envelope_multiply:
            self._struct(bone, _ENVELOPE)
        if bone.bbone_segments == 1:
            self._struct(bone, "bbone_segments")
            return
        self._struct(bone, _BONE_SHAPE, "bbone_custom_handle_*")
        self._struct(pose_bone, _BONE_SHAPE, "bbone_custom_handle_*")
        handles = [bone.bbone_custom_handle_start, bone.bbone_custom_handle_end]
        for neighbour in [*handles, *(child for child in bone.children if child.use_connect)]:
            self._bone(neighbour and pose_bone.id_data.pose.bones.get(neighbour.name))
        if bone.use_endroll_as_inroll:
            start = handles[0] or bone.parent
            self._bone(start and pose_bone.id_data.pose.bones.get(start.name), "bone_shape")

    def _walk_envelopes(self, rig: Any) -> None:
        for bone in rig.data.bones if rig.pose else ():
            self._struct(bone, _ENVELOPE)

    def _walk_geometry(self, obj: Any) -> None:
        self._struct(obj, _OBJECT_SHAPE, with_geometry=True)
        if obj.type not in _SHAPELESS:
            self.follow(obj.data, "data")
        if obj.show_only_shape_key:
            self.add(obj.active_shape_key_index)
        for modifier in obj.modifiers:
            self.modifier(obj, modifier)
        # Such a parent deforms its child as a modifier would.
        if is_deformed := obj.parent and obj.parent_type in {"ARMATURE", "LATTICE"}:
            self.follow(obj, "transform")
            self._pointer(obj.parent, with_geometry=True)
            self._visit(obj.parent, "envelopes")
        if obj.vertex_groups and (obj.modifiers or is_deformed or obj.active_shape_key):
            self._visit(obj, "weights")
        for other in self._shown_with(obj):
            self._pointer(other, with_geometry=True)

    def _shown_with(self, obj: Any) -> list[Object]:
        """The children that it instances, or the metaballs that it merges with."""
        if obj.instance_type in {"VERTS", "FACES"}:
            return [other for other in self._scene.objects if other.parent == obj]
        balls = [o for o in self._scene.objects if o.type == "META"] if obj.type == "META" else []
        return [o for o in balls if o.name.partition(".")[0] == obj.name.partition(".")[0]]

    def _node_inputs(self, modifier: Any) -> None:
        for socket in modifier.node_group.interface.items_tree:
            if socket.item_type != "SOCKET":
                continue
            self.add(attribute := compat.node_modifier_attribute(modifier, socket))
            if attribute is None and socket.in_out == "INPUT":
                struct, path = compat.node_modifier_input(modifier, socket.identifier)
                value = self._path(struct, path, with_geometry=True)
                # Versions hold a menu's choice as a number or as text.
                column = f"{socket.socket_type} {type(value).__name__}"
                self._digest.add_optional("NodesModifier", column, value)

    def _channels_and_constraints(self, owner: Any) -> None:
        self._struct(owner, skip=_SKIPPED_WITH[rotation_path(owner.rotation_mode)])
        for constraint in owner.constraints:
            # One that a later Blender added has no properties at all.
            if not hasattr(constraint, "type"):
                continue
            if constraint in self.ignored or constraint.name.startswith(RETIRED):
                continue
            kind = constraint.type
            reads_shape = kind == "ARMATURE" or getattr(constraint, "use_bbone_shape", False)
            with_geometry = reads_shape or kind in _READS_GEOMETRY
            self.add(self._struct(constraint, skip="action", with_geometry=with_geometry))
            if kind == "ACTION":
                self._action(owner, constraint)
            elif kind == "ARMATURE" and constraint.use_bone_envelopes:
                for rig in filter(None, (entry.target for entry in constraint.targets)):
                    self._visit(rig, "envelopes")
            elif kind in _READS_TRACKING:
                self.animated = self.needs_scene = True
                self._struct(self._scene, "camera")
                self.add(self._path(self._scene, "active_clip"))
            self.animated |= kind == "TRANSFORM_CACHE"

    def _action(self, owner: Any, constraint: Any) -> None:
        """An Action constraint plays only the curves of its own bone or object."""
        played = constraint.action, compat.slot_of(constraint)
        if played not in self._action_curves:
            curves = compat.played_curves(constraint)
            self._action_curves[played] = animation.curves_by_owner(curves)
        is_bone = isinstance(owner, bpy.types.PoseBone) and not constraint.use_bone_object_action
        path = owner.path_from_id() if is_bone else ""
        for name, curve in self._action_curves[played].get(path, ()):
            self.add((name, curve.array_index, animation.in_muted_group(curve)))
            self._visit(curve, "curve")
