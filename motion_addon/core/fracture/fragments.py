"""Cut polygons apart, so that each piece has vertices and edges of its own."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.graphs import renumbered
from ..geometry.polygons import Polygons, areas_of, sums, volumes_and_centroids
from ..geometry.vectors import UP, Array, cross, dot, norm, unit

# In a sharp corner, even thickness would take the inner vertex far away.
_MAX_MITRE = 3.0
# A piece whose normals add up to less than this fraction of its area is closed.
_MIN_FACING = 0.05


@dataclass(frozen=True)
class TaggedPolygons:
    """Polygons whose vertices, corners and faces each know their index in the source mesh."""

    polygons: Polygons
    normals: Array
    """At each corner."""
    vertex_origins: Array
    corner_origins: Array
    face_origins: Array
    piece: Array
    """The number of each face's piece."""
    layer: Array
    """For each face: OUTSIDE, INSIDE or RIM. A cut through a solid is a RIM."""
    is_solid: bool = False
    """Whether each piece encloses a volume."""

    def of_faces(self, faces: Array) -> TaggedPolygons:
        polygons, corners = self.polygons, self.polygons.corners_of(faces)
        return TaggedPolygons(
            Polygons(polygons.positions, polygons.sizes[faces], polygons.corners[corners]),
            self.normals[corners],
            self.vertex_origins,
            self.corner_origins[corners],
            self.face_origins[faces],
            self.piece[faces],
            self.layer[faces],
            self.is_solid,
        )


OUTSIDE, INSIDE, RIM = range(3)


@dataclass(frozen=True)
class Fragments:
    """Polygons in which each piece's vertices, edges, corners and faces are contiguous runs."""

    tagged: TaggedPolygons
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
        """The positions with inner faces and rims collapsed to a point. None if there are none."""
        polygons, layer = self.tagged.polygons, self.tagged.layer
        if not layer.any():
            return None
        hidden = polygons.corners[np.repeat(layer != OUTSIDE, polygons.sizes)]
        positions = polygons.positions.copy()
        positions[hidden] = positions[self.bounds["POINT"][self.vertex_pieces()[hidden]]]
        return positions

    def centres_and_normals(self) -> tuple[Array, Array]:
        """The area-weighted centre and normal of each piece's outer faces.

        A closed piece has the normal 0, and one without area faces up. A solid has its centroid.
        """
        if self.tagged.is_solid:
            _, centroids = volumes_and_centroids(self.tagged.polygons, self.tagged.piece)
            return centroids, np.zeros_like(centroids)
        centres, vectors = self.tagged.polygons.centres_and_areas
        if len(centres) == self.count:
            return centres, unit(vectors, UP, shortest=1e-24)
        outside = (self.tagged.layer == OUTSIDE)[:, None]
        piece = self.tagged.piece
        areas = areas_of(vectors)[:, None] * outside
        totals = sums(piece, np.hstack([areas, areas * centres, vectors * outside]), self.count)
        area, moment, facing = totals[:, :1], totals[:, 1:4], totals[:, 4:]
        is_closed = (norm(facing) < _MIN_FACING * area) & (sums(piece, outside, self.count) > 1)
        return moment / area, unit(facing, UP, shortest=1e-24) * ~is_closed

    def flat_sides(self, centres: Array, normals: Array) -> tuple[Array, Array]:
        """Each piece's thinnest direction, and how far it reaches against that and along it.

        That is its normal or, for a closed piece, the least principal axis of its vertices.
        """
        pieces = self.vertex_pieces()
        starts = self.bounds["POINT"][:-1]
        arms = self.tagged.polygons.positions - centres[pieces]
        flat = normals.copy()
        closed = np.flatnonzero(~normals.any(axis=1))
        if len(closed):
            moments = np.stack([np.add.reduceat(arms * arms[:, [i]], starts) for i in range(3)], 1)
            # A cube is alike in all directions, and should still lie on a side.
            moments = moments[closed] * (1 + np.diag([2e-4, 1e-4, 0.0]))
            _, principal_axes = np.linalg.eigh(moments)
            flat[closed] = principal_axes[:, :, 0]
        heights = dot(arms, flat[pieces])[:, 0]
        reaches = -np.minimum.reduceat(heights, starts), np.maximum.reduceat(heights, starts)
        return flat, np.column_stack(reaches)


def split(tagged: TaggedPolygons) -> Fragments:
    """Give each piece its own vertices and edges. Those that belong to no face are dropped."""
    if np.any(np.diff(tagged.piece) < 0):
        tagged = tagged.of_faces(np.argsort(tagged.piece, kind="stable"))
    polygons, piece = tagged.polygons, tagged.piece
    face_bounds = np.searchsorted(piece, np.arange(piece[-1] + 2))
    corner_bounds = np.append(polygons.starts, len(polygons.corners))[face_bounds]
    is_single_faces = len(piece) == piece[-1] + 1
    corners = firsts = np.arange(len(polygons.corners), dtype=np.int32)
    if not is_single_faces:
        offsets = np.repeat(piece.astype(np.int64) * len(polygons.positions), polygons.sizes)
        corners, firsts = _numbered(offsets + polygons.corners)
    vertices = polygons.corners[firsts]
    apart = Polygons(polygons.positions[vertices], polygons.sizes, corners)
    if is_single_faces:
        corner_edges, edge_corners = corners, firsts
    else:
        corner_edges, edge_corners = _numbered(apart.edge_keys())
    edges = np.column_stack([corners[edge_corners], corners[apart.following()[edge_corners]]])
    bounds = {
        "POINT": np.searchsorted(firsts, corner_bounds),
        "EDGE": np.searchsorted(edge_corners, corner_bounds),
        "CORNER": corner_bounds,
        "FACE": face_bounds,
    }
    tagged = replace(tagged, polygons=apart, vertex_origins=tagged.vertex_origins[vertices])
    return Fragments(tagged, edges, corner_edges, edge_corners, bounds)


