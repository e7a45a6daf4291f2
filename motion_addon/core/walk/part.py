"""One moving object of a level: where it is at any time, and what is near a point of it.

While it is rigid, one tree serves, and queries are taken into the tree's space. While it deforms
or stretches, a tree of just the triangles around the queries is built for each time step.

Frames count from the start of the take, and may be fractional.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ..geometry.vectors import Array
from .capsule import Hit, Point
from .poses import Poses

Shape: TypeAlias = tuple[Array, Array]
"""Vertices and triangles. Frames share the arrays that have not changed."""

# An interval is a cut if the part goes this many times as far in it as in those beside it.
_CUT_RATIO = 8.0
# Relative to its square length: how much an axis of a rigid matrix may change in one frame.
_RIGID_TOLERANCE = 1e-5
# A matrix is flat if its volume is less than this fraction of the cube on its longest axis.
_MIN_VOLUME = 1e-9
# In radii of the walker: the shortest cut, and the size below which a part is not there.
_MIN_CUT = 0.5
_MIN_SIZE = 0.01


class Tree(Protocol):
    def nearest(self, point: Point, reach: float) -> tuple[Point, int] | None:
        """The closest point, and the index of its triangle."""

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None: ...


TreeBuilder: TypeAlias = Callable[[Array, Array], Tree]


class _Placed(NamedTuple):
    """A tree, with the rows of the matrices into its space and out of it."""

    tree: Tree
    to_tree: Any
    to_world: Any
    triangles: Array


class Part:
    def __init__(self, name: str, build_tree: TreeBuilder, radius: float) -> None:
        """`radius` is the walker's. `extend` must give it frames before it is used."""
        self.name = name
        self._build_tree = build_tree
        self._radius = radius
        self._matrices = np.empty((0, 4, 4))
        self._shapes: list[Shape] = []
        self._rigid: tuple[int, Tree, Array, Array] | None = None
        self._region: tuple[int, Array, Array] | None = None
        self._bounds: tuple[int, Array, Array] | None = None
        self._placed: tuple[float, _Placed] | None = None

    def extend(self, matrices: Array, shapes: list[Shape] | Shape) -> None:
        """Add frames, with a list of their shapes or else the one shape that it always has."""
        is_finite = np.isfinite(matrices).all(axis=(1, 2), keepdims=True)
        matrices = np.where(is_finite, matrices, np.diag([0.0, 0.0, 0.0, 1.0]))
        self._matrices = np.concatenate([self._matrices, matrices])
        self._shapes = [*self._shapes, *shapes] if isinstance(shapes, list) else [shapes]
        self._survey()

    def _survey(self) -> None:
        """Work out, for each interval, how far the part goes, where it is, and if it is rigid."""
        linear, shifts = self._matrices[:, :3, :3], self._matrices[:, :3, 3]
        centres, half_sizes, deformation = _measured(self._shapes)
        middles = (linear @ centres[..., None])[..., 0] + shifts
        extents = (np.abs(linear) @ half_sizes[..., None])[..., 0]
        is_there = extents.max(axis=1) > _MIN_SIZE * self._radius
        stays = is_there[1:] & is_there[:-1]
        # A bound on how far any vertex goes.
        change = np.diff(self._matrices[:, :3], axis=0)
        centres, half_sizes = (np.broadcast_to(a, shifts.shape)[:-1] for a in (centres, half_sizes))
        moved = np.abs((change[..., :3] @ centres[..., None])[..., 0] + change[..., 3])
        moved += (np.abs(change[..., :3]) @ half_sizes[..., None])[..., 0]
        moved += (np.abs(linear[1:]) @ np.maximum(deformation, 0)[..., None])[..., 0]
        travel = np.linalg.norm(moved, axis=1) * stays
        beside = np.pad(travel, 1)
        is_abrupt = travel > _CUT_RATIO * np.maximum(beside[:-2], beside[2:])
        self._is_cut = is_abrupt & (travel > _MIN_CUT * self._radius)
        self._poses = Poses(self._matrices, self._is_cut | ~stays)
        self._is_there = is_there
        self.travel = np.where(self._is_cut, 0.0, travel)
        """How far its fastest point goes in each interval."""
        is_reshaped = deformation.any(axis=1)
        self.changes = (travel > 0) | (is_there[1:] != is_there[:-1]) | (is_reshaped & stays)
        """Whether it moves, appears, vanishes or gets another shape in each interval."""
        boxes = np.hstack([middles - extents, -middles - extents])
        boxes[~is_there] = np.inf
        self.boxes = np.minimum(boxes[1:], boxes[:-1]) - self.travel[:, None] / 4
        """The box that holds it in each interval, as its low corner and minus its high corner."""
        self._is_rigid = _moves_rigidly(linear) & ~is_reshaped
        starts = np.where(self._is_rigid, 0, np.arange(1, len(linear)))
        self._rigid_since = np.maximum.accumulate(starts)

    def nearest(self, frame: float, point: Point, reach: float) -> tuple[Point, Array] | None:
        """The closest point within reach, and the corners of its triangle."""
        placed = self._place(frame, point, reach, 0.0)
        if placed and (found := placed.tree.nearest(_applied(placed.to_tree, point), reach)):
            return _applied(placed.to_world, found[0]), placed.triangles[found[1]]
        return None

    def ray(self, frame: float, origin: Point, direction: Point, length: float) -> Hit | None:
        x, y, z = (start + way * length / 2 for start, way in zip(origin, direction, strict=True))
        aside = math.hypot(*direction[:2]) * length / 2
        placed = self._place(frame, (x, y, z), aside, length / 2 - aside)
        if placed is None:
            return None
        rows = placed.to_tree
        hit = placed.tree.ray(_applied(rows, origin), _applied(rows, direction, 0.0), length)
        if hit is None:
            return None
        return Hit(_applied(placed.to_world, hit.point), _applied(placed.to_world, hit.normal, 0.0))

    def is_cut_between(self, start: float, end: float) -> bool:
        """Whether it jumps to another place between these frames."""
        first, last = sorted((int(start), int(end)))
        return first < last and bool(self._is_cut[first:last].any())

    def motion(self, corners: Array, start: float, end: float) -> Array | None:
        """The matrix that takes a triangle from one frame to another. None if it is not there."""
        first, last = int(start), int(end)
        if not (self._is_there[first] and self._is_there[last]):
            return None
        is_rigid = self._rigid_since[max(first, last)] <= min(first, last)
        if is_rigid or self._shape(first)[1] is not self._shape(last)[1]:
            before, after = self._poses.at(start), self._poses.at(end)
        else:
            before, after = (_spanned(self._world_vertices(at, corners)) for at in (start, end))
        try:
            return np.asarray(after @ np.linalg.inv(before))
        except np.linalg.LinAlgError:
            return None

    def _shape(self, frame: int) -> Shape:
        return self._shapes[min(frame, len(self._shapes) - 1)]

    def _world_vertices(self, frame: float, indices: Array | slice) -> Array:
        interval = int(frame)
        (vertices, triangles), (later, later_triangles) = map(self._shape, (interval, interval + 1))
        points = vertices[indices].astype(float)
        if _is_same_mesh(vertices, triangles, later, later_triangles):
            points += (later[indices] - points) * (frame - interval) * ~self._is_cut[interval]
        matrix = self._poses.at(frame)
        return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])

    def _place(self, frame: float, point: Point, reach: float, taller: float) -> _Placed | None:
        """A tree that serves within `reach` of the point, and `taller` more above and below."""
        interval = int(frame)
        if not self._is_there[interval]:
            return None
        is_rigid = self._is_rigid[interval]
        if not is_rigid:
            self._cover(interval, np.array(point), np.array([reach, reach, reach + taller]))
        if self._placed is None or self._placed[0] != frame:
            self._placed = frame, (self._rigid_at if is_rigid else self._deformed_at)(frame)
        return self._placed[1]

    def _rigid_at(self, frame: float) -> _Placed:
        since = int(self._rigid_since[int(frame)])
        if self._rigid is None or self._rigid[0] != since:
            vertices, triangles = self._shape(since)
            # The tree has the world's lengths, and is centred, since it holds float32.
            to_tree = self._matrices[since].copy()
            points = vertices @ to_tree[:3, :3].T
            to_tree[:3, 3] = -points.mean(axis=0)
            triangles = triangles[:, ::-1] if np.linalg.det(to_tree) < 0 else triangles
            tree = self._build_tree(points + to_tree[:3, 3], triangles)
            self._rigid = since, tree, np.linalg.inv(to_tree), triangles
        _, tree, from_tree, triangles = self._rigid
        to_world = self._poses.at(frame) @ from_tree
        return _Placed(tree, np.linalg.inv(to_world).tolist(), to_world.tolist(), triangles)

    def _cover(self, interval: int, centre: Array, half_size: Array) -> None:
        """Widen the region whose triangles the trees of this interval hold."""
        box = np.concatenate([centre - half_size, -centre - half_size])
        if self._region and self._region[0] == interval:
            if (self._region[1] <= box).all():
                return
            box = np.minimum(box, self._region[1] + self._radius)
        box = box - self._radius
        triangles = self._shape(interval)[1]
        if self._bounds is None or self._bounds[0] != interval:
            points = self._world_vertices(interval, slice(None))
            corners = [points[corner] for corner in triangles.T]
            self._bounds = interval, np.minimum.reduce(corners), np.maximum.reduce(corners)
        _, low, high = self._bounds
        wide = box - 1.25 * self.travel[interval]
        is_near = ((high >= wide[:3]) & (low <= -wide[3:])).all(axis=1)
        self._region, self._placed = (interval, box, triangles[is_near]), None

    def _deformed_at(self, frame: float) -> _Placed:
        assert self._region
        _, box, triangles = self._region
        triangles = triangles[:, ::-1] if np.linalg.det(self._poses.at(frame)) < 0 else triangles
        used, corners = np.unique(triangles, return_inverse=True)
        to_world = np.eye(4)
        to_world[:3, 3] = centre = (box[:3] - box[3:]) / 2
        points = self._world_vertices(frame, used) - centre
        tree = self._build_tree(points, corners.reshape(-1, 3))
        return _Placed(tree, np.linalg.inv(to_world).tolist(), to_world.tolist(), triangles)


