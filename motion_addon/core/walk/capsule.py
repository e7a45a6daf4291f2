"""An upright capsule that collides with a level, slides along its walls and climbs its steps.

Method: discrete collide and slide. The caller moves the capsule by less than its radius, and
`Capsule.slide` resolves the deepest penetration, again and again, until none is left. A contact of
unit normal n and depth d moves the capsule by

    d / n.z straight up       on a walkable slope, where n.z >= cos(slope limit),
    up onto the edge          at a step,
    d n                       otherwise, with n made horizontal unless gravity does the sliding.

`clip_velocity` then removes the velocity into each wall: v -= min(v . n, 0) n. The ground is found
by a sphere cast. See Ericson, "Real-Time Collision Detection", for closest points and sphere casts.

Points are tuples of three floats, since a numpy call would cost more than the arithmetic. The
capsule's position is its lowest point, and Z is up.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol, TypeAlias

Point: TypeAlias = tuple[float, float, float]

UPWARD: Point = (0.0, 0.0, 1.0)
DOWNWARD: Point = (0.0, 0.0, -1.0)

# In radii. The sphere that is cast at the ground is slimmer than the body, so no wall catches it.
_FOOT_RADIUS = 0.95
# In radii: the penetration that is tolerated.
_SLOP = 1e-3
# In radii: the widest spacing of the nearest-point queries along the capsule's axis.
_MAX_PROBE_SPACING = 0.8
# In radii: how far beyond an edge its tread is looked for. A rounded nosing needs the later ones.
_TREAD_DEPTHS = (0.04, 0.2, 0.5)
# In radians, so that a ramp of exactly the slope limit can be climbed despite rounding.
_SLOPE_MARGIN = 2e-3
# A normal whose Z is above this counts as vertical.
_FLAT_NORMAL_Z = 0.9999
# A normal with a shorter horizontal part cannot be resolved by moving sideways.
_MIN_HORIZONTAL_NORMAL = 0.05
# Two walls face each other squarely if the squared sine between their normals is below this.
_MIN_CREASE_SINE_SQUARED = 1e-3
_MAX_ITERATIONS = 8


class Hit(NamedTuple):
    point: Point
    normal: Point
    """The face's own normal, whichever side the ray hit."""


class Level(Protocol):
    """Surfaces, which are solid from both sides."""

    lowest: float
    """The height of the level's lowest point."""

    def nearest(self, point: Point, reach: float) -> Point | None:
        """The closest point of any surface, if there is one within `reach`."""

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None:
        """The first hit along a unit direction."""


class Ground(NamedTuple):
    feet_height: float
    """The Z of the capsule's position when it stands on this ground."""
    point: Point
    normal: Point


class Slide(NamedTuple):
    position: Point
    walls: list[Point]
    """The directions in which the capsule was pushed, other than by a floor or a step."""
    is_supported: bool
    """Whether a floor or a step lifted it."""
    touched: Point | None = None
    """The point of contact with the last of the walls."""


class SphereHit(NamedTuple):
    feet_height: float
    point: Point


class _Contact(NamedTuple):
    point: Point
    normal: Point
    depth: float


