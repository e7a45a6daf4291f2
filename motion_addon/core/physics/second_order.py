"""A batch of elastic bodies that obey M·u'' + C·u' + K·u = load, as `bdf2` steps them.

u is a body's displacement from its animation. A body has n unknown vectors. M, C and K are
(bodies, n, n) and serve all three axes, and u is (bodies, n, 3).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from ..geometry.vectors import Array
from .active_set import EXACT, Accuracy, InequalityConstraints

APPROACH_STEPS = 24

ConstraintSource: TypeAlias = Callable[[int, int, Array, Array], InequalityConstraints | None]
"""Gives a step's constraints from (previous step, step, previous u, a guess at the new u)."""


@dataclass(frozen=True)
class SecondOrderSystem:
    """A batch of bodies. The tolerances assume units in which u is about 1 at most."""

    omega: float
    """The angular frequency of the slowest mode, per second."""
    mass: Array
    damping: Array
    stiffness: Array
    loads: Array
    """(steps, bodies, n, 3)"""
    static_load: Array
    """(bodies, n, 3): the load under which the bodies settle before the first step."""
    loop_rotation: Array
    """(bodies, 3, 3): for a loop, each body's rotation from the last step back to the first."""
    constraints: ConstraintSource | None = None
    directions: Array | None = None
    """(steps, bodies, n, 3): for rods, unit vectors that must keep their length when u is added."""
    compliance: Array | float = 0.0
    """How far a unit of tension stretches each rod."""
    retardation_time: float = 0.0
    """The stretch creeps as in a Kelvin-Voigt material, with 1.5 times this time constant."""
    jumps: Mapping[int, Array] = field(default_factory=dict)
    """By step, the change of u when the animation cuts to another place."""
    resets: Mapping[int, Array] = field(default_factory=dict)
    """By step, a static load under which the bodies settle anew, and forget their motion."""
    carried: Array | None = None
    """(steps, 3, 3): a rotation in each step that takes the bodies along, unfelt."""
    approach: Callable[[int], ConstraintSource | None] | None = None
    """For a step at which the bodies settle, constraints that ease in to those of that step. Their
    own steps run from 0 to `APPROACH_STEPS`."""
    accuracy: Accuracy = EXACT

    def as_one_body(self) -> SecondOrderSystem:
        """All bodies' unknowns in a row, so that constraints can join them."""
        count, size = self.mass.shape[:2]

        def blocks(matrices: Array) -> Array:
            whole = np.zeros((count, size, count, size))
            whole[np.arange(count), :, np.arange(count)] = matrices
            return whole.reshape(1, count * size, count * size)

        def joined(vectors: Array) -> Array:
            return vectors.reshape(*vectors.shape[:-3], 1, count * size, 3)

        return replace(
            self,
            mass=blocks(self.mass),
            damping=blocks(self.damping),
            stiffness=blocks(self.stiffness),
            loads=joined(self.loads),
            static_load=joined(self.static_load),
            loop_rotation=self.loop_rotation[:1],
            directions=None if self.directions is None else joined(self.directions),
            compliance=np.broadcast_to(self.compliance, (count, size)).reshape(1, -1),
            jumps={step: joined(jump) for step, jump in self.jumps.items()},
            resets={step: joined(load) for step, load in self.resets.items()},
        )
