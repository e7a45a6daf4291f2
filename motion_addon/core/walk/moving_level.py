"""A level that has moving parts. It answers queries for the time that was last sought.

The broad phase lists the parts whose boxes reach into a square around the latest queries, the
*focus*. The list is kept until the frame changes or a query leaves the square.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..geometry.vectors import Array
from .capsule import Hit, Level, Point
from .part import Part

_NOWHERE = math.inf, -math.inf, math.inf, -math.inf


class Grip(NamedTuple):
    """A triangle of a part, whose motion a point can follow."""

    part: Part
    corners: Array


class Displacement(NamedTuple):
    x: float
    y: float
    z: float
    turn: float
    """Counterclockwise, as seen from above."""


NO_DISPLACEMENT = Displacement(0.0, 0.0, 0.0, 0.0)


class MovingLevel:
    def __init__(self, still: Level, parts: Sequence[Part], fps: float, margin: float) -> None:
        """The focus extends by `margin` beyond the query that sets it."""
        self.parts = parts
        self.seconds = 0.0
        self._still = still
        self._fps = fps
        self._margin = margin
        self._is_only_resting = False
        self._near: list[tuple[Part, Any]] = []
        self.refresh()

    def refresh(self) -> None:
        """Take in the frames that the parts have been given."""
        self._boxes = np.stack([part.boxes for part in self.parts], axis=1)
        self._lowest = np.minimum(self._boxes[:, :, 2].min(axis=1), self._still.lowest).tolist()
        self._territory = self._boxes.min(axis=0)
        self._interval = -1
        self.seek(self.seconds)

    def seek(self, seconds: float) -> None:
        self.seconds = seconds
        self._frame = self._frame_at(seconds)
        self._enter(int(self._frame))

    def _enter(self, interval: int) -> None:
        if interval != self._interval:
            self._focus = _NOWHERE
            self._interval = interval
            self.lowest: float = self._lowest[interval]

    @contextmanager
    def without_what_moves(self) -> Iterator[None]:
        """Leave out the parts that are not at rest at present."""
        self._is_only_resting, self._focus = True, _NOWHERE
        try:
            yield
        finally:
            self._is_only_resting, self._focus = False, _NOWHERE

    def nearest(self, point: Point, reach: float) -> Point | None:
        closest = self._still.nearest(point, reach)
        for part in self._parts_near(point, reach, reach, reach):
            reach = math.dist(point, closest) if closest else reach
            if found := part.nearest(self._frame, point, reach):
                closest = found[0]
        return closest

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None:
        first = self._still.ray(origin, direction, length)
        aside, rise = length * math.hypot(*direction[:2]), length * direction[2]
        for part in self._parts_near(origin, aside, max(-rise, 0.0), max(rise, 0.0)):
            length = math.dist(origin, first.point) if first else length
            first = part.ray(self._frame, origin, direction, length) or first
        return first

    def grips(self, point: Point, reach: float) -> list[Grip]:
        """One for each part that has a surface within reach of the point."""
        return [
            Grip(part, found[1])
            for part in self._parts_near(point, reach, reach, reach)
            if (found := part.nearest(self._frame, point, reach))
        ]

    def displacement(self, grip: Grip, point: Point, start: float, end: float) -> Displacement:
        """How a point that holds on to a part moves between two times. Nothing, if it vanishes."""
        matrix = grip.part.motion(grip.corners, self._frame_at(start), self._frame_at(end))
        if matrix is None:
            return NO_DISPLACEMENT
        x, y, z, _ = (matrix @ (*point, 1.0)).tolist()
        return Displacement(x - point[0], y - point[1], z - point[2], turn_of(matrix))

    def is_cut(self, part: Part, start: float, end: float) -> bool:
        return part.is_cut_between(self._frame_at(start), self._frame_at(end))

    def seek_with_speed(
        self, point: Point, aside: float, above: float, until: float
    ) -> float | None:
        """The greatest speed of the parts that change near a point before then. None if none do.

        It seeks that time.
        """
        speeds = []
        for interval in range(self._interval, int(self._frame_at(until)) + 1):
            self._enter(interval)
            for part in self._parts_near(point, aside, aside, above):
                if part.changes[interval]:
                    speeds.append(float(part.travel[interval]) * self._fps)
        self.seek(until)
        return max(speeds, default=None)

    def will_change(self, part: Part) -> bool:
        return bool(part.changes[self._interval :].any())

    def is_ever_near(self, point: Point, reach: float) -> bool:
        """Whether the point is within reach of the space that any part moves about in."""
        return bool(_overlapping(self._territory, point, reach).any())

    def will_be_reached(self, point: Point, reach: float) -> bool:
        """Whether the box of a part that is yet to move ever comes within reach of the point."""
        return any(
            self.will_change(part)
            and _overlapping(part.boxes[self._interval :], point, reach).any()
            for index in np.flatnonzero(_overlapping(self._territory, point, reach)).tolist()
            for part in [self.parts[index]]
        )

    def _frame_at(self, seconds: float) -> float:
        # Rounded, so that a time step that falls on a frame is not taken to lie before it.
        return round(max(seconds, 0.0) * self._fps, 9)

    def _parts_near(self, point: Point, aside: float, below: float, above: float) -> Sequence[Part]:
        x, y, z = point
        left, right, front, back = self._focus
        if x - aside < left or x + aside > right or y - aside < front or y + aside > back:
            self._refocus(x, y, aside + self._margin)
        if not self._near:
            return ()
        return [
            part
            for part, (x0, y0, z0, x1, y1, z1) in self._near
            if x0 - aside <= x <= aside - x1
            and y0 - aside <= y <= aside - y1
            and z0 - above <= z <= below - z1
        ]

    def _refocus(self, x: float, y: float, half_size: float) -> None:
        left, right, front, back = x - half_size, x + half_size, y - half_size, y + half_size
        boxes = self._boxes[self._interval]
        (indices,) = (boxes <= (right, back, 1e300, -left, -front, 1e300)).all(axis=1).nonzero()
        self._focus = left, right, front, back
        self._near = [
            (self.parts[index], boxes[index].tolist())
            for index in indices.tolist()
            if not (self._is_only_resting and self.parts[index].changes[self._interval])
        ]


def turn_of(matrix: Array) -> float:
    """The angle by which a matrix turns about Z. A tilt has none."""
    return math.atan2(matrix[1, 0] - matrix[0, 1], matrix[0, 0] + matrix[1, 1])


def _overlapping(boxes: Array, point: Point, reach: float) -> Array:
    x, y, z = point
    return np.asarray((boxes <= np.array([x, y, z, -x, -y, -z]) + reach).all(axis=1))
