"""Trees of bones as elastic rods with lumped masses, in the form that the stepper solves.

The unknown u of each bone is the change of its unit direction from the animation. The tails, where
the mass m sits, move by L·u (`levers`), and the joints, of stiffness k, bend by B·u (`bending`):

    M = Lᵀ·diag(m)·L,    K = Bᵀ·diag(k)·B,    C = 2ζ·(3/4·ω·M + 1/4·K/ω)
    load = Lᵀ·diag(m)·(gravity + wind + drag - the acceleration of the animated tails)

M and the load are divided by the square of the tree's size. K is scaled by a generalised
eigenvalue so that the slowest mode has the spring's ω, and C is Rayleigh damping that gives this
mode the spring's ζ. Bones push back on their parents, so a long chain never amplifies a motion.

Matrices are (trees, bones, bones), and vectors over time are (steps, trees, bones, 3).

Clough and Penzien, "Dynamics of Structures", covers lumped masses, modes and Rayleigh damping.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Array, cross, dot, norm, perpendicular, unit
from ..physics.bdf2 import ConstraintSource, SecondOrderSystem
from ..physics.environment import Environment
from ..physics.timesteps import LEAD_IN, Steps
from .oscillator import DampedSpring
from .skeleton import MAX_BEND, Pose

# The fraction of the damping that is proportional to stiffness, and so calms the faster modes.
_STIFFNESS_DAMPING = 0.25
# Modes that are this many times faster than the slowest take little of a cut's displacement.
_CUT_SMOOTHING = 3.0
# A move is a cut if it is this many times as long as both of its neighbours, plus this fraction
# of the tree's size.
_CUT_RATIO = 4
_MIN_CUT = 1e-3
# As a fraction of the tree's longest bone.
_MIN_BONE_LENGTH = 1e-3
_MIN_TAPER = 0.02


@dataclass(frozen=True)
class BoneSpringParams:
    spring: DampedSpring
    falloff: float = 0.0
    drag: float = 0.0
    stretch: float = 0.0
    angle_limit: float = MAX_BEND


class BoneTrees:
    """A batch of trees in world space, padded to one size with bones that have no effect."""

    def __init__(self, pose: Pose, parents: Array, is_bone: Array) -> None:
        """`pose` is by step, tree and bone. `parents` and `is_bone` are (trees, bones)."""
        self.pose = pose
        self.parents = parents
        self.is_bone = is_bone
        """False for the padding."""
        count, size = parents.shape
        # A rig may grow from nothing, so each tree is measured at the step where it is largest.
        largest_step = pose.lengths.sum(axis=(2, 3)).argmax(0)
        shape = Pose._make(values[largest_step, np.arange(count)] for values in pose)
        self._y_axis = shape.y_axis
        longest = np.maximum(shape.lengths.max(axis=1), 1e-12)
        self.lengths = np.maximum(shape.lengths[..., 0], _MIN_BONE_LENGTH * longest) * is_bone
        self.levers = np.zeros((count, size, size))
        """[tree, i, j] is how far the tail of bone i moves per change of bone j's direction."""
        self.ancestors = np.zeros((count, size, size))
        """[tree, i, j] is 1 if bone j is bone i or one of its ancestors."""
        self.root_distances = np.zeros((count, size))
        """The distance through the tree from the root to each head."""
        for bone in range(size):
            tree = np.flatnonzero(parents[:, bone] >= 0)
            parent = parents[tree, bone]
            arm = shape.heads[tree, bone] - shape.heads[tree, parent]
            self.levers[tree, bone] = self.levers[tree, parent]
            self.levers[tree, bone, parent] = dot(arm, shape.y_axis[tree, parent])[:, 0]
            self.levers[:, bone, bone] = self.lengths[:, bone]
            self.ancestors[tree, bone] = self.ancestors[tree, parent]
            self.ancestors[:, bone, bone] = is_bone[:, bone]
            self.root_distances[tree, bone] = self.root_distances[tree, parent] + norm(arm)[:, 0]
        self.bending = np.eye(size) - (parents[..., None] == np.arange(size))
        """Maps u to each bone's change of direction relative to its parent's."""

    def system(
        self,
        params: BoneSpringParams,
        environment: Environment,
        steps: Steps,
        constraints: ConstraintSource | None,
    ) -> SecondOrderSystem:
        omega, zeta = params.spring.omega, params.spring.zeta
        size = (self.root_distances + self.lengths).max(axis=1)
        tail_masses = self.lengths / self.lengths.sum(axis=1, keepdims=True)
        # Maps the tails' accelerations to loads on u.
        to_load = self.levers.swapaxes(1, 2) * tail_masses[:, None] / size[:, None, None] ** 2
        mass = to_load @ self.levers
        stiffness = omega**2 * self._unit_stiffness(mass, params.falloff)
        rayleigh = (1 - _STIFFNESS_DAMPING) * mass * omega + _STIFFNESS_DAMPING * stiffness / omega

        tails = self.pose.tails
        loop_rotation = self._loop_rotation(steps)
        moves, cuts = _split_off_cuts(_moves(tails, loop_rotation, steps), size)
        velocity = _bdf2_derivative(moves, steps.seconds)
        external = environment.acceleration(tails[steps.simulated], steps)
        if params.drag:
            external = external - 2 * zeta * omega * params.drag * velocity[LEAD_IN - 1 :]
        # The moves are not needed again, and reusing their memory is faster than allocating.
        velocity_lost = np.subtract(velocity[:-1], velocity[1:], out=moves[1:-1])
        apparent = _bdf2_derivative(velocity_lost, steps.seconds)
        apparent += external

        smoothing = (mass + stiffness / (_CUT_SMOOTHING * omega) ** 2) / (1 + _CUT_SMOOTHING**-2)
        softness = params.stretch / max(1 - params.stretch, 1e-3)
        axial_stiffness = omega**2 * np.abs(mass).sum(axis=2) + ~self.is_bone
        return SecondOrderSystem(
            omega=omega,
            mass=mass,
            damping=2 * zeta * rayleigh,
            stiffness=stiffness,
            loads=to_load @ apparent,
            static_load=to_load @ external[0],
            loop_rotation=loop_rotation,
            constraints=constraints,
            directions=self.pose.y_axis[steps.simulated],
            compliance=softness * self.is_bone / axial_stiffness,
            retardation_time=2 * zeta / omega * np.sqrt(params.stretch),
            jumps={step: -np.linalg.solve(smoothing, to_load @ cut) for step, cut in cuts.items()},
        )

    def _unit_stiffness(self, mass: Array, falloff: float) -> Array:
        """K, scaled so that the slowest mode of each tree, in its own shape, has ω = 1."""
        stiffness = self.bending.swapaxes(1, 2) @ (self._joint_stiffness(falloff) * self.bending)
        # A bone's direction can only change at right angles to itself, so M and K are projected
        # on two such axes for each bone.
        side = perpendicular(self._y_axis)
        axes = np.hstack([side, cross(self._y_axis, side)])
        projection = axes @ axes.swapaxes(1, 2)
        # With K = F·Fᵀ, the eigenvalues of F⁻¹·M·F⁻ᵀ are the modes' 1/ω².
        inverse_factor = np.linalg.inv(
            np.linalg.cholesky(np.tile(stiffness, (1, 2, 2)) * projection)
        )
        projected_mass = np.tile(mass, (1, 2, 2)) * projection
        reduced = inverse_factor @ projected_mass @ inverse_factor.swapaxes(1, 2)
        return np.asarray(stiffness * np.linalg.eigvalsh(reduced)[:, -1, None, None])

    def _joint_stiffness(self, falloff: float) -> Array:
        """(trees, bones, 1): as in a tapering beam, times the number of tips that a joint bears."""
        tail_distances = self.root_distances + self.lengths
        farthest_tip = (self.ancestors * tail_distances[..., None]).max(axis=1)
        is_tip = self.ancestors.sum(axis=1) == 1
        tip_counts = (self.ancestors * is_tip[..., None]).sum(axis=1)
        lengths = np.where(
            self.is_bone, self.lengths / self.lengths.max(axis=1, keepdims=True), 1.0
        )
        taper = 1 - falloff * self.root_distances / np.maximum(farthest_tip, 1e-30)
        joints = tip_counts * np.maximum(taper, _MIN_TAPER) ** 3 / lengths
        return np.where(self.is_bone, joints, 1.0)[..., None]

    def _loop_rotation(self, steps: Steps) -> Array:
        """The rotation of each tree's first bone from the last step back to the first."""
        ends = [steps.simulated.start, steps.simulated.stop - 1]
        x, y = self.pose.x_axis[ends, :, 0], self.pose.y_axis[ends, :, 0]
        start, end = np.stack([x, y, unit(cross(x, y))], axis=-1)
        return np.asarray(start @ end.swapaxes(1, 2))