class Capsule:
    def __init__(
        self, level: Level, radius: float, height: float, step_height: float, slope_limit: float
    ) -> None:
        self.level = level
        self.radius = radius
        self.height = height
        self.step_height = step_height
        self.slop = _SLOP * radius
        self._min_ground_normal_z = math.cos(slope_limit + _SLOPE_MARGIN)
        # A row of query spheres along the axis covers the capsule.
        gaps = max(math.ceil((height - 2 * radius) / (_MAX_PROBE_SPACING * radius)), 1)
        spacing = (height - 2 * radius) / gaps
        self._probe_heights = [radius + spacing * index for index in range(gaps + 1)]
        self._probe_radius = math.hypot(radius, spacing / 2)

    def is_free(self, position: Point) -> bool:
        contact = self._deepest_contact(*position)
        return contact is None or contact.depth < (1 - _FOOT_RADIUS) * self.radius

    def slide(
        self, position: Point, support: float | None, *, is_falling: bool = False
    ) -> Slide | None:
        """Push the capsule out of the level. Returns None if there is no room for it nearby.

        `support` is the height of the ground from which it may step up, or None in the air.
        """
        x, y, z = position
        walls: list[Point] = []
        is_supported = False
        touched = None
        for _ in range(_MAX_ITERATIONS):
            contact = self._deepest_contact(x, y, z)
            if contact is None:
                return Slide((x, y, z), walls, is_supported, touched)
            nx, ny, nz = contact.normal
            depth = contact.depth
            if nz >= self._min_ground_normal_z:
                z += depth / nz
                is_supported = True
                continue
            height_on_step = self._height_on_step(contact.point, (x, y, z), support)
            if height_on_step is not None:
                z = max(height_on_step, z + depth)
                is_supported = True
                continue
            # Only a fall slides along a steep slope. Otherwise the slope acts as a vertical wall,
            # or speed would carry the capsule up it.
            if support is not None or (nz > 0 and not is_falling):
                horizontal = math.hypot(nx, ny)
                if horizontal < _MIN_HORIZONTAL_NORMAL:
                    return None
                nx, ny, nz = nx / horizontal, ny / horizontal, 0.0
                depth /= horizontal
            correction = _correction_along_walls(walls, (nx, ny, nz), depth)
            if correction is None or math.hypot(*correction) > self.radius:
                return None
            x, y, z = x + correction[0], y + correction[1], z + correction[2]
            walls.append((nx, ny, nz))
            touched = contact.point
        return None

    def cast_down(self, position: Point, distance: float) -> SphereHit | None:
        """Lower the foot sphere until it touches the level, by at most `distance`."""
        x, y, z = position
        nearest = self.level.nearest
        foot_radius = _FOOT_RADIUS * self.radius
        centre = z + foot_radius
        lowest_centre = max(z - distance, self.level.lowest - foot_radius) + foot_radius
        touched = None
        while touched is None and centre > lowest_centre:
            centre = max(centre - foot_radius / 2, lowest_centre)
            touched = nearest((x, y, centre), foot_radius)
        if touched is None:
            return None
        # The march has overshot. Rest the sphere on the touched point until no other is inside it.
        for _ in range(_MAX_ITERATIONS):
            aside = math.hypot(touched[0] - x, touched[1] - y)
            resting = touched[2] + math.sqrt(max(foot_radius * foot_radius - aside * aside, 0.0))
            rise = resting - centre
            centre = resting
            closer = nearest((x, y, centre), foot_radius) if rise > self.slop / 10 else None
            if closer is None:
                break
            touched = closer
        return SphereHit(centre - foot_radius, touched)

    def ground(self, position: Point, distance: float, support: float = math.inf) -> Ground | None:
        """Walkable ground at most `distance` below. `support` is the height of the last ground."""
        hit = self.cast_down(position, distance)
        if hit is None:
            return None
        feet_height, point = hit
        x, y, z = position
        foot_radius = _FOOT_RADIUS * self.radius
        normal = (
            (x - point[0]) / foot_radius,
            (y - point[1]) / foot_radius,
            (feet_height + foot_radius - point[2]) / foot_radius,
        )
        if normal[2] > _FLAT_NORMAL_Z:
            return Ground(feet_height, point, UPWARD)
        # On an edge, the slope is that of the tread behind it, and not that of the contact.
        tread = self._tread(point, x, y, point[2] + foot_radius)
        if normal[2] >= self._min_ground_normal_z:
            return Ground(feet_height, point, tread.normal if tread else normal)
        is_climbing = point[2] >= support - self.slop and feet_height >= z - foot_radius / 10
        if tread and (is_climbing or self._is_over_stairs(x, y, point[2])):
            return Ground(feet_height, point, tread.normal)
        return None

    def _deepest_contact(self, x: float, y: float, z: float) -> _Contact | None:
        nearest = self.level.nearest
        axis_bottom, axis_top = z + self._probe_heights[0], z + self._probe_heights[-1]
        min_distance = self.radius - self.slop
        closest = None
        for height in self._probe_heights:
            if point := nearest((x, y, z + height), self._probe_radius):
                axis_z = min(max(point[2], axis_bottom), axis_top)
                to_axis = x - point[0], y - point[1], axis_z - point[2]
                distance = math.hypot(*to_axis)
                if distance < min_distance:
                    min_distance = distance
                    closest = point, to_axis
        if closest is None:
            return None
        point, (dx, dy, dz) = closest
        # A point on the axis itself gives no direction.
        normal = DOWNWARD
        if min_distance > 1e-6 * self.radius:
            normal = dx / min_distance, dy / min_distance, dz / min_distance
        return _Contact(point, normal, self.radius - min_distance)

    def _height_on_step(self, point: Point, position: Point, support: float | None) -> float | None:
        """The Z at which the capsule rests on the touched step, or None if that is no step."""
        x, y, z = position
        max_height = (z if support is None else support) + self.step_height + self.slop
        tread = self._tread(point, x, y, max_height) if point[2] <= max_height else None
        if tread is None or (support is None and not self._is_over_stairs(x, y, point[2])):
            return None
        aside = math.hypot(point[0] - x, point[1] - y)
        # A step that is higher than the radius is touched on its riser, and not on its edge.
        edge_height = point[2] if point[2] < z + self.radius - self.slop else tread.point[2]
        return edge_height + math.sqrt(max(self.radius**2 - aside**2, 0.0)) - self.radius

    def _tread(self, point: Point, x: float, y: float, max_height: float) -> Hit | None:
        """A walkable surface just beyond `point`, as seen from (x, y). Its normal points up."""
        aside = math.hypot(point[0] - x, point[1] - y)
        if aside <= self.slop:
            return None
        ray_length = max_height - point[2] + _TREAD_DEPTHS[0] * self.radius
        for depth in _TREAD_DEPTHS:
            beyond = 1 + depth * self.radius / aside
            origin = x + (point[0] - x) * beyond, y + (point[1] - y) * beyond, max_height
            hit = self.level.ray(origin, DOWNWARD, ray_length)
            if hit and abs(hit.normal[2]) >= self._min_ground_normal_z:
                nx, ny, nz = hit.normal
                return Hit(hit.point, (nx, ny, nz) if nz > 0 else (-nx, -ny, -nz))
        return None

    def _is_over_stairs(self, x: float, y: float, edge_height: float) -> bool:
        """Whether a floor lies close below the edge. The capsule must not hang from a cliff's."""
        ray_length = 2 * self.step_height + self.slop
        return self.level.ray((x, y, edge_height), DOWNWARD, ray_length) is not None


