"""A moving, deforming mesh as a collider for the core.

Building a tree takes far longer than a step, so one tree serves for as long as the mesh moves
nearly rigidly. Points are carried back to it to find their triangles, and the contact is then
placed on those triangles as they really are.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.animation.track import Track
from ...core.animation.transforms import as_matrices, transform_points
from ...core.geometry.vectors import Array, cross, dot, norm, unit
from ...core.physics.collision import Contacts
from .bvh import Nearest, Surface

_LANDMARKS = 48
_MAX_REMEMBERED = 16
# How far the mesh may stray from the tree, and how far is too little to correct, in reaches.
_MAX_STRAYING, _NEGLIGIBLE = 1.5, 0.1


class TriangleMesh(NamedTuple):
    vertices: Array
    triangles: Array


class _Moment(NamedTuple):
    start: Array
    end: Array
    share: float
    matrix: Array

    def place(self, vertices: Array) -> Array:
        start = self.start[vertices].astype(float)
        return transform_points(self.matrix, start + self.share * (self.end[vertices] - start))


class MeshCollider:
    def __init__(
        self, shapes: Sequence[TriangleMesh], first: int, world: Track, outside: float
    ) -> None:
        """There is one shape for each frame from `first`, or one for all."""
        self._shapes, self._first, self._world, self._outside = shapes, first, world, outside
        self._source: Array | None = None
        self._is_new = True
        self._is_still = len(shapes) == 1 and bool(np.all(world.controls == world.last))
        self._matrices: dict[float, Array] = {}
        # The shapes that the tree was built from, and last compared with.
        self._built_at = self._checked = -1

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        if self._is_still and self._source is not None and len(self._triangles):
            return self._touch_unmoved(points, reach)
        index = self._index(before)
        old, new = self._moments(index, before, frame)
        depth = max(0.25 * float(np.ptp(points, axis=0).max()), 3 * float(reach.max()))
        if self._is_outdated(index, old, new, points, float(reach.min()), depth):
            self._build(index, old, points, depth)
        if not len(self._triangles):
            return Contacts.nothing()
        (turn, shift), (next_turn, next_shift) = self._fit(old), self._fit(new)
        local = (points - shift) @ turn
        reach = reach + norm(local @ next_turn.T + next_shift - points)[:, 0] + 2 * self._straying
        near = self._surface.nearest(local, reach, self._depth)
        if self._is_new and self._encloses_all(near, reach):
            return self.closest(points, reach, before, frame)
        which = np.flatnonzero((near.distance < reach) & (near.triangle >= 0))
        if not len(which):
            return Contacts.nothing()
        near = Nearest(*(values[which] for values in near))
        corners, shares = self._on_triangles(near)
        strayed = ((shares @ old.place(corners))[:, 0] - shift) @ turn - near.point
        again = np.flatnonzero(norm(strayed)[:, 0] > _NEGLIGIBLE * reach.min())
        if len(again):
            corrected = local[which[again]] - strayed[again]
            found = self._surface.search(corrected, 2 * reach[which[again]], self._depth)
            for values, better in zip(near, found, strict=True):
                values[again[found.triangle >= 0]] = better[found.triangle >= 0]
        return self._placed(which, near, old, new)

    def sweep(self, old: Array, new: Array, least: float, before: float, frame: float) -> Contacts:
        if not len(self._triangles):
            return Contacts.nothing()
        moments = self._moments(self._index(before), before, frame)
        (turn, shift), (next_turn, next_shift) = map(self._fit, moments)
        starts, ends = (old - shift) @ turn, (new - next_shift) @ next_turn
        hit, near = self._surface.cast(starts, ends, least)
        return self._placed(hit, near, *moments) if len(hit) else Contacts.nothing()

    def _touch_unmoved(self, points: Array, reach: Array) -> Contacts:
        """The tree then is the mesh."""
        near = self._surface.nearest(points, reach, self._depth)
        which = np.flatnonzero((near.distance < reach) & (near.triangle >= 0))
        return Contacts(which, near.point[which], near.away[which], np.zeros((len(which), 3)))

    def _index(self, frame: float) -> int:
        return min(max(math.floor(frame + 1e-9) - self._first, 0), len(self._shapes) - 1)

    def _placed(self, which: Array, near: Nearest, old: _Moment, new: _Moment) -> Contacts:
        """From points on the tree to the same points on the mesh."""
        corners, shares = self._on_triangles(near)
        triangles, away = new.place(corners), near.away @ self._fit(new)[0].T
        face = unit(
            cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), away
        )
        normal = np.where(near.over_face[:, None], np.copysign(1, dot(face, away)) * face, away)
        point = (shares @ triangles)[:, 0]
        return Contacts(which, point, normal, point - (shares @ old.place(corners))[:, 0])

    def _moments(self, index: int, *frames: float) -> list[_Moment]:
        start, end = self._shapes[index], self._shapes[min(index + 1, len(self._shapes) - 1)]
        # Where the faces change, there is no telling how the surface moves.
        end = end if end.triangles is start.triangles else start
        shares = [min(max(frame - self._first - index, 0.0), 1.0) for frame in frames]
        matrices = [self._matrix(0.0 if self._is_still else frame) for frame in frames]
        return [
            _Moment(start.vertices, end.vertices, *at) for at in zip(shares, matrices, strict=True)
        ]

    def _matrix(self, frame: float) -> Array:
        if frame not in self._matrices:
            if len(self._matrices) > _MAX_REMEMBERED:
                self._matrices.clear()
            self._matrices[frame] = as_matrices(self._world(np.array([frame])))[0]
        return self._matrices[frame]

    def _is_outdated(
        self, index: int, old: _Moment, new: _Moment, points: Array, reach: float, depth: float
    ) -> bool:
        if self._shapes[index].triangles is not self._source:
            return True
        if not len(self._triangles):
            low, high = self._box
            return index != self._checked or not np.all(
                (low < points - depth) & (points + depth < high)
            )
        turn, shift = self._fit(old)
        local = (points - shift) @ turn
        if np.any(local - depth < self._box[0]) or np.any(local + depth > self._box[1]):
            return True
        if index != self._checked or len(self._shapes) == 1:
            # One shape can only stray by scaling, which its landmarks show.
            watched = self._landmarks if len(self._shapes) == 1 else slice(None)
            self._checked = index
            last = new._replace(share=1.0)
            turn, shift = self._fit(last)
            now = (last.place(self._used[watched]) - shift) @ turn
            self._straying = float(norm(now - self._built[watched]).max())
        return self._straying > _MAX_STRAYING * reach and index != self._built_at

    def _build(self, index: int, moment: _Moment, points: Array, depth: float) -> None:
        """Of a mesh that deforms, only the triangles around the points."""
        self._fits: dict[object, tuple[Array, Array]] = {}
        self._built_at = index if len(self._shapes) > 1 else -1
        self._source = triangles = self._shapes[index].triangles
        vertices = moment.place(np.arange(len(moment.start)))
        margin = 3 * depth if len(self._shapes) > 1 else np.inf
        low, high = self._box = points.min(axis=0) - margin, points.max(axis=0) + margin
        beyond = np.packbits(np.hstack([vertices < low, vertices > high]), axis=1)[:, 0]
        near = np.bitwise_and.reduce(beyond[triangles], axis=1) == 0
        self._used, corners = np.unique(triangles[near], return_inverse=True)
        self._built, self._triangles = vertices[self._used], corners.reshape(-1, 3)
        self._landmarks = np.unique(np.linspace(0, len(self._used) - 1, _LANDMARKS).astype(int))
        self._depth = (
            min(2 * margin / 3, float(np.ptp(vertices, axis=0).min())) if near.any() else 0
        )
        mirror = -1.0 if np.linalg.det(moment.matrix) < 0 else 1.0
        self._surface = Surface(self._built, self._triangles, mirror * self._outside)
        self._checked, self._straying = -1 if near.any() else index, 0.0

    def _encloses_all(self, near: Nearest, reach: Array) -> bool:
        """Everything starting deep inside means a room, whose walls must not draw it out."""
        self._is_new = False
        if not (np.all(near.distance < 0) and np.any(near.distance < -reach)):
            return False
        self._outside, self._source = 0.0, None
        return True

    def _fit(self, moment: _Moment) -> tuple[Array, Array]:
        """The rotation and shift that best carry the tree onto the mesh."""
        share = moment.share * (moment.start is not moment.end)
        key = id(moment.start), id(moment.end), share, moment.matrix.tobytes()
        if key not in self._fits:
            if len(self._fits) > _MAX_REMEMBERED:
                self._fits.clear()
            self._fits[key] = self._new_fit(moment)
        return self._fits[key]

    def _new_fit(self, moment: _Moment) -> tuple[Array, Array]:
        built, now = self._built[self._landmarks], moment.place(self._used[self._landmarks])
        was, is_now = built.mean(axis=0), now.mean(axis=0)
        spread = (now - is_now).T @ (built - was)
        # A trace of no rotation settles the case of landmarks in a line.
        u, _, vt = np.linalg.svd(spread + 1e-9 * np.abs(spread).max() * np.eye(3))
        u[:, 2] *= np.linalg.det(u @ vt)
        return u @ vt, is_now - u @ vt @ was

    def _on_triangles(self, near: Nearest) -> tuple[Array, Array]:
        """Each point's vertices, and its barycentric coordinates as a row."""
        corners = self._triangles[near.triangle]
        arms = self._built[corners] - near.point[:, None]
        areas = norm(cross(arms[:, [1, 2, 0]], arms[:, [2, 0, 1]])).swapaxes(1, 2) + 1e-30
        return self._used[corners], areas / areas.sum(axis=2, keepdims=True)