def with_loose_inside(tagged: TaggedPolygons) -> TaggedPolygons:
    """The inner faces get vertices of their own, so that they can be folded away."""
    polygons = tagged.polygons
    is_inner = np.repeat(tagged.layer != OUTSIDE, polygons.sizes)
    corners = polygons.corners + len(polygons.positions) * is_inner
    loose = Polygons(np.tile(polygons.positions, (2, 1)), polygons.sizes, corners)
    return replace(tagged, polygons=loose, vertex_origins=np.tile(tagged.vertex_origins, 2))


def thickened(tagged: TaggedPolygons, joined: Polygons, thickness: float) -> TaggedPolygons:
    """Solidify: add an inner face under each face and a rim around each piece, on new vertices.

    `joined` are the same faces, sharing a vertex wherever they should hold together.
    """
    outer = tagged.polygons
    count = len(joined.positions)
    inner = joined.positions - thickness * mitres(joined)
    positions = np.vstack([outer.positions, joined.positions, inner]).astype(outer.positions.dtype)
    faces, following = joined.corner_faces(), joined.following()
    # The corners of each face in reverse, so that the inner faces point the other way.
    backward = np.repeat(2 * joined.starts + joined.sizes - 1, joined.sizes) - np.arange(len(faces))
    border = _border_corners(joined, tagged.piece[faces])
    rim_corners = np.column_stack([following[border], border, border, following[border]])
    # There are three blocks of vertices: outer, joined and inner. A rim spans the last two.
    rims = joined.corners[rim_corners] + count * np.array([1, 1, 2, 2])
    diagonals = positions[rims[:, 2:]] - positions[rims[:, :2]]
    rim_normals = unit(cross(diagonals[:, 0], diagonals[:, 1]), UP, shortest=1e-24)
    parents = np.concatenate([np.tile(np.arange(len(outer.sizes)), 2), faces[border]])
    corner_parents = np.concatenate([np.arange(len(faces)), backward, rim_corners.ravel()])
    normals = [tagged.normals, -tagged.normals[backward], np.repeat(rim_normals, 4, axis=0)]
    layer_sizes = [len(outer.sizes), len(outer.sizes), len(border)]
    return TaggedPolygons(
        Polygons(
            positions,
            np.concatenate([outer.sizes, outer.sizes, np.full(len(border), 4)]),
            np.concatenate([outer.corners, joined.corners[backward] + 2 * count, rims.ravel()]),
        ),
        np.concatenate(normals, dtype=tagged.normals.dtype),
        np.tile(tagged.vertex_origins, 3),
        tagged.corner_origins[corner_parents],
        tagged.face_origins[parents],
        tagged.piece[parents],
        np.repeat(np.array([OUTSIDE, INSIDE, RIM], np.int8), layer_sizes),
    )


def _border_corners(polygons: Polygons, corner_pieces: Array) -> Array:
    """The corners whose edge no other face of the same piece has."""
    keys = renumbered(polygons.edge_keys()) + corner_pieces.astype(np.int64) * len(corner_pieces)
    edges = renumbered(keys)
    return np.flatnonzero(np.bincount(edges)[edges] == 1)


def _numbered(keys: Array) -> tuple[Array, Array]:
    """A number for each key, in order of appearance, and where each number first appears."""
    numbers = renumbered(keys)
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def mitres(polygons: Polygons) -> Array:
    """For each vertex, the offset that moves the faces around it outward by 1.

    It lies along the angle-weighted vertex normal, and is longer where the faces disagree.
    """
    corners = polygons.corners
    count = len(polygons.positions)
    normals = unit(polygons.centres_and_areas[1], shortest=1e-24)[polygons.corner_faces()]
    following = polygons.following()
    points = polygons.positions[corners].astype(float)
    leaving = unit(points[following] - points)
    arriving = np.empty_like(points)
    arriving[following] = leaving
    angles = np.arccos(np.clip(-dot(leaving, arriving), -1.0, 1.0)) * norm(normals)
    totals = sums(corners, np.hstack([angles * normals, angles]), count)
    normal_sums, angle_sums = totals[:, :3], totals[:, 3:]
    agreement = norm(normal_sums) / np.maximum(angle_sums, 1e-30)
    return np.asarray(unit(normal_sums, shortest=1e-6) / np.maximum(agreement, 1 / _MAX_MITRE))
