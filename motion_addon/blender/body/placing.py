"""Put colliders on bones, find them there, and mirror them.

A collider's place on its bone is its parent inverse, so clearing its transform takes it back there.
Capsules are as in `world_capsules`, at rest, in the rig's `rest_space`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix, Vector

from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ..data.objects import collections_beside, finite_world_matrix
from ..geometry.rest_pose import parent_rest_matrix
from ..physics import capsule_objects
from ..physics.capsule_objects import Sizes
from ..transaction import Transaction

# A new collider's radius, as a fraction of its bone's length.
_DEFAULT_RADIUS = 0.25
# Two things are in the same place if they are within this fraction of their size.
_SAME_PLACE = 0.1


def rest_space(rig: Object) -> Array:
    """The rig's own space, with its present scale, so that sizes are in world units."""
    scale = np.linalg.norm(finite_world_matrix(rig)[:3, :3], axis=0)
    return np.diag([*scale, 1.0]) if scale.min() > 1e-9 else np.eye(4)


def colliders_on(scene: Scene, rig: Object) -> list[Object]:
    """The spheres and capsules that are children of the rig, by name."""
    children = (obj for obj in scene.objects if obj.parent == rig)
    return sorted(filter(capsule_objects.is_capsule, children), key=lambda obj: obj.name)


def bone_of(collider: Any) -> Any:
    """None if it is on no bone."""
    rig = collider.parent
    is_on_bone = rig and rig.pose and collider.parent_type == "BONE"
    return rig.data.bones.get(collider.parent_bone) if is_on_bone else None


def rest_capsule(collider: Any) -> Array:
    local = np.array(collider.matrix_parent_inverse @ collider.matrix_basis)
    matrix = rest_space(collider.parent) @ parent_rest_matrix(bone_of(collider)) @ local
    return capsule_objects.world_capsules(matrix[:3], np.array(capsule_objects.sizes_of(collider)))


def on_duplicate(colliders: Sequence[Any], rig: Object, duplicate: Object) -> tuple[Object, ...]:
    """The colliders, with those on the rig's bones exchanged for their copies on a duplicate."""
    copies: list[Any] = [
        c for c in duplicate.children if capsule_objects.is_capsule(c) and bone_of(c)
    ]

    def exchanged(collider: Any) -> Any:
        if not (collider and collider.parent == rig and capsule_objects.is_capsule(collider)):
            return collider
        alike = [copy for copy in copies if copy.parent_bone == collider.parent_bone]
        return min(
            alike, key=lambda c: np.abs(shape_of(c) - shape_of(collider)).sum(), default=collider
        )

    return tuple(dict.fromkeys(map(exchanged, colliders)))


def shape_of(collider: Any) -> Array:
    """Its sizes and its matrix on its bone, in one row."""
    local = np.array(collider.matrix_parent_inverse @ collider.matrix_basis)
    return np.append(capsule_objects.sizes_of(collider), local[:3])


def new_collider(tx: Transaction, scene: Scene, rig: Object, bone: Any, capsule: Array) -> Object:
    # Blender's own numbers would read as those of other bones, such as "Spine.001".
    number = 1 + sum(bone_of(other) == bone for other in colliders_on(scene, rig))
    name = f"Collider {bone.name}" + f" {number}" * (number > 1)
    collider = capsule_objects.new_capsule(tx, name, _home(tx, scene, rig))
    collider.parent, collider.parent_type, collider.parent_bone = rig, "BONE", bone.name
    place(tx, collider, capsule)
    result: Object = collider
    return result


def place(tx: Transaction, collider: Any, capsule: Array) -> None:
    start: Any = Vector(capsule[0, :3].tolist())
    end: Any = Vector(capsule[1, :3].tolist())
    turn = Vector((0, 0, 1)).rotation_difference(end - start) if end != start else None
    wanted = np.array(Matrix.LocRotScale((start + end) / 2, turn, None))
    parent = rest_space(collider.parent) @ parent_rest_matrix(bone_of(collider))
    tx.set(collider, "matrix_parent_inverse", Matrix(np.linalg.solve(parent, wanted).tolist()))
    tx.set(collider, "matrix_basis", Matrix.Identity(4))
    capsule_objects.set_sizes(
        tx, collider, Sizes(capsule[0, 3], capsule[1, 3], (end - start).length)
    )


def add_at_cursor(tx: Transaction, scene: Scene, *, is_sphere: bool) -> Object:
    collider: Object = capsule_objects.new_capsule(tx, "Collider", collections_beside(scene, None))
    collider.location = scene.cursor.location
    sizes = Sizes(0.5, 0.5, 0.0) if is_sphere else Sizes(0.25, 0.25, 1.0)
    capsule_objects.set_sizes(tx, collider, sizes)
    return collider


