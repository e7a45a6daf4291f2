"""An evaluated object, read and cut into pieces."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Material, Object

from ...blender.data import appearance
from ...blender.data.bulk import read
from ...blender.data.objects import finite_world_matrix
from ...blender.geometry import instances
from ...blender.geometry.meshes import Attribute, attributes
from ...core.animation.transforms import axes_and_lengths
from ...core.errors import MotionError
from ...core.explode import partition
from ...core.explode.fragments import Fragments, TaggedPolygons, split, thickened
from ...core.geometry.polygons import Polygons
from ...core.geometry.vectors import Array, unit
from .settings import MAX_FACES, ExplodeSettings

OWN_PREFIX = "motion_piece"
"""The start of the name of each attribute that an explosion adds."""

# These attributes are not copied, because the pieces get the same information in another form.
_REBUILT = ("position", "material_index", "sharp_face", "custom_normal")
_ONE_PER_FACE = {"FACES", "TRIANGLES"}


@dataclass(frozen=True)
class Shading:
    """Everything that affects the source's shading. Arrays are indexed by its elements."""

    attributes: list[Attribute]
    corner_edges: Array
    face_slots: Array
    smooth: Array
    materials: list[Material | None]
    active_names: dict[str, str]
    texture_space: Array
    appearance: dict[str, Any]


@dataclass(frozen=True)
class SourceMesh:
    """A source whose faces are labelled with their pieces, but not yet cut apart.

    Lengths include the source's world scale, so that a spinning piece is rigid.
    """

    source: Object
    rigid_matrix: Array
    """The source's world matrix without its scale."""
    scale: Array
    tagged: TaggedPolygons
    flying_count: int
    """The number of pieces that fly. One more after them holds any faces that stay."""
    shading: Shading

    def joined(self) -> Polygons:
        """The faces with shared vertices. Texts and curves evaluate with split seams."""
        polygons = self.tagged.polygons
        return polygons if self.source.type == "MESH" else polygons.welded()


@dataclass(frozen=True)
class CutMesh:
    """A `SourceMesh` after cutting, in which each piece has its own vertices and edges."""

    source: Object
    rigid_matrix: Array
    scale: Array
    flying_count: int
    shading: Shading
    fragments: Fragments
    partition: int
    """A checksum of which face belongs to which piece."""


def known_piece_count(source: Object, graph: Depsgraph, settings: ExplodeSettings) -> int | None:
    """The number of pieces, if that is known without any work."""
    evaluated: Any = source.evaluated_get(graph)
    is_whole = source.type == "MESH" and not (settings.only_selected or settings.vertex_group)
    if is_whole and settings.pieces in _ONE_PER_FACE:
        return _face_count(evaluated.data, settings)
    return None


def read_source(
    source: Object, graph: Depsgraph, settings: ExplodeSettings, realizer: Object | None
) -> SourceMesh | None:
    """None if it has no faces. The realizer's mesh is used if instances add any to it."""
    evaluated: Any = source.evaluated_get(graph)
    frame = finite_world_matrix(evaluated)
    frame[:3, :3], scale = axes_and_lengths(frame)
    if scale.min() < 1e-9 or abs(np.linalg.det(frame)) < 1e-9:
        raise MotionError(
            f'"{source.name}" has a scale of 0 at the frame where its shape is read. '
            "Give it some size, or go to another frame."
        )
    mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=graph)
    try:
        materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
        own = mesh
        realized: Any = realizer and realizer.evaluated_get(graph).data
        if realized and len(realized.polygons) > (len(mesh.polygons) if mesh else 0):
            mesh, materials = realized, _realized_materials(evaluated, realized)
        if mesh is None or not len(mesh.polygons):
            return None
        tagged = _tagged_polygons(source, mesh, _corner_normals(mesh, own), scale, settings)
        shading = _shading(evaluated, mesh, materials, scale)
        chosen = _flying_faces(source, mesh, settings)[tagged.face_origins]
    finally:
        evaluated.to_mesh_clear()
    uncut = SourceMesh(source, frame, scale, tagged, 0, shading)
    labels = _labels(uncut, np.flatnonzero(chosen), settings) if chosen.any() else np.empty(0)
    flying_count = int(labels.max(initial=-1)) + 1
    piece = np.full(len(chosen), flying_count, dtype=np.int32)
    piece[chosen] = labels
    return replace(uncut, tagged=replace(tagged, piece=piece), flying_count=flying_count)


def cut_apart(uncut: SourceMesh, thickness: float) -> CutMesh:
    tagged = uncut.tagged
    if thickness:
        tagged = thickened(tagged, uncut.joined(), thickness)
    return CutMesh(
        uncut.source,
        uncut.rigid_matrix,
        uncut.scale,
        uncut.flying_count,
        uncut.shading,
        split(tagged),
        zlib.crc32(uncut.tagged.piece.tobytes(), uncut.flying_count),
    )


def _face_count(mesh: Any, settings: ExplodeSettings) -> int:
    faces = len(mesh.polygons)
    return len(mesh.loops) - 2 * faces if settings.pieces == "TRIANGLES" else faces


def _corner_normals(mesh: Any, own: Any) -> Array:
    """Realize Instances may drop custom normals. The object's `own` mesh comes first in it."""
    normals = read(mesh.corner_normals, "vector", 3)
    if own and own.has_custom_normals and not mesh.has_custom_normals:
        normals[: len(own.loops)] = read(own.corner_normals, "vector", 3)
    return normals


