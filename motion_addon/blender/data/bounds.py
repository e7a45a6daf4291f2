"""The bounding box of an object, together with the objects that move with it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.animation.transforms import transform_points
from ...core.geometry.vectors import Array
from .bulk import read
from .objects import SOLID_TYPES


def local_box(obj: Object, carried: Sequence[Object], graph: Depsgraph) -> tuple[Array, Array]:
    """Centre and half extents in the object's local space. Both are 0 if there is no geometry."""
    world_to_local = np.linalg.pinv(np.array(obj.evaluated_get(graph).matrix_world))
    corners = _corners(obj, np.eye(4), graph)
    for child in carried:
        matrix = world_to_local @ np.array(child.evaluated_get(graph).matrix_world)
        corners += _corners(child, matrix, graph)
    points = np.concatenate(corners) if corners else np.zeros((1, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, (high - low) / 2


def is_plain_mesh(obj: Any) -> bool:
    """Whether the object's evaluated geometry is just its mesh data, so needs no evaluation."""
    if obj.type != "MESH" or obj.modifiers or obj.parent_type in {"ARMATURE", "LATTICE"}:
        return False
    mesh = obj.data
    return not (mesh.shape_keys or mesh.is_editmode or mesh.animation_data)


def mesh_box(mesh: Any) -> tuple[Array, Array]:
    points = read(mesh.vertices, "co", 3).astype(float) if mesh.vertices else np.zeros((1, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, (high - low) / 2


def _corners(obj: Object, matrix: Array, graph: Depsgraph) -> list[Array]:
    if obj.type in SOLID_TYPES:
        return [transform_points(matrix, np.array(obj.evaluated_get(graph).bound_box))]
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    if collection is None:
        return []
    shift = np.eye(4)
    shift[:3, 3] = -np.array(collection.instance_offset)
    corners = []
    for member in collection.all_objects:
        member_world = np.array(member.evaluated_get(graph).matrix_world)
        corners += _corners(member, matrix @ shift @ member_world, graph)
    return corners
