"""Solve a take, which is one run of the walker: a pilot steers, and every step is recorded."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.vectors import Array
from ..jobs import Job
from .capsule import UPWARD, Point
from .controller import STEP, Walker, WishVelocity
from .rider import Rider

_STEPS_PER_REPORT = 240
# The walker is blocked once a wall has kept it below this fraction of its wish speed for this
# many steps.
_BLOCKED_SPEED_FRACTION = 0.2
_BLOCKED_STEPS = 36
# In seconds: a walker that is crushed again sooner than this has never got free.
_MIN_CRUSH_GAP = 0.5
# The first footfall comes after half a stride.
_START_PHASE = 0.5


class Command(NamedTuple):
    wish: WishVelocity
    jump: bool


class Pilot(Protocol):
    """What steers a walker. `index` counts the time steps."""

    @property
    def is_done(self) -> bool: ...

    def look(self, index: int) -> tuple[float, float]:
        """The yaw and the pitch before this step, relative to those at the start."""

    def command(self, index: int, walker: Walker) -> Command:
        """Called once for each step, in order."""


class WalkEvent(NamedTuple):
    name: str
    """FOOTFALL, LANDING, BLOCKED, CRUSHED or RESPAWN."""
    seconds: float
    point: Point
    normal: Point = UPWARD


@dataclass(frozen=True)
class Take:
    """Each array has a row for the start, and one after each step."""

    feet: Array
    """(rows, 3): the capsule's position."""
    look: Array
    """(rows, 2): yaw and pitch."""
    is_grounded: Array
    stride_phase: Array
    """The number of strides so far, with its fraction. A foot falls at each whole number."""
    events: list[WalkEvent]
    carried: Array
    """(rows, 3): how far the level has moved the walker since the start."""
    turned: Array
    """How far the level has turned it. That is no part of `look`."""

    @property
    def seconds(self) -> float:
        return (len(self.feet) - 1) * STEP

    def named(self, *names: str) -> list[WalkEvent]:
        return [event for event in self.events if event.name in names]

    @property
    def continuous_ranges(self) -> list[slice]:
        """The ranges of rows between respawns. Within each, the motion is continuous."""
        respawns = [round(event.seconds / STEP) for event in self.named("RESPAWN")]
        bounds = [0, *respawns, len(self.feet)]
        return [slice(start, end) for start, end in itertools.pairwise(bounds)]


def solve(walker: Walker, pilot: Pilot, steps: int, stride: float) -> Job[Take]:
    """Run for `steps` time steps, or until the pilot is done. `stride` is a footstep's length.

    In a moving level, the take goes on for as long as the level still moves the walker.
    """
    phase = _START_PHASE
    feet = [walker.position]
    looks = [pilot.look(0)]
    is_grounded = [bool(walker.ground)]
    phases = [phase]
    events: list[WalkEvent] = []
    rides: dict[int, tuple[float, ...]] = {}
    stalled_steps = last_step = 0
    last_crush = -math.inf
    for index in range(steps):
        wish, jump = pilot.command(index, walker)
        start = before = walker.position
        turned = walker.turned
        result = walker.step(wish, jump=jump)
        ground = walker.ground
        seconds = (index + 1) * STEP
        if carried := result.carried:
            rides[index + 1] = *carried, walker.turned - turned
            before = before[0] + carried[0], before[1] + carried[1], before[2] + carried[2]
        distance = math.dist(before[:2], walker.position[:2])

        if result.is_crushed:
            if seconds - last_crush > _MIN_CRUSH_GAP:
                events.append(WalkEvent("CRUSHED", seconds, walker.position))
            last_crush = seconds

        if result.has_respawned:
            events.append(WalkEvent("RESPAWN", seconds, before))
        elif ground and result.has_landed:
            events.append(WalkEvent("LANDING", seconds, ground.point, ground.normal))
        elif ground and is_grounded[-1]:
            # A run has longer strides.
            lengthening = math.sqrt(max(distance / STEP / walker.params.forward_speed, 1.0))
            phase += distance / (stride * lengthening)
            if int(phase) > int(phases[-1]):
                footprint = _footprint(walker, before, side=-1 if int(phase) % 2 else 1)
                events.append(WalkEvent("FOOTFALL", seconds, footprint, ground.normal))

        is_slow = distance < _BLOCKED_SPEED_FRACTION * math.hypot(*wish) * STEP
        is_stalled = is_slow and (result.is_obstructed or stalled_steps > 0)
        stalled_steps = stalled_steps + 1 if is_stalled else 0
        if stalled_steps == _BLOCKED_STEPS:
            events.append(WalkEvent("BLOCKED", seconds - stalled_steps * STEP, walker.position))

        feet.append(walker.position)
        looks.append(pilot.look(index + 1))
        is_grounded.append(bool(ground))
        phases.append(phase)
        if not pilot.is_done:
            last_step = index + 2
        elif not isinstance(walker, Rider):
            break
        elif result.is_crushed or start != walker.position or turned != walker.turned:
            last_step = index + 1
        if index % _STEPS_PER_REPORT == 0:
            yield index / steps
    ridden = np.zeros((len(feet), 4))
    ridden[list(rides)] = np.reshape(list(rides.values()), (-1, 4))
    rows = slice(max(last_step, 1) + 1)
    ridden = np.cumsum(ridden[rows], axis=0)
    return Take(
        np.array(feet[rows], dtype=float),
        np.array(looks[rows], dtype=float),
        np.array(is_grounded[rows]),
        np.array(phases[rows]),
        events,
        ridden[:, :3],
        ridden[:, 3],
    )


def _footprint(walker: Walker, before: Point, side: int) -> Point:
    """A point on the ground's plane: right of the walker for `side` 1, and left of it for -1."""
    assert walker.ground
    x, y, z = walker.ground.point
    nx, ny, nz = walker.ground.normal
    dx, dy = walker.position[0] - before[0], walker.position[1] - before[1]
    scale = side * walker.capsule.radius / 3 / math.hypot(dx, dy)
    return x + dy * scale, y - dx * scale, z - (nx * dy - ny * dx) * scale / nz
