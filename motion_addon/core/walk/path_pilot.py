"""A pilot that steers a walker along a polyline, as seen from above.

Method: pure pursuit (Coulter, "Implementation of the Pure Pursuit Path Tracking Algorithm", 1992).
The target velocity u points at a point of the path that lies a speed-dependent distance ahead. The
walker has momentum, so the wish velocity adds proportional feedback on its velocity v:

    wish = u + gain (u - v)

The head turns toward a point that lies farther ahead, as a critically damped spring. The path is
(points, 3), of which only X and Y are used.
"""

from __future__ import annotations

import bisect
import math

import numpy as np

from ..errors import MotionError
from ..geometry.polyline import distances
from ..geometry.vectors import Array
from .controller import STEP, Walker, WishVelocity
from .take import Command

# In seconds: how far ahead the feet aim, and how far ahead the head looks.
_STEERING_LOOKAHEAD = 0.1
_HEAD_LOOKAHEAD = 0.5
# In seconds: the time constant of the head's spring.
_HEAD_LAG = 0.15
# In seconds: the walk ends after this long without progress.
_STALL_TIMEOUT = 1.0
_VELOCITY_GAIN = 2.0
# As a fraction of the forward speed.
_MIN_CORNERING_SPEED = 0.4


class PathPilot:
    def __init__(self, line: Array, walker: Walker, heading: float) -> None:
        radius = walker.capsule.radius
        path = line[:, :2]
        if distances(path)[-1] < radius / 10:
            raise MotionError("Seen from above, the path has no length. Draw it along the floor.")
        start = np.array(walker.position[:2])
        # A walker that is beside the path's start merges in. From farther off it walks there first.
        gap = float(np.linalg.norm(path[0] - start))
        self._lead_in = gap if gap > radius else 0.0
        if self._lead_in:
            path = np.vstack([start, path])
        is_distinct = np.append(True, np.diff(distances(path)) > 1e-9 * radius)
        path = path[is_distinct]
        self._points = path.tolist()
        self._arc_lengths = distances(path).tolist()
        self._length = self._arc_lengths[-1]
        self._heading = heading
        self._radius = radius
        self._yaw = 0.0
        self._yaw_rate = 0.0
        # The arc length that the walker has reached.
        self._progress = 0.0
        self._progress_at_stall = 0.0
        self._stall_time = 0.0
        self.has_arrived = False
        self.is_blocked = False
        self.distances = [0.0]
        """How far along the curve it has come, at the start and at each step."""

    @property
    def is_done(self) -> bool:
        return self.has_arrived or self.is_blocked

    def look(self, index: int) -> tuple[float, float]:
        return self._yaw, 0.0

    def command(self, index: int, walker: Walker) -> Command:
        x, y, _ = walker.position
        vx, vy, _ = walker.velocity
        speed = math.hypot(vx, vy)
        max_speed = walker.params.forward_speed
        self._update_progress(x, y, speed)
        self._check_for_stall(x, y, max_speed)
        return Command(self._steer((x, y), (vx, vy), max_speed, walker.params.drag), jump=False)

    def _steer(
        self,
        position: tuple[float, float],
        velocity: tuple[float, float],
        max_speed: float,
        drag: float,
        room: float = math.inf,
        turned: float = 0.0,
    ) -> WishVelocity:
        """It brakes to stop within `room`. `turned` is the yaw that the level has given it."""
        (x, y), (vx, vy) = position, velocity
        speed = math.hypot(vx, vy)
        target = self._point_at(self._progress + self._radius + _STEERING_LOOKAHEAD * speed)
        remaining = max(self._length - self._progress, math.dist(target, (x, y)))
        self.has_arrived |= remaining < self._radius / 100 and speed < self._radius / 10
        bearing = _bearing(x, y, target)
        head_bearing = self._head_bearing(x, y, speed)
        self._turn_head(head_bearing - turned if remaining > self._radius else None)

        # The two bearings differ before a bend, where the walker slows down.
        cornering = max(max(math.cos(head_bearing - bearing), 0.0) ** 4, _MIN_CORNERING_SPEED)
        target_speed = min(max_speed * cornering, self._braking_rate(drag) * min(remaining, room))
        wish_x = -(1 + _VELOCITY_GAIN) * target_speed * math.sin(bearing) - _VELOCITY_GAIN * vx
        wish_y = (1 + _VELOCITY_GAIN) * target_speed * math.cos(bearing) - _VELOCITY_GAIN * vy
        limit = min(max_speed / (math.hypot(wish_x, wish_y) or 1.0), 1.0)
        return wish_x * limit, wish_y * limit

    @staticmethod
    def _braking_rate(drag: float) -> float:
        """At this rate the approach to a stop is critically damped, so it does not overshoot."""
        return drag * (1 + _VELOCITY_GAIN) / 4

    def _head_bearing(self, x: float, y: float, speed: float) -> float:
        ahead = self._progress + 2 * self._radius + _HEAD_LOOKAHEAD * speed
        return _bearing(x, y, self._point_at(ahead))

    def _update_progress(self, x: float, y: float, speed: float) -> None:
        """Only a stretch just ahead is searched, so a path that crosses itself is no shortcut."""
        window = self._radius + (_STEERING_LOOKAHEAD + STEP) * speed
        ax, ay = self._point_at(self._progress)
        bx, by = self._point_at(self._progress + window / 2)
        chord = math.hypot(bx - ax, by - ay)
        along_chord = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / chord if chord else 0.0
        # Where the path doubles back, the target comes close before the turn is reached. It is
        # then moved on, to stay half a window away.
        too_close = window / 2 - math.dist(self._point_at(self._progress + window), (x, y))
        advance = max(min(along_chord, window), too_close, 0.0)
        self._progress = min(self._progress + advance, self._length)
        self.distances.append(max(self._progress - self._lead_in, 0.0))

    def _check_for_stall(self, x: float, y: float, max_speed: float) -> None:
        """A walker that stalls within its radius of the end has arrived. Others are blocked."""
        min_advance = min(self._radius, max_speed * _STALL_TIMEOUT) / 10
        if self._progress > self._progress_at_stall + min_advance:
            self._progress_at_stall = self._progress
            self._stall_time = 0.0
        self._stall_time += STEP
        if self._stall_time > _STALL_TIMEOUT:
            remaining = max(math.dist(self._points[-1], (x, y)), self._length - self._progress)
            self.is_blocked = remaining > self._radius
            self.has_arrived = not self.is_blocked

    def _turn_head(self, bearing: float | None) -> None:
        """One semi-implicit Euler step of the head's spring. Without a bearing it comes to rest."""
        error = 0.0 if bearing is None else bearing - self._heading - self._yaw
        error = math.remainder(error, math.tau)
        self._yaw_rate += (error / _HEAD_LAG - 2 * self._yaw_rate) / _HEAD_LAG * STEP
        self._yaw += self._yaw_rate * STEP

    def _point_at(self, arc_length: float) -> tuple[float, float]:
        lengths = self._arc_lengths
        after = min(bisect.bisect(lengths, arc_length), len(lengths) - 1)
        before = after - 1
        fraction = min((arc_length - lengths[before]) / (lengths[after] - lengths[before]), 1.0)
        ax, ay = self._points[before]
        bx, by = self._points[after]
        return ax + (bx - ax) * fraction, ay + (by - ay) * fraction


def _bearing(x: float, y: float, target: tuple[float, float]) -> float:
    """The heading from (x, y) to the target: counterclockwise from +Y."""
    target_x, target_y = target
    return math.atan2(x - target_x, target_y - y)
