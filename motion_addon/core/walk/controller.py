"""The first-person controller. It takes fixed steps, so its motion depends on no frame rate."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from typing import NamedTuple

from .capsule import UPWARD, Capsule, Ground, Point, clipped

STEPS_PER_SECOND = 120
STEP = 1 / STEPS_PER_SECOND

# A shorter fall is a bump, and no landing.
_SHORTEST_FLIGHT = 0.15


@dataclass(frozen=True)
class ControllerParams:
    """Lengths are in the level's units. The defaults are those of the classic game controller."""

    forward_speed: float = 5.0
    back_speed: float = 3.0
    side_speed: float = 4.0
    run_speed: float = 10.0
    slope_curve: tuple[tuple[float, float], ...] = ((0.0, 1.0), (math.pi / 2, 0.0))
    """The share of the speed that is left at each angle, which is positive uphill."""
    drag: float = 5.0
    air_control: float = 0.0
    gravity: float = 9.81
    jump_height: float = 1.0
    air_jumps: int = 1
    cushion: float = 0.5
    cushion_height: float = 1.0
    respawn: str = "START"
    respawn_depth: float = 3.0

    def speed(self, forward: float, right: float, *, run: bool) -> float:
        if right:
            return self.side_speed
        if forward < 0:
            return self.back_speed
        return self.run_speed if run else self.forward_speed

    def wish(
        self, forward: float, right: float, heading: float, *, run: bool
    ) -> tuple[float, float]:
        """The velocity that these keys ask for. At heading 0, forward is +Y."""
        speed = self.speed(forward, right, run=run) / max(math.hypot(forward, right), 1.0)
        sin, cos = math.sin(heading), math.cos(heading)
        return speed * (right * cos - forward * sin), speed * (right * sin + forward * cos)

    def slope_share(self, angle: float) -> float:
        points = self.slope_curve
        after = bisect.bisect(points, (angle, math.inf))
        if not 0 < after < len(points):
            return points[-1 if after else 0][1] if points else 1.0
        (start, low), (end, high) = points[after - 1], points[after]
        return low + (high - low) * (angle - start) / (end - start)


class Outcome(NamedTuple):
    """Of one step."""

    has_landed: bool
    has_respawned: bool
    is_obstructed: bool


