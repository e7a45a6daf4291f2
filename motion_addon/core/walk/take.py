"""Solve a take: step a walker by a pilot, and note what happens to it."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.vectors import Array
from ..jobs import Job
from .capsule import Point
from .controller import STEP, Walker

_STEPS_PER_REPORT = 240
# It is blocked once a wall has held it below this share of its speed for this many steps.
_CRAWL, _BLOCKED_STEPS = 0.2, 36


class Pilot(Protocol):
    @property
    def is_done(self) -> bool: ...

    def look(self, index: int) -> tuple[float, float]:
        """The yaw and the pitch before this step, from those at the start."""

    def intent(self, index: int, walker: Walker) -> tuple[tuple[float, float], bool]:
        """The wished velocity, and whether to jump."""


class WalkEvent(NamedTuple):
    name: str
    seconds: float
    point: Point
    normal: Point = (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Take:
    """Each array has a row for the start, and one after each step."""

    feet: Array
    look: Array
    is_grounded: Array
    paces: Array
    """The footfalls so far, with the fraction of the next."""
    happenings: list[WalkEvent]
    """Of the names FOOTFALL, LANDING, BLOCKED and RESPAWN."""

    @property
    def seconds(self) -> float:
        return (len(self.feet) - 1) * STEP

    def named(self, *names: str) -> list[WalkEvent]:
        return [happening for happening in self.happenings if happening.name in names]

    @property
    def lives(self) -> list[slice]:
        """The rows between respawns."""
        edges = [0, *(round(h.seconds / STEP) for h in self.named("RESPAWN")), len(self.feet)]
        return [slice(*pair) for pair in itertools.pairwise(edges)]


def solve(walker: Walker, pilot: Pilot, steps: int, stride: float) -> Job[Take]:
    rows = [(*walker.position, *pilot.look(0), bool(walker.ground), 0.5)]
    happenings: list[WalkEvent] = []
    paces, held = 0.5, 0
    for index in range(steps):
        wish, jump = pilot.intent(index, walker)
        before, was_grounded, seconds = walker.position, walker.ground, (index + 1) * STEP
        outcome = walker.step(wish, jump=jump)
        ground, way = walker.ground, math.dist(before[:2], walker.position[:2])
        if outcome.has_respawned:
            happenings.append(WalkEvent("RESPAWN", seconds, before))
        elif ground and outcome.has_landed:
            happenings.append(WalkEvent("LANDING", seconds, ground.point, ground.normal))
        elif ground and was_grounded:
            # A run has longer strides.
            lengthening = math.sqrt(max(way / STEP / walker.gait.forward_speed, 1.0))
            last, paces = paces, paces + way / (stride * lengthening)
            if int(paces) > int(last):
                foot = _footprint(walker, before, -1 if int(paces) % 2 else 1)
                happenings.append(WalkEvent("FOOTFALL", seconds, foot, ground.normal))
        is_held = way < _CRAWL * math.hypot(*wish) * STEP and bool(outcome.is_obstructed or held)
        held = held + 1 if is_held else 0
        if held == _BLOCKED_STEPS:
            happenings.append(WalkEvent("BLOCKED", seconds - held * STEP, walker.position))
        rows.append((*walker.position, *pilot.look(index + 1), bool(ground), paces))
        if pilot.is_done:
            break
        if index % _STEPS_PER_REPORT == 0:
            yield index / steps
    table = np.array(rows)
    return Take(table[:, :3], table[:, 3:5], table[:, 5] > 0, table[:, 6], happenings)


def _footprint(walker: Walker, before: Point, side: int) -> Point:
    """Beside the middle, on the plane of the ground."""
    assert walker.ground
    (x, y, z), (nx, ny, nz) = walker.ground.point, walker.ground.normal
    dx, dy = walker.position[0] - before[0], walker.position[1] - before[1]
    out = side * walker.capsule.radius / 3 / math.hypot(dx, dy)
    return x + dy * out, y - dx * out, z - (nx * dy - ny * dx) * out / nz
