"""The lag of bones' heads. Each tree's root is a mass on a spring, inside a ball.

The trees' own bending is driven by the animation and not by this lag, since two springs of one
frequency in a row would amplify each other.
"""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array, norm
from ..jobs import Job
from ..physics import bdf2
from ..physics.active_set import InequalityConstraints
from ..physics.second_order import SecondOrderSystem
from ..physics.timesteps import Steps
from .inertia import Excitation, Travel
from .oscillator import DampedSpring

# The keys may overshoot a little, so the lag stops at this fraction of its limit.
USABLE_OFFSET = 0.99
# The limit gets its constraint at this fraction of it.
_NEAR_LIMIT = 0.5


def head_lags(
    felt: Excitation,
    limits: Array,
    spring: DampedSpring,
    loop_rotation: Array,
    travel: Travel,
    steps: Steps,
) -> Job[Array]:
    """(simulated steps, trees, 1, 3), as fractions of `limits`, which has one for each step."""
    mass = np.ones((len(loop_rotation), 1, 1))
    external = felt.external / limits
    system = SecondOrderSystem(
        omega=spring.omega,
        mass=mass,
        damping=2 * spring.zeta * spring.omega * mass,
        stiffness=spring.omega**2 * mass,
        loads=felt.acceleration / limits,
        static_load=external[0],
        loop_rotation=loop_rotation,
        constraints=_inside_the_ball,
        jumps={step: _clamped(-cut / limits[step]) for step, cut in felt.cuts.items()},
        resets={step: external[step] for step in travel.resets(steps)},
        carried=travel.carried(steps),
    )
    lags, loop_error = yield from bdf2.solve(system, steps)
    return _clamped(lags - np.linspace(0.0, 1.0, len(lags))[:, None, None, None] * loop_error)


def _inside_the_ball(
    previous_step: int, step: int, previous: Array, guess: Array
) -> InequalityConstraints | None:
    distances = norm(guess)[:, 0]
    tree = np.flatnonzero(distances > _NEAR_LIMIT)
    if not len(tree):
        return None
    ones = np.ones(len(tree))
    inward = -guess[tree, 0] / distances[tree]
    return InequalityConstraints.frictionless(tree, ones[:, None], inward, -ones, tree)


def _clamped(lags: Array) -> Array:
    return np.asarray(lags / np.maximum(norm(lags), 1.0))
