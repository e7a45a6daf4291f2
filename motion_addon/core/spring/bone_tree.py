"""Trees of bones as elastic rods, for the stepper.

The unknown of each bone is the change of its direction. Mass sits at the tails, and each joint
resists bending. Bones push back on their parents, so a long chain never amplifies a motion, and
the stiffness is scaled so that the slowest swing of a tree has the spring's period and bounce.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Array, cross, dot, norm, perpendicular, unit
from ..physics.bdf2 import BarrierSource, SecondOrderSystem
from ..physics.environment import Environment
from ..physics.timesteps import LEAD, Steps
from .oscillator import DampedSpring
from .skeleton import WIDEST_BEND, Pose

# The share of the damping that grows with stiffness, and so calms the faster swings.
_INNER_DAMPING = 0.25
# Swings that are this many times faster than the slowest take little of a cut's displacement.
_CUT_SMOOTHING = 3.0


@dataclass(frozen=True)
class BoneSpringParams:
    spring: DampedSpring
    falloff: float = 0.0
    drag: float = 0.0
    stretch: float = 0.0
    angle_limit: float = WIDEST_BEND


class BoneTrees:
    """A batch of trees in world space. Each is padded to one size with bones that do nothing."""

    def __init__(self, pose: Pose, parents: Array, real: Array) -> None:
        """`pose` runs by step, tree and bone. `parents` and `real` run by tree and bone."""
        self.pose, self.parents, self.real = pose, parents, real
        count, size = parents.shape
        trees = np.arange(count)
        # A rig may grow from nothing, so it is measured where it is largest.
        shape = Pose(*(values[pose.lengths.sum(axis=(2, 3)).argmax(0), trees] for values in pose))
        self._along = shape.along
        longest = np.maximum(shape.lengths.max(axis=1), 1e-12)
        self.lengths = np.maximum(shape.lengths[..., 0], 1e-3 * longest) * real
        self.levers = np.zeros((count, size, size))
        """How far each tail moves for a change of each bone's direction."""
        self.ancestors = np.zeros((count, size, size))
        """1 for the bone itself too."""
        self.distances = np.zeros((count, size))
        """From the root to each head."""
        for bone in range(size):
            has = np.flatnonzero(parents[:, bone] >= 0)
            parent = parents[has, bone]
            arm = shape.heads[has, bone] - shape.heads[has, parent]
            self.levers[has, bone] = self.levers[has, parent]
            self.levers[has, bone, parent] = dot(arm, shape.along[has, parent])[:, 0]
            self.levers[:, bone, bone] = self.lengths[:, bone]
            self.ancestors[has, bone] = self.ancestors[has, parent]
            self.ancestors[:, bone, bone] = real[:, bone]
            self.distances[has, bone] = self.distances[has, parent] + norm(arm)[:, 0]
        self.bending = np.eye(size) - (parents[..., None] == np.arange(size))
        """From each bone's change of direction to its change against its parent."""

    def bodies(
        self,
        feel: BoneSpringParams,
        environment: Environment,
        steps: Steps,
        barriers: BarrierSource | None,
    ) -> SecondOrderSystem:
        omega, zeta = 2 * np.pi / feel.spring.duration, 1 - feel.spring.bounce
        size = (self.distances + self.lengths).max(axis=1)[:, None, None]
        masses = self.lengths / self.lengths.sum(axis=1, keepdims=True)
        weigh = self.levers.swapaxes(1, 2) * masses[:, None] / size**2
        mass = weigh @ self.levers
        stiffness = omega**2 * self._stiffness(mass, feel.falloff)
        mixed = (1 - _INNER_DAMPING) * mass * omega + _INNER_DAMPING * stiffness / omega
        tails, seam = self.pose.tails, self._seam(steps)
        moves, cuts = _without_cuts(_moves(tails, seam, steps), size[:, 0, 0])
        speed = _rate_of_moves(moves, steps.seconds)
        outside = environment.acceleration(tails[steps.simulated], steps)
        if feel.drag:
            outside = outside - 2 * zeta * omega * feel.drag * speed[2:]
        felt = _rate_of_moves(np.subtract(speed[:-1], speed[1:], out=moves[1:-1]), steps.seconds)
        felt += outside
        smoothing = (mass + stiffness / (_CUT_SMOOTHING * omega) ** 2) / (1 + _CUT_SMOOTHING**-2)
        softness = feel.stretch / max(1 - feel.stretch, 1e-3)
        return SecondOrderSystem(
            omega,
            mass,
            2 * zeta * mixed,
            stiffness,
            loads=weigh @ felt,
            standing_load=weigh @ outside[0],
            seam=seam,
            barriers=barriers,
            directions=self.pose.along[steps.simulated],
            give=softness * self.real / (omega**2 * np.abs(mass).sum(axis=2) + ~self.real),
            give_seconds=2 * zeta / omega * np.sqrt(feel.stretch),
            jumps={step: -np.linalg.solve(smoothing, weigh @ cut) for step, cut in cuts.items()},
        )

    def _stiffness(self, mass: Array, falloff: float) -> Array:
        """Scaled so that the slowest swing of each tree, in its own shape, has ω = 1."""
        reach = (self.ancestors * (self.distances + self.lengths)[..., None]).max(axis=1)
        is_tip = self.ancestors.sum(axis=1) == 1
        tips = (self.ancestors * is_tip[..., None]).sum(axis=1)
        lengths = np.where(self.real, self.lengths / self.lengths.max(axis=1, keepdims=True), 1.0)
        taper = 1 - falloff * self.distances / np.maximum(reach, 1e-30)
        joints = np.where(self.real, tips * np.maximum(taper, 0.02) ** 3 / lengths, 1.0)
        stiffness = self.bending.swapaxes(1, 2) @ (joints[..., None] * self.bending)
        side = perpendicular(self._along)
        ways = np.hstack([side, cross(self._along, side)])
        free = ways @ ways.swapaxes(1, 2)
        root = np.linalg.inv(np.linalg.cholesky(np.tile(stiffness, (1, 2, 2)) * free))
        swings = root @ (np.tile(mass, (1, 2, 2)) * free) @ root.swapaxes(1, 2)
        return np.asarray(stiffness * np.linalg.eigvalsh(swings)[:, -1, None, None])

    def _seam(self, steps: Steps) -> Array:
        ends = [steps.simulated.start, steps.simulated.stop - 1]
        x, y = self.pose.across[ends, :, 0], self.pose.along[ends, :, 0]
        start, end = np.stack([x, y, unit(cross(x, y))], axis=-1)
        return np.asarray(start @ end.swapaxes(1, 2))


