"""A moving, deforming mesh as a collider for the core.

Building a bounding volume hierarchy (BVH) takes far longer than a step, so one is reused for as
long as the mesh moves nearly rigidly. A rigid fit of a few landmark vertices maps the query points
back into the BVH's space, where they find their triangles. Barycentric coordinates then place each
contact on its triangle as it really is at that frame.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.animation.track import Track
from ...core.animation.transforms import as_matrices, transform_points
from ...core.geometry.kabsch import kabsch
from ...core.geometry.vectors import Array, cross, dot, norm, unit
from ...core.physics.collision import Bounds, Contacts
from .bvh import Nearest, TriangleBVH

_LANDMARK_COUNT = 48
_MAX_CACHE_SIZE = 16
# How far the mesh deviates from its rigidly moved BVH, in reaches. Above the first, the BVH is
# built again. Below the second, a contact needs no second search.
_MAX_DEVIATION = 1.5
_NEGLIGIBLE_DEVIATION = 0.1
# The least cosine between a point's normals at two queries in a row, on one surface.
_SAME_SURFACE = 0.3


class TriangleMesh(NamedTuple):
    vertices: Array
    triangles: Array


class _Snapshot(NamedTuple):
    """The mesh at one time, which is a fraction of the way between two frames' vertices."""

    start: Array
    end: Array
    fraction: float
    matrix: Array

    def positions(self, vertices: Array) -> Array:
        """In world space, for the vertices with these indices."""
        start = self.start[vertices].astype(float)
        return transform_points(self.matrix, start + self.fraction * (self.end[vertices] - start))


class _RigidFit(NamedTuple):
    """The rigid motion that best maps the BVH onto the mesh."""

    rotation: Array
    translation: Array

    def to_bvh(self, points: Array) -> Array:
        return np.asarray((points - self.translation) @ self.rotation)

    def to_world(self, points: Array) -> Array:
        return np.asarray(points @ self.rotation.T + self.translation)


