"""What rides on a rig, and how it looks while the rig is at rest."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.geometry.vectors import Array
from ..evaluation.sampling import scratch_scene

# The modifiers that follow a pose or the time.
_POSED = {
    *("ARMATURE", "HOOK", "LATTICE", "MESH_DEFORM", "SURFACE_DEFORM", "CURVE", "WARP", "WAVE"),
    *("SHRINKWRAP", "CORRECTIVE_SMOOTH", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "BUILD"),
    *("CLOTH", "SOFT_BODY", "COLLISION", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID"),
}
_CARRYING_CONSTRAINTS = {"ARMATURE", "CHILD_OF", "COPY_TRANSFORMS"}


def deforming_rigs(obj: Any) -> list[Object]:
    rigs = [m.object for m in obj.modifiers if m.type == "ARMATURE" and m.object]
    return [*rigs, obj.parent] if obj.parent and obj.parent_type == "ARMATURE" else rigs


def carrying_bone(obj: Object, carrier: Object) -> str | None:
    """The carrier's bone that takes the object along, through any parents or constraints.

    It is "" for the carrier as a whole, and None if the object does not ride on it.
    """
    riders: list[Any] = [obj]
    for rider in riders:
        links = [
            (link.target, link.subtarget)
            for constraint in rider.constraints
            if constraint.type in _CARRYING_CONSTRAINTS and constraint.enabled
            for link in getattr(constraint, "targets", [constraint])
        ]
        links.append((rider.parent, rider.parent_bone if rider.parent_type == "BONE" else ""))
        for leader, bone in links:
            if leader == carrier:
                return bone if carrier.pose and bone in carrier.pose.bones else ""
            if leader and leader not in riders:
                riders.append(leader)
    return None


def parent_rest_matrix(bone: Any) -> Array:
    """In the rig's space: the matrix that the bone gives to its child objects, at rest."""
    if bone.use_relative_parent:
        return np.eye(4)
    matrix = np.array(bone.matrix_local)
    matrix[:3, 3] = bone.tail_local
    return matrix


@contextmanager
def unposed(objects: Sequence[Object], also_off: Collection[str] = ()) -> Iterator[list[Any]]:
    """Evaluated copies of the objects, without what deforms them as the rig moves.

    `also_off` has further types of modifier to leave out.
    """
    left_out = _POSED.union(also_off)
    with scratch_scene() as scene:
        copies: list[Any] = []
        for obj in objects:
            copy: Any = obj.copy()
            copies.append(copy)
            scene.collection.objects.link(copy)
            copy.animation_data_clear()
            copy.constraints.clear()
            copy.parent, copy.hide_viewport = None, False
            copy.matrix_world = obj.matrix_world
            for modifier in copy.modifiers:
                modifier.show_viewport &= modifier.type not in left_out
        scene.view_layers[0].update()
        yield [copy.evaluated_get(scene.view_layers[0].depsgraph) for copy in copies]