def _tagged_polygons(
    source: Object, mesh: Any, normals: Array, scale: Array, settings: ExplodeSettings
) -> TaggedPolygons:
    count = _face_count(mesh, settings)
    # With thickness, a face that is a piece of its own gains five more.
    built = count
    if settings.thickness:
        built *= 6 if settings.pieces in _ONE_PER_FACE else 2
    if built > MAX_FACES:
        raise MotionError(
            f'"{source.name}" would make {built:,} faces, and the limit is {MAX_FACES:,}. '
            "Decimate it first."
        )
    if settings.pieces == "TRIANGLES":
        corners = read(mesh.loop_triangles, "loops", 3, np.int32).ravel()
        faces = read(mesh.loop_triangle_polygons, "value", 1, np.int32)
        sizes = np.full(count, 3, dtype=np.int32)
    else:
        corners, faces = (np.arange(n, dtype=np.int32) for n in (len(mesh.loops), count))
        sizes = np.diff(read(mesh.polygons, "loop_start", 1, np.int32), append=len(corners))
    vertices = read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)[corners]
    positions, factors = read(mesh.vertices, "co", 3), scale.astype(np.float32)
    if not np.isfinite(positions).all():
        raise MotionError(f'"{source.name}" has a vertex that is not finite. Move or delete it.')
    return TaggedPolygons(
        Polygons(positions * factors, sizes, vertices),
        unit(normals[corners] / factors),
        vertex_origins=np.arange(len(positions), dtype=np.int32),
        corner_origins=corners,
        face_origins=faces,
        piece=np.zeros(count, dtype=np.int32),
        layer=np.zeros(count, dtype=np.int8),
    )


def _realized_materials(evaluated: Any, realized: Any) -> list[Material | None]:
    """Nodes only see a mesh's own materials, so those that are linked to the object are put in."""
    source = evaluated.original
    slots = zip(source.data.materials, source.material_slots, strict=False)
    linked = {own: slot.material for own, slot in slots if slot.link == "OBJECT"}
    originals = [material and material.original for material in realized.materials]
    return [linked.get(material, material) for material in originals]


def _shading(evaluated: Any, mesh: Any, materials: list[Material | None], scale: Array) -> Shading:
    space = evaluated.original.data if evaluated.type == "MESH" else mesh
    return Shading(
        [
            a
            for a in attributes(mesh)
            if a.name not in _REBUILT and not a.name.startswith(OWN_PREFIX)
        ],
        read(mesh.attributes[".corner_edge"].data, "value", 1, np.int32),
        np.clip(_face_values(mesh, "material_index", np.int32), 0, max(len(materials) - 1, 0)),
        ~_face_values(mesh, "sharp_face", bool),
        materials,
        {
            "uv": mesh.uv_layers.active.name if mesh.uv_layers.active else "",
            "render_uv": next((uv.name for uv in mesh.uv_layers if uv.active_render), ""),
            "color": mesh.attributes.active_color_name,
            "render_color": mesh.attributes.default_color_name,
        },
        np.array([space.texspace_location, space.texspace_size]) * scale,
        appearance.of(evaluated),
    )


def _face_values(mesh: Any, name: str, dtype: Any) -> Array:
    attribute = mesh.attributes.get(name)
    if attribute is None:
        return np.zeros(len(mesh.polygons), dtype=dtype)
    return read(attribute.data, "value", 1, dtype)


def _flying_faces(source: Object, mesh: Any, settings: ExplodeSettings) -> Array:
    """For each face, whether it flies."""
    chosen = np.ones(len(mesh.polygons), dtype=bool)
    if settings.only_selected:
        chosen &= _face_values(mesh, ".select_poly", bool)
    if settings.vertex_group:
        weights = group_weights(source, mesh, settings.vertex_group)
        corners = weights[read(mesh.loops, "vertex_index", 1, np.int32)]
        starts = read(mesh.polygons, "loop_start", 1, np.int32)
        chosen &= np.add.reduceat(corners, starts) > np.diff(starts, append=len(corners)) / 2
    return chosen


def group_weights(source: Object, mesh: Any, name: str) -> Array:
    if realized := mesh.attributes.get(instances.WEIGHTS):
        return read(realized.data, "value")
    index = source.vertex_groups.find(name) if source.type == "MESH" else -1
    if index < 0:
        return np.zeros(len(mesh.vertices))
    return np.array([sum(g.weight for g in v.groups if g.group == index) for v in mesh.vertices])


def _labels(uncut: SourceMesh, faces: Array, settings: ExplodeSettings) -> Array:
    if settings.pieces in _ONE_PER_FACE:
        return np.arange(len(faces))
    if settings.pieces == "OBJECTS":
        return np.zeros(len(faces), dtype=int)
    if settings.pieces == "MATERIALS":
        return np.asarray(np.unique(uncut.shading.face_slots[faces], return_inverse=True)[1])
    whole = uncut.joined()
    part = Polygons(whole.positions, whole.sizes[faces], whole.corners[whole.corners_of(faces)])
    if settings.pieces == "LOOSE":
        return partition.loose_parts(part)
    return partition.clusters(part, settings.clusters, settings.seed)
