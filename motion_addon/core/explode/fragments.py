"""Cut polygons apart, so that each piece has vertices and edges of its own."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.polygons import Polygons, areas_of, sums
from ..geometry.vectors import UP, Array, cross, dot, norm, unit
from .partition import renumbered

# In a sharp corner, even thickness would take the inner vertex far away.
_MAX_MITRE = 3.0
# A piece whose normals add up to less than this share of its area is closed.
_MIN_FACING = 0.05


@dataclass(frozen=True)
class TaggedPolygons:
    """Polygons, with the elements of the source mesh that each of theirs stands for."""

    polygons: Polygons
    normals: Array
    """At each corner."""
    vertex_origins: Array
    corner_origins: Array
    face_origins: Array
    piece: Array
    """Of each face."""
    layer: Array
    """Of each face: OUTSIDE, INSIDE or RIM."""

    def of_faces(self, faces: Array) -> TaggedPolygons:
        polygons, corners = self.polygons, self.polygons.corners_of(faces)
        return TaggedPolygons(
            Polygons(polygons.positions, polygons.sizes[faces], polygons.corners[corners]),
            self.normals[corners],
            self.vertex_origins,
            self.corner_origins[corners],
            *(values[faces] for values in (self.face_origins, self.piece, self.layer)),
        )


OUTSIDE, INSIDE, RIM = range(3)


@dataclass(frozen=True)
class Fragments:
    """A patchwork in which the vertices, edges, corners and faces of each piece are one run."""

    patchwork: TaggedPolygons
    edges: Array
    corner_edges: Array
    edge_corners: Array
    """A corner on each edge."""
    bounds: dict[str, Array]
    """By attribute domain, where each piece's run starts, and where the last one ends."""

    @property
    def count(self) -> int:
        return len(self.bounds["FACE"]) - 1

    def vertex_pieces(self) -> Array:
        return np.repeat(np.arange(self.count, dtype=np.int32), np.diff(self.bounds["POINT"]))

    def without_thickness(self) -> Array | None:
        """The positions, with all that lies inside a piece drawn into one of its vertices."""
        polygons, layer = self.patchwork.polygons, self.patchwork.layer
        if not layer.any():
            return None
        hidden = polygons.corners[np.repeat(layer != OUTSIDE, polygons.sizes)]
        positions = polygons.positions.copy()
        positions[hidden] = positions[self.bounds["POINT"][self.vertex_pieces()[hidden]]]
        return positions

    def centres_and_normals(self) -> tuple[Array, Array]:
        """Of each piece's outside. A closed piece has normal 0, and one without area faces up."""
        centres, vectors = self.patchwork.polygons.centres_and_areas
        if len(centres) == self.count:
            return centres, unit(vectors, UP, shortest=1e-24)
        outside, piece = (self.patchwork.layer == OUTSIDE)[:, None], self.patchwork.piece
        areas = areas_of(vectors)[:, None] * outside
        totals = sums(piece, np.hstack([areas, areas * centres, vectors * outside]), self.count)
        area, moment, facing = totals[:, :1], totals[:, 1:4], totals[:, 4:]
        is_closed = (norm(facing) < _MIN_FACING * area) & (sums(piece, outside, self.count) > 1)
        return moment / area, unit(facing, UP, shortest=1e-24) * ~is_closed

    def flat_sides(self, centres: Array, normals: Array) -> tuple[Array, Array]:
        """Each piece's thin direction, and how far it reaches against that and along it."""
        pieces, starts = self.vertex_pieces(), self.bounds["POINT"][:-1]
        arms, flat = self.patchwork.polygons.positions - centres[pieces], normals.copy()
        if len(closed := np.flatnonzero(~normals.any(axis=1))):
            moments = np.stack([np.add.reduceat(arms * arms[:, [i]], starts) for i in range(3)], 1)
            # A cube is alike in all directions, and should still lie on a side.
            moments = moments[closed] * (1 + np.diag([2e-4, 1e-4, 0.0]))
            flat[closed] = np.linalg.eigh(moments)[1][:, :, 0]
        heights = dot(arms, flat[pieces])[:, 0]
        reaches = -np.minimum.reduceat(heights, starts), np.maximum.reduceat(heights, starts)
        return flat, np.column_stack(reaches)


