"""A kinematic first-person character controller.

It takes fixed time steps h, so its motion depends on no frame rate. Within a step, both equations
of motion are integrated exactly. Horizontally, a linear drag k draws the velocity v toward the
wish velocity w, which is what the keys ask for:

    dv/dt = k (w - v)
    v(h) = w + (v - w) exp(-k h)
    x(h) = x + w h + (v - w) (1 - exp(-k h)) / k

Vertically it flies a parabola, and a jump of height H starts at the speed sqrt(2 g H). Each step's
displacement is cut into substeps of at most half a radius, which `capsule` resolves against the
level. Positions and velocities are tuples of three floats, and a wish velocity is (x, y).
"""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .capsule import UPWARD, Capsule, Ground, Point, Slide, clip_velocity

STEPS_PER_SECOND = 120
STEP = 1 / STEPS_PER_SECOND

WishVelocity: TypeAlias = tuple[float, float]

# In seconds. A shorter time in the air is a bump, and does not end in a landing.
_MIN_AIR_TIME = 0.15
# A wall whose normal has a smaller Z is vertical, and cannot carry the walker.
_MIN_WEDGE_NORMAL_Z = 0.05


@dataclass(frozen=True)
class ControllerParams:
    """Lengths are in the level's units. The defaults are those of the classic game controller."""

    forward_speed: float = 5.0
    back_speed: float = 3.0
    side_speed: float = 4.0
    run_speed: float = 10.0
    slope_curve: tuple[tuple[float, float], ...] = ((0.0, 1.0), (math.pi / 2, 0.0))
    """Sorted pairs of a slope's angle, which is positive uphill, and a factor on the speed."""
    drag: float = 5.0
    air_control: float = 0.0
    """The fraction of the drag that acts in the air, while a key is held."""
    gravity: float = 9.81
    jump_height: float = 1.0
    air_jumps: int = 1
    cushion: float = 0.5
    """The fraction of a fall's speed that is braked away over the last `cushion_height`."""
    cushion_height: float = 1.0
    respawn: str = "START"
    respawn_depth: float = 3.0

    def speed(self, forward: float, right: float, *, run: bool) -> float:
        if right:
            return self.side_speed
        if forward < 0:
            return self.back_speed
        return self.run_speed if run else self.forward_speed

    def wish_velocity(
        self, forward: float, right: float, heading: float, *, run: bool
    ) -> WishVelocity:
        """The velocity that these keys ask for. At heading 0, forward is +Y."""
        speed = self.speed(forward, right, run=run) / max(math.hypot(forward, right), 1.0)
        sin, cos = math.sin(heading), math.cos(heading)
        return speed * (right * cos - forward * sin), speed * (right * sin + forward * cos)

    def slope_factor(self, angle: float) -> float:
        """The factor on the speed: `slope_curve` interpolated linearly, and constant beyond it."""
        points = self.slope_curve
        if not points:
            return 1.0
        after = bisect.bisect(points, (angle, math.inf))
        if not 0 < after < len(points):
            _, end_factor = points[-1 if after else 0]
            return end_factor
        start_angle, start_factor = points[after - 1]
        end_angle, end_factor = points[after]
        change = (end_factor - start_factor) * (angle - start_angle) / (end_angle - start_angle)
        return start_factor + change


class StepResult(NamedTuple):
    has_landed: bool
    has_respawned: bool
    is_obstructed: bool
    is_crushed: bool = False
    carried: Point | None = None
    """How far the level has moved the walker in this step."""