def _moves(points: Array, loop_rotation: Array, steps: Steps) -> Array:
    """How far points move in each simulated step, with `LEAD_IN` + 1 steps before and one after."""
    moves = np.diff(points, axis=0)
    if steps.loop:
        lead_in = moves[np.arange(-LEAD_IN - 1, 0) % len(moves)] @ loop_rotation.swapaxes(1, 2)
        return np.concatenate([lead_in, moves, moves[:1] @ loop_rotation])
    moves = moves[steps.simulated.start - LEAD_IN : steps.simulated.stop - 1]
    return np.concatenate([moves[:1], moves, moves[-1:]])


def _split_off_cuts(moves: Array, size: Array) -> tuple[Array, dict[int, Array]]:
    """The moves without cuts and without the last move, and the cuts by simulated step.

    A cut is a move that is far longer than both its neighbours, as at a stepped key.
    """
    extent = np.sqrt(np.einsum("stni,stni->st", moves, moves))
    is_cut = extent[1:-1] > _CUT_RATIO * np.maximum(extent[:-2], extent[2:]) + _MIN_CUT * size
    cuts = {}
    for index in (np.flatnonzero(is_cut.any(axis=1)) + 1).tolist():
        cut = moves[index] - (moves[index - 1] + moves[index + 1]) / 2
        cut *= is_cut[index - 1, :, None, None]
        moves[index] -= cut
        if index > LEAD_IN:
            cuts[index - LEAD_IN] = cut
    return moves[:-1], cuts


def _bdf2_derivative(changes: Array, seconds: float) -> Array:
    """From a value's change in each step. It matches the stepper, so a free mass stays put."""
    rates: Array = 3 * changes[1:]
    rates -= changes[:-1]
    rates *= 0.5 / seconds
    return rates
