"""Where a walker starts: on the floor under its eye, and clear of the walls."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..errors import MotionError
from .capsule import DOWNWARD, UPWARD, Capsule, Level, Point

_RINGS, _DIRECTIONS = 12, 16
# In heights of the walker.
_NARROWEST_PASSAGE, _NARROWEST_ROOM = 0.5, 1.25
_TALLEST_WALL = 100.0


def height_above_floor(level: Level, eye: Point, slack: float = 0.0) -> float | None:
    """The floor may be as much as `slack` above the eye."""
    start = eye[0], eye[1], eye[2] + slack
    hit = level.ray(start, DOWNWARD, 1.01 * abs(start[2] - level.lowest))
    return eye[2] - hit.point[2] if hit else None


def starting_place(capsule: Capsule, eye: Point, eye_height: float, name: str) -> Point:
    """An eye that is about a body's height up stands at once. A higher one falls first."""
    places = (_feet(capsule, nearby, eye_height) for nearby in _around(eye, capsule.radius / 2))
    first, fallback = next(places), None
    if first is None:
        raise MotionError(
            f'There is no floor under "{name}". Move it above one, or check that the floor is '
            "visible and part of the level."
        )
    for place in filter(None, (place for group in ([first], places) for place in group)):
        if abs(place[2] - first[2]) <= capsule.height and capsule.is_free(place):
            if not _is_walled_in(capsule, place):
                return place
            fallback = fallback or place
    if fallback is None:
        raise MotionError(
            f'"{name}" starts inside a wall, or where it cannot stand upright. Move it to an open '
            "place, or lower the height or the radius."
        )
    return fallback


def _around(eye: Point, gap: float) -> Iterator[Point]:
    yield eye
    for ring in range(1, _RINGS + 1):
        for index in range(_DIRECTIONS):
            angle = math.tau * index / _DIRECTIONS
            yield (
                eye[0] + ring * gap * math.cos(angle),
                eye[1] + ring * gap * math.sin(angle),
                eye[2],
            )


def _feet(capsule: Capsule, eye: Point, eye_height: float) -> Point | None:
    x, y, z = eye
    drop = height_above_floor(capsule.level, eye, capsule.radius / 10)
    if drop is None:
        # The ray may have slipped through a crack.
        cast = capsule.cast_down((x, y, z - eye_height + capsule.radius), capsule.height)
        return (x, y, cast[0]) if cast else None
    if drop > capsule.height + capsule.step_height:
        return x, y, z - eye_height
    floor = z - drop
    ground = capsule.ground((x, y, floor + capsule.radius), 2 * capsule.radius)
    is_near = ground and ground.point[2] - floor <= max(capsule.step_height, capsule.radius)
    return x, y, ground.feet if ground and is_near else floor


def _is_walled_in(capsule: Capsule, feet: Point) -> bool:
    """Between the backs of two faces that are too close together for a room.

    Without the back of a lid overhead, they are more likely a passage with its normals flipped.
    """
    middle = feet[0], feet[1], feet[2] + capsule.height / 2

    def to_back(x: float, y: float) -> float:
        hit = capsule.level.ray(middle, (x, y, 0.0), capsule.height)
        is_back = hit and hit.normal[0] * x + hit.normal[1] * y > 0
        return math.dist(hit.point, middle) if hit and is_back else math.inf

    lid = capsule.level.ray(middle, UPWARD, _TALLEST_WALL * capsule.height)
    has_lid = lid and lid.normal[2] > 0
    narrowest = (_NARROWEST_ROOM if has_lid else _NARROWEST_PASSAGE) * capsule.height
    ways = [(math.cos(turn * math.pi / 4), math.sin(turn * math.pi / 4)) for turn in range(4)]
    return any(to_back(x, y) + to_back(-x, -y) < narrowest for x, y in ways)
