"""Meshes to arrays and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh

from ...core.geometry.primitives import Shape
from ...core.geometry.vectors import Array
from ...core.hose.tube import Skin
from ..transaction import Transaction, mark_generated
from .bulk import read, write

# The field of each attribute type's elements, its width and its number type.
_LAYOUTS: dict[str, tuple[str, int, Any]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
    "INT32_2D": ("value", 2, np.int32),
    "QUATERNION": ("value", 4, np.float32),
    "FLOAT4X4": ("value", 16, np.float32),
}


@dataclass(frozen=True)
class Attribute:
    name: str
    data_type: str
    domain: str
    values: Array

    def write(self, mesh: Any, elements: Array) -> None:
        """Fill the mesh's attribute of this name with the values of these elements."""
        field = _LAYOUTS[self.data_type][0]
        mesh.attributes[self.name].data.foreach_set(field, self.values[elements].ravel())


def attributes(mesh: Any) -> Iterator[Attribute]:
    """The numeric attributes, without Blender's internal ones such as the selection."""
    for attribute in mesh.attributes:
        if attribute.data_type in _LAYOUTS and not attribute.name.startswith("."):
            values = read(attribute.data, *_LAYOUTS[attribute.data_type])
            yield Attribute(attribute.name, attribute.data_type, attribute.domain, values)


def mesh_contents(mesh: Any) -> Iterator[object]:
    """What a fingerprint of the mesh covers."""
    # The attribute is many times faster to read, but is not there in Edit Mode.
    corners = None if mesh.is_editmode else mesh.attributes.get(".corner_vert")
    source = (corners.data, "value") if corners else (mesh.loops, "vertex_index")
    yield read(*source, 1, np.int32)
    yield read(mesh.polygons, "loop_start", 1, np.int32)
    for attribute in sorted(attributes(mesh), key=lambda attribute: attribute.name):
        yield from (attribute.name, attribute.values)
    if mesh.has_custom_normals:
        yield np.round(read(mesh.corner_normals, "vector", 3), 3) + 0.0


def new_mesh(
    name: str, positions: Array, face_sizes: Array, corners: Array, edges: Array | None = None
) -> Mesh:
    """`edges` keep their order. The faces get any others that they need."""
    mesh: Any = mark_generated(bpy.data.meshes.new(name))
    mesh.vertices.add(len(positions))
    mesh.vertices.foreach_set("co", positions.astype(np.float32).ravel())
    if edges is not None:
        mesh.edges.add(len(edges))
        mesh.edges.foreach_set("vertices", edges.astype(np.int32).ravel())
    mesh.loops.add(len(corners))
    mesh.loops.foreach_set("vertex_index", corners.astype(np.int32))
    mesh.polygons.add(len(face_sizes))
    mesh.polygons.foreach_set("loop_start", (np.cumsum(face_sizes) - face_sizes).astype(np.int32))
    mesh.update(calc_edges=True)
    result: Mesh = mesh
    return result


def shaped_mesh(name: str, shape: Shape) -> Any:
    mesh: Any = new_mesh(name, shape.positions, shape.face_sizes, shape.corners)
    mesh.shade_flat()
    write(mesh.polygons, "material_index", shape.materials, np.int32)
    write(mesh.uv_layers.new(name="UVMap").uv, "vector", shape.uvs)
    return mesh


def skinned_mesh(tx: Transaction, name: str, skin: Skin, bone_names: Sequence[str]) -> Mesh:
    mesh: Any = tx.new(new_mesh(name, skin.positions, skin.face_sizes, skin.corners))
    mesh.polygons.foreach_set("use_smooth", skin.smooth)
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", skin.uvs.astype(np.float32).ravel())
    add_weights(mesh, skin.weights, bone_names)
    result: Mesh = mesh
    return result


def add_weights(
    mesh: Mesh, weights: Iterable[tuple[range, int, float]], bone_names: Sequence[str]
) -> None:
    # Weights live on the mesh, but only an object can write them.
    holder = bpy.data.objects.new(mesh.name, mesh)
    try:
        groups = [holder.vertex_groups.new(name=bone) for bone in bone_names]
        for vertices, segment, weight in weights:
            groups[segment].add(vertices, weight, "REPLACE")
    finally:
        bpy.data.objects.remove(holder)