def _is_same_mesh(vertices: Array, triangles: Array, others: Array, their_triangles: Array) -> bool:
    return triangles is their_triangles and len(vertices) == len(others)


def _measured(shapes: Sequence[Shape]) -> tuple[Array, Array, Array]:
    """Each shape's box as a centre and half sizes, and how far vertices go to the next shape.

    That is -1 where the next one is another mesh. A single shape has a single row of each.
    """
    boxes = np.zeros((len(shapes), 2, 3))
    deformation = np.zeros((max(len(shapes) - 1, 1), 3))
    for index, (vertices, triangles) in enumerate(shapes):
        before = shapes[max(index - 1, 0)]
        is_same_mesh = _is_same_mesh(vertices, triangles, *before)
        if index and is_same_mesh and vertices is before[0]:
            boxes[index] = boxes[index - 1]
            continue
        if len(triangles):
            columns = np.ascontiguousarray(vertices.T)
            boxes[index] = columns.min(axis=1), columns.max(axis=1)
        if index and is_same_mesh and len(triangles):
            deformation[index - 1] = [np.abs(column).max() for column in (vertices - before[0]).T]
        elif index:
            deformation[index - 1] = -1
    return boxes.mean(axis=1), (boxes[:, 1] - boxes[:, 0]) / 2, deformation


