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

import numpy as np

from ..geometry.vectors import Array, cross, dot, norm, perpendicular, unit
from ..physics.active_set import LAGGED
from ..physics.environment import Environment
from ..physics.second_order import SecondOrderSystem
from ..physics.timesteps import Steps
from .bone_params import BoneSpringParams
from .inertia import Excitation, Travel, excitation
from .skeleton import MAX_BEND, Pose

# The fraction of the damping that is proportional to stiffness, and so calms the faster modes.
_STIFFNESS_DAMPING = 0.25
# Modes that are this many times faster than the slowest take little of a cut's displacement.
_CUT_SMOOTHING = 3.0
# As a fraction of the tree's longest bone.
_MIN_BONE_LENGTH = 1e-3
_MIN_TAPER = 0.02
# A tree that shrinks below this fraction of its largest size acts as it does at that size.
_MIN_SCALE = 1e-3
_SAME_SCALE = 1e-4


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
        totals = pose.lengths[..., 0] @ np.ones(size)
        largest_step = totals.argmax(0)
        scales = np.maximum(totals / np.maximum(totals.max(axis=0), 1e-30), _MIN_SCALE)
        self.scales = scales if np.ptp(scales, axis=0).max() > _SAME_SCALE else None
        """(steps, trees): each one's size as a fraction of its largest, if that changes."""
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
        tail_distances = self.root_distances + self.lengths
        self.farthest_tips = (self.ancestors * tail_distances[..., None]).max(axis=1)
        """The distance from the root to the farthest tip that each bone leads to."""
        self.sizes = tail_distances.max(axis=1)

    def as_one_body(self) -> BoneTrees:
        """As `SecondOrderSystem.as_one_body`: one tree that has many roots."""
        count, size = self.parents.shape
        parents = np.where(self.parents < 0, -1, self.parents + size * np.arange(count)[:, None])
        pose = Pose._make(v.reshape(len(v), 1, count * size, -1) for v in self.pose)
        return BoneTrees(pose, parents.reshape(1, -1), self.is_bone.reshape(1, -1))

    def angle_limits(self, params: BoneSpringParams) -> Array:
        factors = params.limit_profile.at(self._joint_fractions())
        return np.asarray(np.minimum(params.angle_limit * factors, MAX_BEND))

    def excitation(
        self,
        points: Array,
        params: BoneSpringParams,
        environment: Environment,
        travel: Travel,
        steps: Steps,
    ) -> Excitation:
        drag_rate = 2 * params.spring.zeta * params.spring.omega * params.drag
        rotation = self.loop_rotation(steps)
        return excitation(points, self.sizes, rotation, drag_rate, travel, environment, steps)

    def system(
        self,
        params: BoneSpringParams,
        environment: Environment,
        travel: Travel,
        steps: Steps,
    ) -> SecondOrderSystem:
        omega, zeta = params.spring.omega, params.spring.zeta
        size = self.sizes
        tail_masses = self.lengths / self.lengths.sum(axis=1, keepdims=True)
        # Maps the tails' accelerations to loads on u.
        to_load = self.levers.swapaxes(1, 2) * tail_masses[:, None] / size[:, None, None] ** 2
        mass = to_load @ self.levers
        stiffness = omega**2 * self._unit_stiffness(mass, params)
        rayleigh = (1 - _STIFFNESS_DAMPING) * mass * omega + _STIFFNESS_DAMPING * stiffness / omega

        apparent, external, cuts = self.excitation(
            self.pose.tails, params, environment, travel, steps
        )
        if self.scales is not None:
            # At each step, a tree then acts as one that had that size throughout.
            scales = self.scales[steps.simulated, :, None, None]
            apparent, external = apparent / scales, external / scales
            cuts = {step: cut / scales[step] for step, cut in cuts.items()}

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
            loop_rotation=self.loop_rotation(steps),
            directions=self.pose.y_axis[steps.simulated],
            compliance=softness * self.is_bone / axial_stiffness,
            retardation_time=2 * zeta / omega * np.sqrt(params.stretch),
            jumps={step: -np.linalg.solve(smoothing, to_load @ cut) for step, cut in cuts.items()},
            resets={step: to_load @ external[step] for step in travel.resets(steps)},
            carried=travel.carried(steps),
            accuracy=LAGGED,
        )

    def _unit_stiffness(self, mass: Array, params: BoneSpringParams) -> Array:
        """K, scaled so that the slowest mode of each tree, in its own shape, has ω = 1."""
        stiffness = self.bending.swapaxes(1, 2) @ (self._joint_stiffness(params) * self.bending)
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

    def _joint_stiffness(self, params: BoneSpringParams) -> Array:
        """(trees, bones, 1): as in a tapering beam, times the number of tips that a joint bears."""
        is_tip = self.ancestors.sum(axis=1) == 1
        tip_counts = (self.ancestors * is_tip[..., None]).sum(axis=1)
        lengths = np.where(
            self.is_bone, self.lengths / self.lengths.max(axis=1, keepdims=True), 1.0
        )
        taper = 1 - params.falloff * self.root_distances / np.maximum(self.farthest_tips, 1e-30)
        joints = tip_counts * np.maximum(taper, _MIN_TAPER) ** 3 / lengths
        joints *= params.stiffness_profile.at(self._joint_fractions())
        return np.where(self.is_bone, joints, 1.0)[..., None]

    def _joint_fractions(self) -> Array:
        """From 0 at a root to 1 at the last joint before a tip."""
        last_joints = (self.ancestors * self.root_distances[..., None]).max(axis=1)
        return np.asarray(self.root_distances / np.maximum(last_joints, 1e-30))

    def loop_rotation(self, steps: Steps) -> Array:
        """The rotation of each tree's first bone from the last step back to the first."""
        ends = [steps.simulated.start, steps.simulated.stop - 1]
        x, y = self.pose.x_axis[ends, :, 0], self.pose.y_axis[ends, :, 0]
        start, end = np.stack([x, y, unit(cross(x, y))], axis=-1)
        return np.asarray(start @ end.swapaxes(1, 2))