def split(patchwork: TaggedPolygons) -> Fragments:
    """Vertices and edges that belong to no face are dropped."""
    if np.any(np.diff(patchwork.piece) < 0):
        patchwork = patchwork.of_faces(np.argsort(patchwork.piece, kind="stable"))
    polygons, piece = patchwork.polygons, patchwork.piece
    face_bounds = np.searchsorted(piece, np.arange(piece[-1] + 2))
    corner_bounds = np.append(polygons.starts, len(polygons.corners))[face_bounds]
    is_single_faces = len(piece) == piece[-1] + 1
    corners = firsts = np.arange(len(polygons.corners), dtype=np.int32)
    if not is_single_faces:
        offsets = np.repeat(piece.astype(np.int64) * len(polygons.positions), polygons.sizes)
        corners, firsts = _numbered(offsets + polygons.corners)
    vertices = polygons.corners[firsts]
    apart = Polygons(polygons.positions[vertices], polygons.sizes, corners)
    corner_edges, edge_corners = (
        (corners, firsts) if is_single_faces else _numbered(apart.edge_keys())
    )
    edges = np.column_stack([corners[edge_corners], corners[apart.following()[edge_corners]]])
    bounds = {
        "POINT": np.searchsorted(firsts, corner_bounds),
        "EDGE": np.searchsorted(edge_corners, corner_bounds),
        "CORNER": corner_bounds,
        "FACE": face_bounds,
    }
    patchwork = replace(
        patchwork, polygons=apart, vertex_origins=patchwork.vertex_origins[vertices]
    )
    return Fragments(patchwork, edges, corner_edges, edge_corners, bounds)


def thickened(patchwork: TaggedPolygons, joined: Polygons, thickness: float) -> TaggedPolygons:
    """With an inner face under each face, and rims around each piece, on vertices of their own.

    `joined` are the same faces, sharing a vertex wherever they should hold together.
    """
    outer, count = patchwork.polygons, len(joined.positions)
    inner = joined.positions - thickness * _mitres(joined)
    positions = np.vstack([outer.positions, joined.positions, inner]).astype(outer.positions.dtype)
    faces, following = joined.corner_faces(), joined.following()
    backward = np.repeat(2 * joined.starts + joined.sizes - 1, joined.sizes) - np.arange(len(faces))
    keys = renumbered(joined.edge_keys()) + patchwork.piece[faces].astype(np.int64) * len(faces)
    numbers = renumbered(keys)
    border = np.flatnonzero(np.bincount(numbers)[numbers] == 1)
    rim_corners = np.column_stack([following[border], border, border, following[border]])
    rims = joined.corners[rim_corners] + count * np.array([1, 1, 2, 2])
    diagonals = positions[rims[:, 2:]] - positions[rims[:, :2]]
    rim_normals = unit(cross(diagonals[:, 0], diagonals[:, 1]), UP, shortest=1e-24)
    parents = np.concatenate([np.tile(np.arange(len(outer.sizes)), 2), faces[border]])
    corner_parents = np.concatenate([np.arange(len(faces)), backward, rim_corners.ravel()])
    normals = [patchwork.normals, -patchwork.normals[backward], np.repeat(rim_normals, 4, axis=0)]
    return TaggedPolygons(
        Polygons(
            positions,
            np.concatenate([outer.sizes, outer.sizes, np.full(len(border), 4)]),
            np.concatenate([outer.corners, joined.corners[backward] + 2 * count, rims.ravel()]),
        ),
        np.concatenate(normals, dtype=patchwork.normals.dtype),
        np.tile(patchwork.vertex_origins, 3),
        patchwork.corner_origins[corner_parents],
        patchwork.face_origins[parents],
        patchwork.piece[parents],
        np.repeat(
            np.array([OUTSIDE, INSIDE, RIM], np.int8), [*[len(outer.sizes)] * 2, len(border)]
        ),
    )


def _numbered(keys: Array) -> tuple[Array, Array]:
    """A number for each key, in order of appearance, and where each number first appears."""
    numbers = renumbered(keys)
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def _mitres(polygons: Polygons) -> Array:
    """For each vertex, the move that takes the faces around it outward by 1."""
    corners, count = polygons.corners, len(polygons.positions)
    normals = unit(polygons.centres_and_areas[1], shortest=1e-24)[polygons.corner_faces()]
    following, points = polygons.following(), polygons.positions[corners].astype(float)
    leaving, arriving = unit(points[following] - points), np.empty_like(points)
    arriving[following] = leaving
    angles = np.arccos(np.clip(-dot(leaving, arriving), -1.0, 1.0)) * norm(normals)
    totals = sums(corners, np.hstack([angles * normals, angles]), count)
    agreement = norm(totals[:, :3]) / np.maximum(totals[:, 3:], 1e-30)
    return np.asarray(unit(totals[:, :3], shortest=1e-6) / np.maximum(agreement, 1 / _MAX_MITRE))
