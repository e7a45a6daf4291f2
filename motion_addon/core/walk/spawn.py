"""Where a walker starts: on the floor under its eye, and clear of the walls."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from ..errors import MotionError
from .capsule import DOWNWARD, UPWARD, Capsule, Level, Point

# A free place is searched for on rings around the eye, half a radius apart.
_RINGS = 12
_PLACES_PER_RING = 16
# In heights of the walker. A narrower gap between the backs of two faces is the inside of a wall.
_MIN_PASSAGE_WIDTH = 0.5
_MIN_ROOM_WIDTH = 1.25
# In heights of the walker: how far up the top of such a wall is looked for.
_MAX_WALL_HEIGHT = 100.0


def height_above_floor(level: Level, eye: Point, margin: float = 0.0) -> float | None:
    """The floor may be as much as `margin` above the eye."""
    start = eye[0], eye[1], eye[2] + margin
    hit = level.ray(start, DOWNWARD, 1.01 * abs(start[2] - level.lowest))
    return eye[2] - hit.point[2] if hit else None


def starting_place(capsule: Capsule, eye: Point, eye_height: float, name: str) -> Point:
    """The position of the feet, as close to the eye as there is room.

    If the eye is about a body's height above the floor, they are on it. Otherwise the walker falls.
    """
    candidates = _rings_around(eye, capsule.radius / 2)
    places = (_feet_under(capsule, candidate, eye_height) for candidate in candidates)
    first = next(places)
    if first is None:
        raise MotionError(
            f'There is no floor under "{name}". Move it above one, or check that the floor is '
            "visible and part of the level. One that is ignored, or that the walker sets off, "
            "does not count."
        )
    fallback = None
    for place in filter(None, itertools.chain([first], places)):
        if abs(place[2] - first[2]) <= capsule.height and capsule.is_free(place):
            if not _is_inside_wall(capsule, place):
                return place
            fallback = fallback or place
    if fallback is None:
        raise MotionError(
            f'"{name}" starts inside a wall, or where it cannot stand upright. Move it to an open '
            "place, or lower the height or the radius."
        )
    return fallback


def _rings_around(eye: Point, gap: float) -> Iterator[Point]:
    yield eye
    for ring in range(1, _RINGS + 1):
        for index in range(_PLACES_PER_RING):
            angle = math.tau * index / _PLACES_PER_RING
            yield (
                eye[0] + ring * gap * math.cos(angle),
                eye[1] + ring * gap * math.sin(angle),
                eye[2],
            )


def _feet_under(capsule: Capsule, eye: Point, eye_height: float) -> Point | None:
    x, y, z = eye
    drop = height_above_floor(capsule.level, eye, capsule.radius / 10)
    if drop is None:
        # The ray may have slipped through a crack.
        hit = capsule.cast_down((x, y, z - eye_height + capsule.radius), capsule.height)
        return (x, y, hit.feet_height) if hit else None
    if drop > capsule.height + capsule.step_height:
        return x, y, z - eye_height
    floor = z - drop
    ground = capsule.ground((x, y, floor + capsule.radius), 2 * capsule.radius)
    is_near = ground and ground.point[2] - floor <= max(capsule.step_height, capsule.radius)
    return x, y, ground.feet_height if ground and is_near else floor


def _is_inside_wall(capsule: Capsule, feet: Point) -> bool:
    """Whether the place lies between the backs of two faces that are too close for a room.

    Without the back of a lid overhead, the faces are more likely a passage with flipped normals,
    so the gap must be narrower still.
    """
    middle = feet[0], feet[1], feet[2] + capsule.height / 2

    def distance_to_back_face(x: float, y: float) -> float:
        hit = capsule.level.ray(middle, (x, y, 0.0), capsule.height)
        is_back = hit and hit.normal[0] * x + hit.normal[1] * y > 0
        return math.dist(hit.point, middle) if hit and is_back else math.inf

    lid = capsule.level.ray(middle, UPWARD, _MAX_WALL_HEIGHT * capsule.height)
    has_lid = lid and lid.normal[2] > 0
    min_width = (_MIN_ROOM_WIDTH if has_lid else _MIN_PASSAGE_WIDTH) * capsule.height
    directions = [(math.cos(turn * math.pi / 4), math.sin(turn * math.pi / 4)) for turn in range(4)]
    return any(
        distance_to_back_face(x, y) + distance_to_back_face(-x, -y) < min_width
        for x, y in directions
    )
