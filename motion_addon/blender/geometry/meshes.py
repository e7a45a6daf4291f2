"""Meshes to arrays and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import bpy
import numpy as np
from bpy.types import Mesh

from ...core.geometry.primitives import MeshArrays
from ...core.geometry.vectors import Array
from ..data.bulk import read, write
from ..transaction import Transaction, mark_generated


class _Layout(NamedTuple):
    """How `foreach_get` reads the elements of one attribute type."""

    field: str
    width: int
    dtype: Any


_LAYOUTS = {
    "FLOAT": _Layout("value", 1, np.float32),
    "INT": _Layout("value", 1, np.int32),
    "INT8": _Layout("value", 1, np.int32),
    "BOOLEAN": _Layout("value", 1, bool),
    "FLOAT2": _Layout("vector", 2, np.float32),
    "FLOAT_VECTOR": _Layout("vector", 3, np.float32),
    "FLOAT_COLOR": _Layout("color", 4, np.float32),
    "BYTE_COLOR": _Layout("color", 4, np.float32),
    "INT32_2D": _Layout("value", 2, np.int32),
    "QUATERNION": _Layout("value", 4, np.float32),
    "FLOAT4X4": _Layout("value", 16, np.float32),
}


class SkinnedGeometry(Protocol):
    """The arrays of a mesh that bones deform."""

    @property
    def positions(self) -> Array: ...

    @property
    def face_sizes(self) -> Array: ...

    @property
    def corners(self) -> Array:
        """The vertex index at each face corner."""

    @property
    def uvs(self) -> Array:
        """The UV coordinates at each face corner."""

    @property
    def smooth(self) -> Array:
        """For each face, whether it is shaded smooth."""

    @property
    def weights(self) -> Iterable[tuple[range, int, float]]:
        """Rows of vertex indices, the index of a bone that moves them, and its weight."""


@dataclass(frozen=True)
class Attribute:
    name: str
    data_type: str
    domain: str
    values: Array

    def write(self, mesh: Any, elements: Array) -> None:
        """Fill the mesh's attribute of this name with the values of these elements."""
        field = _LAYOUTS[self.data_type].field
        mesh.attributes[self.name].data.foreach_set(field, self.values[elements].ravel())


def attributes(mesh: Any, prefix: str = "") -> Iterator[Attribute]:
    """The numeric attributes, without Blender's internal ones such as the selection."""
    for attribute in mesh.attributes:
        is_wanted = attribute.name.startswith(prefix) and not attribute.name.startswith(".")
        if is_wanted and attribute.data_type in _LAYOUTS:
            layout = _LAYOUTS[attribute.data_type]
            values = read(attribute.data, layout.field, layout.width, layout.dtype)
            yield Attribute(attribute.name, attribute.data_type, attribute.domain, values)


def new_mesh(
    name: str, positions: Array, face_sizes: Array, corners: Array, edges: Array | None = None
) -> Mesh:
    """The given `edges` keep their indices. Any others that the faces need are added."""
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


def shaped_mesh(name: str, shape: MeshArrays) -> Any:
    mesh: Any = new_mesh(name, shape.positions, shape.face_sizes, shape.corners)
    mesh.shade_flat()
    write(mesh.polygons, "material_index", shape.materials, np.int32)
    write(mesh.uv_layers.new(name="UVMap").uv, "vector", shape.uvs)
    return mesh


def skinned_mesh(
    tx: Transaction, name: str, skin: SkinnedGeometry, bone_names: Sequence[str]
) -> Mesh:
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
        for vertices, bone_index, weight in weights:
            groups[bone_index].add(vertices, weight, "REPLACE")
    finally:
        bpy.data.objects.remove(holder)
