"""An upright capsule that collides, slides and steps through a level.

It works on plain floats, since numpy's calls would cost more than the sums. A position is the
capsule's lowest point.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol, TypeAlias

Point: TypeAlias = tuple[float, float, float]

UPWARD: Point = (0.0, 0.0, 1.0)
DOWNWARD: Point = (0.0, 0.0, -1.0)

# In radii. The foot is slimmer than the body, so that a wall never catches it.
_FOOT, _SLACK = 0.95, 1e-3
_MAX_PUSHES = 8
# How far beyond an edge its tread is looked for, in radii. A rounded nosing needs the later ones.
_TREAD_DEPTHS = (0.04, 0.2, 0.5)


class Hit(NamedTuple):
    point: Point
    normal: Point
    """Of the face, whichever side was hit."""


class Level(Protocol):
    lowest: float

    def nearest(self, point: Point, reach: float) -> Point | None: ...

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None: ...


class Ground(NamedTuple):
    feet: float
    """The height of the capsule that stands on it."""
    point: Point
    normal: Point


class Slide(NamedTuple):
    position: Point
    walls: list[Point]
    """The directions in which it was pushed, other than by a floor."""
    is_held_up: bool


class _Contact(NamedTuple):
    point: Point
    normal: Point
    depth: float


class Capsule:
    def __init__(
        self, level: Level, radius: float, height: float, step_height: float, slope_limit: float
    ) -> None:
        self.level, self.radius, self.height, self.step_height = level, radius, height, step_height
        # A ramp of exactly the limit can be climbed, whatever rounding says.
        self.least_upward = math.cos(slope_limit + 2e-3)
        self.slack = _SLACK * radius
        gaps = max(math.ceil((height - 2 * radius) / (0.8 * radius)), 1)
        gap = (height - 2 * radius) / gaps
        self._heights = [radius + gap * index for index in range(gaps + 1)]
        self._reach = math.hypot(radius, gap / 2)

    def is_free(self, position: Point) -> bool:
        contact = self._deepest(*position)
        return contact is None or contact.depth < (1 - _FOOT) * self.radius

    def slide(
        self, position: Point, support: float | None, *, is_falling: bool = False
    ) -> Slide | None:
        """The nearest place that is free, or None if it is stuck there.

        `support` is the height of what it stands on, from which it may step up.
        """
        x, y, z = position
        walls: list[Point] = []
        is_held_up = False
        for _ in range(_MAX_PUSHES):
            contact = self._deepest(x, y, z)
            if contact is None:
                return Slide((x, y, z), walls, is_held_up)
            (nx, ny, nz), depth = contact.normal, contact.depth
            if nz >= self.least_upward:
                z, is_held_up = z + depth / nz, True
                continue
            if (lifted := self._on_step(contact.point, (x, y, z), support)) is not None:
                z, is_held_up = max(lifted, z + depth), True
                continue
            # Only gravity may push it along a steep slope, or speed would carry it up.
            if support is not None or (nz > 0 and not is_falling):
                level = math.hypot(nx, ny)
                if level < 0.05:
                    return None
                nx, ny, nz, depth = nx / level, ny / level, 0.0, depth / level
            push = _beside(walls, (nx, ny, nz), depth)
            if push is None or math.hypot(*push) > self.radius:
                return None
            x, y, z = x + push[0], y + push[1], z + push[2]
            walls.append((nx, ny, nz))
        return None

    def cast_down(self, position: Point, distance: float) -> tuple[float, Point] | None:
        """A sphere cast: where the feet stop, and what they touch."""
        x, y, z = position
        foot, nearest = _FOOT * self.radius, self.level.nearest
        centre, lowest = z + foot, max(z - distance, self.level.lowest - foot) + foot
        touched = None
        while touched is None and centre > lowest:
            centre = max(centre - foot / 2, lowest)
            touched = nearest((x, y, centre), foot)
        if touched is None:
            return None
        for _ in range(_MAX_PUSHES):
            aside = math.hypot(touched[0] - x, touched[1] - y)
            risen = touched[2] + math.sqrt(max(foot * foot - aside * aside, 0.0))
            rise, centre = risen - centre, risen
            closer = nearest((x, y, centre), foot) if rise > self.slack / 10 else None
            if closer is None:
                break
            touched = closer
        return centre - foot, touched

    def ground(self, position: Point, distance: float, support: float = math.inf) -> Ground | None:
        """What it can stand on, at most this far below. `support` is what it stood on before."""
        cast = self.cast_down(position, distance)
        if cast is None:
            return None
        (feet, point), (x, y, _) = cast, position
        foot = _FOOT * self.radius
        normal = (x - point[0]) / foot, (y - point[1]) / foot, (feet + foot - point[2]) / foot
        if normal[2] > 0.9999:
            return Ground(feet, point, UPWARD)
        # An edge has the slope of the tread behind it, and not that of the touch.
        tread = self._tread(point, x, y, point[2] + foot)
        if normal[2] >= self.least_upward:
            return Ground(feet, point, tread.normal if tread else normal)
        is_climbing = point[2] >= support - self.slack and feet >= position[2] - foot / 10
        if tread and (is_climbing or self._is_over_stairs(x, y, point[2])):
            return Ground(feet, point, tread.normal)
        return None

    def _deepest(self, x: float, y: float, z: float) -> _Contact | None:
        nearest, low, high = self.level.nearest, z + self._heights[0], z + self._heights[-1]
        least, found = self.radius - self.slack, None
        for height in self._heights:
            if point := nearest((x, y, z + height), self._reach):
                away = x - point[0], y - point[1], min(max(point[2], low), high) - point[2]
                if (distance := math.hypot(*away)) < least:
                    least, found = distance, (point, away)
        if found is None:
            return None
        point, (dx, dy, dz) = found
        normal = (dx / least, dy / least, dz / least) if least > 1e-6 * self.radius else DOWNWARD
        return _Contact(point, normal, self.radius - least)

    def _on_step(self, point: Point, position: Point, support: float | None) -> float | None:
        """The height at which it rests on this edge, if that is a step's."""
        x, y, z = position
        top = (z if support is None else support) + self.step_height + self.slack
        tread = self._tread(point, x, y, top) if point[2] <= top else None
        if tread is None or (support is None and not self._is_over_stairs(x, y, point[2])):
            return None
        aside = math.hypot(point[0] - x, point[1] - y)
        # A step that is higher than the radius is touched on its riser.
        edge = point[2] if point[2] < z + self.radius - self.slack else tread.point[2]
        return edge + math.sqrt(max(self.radius**2 - aside**2, 0.0)) - self.radius

    def _tread(self, point: Point, x: float, y: float, top: float) -> Hit | None:
        """A gentle surface just beyond the point, as seen from x and y, and below `top`."""
        aside = math.hypot(point[0] - x, point[1] - y)
        for depth in _TREAD_DEPTHS if aside > self.slack else ():
            beyond = 1 + depth * self.radius / aside
            origin = x + (point[0] - x) * beyond, y + (point[1] - y) * beyond, top
            hit = self.level.ray(origin, DOWNWARD, top - point[2] + _TREAD_DEPTHS[0] * self.radius)
            if hit and abs(hit.normal[2]) >= self.least_upward:
                nx, ny, nz = hit.normal
                return Hit(hit.point, (nx, ny, nz) if nz > 0 else (-nx, -ny, -nz))
        return None

    def _is_over_stairs(self, x: float, y: float, edge: float) -> bool:
        """And not over a cliff, whose edge it would hang from."""
        return bool(self.level.ray((x, y, edge), DOWNWARD, 2 * self.step_height + self.slack))


def clipped(velocity: Point, walls: list[Point]) -> Point:
    """What is left of it that goes into none of the walls."""
    for index, wall in enumerate(walls):
        if (into := -_dot(velocity, wall)) > 0:
            push = _beside(walls[:index], wall, into, velocity)
            if push is None:
                return 0.0, 0.0, min(velocity[2], 0.0)
            velocity = velocity[0] + push[0], velocity[1] + push[1], velocity[2] + push[2]
    return velocity


def _beside(
    walls: list[Point], normal: Point, depth: float, room: Point = (0.0, 0.0, 0.0)
) -> Point | None:
    """A push of this depth along the normal, turned so that it enters no earlier wall."""
    (x, y, z), share = normal, 1.0
    for wall in reversed(walls):
        overlap = _dot(wall, normal)
        if overlap < 0 and _dot(wall, room) < -overlap * depth:
            x, y, z = x - overlap * wall[0], y - overlap * wall[1], z - overlap * wall[2]
            share = 1 - overlap * overlap
            break
    if share < 1e-3:
        return None
    return x * depth / share, y * depth / share, z * depth / share


def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
