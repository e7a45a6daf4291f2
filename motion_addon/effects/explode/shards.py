"""An evaluated mesh, read as separate polygons."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Material, Object

from ...blender.meshes import Attribute, attributes, read
from ...blender.objects import finite_world_matrix
from ...core.arrays import Array, unit
from ...core.errors import MotionError
from ...core.pieces import centres_and_normals
from ...core.transforms import axes_and_lengths
from .settings import MOST_PIECES

# What these describe is carried over in another form.
_REBUILT = {"position", "material_index", "sharp_edge", "sharp_face", "custom_normal"}


@dataclass(frozen=True)
class Shards:
    """Lengths include the source's world scale, so that a spinning piece is rigid."""

    scale: Array
    sizes: Array
    """The number of corners of each piece. Corner arrays list the pieces one after another."""
    centres: Array
    normals: Array
    corner_positions: Array
    corner_normals: Array
    elements: dict[str, Array]
    """By attribute domain, the source's element at each corner, or at each piece for FACE."""
    attributes: list[Attribute]
    active_names: dict[str, str]
    texture_space: Array
    materials: list[Material | None]
    """Of each piece."""

    def digest(self) -> str:
        """Equal digests mean that the same piece meshes would be built."""
        digest = hashlib.blake2b(digest_size=16)
        arrays = [self.sizes, self.corner_positions, self.corner_normals, self.texture_space]
        for array in [*arrays, *(attribute.values for attribute in self.attributes)]:
            digest.update(array.tobytes())
        names = [item.name if item else "" for item in [*self.attributes, *self.materials]]
        digest.update(repr([names, self.active_names]).encode())
        return digest.hexdigest()


def read_shards(source: Object, graph: Depsgraph, triangles: bool) -> Shards:
    evaluated: Any = source.evaluated_get(graph)
    _, scale = axes_and_lengths(finite_world_matrix(evaluated))
    if scale.min() < 1e-9:
        raise MotionError(
            f'"{source.name}" has a scale of 0 at the frame where its shape is read. '
            "Give it some size, or go to another frame."
        )
    mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=graph)
    try:
        return _read(source, evaluated, mesh, scale, triangles)
    finally:
        evaluated.to_mesh_clear()


def _read(source: Any, evaluated: Any, mesh: Any, scale: Array, triangles: bool) -> Shards:
    count = len(mesh.loops) - 2 * len(mesh.polygons) if triangles else len(mesh.polygons)
    if count == 0:
        raise MotionError(f'"{source.name}" has no faces. Choose a mesh that has some.')
    if count > MOST_PIECES:
        raise MotionError(
            f'"{source.name}" would make {count:,} pieces, and the limit is {MOST_PIECES:,}. '
            "Decimate it first."
        )
    if triangles:
        corners = read(mesh.loop_triangles, "loops", 3, np.int32).ravel()
        faces, sizes = read(mesh.loop_triangles, "polygon_index", 1, np.int32), np.full(count, 3)
    else:
        corners, faces = np.arange(len(mesh.loops)), np.arange(count)
        sizes = read(mesh.polygons, "loop_total", 1, np.int32)
    vertices = read(mesh.loops, "vertex_index", 1, np.int32)[corners]
    edges = read(mesh.loops, "edge_index", 1, np.int32)[corners]
    positions = read(mesh.vertices, "co", 3)[vertices]
    if not np.isfinite(positions).all():
        raise MotionError(f'"{source.name}" has a vertex that is not finite. Move or delete it.')
    positions = positions * scale
    slots = [slot.material and slot.material.original for slot in evaluated.material_slots] or [
        None
    ]
    indices = read(mesh.polygons, "material_index", 1, np.int32)[faces]
    return Shards(
        scale,
        sizes,
        *centres_and_normals(positions, sizes),
        positions,
        unit(read(mesh.corner_normals, "vector", 3)[corners] / scale),
        {"POINT": vertices, "EDGE": edges, "CORNER": corners, "FACE": faces},
        [attribute for attribute in attributes(mesh) if attribute.name not in _REBUILT],
        {
            "uv": mesh.uv_layers.active.name if mesh.uv_layers.active else "",
            "render_uv": next((uv.name for uv in mesh.uv_layers if uv.active_render), ""),
            "color": mesh.attributes.active_color_name,
            "render_color": mesh.attributes.default_color_name,
        },
        np.array([source.data.texspace_location, source.data.texspace_size]) * scale,
        [slots[index] for index in np.clip(indices, 0, len(slots) - 1)],
    )
