"""A single mass on a spring, which forces and contacts push off its free path.

The free path is the spring's exact response to its goal. The equation is linear, so the offset u
from that path obeys u'' + 2ζω·u' + ω²·u = gravity + wind + contact forces, which `bdf2` steps as
one body with one unknown vector.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction
from ..geometry.vectors import Array, norm
from ..jobs import Job
from ..physics import bdf2
from ..physics.active_set import InequalityConstraints
from ..physics.contacts import Obstacles
from ..physics.environment import Environment
from ..physics.second_order import ConstraintSource, SecondOrderSystem
from ..physics.timesteps import Steps
from .constraints.spheres import Spheres
from .oscillator import DampedSpring


@dataclass
class PointMass:
    spring: DampedSpring
    environment: Environment
    steps: Steps
    seam: float = 0.0
    """Once a loop is simulated, the distance that had to be blended away to close it."""

    def simulate(self, free_path: MotionFunction) -> Job[MotionFunction]:
        """Simulate, and return the offset from the free path."""
        steps, obstacles = self.steps, self.environment.obstacles
        frames = steps.frames[steps.simulated]
        path = free_path(frames)[:, None]
        # The stepper's tolerances are in units of u, so the unit has to suit the sphere's size.
        unit_length = 4 * obstacles.radius + 0.01 if obstacles else 1.0
        loads = self.environment.acceleration(path[:, None], steps) / unit_length
        omega, mass = self.spring.omega, np.ones((1, 1, 1))
        system = SecondOrderSystem(
            omega=omega,
            mass=mass,
            damping=2 * self.spring.zeta * omega * mass,
            stiffness=omega**2 * mass,
            loads=loads,
            static_load=loads[0],
            loop_rotation=np.eye(3)[None],
            constraints=_contacts(obstacles, frames, path, unit_length) if obstacles else None,
        )
        offsets, loop_error = yield from bdf2.solve(system, steps)
        self.seam = unit_length * float(norm(loop_error).max())
        closed = offsets[:, 0, 0] - np.linspace(0.0, 1.0, len(offsets))[:, None] * loop_error[0]
        return steps.motion(unit_length * steps.padded(closed))


def _contacts(
    obstacles: Obstacles, frames: Array, path: Array, unit_length: float
) -> ConstraintSource:
    lever = np.array([unit_length])
    sphere = Spheres(
        body=np.zeros(1, dtype=int),
        weights=lever[None],
        lever=lever,
        root_distance=lever,
        radius=np.array([obstacles.radius]),
        clearances=np.full((len(obstacles.colliders), 1), obstacles.radius),
    )

    def constraints(
        previous_step: int, step: int, previous: Array, guess: Array
    ) -> InequalityConstraints | None:
        return sphere.contact_constraints(
            obstacles,
            frames=(frames[previous_step], frames[step]),
            previous=path[previous_step] + unit_length * previous[0],
            guess=path[step] + unit_length * guess[0],
            guessed_u=guess,
        )

    return constraints
