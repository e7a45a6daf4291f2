"""A source as solid cells, with its shading carried to their outsides."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material

from ...blender.data.materials import new_material
from ...blender.geometry.meshes import Attribute
from ...blender.transaction import Transaction, mark_generated
from ...core.errors import MotionError
from ...core.fracture.cells import Cells, Pattern, cut_cells
from ...core.fracture.fragments import OUTSIDE, RIM, TaggedPolygons
from ...core.geometry.polygons import Polygons, nearest_points
from ...core.geometry.vectors import UP, Array, cross, dot, perpendicular, unit
from ...core.jobs import Job
from ...core.remarks import remark
from ..declarations.specs import Choice, Number, fraction
from .source_mesh import CutMesh, Shading, SourceMesh

MAX_TRIANGLES = 1_000_000
_CACHED_CORNERS = 4_000_000
_MAX_SEARCHED_TRIANGLES = 5_000
_AXES = {axis: (axis, f"The source's own {axis} axis") for axis in "XYZ"}

_recent: dict[bytes, Cells] = {}
"""By a digest of their inputs, so that a change of the motion does not cut again."""


def cells_spec(limit: int, **options: Any) -> Number:
    description = "About how many solid pieces the source is cut into"
    return Number("Cells", description, low=1, high=limit, soft=(2, 500), whole=True, **options)


def crowding_spec(place: str, **options: Any) -> Number:
    return fraction("Crowding", f"How much smaller the cells are near {place}", **options)


def splinter_spec(**options: Any) -> Number:
    description = "How many times longer than wide the cells are, as in wood"
    return Number("Splinters", description, low=1, high=50, soft=(1, 10), **options)


def grain_spec(**options: Any) -> Choice:
    items = {"LONGEST": ("Longest Side", "The axis along which the source is longest"), **_AXES}
    return Choice("Grain", "The direction of the splinters", items, **options)


class SolidCells(NamedTuple):
    mesh: SourceMesh
    """Each of its pieces is closed, and all of them count as flying."""
    cells: Cells
    is_chosen: Array
    """For each piece, whether it lies under the faces that were chosen to fly."""


def into_cells(whole: SourceMesh, settings: Any, count: int, focus: Array) -> Job[SolidCells]:
    """`whole` is in triangles, and `focus` is in its space.

    The settings are `seed`, `crowding`, `splinters`, `grain` and `thickness`.
    """
    polygons, name = whole.tagged.polygons, whole.source.name
    longest = int(np.ptp(polygons.positions, axis=0).argmax())
    stretch = np.ones(3)
    stretch[longest if settings.grain == "LONGEST" else "XYZ".index(settings.grain)] = (
        settings.splinters
    )
    place = tuple(focus.tolist()) if settings.crowding else (0.0, 0.0, 0.0)
    pattern = Pattern(
        count, settings.seed, place, settings.crowding, tuple(stretch), settings.thickness
    )
    cells = yield from _cached_cells(polygons, pattern)
    if cells is None:
        raise MotionError(f'The faces of "{name}" have no area. Choose another object.')
    if cells.solid.was_filled:
        remark(f'"{name}" is open, so its holes were filled. For a shell, give it a Thickness.')
    if cells.solid.thickness and not settings.thickness:
        remark(f'"{name}" is open, so it was given a Thickness of {cells.solid.thickness:.3g}.')
    remark_if_few(name, len(cells.site), count, "It encloses almost no volume.")
    step = 1 + len(polygons.sizes) // _MAX_SEARCHED_TRIANGLES
    beneath = step * nearest_points(polygons.centres_and_areas[0][::step], cells.centroids)
    return SolidCells(_shaded(whole, cells, beneath), cells, _chosen(whole, cells, beneath))


def remark_if_few(name: str, count: int, wanted: int, reason: str) -> None:
    if 2 * count <= wanted:
        remark(f'"{name}" gave only {count:,} of the {wanted:,} pieces asked for. {reason}')


def new_inner_material(tx: Transaction, whole: SourceMesh | CutMesh) -> Material:
    """A copy of the main material, so that the inside looks alike until the user changes it."""
    shading, name = whole.shading, f"{whole.source.name} Inside"
    main: Any = (shading.materials or [None])[np.bincount(shading.face_slots).argmax()]
    material: Material = tx.new(main.copy() if main else new_material(name, (0.8, 0.8, 0.8), 0.8))
    material.name, material.use_fake_user = name, False
    return mark_generated(material)


def _cached_cells(polygons: Polygons, pattern: Pattern) -> Job[Cells | None]:
    inputs = polygons.positions.tobytes(), polygons.corners.tobytes(), repr(pattern).encode()
    key = hashlib.blake2b(b"".join(inputs)).digest()
    cells = _recent.pop(key, None)
    if cells is None:
        cells = yield from cut_cells(polygons.positions, polygons.corners.reshape(-1, 3), pattern)
    while sum(len(old.polygons.corners) for old in _recent.values()) > _CACHED_CORNERS:
        del _recent[next(iter(_recent))]
    if cells:
        _recent[key] = cells
    return cells


def _chosen(whole: SourceMesh, cells: Cells, beneath: Array) -> Array:
    """A piece goes with most of its outside, or else with the nearest face."""
    flies, outer = whole.tagged.piece == 0, cells.triangle >= 0
    if flies.all():
        return np.ones(len(cells.site), dtype=bool)
    areas = np.linalg.norm(cells.polygons.centres_and_areas[1][outer], axis=1)
    signs = np.where(flies[cells.triangle[outer]], 1, -1)
    votes = np.bincount(cells.piece[outer], areas * signs, len(cells.site))
    return np.where(votes == 0, flies[beneath], votes > 0)


def _shaded(whole: SourceMesh, cells: Cells, beneath: Array) -> SourceMesh:
    """The inside of each piece takes its values from the triangle that it lies `beneath`."""
    polygons, tagged, shading = cells.polygons, whole.tagged, whole.shading
    is_outer = cells.triangle >= 0
    triangles = np.where(is_outer, cells.triangle, beneath[cells.piece])
    faces = polygons.corner_faces()
    outer, inner = np.flatnonzero(is_outer[faces]), np.flatnonzero(~is_outer[faces])
    spans = 3 * triangles[faces[outer], None] + np.arange(3)
    strongest = 3 * triangles[faces]
    strongest[outer] += cells.weights.argmax(axis=1)

    def at_corners(values: Array) -> Array:
        """From values at the corners of the triangles."""
        result = values[strongest]
        if values.dtype.kind == "f":
            result[outer] = np.einsum("ni,ni...->n...", cells.weights, values[spans])
        return np.asarray(result)

    flat = unit(polygons.centres_and_areas[1], UP, shortest=1e-30)
    normals = at_corners(
        tagged.normals * np.where(cells.solid.is_flipped, -1, 1).repeat(3)[:, None]
    )
    normals[inner] = flat[faces[inner]]
    uvs = _planar_uvs(polygons, flat, faces[inner], inner)
    # Each vertex takes the value of one of its corners, an outer one if it has any.
    vertex_corners = np.zeros(len(polygons.positions), dtype=int)
    vertex_corners[polygons.corners[inner]] = inner
    vertex_corners[polygons.corners[outer]] = outer
    attributes = []
    for attribute in shading.attributes:
        values, domain = attribute.values, attribute.domain
        if domain == "FACE":
            values = values[tagged.face_origins[triangles]]
        elif domain == "EDGE":
            values = np.concatenate([values, np.zeros_like(values[:1])])
        elif domain == "CORNER":
            values = at_corners(values[tagged.corner_origins])
            if attribute.data_type == "FLOAT2":
                values[inner] = uvs
        else:
            values = at_corners(values[tagged.polygons.corners])
            shared = values[vertex_corners]
            # Where welding has joined vertices with different values, only corners can hold both.
            is_smooth = np.allclose(shared[polygons.corners[outer]], values[outer], atol=1e-5)
            values, domain = (shared, domain) if is_smooth else (values, "CORNER")
        attributes.append(replace(attribute, values=values, domain=domain))
    if not shading.active_names["uv"]:
        values = np.zeros((len(faces), 2), dtype=np.float32)
        values[inner] = uvs
        attributes.append(Attribute("UVMap", "FLOAT2", "CORNER", values))
        names = {**shading.active_names, "uv": "UVMap", "render_uv": "UVMap"}
        shading = replace(shading, active_names=names)
    origins = tagged.face_origins[triangles]
    shading = replace(
        shading,
        attributes=attributes,
        corner_edges=_source_edges(tagged, shading, cells, outer, spans),
        face_slots=shading.face_slots[origins],
        smooth=shading.smooth[origins],
    )
    cut = TaggedPolygons(
        polygons,
        unit(normals).astype(np.float32),
        np.arange(len(polygons.positions), dtype=np.int32),
        np.arange(len(faces), dtype=np.int32),
        np.arange(len(triangles), dtype=np.int32),
        cells.piece,
        np.where(is_outer, OUTSIDE, RIM).astype(np.int8),
        is_solid=True,
    )
    return replace(whole, tagged=cut, shading=shading, flying_count=len(cells.site))


def _planar_uvs(polygons: Polygons, normals: Array, faces: Array, corners: Array) -> Array:
    """Each face is laid flat without stretch. The source's longest side spans one unit."""
    across = perpendicular(normals)
    points = polygons.positions[polygons.corners[corners]]
    points = (points - polygons.positions.mean(axis=0)) / np.ptp(polygons.positions, axis=0).max()
    return np.hstack([0.5 + dot(points, axis[faces]) for axis in (across, cross(normals, across))])


def _source_edges(
    tagged: TaggedPolygons, shading: Shading, cells: Cells, outer: Array, spans: Array
) -> Array:
    """For each corner, the source's edge that its own lies on, or else -1."""
    following = np.searchsorted(outer, cells.polygons.following()[outer])
    both = cells.weights + cells.weights[following]
    rows, opposite = np.arange(len(outer)), both.argmin(axis=1)
    start, end = (tagged.corner_origins[spans[rows, (opposite + step) % 3]] for step in (1, 2))
    # A triangle's edge is its face's if it leads to the next corner, or from the last to the first.
    faces = np.zeros(len(shading.corner_edges) + 1, dtype=int) - 1
    faces[tagged.corner_origins] = tagged.face_origins.repeat(3)
    wraps = (faces[start + 1] != faces[start]) & (faces[end - 1] != faces[end])
    lies_on = (both[rows, opposite] < 1e-6) & ((end == start + 1) | wraps)
    edges = np.full(len(cells.polygons.corners), -1)
    edges[outer[lies_on]] = shading.corner_edges[start[lies_on]]
    return edges
