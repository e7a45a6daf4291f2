"""A pilot that steers a walker along a line, as seen from above."""

from __future__ import annotations

import bisect
import math

import numpy as np

from ..errors import MotionError
from ..geometry.polyline import distances
from ..geometry.vectors import Array
from .controller import STEP, Walker

# In seconds.
_STEERING_AHEAD, _LOOKING_AHEAD, _HEAD_LAG, _PATIENCE = 0.1, 0.5, 0.15, 1.0
# It leans harder than the keys would, to keep to the line despite its momentum.
_GAIN = 2.0
_SLOWEST_IN_A_BEND = 0.4


class PathPilot:
    def __init__(self, line: Array, walker: Walker, heading: float) -> None:
        plan, radius = line[:, :2], walker.capsule.radius
        if distances(plan)[-1] < radius / 10:
            raise MotionError("Seen from above, the path has no length. Draw it along the floor.")
        here = np.array(walker.position[:2])
        # From beside the line's start it merges in, and from farther off it walks there first.
        if np.linalg.norm(plan[0] - here) > radius:
            plan = np.vstack([here, plan])
        plan = plan[np.append(True, np.diff(distances(plan)) > 1e-9 * radius)]
        self._points, self._along = plan.tolist(), distances(plan).tolist()
        self._heading, self._radius, self._end = heading, radius, self._along[-1]
        self._yaw = self._turning = self._covered = self._best = self._waited = 0.0
        self.has_arrived = self.is_blocked = False

    @property
    def is_done(self) -> bool:
        return self.has_arrived or self.is_blocked

    def look(self, index: int) -> tuple[float, float]:
        return self._yaw, 0.0

    def intent(self, index: int, walker: Walker) -> tuple[tuple[float, float], bool]:
        (x, y, _), (vx, vy, _), gait = walker.position, walker.velocity, walker.gait
        speed, top = math.hypot(vx, vy), gait.forward_speed
        self._advance(x, y, walker)
        near = self._at(self._covered + self._radius + _STEERING_AHEAD * speed)
        far = self._at(self._covered + 2 * self._radius + _LOOKING_AHEAD * speed)
        left = max(self._end - self._covered, math.dist(near, (x, y)))
        self.has_arrived |= left < self._radius / 100 and speed < self._radius / 10
        bearing, outlook = (math.atan2(x - px, py - y) for px, py in (near, far))
        self._turn_head(outlook if left > self._radius else None)
        cornering = max(math.cos(outlook - bearing), 0.0) ** 4
        braking = gait.drag * (1 + _GAIN) / 4
        wanted = min(top * max(cornering, _SLOWEST_IN_A_BEND), braking * left)
        wish_x = -(1 + _GAIN) * wanted * math.sin(bearing) - _GAIN * vx
        wish_y = (1 + _GAIN) * wanted * math.cos(bearing) - _GAIN * vy
        share = min(top / (math.hypot(wish_x, wish_y) or 1.0), 1.0)
        return (wish_x * share, wish_y * share), False

    def _advance(self, x: float, y: float, walker: Walker) -> None:
        """Only a stretch just ahead is searched, so a line that crosses itself is no shortcut."""
        reach = self._radius + (_STEERING_AHEAD + STEP) * math.hypot(*walker.velocity[:2])
        (ax, ay), (bx, by) = self._at(self._covered), self._at(self._covered + reach / 2)
        chord = math.hypot(bx - ax, by - ay)
        ahead = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / chord if chord else 0.0
        # Where the line doubles back, what it steers at comes close before the turn is reached.
        closing = reach / 2 - math.dist(self._at(self._covered + reach), (x, y))
        self._covered = min(self._covered + max(min(ahead, reach), closing, 0.0), self._end)
        headway = min(self._radius, walker.gait.forward_speed * _PATIENCE) / 10
        if self._covered > self._best + headway:
            self._best, self._waited = self._covered, 0.0
        self._waited += STEP
        if self._waited > _PATIENCE:
            left = max(math.dist(self._points[-1], (x, y)), self._end - self._covered)
            self.is_blocked = left > self._radius
            self.has_arrived = not self.is_blocked

    def _turn_head(self, bearing: float | None) -> None:
        error = 0.0 if bearing is None else bearing - self._heading - self._yaw
        error = math.remainder(error, math.tau)
        self._turning += (error / _HEAD_LAG - 2 * self._turning) / _HEAD_LAG * STEP
        self._yaw += self._turning * STEP

    def _at(self, distance: float) -> tuple[float, float]:
        along = self._along
        after = min(bisect.bisect(along, distance), len(along) - 1)
        share = min((distance - along[after - 1]) / (along[after] - along[after - 1]), 1.0)
        (ax, ay), (bx, by) = self._points[after - 1], self._points[after]
        return ax + (bx - ax) * share, ay + (by - ay) * share
