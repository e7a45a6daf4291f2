"""A walker in a level that moves.

Method: each time step has two phases. First the level advances, in substeps in which nothing near
goes farther than a quarter of a radius. The ground carries and turns the walker, and whatever runs
into it pushes it. Then the walker takes its own step in the level as it stands.

Its own velocity is thus relative to the ground. On leaving one ground for the air or for another,
it keeps the difference of their velocities as *momentum*, which the ground's drag wears away.

A walker that has no room is crushed. It is pinned where it is, and the part passes through it.
"""

from __future__ import annotations

import math

from ..remarks import remark
from .capsule import Capsule, Point, Slide, clip_velocity
from .controller import STEP, ControllerParams, StepResult, Walker, WishVelocity
from .moving_level import NO_DISPLACEMENT, Displacement, Grip, MovingLevel

# In radii. Together these are too short to take the capsule across a wall.
_MAX_SUBSTEP = 0.25
_MAX_PUSH = 0.75
_MAX_SUBSTEPS = 128
# In radii: how near a part must be to the point of contact, to be what is touched there.
_TOUCH_DISTANCE = 0.005


class Rider(Walker):
    def __init__(
        self, capsule: Capsule, params: ControllerParams, position: Point, level: MovingLevel
    ) -> None:
        """`level` is the capsule's, and must stand at time 0."""
        self.level = level
        self._steps = 0
        self._touch_distance = _TOUCH_DISTANCE * capsule.radius
        self._start_grip: Grip | None = None
        super().__init__(capsule, params, position)
        self._start_grip = self._carrier

    @property
    def is_carried(self) -> bool:
        """Whether the ground under it is moving."""
        return math.hypot(*self._carrier_step) > self.capsule.slop * STEP

    @property
    def stands_on_what_will_move(self) -> bool:
        return any(self.level.will_change(grip.part) for grip in self._grips_underfoot())

    def step(self, wish: WishVelocity, *, jump: bool) -> StepResult:
        turned = self.turned
        carried = self._ride()
        # The wish was made before the ground turned.
        wish = rotated(*wish, self.turned - turned)
        if self._is_pinned:
            return StepResult(False, False, False, True, carried)
        has_landed, has_respawned, is_obstructed, *_ = super().step(wish, jump=jump)
        return StepResult(has_landed, has_respawned, is_obstructed, False, carried)

    def _spawn(self, position: Point) -> None:
        """A start that is on a part has moved with it."""
        if self._start_grip and position == self._start:
            level = self.level
            position = _shifted(
                position, level.displacement(self._start_grip, position, 0.0, level.seconds)
            )
        super()._spawn(position)
        self._carrier: Grip | None = next(iter(self._grips_underfoot()), None)
        # These two are displacements in one time step.
        self._carrier_step = self._momentum = NO_DISPLACEMENT
        self._is_pinned = False

    def _update_checkpoint(self) -> None:
        if not self._grips_underfoot():
            super()._update_checkpoint()

    def _clip_velocity(self, slide: Slide) -> None:
        """Behind a door that gives way, it keeps the door's pace, and does not stop and start."""
        level = self.level
        grips = level.grips(slide.touched, self._touch_distance) if slide.touched else []
        if not (slide.touched and grips):
            super()._clip_velocity(slide)
            return
        wall = level.displacement(grips[0], slide.touched, level.seconds - STEP, level.seconds)
        normal, own = slide.walls[-1], _sum(self._carrier_step, self._momentum)
        pace = min(sum((wall[axis] - own[axis]) * normal[axis] for axis in range(3)) / STEP, 0.0)
        relative = clip_velocity(_along(self.velocity, normal, -pace), slide.walls)
        self.velocity = _along(relative, normal, pace)

    def _ride(self) -> Point | None:
        """Advance the level by one step. Returns how far that moved the walker, if it may have."""
        level, capsule = self.level, self.capsule
        start, end = self._steps * STEP, (self._steps + 1) * STEP
        self._steps += 1
        drift = math.hypot(*self._momentum[:3]) + math.hypot(*self._carrier_step[:3])
        margin = capsule.radius + drift
        speed = level.seek_with_speed(self.position, margin, capsule.height + margin, end)
        is_adrift = any(self._momentum) or any(self._carrier_step)
        if speed is None and not (is_adrift or self._is_pinned):
            self._carrier = None
            return None
        level.seek(start)
        self._change_carrier(start, end)
        farthest = (speed or 0.0) * STEP + math.hypot(*self._momentum[:3])
        count = min(math.ceil(farthest / (_MAX_SUBSTEP * capsule.radius)) or 1, _MAX_SUBSTEPS)
        before = self.position
        self._carrier_step = NO_DISPLACEMENT
        for index in range(1, count + 1):
            self._substep(end if index == count else start + STEP * index / count, 1 / count)
        rise = self._carrier_step.z if self.ground else self.position[2] - before[2]
        if self.ground and not self._is_pinned:
            climbed = max(self.position[2] - before[2] - rise, 0.0)
            snap_distance = climbed + capsule.step_height + capsule.slop
            self._set_ground(capsule.ground(self.position, snap_distance, self.ground.point[2]))
        self._wear_momentum()
        return self.position[0] - before[0], self.position[1] - before[1], rise

    def _grips_underfoot(self) -> list[Grip]:
        return self.level.grips(self.ground.point, self._touch_distance) if self.ground else []

    def _change_carrier(self, start: float, end: float) -> None:
        """Find what it stands on. Of surfaces that are flush, one that moves wins."""
        level, old = self.level, self._carrier.part if self._carrier else None
        grips = self._grips_underfoot()
        for grip in [grip for grip in grips if level.is_cut(grip.part, start, end)]:
            grips = [other for other in grips if other is not grip]
            remark(
                f'"{grip.part.name}" jumps away from under the walker within one frame, and does '
                "not take it along. To carry the walker, let it move over several frames."
            )

        def rank(grip: Grip) -> tuple[bool, bool]:
            distance = math.hypot(*level.displacement(grip, self.position, start, end))
            return distance > self.capsule.slop * STEP, grip.part is old

        self._carrier = max(grips, key=rank) if len(grips) > 1 else next(iter(grips), None)
        if self._carrier is None:
            self._momentum = _sum(self._momentum, self._carrier_step)
        elif self._carrier.part is not old:
            # Its velocity until now counts. A platform that starts abruptly leaves nobody behind.
            is_cut = level.is_cut(self._carrier.part, start - STEP, start)
            back = level.displacement(
                self._carrier, self.position, start, start - STEP * (not is_cut)
            )
            self._momentum = _sum(_sum(self._momentum, self._carrier_step), back)
        if self.ground:
            self._momentum = self._momentum._replace(z=0.0)

    def _substep(self, seconds: float, fraction: float) -> None:
        level, capsule = self.level, self.capsule
        carry = NO_DISPLACEMENT
        if self._carrier:
            carry = level.displacement(self._carrier, self.position, level.seconds, seconds)
        level.seek(seconds)
        move = _sum(carry, self._momentum, fraction)
        wanted = _shifted(self.position, move)
        slide = self._pushed(wanted, carry.z)
        if slide is None or (self._is_pinned and not capsule.is_free(wanted)):
            self._is_pinned = True
            self.velocity, self._momentum = (0.0, 0.0, 0.0), NO_DISPLACEMENT
            # It still rides along, unless that would take it into something.
            move, wanted = carry, _shifted(self.position, carry)
            with level.without_what_moves():
                if not capsule.is_free(wanted):
                    return
            slide = Slide(wanted, [], False)
        else:
            self._is_pinned = False
        self.position = slide.position
        self._carrier_step = _sum(self._carrier_step, carry)
        self._turn(move.turn)
        if self.ground:
            self.ground = self.ground._replace(point=_shifted(self.ground.point, move))
        elif slide.is_supported:
            self._set_ground(capsule.ground(self.position, capsule.radius / 2))
        if slide.walls:
            self._clip_velocity(slide)
            self._lose_momentum(slide.position, wanted, fraction)

    def _pushed(self, position: Point, rise: float) -> Slide | None:
        """Where there is room for it, if that is near enough to lie on this side of every wall."""
        capsule = self.capsule
        for support in (self.ground.point[2] + rise, -math.inf) if self.ground else (None,):
            slide = capsule.slide(position, support, is_falling=self.velocity[2] <= 0)
            if slide and math.dist(slide.position[:2], position[:2]) <= _MAX_PUSH * capsule.radius:
                return slide
        return None

    def _turn(self, angle: float) -> None:
        vx, vy, vz = self.velocity
        self.velocity = *rotated(vx, vy, angle), vz
        self.turned += angle

    def _lose_momentum(self, pushed: Point, wanted: Point, fraction: float) -> None:
        """A wall takes as much as it has held the walker back. It never adds any."""
        if depth := math.dist(pushed, wanted):
            nx, ny, nz = ((after - was) / depth for after, was in zip(pushed, wanted, strict=True))
            x, y, z, _ = self._momentum
            lost = min(depth / fraction, max(-(x * nx + y * ny + z * nz), 0.0))
            self._momentum = _sum(self._momentum, Displacement(nx, ny, nz, 0.0), lost)

    def _wear_momentum(self) -> None:
        """In the air, only the turning fades."""
        x, y, z, turn = self._momentum
        decay = math.exp(-self.params.drag * STEP)
        kept = decay if self.ground else 1.0
        self._momentum = Displacement(x * kept, y * kept, z, turn * decay)
        if math.hypot(x, y, z, turn * self.capsule.radius) < self.capsule.slop * STEP / 10:
            self._momentum = NO_DISPLACEMENT


def rotated(x: float, y: float, angle: float) -> tuple[float, float]:
    sin, cos = math.sin(angle), math.cos(angle)
    return x * cos - y * sin, x * sin + y * cos


def _shifted(point: Point, by: Displacement) -> Point:
    return point[0] + by.x, point[1] + by.y, point[2] + by.z


def _along(vector: Point, direction: Point, length: float) -> Point:
    x, y, z = direction
    return vector[0] + x * length, vector[1] + y * length, vector[2] + z * length


def _sum(a: Displacement, b: Displacement, factor: float = 1.0) -> Displacement:
    return Displacement(
        a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z, a.turn + factor * b.turn
    )
