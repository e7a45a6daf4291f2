"""When and where an impact touches the source, and when it reaches each piece.

The impact is brought into the source's space, so that a rigid source needs only one BVH.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from mathutils import Vector

from ...blender.physics.mesh_collider import TriangleMesh
from ...core.animation.transforms import transform_points
from ...core.geometry.vectors import Array, cross, norm
from ...core.jobs import Job
from ...core.shatter.bodies import Bodies
from ...core.shatter.release import NEVER
from .obstacles import Obstacle, tree_of

_MAX_TESTS_PER_MOVE = 32
_FRAMES_PER_YIELD = 64


class Touch(NamedTuple):
    frame: float
    point: Array
    """In world space."""


class Reached(NamedTuple):
    """For each piece."""

    steps: Array
    """The last step before the impact is within reach, or NEVER."""
    distances: Array
    """How near the impact comes to its centre. It is 0 if the impact touches the piece."""


class _Target:
    def __init__(self, points: Array, faces: Callable[[], Any]) -> None:
        self._points, self._faces, self._tree = points, faces, None
        self._low, self._high = points.min(axis=0), points.max(axis=0)

    @property
    def tree(self) -> Any:
        self._tree = self._tree or tree_of(self._points, self._faces())
        return self._tree

    def passed_by(self, start: Array, end: Array, reach: float) -> Iterator[tuple[float, Array]]:
        """Fractions of a move and the impact's vertices there, close enough to miss no touch."""
        if not self._is_near(np.vstack([start, end]), reach):
            return
        stride = max(np.ptp(end, axis=0).min(), (self._high - self._low).min(), 1e-30) / 2
        count = min(math.ceil(norm(end - start).max() / stride), _MAX_TESTS_PER_MOVE)
        fractions = np.linspace(0.0, 1.0, max(count, 1) + 1)[1:].tolist()
        # A bullet could still pass between two of those, but not its line of flight.
        origin, line = Vector(start.mean(axis=0)), Vector((end - start).mean(axis=0))
        if line.length and (hit := self.tree.ray_cast(origin, line, line.length)[3]) is not None:
            fractions = sorted([*fractions, hit / line.length])
        for fraction in fractions:
            if self._is_near(points := start + fraction * (end - start), reach):
                yield fraction, points

    def _is_near(self, points: Array, reach: float) -> bool:
        gaps = np.maximum(points.min(axis=0) - self._high, self._low - points.max(axis=0))
        return bool(gaps.max() <= reach)


def first_touch(
    impact: Obstacle, shape_at: Callable[[float], TriangleMesh], frames: Array, worlds: Array
) -> Job[Touch | None]:
    """`worlds` are the source's matrices at these frames, which may run backwards."""
    # With the source's scale in its space, distances there are those of the world.
    scale = np.maximum(np.linalg.norm(worlds[:, :3, :3], axis=1).max(axis=0), 1e-9)
    worlds = worlds / np.append(scale, 1.0)
    inverses, faces = np.linalg.pinv(worlds), impact.triangles.tolist()
    known: tuple[TriangleMesh, _Target] | None = None
    end = transform_points(inverses[0], impact.points(frames[0]))
    for index, (before, frame) in enumerate(itertools.pairwise(frames.tolist()), 1):
        start, end = end, transform_points(inverses[index], impact.points(frame))
        shape = shape_at(math.ceil(frame))
        if not len(shape.triangles):
            continue
        if not known or known[0] is not shape:
            known = shape, _Target(shape.vertices * scale, shape.triangles.tolist)
            yield index / len(frames)
        for fraction, points in known[1].passed_by(start, end, 0.0):
            if pairs := known[1].tree.overlap(tree_of(points, faces)):
                own, other = np.array(pairs).T
                corners = shape.vertices[shape.triangles[own]] * scale
                # The smaller of two triangles that cross says better where they do.
                nearer = min(corners, points[impact.triangles[other]], key=_mean_area)
                point = known[1].tree.find_nearest(nearer.mean(axis=(0, 1)).tolist())[0]
                at = before + fraction * (frame - before)
                return Touch(at, transform_points(worlds[index], np.array(point)))
            yield index / len(frames)
        if index % _FRAMES_PER_YIELD == 0:
            yield index / len(frames)
    return None


def reached(
    impact: Obstacle, bodies: Bodies, frames: Array, worlds: Array, first: int, reach: float
) -> Job[Reached]:
    """From the step `first` on. `worlds` are the matrices of the bodies' space at each step."""
    target = _Target(bodies.polygons.positions, lambda: faces_of(bodies))
    inverses, faces = np.linalg.pinv(worlds), impact.triangles.tolist()
    steps, distances = np.full(len(bodies), NEVER), np.full(len(bodies), np.inf)
    end = transform_points(inverses[first], impact.points(frames[first]))
    for step in range(first, len(frames) - 1):
        start, end = end, transform_points(inverses[step + 1], impact.points(frames[step + 1]))
        if step > first and np.array_equal(start, end):
            continue
        for _, points in target.passed_by(start, end, reach):
            tree = tree_of(points, faces)
            touched = [face for face, _ in target.tree.overlap(tree)]
            distances[bodies.face_pieces[touched]] = 0.0
            gaps = np.maximum(
                points.min(axis=0) - bodies.centres, bodies.centres - points.max(axis=0)
            )
            for piece in np.flatnonzero(gaps.max(axis=1) < np.minimum(distances, reach)).tolist():
                distance = signed_distance(tree, bodies.centres[piece], is_solid=impact.is_convex)
                distances[piece] = min(distances[piece], max(distance, 0.0))
            steps[(distances <= reach) & (steps == NEVER)] = step
            yield step / len(frames)
        if step % _FRAMES_PER_YIELD == 0:
            yield step / len(frames)
    return Reached(steps, distances)


def faces_of(bodies: Bodies) -> list[list[int]]:
    corners, starts = bodies.polygons.corners.tolist(), bodies.polygons.starts.tolist()
    return [corners[start:end] for start, end in itertools.pairwise([*starts, len(corners)])]


def signed_distance(tree: Any, point: Array, *, is_solid: bool) -> float:
    """It is negative inside a convex solid, which surrounds a point whichever way one looks."""
    origin = Vector(point.tolist())
    nearest, _, _, distance = tree.find_nearest(origin)
    if nearest is None:
        return math.inf
    is_inside = is_solid and distance and tree.ray_cast(origin, origin - nearest)[0] is not None
    return float(-distance if is_inside else distance)


def _mean_area(corners: Array) -> float:
    return float(norm(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).mean())
