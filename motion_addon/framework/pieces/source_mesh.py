"""An evaluated object, read into arrays with all that affects its shading."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Material, Object, Scene

from ...blender.data import appearance
from ...blender.data.bulk import read
from ...blender.data.objects import finite_world_matrix
from ...blender.evaluation.dependencies import MAX_WEIGHTED_VERTICES, Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.geometry import instances
from ...blender.geometry.meshes import Attribute, attributes
from ...blender.transaction import Transaction
from ...core.animation.transforms import axes_and_lengths
from ...core.errors import MotionError
from ...core.fracture.fragments import Fragments, TaggedPolygons, split
from ...core.geometry.polygons import Polygons
from ...core.geometry.vectors import Array, unit

OWN_PREFIX = "motion_piece"
"""The start of the name of each attribute that an effect adds."""

# These attributes are not copied, because the pieces get the same information in another form.
_REBUILT = ("position", "material_index", "sharp_face", "custom_normal")


class Reader(NamedTuple):
    """How a source is read, and which of its faces fly."""

    as_triangles: bool
    max_faces: int
    growth: int = 1
    """How many faces each will become."""
    only_selected: bool = False
    vertex_group: str = ""

    def face_count(self, mesh: Any) -> int:
        faces = len(mesh.polygons)
        return len(mesh.loops) - 2 * faces if self.as_triangles else faces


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


def read_source(
    source: Object, graph: Depsgraph, reader: Reader, realizer: Object | None
) -> SourceMesh | None:
    """None if it has no faces. The realizer's mesh is used if instances add any to it.

    The faces that fly are piece 0, and the others piece 1.
    """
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
        tagged = _tagged_polygons(source, mesh, _corner_normals(mesh, own), scale, reader)
        shading = _shading(evaluated, mesh, materials, scale)
        chosen = _flying_faces(source, mesh, reader)[tagged.face_origins]
    finally:
        evaluated.to_mesh_clear()
    tagged = replace(tagged, piece=(~chosen).astype(np.int32))
    return SourceMesh(source, frame, scale, tagged, int(chosen.any()), shading)


def require_chosen_faces(name: str, meshes: Sequence[SourceMesh], reader: Reader) -> None:
    if any(mesh.flying_count for mesh in meshes):
        return
    if group := reader.vertex_group:
        raise MotionError(f'No face of "{name}" is in a vertex group "{group}". Choose another.')
    raise MotionError(f'No face of "{name}" is selected. Select some in Edit Mode.')


def cut_apart(uncut: SourceMesh, tagged: TaggedPolygons) -> CutMesh:
    """`tagged` are its faces, with any that were added to them."""
    return CutMesh(
        uncut.source,
        uncut.rigid_matrix,
        uncut.scale,
        uncut.flying_count,
        uncut.shading,
        split(tagged),
        zlib.crc32(uncut.tagged.piece.tobytes(), uncut.flying_count),
    )


@contextmanager
def readable(
    sampler: Sampler, sources: Sequence[Object], reader: Reader
) -> Iterator[dict[Object, Object]]:
    """Have the sampler evaluate these sources. Yields the realizers of those that need one."""
    with ExitStack() as stack:
        scratch = stack.enter_context(Transaction(is_scratch=True))
        realizers = {
            source: instances.new_realizer(scratch, source, reader.vertex_group)
            for source in filter(instances.may_have_instances, sources)
        }
        if realizers:
            stack.enter_context(sampler.showing(realizers.values()))
        sampler.need(sources, with_geometry=True)
        yield realizers


def trace_source(trace: Trace, source: Any, reader: Reader, *, with_place: bool) -> None:
    trace.follow(source, "geometry")
    trace.world_scale(source)
    for name in appearance.DEFAULTS:
        trace.number(source, name)
    trace.add([slot.material and slot.material.name for slot in source.material_slots])
    if with_place:
        trace.place(source)
    if source.type != "MESH":
        return
    mesh, group = source.data, reader.vertex_group
    if reader.only_selected:
        trace.add(read(mesh.polygons, "select", 1, bool))
    if group:
        trace.add(source.vertex_groups.find(group))
        if len(mesh.vertices) <= MAX_WEIGHTED_VERTICES:
            trace.add(group_weights(source, mesh, group))


def deforms(scene: Scene, source: Object) -> bool:
    """Whether its shape may change with time."""
    trace = Trace(scene)
    trace.follow(source, "geometry")
    return trace.animated


def _corner_normals(mesh: Any, own: Any) -> Array:
    """Realize Instances may drop custom normals. The object's `own` mesh comes first in it."""
    normals = read(mesh.corner_normals, "vector", 3)
    if own and own.has_custom_normals and not mesh.has_custom_normals:
        normals[: len(own.loops)] = read(own.corner_normals, "vector", 3)
    return normals


def _tagged_polygons(
    source: Object, mesh: Any, normals: Array, scale: Array, reader: Reader
) -> TaggedPolygons:
    count = reader.face_count(mesh)
    if (built := count * reader.growth) > reader.max_faces:
        raise MotionError(
            f'"{source.name}" would make {built:,} faces, and the limit is {reader.max_faces:,}. '
            "Decimate it first."
        )
    if reader.as_triangles:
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


def _flying_faces(source: Object, mesh: Any, reader: Reader) -> Array:
    """For each face, whether it flies."""
    chosen = np.ones(len(mesh.polygons), dtype=bool)
    if reader.only_selected:
        chosen &= _face_values(mesh, ".select_poly", bool)
    if reader.vertex_group:
        weights = group_weights(source, mesh, reader.vertex_group)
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
