"""A single mass on a spring, pushed off its free path by forces and contacts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction
from ..geometry.vectors import Array, norm
from ..jobs import Job
from ..physics import bdf2
from ..physics.active_set import InequalityConstraints
from ..physics.collision import SampleSpheres
from ..physics.environment import Environment
from ..physics.timesteps import Steps
from .oscillator import DampedSpring


@dataclass
class PointMass:
    spring: DampedSpring
    environment: Environment
    steps: Steps
    seam: float = 0.0
    """After `push` round a loop, the distance that had to be blended away to close it."""

    def push(self, free: MotionFunction) -> Job[MotionFunction]:
        steps, obstacles = self.steps, self.environment.obstacles
        frames = steps.frames[steps.simulated]
        path = free(frames)[:, None]
        size = 4 * obstacles.radius + 0.01 if obstacles else 1.0
        first, lever = np.zeros(1, dtype=int), np.array([size])
        bead = SampleSpheres(first, lever[None], lever, np.zeros(1, dtype=bool), lever)

        def barriers(
            before: int, step: int, old: Array, guess: Array
        ) -> InequalityConstraints | None:
            assert obstacles
            places = path[before] + bead.shifts(old), path[step] + bead.shifts(guess), path[step]
            return bead.barriers(obstacles, (frames[before], frames[step]), *places)

        omega, one = 2 * np.pi / self.spring.duration, np.ones((1, 1, 1))
        loads = self.environment.acceleration(path[:, None], steps) / size
        damping, stiffness = 2 * (1 - self.spring.bounce) * omega * one, omega**2 * one
        hindered = barriers if obstacles else None
        body = bdf2.SecondOrderSystem(
            omega, one, damping, stiffness, loads, loads[0], np.eye(3)[None], hindered
        )
        offsets, gap = yield from bdf2.solve(body, steps)
        self.seam = size * float(norm(gap).max())
        closed = offsets[:, 0, 0] - np.linspace(0.0, 1.0, len(offsets))[:, None] * gap[0]
        return steps.motion(size * steps.padded(closed))