def clip_velocity(velocity: Point, walls: list[Point]) -> Point:
    """The velocity without its parts into the walls. Between facing walls, only a fall is left."""
    for index, wall in enumerate(walls):
        speed_into_wall = -_dot(velocity, wall)
        if speed_into_wall > 0:
            change = _correction_along_walls(walls[:index], wall, speed_into_wall, velocity)
            if change is None:
                return 0.0, 0.0, min(velocity[2], 0.0)
            velocity = velocity[0] + change[0], velocity[1] + change[1], velocity[2] + change[2]
    return velocity


def _correction_along_walls(
    walls: list[Point], normal: Point, depth: float, base: Point = (0.0, 0.0, 0.0)
) -> Point | None:
    """A vector whose part along `normal` is `depth`, to be added to `base`.

    If the sum would enter one of the earlier `walls`, the vector runs along that wall instead.
    Returns None if that wall squarely faces the normal.
    """
    x, y, z = normal
    sine_squared = 1.0
    for wall in reversed(walls):
        cosine = _dot(wall, normal)
        if cosine < 0 and _dot(wall, base) < -cosine * depth:
            x, y, z = x - cosine * wall[0], y - cosine * wall[1], z - cosine * wall[2]
            sine_squared = 1 - cosine * cosine
            break
    if sine_squared < _MIN_CREASE_SINE_SQUARED:
        return None
    return x * depth / sine_squared, y * depth / sine_squared, z * depth / sine_squared


def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