def _moves_rigidly(linear: Array) -> Array:
    """For each interval, whether the matrices between its ends only differ by a rotation."""
    gram = linear.swapaxes(1, 2) @ linear
    lengths = np.sqrt(np.diagonal(gram, axis1=1, axis2=2))
    allowed = _RIGID_TOLERANCE * lengths[:-1, :, None] * lengths[:-1, None]
    keeps_lengths = (np.abs(np.diff(gram, axis=0)) <= allowed).all(axis=(1, 2))
    # Interpolation shrinks a matrix that turns far in one frame.
    turns_little = ((linear[1:] * linear[:-1]).sum(axis=1) > 0.7 * lengths[1:] ** 2).all(axis=1)
    has_volume = np.abs(np.linalg.det(linear)) > _MIN_VOLUME * lengths.max(axis=1) ** 3
    return np.asarray(keeps_lengths & turns_little & has_volume[1:])


def _spanned(corners: Array) -> Array:
    """The matrix whose origin is a triangle's corner, and whose axes are two edges and a normal."""
    matrix = np.eye(4)
    (ax, ay, az), (bx, by, bz) = edges = (corners[1:] - corners[0]).tolist()
    normal = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    matrix[:3] = np.transpose([*edges, normal, corners[0]])
    matrix[:3, 2] /= math.hypot(*normal) or 1.0
    return matrix


def _applied(rows: Any, point: Point, weight: float = 1.0) -> Point:
    """A matrix times a point, or with a `weight` of 0 times a direction."""
    x, y, z = point
    (a, b, c, d), (e, f, g, h), (i, j, k, m), _ = rows
    return (
        a * x + b * y + c * z + d * weight,
        e * x + f * y + g * z + h * weight,
        i * x + j * y + k * z + m * weight,
    )
