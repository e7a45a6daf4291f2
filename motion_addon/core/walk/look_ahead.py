"""How far a path walker may go before it has to wait for a door, a lift or a ferry.

The path ahead is probed at intervals of a radius, following the floor. It is worth waiting at a
part that is in the way and is yet to move, and at a brink that a moving floor is yet to bridge.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from .capsule import DOWNWARD, Point
from .rider import Rider

# In radii. What reaches no closer to the path than this, the walker brushes past.
_PROBE_RADIUS = 0.6
# In radii: how far from a brink, or from a door of the cabin that it is in, the walker waits.
_CLOSE_STANDOFF = 1.5


def free_distance(
    rider: Rider, place: Callable[[float], tuple[float, float]], length: float, standoff: float
) -> float:
    """The distance to where it should wait, or infinity if there is no need within `length`.

    `place` gives the point of the path at a distance ahead, and `standoff` is kept from a door.
    """
    level, capsule = rider.level, rider.capsule
    radius, close = capsule.radius, _CLOSE_STANDOFF * capsule.radius
    if not (rider.ground and level.is_ever_near(rider.position, length + capsule.height)):
        return math.inf
    floor = rider.ground.point
    for index in range(1, math.ceil(length / radius) + 1):
        ahead = min(index * radius, length)
        x, y = place(ahead)
        if _is_shut(rider, (x, y, floor[2])):
            return ahead - (close if _will_move(rider, floor) else max(standoff, close))
        below = _floor_near(rider, (x, y, floor[2]))
        if below is None:
            is_bridged = level.will_be_reached((x, y, floor[2]), capsule.step_height)
            return ahead - radius - close if is_bridged or _will_move(rider, floor) else math.inf
        floor = below
    return math.inf


def _is_shut(rider: Rider, feet: Point) -> bool:
    """Whether a part that will move is in the way of the body, above the reach of a step."""
    capsule = rider.capsule
    reach = _PROBE_RADIUS * capsule.radius
    top = capsule.height - reach
    # A slope may have risen by a radius since the last probe.
    bottom = min(max(capsule.step_height, capsule.radius) + 1.5 * reach, top)
    gaps = max(math.ceil((top - bottom) / (1.5 * reach)), 1)
    x, y, z = feet
    return any(
        _will_move(rider, (x, y, z + bottom + (top - bottom) * index / gaps), reach)
        for index in range(gaps + 1)
    )


def _will_move(rider: Rider, point: Point, reach: float = 0.0) -> bool:
    grips = rider.level.grips(point, reach + 10 * rider.capsule.slop)
    return any(rider.level.will_change(grip.part) for grip in grips)


def _floor_near(rider: Rider, feet: Point) -> Point | None:
    """The floor that is within a step or a slope's rise of this height."""
    capsule = rider.capsule
    x, y, z = feet
    span = 1.1 * max(capsule.step_height, capsule.radius)
    # The ray may slip through the crack between a lift and its landing.
    hit = rider.level.ray((x, y, z + span), DOWNWARD, 2 * span) or capsule.cast_down(feet, span)
    return hit.point if hit else None