def _moves(points: Array, seam: Array, steps: Steps) -> Array:
    """How far points move in each simulated step, with `LEAD` steps before and one after."""
    moves = np.diff(points, axis=0)
    if steps.loop:
        lead = moves[np.arange(-LEAD - 1, 0) % len(moves)] @ seam.swapaxes(1, 2)
        return np.concatenate([lead, moves, moves[:1] @ seam])
    moves = moves[steps.simulated.start - LEAD : steps.simulated.stop - 1]
    return np.concatenate([moves[:1], moves, moves[-1:]])


def _without_cuts(moves: Array, size: Array) -> tuple[Array, dict[int, Array]]:
    """Split off the moves that are far longer than both their neighbours, as at a stepped key."""
    extent = np.sqrt(np.einsum("stni,stni->st", moves, moves))
    sudden = extent[1:-1] > 4 * np.maximum(extent[:-2], extent[2:]) + 1e-3 * size
    cuts = {}
    for index in (np.flatnonzero(sudden.any(axis=1)) + 1).tolist():
        cut = moves[index] - (moves[index - 1] + moves[index + 1]) / 2
        cut *= sudden[index - 1, :, None, None]
        moves[index] -= cut
        if index > LEAD:
            cuts[index - LEAD] = cut
    return moves[:-1], cuts


def _rate_of_moves(moves: Array, seconds: float) -> Array:
    """The stepper's own derivative, so that a free mass stays exactly where it is."""
    rates: Array = 3 * moves[1:]
    rates -= moves[:-1]
    rates *= 0.5 / seconds
    return rates