class Walker:
    def __init__(self, capsule: Capsule, gait: ControllerParams, position: Point) -> None:
        self.capsule, self.gait = capsule, gait
        self._start = self._safe = self._safe_next = position
        self._flight = 0.0
        self._put(position)

    def step(self, wish: tuple[float, float], *, jump: bool) -> Outcome:
        if jump:
            self._jump()
        self._is_obstructed, flight = False, self._flight
        if self.ground:
            self._walk(self.ground, wish)
        else:
            self._fly(wish)
        self._flight = 0.0 if self.ground else flight + STEP
        gait = self.gait
        is_lost = self.position[2] < self.capsule.level.lowest - gait.respawn_depth
        if has_respawned := is_lost and gait.respawn != "NONE":
            self._safe_next = self._start if gait.respawn == "START" else self._safe
            self._put(self._safe_next)
        has_landed = bool(self.ground) and flight > _SHORTEST_FLIGHT and not has_respawned
        return Outcome(has_landed, has_respawned, self._is_obstructed)

    def _put(self, position: Point) -> None:
        self.position = position
        self.velocity: Point = 0.0, 0.0, 0.0
        self.ground: Ground | None = self.capsule.ground(position, self.capsule.radius / 20)
        self._jumps_left, self._flight, self._braking = self.gait.air_jumps, 0.0, 0.0

    def _jump(self) -> None:
        if not (self.gait.jump_height and (self.ground or self._jumps_left)):
            return
        self._jumps_left -= self.ground is None
        self.velocity = *self.velocity[:2], math.sqrt(2 * self.gait.gravity * self.gait.jump_height)
        self.ground, self._braking = None, 0.0

    def _walk(self, ground: Ground, wish: tuple[float, float]) -> None:
        gait, capsule = self.gait, self.capsule
        nx, ny, nz = ground.normal
        share, speed = 0.0, math.hypot(*wish)
        if speed:
            angle = math.atan2(-(nx * wish[0] + ny * wish[1]) / speed, nz)
            share = gait.slope_share(angle) * math.cos(angle)
        elif math.hypot(*self.velocity) < capsule.slack:
            self.velocity = 0.0, 0.0, 0.0
            return
        dx, dy = self._steer(wish[0] * share, wish[1] * share, gait.drag)
        parts = self._parts(dx, dy, 0.0)
        for _ in range(parts):
            if self.ground:
                self._stride(self.ground, dx / parts, dy / parts)
            else:
                self._drift(dx / parts, dy / parts, 0.0)
        # The last safe place trails behind, so that it is never on the brink.
        is_level = self.ground and self.ground.normal == UPWARD
        if is_level and math.dist(self.position, self._safe_next) > 2 * capsule.radius:
            self._safe, self._safe_next = self._safe_next, self.position

    def _stride(self, ground: Ground, dx: float, dy: float) -> None:
        capsule, (x, y, z), (nx, ny, nz) = self.capsule, self.position, ground.normal
        rise = -(nx * dx + ny * dy) / nz
        ahead, support = (x + dx, y + dy, z + max(rise, 0.0)), ground.point[2]
        # A step with no headroom above it is a wall to slide along.
        slide = capsule.slide(ahead, support) or capsule.slide((*ahead[:2], z), -math.inf)
        if slide is None:
            self.velocity, self._is_obstructed = (0.0, 0.0, 0.0), True
            return
        self.position, self.velocity = slide.position, clipped(self.velocity, slide.walls)
        self._is_obstructed |= bool(slide.walls)
        reach = self.position[2] - z + capsule.step_height + 2 * math.hypot(dx, dy) + capsule.slack
        self._stand(capsule.ground(self.position, reach, support))

    def _fly(self, wish: tuple[float, float]) -> None:
        gait = self.gait
        dx, dy = self._steer(*wish, gait.drag * gait.air_control * any(wish))
        vx, vy, vz = self.velocity
        self.velocity = vx, vy, vz - gait.gravity * STEP
        dz = self._cushioned(vz * STEP - gait.gravity * STEP**2 / 2)
        parts = self._parts(dx, dy, dz)
        for _ in range(parts):
            if self.ground:
                self._stride(self.ground, dx / parts, dy / parts)
            else:
                self._drift(dx / parts, dy / parts, dz / parts)

    def _cushioned(self, dz: float) -> float:
        """The brake closes evenly over the last stretch, and keeps a share of the free fall."""
        gait, (x, y, z) = self.gait, self.position
        if dz >= 0 or not gait.cushion:
            return dz
        kept = 1 - gait.cushion * self._braking**2 * (3 - 2 * self._braking)
        below = self.capsule.ground((x, y, z), gait.cushion_height)
        if below is None:
            self.velocity, self._braking = (*self.velocity[:2], self.velocity[2] * kept), 0.0
        else:
            self._braking += (1 - self._braking) * -dz * kept / max(z - below.feet, -dz * kept)
        return dz * kept

    def _drift(self, dx: float, dy: float, dz: float) -> None:
        capsule, (x, y, z) = self.capsule, self.position
        is_falling = self.velocity[2] <= 0
        # Sideways first, so that speed never carries it up a slope that is too steep.
        aside = capsule.slide((x + dx, y + dy, z), None) if dx or dy else None
        if aside:
            (x, y, z), self.velocity = aside.position, clipped(self.velocity, aside.walls)
        elif dx or dy:
            self.velocity = 0.0, 0.0, self.velocity[2]
        slide = capsule.slide((x, y, z + dz), None, is_falling=is_falling)
        self.position = slide.position if slide else (x, y, z)
        self._is_obstructed |= bool(aside and aside.walls)
        self.velocity = clipped(self.velocity, slide.walls) if slide else (*self.velocity[:2], 0.0)
        if not is_falling:
            return
        is_wedged = slide is None or _is_wedge(slide.walls)
        if is_wedged or (slide and slide.is_held_up):
            x, y, z = self.position
            ground = capsule.ground(self.position, capsule.radius / 2)
            self._stand(ground or (Ground(z, (x, y, z), UPWARD) if is_wedged else None))

    def _stand(self, ground: Ground | None) -> None:
        self.ground = ground
        if ground:
            self.position = *self.position[:2], ground.feet
            self.velocity = *self.velocity[:2], 0.0
            self._jumps_left, self._braking = self.gait.air_jumps, 0.0

    def _steer(self, wish_x: float, wish_y: float, drag: float) -> tuple[float, float]:
        """Drag draws the velocity toward the wish. Returns the exact way that it goes meanwhile."""
        vx, vy, vz = self.velocity
        if not drag:
            return vx * STEP, vy * STEP
        left = math.exp(-drag * STEP)
        over_x, over_y, lag = vx - wish_x, vy - wish_y, (1 - left) / drag
        self.velocity = wish_x + over_x * left, wish_y + over_y * left, vz
        return wish_x * STEP + over_x * lag, wish_y * STEP + over_y * lag

    def _parts(self, dx: float, dy: float, dz: float) -> int:
        """No part is long enough to pass through a wall. Below the level there is none."""
        if self.position[2] + self.capsule.height < self.capsule.level.lowest and dz <= 0:
            return 1
        return math.ceil(2 * math.hypot(dx, dy, dz) / self.capsule.radius) or 1


def _is_wedge(walls: list[Point]) -> bool:
    """Whether steep slopes that face each other hold it up."""
    slopes = [wall for wall in walls if wall[2] > 0.05]
    return any(a[0] * b[0] + a[1] * b[1] < 0 for a in slopes for b in slopes)