class Walker:
    turned = 0.0
    """How far the level has turned it since the start, counterclockwise."""

    def __init__(self, capsule: Capsule, params: ControllerParams, position: Point) -> None:
        self.capsule = capsule
        self.params = params
        self._start = position
        self._checkpoint = position
        self._next_checkpoint = position
        self._is_obstructed = False
        self._air_time = 0.0
        self._spawn(position)

    def step(self, wish: WishVelocity, *, jump: bool) -> StepResult:
        if jump:
            self._jump()
        self._is_obstructed = False
        air_time = self._air_time
        if self.ground:
            self._step_on_ground(self.ground, wish)
        else:
            self._step_in_air(wish)
        self._air_time = 0.0 if self.ground else air_time + STEP
        has_respawned = self._respawn_if_fallen()
        has_landed = bool(self.ground) and air_time > _MIN_AIR_TIME and not has_respawned
        return StepResult(has_landed, has_respawned, self._is_obstructed)

    def _spawn(self, position: Point) -> None:
        self.position = position
        self.velocity: Point = 0.0, 0.0, 0.0
        self.ground: Ground | None = self.capsule.ground(position, self.capsule.radius / 20)
        self._air_jumps_left = self.params.air_jumps
        self._air_time = 0.0
        self._cushion_progress = 0.0

    def _respawn_if_fallen(self) -> bool:
        params = self.params
        has_fallen = self.position[2] < self.capsule.level.lowest - params.respawn_depth
        if not has_fallen or params.respawn == "NONE":
            return False
        self._next_checkpoint = self._start if params.respawn == "START" else self._checkpoint
        self._spawn(self._next_checkpoint)
        return True

    def _jump(self) -> None:
        params = self.params
        if not (params.jump_height and (self.ground or self._air_jumps_left)):
            return
        if self.ground is None:
            self._air_jumps_left -= 1
        vx, vy, _ = self.velocity
        self.velocity = vx, vy, math.sqrt(2 * params.gravity * params.jump_height)
        self.ground = None
        self._cushion_progress = 0.0

    def _step_on_ground(self, ground: Ground, wish: WishVelocity) -> None:
        wish_x, wish_y = wish
        wish_speed = math.hypot(wish_x, wish_y)
        factor = 0.0
        if wish_speed:
            nx, ny, nz = ground.normal
            slope = math.atan2(-(nx * wish_x + ny * wish_y) / wish_speed, nz)
            # Speeds are measured along the slope, and the cosine gives their horizontal part.
            factor = self.params.slope_factor(slope) * math.cos(slope)
        elif math.hypot(*self.velocity) < self.capsule.slop:
            self.velocity = 0.0, 0.0, 0.0
            return
        dx, dy = self._integrate_drag(wish_x * factor, wish_y * factor, self.params.drag)
        self._move(dx, dy, 0.0)
        self._update_checkpoint()

    def _step_in_air(self, wish: WishVelocity) -> None:
        params = self.params
        drag = params.drag * params.air_control if any(wish) else 0.0
        dx, dy = self._integrate_drag(*wish, drag)
        vx, vy, vz = self.velocity
        self.velocity = vx, vy, vz - params.gravity * STEP
        dz = self._cushion_fall(vz * STEP - params.gravity * STEP**2 / 2)
        self._move(dx, dy, dz)

    def _update_checkpoint(self) -> None:
        """The checkpoint trails a diameter or more behind, so that it is never on a brink."""
        is_on_flat_ground = self.ground and self.ground.normal == UPWARD
        diameter = 2 * self.capsule.radius
        if is_on_flat_ground and math.dist(self.position, self._next_checkpoint) > diameter:
            self._checkpoint = self._next_checkpoint
            self._next_checkpoint = self.position

    def _integrate_drag(self, wish_x: float, wish_y: float, drag: float) -> tuple[float, float]:
        """Advance the horizontal velocity by one step. Returns the exact displacement."""
        vx, vy, vz = self.velocity
        if not drag:
            return vx * STEP, vy * STEP
        decay = math.exp(-drag * STEP)
        decay_integral = (1 - decay) / drag
        excess_x, excess_y = vx - wish_x, vy - wish_y
        self.velocity = wish_x + excess_x * decay, wish_y + excess_y * decay, vz
        return wish_x * STEP + excess_x * decay_integral, wish_y * STEP + excess_y * decay_integral

    def _cushion_fall(self, dz: float) -> float:
        """The free fall `dz`, braked when the ground is near.

        The brake comes on as a smoothstep of the progress through the last stretch. It scales the
        displacement, while the velocity stays that of the free fall.
        """
        params = self.params
        if dz >= 0 or not params.cushion:
            return dz
        progress = self._cushion_progress
        factor = 1 - params.cushion * progress**2 * (3 - 2 * progress)
        below = self.capsule.ground(self.position, params.cushion_height)
        if below is None:
            # It has drifted past the ground that it braked for, and falls on from the braked speed.
            vx, vy, vz = self.velocity
            self.velocity = vx, vy, vz * factor
            self._cushion_progress = 0.0
        else:
            remaining = max(self.position[2] - below.feet_height, -dz * factor)
            self._cushion_progress += (1 - progress) * -dz * factor / remaining
        return dz * factor

    def _move(self, dx: float, dy: float, dz: float) -> None:
        substeps = self._substep_count(dx, dy, dz)
        for _ in range(substeps):
            if self.ground:
                self._move_on_ground(self.ground, dx / substeps, dy / substeps)
            else:
                self._move_in_air(dx / substeps, dy / substeps, dz / substeps)

    def _substep_count(self, dx: float, dy: float, dz: float) -> int:
        """Enough that none tunnels through a wall. Below the level there is no wall to hit."""
        if self.position[2] + self.capsule.height < self.capsule.level.lowest and dz <= 0:
            return 1
        return math.ceil(2 * math.hypot(dx, dy, dz) / self.capsule.radius) or 1

    def _move_on_ground(self, ground: Ground, dx: float, dy: float) -> None:
        capsule = self.capsule
        x, y, z = self.position
        nx, ny, nz = ground.normal
        rise = -(nx * dx + ny * dy) / nz
        support = ground.point[2]
        slide = capsule.slide((x + dx, y + dy, z + max(rise, 0.0)), support)
        if slide is None:
            # A step with no headroom above it is a wall, so try again without stepping up.
            slide = capsule.slide((x + dx, y + dy, z), -math.inf)
        if slide is None:
            self.velocity = 0.0, 0.0, 0.0
            self._is_obstructed = True
            return
        self.position = slide.position
        self._clip_velocity(slide)
        self._is_obstructed |= bool(slide.walls)
        # Snap to the ground, so that it walks down stairs and slopes without taking off.
        climbed = self.position[2] - z
        snap_distance = climbed + capsule.step_height + 2 * math.hypot(dx, dy) + capsule.slop
        self._set_ground(capsule.ground(self.position, snap_distance, support))

    def _move_in_air(self, dx: float, dy: float, dz: float) -> None:
        is_falling = self.velocity[2] <= 0
        # Sideways first, so that speed never carries it up a slope that is too steep.
        if dx or dy:
            self._move_sideways_in_air(dx, dy)
        x, y, z = self.position
        slide = self.capsule.slide((x, y, z + dz), None, is_falling=is_falling)
        if slide:
            self.position = slide.position
            self._clip_velocity(slide)
        else:
            vx, vy, _ = self.velocity
            self.velocity = vx, vy, 0.0
        if not is_falling:
            return
        is_wedged = slide is None or _is_wedge(slide.walls)
        if is_wedged or (slide and slide.is_supported):
            ground = self.capsule.ground(self.position, self.capsule.radius / 2)
            if ground is None and is_wedged:
                # A wedge counts as flat ground, so that the walker can jump out of it.
                ground = Ground(self.position[2], self.position, UPWARD)
            self._set_ground(ground)

    def _move_sideways_in_air(self, dx: float, dy: float) -> None:
        x, y, z = self.position
        slide = self.capsule.slide((x + dx, y + dy, z), None)
        if slide is None:
            self.velocity = 0.0, 0.0, self.velocity[2]
            return
        self.position = slide.position
        self._clip_velocity(slide)
        self._is_obstructed |= bool(slide.walls)

    def _clip_velocity(self, slide: Slide) -> None:
        if slide.walls:
            self.velocity = clip_velocity(self.velocity, slide.walls)

    def _set_ground(self, ground: Ground | None) -> None:
        self.ground = ground
        if ground:
            x, y, _ = self.position
            vx, vy, _ = self.velocity
            self.position = x, y, ground.feet_height
            self.velocity = vx, vy, 0.0
            self._air_jumps_left = self.params.air_jumps
            self._cushion_progress = 0.0


def _is_wedge(walls: list[Point]) -> bool:
    """Whether two of the walls are steep slopes that face each other, and so carry the walker."""
    slopes = [(nx, ny) for nx, ny, nz in walls if nz > _MIN_WEDGE_NORMAL_Z]
    return any(ax * bx + ay * by < 0 for ax, ay in slopes for bx, by in slopes)