def add_on_bone(tx: Transaction, scene: Scene, pose_bone: Any, *, is_sphere: bool) -> Object:
    """From the bone's joint to its only child's, or else to its own tail."""
    rig, bone = pose_bone.id_data, pose_bone.bone
    ends = [child.head_local for child in bone.children if child.head_local != bone.head_local]
    joints = np.array([bone.head_local, ends[0] if len(ends) == 1 else bone.tail_local])
    joints = transform_points(rest_space(rig), joints)
    radius = _DEFAULT_RADIUS * np.linalg.norm(joints[1] - joints[0])
    if is_sphere:
        joints[:], radius = joints.mean(axis=0), 2 * radius
    return new_collider(tx, scene, rig, bone, np.column_stack([joints, [radius, radius]]))


def twin_of(bone: Any) -> Any:
    """The bone on the other side of the rig's X axis, by its name or else by its joint.

    A bone in the middle is its own twin, and one with nothing opposite has None.
    """
    bones, flipped = bone.id_data.bones, bpy.utils.flip_name(bone.name)
    if flipped != bone.name and flipped in bones:
        return bones[flipped]
    joint, depth = bone.head_local * Vector((-1, 1, 1)), len(bone.parent_recursive)
    # An imported bone's length may be anything, so the distance to its parent counts too.
    size = max(bone.length, (bone.head_local - (bone.parent or bone).head_local).length)
    near = [b for b in (bone, *bones) if (b.head_local - joint).length < _SAME_PLACE * size]
    return next((other for other in near if len(other.parent_recursive) == depth), None)


def is_on_left_bone(collider: Object) -> bool:
    bone = bone_of(collider)
    twin = bone and twin_of(bone)
    return bool(twin and twin != bone and bone.head_local.x > twin.head_local.x)


def mirror(tx: Transaction, scene: Scene, colliders: Sequence[Any]) -> list[Object]:
    """Copy them across the rig's X axis, to their bones' twins. Returns the copies.

    The colliders that those bones already have are reshaped, so effects keep them.
    """
    copies: list[Object] = []
    for collider in colliders:
        rig, bone = collider.parent, bone_of(collider)
        if bone is None:
            raise MotionError(f'"{collider.name}" is on no bone. Parent it to one first.')
        twin = twin_of(bone)
        capsule = rest_capsule(collider)
        flipped = capsule * (-1, 1, 1, 1)
        if twin is None:
            raise MotionError(
                f'The bone "{bone.name}" has no twin on the other side. '
                "End the names of the two with .L and .R."
            )
        # One that reaches across the middle is its own mirror image.
        if twin == bone and abs(capsule[:, 0].mean()) < _SAME_PLACE * capsule[:, 3].max():
            continue
        free = [
            other
            for other in colliders_on(scene, rig)
            if bone_of(other) == twin and other not in (*copies, *colliders)
            if twin != bone or _is_image(other, collider, flipped)
        ]
        if twin != bone and twin in map(bone_of, colliders):
            raise MotionError("Colliders on both sides are selected. Select those of one side.")
        if free:
            copies.append(min(free, key=lambda other: _apart(rest_capsule(other), flipped)))
            if copies[-1].library or copies[-1].override_library:
                raise MotionError(f'"{copies[-1].name}" is linked. Mirror it in its own file.')
            place(tx, copies[-1], flipped)
        else:
            copies.append(new_collider(tx, scene, rig, twin, flipped))
    return copies


def _apart(first: Array, second: Array) -> float:
    return float(np.linalg.norm((first - second)[:, :3].mean(axis=0)))


def _is_image(other: Object, collider: Object, flipped: Array) -> bool:
    """Of two colliders on one bone: whether the other lies about where the mirror image goes."""
    reach = min(_apart(rest_capsule(collider), flipped) / 2, flipped[:, 3].max())
    return bool(_apart(rest_capsule(other), flipped) < reach)


def _home(tx: Transaction, scene: Scene, rig: Object) -> list[Collection]:
    """A collection for the rig's colliders, so that one click hides them all."""
    for collider in colliders_on(scene, rig):
        if not (collider.library or collider.override_library):
            return collections_beside(scene, collider)
    collection = tx.new(bpy.data.collections.new(f"{rig.name} Colliders"))
    for parent in collections_beside(scene, rig):
        parent.children.link(collection)
    return [collection]