class MeshCollider:
    def __init__(
        self, shapes: Sequence[TriangleMesh], first: int, world: Track, orientation: float
    ) -> None:
        """There is one shape for each frame from `first`, or one for all frames.

        `orientation` is as for `TriangleBVH`.
        """
        self._shapes = shapes
        self._first = first
        self._world = world
        self._orientation = orientation
        self._deforms = len(shapes) > 1
        self._is_static = not self._deforms and bool(np.all(world.controls == world.last))
        self._is_first_query = True
        self._last_normals = np.empty((0, 3))
        self._matrices: dict[float, Array] = {}
        # The triangles from which the BVH took its own, or None if it has to be built.
        self._source_triangles: Array | None = None
        # The indices of the shapes that the BVH was built from, and last compared with.
        self._built_index = self._checked_index = -1

    @property
    def bounds(self) -> Bounds | None:
        """A Bezier curve stays within the hull of its controls, and so does the moved mesh."""
        if self._deforms:
            return None
        vertices, world = self._shapes[0].vertices.astype(float), self._world
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        # A piece that holds is followed by a jump, so the next piece's start counts too.
        following = np.vstack([world.controls[1:, 0], world.last])[:, None]
        matrices = np.concatenate([world.controls, following], axis=1).reshape(-1, 5, 3, 4)
        centres = matrices[..., :3] @ ((low + high) / 2) + matrices[..., 3]
        extents = np.abs(matrices[..., :3]) @ ((high - low) / 2)
        frames, starts = np.unique(np.floor(world.frames[:-1]), return_index=True)
        return Bounds(
            int(frames[0]),
            np.minimum.reduceat((centres - extents).min(axis=1), starts),
            np.maximum.reduceat((centres + extents).max(axis=1), starts),
        )

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        if self._is_static and self._source_triangles is not None and len(self._triangles):
            return self._closest_static(points, reach)
        index = self._shape_index(before)
        old, new = self._snapshot(index, before), self._snapshot(index, frame)
        # How deep inside the mesh a point may be and still find its way out.
        depth = max(0.25 * float(np.ptp(points, axis=0).max()), 3 * float(reach.max()))
        if self._is_outdated(index, old, new, points, float(reach.min()), depth):
            self._build(index, old, points, depth)
        if not len(self._triangles):
            return Contacts.nothing()
        old_fit, new_fit = self._fit(old), self._fit(new)
        local = old_fit.to_bvh(points)
        asked = reach
        reach = reach + norm(new_fit.to_world(local) - points)[:, 0] + 2 * self._deviation
        near = self._bvh.nearest(local, reach, self._depth)
        if self._is_first_query:
            self._is_first_query = False
            if _starts_enclosed(near, reach):
                # The mesh is a room. As an open mesh, it no longer pushes its contents out.
                self._orientation = 0.0
                self._source_triangles = None
                return self.closest(points, reach, before, frame)
        indices = _in_reach(near, reach)
        if not len(indices):
            return Contacts.nothing()
        near = Nearest._make(values[indices] for values in near)

        # Where the mesh deviates from the BVH, search again from a point that deviates as much.
        corners, weights = self._barycentric(near)
        deviation = old_fit.to_bvh((weights @ old.positions(corners))[:, 0]) - near.point
        again = np.flatnonzero(norm(deviation)[:, 0] > _NEGLIGIBLE_DEVIATION * reach.min())
        if len(again):
            corrected = local[indices[again]] - deviation[again]
            found = self._bvh.search(corrected, 2 * reach[indices[again]], self._depth)
            is_found = found.triangle >= 0
            for values, better in zip(near, found, strict=True):
                values[again[is_found]] = better[is_found]
        contacts = self._contacts_on_mesh(indices, near, old, new)
        if self._deforms and self._has_jumped(contacts, len(points), again):
            self._build(index, old, points, depth)
            return self.closest(points, asked, before, frame)
        return contacts

    def sweep(
        self, old: Array, new: Array, min_move: float, before: float, frame: float
    ) -> Contacts:
        if not len(self._triangles):
            return Contacts.nothing()
        index = self._shape_index(before)
        old_mesh, new_mesh = self._snapshot(index, before), self._snapshot(index, frame)
        starts, ends = self._fit(old_mesh).to_bvh(old), self._fit(new_mesh).to_bvh(new)
        indices, hits = self._bvh.cast(starts, ends, min_move)
        if not len(indices):
            return Contacts.nothing()
        return self._contacts_on_mesh(indices, hits, old_mesh, new_mesh)

    def _has_jumped(self, contacts: Contacts, points: int, doubtful: Array) -> bool:
        """Whether a doubtful contact is on another surface than at the last query.

        Parts that move against each other, such as jaws, seem to be where the other is in an
        outdated BVH.
        """
        last, self._last_normals = self._last_normals, np.zeros((points, 3))
        self._last_normals[contacts.indices] = contacts.normal
        if len(last) != points:
            return False
        before = last[contacts.indices[doubtful]]
        is_turned = dot(before, contacts.normal[doubtful])[:, 0] < _SAME_SURFACE
        return bool(np.any(is_turned & before.any(axis=1)))

    def _closest_static(self, points: Array, reach: Array) -> Contacts:
        """The BVH of a static mesh is in world space, so nothing needs mapping."""
        near = self._bvh.nearest(points, reach, self._depth)
        indices = _in_reach(near, reach)
        return Contacts(
            indices, near.point[indices], near.normal[indices], np.zeros((len(indices), 3))
        )

    def _shape_index(self, frame: float) -> int:
        return min(max(math.floor(frame + 1e-9) - self._first, 0), len(self._shapes) - 1)

    def _contacts_on_mesh(
        self, indices: Array, near: Nearest, old: _Snapshot, new: _Snapshot
    ) -> Contacts:
        """Map points on the BVH to the same points on the mesh."""
        corners, weights = self._barycentric(near)
        triangles = new.positions(corners)
        outward = near.normal @ self._fit(new).rotation.T
        a, b, c = triangles.swapaxes(0, 1)
        face_normal = unit(cross(b - a, c - a), outward)
        face_normal = np.copysign(1, dot(face_normal, outward)) * face_normal
        normal = np.where(near.over_face[:, None], face_normal, outward)
        point = (weights @ triangles)[:, 0]
        return Contacts(indices, point, normal, point - (weights @ old.positions(corners))[:, 0])

    def _snapshot(self, index: int, frame: float) -> _Snapshot:
        start, end = self._shapes[index], self._shapes[min(index + 1, len(self._shapes) - 1)]
        if end.triangles is not start.triangles:
            # The topology changes, so the vertices cannot be interpolated.
            end = start
        fraction = min(max(frame - self._first - index, 0.0), 1.0)
        matrix = self._matrix(0.0 if self._is_static else frame)
        return _Snapshot(start.vertices, end.vertices, fraction, matrix)

    def _matrix(self, frame: float) -> Array:
        if frame not in self._matrices:
            if len(self._matrices) > _MAX_CACHE_SIZE:
                self._matrices.clear()
            self._matrices[frame] = as_matrices(self._world(np.array([frame])))[0]
        return self._matrices[frame]

    def _is_outdated(
        self, index: int, old: _Snapshot, new: _Snapshot, points: Array, reach: float, depth: float
    ) -> bool:
        """Whether the BVH has to be built again. This also keeps `_deviation` up to date."""
        if self._shapes[index].triangles is not self._source_triangles:
            return True
        low, high = self._box
        if not len(self._triangles):
            stays_in_box = np.all((low < points - depth) & (points + depth < high))
            return index != self._checked_index or not stays_in_box
        local = self._fit(old).to_bvh(points)
        if np.any(local - depth < low) or np.any(local + depth > high):
            return True
        if index != self._checked_index or not self._deforms:
            # A mesh that does not deform can only deviate by scaling, which its landmarks show.
            watched = slice(None) if self._deforms else self._landmarks
            self._checked_index = index
            frame_end = new._replace(fraction=1.0)
            actual = self._fit(frame_end).to_bvh(frame_end.positions(self._vertex_indices[watched]))
            self._deviation = float(norm(actual - self._vertices[watched]).max())
        return self._deviation > _MAX_DEVIATION * reach and index != self._built_index

    def _build(self, index: int, snapshot: _Snapshot, points: Array, depth: float) -> None:
        """Build the BVH. For a mesh that deforms, it holds only the triangles near the points."""
        triangles = self._shapes[index].triangles
        vertices = snapshot.positions(np.arange(len(snapshot.start)))
        margin = 3 * depth if self._deforms else np.inf
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        # As in Cohen-Sutherland clipping, a triangle is out if all corners are beyond one side.
        outcodes = np.packbits(np.hstack([vertices < low, vertices > high]), axis=1)[:, 0]
        in_box = np.bitwise_and.reduce(outcodes[triangles], axis=1) == 0
        self._vertex_indices, corners = np.unique(triangles[in_box], return_inverse=True)
        self._vertices = vertices[self._vertex_indices]
        self._triangles = corners.reshape(-1, 3)
        spread_out = np.linspace(0, len(self._vertices) - 1, _LANDMARK_COUNT)
        self._landmarks = np.unique(spread_out.astype(int))
        mirror = -1.0 if np.linalg.det(snapshot.matrix) < 0 else 1.0
        self._bvh = TriangleBVH(self._vertices, self._triangles, mirror * self._orientation)

        self._source_triangles = triangles
        self._box = low, high
        self._fits: dict[object, _RigidFit] = {}
        self._deviation = 0.0
        self._built_index = index if self._deforms else -1
        if in_box.any():
            self._depth = min(2 * margin / 3, float(np.ptp(vertices, axis=0).min()))
            self._checked_index = -1
        else:
            self._depth = 0.0
            self._checked_index = index

    def _fit(self, snapshot: _Snapshot) -> _RigidFit:
        fraction = 0.0 if snapshot.start is snapshot.end else snapshot.fraction
        key = id(snapshot.start), id(snapshot.end), fraction, snapshot.matrix.tobytes()
        if key not in self._fits:
            if len(self._fits) > _MAX_CACHE_SIZE:
                self._fits.clear()
            actual = snapshot.positions(self._vertex_indices[self._landmarks])
            fit = kabsch(self._vertices[self._landmarks], actual, identity_bias=1e-9)
            translation = fit.moved_centre - fit.rotation @ fit.rest_centre
            self._fits[key] = _RigidFit(fit.rotation, translation)
        return self._fits[key]

    def _barycentric(self, near: Nearest) -> tuple[Array, Array]:
        """Each point's three vertices in the mesh, and their weights as (points, 1, 3)."""
        corners = self._triangles[near.triangle]
        arms = self._vertices[corners] - near.point[:, None]
        areas = norm(cross(arms[:, [1, 2, 0]], arms[:, [2, 0, 1]])).swapaxes(1, 2) + 1e-30
        return self._vertex_indices[corners], areas / areas.sum(axis=2, keepdims=True)


def _in_reach(near: Nearest, reach: Array) -> Array:
    return np.flatnonzero((near.distance < reach) & (near.triangle >= 0))


def _starts_enclosed(near: Nearest, reach: Array) -> bool:
    """Whether all points are inside the mesh, and some are deeper than their reach."""
    return bool(np.all(near.distance < 0) and np.any(near.distance < -reach))
